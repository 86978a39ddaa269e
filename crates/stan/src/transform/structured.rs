//! The transforms of vectors and matrices whose elements constrain one another.

use std::f64::consts::LN_2;

use manychain_stan_syntax::ast::Structure::{self, *};
use manychain_tape::Unary;

use crate::fault::{Fault, Result};
use crate::math::Math;
use crate::math::matrix::Matrix;
use crate::value::{Scalar, shape};

pub(super) fn extents(dims: &[usize]) -> (usize, usize) {
    (dims[0], dims.get(1).copied().unwrap_or(1))
}

/// How many coordinates one vector or matrix takes.
pub(super) fn coordinates(structure: Structure, dims: &[usize]) -> Result<usize> {
    let (rows, cols) = extents(dims);
    let count = match structure {
        Ordered | PositiveOrdered => Some(rows),
        UnitVector => (rows > 0).then_some(rows),
        Simplex | SumToZeroVector | ColumnStochasticMatrix => {
            rows.checked_sub(1).map(|free| free * cols)
        }
        RowStochasticMatrix => cols.checked_sub(1).map(|free| rows * free),
        SumToZeroMatrix => (rows > 0 && cols > 0).then(|| (rows - 1) * (cols - 1)),
        CholeskyFactorCorr | CorrMatrix => Some(rows * rows.saturating_sub(1) / 2),
        CholeskyFactorCov | CovMatrix => {
            rows.checked_sub(cols).map(|extra| cols * (cols + 1) / 2 + extra * cols)
        }
    };
    count.ok_or_else(|| {
        Fault::fatal(format!(" has size {}, which no {structure} can have", shape(dims))).unnamed()
    })
}

pub(super) fn by_column((rows, cols): (usize, usize)) -> Vec<(usize, usize)> {
    (0..cols).flat_map(|col| (0..rows).map(move |row| (row, col))).collect()
}

/// The place in one vector or matrix that goes with each of its coordinates.
pub(super) fn places(structure: Structure, dims: &[usize]) -> Vec<(usize, usize)> {
    let (rows, cols) = extents(dims);
    match structure {
        Ordered | PositiveOrdered | UnitVector => by_column((rows, cols)),
        Simplex | SumToZeroVector | ColumnStochasticMatrix => by_column((rows - 1, cols)),
        RowStochasticMatrix => by_column((rows, cols - 1)),
        SumToZeroMatrix => by_column((rows - 1, cols - 1)),
        CholeskyFactorCorr | CorrMatrix => correlation_places(structure, rows),
        CholeskyFactorCov | CovMatrix => covariance_places(rows, cols).collect(),
    }
}

/// The places below the diagonal, in the order in which a correlation matrix's coordinates fill them.
pub(super) fn correlation_places(structure: Structure, size: usize) -> Vec<(usize, usize)> {
    let mut places: Vec<_> =
        (0..size).flat_map(|row| (0..row).map(move |col| (row, col))).collect();
    if structure == CorrMatrix {
        places.sort_by_key(|&(row, col)| (col, row));
    }
    places
}

/// The places on and below the diagonal, in the order of a covariance matrix's coordinates.
pub(super) fn covariance_places(rows: usize, cols: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |row| (0..cols.min(row + 1)).map(move |col| (row, col)))
}

/// The elements of one vector or matrix, row by row.
pub(super) fn constrain(
    math: &mut Math,
    structure: Structure,
    dims: &[usize],
    u: &[Scalar],
    jacobian: &mut Vec<Scalar>,
) -> Result<Vec<Scalar>> {
    let (rows, cols) = extents(dims);
    let by_column = |rows, cols| Matrix { rows: cols, cols: rows, cells: u.to_vec() };
    if matches!(structure, CorrMatrix | CovMatrix) {
        math.afford([rows, rows, rows / 2], &[u])?;
    }
    Ok(match structure {
        Ordered | PositiveOrdered => ordered(math, u, structure == PositiveOrdered, jacobian),
        UnitVector => {
            // The length is left over, and a standard normal density keeps it proper.
            let square = math.dot(u, u);
            math.require(square, || {
                "a unit vector has no direction where its coordinates are all 0".into()
            })?;
            jacobian.push(math.mul(-0.5, square));
            let length = math.sqrt(square);
            u.iter().map(|&u| math.div(u, length)).collect()
        }
        SumToZeroVector => sum_to_zero(math, u),
        Simplex => simplex(math, u, jacobian),
        ColumnStochasticMatrix => {
            widen(&by_column(rows - 1, cols), |u| simplex(math, u, jacobian)).transposed().cells
        }
        RowStochasticMatrix => {
            widen(&by_column(rows, cols - 1).transposed(), |u| simplex(math, u, jacobian)).cells
        }
        SumToZeroMatrix => {
            // Along each axis, Stan puts the first element of the vector's transform last.
            let mut rotated = |u: &[Scalar]| {
                let mut x = sum_to_zero(math, u);
                x.rotate_left(1);
                x
            };
            let columns = widen(&by_column(rows - 1, cols - 1), &mut rotated);
            widen(&columns.transposed(), rotated).cells
        }
        CholeskyFactorCorr => correlation_factor(math, structure, rows, u, jacobian).cells,
        CorrMatrix => {
            let factor = correlation_factor(math, structure, rows, u, jacobian);
            let mut matrix = math.lower_times_transpose(&factor);
            (0..rows).for_each(|k| matrix[(k, k)] = Scalar::ONE);
            matrix.cells
        }
        CholeskyFactorCov | CovMatrix => {
            let mut factor = Matrix::zeros(rows, cols);
            for ((row, col), &u) in covariance_places(rows, cols).zip(u) {
                factor[(row, col)] = if row == col { math.exp(u) } else { u };
                if row == col && structure == CovMatrix {
                    jacobian.extend([LN_2.into(), math.mul(rows - row + 1, u)]);
                } else if row == col {
                    jacobian.push(u);
                }
            }
            if structure == CovMatrix { math.lower_times_transpose(&factor) } else { factor }.cells
        }
    })
}

/// Maps each row to one that is longer by one.
fn widen(matrix: &Matrix, mut map: impl FnMut(&[Scalar]) -> Vec<Scalar>) -> Matrix {
    let cells = (0..matrix.rows).flat_map(|row| map(matrix.row(row))).collect();
    Matrix { rows: matrix.rows, cols: matrix.cols + 1, cells }
}

fn ordered(
    math: &mut Math,
    u: &[Scalar],
    is_positive: bool,
    jacobian: &mut Vec<Scalar>,
) -> Vec<Scalar> {
    let mut last = Scalar::ZERO;
    let next = |(at, &u)| {
        let step = if at == 0 && !is_positive {
            u
        } else {
            jacobian.push(u);
            math.exp(u)
        };
        last = math.add(last, step);
        last
    };
    u.iter().enumerate().map(next).collect()
}

/// The image under Helmert's orthonormal basis of the vectors that sum to zero.
fn sum_to_zero(math: &mut Math, u: &[Scalar]) -> Vec<Scalar> {
    let mut x = vec![Scalar::ZERO; u.len() + 1];
    let mut later = Scalar::ZERO;
    for n in (1..=u.len()).rev() {
        let weight = math.mul(u[n - 1], 1.0 / ((n * (n + 1)) as f64).sqrt());
        let own = math.mul(weight, n);
        x[n] = math.sub(later, own);
        later = math.add(later, weight);
    }
    x[0] = later;
    x
}

/// The softmax of a vector z that sums to zero. The log Jacobian is sum(ln x) + ln(K) / 2, in which
/// sum(ln x) is -K log_sum_exp(z).
fn simplex(math: &mut Math, u: &[Scalar], jacobian: &mut Vec<Scalar>) -> Vec<Scalar> {
    let z = sum_to_zero(math, u);
    let (size, log_total) = (z.len() as f64, math.log_sum_exp(&z));
    jacobian.extend([math.mul(-size, log_total), (0.5 * libm::log(size)).into()]);
    let share = |z| {
        let log_share = math.sub(z, log_total);
        math.exp(log_share)
    };
    z.into_iter().map(share).collect()
}

/// Each coordinate's tanh is a partial correlation: the share that its element takes of the length
/// left in its row (Lewandowski, Kurowicka and Joe, 2009).
fn correlation_factor(
    math: &mut Math,
    structure: Structure,
    size: usize,
    u: &[Scalar],
    jacobian: &mut Vec<Scalar>,
) -> Matrix {
    // The diagonal holds what is left of each row.
    let mut factor = Matrix::identity(size);
    for ((row, col), &u) in correlation_places(structure, size).into_iter().zip(u) {
        let twice = math.add(u, u);
        let (shifted, softplus) = (math.add(u, LN_2), math.unary(Unary::Log1pExp, twice));
        let log_sech = math.sub(shifted, softplus);
        // tanh has slope sech^2, and each later element that sech scales adds one more power.
        let power = if structure == CorrMatrix { size - col } else { row - col + 1 };
        jacobian.push(math.mul(power, log_sech));
        let (tanh, sech) = (math.unary(Unary::Tanh, u), math.exp(log_sech));
        factor[(row, col)] = math.mul(factor[(row, row)], tanh);
        factor[(row, row)] = math.mul(factor[(row, row)], sech);
    }
    factor
}
