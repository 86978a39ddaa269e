//! The log-likelihood near its mode, mostly in single precision.
//!
//! In coordinates theta that make the curvature the identity, the log-likelihood is a quadratic,
//! which costs nothing to evaluate exactly, plus a small sum over rows of terms of third and higher
//! order in d = z'theta. Those need only `f32` and a short polynomial: twice the lanes, and no `exp`.
//!
//! A guard decides for each lane whether the result is within 1e-6. Rows are scaled so that
//! Lagrange's bound on their truncation errors is a plain sum of powers of d, which the loop forms as
//! it goes. By Hoelder's inequality the same sum bounds the variance of the rounding errors, taken
//! as independent and uniform (Higham and Mary, 2019, doi:10.1137/18M1226312).

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::fused::{Query, accumulate};
use super::taylor::{Cumulant, MOST_DEGREE};
use super::tiles::{Strip, TILE, multiply, pack, segment_rows, sum_segments};
use super::{Design, Likelihood, Responses};
use crate::math::splat;
use crate::triangular::Factor;
use crate::{Lanes, load, store, vector_starts};

/// The guard's limit on the truncation error.
const TRUNCATION_LIMIT: f64 = 3e-7;

/// The guard's limit on the standard deviation of the rounding error. Its bound is for the worst
/// direction in every row at once, and overstates it tenfold or so.
const ROUNDING_LIMIT: f64 = 2.5e-7;

/// The sum of powers is the truncation bound times this, which keeps it clear of the subnormals.
const GUARD_SCALE: f64 = (1u128 << 80) as f64;

/// The degree for data that can do with less than [`MOST_DEGREE`].
const LEAST_DEGREE: usize = 7;

/// Terms are summed in `f32` over this many tiles, and then in `f64`.
const TILES_PER_SUM: usize = 2;

/// The lanes in the widest vector of `f32`.
const SINGLE_GROUP: usize = 16;

/// A quadratic in `f64`, and the rest of the Taylor series in `f32`.
#[derive(Debug)]
pub(super) struct Expansion {
    value: f64,
    gradient: Vec<f64>,
    /// theta is the transpose of this times the shift from the reference.
    root: Factor,
    prior_precisions: Vec<f64>,
    degree: usize,
    /// Each row holds its coefficients from the cube up, and then its scaled z.
    segments: Vec<Vec<Strip<f32>>>,
    /// See [`Self::accepts`].
    rounding: [f64; 2],
    operations: u64,
}

/// A segment with its share of the sums behind the guard.
struct Packed {
    strips: Vec<Strip<f32>>,
    rounding: [f64; 2],
    /// The truncation bound at a unit theta that lies along every row at once.
    truncation: f64,
}

/// The length of theta beyond which no bound is claimed.
fn radius(columns: usize) -> f64 {
    (columns as f64).sqrt() + 4.5
}

impl Expansion {
    /// `None` unless it would be faster, and would pass its guard at most points of a random walk.
    pub fn new(
        exact: &Likelihood,
        design: Design,
        responses: &Responses,
        root: Factor,
        prior_precisions: &[f64],
    ) -> Option<Self> {
        let cumulant = Cumulant::of(responses.family())?;
        let (rows, columns) = (design.predictors.len(), design.columns.len());
        if rows < 64 + 8 * columns {
            return None;
        }
        let (mut value, mut gradient) = ([0.0], Lanes::zeros(columns, 1));
        exact.gradient(&Lanes::from_points(&[design.reference]), &mut value, &mut gradient);
        let mut expansion = Self {
            value: value[0],
            gradient: gradient.lane(0).collect(),
            root,
            prior_precisions: prior_precisions.to_vec(),
            degree: 0,
            segments: Vec::new(),
            rounding: [0.0; 2],
            operations: 0,
        };
        // A tuned walk proposes at a squared length near `columns` + 5.7. The lower degree must
        // serve nearly all proposals, and the higher one most.
        let typical = (columns as f64 + 5.7).sqrt();
        [(LEAST_DEGREE, typical + 2.0), (MOST_DEGREE, typical + 0.5)]
            .into_iter()
            .any(|(degree, length)| expansion.fill(cumulant, design, responses, degree, length))
            .then_some(expansion)
    }

    /// Packs the series of one degree, and says whether the guard passes at an average theta of the
    /// given `length`.
    fn fill(
        &mut self,
        cumulant: Cumulant,
        design: Design,
        responses: &Responses,
        degree: usize,
        length: f64,
    ) -> bool {
        let (rows, columns) = (design.predictors.len(), design.columns.len());
        self.degree = degree;
        self.segments.clear();
        self.operations = (rows * (columns + degree + 2) + columns * columns) as u64 / 2;
        let step = segment_rows(columns);
        let packed: Vec<Packed> = (0..rows.div_ceil(step))
            .into_par_iter()
            .map(|at| self.pack(cumulant, design, responses, at * step..rows.min((at + 1) * step)))
            .collect();
        let power = (degree + 1) as f64;
        self.rounding = [0, 1].map(|source| {
            let sum = packed.iter().map(|segment| segment.rounding[source]).sum();
            libm::pow(sum, 1.0 - 4.0 / power)
        });
        // The mean power of one coordinate of a point on a sphere.
        let moment: f64 = (0..degree)
            .step_by(2)
            .map(|k| length * length * (k + 1) as f64 / (k + columns) as f64)
            .product();
        let truncation = moment * packed.iter().map(|segment| segment.truncation).sum::<f64>();
        self.segments = packed.into_iter().map(|segment| segment.strips).collect();
        let square = length * length;
        self.accepts(truncation, square, square * (4.0 / columns as f64).min(1.0))
    }

    fn pack(
        &self,
        cumulant: Cumulant,
        design: Design,
        responses: &Responses,
        rows: Range<usize>,
    ) -> Packed {
        let (columns, degree, power) = (design.columns.len(), self.degree, self.degree + 1);
        let mut whitened = Lanes::zeros(columns, rows.len());
        for (to, from) in whitened.iter_rows_mut().zip(design.columns) {
            to[..rows.len()].copy_from_slice(&from[rows.clone()]);
        }
        self.root.solve(&mut whitened);
        let mut squares = vec![0.0; rows.len()];
        for column in whitened.iter_rows() {
            squares.iter_mut().zip(column).for_each(|(square, z)| *square += z * z);
        }
        // The roundings that reach a term, each as large as one in d: z, the product, and the
        // equivalent of the polynomial and of the sum.
        let roundings = (columns + 2 + TILES_PER_SUM * TILE) as f64;
        let (mut rounding, mut truncation) = ([0.0; 2], 0.0);
        let mut scaled = Vec::with_capacity(rows.len());
        for (row, square) in rows.zip(squares) {
            let (predictor, size) = (design.predictors[row], responses.pools()[row].size);
            let reach = square.sqrt() * radius(columns);
            let bound = (size * cumulant.remainder_bound(predictor, reach, power)).max(1e-60);
            let mut series = cumulant.series(predictor).map(|coefficient| -size * coefficient);
            // Within reach, the terms' derivative is at most `slope` d^2.
            let slope = (3..=degree).rfold(0.0, |sum, k| sum * reach + k as f64 * series[k].abs());
            let scale = root_of(bound * GUARD_SCALE, power);
            let inverse = 1.0 / scale;
            // Rounding theta moves all rows together. As X'WX is at most the identity, that changes
            // their sum by no more than the root of the sum of squared derivatives over weights.
            let spreads = [roundings * square, 1.0 / (-2.0 * series[2]).max(1e-200)];
            for (sum, spread) in rounding.iter_mut().zip(spreads) {
                let root = slope * inverse * inverse;
                let variance = root * root * spread;
                *sum += variance * if degree == LEAST_DEGREE { variance } else { variance.sqrt() };
            }
            truncation += bound * std::iter::repeat_n(square, power / 2).product::<f64>();
            let mut factor = 1.0;
            for coefficient in &mut series {
                *coefficient *= factor;
                factor *= inverse;
            }
            scaled.push((series, scale));
        }
        let entry = |row: usize, number: usize| {
            let (series, scale) = &scaled[row];
            let value = match number.checked_sub(degree - 2) {
                None => series[number + 3],
                Some(column) => scale * whitened.row(column)[row],
            } as f32;
            if value.is_subnormal() { 0.0 } else { value }
        };
        Packed {
            strips: pack(scaled.len(), degree - 2 + columns, |_| 0.0, entry),
            rounding,
            truncation,
        }
    }

    /// See [`Likelihood::operations`].
    pub fn operations(&self) -> u64 {
        self.operations
    }

    /// The guard, given a lane's truncation bound, |theta|^2 and its largest squared coordinate.
    /// The two squares scale the variance from rounding within rows and from rounding theta.
    fn accepts(&self, truncation: f64, square: f64, peak: f64) -> bool {
        let unit = f64::from(f32::EPSILON) / 2.0;
        let share = (self.rounding[0] * square + self.rounding[1] * peak)
            * (unit * unit / 3.0 / (ROUNDING_LIMIT * ROUNDING_LIMIT));
        // The variance is `share` times the sum of powers to the 4 / (degree + 1), of its limit.
        let raised = share * share * if self.degree == LEAST_DEGREE { 1.0 } else { share };
        square.sqrt() <= radius(self.gradient.len())
            && truncation <= TRUNCATION_LIMIT
            && raised * truncation * GUARD_SCALE <= 1.0
    }

    /// Writes the value of each chain that passes the guard, and returns the others.
    pub fn density(&self, query: &Query, values: &mut [f64]) -> Vec<usize> {
        let (chains, width) = (query.points.chains(), query.points.width());
        let stride = width.next_multiple_of(SINGLE_GROUP);
        let mut theta = vec![0.0; self.gradient.len() * stride];
        let mut quadratic = vec![0.0; 3 * width];
        dispatch!(query.level, simd => self.whiten(simd, query, &mut theta, &mut quadratic));
        let (quadratic, squares) = quadratic.split_at(width);
        let (squares, peaks) = squares.split_at(width);
        if !(0..chains).any(|lane| self.accepts(0.0, squares[lane], peaks[lane])) {
            return (0..chains).collect();
        }
        let sums = sum_segments(
            &self.segments,
            self.operations * width as u64,
            2 * stride,
            |strips, sums| {
                if self.degree == LEAST_DEGREE {
                    dispatch!(query.level, simd => add_at::<_, LEAST_DEGREE>(simd, strips, &theta, width, sums));
                } else {
                    dispatch!(query.level, simd => add_at::<_, MOST_DEGREE>(simd, strips, &theta, width, sums));
                }
            },
        );
        let mut far = Vec::new();
        for lane in 0..chains {
            if self.accepts(sums[stride + lane] / GUARD_SCALE, squares[lane], peaks[lane]) {
                values[lane] = self.value + (quadratic[lane] + sums[lane]);
            } else {
                far.push(lane);
            }
        }
        far
    }

    /// Writes theta, and three rows: the quadratic, |theta|^2 and theta's largest square.
    #[inline(always)]
    fn whiten<S: Simd>(&self, simd: S, query: &Query, theta: &mut [f32], out: &mut [f64]) {
        let (columns, width) = (self.gradient.len(), query.points.width());
        let mut exact = vec![0.0; columns * width];
        for column in 0..columns {
            let (entries, diagonal) = self.root.row(column);
            let half_precision = 0.5 * self.prior_precisions[column];
            for lane in vector_starts(simd, width) {
                let shift = load(simd, query.points.row(column), lane) - query.reference[column];
                // |theta|^2 holds the priors' curvature too, so give that back.
                accumulate(
                    simd,
                    shift.mul_add(half_precision, self.gradient[column]) * shift,
                    out,
                    lane,
                );
                for (row, &entry) in entries.iter().enumerate() {
                    let at = row * width + lane;
                    store(simd, shift.mul_add(entry, load(simd, &exact, at)), &mut exact, at);
                }
                store(simd, shift * diagonal, &mut exact, column * width + lane);
            }
        }
        for lane in vector_starts(simd, width) {
            let (mut sum, mut peak) = (splat(simd, 0.0), splat(simd, 0.0));
            for row in exact.chunks_exact(width) {
                let square = load(simd, row, lane) * load(simd, row, lane);
                (sum, peak) = (sum + square, peak.max(square));
            }
            accumulate(simd, sum * -0.5, out, lane);
            store(simd, sum, out, width + lane);
            store(simd, peak, out, 2 * width + lane);
        }
        for (to, from) in
            theta.chunks_exact_mut(theta.len() / columns).zip(exact.chunks_exact(width))
        {
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = from as f32);
        }
    }
}

/// The 8th or 12th root.
fn root_of(value: f64, power: usize) -> f64 {
    let fourth = value.sqrt().sqrt();
    if power == LEAST_DEGREE + 1 { fourth.sqrt() } else { libm::cbrt(fourth) }
}

/// Adds a segment's terms to the first row of `sums`, and its powers for the guard to the second.
#[inline(always)]
fn add_at<S: Simd, const DEGREE: usize>(
    simd: S,
    strips: &[Strip<f32>],
    theta: &[f32],
    width: usize,
    sums: &mut [f64],
) {
    let width = width.next_multiple_of(S::f32s::LEN);
    let paired = width - width % (2 * S::f32s::LEN);
    add_panels::<S, DEGREE, 4, 2>(simd, strips, theta, 0..paired, sums);
    if const { S::f32s::LEN >= crate::LANE_GROUP } {
        add_panels::<S, DEGREE, 8, 1>(simd, strips, theta, paired..width, sums);
    }
}

#[inline(always)]
fn add_panels<S: Simd, const DEGREE: usize, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    strips: &[Strip<f32>],
    theta: &[f32],
    lanes: Range<usize>,
    out: &mut [f64],
) {
    if lanes.is_empty() {
        return;
    }
    let (zero, length, stride) = (S::f32s::splat(simd, 0.0), S::f32s::LEN, out.len() / 2);
    let mut panel = vec![[zero; VECTORS]; theta.len() / stride];
    let tile_strips = DEGREE - 2 + panel.len();
    for first_lane in lanes.step_by(VECTORS * length) {
        for (vectors, row) in panel.iter_mut().zip(theta.chunks_exact(stride)) {
            for (vector, lanes) in vectors.iter_mut().zip(row[first_lane..].chunks_exact(length)) {
                *vector = S::f32s::from_slice(simd, lanes);
            }
        }
        let mut totals = [[splat(simd, 0.0); 2]; VECTORS];
        let mut powers = [zero; VECTORS];
        for run in strips.chunks(TILES_PER_SUM * tile_strips) {
            let mut sums = [zero; VECTORS];
            for tile in run.chunks_exact(tile_strips) {
                let (series, columns) = tile.split_at(DEGREE - 2);
                for first in (0..TILE / ROWS).map(|part| part * ROWS) {
                    let shifts = multiply(columns, first, &panel, [[zero; VECTORS]; ROWS]);
                    for (row, shifts) in shifts.into_iter().enumerate() {
                        for (vector, shift) in shifts.into_iter().enumerate() {
                            let mut sum = S::f32s::splat(simd, series[DEGREE - 3][first + row]);
                            for strip in series[..DEGREE - 3].iter().rev() {
                                sum = sum.mul_add(shift, strip[first + row]);
                            }
                            let square = shift * shift;
                            let cube = square * shift;
                            let root = if DEGREE == LEAST_DEGREE { square } else { cube };
                            sums[vector] = sum.mul_add(cube, sums[vector]);
                            powers[vector] = (root * root).mul_add(root * root, powers[vector]);
                        }
                    }
                }
            }
            for (total, sum) in totals.iter_mut().zip(sums) {
                let (low, high) = sum.widen();
                *total = [total[0] + low, total[1] + high];
            }
        }
        for (vector, (total, power)) in totals.into_iter().zip(powers).enumerate() {
            let (low, high) = power.widen();
            for (half, (total, power)) in total.into_iter().zip([low, high]).enumerate() {
                let lane = first_lane + vector * length + half * length / 2;
                accumulate(simd, total, out, lane);
                accumulate(simd, power, out, stride + lane);
            }
        }
    }
}
