//! The rules that turn summaries into a verdict.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::drift::{bias, most_drift};
use crate::ess::MIN_ITERATIONS;
use crate::stragglers::Symptom;
use crate::{Summary, warnings};

/// The largest R-hat that passes.
pub const MAX_RHAT: f64 = 1.01;

/// Whether a run's draws can be trusted. A greater verdict is a worse one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every check passed.
    Converged,
    /// A check failed.
    NotConverged,
    /// More draws cannot help.
    Invalid,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Converged => "converged",
            Self::NotConverged => "not converged",
            Self::Invalid => "invalid",
        })
    }
}

/// What a quantity is to the model, which decides what a constant or a NaN means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Sampled and continuous: it must move.
    Parameter,
    /// Sampled and discrete: it may be constant, or stay put in a chain, with a warning.
    Discrete,
    /// Discrete, and set to this value in every chain at the start: it must not keep it.
    StartedAt(i32),
    /// Computed from the parameters: it may be constant or NaN, with a warning.
    Derived,
    /// Asked of the stored draws: it may be constant, stay put or not be finite, with a warning.
    Question,
    /// `lp__`: it is constant under a flat density.
    LogDensity,
    /// A column of anybody's file: it may be constant, with a warning.
    Unknown,
}

/// One quantity to be judged.
#[derive(Clone, Copy, Debug)]
pub struct Quantity<'a> {
    /// Its name in warnings.
    pub name: &'a str,
    /// What it is to the model.
    pub role: Role,
    /// Its summary, fresh from [`summarize`](crate::summarize).
    pub summary: &'a Summary,
}

impl Quantity<'_> {
    /// The lesser of bulk and tail ESS. Tail ESS is undefined for most discrete quantities.
    pub(crate) fn least_ess(&self) -> Option<f64> {
        self.summary.ess_bulk.into_iter().chain(self.summary.ess_tail).reduce(f64::min)
    }

    fn is_invalid(&self) -> bool {
        let findings = &self.summary.findings;
        match self.role {
            Role::Question => false,
            Role::Derived => findings.infinite.is_some() && !findings.always_infinite,
            _ => findings.infinite.is_some() || findings.nan.is_some(),
        }
    }

    /// Whether a chain that holds one value for long, or spreads differently, only warns.
    fn may_stay_put(&self) -> bool {
        matches!(self.role, Role::Discrete | Role::StartedAt(_) | Role::Question)
    }

    fn never_left_its_start(&self) -> bool {
        matches!(self.role, Role::StartedAt(start) if self.summary.q50 == Some(f64::from(start)))
    }

    /// Whether it fails only by a few excursions from one value, whose share is known well enough.
    fn is_excused(&self, criteria: &Criteria) -> bool {
        let (Some(rare), Some(ess)) = (self.summary.findings.rare, self.summary.ess_bulk) else {
            return false;
        };
        let fails = self.summary.rhat > Some(MAX_RHAT)
            || self.least_ess() < Some(criteria.min_ess)
            || !self.summary.findings.stragglers.is_empty();
        fails
            && match self.role {
                Role::Parameter => false,
                // Where the chains are is judged by the quantities that it was derived from.
                Role::Question => true,
                _ => rare.only_visits && rare.is_known(ess, criteria.min_ess),
            }
    }
}

/// What a run must reach, and what to call its chains.
#[derive(Clone, Copy, Debug)]
pub struct Criteria<'a> {
    /// The least bulk and tail ESS that passes; 400 by default.
    pub min_ess: f64,
    /// The number by which users know each chain. If empty, chains count from 1.
    pub chain_numbers: &'a [i64],
}

impl Default for Criteria<'_> {
    fn default() -> Self {
        Self { min_ess: 400.0, chain_numbers: &[] }
    }
}

/// A verdict and its reasons.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgement {
    /// The worst outcome of any check.
    pub verdict: Verdict,
    /// One line for each kind of trouble, worst first. A converged run may have some too.
    pub warnings: Vec<String>,
    /// The largest R-hat of any quantity that the verdict rests on.
    pub worst_rhat: Option<f64>,
    /// The least bulk or tail ESS of any of them.
    pub least_ess: Option<f64>,
    /// Whether start groups that differ, or chains that stay stuck, say that running longer is
    /// unlikely to help.
    pub chains_disagree: bool,
    /// If the run fails only because its chains drift together, their start's bias in MCSEs.
    pub start_bias: Option<f64>,
}

impl Judgement {
    fn report(&mut self, verdict: Verdict, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            self.verdict = self.verdict.max(verdict);
            self.warnings.push(warning);
        }
    }
}

/// Judges a run by all its stored quantities.
pub fn judge(quantities: &[Quantity], criteria: &Criteria) -> Judgement {
    use Verdict::{Converged, Invalid, NotConverged};

    let mut rest = quantities.to_vec();
    let invalid = take(&mut rest, Quantity::is_invalid);
    let undefined = take(&mut rest, |q| {
        let findings = &q.summary.findings;
        findings.nan.is_some() || (findings.infinite.is_some() && !findings.always_infinite)
    });
    let short = take(&mut rest, |q| q.summary.findings.iterations < MIN_ITERATIONS);
    let mut constant = take(&mut rest, |q| q.summary.rhat.is_none());
    let unmoved = take(&mut constant, |q| q.role == Role::Parameter);
    let pinned = take(&mut constant, Quantity::never_left_its_start);
    let settled = take(&mut constant, |q| matches!(q.role, Role::Discrete | Role::StartedAt(_)));
    constant.retain(|q| q.role != Role::LogDensity);

    // Something else must show that the chains mix.
    let has_witness = rest.iter().any(|q| !q.is_excused(criteria));
    let rare = take(&mut rest, |q| has_witness && q.is_excused(criteria));

    let mut judgement = Judgement {
        verdict: Converged,
        warnings: Vec::new(),
        worst_rhat: [&rest, &short, &invalid]
            .into_iter()
            .flatten()
            .filter_map(|q| q.summary.rhat)
            .reduce(f64::max),
        least_ess: rest.iter().chain(&invalid).filter_map(Quantity::least_ess).reduce(f64::min),
        chains_disagree: !unmoved.is_empty() || !pinned.is_empty(),
        start_bias: None,
    };
    judgement.report(Invalid, warnings::non_finite(&invalid, criteria));
    judgement.report(NotConverged, warnings::too_few_draws(&short));
    judgement.report(NotConverged, warnings::unmoved(&unmoved));
    judgement.report(NotConverged, warnings::pinned(&pinned));
    if rest.is_empty() && judgement.verdict == Converged {
        judgement.report(NotConverged, [warnings::NOTHING_VARIES.to_owned()]);
    }
    judge_mixing(&rest, criteria, &mut judgement);
    // Chains that have not mixed drift too, but a longer warm-up is not their remedy.
    if judgement.verdict == Converged {
        judge_drift(&rest, &mut judgement);
    }
    judgement.report(Converged, warnings::undefined(&undefined, criteria));
    judgement.report(Converged, warnings::rare(&rare));
    rest.retain(|q| q.role != Role::LogDensity);
    judgement.report(Converged, warnings::heavy_tails(&rest));
    judgement.report(Converged, warnings::settled(&settled));
    judgement.report(Converged, warnings::constant(&constant));
    if judgement.verdict == Invalid || judgement.chains_disagree {
        for warning in &mut judgement.warnings {
            warnings::withdraw_run_longer(warning);
        }
    }
    judgement
}

fn judge_drift(quantities: &[Quantity], judgement: &mut Judgement) {
    let (most, drift) = (most_drift(quantities.len()), |q: &Quantity| q.summary.findings.drift);
    let mut drifting = take(&mut quantities.to_vec(), |q| drift(q) > most);
    drifting.sort_by(|a, b| drift(b).total_cmp(&drift(a)));
    judgement.start_bias = drifting.first().map(drift).map(bias);
    judgement.report(Verdict::NotConverged, warnings::drift(&drifting));
}

/// The checks of quantities that are finite and vary.
fn judge_mixing(quantities: &[Quantity], criteria: &Criteria, judgement: &mut Judgement) {
    let mut rest = quantities.to_vec();
    let mut unmixed = take(&mut rest, |q| q.summary.rhat > Some(MAX_RHAT));
    unmixed.sort_by(|a, b| ascending(b.summary.rhat, a.summary.rhat));
    // Most chains of a rare event never move either, but a parameter's must.
    let frozen = take(&mut unmixed, |q| {
        let must_move = q.role == Role::Parameter || q.summary.rhat == Some(f64::INFINITY);
        must_move && q.summary.findings.mostly_frozen
    });
    let disagreeing = take(&mut unmixed, |q| q.summary.findings.groups_disagree == Some(true));
    let mut imprecise = take(&mut rest, |q| q.least_ess() < Some(criteria.min_ess));
    imprecise.sort_by(|a, b| ascending(a.least_ess(), b.least_ess()));

    let (stragglers, tolerated): (Vec<_>, Vec<_>) = (quantities.iter())
        .flat_map(|q| q.summary.findings.stragglers.iter().map(move |chain| (chain, q)))
        .partition(|(chain, q)| chain.symptom == Symptom::Apart || !q.may_stay_put());
    judgement.chains_disagree |= !frozen.is_empty()
        || !disagreeing.is_empty()
        || stragglers.iter().any(|(chain, _)| chain.lasting);
    let lines = (warnings::mostly_frozen(&frozen).into_iter())
        .chain(warnings::stragglers(&stragglers, criteria))
        .chain(warnings::disagreement(&disagreeing))
        .chain(warnings::high_rhat(&unmixed, judgement.chains_disagree))
        .chain(warnings::low_ess(&imprecise, criteria));
    judgement.report(Verdict::NotConverged, lines);
    judgement.report(Verdict::Converged, warnings::stragglers(&tolerated, criteria));
}

/// Removes and returns the quantities that match.
fn take<'a>(
    from: &mut Vec<Quantity<'a>>,
    matches: impl Fn(&Quantity<'a>) -> bool,
) -> Vec<Quantity<'a>> {
    from.extract_if(.., |quantity| matches(quantity)).collect()
}

fn ascending(a: Option<f64>, b: Option<f64>) -> std::cmp::Ordering {
    a.unwrap_or(f64::NAN).total_cmp(&b.unwrap_or(f64::NAN))
}
