//! Log-likelihoods of generalised linear models, and their gradients, for a block of chains.
//!
//! One pass over the data forms the linear predictors in registers, applies the family's term and
//! adds to the gradient. A lane's result depends on that lane alone: not on its neighbours, the
//! width of the block, the number of threads or, given a fused multiply-add, the vector level.
//!
//! Everything is measured from reference coefficients. Rounding errors are in proportion to the
//! change from there, so with a reference near the mode, neither large counts nor columns far from
//! zero cost accuracy.

mod expansion;
mod fused;
mod gaussian;
mod logit;
mod negative_binomial;
mod poisson;
mod probit;
mod remainder;
mod responses;
mod taylor;
mod tiles;

use fearless_simd::Level;
use rayon::prelude::*;

use self::expansion::Expansion;
use self::fused::{DISPERSION_SLOPE, FIRST_SLOPE, Query, Row, Segment, Term};
use self::gaussian::Gaussian;
use self::logit::{PooledLogit, SingleLogit};
use self::negative_binomial::{Counts, Means};
use self::poisson::Poisson;
use self::probit::{PooledProbit, SingleProbit};
pub use self::responses::{Family, Link, Observation, Pool, Responses};
use self::tiles::{segment_rows, sum_segments};
use crate::triangular::Factor;
use crate::{Lanes, level};

/// No row is anchored below minus this predictor, so that its mean or chance cannot underflow.
const ANCHOR_LIMIT: f64 = 300.0;

/// A predictor at which a success is certain.
const CERTAIN: f64 = 1e3;

/// Linear predictors: `predictors` + `columns` (coefficients - `reference`).
#[derive(Clone, Copy, Debug)]
pub struct Design<'a> {
    /// One for each coefficient.
    pub columns: &'a [Vec<f64>],
    /// The coefficients near which the log-likelihood is most accurate.
    pub reference: &'a [f64],
    /// Each row's predictor there, its offset included.
    pub predictors: &'a [f64],
}

/// A log-likelihood, less a [`constant`](Self::constant).
///
/// Its argument holds the coefficients and then, if the family has a dispersion, the logarithm of
/// that. Where a number overflows, the result is -inf or NaN.
#[derive(Debug)]
pub struct Likelihood {
    level: Level,
    reference: Vec<f64>,
    segments: Vec<Segment>,
    constant: f64,
    operations: u64,
    expansion: Option<Expansion>,
}

impl Likelihood {
    /// Packs the data.
    pub fn new(design: Design, responses: &Responses) -> Self {
        let segments = segments(design, responses);
        Self {
            level: level(),
            reference: design.reference.to_vec(),
            constant: responses.constant + segments.iter().map(|part| part.constant).sum::<f64>(),
            operations: segments.iter().map(|segment| segment.operations).sum(),
            segments,
            expansion: None,
        }
    }

    /// As [`new`](Self::new), for a reference at the mode. Near there, a Poisson or logistic
    /// [`density`](Self::density) takes a faster way that differs by less than 1e-6.
    ///
    /// `root` times its transpose must be the information at the reference, X'WX, plus a diagonal
    /// of `prior_precisions`.
    pub fn expanded(
        design: Design,
        responses: &Responses,
        root: Factor,
        prior_precisions: &[f64],
    ) -> Self {
        let mut likelihood = Self::new(design, responses);
        likelihood.expansion =
            Expansion::new(&likelihood, design, responses, root, prior_precisions);
        likelihood
    }

    /// Evaluates at `level`, not the widest one allowed.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// What to add to a value to get the log-likelihood with all its constants. It is kept apart
    /// because it can be large enough to round away the differences that matter.
    pub fn constant(&self) -> f64 {
        self.constant
    }

    /// The operations for one lane's density near the reference. A multiply-add counts as one, and
    /// an operation in single precision as a half.
    pub fn operations(&self) -> u64 {
        self.expansion.as_ref().map_or(self.operations, Expansion::operations)
    }

    /// Writes each lane's value.
    pub fn density(&self, points: &Lanes, values: &mut [f64]) {
        let Some(expansion) = &self.expansion else {
            return copy_start(&self.sums(points, false), values);
        };
        let far = expansion.density(&self.query(points), values);
        if !far.is_empty() {
            let mut gathered = Lanes::zeros(points.rows(), far.len());
            for (to, from) in gathered.iter_rows_mut().zip(points.iter_rows()) {
                to.iter_mut().zip(&far).for_each(|(to, &lane)| *to = from[lane]);
            }
            for (&lane, value) in far.iter().zip(self.sums(&gathered, false)) {
                values[lane] = value;
            }
        }
    }

    /// Writes each lane's value and gradient, always in double precision.
    pub fn gradient(&self, points: &Lanes, values: &mut [f64], gradient: &mut Lanes) {
        let (sums, width) = (self.sums(points, true), points.width());
        copy_start(&sums[..width], values);
        let (slopes, dispersion_slope) =
            gradient.as_mut_slice().split_at_mut(self.reference.len() * width);
        slopes.copy_from_slice(&sums[FIRST_SLOPE * width..]);
        copy_start(&sums[DISPERSION_SLOPE * width..], dispersion_slope);
    }

    fn query<'a>(&'a self, points: &'a Lanes) -> Query<'a> {
        Query { level: self.level, points, reference: &self.reference }
    }

    fn sums(&self, points: &Lanes, gradient: bool) -> Vec<f64> {
        let (query, width) = (self.query(points), points.width());
        let rows = if gradient { FIRST_SLOPE + self.reference.len() } else { 1 };
        let operations = self.operations * width as u64 * (1 + u64::from(gradient));
        sum_segments(&self.segments, operations, rows * width, |segment, sums| {
            (if gradient { segment.gradient } else { segment.density })(segment, &query, sums);
        })
    }
}

/// Copies as much as both slices hold, since a caller need not make room for padding.
fn copy_start(from: &[f64], to: &mut [f64]) {
    let length = from.len().min(to.len());
    to[..length].copy_from_slice(&from[..length]);
}

/// Gives each row to the cheapest term that suits it.
fn segments(Design { columns, predictors, .. }: Design, responses: &Responses) -> Vec<Segment> {
    let pools = responses.pools();
    let rows = 0..pools.len();
    match responses.family() {
        Family::Poisson => {
            let highest_mean = 1.0 + pools.iter().map(|pool| pool.total).sum::<f64>();
            cut::<Poisson, _>(columns, rows, |row| {
                Poisson::row(predictors[row], pools[row], highest_mean)
            })
        }
        Family::Gaussian => {
            cut::<Gaussian, _>(columns, rows, |row| Gaussian::row(predictors[row], pools[row]))
        }
        Family::NegativeBinomial => {
            let tallies = &responses.tallies;
            let mut segments =
                cut::<Means, _>(columns, rows, |row| Means::row(predictors[row], pools[row]));
            segments.extend(cut::<Counts, _>(&[], 0..tallies.len(), |at| Counts::row(tallies[at])));
            segments
        }
        Family::Binomial(link) => {
            let (single, pooled): (Vec<_>, Vec<_>) = rows.partition(|&row| pools[row].size == 1.0);
            // Both links are symmetric, so a failure is a success at the opposite predictor.
            let success = |row: usize| {
                let sign = 2.0 * pools[row].total - 1.0;
                Row { fields: [sign * predictors[row]], sign, constant: 0.0 }
            };
            let parts = match link {
                Link::Logit => [
                    cut::<SingleLogit, _>(columns, single, success),
                    cut::<PooledLogit, _>(columns, pooled, |row| {
                        PooledLogit::row(predictors[row], pools[row])
                    }),
                ],
                Link::Probit => [
                    cut::<SingleProbit, _>(columns, single, success),
                    cut::<PooledProbit, _>(columns, pooled, |row| {
                        PooledProbit::row(predictors[row], pools[row])
                    }),
                ],
            };
            parts.into_iter().flatten().collect()
        }
    }
}

fn cut<T: Term<FIELDS>, const FIELDS: usize>(
    columns: &[Vec<f64>],
    rows: impl IntoIterator<Item = usize>,
    prepare: impl Fn(usize) -> Row<FIELDS> + Sync,
) -> Vec<Segment> {
    Vec::from_iter(rows)
        .par_chunks(segment_rows(columns.len()))
        .map(|indices| Segment::new::<T, FIELDS>(columns, indices, &prepare))
        .collect()
}
