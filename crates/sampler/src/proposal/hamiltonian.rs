//! Hamiltonian Monte Carlo (Duane et al., 1987), with one trajectory length for all chains.
//!
//! With x = Lz, a standard normal momentum p and the energy H = -log g(x) + |p|^2 / 2, leapfrog
//! steps keep volume and can be reversed. So the Hastings term is the fall in kinetic energy.

use manychain_kernel::prelude::*;
use manychain_kernel::triangular::Factor;
use manychain_kernel::{Lanes, Operator, dispatch, level, load, store, vector_starts};
use serde::{Deserialize, Serialize};

use super::squared_length;
use crate::{Proposal, Step, TargetError};

/// An energy error above this, or one that is not a number, is a divergence.
const DIVERGENT_ERROR: f64 = 1000.0;

/// How many leapfrog steps a trajectory has. Lengths vary from step to step, since a fixed one can
/// resonate with the target, but all chains take the same, so that no lane waits for another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Length {
    /// From 1 to this many.
    UpTo(u32),
    /// Enough to last from 0.5 to 1.5 times `time`, but no more than `most`.
    Lasting {
        /// The mean of the step size times the number of steps.
        time: f64,
        /// The cap.
        most: u32,
    },
}

impl Length {
    /// The cap outside warm-up.
    pub const MOST: u32 = 256;

    /// A quarter of the period of a Gaussian's widest direction, which leaves it uncorrelated.
    pub fn for_spread(largest_sd: f64) -> Self {
        Self::Lasting { time: std::f64::consts::FRAC_PI_2 * largest_sd, most: Self::MOST }
    }

    /// Lasting this share of the time.
    pub(crate) fn times(self, share: f64) -> Self {
        match self {
            Self::Lasting { time, most } => Self::Lasting { time: time * share, most },
            counted => counted,
        }
    }

    fn leapfrogs(self, step_size: f64, index: u64) -> u32 {
        // The base-2 van der Corput sequence spreads even a few lengths evenly.
        let jitter = f64::from((index as u32).wrapping_add(1).reverse_bits()) / (1u64 << 32) as f64;
        match self {
            Self::UpTo(most) => 1 + (jitter * f64::from(most)) as u32,
            Self::Lasting { time, most } => {
                ((time * (0.5 + jitter) / step_size).round() as u32).clamp(1, most)
            }
        }
    }
}

/// Leapfrog trajectories whose step size is the run's scale.
#[derive(Clone, Debug)]
pub struct Hamiltonian {
    factor: Operator,
    transposed: Operator,
    length: Length,
}

impl Hamiltonian {
    /// `factor` is L, a root of the inverse mass matrix. A length that is `Lasting` needs all chains
    /// to have one step size.
    pub fn new(factor: &Factor, length: Length) -> Self {
        Self { factor: Operator::of(factor), transposed: Operator::transposed(factor), length }
    }

    /// The harmonic mean of the chains' acceptance probabilities to tune for.
    pub const IDEAL_ACCEPTANCE: f64 = 0.8;

    /// Roughly the step size that gives it on a Gaussian: the energy error grows as d scale^4.
    pub fn ideal_scale(dimension: usize) -> f64 {
        1.2 / (dimension as f64).sqrt().sqrt()
    }
}

impl Proposal for Hamiltonian {
    fn uses_gradient(&self) -> bool {
        true
    }

    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let Step {
            candidate, log_hastings, scale, streams, target, index, slopes, scratch, ..
        } = step;
        let slopes = slopes.ok_or("a Hamiltonian move needs the gradient")?;
        let (log_density, gradient) = (slopes.candidate_log_density, slopes.candidate_gradient);
        let [momentum, half_steps, spare] = Step::buffers(scratch);
        momentum.reshape(gradient.rows(), gradient.chains());
        let leapfrogs = self.length.leapfrogs(scale[0], index);

        streams.normal(momentum.as_mut_slice());
        add_kinetic_energy(momentum, 1.0, log_hastings);
        for (lane, energy) in slopes.trajectories.energy.iter_mut().enumerate() {
            *energy = log_hastings[lane] - slopes.log_density[lane];
        }
        half_steps.reshape(1, gradient.chains());
        let half = half_steps.row_mut(0);
        half.iter_mut().zip(scale).for_each(|(half, scale)| *half = 0.5 * scale);
        self.transposed.add_to(momentum, half, slopes.gradient, spare);
        for left in (0..leapfrogs).rev() {
            self.factor.add_to(candidate, scale, momentum, spare);
            target.gradient(candidate, log_density, gradient)?;
            self.transposed.add_to(momentum, if left == 0 { half } else { scale }, gradient, spare);
        }
        add_kinetic_energy(momentum, -1.0, log_hastings);

        slopes.trajectories.leapfrogs += u64::from(leapfrogs);
        for (lane, count) in slopes.trajectories.divergences.iter_mut().enumerate() {
            let error = slopes.log_density[lane] - log_density[lane] - log_hastings[lane];
            *count += u64::from(error.is_nan() || error > DIVERGENT_ERROR);
        }
        Ok(())
    }
}

fn add_kinetic_energy(momentum: &Lanes, sign: f64, total: &mut [f64]) {
    dispatch!(level(), simd => add_kinetic_energy_at(simd, momentum, sign, total));
}

#[inline(always)]
fn add_kinetic_energy_at<S: Simd>(simd: S, momentum: &Lanes, sign: f64, total: &mut [f64]) {
    for lane in vector_starts(simd, momentum.width()) {
        let energy = squared_length(simd, momentum, lane);
        store(simd, energy.mul_add(0.5 * sign, load(simd, total, lane)), total, lane);
    }
}
