//! The negative binomial's terms.
//!
//! The log-likelihood is its value when each row's mean is [`Pool::rounded_mean`], which needs
//! gamma functions but only once for each [`Tally`], plus the gain in moving each row's mean to
//! e^eta. No part is much larger than the square root of a count, whatever phi is.

use fearless_simd::prelude::*;

use super::Pool;
use super::fused::{Dispersion, Row, Sums, Term};
use super::logit::Tilt;
use super::responses::Tally;
use crate::Vector;
use crate::math::{Exponential, exp_in_range, ln_1p_in_range, splat};
use crate::special::{LN_SQRT_TAU, Tangent, stirling_error};

/// phi, or NaN where its logarithm is too far out for [`Tilt`].
#[inline(always)]
fn phi<S: Simd>(simd: S, log: Vector<S>) -> Dispersion<S> {
    let scale = log.abs().simd_le(500.0).select(exp_in_range(simd, log), splat(simd, f64::NAN));
    Dispersion { scale, ..Dispersion::from_log(log) }
}

/// The number whose exponential [`move_mean`] takes.
#[inline(always)]
fn mean_exponent<S: Simd>(simd: S, shift: Vector<S>, mean: f64, phi: Vector<S>) -> Vector<S> {
    Tilt::exponent(simd, phi.simd_lt(mean).select(-shift, shift))
}

/// The gain when the mean of `size` counts that sum to `total` is multiplied by e^`shift`, with its
/// derivative in ln phi; then its derivative in the shift.
///
/// It is a binomial's, with `total` outcomes of chance mean / (mean + phi) and `size` phi others.
#[inline(always)]
fn move_mean<S: Simd>(
    simd: S,
    shift: Vector<S>,
    exponential: Exponential<S>,
    [mean, total, size]: [f64; 3],
    phi: Vector<S>,
) -> (Tangent<S>, Vector<S>) {
    let (counts, others) = (splat(simd, total), phi * size);
    let swap = phi.simd_lt(mean);
    let sign = swap.select(splat(simd, -1.0), splat(simd, 1.0));
    let chance = swap.select(phi, splat(simd, mean)) / (phi + mean);
    let outcomes = [swap.select(others, counts), swap.select(counts, others)];
    let tilt = Tilt::new(simd, sign * shift, exponential, chance, outcomes);
    let others_loss = others * swap.select(tilt.log_losses[0], tilt.log_losses[1]);
    let slope = (counts + others).mul_sub(sign * tilt.chance_gain, others_loss);
    (Tangent { value: tilt.value, slope }, sign * tilt.slope)
}

/// The gain of one row of the design.
pub(super) struct Means;

impl Means {
    pub fn row(predictor: f64, pool: Pool) -> Row<4> {
        let mean = pool.rounded_mean();
        let fields = [predictor - libm::log(mean), mean, pool.total, pool.size];
        Row { fields, sign: 1.0, constant: 0.0 }
    }
}

impl Term<4> for Means {
    const PADDING: [f64; 4] = [0.0, 1.0, 0.0, 0.0];
    const OPERATIONS: u64 = 69;

    #[inline(always)]
    fn dispersion<S: Simd>(simd: S, log: Vector<S>) -> Dispersion<S> {
        phi(simd, log)
    }

    #[inline(always)]
    fn exponent<S: Simd>(
        simd: S,
        shift: Vector<S>,
        [_, mean, ..]: [f64; 4],
        dispersion: &Dispersion<S>,
    ) -> Vector<S> {
        mean_exponent(simd, shift, mean, dispersion.scale)
    }

    #[inline(always)]
    fn add<S: Simd>(
        simd: S,
        shift: Vector<S>,
        exponential: Exponential<S>,
        [_, mean, total, size]: [f64; 4],
        dispersion: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S> {
        let (gain, slope) =
            move_mean(simd, shift, exponential, [mean, total, size], dispersion.scale);
        sums.value += gain.value;
        sums.dispersion_slope += gain.slope;
        slope
    }
}

/// The log-probability of a count y at a rounded mean: that at mean y, less the gain in moving
/// there. With s for [`stirling_error`], the former is
/// s(y + phi) - s(phi) - ln(1 + y / phi) / 2 - s(y) - ln(2 pi y) / 2, or 0 if y is 0.
pub(super) struct Counts;

impl Counts {
    pub fn row(Tally { count, mean, occurrences }: Tally) -> Row<4> {
        if count == 0.0 {
            return Row { fields: [-700.0, mean, 0.0, occurrences], sign: 1.0, constant: 0.0 };
        }
        // s(y) + ln(2 pi y) / 2 = ln y! - y ln y + y, which cancels if y is large.
        let log = libm::log(count);
        let stirling = match count {
            ..1e3 => libm::lgamma(count + 1.0) - count * log + count,
            _ => (1.0 / 12.0 - 1.0 / (360.0 * count * count)) / count + 0.5 * log + LN_SQRT_TAU,
        };
        let fields = [libm::log1p((count - mean) / mean), mean, count, occurrences];
        Row { fields, sign: 1.0, constant: -occurrences * stirling }
    }
}

impl Term<4> for Counts {
    const PADDING: [f64; 4] = Means::PADDING;
    const OPERATIONS: u64 = 125;

    #[inline(always)]
    fn dispersion<S: Simd>(simd: S, log: Vector<S>) -> Dispersion<S> {
        let dispersion = phi(simd, log);
        Dispersion { stirling: stirling_error(simd, dispersion.scale), ..dispersion }
    }

    #[inline(always)]
    fn exponent<S: Simd>(
        simd: S,
        shift: Vector<S>,
        [_, mean, ..]: [f64; 4],
        dispersion: &Dispersion<S>,
    ) -> Vector<S> {
        mean_exponent(simd, shift, mean, dispersion.scale)
    }

    #[inline(always)]
    fn add<S: Simd>(
        simd: S,
        shift: Vector<S>,
        exponential: Exponential<S>,
        [_, mean, count, occurrences]: [f64; 4],
        &Dispersion { scale: phi, stirling, .. }: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S> {
        let (gain, _) = move_mean(simd, shift, exponential, [mean, count, 1.0], phi);
        let (raised, count) = (stirling_error(simd, phi + count), splat(simd, count));
        let value = ln_1p_in_range(simd, count / phi).mul_add(-0.5, raised.value - stirling.value);
        let slope = (raised.slope - stirling.slope).mul_add(phi, count * 0.5 / (phi + count));
        sums.value = (value - gain.value).mul_add(occurrences, sums.value);
        sums.dispersion_slope = (slope - gain.slope).mul_add(occurrences, sums.dispersion_slope);
        splat(simd, 0.0)
    }
}
