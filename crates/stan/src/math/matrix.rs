//! Matrix products, factors and solves. Pivots are chosen by selects, so all of it runs in lanes.

use manychain_stan_syntax::{Base, Type};
use manychain_tape::{Binary, MAX_SIZE, TooLarge};

use super::{Math, all_known};
use crate::fault::{Fault, Result};
use crate::limits::element_count;
use crate::value::{Scalar, Value};

/// A matrix, row by row. A vector is one column.
#[derive(Clone)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub cols: usize,
    pub cells: Vec<Scalar>,
}

/// The rows and columns of a vector, row vector or matrix.
pub(crate) fn extents(value: &Value) -> (usize, usize) {
    match (value.ty().base, value.dims()) {
        (_, &[rows, cols]) => (rows, cols),
        (Base::RowVector, &[cols]) => (1, cols),
        _ => (value.elements().len(), 1),
    }
}

impl Matrix {
    pub fn of(value: &Value) -> Self {
        let (rows, cols) = extents(value);
        Self { rows, cols, cells: value.elements().to_vec() }
    }

    /// A matrix that must be square.
    pub fn square(value: &Value) -> Result<Self> {
        match extents(value) {
            (rows, cols) if rows == cols => Ok(Self::of(value)),
            (rows, cols) => {
                Err(Fault::fatal(format!("the matrix is {rows} x {cols}, but must be square")))
            }
        }
    }

    pub fn from_fn(rows: usize, cols: usize, mut cell: impl FnMut(usize, usize) -> Scalar) -> Self {
        let cells = (0..rows * cols).map(|at| cell(at / cols, at % cols)).collect();
        Self { rows, cols, cells }
    }

    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self { rows, cols, cells: vec![Scalar::ZERO; rows * cols] }
    }

    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |row, col| f64::from(row == col).into())
    }

    pub fn row(&self, row: usize) -> &[Scalar] {
        &self.cells[row * self.cols..][..self.cols]
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.cols, self.rows, |row, col| self[(col, row)])
    }

    /// As a value of a type that fits these extents.
    pub fn into_value(self, base: Base) -> Value {
        let ty = Type::new(base, 0);
        match base {
            Base::Matrix => Value::new(ty, vec![self.rows, self.cols], self.cells),
            _ => Value::list(ty, self.cells),
        }
    }
}

impl std::ops::Index<(usize, usize)> for Matrix {
    type Output = Scalar;

    fn index(&self, (row, col): (usize, usize)) -> &Scalar {
        &self.cells[row * self.cols + col]
    }
}

impl std::ops::IndexMut<(usize, usize)> for Matrix {
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut Scalar {
        &mut self.cells[row * self.cols + col]
    }
}

impl Math {
    /// Refuses, before it starts, a computation on `inputs` that is plainly too long.
    pub fn afford(&mut self, extents: [usize; 3], inputs: &[&[Scalar]]) -> Result<()> {
        let operations = extents.into_iter().fold(1, usize::saturating_mul);
        let varies = |cells: &&[Scalar]| cells.iter().any(|cell| cell.known().is_none());
        if operations > MAX_SIZE && inputs.iter().any(varies) {
            return Err(TooLarge.into());
        }
        self.spend_in_bulk(operations)
    }

    /// The product of vectors, row vectors or matrices.
    pub fn product(&mut self, left: &Value, right: &Value) -> Result<Matrix> {
        let ((rows, inner), (right_rows, cols)) = (extents(left), extents(right));
        if inner != right_rows {
            return Err(Fault::fatal(format!(
                "cannot multiply {rows} x {inner} by {right_rows} x {cols}: the columns on the \
                 left must match the rows on the right"
            )));
        }
        element_count(&[rows, cols])?;
        self.afford([rows, inner, cols], &[left.elements(), right.elements()])?;
        let transposed = (cols > 1).then(|| Matrix::of(right).transposed());
        let columns = transposed.as_ref().map_or(right.elements(), |matrix| &matrix.cells);
        Ok(Matrix::from_fn(rows, cols, |row, col| {
            self.dot(&left.elements()[row * inner..][..inner], &columns[col * inner..][..inner])
        }))
    }

    /// LL' of a lower triangular L, symmetric by construction.
    pub fn lower_times_transpose(&mut self, lower: &Matrix) -> Matrix {
        Matrix::from_fn(lower.rows, lower.rows, |row, col| {
            let (first, second) = (row.min(col), row.max(col));
            self.dot(&lower.row(first)[..=first], &lower.row(second)[..=first])
        })
    }

    /// The lower Cholesky factor. A matrix that has none is rejected, in a message without subject.
    pub fn cholesky(&mut self, value: &Value) -> Result<Value> {
        if let Some((last, factor, path)) = &self.last_cholesky
            && last.is(value)
            && *path == self.path
        {
            return Ok(factor.clone());
        }
        let matrix = Matrix::square(value)?;
        self.require_symmetric(&matrix)?;
        let size = matrix.rows;
        self.afford([size, size, size / 6], &[&matrix.cells])?;
        let mut lower = Matrix::zeros(size, size);
        for row in 0..size {
            for col in 0..=row {
                let explained = self.dot(&lower.row(row)[..col], &lower.row(col)[..col]);
                let rest = self.sub(matrix[(row, col)], explained);
                lower[(row, col)] = if col < row {
                    self.div(rest, lower[(col, col)])
                } else {
                    let positive = self.less(0.0, rest);
                    self.expect(positive, || " is not positive definite".into())?;
                    self.sqrt(rest)
                };
            }
        }
        let factor = lower.into_value(Base::Matrix);
        self.last_cholesky = Some((value.clone(), factor.clone(), self.path));
        Ok(factor)
    }

    /// Solves LX = B, reading only the lower triangle of L.
    pub fn solve_lower(&mut self, lower: &Matrix, right: &Matrix) -> Result<Matrix> {
        expect_solvable(lower, right)?;
        self.afford([lower.rows, lower.rows / 2, right.cols], &[&lower.cells, &right.cells])?;
        let mut columns = right.transposed();
        for col in 0..right.cols {
            for row in 0..lower.rows {
                let explained = self.dot(&lower.row(row)[..row], &columns.row(col)[..row]);
                let rest = self.sub(columns[(col, row)], explained);
                columns[(col, row)] = self.div(rest, lower[(row, row)]);
            }
        }
        Ok(columns.transposed())
    }

    /// Solves AX = B.
    pub fn solve(&mut self, matrix: &Matrix, right: &Matrix) -> Result<Matrix> {
        expect_solvable(matrix, right)?;
        let size = matrix.rows;
        let mut both = Matrix::from_fn(size, size + right.cols, |row, col| {
            if col < size { matrix[(row, col)] } else { right[(row, col - size)] }
        });
        self.eliminate(&mut both)?;
        // An upper triangular system is a lower one with its rows and columns reversed.
        let flip = |index: usize| size - 1 - index;
        let lower = Matrix::from_fn(size, size, |row, col| both[(flip(row), flip(col))]);
        let right = Matrix::from_fn(size, right.cols, |row, col| both[(flip(row), size + col)]);
        let flipped = self.solve_lower(&lower, &right)?;
        Ok(Matrix::from_fn(size, right.cols, |row, col| flipped[(flip(row), col)]))
    }

    /// Numbers whose product is the determinant.
    pub fn determinant_factors(&mut self, mut matrix: Matrix) -> Result<Vec<Scalar>> {
        let sign = self.eliminate(&mut matrix)?;
        Ok((0..matrix.rows).map(|k| matrix[(k, k)]).chain([sign]).collect())
    }

    /// Gaussian elimination with partial pivoting. Gives the sign of the exchange of rows, and
    /// leaves what lies below the diagonal undefined.
    fn eliminate(&mut self, matrix: &mut Matrix) -> Result<Scalar> {
        let Matrix { rows, cols, .. } = *matrix;
        self.afford([rows, rows, cols], &[&matrix.cells])?;
        let mut sign = Scalar::ONE;
        for k in 0..rows {
            self.spend(1)?;
            for row in k + 1..rows {
                let (pivot, rival) = (self.abs(matrix[(k, k)]), self.abs(matrix[(row, k)]));
                let larger = self.less(pivot, rival);
                if larger != Scalar::ZERO {
                    for col in k..cols {
                        self.swap_if(larger, &mut matrix.cells, k * cols + col, row * cols + col);
                    }
                    let flipped = self.neg(sign);
                    sign = self.select(larger, flipped, sign);
                }
            }
            let pivot = self.select(matrix[(k, k)], matrix[(k, k)], Scalar::ONE);
            for row in k + 1..rows {
                let factor = self.div(matrix[(row, k)], pivot);
                if factor != Scalar::ZERO {
                    for col in k + 1..cols {
                        let multiple = self.binary(Binary::Mul, factor, matrix[(k, col)]);
                        matrix[(row, col)] = self.sub(matrix[(row, col)], multiple);
                    }
                }
            }
        }
        Ok(sign)
    }

    /// The eigenvalues of a symmetric matrix of data, ascending, and its eigenvectors as columns.
    pub fn eigen(&mut self, value: &Value) -> Result<(Vec<Scalar>, Matrix)> {
        let matrix = Matrix::square(value)?;
        let size = matrix.rows;
        let cells =
            all_known(&matrix.cells).ok_or_else(|| Fault::varying("an eigendecomposition"))?;
        self.require_symmetric(&matrix)?;
        self.afford([size, size, 4 * size], &[])?;
        let solvable = size > 0 && cells.iter().all(|cell| cell.is_finite());
        let matrix = nalgebra::DMatrix::from_vec(size, size, cells);
        let eigen = solvable.then(|| matrix.try_symmetric_eigen(f64::EPSILON, 100 * size));
        let eigen =
            eigen.flatten().ok_or_else(|| Fault::fatal("the matrix is empty or not finite"))?;
        let mut order: Vec<_> = (0..size).collect();
        order.sort_by(|&i, &j| eigen.eigenvalues[i].total_cmp(&eigen.eigenvalues[j]));
        let vectors =
            Matrix::from_fn(size, size, |row, col| eigen.eigenvectors[(row, order[col])].into());
        Ok((order.iter().map(|&i| eigen.eigenvalues[i].into()).collect(), vectors))
    }
}

fn expect_solvable(matrix: &Matrix, right: &Matrix) -> Result<()> {
    if matrix.rows == right.rows {
        return Ok(());
    }
    Err(Fault::fatal(format!(
        "cannot solve a system of {} equations for a right side of {}",
        matrix.rows, right.rows
    )))
}
