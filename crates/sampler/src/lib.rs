//! Metropolis-Hastings on blocks of chains: targets, proposals and warm-up.
//!
//! A [`Target`] gives log densities, a [`Proposal`] gives candidates, and [`accept::accept`]
//! decides between them. An [`Ensemble`] runs any number of chains under one fixed kernel, and a
//! [`Sampler`] adds the starting points and the warm-up that finds that kernel.

pub mod accept;
mod block;
mod ensemble;
mod error;
mod gaussian;
mod gradient_check;
pub mod laplace;
mod moves;
mod plan;
mod proposal;
mod sampler;
mod start;
mod target;
mod tuning;
mod warmup;

pub use block::Chain;
pub use ensemble::{Ensemble, Keep, Recorded, STATISTICS, Selection, TRAJECTORY_STATISTICS};
pub use error::SamplerError;
pub use gaussian::Gaussian;
pub use moves::{Move, Moves};
pub use plan::{Init, Plan, ProposalKind, Shape};
pub use proposal::{
    BlockWalk, DiscreteSweep, GibbsBlock, Hamiltonian, Increment, Independence, Length, Proposal,
    Ray, Slopes, Step, Walk,
};
pub use sampler::{MoveRate, Problem, Sampler, Snapshot};
pub use target::{Column, Density, Guess, Prior, Target, TargetError};
pub use tuning::Tuning;
pub use warmup::{HeaviestWeight, MissedMode, PILOTS, Tails, Tuned, tail_acceptance};
