//! The order of warm-up: which stage follows which, and for how long.
//!
//! ```text
//! Trial of the t on the Laplace fit
//!   -> with a gradient:  Settle -> Adapt, in growing windows -> Tune -> Trial on the learnt fit
//!   -> without:          Learn, in growing windows -> Trial on the learnt fit -> Tune
//! ```
//!
//! A plan skips what it does not need, and a trial that passes ends the warm-up.

use serde::{Deserialize, Serialize};

use super::hamiltonian::median;
use super::trace::Trace;
use super::weights::{HeaviestPoint, effective_share, log_weights};
use super::{HeaviestWeight, MOST_DENSE, PILOTS, Tails, Tuned, first_tuning, independence};
use crate::start::Landscape;
use crate::{Plan, ProposalKind, SamplerError, Shape, Target, TargetError, Tuning};

/// With fewer warm-up steps than this, nothing is tuned.
pub const SHORTEST_WARMUP: u64 = 20;

const TRIAL_STEPS: u64 = 50;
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

/// Up to this dimension, `auto` walks on a target that has a hard edge.
const MOST_FOR_EDGES: usize = 20;

/// What a stage does at each step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Runs an independence proposal and weighs its candidates.
    Trial { probed: HeaviestWeight, heaviest: HeaviestPoint, candidates: Vec<f64> },
    /// Runs a walk in which each chain adapts a step size of its own, so that none is left behind.
    Learn,
    /// The same with short trajectories. `levels` are the chains' in the last of `windows` before.
    Settle { windows: usize, levels: Vec<f64> },
    /// Runs full trajectories with one step size, adapted to the pooled acceptance.
    Adapt { log_scale_sum: f64 },
    /// Runs the final kernel with one step size, adapted likewise unless it was given.
    Tune { log_scale_sum: f64 },
}

/// A stretch of warm-up under one proposal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    pub task: Task,
    pub tuning: Tuning,
    pub length: u64,
    pub done: u64,
    pub trace: Trace,
}

impl Stage {
    pub fn new(task: Task, tuning: Tuning, length: u64) -> Self {
        let trace = Trace::for_steps(tuning.fit.centre.len(), PILOTS, length);
        Self { task, tuning, length, done: 0, trace }
    }

    /// The steps whose shared step sizes are averaged: the second half.
    pub fn averaged_steps(&self) -> u64 {
        self.length.div_ceil(2)
    }

    /// The geometric mean of those step sizes.
    pub fn tuned_scale(&self) -> f64 {
        match self.task {
            Task::Adapt { log_scale_sum } | Task::Tune { log_scale_sum } => {
                libm::exp(log_scale_sum / self.averaged_steps() as f64)
            }
            _ => self.tuning.scale,
        }
    }
}

/// What follows a stage.
pub enum Next {
    Stage {
        stage: Stage,
        /// Whether each chain carries on with the step size that it reached.
        keep_scales: bool,
        /// Chains that move to where another is.
        restarts: Vec<(usize, usize)>,
    },
    Done(Tuned),
}

impl From<Stage> for Next {
    fn from(stage: Stage) -> Self {
        Self::Stage { stage, keep_scales: false, restarts: Vec::new() }
    }
}

/// What warm-up carries from stage to stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    /// The best local proposal so far.
    pub(super) best: Tuning,
    /// Its autocorrelation time, once it is tuned.
    time: Option<f64>,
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
    may_fit_t: bool,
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
            budget: plan.warmup.map_or(400 * dimension.max(75), |steps| steps - steps / 4),
        };
        let first_trial = match plan.kind() {
            ProposalKind::Auto => landscape.sole_mode().map(|fit| (Shape::Laplace, fit)),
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

    /// Decides what follows a finished stage. `scales` are the chains' step sizes at its end, and
    /// `leap_rate` is the acceptance rate of any leaps in it.
    pub fn after(
        &mut self,
        target: &dyn Target,
        plan: &Plan,
        stage: &Stage,
        scales: Vec<f64>,
        leap_rate: Option<f64>,
    ) -> Result<Next, TargetError> {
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
            Task::Adapt { .. } => Ok(self.after_adapting(plan, stage)),
            Task::Tune { .. } => {
                self.best.leaps =
                    if leap_rate.is_some_and(|rate| rate > LEAST_LEAP_RATE) { LEAPS } else { 0 };
                self.after_tuning(target, plan, stage)
            }
            Task::Trial { probed, heaviest, candidates } => {
                let heaviest = probed.max(heaviest.normalised(candidates));
                let (heaviest_allowed, least_share) = self.trial_limits();
                let is_safe = heaviest.weight <= heaviest_allowed
                    && effective_share(candidates) >= least_share;
                Ok(match self.time {
                    _ if is_safe || plan.kind() == ProposalKind::Laplace => {
                        let time = stage.trace.autocorrelation_time();
                        self.finish(plan, stage.tuning.clone(), time, Some(heaviest))
                    }
                    Some(time) => self.finish(plan, self.best.clone(), time, None),
                    None if self.learnt => self.tune(plan).into(),
                    None => self.explore().into(),
                })
            }
        }
    }

    fn explore(&self) -> Stage {
        match self.best.proposal {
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
    ) -> Result<Next, TargetError> {
        let is_hamiltonian = self.best.proposal == ProposalKind::Hmc;
        self.best.scale = plan.scale.unwrap_or(stage.tuned_scale());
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

    /// The heaviest weight, and the least effective share of candidates, at which an independence
    /// sampler still beats the alternative.
    fn trial_limits(&self) -> (f64, f64) {
        match self.best.proposal {
            ProposalKind::Hmc => (10.0, 0.4),
            _ => ((3.0 * self.best.fit.centre.len() as f64).max(10.0), 0.25),
        }
    }

    /// The steps left for learning, once the last trial and the tuning have theirs.
    pub(super) fn learning_room(&self) -> u64 {
        let reserved = (self.budget / 2).min(TRIAL_STEPS + TUNE_STEPS);
        (self.budget - reserved).saturating_sub(self.steps)
    }

    fn trial_steps(&self) -> u64 {
        TRIAL_STEPS.min(self.budget / 6)
    }

    fn trial_on_learnt_fit(
        &self,
        target: &dyn Target,
        plan: &Plan,
        trace: &Trace,
    ) -> Result<Option<Stage>, TargetError> {
        let is_promising = plan.kind() == ProposalKind::Auto && self.mixed && self.may_fit_t;
        if !(is_promising || plan.kind() == ProposalKind::Laplace) {
            return Ok(None);
        }
        let proposal = independence(target, plan, self.best.shape, self.best.fit.clone())?;
        Ok(self.trial(plan, proposal, Some(trace)))
    }

    /// A trial, unless `auto` has already ruled the proposal out. The pilots' own draws count as
    /// evidence, since they reach tails that the candidates may not.
    fn trial(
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

    fn finish(
        &self,
        plan: &Plan,
        tuning: Tuning,
        time: f64,
        heaviest: Option<HeaviestWeight>,
    ) -> Next {
        // The correlation between clones of one pilot falls as exp(-4 steps / time).
        let forgetting = (3.0 * time).max(heaviest.map_or(0.0, |h| h.weight.min(1000.0))).max(10.0);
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
