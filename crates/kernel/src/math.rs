//! Elementary functions of a vector.
//!
//! They use only correctly rounded operations, so every level with a fused multiply-add gives the
//! same bits. The polynomials are Chebyshev interpolants, highest power first. The error bounds
//! are those that the tests enforce, at every level.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};
use std::hint::black_box;

use fearless_simd::{f64x8, prelude::*};

use crate::Vector;

/// ln 2 in two parts. The first ends in 21 zero bits, so its product with an exponent is exact.
const LN2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN2_LOW: f64 = 1.908_214_929_270_587_7e-10;

/// Adding 1.5 x 2^52 rounds to an integer, and leaves that integer in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
const EXP_SERIES: [f64; 10] = [
    2.510038549551032e-08,
    2.7620088445409746e-07,
    2.7557268459997064e-06,
    2.4801521295954376e-05,
    0.00019841269863053618,
    0.0013888888917213717,
    0.008333333333330062,
    0.04166666666662413,
    0.16666666666666669,
    0.5000000000000001,
];

/// (2 atanh(s) / s - 2) / s^2, in s^2, for |s| <= 3 - 2 sqrt 2.
const LN_SERIES: [f64; 7] = [
    0.14617807153417325,
    0.15331611722055008,
    0.1818289243253687,
    0.22222211089379496,
    0.28571428626253836,
    0.3999999999989889,
    0.666666666666667,
];

/// (sin(t) / t - 1) / t^2, in t^2, for |t| <= pi / 4.
const SIN_SERIES: [f64; 6] = [
    1.5918129294866608e-10,
    -2.5051131845003624e-08,
    2.755731610255244e-06,
    -0.00019841269836758574,
    0.008333333333330948,
    -0.16666666666666666,
];

/// (cos(t) - 1) / t^2, in t^2, for |t| <= pi / 4.
const COS_SERIES: [f64; 7] = [
    -1.1367998654022494e-11,
    2.0875886738047052e-09,
    -2.7557315566341895e-07,
    2.480158729369346e-05,
    -0.0013888888888880775,
    0.04166666666666664,
    -0.5,
];

/// `value` in every lane.
#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f64) -> Vector<S> {
    Vector::<S>::splat(simd, value)
}

/// A polynomial by Horner's rule, highest power first.
#[inline(always)]
pub fn polynomial<S: Simd, const N: usize>(simd: S, x: Vector<S>, series: &[f64; N]) -> Vector<S> {
    let mut sum = splat(simd, series[0]);
    for &coefficient in &series[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// e^x in two parts, 2^n e^r with |r| <= ln 2 / 2. From -708 to 709 they need no further care.
#[derive(Clone, Copy)]
pub struct Exponential<S: Simd> {
    /// n + `ROUNDER`.
    rounded: Vector<S>,
    /// e^r - 1.
    excess: Vector<S>,
}

impl<S: Simd> Exponential<S> {
    /// Of several vectors, in step: one alone would leave the CPU waiting on each multiply-add.
    #[inline(always)]
    pub fn of_each<const N: usize>(simd: S, mut values: [Vector<S>; N]) -> [Self; N] {
        let mut parts = [Self { rounded: values[0], excess: splat(simd, EXP_SERIES[0]) }; N];
        for (part, x) in parts.iter_mut().zip(&mut values) {
            part.rounded = x.mul_add(LOG2_E, ROUNDER);
            let n = part.rounded - ROUNDER;
            *x = n.mul_add(-LN2_LOW, n.mul_add(-LN2_HIGH, *x));
        }
        // If the compiler could unroll this loop, it would undo the lock-step to save registers.
        let series = &EXP_SERIES[1..];
        for &coefficient in if N == 1 { series } else { black_box(series) } {
            for (part, &r) in parts.iter_mut().zip(&values) {
                part.excess = part.excess.mul_add(r, coefficient);
            }
        }
        for (part, &r) in parts.iter_mut().zip(&values) {
            part.excess = (r * r).mul_add(part.excess, r);
        }
        parts
    }

    #[inline(always)]
    fn of(simd: S, x: Vector<S>) -> Self {
        Self::of_each(simd, [x])[0]
    }

    /// e^x.
    #[inline(always)]
    pub fn value(self, simd: S) -> Vector<S> {
        (self.excess + 1.0) * power_of_two(simd, self.rounded)
    }

    /// e^x - 1. From 709 to 710 it is right, infinite or NaN.
    #[inline(always)]
    pub fn minus_one(self, simd: S) -> Vector<S> {
        let power = power_of_two(simd, self.rounded);
        self.excess.mul_add(power, power - 1.0)
    }
}

/// 2^n from `n + ROUNDER`, for n from -1022 to 1023.
#[inline(always)]
fn power_of_two<S: Simd>(_: S, rounded: Vector<S>) -> Vector<S> {
    Vector::<S>::from_bits((rounded.to_bits() + 1023) << 52)
}

/// `x` limited to a range. A NaN stays one, which `min` and `max` do not promise on every CPU.
#[inline(always)]
fn limit<S: Simd>(simd: S, x: Vector<S>, low: f64, high: f64) -> Vector<S> {
    x.simd_lt(low).select(splat(simd, low), x.simd_gt(high).select(splat(simd, high), x))
}

/// e^x for |x| <= 708 or NaN, where it has the bits of [`exp`] at less cost.
#[inline(always)]
pub fn exp_in_range<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    Exponential::of(simd, x).value(simd)
}

/// e^x, within 1.5 ulps.
#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let Exponential { rounded, excess } = Exponential::of(simd, limit(simd, x, -746.0, 710.0));
    // Two factors reach the subnormals and infinity, which one power of two cannot.
    let half = (rounded - ROUNDER).mul_add(0.5, ROUNDER);
    let rest = rounded - (half - ROUNDER);
    (excess + 1.0) * power_of_two(simd, half) * power_of_two(simd, rest)
}

/// e^x - 1, within 2.5 ulps.
#[inline(always)]
pub fn exp_m1<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let Exponential { rounded, excess } = Exponential::of(simd, limit(simd, x, -40.0, 710.0));
    // 2 (2^(n-1) excess + 2^(n-1) - 1/2), since 2^n itself overflows at n = 1024.
    let half_power = power_of_two(simd, rounded - 1.0);
    let far = excess.mul_add(half_power, half_power - 0.5) * 2.0;
    rounded.simd_eq(ROUNDER).select(excess.copysign(x), far)
}

/// ln(x) + `exponent_shift` ln 2, for a positive, finite, normal x.
#[inline(always)]
fn shifted_ln<S: Simd>(simd: S, x: Vector<S>, exponent_shift: Vector<S>) -> Vector<S> {
    // x = 2^e (1 + f), with 1 + f in [sqrt(1/2), sqrt 2).
    let bits = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let biased = Vector::<S>::from_bits((bits >> 52) | ROUNDER.to_bits());
    let e = biased - (ROUNDER + 1023.0) + exponent_shift;
    let f = Vector::<S>::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    // ln(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2s = f - sf keeps the leading term exact.
    let s = f / (f + 2.0);
    let square = s * s;
    let slope = square.mul_sub(polynomial(simd, square, &LN_SERIES), f);
    e.mul_add(LN2_HIGH, f + s.mul_add(slope, e * LN2_LOW))
}

/// ln(x) for a positive, finite, normal x, where it has the bits of [`ln`] at less cost.
#[inline(always)]
pub fn ln_in_range<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    shifted_ln(simd, x, splat(simd, -0.0))
}

/// ln(x), within 1 ulp.
#[inline(always)]
pub fn ln<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let subnormal = x.simd_lt(f64::MIN_POSITIVE);
    let normal = subnormal.select(x * (1u64 << 54) as f64, x);
    let value = shifted_ln(simd, normal, subnormal.select(splat(simd, -54.0), splat(simd, 0.0)));
    let outside = x.simd_eq(0.0).select(splat(simd, f64::NEG_INFINITY), splat(simd, f64::NAN));
    x.simd_gt(0.0).select(x.simd_eq(f64::INFINITY).select(x, value), outside)
}

/// To first order, what 1 + x loses to rounding adds that amount over the sum to its logarithm.
#[inline(always)]
fn ln_1p_correction<S: Simd>(_: S, x: Vector<S>) -> Vector<S> {
    let sum = x + 1.0;
    (x - (sum - 1.0)) / sum
}

/// ln(1 + x) for a finite x above -1, within 2 ulps, at less cost than [`ln_1p`].
#[inline(always)]
pub fn ln_1p_in_range<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    ln_in_range(simd, x + 1.0) + ln_1p_correction(simd, x)
}

/// ln(1 + x), within 2 ulps.
#[inline(always)]
pub fn ln_1p<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let sum = x + 1.0;
    let log = ln(simd, sum);
    sum.simd_eq(1.0).select(x, log.is_finite().select(log + ln_1p_correction(simd, x), log))
}

/// The sine and cosine of an angle within pi / 4 of zero, within 1 and 1.5 ulps.
#[inline(always)]
pub fn sin_cos_in_range<S: Simd>(simd: S, angle: Vector<S>) -> (Vector<S>, Vector<S>) {
    let square = angle * angle;
    let sin = (angle * square).mul_add(polynomial(simd, square, &SIN_SERIES), angle);
    (sin, square.mul_add(polynomial(simd, square, &COS_SERIES), 1.0))
}

/// The sum of products over rows of data, not chains. The vectors have the same length at every
/// level, which fixes the order of the sum.
#[inline(always)]
pub fn dot<S: Simd, const N: usize>(left: &[f64x8<S>; N], right: &[f64x8<S>; N]) -> f64 {
    let mut sums = [left[0] * right[0], left[1] * right[1]];
    for at in 2..left.len() {
        sums[at % 2] = left[at].mul_add(right[at], sums[at % 2]);
    }
    let (low, high) = (sums[0] + sums[1]).split();
    let (low, high) = (low + high).split();
    let pair = low + high;
    pair[0] + pair[1]
}
