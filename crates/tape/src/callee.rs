//! Functions that run outside the interpreter.

use std::sync::Arc;

use manychain_kernel::Lanes;
use manychain_kernel::likelihood::Likelihood;

use crate::Custom;

/// A function of many arguments that supplies its own partial derivatives.
#[derive(Clone, Debug)]
pub(crate) enum Callee {
    Custom(&'static Custom),
    /// A fused kernel, and its number of arguments.
    Regression(Arc<Likelihood>, usize),
}

impl Callee {
    /// The number of arguments.
    pub fn arity(&self) -> usize {
        match self {
            Self::Custom(function) => function.arity,
            Self::Regression(_, arity) => *arity,
        }
    }

    /// Roughly how many arithmetic operations the value takes.
    pub fn operations(&self) -> u64 {
        match self {
            Self::Custom(_) => 500,
            Self::Regression(likelihood, _) => likelihood.operations(),
        }
    }

    /// Writes each chain's value, and its partial derivatives if there is a place for them.
    pub fn evaluate(&self, arguments: &Lanes, values: &mut [f64], partials: Option<&mut Lanes>) {
        match (self, partials) {
            (Self::Regression(kernel, _), None) => kernel.density(arguments, values),
            (Self::Regression(kernel, _), Some(partials)) => {
                kernel.gradient(arguments, values, partials);
            }
            (Self::Custom(function), mut partials) => {
                let mut buffer = vec![0.0; 2 * function.arity];
                let (point, slopes) = buffer.split_at_mut(function.arity);
                for (lane, value) in values[..arguments.chains()].iter_mut().enumerate() {
                    point.iter_mut().zip(arguments.lane(lane)).for_each(|(to, from)| *to = from);
                    *value = (function.value)(point);
                    if let Some(partials) = &mut partials {
                        slopes.fill(0.0);
                        (function.partials)(point, slopes);
                        partials.set_lane(lane, slopes);
                    }
                }
            }
        }
    }
}
