//! Rank normalisation: each draw becomes the normal score of its rank among all split draws.

use std::hint::select_unpredictable;

use crate::moments::{Halves, Moments};
use crate::normal_scores::NormalScores;
use crate::sorted::{Run, Sorted, total_length};
use crate::{Draws, both, series::Series, vectorized};

/// The order of one quantity's draws, with the scores of that many ranks.
#[derive(Default)]
pub(crate) struct Ranks {
    pub sorted: Sorted,
    scores: NormalScores,
}

impl Ranks {
    /// Ranks one or more draws that hold no NaN.
    pub fn rank(&mut self, draws: Draws) {
        let count = 2 * draws.halves()[0].len();
        both(count, || self.sorted.sort(draws), || self.scores.prepare(count));
    }

    /// Fills `series` with the scores of the ranked `draws`.
    pub fn bulk_scores(&self, draws: Draws, series: &mut Series) {
        let table = series.reshape(draws);
        let (runs, values) = self.sorted.runs();
        let (mut start, mut below) = (0, 0);
        while let Some(&value) = values.get(start) {
            if values.get(start + 1) == Some(&value) {
                let equal = values[start..].iter().take_while(|&&other| other == value).count();
                let ties = &runs[start..start + equal];
                let tied = total_length(ties);
                let score = self.scores.score(below, tied);
                ties.iter().for_each(|run| table[run.place()] = score);
                (start, below) = (start + equal, below + tied);
            } else {
                let run = runs[start];
                table[run.place()] = self.scores.score(below, run.length());
                (start, below) = (start + 1, below + run.length());
            }
        }
        self.copy_to_repeats(draws, table);
    }

    /// Fills `series` with the scores of the ranked draws' distances from a finite `median`.
    pub fn folded_scores(&self, draws: Draws, median: f64, series: &mut Series) {
        let table = series.reshape(draws);
        self.fold(median, |run, score| table[run.place()] = score);
        self.copy_to_repeats(draws, table);
    }

    /// The half-chains' moments of those scores, which need no table.
    pub fn folded_moments(&self, draws: Draws, median: f64) -> Halves {
        let (chains, half) = (draws.chains, draws.halves()[0].len());
        let mut sums = vec![[0.0; 2]; 2 * chains];
        // A remainder by multiplication (Lemire et al. 2019, doi:10.1002/spe.2689). It is exact while
        // the place times the chains is below 2^64.
        let inverse = (u64::MAX / chains as u64).wrapping_add(1);
        self.fold(median, |run, score| {
            let fraction = inverse.wrapping_mul(run.place() as u64);
            let chain = ((u128::from(fraction) * chains as u128) >> 64) as usize;
            let [sum, squares] = &mut sums[chain + usize::from(run.place() >= half) * chains];
            let total = run.length() as f64 * score;
            (*sum, *squares) = (*sum + total, *squares + total * score);
        });
        let count = (half / chains) as f64;
        let moments = |&[sum, squares]: &[f64; 2]| {
            let mean = sum / count.max(1.0);
            // What is left of a constant is rounding.
            let centred = Some(squares - sum * mean).filter(|&left| left > 1e-9 * squares);
            Moments { count, mean, squares: centred.unwrap_or(0.0) }
        };
        Halves::new(sums.iter().map(moments).collect())
    }

    /// Visits each run with its folded score. Distances fall from either end of the sorted values, so
    /// a merge ranks them.
    #[inline(always)]
    fn fold(&self, median: f64, mut visit: impl FnMut(Run, f64)) {
        let (runs, values) = self.sorted.runs();
        // Distances order as their bits do, and integers are compared and selected sooner.
        let distance = |index: usize| values.get(index).map_or(0, |x| (x - median).abs().to_bits());
        let (mut low, mut high, mut below) = (0, runs.len(), self.sorted.split_count());
        while low < high {
            let (mut left, mut right) = (distance(low), distance(high - 1));
            // Either side is as likely to be next, so select, and read both sides one step ahead.
            loop {
                let (next_left, next_right) = (distance(low + 1), distance(high.wrapping_sub(2)));
                if left == right || left == next_left || right == next_right {
                    break;
                }
                let take_left = left > right;
                let run = runs[select_unpredictable(take_left, low, high - 1)];
                left = select_unpredictable(take_left, next_left, left);
                right = select_unpredictable(take_left, right, next_right);
                low += usize::from(take_left);
                high -= usize::from(!take_left);
                below -= run.length();
                visit(run, self.scores.score(below, run.length()));
            }
            let is_tied = |&index: &usize| distance(index) == left.max(right);
            let inner_low = low + (low..high).take_while(is_tied).count();
            let inner_high = high - (inner_low..high).rev().take_while(is_tied).count();
            let sides = [&runs[low..inner_low], &runs[inner_high..high]];
            let tied = total_length(sides[0]) + total_length(sides[1]);
            below -= tied;
            let score = self.scores.score(below, tied);
            sides.into_iter().flatten().for_each(|&run| visit(run, score));
            (low, high) = (inner_low, inner_high);
        }
    }

    /// Carries each run's score back from its last draw to the others.
    fn copy_to_repeats(&self, draws: Draws, table: &mut [f64]) {
        if self.sorted.runs().0.len() == table.len() {
            return;
        }
        let chains = draws.chains;
        for (half, scores) in draws.halves().iter().zip(table.chunks_exact_mut(table.len() / 2)) {
            vectorized(
                #[inline(always)]
                || {
                    let mut rows = half.rchunks_exact(chains).zip(scores.rchunks_exact_mut(chains));
                    let Some(mut later) = rows.next() else { return };
                    for (row, scores) in rows {
                        for chain in 0..chains {
                            let repeats = row[chain] == later.0[chain];
                            scores[chain] =
                                select_unpredictable(repeats, later.1[chain], scores[chain]);
                        }
                        later = (row, scores);
                    }
                },
            );
        }
    }
}
