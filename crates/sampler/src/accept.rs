//! The Metropolis-Hastings rule, which every proposal goes through.

use manychain_kernel::math::{exp_in_range, ln_in_range, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::{Lanes, dispatch, level, load, store, vector_starts};

/// A point for each chain of a block, with its log density.
#[derive(Clone, Debug)]
pub struct Position {
    /// One row for each coordinate.
    pub points: Lanes,
    /// One value for each lane.
    pub log_density: Vec<f64>,
    /// One row for each coordinate under a proposal that uses the gradient, and otherwise none.
    pub gradient: Lanes,
}

impl Position {
    /// With no gradient.
    pub fn new(points: Lanes, log_density: Vec<f64>) -> Self {
        Self { gradient: Lanes::zeros(0, points.chains()), points, log_density }
    }
}

/// Running totals of a block's decisions, one value for each lane.
#[derive(Clone, Debug)]
pub struct Tally {
    /// The sum of the acceptance probabilities.
    pub probability: Vec<f64>,
    /// The number of accepted candidates.
    pub accepted: Vec<f64>,
}

/// Moves each chain from x to its candidate y if
///
/// `log u < log g(y) - log g(x) + log q(x|y) - log q(y|x)`,
///
/// and otherwise leaves it at x (Hastings, 1970). `log_hastings` is the difference of the last two
/// terms, and `uniform` holds u in (0, 1). A ratio of NaN or -inf rejects.
pub fn accept(
    current: &mut Position,
    candidate: &Position,
    log_hastings: &[f64],
    uniform: &[f64],
    tally: &mut Tally,
) {
    dispatch!(level(), simd => accept_at(simd, current, candidate, log_hastings, uniform, tally));
}

#[inline(always)]
fn accept_at<S: Simd>(
    simd: S,
    current: &mut Position,
    candidate: &Position,
    log_hastings: &[f64],
    uniform: &[f64],
    tally: &mut Tally,
) {
    let (zero, one, width) = (splat(simd, 0.0), splat(simd, 1.0), uniform.len());
    let mut pairs = [
        (current.points.as_mut_slice(), candidate.points.as_slice()),
        (current.gradient.as_mut_slice(), candidate.gradient.as_slice()),
    ];
    for lane in vector_starts(simd, width) {
        let old = load(simd, &current.log_density, lane);
        let new = load(simd, &candidate.log_density, lane);
        let log_ratio = new - old + load(simd, log_hastings, lane);
        let accepted = ln_in_range(simd, load(simd, uniform, lane)).simd_lt(log_ratio);

        store(simd, accepted.select(new, old), &mut current.log_density, lane);
        for (olds, news) in &mut pairs {
            let mut at = lane;
            while at < olds.len() {
                store(simd, accepted.select(load(simd, news, at), load(simd, olds, at)), olds, at);
                at += width;
            }
        }

        // Below e^-700 the probability counts as 0, which avoids slow subnormal arithmetic.
        let possible = log_ratio.simd_gt(-700.0);
        let exponent = (possible & log_ratio.simd_lt(0.0)).select(log_ratio, zero);
        let probability = possible.select(exp_in_range(simd, exponent), zero);
        let total = load(simd, &tally.probability, lane) + probability;
        store(simd, total, &mut tally.probability, lane);
        let count = load(simd, &tally.accepted, lane) + accepted.select(one, zero);
        store(simd, count, &mut tally.accepted, lane);
    }
}
