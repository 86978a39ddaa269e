//! Why sampling cannot start or go on.

use crate::{ProposalKind, TargetError};

/// A failure of the sampler.
#[derive(Debug, thiserror::Error)]
pub enum SamplerError {
    /// The target or the proposal returned an error.
    #[error(transparent)]
    Target(#[from] TargetError),

    /// No random start had a finite density.
    #[error(
        "a chain cannot start: the log density was not finite at any of {tries} random \
         points; declare the bounds of the parameters, or give a starting point inside the support with `--init`"
    )]
    NoFiniteStart {
        /// How many points were tried.
        tries: usize,
    },

    /// The start that was asked for has no finite density.
    #[error(
        "the log density is {0} at the starting point given by `--init`; choose a point inside \
         the support, or leave `--init` out"
    )]
    BadStart(f64),

    /// A starting value could not be set.
    #[error("`--init` cannot be used: {0}")]
    BadInit(String),

    /// The proposal needs a gradient that the target lacks.
    #[error("`{0}` needs the gradient, which this target does not give; use `walk` or `laplace`")]
    NoGradient(ProposalKind),

    /// Candidates cannot be drawn from the prior.
    #[error("`--proposal prior` cannot be used: {0}")]
    NoPrior(TargetError),

    /// A name in a Gibbs block cannot be used.
    #[error("`--blocks` cannot be used: `{name}` {reason}")]
    BadBlock {
        /// The name.
        name: String,
        /// What is wrong with it.
        reason: &'static str,
    },

    /// The plan contradicts itself or the target.
    #[error("{0}")]
    Unsuited(&'static str),

    /// Newton's method failed where a Laplace approximation was asked for.
    #[error(
        "no Laplace approximation: {0}. The posterior may be improper, or peak at the edge of its \
         support; `--proposal walk --shape dense` needs no mode"
    )]
    NoMode(&'static str),
}
