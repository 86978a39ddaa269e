//! The stages that try an independence proposal, and weigh its candidates.

use manychain_kernel::{Lanes, Purpose, StreamState, Streams};

use super::schedule::Schedule;
use super::stage::{Next, Stage, Task};
use super::trace::Trace;
use super::turns::FEWEST_DIMENSIONS;
use super::weights::{HeaviestPoint, effective_share, log_weights};
use super::{HeaviestWeight, independence};
use crate::{Gaussian, Plan, ProposalKind, Target, TargetError, Tuning};

pub(super) const TRIAL_STEPS: u64 = 50;

/// Among a trial's candidates, log weights with this sd reach beyond the heaviest that may pass.
const HOPELESS_SPREAD: f64 = 0.85;

/// So many draws give that sd to a tenth.
const SPREAD_DRAWS: usize = 128;

impl Schedule {
    /// Ends the warm-up if the proposal passed or was asked for. `heaviest` is the worst weight found.
    pub(super) fn after_trial(
        &mut self,
        plan: &Plan,
        stage: &Stage,
        heaviest: HeaviestWeight,
        candidates: &[f64],
    ) -> Next {
        let (heaviest_allowed, least_share) = self.trial_limits();
        let is_safe =
            heaviest.weight <= heaviest_allowed && effective_share(candidates) >= least_share;
        match self.time {
            _ if is_safe || plan.kind() == ProposalKind::Laplace => {
                let time = stage.trace.autocorrelation_time();
                self.finish(plan, stage.tuning.clone(), time, Some(heaviest))
            }
            Some(time) => self.finish(plan, self.best.clone(), time, None),
            None if self.learnt => self.tune(plan).into(),
            None => self.explore().into(),
        }
    }

    /// The heaviest weight, and the least effective share of candidates, at which an independence
    /// sampler still beats the alternative.
    fn trial_limits(&self) -> (f64, f64) {
        match self.best.proposal {
            ProposalKind::Hmc => (10.0, 0.4),
            _ => ((3.0 * self.best.fit.centre.len() as f64).max(10.0), 0.25),
        }
    }

    pub(super) fn trial_steps(&self) -> u64 {
        TRIAL_STEPS.min(self.budget / 6)
    }

    pub(super) fn trial_on_learnt_fit(
        &self,
        target: &dyn Target,
        plan: &Plan,
        trace: &Trace,
    ) -> Result<Option<Stage>, TargetError> {
        let may_fit = self.mixed && self.may_fit_t && self.best.rays.is_empty();
        let is_promising = plan.kind() == ProposalKind::Auto && may_fit;
        if !(is_promising || plan.kind() == ProposalKind::Laplace) {
            return Ok(None);
        }
        let proposal = independence(target, plan, self.best.shape, self.best.fit.clone())?;
        Ok(self.trial(plan, proposal, Some(trace)))
    }

    /// A trial, unless `auto` has already ruled the proposal out. The pilots' own draws count as
    /// evidence, since they reach tails that the candidates may not.
    pub(super) fn trial(
        &self,
        plan: &Plan,
        (tuning, probed): (Tuning, HeaviestWeight),
        explored: Option<&Trace>,
    ) -> Option<Stage> {
        if plan.kind() == ProposalKind::Auto && probed.weight > self.trial_limits().0 {
            return None;
        }
        let mut heaviest = HeaviestPoint::NONE;
        if let Some(draws) = explored.map(Trace::position) {
            heaviest.include(&tuning.fit, &draws, &log_weights(&tuning, &draws));
        }
        Some(Stage::new(
            Task::Trial { probed, heaviest, candidates: Vec::new() },
            tuning,
            self.trial_steps(),
        ))
    }
}

/// Whether a few draws from a fit already show that it cannot serve as a proposal. In many
/// dimensions that spares the probes of its tails, which cost as much as a short run.
pub(super) fn is_hopeless(
    target: &dyn Target,
    fit: &Gaussian,
    seed: u64,
) -> Result<bool, TargetError> {
    if fit.centre.len() < FEWEST_DIMENSIONS {
        return Ok(false);
    }
    let mut points = Lanes::zeros(fit.centre.len(), SPREAD_DRAWS);
    Streams::new(&StreamState::seeded(seed, Purpose::Starts, 0..SPREAD_DRAWS))
        .normal(points.as_mut_slice());
    let squares =
        Vec::from_iter((0..SPREAD_DRAWS).map(|k| points.lane(k).map(|z| z * z).sum::<f64>()));
    fit.place(1.0, &mut points);
    let mut weights = [0.0; SPREAD_DRAWS];
    target.log_density(&points, &mut weights)?;
    weights.iter_mut().zip(squares).for_each(|(weight, square)| *weight += square / 2.0);
    // The quartiles of a normal are 1.35 sd apart, and a few tiny weights do not move them.
    weights.sort_by(f64::total_cmp);
    Ok(weights[3 * SPREAD_DRAWS / 4] - weights[SPREAD_DRAWS / 4] > 1.35 * HOPELESS_SPREAD)
}
