//! The order of warm-up: which stage follows which, and for how long.
//!
//! ```text
//! Trial of the t on the Laplace fit -> Adapt and Tune of quarter turns on that fit
//!   -> with a gradient:  Settle -> Adapt, in growing windows -> Tune -> Trial on the learnt fit
//!   -> without:          Learn, in growing windows -> Trial on the learnt fit -> Tune
//! ```
//!
//! A plan skips what it does not need, and a trial that passes ends the warm-up.

use serde::{Deserialize, Serialize};

use super::hamiltonian::median;
use super::stage::{Next, Stage, Task};
use super::trace::Trace;
use super::trial::{TRIAL_STEPS, is_hopeless};
use super::turns::may_turn;
use super::{HeaviestWeight, MOST_DENSE, Tails, Tuned, first_tuning, independence};
use crate::start::Landscape;
use crate::{Chain, Plan, ProposalKind, SamplerError, Shape, Target, TargetError, Tuning};

/// With fewer warm-up steps than this, nothing is tuned.
pub const SHORTEST_WARMUP: u64 = 20;

const TUNE_STEPS: u64 = 200;
const HAMILTONIAN_TUNE_STEPS: u64 = 60;

/// The split R-hat below which a window has mixed. It then spans some ten autocorrelation times.
const MIXED_RHAT: f64 = 1.1;

/// A step size tuned to a harmonic mean of 0.8 accepts 85% where the curvature is even. Above this,
/// a few sharply curved places have held it down.
const UNEVEN_ACCEPTANCE: f64 = 0.885;

/// If independence proposals are accepted this often, so many follow each trajectory.
const LEAST_LEAP_RATE: f64 = 0.15;
const LEAPS: u32 = 2;

/// So many dilations along a ray bring a chain back from the far end of a Cauchy tail.
const DILATIONS_TO_FORGET: f64 = 30.0;

/// Up to this dimension, `auto` walks on a target that has a hard edge.
const MOST_FOR_EDGES: usize = 20;

/// What warm-up carries from stage to stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    /// The best local proposal so far.
    pub(super) best: Tuning,
    /// Its autocorrelation time, once it is tuned.
    pub(super) time: Option<f64>,
    /// The length of the next window, or of the last if learning is over.
    pub(super) window: u64,
    pub(super) learnt: bool,
    /// Whether the last window mixed.
    pub(super) mixed: bool,
    /// The steps made, and the most that may be.
    pub steps: u64,
    pub(super) budget: u64,
    /// Whether `auto` may use independence proposals on the learnt fit.
    #[serde(default)]
    pub(super) may_fit_t: bool,
    /// Whether `auto` has yet to try quarter turns on the Laplace fit.
    #[serde(default)]
    pub(super) may_turn: bool,
}

impl Schedule {
    pub fn begin(
        target: &dyn Target,
        plan: &Plan,
        landscape: &Landscape,
    ) -> Result<(Self, Stage), SamplerError> {
        let explorer = match plan.kind() {
            ProposalKind::Auto if target.has_gradient() => ProposalKind::Hmc,
            ProposalKind::Hmc | ProposalKind::Mala => ProposalKind::Hmc,
            kind @ (ProposalKind::Uniform | ProposalKind::Prior | ProposalKind::Gibbs) => kind,
            _ => ProposalKind::Walk,
        };
        let dimension = explorer.slowness(target.dimension());
        // A walk of the right shape has an autocorrelation time near 3.3 d.
        let window = landscape.sole_mode().map_or(10, |_| 40) * dimension;
        let schedule = Self {
            best: first_tuning(explorer, plan, landscape, target)?,
            time: None,
            window: window.max(60),
            learnt: false,
            mixed: false,
            steps: 0,
            may_fit_t: target.dimension() <= MOST_DENSE && target.discrete().is_empty(),
            may_turn: may_turn(target, plan, landscape)?,
            budget: plan.warmup.map_or(400 * dimension.max(75), |steps| steps - steps / 4),
        };
        let first_trial = match plan.kind() {
            ProposalKind::Auto => match landscape.sole_mode() {
                Some(fit) if is_hopeless(target, fit, plan.seed)? => None,
                mode => mode.map(|fit| (Shape::Laplace, fit)),
            },
            ProposalKind::Laplace if !plan.shape().is_learnt() => {
                Some((plan.shape(), &schedule.best.fit))
            }
            _ => None,
        };
        let proposal =
            first_trial.map(|(shape, fit)| independence(target, plan, shape, fit.clone()));
        let trial = proposal.transpose()?.and_then(|proposal| schedule.trial(plan, proposal, None));
        let stage = trial.unwrap_or_else(|| schedule.explore());
        Ok((schedule, stage))
    }

    /// Decides what follows a finished stage. `chains` are the pilots at its end, and
    /// `leap_rate` is the acceptance rate of any leaps in it.
    pub fn after(
        &mut self,
        target: &dyn Target,
        plan: &Plan,
        stage: &Stage,
        chains: &[Chain],
        leap_rate: Option<f64>,
    ) -> Result<Next, TargetError> {
        let scales = chains.iter().map(|chain| chain.scale).collect();
        self.best.blocks.clone_from(&stage.tuning.blocks);
        match &stage.task {
            Task::Learn => self.after_window(target, plan, &stage.trace, scales),
            Task::Settle { windows, levels } => {
                let next = self.after_settling(&stage.trace, (*windows, levels), scales);
                let has_settled = matches!(&next, Next::Stage { stage, .. } if matches!(stage.task, Task::Adapt { .. }));
                Ok(if has_settled && self.walks_instead(target, plan)? {
                    self.explore().into()
                } else {
                    next
                })
            }
            Task::Adapt { .. } | Task::Tune { .. } if self.may_turn => {
                Ok(self.after_turns(plan, stage))
            }
            Task::Adapt { .. } => Ok(self.after_adapting(plan, stage)),
            Task::Tune { .. } => {
                self.best.leaps =
                    if leap_rate.is_some_and(|rate| rate > LEAST_LEAP_RATE) { LEAPS } else { 0 };
                self.after_tuning(target, plan, stage, chains)
            }
            Task::Trial { probed, heaviest, candidates } => {
                let heaviest = probed.max(heaviest.normalised(candidates));
                Ok(self.after_trial(plan, stage, heaviest, candidates))
            }
        }
    }

    pub(super) fn explore(&self) -> Stage {
        match self.best.proposal {
            ProposalKind::Hmc if self.may_turn => self.first_turns(),
            ProposalKind::Hmc => self.first_climb(),
            _ => Stage::new(
                Task::Learn,
                self.best.clone(),
                self.window.min(self.learning_room()).max(1),
            ),
        }
    }

    /// A trajectory that crosses the edge of the support is lost however small its steps, so `auto`
    /// turns to the walk if the edge is near.
    fn walks_instead(&mut self, target: &dyn Target, plan: &Plan) -> Result<bool, TargetError> {
        let dimension = target.dimension();
        let may_walk = plan.kind() == ProposalKind::Auto
            && dimension <= MOST_FOR_EDGES
            && target.discrete().is_empty();
        if !(may_walk && Tails::probe(target, &self.best.fit)?.meets_edge()) {
            return Ok(false);
        }
        self.best = Tuning::ideal(ProposalKind::Walk, self.best.shape, self.best.fit.clone());
        self.window = (10 * dimension as u64).max(60);
        Ok(true)
    }

    fn after_window(
        &mut self,
        target: &dyn Target,
        plan: &Plan,
        trace: &Trace,
        scales: Vec<f64>,
    ) -> Result<Next, TargetError> {
        self.mixed = trace.worst_rhat() < MIXED_RHAT;
        let refit =
            self.best.shape.is_learnt().then(|| trace.refit(&self.best.fit, self.mixed)).flatten();
        let keep_scales = refit.is_none();
        self.best.scale = median(scales);
        if let Some(fit) = refit {
            let blocks = std::mem::take(&mut self.best.blocks);
            self.best = match (self.best.proposal, plan.scale) {
                (ProposalKind::Gibbs, Some(_)) => Tuning { fit, blocks, ..self.best.clone() },
                (kind, _) => Tuning::ideal(kind, self.best.shape, fit).in_ideal(blocks),
            };
        }
        if !self.mixed && self.learning_room() >= self.window {
            self.window += self.window / 2;
            return Ok(Next::Stage { stage: self.explore(), keep_scales, restarts: Vec::new() });
        }
        self.learnt = true;
        Ok(self.trial_on_learnt_fit(target, plan, trace)?.unwrap_or_else(|| self.tune(plan)).into())
    }

    fn after_tuning(
        &mut self,
        target: &dyn Target,
        plan: &Plan,
        stage: &Stage,
        chains: &[Chain],
    ) -> Result<Next, TargetError> {
        let is_hamiltonian = self.best.proposal == ProposalKind::Hmc;
        self.best.scale = plan.scale.unwrap_or(stage.tuned_scale());

        if plan.kind() == ProposalKind::Auto {
            let mut found = stage.trace.heavy_rays(target, &self.best.fit, chains)?;
            found.retain(|ray| !self.best.rays.contains(ray));
            self.best.rays.extend_from_slice(&found);
            // The pilots must reach those tails too, before their autocorrelation time is measured.
            if !found.is_empty() && self.learning_room() > 0 {
                return Ok(self.tune(plan).into());
            }
        }
        self.best.fine_steps = is_hamiltonian
            && plan.scale.is_none()
            && stage.trace.late_acceptance() > UNEVEN_ACCEPTANCE;
        let time = *self.time.insert(stage.trace.autocorrelation_time());
        if is_hamiltonian
            && let Some(trial) = self.trial_on_learnt_fit(target, plan, &stage.trace)?
        {
            return Ok(trial.into());
        }
        Ok(self.finish(plan, self.best.clone(), time, None))
    }

    /// The steps left for learning, once the last trial and the tuning have theirs.
    pub(super) fn learning_room(&self) -> u64 {
        let reserved = (self.budget / 2).min(TRIAL_STEPS + TUNE_STEPS);
        (self.budget - reserved).saturating_sub(self.steps)
    }

    /// Long enough to measure the autocorrelation time too, where that is within reason.
    pub(super) fn tune(&self, plan: &Plan) -> Stage {
        let room = self.budget.saturating_sub(self.steps);
        let length = if self.best.proposal == ProposalKind::Hmc {
            let wanted = if self.mixed { self.window / 2 } else { self.window };
            wanted.max(HAMILTONIAN_TUNE_STEPS).min(room.saturating_sub(self.trial_steps()))
        } else {
            let longest = 100 * self.best.fit.centre.len().max(10) as u64;
            (self.window / 2).clamp(TUNE_STEPS, longest).min(room)
        };
        let may_leap =
            plan.kind() == ProposalKind::Auto && self.best.length.is_some() && self.may_fit_t;
        let scale = plan.scale.unwrap_or(self.best.scale);
        let tuning = Tuning { scale, leaps: may_leap.into(), ..self.best.clone() };
        Stage::new(Task::Tune { log_scale_sum: 0.0 }, tuning, length.max(1))
    }

    pub(super) fn finish(
        &self,
        plan: &Plan,
        tuning: Tuning,
        time: f64,
        heaviest: Option<HeaviestWeight>,
    ) -> Next {
        // The correlation between clones of one pilot falls as exp(-4 steps / time).
        let forgetting = (3.0 * time).max(heaviest.map_or(0.0, |h| h.weight.min(1000.0))).max(10.0);
        let forgetting = forgetting.max(DILATIONS_TO_FORGET * tuning.steps_per_round() as f64);
        Next::Done(Tuned {
            tuning,
            pilot_steps: self.steps,
            burn_in: plan
                .warmup
                .map_or(forgetting.ceil() as u64, |steps| steps.saturating_sub(self.steps)),
            autocorrelation_time: Some(time),
            heaviest,
            pilots_disagree: false,
            missed_mode: None,
        })
    }
}
