//! The Poisson term.

use fearless_simd::prelude::*;

use super::fused::{Dispersion, Row, Sums, Term};
use super::{ANCHOR_LIMIT, Pool};
use crate::Vector;
use crate::math::Exponential;

/// y d - mu (e^d - 1), where d is the predictor's shift from an anchor at which the mean is mu.
pub(super) struct Poisson;

impl Poisson {
    /// The anchor is the `predictor` at the reference, unless its mean exceeds `highest_mean`:
    /// rounding a mean that the data rule out would drown the rows that fit.
    pub fn row(predictor: f64, Pool { total, size }: Pool, highest_mean: f64) -> Row<3> {
        let mut anchor = predictor.max(-ANCHOR_LIMIT);
        let mut mean = size * libm::exp(anchor);
        if mean > highest_mean {
            anchor = libm::log(highest_mean / size);
            mean = highest_mean;
        }
        Row {
            fields: [predictor - anchor, total, -mean],
            sign: 1.0,
            constant: total * anchor - mean,
        }
    }
}

impl Term<3> for Poisson {
    const PADDING: [f64; 3] = [0.0; 3];
    const OPERATIONS: u64 = 23;

    #[inline(always)]
    fn exponent<S: Simd>(_: S, shift: Vector<S>, _: [f64; 3], _: &Dispersion<S>) -> Vector<S> {
        // At 710 the mean overflows, as it should.
        shift.max(-40.0).min(710.0)
    }

    #[inline(always)]
    fn add<S: Simd>(
        simd: S,
        shift: Vector<S>,
        exponential: Exponential<S>,
        [_, total, minus_mean]: [f64; 3],
        _: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S> {
        let growth = exponential.minus_one(simd);
        sums.value += growth.mul_add(minus_mean, shift * total);
        growth.mul_add(minus_mean, total + minus_mean)
    }
}
