//! The Gaussian term.

use fearless_simd::prelude::*;

use super::Pool;
use super::fused::{Dispersion, Row, Sums, Term};
use crate::Vector;
use crate::math::{Exponential, exp};

/// -(r / sigma)^2 / 2 - n ln sigma, for a residual r that stands for n observations.
pub(super) struct Gaussian;

impl Gaussian {
    pub fn row(predictor: f64, Pool { total, size }: Pool) -> Row<2> {
        Row { fields: [predictor - total, size], sign: 1.0, constant: 0.0 }
    }
}

impl Term<2> for Gaussian {
    const PADDING: [f64; 2] = [0.0; 2];
    const OPERATIONS: u64 = 4;

    #[inline(always)]
    fn dispersion<S: Simd>(simd: S, log: Vector<S>) -> Dispersion<S> {
        Dispersion { scale: exp(simd, -log), ..Dispersion::from_log(log) }
    }

    #[inline(always)]
    fn add<S: Simd>(
        _: S,
        residual: Vector<S>,
        _: Exponential<S>,
        [_, size]: [f64; 2],
        dispersion: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S> {
        let standard = residual * dispersion.scale;
        let square = standard * standard;
        sums.value -= square.mul_add(0.5, dispersion.log * size);
        sums.dispersion_slope += square - size;
        -standard * dispersion.scale
    }
}
