//! Hamiltonian Monte Carlo (Duane et al., 1987), with one trajectory length for all chains.
//!
//! With x = Lz, a standard normal momentum p and the energy H = -log g(x) + |p|^2 / 2, leapfrog
//! steps keep volume and can be reversed. So the Hastings term is the fall in kinetic energy.
//!
//! The same holds if a step follows a normal fit exactly, which turns (z, p) through an angle, and
//! only the rest of the gradient kicks (Shahbaba et al., 2014, doi:10.1007/s11222-012-9373-1). The
//! error then grows with the distance from that fit, not with the dimension.

use std::f64::consts::FRAC_PI_2;

use manychain_kernel::factor::Factor;
use manychain_kernel::prelude::*;
use manychain_kernel::{Lanes, Operator, dispatch, level, load, store, vector_starts};
use serde::{Deserialize, Serialize};

use super::squared_length;
use crate::{Gaussian, Proposal, Step, TargetError};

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
    /// Enough to turn the fit through about a right angle, in steps that follow it exactly.
    QuarterTurn,
}

impl Length {
    /// The cap outside warm-up.
    pub const MOST: u32 = 256;

    /// A quarter turn in one step is rejected in a tail that differs from the fit's, however well it
    /// does elsewhere. One that needs over eight gains nothing from the fit.
    pub(crate) const FEWEST_IN_TURN: u32 = 2;
    const MOST_IN_TURN: u32 = 8;

    /// A quarter of the period of a Gaussian's widest direction, which leaves it uncorrelated.
    pub fn for_spread(largest_sd: f64) -> Self {
        Self::Lasting { time: FRAC_PI_2 * largest_sd, most: Self::MOST }
    }

    /// Lasting this share of the time.
    pub(crate) fn times(self, share: f64) -> Self {
        match self {
            Self::Lasting { time, most } => Self::Lasting { time: time * share, most },
            counted => counted,
        }
    }

    /// The number of steps, and their size if it is not `step_size`.
    fn steps(self, step_size: f64, index: u64) -> (u32, Option<f64>) {
        // The base-2 van der Corput sequence spreads even a few lengths evenly.
        let jitter = f64::from((index as u32).wrapping_add(1).reverse_bits()) / (1u64 << 32) as f64;
        match self {
            Self::UpTo(most) => (1 + (jitter * f64::from(most)) as u32, None),
            Self::Lasting { time, most } => {
                (((time * (0.5 + jitter) / step_size).round() as u32).clamp(1, most), None)
            }
            Self::QuarterTurn => {
                let count = ((FRAC_PI_2 / step_size + jitter) as u32)
                    .clamp(Self::FEWEST_IN_TURN, Self::MOST_IN_TURN);
                (count, Some(FRAC_PI_2 * (0.9 + 0.2 * jitter) / f64::from(count)))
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
    /// The normal that the steps follow exactly, if any.
    followed: Option<Gaussian>,
}

impl Hamiltonian {
    /// `factor` is L, a root of the inverse mass matrix. Any length but `UpTo` needs all chains
    /// to have one step size.
    pub fn new(factor: &Factor, length: Length) -> Self {
        let transposed = Operator::transposed(factor);
        Self { factor: Operator::of(factor), transposed, length, followed: None }
    }

    /// Trajectories that are exact if the target is `fit`, whose factor is L.
    pub fn following(fit: &Gaussian, length: Length) -> Self {
        Self { followed: Some(fit.clone()), ..Self::new(&fit.factor, length) }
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
        let [momentum, whitened, weights, spare] = Step::buffers(scratch);
        momentum.reshape(gradient.rows(), gradient.chains());
        let (leapfrogs, step_size) = self.length.steps(scale[0], index);

        streams.normal(momentum.as_mut_slice());
        add_kinetic_energy(momentum, 1.0, log_hastings);
        for (lane, energy) in slopes.trajectories.energy.iter_mut().enumerate() {
            *energy = log_hastings[lane] - slopes.log_density[lane];
        }
        weights.reshape(3, gradient.chains());
        let (whole, rest) = weights.as_mut_slice().split_at_mut(scale.len());
        let (half, ones) = rest.split_at_mut(scale.len());
        for (lane, &scale) in scale.iter().enumerate() {
            whole[lane] = step_size.unwrap_or(scale);
            (half[lane], ones[lane]) = (0.5 * whole[lane], 1.0);
        }
        let mut orbit =
            self.followed.as_ref().map(|fit| Orbit::new(fit, candidate, whole, whitened));

        self.transposed.add_to(momentum, half, slopes.gradient, spare);
        for step in 0..leapfrogs {
            if let Some(orbit) = &mut orbit {
                orbit.turn(momentum, half, candidate);
                self.factor.add_to(candidate, ones, orbit.whitened, spare);
            } else {
                self.factor.add_to(candidate, whole, momentum, spare);
            }
            target.gradient(candidate, log_density, gradient)?;
            let weights = if step + 1 == leapfrogs { &half } else { &whole };
            self.transposed.add_to(momentum, weights, gradient, spare);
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

/// A trajectory in the coordinates z of x = centre + Lz, in which its fit is standard normal.
struct Orbit<'a> {
    centre: &'a [f64],
    whitened: &'a mut Lanes,
    /// The sine and cosine of each lane's step size.
    angles: Vec<(f64, f64)>,
}

impl<'a> Orbit<'a> {
    fn new(fit: &'a Gaussian, points: &Lanes, step_sizes: &[f64], whitened: &'a mut Lanes) -> Self {
        whitened.reshape(fit.centre.len(), points.chains());
        whitened.iter_rows_mut().zip(points.iter_rows()).for_each(|(z, x)| z.copy_from_slice(x));
        fit.whiten(whitened);
        let angles = step_sizes.iter().map(|&angle| libm::sincos(angle)).collect();
        Self { centre: &fit.centre, whitened, angles }
    }

    /// Turns z and p by one step, and leaves `points` at the centre. The kicks on either side hold
    /// the fit's own pull, -z, so half a step of that is given back at both ends.
    fn turn(&mut self, momentum: &mut Lanes, half_steps: &[f64], points: &mut Lanes) {
        for (z, p) in self.whitened.iter_rows_mut().zip(momentum.iter_rows_mut()) {
            for (((z, p), (sin, cos)), half) in
                z.iter_mut().zip(p).zip(&self.angles).zip(half_steps)
            {
                let before = *p + half * *z;
                let after = cos * before - sin * *z;
                *z = cos * *z + sin * before;
                *p = after + half * *z;
            }
        }
        points.iter_rows_mut().zip(self.centre).for_each(|(row, &centre)| row.fill(centre));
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
