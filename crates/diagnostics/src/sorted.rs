//! The one sort that serves ranks, folded ranks and quantiles.
//!
//! What is sorted is runs: a Metropolis chain repeats its value on rejection, and the repeats
//! travel as one word. The word holds a coarse key, the run's length and where it ends. Radix
//! passes order the keys; the few runs that share a key are then ordered by their values.

use std::hint::select_unpredictable;

use crate::{Draws, both, series::grow, vectorized};

/// Enough for 17 billion draws of one quantity.
const PLACE_BITS: u32 = 34;
const LENGTH_BITS: u32 = 4;
const KEY_SHIFT: u32 = PLACE_BITS + LENGTH_BITS;
/// A longer run is cut into several.
const LONGEST_RUN: u64 = 1 << LENGTH_BITS;
/// Runs between two entries of [`Sorted::counts`].
const BLOCK: usize = 64;

/// Equal consecutive draws of one half-chain.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Run(u64);

impl Run {
    /// The index of its last draw in the two halves laid end to end.
    pub fn place(self) -> usize {
        (self.0 & ((1 << PLACE_BITS) - 1)) as usize
    }

    pub fn length(self) -> usize {
        ((self.0 >> PLACE_BITS) % LONGEST_RUN) as usize + 1
    }

    fn key(self) -> usize {
        (self.0 >> KEY_SHIFT) as usize
    }
}

/// The number of draws in `runs`.
pub(crate) fn total_length(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.length()).sum()
}

/// Draws in ascending order.
#[derive(Default)]
pub(crate) struct Sorted {
    runs: Vec<Run>,
    /// The value of each run; during the sort, the radix passes' second buffer.
    values: Vec<f64>,
    run_count: usize,
    /// The number of draws up to the end of each block of runs.
    counts: Vec<usize>,
    /// The iteration between the halves, which counts for quantiles and not for ranks.
    middle: Vec<f64>,
}

impl Sorted {
    /// Sorts draws that hold no NaN.
    pub fn sort(&mut self, draws: Draws) {
        grow(&mut self.runs, draws.values.len());
        grow(&mut self.values, draws.values.len());
        // Piles of a few thousand runs, and so some 32 keys to a draw, leave few collisions.
        let pile_bits = (draws.values.len() / 2048).max(1).ilog2().min(64 - KEY_SHIFT - 16);
        let keys = Keys::new(draws.values, pile_bits + 16);
        let unsorted: &mut [Run] = bytemuck::cast_slice_mut(&mut self.values);
        self.run_count = vectorized(
            #[inline(always)]
            || find_runs(draws, keys, unsorted),
        );
        let (runs, unsorted) = (&mut self.runs[..self.run_count], &unsorted[..self.run_count]);

        // The key's top bits deal the runs into piles that fit the cache.
        let pile = |run: Run| run.key() >> 16;
        let mut ends = vec![0; 1 << pile_bits];
        unsorted.iter().for_each(|&run| ends[pile(run)] += 1);
        distribute(unsorted, runs, &mut ends, pile);
        sort_piles(draws, runs, &mut self.values[..self.run_count], &ends, 0);

        self.counts.clear();
        self.counts.extend(runs.chunks(BLOCK).scan(0, |count, block| {
            *count += total_length(block);
            Some(*count)
        }));
        self.middle.clear();
        self.middle.extend(draws.middle());
        self.middle.sort_unstable_by(f64::total_cmp);
    }

    /// The runs of the two halves, and their values.
    pub fn runs(&self) -> (&[Run], &[f64]) {
        (&self.runs[..self.run_count], &self.values[..self.run_count])
    }

    /// The number of draws in the two halves.
    pub fn split_count(&self) -> usize {
        self.counts.last().copied().unwrap_or(0)
    }

    /// The number of all draws.
    pub fn count(&self) -> usize {
        self.split_count() + self.middle.len()
    }

    /// The number of draws that meet a `condition` which holds up to some value.
    pub fn count_while(&self, condition: impl Fn(f64) -> bool) -> usize {
        let (runs, values) = self.runs();
        let end = values.partition_point(|&x| condition(x));
        let in_blocks = self.counts[..end / BLOCK].last().unwrap_or(&0);
        let in_middle = self.middle.partition_point(|&x| condition(x));
        in_blocks + total_length(&runs[end / BLOCK * BLOCK..end]) + in_middle
    }

    /// R's default (type 7) quantile of one or more draws, rounded as R rounds it.
    pub fn quantile(&self, probability: f64) -> f64 {
        let position = 1.0 + (self.count() - 1) as f64 * probability;
        let [low, high] = [position.floor(), position.ceil()].map(|at| self.nth(at as usize - 1));
        let weight = position.fract();
        // Interpolating between equal values can land an ulp off, and so miss a run of ties.
        if low == high { low } else { (1.0 - weight) * low + weight * high }
    }

    /// The draw with `rank` others before it.
    pub fn nth(&self, rank: usize) -> f64 {
        // Bisect for how many of the first `rank + 1` draws come from the middle iteration.
        let mut taken = (rank + 1).saturating_sub(self.split_count());
        let mut at_most = self.middle.len().min(rank + 1);
        while taken < at_most {
            let trial = taken.midpoint(at_most);
            if self.middle[trial] < self.nth_in_halves(rank - trial) {
                taken = trial + 1;
            } else {
                at_most = trial;
            }
        }
        let from_middle = self.middle[..taken].last().copied();
        let from_halves = rank.checked_sub(taken).map(|rank| self.nth_in_halves(rank));
        from_middle.into_iter().chain(from_halves).fold(f64::NEG_INFINITY, f64::max)
    }

    fn nth_in_halves(&self, rank: usize) -> f64 {
        let block = self.counts.partition_point(|&count| count <= rank);
        let mut index = block * BLOCK;
        let mut count = self.counts[..block].last().unwrap_or(&0) + self.runs[index].length();
        while count <= rank {
            index += 1;
            count += self.runs[index].length();
        }
        self.values[index]
    }
}

/// A non-decreasing map from values to integers: linear over the bulk, flat beyond it.
#[derive(Clone, Copy)]
struct Keys {
    origin: f64,
    slope: f64,
    largest: f64,
}

impl Keys {
    fn new(values: &[f64], bits: u32) -> Self {
        // The stride is odd so as not to follow one chain of a power of two.
        let stride = (values.len() / 256).max(values.len().isqrt() / 2) | 1;
        let mut sample: Vec<f64> = values.iter().step_by(stride).copied().collect();
        sample.sort_unstable_by(f64::total_cmp);
        let trim = sample.len() / 128;
        let (low, high) = (sample[trim], sample[sample.len() - 1 - trim]);
        let largest = f64::from((1u32 << bits) - 1);
        let (origin, slope) = (low - (high - low) / 4.0, largest / (1.5 * (high - low)));
        if origin.is_finite() && slope.is_normal() {
            Self { origin, slope, largest }
        } else {
            Self { origin: 0.0, slope: 1.0, largest }
        }
    }

    /// The key, in its place in a [`Run`].
    #[inline(always)]
    fn of(self, value: f64) -> u64 {
        // Adding 2^52 rounds to an integer and leaves it in the low bits.
        let key = ((value - self.origin) * self.slope).clamp(0.0, self.largest);
        (key + (1u64 << 52) as f64).to_bits() << KEY_SHIFT
    }
}

/// Writes the runs of both halves to the start of `runs` and returns their number.
#[inline(always)]
fn find_runs(draws: Draws, keys: Keys, runs: &mut [Run]) -> usize {
    const UNFINISHED: u64 = u64::MAX;
    let chains = draws.chains;
    let (mut repeats, mut words) = (vec![0; chains], vec![0; chains]);
    let after_last = vec![f64::NAN; chains];
    let (mut count, mut start) = (0, 0);
    for half in draws.halves() {
        let mut later_rows = half.chunks_exact(chains).skip(1);
        for row in half.chunks_exact(chains) {
            let next = later_rows.next().unwrap_or(&after_last);
            let states = words.iter_mut().zip(&mut repeats).zip(row).zip(next).enumerate();
            for (chain, (((word, repeats), &value), &next)) in states {
                let ends = (value != next) | (*repeats == LONGEST_RUN - 1);
                let whole = keys.of(value) | *repeats << PLACE_BITS | (start + chain) as u64;
                *word = select_unpredictable(ends, whole, UNFINISHED);
                *repeats = select_unpredictable(ends, 0, *repeats + 1);
            }
            // Acceptance is a coin toss, so keep the finished runs without branching on it.
            for &word in &words {
                runs[count] = Run(word);
                count += usize::from(word != UNFINISHED);
            }
            start += chains;
        }
    }
    count
}

/// Sorts the piles with these `ends`, which lie from `start` on, and fills in their values.
fn sort_piles(draws: Draws, runs: &mut [Run], values: &mut [f64], ends: &[usize], start: usize) {
    if ends.len() > 1 {
        let (count, (early, late)) = (runs.len(), ends.split_at(ends.len() / 2));
        let middle = early[early.len() - 1];
        let (runs, values) =
            (runs.split_at_mut(middle - start), values.split_at_mut(middle - start));
        both(
            count,
            || sort_piles(draws, runs.0, values.0, early, start),
            || sort_piles(draws, runs.1, values.1, late, middle),
        );
        return;
    }
    let (low, high) = (|run: Run| run.key() & 0xff, |run: Run| (run.key() >> 8) & 0xff);
    let (mut low_counts, mut high_counts) = ([0; 256], [0; 256]);
    for &run in &*runs {
        low_counts[low(run)] += 1;
        high_counts[high(run)] += 1;
    }
    let spare = bytemuck::cast_slice_mut(values);
    distribute(runs, spare, &mut low_counts, low);
    distribute(spare, runs, &mut high_counts, high);

    let (half, skipped) = (draws.halves()[0].len(), draws.middle().len());
    let value_of =
        |run: Run| draws.values[run.place() + usize::from(run.place() >= half) * skipped];
    values.iter_mut().zip(&*runs).for_each(|(value, &run)| *value = value_of(run));
    order_collisions(runs, values, value_of);
}

/// One stable pass of a radix sort, given how often each digit occurs. It leaves in `counts`
/// where each digit's runs end.
#[inline(always)]
fn distribute(from: &[Run], to: &mut [Run], counts: &mut [usize], digit: impl Fn(Run) -> usize) {
    let mut start = 0;
    for count in &mut *counts {
        start += std::mem::replace(count, start);
    }
    let mut claim = |run: Run| {
        let next = counts[digit(run)];
        counts[digit(run)] = next + 1;
        next
    };
    // Loads wait behind a store whose address is unknown, so find several addresses at a time.
    let (batches, rest) = from.as_chunks::<8>();
    for &batch in batches {
        let mut places = [0; 8];
        places.iter_mut().zip(batch).for_each(|(place, run)| *place = claim(run));
        for (next, run) in places.into_iter().zip(batch) {
            to[next] = run;
        }
    }
    for &run in rest {
        to[claim(run)] = run;
    }
}

/// Finishes the sort where runs share a key, by comparison, so no input costs over `n log n`.
fn order_collisions(runs: &mut [Run], values: &mut [f64], value_of: impl Fn(Run) -> f64) {
    /// So many are sorted by insertion.
    const FEW: usize = 24;
    let mut from = 0;
    while let Some(offset) = values[from..].windows(2).position(|pair| pair[0] > pair[1]) {
        let at = from + offset;
        let same_key = |run: &&Run| run.key() == runs[at].key();
        let start = at - runs[..at].iter().rev().take_while(same_key).count();
        from = at + runs[at..].iter().take_while(same_key).count();
        if from - start <= FEW {
            for next in at + 1..from {
                let mut at = next;
                while at > start && values[at - 1] > values[at] {
                    runs.swap(at - 1, at);
                    values.swap(at - 1, at);
                    at -= 1;
                }
            }
        } else {
            runs[start..from].sort_unstable_by(|&a, &b| value_of(a).total_cmp(&value_of(b)));
            for (value, &run) in values[start..from].iter_mut().zip(&runs[start..from]) {
                *value = value_of(run);
            }
        }
    }
}
