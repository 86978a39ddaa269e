//! Computing with values that are numbers where all is data, and graph nodes elsewhere.

mod arithmetic;
mod domains;
mod dual;
mod failures;
pub(crate) mod matrix;
mod paths;
pub(crate) mod random;
mod ranges;
pub(crate) mod special;

use foldhash::HashMap;
use manychain_stan_syntax::Span;
use manychain_stan_syntax::ast::Structure;
use manychain_tape::{Graph, Node};

pub(crate) use arithmetic::all_known;
pub(crate) use domains::Limit;
pub(crate) use failures::Failures;

use crate::fault::{Cause, Fault, Result};
use crate::limits::{MAX_STEPS, STEPS_PER_DATUM};
use crate::value::{Scalar, Value};
use random::Randomness;

/// The graph under construction, and what every operation needs to know of its surroundings.
pub(crate) struct Math {
    pub graph: Graph,
    /// Whether a lane reaches the code being run: 1 outside any branch on a parameter.
    pub path: Scalar,
    /// For a path, a wider one that contains it.
    wider: HashMap<Node, Node>,
    /// For an `int` assigned on a path, that path and the value on it.
    assigned: HashMap<Node, (Node, Scalar)>,
    /// The range of each discrete parameter, and of what is computed from them.
    ranges: HashMap<Node, ranges::Range>,
    /// The discrete parameters that the current path fixes, with their values.
    pub cases: Vec<(Node, f64)>,
    pub failures: Failures,
    /// The user's statement that is being run.
    pub site: Span,
    pub randomness: Randomness,
    /// The last matrix factored, with its factor and the path it was checked on.
    last_cholesky: Option<(Value, Value, Scalar)>,
    /// The last value found to have a structure, and the path that it was tested on.
    last_tested: Option<(Value, Structure, Scalar)>,
    /// Whether eigenvectors were computed, whose signs are a matter of choice.
    pub chose_signs: bool,
    pub steps: u64,
    pub max_steps: u64,
}

impl Math {
    pub fn new(randomness: Randomness) -> Self {
        Self {
            graph: Graph::default(),
            path: Scalar::ONE,
            wider: HashMap::default(),
            assigned: HashMap::default(),
            ranges: HashMap::default(),
            cases: Vec::new(),
            failures: Failures::default(),
            site: Span::default(),
            randomness,
            last_cholesky: None,
            last_tested: None,
            chose_signs: false,
            steps: 0,
            max_steps: MAX_STEPS,
        }
    }

    /// Turns to generated quantities, whose checks and variates are their own.
    pub fn begin_generating(&mut self, coordinates: usize) {
        self.randomness = Randomness::Inputs(coordinates);
        (self.last_cholesky, self.last_tested) = (None, None);
    }

    /// Counts work that is about to be done, and fails once there is too much of it.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps as u64);
        if self.steps > self.max_steps {
            return Err(too_much_work());
        }
        Ok(self.graph.check_size()?)
    }

    /// Counts work done in a tight loop, where an operation takes a fraction of a step.
    pub fn spend_in_bulk(&mut self, operations: usize) -> Result<()> {
        self.spend(operations / 8)
    }
}

#[cold]
fn too_much_work() -> Fault {
    let message = format!(
        "the program takes more than {} million steps, plus {STEPS_PER_DATUM} for each number in \
         its data",
        MAX_STEPS / 1_000_000
    );
    Fault::new(Cause::Limit, message).with_hint("check that its loops and recursions end")
}
