//! The Metropolis-Hastings rule, which every proposal goes through.

use manychain_kernel::math::{Exponential, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::{
    LANE_GROUP, Lanes, Row, Vector, dispatch, groups, groups_mut, level, load, store, vector_starts,
};

const LEAST_EXPONENT: f64 = -700.0;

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
    let (width, length) = (uniform.len(), Vector::<S>::LEN);
    // Each vector is one long chain of operations, so take as many at once as the registers hold.
    let eights = if length == LANE_GROUP { width - width % (8 * length) } else { 0 };
    let fours = width - width % (4 * length);
    let mut rule = Rule {
        old: &current.log_density,
        new: &candidate.log_density,
        log_hastings,
        uniform,
        tally,
    };
    for first in (0..eights).step_by(8 * length) {
        rule.decide::<S, 8>(simd, first);
    }
    for first in (eights..fours).step_by(4 * length) {
        rule.decide::<S, 4>(simd, first);
    }
    for first in (fours..width).step_by(length) {
        rule.decide::<S, 1>(simd, first);
    }
    take_accepted(simd, &mut current.log_density, &candidate.log_density, uniform);
    take_accepted(simd, current.points.as_mut_slice(), candidate.points.as_slice(), uniform);
    take_accepted(simd, current.gradient.as_mut_slice(), candidate.gradient.as_slice(), uniform);
}

/// The rows that a decision reads and writes.
struct Rule<'a> {
    old: &'a [f64],
    new: &'a [f64],
    log_hastings: &'a [f64],
    uniform: &'a mut [f64],
    tally: &'a mut Tally,
}

impl Rule<'_> {
    /// Decides for `VECTORS` vectors from lane `first` on, and replaces each u by a mask of bits.
    #[inline(always)]
    fn decide<S: Simd, const VECTORS: usize>(&mut self, simd: S, first: usize) {
        let (zero, length) = (splat(simd, 0.0), Vector::<S>::LEN);
        let lanes = || first..first + VECTORS * length;
        let (old, new, terms) =
            (&self.old[lanes()], &self.new[lanes()], &self.log_hastings[lanes()]);
        let (total, count) =
            (&mut self.tally.probability[lanes()], &mut self.tally.accepted[lanes()]);
        let uniform = &mut self.uniform[lanes()];
        let (mut exponents, mut possible) = ([zero; VECTORS], [zero.simd_eq(0.0); VECTORS]);
        for vector in 0..VECTORS {
            let at = vector * length;
            let log_ratio = load(simd, new, at) - load(simd, old, at) + load(simd, terms, at);
            // No u is below e^-700, and stopping there avoids slow subnormal arithmetic.
            possible[vector] = log_ratio.simd_gt(LEAST_EXPONENT);
            exponents[vector] = (possible[vector] & log_ratio.simd_lt(0.0)).select(log_ratio, zero);
        }
        for (vector, ratio) in Exponential::of_each(simd, exponents).into_iter().enumerate() {
            let at = vector * length;
            let probability = possible[vector].select(ratio.value(simd), zero);
            let accepted = load(simd, uniform, at).simd_lt(probability);
            store(simd, accepted.select(splat(simd, f64::from_bits(u64::MAX)), zero), uniform, at);
            store(simd, load(simd, total, at) + probability, total, at);
            store(simd, load(simd, count, at) + accepted.select(splat(simd, 1.0), zero), count, at);
        }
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
