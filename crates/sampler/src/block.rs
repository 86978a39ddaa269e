//! Chains that step in lock-step on one thread.

use manychain_kernel::{Lanes, StreamState, Streams};
use serde::{Deserialize, Serialize};

use crate::accept::{Position, Tally, accept};
use crate::{Proposal, Step, Target, TargetError};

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
        let current = Position { points, log_density };
        Ok(Self {
            candidate: current.clone(),
            current,
            scale: row(|chain| chain.scale),
            tally: Tally {
                probability: row(|chain| chain.probability),
                accepted: row(|chain| chain.accepted as f64),
            },
            keys: (0..width).map(|lane| padded(lane).key).collect(),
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
        }
    }

    pub fn step(
        &mut self,
        target: &dyn Target,
        proposal: &dyn Proposal,
    ) -> Result<(), TargetError> {
        self.candidate.points.as_mut_slice().copy_from_slice(self.current.points.as_slice());
        self.log_hastings.fill(0.0);
        proposal.propose(Step {
            current: &self.current.points,
            candidate: &mut self.candidate.points,
            log_hastings: &mut self.log_hastings,
            scale: &self.scale,
            streams: &mut self.streams,
            target,
        })?;
        target.log_density(&self.candidate.points, &mut self.candidate.log_density)?;
        // Drawn on every step, so that a chain's place in its stream is free of its decisions.
        self.streams.uniform(&mut self.uniform);
        let Self { current, candidate, log_hastings, uniform, tally, .. } = self;
        accept(current, candidate, log_hastings, uniform, tally);
        Ok(())
    }
}
