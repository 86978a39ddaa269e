//! Special functions of a plain number that `libm` lacks.

use std::f64::consts::PI;

use manychain_kernel::math::splat;
use manychain_kernel::special::{self, LN_SQRT_TAU};
use manychain_kernel::{Level, dispatch};

/// ln Phi(x).
pub(crate) fn log_phi(x: f64) -> f64 {
    dispatch!(Level::baseline(), simd => special::ln_normal_tails(simd, splat(simd, x))[0].value[0])
}

/// ln Gamma(x) less Stirling's formula.
pub(crate) fn stirling_error(x: f64) -> f64 {
    if x >= 10.0 {
        dispatch!(Level::baseline(), simd => special::stirling_error(simd, splat(simd, x)).value[0])
    } else {
        libm::lgamma(x) - (x - 0.5) * libm::log(x) + x - LN_SQRT_TAU
    }
}

/// B_2k, for k from 1.
const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

/// Derivative `order` of the digamma function, for an order up to 2. NaN at the poles.
///
/// Reflection, recurrence and asymptotic series: DLMF 5.15.6, 5.15.5 and 5.15.9.
pub(crate) fn polygamma(order: u8, mut x: f64) -> f64 {
    if x <= 0.0 {
        if x == x.floor() {
            return f64::NAN;
        }
        let cot = 1.0 / libm::tan(PI * (x - x.round()));
        let mirrored = polygamma(order, 1.0 - x);
        return match order {
            0 => mirrored - PI * cot,
            1 => PI * PI * (1.0 + cot * cot) - mirrored,
            _ => mirrored - 2.0 * PI * PI * PI * cot * (1.0 + cot * cot),
        };
    }
    let mut sum = 0.0;
    while x < 15.0 {
        sum += [-1.0 / x, 1.0 / (x * x), -2.0 / (x * x * x)][usize::from(order)];
        x += 1.0;
    }
    let r = 1.0 / x;
    let series = BERNOULLI.iter().enumerate().rev().fold(0.0, |series, (index, bernoulli)| {
        let twice = 2.0 * (index + 1) as f64;
        (series + bernoulli * [1.0 / twice, 1.0, twice + 1.0][usize::from(order)]) * r * r
    });
    sum + match order {
        0 => libm::log(x) - 0.5 * r - series,
        1 => r * (1.0 + 0.5 * r + series),
        _ => -r * r * (1.0 + r + series),
    }
}
