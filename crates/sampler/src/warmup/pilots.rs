//! The pilot chains, one step at a time, so that warm-up can be saved anywhere.

use std::time::{Duration, Instant};

use manychain_kernel::{Purpose, StreamState};
use serde::{Deserialize, Serialize};

use super::stage::{Next, Schedule, Stage, Task};
use super::weights::log_weights;
use super::{PILOTS, Tuned};
use crate::start::Landscape;
use crate::{
    Chain, Ensemble, Keep, Plan, Proposal, Recorded, SamplerError, Target, TargetError, Walk,
};

/// The pilots meet after every step, so they share out the cores only if a step takes this long.
const WORTH_SHARING: Duration = Duration::from_micros(100);

/// The pilots, as saved in a checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PilotsState {
    chains: Vec<Chain>,
    schedule: Schedule,
    stage: Stage,
}

pub struct Pilots<'a> {
    target: &'a dyn Target,
    ensemble: Ensemble<'a>,
    proposal: Box<dyn Proposal + Send>,
    schedule: Schedule,
    stage: Stage,
}

impl<'a> Pilots<'a> {
    pub fn start(
        target: &'a dyn Target,
        plan: &Plan,
        landscape: &Landscape,
    ) -> Result<Self, SamplerError> {
        let points = landscape.starts(target, &plan.init, plan.seed, 0..PILOTS)?;
        let (schedule, stage) = Schedule::begin(target, plan, landscape)?;
        let streams = StreamState::seeded(plan.seed, Purpose::Pilots, 0..PILOTS);
        let chains = Chain::fresh(points, streams, stage.tuning.scale);
        Ok(Self::restore(target, PilotsState { chains, schedule, stage })?)
    }

    pub fn restore(target: &'a dyn Target, state: PilotsState) -> Result<Self, TargetError> {
        // The clock picks the block width only, which no draw depends on.
        let began = Instant::now();
        let mut ensemble = Ensemble::with_width(target, &state.chains, PILOTS)?;
        if began.elapsed() > WORTH_SHARING {
            ensemble = Ensemble::new(target, &state.chains)?;
        }
        let proposal = state.stage.tuning.build();
        Ok(Self { target, ensemble, proposal, schedule: state.schedule, stage: state.stage })
    }

    pub fn state(&self) -> PilotsState {
        let (schedule, stage) = (self.schedule.clone(), self.stage.clone());
        PilotsState { chains: self.ensemble.chains(), schedule, stage }
    }

    pub fn steps(&self) -> u64 {
        self.schedule.steps
    }

    pub fn points(&self) -> Vec<Vec<f64>> {
        self.ensemble.chains().into_iter().map(|chain| chain.point).collect()
    }

    /// Makes one step. Returns its record of the given columns and, if it was the last, the kernel.
    pub fn step(
        &mut self,
        plan: &Plan,
        columns: &[usize],
    ) -> Result<(Recorded, Option<Tuned>), TargetError> {
        let keep = Keep { thin: 1, steps_before: self.schedule.steps, columns };
        let recorded = self.ensemble.sample(&*self.proposal, 1, keep)?;
        self.schedule.steps += 1;
        self.stage.done += 1;
        self.adapt(plan, &recorded.columns[1]);
        if self.stage.done.is_multiple_of(self.stage.trace.stride) {
            self.stage.trace.push(&self.ensemble.position(|block| &block.current));
        }
        if self.stage.done < self.stage.length {
            return Ok((recorded, None));
        }

        let scales = self.ensemble.scales_mut().map(|scale| *scale).collect();
        match self.schedule.after(self.target, plan, &self.stage, scales)? {
            Next::Done(tuned) => return Ok((recorded, Some(tuned))),
            Next::Stage { stage, keep_scales } => {
                if !keep_scales {
                    self.ensemble.scales_mut().for_each(|scale| *scale = stage.tuning.scale);
                }
                (self.proposal, self.stage) = (stage.tuning.build(), stage);
            }
        }
        Ok((recorded, None))
    }

    /// Does the stage's task, given each chain's acceptance probability at this step. Step sizes
    /// follow Robbins and Monro: log scale += gain (probability - ideal), with a falling gain.
    fn adapt(&mut self, plan: &Plan, probabilities: &[f64]) {
        let ideal = Walk::ideal_acceptance(self.target.dimension());
        let gain = 2.0 / (3.0 + self.stage.done as f64).sqrt();
        let nudge = |scale: f64, probability: f64| {
            (scale * libm::exp(gain * (probability - ideal))).clamp(1e-150, 1e150)
        };
        let steps_left = self.stage.length - self.stage.done;
        let is_averaged = steps_left < self.stage.averaged_steps();
        let tuning = &mut self.stage.tuning;
        match &mut self.stage.task {
            Task::Learn => {
                for (scale, &probability) in self.ensemble.scales_mut().zip(probabilities) {
                    *scale = nudge(*scale, probability);
                }
            }
            Task::Tune { .. } if plan.scale.is_some() => {}
            Task::Tune { log_scale_sum } => {
                tuning.scale =
                    nudge(tuning.scale, probabilities.iter().sum::<f64>() / PILOTS as f64);
                self.ensemble.scales_mut().for_each(|scale| *scale = tuning.scale);
                if is_averaged {
                    *log_scale_sum += libm::log(tuning.scale);
                }
            }
            Task::Trial { heaviest, candidates, .. } => {
                let drawn = self.ensemble.position(|block| &block.candidate);
                let weights = log_weights(tuning, &drawn);
                heaviest.include(&tuning.fit, &drawn, &weights);
                candidates.extend(weights);
                if steps_left == 0 {
                    // A pilot still at its start has found a point heavier than any candidate.
                    let held = self.ensemble.position(|block| &block.current);
                    heaviest.include(&tuning.fit, &held, &log_weights(tuning, &held));
                }
            }
        }
    }
}
