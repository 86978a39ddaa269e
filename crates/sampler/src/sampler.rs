//! Chains from their start, through warm-up, to their kept draws.

use std::ops::Range;

use manychain_kernel::{Purpose, StreamState};
use serde::{Deserialize, Serialize};

use crate::start::{Landscape, is_one_point};
use crate::warmup::{self, PILOTS, Pilots, PilotsState, Trace, Tuned};
use crate::{
    Chain, Ensemble, Gaussian, Keep, Moves, Plan, Recorded, SamplerError, Selection, Target,
    TargetError, Tuning, gradient_check,
};

/// After a shorter burn-in, chains without pilots may still be on their way to the first mode.
const SETTLED_STEPS: u64 = 100;

/// What to sample, and how.
#[derive(Clone)]
pub struct Problem<'a> {
    /// The density.
    pub target: &'a dyn Target,
    /// The user's own proposal, in place of the plan's. It is not tuned; its scale defaults to 1.
    pub proposal: Option<&'a Moves<'a>>,
    /// The user's choices.
    pub plan: Plan,
    /// The chains to run, counted from 0. Each is the same whichever others run.
    pub chains: Range<usize>,
}

impl Problem<'_> {
    fn checked(mut self) -> Result<Self, SamplerError> {
        if self.proposal.is_some() {
            self.plan.scale.get_or_insert(1.0);
        } else {
            self.plan = self.plan.for_target(self.target)?;
        }
        self.plan.check_mode(self.target)?;
        Ok(self)
    }
}

/// How one of a step's several moves has fared since warm-up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveRate {
    /// Its name, or its block's.
    pub name: String,
    /// Its step size, if it has one.
    pub scale: Option<f64>,
    /// The share of its candidates that were accepted.
    pub acceptance_rate: Option<f64>,
}

/// All that is needed to carry on exactly, given the same [`Problem`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Snapshot {
    cautions: Vec<String>,
    phase: SavedPhase,
}

impl Snapshot {
    /// Chains that `warmup_steps` have made stationary, about to sample under another kernel.
    pub fn warmed(tuning: Tuning, warmup_steps: u64, chains: Vec<Chain>) -> Self {
        let tuned = Tuned {
            tuning,
            pilot_steps: warmup_steps,
            burn_in: 0,
            autocorrelation_time: None,
            heaviest: None,
            pilots_disagree: false,
            missed_mode: None,
        };
        Self {
            cautions: Vec::new(),
            phase: SavedPhase::Chains { tuned: tuned.into(), steps: 0, chains },
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum SavedPhase {
    Pilots(Box<PilotsState>),
    Chains { tuned: Box<Tuned>, steps: u64, chains: Vec<Chain> },
}

enum Phase<'a> {
    Pilots(Box<Pilots<'a>>),
    Chains(Box<Chains<'a>>),
}

struct Chains<'a> {
    tuned: Tuned,
    moves: Moves<'a>,
    ensemble: Ensemble<'a>,
    /// Burn-in included.
    steps: u64,
}

/// A run in progress. However its steps are divided among calls, the draws are the same.
pub struct Sampler<'a> {
    problem: Problem<'a>,
    cautions: Vec<String>,
    phase: Phase<'a>,
}

impl<'a> Sampler<'a> {
    /// Finds the modes, if the plan uses them, and the starting points.
    pub fn start(problem: Problem<'a>) -> Result<Self, SamplerError> {
        let problem = problem.checked()?;
        let Problem { target, plan, chains, .. } = &problem;

        let landscape = Landscape::survey(*target, plan)?;
        let mut cautions = landscape.modes.first().map_or(Vec::new(), |fit| target.cautions(fit));
        let phase = if warmup::needs_pilots(plan) {
            let pilots = Pilots::start(*target, plan, &landscape)?;
            // Only a model of our own making counts its operations, and its gradient is derived.
            if target.has_gradient() && target.operations() == 0 && target.dimension() > 0 {
                cautions.extend(gradient_check::check(*target, &pilots.points())?);
            }
            Phase::Pilots(Box::new(pilots))
        } else {
            let points = landscape.starts(*target, &plan.init, plan.seed, chains.clone())?;
            Phase::begin_chains(&problem, warmup::untuned(*target, plan, &landscape)?, points)?
        };
        Ok(Self { problem, cautions, phase })
    }

    /// Carries on from a [`snapshot`](Self::snapshot).
    pub fn restore(problem: Problem<'a>, snapshot: Snapshot) -> Result<Self, SamplerError> {
        let problem = problem.checked()?;
        let phase = match snapshot.phase {
            SavedPhase::Pilots(state) => {
                Phase::Pilots(Box::new(Pilots::restore(problem.target, *state)?))
            }
            SavedPhase::Chains { tuned, steps, chains } => {
                Phase::chains(&problem, *tuned, steps, &chains)?
            }
        };
        Ok(Self { problem, cautions: snapshot.cautions, phase })
    }

    /// The state after the steps made so far.
    pub fn snapshot(&self) -> Snapshot {
        let phase = match &self.phase {
            Phase::Pilots(pilots) => SavedPhase::Pilots(Box::new(pilots.state())),
            Phase::Chains(chains) => SavedPhase::Chains {
                tuned: chains.tuned.clone().into(),
                steps: chains.steps,
                chains: chains.ensemble.chains(),
            },
        };
        Snapshot { cautions: self.cautions.clone(), phase }
    }

    /// What the user should hear about the model.
    pub fn cautions(&self) -> &[String] {
        &self.cautions
    }

    fn chains(&self) -> Option<&Chains<'a>> {
        match &self.phase {
            Phase::Pilots(_) => None,
            Phase::Chains(chains) => Some(chains),
        }
    }

    /// The kernel, once the pilots have finished.
    pub fn tuned(&self) -> Option<&Tuned> {
        self.chains().map(|chains| &chains.tuned)
    }

    /// The chains, once the pilots have finished.
    pub fn ensemble(&self) -> Option<&Ensemble<'a>> {
        self.chains().map(|chains| &chains.ensemble)
    }

    /// Whether warm-up is over.
    pub fn is_warm(&self) -> bool {
        self.chains().is_some_and(|chains| chains.steps >= chains.tuned.burn_in)
    }

    /// The warm-up steps so far in each chain's history: its pilot's, then its own.
    pub fn warmup_steps(&self) -> u64 {
        match &self.phase {
            Phase::Pilots(pilots) => pilots.steps(),
            Phase::Chains(chains) => {
                chains.tuned.pilot_steps + chains.steps.min(chains.tuned.burn_in)
            }
        }
    }

    /// Each chain's steps since warm-up.
    pub fn sampling_steps(&self) -> u64 {
        self.chains().map_or(0, |chains| chains.steps.saturating_sub(chains.tuned.burn_in))
    }

    /// The share of the steps since warm-up that moved.
    pub fn acceptance_rate(&self) -> Option<f64> {
        let decisions = self.sampling_steps() * self.moves()?.counted_per_step();
        let decisions = decisions as f64 * self.problem.chains.len() as f64;
        (decisions > 0.0).then_some(self.ensemble()?.accepted() as f64 / decisions)
    }

    fn moves(&self) -> Option<&Moves<'a>> {
        self.chains().map(|chains| self.problem.proposal.unwrap_or(&chains.moves))
    }

    /// Each move's scale and acceptance rate, if a step has several.
    pub fn move_rates(&self) -> Vec<MoveRate> {
        let (Some(chains), Some(moves)) = (self.chains(), self.moves()) else { return Vec::new() };
        let rate = |(at, each): (usize, &crate::Move)| MoveRate {
            name: each.name.clone(),
            scale: each.counted.then_some(each.scale * chains.tuned.tuning.scale),
            acceptance_rate: chains.ensemble.rate_of_move(at).filter(|_| self.is_warm()),
        };
        let has_several = moves.all().len() > 1;
        moves.all().iter().enumerate().filter(|_| has_several).map(rate).collect()
    }

    /// Whether chain k shares its start with the others of its k mod [`PILOTS`], and only those.
    pub fn has_start_groups(&self) -> bool {
        let cloned = self.tuned().is_some_and(|tuned| tuned.pilot_steps > 0);
        cloned && !is_one_point(self.problem.target, &self.problem.plan.init)
    }

    /// Makes at least one warm-up step and at most `steps`. Given a `selection`, records every step.
    pub fn warm_up(
        &mut self,
        steps: u64,
        selection: Option<Selection<'_>>,
    ) -> Result<Option<Recorded>, TargetError> {
        let problem = &self.problem;
        let chains = match &mut self.phase {
            Phase::Chains(chains) => chains,
            Phase::Pilots(pilots) => {
                let mut history = selection.map(|_| Recorded::default());
                for _ in 0..steps {
                    let (step, tuned) =
                        pilots.step(&problem.plan, selection.unwrap_or_default())?;
                    history.iter_mut().for_each(|all| inherit(all, &step, problem.chains.clone()));
                    if let Some(tuned) = tuned {
                        let ends = pilots.points();
                        let points = problem.chains.clone().map(|k| ends[k % PILOTS].clone());
                        self.phase = Phase::begin_chains(problem, tuned, points.collect())?;
                        break;
                    }
                }
                return Ok(history);
            }
        };
        let steps = steps.min(chains.tuned.burn_in.saturating_sub(chains.steps));
        let keep = selection.map(|selection| Keep { thin: 1, steps_before: 0, selection });
        let recorded = chains.run(problem, steps, keep)?;
        if steps > 0 && chains.steps == chains.tuned.burn_in {
            chains.ensemble.reset_tallies();
            if chains.tuned.pilot_steps == 0 && chains.steps >= SETTLED_STEPS {
                chains.tuned.missed_mode =
                    warmup::scout_from(problem.target, &chains.ensemble, problem.plan.seed);
            }
        }
        Ok(recorded)
    }

    /// Finishes warm-up if need be, then makes `steps` steps and keeps every `thin`th.
    pub fn sample(
        &mut self,
        steps: u64,
        thin: u64,
        selection: Selection<'_>,
    ) -> Result<Recorded, TargetError> {
        let keep = Keep { thin, steps_before: self.sampling_steps(), selection };
        let (problem, chains) = self.warmed()?;
        Ok(chains.run(problem, steps, Some(keep))?.unwrap_or_default())
    }

    /// Runs on for some thirty autocorrelation times. Returns the mean and the covariance of those
    /// draws, and their largest split R-hat.
    pub fn fit_draws(&mut self) -> Result<(Gaussian, f64), TargetError> {
        const RECORDS: u64 = 64;
        let (problem, chains) = self.warmed()?;
        let dimension = problem.target.dimension();
        let time = chains.tuned.autocorrelation_time.unwrap_or(3.3 * dimension as f64);
        let stride = (30.0 * time / RECORDS as f64).ceil() as u64;
        let mut trace = Trace::new(dimension, problem.chains.len(), stride);
        for _ in 0..RECORDS {
            chains.run(problem, stride, None)?;
            trace.push(&chains.ensemble.position(|block| &block.current), &[]);
        }
        let previous = chains.tuned.tuning.fit.dense();
        Ok((trace.refit(&previous, true).unwrap_or(previous), trace.worst_rhat()))
    }

    fn warmed(&mut self) -> Result<(&Problem<'a>, &mut Chains<'a>), TargetError> {
        while !self.is_warm() {
            self.warm_up(u64::MAX, None)?;
        }
        let Phase::Chains(chains) = &mut self.phase else {
            unreachable!("the pilots have finished")
        };
        Ok((&self.problem, chains))
    }
}

impl<'a> Phase<'a> {
    fn begin_chains(
        problem: &Problem<'a>,
        tuned: Tuned,
        points: Vec<Vec<f64>>,
    ) -> Result<Self, TargetError> {
        let streams =
            StreamState::seeded(problem.plan.seed, Purpose::Chains, problem.chains.clone());
        let chains = Chain::fresh(points, streams, tuned.tuning.scale);
        Self::chains(problem, tuned, 0, &chains)
    }

    fn chains(
        problem: &Problem<'a>,
        tuned: Tuned,
        steps: u64,
        chains: &[Chain],
    ) -> Result<Self, TargetError> {
        let moves = tuned.tuning.build(problem.target)?;
        let mut ensemble = Ensemble::new(problem.target, chains)?;
        if problem.plan.no_hastings {
            ensemble.drop_correction();
        }
        Ok(Self::Chains(Box::new(Chains { tuned, moves, ensemble, steps })))
    }
}

impl Chains<'_> {
    fn run(
        &mut self,
        problem: &Problem<'_>,
        steps: u64,
        keep: Option<Keep<'_>>,
    ) -> Result<Option<Recorded>, TargetError> {
        let moves = problem.proposal.unwrap_or(&self.moves);
        self.steps += steps;
        match keep {
            Some(keep) => self.ensemble.sample(moves, steps, keep).map(Some),
            None => self.ensemble.advance(moves, steps).map(|()| None),
        }
    }
}

/// Adds one step of the pilots to the history of each chain that descends from them.
fn inherit(history: &mut Recorded, step: &Recorded, chains: Range<usize>) {
    history.columns.resize(step.columns.len(), Vec::new());
    for (column, pilots) in history.columns.iter_mut().zip(&step.columns) {
        column.extend(chains.clone().map(|chain| pilots[chain % PILOTS]));
    }
    history.draws += 1;
}
