//! From declared values back to coordinates, for starting points and draws from the prior.

use manychain_stan_syntax::ast::Structure::{self, *};

use super::structured::{correlation_places, covariance_places, extents};
use super::{NO_LOWER, NO_UPPER, Transform, coordinate_of, parts};
use crate::fault::Result;
use crate::math::Math;
use crate::math::special::ASINH;
use crate::value::{Scalar, Value};

impl Transform {
    /// The coordinates of a value. On the edge of its range, or outside it, some are not finite.
    pub fn unconstrain(&self, math: &mut Math, value: &Value) -> Result<Vec<Scalar>> {
        let mut coordinates = Vec::new();
        if let Self::Structured(structure) = *self {
            for mut part in parts(value) {
                if matches!(structure, CorrMatrix | CovMatrix) {
                    part = math.cholesky(&part)?;
                }
                coordinates.extend(structured(
                    math,
                    structure,
                    extents(part.dims()),
                    part.elements(),
                ));
            }
        } else {
            coordinates.resize(value.elements().len(), Scalar::ZERO);
            for (at, &x) in value.elements().iter().enumerate() {
                coordinates[coordinate_of(value.ty(), value.dims(), at)] =
                    self.unconstrain_one(math, x, at);
            }
        }
        Ok(coordinates)
    }

    fn unconstrain_one(&self, math: &mut Math, x: Scalar, at: usize) -> Scalar {
        if let Self::Affine { offset, multiplier } = self {
            let centred = math.sub(x, offset.broadcast(at));
            return math.div(centred, multiplier.broadcast(at));
        }
        match self.bounds(at) {
            (NO_LOWER, NO_UPPER) => x,
            (NO_LOWER, upper) => log_gap(math, x, upper),
            (lower, NO_UPPER) => log_gap(math, lower, x),
            (lower, upper) => {
                let (below, above) = (log_gap(math, lower, x), log_gap(math, x, upper));
                math.sub(below, above)
            }
        }
    }
}

fn log_gap(math: &mut Math, from: Scalar, to: Scalar) -> Scalar {
    let gap = math.sub(to, from);
    math.log(gap)
}

/// `x` is held row by row, and is the Cholesky factor of a correlation or covariance matrix.
fn structured(
    math: &mut Math,
    structure: Structure,
    (rows, cols): (usize, usize),
    x: &[Scalar],
) -> Vec<Scalar> {
    let logs: Vec<_> = x.iter().map(|&x| math.log(x)).collect();
    match structure {
        Ordered | PositiveOrdered => {
            let first = if structure == Ordered { x.first() } else { logs.first() };
            let steps = x.windows(2).map(|pair| log_gap(math, pair[0], pair[1]));
            first.copied().into_iter().chain(steps).collect()
        }
        UnitVector => x.to_vec(),
        SumToZeroVector => helmert(math, x),
        Simplex | ColumnStochasticMatrix => narrow(math, &transposed(&logs, cols), rows),
        RowStochasticMatrix => transposed(&narrow(math, &logs, cols), cols - 1),
        SumToZeroMatrix => {
            let mut x = x.to_vec();
            x.rotate_right(cols);
            x.chunks_mut(cols).for_each(|row| row.rotate_right(1));
            let narrowed = narrow(math, &x, cols);
            narrow(math, &transposed(&narrowed, cols - 1), rows)
        }
        CholeskyFactorCorr | CorrMatrix => {
            // The atanh of an element's share of the length left in its row is the asinh of its
            // ratio to the length after it.
            let partial = |(row, col): (usize, usize)| {
                let (own, after) =
                    (x[row * cols + col], &x[row * cols + col + 1..=row * cols + row]);
                let square = math.dot(after, after);
                let length = math.sqrt(square);
                let ratio = math.div(own, length);
                math.custom(ASINH, &[ratio])
            };
            correlation_places(structure, rows).into_iter().map(partial).collect()
        }
        CholeskyFactorCov | CovMatrix => covariance_places(rows, cols)
            .map(|(row, col)| if row == col { logs[row * cols + col] } else { x[row * cols + col] })
            .collect(),
    }
}

/// The projection on Helmert's basis, which ignores the mean.
fn helmert(math: &mut Math, x: &[Scalar]) -> Vec<Scalar> {
    let mut before = Scalar::ZERO;
    let project = |n: usize| {
        before = math.add(before, x[n - 1]);
        let own = math.mul(n, x[n]);
        let contrast = math.sub(before, own);
        math.div(contrast, ((n * (n + 1)) as f64).sqrt())
    };
    (1..x.len()).map(project).collect()
}

/// [`helmert`] of each row.
fn narrow(math: &mut Math, x: &[Scalar], cols: usize) -> Vec<Scalar> {
    x.chunks(cols).flat_map(|row| helmert(math, row)).collect()
}

fn transposed(x: &[Scalar], cols: usize) -> Vec<Scalar> {
    (0..cols).flat_map(|col| x.iter().skip(col).step_by(cols).copied()).collect()
}
