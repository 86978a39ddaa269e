//! Proposals: each yields candidates and a Hastings term, and decides nothing.

mod dilation;
mod discrete;
mod gibbs;
mod hamiltonian;
mod independence;
pub(crate) mod langevin;
mod prior;
mod walk;

use manychain_kernel::math::splat;
use manychain_kernel::prelude::*;
use manychain_kernel::{Lanes, Streams, Vector, load};

pub(crate) use dilation::Dilation;
pub use dilation::Ray;
pub use discrete::DiscreteSweep;
pub use gibbs::{BlockWalk, GibbsBlock};
pub use hamiltonian::{Hamiltonian, Length};
pub use independence::Independence;
pub(crate) use prior::FromPrior;
pub use walk::{Increment, Walk};

use crate::{Target, TargetError};

/// A way to draw a candidate y from each chain's point x.
///
/// A lane's candidate must depend on that lane alone, and every block must make the same calls
/// on its streams. Keep no state between steps: then a run can be resumed exactly.
pub trait Proposal: Sync {
    /// Fills in `step.candidate` and, unless the proposal is symmetric, `step.log_hastings`.
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError>;

    /// The same with the Hastings term dropped, which samples the wrong density unless the proposal
    /// is symmetric.
    fn propose_uncorrected(&self, step: Step<'_>) -> Result<(), TargetError> {
        self.propose(Step { log_hastings: &mut *step.log_hastings, ..step })?;
        step.log_hastings.fill(0.0);
        Ok(())
    }

    /// Whether it needs `step.slopes`. It must then evaluate its own candidates.
    fn uses_gradient(&self) -> bool {
        false
    }
}

/// What a proposal reads and writes, for one step of a block of chains.
#[non_exhaustive]
pub struct Step<'a> {
    /// The points x.
    pub current: &'a Lanes,
    /// The candidates y. They start as a copy of x, so a move may touch only some coordinates.
    pub candidate: &'a mut Lanes,
    /// log q(x|y) - log q(y|x) for each lane. It starts at zero.
    pub log_hastings: &'a mut [f64],
    /// Each lane's step size: the run's `scale`, times the [`Move`](crate::Move)'s.
    pub scale: &'a [f64],
    /// The only source of randomness.
    pub streams: &'a mut Streams,
    /// The density being sampled.
    pub target: &'a dyn Target,
    /// How many steps the chains have made. It is the same in every block.
    pub index: u64,
    /// For a proposal that [uses the gradient](Proposal::uses_gradient).
    pub slopes: Option<Slopes<'a>>,
    /// Memory that lasts from step to step, for [`buffers`](Self::buffers).
    pub scratch: &'a mut Vec<Lanes>,
}

impl Step<'_> {
    /// `N` buffers from a step's `scratch`. Give each its [shape](Lanes::reshape) before using it.
    pub fn buffers<const N: usize>(scratch: &mut Vec<Lanes>) -> &mut [Lanes; N] {
        Self::many_buffers(scratch, N).try_into().expect("there are that many")
    }

    #[inline]
    fn many_buffers(scratch: &mut Vec<Lanes>, count: usize) -> &mut [Lanes] {
        if scratch.len() < count {
            scratch.resize_with(count, || Lanes::zeros(0, 0));
        }
        &mut scratch[..count]
    }
}

/// The sum of the squares down the rows, for the vector that starts at `lane`.
#[inline(always)]
fn squared_length<S: Simd>(simd: S, rows: &Lanes, lane: usize) -> Vector<S> {
    let mut sum = splat(simd, 0.0);
    for row in 0..rows.rows() {
        let value = load(simd, rows.as_slice(), row * rows.width() + lane);
        sum = value.mul_add(value, sum);
    }
    sum
}

/// The target at both ends of a step, so that no gradient is computed twice.
#[non_exhaustive]
pub struct Slopes<'a> {
    /// The log density at x.
    pub log_density: &'a [f64],
    /// Its gradient.
    pub gradient: &'a Lanes,
    /// To be filled in by [`Target::gradient`] at y.
    pub candidate_log_density: &'a mut [f64],
    /// Likewise.
    pub candidate_gradient: &'a mut Lanes,

    pub(crate) trajectories: &'a mut Trajectories,
}

/// What a block's Hamiltonian moves have done since its last kept draw.
pub(crate) struct Trajectories {
    pub leapfrogs: u64,
    pub divergences: Vec<u64>,
    /// At the start of the last one.
    pub energy: Vec<f64>,
}
