//! Questions of the draws.
