//! The random walk, y = x + scale L Z.

use manychain_kernel::prelude::*;
use manychain_kernel::triangular::Factor;
use manychain_kernel::{
    LANE_GROUP, dispatch, groups, groups_mut, level, load, store, vector_starts,
};

use crate::{Proposal, Step, TargetError};

/// The distribution of each coordinate of Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Increment {
    /// Standard normal.
    Normal,
    /// Uniform from -1 to 1.
    Uniform,
}

/// A symmetric step from the current point, so with no Hastings term.
#[derive(Clone, Debug)]
pub struct Walk {
    /// L, the shape's Cholesky factor.
    pub factor: Factor,
    /// The distribution of Z.
    pub increment: Increment,
}

impl Walk {
    /// The best scale for a Gaussian target of the walk's shape: steps with a standard deviation
    /// of 2.38 / sqrt(d) (Gelman, Roberts and Gilks, 1996).
    pub fn ideal_scale(increment: Increment, dimension: usize) -> f64 {
        let variance = match increment {
            Increment::Normal => 1.0,
            Increment::Uniform => 1.0 / 3.0,
        };
        2.38 / (variance * dimension as f64).sqrt()
    }

    /// The acceptance rate to tune for: 0.44 in one dimension, falling to 0.234. Up to d = 100
    /// this is within 0.015 of the rate that maximises the squared jump on a Gaussian.
    pub fn ideal_acceptance(dimension: usize) -> f64 {
        0.234 + 0.206 / dimension as f64
    }
}

impl Proposal for Walk {
    fn propose(&self, mut step: Step<'_>) -> Result<(), TargetError> {
        let dimension = self.factor.dimension();
        let z = &mut step.candidate.as_mut_slice()[..dimension * step.scale.len()];
        match self.increment {
            Increment::Normal => step.streams.normal(z),
            Increment::Uniform => {
                step.streams.uniform(z);
                z.iter_mut().for_each(|u| *u = 2.0 * *u - 1.0);
            }
        }
        self.factor.multiply(step.candidate);
        dispatch!(level(), simd => scale_and_add(simd, &mut step, dimension));
        Ok(())
    }
}

#[inline(always)]
fn scale_and_add<S: Simd>(simd: S, step: &mut Step<'_>, dimension: usize) {
    for row in 0..dimension {
        let rows = groups(step.current.row(row)).zip(groups_mut(step.candidate.row_mut(row)));
        for ((x, y), scale) in rows.zip(groups(step.scale)) {
            for lane in vector_starts(simd, LANE_GROUP) {
                let moved =
                    load(simd, y, lane).mul_add(load(simd, scale, lane), load(simd, x, lane));
                store(simd, moved, y, lane);
            }
        }
    }
}
