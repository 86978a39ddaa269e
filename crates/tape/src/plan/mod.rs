//! The live nodes of a graph as a list of steps, in the order in which they run.

mod batches;
mod order;
mod sums;

use std::ops::Range;

use crate::callee::Callee;
use crate::{Binary, Node, Unary};

/// What a program must compute.
#[derive(Default)]
pub(crate) struct Goal {
    /// The log density is the sum of these nodes, with their weights.
    pub terms: Vec<(f64, Node)>,
    /// It is -inf unless each of these nodes is in its interval.
    pub bounds: Vec<(Interval, Node)>,
    pub outputs: Vec<Node>,
}

/// The numbers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

/// Marks an absent factor in a [`Product`].
pub(crate) const NONE: u32 = u32::MAX;

/// A constant times up to two values: one entry of a sum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product {
    pub k: f64,
    pub x: u32,
    pub y: u32,
}

impl Product {
    pub fn constant(k: f64) -> Self {
        Self { k, x: NONE, y: NONE }
    }

    pub fn scaled(k: f64, x: u32) -> Self {
        Self { k, x, y: NONE }
    }

    pub fn factors(self) -> impl DoubleEndedIterator<Item = u32> {
        [self.x, self.y].into_iter().filter(|&factor| factor != NONE)
    }

    pub fn degree(self) -> u8 {
        u8::from(self.x != NONE) + u8::from(self.y != NONE)
    }

    /// The same product of other values.
    pub fn map(self, mut rename: impl FnMut(u32) -> u32) -> Self {
        let mut factor = |x| if x == NONE { NONE } else { rename(x) };
        Self { k: self.k, x: factor(self.x), y: factor(self.y) }
    }
}

/// One step. Its operands are the positions of earlier steps.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Input(u32),
    Constant(f64),
    Unary(Unary, u32),
    Binary(Binary, u32, u32),
    Select(u32, u32, u32),
    /// Entries summed from first to last.
    Sum(Range<u32>),
    /// A callee, with one entry for each argument.
    Call(u32, Range<u32>),
    /// The product of one of the plan's matrices and the entries. Its rows are the next steps.
    Matrix(u32, Range<u32>),
    /// A row of the product at an earlier step.
    Row(u32),
    /// Adds to the log density. `alone` says that nothing else uses the value.
    Term {
        weight: f64,
        value: u32,
        alone: bool,
    },
    /// Checks a value against one of the plan's intervals.
    Bound {
        interval: u32,
        value: u32,
    },
    Output {
        row: u32,
        value: u32,
    },
}

pub(crate) struct Plan {
    pub steps: Vec<Step>,
    entries: Vec<Product>,
    /// Coefficients, a row at a time.
    pub matrices: Vec<Vec<f64>>,
    pub intervals: Vec<Interval>,
    pub callees: Vec<Callee>,
    /// The rows of the gradient.
    pub inputs: usize,
}

impl Plan {
    /// Visits a step's operands, once for each use.
    pub fn operands(&self, step: &Step, mut visit: impl FnMut(u32)) {
        match *step {
            Step::Input(_) | Step::Constant(_) => {}
            Step::Unary(_, value)
            | Step::Row(value)
            | Step::Term { value, .. }
            | Step::Bound { value, .. }
            | Step::Output { value, .. } => visit(value),
            Step::Binary(_, x, y) => [x, y].into_iter().for_each(visit),
            Step::Select(x, y, z) => [x, y, z].into_iter().for_each(visit),
            Step::Sum(ref range) | Step::Call(_, ref range) | Step::Matrix(_, ref range) => {
                self.entries(range).iter().flat_map(|entry| entry.factors()).for_each(visit);
            }
        }
    }

    pub fn entries(&self, range: &Range<u32>) -> &[Product] {
        &self.entries[range.start as usize..range.end as usize]
    }
}
