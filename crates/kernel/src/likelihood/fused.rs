//! The loop that serves every family: predictors, terms and gradient, a tile at a time.

use std::iter::repeat;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::tiles::{BATCH, Strip, Tiles, batch_starts, multiply, place};
use crate::math::{Exponential, ln, splat};
use crate::special::Tangent;
use crate::{Lanes, Vector, load, store};

/// Terms that multiply take one logarithm for this many tiles.
const TILES_PER_LOG: usize = 8;

/// The rows of the sums that a segment adds to. A density alone has only the first.
pub(super) const VALUE: usize = 0;
pub(super) const DISPERSION_SLOPE: usize = 1;
pub(super) const FIRST_SLOPE: usize = 2;

/// One row's share of a log-likelihood.
///
/// Each row has `FIELDS` numbers besides its columns. The first is where its predictor starts: the
/// predictor is that plus the columns times the coefficients' shift from their reference.
pub(super) trait Term<const FIELDS: usize> {
    /// The fields of a row that adds nothing.
    const PADDING: [f64; FIELDS];
    /// The vector operations in [`add`](Self::add), without those for the gradient.
    const OPERATIONS: u64;
    /// The power to which the likelihood raises [`Sums::product`].
    const PRODUCT_POWER: f64 = 0.0;

    /// What every row needs of the dispersion, given its logarithm.
    #[inline(always)]
    fn dispersion<S: Simd>(_: S, log: Vector<S>) -> Dispersion<S> {
        Dispersion::from_log(log)
    }

    /// The number from -708 to 710 whose exponential the term needs, if any. The loop takes those of
    /// a whole batch in step. What becomes of a NaN here does not matter.
    #[inline(always)]
    fn exponent<S: Simd>(
        _: S,
        predictor: Vector<S>,
        _: [f64; FIELDS],
        _: &Dispersion<S>,
    ) -> Vector<S> {
        predictor
    }

    /// Adds the term to `sums`, and returns its derivative in the predictor.
    fn add<S: Simd>(
        simd: S,
        predictor: Vector<S>,
        exponential: Exponential<S>,
        fields: [f64; FIELDS],
        dispersion: &Dispersion<S>,
        sums: &mut Sums<S>,
    ) -> Vector<S>;
}

/// Functions of the dispersion parameter. A term sets those that it reads.
#[derive(Clone, Copy)]
pub(super) struct Dispersion<S: Simd> {
    pub log: Vector<S>,
    pub scale: Vector<S>,
    pub stirling: Tangent<S>,
}

impl<S: Simd> Dispersion<S> {
    /// With only `log` set.
    #[inline(always)]
    pub fn from_log(log: Vector<S>) -> Self {
        Self { log, scale: log, stirling: Tangent { value: log, slope: log } }
    }
}

/// The log-likelihood of a run of rows is `value` plus a multiple of ln(`product`).
#[derive(Clone, Copy)]
pub(super) struct Sums<S: Simd> {
    pub value: Vector<S>,
    pub product: Vector<S>,
    /// The derivative in the logarithm of the dispersion.
    pub dispersion_slope: Vector<S>,
}

/// A row, ready for a [`Term`].
pub(super) struct Row<const FIELDS: usize> {
    pub fields: [f64; FIELDS],
    /// Multiplies its columns, so that successes and failures can change places.
    pub sign: f64,
    /// What its term leaves out of the log-likelihood.
    pub constant: f64,
}

/// Where to evaluate.
pub(super) struct Query<'a> {
    pub level: Level,
    /// The coefficients, then the logarithm of the dispersion, if any.
    pub points: &'a Lanes,
    pub reference: &'a [f64],
}

/// Adds a segment's share to rows of sums as wide as the query.
type Kernel = fn(&Segment, &Query, &mut [f64]);

/// Packed rows that share a [`Term`].
#[derive(Debug)]
pub(super) struct Segment {
    tiles: Tiles<f64>,
    /// The coefficients of the columns that it holds. The others are zero in its rows.
    pub columns: Vec<usize>,
    pub density: Kernel,
    pub gradient: Kernel,
    /// The sum of the rows' constants.
    pub constant: f64,
    /// For the density of one lane.
    pub operations: u64,
}

impl Segment {
    /// Packs the rows at `indices` of those `columns` that are `present`.
    pub fn new<T: Term<FIELDS>, const FIELDS: usize>(
        columns: &[Vec<f64>],
        present: Vec<usize>,
        indices: &[usize],
        prepare: impl Fn(usize) -> Row<FIELDS>,
    ) -> Self {
        let rows: Vec<_> = indices.iter().map(|&index| prepare(index)).collect();
        let mut tiles = Tiles::zeros(rows.len(), FIELDS + present.len());
        for (field, padding) in T::PADDING.into_iter().enumerate() {
            tiles.set(field, rows.iter().map(|row| row.fields[field]).chain(repeat(padding)));
        }
        for (at, column) in present.iter().map(|&at| &columns[at]).enumerate() {
            tiles.set(
                FIELDS + at,
                rows.iter().zip(indices).map(|(row, &index)| row.sign * column[index]),
            );
        }
        Self {
            tiles,

            density: Self::add::<T, FIELDS, false>,
            gradient: Self::add::<T, FIELDS, true>,
            constant: rows.iter().map(|row| row.constant).sum(),
            operations: rows.len() as u64 * (present.len() as u64 + T::OPERATIONS),
            columns: present,
        }
    }

    fn add<T: Term<FIELDS>, const FIELDS: usize, const GRADIENT: bool>(
        &self,
        query: &Query,
        sums: &mut [f64],
    ) {
        dispatch!(query.level, simd => self.add_at::<_, T, FIELDS, GRADIENT>(simd, query, sums));
    }

    #[inline(always)]
    fn add_at<S: Simd, T: Term<FIELDS>, const FIELDS: usize, const GRADIENT: bool>(
        &self,
        simd: S,
        query: &Query,
        sums: &mut [f64],
    ) {
        let width = query.points.width();
        let paired = width - width % (2 * Vector::<S>::LEN);
        self.add_panels::<S, T, FIELDS, GRADIENT, 2>(simd, query, 0..paired, sums);
        if const { Vector::<S>::LEN == crate::LANE_GROUP } && paired < width {
            self.add_panels::<S, T, FIELDS, GRADIENT, 1>(simd, query, paired..width, sums);
        }
    }

    /// Takes `lanes` in panels of `VECTORS` vectors. Each lane meets the rows in the same order
    /// however many that is.
    #[inline(always)]
    fn add_panels<
        S: Simd,
        T: Term<FIELDS>,
        const FIELDS: usize,
        const GRADIENT: bool,
        const VECTORS: usize,
    >(
        &self,
        simd: S,
        Query { points, reference, .. }: &Query,
        lanes: Range<usize>,
        out: &mut [f64],
    ) {
        let (zero, length) = (splat(simd, 0.0), Vector::<S>::LEN);
        let empty = Sums { value: zero, product: splat(simd, 1.0), dispersion_slope: zero };
        let mut scratch = vec![[zero; VECTORS]; self.columns.len() * (1 + usize::from(GRADIENT))];
        let (shifts, gradient) = scratch.split_at_mut(self.columns.len());
        for first_lane in lanes.step_by(VECTORS * length) {
            let mut dispersions = [T::dispersion(simd, zero); VECTORS];
            for vector in 0..VECTORS {
                let lane = first_lane + vector * length;
                for (&column, shift) in self.columns.iter().zip(shifts.iter_mut()) {
                    shift[vector] = load(simd, points.row(column), lane) - reference[column];
                }
                if points.rows() > reference.len() {
                    let log = load(simd, points.row(reference.len()), lane);
                    dispersions[vector] = T::dispersion(simd, log);
                }
            }
            gradient.fill([zero; VECTORS]);
            let mut totals = [empty; VECTORS];
            for run in self.tiles.runs(TILES_PER_LOG, FIELDS) {
                let mut sums = [empty; VECTORS];
                for (fields, columns) in run {
                    for first in batch_starts::<VECTORS>() {
                        let mut predictors = [zero; BATCH];
                        for (at, start) in predictors.iter_mut().enumerate() {
                            *start = splat(simd, fields[0][first + place::<VECTORS>(at).0]);
                        }
                        predictors = multiply(columns, first, shifts, predictors);
                        let slopes = add_terms::<S, T, FIELDS, VECTORS>(
                            simd,
                            predictors,
                            fields,
                            first,
                            &dispersions,
                            &mut sums,
                        );
                        if GRADIENT {
                            multiply_transposed(columns, first, slopes, gradient);
                        }
                    }
                }
                for (total, sums) in totals.iter_mut().zip(sums) {
                    total.value += sums.value;
                    total.dispersion_slope += sums.dispersion_slope;
                    if T::PRODUCT_POWER != 0.0 {
                        total.value += ln(simd, sums.product) * T::PRODUCT_POWER;
                    }
                }
            }
            for (vector, total) in totals.iter().enumerate() {
                let at = |row| row * points.width() + first_lane + vector * length;
                accumulate(simd, total.value, out, at(VALUE));
                if GRADIENT {
                    accumulate(simd, total.dispersion_slope, out, at(DISPERSION_SLOPE));
                    for (column, slopes) in self.columns.iter().zip(gradient.iter()) {
                        accumulate(simd, slopes[vector], out, at(FIRST_SLOPE + column));
                    }
                }
            }
        }
    }
}

/// Adds the terms of a batch, whose rows start at `first`, and returns their slopes.
#[inline(always)]
fn add_terms<S: Simd, T: Term<FIELDS>, const FIELDS: usize, const VECTORS: usize>(
    simd: S,
    mut batch: [Vector<S>; BATCH],
    strips: &[Strip<f64>],
    first: usize,
    dispersions: &[Dispersion<S>; VECTORS],
    sums: &mut [Sums<S>; VECTORS],
) -> [Vector<S>; BATCH] {
    let fields = |row: usize| std::array::from_fn(|field| strips[field][first + row]);
    let mut exponents = batch;
    for (at, value) in exponents.iter_mut().enumerate() {
        let (row, vector) = place::<VECTORS>(at);
        *value = T::exponent(simd, *value, fields(row), &dispersions[vector]);
    }
    let exponentials = Exponential::of_each(simd, exponents);
    for (at, value) in batch.iter_mut().enumerate() {
        let (row, vector) = place::<VECTORS>(at);
        *value = T::add(
            simd,
            *value,
            exponentials[at],
            fields(row),
            &dispersions[vector],
            &mut sums[vector],
        );
    }
    batch
}

/// Adds each column's products with the `slopes` of a batch, whose rows start at `first`.
#[inline(always)]
fn multiply_transposed<S: Simd, F: SimdFloat<S>, const VECTORS: usize>(
    columns: &[Strip<F::Element>],
    first: usize,
    slopes: [F; BATCH],
    gradient: &mut [[F; VECTORS]],
) {
    for (strip, sums) in columns.iter().zip(gradient) {
        let mut updated = *sums;
        for (at, slope) in slopes.iter().enumerate() {
            let (row, vector) = place::<VECTORS>(at);
            updated[vector] = slope.mul_add(strip[first + row], updated[vector]);
        }
        *sums = updated;
    }
}

/// Adds a vector to `sums`, from `at` on.
#[inline(always)]
pub(super) fn accumulate<S: Simd>(simd: S, vector: Vector<S>, sums: &mut [f64], at: usize) {
    store(simd, load(simd, sums, at) + vector, sums, at);
}

#[cfg(test)]
mod tests {
    use super::super::logit::SingleLogit;
    use super::*;

    /// Only AVX-512 takes one vector at a time, and a machine without it must still test that.
    #[test]
    fn both_tilings_give_the_same_bits() {
        let wave = |length, rate: f64| {
            Vec::from_iter((0..length).map(|at| libm::sin(f64::from(at) * rate)))
        };
        let columns: Vec<Vec<f64>> = vec![wave(150, 0.7), wave(150, 1.9)];
        let prepare = |row| Row { fields: [0.01 * row as f64], sign: 1.0, constant: 0.0 };
        let segment =
            Segment::new::<SingleLogit, 1>(&columns, vec![0, 1], &Vec::from_iter(0..150), prepare);
        let points = Lanes::from_points(&Vec::from_iter(wave(32, 2.3).chunks(2)));
        let query = Query { level: crate::level(), points: &points, reference: &[0.1, 0.2] };
        let (mut one, mut two) = ([0.0; 64], [0.0; 64]);
        dispatch!(query.level, simd => {
            segment.add_panels::<_, SingleLogit, 1, true, 1>(simd, &query, 0..16, &mut one);
            segment.add_panels::<_, SingleLogit, 1, true, 2>(simd, &query, 0..16, &mut two);
        });
        assert!(one == two && one[63] != 0.0);
    }
}
