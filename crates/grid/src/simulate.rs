//! A state space as a target and a proposal. A chain's one coordinate is its state's position.

use std::ops::RangeInclusive;

use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::{Column, Proposal, Step, Target, TargetError};
use num_traits::Zero;

use crate::{Fraction, StateSpace, float};

/// The weights, stored as the parameter `state`.
pub struct GridTarget {
    positions: [RangeInclusive<i32>; 1],
    states: Vec<f64>,
    log_weights: Vec<f64>,
}

/// The proposal matrix.
pub struct GridProposal {
    /// For each state, what it can propose.
    offers: Vec<Vec<Offer>>,
}

struct Offer {
    /// The sum of the chances up to this one.
    threshold: f64,
    position: f64,
    log_hastings: f64,
}

impl StateSpace {
    /// The mean and the sd of the state, under the weights.
    pub fn moments(&self) -> (f64, f64) {
        let weights = Vec::from_iter(self.weights.iter().map(float));
        let expected = |f: &dyn Fn(f64) -> f64| {
            let terms = self.states.iter().zip(&weights).map(|(state, w)| f(float(state)) * w);
            terms.sum::<f64>() / weights.iter().sum::<f64>()
        };
        let mean = expected(&|state| state);
        (mean, expected(&|state| (state - mean) * (state - mean)).sqrt())
    }

    /// What the sampler needs to run the chain.
    pub fn simulation(&self) -> (GridTarget, GridProposal) {
        let offers = |(x, row): (usize, &Vec<Fraction>)| {
            let mut sum = 0.0;
            let offer = |(y, chance): (usize, &Fraction)| {
                sum += float(chance);
                let log_hastings = log(&self.proposal[y][x]) - log(chance);
                Offer { threshold: sum, position: y as f64, log_hastings }
            };
            row.iter().enumerate().filter(|(_, chance)| !chance.is_zero()).map(offer).collect()
        };
        let target = GridTarget {
            positions: [0..=self.states.len() as i32 - 1],
            states: self.states.iter().map(float).collect(),
            log_weights: self.weights.iter().map(log).collect(),
        };
        (target, GridProposal { offers: self.proposal.iter().enumerate().map(offers).collect() })
    }
}

fn log(fraction: &Fraction) -> f64 {
    libm::log(float(fraction))
}

fn look_up(table: &[f64], points: &Lanes, values: &mut [f64]) {
    values.iter_mut().zip(points.row(0)).for_each(|(value, &at)| *value = table[at as usize]);
}

impl Target for GridTarget {
    fn dimension(&self) -> usize {
        0
    }

    fn discrete(&self) -> &[RangeInclusive<i32>] {
        &self.positions
    }

    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError> {
        look_up(&self.log_weights, points, log_density);
        Ok(())
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::parameter("state")]
    }

    fn record(&self, points: &Lanes, _: DrawSeeds, values: &mut Lanes) -> Result<(), TargetError> {
        look_up(&self.states, points, values.row_mut(0));
        Ok(())
    }

    fn assign(&self, point: &mut [f64], values: &[(usize, f64)]) -> Result<(), TargetError> {
        for (_, value) in values {
            let position = self.states.iter().position(|state| state == value);
            point[0] = position.ok_or_else(|| format!("no state is {value}"))? as f64;
        }
        Ok(())
    }
}

impl Proposal for GridProposal {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let lanes = step.candidate.row_mut(0);
        step.streams.uniform(lanes);
        for ((y, &x), term) in lanes.iter_mut().zip(step.current.row(0)).zip(step.log_hastings) {
            let offers = &self.offers[x as usize];
            let offer =
                &offers[offers[..offers.len() - 1].partition_point(|offer| offer.threshold < *y)];
            (*y, *term) = (offer.position, offer.log_hastings);
        }
        Ok(())
    }
}
