//! The binomial terms under the logit link.

use fearless_simd::prelude::*;

use super::fused::{Dispersion, Row, Sums, Term};
use super::{ANCHOR_LIMIT, CERTAIN, Pool};
use crate::Vector;
use crate::math::{Exponential, ln_1p_in_range, splat};

/// ln(1 / (1 + e^-x)) for one success, as min(x, 0) - ln(1 + e^-|x|). It holds no logarithm of its
/// own, since the product of many factors between 1 and 2 cannot overflow.
pub(super) struct SingleLogit;

impl Term<1> for SingleLogit {
    const PADDING: [f64; 1] = [CERTAIN];
    const OPERATIONS: u64 = 23;
    const PRODUCT_POWER: f64 = -1.0;

    #[inline(always)]
    fn exponent<S: Simd>(_: S, predictor: Vector<S>, _: [f64; 1], _: &Dispersion<S>) -> Vector<S> {
        (-predictor.abs()).max(-600.0)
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
        let odds = exponential.value(simd);
        // Unlike `min`, this keeps a NaN on every CPU.
        sums.value = (predictor - predictor.abs()).mul_add(0.5, sums.value);
        sums.product = sums.product.mul_add(odds, sums.product);
        predictor.simd_lt(0.0).select(splat(simd, 1.0), odds) / (odds + 1.0)
    }
}

/// Any number of trials, as a [`Tilt`] from an anchor.
pub(super) struct PooledLogit;

impl PooledLogit {
    pub fn row(predictor: f64, Pool { total, size }: Pool) -> Row<4> {
        let (sign, rare) = if predictor > 0.0 { (-1.0, size - total) } else { (1.0, total) };
        let anchor = (sign * predictor).max(-ANCHOR_LIMIT);
        let odds = libm::exp(anchor);
        Row {
            fields: [sign * predictor - anchor, odds / (1.0 + odds), rare, size - rare],
            sign,
            constant: rare * anchor - size * libm::log1p(odds),
        }
    }
}

impl Term<4> for PooledLogit {
    const PADDING: [f64; 4] = [0.0; 4];
    const OPERATIONS: u64 = 60;

    #[inline(always)]
    fn exponent<S: Simd>(simd: S, shift: Vector<S>, _: [f64; 4], _: &Dispersion<S>) -> Vector<S> {
        Tilt::exponent(simd, shift)
    }

    #[inline(always)]
    fn add<S: Simd>(
        simd: S,
        shift: Vector<S>,
        exponential: Exponential<S>,
        [_, chance, rare, common]: [f64; 4],
        _: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S> {
        let counts = [splat(simd, rare), splat(simd, common)];
        let tilt = Tilt::new(simd, shift, exponential, splat(simd, chance), counts);
        sums.value += tilt.value;
        tilt.slope
    }
}

/// What changes when the log odds of the rarer of two outcomes, of chance p <= 1/2, rise by d.
///
/// With a of that outcome and b of the other, the log-likelihood gains
/// a d - (a + b) ln(1 + p (e^d - 1)). Both parts vanish with d, so large counts cost no accuracy.
pub(super) struct Tilt<S: Simd> {
    /// The gain in log-likelihood.
    pub value: Vector<S>,
    /// Its derivative in d.
    pub slope: Vector<S>,
    /// The gain in p.
    pub chance_gain: Vector<S>,
    /// What the logarithms of the rare and the common outcome's chances lose.
    pub log_losses: [Vector<S>; 2],
}

impl<S: Simd> Tilt<S> {
    /// The number whose exponential [`new`](Self::new) takes.
    #[inline(always)]
    pub fn exponent(_: S, shift: Vector<S>) -> Vector<S> {
        shift.min(700.0).max(-40.0)
    }

    /// p must be at least e^-600, so that the rare outcome is certain before e^d overflows.
    #[inline(always)]
    pub fn new(
        simd: S,
        shift: Vector<S>,
        exponential: Exponential<S>,
        chance: Vector<S>,
        [rare, common]: [Vector<S>; 2],
    ) -> Self {
        // A NaN that the limits drop returns with `beyond`.
        let capped = shift.min(700.0);
        let beyond = shift - capped;
        let growth = chance * exponential.minus_one(simd);
        let log = ln_1p_in_range(simd, growth);
        let log_losses = [log - capped, log + beyond];
        let chance_gain = (-chance + 1.0) * growth / (growth + 1.0);
        Self {
            value: -rare.mul_add(log_losses[0], common * log_losses[1]),
            slope: rare - (rare + common) * (chance + chance_gain),
            chance_gain,
            log_losses,
        }
    }
}
