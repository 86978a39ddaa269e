//! Functions of a vector that only the interpreter needs.
//!
//! Where one has a fast and a careful path, each lane takes its own, so neighbours do not matter.

use manychain_kernel::math::{self, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::{Vector, load};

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

/// x^y, as e^(y ln x) with a relative error near |y ln x| ulps. Whole powers, and bases that are
/// not positive and finite, go to `libm`.
#[inline(always)]
pub(super) fn pow<S: Simd>(simd: S, x: Vector<S>, y: Vector<S>) -> Vector<S> {
    let mut power = math::exp(simd, y * math::ln_in_range(simd, x));
    let plain = x.simd_ge(f64::MIN_POSITIVE) & x.simd_le(f64::MAX) & y.floor().simd_lt(y);
    if !plain.all_true() {
        mend_powers(plain.to_bitmask(), x.as_slice(), y.as_slice(), power.as_mut_slice());
    }
    power
}

#[cold]
fn mend_powers(plain: u64, x: &[f64], y: &[f64], powers: &mut [f64]) {
    for (lane, power) in powers.iter_mut().enumerate().filter(|(lane, _)| plain >> lane & 1 == 0) {
        *power = libm::pow(x[lane], y[lane]);
    }
}
