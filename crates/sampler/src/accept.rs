//! The Metropolis-Hastings rule, which every proposal goes through.

use manychain_kernel::math::{Exponential, exp_in_range, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::{
    LANE_GROUP, Lanes, Row, Vector, dispatch, groups, groups_mut, level, load, store, vector_starts,
};

const LEAST_EXPONENT: f64 = -700.0;

/// Just above the exponential of that.
const NEGLIGIBLE: f64 = 1e-304;

/// A point for each chain of a block, with its log density.
#[derive(Clone, Debug)]
pub struct Position {
    /// One row for each coordinate.
    pub points: Lanes,
    /// One value for each lane.
    pub log_density: Row,
    /// One row for each continuous coordinate under a proposal that uses the gradient, and otherwise none.
    pub gradient: Lanes,
}

impl Position {
    /// With no gradient.
    pub fn new(points: Lanes, log_density: Row) -> Self {
        Self { gradient: Lanes::zeros(0, points.chains()), points, log_density }
    }
}

/// Running totals of a block's decisions, one value for each lane.
#[derive(Clone, Debug)]
pub struct Tally {
    /// The sum of the acceptance probabilities.
    pub probability: Row,
    /// The number of accepted candidates.
    pub accepted: Row,
}

impl Tally {
    pub(crate) fn zeros(width: usize) -> Self {
        Self { probability: Row::filled(width, 0.0), accepted: Row::filled(width, 0.0) }
    }

    pub(crate) fn clear(&mut self) {
        self.probability.fill(0.0);
        self.accepted.fill(0.0);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.probability.iter_mut().zip(&*other.probability).for_each(|(sum, term)| *sum += term);
        self.accepted.iter_mut().zip(&*other.accepted).for_each(|(sum, term)| *sum += term);
    }
}

/// Moves each chain from x to its candidate y if
///
/// `log u < log g(y) - log g(x) + log q(x|y) - log q(y|x)`,
///
/// and otherwise leaves it at x (Hastings, 1970). `log_hastings` is the difference of the last two
/// terms, and `uniform` holds u in (0, 1); both are overwritten. A ratio of NaN or -inf rejects.
///
/// The ratio is formed in logarithms. Its exponential is needed anyway, as the acceptance
/// probability, so u is compared with that, which spares a logarithm.
pub fn accept(
    current: &mut Position,
    candidate: &Position,
    log_hastings: &mut [f64],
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
    log_hastings: &mut [f64],
    uniform: &mut [f64],
    tally: &mut Tally,
) {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let all_bits = splat(simd, f64::from_bits(u64::MAX));
    // In short passes, the CPU overlaps the long chains of several vectors.
    let densities = groups(&current.log_density).zip(groups(&candidate.log_density));
    for ((old, new), ratio) in densities.zip(groups_mut(log_hastings)) {
        for lane in vector_starts(simd, LANE_GROUP) {
            let log_ratio = load(simd, new, lane) - load(simd, old, lane) + load(simd, ratio, lane);
            // No u is below e^-700, and stopping there avoids slow subnormal arithmetic.
            let capped = log_ratio.simd_lt(0.0).select(log_ratio, zero);
            let exponent =
                log_ratio.simd_gt(LEAST_EXPONENT).select(capped, splat(simd, LEAST_EXPONENT));
            store(simd, exponent, ratio, lane);
        }
    }
    exp_row(simd, log_hastings);
    let totals = groups_mut(&mut tally.probability).zip(groups_mut(&mut tally.accepted));
    for ((ratio, uniform), (total, count)) in
        groups(log_hastings).zip(groups_mut(uniform)).zip(totals)
    {
        for lane in vector_starts(simd, LANE_GROUP) {
            let ratio = load(simd, ratio, lane);
            let probability = ratio.simd_gt(NEGLIGIBLE).select(ratio, zero);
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

/// Four vectors at a time where there are so many, since each is one long chain of operations.
#[inline(always)]
fn exp_row<S: Simd>(simd: S, row: &mut [f64]) {
    let length = Vector::<S>::LEN;
    let mut fours = row.chunks_exact_mut(4 * length);
    for four in &mut fours {
        let at = [0, length, 2 * length, 3 * length];
        let values = [
            load(simd, four, at[0]),
            load(simd, four, at[1]),
            load(simd, four, at[2]),
            load(simd, four, at[3]),
        ];
        for (part, at) in Exponential::of_each(simd, values).into_iter().zip(at) {
            store(simd, part.value(simd), four, at);
        }
    }
    for one in fours.into_remainder().chunks_exact_mut(length) {
        store(simd, exp_in_range(simd, load(simd, one, 0)), one, 0);
    }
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
