//! Tests that a value lies in its domain, for declarations and for the library's arguments.
//!
//! Messages lack their subject, which the caller supplies.

use manychain_stan_syntax::ast::Structure;

use super::Math;
use super::matrix::Matrix;
use crate::fault::{Cause, Fault, Result};
use crate::value::{Scalar, Value, subscript};

/// How far a sum may be from what its type demands, as in Stan.
const TOLERANCE: f64 = 1e-8;

/// The ways to bound a number. NaN fails them all.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    AtLeast,
    Above,
    AtMost,
}

impl Math {
    /// Rejects the lanes where `condition` is 0, with a message such as " is not symmetric".
    #[inline]
    pub fn expect(&mut self, condition: Scalar, message: impl FnOnce() -> String) -> Result<()> {
        self.check(Cause::Rejected, condition, || Fault::new(Cause::Rejected, message()).unnamed())
    }

    /// Compares each element of `value` with `bound`, a scalar or a container like it.
    pub fn require_bound(&mut self, value: &Value, limit: Limit, bound: &Value) -> Result<()> {
        if !bound.is_scalar() {
            value.expect_shape(bound.dims())?;
        }
        self.steps += value.elements().len() as u64 / 2;
        for (at, &x) in value.elements().iter().enumerate() {
            let bound = bound.broadcast(at);
            let (holds, relation) = match limit {
                Limit::AtLeast => (self.at_most(bound, x), "at least"),
                Limit::Above => (self.less(bound, x), "greater than"),
                Limit::AtMost => (self.at_most(x, bound), "at most"),
            };
            self.expect(holds, || {
                format!("{} is {x}, but must be {relation} {bound}", subscript(value.dims(), at))
            })?;
        }
        Ok(())
    }

    /// Tests the elements that are data. One that varies, and is not finite, spoils the density.
    pub fn require_data(&mut self, value: &Value, test: fn(f64) -> bool, what: &str) -> Result<()> {
        self.steps += value.elements().len() as u64 / 8;
        let fails = |x: &Scalar| x.known().is_some_and(|x| !test(x));
        let Some(at) = value.elements().iter().position(fails) else { return Ok(()) };
        self.expect(Scalar::ZERO, || {
            let (place, x) = (subscript(value.dims(), at), value.elements()[at]);
            format!("{place} is {x}, but must be {what}")
        })
    }

    /// Tests one vector or matrix, unless it was the last one tested, as it often is in a loop.
    pub fn require_structure(&mut self, structure: Structure, value: &Value) -> Result<()> {
        let path = self.path;
        let is_same =
            |last: &(Value, _, _)| last.0.is(value) && (last.1, last.2) == (structure, path);
        if !self.last_tested.as_ref().is_some_and(is_same) {
            self.spend(value.elements().len())?;
            self.test_structure(structure, value)?;
            self.last_tested = Some((value.clone(), structure, path));
        }
        Ok(())
    }

    fn test_structure(&mut self, structure: Structure, value: &Value) -> Result<()> {
        use Structure::*;
        let cells = value.elements();
        let zero = Value::Real(Scalar::ZERO);
        if matches!(
            structure,
            Simplex | PositiveOrdered | RowStochasticMatrix | ColumnStochasticMatrix
        ) {
            self.require_bound(value, Limit::AtLeast, &zero)?;
        }
        match structure {
            Simplex => self.require_sum(cells, 1.0, String::new),
            SumToZeroVector => self.require_sum(cells, 0.0, String::new),
            UnitVector => self.require_unit(cells, String::new),
            Ordered | PositiveOrdered => (1..cells.len()).try_for_each(|at| {
                let (before, x) = (cells[at - 1], cells[at]);
                let ascends = self.less(before, x);
                self.expect(ascends, || {
                    format!("[{}] is {x}, but must be greater than the {before} before it", at + 1)
                })
            }),
            RowStochasticMatrix => self.require_row_sums(&Matrix::of(value), 1.0, "row"),
            ColumnStochasticMatrix => {
                self.require_row_sums(&Matrix::of(value).transposed(), 1.0, "column")
            }
            SumToZeroMatrix => {
                let matrix = Matrix::of(value);
                self.require_row_sums(&matrix, 0.0, "row")?;
                self.require_row_sums(&matrix.transposed(), 0.0, "column")
            }
            CholeskyFactorCov => self.require_factor(&Matrix::of(value)),
            CholeskyFactorCorr => {
                let matrix = Matrix::square(value)?;
                self.require_factor(&matrix)?;
                (0..matrix.rows).try_for_each(|row| {
                    self.require_unit(&matrix.row(row)[..=row], || format!(", in row {},", row + 1))
                })
            }
            CovMatrix => self.cholesky(value).map(drop),
            CorrMatrix => {
                let matrix = Matrix::square(value)?;
                for k in 0..matrix.rows {
                    let x = matrix[(k, k)];
                    let is_one = self.near(x, Scalar::ONE);
                    self.expect(is_one, || format!("[{0},{0}] is {x}, but must be 1", k + 1))?;
                }
                self.cholesky(value).map(drop)
            }
        }
    }

    pub fn require_symmetric(&mut self, matrix: &Matrix) -> Result<()> {
        for row in 0..matrix.rows {
            for col in 0..row {
                let (below, above) = (matrix[(row, col)], matrix[(col, row)]);
                if below != above {
                    let mirrored = self.near(below, above);
                    self.expect(mirrored, || {
                        let (i, j) = (row + 1, col + 1);
                        format!(" is not symmetric: [{i},{j}] is {below}, but [{j},{i}] is {above}")
                    })?;
                }
            }
        }
        Ok(())
    }

    fn near(&mut self, x: Scalar, y: Scalar) -> Scalar {
        let difference = self.sub(x, y);
        let distance = self.abs(difference);
        self.at_most(distance, TOLERANCE)
    }

    fn require_sum(
        &mut self,
        cells: &[Scalar],
        total: f64,
        part: impl Fn() -> String,
    ) -> Result<()> {
        let sum = self.sum(cells);
        let holds = self.near(sum, total.into());
        self.expect(holds, || {
            format!("{} sums to {sum}, but must sum to {total} within {TOLERANCE:e}", part())
        })
    }

    fn require_row_sums(&mut self, matrix: &Matrix, total: f64, line: &str) -> Result<()> {
        (0..matrix.rows).try_for_each(|row| {
            self.require_sum(matrix.row(row), total, || format!(", in {line} {},", row + 1))
        })
    }

    fn require_unit(&mut self, cells: &[Scalar], part: impl Fn() -> String) -> Result<()> {
        let square = self.dot(cells, cells);
        let holds = self.near(square, Scalar::ONE);
        self.expect(holds, || {
            format!("{} has a squared length of {square}, but must have 1", part())
        })
    }

    /// Lower triangular, with a positive diagonal.
    fn require_factor(&mut self, matrix: &Matrix) -> Result<()> {
        let Matrix { rows, cols, .. } = *matrix;
        self.expect(f64::from(cols <= rows).into(), || {
            format!(" is {rows} x {cols}, but a Cholesky factor has no more columns than rows")
        })?;
        for row in 0..cols {
            for col in row..cols {
                let x = matrix[(row, col)];
                let (holds, wanted) = if row == col {
                    (self.less(0.0, x), "positive")
                } else {
                    (self.equal(x, 0.0), "0")
                };
                self.expect(holds, || {
                    let (i, j) = (row + 1, col + 1);
                    format!("[{i},{j}] is {x}, but must be {wanted} in a Cholesky factor")
                })?;
            }
        }
        Ok(())
    }
}
