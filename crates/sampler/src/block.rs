//! Chains that step in lock-step on one thread.

use manychain_kernel::{Lanes, StreamState, Streams};
use serde::{Deserialize, Serialize};

use crate::accept::{Position, Tally, accept};
use crate::proposal::Trajectories;
use crate::{Proposal, Slopes, Step, Target, TargetError};

/// All that one chain carries from step to step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    /// Where it is, on the unconstrained scale.
    pub point: Vec<f64>,
    /// Its place in its random stream.
    pub stream: StreamState,
    /// What seeds its generated quantities.
    pub key: u64,
    /// Its step size.
    pub scale: f64,
    /// The sum of its acceptance probabilities since its last kept draw.
    pub probability: f64,
    /// How many candidates it has accepted.
    pub accepted: u64,
    /// How many steps it has made.
    pub steps: u64,
    /// Its leapfrog steps since its last kept draw.
    pub leapfrogs: u64,
    /// Its divergent trajectories since its last kept draw.
    pub recent_divergences: u64,
    /// And those before.
    pub divergences: u64,
}

impl Chain {
    /// One chain that has made no step for each point and stream.
    pub fn fresh(points: Vec<Vec<f64>>, streams: Vec<StreamState>, scale: f64) -> Vec<Self> {
        let chain = |(point, stream): (_, StreamState)| Self {
            point,
            stream,
            key: stream.key(),
            scale,
            probability: 0.0,
            accepted: 0,
            steps: 0,
            leapfrogs: 0,
            recent_divergences: 0,
            divergences: 0,
        };
        points.into_iter().zip(streams).map(chain).collect()
    }
}

/// The state and the buffers of a block, so that a step allocates nothing.
pub(crate) struct Block {
    pub current: Position,
    pub candidate: Position,
    pub scale: Vec<f64>,
    pub tally: Tally,
    pub keys: Vec<u64>,
    pub steps: u64,
    pub trajectories: Trajectories,
    /// Before each lane's last kept draw.
    pub divergences: Vec<u64>,
    scratch: [Lanes; 2],
    streams: Streams,
    log_hastings: Vec<f64>,
    uniform: Vec<f64>,
}

impl Block {
    pub fn new(target: &dyn Target, chains: &[Chain]) -> Result<Self, TargetError> {
        let points = Lanes::from_points(&chains.iter().map(|c| &c.point).collect::<Vec<_>>());
        let width = points.width();
        let padded = |lane: usize| &chains[lane.min(chains.len() - 1)];
        let row = |field: fn(&Chain) -> f64| (0..width).map(padded).map(field).collect();
        let mut log_density = vec![0.0; width];
        target.log_density(&points, &mut log_density)?;
        let current = Position::new(points, log_density);
        let counts = |field: fn(&Chain) -> u64| (0..width).map(padded).map(field).collect();
        Ok(Self {
            candidate: current.clone(),
            current,
            scale: row(|chain| chain.scale),
            tally: Tally {
                probability: row(|chain| chain.probability),
                accepted: row(|chain| chain.accepted as f64),
            },
            keys: counts(|chain| chain.key),
            steps: chains[0].steps,
            trajectories: Trajectories {
                leapfrogs: chains[0].leapfrogs,
                divergences: counts(|chain| chain.recent_divergences),
                energy: vec![f64::NAN; width],
            },
            divergences: counts(|chain| chain.divergences),
            scratch: [(); 2].map(|()| Lanes::zeros(0, chains.len())),
            streams: Streams::new(&chains.iter().map(|chain| chain.stream).collect::<Vec<_>>()),
            log_hastings: vec![0.0; width],
            uniform: vec![0.0; width],
        })
    }

    pub fn len(&self) -> usize {
        self.current.points.chains()
    }

    pub fn chain(&self, lane: usize) -> Chain {
        Chain {
            point: self.current.points.lane(lane).collect(),
            stream: self.streams.state(lane),
            key: self.keys[lane],
            scale: self.scale[lane],
            probability: self.tally.probability[lane],
            accepted: self.tally.accepted[lane] as u64,
            steps: self.steps,
            leapfrogs: self.trajectories.leapfrogs,
            recent_divergences: self.trajectories.divergences[lane],
            divergences: self.divergences[lane],
        }
    }

    pub fn step(
        &mut self,
        target: &dyn Target,
        proposal: &dyn Proposal,
    ) -> Result<(), TargetError> {
        let uses_gradient = proposal.uses_gradient();
        if uses_gradient != (self.current.gradient.rows() > 0) {
            self.evaluate_anew(target, uses_gradient)?;
        }
        self.candidate.points.as_mut_slice().copy_from_slice(self.current.points.as_slice());
        self.log_hastings.fill(0.0);
        proposal.propose(Step {
            current: &self.current.points,
            candidate: &mut self.candidate.points,
            log_hastings: &mut self.log_hastings,
            scale: &self.scale,
            streams: &mut self.streams,
            target,
            index: self.steps,
            slopes: uses_gradient.then_some(Slopes {
                log_density: &self.current.log_density,
                gradient: &self.current.gradient,
                candidate_log_density: &mut self.candidate.log_density,
                candidate_gradient: &mut self.candidate.gradient,
                scratch: &mut self.scratch,
                trajectories: &mut self.trajectories,
            }),
        })?;
        if !uses_gradient {
            target.log_density(&self.candidate.points, &mut self.candidate.log_density)?;
        }
        self.steps += 1;
        // Drawn on every step, so that a chain's place in its stream is free of its decisions.
        self.streams.uniform(&mut self.uniform);
        let Self { current, candidate, log_hastings, uniform, tally, .. } = self;
        accept(current, candidate, log_hastings, uniform, tally);
        Ok(())
    }

    /// A target's two ways of giving its log density may round differently, so a change from one to
    /// the other keeps nothing of the old.
    fn evaluate_anew(
        &mut self,
        target: &dyn Target,
        with_gradient: bool,
    ) -> Result<(), TargetError> {
        let Position { points, log_density, gradient } = &mut self.current;
        *gradient = Lanes::zeros(if with_gradient { points.rows() } else { 0 }, points.chains());
        self.scratch = [gradient.clone(), gradient.clone()];
        self.candidate.gradient = gradient.clone();
        self.trajectories.energy.fill(f64::NAN);
        if with_gradient {
            target.gradient(points, log_density, gradient)
        } else {
            target.log_density(points, log_density)
        }
    }
}
