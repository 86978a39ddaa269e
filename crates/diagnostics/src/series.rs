//! A scratch table for one transform of the draws (normal scores, squares, an indicator).

use crate::moments::{Halves, Moments};
use crate::{Draws, vectorized};

/// Values in a cache line.
const LINE: usize = 8;

/// The first half of the iterations followed by the second, iteration-major like [`Draws`].
#[derive(Default)]
pub(crate) struct Series {
    buffer: Vec<f64>,
    start: usize,
    /// Draws in a half-chain.
    pub length: usize,
    pub chains: usize,
}

impl Series {
    /// Takes the shape of `draws` and returns the table for filling.
    pub fn reshape(&mut self, draws: Draws) -> &mut [f64] {
        (self.length, self.chains) = (draws.iterations() / 2, draws.chains);
        let count = 2 * self.length * self.chains;
        grow(&mut self.buffer, count + LINE);
        // A vector load that straddles two cache lines costs double.
        self.start = self.buffer.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
        &mut self.buffer[self.start..][..count]
    }

    /// The memory of the table, for other work.
    pub fn scratch(&mut self, count: usize) -> &mut [f64] {
        grow(&mut self.buffer, count);
        &mut self.buffer[..count]
    }

    pub fn values(&self) -> &[f64] {
        &self.buffer[self.start..][..2 * self.length * self.chains]
    }

    pub fn halves(&self) -> [&[f64]; 2] {
        self.values().split_at(self.length * self.chains).into()
    }

    /// Fills the table with `transform` of the draws, then [centres](Self::centre) it.
    pub fn load(&mut self, draws: Draws, transform: impl Fn(f64) -> f64) -> Halves {
        let [first, second] = draws.halves();
        let (early, late) = self.reshape(draws).split_at_mut(first.len());
        vectorized(
            #[inline(always)]
            || {
                for (table, half) in [(early, first), (late, second)] {
                    for (slot, &x) in table.iter_mut().zip(half) {
                        *slot = transform(x);
                    }
                }
            },
        );
        self.centre()
    }

    /// Subtracts from each half-chain its mean, and returns the half-chains' moments.
    pub fn centre(&mut self) -> Halves {
        let (length, chains) = (self.length, self.chains);
        if length == 0 {
            return Halves::new(vec![Moments::default(); 2 * chains]);
        }
        let mut parts = Vec::with_capacity(2 * chains);
        for half in self.buffer[self.start..].chunks_exact_mut(length * chains).take(2) {
            let (means, squares) = vectorized(
                #[inline(always)]
                || centre_columns(half, chains),
            );
            let count = length as f64;
            let columns = means.into_iter().zip(squares);
            parts.extend(columns.map(|(mean, squares)| Moments { count, mean, squares }));
        }
        Halves::new(parts)
    }
}

/// Centres each column and returns the means and the sums of squares.
#[inline(always)]
fn centre_columns(table: &mut [f64], width: usize) -> (Vec<f64>, Vec<f64>) {
    // Summing distances from the first row makes a constant column exactly 0.
    let mut means = table[..width].to_vec();
    let mut sums = vec![0.0; width];
    for row in table.chunks_exact(width) {
        for ((sum, first), x) in sums.iter_mut().zip(&means).zip(row) {
            *sum += x - first;
        }
    }
    let rows = (table.len() / width) as f64;
    for (mean, sum) in means.iter_mut().zip(&mut sums) {
        *mean += std::mem::take(sum) / rows;
    }
    for row in table.chunks_exact_mut(width) {
        for ((sum, mean), x) in sums.iter_mut().zip(&means).zip(row) {
            *x -= mean;
            *sum += *x * *x;
        }
    }
    (means, sums)
}

/// Makes a scratch buffer at least `len` long, without keeping its contents.
pub(crate) fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
    if buffer.len() < len {
        // Free first. A fresh zeroed allocation then takes memory only where it is written.
        *buffer = Vec::new();
        *buffer = vec![T::default(); len];
    }
}
