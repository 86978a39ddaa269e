//! A factor or its transpose, packed for adding its products to rows of lanes.

use std::array::from_fn;

use fearless_simd::{dispatch, prelude::*};

use crate::factor::{Factor, Stretch, stretch};
use crate::math::splat;
use crate::{LANE_GROUP, Lanes, Vector, level, load, store};

/// This many rows of a product are summed at once, so that each input is loaded once for them all.
const BAND: usize = 4;

/// A square matrix M.
#[derive(Clone, Debug)]
pub struct Operator {
    dimension: usize,
    /// For each band of rows, its first column that is not all zero, and its columns from there.
    bands: Vec<(usize, Vec<[f64; BAND]>)>,
    stretches: Vec<Stretch>,
    is_transposed: bool,
}

impl Operator {
    /// L.
    pub fn of(factor: &Factor) -> Self {
        Self::new(factor, false)
    }

    /// L'.
    pub fn transposed(factor: &Factor) -> Self {
        Self::new(factor, true)
    }

    fn new(factor: &Factor, is_transposed: bool) -> Self {
        let dimension = factor.dimension();
        let entry = |row: usize, column: usize| {
            let (row, column) = if is_transposed { (column, row) } else { (row, column) };
            if row >= dimension {
                return 0.0;
            }
            let (entries, diagonal) = factor.row(row);
            if row == column { diagonal } else { entries.get(column).copied().unwrap_or(0.0) }
        };
        let band = |top: usize| {
            let end = dimension.min(top + BAND);
            let columns = match (factor, is_transposed) {
                (Factor::Lower(_), false) => 0..end,
                (Factor::Lower(_), true) => top..dimension,
                _ => top..end,
            };
            (columns.start, columns.map(|column| from_fn(|row| entry(top + row, column))).collect())
        };
        let bands = (0..dimension).step_by(BAND).map(band).collect();
        Self { dimension, bands, stretches: factor.stretches().to_vec(), is_transposed }
    }

    /// The number of rows.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Adds M `input`, times each lane's weight, to the first rows of `total`. `spare` is scratch.
    pub fn add_to(&self, total: &mut Lanes, weights: &[f64], input: &Lanes, spare: &mut Lanes) {
        if self.stretches.is_empty() {
            return self.add_triangular(total, weights, input);
        }
        spare.reshape(self.dimension, input.chains());
        if self.is_transposed {
            spare.as_mut_slice().fill(0.0);
            self.add_triangular(spare, weights, input);
            stretch(&self.stretches, spare, |factor| factor);
            total.as_mut_slice().iter_mut().zip(spare.as_slice()).for_each(|(sum, x)| *sum += x);
        } else {
            spare.as_mut_slice().copy_from_slice(input.as_slice());
            stretch(&self.stretches, spare, |factor| factor);
            self.add_triangular(total, weights, spare);
        }
    }

    fn add_triangular(&self, total: &mut Lanes, weights: &[f64], input: &Lanes) {
        let total = &mut total.as_mut_slice()[..self.dimension * weights.len()];
        dispatch!(level(), simd => self.add_at(simd, total, weights, input.as_slice()));
    }

    #[inline(always)]
    fn add_at<S: Simd>(&self, simd: S, total: &mut [f64], weights: &[f64], input: &[f64]) {
        let (width, length) = (weights.len(), Vector::<S>::LEN);
        for ((first, columns), total) in self.bands.iter().zip(total.chunks_mut(BAND * width)) {
            let (input, mut lane) = (&input[first * width..], 0);
            // AVX-512 has the registers for sixteen sums, and the others for eight.
            while length == LANE_GROUP && lane + 4 * length <= width {
                add_tile::<S, 4>(simd, columns, input, weights, total, lane);
                lane += 4 * length;
            }
            while lane + 2 * length <= width {
                add_tile::<S, 2>(simd, columns, input, weights, total, lane);
                lane += 2 * length;
            }
            if lane < width {
                add_tile::<S, 1>(simd, columns, input, weights, total, lane);
            }
        }
    }
}

#[inline(always)]
fn add_tile<S: Simd, const VECTORS: usize>(
    simd: S,
    columns: &[[f64; BAND]],
    input: &[f64],
    weights: &[f64],
    total: &mut [f64],
    lane: usize,
) {
    let (width, length) = (weights.len(), Vector::<S>::LEN);
    let mut sums = [[splat(simd, 0.0); VECTORS]; BAND];
    for (index, column) in columns.iter().enumerate() {
        let inputs = &input[index * width + lane..][..VECTORS * length];
        for vector in 0..VECTORS {
            let value = load(simd, inputs, vector * length);
            for (sums, &entry) in sums.iter_mut().zip(column) {
                sums[vector] = value.mul_add(entry, sums[vector]);
            }
        }
    }
    let weights = &weights[lane..][..VECTORS * length];
    for (row, sums) in sums.iter().enumerate() {
        let Some(totals) = total.get_mut(row * width + lane..row * width + lane + weights.len())
        else {
            break;
        };
        for (vector, sum) in sums.iter().enumerate() {
            let at = vector * length;
            store(simd, sum.mul_add(load(simd, weights, at), load(simd, totals, at)), totals, at);
        }
    }
}
