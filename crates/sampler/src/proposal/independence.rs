//! The independence sampler, y = centre + scale L T, with T a spherical Student-t.

use manychain_kernel::math::ln_1p;
use manychain_kernel::prelude::*;
use manychain_kernel::{Lanes, Operator, dispatch, level, load, store, vector_starts};

use super::squared_length;
use crate::{Gaussian, Proposal, Step, TargetError};

/// Candidates from one fixed Student-t, whatever the current point.
#[derive(Clone, Debug)]
pub struct Independence {
    fit: Gaussian,
    factor: Operator,
    freedom: f64,
}

impl Independence {
    /// `fit` gives the centre and L. An infinite `freedom` gives a Gaussian.
    pub fn new(fit: Gaussian, freedom: f64) -> Self {
        Self { factor: Operator::of(&fit.factor), fit, freedom }
    }

    /// Adds each lane's log q(x), up to a constant, to `total`. Overwrites `points`.
    pub(crate) fn add_log_density(&self, points: &mut Lanes, scale: &[f64], total: &mut [f64]) {
        self.fit.whiten(points);
        dispatch!(level(), simd => self.add_spherical(simd, points, Some(scale), 1.0, total));
    }

    /// Adds `sign` times -(v + d)/2 log(1 + |t|^2 / v), which tends to -|t|^2 / 2. The rows are t,
    /// times any `scale`.
    #[inline(always)]
    fn add_spherical<S: Simd>(
        &self,
        simd: S,
        t: &Lanes,
        scale: Option<&[f64]>,
        sign: f64,
        total: &mut [f64],
    ) {
        for lane in vector_starts(simd, t.width()) {
            let mut square = squared_length(simd, t, lane);
            if let Some(scale) = scale {
                square /= load(simd, scale, lane) * load(simd, scale, lane);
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
        let Step { candidate, log_hastings, scale, streams, scratch, .. } = step;
        // The candidates still hold x, and are free to be overwritten.
        self.add_log_density(candidate, scale, log_hastings);
        let [t, spare] = Step::buffers(scratch);
        t.reshape(candidate.rows(), candidate.chains());
        streams.student_t(self.freedom, t.as_mut_slice());
        dispatch!(level(), simd => self.add_spherical(simd, t, None, -1.0, log_hastings));
        candidate.iter_rows_mut().zip(&self.fit.centre).for_each(|(row, &centre)| row.fill(centre));
        self.factor.add_to(candidate, scale, t, spare);
        Ok(())
    }
}
