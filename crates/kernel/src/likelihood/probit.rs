//! The binomial terms under the probit link. Phi is the standard normal distribution function.

use std::f64::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;

use super::fused::{Dispersion, Row, Sums, Term};
use super::{CERTAIN, Pool};
use crate::Vector;
use crate::math::{Exponential, polynomial, splat};
use crate::special::{NORMAL_PEAK, ln_normal_tails, scaled_normal_tail};

/// ln Phi(x) for one success. For x < 0 the factor e^(-x^2 / 2) goes to the sum, not the product,
/// which then underflows only once the log-likelihood is below -1e10.
pub(super) struct SingleProbit;

impl Term<1> for SingleProbit {
    const PADDING: [f64; 1] = [CERTAIN];
    const OPERATIONS: u64 = 57;
    const PRODUCT_POWER: f64 = 1.0;

    #[inline(always)]
    fn exponent<S: Simd>(_: S, predictor: Vector<S>, _: [f64; 1], _: &Dispersion<S>) -> Vector<S> {
        (predictor * -0.5 * predictor).max(-600.0)
    }

    #[inline(always)]
    fn add<S: Simd>(
        simd: S,
        predictor: Vector<S>,
        exponential: Exponential<S>,
        _: [f64; 1],
        _: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S> {
        let scaled = scaled_normal_tail(simd, predictor.abs());
        let exponent = predictor * -0.5 * predictor;
        let bell = exponential.value(simd);
        let left = predictor.simd_lt(0.0);
        let factor = left.select(scaled, (-scaled).mul_add(bell, 1.0));
        sums.value += left.select(exponent, splat(simd, 0.0));
        sums.product *= factor;
        left.select(splat(simd, 1.0), bell) * NORMAL_PEAK / factor
    }
}

/// Any number of trials, less the term's value at an anchor.
///
/// Billions of trials would magnify the rounding of ln Phi. But they also hold the predictor close
/// to the anchor, where a Taylor series takes over.
pub(super) struct PooledProbit;

/// Within this shift, four terms of the series are good to 1e-9 of the second.
const SERIES_WITHIN: f64 = 1.0 / 256.0;

impl PooledProbit {
    pub fn row(predictor: f64, Pool { total, size }: Pool) -> Row<9> {
        let anchor = predictor.clamp(-30.0, 30.0);
        let (up, down) = (ln_cdf_series(anchor), ln_cdf_series(-anchor));
        let failures = size - total;
        let [c0, c1, c2, c3, c4] = std::array::from_fn(|power| {
            total * up[power] + failures * if power % 2 == 0 { down[power] } else { -down[power] }
        });
        let fields = [predictor - anchor, anchor, total, failures, c0, c1, c2, c3, c4];
        Row { fields, sign: 1.0, constant: c0 }
    }

    /// Minus the second derivative of the term.
    pub fn information(predictor: f64, pool: Pool) -> f64 {
        let [.., c2, _, _] = Self::row(predictor, pool).fields;
        -2.0 * c2
    }
}

/// The Taylor coefficients of ln Phi at x. Its derivative h satisfies h' = -h (x + h).
fn ln_cdf_series(x: f64) -> [f64; 5] {
    let tail = 0.5 * libm::erfc(x.abs() * FRAC_1_SQRT_2);
    let (cdf, log) =
        if x < 0.0 { (tail, libm::log(tail)) } else { (1.0 - tail, libm::log1p(-tail)) };
    let first = NORMAL_PEAK * libm::exp(-0.5 * x * x) / cdf;
    let second = -first * (x + first);
    let third = -second * (x + 2.0 * first) - first;
    let fourth = -third * (x + 2.0 * first) - 2.0 * second * (1.0 + second);
    [log, first, second / 2.0, third / 6.0, fourth / 24.0]
}

impl Term<9> for PooledProbit {
    const PADDING: [f64; 9] = [0.0; 9];
    const OPERATIONS: u64 = 145;

    #[inline(always)]
    fn add<S: Simd>(
        simd: S,
        shift: Vector<S>,
        _: Exponential<S>,
        [_, anchor, successes, failures, c0, c1, c2, c3, c4]: [f64; 9],
        _: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S> {
        let [up, down] = ln_normal_tails(simd, shift + anchor);
        let near = shift.abs().simd_lt(SERIES_WITHIN);
        sums.value += near.select(
            polynomial(simd, shift, &[c4, c3, c2, c1]) * shift,
            up.value.mul_add(successes, down.value.mul_sub(failures, c0)),
        );
        near.select(
            polynomial(simd, shift, &[4.0 * c4, 3.0 * c3, 2.0 * c2, c1]),
            up.slope.mul_add(successes, down.slope * failures),
        )
    }
}
