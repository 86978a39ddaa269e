//! From a graph to programs.

use manychain_kernel::{Lanes, Level};

use crate::machine::Program;
use crate::plan::{Goal, Plan};
use crate::{Graph, Node, TooLarge, algebra, emit};

/// Which optimisations to apply. Each changes results by rounding only. By default all are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes {
    /// Uses identities such as ln e^x = x, and drops conditions that others imply.
    pub identities: bool,
    /// Reduces sums of squares of linear forms by QR.
    pub squares: bool,
    /// Hands dense regression terms to the fused kernels, with equal rows merged.
    pub kernels: bool,
    /// Fuses sums and products, and orders terms so that values die young.
    pub fusion: bool,
    /// Takes one logarithm of a product in place of a sum of logarithms.
    pub products: bool,
}

impl Default for Passes {
    fn default() -> Self {
        Self { identities: true, squares: true, kernels: true, fusion: true, products: true }
    }
}

impl Passes {
    /// No reduction of the data: what is left is the gain from lanes and shared subexpressions.
    pub fn without_algebra() -> Self {
        Self { squares: false, kernels: false, ..Self::default() }
    }
}

/// A compiled log density.
#[derive(Debug)]
pub struct Density {
    value: Program,
    gradient: Program,
}

/// Compiled values of chosen nodes.
#[derive(Debug)]
pub struct Outputs(Program);

impl Graph {
    /// Compiles the sum of the terms, which is -inf where a required condition fails.
    pub fn compile(&self, passes: Passes) -> Result<Density, TooLarge> {
        self.check_size()?;
        let plan = |alone| {
            let mut graph = self.clone();
            let (goal, borderline) = algebra::restate(&mut graph, passes, alone);
            (Plan::new(&graph, &goal, passes.fusion), borderline)
        };
        let (shared, borderline) = plan(false);
        let gradient = emit::gradient(&shared, passes.products)?;
        let plan = if borderline { plan(true).0 } else { shared };
        Ok(Density { value: emit::log_density(&plan, passes.products)?, gradient })
    }

    /// Nodes equal to `nodes` by identities such as ln e^x = x, which overflow and underflow less.
    pub fn simplified(&mut self, nodes: &[Node]) -> Vec<Node> {
        let first = self.terms.len();
        self.terms.extend(nodes);
        algebra::identities::apply(self);
        self.terms.split_off(first)
    }

    /// Compiles the values of `nodes`. Terms and conditions play no part.
    pub fn compile_outputs(&self, nodes: &[Node]) -> Result<Outputs, TooLarge> {
        // Unfused, every operation rounds as it does on plain numbers.
        self.outputs(nodes, false)
    }

    pub(crate) fn outputs(&self, nodes: &[Node], fusion: bool) -> Result<Outputs, TooLarge> {
        self.check_size()?;
        let goal = Goal { outputs: nodes.to_vec(), ..Goal::default() };
        emit::outputs(&Plan::new(self, &goal, fusion)).map(Outputs)
    }
}

impl Density {
    /// Writes each chain's log density. Near the peak of a Poisson or binomial regression, it may
    /// differ from [`Self::gradient`]'s by up to 1e-6. Otherwise the two have the same bits, unless
    /// only one of them uses a fused kernel.
    pub fn log_density(&self, points: &Lanes, log_density: &mut [f64]) {
        self.value.run(points, log_density, &mut []);
    }

    /// Writes each chain's log density and its gradient.
    pub fn gradient(&self, points: &Lanes, log_density: &mut [f64], gradient: &mut Lanes) {
        assert_eq!(gradient.width(), points.width());
        self.gradient.run(points, log_density, gradient.as_mut_slice());
    }

    /// Roughly how many arithmetic operations one chain's log density takes.
    pub fn operations(&self) -> u64 {
        self.value.operations()
    }

    /// Roughly how many arithmetic operations one chain's log density and gradient take.
    pub fn gradient_operations(&self) -> u64 {
        self.gradient.operations()
    }

    /// How many instructions the interpreter dispatches for a gradient.
    pub fn instructions(&self) -> usize {
        self.gradient.instructions.len()
    }

    /// The most values that a chain holds at once while computing a gradient.
    pub fn live_values(&self) -> usize {
        self.gradient.registers
    }

    /// Runs the interpreter at a given vector level, in place of the widest one allowed.
    pub fn with_level(mut self, level: Level) -> Self {
        self.value.level = level;
        self.gradient.level = level;
        self
    }
}

impl Outputs {
    /// Roughly how many arithmetic operations one chain's values take.
    pub fn operations(&self) -> u64 {
        self.0.operations()
    }

    /// Writes one row of `values` for each node.
    pub fn evaluate(&self, points: &Lanes, values: &mut Lanes) {
        assert_eq!(values.width(), points.width());
        self.0.run(points, &mut [], values.as_mut_slice());
    }
}
