//! Metropolis-Hastings on blocks of chains: targets, proposals and warm-up.
