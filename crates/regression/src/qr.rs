//! The triangle of a QR factorisation, built a block of rows at a time.
//!
//! Householder's reflections never form X'X, so they stay accurate when columns are nearly parallel
//! or on very different scales.

use std::ops::Range;

use manychain_kernel::factor::Factor;
use manychain_kernel::fearless_simd::f64x8;
use manychain_kernel::math::dot;
use manychain_kernel::prelude::*;
use manychain_kernel::{dispatch, level};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

/// The rows in a block.
pub const BLOCK: usize = 128;

/// One column of a block. Its vectors have the same length at every level, which fixes the order
/// of a sum over rows.
type Column<S> = [f64x8<S>; BLOCK / 8];

/// Given up to [`BLOCK`] rows of a matrix, writes each column's entries in them.
type Fill<'a> = dyn Fn(Range<usize>, &mut [[f64; BLOCK]]) + 'a;

/// Tall matrices are factorised in up to this many parts, side by side.
const MOST_PARTS: usize = 64;

/// The fewest rows in a part.
const LEAST_PART: usize = 2048;

/// A lower-triangular L with LL' = X'X and no negative diagonal entry: the transpose of R.
#[derive(Clone, Debug)]
pub struct Root(DMatrix<f64>);

impl Root {
    /// Factorises X, a part of its rows at a time. Given those, `part` returns the columns that are
    /// not zero throughout, in order, and a [`Fill`] for just them.
    pub fn new<F: Fn(Range<usize>, &mut [[f64; BLOCK]])>(
        rows: usize,
        columns: usize,
        part: impl Fn(Range<usize>) -> (Vec<usize>, F) + Sync,
    ) -> Self {
        // A part's triangle should be much smaller than the part.
        let present = part(0..rows.min(LEAST_PART)).0.len();
        let step = (rows / MOST_PARTS).max(8 * present).max(LEAST_PART).next_multiple_of(BLOCK);
        let factorise = |at: usize| {
            let rows = at * step..rows.min((at + 1) * step);
            let (present, fill) = part(rows.clone());
            let mut root = Self(DMatrix::zeros(present.len(), present.len()));
            root.append(rows, &fill);
            (present, root)
        };
        let mut parts: Vec<_> = (0..rows.div_ceil(step)).into_par_iter().map(factorise).collect();
        let whole = parts.pop_if(|(present, _)| present.len() == columns);
        let mut root = whole.map_or_else(|| Self(DMatrix::zeros(columns, columns)), |it| it.1);
        let stacked: Vec<_> = parts
            .iter()
            .flat_map(|(present, part)| part.0.column_iter().map(move |row| (present, row)))
            .collect();
        root.append(0..stacked.len(), &|rows, block| {
            block.fill([0.0; BLOCK]);
            for (at, (present, row)) in stacked[rows].iter().enumerate() {
                present.iter().zip(row).for_each(|(&column, &entry)| block[column][at] = entry);
            }
        });
        root
    }

    /// Appends the rows of normal priors, which adds their `precisions` to the diagonal of LL'.
    /// If X ends in a response, `centres` are the priors' means; none stands for zeros.
    pub fn with_ridge(mut self, precisions: &[f64], centres: &[f64]) -> Self {
        self.append_square(|row, column| match (precisions.get(row), centres.get(row)) {
            (Some(precision), _) if column == row => precision.sqrt(),
            (Some(precision), Some(centre)) if column == centres.len() => precision.sqrt() * centre,
            _ => 0.0,
        });
        self
    }

    fn append_square(&mut self, entry: impl Fn(usize, usize) -> f64) {
        self.append(0..self.0.nrows(), &|rows, block| {
            for (column, entries) in block.iter_mut().enumerate() {
                entries.iter_mut().zip(rows.clone()).for_each(|(to, row)| *to = entry(row, column));
            }
        });
    }

    fn append(&mut self, rows: Range<usize>, fill: &Fill) {
        dispatch!(level(), simd => self.append_at(simd, rows, fill));
    }

    #[inline(always)]
    fn append_at<S: Simd>(&mut self, simd: S, rows: Range<usize>, fill: &Fill) {
        let mut entries = vec![[0.0; BLOCK]; self.0.nrows()];
        let mut block = vec![[f64x8::splat(simd, 0.0); BLOCK / 8]; entries.len()];
        for first in rows.clone().step_by(BLOCK) {
            if first + BLOCK > rows.end {
                entries.fill([0.0; BLOCK]);
            }
            fill(first..rows.end.min(first + BLOCK), &mut entries);
            for (vector, values) in
                block.as_flattened_mut().iter_mut().zip(entries.as_flattened().chunks_exact(8))
            {
                *vector = f64x8::from_slice(simd, values);
            }
            self.reflect(&mut block);
        }
    }

    /// Reflects each column of the block in turn onto the diagonal.
    #[inline(always)]
    fn reflect<S: Simd>(&mut self, block: &mut [Column<S>]) {
        let size = block.len();
        for pivot in 0..size {
            let (done, later) = block.split_at_mut(pivot + 1);
            let (column, square) = (&done[pivot], dot(&done[pivot], &done[pivot]));
            // The square of anything smaller has lost digits to underflow.
            if square < 1e-290 {
                continue;
            }
            let row = &mut self.0.as_mut_slice()[pivot * size..][pivot..size];
            let diagonal = row[0];
            row[0] = (diagonal * diagonal + square).sqrt();
            let (inverse, head_inverse) = (1.0 / row[0], 1.0 / (diagonal + row[0]));
            for (entry, other) in row[1..].iter_mut().zip(later) {
                let product = dot(column, other);
                let multiple = -(*entry + product * head_inverse) * inverse;
                *entry = (diagonal * *entry + product) * inverse;
                for (to, from) in other.iter_mut().zip(column) {
                    *to = from.mul_add(multiple, *to);
                }
            }
        }
    }

    /// L.
    pub fn lower(&self) -> &DMatrix<f64> {
        &self.0
    }

    /// The length of a column of X.
    pub fn norm(&self, column: usize) -> f64 {
        self.0.row(column).norm()
    }

    /// The least-squares coefficients of X's last column on the others.
    pub fn regress_last(&self) -> Vec<f64> {
        let last = self.0.nrows() - 1;
        let mut solution: DVector<f64> = self.0.view((last, 0), (1, last)).row(0).transpose();
        self.0.view((0, 0), (last, last)).tr_solve_lower_triangular_unchecked_mut(&mut solution);
        // A column of zeros leaves no solution, and then any point will do.
        solution.iter().map(|&value| if value.is_finite() { value } else { 0.0 }).collect()
    }

    /// The x that solves LL'x = `right`.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = DVector::from_column_slice(right);
        self.0.solve_lower_triangular_unchecked_mut(&mut solution);
        self.0.tr_solve_lower_triangular_unchecked_mut(&mut solution);
        solution.data.into()
    }

    /// The B = R^-1 for which BB' is the inverse of LL'.
    pub fn inverse(&self) -> DMatrix<f64> {
        let size = self.0.nrows();
        let mut inverse = DMatrix::identity(size, size);
        for (first, mut column) in inverse.column_iter_mut().enumerate() {
            let corner = self.0.view_range(first.., first..);
            corner.solve_lower_triangular_unchecked_mut(&mut column.rows_range_mut(first..));
        }
        inverse.transpose()
    }

    /// L, for the kernels.
    pub fn factor(&self) -> Factor {
        let rows = self.0.row_iter().enumerate();
        Factor::Lower(rows.map(|(at, row)| row.iter().take(at + 1).copied().collect()).collect())
    }
}
