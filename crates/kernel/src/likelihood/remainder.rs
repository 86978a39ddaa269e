//! The log-likelihood near its mode, row by row and mostly in single precision.
//!
//! It is a quadratic, which costs nothing to evaluate exactly, plus a small sum over rows of terms of
//! third and higher order in d = z'theta. Those need only `f32` and a short polynomial: twice the
//! lanes, and no `exp`.
//!
//! Rows are scaled so that Lagrange's bound on their truncation errors is a plain sum of powers of d,
//! which the loop forms as it goes. By Hoelder's inequality the same sum bounds the variance of the
//! rounding errors, taken as independent and uniform (Higham and Mary, 2019, doi:10.1137/18M1226312).

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::expansion::{Place, TOLERANCE};
use super::fused::accumulate;
use super::tiles::{TILE, Tiles, place, segment_rows, sum_segments};
use super::whitened::{Whitened, add_squares};
use crate::math::splat;
use crate::{LANE_GROUP, Lanes, Level};

/// Terms are summed in `f32` over this many tiles, and then in `f64`.
const TILES_PER_SUM: usize = 2;

/// The lanes in the widest vector of `f32`. Rows of theta and of the sums are padded to this.
const SINGLE_GROUP: usize = 16;

/// The sum of powers is the truncation bound times this, which keeps it clear of the subnormals.
const GUARD_SCALE: f64 = (1u128 << 80) as f64;

#[derive(Debug)]
pub(super) struct Remainders {
    degree: usize,
    /// Each row holds its coefficients from the cube up, and then z.
    segments: Vec<Tiles<f32>>,
    /// See [`Self::accepts`].
    rounding: [f64; 2],
    operations: u64,
}

impl Remainders {
    /// The operations for one lane, of which one in single precision counts as a half.
    pub fn cost(rows: usize, columns: usize, degree: usize) -> f64 {
        (rows * (columns + degree + 2) + 2 * columns * columns) as f64 / 2.0
    }

    /// `None` unless the guard passes at an average theta of the given `length`.
    pub fn new(data: &Whitened, degree: usize, length: f64) -> Option<Self> {
        let (rows, columns) = (data.count(), data.columns());
        let step = segment_rows(columns);
        let (segments, roundings): (Vec<_>, Vec<_>) = (0..rows.div_ceil(step))
            .into_par_iter()
            .map(|at| pack(data, degree, at * step..rows.min((at + 1) * step)))
            .unzip();
        let rounding = [0, 1].map(|source| {
            let sum = roundings.iter().map(|rounding| rounding[source]).sum();
            libm::pow(sum, 1.0 - 4.0 / (degree + 1) as f64)
        });
        let operations = Self::cost(rows, columns, degree) as u64;
        let this = Self { degree, segments, rounding, operations };
        let square = length * length;
        let peak = square * (4.0 / columns as f64).min(1.0);
        this.accepts(data.mean_truncation(degree, length), square, peak).then_some(this)
    }

    /// The guard, given a lane's truncation bound, |theta|^2 and its largest squared coordinate.
    /// The two squares scale the variance from rounding within rows and from rounding theta.
    ///
    /// It limits the truncation error plus sqrt 3 times the standard deviation of the rounding
    /// error. That factor reaches the very worst of a single rounding. Where many add up, the bound
    /// on their deviation takes the worst direction in every row at once, and is ten times too high.
    fn accepts(&self, truncation: f64, square: f64, peak: f64) -> bool {
        // The rounding bound is the root of `spread` times the sum of powers to the 4 / (degree + 1),
        // in units of 2^-24. Raising both sides to a power avoids taking roots.
        let spread = self.rounding[0] * square + self.rounding[1] * peak;
        let room = (TOLERANCE - truncation) * (2.0 / f64::from(f32::EPSILON));
        let (share, powers) = (spread / (room * room), truncation * GUARD_SCALE);
        room > 0.0 && (0..=self.degree / 2).fold(powers * powers, |bound, _| bound * share) <= 1.0
    }

    /// Each lane's terms from the square up, or NaN if they could be off by more than the tolerance.
    pub fn values(&self, level: Level, place: &Place) -> Vec<f64> {
        let width = place.squares.len();
        let stride = width.next_multiple_of(SINGLE_GROUP);
        // `Lanes` lends its alignment.
        let mut singles = Lanes::zeros(place.theta.len() / width, stride / 2);
        let theta: &mut [f32] = bytemuck::must_cast_slice_mut(singles.as_mut_slice());
        for (to, from) in theta.chunks_exact_mut(stride).zip(place.theta.chunks_exact(width)) {
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = from as f32);
        }
        let add = match self.degree {
            5 => add_remainders::<5>,
            7 => add_remainders::<7>,
            9 => add_remainders::<9>,
            _ => add_remainders::<11>,
        };
        let operations = self.operations * width as u64;
        let mut sums = sum_segments(&self.segments, operations, 2 * stride, |tiles, sums| {
            add(level, tiles, theta, width, sums);
        });
        for lane in 0..width {
            let truncation = sums[stride + lane] / GUARD_SCALE;
            let is_good = self.accepts(truncation, place.squares[lane], place.peaks[lane]);
            sums[lane] = if is_good { place.quadratic[lane] + sums[lane] } else { f64::NAN };
        }
        sums
    }
}

/// A segment, and its share of the sums behind the guard.
fn pack(data: &Whitened, degree: usize, rows: Range<usize>) -> (Tiles<f32>, [f64; 2]) {
    let (columns, power) = (data.columns(), (degree + 1) as f64);
    let whitened = data.rows(rows.clone());
    let mut squares = vec![0.0; rows.len()];
    add_squares(whitened.iter_rows(), &mut squares);
    // The roundings that reach a term, each as large as one in d: z, the product, and the
    // equivalent of the polynomial and of the sum.
    let roundings = (columns + 2 + TILES_PER_SUM * TILE) as f64;
    let mut rounding = [0.0; 2];
    let mut scaled = Vec::with_capacity(rows.len());
    for (row, square) in rows.zip(squares) {
        let (reach, mut series) = (square.sqrt() * data.radius, data.series(row, degree));
        // Within reach, the terms' derivative is at most `slope` d^2.
        let slope = (3..=degree).rfold(0.0, |sum, k| sum * reach + k as f64 * series[k].abs());
        let scale = libm::exp(libm::log(data.bound(row, square, degree) * GUARD_SCALE) / power);
        let inverse = 1.0 / scale;
        // Rounding theta moves all rows together. As X'WX is at most the identity, that changes
        // their sum by no more than the root of the sum of squared derivatives over weights.
        let spreads = [roundings * square, 1.0 / (-2.0 * series[2]).max(1e-200)];
        for (sum, spread) in rounding.iter_mut().zip(spreads) {
            let root = slope * inverse * inverse;
            *sum += libm::exp(libm::log(root * root * spread) * (power / (power - 4.0)));
        }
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
        let entries = scaled.iter().zip(column).map(|((_, scale), z)| single(scale * z));
        tiles.set(degree - 2 + at, entries);
    }
    (tiles, rounding)
}

/// For `width` lanes, adds the rows' polynomials in d = z'theta to the first row of `sums`, and
/// d^(`DEGREE` + 1) to the second.
fn add_remainders<const DEGREE: usize>(
    level: Level,
    tiles: &Tiles<f32>,
    theta: &[f32],
    width: usize,
    sums: &mut [f64],
) {
    dispatch!(level, simd => add_at::<_, DEGREE>(simd, tiles, theta, width, sums));
}

#[inline(always)]
fn add_at<S: Simd, const DEGREE: usize>(
    simd: S,
    tiles: &Tiles<f32>,
    theta: &[f32],
    width: usize,
    sums: &mut [f64],
) {
    let width = width.next_multiple_of(S::f32s::LEN);
    let pairs = width - width % (2 * S::f32s::LEN);
    // Only AVX-512 has the registers for a whole tile of pairs.
    if const { S::f32s::LEN == SINGLE_GROUP } {
        add_panels::<S, DEGREE, 2, 16>(simd, tiles, theta, 0..pairs, sums);
    } else {
        add_panels::<S, DEGREE, 2, 8>(simd, tiles, theta, 0..pairs, sums);
    }
    if const { S::f32s::LEN >= LANE_GROUP } {
        add_panels::<S, DEGREE, 1, 8>(simd, tiles, theta, pairs..width, sums);
    }
}

/// Takes `lanes` in panels of `VECTORS` vectors, with `BATCH` vectors of d in registers.
#[inline(always)]
fn add_panels<S: Simd, const DEGREE: usize, const VECTORS: usize, const BATCH: usize>(
    simd: S,
    tiles: &Tiles<f32>,
    theta: &[f32],
    lanes: Range<usize>,
    out: &mut [f64],
) {
    let (zero, length, stride) = (S::f32s::splat(simd, 0.0), S::f32s::LEN, out.len() / 2);
    for first_lane in lanes.step_by(VECTORS * length) {
        let mut totals = [[splat(simd, 0.0); 2]; VECTORS];
        let mut powers = [zero; VECTORS];
        let panel = theta.chunks_exact(stride).map(|row| &row[first_lane..][..VECTORS * length]);
        for run in tiles.runs(TILES_PER_SUM, DEGREE - 2) {
            let mut sums = [zero; VECTORS];
            for (series, columns) in run {
                for batch in 0..TILE * VECTORS / BATCH {
                    let first = batch * BATCH / VECTORS;
                    let mut shifts = [zero; BATCH];
                    for (strip, lanes) in columns.iter().zip(panel.clone()) {
                        for (at, shift) in shifts.iter_mut().enumerate() {
                            let (row, vector) = place::<VECTORS>(at);
                            let lanes =
                                S::f32s::from_slice(simd, &lanes[vector * length..][..length]);
                            *shift = lanes.mul_add(strip[first + row], *shift);
                        }
                    }
                    for (at, shift) in shifts.into_iter().enumerate() {
                        let (row, vector) = place::<VECTORS>(at);
                        let mut value = S::f32s::splat(simd, series[DEGREE - 3][first + row]);
                        for strip in series[..DEGREE - 3].iter().rev() {
                            value = value.mul_add(shift, strip[first + row]);
                        }
                        let (square, cube) = (shift * shift, shift * shift * shift);
                        let half = match DEGREE {
                            5 => cube,
                            7 => square * square,
                            9 => cube * square,
                            _ => cube * cube,
                        };
                        sums[vector] = value.mul_add(cube, sums[vector]);
                        powers[vector] = half.mul_add(half, powers[vector]);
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
