//! Functions that run outside the interpreter.

use manychain_kernel::{Lanes, Level};

use crate::Custom;

/// A function of many arguments that supplies its own partial derivatives.
#[derive(Clone, Debug)]
pub(crate) enum Callee {
    Custom(&'static Custom),
}

impl Callee {
    /// The number of arguments.
    pub fn arity(&self) -> usize {
        match self {
            Self::Custom(function) => function.arity,
        }
    }

    /// Roughly how many arithmetic operations the value takes.
    pub fn operations(&self) -> u64 {
        match self {
            Self::Custom(_) => 500,
        }
    }

    /// Writes the value, and any partial derivatives asked for, of the first `chains` lanes.
    pub fn evaluate(
        &self,
        _level: Level,
        arguments: &Lanes,
        chains: usize,
        value: &mut [f64],
        mut partials: Option<&mut Lanes>,
    ) {
        match self {
            Self::Custom(function) => {
                let mut buffer = vec![0.0; 2 * function.arity];
                let (point, slopes) = buffer.split_at_mut(function.arity);
                for (lane, value) in value[..chains].iter_mut().enumerate() {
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
