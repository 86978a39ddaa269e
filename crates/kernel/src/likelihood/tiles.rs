//! Rows packed for the registers, and sums over them in a fixed order.

use fearless_simd::prelude::*;
use rayon::prelude::*;

/// The rows in a tile.
pub(super) const TILE: usize = 8;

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

/// Packs rows of `numbers` numbers. A tile is a run of that many strips.
pub(super) fn pack<T: Copy>(
    rows: usize,
    numbers: usize,
    padding: impl Fn(usize) -> T,
    entry: impl Fn(usize, usize) -> T,
) -> Vec<Strip<T>> {
    let mut strips = Vec::with_capacity(rows.div_ceil(TILE) * numbers);
    for first in (0..rows).step_by(TILE) {
        strips.extend((0..numbers).map(|number| {
            std::array::from_fn(|at| {
                if first + at < rows { entry(first + at, number) } else { padding(number) }
            })
        }));
    }
    strips
}

/// Adds to `sums` the products of `ROWS` rows of a tile, from `first` on, with a panel that holds
/// `VECTORS` vectors of lanes for each column. The sums stay in registers throughout.
#[inline(always)]
pub(super) fn multiply<S: Simd, F: SimdFloat<S>, const ROWS: usize, const VECTORS: usize>(
    columns: &[Strip<F::Element>],
    first: usize,
    panel: &[[F; VECTORS]],
    mut sums: [[F; VECTORS]; ROWS],
) -> [[F; VECTORS]; ROWS] {
    for (strip, lanes) in columns.iter().zip(panel) {
        for row in 0..ROWS {
            for vector in 0..VECTORS {
                sums[row][vector] = lanes[vector].mul_add(strip[first + row], sums[row][vector]);
            }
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
