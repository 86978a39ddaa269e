//! A normal approximation to a target.

use std::ops::Range;

use manychain_kernel::Lanes;
use manychain_kernel::factor::{Factor, Stretch};
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

/// A normal distribution on the unconstrained scale.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaussian {
    /// Its mean.
    pub centre: Vec<f64>,
    /// A square root of its covariance.
    pub factor: Factor,
}

impl Gaussian {
    /// The standard normal.
    pub fn standard(dimension: usize) -> Self {
        Self { centre: vec![0.0; dimension], factor: Factor::identity(dimension) }
    }

    /// The standard deviation of one coordinate.
    pub fn sd(&self, coordinate: usize) -> f64 {
        let (entries, diagonal) = self.factor.row(coordinate);
        let gain = |Stretch { direction, factor }: &Stretch| {
            (factor * factor - 1.0) * direction[coordinate] * direction[coordinate]
        };
        let stretched = (1.0 + self.factor.stretches().iter().map(gain).sum::<f64>()).sqrt();
        entries.iter().fold(diagonal * stretched, |norm, &entry| libm::hypot(norm, entry))
    }

    /// Replaces each x with the z for which x = centre + Lz.
    pub(crate) fn whiten(&self, points: &mut Lanes) {
        for (row, centre) in points.iter_rows_mut().zip(&self.centre) {
            row.iter_mut().for_each(|x| *x -= centre);
        }
        self.factor.solve(points);
    }

    /// Replaces each z with centre + `spread` Lz.
    pub(crate) fn place(&self, spread: f64, points: &mut Lanes) {
        self.factor.multiply(points);
        for (row, centre) in points.iter_rows_mut().zip(&self.centre) {
            row.iter_mut().for_each(|x| *x = centre + spread * *x);
        }
    }

    /// In each lane, the line on which all coordinates follow one of `coordinates`: how far each
    /// moves on average when that one moves by its standard deviation.
    pub(crate) fn ridges(&self, coordinates: Range<usize>) -> Lanes {
        let mut units = Lanes::zeros(self.centre.len(), coordinates.len());
        let mut ridges = units.clone();
        coordinates.enumerate().for_each(|(lane, at)| units.row_mut(at)[lane] = 1.0 / self.sd(at));
        self.factor.multiply_transposed(&units, &mut ridges);
        self.factor.multiply(&mut ridges);
        ridges
    }

    /// The same means and standard deviations, with no correlation.
    pub fn diagonal(&self) -> Self {
        let sds = (0..self.centre.len()).map(|coordinate| self.sd(coordinate)).collect();
        Self { centre: self.centre.clone(), factor: Factor::Diagonal(sds) }
    }

    /// The largest standard deviation of another normal, in any direction, in units of this one's.
    pub fn widest_spread(&self, other: &Self) -> f64 {
        self.basis().solve_lower_triangular_unchecked(&other.basis()).singular_values().max()
    }

    /// The root mean square of another normal's standard deviations, in units of this one's.
    pub fn relative_size(&self, other: &Self) -> f64 {
        let whitened = self.basis().solve_lower_triangular_unchecked(&other.basis());
        whitened.norm() / (self.centre.len() as f64).sqrt()
    }

    /// The same distribution, with the zeros of a diagonal factor written out.
    pub(crate) fn dense(&self) -> Self {
        Self::from_lower(self.centre.clone(), &self.basis())
    }

    pub(crate) fn from_lower(centre: Vec<f64>, lower: &DMatrix<f64>) -> Self {
        // Negating a column leaves LL' as it is.
        let row = |i| (0..=i).map(|j| lower[(i, j)] * lower[(j, j)].signum()).collect();
        Self { factor: Factor::Lower((0..centre.len()).map(row).collect()), centre }
    }

    /// The normal with covariance BB', for any invertible B. If B' = QR then BB' = R'R, which
    /// gives the Cholesky factor without squaring the condition number.
    pub(crate) fn from_basis(centre: Vec<f64>, basis: &DMatrix<f64>) -> Self {
        Self::from_lower(centre, &basis.transpose().qr().unpack_r().transpose())
    }

    /// The Cholesky factor of the covariance, as a full matrix.
    pub(crate) fn basis(&self) -> DMatrix<f64> {
        let dimension = self.centre.len();
        let mut basis = DMatrix::from_fn(dimension, dimension, |i, j| {
            let (entries, diagonal) = self.factor.row(i);
            if i == j { diagonal } else { entries.get(j).copied().unwrap_or(0.0) }
        });
        for Stretch { direction, factor } in self.factor.stretches() {
            let direction = DVector::from_column_slice(direction);
            basis += &basis * &direction * (factor - 1.0) * direction.transpose();
        }
        match self.factor.stretches() {
            [] => basis,
            _ => Self::from_basis(self.centre.clone(), &basis).basis(),
        }
    }

    /// The coordinate in which a point is the most standard deviations from the centre.
    pub(crate) fn furthest_coordinate(&self, point: impl Iterator<Item = f64>) -> usize {
        let distances =
            point.enumerate().map(|(i, x)| (i, (x - self.centre[i]).abs() / self.sd(i)));
        distances.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(i, _)| i)
    }

    /// The logarithm of the factor's determinant.
    pub(crate) fn log_volume(&self) -> f64 {
        let diagonal = (0..self.centre.len()).map(|row| self.factor.row(row).1);
        diagonal.chain(self.factor.stretches().iter().map(|each| each.factor)).map(libm::log).sum()
    }

    /// The squared Mahalanobis distance of a point from the centre.
    pub(crate) fn squared_distance(&self, point: &[f64]) -> f64 {
        let mut lanes = Lanes::from_points(&[&point[..self.centre.len()]]);
        self.whiten(&mut lanes);
        lanes.lane(0).map(|z| z * z).sum()
    }
}
