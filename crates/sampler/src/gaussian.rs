//! A normal approximation to a target.

use manychain_kernel::triangular::Factor;
use serde::{Deserialize, Serialize};

/// A normal distribution on the unconstrained scale.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaussian {
    /// Its mean.
    pub centre: Vec<f64>,
    /// The Cholesky factor of its covariance.
    pub factor: Factor,
}

impl Gaussian {
    /// The standard deviation of one coordinate.
    pub fn sd(&self, coordinate: usize) -> f64 {
        let (entries, diagonal) = self.factor.row(coordinate);
        entries.iter().fold(diagonal, |norm, &entry| libm::hypot(norm, entry))
    }
}
