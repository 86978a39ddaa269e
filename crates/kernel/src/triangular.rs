//! A square root of a covariance, applied to every lane.

use std::array::from_fn;

use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use crate::math::splat;
use crate::{Lanes, Operator, Vector, level, load, store, vector_starts};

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
        stretch(self.stretches(), z, |factor| factor);
        dispatch!(level(), simd => self.apply::<_, false>(simd, z));
    }

    /// Writes L'g.
    pub fn multiply_transposed(&self, g: &Lanes, product: &mut Lanes) {
        product.as_mut_slice().fill(0.0);
        let (weights, mut spare) = (vec![1.0; g.width()], Lanes::zeros(0, 0));
        Operator::transposed(self).add_to(product, &weights, g, &mut spare);
    }

    /// Replaces x with the z that solves Lz = x.
    pub fn solve(&self, x: &mut Lanes) {
        dispatch!(level(), simd => self.apply::<_, true>(simd, x));
        stretch(self.stretches(), x, f64::recip);
    }

    #[inline(always)]
    fn apply<S: Simd, const SOLVE: bool>(&self, simd: S, lanes: &mut Lanes) {
        let (width, dimension) = (lanes.width(), self.dimension());
        for index in 0..dimension {
            // Row i needs the old rows above it to multiply, and the new ones to solve.
            let row = if SOLVE { index } else { dimension - 1 - index };
            let (above, rest) = lanes.as_mut_slice().split_at_mut(row * width);
            let mut lane = 0;
            // Four sums at a time hide the latency of the multiply-add.
            while lane + 4 * Vector::<S>::LEN <= width {
                self.apply_row::<S, SOLVE, 4>(simd, row, above, &mut rest[..width], lane);
                lane += 4 * Vector::<S>::LEN;
            }
            while lane < width {
                self.apply_row::<S, SOLVE, 1>(simd, row, above, &mut rest[..width], lane);
                lane += Vector::<S>::LEN;
            }
        }
    }

    #[inline(always)]
    fn apply_row<S: Simd, const SOLVE: bool, const VECTORS: usize>(
        &self,
        simd: S,
        row: usize,
        above: &[f64],
        values: &mut [f64],
        lane: usize,
    ) {
        let (entries, diagonal) = self.row(row);
        let mut sums = [splat(simd, 0.0); VECTORS];
        for (column, &entry) in entries.iter().enumerate() {
            let inputs = &above[column * values.len() + lane..][..VECTORS * Vector::<S>::LEN];
            for (vector, sum) in sums.iter_mut().enumerate() {
                *sum = load(simd, inputs, vector * Vector::<S>::LEN).mul_add(entry, *sum);
            }
        }
        for (vector, &sum) in sums.iter().enumerate() {
            let at = lane + vector * Vector::<S>::LEN;
            let value = load(simd, values, at);
            let result =
                if SOLVE { (value - sum) / diagonal } else { value.mul_add(diagonal, sum) };
            store(simd, result, values, at);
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
