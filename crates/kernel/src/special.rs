//! The normal distribution function and the gamma function, of a vector.

use fearless_simd::prelude::*;

use crate::Vector;
use crate::math::{exp, ln, ln_1p_in_range, ln_in_range, polynomial, splat};

/// ln sqrt(2 pi).
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// The standard normal density at 0.
pub const NORMAL_PEAK: f64 = 0.398_942_280_401_432_7;

/// A Chebyshev interpolant of (x + 5) Phi(-x) e^(x^2 / 2) for x >= 0, in (x - 5) / (x + 5).
/// The substitution is that of Shepherd and Laframboise (1981), *Math. Comp.* 36, 249-253.
const TAIL_SERIES: [f64; 23] = [
    -8.166192624428987e-10,
    5.037302126379857e-10,
    9.446827519677366e-09,
    -5.015649939857857e-09,
    -6.782555313291156e-08,
    3.581840051543223e-08,
    4.340262594829775e-07,
    -3.310698071526862e-07,
    -2.769337871043854e-06,
    3.977912640593242e-06,
    1.6681099115863468e-05,
    -4.976177118979218e-05,
    -5.9375673286488655e-05,
    0.00054489883090093,
    -0.0007978694094808063,
    -0.00299337673822322,
    0.020795066800941616,
    -0.06911863870881432,
    0.16502036617034282,
    -0.3135331566712138,
    0.4953056159699768,
    -0.6653825028900577,
    0.769193049750063,
];

/// z times Stirling's series, in 1 / z^2: B(2k) / (2k (2k - 1)), for Bernoulli's numbers B.
const STIRLING_SERIES: [f64; 7] = [
    1.0 / 156.0,
    -691.0 / 360360.0,
    1.0 / 1188.0,
    -1.0 / 1680.0,
    1.0 / 1260.0,
    -1.0 / 360.0,
    1.0 / 12.0,
];

/// -z^2 times the derivative of Stirling's series, in 1 / z^2: B(2k) / 2k.
const STIRLING_SLOPE_SERIES: [f64; 7] = [
    1.0 / 12.0,
    -691.0 / 32760.0,
    1.0 / 132.0,
    -1.0 / 240.0,
    1.0 / 252.0,
    -1.0 / 120.0,
    1.0 / 12.0,
];

/// From here on, the first term that those series leave out is under 5e-17.
const STIRLING_FROM: u8 = 10;

/// A function's value and its derivative. The compiler drops the work for a field left unread.
#[derive(Clone, Copy)]
pub struct Tangent<S: Simd> {
    /// The value.
    pub value: Vector<S>,
    /// The derivative.
    pub slope: Vector<S>,
}

/// Phi(-x) e^(x^2 / 2) for x >= 0, where Phi is the standard normal distribution function.
#[inline(always)]
pub(crate) fn scaled_normal_tail<S: Simd>(simd: S, x: Vector<S>) -> Vector<S> {
    let inverse = (x + 5.0).recip();
    let x = inverse.mul_add(-10.0, 1.0);
    // The high powers run as two chains side by side, since one alone would leave the CPU waiting.
    let (high, low) = TAIL_SERIES.split_at(20);
    let (square, mut odd, mut even) = (x * x, splat(simd, high[0]), splat(simd, high[1]));
    for pair in high[2..].chunks_exact(2) {
        (odd, even) = (odd.mul_add(square, pair[0]), even.mul_add(square, pair[1]));
    }
    let mut sum = odd.mul_add(x, even);
    for &coefficient in low {
        sum = sum.mul_add(x, coefficient);
    }
    sum * inverse
}

/// ln Phi(x) and ln Phi(-x), with their derivatives in x.
///
/// The logarithm of the smaller tail is within 8 ulps however far out. That of the larger, which
/// tends to 0, is within 8 + x^2 ulps: about what the last bit of x is worth there.
#[inline(always)]
pub fn ln_normal_tails<S: Simd>(simd: S, x: Vector<S>) -> [Tangent<S>; 2] {
    let (scaled, exponent) = (scaled_normal_tail(simd, x.abs()), x * -0.5 * x);
    let bell = exp(simd, exponent);
    let tail = scaled * bell;
    // The logarithm that is spared its range checks turns a NaN into a number, but its
    // correction for rounding does not.
    let (ln_small, ln_large) = (ln(simd, scaled) + exponent, ln_1p_in_range(simd, -tail));
    let (steep, gentle) = (splat(simd, NORMAL_PEAK) / scaled, bell * NORMAL_PEAK / (-tail + 1.0));
    let left = x.simd_lt(0.0);
    [
        Tangent { value: left.select(ln_small, ln_large), slope: left.select(steep, gentle) },
        Tangent { value: left.select(ln_large, ln_small), slope: -left.select(gentle, steep) },
    ]
}

/// The error of Stirling's formula, ln Gamma(z) - (z - 1/2) ln z + z - ln sqrt(2 pi), and its
/// derivative, digamma(z) - ln z + 1 / 2z, for z from 1e-300 up.
///
/// Differences of ln Gamma at large arguments cancel, but these do not (Loader, 2000, *Fast and
/// accurate computation of binomial probabilities*). Both are within 2e-14 times the larger of 1
/// and their size.
#[inline(always)]
pub fn stirling_error<S: Simd>(simd: S, z: Vector<S>) -> Tangent<S> {
    let steps = f64::from(STIRLING_FROM);
    let small = z.simd_lt(steps);
    let raised = small.select(z + steps, z);
    let inverse = raised.recip();
    let square = inverse * inverse;
    let value = polynomial(simd, square, &STIRLING_SERIES) * inverse;
    let slope = -polynomial(simd, square, &STIRLING_SLOPE_SERIES) * square;
    if small.all_false() {
        return Tangent { value, slope };
    }
    // Gamma(z + 10) = Gamma(z) z (z + 1) ... (z + 9).
    let (mut product, mut derivative) = (z, splat(simd, 1.0));
    for step in 1..STIRLING_FROM {
        derivative = derivative.mul_add(z + f64::from(step), product);
        product *= z + f64::from(step);
    }
    let (ln_ratio, cube) = (ln_in_range(simd, raised / z), square * inverse);
    let ln_product = ln_in_range(simd, product * cube * cube * cube * inverse);
    let value_step = (z - 0.5).mul_sub(ln_ratio, ln_product + steps);
    let slope_step = (z.recip() - inverse).mul_add(0.5, ln_ratio - derivative / product);
    Tangent {
        value: small.select(value + value_step, value),
        slope: small.select(slope + slope_step, slope),
    }
}
