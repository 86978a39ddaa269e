//! The independence sampler, y = centre + scale L T, with T a spherical Student-t.

use manychain_kernel::math::{ln_1p, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::{Lanes, dispatch, level, load, store, vector_starts};

use crate::{Gaussian, Proposal, Step, TargetError};

/// Candidates from one fixed Student-t, whatever the current point.
#[derive(Clone, Debug)]
pub struct Independence {
    /// The t's centre and the Cholesky factor of its scale matrix.
    pub fit: Gaussian,
    /// Its degrees of freedom; infinity gives a Gaussian.
    pub freedom: f64,
}

impl Independence {
    /// Adds each lane's log q(x), up to a constant, to `total`. Overwrites `points`.
    pub(crate) fn add_log_density(&self, points: &mut Lanes, scale: &[f64], total: &mut [f64]) {
        for (row, centre) in points.iter_rows_mut().zip(&self.fit.centre) {
            row.iter_mut().zip(scale).for_each(|(x, scale)| *x = (*x - centre) / scale);
        }
        self.fit.factor.solve(points);
        dispatch!(level(), simd => self.add_spherical(simd, points, 1.0, total));
    }

    /// Adds `sign` times -(v + d)/2 log(1 + |t|^2 / v), which tends to -|t|^2 / 2.
    #[inline(always)]
    fn add_spherical<S: Simd>(&self, simd: S, t: &Lanes, sign: f64, total: &mut [f64]) {
        for lane in vector_starts(simd, t.width()) {
            let mut square = splat(simd, 0.0);
            for row in 0..t.rows() {
                let value = load(simd, t.row(row), lane);
                square = value.mul_add(value, square);
            }
            if self.freedom.is_finite() {
                square = ln_1p(simd, square / self.freedom) * (self.freedom + t.rows() as f64);
            }
            store(simd, square.mul_add(-0.5 * sign, load(simd, total, lane)), total, lane);
        }
    }
}

impl Proposal for Independence {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let Step { candidate, log_hastings, scale, streams, .. } = step;
        // The candidates still hold x, and are free to be overwritten.
        self.add_log_density(candidate, scale, log_hastings);
        streams.student_t(self.freedom, candidate.as_mut_slice());
        dispatch!(level(), simd => self.add_spherical(simd, candidate, -1.0, log_hastings));
        self.fit.factor.multiply(candidate);
        for (row, centre) in candidate.iter_rows_mut().zip(&self.fit.centre) {
            row.iter_mut().zip(scale).for_each(|(y, scale)| *y = centre + scale * *y);
        }
        Ok(())
    }
}
