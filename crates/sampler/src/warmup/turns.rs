//! The stages that try quarter turns on the Laplace fit.
//!
//! In many dimensions, slight skews add up to weights that no independence proposal survives. A few
//! kicks on the way make up for them, and no metric has to be learnt.

use std::ops::RangeInclusive;

use super::schedule::Schedule;
use super::stage::{Next, Stage, Task};
use crate::laplace::log_densities;
use crate::start::Landscape;
use crate::{
    Gaussian, Hamiltonian, Length, Plan, ProposalKind, Shape, Target, TargetError, Tuning,
};

/// In fewer dimensions a metric is learnt as quickly, and the t on that fit often passes.
pub(super) const FEWEST_DIMENSIONS: usize = 50;

/// The steps that bring the pilots in from their wide starts, and those that judge the turns.
const FIRST_STEPS: u64 = 12;
const TUNE_STEPS: u64 = 30;

/// With a shorter warm-up, a failed try would leave too little for the other stages.
const SHORTEST_WARMUP: u64 = 400;

/// Turns are kept only if draws are this nearly independent, and no direction is much wider than the fit.
const LONGEST_TIME: f64 = 3.0;
const WIDEST_SPREAD: f64 = 1.3;

/// Three standard deviations out, a normal's log density has fallen by 4.5. That of the logarithm of a
/// Gamma(20) variable has fallen by 3.64 on one side and 5.71 on the other, and turns still serve it.
const FALLS_AT_THREE: RangeInclusive<f64> = 3.6..=5.8;

/// Twice as far out it has fallen by 12.06 or more. A heavier tail would hold a chain for long.
const LEAST_FALL_AT_SIX: f64 = 12.0;

pub(super) fn may_turn(
    target: &dyn Target,
    plan: &Plan,
    landscape: &Landscape,
) -> Result<bool, TargetError> {
    let is_open = plan.kind() == ProposalKind::Auto
        && target.has_gradient()
        && target.discrete().is_empty()
        && target.dimension() >= FEWEST_DIMENSIONS
        && plan.warmup.is_none_or(|steps| steps >= SHORTEST_WARMUP);
    landscape.sole_mode().filter(|_| is_open).map_or(Ok(false), |fit| has_normal_tails(target, fit))
}

/// Whether no coordinate is very skewed. The pilots' acceptance would not show that, but turns out
/// of its long tail are mostly rejected.
fn has_normal_tails(target: &dyn Target, fit: &Gaussian) -> Result<bool, TargetError> {
    let ridges = fit.ridges(0..fit.centre.len());
    let peak = log_densities(target, 1, |_| fit.centre.clone())?[0];
    let falls = |lines: &[(usize, f64)]| {
        let values = log_densities(target, lines.len(), |line| {
            let (at, radius) = lines[line];
            fit.centre.iter().zip(ridges.lane(at)).map(|(c, x)| c + radius * x).collect()
        })?;
        Ok::<_, TargetError>(Vec::from_iter(values.into_iter().map(|value| peak - value)))
    };
    let lines = Vec::from_iter((0..fit.centre.len()).flat_map(|at| [(at, -3.0), (at, 3.0)]));
    let near = falls(&lines)?;
    let shallow = lines.iter().zip(&near).filter(|(_, fall)| **fall < 4.0);
    let further = Vec::from_iter(shallow.map(|(&(at, radius), _)| (at, 2.0 * radius)));
    Ok(near.iter().all(|fall| FALLS_AT_THREE.contains(fall))
        && falls(&further)?.into_iter().all(|fall| fall > LEAST_FALL_AT_SIX))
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
