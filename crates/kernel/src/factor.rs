//! A square root of a covariance, applied to every lane.

use std::array::from_fn;

use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use crate::math::splat;
use crate::{Lanes, Operator, Vector, level, load, store, vector_starts};

/// This many rows are solved for at once, so that each row above them is loaded once.
const BAND: usize = 4;

/// A square root L of a covariance, LL'. A triangular one has a positive diagonal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Factor {
    /// The diagonal alone.
    Diagonal(Vec<f64>),
    /// Row `i` holds its first `i + 1` entries.
    Lower(Vec<Vec<f64>>),
    /// Stretches along a few orthogonal directions, and then a diagonal. Its cost is linear.
    LowRank {
        /// What each coordinate is multiplied by, after the stretches.
        diagonal: Vec<f64>,
        /// They commute, and each is symmetric.
        stretches: Vec<Stretch>,
    },
}

/// A change of length along one direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    /// A unit vector.
    pub direction: Vec<f64>,
    /// What lengths along it are multiplied by.
    pub factor: f64,
}

impl Factor {
    /// The identity matrix.
    pub fn identity(dimension: usize) -> Self {
        Self::Diagonal(vec![1.0; dimension])
    }

    /// The number of rows.
    pub fn dimension(&self) -> usize {
        match self {
            Self::Diagonal(diagonal) | Self::LowRank { diagonal, .. } => diagonal.len(),
            Self::Lower(rows) => rows.len(),
        }
    }

    /// What is applied before the triangular part.
    pub fn stretches(&self) -> &[Stretch] {
        if let Self::LowRank { stretches, .. } = self { stretches } else { &[] }
    }

    /// Of the triangular part: the entries of a row before the diagonal (none if it has only zeros),
    /// and the diagonal one.
    #[inline(always)]
    pub fn row(&self, row: usize) -> (&[f64], f64) {
        match self {
            Self::Diagonal(diagonal) | Self::LowRank { diagonal, .. } => (&[], diagonal[row]),
            Self::Lower(rows) => (&rows[row][..row], rows[row][row]),
        }
    }

    /// Replaces z with Lz.
    pub fn multiply(&self, z: &mut Lanes) {
        let input = std::mem::replace(z, Lanes::zeros(z.rows(), z.chains()));
        Operator::of(self).add_to(z, &vec![1.0; input.width()], &input, &mut Lanes::zeros(0, 0));
    }

    /// Writes L'g.
    pub fn multiply_transposed(&self, g: &Lanes, product: &mut Lanes) {
        product.as_mut_slice().fill(0.0);
        let (weights, mut spare) = (vec![1.0; g.width()], Lanes::zeros(0, 0));
        Operator::transposed(self).add_to(product, &weights, g, &mut spare);
    }

    /// Replaces x with the z that solves Lz = x.
    pub fn solve(&self, x: &mut Lanes) {
        dispatch!(level(), simd => self.solve_at(simd, x));
        stretch(self.stretches(), x, f64::recip);
    }

    #[inline(always)]
    fn solve_at<S: Simd>(&self, simd: S, lanes: &mut Lanes) {
        let (width, length) = (lanes.width(), Vector::<S>::LEN);
        let values = lanes.as_mut_slice();
        for top in (0..self.dimension()).step_by(BAND) {
            let mut lane = 0;
            while lane + 2 * length <= width {
                self.solve_band::<S, 2>(simd, top, &mut values[lane..], width);
                lane += 2 * length;
            }
            if lane < width {
                self.solve_band::<S, 1>(simd, top, &mut values[lane..], width);
            }
        }
    }

    /// Solves the first lanes of a band of rows, given those above it. Rows start `width` apart.
    #[inline(always)]
    fn solve_band<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        top: usize,
        values: &mut [f64],
        width: usize,
    ) {
        let (length, last) = (Vector::<S>::LEN, self.dimension() - 1);
        // A short band repeats its last row.
        let rows: [_; BAND] = from_fn(|at| self.row(last.min(top + at)));
        let above = rows[0].0.len();
        let [a, b, c, d] = rows.map(|(entries, _)| &entries[..above]);
        let mut sums = [[splat(simd, 0.0); VECTORS]; BAND];
        for (column, (((&a, &b), &c), &d)) in a.iter().zip(b).zip(c).zip(d).enumerate() {
            let solved = &values[column * width..][..VECTORS * length];
            for vector in 0..VECTORS {
                let value = load(simd, solved, vector * length);
                for (sums, entry) in sums.iter_mut().zip([a, b, c, d]) {
                    sums[vector] = value.mul_add(entry, sums[vector]);
                }
            }
        }
        for (at, (entries, diagonal)) in rows.into_iter().enumerate() {
            if top + at > last {
                break;
            }
            for (vector, mut sum) in sums[at].into_iter().enumerate() {
                let place = |row: usize| row * width + vector * length;
                for (column, &entry) in entries.iter().enumerate().skip(above) {
                    sum = load(simd, values, place(column)).mul_add(entry, sum);
                }
                let solved = (load(simd, values, place(top + at)) - sum) / diagonal;
                store(simd, solved, values, place(top + at));
            }
        }
    }
}

/// Applies each stretch, with a function of its factor in place of that.
pub(crate) fn stretch(stretches: &[Stretch], lanes: &mut Lanes, factor: fn(f64) -> f64) {
    for some in stretches.chunks(4) {
        // A short chunk repeats its last direction, to no effect.
        let directions = from_fn(|at| &some[at.min(some.len() - 1)].direction[..]);
        let gains = from_fn(|at| some.get(at).map_or(0.0, |each| factor(each.factor) - 1.0));
        dispatch!(level(), simd => add_components(simd, directions, gains, lanes));
    }
}

/// Adds to each lane its component along each direction, times that direction's gain.
#[inline(always)]
fn add_components<S: Simd>(simd: S, directions: [&[f64]; 4], gains: [f64; 4], lanes: &mut Lanes) {
    let [a, b, c, d] = directions;
    let entries = || a.iter().zip(b).zip(c).zip(d).map(|(((&a, &b), &c), &d)| [a, b, c, d]);
    for lane in vector_starts(simd, lanes.width()) {
        let mut sums = [splat(simd, 0.0); 4];
        for (row, entries) in lanes.iter_rows().zip(entries()) {
            let value = load(simd, row, lane);
            for at in 0..4 {
                sums[at] = value.mul_add(entries[at], sums[at]);
            }
        }
        for at in 0..4 {
            sums[at] *= gains[at];
        }
        for (row, entries) in lanes.iter_rows_mut().zip(entries()) {
            let mut value = load(simd, row, lane);
            for at in 0..4 {
                value = sums[at].mul_add(entries[at], value);
            }
            store(simd, value, row, lane);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn solving_undoes_multiplying_at_every_size() {
        let wave = |at: usize| libm::sin((at * at) as f64);
        for (dimension, chains) in [(1, 1), (3, 8), (4, 24), (9, 33), (14, 16)] {
            let row = |i| (0..=i).map(|j| if i == j { 2.0 } else { wave(7 * i + j) }).collect();
            let factor = Factor::Lower((0..dimension).map(row).collect());
            let mut z = Lanes::zeros(dimension, chains);
            z.as_mut_slice().iter_mut().enumerate().for_each(|(at, z)| *z = wave(at));
            let mut x = z.clone();
            factor.multiply(&mut x);
            assert_eq!(x.row(0)[1], 2.0 * z.row(0)[1]);
            factor.solve(&mut x);
            assert!(x.as_slice().iter().zip(z.as_slice()).all(|(x, z)| (x - z).abs() < 1e-13));
        }
    }
}
