//! Stan programs as targets.
