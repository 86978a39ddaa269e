//! Metropolis-Hastings on blocks of chains: targets, proposals and warm-up.

mod gaussian;
mod target;

pub use gaussian::Gaussian;
pub use target::{Column, Density, Guess, Target, TargetError};
