//! Chains that step in lock-step on one thread.

use std::iter::repeat_n;

use manychain_kernel::{Lanes, Row, StreamState, Streams};
use serde::{Deserialize, Serialize};

use crate::accept::{Position, Tally, accept};
use crate::proposal::Trajectories;
use crate::{Move, Moves, Slopes, Step, Target, TargetError};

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
    /// If a step has several moves, how often each was tried and accepted.
    #[serde(default)]
    pub by_move: Vec<(u64, u64)>,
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
            by_move: Vec::new(),
        };
        points.into_iter().zip(streams).map(chain).collect()
    }
}

/// The state and the buffers of a block, so that a step allocates nothing.
pub(crate) struct Block {
    pub current: Position,
    pub candidate: Position,
    pub scale: Row,
    pub tally: Tally,
    pub keys: Vec<u64>,
    pub steps: u64,
    pub trajectories: Trajectories,
    /// Before each lane's last kept draw.
    pub divergences: Vec<u64>,
    /// If a step has several moves, how often each was tried, and accepted in each lane.
    pub by_move: Vec<(u64, Row)>,
    /// Likewise each one's last acceptance probabilities.
    pub last: Vec<Tally>,
    pub corrected: bool,
    move_scale: Row,
    scratch: Vec<Lanes>,
    streams: Streams,
    log_hastings: Row,
    uniform: Row,
}

impl Block {
    pub fn new(target: &dyn Target, chains: &[Chain]) -> Result<Self, TargetError> {
        let points = Lanes::from_points(&chains.iter().map(|c| &c.point).collect::<Vec<_>>());
        let width = points.width();
        let padded = |lane: usize| &chains[lane.min(chains.len() - 1)];
        let row = |field: fn(&Chain) -> f64| (0..width).map(padded).map(field).collect();
        let mut log_density = Row::filled(width, 0.0);
        target.log_density(&points, &mut log_density)?;
        let current = Position::new(points, log_density);
        let counts = |field: fn(&Chain) -> u64| (0..width).map(padded).map(field).collect();
        let of_move = |at: usize| {
            let accepted = (0..width).map(|lane| padded(lane).by_move[at].1 as f64);
            (chains[0].by_move[at].0, accepted.collect())
        };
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
            by_move: (0..chains[0].by_move.len()).map(of_move).collect(),
            last: Vec::new(),
            corrected: true,
            move_scale: Row::filled(width, 0.0),
            scratch: Vec::new(),
            streams: Streams::new(&chains.iter().map(|chain| chain.stream).collect::<Vec<_>>()),
            log_hastings: Row::filled(width, 0.0),
            uniform: Row::filled(width, 0.0),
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
            by_move: self
                .by_move
                .iter()
                .map(|(tried, accepted)| (*tried, accepted[lane] as u64))
                .collect(),
        }
    }

    pub fn step(&mut self, target: &dyn Target, moves: &Moves) -> Result<(), TargetError> {
        if moves.uses_gradient() != (self.current.gradient.rows() > 0) {
            self.evaluate_anew(target, moves.uses_gradient())?;
        }
        if let [only] = moves.all() {
            self.offer(target, only)?;
            let Self { current, candidate, log_hastings, uniform, tally, .. } = self;
            accept(current, candidate, log_hastings, uniform, tally);
        } else {
            self.make_each(target, moves)?;
        }
        self.steps += 1;
        Ok(())
    }

    fn make_each(&mut self, target: &dyn Target, moves: &Moves) -> Result<(), TargetError> {
        let (count, width) = (moves.all().len(), self.scale.len());
        self.by_move.resize_with(count, || (0, Row::filled(width, 0.0)));
        self.last.resize_with(count, || Tally::zeros(width));
        for at in
            moves.of_step(self.steps).flat_map(|at| repeat_n(at, moves.all()[at].repeats as usize))
        {
            self.offer(target, &moves.all()[at])?;
            let (last, (tried, accepted)) = (&mut self.last[at], &mut self.by_move[at]);
            last.clear();
            accept(&mut self.current, &self.candidate, &self.log_hastings, &mut self.uniform, last);
            *tried += 1;
            accepted.iter_mut().zip(&*last.accepted).for_each(|(sum, moved)| *sum += moved);
            if moves.all()[at].counted {
                self.tally.add(last);
            }
        }
        Ok(())
    }

    /// Fills in the candidates, with all that the accept rule needs.
    fn offer(&mut self, target: &dyn Target, offer: &Move) -> Result<(), TargetError> {
        let (current, candidate) = (&self.current, &mut self.candidate);
        let uses_gradient = offer.proposal.uses_gradient();
        candidate.points.as_mut_slice().copy_from_slice(current.points.as_slice());
        self.log_hastings.fill(0.0);
        let is_plain = offer.scale == 1.0 && !offer.has_own_scale;
        if offer.has_own_scale {
            self.move_scale.fill(offer.scale);
        } else if !is_plain {
            self.move_scale
                .iter_mut()
                .zip(&*self.scale)
                .for_each(|(own, s)| *own = s * offer.scale);
        }
        let step = Step {
            current: &current.points,
            candidate: &mut candidate.points,
            log_hastings: &mut self.log_hastings,
            scale: if is_plain { &self.scale } else { &self.move_scale },
            streams: &mut self.streams,
            target,
            index: self.steps,
            slopes: uses_gradient.then_some(Slopes {
                log_density: &current.log_density,
                gradient: &current.gradient,
                candidate_log_density: &mut candidate.log_density,
                candidate_gradient: &mut candidate.gradient,
                trajectories: &mut self.trajectories,
            }),
            scratch: &mut self.scratch,
        };
        match self.corrected {
            true => offer.proposal.propose(step)?,
            false => offer.proposal.propose_uncorrected(step)?,
        }
        if !uses_gradient {
            evaluate(target, candidate)?;
        }
        // Drawn on every step, so that a chain's place in its stream is free of its decisions.
        self.streams.uniform(&mut self.uniform);
        Ok(())
    }

    /// A target's two ways of giving its log density may round differently, so a change from one to
    /// the other keeps nothing of the old.
    fn evaluate_anew(
        &mut self,
        target: &dyn Target,
        with_gradient: bool,
    ) -> Result<(), TargetError> {
        let rows = if with_gradient { target.dimension() } else { 0 };
        self.current.gradient = Lanes::zeros(rows, self.len());
        self.candidate.gradient = self.current.gradient.clone();
        self.trajectories.energy.fill(f64::NAN);
        evaluate(target, &mut self.current)
    }
}

/// While any move uses the gradient, every candidate brings its own, so that none goes stale.
fn evaluate(target: &dyn Target, position: &mut Position) -> Result<(), TargetError> {
    let Position { points, log_density, gradient } = position;
    match gradient.rows() {
        0 => target.log_density(points, log_density),
        _ => target.gradient(points, log_density, gradient),
    }
}
