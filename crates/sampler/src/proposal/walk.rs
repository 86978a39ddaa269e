//! The random walk, y = x + scale L Z.

use manychain_kernel::Operator;
use manychain_kernel::factor::Factor;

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
    factor: Operator,
    increment: Increment,
}

impl Walk {
    /// `factor` is L, a root of the shape.
    pub fn new(factor: &Factor, increment: Increment) -> Self {
        Self { factor: Operator::of(factor), increment }
    }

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
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let [z, spare] = Step::buffers(step.scratch);
        z.reshape(self.factor.dimension(), step.current.chains());
        match self.increment {
            Increment::Normal => step.streams.normal(z.as_mut_slice()),
            Increment::Uniform => {
                step.streams.uniform(z.as_mut_slice());
                z.as_mut_slice().iter_mut().for_each(|u| *u = 2.0 * *u - 1.0);
            }
        }
        self.factor.add_to(step.candidate, step.scale, z, spare);
        Ok(())
    }
}
