//! A stretch of warm-up under one proposal.

use serde::{Deserialize, Serialize};

use super::trace::Trace;
use super::weights::HeaviestPoint;
use super::{HeaviestWeight, PILOTS, Tuned};
use crate::Tuning;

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

/// A task, and how far it has got.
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
