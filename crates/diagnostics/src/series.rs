//! A scratch table for one transform of the draws (normal scores, squares, an indicator).

use crate::moments::{Halves, Moments};
use crate::{Draws, vectorized};

/// Values in a cache line.
pub(crate) const LINE: usize = 8;

/// Sums run down at least so many columns at once.
const LEAST_WIDTH: usize = 32;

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

    /// Fills the table with `transform` of the draws, less each half-chain's mean, and returns the
    /// half-chains' moments.
    pub fn load(&mut self, draws: Draws, transform: impl Fn(f64) -> f64 + Copy) -> Halves {
        let [first, second] = draws.halves();
        let (early, late) = self.reshape(draws).split_at_mut(first.len());
        let halves = [(early, first), (late, second)].map(|(table, half)| {
            vectorized(
                #[inline(always)]
                || {
                    // A copy of its own cannot change with the table, so the loops vectorise.
                    let transform = { transform };
                    let mut columns = Columns::new(half, draws.chains, transform);
                    for (slots, row) in
                        table.chunks_mut(columns.width()).zip(half.chunks(columns.width()))
                    {
                        for (((slot, &x), mean), sum) in
                            slots.iter_mut().zip(row).zip(&columns.means).zip(&mut columns.sums)
                        {
                            *slot = transform(x) - mean;
                            *sum += *slot * *slot;
                        }
                    }
                    columns.moments()
                },
            )
        });
        Halves::new(halves.concat())
    }

    /// Subtracts from each half-chain its mean, and returns the half-chains' moments.
    pub fn centre(&mut self) -> Halves {
        let (chains, half) = (self.chains, self.length * self.chains);
        let halves: [_; 2] = self.buffer[self.start..][..2 * half].split_at_mut(half).into();
        let halves = halves.map(|table| {
            vectorized(
                #[inline(always)]
                || {
                    let mut columns = Columns::new(table, chains, |x| x);
                    for row in table.chunks_mut(columns.width()) {
                        for ((x, mean), sum) in
                            row.iter_mut().zip(&columns.means).zip(&mut columns.sums)
                        {
                            *x -= mean;
                            *sum += *x * *x;
                        }
                    }
                    columns.moments()
                },
            )
        });
        Halves::new(halves.concat())
    }
}

/// Sums down the columns of a half. Several rows of few chains are taken as one, to fill vectors.
struct Columns {
    chains: usize,
    count: f64,
    means: Vec<f64>,
    sums: Vec<f64>,
}

impl Columns {
    /// Finds the means of `transform` of the table, and leaves the sums at 0.
    #[inline(always)]
    fn new(table: &[f64], chains: usize, transform: impl Fn(f64) -> f64) -> Self {
        let (repeats, count) = (LEAST_WIDTH.div_ceil(chains), (table.len() / chains) as f64);
        // Summing distances from the first row makes a constant column exactly 0.
        let mut first = vec![0.0; chains];
        first.iter_mut().zip(table).for_each(|(first, &x)| *first = transform(x));
        let mut columns =
            Self { chains, count, means: first.repeat(repeats), sums: vec![0.0; chains * repeats] };
        for row in table.chunks(columns.width()) {
            for ((sum, first), &x) in columns.sums.iter_mut().zip(&columns.means).zip(row) {
                *sum += transform(x) - first;
            }
        }
        first
            .iter_mut()
            .zip(columns.totals())
            .for_each(|(mean, sum)| *mean += sum / count.max(1.0));
        columns.means = first.repeat(repeats);
        columns.sums.fill(0.0);
        columns
    }

    fn width(&self) -> usize {
        self.sums.len()
    }

    /// The sum of each chain.
    fn totals(&self) -> impl Iterator<Item = f64> {
        (0..self.chains).map(|chain| self.sums[chain..].iter().step_by(self.chains).sum())
    }

    /// Given that the sums are of squared distances from the means.
    fn moments(&self) -> Vec<Moments> {
        let of = |(&mean, squares)| Moments { count: self.count, mean, squares };
        self.means.iter().zip(self.totals()).map(of).collect()
    }
}

/// Makes a scratch buffer at least `len` long, without keeping its contents.
pub(crate) fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
    if buffer.len() < len {
        // Free first. A fresh zeroed allocation then takes memory only where it is written.
        *buffer = Vec::new();
        *buffer = vec![T::default(); len];
    }
}
