//! The Metropolis-adjusted Langevin algorithm: y = x + (scale^2 / 2) LL' grad log g(x) + scale L Z.

use manychain_kernel::factor::Factor;

use super::{Hamiltonian, Length};

/// The acceptance rate that is best in many dimensions (Roberts and Rosenthal, 1998).
pub const IDEAL_ACCEPTANCE: f64 = 0.574;

/// The step size that gives it on a Gaussian.
pub fn ideal_scale(dimension: usize) -> f64 {
    1.65 / libm::cbrt(dimension as f64).sqrt()
}

/// One leapfrog step draws exactly this candidate, and its fall in kinetic energy is the ratio of
/// the two Langevin densities.
pub fn proposal(factor: &Factor) -> Hamiltonian {
    Hamiltonian::new(factor, Length::UpTo(1))
}
