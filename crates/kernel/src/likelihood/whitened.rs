//! A design in the coordinates theta that make the curvature at the mode the identity.
//!
//! A row z of it shifts its predictor by d = z'theta.

use std::ops::Range;

use rayon::prelude::*;

use super::taylor::{Bounds, Cumulant, DEGREES, Series};
use super::{Design, Responses};
use crate::Lanes;
use crate::triangular::Factor;

/// The rows that are whitened at once in a survey.
const CHUNK: usize = 256;

/// With many columns, only this many rows stay in cache while they are solved for.
const PIECE: usize = 32;

/// The radius grows until some row's predictor can shift by this much, which loosens no bound much.
const FREE_REACH: f64 = 0.5;

pub(super) struct Whitened<'a> {
    cumulant: Cumulant,
    design: Design<'a>,
    responses: &'a Responses,
    root: &'a Factor,
    /// The length of theta beyond which no bound is claimed.
    pub radius: f64,
    /// For each of [`DEGREES`], the truncation bound at a unit theta along every row at once.
    truncations: Bounds,
}

impl<'a> Whitened<'a> {
    pub fn new(
        cumulant: Cumulant,
        design: Design<'a>,
        responses: &'a Responses,
        root: &'a Factor,
    ) -> Self {
        let radius = (design.columns.len() as f64).sqrt() + 4.5;
        let mut this =
            Self { cumulant, design, responses, root, radius, truncations: Default::default() };
        let mut squares = vec![0.0; this.count()];
        squares.par_chunks_mut(CHUNK).enumerate().for_each(|(at, squares)| {
            add_squares(this.rows(at * CHUNK..at * CHUNK + squares.len()).iter_rows(), squares);
        });
        let longest = squares.par_iter().copied().reduce(|| 1e-30, f64::max).sqrt();
        this.radius = radius.max(FREE_REACH / longest);
        let survey = |(at, squares): (usize, &[f64])| {
            let mut sums = Bounds::default();
            for (row, &square) in (at * CHUNK..).zip(squares) {
                let mut power = square * square;
                for (sum, bound) in sums.iter_mut().zip(this.bounds(row, square)) {
                    power *= square;
                    *sum += bound * power;
                }
            }
            sums
        };
        let parts: Vec<_> = squares.par_chunks(CHUNK).enumerate().map(survey).collect();
        this.truncations = std::array::from_fn(|at| parts.iter().map(|part| part[at]).sum());
        this
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.design.predictors.len()
    }

    pub fn columns(&self) -> usize {
        self.design.columns.len()
    }

    /// The z of some rows, one in each lane.
    pub fn rows(&self, rows: Range<usize>) -> Lanes {
        let mut whitened = Lanes::zeros(self.columns(), rows.len());
        if rows.len() > PIECE && self.columns() > PIECE {
            for first in rows.clone().step_by(PIECE) {
                let piece = self.rows(first..rows.end.min(first + PIECE));
                for (to, from) in whitened.iter_rows_mut().zip(piece.iter_rows()) {
                    to[first - rows.start..][..from.len()].copy_from_slice(from);
                }
            }
            return whitened;
        }
        for (to, from) in whitened.iter_rows_mut().zip(self.design.columns) {
            to[..rows.len()].copy_from_slice(&from[rows.clone()]);
        }
        self.root.solve(&mut whitened);
        whitened
    }

    /// The coefficients of a row's log-likelihood in d, by power, from the square to `degree`.
    pub fn series(&self, row: usize, degree: usize) -> Series {
        self.cumulant.row_series(self.design.predictors[row], self.responses.pools()[row], degree)
    }

    /// Within the radius, the series of a row whose |z|^2 is `square` errs by at most this times
    /// d^(`degree` + 1).
    pub fn bound(&self, row: usize, square: f64, degree: usize) -> f64 {
        self.bounds(row, square)[position(degree)]
    }

    fn bounds(&self, row: usize, square: f64) -> Bounds {
        let (predictor, pool) = (self.design.predictors[row], self.responses.pools()[row]);
        self.cumulant.row_bounds(predictor, pool, square.sqrt() * self.radius)
    }

    /// The mean over directions of the bound on all rows' errors, at a theta of the given `length`.
    pub fn mean_truncation(&self, degree: usize, length: f64) -> f64 {
        // The mean power of one coordinate of a point on a sphere.
        let factor = |k| length * length * (k + 1) as f64 / (k + self.columns()) as f64;
        (0..degree).step_by(2).map(factor).product::<f64>() * self.truncations[position(degree)]
    }

    /// By how much whitening magnifies a rounding error, roughly.
    pub fn condition(&self) -> f64 {
        let ratio = |row| {
            let (entries, diagonal) = self.root.row(row);
            entries.iter().map(|entry| entry.abs()).sum::<f64>() / diagonal
        };
        (0..self.columns()).map(ratio).fold(1.0, f64::max)
    }
}

fn position(degree: usize) -> usize {
    (degree - DEGREES[0]) / 2
}

/// Adds to each lane's sum the squares of its values in `rows`.
pub(super) fn add_squares<'a>(rows: impl Iterator<Item = &'a [f64]>, sums: &mut [f64]) {
    for row in rows {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value * value);
    }
}
