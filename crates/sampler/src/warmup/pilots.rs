//! The pilot chains, one step at a time, so that warm-up can be saved anywhere.

use std::time::{Duration, Instant};

use manychain_kernel::{Lanes, Purpose, StreamState};
use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use super::stage::{Next, Stage, Task};
use super::weights::log_weights;
use super::{MOST_DENSE, MissedMode, PILOTS, Tuned, scouts};
use crate::start::Landscape;
use crate::tuning::LEAP;
use crate::{
    Chain, Ensemble, Keep, Moves, Plan, ProposalKind, Recorded, SamplerError, Selection, Target,
    TargetError, Walk,
};

/// The pilots meet after every step, so they share out the cores only if a step takes this long.
const WORTH_SHARING: Duration = Duration::from_micros(100);

/// The split R-hat of pilots that have plainly not met.
const FAR_APART: f64 = 1.5;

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
    moves: Moves<'a>,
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
        let mut chains = Chain::fresh(points, streams, stage.tuning.scale);
        if matches!(stage.task, Task::Settle { .. }) && landscape.modes.is_empty() {
            limit_first_steps(target, &mut chains)?;
        }
        Ok(Self::restore(target, PilotsState { chains, schedule, stage })?)
    }

    pub fn restore(target: &'a dyn Target, state: PilotsState) -> Result<Self, TargetError> {
        let ensemble = ensemble_of(target, &state.chains)?;
        let moves = state.stage.tuning.build(target)?;
        Ok(Self { target, ensemble, moves, schedule: state.schedule, stage: state.stage })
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
        selection: Selection<'_>,
    ) -> Result<(Recorded, Option<Tuned>), TargetError> {
        let keep = Keep { thin: 1, steps_before: 0, selection };
        let recorded = self.ensemble.sample(&self.moves, 1, keep)?;
        self.schedule.steps += 1;
        self.stage.done += 1;
        self.adapt(plan, &recorded.columns[1]);
        if self.stage.done.is_multiple_of(self.stage.trace.stride) {
            self.stage
                .trace
                .push(&self.ensemble.position(|block| &block.current), &recorded.columns[1]);
        }
        if self.stage.done < self.stage.length {
            return Ok((recorded, None));
        }

        let mut chains = self.ensemble.chains();
        // Only the last stages of trajectories have leaps, so these are all the counts that there are.
        let leap = self.moves.all().iter().position(|each| each.name == LEAP);
        let leap_rate = leap.and_then(|at| self.ensemble.rate_of_move(at));
        match self.schedule.after(self.target, plan, &self.stage, &chains, leap_rate)? {
            Next::Done(tuned) => {
                let missed_mode = self.scout(plan, &tuned);
                let never_mixed = plan.warmup.is_none() && !self.schedule.mixed;
                let pilots_disagree = never_mixed && self.stage.trace.worst_rhat() > FAR_APART;
                return Ok((recorded, Some(Tuned { missed_mode, pilots_disagree, ..tuned })));
            }
            Next::Stage { stage, keep_scales, restarts } => {
                if !restarts.is_empty() {
                    for (lagging, leading) in restarts {
                        let Chain { point, scale, .. } = chains[leading].clone();
                        (chains[lagging].point, chains[lagging].scale) = (point, scale);
                    }
                    self.ensemble = ensemble_of(self.target, &chains)?;
                }
                if !keep_scales {
                    self.ensemble.scales_mut().for_each(|scale| *scale = stage.tuning.scale);
                }
                // Nothing tunes draws from the prior, and a program's take long to compile.
                if stage.tuning.proposal != ProposalKind::Prior {
                    self.moves = stage.tuning.build(self.target)?;
                }
                self.stage = stage;
            }
        }
        Ok((recorded, None))
    }

    /// Looks for other modes, unless the target knows that it has just one.
    fn scout(&self, plan: &Plan, tuned: &Tuned) -> Option<MissedMode> {
        let kernel = scouts::can_search(self.target).then_some(&tuned.tuning.fit)?;
        // An independence proposal reaches what its own fit covers, wherever a pilot has stuck.
        let fit = match tuned.heaviest.is_some() || self.target.dimension() > MOST_DENSE {
            true => kernel.clone(),
            false => self.stage.trace.refit(&kernel.dense(), true)?,
        };
        scouts::search(self.target, &fit, &self.points(), plan.seed)
    }

    /// Does the stage's task, given each chain's acceptance probability at this step. Step sizes
    /// follow Robbins and Monro: log scale += gain (probability - ideal), with a falling gain.
    fn adapt(&mut self, plan: &Plan, probabilities: &[f64]) {
        let tuning = &self.stage.tuning;
        let is_hamiltonian = tuning.proposal == ProposalKind::Hmc;
        let ideal = tuning.proposal.ideal_acceptance(self.target.dimension());
        let done = self.stage.done as f64;
        let gain =
            if is_hamiltonian { 1.5 / (1.0 + done).sqrt() } else { 2.0 / (3.0 + done).sqrt() };
        let limit = |scale: f64| scale.clamp(1e-150, 1e150);
        let nudge_to = |ideal: f64, scale: f64, probability: f64| {
            limit(scale * libm::exp(gain * (probability - ideal)))
        };
        let nudge = |scale: f64, probability: f64| nudge_to(ideal, scale, probability);
        let steps_left = self.stage.length - self.stage.done;
        let is_averaged = steps_left < self.stage.averaged_steps();
        let tuning = &mut self.stage.tuning;
        match &mut self.stage.task {
            _ if tuning.proposal == ProposalKind::Prior => {}
            _ if tuning.proposal == ProposalKind::Gibbs && plan.scale.is_some() => {}
            _ if tuning.proposal == ProposalKind::Gibbs => {
                let is_alone = self.moves.all().len() == 1;
                let blocks = tuning.blocks.iter_mut().zip(self.moves.scales_mut());
                for (at, (block, scale)) in blocks.enumerate() {
                    let total: f64 = match is_alone {
                        true => probabilities.iter().sum(),
                        false => self.ensemble.gather(move |b| &b.last[at].probability).sum(),
                    };
                    let ideal = Walk::ideal_acceptance(block.coordinates.len());
                    block.scale = nudge_to(ideal, block.scale, total / PILOTS as f64);
                    *scale = block.scale;
                }
            }
            Task::Learn => {
                for (scale, &probability) in self.ensemble.scales_mut().zip(probabilities) {
                    *scale = nudge(*scale, probability);
                }
            }
            Task::Settle { .. } => {
                for (scale, &probability) in self.ensemble.scales_mut().zip(probabilities) {
                    let factors = [(0.8, 1.5), (0.4, 1.0), (0.01, 0.6)];
                    let factor = factors.iter().find(|(least, _)| probability > *least);
                    *scale = limit(*scale * factor.map_or(0.25, |&(_, factor)| factor));
                }
            }
            Task::Tune { .. } if plan.scale.is_some() => {}
            Task::Adapt { log_scale_sum } | Task::Tune { log_scale_sum } => {
                // The harmonic mean heeds a single chain for which the step is too large.
                let pooled = match is_hamiltonian {
                    true => {
                        PILOTS as f64
                            / probabilities.iter().map(|p| 1.0 / p.max(1e-10)).sum::<f64>()
                    }
                    false => probabilities.iter().sum::<f64>() / PILOTS as f64,
                };
                tuning.scale = nudge(tuning.scale, pooled).min(tuning.largest_scale());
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

/// The clock picks the block width only, which no draw depends on.
fn ensemble_of<'a>(target: &'a dyn Target, chains: &[Chain]) -> Result<Ensemble<'a>, TargetError> {
    let began = Instant::now();
    let together = Ensemble::with_width(target, chains, PILOTS)?;
    if began.elapsed() > WORTH_SHARING { Ensemble::new(target, chains) } else { Ok(together) }
}

/// With nothing known of the scales, a first step is min(1, 1 / |gradient|).
fn limit_first_steps(target: &dyn Target, chains: &mut [Chain]) -> Result<(), TargetError> {
    let points = Lanes::from_points(&chains.iter().map(|chain| &chain.point).collect::<Vec<_>>());
    let mut gradient = Lanes::zeros(target.dimension(), chains.len());
    target.gradient(&points, &mut vec![0.0; points.width()], &mut gradient)?;
    for (lane, chain) in chains.iter_mut().enumerate() {
        chain.scale = 1.0 / gradient.lane(lane).fold(0.0, libm::hypot).clamp(1.0, 1e150).max(1.0);
    }
    Ok(())
}
