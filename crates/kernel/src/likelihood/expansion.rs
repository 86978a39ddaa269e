//! The log-likelihood near its mode, from its Taylor series.
//!
//! There are two ways to sum the series: [`Moments`] suits few columns, and [`Remainders`] many.
//! Each has a guard, which decides for each lane whether the result is within 1e-6. The way and the
//! degree are those with the fewest operations, counting the lanes that would fail the guard. A
//! much cheaper series that serves most lanes may go first, and the rows of most leverage may be left
//! to the exact terms.

use fearless_simd::{dispatch, prelude::*};

use super::fused::{Query, accumulate};
use super::moments::Moments;
use super::outliers::Outliers;
use super::remainder::Remainders;
use super::taylor::{Cumulant, DEGREES};
use super::whitened::{CLASSES, Whitened};
use super::{Design, Family, Likelihood, Responses};
use crate::factor::Factor;
use crate::math::splat;
use crate::{LANE_GROUP, Lanes, load, store, vector_starts};

/// A guard's limit on the error.
pub(super) const TOLERANCE: f64 = 9e-7;

const MOST_STAGES: usize = 2;

#[derive(Debug)]
pub(super) struct Expansion {
    /// theta is the transpose of this times the shift from the reference.
    root: Factor,
    prior_precisions: Vec<f64>,
    /// The length of theta beyond which no bound is claimed.
    radius: f64,
    /// Each takes the lanes that fail the one before.
    stages: Vec<Stage>,

    operations: u64,
}

#[derive(Debug)]
struct Stage {
    /// The value and the gradient at the reference, of the rows in the series.
    value: f64,
    gradient: Vec<f64>,
    series: Series,
    outliers: Option<Outliers>,
}

#[derive(Debug)]
enum Series {
    Moments(Moments),
    Remainders(Remainders),
}

/// A way to sum the series.
struct Candidate {
    by_moments: bool,
    degree: usize,
    /// See [`Whitened::cutoff`].
    cutoff: usize,
    operations: f64,
    /// The expected share of a block that must be evaluated again, since some lanes fail.
    repeats: f64,
}

impl Candidate {
    /// The operations, if those of the `next` stage are given.
    fn expected(&self, next: f64) -> f64 {
        self.operations + self.repeats * next
    }
}

/// A block of points. Each row is as wide as the block.
pub(super) struct Place<'a> {
    /// A row for each coordinate.
    pub theta: &'a [f64],
    /// |theta|^2.
    pub squares: &'a [f64],
    /// The largest square of a coordinate.
    pub peaks: &'a [f64],
    /// The term of first order.
    linear: &'a [f64],
    /// The term of second order.
    pub quadratic: &'a [f64],
}

impl Expansion {
    /// `None` unless it would make a random walk faster.
    pub fn new(
        exact: &Likelihood,
        design: Design,
        responses: &Responses,
        root: Factor,
        prior_precisions: &[f64],
    ) -> Option<Self> {
        let cumulant = Cumulant::of(responses.family())?;
        let (rows, columns) = (design.predictors.len(), design.columns.len());
        let limit = exact.operations as f64;
        if columns == 0 || rows < 64 || Remainders::cost(rows, columns, DEGREES[0]) > limit {
            return None;
        }
        let mut data = Whitened::new(cumulant, design, responses, &root);
        let first = &design.columns[0];
        let has_intercept = responses.family() == Family::Poisson
            && columns > 1
            && first.iter().all(|&value| value == first[0]);
        // A tuned walk proposes at a squared length near `columns` + 5.7.
        let typical = (columns as f64 + 5.7).sqrt();
        let mut candidates = Vec::new();
        for cutoff in 1..=CLASSES {
            data.cutoff = cutoff;
            add_candidates(&data, has_intercept, typical, limit / rows as f64, &mut candidates);
        }
        // A class with no rows repeats the candidates of the one before.
        candidates.sort_by_key(|it| (it.by_moments, it.degree));
        candidates.dedup_by_key(|it| (it.by_moments, it.degree, it.operations));
        let build = |data: &mut Whitened, &Candidate { by_moments, degree, cutoff, .. }: &_| {
            data.cutoff = cutoff;
            match by_moments {
                true => Some(Series::Moments(Moments::new(data, degree, has_intercept))),
                false => Remainders::new(data, degree, typical + 0.5).map(Series::Remainders),
            }
        };
        // From the last stage to the first, each of which must save a quarter.
        let (mut stages, mut operations, mut tangent) = (Vec::new(), limit, None);
        while stages.len() < MOST_STAGES {
            candidates.retain(|candidate| candidate.expected(operations) < 0.75 * operations);
            candidates.sort_by(|a, b| a.expected(operations).total_cmp(&b.expected(operations)));
            // Rounding is known only after packing, and a higher degree hardly changes it.
            let mut built =
                candidates.iter().take(2).filter_map(|it| Some((build(&mut data, it)?, it)));
            let Some((series, candidate)) = built.next() else { break };
            let (mut value, mut gradient) = tangent.get_or_insert_with(|| exact.tangent()).clone();
            let outliers = Outliers::new(&data, !candidate.by_moments);
            if let Some((part, slopes)) = outliers.as_ref().map(|it| it.likelihood.tangent()) {
                value -= part;
                gradient.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum -= slope);
            }
            stages.insert(0, Stage { value, gradient, series, outliers });
            operations = candidate.expected(operations);
        }
        if stages.is_empty() {
            return None;
        }
        Some(Self {
            radius: data.radius,
            root,
            prior_precisions: prior_precisions.to_vec(),
            stages,
            operations: operations as u64,
        })
    }

    /// See [`Likelihood::operations`].
    pub fn operations(&self) -> u64 {
        self.operations
    }

    pub fn stages(&self) -> usize {
        self.stages.len()
    }

    /// Writes the value of each chain that passes a stage's guard, and returns the others.
    pub fn density(&self, stage: usize, query: &Query, values: &mut [f64]) -> Vec<usize> {
        let lanes = 0..query.points.chains();
        let stage = &self.stages[stage];
        let mut rows = Lanes::zeros(stage.gradient.len() + 4, lanes.end);
        let rows = rows.as_mut_slice();
        let place = dispatch!(query.level, simd => self.place(simd, query, &stage.gradient, rows));
        let is_near = |lane: usize| place.squares[lane] <= self.radius * self.radius;
        if !lanes.clone().any(is_near) {
            return lanes.collect();
        }
        let mut rest = match &stage.series {
            Series::Moments(moments) => moments.values(query.level, &place),
            Series::Remainders(remainders) => remainders.values(query.level, &place),
        };
        if let Some(outliers) = &stage.outliers {
            outliers.add(query, &place, &mut rest);
        }
        for lane in lanes.clone() {
            values[lane] = stage.value + (place.linear[lane] + rest[lane]);
        }
        lanes.filter(|&lane| !is_near(lane) || rest[lane].is_nan()).collect()
    }

    #[inline(always)]
    fn place<'a, S: Simd>(
        &self,
        simd: S,
        query: &Query,
        gradient: &[f64],
        zeros: &'a mut [f64],
    ) -> Place<'a> {
        let (columns, width) = (gradient.len(), query.points.width());
        let (theta, rest) = zeros.split_at_mut(columns * width);
        let (lengths, terms) = rest.split_at_mut(2 * width);
        let ((squares, peaks), (linear, quadratic)) =
            (lengths.split_at_mut(width), terms.split_at_mut(width));
        for (column, &slope) in gradient.iter().enumerate() {
            let (entries, diagonal) = self.root.row(column);
            // |theta|^2 holds the priors' curvature too, so give that back.
            let half_precision = 0.5 * self.prior_precisions[column];
            for lane in vector_starts(simd, width) {
                let shift = load(simd, query.points.row(column), lane) - query.reference[column];
                accumulate(simd, shift * slope, linear, lane);
                accumulate(simd, shift * half_precision * shift, quadratic, lane);
                for (row, &entry) in theta.chunks_exact_mut(width).zip(entries) {
                    store(simd, shift.mul_add(entry, load(simd, row, lane)), row, lane);
                }
                store(simd, shift * diagonal, theta, column * width + lane);
            }
        }
        for lane in vector_starts(simd, width) {
            let (mut sum, mut peak) = (splat(simd, 0.0), splat(simd, 0.0));
            for row in theta.chunks_exact(width) {
                let square = load(simd, row, lane) * load(simd, row, lane);
                (sum, peak) = (sum + square, peak.max(square));
            }
            accumulate(simd, sum * -0.5, quadratic, lane);
            store(simd, sum, squares, lane);
            store(simd, peak, peaks, lane);
        }
        Place { theta, squares, peaks, linear, quadratic }
    }
}

/// Adds every way and degree, for a theta of `typical` length and `exact` operations for each row.
fn add_candidates(
    data: &Whitened,
    has_intercept: bool,
    typical: f64,
    exact: f64,
    candidates: &mut Vec<Candidate>,
) {
    let (cutoff, outliers) = (data.cutoff, data.left_out());
    for degree in DEGREES {
        let by_rows = (Remainders::cost(data.count(), data.columns(), degree), 1.0);
        let by_moments = Moments::cost(data.columns() - usize::from(has_intercept), degree);
        for (by_moments, cost) in [(false, Some(by_rows)), (true, by_moments)] {
            let Some((operations, slack)) = cost else { continue };
            let each = exact + if by_moments { 0.0 } else { 2.0 * data.columns() as f64 };
            let operations =
                operations + if outliers > 0 { (outliers + 16) as f64 * each } else { 0.0 };
            let room = TOLERANCE / (slack * data.mean_truncation(degree, 1.0));
            let reach = libm::pow(room, 1.0 / (degree + 1) as f64).min(data.radius);
            // The share of proposals beyond reach, with a tail to allow for Student's t. One of
            // them takes a whole vector to itself, but many share.
            let share = 0.5 * libm::exp(2.0 * (typical - reach));
            let repeats = (LANE_GROUP as f64 * share).min(share + 0.25);
            if room > 0.0 {
                candidates.push(Candidate { by_moments, degree, cutoff, operations, repeats });
            }
        }
    }
}
