//! A design in the coordinates theta that make the curvature at the mode the identity.
//!
//! A row z of it shifts its predictor by d = z'theta.

use std::ops::Range;

use rayon::prelude::*;

use super::taylor::{Bounds, Cumulant, DEGREES, LEAST_BOUND, Series};
use super::{Design, Responses};
use crate::Lanes;
use crate::factor::Factor;

/// The rows that are whitened at once in a survey.
const CHUNK: usize = 256;

/// With many columns, only this many rows stay in cache while they are solved for.
const PIECE: usize = 32;

/// The radius grows until some row's predictor can shift by this much, which loosens no bound much.
const FREE_REACH: f64 = 0.5;

/// Rows fall in classes by leverage. That of class k has a |z|^2 near 2^k times the mean.
pub(super) const CLASSES: usize = 16;

pub(super) struct Whitened<'a> {
    cumulant: Cumulant,
    pub design: Design<'a>,
    pub responses: &'a Responses,
    root: &'a Factor,
    /// The length of theta beyond which no bound is claimed.
    pub radius: f64,
    /// The rows of this class and higher are left out of the series.
    pub cutoff: usize,
    classes: Vec<u8>,
    totals: [Totals; CLASSES],
}

/// Sums over the rows of a class.
#[derive(Clone, Copy, Default)]
struct Totals {
    rows: usize,
    /// The truncation bounds at a unit theta that lies along every row at once.
    truncations: Bounds,
}

impl Totals {
    fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        self.truncations.iter_mut().zip(other.truncations).for_each(|(sum, term)| *sum += term);
    }
}

impl<'a> Whitened<'a> {
    pub fn new(
        cumulant: Cumulant,
        design: Design<'a>,
        responses: &'a Responses,
        root: &'a Factor,
    ) -> Self {
        let radius = (design.columns.len() as f64).sqrt() + 4.5;
        let (cutoff, classes, totals) = (CLASSES, Vec::new(), Default::default());
        let mut this = Self { cumulant, design, responses, root, radius, cutoff, classes, totals };
        let mut squares = vec![0.0; this.count()];
        squares.par_chunks_mut(CHUNK).enumerate().for_each(|(at, squares)| {
            add_squares(this.rows(at * CHUNK..at * CHUNK + squares.len()).iter_rows(), squares);
        });
        let (sum, most) =
            squares.iter().fold((1e-30, 1e-30), |(sum, most), &x| (sum + x, x.max(most)));
        let mean = sum / squares.len() as f64;
        // A few long rows must not keep the radius small, but pay dearly for a huge one.
        let for_most = (FREE_REACH / (16.0 * mean).sqrt()).min(3.0 * radius);
        this.radius = radius.max(for_most).max(FREE_REACH / most.sqrt());
        let survey = |(at, (squares, classes)): (usize, (&[f64], &mut [u8]))| {
            let mut totals = [Totals::default(); CLASSES];
            for ((row, &square), class) in (at * 8 * CHUNK..).zip(squares).zip(classes) {
                let (mut truncations, mut power) = (this.bounds(row, square), square * square);
                for truncation in &mut truncations {
                    power *= square;
                    *truncation *= power;
                }
                let ratio = if truncations[0].is_finite() { square / mean } else { f64::MAX };
                *class = (ratio as u32).max(1).ilog2().min(CLASSES as u32 - 1) as u8;
                totals[usize::from(*class)].add(&Totals { rows: 1, truncations });
            }
            totals
        };
        let mut classes = vec![0; this.count()];
        let chunks = squares.par_chunks(8 * CHUNK).zip(classes.par_chunks_mut(8 * CHUNK));
        for part in chunks.enumerate().map(survey).collect::<Vec<_>>() {
            this.totals.iter_mut().zip(&part).for_each(|(sum, term)| sum.add(term));
        }
        Self { classes, ..this }
    }

    pub fn is_left_out(&self, row: usize) -> bool {
        usize::from(self.classes[row]) >= self.cutoff
    }

    /// The number of rows that are left out.
    pub fn left_out(&self) -> usize {
        self.totals[self.cutoff..].iter().map(|totals| totals.rows).sum()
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
        if self.is_left_out(row) {
            return Series::default();
        }
        self.cumulant.row_series(self.design.predictors[row], self.responses.pools()[row], degree)
    }

    /// Within the radius, the series of a row whose |z|^2 is `square` errs by at most this times
    /// d^(`degree` + 1).
    pub fn bound(&self, row: usize, square: f64, degree: usize) -> f64 {
        if self.is_left_out(row) { LEAST_BOUND } else { self.bounds(row, square)[position(degree)] }
    }

    fn bounds(&self, row: usize, square: f64) -> Bounds {
        let (predictor, pool) = (self.design.predictors[row], self.responses.pools()[row]);
        self.cumulant.row_bounds(predictor, pool, square.sqrt() * self.radius)
    }

    /// The mean over directions of the bound on all rows' errors, at a theta of the given `length`.
    pub fn mean_truncation(&self, degree: usize, length: f64) -> f64 {
        // The mean power of one coordinate of a point on a sphere.
        let factor = |k| length * length * (k + 1) as f64 / (k + self.columns()) as f64;
        let kept = self.totals[..self.cutoff].iter().map(|it| it.truncations[position(degree)]);
        (0..degree).step_by(2).map(factor).product::<f64>() * kept.sum::<f64>()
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
