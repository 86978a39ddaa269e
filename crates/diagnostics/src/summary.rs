//! Everything that is reported about one quantity.

use serde::{Deserialize, Serialize};

use crate::drift::drift;
use crate::ess::{MIN_ITERATIONS, effective_size};
use crate::histogram::histogram;
use crate::indicator::indicator_ess;
use crate::interval::{self, Estimate, Interval};
use crate::moments::Moments;
use crate::rare::Rare;
use crate::stragglers::{self, Straggler};
use crate::tails::{Undefined, undefined_moment};
use crate::{Draws, both, nested::Nested, ranks::Ranks, series::Series, sorted::Sorted};

/// Scratch memory of [`summarize`] for each draw, beyond the draws themselves.
///
/// The buffers take 32 bytes a draw. The rest covers about 300 bytes a chain, and up to 120 an
/// iteration if the chains mix badly, given at least 32 chains and 75 iterations.
pub const BYTES_PER_VALUE: usize = 36;

/// The figures of one quantity. One that is undefined for these draws is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The mean of all draws.
    pub mean: Option<f64>,
    /// Their standard deviation, with divisor `N - 1`.
    pub sd: Option<f64>,
    /// The 2.5% quantile (R's type 7).
    #[serde(rename = "q2.5")]
    pub q2_5: Option<f64>,
    /// The median.
    pub q50: Option<f64>,
    /// The 97.5% quantile.
    #[serde(rename = "q97.5")]
    pub q97_5: Option<f64>,
    /// The Monte Carlo standard error of `mean`.
    pub mcse_mean: Option<f64>,
    /// The Monte Carlo standard error of `sd`.
    pub mcse_sd: Option<f64>,
    /// The effective sample size of the rank-normalised draws.
    pub ess_bulk: Option<f64>,
    /// The lesser effective sample size of the 5% and 95% quantiles.
    pub ess_tail: Option<f64>,
    /// The larger of rank-normalised and folded split R-hat; infinite if no chain moves.
    pub rhat: Option<f64>,
    /// Nested R-hat over the start groups, on the raw draws.
    pub rhat_nested: Option<f64>,
    /// The Monte Carlo standard error of `q2.5`.
    #[serde(rename = "mcse_q2.5")]
    pub mcse_q2_5: Option<f64>,
    /// The Monte Carlo standard error of `q50`.
    pub mcse_q50: Option<f64>,
    /// The Monte Carlo standard error of `q97.5`.
    #[serde(rename = "mcse_q97.5")]
    pub mcse_q97_5: Option<f64>,
    /// The lower end of the interval that was asked for.
    pub lower: Option<f64>,
    /// Its upper end.
    pub upper: Option<f64>,
    /// The Monte Carlo standard error of `lower`.
    pub mcse_lower: Option<f64>,
    /// The Monte Carlo standard error of `upper`.
    pub mcse_upper: Option<f64>,
    /// The probability in that interval.
    pub interval: Option<f64>,
    /// Whether it is the shortest such interval, and not the one with equal tails.
    #[serde(default)]
    pub hdi: bool,
    /// The draws in up to 12 bins of one width, which cover at least 99% of them. It is not stored.
    #[serde(skip)]
    pub histogram: Vec<usize>,
    /// What else the verdict needs. It is not stored, so only a fresh summary can be judged.
    #[serde(skip)]
    pub findings: Findings,
}

/// What [`judge`](crate::judge) needs to know of a quantity beyond its figures.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub(crate) iterations: usize,
    pub(crate) nan: Option<Occurrences>,
    pub(crate) infinite: Option<Occurrences>,
    /// Whether every draw is the same infinity, as is the logarithm of what cannot happen.
    pub(crate) always_infinite: bool,
    pub(crate) stragglers: Vec<Straggler>,
    /// Whether more than half of the chains never moved.
    pub(crate) mostly_frozen: bool,
    /// `None` without start groups of several chains.
    pub(crate) groups_disagree: Option<bool>,
    /// The change from start to end that the chains share, in standard errors.
    pub(crate) drift: f64,
    pub(crate) undefined: Option<Undefined>,
    pub(crate) rare: Option<Rare>,
}

/// How many draws are of some kind, and where the first is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Occurrences {
    pub count: usize,
    pub chain: usize,
    pub iteration: usize,
}

impl Occurrences {
    fn of(draws: Draws, matches: fn(f64) -> bool) -> Option<Self> {
        let first = draws.values.iter().position(|&x| matches(x))?;
        let count = draws.values.iter().filter(|&&x| matches(x)).count();
        Some(Self { count, chain: first % draws.chains, iteration: first / draws.chains })
    }
}

/// Summarises one quantity. `groups[c]` is the start group of chain `c`, for nested R-hat.
///
/// A NaN draw leaves every figure undefined; an infinite one leaves those that rest on ranks.
/// R-hat needs 4 draws a chain, and ESS and MCSE need 12.
pub fn summarize(draws: Draws, groups: Option<&[u32]>) -> Summary {
    Workspace::default().summarize(draws, groups)
}

/// The larger of the bulk and the folded autocorrelation time, `N / ESS`.
///
/// `None` for a constant, a non-finite draw, or fewer than 12 draws a chain.
pub fn autocorrelation_time(draws: Draws) -> Option<f64> {
    Workspace::default().autocorrelation_time(draws)
}

/// Split R-hat of the raw draws, with no ranks.
///
/// `None` for a constant, a non-finite draw, or fewer than 4 draws a chain.
pub fn split_rhat(draws: Draws) -> Option<f64> {
    let units = Units::new(draws)?;
    Series::default().load(draws, move |x| units.convert(x)).rhat()
}

/// The effective sample size of the mean, with no ranks.
///
/// `None` for a constant, a non-finite draw, or fewer than 12 draws a chain.
pub fn ess_mean(draws: Draws) -> Option<f64> {
    let (units, mut series) = (Units::new(draws)?, Series::default());
    let halves = series.load(draws, move |x| units.convert(x));
    effective_size(&series, &halves)
}

/// Scratch memory and the table of normal scores, kept from one quantity to the next.
///
/// Keep one for each thread. It never changes a result.
#[derive(Default)]
pub struct Workspace {
    ranks: Ranks,
    series: Series,
}

impl Workspace {
    /// As [`summarize`].
    pub fn summarize(&mut self, draws: Draws, groups: Option<&[u32]>) -> Summary {
        self.summarize_with(draws, groups, Interval::USUAL)
    }

    /// As [`summarize`], with another `interval` from `lower` to `upper`.
    pub fn summarize_with(
        &mut self,
        draws: Draws,
        groups: Option<&[u32]>,
        interval: Interval,
    ) -> Summary {
        let mut summary = Summary {
            interval: Some(interval.probability),
            hdi: interval.shortest,
            ..Summary::default()
        };
        summary.findings.iterations = draws.iterations();
        let units = Units::new(draws);
        if units.is_none() {
            summary.findings.nan = Occurrences::of(draws, f64::is_nan);
            summary.findings.infinite = Occurrences::of(draws, f64::is_infinite);
            summary.findings.always_infinite = draws.values.iter().all(|&x| x == draws.values[0]);
        }
        if draws.values.is_empty() || summary.findings.nan.is_some() {
            return summary;
        }
        let (Self { ranks, series }, count) = (self, draws.values.len());
        let moments = || match units {
            Some(units) => add_moments(draws, units, groups, series, &mut summary),
            None => summary.mean = defined(draws.values.iter().filter(|x| x.is_infinite()).sum()),
        };
        both(count, || ranks.rank(draws), moments);
        add_rank_figures(draws, groups, ranks, series, &mut summary);

        add_quantiles(draws, &ranks.sorted, interval, series, &mut summary);
        if units.is_some() {
            add_tails(draws, &ranks.sorted, series, &mut summary);
        }

        summary.histogram = histogram(&ranks.sorted);
        summary
    }

    /// As [`autocorrelation_time`].
    pub fn autocorrelation_time(&mut self, draws: Draws) -> Option<f64> {
        if draws.iterations() < MIN_ITERATIONS || !draws.magnitude().is_finite() {
            return None;
        }
        let Self { ranks, series } = self;
        let centred_ess = |series: &mut Series| {
            let halves = series.centre();
            effective_size(series, &halves)
        };
        ranks.rank(draws);
        ranks.bulk_scores(draws, series);
        let bulk = centred_ess(series)?;
        ranks.folded_scores(draws, ranks.sorted.quantile(0.5), series);
        let least = centred_ess(series).map_or(bulk, |folded| folded.min(bulk));
        Some(series.values().len() as f64 / least)
    }
}

/// The usual quantiles and the interval, with their standard errors.
fn add_quantiles(
    draws: Draws,
    sorted: &Sorted,
    interval: Interval,
    spare: &mut Series,
    summary: &mut Summary,
) {
    let mut quantile = |p| interval::quantile(draws, sorted, p, spare);
    let [low, median, high] = [0.025, 0.5, 0.975].map(&mut quantile);
    let [lower, upper] = match interval {
        Interval::USUAL => [low, high],
        Interval { probability, shortest: false } => {
            [0.5 - probability / 2.0, 0.5 + probability / 2.0].map(quantile)
        }
        Interval { probability, .. } => interval::shortest(draws, probability, spare),
    };
    let figures = |Estimate { value, error }| (defined(value), error);
    (summary.q2_5, summary.mcse_q2_5) = figures(low);
    (summary.q50, summary.mcse_q50) = figures(median);
    (summary.q97_5, summary.mcse_q97_5) = figures(high);
    (summary.lower, summary.mcse_lower) = figures(lower);
    (summary.upper, summary.mcse_upper) = figures(upper);
}

/// R-hat, bulk ESS and the checks of single chains and of start groups.
fn add_rank_figures(
    draws: Draws,
    groups: Option<&[u32]>,
    ranks: &Ranks,
    series: &mut Series,
    summary: &mut Summary,
) {
    let Some(median) = Some(ranks.sorted.quantile(0.5)).filter(|median| median.is_finite()) else {
        return;
    };
    let of_scores = || {
        ranks.bulk_scores(draws, series);
        summary.findings.drift = drift(series);
        let (holds, bulk) = (stragglers::longest_holds(series), series.centre());
        (effective_size(series, &bulk), holds, bulk)
    };
    let ((ess, holds, bulk), folded) =
        both(draws.values.len(), of_scores, || ranks.folded_moments(draws, median));
    let Some(bulk_rhat) = bulk.rhat() else { return };
    summary.ess_bulk = ess;
    // Two values that are equally common fold into a constant.
    summary.rhat = Some(folded.rhat().map_or(bulk_rhat, |rhat| rhat.max(bulk_rhat)));

    let (bulk, folded) = (bulk.chains([]), folded.chains([]));
    let findings = &mut summary.findings;
    findings.rare = Rare::of(draws, &ranks.sorted, median);
    findings.stragglers = stragglers::find(&holds, &bulk, &folded);
    let frozen = bulk.iter().filter(|chain| chain.squares == 0.0).count();
    findings.mostly_frozen = 2 * frozen > draws.chains;
    // On scores, groups that differ in scale or have no variance are told apart too.
    let disagree = |chains: &[Moments]| Nested::new(chains, groups)?.disagree();
    findings.groups_disagree = disagree(&bulk).max(disagree(&folded));
}

/// Mean, sd, their standard errors and nested R-hat.
fn add_moments(
    draws: Draws,
    units: Units,
    groups: Option<&[u32]>,
    series: &mut Series,
    summary: &mut Summary,
) {
    let (chains, ess) = chain_moments(draws, series, move |x| units.convert(x));
    let all = Moments::pooled(chains.iter().copied());
    let sd = all.variance().sqrt();
    summary.mean = Some((units.origin + all.mean) / units.scale);
    summary.sd = (all.count > 1.0).then(|| sd / units.scale);
    summary.mcse_mean = ess.map(|ess| sd / ess.sqrt() / units.scale);
    summary.rhat_nested = Nested::new(&chains, groups).and_then(|nested| nested.rhat());

    // The delta method: var(sd) = var(variance) / (4 variance).
    let (chains, ess) = chain_moments(draws, series, move |x| {
        let deviation = units.convert(x) - all.mean;
        deviation * deviation
    });
    let squared = Moments::pooled(chains.into_iter());
    let variance_of_sd = squared.squares / squared.count / (4.0 * squared.mean);
    summary.mcse_sd = ess.map(|ess| (variance_of_sd / ess).sqrt() / units.scale);
}

/// Tail ESS and the check for heavy tails.
fn add_tails(draws: Draws, sorted: &Sorted, spare: &mut Series, summary: &mut Summary) {
    let ess = |share| indicator_ess(draws, sorted.quantile(share), share, spare);
    let [lower, upper] = [0.05, 0.95].map(ess);
    summary.ess_tail = lower.zip(upper).map(|(lower, upper)| lower.min(upper));
    if let (Some(median), Some(ess)) = (summary.q50, summary.ess_tail) {
        summary.findings.undefined = undefined_moment(sorted, median, ess);
    }
}

/// The moments in each whole chain of a transform of the draws, and its ESS.
fn chain_moments(
    draws: Draws,
    series: &mut Series,
    transform: impl Fn(f64) -> f64 + Copy,
) -> (Vec<Moments>, Option<f64>) {
    let halves = series.load(draws, transform);
    let chains = halves.chains(draws.middle().iter().map(|&x| transform(x)));
    (chains, effective_size(series, &halves))
}

/// A shift and a scaling by a power of two, so that a large offset cancels exactly and fourth
/// powers neither overflow nor vanish.
#[derive(Clone, Copy)]
struct Units {
    scale: f64,
    /// The first draw, scaled.
    origin: f64,
}

impl Units {
    /// `None` if there is no draw, or one is not finite.
    fn new(draws: Draws) -> Option<Self> {
        let magnitude = Some(draws.magnitude()).filter(|magnitude| magnitude.is_finite())?;
        let scale = libm::scalbn(1.0, -libm::ilogb(magnitude).clamp(-1000, 1000));
        Some(Self { scale, origin: draws.values.first()? * scale })
    }

    #[inline(always)]
    fn convert(self, x: f64) -> f64 {
        x * self.scale - self.origin
    }
}

fn defined(figure: f64) -> Option<f64> {
    (!figure.is_nan()).then_some(figure)
}
