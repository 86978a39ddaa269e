//! The effective sample size of a quantile, from one bit a draw.
//!
//! For a half-chain of `n` zeros and ones with mean `m`, the centred products at lag `k` sum to
//! `P - (n + k) m^2 + m (H + T)`, where `P` counts the pairs of ones, and `H` and `T` count the ones
//! among the first and the last `k`. Over all chains, `P` is a population count.

use fearless_simd::{f64x8, prelude::*};
use manychain_kernel::{dispatch, level};

use crate::ess::{effective_size, geyer};
use crate::moments::{Halves, Moments};
use crate::{Draws, both, series::Series, vectorized};

/// Counting this many lags costs about as much as a Fourier transform.
const MOST_LAGS: usize = 8192;

const WORD: usize = u64::BITS as usize;

/// The ESS of the indicator `x <= threshold`, which holds for about this `share` of the draws.
/// Only very slow chains need the `spare` table.
pub(crate) fn indicator_ess(
    draws: Draws,
    threshold: f64,
    share: f64,
    spare: &mut Series,
) -> Option<f64> {
    // The complement has the same ESS, and with few ones nothing cancels.
    let flip = if share > 0.5 { u64::MAX } else { 0 };
    let count = |half: &[f64]| {
        let bits = dispatch!(level(), simd => pack(simd, half, threshold, flip));
        Half::new(bits, half.len() / draws.chains, draws.chains)
    };
    let [first, second] = draws.halves();
    let mut halves: [_; 2] = both(first.len(), || count(first), || count(second)).into();
    let moments = Halves::new(halves.iter().flat_map(Half::moments).collect());
    let mut is_cut_short = false;
    let ess = geyer(&moments, |lag| {
        is_cut_short |= lag > MOST_LAGS;
        if is_cut_short {
            return f64::NAN;
        }
        let [first, second] = &mut halves;
        let sums = both(first.bits.len(), || first.sum(lag), || second.sum(lag));
        (sums.0 + sums.1) / moments.count() as f64
    });
    if !is_cut_short {
        return ess;
    }
    let moments = spare.load(draws, move |x| f64::from(x <= threshold));
    effective_size(spare, &moments)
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
    fn new(bits: Vec<u64>, length: usize, chains: usize) -> Self {
        // After this many words, the same bit belongs to the same chain again.
        let period = (chains >> chains.trailing_zeros().min(WORD.ilog2())).min(bits.len());
        let mut counts = vec![[0u32; WORD]; period];
        vectorized(
            #[inline(always)]
            || {
                for words in bits.chunks(period) {
                    for (counts, &word) in counts.iter_mut().zip(words) {
                        for (counts, part) in counts.chunks_exact_mut(32).zip([word, word >> 32]) {
                            for (bit, count) in counts.iter_mut().enumerate() {
                                *count += (part as u32 >> bit) & 1;
                            }
                        }
                    }
                }
            },
        );
        let mut means = vec![0.0; chains];
        for counts in counts.as_flattened().chunks(chains) {
            means.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += f64::from(count));
        }
        means.iter_mut().for_each(|mean| *mean /= length.max(1) as f64);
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
        self.ends += self.weigh(lag - 1) + self.weigh(self.length - lag);
        let (later, shift) = (&self.bits[lag * chains / WORD..], lag * chains % WORD);
        let pairs: u64 = vectorized(
            #[inline(always)]
            || {
                let mut pairs = 0;
                for ((word, &low), &high) in self.bits.iter().zip(later).zip(&later[1..]) {
                    pairs += u64::from((word & straddling(low, high, shift)).count_ones());
                }
                pairs
            },
        );
        pairs as f64 - (self.length + lag) as f64 * self.squared_means + self.ends
    }

    /// The sum of the means of the chains that have a one in this iteration.
    fn weigh(&self, row: usize) -> f64 {
        let mut sum = 0.0;
        for (start, means) in (row * self.means.len()..).step_by(WORD).zip(self.means.chunks(WORD))
        {
            let word =
                straddling(self.bits[start / WORD], self.bits[start / WORD + 1], start % WORD);
            let mut ones = word & (u64::MAX >> (WORD - means.len()));
            while ones != 0 {
                sum += means[ones.trailing_zeros() as usize];
                ones &= ones - 1;
            }
        }
        sum
    }
}

/// The word that begins at bit `shift` of `low`.
#[inline(always)]
fn straddling(low: u64, high: u64, shift: usize) -> u64 {
    low >> shift | high << 1 << (WORD - 1 - shift)
}

/// A bit for each `x <= threshold`, exclusive-or `flip`, followed by a word of zeros.
#[inline(always)]
fn pack<S: Simd>(simd: S, values: &[f64], threshold: f64, flip: u64) -> Vec<u64> {
    let mut bits = vec![0; values.len() / WORD + 2];
    let (whole, rest) = values.as_chunks::<WORD>();
    let limit = f64x8::splat(simd, threshold);
    for (word, values) in bits.iter_mut().zip(whole) {
        *word = flip;
        for (byte, lanes) in values.as_chunks::<8>().0.iter().enumerate() {
            *word ^= f64x8::from_slice(simd, lanes).simd_le(limit).to_bitmask() << (8 * byte);
        }
    }
    for (bit, &x) in rest.iter().enumerate() {
        bits[whole.len()] |= (u64::from(x <= threshold) ^ (flip & 1)) << bit;
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_bits_agrees_with_multiplying_numbers() {
        for (chains, length, period) in
            [(1, 12, 1.0), (3, 75, 2.0), (64, 50, 3.0), (100, 401, 9.0), (1, 200_000, 15_000.0)]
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
