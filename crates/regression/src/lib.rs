//! Generalised linear models as targets.
