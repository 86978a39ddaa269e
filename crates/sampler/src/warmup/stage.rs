//! The order of warm-up: which stage follows which, and for how long.
//!
//! ```text
//! Trial of the t on the Laplace fit -> Learn, in growing windows -> Trial on the learnt fit -> Tune
//! ```
//!
//! A plan skips what it does not need, and a trial that passes ends the warm-up.

use serde::{Deserialize, Serialize};

use super::trace::Trace;
use super::weights::{HeaviestPoint, effective_share, log_weights};
use super::{HeaviestWeight, PILOTS, Tuned, first_walk, independence};
use crate::start::Landscape;
use crate::{Plan, ProposalKind, Shape, Target, TargetError, Tuning};

/// With fewer warm-up steps than this, nothing is tuned.
pub const SHORTEST_WARMUP: u64 = 20;

const TRIAL_STEPS: u64 = 50;
const TUNE_STEPS: u64 = 200;
const MOST_RECORDS: u64 = 256;

/// The split R-hat below which a window has mixed. It then spans some ten autocorrelation times.
const MIXED_RHAT: f64 = 1.1;

/// `auto` wants at least this effective share of the independence proposal's candidates.
const LEAST_SHARE: f64 = 0.25;

/// What a stage does at each step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Runs an independence proposal and weighs its candidates.
    Trial { probed: HeaviestWeight, heaviest: HeaviestPoint, candidates: Vec<f64> },
    /// Runs a walk in which each chain adapts a step size of its own, so that none is left behind.
    Learn,
    /// Runs a walk with one step size, adapted to the pooled acceptance unless it was given.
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
    fn new(task: Task, tuning: Tuning, length: u64) -> Self {
        let trace = Trace::new(tuning.fit.centre.len(), PILOTS, length.div_ceil(MOST_RECORDS));
        Self { task, tuning, length, done: 0, trace }
    }

    /// The steps of a `Tune` stage whose step sizes are averaged: its second half.
    pub fn averaged_steps(&self) -> u64 {
        self.length.div_ceil(2)
    }
}

/// What follows a stage.
pub enum Next {
    /// Another. With `keep_scales`, each chain carries on with the step size that it reached.
    Stage {
        stage: Stage,
        keep_scales: bool,
    },
    Done(Tuned),
}

impl From<Stage> for Next {
    fn from(stage: Stage) -> Self {
        Self::Stage { stage, keep_scales: false }
    }
}

/// What warm-up carries from stage to stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    /// The best walk so far.
    walk: Tuning,
    /// The length of the next `Learn` window, or of the last if learning is over.
    window: u64,
    learnt: bool,
    /// The steps made, and the most that may be.
    pub steps: u64,
    budget: u64,
}

impl Schedule {
    pub fn begin(
        target: &dyn Target,
        plan: &Plan,
        landscape: &Landscape,
    ) -> Result<(Self, Stage), TargetError> {
        let dimension = target.dimension() as u64;
        // A walk of the right shape has an autocorrelation time near 3.3 d.
        let window = landscape.sole_mode().map_or(10, |_| 40) * dimension;
        let schedule = Self {
            walk: first_walk(plan, landscape, target.dimension()),
            window: window.max(60),
            learnt: false,
            steps: 0,
            budget: plan.warmup.map_or(400 * dimension.max(75), |steps| steps - steps / 4),
        };
        let first_trial = match plan.kind() {
            ProposalKind::Auto => landscape.sole_mode().map(|fit| (Shape::Laplace, fit)),
            ProposalKind::Laplace if !plan.shape().is_learnt() => {
                Some((plan.shape(), &schedule.walk.fit))
            }
            _ => None,
        };
        let trial = match first_trial {
            Some((shape, fit)) => {
                schedule.trial(plan, independence(target, plan, shape, fit.clone())?, None)
            }
            None => None,
        };
        let stage = trial.unwrap_or_else(|| schedule.learn());
        Ok((schedule, stage))
    }

    /// Decides what follows a finished stage. `scales` are the chains' step sizes at its end.
    pub fn after(
        &mut self,
        target: &dyn Target,
        plan: &Plan,
        stage: &Stage,
        scales: Vec<f64>,
    ) -> Result<Next, TargetError> {
        Ok(match &stage.task {
            Task::Learn => self.after_window(target, plan, &stage.trace, scales)?,
            Task::Trial { probed, heaviest, candidates } => {
                let heaviest = probed.max(heaviest.normalised(candidates));
                let is_safe = heaviest.weight <= self.weight_limit()
                    && effective_share(candidates) >= LEAST_SHARE;
                match is_safe || plan.kind() == ProposalKind::Laplace {
                    true => self.finish(plan, stage, stage.tuning.scale, Some(heaviest)),
                    false if self.learnt => self.tune(plan).into(),
                    false => self.learn().into(),
                }
            }
            Task::Tune { log_scale_sum } => {
                let tuned = libm::exp(log_scale_sum / stage.averaged_steps() as f64);
                self.finish(plan, stage, plan.scale.unwrap_or(tuned), None)
            }
        })
    }

    fn after_window(
        &mut self,
        target: &dyn Target,
        plan: &Plan,
        trace: &Trace,
        mut scales: Vec<f64>,
    ) -> Result<Next, TargetError> {
        let mixed = trace.worst_rhat() < MIXED_RHAT;
        let refit = plan.shape().is_learnt().then(|| trace.refit(&self.walk.fit, mixed)).flatten();
        let keep_scales = refit.is_none();
        scales.sort_by(f64::total_cmp);
        self.walk.scale = scales[scales.len() / 2];
        if let Some(fit) = refit {
            self.walk.fit = fit;
            self.walk.scale = self.walk.proposal.ideal_scale(target.dimension());
        }
        if !mixed && self.learning_room() >= self.window {
            self.window += self.window / 2;
            return Ok(Next::Stage { stage: self.learn(), keep_scales });
        }

        self.learnt = true;
        let mut trial = None;
        if plan.kind() == ProposalKind::Laplace || (plan.kind() == ProposalKind::Auto && mixed) {
            let proposal = independence(target, plan, self.walk.shape, self.walk.fit.clone())?;
            trial = self.trial(plan, proposal, Some(trace));
        }
        Ok(trial.unwrap_or_else(|| self.tune(plan)).into())
    }

    /// The heaviest weight at which an independence sampler still beats an ideal walk.
    fn weight_limit(&self) -> f64 {
        (3.0 * self.walk.fit.centre.len() as f64).max(10.0)
    }

    /// The steps left for learning, once the last trial and the tuning have theirs.
    fn learning_room(&self) -> u64 {
        let reserved = (self.budget / 2).min(TRIAL_STEPS + TUNE_STEPS);
        (self.budget - reserved).saturating_sub(self.steps)
    }

    fn learn(&self) -> Stage {
        Stage::new(Task::Learn, self.walk.clone(), self.window.min(self.learning_room()))
    }

    /// A trial, unless `auto` has already ruled the proposal out. The draws of a walk count as
    /// evidence, since they reach tails that the candidates may not.
    fn trial(
        &self,
        plan: &Plan,
        (tuning, probed): (Tuning, HeaviestWeight),
        walked: Option<&Trace>,
    ) -> Option<Stage> {
        if plan.kind() == ProposalKind::Auto && probed.weight > self.weight_limit() {
            return None;
        }
        let mut heaviest = HeaviestPoint::NONE;
        if let Some(draws) = walked.map(Trace::position) {
            heaviest.include(&tuning.fit, &draws, &log_weights(&tuning, &draws));
        }
        let task = Task::Trial { probed, heaviest, candidates: Vec::new() };
        Some(Stage::new(task, tuning, TRIAL_STEPS.min(self.budget / 4)))
    }

    /// Long enough to measure the autocorrelation time too, where that is within reason.
    fn tune(&self, plan: &Plan) -> Stage {
        let longest = 100 * self.walk.fit.centre.len().max(10) as u64;
        let length = (self.window / 2).clamp(TUNE_STEPS, longest).min(self.budget - self.steps);
        let tuning = Tuning { scale: plan.scale.unwrap_or(self.walk.scale), ..self.walk.clone() };
        Stage::new(Task::Tune { log_scale_sum: 0.0 }, tuning, length)
    }

    fn finish(
        &self,
        plan: &Plan,
        last: &Stage,
        scale: f64,
        heaviest: Option<HeaviestWeight>,
    ) -> Next {
        let time = last.trace.autocorrelation_time();
        // The correlation between clones of one pilot falls as exp(-4 steps / time).
        let forgetting = (3.0 * time).max(heaviest.map_or(0.0, |h| h.weight.min(1000.0))).max(10.0);
        Next::Done(Tuned {
            tuning: Tuning { scale, ..last.tuning.clone() },
            pilot_steps: self.steps,
            burn_in: plan.warmup.map_or(forgetting.ceil() as u64, |steps| steps - self.steps),
            autocorrelation_time: Some(time),
            heaviest,
        })
    }
}
