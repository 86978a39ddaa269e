//! Quantiles and credible intervals, with their Monte Carlo standard errors.

use crate::indicator::indicator_ess;
use crate::moments::Moments;
use crate::{Draws, series::Series, sorted::Sorted};

/// The shortest interval is found again in this many batches of the draws, for its standard error.
const BATCHES: usize = 16;
const SMALLEST_BATCH: usize = 12;

/// Which credible interval to give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The share of the draws in it, above 0 and below 1.
    pub probability: f64,
    /// Whether it is the shortest such interval, and not the one with equal tails.
    pub shortest: bool,
}

impl Interval {
    /// From `q2.5` to `q97.5`.
    pub const USUAL: Self = Self { probability: 0.95, shortest: false };
}

/// A figure and its standard error.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub value: f64,
    pub error: Option<f64>,
}

/// A quantile, with the standard error of Vehtari et al. (2021), section 4.4: half the distance
/// between the draws at the 16% and 84% points of `Beta(ess p + 1, ess (1 - p) + 1)`.
pub(crate) fn quantile(draws: Draws, sorted: &Sorted, p: f64, spare: &mut Series) -> Estimate {
    let value = sorted.quantile(p);
    let error = indicator_ess(draws, value, p, spare).map(|ess| {
        let count = draws.values.len() as f64;
        let [low, high] = beta_spread(ess * p + 1.0, ess * (1.0 - p) + 1.0);
        let ranks = [(low * count - 1.0).floor(), (high * count - 1.0).ceil()];
        let [low, high] = ranks.map(|rank| sorted.nth(rank.clamp(0.0, count - 1.0) as usize));
        high / 2.0 - low / 2.0
    });
    Estimate { value, error: error.filter(|error| error.is_finite()) }
}

/// The quantiles of `Beta(a, b)` at `Phi(-1)` and `Phi(1)`, by the Cornish-Fisher expansion, whose
/// first term in the skewness vanishes there.
fn beta_spread(a: f64, b: f64) -> [f64; 2] {
    let sum = a + b;
    let sd = (a * b / (sum + 1.0)).sqrt() / sum;
    let lopsided = (a - b) * (a - b) * (sum + 1.0) / (a * b * (sum + 2.0));
    let squared_skewness = 4.0 * lopsided / (sum + 2.0);
    let excess_kurtosis = 6.0 * (lopsided - 1.0) / (sum + 3.0);
    let reach = sd * (1.0 + (squared_skewness - excess_kurtosis) / 12.0);
    [a / sum - reach, a / sum + reach]
}

/// The ends of the shortest interval that holds this share of the draws.
///
/// They wander together along a nearly flat minimum of the width, so their error falls only as the
/// cube root of the draws, and is several times a quantile's. It is scaled by that rate from their
/// spread over batches, which are whole chains if there are enough.
pub(crate) fn shortest(draws: Draws, probability: f64, series: &mut Series) -> [Estimate; 2] {
    let values = series.scratch(draws.values.len());
    for (chain, values) in values.chunks_exact_mut(draws.iterations()).enumerate() {
        let own = draws.values[chain..].iter().step_by(draws.chains);
        values.iter_mut().zip(own).for_each(|(slot, &x)| *slot = x);
    }
    let (size, mut batches) = (values.len() / BATCHES, Vec::new());
    if size >= SMALLEST_BATCH {
        batches.extend(values.chunks_exact_mut(size).map(|batch| narrowest(batch, probability)));
    }
    let ends = narrowest(values, probability);
    [0, 1].map(|side| {
        let spread = Moments::of(batches.iter().map(|batch| batch[side]));
        let error = spread.variance().sqrt() / libm::cbrt(spread.count);
        Estimate { value: ends[side], error: error.is_finite().then_some(error) }
    })
}

/// Sorts one or more values, and gives the nearest pair that lie `floor(probability N)` ranks apart.
fn narrowest(values: &mut [f64], probability: f64) -> [f64; 2] {
    values.sort_unstable_by(f64::total_cmp);
    let span = ((probability * values.len() as f64) as usize).min(values.len() - 1);
    let pairs = values.iter().zip(&values[span..]).map(|(&low, &high)| [low, high]);
    let width = |&[low, high]: &[f64; 2]| if low == high { 0.0 } else { high - low };
    pairs.min_by(|a, b| width(a).total_cmp(&width(b))).expect("the span is below the length")
}
