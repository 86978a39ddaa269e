//! Autocovariances averaged over half-chains, computed only as far as they are asked for.

use fearless_simd::{f64x8, prelude::*};
use manychain_kernel::{dispatch, level};

use crate::{both, fft, series::Series};

/// Lags summed in one pass over the series; as many as AVX2 has registers for.
const BATCH: usize = 6;
/// Partial sums per lag. It is the same on every vector level, and so is the rounding.
const LANES: usize = 8;
/// A Fourier transform costs about as much as this many lags. It gives all the rest if half
/// as many are needed, unless the half-chains are so short that summing on is cheaper.
const LAGS_PER_TRANSFORM: usize = 300;

/// The autocovariances (divisor `n`) of a centred series.
pub(crate) struct Autocovariances<'a> {
    series: &'a Series,
    /// Sums of lagged products, from lag 0.
    sums: Vec<f64>,
}

impl<'a> Autocovariances<'a> {
    pub fn new(series: &'a Series) -> Self {
        Self { series, sums: Vec::new() }
    }

    /// The autocovariance at a `lag` below the half-chains' length.
    pub fn at(&mut self, lag: usize) -> f64 {
        let series = self.series;
        while self.sums.len() <= lag {
            let next = self.sums.len();
            if series.length > 2 * LAGS_PER_TRANSFORM && self.needs_many_lags() {
                self.sums = fft::lagged_products(series);
            } else {
                let sums = |half| dispatch!(level(), simd => lagged_products(simd, half, series.chains, next));
                let [first, second] = series.halves();
                let (first, second) = both(first.len() / BATCH, || sums(first), || sums(second));
                self.sums.extend(first.iter().zip(second).map(|(a, b)| a + b));
            }
        }
        self.sums[lag] / series.values().len() as f64
    }

    /// Whether half of a transform's worth of lags are summed, or the correlation, falling as it has
    /// so far, would still be above 0.05 by then.
    fn needs_many_lags(&self) -> bool {
        let [first, .., last] = self.sums[..] else { return false };
        let to_go = (LAGS_PER_TRANSFORM / 2) as f64 / self.sums.len() as f64;
        to_go <= 1.0 || (last > 0.0 && libm::pow(last / first, to_go) > 0.05)
    }
}

/// Sums of lagged products over all chains, for [`BATCH`] lags from `first`.
///
/// In an iteration-major table, each is the dot product of the table with itself shifted by whole
/// rows, which fills the vectors whatever the number of chains.
#[inline(always)]
fn lagged_products<S: Simd>(simd: S, table: &[f64], chains: usize, first: usize) -> [f64; BATCH] {
    let shifted: [&[f64]; BATCH] =
        std::array::from_fn(|k| &table[table.len().min((first + k) * chains)..]);
    let shared = shifted[BATCH - 1].len() / LANES * LANES;
    let mut sums = dot_products(simd, &table[..shared], shifted);
    for (sum, later) in sums.iter_mut().zip(shifted) {
        let whole = later.len() / LANES * LANES;
        *sum += dot_products(simd, &table[shared..whole], [&later[shared..]])[0];
        *sum += later[whole..].iter().zip(&table[whole..]).map(|(a, b)| a * b).sum::<f64>();
    }
    sums
}

/// The dot products of `left`, a whole number of vectors, with the start of each of `rights`.
#[inline(always)]
fn dot_products<S: Simd, const K: usize>(simd: S, left: &[f64], rights: [&[f64]; K]) -> [f64; K] {
    let left = left.as_chunks::<LANES>().0;
    let mut columns = [left; K];
    for k in 0..K {
        columns[k] = &rights[k].as_chunks::<LANES>().0[..left.len()];
    }
    let mut sums = [f64x8::splat(simd, 0.0); K];
    for (i, x) in left.iter().enumerate() {
        let x = f64x8::from_slice(simd, x);
        for k in 0..K {
            // Not fused, so that a CPU without FMA rounds alike.
            sums[k] += x * f64x8::from_slice(simd, &columns[k][i]);
        }
    }
    sums.map(|lanes| lanes.as_slice().iter().sum())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Draws;

    #[test]
    fn every_lag_matches_the_definition() {
        for (chains, length) in
            [(1, 6), (3, 37), (8, 50), (1, 1024), (5, 700), (17, 400), (75, 610)]
        {
            let values: Vec<f64> =
                (0..2 * length * chains).map(|i| libm::sin((i * i % 1009) as f64)).collect();
            let mut series = Series::default();
            series.load(Draws::new(&values, chains), |x| x);
            let mut autocovariances = Autocovariances::new(&series);
            for lag in 0..length {
                let products = series.halves().map(|half| {
                    half.iter().zip(&half[lag * chains..]).map(|(a, b)| a * b).sum::<f64>()
                });
                let expected = (products[0] + products[1]) / values.len() as f64;
                let error = (autocovariances.at(lag) - expected).abs();
                assert!(error < 1e-14, "{chains} x {length}, lag {lag}: off by {error}");
            }
        }
    }
}
