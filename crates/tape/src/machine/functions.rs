//! Functions of a vector that only the interpreter needs.
//!
//! Where one has a fast and a careful path, each lane takes its own, so neighbours do not matter.

use std::f64::consts::FRAC_2_PI;

use manychain_kernel::math::{self, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::special::{self, LN_SQRT_TAU};
use manychain_kernel::{Vector, load};

use crate::Unary;
use crate::build::MAX_WHOLE_POWER;

/// The most factors that [`sum_logs`] takes.
pub(crate) const MAX_FACTORS: usize = 8;

/// The sum of the logarithms of some rows, at the vector that starts at lane `at`.
#[inline(always)]
pub(super) fn sum_logs<'a, S: Simd>(
    simd: S,
    rows: impl Iterator<Item = &'a [f64]> + Clone,
    at: usize,
) -> Vector<S> {
    // No partial product of eight such factors leaves the normal numbers.
    const MODERATE: f64 = 1e38;
    let mut product = splat(simd, 1.0);
    let mut moderate = product.simd_eq(product);
    for row in rows.clone() {
        let x = load(simd, row, at);
        product *= x;
        moderate &= x.simd_gt(1.0 / MODERATE) & x.simd_lt(MODERATE);
    }
    let fast = math::ln_in_range(simd, product);
    if moderate.all_true() {
        return fast;
    }
    let mut sum = splat(simd, 0.0);
    for row in rows {
        sum += math::ln(simd, load(simd, row, at));
    }
    moderate.select(fast, sum)
}

/// e^-|x|, but 0 where that is subnormal.
#[inline(always)]
pub(super) fn decay<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let exponent = -x.abs();
    exponent.simd_lt(-708.0).select(splat(simd, 0.0), math::exp_in_range(simd, exponent))
}

/// ln(1 + x), for x from 0 to 1 or NaN.
#[inline(always)]
pub(super) fn ln_1p_of_fraction<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    // What the sum rounds away adds that amount over the sum, and 1 - x / 2 is near 1 / sum.
    let sum = x + 1.0;
    (x - (sum - 1.0)).mul_add(x.mul_add(-0.5, 1.0), math::ln_in_range(simd, sum))
}

/// The hyperbolic tangent.
#[inline(always)]
pub(super) fn tanh<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let excess = math::exp_m1(simd, x.abs() * -2.0);
    (excess / (excess + 2.0)).copysign(x)
}

/// x^y, as e^(y ln x) with a relative error near |y ln x| ulps. Small whole powers, which should be
/// exact where they can, and bases that are not positive and finite go to `libm`.
#[inline(always)]
pub(super) fn pow<S: Simd>(simd: S, x: Vector<S>, y: Vector<S>, log: Vector<S>) -> Vector<S> {
    let exponent = y * log;
    let mut power = math::exp(simd, exponent);
    let plain = exponent.is_finite() & (y.floor().simd_lt(y) | y.abs().simd_gt(MAX_WHOLE_POWER));
    if !plain.all_true() {
        mend(power.as_mut_slice(), plain.to_bitmask(), &|lane| libm::pow(x[lane], y[lane]));
    }
    power
}

/// The sine or the cosine, within about 2e-16.
#[inline(always)]
pub(super) fn sine<S: Simd>(simd: S, x: Vector<S>, cosine: bool) -> Vector<S> {
    // pi / 2 in parts. The first two have 33 bits, so their products with `quarters` are exact.
    const RIGHT_ANGLE: [f64; 3] =
        [1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21];
    let quarters = (x * FRAC_2_PI).round_ties_even();
    let mut rest = x;
    for part in RIGHT_ANGLE {
        rest = quarters.mul_add(-part, rest);
    }
    let (sin, cos) = math::sin_cos_in_range(simd, rest);
    let turns = (quarters + f64::from(cosine)) * 0.25;
    let phase = turns - turns.floor();
    let size = (phase.simd_eq(0.25) | phase.simd_eq(0.75)).select(cos, sin);
    let value = phase.simd_lt(0.5).select(size, -size);
    within(simd, value, x, (-1e6, 1e6), if cosine { Unary::Cos } else { Unary::Sin })
}

/// The standard normal distribution function.
#[inline(always)]
pub(super) fn phi<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let tail = math::exp(simd, special::ln_normal_tails(simd, -x.abs())[0].value);
    x.simd_lt(0.0).select(tail, x.simd_eq(0.0).select(splat(simd, 0.5), -tail + 1.0))
}

/// Where the kernel's Stirling series serves.
const GAMMA_RANGE: (f64, f64) = (1e-300, 1e300);

/// ln Gamma(x) less Stirling's formula.
#[inline(always)]
pub(super) fn stirling_error<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    within(simd, special::stirling_error(simd, x).value, x, GAMMA_RANGE, Unary::StirlingError)
}

/// ln |Gamma(x)|, within 2e-14 times the larger of 1 and its size.
#[inline(always)]
pub(super) fn lgamma<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let formula = (x - 0.5).mul_sub(math::ln_in_range(simd, x), x - LN_SQRT_TAU);
    within(simd, formula + special::stirling_error(simd, x).value, x, GAMMA_RANGE, Unary::Lgamma)
}

/// The derivative of ln Gamma.
#[inline(always)]
pub(super) fn digamma<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let formula = x.recip().mul_add(-0.5, math::ln_in_range(simd, x));
    within(simd, formula + special::stirling_error(simd, x).slope, x, GAMMA_RANGE, Unary::Digamma)
}

/// `value` where `x` is in a range, and elsewhere the scalar function.
#[inline(always)]
fn within<S: Simd>(
    _: S,
    mut value: Vector<S>,
    x: Vector<S>,
    (low, high): (f64, f64),
    op: Unary,
) -> Vector<S> {
    let inside = x.simd_ge(low) & x.simd_le(high);
    if !inside.all_true() {
        mend(value.as_mut_slice(), inside.to_bitmask(), &|lane| op.apply(x[lane]));
    }
    value
}

/// Replaces the values whose bits in `sound` are not set.
#[cold]
fn mend(values: &mut [f64], sound: u64, scalar: &dyn Fn(usize) -> f64) {
    for (lane, value) in values.iter_mut().enumerate().filter(|(lane, _)| sound >> lane & 1 == 0) {
        *value = scalar(lane);
    }
}
