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
use super::remainder::{SINGLE_GROUP, TILES_PER_SUM, add_remainders};
use super::taylor::{Cumulant, MOST_DEGREE};
use super::tiles::{TILE, Tiles, segment_rows, sum_segments};
use super::{Design, Likelihood, Responses};
use crate::math::splat;
use crate::triangular::Factor;
use crate::{Lanes, load, store, vector_starts};

/// The guard's limit on the truncation error plus sqrt 3 times the standard deviation of the
/// rounding error. That factor reaches the very worst of a single rounding. Where many add up, the
/// bound on their deviation takes the worst direction in every row at once, and is ten times too high.
const TOLERANCE: f64 = 9e-7;

/// The sum of powers is the truncation bound times this, which keeps it clear of the subnormals.
const GUARD_SCALE: f64 = (1u128 << 80) as f64;

/// The degree for data that can do with less than [`MOST_DEGREE`].
const LEAST_DEGREE: usize = 7;

/// A quadratic in `f64`, and the rest of the Taylor series in `f32`.
#[derive(Debug)]
pub(super) struct Expansion {
    value: f64,
    gradient: Vec<f64>,
    /// theta is the transpose of this times the shift from the reference.
    root: Factor,
    prior_precisions: Vec<f64>,
    /// The length of theta beyond which no bound is claimed.
    radius: f64,
    degree: usize,
    segments: Vec<Tiles<f32>>,
    /// See [`Self::accepts`].
    rounding: [f64; 2],
    operations: u64,
}

/// A segment with its share of the sums behind the guard.
struct Packed {
    tiles: Tiles<f32>,
    rounding: [f64; 2],
    /// The truncation bound at a unit theta that lies along every row at once.
    truncation: f64,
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
            radius: (columns as f64).sqrt() + 4.5,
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
        self.segments = packed.into_iter().map(|segment| segment.tiles).collect();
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
            let reach = square.sqrt() * self.radius;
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
        let single = |value: f64| if value.abs() < 1e-37 { 0.0 } else { value as f32 };
        let mut tiles = Tiles::zeros(scaled.len(), degree - 2 + columns);
        for power in 3..=degree {
            tiles.set(power - 3, scaled.iter().map(|(series, _)| single(series[power])));
        }
        for (at, column) in whitened.iter_rows().enumerate() {
            tiles.set(
                degree - 2 + at,
                scaled.iter().zip(column).map(|((_, scale), z)| single(scale * z)),
            );
        }
        Packed { tiles, rounding, truncation }
    }

    /// See [`Likelihood::operations`].
    pub fn operations(&self) -> u64 {
        self.operations
    }

    /// The guard, given a lane's truncation bound, |theta|^2 and its largest squared coordinate.
    /// The two squares scale the variance from rounding within rows and from rounding theta.
    fn accepts(&self, truncation: f64, square: f64, peak: f64) -> bool {
        // The rounding bound is the root of `spread` times the sum of powers to the 4 / (degree + 1),
        // in units of 2^-24. Raising both sides to a power avoids taking roots.
        let spread = self.rounding[0] * square + self.rounding[1] * peak;
        let room = (TOLERANCE - truncation) * (2.0 / f64::from(f32::EPSILON));
        let share = spread / (room * room);
        let raised = share * share * if self.degree == LEAST_DEGREE { 1.0 } else { share };
        square <= self.radius * self.radius
            && room > 0.0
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
            |tiles, sums| {
                if self.degree == LEAST_DEGREE {
                    dispatch!(query.level, simd => add_remainders::<_, LEAST_DEGREE>(simd, tiles, &theta, width, sums));
                } else {
                    dispatch!(query.level, simd => add_remainders::<_, MOST_DEGREE>(simd, tiles, &theta, width, sums));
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
