//! Filling in one column of draws from rows that come in any order.

use std::ops::Range;

/// Values in a cache line.
const LINE: usize = 8;

/// A column being filled in, which keeps every `stride`-th of some `iterations`.
pub(crate) struct Thinned {
    /// Iteration-major.
    pub values: Vec<f64>,
    chains: usize,
    pub iterations: Range<usize>,
    pub stride: usize,
}

impl Thinned {
    /// It takes over the memory of `values` if that fits.
    pub fn new(
        chains: usize,
        iterations: Range<usize>,
        stride: usize,
        mut values: Vec<f64>,
    ) -> Self {
        let stride = stride.min(iterations.end.max(1));
        let count = iterations.len().div_ceil(stride) * chains;
        // Only thinning reads what it has written; otherwise every value is overwritten.
        if values.len() != count || stride > 1 {
            drop(values);
            values = vec![0.0; count];
        }
        Self { values, chains, iterations, stride }
    }

    /// Where the kept iteration at or before this one begins.
    fn offset(&self, iteration: usize) -> usize {
        (iteration - self.iterations.start) / self.stride * self.chains
    }

    /// Takes consecutive rows of an iteration-major table of the chains at `positions`.
    pub fn copy_rows(&mut self, positions: &Range<usize>, first_row: usize, rows: &[f64]) {
        let (width, end_row) = (positions.len(), first_row + rows.len());
        let Range { start, end } = self.iterations;
        if self.stride == 1 && width == self.chains {
            let wanted = first_row.max(start * width)..end_row.min(end * width);
            if !wanted.is_empty() {
                self.values[wanted.start - start * width..][..wanted.len()]
                    .copy_from_slice(&rows[wanted.start - first_row..wanted.end - first_row]);
            }
            return;
        }
        let first = (first_row / width).max(start).next_multiple_of(self.stride);
        for iteration in (first..end_row.div_ceil(width).min(end)).step_by(self.stride) {
            let start = first_row.max(iteration * width);
            let run = &rows[start - first_row..end_row.min((iteration + 1) * width) - first_row];
            let at = self.offset(iteration) + positions.start + start - iteration * width;
            self.values[at..][..run.len()].copy_from_slice(run);
        }
        if self.stride > 1 {
            for (row, &value) in (first_row..).zip(rows).filter(|(_, value)| !value.is_finite()) {
                self.set(positions.start + row % width, row / width, value);
            }
        }
    }

    /// Takes the next rows of a table of whole chains of this `length`. Rows wait in `pending`
    /// until there are enough chains to write whole cache lines.
    pub fn copy_chains(
        &mut self,
        length: usize,
        first_row: usize,
        rows: &[f64],
        pending: &mut Vec<f64>,
    ) {
        if self.stride > 1 || self.chains < 2 * LINE {
            let (mut chain, mut iteration) = (first_row / length, first_row % length);
            for &value in rows {
                self.set(chain, iteration, value);
                (chain, iteration) =
                    if iteration + 1 == length { (chain + 1, 0) } else { (chain, iteration + 1) };
            }
            return;
        }
        let mut first = (first_row - pending.len()) / length;
        pending.extend_from_slice(rows);
        let mut waiting = &pending[..];
        while let width @ 1.. = LINE.min(self.chains - first)
            && let Some((tile, rest)) = waiting.split_at_checked(width * length)
        {
            for (row, iteration) in
                self.values.chunks_exact_mut(self.chains).zip(self.iterations.clone())
            {
                for (chain, slot) in row[first..first + width].iter_mut().enumerate() {
                    *slot = tile[chain * length + iteration];
                }
            }
            (first, waiting) = (first + width, rest);
        }
        pending.drain(..pending.len() - waiting.len());
    }

    /// Takes one value, given the positions of its chain and its iteration.
    #[inline]
    pub fn set(&mut self, chain: usize, iteration: usize, value: f64) {
        if !self.iterations.contains(&iteration) {
            return;
        }
        if self.stride == 1 {
            self.values[(iteration - self.iterations.start) * self.chains + chain] = value;
        } else if iteration.is_multiple_of(self.stride) || !value.is_finite() {
            let at = self.offset(iteration) + chain;
            if self.values[at].is_finite() {
                self.values[at] = value;
            }
        }
    }
}
