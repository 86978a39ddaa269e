//! What a run knows about its own trustworthiness that its draws may not show.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use manychain_diagnostics::{Verdict, withdraw_run_longer};
use manychain_sampler::{HeaviestWeight, Init, MissedMode, PILOTS, ProposalKind, Sampler};
use serde::{Deserialize, Serialize};

use crate::stored::{Stored, split_index};
use crate::{Model, Parameter, Report, Settings, StopReason};

/// Up to this importance weight, any run that passes R-hat is long enough.
const HARMLESS_WEIGHT: f64 = 10.0;

/// More draws than any run has, yet exact in JSON.
const NEVER: u64 = 1 << 50;

/// A run must outlast this many stays at the heaviest point.
const STAYS: f64 = 20.0;

/// What the verdict must know of a run beyond its draws. `run.json` keeps it for later summaries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Evidence {
    /// Whether chains with the same number modulo 32 share a start that the others do not.
    pub start_groups: bool,
    /// Whether the moves are Hamiltonian, so that the acceptance in the tails can show a funnel.
    pub hamiltonian: bool,
    /// Whether half of those moves are fine trajectories.
    pub fine_steps: bool,
    /// The stored columns that are functions of the parameters.
    pub derived: Vec<String>,
    /// The discrete parameters that `--init` set, and their values.
    pub discrete_starts: BTreeMap<String, i32>,
    /// The variables of which `--keep` left out some elements, or all.
    pub incomplete: BTreeSet<String>,
    /// Warnings that do not bear on the verdict.
    pub cautions: Vec<String>,
    /// A reason why the run cannot pass with fewer draws than some number.
    pub too_short: Option<(u64, String)>,
    /// The exact mean and sd of the first quantity, if they are known.
    pub known: Option<(f64, f64)>,
    /// A reason why it cannot pass at all.
    pub invalid: Option<String>,
}

impl Evidence {
    pub fn least_draws(&self) -> u64 {
        self.too_short.as_ref().map_or(0, |&(draws, _)| draws)
    }

    pub fn cannot_pass(&self) -> bool {
        self.least_draws() == NEVER
    }

    /// Adds what the diagnostics could not know.
    pub fn add_to(&self, report: &mut Report) {
        if let Some((_, reason)) = self.too_short.as_ref().filter(|(n, _)| *n > report.draws as u64)
        {
            report.fail(Verdict::NotConverged, reason.clone());
        }
        if let Some(reason) = &self.invalid {
            report.fail(Verdict::Invalid, reason.clone());
        }
        if let Some(miss) = self.known.zip(report.parameters.first()).and_then(misses_known_answer)
        {
            report.fail(Verdict::NotConverged, miss);
        }
        report.warn_of_divergences();
        report.warnings.extend(self.cautions.iter().cloned());

        let gave_up = why_given_up(report);
        if gave_up.is_none() && !self.cannot_pass() && self.invalid.is_none() {
            return;
        }
        let withdrawn: Vec<_> = report.warnings.iter_mut().map(withdraw_run_longer).collect();
        if let Some((reason, remedy)) = gave_up
            && !report.warnings.iter().any(|warning| warning.starts_with(GAVE_UP))
        {
            // The worst finding comes first, and its own remedy is the better one.
            let remedy = if withdrawn.first() == Some(&true) { remedy } else { "" };
            report
                .warnings
                .push(format!("{GAVE_UP} {} draws, since {reason}{remedy}", report.draws));
        }
    }
}

const GAVE_UP: &str = "gave up after";

/// Why a run gave up, and the remedy if its draws only say that it is too short.
fn why_given_up(report: &Report) -> Option<(&'static str, &'static str)> {
    match report.stop_reason.filter(|_| report.verdict > Some(Verdict::Converged))? {
        StopReason::NoProgress => Some((
            "running longer brought no progress",
            "; look for separate modes or an improper posterior, or else try another `--proposal`",
        )),
        StopReason::MaxDraws => Some((
            "no run within the cap could pass",
            "; the chains mix, but slowly, so give a large `--thin`",
        )),
        _ => None,
    }
}

pub(crate) fn gather(
    model: &Model,
    settings: &Settings,
    stored: &Stored,
    sampler: &Sampler,
    thin: u64,
) -> Evidence {
    let mut cautions = sampler.cautions().to_vec();
    if stored.columns.len() < stored.available {
        cautions.push(format!(
            "the verdict covers only `lp__` and the {} of {} quantities that `--keep` stored",
            stored.columns.len(),
            stored.available
        ));
    }
    let heaviest = sampler.tuned().and_then(|tuned| tuned.heaviest);
    let missed = sampler.tuned().and_then(|tuned| tuned.missed_mode);
    let light_tails = heaviest.and_then(|heaviest| light_tails(model, heaviest, thin));
    // With every pilot among the chains, R-hat sees what they saw.
    let disagree = sampler.tuned().is_some_and(|tuned| tuned.pilots_disagree);
    let too_few =
        (disagree && settings.total_chains() < PILOTS).then(|| (NEVER, TOO_FEW_CHAINS.into()));
    let is_prior = settings.plan().kind() == ProposalKind::Prior;
    let hopeless = (disagree && is_prior).then(|| (NEVER, HOPELESS_PRIOR.into()));
    let derived = stored.columns.iter().filter(|column| column.derived);
    Evidence {
        start_groups: sampler.has_start_groups(),
        hamiltonian: sampler
            .tuned()
            .is_some_and(|tuned| tuned.tuning.proposal == ProposalKind::Hmc),
        fine_steps: sampler.tuned().is_some_and(|tuned| tuned.tuning.fine_steps),
        known: model.known,
        derived: derived.map(|column| column.name.clone()).collect(),
        discrete_starts: discrete_starts(model, &settings.plan().init),
        incomplete: incomplete(model, stored),
        cautions,
        too_short: hopeless
            .or(missed.map(|mode| missed_mode(model, mode)))
            .or(too_few)
            .or(light_tails),
        invalid: settings.plan().no_hastings.then(|| NO_HASTINGS.into()),
    }
}

fn misses_known_answer(((mean, sd), row): ((f64, f64), &Parameter)) -> Option<String> {
    let Parameter { name, summary } = row;
    // Two equally likely states leave the sd with no error of first order, so it has a floor.
    let floor = summary.mcse_mean? * summary.mcse_mean? / sd;
    let misses = |found: f64, exact: f64, error: f64| (found - exact).abs() > 5.0 * error;
    let (found_mean, found_sd) = (summary.mean?, summary.sd?);
    let is_off = misses(found_mean, mean, summary.mcse_mean?)
        || misses(found_sd, sd, summary.mcse_sd.unwrap_or(0.0).max(3.0 * floor));
    is_off.then(|| {
        format!(
            "`{name}` has mean {found_mean:.4} and sd {found_sd:.4}, but the weights give {mean:.4} and \
             {sd:.4}, so the chains visit some states too rarely; `manychain exact` shows the chances"
        )
    })
}

/// A parameter whose bounds leave it one value is not among them.
fn discrete_starts(model: &Model, init: &Init) -> BTreeMap<String, i32> {
    let target = model.target();
    let given: HashMap<_, _> = match init {
        _ if target.discrete().is_empty() => return BTreeMap::new(),
        Init::Values(values) => values.iter().map(|(name, value)| (name, *value as i32)).collect(),
        _ => HashMap::new(),
    };
    let names = target.coordinate_names().into_iter().skip(target.dimension());
    let free = names.zip(target.discrete()).filter(|(_, range)| range.start() < range.end());
    free.filter_map(|(name, range)| {
        let zero = (*init == Init::Zero).then(|| 0.clamp(*range.start(), *range.end()));
        zero.or(given.get(&name).copied()).map(|value| (name, value))
    })
    .collect()
}

pub(crate) fn incomplete(model: &Model, stored: &Stored) -> BTreeSet<String> {
    if stored.columns.len() == stored.available {
        return BTreeSet::new();
    }
    let kept: HashSet<_> = stored.columns.iter().map(|column| &column.name).collect();
    let dropped = model.target().columns().into_iter().filter(|c| !kept.contains(&c.name));
    dropped.filter_map(|column| Some(split_index(&column.name)?.0.to_owned())).collect()
}

pub(crate) const NO_HASTINGS: &str = "the Hastings correction was dropped, so an asymmetric \
    proposal samples the wrong distribution; leave out `--no-hastings`";

const HOPELESS_PRIOR: &str = "the data leave so little of the prior plausible that its candidates \
    are hopeless: the chains hardly ever move; leave out `--proposal prior`";

const TOO_FEW_CHAINS: &str = "the 32 pilot chains never met, so the posterior may have separate \
    modes, which so few chains can miss; use `--chains 32` or more";

fn missed_mode(
    model: &Model,
    MissedMode { coordinate, value, share }: MissedMode,
) -> (u64, String) {
    let reason = format!(
        "the posterior has a separate mode that the chains do not reach, with `{}` near {value:.4} on \
         the unconstrained scale and about {:.2}% of the mass; rule it out with a prior or a \
         constraint, or study it with `--init`",
        model.target().coordinate_names()[coordinate],
        100.0 * share
    );
    (NEVER, reason)
}

fn light_tails(model: &Model, heaviest: HeaviestWeight, thin: u64) -> Option<(u64, String)> {
    let HeaviestWeight { weight, coordinate } = heaviest;
    (weight > HARMLESS_WEIGHT).then(|| {
        let name = &model.target().coordinate_names()[coordinate];
        let times = if weight < 1e6 { format!("{weight:.0}") } else { "over a million".into() };
        let reason = format!(
            "the `laplace` proposal's tails are too light for `{name}`: the posterior is {times} \
             times denser there, so a run this short can miss that region unnoticed; use \
             `--proposal walk`, or a smaller `--df`"
        );
        ((STAYS * weight / thin as f64).min(NEVER as f64).ceil() as u64, reason)
    })
}

/// Adds why an unfinished run has stopped, and what in a failed run's settings may be to blame.
pub(crate) fn explain_stop(report: &mut Report, settings: &Settings) {
    let (draws, failed) = (report.draws, report.verdict == Some(Verdict::NotConverged));
    let is_walk = matches!(report.proposal.as_deref(), Some("walk" | "uniform"));
    let has_scale = failed && is_walk && settings.options().scale.is_some();
    let scale_hint = match report.acceptance_rate.filter(|_| has_scale) {
        Some(rate) if rate < 0.05 => Some((rate, "large, and the chains stall")),
        Some(rate) if rate > 0.9 => Some((rate, "small, and the chains crawl")),
        _ => None,
    };
    report.warnings.extend(scale_hint.map(|(rate, fault)| {
        format!(
            "{:.1}% of steps were accepted, so the scale is too {fault}; leave out `--scale` to have \
             it tuned",
            100.0 * rate
        )
    }));
    let from_prior = failed && report.proposal.as_deref() == Some("prior");
    if let Some(rate) = report.acceptance_rate.filter(|&rate| from_prior && rate < 0.01) {
        report.warnings.push(format!(
            "{:.2}% of the candidates from the prior were accepted, since the data rule most of it \
             out; any other `--proposal` will do better",
            100.0 * rate
        ));
    }
    report.warnings.extend(match report.stop_reason {
        Some(StopReason::MaxTime) => {
            Some(format!("`--max-time` stopped the run unfinished, at {draws} draws"))
        }
        Some(StopReason::Interrupted) => Some(format!("the run was interrupted at {draws} draws")),
        _ => None,
    });
}
