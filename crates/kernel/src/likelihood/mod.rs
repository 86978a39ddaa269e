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
mod forms;
mod fused;
mod gaussian;
mod logit;
mod moments;
mod negative_binomial;
mod outliers;
mod packing;
mod poisson;
mod probit;
mod remainder;
mod responses;
mod taylor;
mod tiles;
mod whitened;

use fearless_simd::Level;

use self::expansion::Expansion;
use self::fused::{DISPERSION_SLOPE, FIRST_SLOPE, Query, Segment};
use self::packing::Group;
pub use self::responses::{Family, Link, Observation, Pool, Responses, ln_factorial};
use self::tiles::sum_segments;
use crate::factor::Factor;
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
    groups: Vec<Group>,
    /// The coefficients whose columns no segment holds.
    unused: Vec<usize>,
    constant: f64,
    operations: u64,
    expansion: Option<Expansion>,
}

impl Likelihood {
    /// Packs the data.
    pub fn new(design: Design, responses: &Responses) -> Self {
        let groups = packing::groups(design, responses);
        let segments = || groups.iter().flatten();
        let mut is_used = vec![false; design.columns.len()];
        segments().flat_map(|segment| &segment.columns).for_each(|&column| is_used[column] = true);
        Self {
            level: level(),
            reference: design.reference.to_vec(),
            constant: responses.constant + segments().map(|part| part.constant).sum::<f64>(),
            operations: segments().map(|segment| segment.operations).sum(),
            unused: (0..is_used.len()).filter(|&column| !is_used[column]).collect(),
            groups,
            expansion: None,
        }
    }

    /// As [`new`](Self::new), for a reference at the mode. Near there, a Poisson or binomial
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
        self.density_from(0, points, values);
    }

    /// Tries the expansion's stages from `stage` on, and then the exact terms.
    fn density_from(&self, stage: usize, points: &Lanes, values: &mut [f64]) {
        let Some(expansion) = self.expansion.as_ref().filter(|it| stage < it.stages()) else {
            return copy_start(&self.sums(&self.query(points), false), values);
        };
        let far = expansion.density(stage, &self.query(points), values);
        if !far.is_empty() {
            let mut gathered = Lanes::zeros(points.rows(), far.len());
            for (to, from) in gathered.iter_rows_mut().zip(points.iter_rows()) {
                to.iter_mut().zip(&far).for_each(|(to, &lane)| *to = from[lane]);
            }
            let mut later = vec![0.0; far.len()];
            self.density_from(stage + 1, &gathered, &mut later);
            far.iter().zip(later).for_each(|(&lane, value)| values[lane] = value);
        }
    }

    /// Writes each lane's value and gradient, always in double precision.
    pub fn gradient(&self, points: &Lanes, values: &mut [f64], gradient: &mut Lanes) {
        let (sums, width) = (self.sums(&self.query(points), true), points.width());
        copy_start(&sums[..width], values);
        let (slopes, dispersion_slope) =
            gradient.as_mut_slice().split_at_mut(self.reference.len() * width);
        slopes.copy_from_slice(&sums[FIRST_SLOPE * width..]);
        copy_start(&sums[DISPERSION_SLOPE * width..], dispersion_slope);
    }

    /// The value and the gradient at the reference.
    fn tangent(&self) -> (f64, Vec<f64>) {
        let point = Lanes::from_points(&[&self.reference]);
        let (mut value, mut gradient) = ([0.0], point.clone());
        self.gradient(&point, &mut value, &mut gradient);
        (value[0], gradient.lane(0).collect())
    }

    fn query<'a>(&'a self, points: &'a Lanes) -> Query<'a> {
        Query { level: self.level, points, reference: &self.reference }
    }

    fn sums(&self, query: &Query, gradient: bool) -> Vec<f64> {
        let (points, width) = (query.points, query.points.width());
        let rows = if gradient { FIRST_SLOPE + self.reference.len() } else { 1 };
        let operations = self.operations * width as u64 * (1 + u64::from(gradient));
        let add = |segment: &Segment, sums: &mut [f64]| {
            (if gradient { segment.gradient } else { segment.density })(segment, query, sums);
        };
        let mut sums =
            sum_segments(&self.groups, operations, rows * width, |group, sums| match &group[..] {
                [segment] => add(segment, sums),
                _ => {
                    let part = sum_segments(group, 0, sums.len(), add);
                    sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term);
                }
            });
        // An undefined coefficient spoils the value even if its column is zero.
        for &column in &self.unused {
            sums.iter_mut().zip(points.row(column)).for_each(|(sum, value)| *sum += 0.0 * value);
        }
        sums
    }
}

/// Copies as much as both slices hold, since a caller need not make room for padding.
fn copy_start(from: &[f64], to: &mut [f64]) {
    let length = from.len().min(to.len());
    to[..length].copy_from_slice(&from[..length]);
}
