//! Rows packed for the registers, and sums over them in a fixed order.

use fearless_simd::prelude::*;
use rayon::prelude::*;

/// The rows in a tile.
pub(super) const TILE: usize = 8;

/// The vectors of predictors held at once: enough to hide the latency of the multiply-add. They are
/// for 4 rows by 2 vectors of lanes, or 8 rows by 1.
pub(super) const BATCH: usize = 8;

/// One number for each row of a tile.
pub(super) type Strip<T> = [T; TILE];

/// Below this many operations, about 0.1 ms, waking other threads costs more than it saves.
const SHARED_FROM: u64 = 3_000_000;

/// The most partial sums that wait to be added, unless each thread needs more.
const PENDING_SUMS: usize = 1 << 22;

/// The rows in a segment: about 128 kB of them, which stay in cache from one panel of lanes to the
/// next. It depends on the data alone, since it sets the order of the sums.
pub(super) fn segment_rows(columns: usize) -> usize {
    (16_384 / (columns + 4)).next_multiple_of(64).max(256)
}

/// Rows of equally many numbers. Each tile holds one strip for each of those.
#[derive(Debug)]
pub(super) struct Tiles<T> {
    strips: Vec<Strip<T>>,
    numbers: usize,
}

impl<T: Copy + Default> Tiles<T> {
    /// Rows of zeros, padded to whole tiles.
    pub fn zeros(rows: usize, numbers: usize) -> Self {
        Self { strips: vec![Strip::default(); rows.div_ceil(TILE) * numbers], numbers }
    }

    /// Sets one number of each row, the padding included, for as long as `values` last.
    pub fn set(&mut self, number: usize, mut values: impl Iterator<Item = T>) {
        for strip in self.strips[number..].iter_mut().step_by(self.numbers) {
            strip.iter_mut().zip(&mut values).for_each(|(to, value)| *to = value);
        }
    }

    /// Runs of `length` tiles. Each tile is split after its first `head` strips.
    #[inline(always)]
    pub fn runs(
        &self,
        length: usize,
        head: usize,
    ) -> impl Iterator<Item = impl Iterator<Item = (&[Strip<T>], &[Strip<T>])>> {
        let runs = self.strips.chunks(length * self.numbers);
        runs.map(move |run| run.chunks(self.numbers).map(move |tile| tile.split_at(head)))
    }
}

/// The row, from the batch's first, and the vector of lanes that each vector of a batch is for.
#[inline(always)]
pub(super) fn place<const VECTORS: usize>(at: usize) -> (usize, usize) {
    (at / VECTORS, at % VECTORS)
}

/// The first row of each batch of a tile.
#[inline(always)]
pub(super) fn batch_starts<const VECTORS: usize>() -> impl Iterator<Item = usize> {
    (0..TILE * VECTORS / BATCH).map(|batch| batch * BATCH / VECTORS)
}

/// Adds to `sums` the products of a tile's rows, from `first` on, with a panel that holds `VECTORS`
/// vectors of lanes for each column. The sums stay in registers throughout.
#[inline(always)]
pub(super) fn multiply<S: Simd, F: SimdFloat<S>, const VECTORS: usize>(
    columns: &[Strip<F::Element>],
    first: usize,
    panel: &[[F; VECTORS]],
    mut sums: [F; BATCH],
) -> [F; BATCH] {
    for (strip, lanes) in columns.iter().zip(panel) {
        for (at, sum) in sums.iter_mut().enumerate() {
            let (row, vector) = place::<VECTORS>(at);
            *sum = lanes[vector].mul_add(strip[first + row], *sum);
        }
    }
    sums
}

/// Returns the `length` sums to each of which `add` adds once for each segment.
///
/// The segments are added in order, so the result is the same on any number of threads.
pub(super) fn sum_segments<T: Sync>(
    segments: &[T],
    operations: u64,
    length: usize,
    add: impl Fn(&T, &mut [f64]) + Sync,
) -> Vec<f64> {
    let mut sums = vec![0.0; length];
    if operations < SHARED_FROM || segments.len() == 1 {
        segments.iter().for_each(|segment| add(segment, &mut sums));
        return sums;
    }
    for wave in segments.chunks((PENDING_SUMS / length).max(rayon::current_num_threads())) {
        let mut parts = vec![0.0; wave.len() * length];
        parts.par_chunks_mut(length).zip(wave).for_each(|(part, segment)| add(segment, part));
        for part in parts.chunks_exact(length) {
            sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term);
        }
    }
    sums
}
