//! The log-likelihood near its mode as one polynomial in theta, whose cost does not grow with the rows.
//!
//! Summing the rows' Taylor series in d = z'theta leaves the weighted moments of z as coefficients.
//! Lagrange's bound on the error of degree k is a sum of c d^(k + 1) over rows. As
//! d^2 <= |z|^2 |theta|^2, that is at most |theta|^2 times a second polynomial, of degree k - 1.
//!
//! A Poisson intercept scales all means alike, so it stays outside both polynomials.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use super::expansion::{Place, TOLERANCE};
use super::forms::{Form, Monomials, SUMMED, Summands, count_monomials};
use super::whitened::{Whitened, add_squares};
use crate::math::{exp_m1, splat};
use crate::{LANE_GROUP, Level, Vector, level, load, store};

/// The rows of data whose moments are summed at once.
const CHUNK: usize = 8 * SUMMED;

/// Tall data are summed in up to this many parts, side by side.
const MOST_PARTS: usize = 64;

/// With more terms, summing the moments would take as long as a short run saves.
const MOST_TERMS: f64 = 5e4;

#[derive(Debug)]
pub(super) struct Moments {
    monomials: Monomials,
    sums: Sums,
    /// The first entry of every z, if that is a Poisson intercept's.
    intercept: Option<f64>,
    /// The rounding error in the value, per unit of |theta|^2.
    rounding: f64,
}

#[derive(Clone, Debug)]
struct Sums {
    /// The rows' series, from the square up.
    series: Form,
    /// The bound on their error, over |theta|^2.
    guard: Form,
    /// With an intercept, the two terms that come before the square in minus the sum of the means.
    constant: f64,
    linear: Form,
}

impl Moments {
    /// The operations for one lane, unless there are too many terms, and by how much the guard
    /// overstates the bound in an average direction.
    pub fn cost(variables: usize, degree: usize) -> Option<(f64, f64)> {
        let terms = count_monomials(variables + 1, degree) + count_monomials(variables, degree - 1);
        let slack = (variables + degree - 1) as f64 / degree as f64;
        // The tables and the ragged edges of the matrices add about half.
        (terms <= MOST_TERMS).then_some((1.5 * terms + 100.0, slack))
    }

    /// With `has_intercept`, the family must be the Poisson and the first column constant.
    pub fn new(data: &Whitened, degree: usize, has_intercept: bool) -> Self {
        let half = degree / 2;
        let monomials = Monomials::new(data.columns() - usize::from(has_intercept), half);
        let sums = Sums {
            series: Form::zero(&monomials, &[(half + 1..=degree, half), (2..=half, 1)]),
            guard: Form::zero(&monomials, &[(degree - 1..=degree - 1, half)]),
            constant: 0.0,
            linear: Form::zero(&monomials, &[(1..=1, 0)][..usize::from(has_intercept)]),
        };
        let intercept = has_intercept.then(|| data.rows(0..1).row(0)[0]);
        let rounding = f64::EPSILON * (data.condition() + 100.0);
        let mut this = Self { monomials, sums, intercept, rounding };
        let step = (data.count() / MOST_PARTS).max(1024).next_multiple_of(CHUNK);
        let sum = |part: usize| {
            let rows = part * step..data.count().min((part + 1) * step);
            dispatch!(level(), simd => this.sum_rows(simd, data, degree, rows))
        };
        let parts: Vec<_> = (0..data.count().div_ceil(step)).into_par_iter().map(sum).collect();
        let Sums { series, guard, constant, linear } = &mut this.sums;
        for part in &parts {
            series.add(&part.series);
            guard.add(&part.guard);
            linear.add(&part.linear);
            *constant += part.constant;
        }
        [series, guard, linear].into_iter().for_each(|form| form.finish(&this.monomials));
        this
    }

    #[inline(always)]
    fn sum_rows<S: Simd>(
        &self,
        simd: S,
        data: &Whitened,
        degree: usize,
        rows: Range<usize>,
    ) -> Sums {
        let (mut sums, mut table) = (self.sums.clone(), Vec::new());
        for first in rows.clone().step_by(CHUNK) {
            let rows = first..rows.end.min(first + CHUNK);
            let whitened = data.rows(rows.clone());
            let variables = || whitened.iter_rows().skip(usize::from(self.intercept.is_some()));
            let (mut squares, mut bounds) = ([0.0; CHUNK], [0.0; CHUNK]);
            add_squares(variables(), &mut squares);
            let mut weights = vec![[0.0; CHUNK]; degree + 1];
            for (at, row) in rows.enumerate() {
                let mut series = data.series(row, degree);
                series[1] = 2.0 * series[2];
                weights.iter_mut().zip(series).for_each(|(to, weight)| to[at] = weight);
                bounds[at] = data.bound(row, squares[at], degree) * squares[at];
            }
            sums.constant += weights[1].iter().sum::<f64>();
            let variables = variables().map(|values| summands(simd, values));
            self.monomials.tabulate(f64x8::splat(simd, 1.0), variables, &mut table);
            let mut weights: Vec<_> = weights.iter().map(|row| summands(simd, row)).collect();
            sums.series.add_rows(&self.monomials, &table, &weights);
            sums.linear.add_rows(&self.monomials, &table, &weights);
            weights[degree - 1] = summands(simd, &bounds);
            sums.guard.add_rows(&self.monomials, &table, &weights);
        }
        sums
    }

    /// Each lane's terms from the square up, or NaN if they could be off by more than the tolerance.
    pub fn values(&self, level: Level, place: &Place) -> Vec<f64> {
        let mut values = vec![0.0; place.squares.len()];
        dispatch!(level, simd => self.write_values(simd, place, &mut values));
        values
    }

    #[inline(always)]
    fn write_values<S: Simd>(&self, simd: S, place: &Place, values: &mut [f64]) {
        let (width, length) = (values.len(), Vector::<S>::LEN);
        let [fours, pairs] = [4, 2].map(|vectors| width - width % (vectors * length));
        // Only AVX-512 has the registers for four vectors, or a row that ends in a single one.
        if const { Vector::<S>::LEN == LANE_GROUP } {
            self.write_panels::<S, 4>(simd, place, 0..fours, values);
            self.write_panels::<S, 2>(simd, place, fours..pairs, values);
            self.write_panels::<S, 1>(simd, place, pairs..width, values);
        } else {
            self.write_panels::<S, 2>(simd, place, 0..width, values);
        }
    }

    #[inline(always)]
    fn write_panels<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        place: &Place,
        lanes: Range<usize>,
        values: &mut [f64],
    ) {
        let (length, mut table) = (Vector::<S>::LEN, Vec::new());
        for first in lanes.step_by(VECTORS * length) {
            let rows = place.theta.chunks_exact(values.len());
            let variables = rows.skip(usize::from(self.intercept.is_some())).map(|row| {
                std::array::from_fn::<_, VECTORS, _>(|at| load(simd, row, first + at * length))
            });
            self.monomials.tabulate(splat(simd, 1.0), variables, &mut table);
            let series = self.sums.series.value(simd, &table);
            let guard = self.sums.guard.value(simd, &table);
            let linear = self.sums.linear.value(simd, &table);
            for vector in 0..VECTORS {
                let lane = first + vector * length;
                let (mut value, mut error) = (series[vector], guard[vector]);
                let square = load(simd, place.squares, lane);
                let mut inner_square = square;
                if let Some(entry) = self.intercept {
                    let coordinate = load(simd, place.theta, lane);
                    let (shift, growth) = (coordinate * entry, exp_m1(simd, coordinate * entry));
                    value += growth * (value + linear[vector]);
                    value += (growth - shift) * self.sums.constant;
                    error *= growth + 1.0;
                    inner_square -= coordinate * coordinate;
                }
                let is_good = (error * inner_square + square * self.rounding).simd_le(TOLERANCE);
                store(simd, is_good.select(value, splat(simd, f64::NAN)), values, lane);
            }
        }
    }
}

/// Up to [`CHUNK`] values, a multiple of 8, and then zeros.
#[inline(always)]
fn summands<S: Simd>(simd: S, values: &[f64]) -> Summands<S> {
    let mut vectors = [f64x8::splat(simd, 0.0); SUMMED];
    for (vector, values) in vectors.iter_mut().zip(values.chunks_exact(8)) {
        *vector = f64x8::from_slice(simd, values);
    }
    vectors
}
