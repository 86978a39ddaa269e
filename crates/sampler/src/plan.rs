//! What the user asked of the sampler, and the fixed kernel that warm-up makes of it.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::proposal::{Hamiltonian, Increment, Independence, Length, Walk, langevin};
use crate::{Gaussian, Proposal};

/// The built-in proposals.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ProposalKind {
    /// `laplace` where its importance weights are safe, and otherwise `hmc` or `walk`.
    #[default]
    Auto,
    /// A random walk with Gaussian steps.
    Walk,
    /// A random walk with uniform steps.
    Uniform,
    /// The independence sampler on a Student-t.
    Laplace,
    /// Langevin steps, which drift up the gradient.
    Mala,
    /// Hamiltonian trajectories.
    Hmc,
}

impl ProposalKind {
    /// Whether the target must have a gradient.
    pub fn uses_gradient(self) -> bool {
        matches!(self, Self::Mala | Self::Hmc)
    }

    /// The acceptance rate that a scale is tuned for.
    pub(crate) fn ideal_acceptance(self, dimension: usize) -> f64 {
        match self {
            Self::Mala => langevin::IDEAL_ACCEPTANCE,
            Self::Hmc => Hamiltonian::IDEAL_ACCEPTANCE,
            _ => Walk::ideal_acceptance(dimension),
        }
    }

    fn increment(self) -> Increment {
        if self == Self::Uniform { Increment::Uniform } else { Increment::Normal }
    }

    /// The shape when none is given.
    pub fn default_shape(self, has_scale: bool) -> Shape {
        match self {
            Self::Laplace => Shape::Laplace,
            _ if has_scale => Shape::Identity,
            _ => Shape::Dense,
        }
    }

    /// The best scale for a Gaussian target of the proposal's shape.
    pub fn ideal_scale(self, dimension: usize) -> f64 {
        match self {
            Self::Laplace => 1.0,
            Self::Mala => langevin::ideal_scale(dimension),
            Self::Hmc => Hamiltonian::ideal_scale(dimension),
            _ => Walk::ideal_scale(self.increment(), dimension),
        }
    }
}

/// The covariance whose Cholesky factor shapes a step.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Shape {
    /// The identity matrix.
    Identity,
    /// Variances learnt in warm-up.
    Diagonal,
    /// A covariance learnt in warm-up.
    Dense,
    /// The inverse negative Hessian at the mode.
    Laplace,
}

impl Shape {
    /// Whether it comes from the pilots' draws.
    pub fn is_learnt(self) -> bool {
        matches!(self, Self::Diagonal | Self::Dense)
    }
}

/// Where chains start.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Init {
    /// Overdispersed around the modes if the target knows them, and otherwise as `Random`.
    #[default]
    Auto,
    /// At the mode.
    Mode,
    /// Uniform from -2 to 2 in each unconstrained coordinate.
    Random,
    /// At zero in each unconstrained coordinate.
    Zero,
    /// At these values of named parameters, and as `Auto` in the others.
    Values(Vec<(String, f64)>),
}

/// How to sample. What is left out is chosen or tuned in warm-up.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// With a `shape` or a `scale`, `Auto` means `Walk`.
    pub proposal: ProposalKind,
    /// By default `Laplace` for that proposal; for a walk, `Identity` if a scale is given and
    /// otherwise `Dense`.
    pub shape: Option<Shape>,
    /// The step size, which is then not tuned.
    pub scale: Option<f64>,
    /// The degrees of freedom of the Student-t.
    pub freedom: Option<f64>,
    /// The number of warm-up steps in each chain's history.
    pub warmup: Option<u64>,
    /// Where chains start.
    pub init: Init,
    /// Drop the Hastings term once tuning is over.
    pub no_hastings: bool,
    /// The seed of all streams.
    pub seed: u64,
}

impl Plan {
    /// The proposal, or `Auto` if it is still to be chosen.
    pub fn kind(&self) -> ProposalKind {
        match self.proposal {
            ProposalKind::Auto if self.shape.is_some() || self.scale.is_some() => {
                ProposalKind::Walk
            }
            kind => kind,
        }
    }

    /// The shape, given or by default.
    pub fn shape(&self) -> Shape {
        self.shape.unwrap_or(self.proposal.default_shape(self.scale.is_some()))
    }
}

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
}

impl Tuning {
    /// The proposal that would be best if the target were `fit`.
    pub fn ideal(proposal: ProposalKind, shape: Shape, fit: Gaussian) -> Self {
        let length = (proposal == ProposalKind::Hmc).then(|| Length::for_spread(1.0));
        Self {
            proposal,
            shape,
            scale: proposal.ideal_scale(fit.centre.len()),
            fit,
            freedom: None,
            length,
        }
    }

    /// The proposal itself. Its scale is carried by each [`Chain`](crate::Chain).
    pub fn build(&self) -> Box<dyn Proposal + Send> {
        let factor = self.fit.factor.clone();
        match (self.proposal, self.length) {
            (_, Some(length)) => Box::new(Hamiltonian { factor, length }),
            (ProposalKind::Mala, _) => Box::new(langevin::proposal(factor)),
            (ProposalKind::Laplace, _) => Box::new(self.independence()),
            (kind, _) => Box::new(Walk { factor, increment: kind.increment() }),
        }
    }

    pub(crate) fn independence(&self) -> Independence {
        Independence { fit: self.fit.clone(), freedom: self.freedom.unwrap_or(f64::INFINITY) }
    }
}
