//! The effective sample size of a quantile, from one bit a draw.
//!
//! For a half-chain of `n` zeros and ones with mean `m`, the centred products at lag `k` sum to
//! `P - (n + k) m^2 + m (H + T)`, where `P` counts the pairs of ones, and `H` and `T` count the ones
//! among the first and the last `k`. Over all chains, `P` is a population count.

use crate::ess::{effective_size, geyer};
use crate::moments::{Halves, Moments};
use crate::{Draws, series::Series, vectorized};

/// Counting this many lags costs about as much as a Fourier transform.
const MOST_LAGS: usize = 2048;

const WORD: usize = u64::BITS as usize;

/// The ESS of the indicator `x <= threshold`, which holds for about this `share` of the draws.
pub(crate) fn indicator_ess(
    draws: Draws,
    threshold: f64,
    share: f64,
    series: &mut Series,
) -> Option<f64> {
    // The complement has the same ESS, and with few ones nothing cancels.
    let marks = |x: f64| (x <= threshold) != (share > 0.5);
    let mut halves = draws.halves().map(|half| Half::new(half, draws.chains, marks));
    let moments = Halves::new(halves.iter().flat_map(Half::moments).collect());
    let mut is_cut_short = false;
    let ess = geyer(&moments, |lag| {
        is_cut_short |= lag > MOST_LAGS;
        let sum = if is_cut_short { f64::NAN } else { halves.iter_mut().map(|h| h.sum(lag)).sum() };
        sum / moments.count() as f64
    });
    if !is_cut_short {
        return ess;
    }
    let moments = series.load(draws, |x| f64::from(marks(x)));
    effective_size(series, &moments)
}

/// One half of every chain.
struct Half {
    /// Iteration-major, followed by a word of zeros.
    bits: Vec<u64>,
    length: usize,
    means: Vec<f64>,
    squared_means: f64,
    /// The sum of `m (H + T)` over chains, at the last lag that was asked for.
    ends: f64,
}

impl Half {
    fn new(values: &[f64], chains: usize, marks: impl Fn(f64) -> bool) -> Self {
        // Several short rows are counted as one, to fill the vectors.
        let width = chains * WORD.div_ceil(chains);
        let (mut bits, mut counts) = (vec![0; values.len() / WORD + 2], vec![0; width]);
        vectorized(
            #[inline(always)]
            || {
                let (whole, rest) = values.as_chunks::<WORD>();
                for (word, values) in bits.iter_mut().zip(whole) {
                    *word = pack(values, &marks);
                }
                bits[whole.len()] = pack(rest, &marks);
                for row in values.chunks(width) {
                    for (count, &x) in counts.iter_mut().zip(row) {
                        *count += u64::from(marks(x));
                    }
                }
            },
        );
        let length = values.len() / chains;
        let mean = |chain| counts[chain..].iter().step_by(chains).sum::<u64>() as f64;
        let means: Vec<f64> = (0..chains).map(|chain| mean(chain) / length.max(1) as f64).collect();
        let squared_means = means.iter().map(|mean| mean * mean).sum();
        Self { bits, length, means, squared_means, ends: 0.0 }
    }

    fn moments(&self) -> impl Iterator<Item = Moments> {
        let count = self.length as f64;
        self.means.iter().map(move |&mean| Moments {
            count,
            mean,
            squares: count * mean * (1.0 - mean),
        })
    }

    /// The sum of the centred products. Lags must be asked for in turn, from 1.
    fn sum(&mut self, lag: usize) -> f64 {
        let chains = self.means.len();
        for row in [lag - 1, self.length - lag] {
            self.ends += self.ones_in(row).map(|chain| self.means[chain]).sum::<f64>();
        }
        let (later, shift) = (&self.bits[lag * chains / WORD..], lag * chains % WORD);
        let pairs: u64 = vectorized(
            #[inline(always)]
            || {
                let mut pairs = 0;
                for ((word, low), high) in self.bits.iter().zip(later).zip(&later[1..]) {
                    let shifted = low >> shift | high << 1 << (WORD - 1 - shift);
                    pairs += u64::from((word & shifted).count_ones());
                }
                pairs
            },
        );
        pairs as f64 - (self.length + lag) as f64 * self.squared_means + self.ends
    }

    /// The chains that have a one in this iteration.
    fn ones_in(&self, row: usize) -> impl Iterator<Item = usize> {
        let places = row * self.means.len()..(row + 1) * self.means.len();
        let ones = |index: usize| {
            let words =
                std::iter::successors(Some(self.bits[index]), |w| Some(w & w.wrapping_sub(1)));
            words.take_while(|&w| w != 0).map(move |w| index * WORD + w.trailing_zeros() as usize)
        };
        let found = (places.start / WORD..places.end.div_ceil(WORD)).flat_map(ones);
        found.filter_map(move |place| places.contains(&place).then(|| place - places.start))
    }
}

#[inline(always)]
fn pack(values: &[f64], marks: impl Fn(f64) -> bool) -> u64 {
    let mut word = 0;
    for (bit, &x) in values.iter().enumerate() {
        word |= u64::from(marks(x)) << bit;
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_bits_agrees_with_multiplying_numbers() {
        for (chains, length, period) in
            [(1, 12, 1.0), (3, 75, 2.0), (64, 50, 3.0), (100, 401, 9.0), (1, 60_000, 4000.0)]
        {
            let value = |i: usize| {
                let (iteration, chain) = ((i / chains) as f64, (i % chains) as f64);
                libm::sin(iteration / period + chain) + 0.3 * libm::sin((i * i % 1009) as f64)
            };
            let values: Vec<f64> = (0..chains * length).map(value).collect();
            let (draws, mut series) = (Draws::new(&values, chains), Series::default());
            for (threshold, share) in [(-0.8, 0.2), (0.0, 0.5), (0.9, 0.9)] {
                let counted = indicator_ess(draws, threshold, share, &mut series).unwrap();
                let halves = series.load(draws, |x| f64::from(x <= threshold));
                let expected = effective_size(&series, &halves).unwrap();
                assert!((counted / expected - 1.0).abs() < 1e-11, "{chains} x {length}: {counted}");
            }
        }
    }
}
