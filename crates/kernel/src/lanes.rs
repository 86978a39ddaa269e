//! A matrix with one column for each chain.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;

/// Rows are padded to a multiple of this many lanes: one AVX-512 vector.
pub const LANE_GROUP: usize = 8;

/// The native vector of `f64` at level `S`.
pub type Vector<S> = <S as Simd>::f64s;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
struct Group([f64; LANE_GROUP]);

/// Values for a block of chains: row `i` holds the `i`th value of every chain.
///
/// Rows are [`width`](Self::width) long. Lanes from [`chains`](Self::chains) on are padding:
/// compute on them or skip them, as is convenient, since their results are ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Lanes {
    groups: Vec<Group>,
    rows: usize,
    chains: usize,
}

impl Lanes {
    /// `rows` zeros for each of `chains` chains.
    pub fn zeros(rows: usize, chains: usize) -> Self {
        Self { groups: vec![Group::zeroed(); rows * chains.div_ceil(LANE_GROUP)], rows, chains }
    }

    /// One lane for each point. The padding repeats the last point.
    pub fn from_points<P: AsRef<[f64]>>(points: &[P]) -> Self {
        let rows = points.first().map_or(0, |point| point.as_ref().len());
        let mut lanes = Self::zeros(rows, points.len());
        for lane in 0..lanes.width() {
            lanes.set_lane(lane, points[lane.min(points.len() - 1)].as_ref());
        }
        lanes
    }

    /// Changes the shape and keeps the memory. At the same width, the rows that stay keep their values;
    /// the others are arbitrary.
    #[inline]
    pub fn reshape(&mut self, rows: usize, chains: usize) {
        self.groups.resize(rows * chains.div_ceil(LANE_GROUP), Group::zeroed());
        (self.rows, self.chains) = (rows, chains);
    }

    /// The number of values for each chain.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of lanes that hold a chain.
    #[inline]
    pub fn chains(&self) -> usize {
        self.chains
    }

    /// The length of a row, padding included.
    #[inline]
    pub fn width(&self) -> usize {
        self.chains.next_multiple_of(LANE_GROUP)
    }

    /// All rows, one after another.
    #[inline]
    pub fn as_slice(&self) -> &[f64] {
        bytemuck::must_cast_slice(&self.groups)
    }

    /// All rows, one after another.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        bytemuck::must_cast_slice_mut(&mut self.groups)
    }

    /// Value `row` of every chain.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.as_slice()[row * self.width()..][..self.width()]
    }

    /// Value `row` of every chain.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        let width = self.width();
        &mut self.as_mut_slice()[row * width..][..width]
    }

    /// The rows in order.
    #[inline]
    pub fn iter_rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.as_slice().chunks_exact(self.width())
    }

    /// The rows in order.
    #[inline]
    pub fn iter_rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f64> {
        let width = self.width();
        self.as_mut_slice().chunks_exact_mut(width)
    }

    /// The values of one chain.
    #[inline]
    pub fn lane(&self, lane: usize) -> impl Iterator<Item = f64> + '_ {
        self.iter_rows().map(move |row| row[lane])
    }

    /// Overwrites the values of one chain.
    #[inline]
    pub fn set_lane(&mut self, lane: usize, values: &[f64]) {
        for (row, &value) in self.iter_rows_mut().zip(values) {
            row[lane] = value;
        }
    }
}

/// One value for each lane of a block, padding included. Unlike a `Vec`, it starts on a cache line,
/// so that no vector straddles two.
#[derive(Clone, Debug, PartialEq)]
pub struct Row(Vec<Group>);

impl Row {
    /// `value` in each lane of a block of `chains`.
    pub fn filled(chains: usize, value: f64) -> Self {
        Self(vec![Group([value; LANE_GROUP]); chains.div_ceil(LANE_GROUP)])
    }
}

/// The padding is zero.
impl FromIterator<f64> for Row {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let values = Vec::from_iter(values);
        let mut row = Self::filled(values.len(), 0.0);
        row[..values.len()].copy_from_slice(&values);
        row
    }
}

impl Deref for Row {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        bytemuck::must_cast_slice(&self.0)
    }
}

impl DerefMut for Row {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::must_cast_slice_mut(&mut self.0)
    }
}

/// A row in groups of known length, within which no index needs checking.
#[inline(always)]
pub fn groups(row: &[f64]) -> std::slice::Iter<'_, [f64; LANE_GROUP]> {
    row.as_chunks().0.iter()
}

/// As [`groups`], to write.
#[inline(always)]
pub fn groups_mut(row: &mut [f64]) -> std::slice::IterMut<'_, [f64; LANE_GROUP]> {
    row.as_chunks_mut().0.iter_mut()
}

/// The first lane of each native vector in a row of `width` lanes.
#[inline(always)]
pub fn vector_starts<S: Simd>(_: S, width: usize) -> impl Iterator<Item = usize> {
    (0..width / Vector::<S>::LEN).map(|vector| vector * Vector::<S>::LEN)
}

/// The vector that starts at `values[at]`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64], at: usize) -> Vector<S> {
    Vector::<S>::from_slice(simd, &values[at..at + Vector::<S>::LEN])
}

/// Writes a vector from `values[at]` on.
#[inline(always)]
pub fn store<S: Simd>(_: S, vector: Vector<S>, values: &mut [f64], at: usize) {
    vector.store_slice(&mut values[at..at + Vector::<S>::LEN]);
}
