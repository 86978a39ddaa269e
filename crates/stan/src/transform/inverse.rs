//! From declared values back to coordinates, for starting points.

use libm::{atanh, log};
use manychain_stan_syntax::ast::Structure::{self, *};

use super::structured::{correlation_places, covariance_places, extents};
use super::{Transform, coordinate_of, parts};
use crate::fault::Result;
use crate::math::Math;
use crate::value::{Scalar, Value};

fn number(x: Scalar) -> f64 {
    x.known().unwrap_or(f64::NAN)
}

impl Transform {
    /// The coordinates of a value of plain numbers. On the edge of its range some are not finite.
    pub fn unconstrain(&self, math: &mut Math, value: &Value) -> Result<Vec<f64>> {
        let mut coordinates = Vec::new();
        if let Self::Structured(structure) = *self {
            for mut part in parts(value) {
                if matches!(structure, CorrMatrix | CovMatrix) {
                    part = math.cholesky(&part)?;
                }
                let x: Vec<_> = part.elements().iter().copied().map(number).collect();
                coordinates.extend(structured(structure, extents(part.dims()), &x));
            }
        } else {
            coordinates.resize(value.elements().len(), 0.0);
            for (at, &x) in value.elements().iter().enumerate() {
                coordinates[coordinate_of(value.ty(), value.dims(), at)] =
                    self.unconstrain_one(number(x), at);
            }
        }
        Ok(coordinates)
    }

    fn unconstrain_one(&self, x: f64, at: usize) -> f64 {
        let here = |bound: &Value| number(bound.broadcast(at));
        match self {
            Self::Bounds { lower, upper } => match (here(lower), here(upper)) {
                (f64::NEG_INFINITY, f64::INFINITY) => x,
                (f64::NEG_INFINITY, upper) => log(upper - x),
                (lower, f64::INFINITY) => log(x - lower),
                (lower, upper) => log((x - lower) / (upper - x)),
            },
            Self::Affine { offset, multiplier } => (x - here(offset)) / here(multiplier),
            Self::Identity | Self::Structured(_) => x,
        }
    }
}

/// `x` is held row by row, and is the Cholesky factor of a correlation or covariance matrix.
fn structured(structure: Structure, (rows, cols): (usize, usize), x: &[f64]) -> Vec<f64> {
    let logs: Vec<_> = x.iter().map(|&x| log(x)).collect();
    match structure {
        Ordered | PositiveOrdered => {
            let first = if structure == Ordered { x.first() } else { logs.first() };
            first
                .copied()
                .into_iter()
                .chain(x.windows(2).map(|pair| log(pair[1] - pair[0])))
                .collect()
        }
        UnitVector => x.to_vec(),
        SumToZeroVector => helmert(x),
        Simplex | ColumnStochasticMatrix => narrow(&transposed(&logs, cols), rows),
        RowStochasticMatrix => transposed(&narrow(&logs, cols), cols - 1),
        SumToZeroMatrix => {
            let mut x = x.to_vec();
            x.rotate_right(cols);
            x.chunks_mut(cols).for_each(|row| row.rotate_right(1));
            narrow(&transposed(&narrow(&x, cols), cols - 1), rows)
        }
        CholeskyFactorCorr | CorrMatrix => {
            let partial = |(row, col): (usize, usize)| {
                let left: f64 = x[row * cols + col..=row * cols + row].iter().map(|x| x * x).sum();
                atanh(x[row * cols + col] / left.sqrt())
            };
            correlation_places(structure, rows).into_iter().map(partial).collect()
        }
        CholeskyFactorCov | CovMatrix => covariance_places(rows, cols)
            .map(|(row, col)| if row == col { logs[row * cols + col] } else { x[row * cols + col] })
            .collect(),
    }
}

/// The projection on Helmert's basis, which ignores the mean.
fn helmert(x: &[f64]) -> Vec<f64> {
    let mut before = 0.0;
    let project = |n: usize| {
        before += x[n - 1];
        (before - n as f64 * x[n]) / ((n * (n + 1)) as f64).sqrt()
    };
    (1..x.len()).map(project).collect()
}

/// [`helmert`] of each row.
fn narrow(x: &[f64], cols: usize) -> Vec<f64> {
    x.chunks(cols).flat_map(helmert).collect()
}

fn transposed(x: &[f64], cols: usize) -> Vec<f64> {
    (0..cols).flat_map(|col| x.iter().skip(col).step_by(cols).copied()).collect()
}
