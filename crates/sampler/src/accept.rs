//! The Metropolis-Hastings rule, which every proposal goes through.

use manychain_kernel::math::{exp_in_range, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::{
    LANE_GROUP, Lanes, Vector, dispatch, groups, groups_mut, level, load, store, vector_starts,
};

/// A point for each chain of a block, with its log density.
#[derive(Clone, Debug)]
pub struct Position {
    /// One row for each coordinate.
    pub points: Lanes,
    /// One value for each lane.
    pub log_density: Vec<f64>,
    /// One row for each continuous coordinate under a proposal that uses the gradient, and otherwise none.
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

impl Tally {
    pub(crate) fn zeros(width: usize) -> Self {
        Self { probability: vec![0.0; width], accepted: vec![0.0; width] }
    }

    pub(crate) fn clear(&mut self) {
        self.probability.fill(0.0);
        self.accepted.fill(0.0);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.probability.iter_mut().zip(&other.probability).for_each(|(sum, term)| *sum += term);
        self.accepted.iter_mut().zip(&other.accepted).for_each(|(sum, term)| *sum += term);
    }
}

/// Moves each chain from x to its candidate y if
///
/// `log u < log g(y) - log g(x) + log q(x|y) - log q(y|x)`,
///
/// and otherwise leaves it at x (Hastings, 1970). `log_hastings` is the difference of the last two
/// terms, and `uniform` holds u in (0, 1), and is overwritten. A ratio of NaN or -inf rejects.
///
/// The ratio is formed in logarithms. Its exponential is needed anyway, as the acceptance
/// probability, so u is compared with that, which spares a logarithm.
pub fn accept(
    current: &mut Position,
    candidate: &Position,
    log_hastings: &[f64],
    uniform: &mut [f64],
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
    uniform: &mut [f64],
    tally: &mut Tally,
) {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let all_bits = splat(simd, f64::from_bits(u64::MAX));
    let densities = groups(&current.log_density).zip(groups(&candidate.log_density));
    let inputs = densities.zip(groups(log_hastings)).zip(groups_mut(uniform));
    let totals = groups_mut(&mut tally.probability).zip(groups_mut(&mut tally.accepted));
    for ((((old, new), log_hastings), uniform), (total, count)) in inputs.zip(totals) {
        for lane in vector_starts(simd, LANE_GROUP) {
            let log_ratio =
                load(simd, new, lane) - load(simd, old, lane) + load(simd, log_hastings, lane);
            // No u is below e^-700, and stopping there avoids slow subnormal arithmetic.
            let possible = log_ratio.simd_gt(-700.0);
            let exponent = (possible & log_ratio.simd_lt(0.0)).select(log_ratio, zero);
            let probability = possible.select(exp_in_range(simd, exponent), zero);
            let accepted = load(simd, uniform, lane).simd_lt(probability);
            store(simd, accepted.select(all_bits, zero), uniform, lane);
            store(simd, load(simd, total, lane) + probability, total, lane);
            store(simd, load(simd, count, lane) + accepted.select(one, zero), count, lane);
        }
    }
    take_accepted(simd, &mut current.log_density, &candidate.log_density, uniform);
    take_accepted(simd, current.points.as_mut_slice(), candidate.points.as_slice(), uniform);
    take_accepted(simd, current.gradient.as_mut_slice(), candidate.gradient.as_slice(), uniform);
}

/// Selects by a mask of bits that is read from memory. Given a comparison, the compiler would emit
/// masked stores, which are several times slower on AMD's AVX2.
#[inline(always)]
fn take_accepted<S: Simd>(simd: S, mut olds: &mut [f64], mut news: &[f64], masks: &[f64]) {
    while !olds.is_empty() {
        let (old_row, new_row);
        ((old_row, olds), (new_row, news)) =
            (olds.split_at_mut(masks.len()), news.split_at(masks.len()));
        for ((old, new), mask) in groups_mut(old_row).zip(groups(new_row)).zip(groups(masks)) {
            for lane in vector_starts(simd, LANE_GROUP) {
                let (kept, offered) =
                    (load(simd, old, lane).to_bits(), load(simd, new, lane).to_bits());
                let chosen = kept ^ ((kept ^ offered) & load(simd, mask, lane).to_bits());
                store(simd, Vector::<S>::from_bits(chosen), old, lane);
            }
        }
    }
}
