//! The fixed kernel that warm-up arrives at.

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use crate::proposal::{Dilation, FromPrior, langevin};
use crate::{
    DiscreteSweep, Gaussian, GibbsBlock, Hamiltonian, Independence, Length, Move, Moves,
    ProposalKind, Ray, Shape, Target, TargetError, Walk,
};

/// A fine trajectory has half as many steps as a full one, of this share of the size.
const FINE_SCALE: f64 = 0.3;

/// The sd of the logarithm of a dilation's factor.
const DILATION_SCALE: f64 = 1.5;

/// A step makes at most this many dilations. If there are more rays, they take turns.
const MOST_DILATIONS: usize = 16;

/// The name of the move that follows a trajectory with independence proposals.
pub(crate) const LEAP: &str = "laplace";

/// One fixed Markov kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// Never `Auto`.
    pub proposal: ProposalKind,
    /// Where `fit` came from.
    pub shape: Shape,
    /// The shape's factor, and the centre of an independence proposal.
    pub fit: Gaussian,
    /// The step size.
    pub scale: f64,
    /// The degrees of freedom of an independence proposal.
    pub freedom: Option<f64>,
    /// The length of a Hamiltonian trajectory.
    pub length: Option<Length>,
    /// Whether each Hamiltonian step begins with a short trajectory of much smaller leapfrog steps,
    /// which can enter and leave a funnel's neck.
    #[serde(default)]
    pub fine_steps: bool,
    /// How many independence proposals on the fit end each Hamiltonian step. They cross the bulk at
    /// once, and leave the tails to the trajectories.
    #[serde(default)]
    pub leaps: u32,
    /// The heavy tails, along which each step ends with dilations.
    #[serde(default)]
    pub rays: Vec<Ray>,
    /// What `gibbs` moves, in turn.
    #[serde(default)]
    pub blocks: Vec<GibbsBlock>,
}

impl Tuning {
    /// The proposal that would be best if the target were `fit`.
    pub fn ideal(proposal: ProposalKind, shape: Shape, fit: Gaussian) -> Self {
        let length = (proposal == ProposalKind::Hmc).then(|| Length::for_spread(1.0));
        let scale = proposal.ideal_scale(fit.centre.len());
        Self {
            proposal,
            shape,
            scale,
            fit,
            freedom: None,
            length,
            fine_steps: false,
            leaps: 0,
            rays: Vec::new(),
            blocks: Vec::new(),
        }
    }

    /// The same, in these blocks.
    pub(crate) fn in_ideal(self, mut blocks: Vec<GibbsBlock>) -> Self {
        blocks.iter_mut().for_each(|block| block.scale = block.ideal_scale());
        Self { blocks, ..self }
    }

    /// The step size, unless several blocks each have their own.
    pub fn common_scale(&self) -> Option<f64> {
        match &self.blocks[..] {
            [] => Some(self.scale),
            [only] => Some(self.scale * only.scale),
            _ => None,
        }
    }

    /// The step size beyond which nothing changes.
    pub(crate) fn largest_scale(&self) -> f64 {
        match self.length {
            Some(Length::QuarterTurn) => FRAC_PI_2 / f64::from(Length::FEWEST_IN_TURN),
            _ => f64::INFINITY,
        }
    }

    /// The moves of a step. The scale is carried by each [`Chain`](crate::Chain).
    pub fn build<'a>(&self, target: &'a dyn Target) -> Result<Moves<'a>, TargetError> {
        let (name, factor) = (self.proposal.to_string(), &self.fit.factor);
        let mut moves = match (self.proposal, self.length) {
            (ProposalKind::Prior, _) => return Ok(FromPrior(target.prior()?).into()),
            (ProposalKind::Gibbs, _) => GibbsBlock::moves(&self.blocks, &self.fit),
            (_, Some(length)) => self.hamiltonian_moves(length),
            (ProposalKind::Mala, _) => vec![Move::new(name, langevin::proposal(factor))],
            (ProposalKind::Laplace, _) => vec![Move::new(name, self.independence())],
            (kind, _) => vec![Move::new(name, Walk::new(factor, kind.increment()))],
        };
        moves.extend(self.dilations());
        if !target.discrete().is_empty() {
            // It is always accepted, which would only dilute the rate that the others are tuned by.
            let sweep = Move::new("discrete", DiscreteSweep::new(target));
            moves.push(Move { counted: moves.is_empty(), ..sweep });
        }
        Ok(Moves::cycle(moves))
    }

    /// The trajectories come first, so that their acceptance tells of the draw that they leave.
    fn hamiltonian_moves<'a>(&self, length: Length) -> Vec<Move<'a>> {
        let trajectory = |name, length| match length {
            Length::QuarterTurn => Move::new(name, Hamiltonian::following(&self.fit, length)),
            _ => Move::new(name, Hamiltonian::new(&self.fit.factor, length)),
        };
        let fine = || trajectory("fine hmc", length.times(FINE_SCALE / 2.0)).with_scale(FINE_SCALE);
        let leaps = || {
            let proposal = Independence::new(self.fit.clone(), self.fit.centre.len().max(8) as f64);
            Move {
                counted: false,
                has_own_scale: true,
                repeats: self.leaps,
                ..Move::new(LEAP, proposal)
            }
        };
        let moves = [
            self.fine_steps.then(fine),
            Some(trajectory("hmc", length)),
            (self.leaps > 0).then(leaps),
        ];
        moves.into_iter().flatten().collect()
    }

    fn dilations<'a>(&self) -> impl Iterator<Item = Move<'a>> {
        self.rays.chunks(self.steps_per_round().max(1)).map(|rays| {
            let proposal = Dilation { centre: self.fit.centre.clone(), rays: rays.to_vec() };
            let each = Move::new("dilation", proposal).with_scale(DILATION_SCALE);
            Move { counted: false, has_own_scale: true, ..each }
        })
    }

    /// The steps in which every ray has its turn.
    pub(crate) fn steps_per_round(&self) -> usize {
        self.rays.len().div_ceil(MOST_DILATIONS)
    }

    pub(crate) fn independence(&self) -> Independence {
        Independence::new(self.fit.clone(), self.freedom.unwrap_or(f64::INFINITY))
    }
}
