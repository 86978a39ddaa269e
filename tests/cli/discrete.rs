//! Discrete parameters.
