//! The stages that try quarter turns on the Laplace fit.
//!
//! In many dimensions, slight skews add up to weights that no independence proposal survives. A few
//! kicks on the way make up for them, and no metric has to be learnt.

use super::schedule::Schedule;
use super::stage::{Next, Stage, Task};
use crate::start::Landscape;
use crate::{Hamiltonian, Length, Plan, ProposalKind, Shape, Target, Tuning};

/// In fewer dimensions, the t fails only on a fit that is far off, and a metric is soon learnt.
const FEWEST_DIMENSIONS: usize = 20;

/// The steps that bring the pilots in from their wide starts, and those that judge the turns.
const FIRST_STEPS: u64 = 12;
const TUNE_STEPS: u64 = 30;

/// With a shorter warm-up, a failed try would leave too little for the other stages.
const SHORTEST_WARMUP: u64 = 400;

/// Turns are kept only if draws are this nearly independent, and no direction is much wider than the fit.
const LONGEST_TIME: f64 = 3.0;
const WIDEST_SPREAD: f64 = 1.3;

pub(super) fn may_turn(target: &dyn Target, plan: &Plan, landscape: &Landscape) -> bool {
    plan.kind() == ProposalKind::Auto
        && landscape.sole_mode().is_some()
        && target.has_gradient()
        && target.discrete().is_empty()
        && target.dimension() >= FEWEST_DIMENSIONS
        && plan.warmup.is_none_or(|steps| steps >= SHORTEST_WARMUP)
}

impl Schedule {
    pub(super) fn first_turns(&self) -> Stage {
        let length = Some(Length::QuarterTurn);
        let tuning = Tuning { shape: Shape::Laplace, length, scale: 0.6, ..self.best.clone() };
        Stage::new(Task::Adapt { log_scale_sum: 0.0 }, tuning, FIRST_STEPS)
    }

    /// Turns must take longer steps than leapfrogs could on a normal target, or a metric is learnt.
    pub(super) fn after_turns(&mut self, plan: &Plan, stage: &Stage) -> Next {
        let tuning = Tuning { scale: stage.tuned_scale(), ..stage.tuning.clone() };
        let gain = tuning.scale / Hamiltonian::ideal_scale(tuning.fit.centre.len());
        match stage.task {
            Task::Adapt { .. } if gain > 0.5 => {
                return Stage::new(Task::Tune { log_scale_sum: 0.0 }, tuning, TUNE_STEPS).into();
            }
            Task::Tune { .. } if gain > 1.0 => {
                let time = stage.trace.autocorrelation_time();
                if time < LONGEST_TIME && stage.trace.widest_spread(&tuning.fit) < WIDEST_SPREAD {
                    self.mixed = true;
                    return self.finish(plan, tuning, time, None);
                }
            }
            _ => {}
        }
        self.may_turn = false;
        self.explore().into()
    }
}
