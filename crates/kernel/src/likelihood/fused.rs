//! The loop that serves every family: predictors, terms and gradient, a tile at a time.

use fearless_simd::{Level, dispatch, prelude::*};

use super::tiles::{Strip, TILE, multiply, pack};
use crate::math::{ln, splat};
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

    /// Adds the term to `sums`, and returns its derivative in the predictor.
    fn add<S: Simd>(
        simd: S,
        predictor: Vector<S>,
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
    strips: Vec<Strip<f64>>,
    columns: usize,
    pub density: Kernel,
    pub gradient: Kernel,
    /// The sum of the rows' constants.
    pub constant: f64,
    /// For the density of one lane.
    pub operations: u64,
}

impl Segment {
    /// Packs the rows at `indices` of `columns`.
    pub fn new<T: Term<FIELDS>, const FIELDS: usize>(
        columns: &[Vec<f64>],
        indices: &[usize],
        prepare: impl Fn(usize) -> Row<FIELDS>,
    ) -> Self {
        let rows: Vec<_> = indices.iter().map(|&index| prepare(index)).collect();
        let padding = |number| T::PADDING.get(number).copied().unwrap_or(0.0);
        let entry = |row: usize, number: usize| match number.checked_sub(FIELDS) {
            None => rows[row].fields[number],
            Some(column) => rows[row].sign * columns[column][indices[row]],
        };
        Self {
            strips: pack(rows.len(), FIELDS + columns.len(), padding, entry),
            columns: columns.len(),
            density: Self::add::<T, FIELDS, false>,
            gradient: Self::add::<T, FIELDS, true>,
            constant: rows.iter().map(|row| row.constant).sum(),
            operations: rows.len() as u64 * (columns.len() as u64 + T::OPERATIONS),
        }
    }

    fn add<T: Term<FIELDS>, const FIELDS: usize, const GRADIENT: bool>(
        &self,
        query: &Query,
        sums: &mut [f64],
    ) {
        dispatch!(query.level, simd => self.add_at::<_, T, FIELDS, GRADIENT>(simd, query, sums));
    }

    /// Eight or more independent sums hide the latency of the multiply-add.
    #[inline(always)]
    fn add_at<S: Simd, T: Term<FIELDS>, const FIELDS: usize, const GRADIENT: bool>(
        &self,
        simd: S,
        query: &Query,
        sums: &mut [f64],
    ) {
        let width = query.points.width();
        let paired = width - width % (2 * Vector::<S>::LEN);
        self.add_panels::<S, T, FIELDS, GRADIENT, 4, 2>(simd, query, 0..paired, sums);
        if const { Vector::<S>::LEN == crate::LANE_GROUP } && paired < width {
            self.add_panels::<S, T, FIELDS, GRADIENT, 8, 1>(simd, query, paired..width, sums);
        }
    }

    /// Takes `lanes` in panels of `VECTORS` vectors, and rows `ROWS` at a time. Each lane meets the
    /// rows in the same order whatever those are.
    #[inline(always)]
    fn add_panels<
        S: Simd,
        T: Term<FIELDS>,
        const FIELDS: usize,
        const GRADIENT: bool,
        const ROWS: usize,
        const VECTORS: usize,
    >(
        &self,
        simd: S,
        Query { points, reference, .. }: &Query,
        lanes: std::ops::Range<usize>,
        out: &mut [f64],
    ) {
        let (zero, length) = (splat(simd, 0.0), Vector::<S>::LEN);
        let empty = Sums { value: zero, product: splat(simd, 1.0), dispersion_slope: zero };
        let tile_strips = FIELDS + self.columns;
        let mut scratch = vec![[zero; VECTORS]; self.columns * (1 + usize::from(GRADIENT))];
        let (shifts, gradient) = scratch.split_at_mut(self.columns);
        for first_lane in lanes.step_by(VECTORS * length) {
            let mut dispersions = [T::dispersion(simd, zero); VECTORS];
            for vector in 0..VECTORS {
                let lane = first_lane + vector * length;
                for (column, shift) in shifts.iter_mut().enumerate() {
                    shift[vector] = load(simd, points.row(column), lane) - reference[column];
                }
                if points.rows() > reference.len() {
                    let log = load(simd, points.row(reference.len()), lane);
                    dispersions[vector] = T::dispersion(simd, log);
                }
            }
            gradient.fill([zero; VECTORS]);
            let mut totals = [empty; VECTORS];
            for run in self.strips.chunks(TILES_PER_LOG * tile_strips) {
                let mut sums = [empty; VECTORS];
                for tile in run.chunks_exact(tile_strips) {
                    let (fields, columns) = tile.split_at(FIELDS);
                    for first in (0..TILE / ROWS).map(|part| part * ROWS) {
                        let mut values = [[zero; VECTORS]; ROWS];
                        for row in 0..ROWS {
                            values[row] = [splat(simd, fields[0][first + row]); VECTORS];
                        }
                        values = multiply(columns, first, shifts, values);
                        for row in 0..ROWS {
                            let fields = std::array::from_fn(|field| fields[field][first + row]);
                            for (vector, value) in values[row].iter_mut().enumerate() {
                                let (dispersion, sums) = (&dispersions[vector], &mut sums[vector]);
                                *value = T::add(simd, *value, fields, dispersion, sums);
                            }
                        }
                        if GRADIENT {
                            multiply_transposed(columns, first, values, gradient);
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
                    for (column, slopes) in gradient.iter().enumerate() {
                        accumulate(simd, slopes[vector], out, at(FIRST_SLOPE + column));
                    }
                }
            }
        }
    }
}

/// Adds each column's products with the `slopes` of `ROWS` rows of a tile, from `first` on.
#[inline(always)]
fn multiply_transposed<S: Simd, F: SimdFloat<S>, const ROWS: usize, const VECTORS: usize>(
    columns: &[Strip<F::Element>],
    first: usize,
    slopes: [[F; VECTORS]; ROWS],
    gradient: &mut [[F; VECTORS]],
) {
    for (strip, sums) in columns.iter().zip(gradient) {
        let mut updated = *sums;
        for row in 0..ROWS {
            for (sum, slope) in updated.iter_mut().zip(slopes[row]) {
                *sum = slope.mul_add(strip[first + row], *sum);
            }
        }
        *sums = updated;
    }
}

/// Adds a vector to `sums`, from `at` on.
#[inline(always)]
pub(super) fn accumulate<S: Simd>(simd: S, vector: Vector<S>, sums: &mut [f64], at: usize) {
    store(simd, load(simd, sums, at) + vector, sums, at);
}
