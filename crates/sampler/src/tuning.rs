//! The fixed kernel that warm-up arrives at.

use serde::{Deserialize, Serialize};

use crate::proposal::{FromPrior, langevin};
use crate::{
    DiscreteSweep, Gaussian, GibbsBlock, Hamiltonian, Independence, Length, Move, Moves,
    ProposalKind, Shape, Target, TargetError, Walk,
};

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
    /// What `gibbs` moves, in turn.
    #[serde(default)]
    pub blocks: Vec<GibbsBlock>,
}

impl Tuning {
    /// The proposal that would be best if the target were `fit`.
    pub fn ideal(proposal: ProposalKind, shape: Shape, fit: Gaussian) -> Self {
        let length = (proposal == ProposalKind::Hmc).then(|| Length::for_spread(1.0));
        let scale = proposal.ideal_scale(fit.centre.len());
        Self { proposal, shape, scale, fit, freedom: None, length, blocks: Vec::new() }
    }

    /// The same, in these blocks.
    pub(crate) fn in_ideal(self, mut blocks: Vec<GibbsBlock>) -> Self {
        blocks.iter_mut().for_each(|block| block.scale = block.ideal_scale());
        Self { blocks, ..self }
    }

    /// The step size of a kernel that has one move.
    pub fn lone_scale(&self) -> f64 {
        self.blocks.first().map_or(self.scale, |block| self.scale * block.scale)
    }

    /// The moves of a step. The scale is carried by each [`Chain`](crate::Chain).
    pub fn build<'a>(&self, target: &'a dyn Target) -> Result<Moves<'a>, TargetError> {
        let (name, factor) = (self.proposal.to_string(), self.fit.factor.clone());
        let mut moves = match (self.proposal, self.length) {
            (ProposalKind::Prior, _) => return Ok(FromPrior(target.prior()?).into()),
            (ProposalKind::Gibbs, _) => GibbsBlock::moves(&self.blocks, &self.fit),
            (_, Some(length)) => vec![Move::new(name, Hamiltonian { factor, length })],
            (ProposalKind::Mala, _) => vec![Move::new(name, langevin::proposal(factor))],
            (ProposalKind::Laplace, _) => vec![Move::new(name, self.independence())],
            (kind, _) => vec![Move::new(name, Walk { factor, increment: kind.increment() })],
        };
        if !target.discrete().is_empty() {
            // It is always accepted, which would only dilute the rate that the others are tuned by.
            let sweep = Move::new("discrete", DiscreteSweep::new(target));
            moves.push(Move { counted: moves.is_empty(), ..sweep });
        }
        Ok(Moves::cycle(moves))
    }

    pub(crate) fn independence(&self) -> Independence {
        Independence { fit: self.fit.clone(), freedom: self.freedom.unwrap_or(f64::INFINITY) }
    }
}
