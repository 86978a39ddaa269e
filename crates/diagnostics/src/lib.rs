//! R-hat, ESS, MCSE, quantiles and the verdict, from plain slices.
