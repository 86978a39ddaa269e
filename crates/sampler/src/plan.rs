//! What the user asked of the sampler.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::proposal::{Hamiltonian, Increment, Walk, langevin};
use crate::{SamplerError, Target};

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
    /// The independence sampler on the prior.
    Prior,
    /// Langevin steps, which drift up the gradient.
    Mala,
    /// Hamiltonian trajectories.
    Hmc,
    /// A random walk in each coordinate, or each block, in turn.
    Gibbs,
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

    pub(crate) fn increment(self) -> Increment {
        if self == Self::Uniform { Increment::Uniform } else { Increment::Normal }
    }

    /// How a walk's autocorrelation time grows: with the dimension, unless a step moves each in turn.
    pub(crate) fn slowness(self, dimension: usize) -> u64 {
        if matches!(self, Self::Gibbs | Self::Prior) { 1 } else { dimension as u64 }
    }

    /// The shape when none is given.
    pub fn default_shape(self, has_scale: bool) -> Shape {
        match self {
            Self::Laplace => Shape::Laplace,
            Self::Prior => Shape::Identity,
            _ if has_scale => Shape::Identity,
            _ => Shape::Dense,
        }
    }

    /// The best scale for a Gaussian target of the proposal's shape.
    pub fn ideal_scale(self, dimension: usize) -> f64 {
        match self {
            Self::Laplace | Self::Prior | Self::Gibbs => 1.0,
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
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Shape {
    /// The identity matrix.
    Identity,
    /// Variances learnt in warm-up.
    Diagonal,
    /// Those, and the few directions that they fit worst, learnt from the gradients.
    LowRank,
    /// A covariance learnt in warm-up.
    Dense,
    /// The inverse negative Hessian at the mode.
    Laplace,
}

impl Shape {
    /// Whether it comes from the pilots' draws.
    pub fn is_learnt(self) -> bool {
        matches!(self, Self::Diagonal | Self::LowRank | Self::Dense)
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
    /// With `blocks`, `Auto` means `Gibbs`, and otherwise with a `shape` or a `scale`, `Walk`.
    pub proposal: ProposalKind,
    /// By default `Laplace` for that proposal; for a walk, `Identity` if a scale is given and
    /// otherwise `Dense`.
    pub shape: Option<Shape>,
    /// The step size, which is then not tuned.
    pub scale: Option<f64>,
    /// The degrees of freedom of the Student-t.
    pub freedom: Option<f64>,
    /// The variables or coordinates that `Gibbs` moves together. Each of the others moves alone.
    pub blocks: Vec<Vec<String>>,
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
            ProposalKind::Auto if !self.blocks.is_empty() => ProposalKind::Gibbs,
            ProposalKind::Auto if self.shape == Some(Shape::LowRank) => ProposalKind::Hmc,
            ProposalKind::Auto if self.shape.is_some() || self.scale.is_some() => {
                ProposalKind::Walk
            }
            kind => kind,
        }
    }

    /// Refuses what cannot work on this target, and settles what it leaves no choice in.
    pub(crate) fn for_target(mut self, target: &dyn Target) -> Result<Self, SamplerError> {
        let (kind, unsuited) = (self.kind(), |reason| Err(SamplerError::Unsuited(reason)));
        if kind.uses_gradient() && !target.has_gradient() {
            return Err(SamplerError::NoGradient(kind));
        }
        if self.shape == Some(Shape::LowRank) && !kind.uses_gradient() {
            return unsuited(
                "`--shape low-rank` is learnt from gradients; use it with `hmc` or `mala`",
            );
        }
        if kind != ProposalKind::Gibbs && !self.blocks.is_empty() {
            return unsuited("`--blocks` is for `--proposal gibbs`; the others move all at once");
        }
        if kind == ProposalKind::Prior {
            if self.scale.is_some() || self.shape.is_some() {
                return unsuited("candidates from the prior have no `--scale` and no `--shape`");
            }
            target.prior().map_err(SamplerError::NoPrior)?;
        } else if target.dimension() == 0 {
            if !matches!(kind, ProposalKind::Auto | ProposalKind::Gibbs) || self.scale.is_some() {
                return unsuited(
                    "every parameter is discrete, so there is no step to scale; use \
                     `--proposal gibbs` or `prior`",
                );
            }
            (self.proposal, self.shape) = (ProposalKind::Gibbs, Some(Shape::Identity));
        }
        Ok(self)
    }

    pub(crate) fn check_mode(&self, target: &dyn Target) -> Result<(), SamplerError> {
        let needs_mode = self.kind() == ProposalKind::Laplace
            || self.shape == Some(Shape::Laplace)
            || self.init == Init::Mode;
        if needs_mode && !target.discrete().is_empty() {
            return Err(SamplerError::Unsuited(
                "a model with discrete parameters has no mode for Newton's method to find, so \
                 `laplace` and `--init mode` are not open to it",
            ));
        }
        Ok(())
    }

    /// The shape, given or by default.
    pub fn shape(&self) -> Shape {
        self.shape.unwrap_or(self.proposal.default_shape(self.scale.is_some()))
    }
}
