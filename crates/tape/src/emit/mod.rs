//! From a plan to instructions.

mod adjoints;
mod matrix;
mod recompute;
mod reverse;
mod total;
mod writer;

use reverse::Reverse;
use total::Total;
use writer::Writer;

use crate::machine::{Code, Program};
use crate::plan::{Interval, NONE, Plan, Product, Step};
use crate::{Binary, TooLarge, Unary};

/// The program for a plan's outputs.
pub(crate) fn outputs(plan: &Plan) -> Result<Program, TooLarge> {
    let mut forward = Forward::new(plan, false);
    plan.steps.iter().for_each(|step| forward.step(step, false));
    forward.code.finish()
}

/// The program for a plan's log density. With `products`, logarithms are taken of products.
pub(crate) fn log_density(plan: &Plan, products: bool) -> Result<Program, TooLarge> {
    let mut forward = Forward::new(plan, products);
    plan.steps.iter().for_each(|step| forward.step(step, false));
    forward.finish()
}

/// The program for a plan's log density and its gradient.
pub(crate) fn gradient(plan: &Plan, products: bool) -> Result<Program, TooLarge> {
    let mut forward = Forward::new(plan, products);
    let mut reverse = Reverse::new(plan);
    for (at, step) in plan.steps.iter().enumerate() {
        forward.step(step, reverse.is_active(at));
        if let &Step::Term { weight, value, .. } = step {
            reverse.sweep(&mut forward, weight, value);
        }
    }
    reverse.finish(&mut forward.code);
    forward.finish()
}

/// The registers that a step filled.
#[derive(Clone, Copy)]
struct Filled {
    value: u32,
    /// The [`Shared`] function of its operand that it uses. For a call, its first partial derivative.
    extra: u32,
}

/// A function that is computed at most once for each step.
#[derive(Clone, Copy)]
enum Shared {
    Reciprocal,
    Log,
    Decay,
}

/// Writes the instructions that compute values. Those that nothing reads are removed later.
struct Forward<'a> {
    plan: &'a Plan,
    products: bool,
    code: Writer,
    filled: Vec<Filled>,
    total: Total,
    /// For each step, functions of it that several others may need.
    shared: Vec<[u32; 3]>,
    /// The rows of the latest matrix product, last first.
    rows: Vec<u32>,
    entries: Vec<Product>,
}

impl<'a> Forward<'a> {
    fn new(plan: &'a Plan, products: bool) -> Self {
        let (code, filled) = (Writer::new(&plan.callees), Vec::with_capacity(plan.steps.len()));
        let (total, rows, entries) = Default::default();
        let shared = vec![[NONE; 3]; plan.steps.len()];
        Self { plan, products, code, filled, total, shared, rows, entries }
    }

    fn finish(mut self) -> Result<Program, TooLarge> {
        self.total.finish(&mut self.code);
        self.code.finish()
    }

    fn value(&self, step: u32) -> u32 {
        self.filled[step as usize].value
    }

    fn shared(&mut self, function: Shared, mut step: u32) -> u32 {
        // A value and its negation have the same decay.
        if let (Shared::Decay, Step::Sum(range)) = (function, &self.plan.steps[step as usize])
            && let &[Product { k: -1.0, x, y: NONE }] = self.plan.entries(range)
            && x != NONE
        {
            step = x;
        }
        let x = self.value(step);
        let register = &mut self.shared[step as usize][function as usize];
        if *register == NONE {
            *register = match function {
                Shared::Reciprocal => self.code.unary(Unary::Inv, x),
                Shared::Log => self.code.unary(Unary::Log, x),
                Shared::Decay => self.code.push(Code::Decay, [x]),
            };
        }
        *register
    }

    fn step(&mut self, step: &Step, partials: bool) {
        let filled = self.fill(step, partials);
        self.filled.push(filled);
    }

    /// With `partials`, a call also leaves its derivatives in registers.
    fn fill(&mut self, step: &Step, partials: bool) -> Filled {
        let mut extra = match *step {
            Step::Unary(Unary::Inv, x) => self.shared(Shared::Reciprocal, x),
            Step::Unary(Unary::Log, x) | Step::Binary(Binary::Pow, x, _) => {
                self.shared(Shared::Log, x)
            }
            Step::Binary(Binary::MultiplyLog, _, y) => self.shared(Shared::Log, y),
            Step::Unary(Unary::InvLogit | Unary::Log1pExp, x) => self.shared(Shared::Decay, x),
            _ => NONE,
        };
        let (code, filled) = (&mut self.code, &self.filled);
        let at = |step: u32| filled[step as usize].value;
        let value = match *step {
            Step::Input(row) => code.push(Code::Input(row), []),
            Step::Constant(value) => code.constant(value),
            Step::Unary(Unary::Inv | Unary::Log, _) => extra,
            Step::Binary(Binary::Pow, x, y) => {
                code.push(Code::Binary(Binary::Pow), [at(x), at(y), extra])
            }
            Step::Binary(Binary::MultiplyLog, x, y) => {
                code.push(Code::Binary(Binary::MultiplyLog), [at(x), at(y), extra])
            }
            Step::Unary(Unary::InvLogit, x) => code.push(Code::Logistic(1.0), [at(x), extra]),
            Step::Unary(Unary::Log1pExp, x) => {
                let greater = code.push(Code::Ramp, [at(x)]);
                code.push(Code::AddLog1p, [greater, extra])
            }
            Step::Binary(Binary::LogSumExp, x, y) => {
                let gap = code.push(Code::Gap, [at(x), at(y)]);
                extra = code.push(Code::Decay, [gap]);
                let greater = code.binary(Binary::Fmax, at(x), at(y));
                code.push(Code::AddLog1p, [greater, extra])
            }
            Step::Unary(op, x) => code.unary(op, at(x)),
            Step::Binary(op, x, y) => code.binary(op, at(x), at(y)),
            Step::Select(x, y, z) => code.push(Code::Select, [x, y, z].map(at)),
            Step::Sum(ref range) => {
                self.entries.clear();
                self.entries.extend(self.plan.entries(range).iter().map(|entry| entry.map(at)));
                code.sum(&self.entries)
            }
            Step::Call(callee, ref range) => {
                for (row, argument) in (0..).zip(self.plan.entries(range)) {
                    code.push(Code::Argument { callee, row }, [at(argument.x)]);
                }
                let value = code.push(Code::Call { callee, partials }, []);
                extra = value + 1;
                for row in (0..range.len() as u32).filter(|_| partials) {
                    code.push(Code::Partial { callee, row }, []);
                }
                value
            }
            Step::Matrix(matrix, ref range) => {
                let vector =
                    Vec::from_iter(self.plan.entries(range).iter().map(|entry| at(entry.x)));
                self.rows = matrix::product(code, &self.plan.matrices[matrix as usize], &vector);
                self.rows.reverse();
                NONE
            }
            Step::Row(_) => self.rows.pop().unwrap_or(NONE),
            Step::Term { weight, value, alone } => {
                self.term(weight, value, alone);
                NONE
            }
            Step::Bound { interval, value } => {
                let Interval { low, high } = self.plan.intervals[interval as usize];
                code.push(Code::Bound { low, high }, [at(value)])
            }
            Step::Output { row, value } => code.push(Code::Output(row), [at(value)]),
        };
        Filled { value, extra }
    }

    /// Adds a term. One that nothing else uses need not be computed by itself.
    fn term(&mut self, weight: f64, step: u32, alone: bool) {
        let Filled { value, extra } = self.filled[step as usize];
        let as_product = alone && self.products;
        let entry = match self.plan.steps[step as usize] {
            Step::Constant(constant) => Product::constant(weight * constant),
            Step::Sum(ref range) if alone && range.len() == 1 => {
                let entry = self.plan.entries(range)[0].map(|x| self.value(x));
                Product { k: weight * entry.k, ..entry }
            }
            Step::Unary(Unary::Log, x) if as_product => {
                let x = self.value(x);
                return self.total.add_log(&mut self.code, weight, x);
            }
            Step::Unary(Unary::Log1pExp, _) | Step::Binary(Binary::LogSumExp, ..) if as_product => {
                self.total.add_log1p(&mut self.code, weight, extra);
                let [greater, ..] = self.code.operands(value);
                Product::scaled(weight, greater)
            }
            _ => Product::scaled(weight, value),
        };
        self.total.add(&mut self.code, entry);
    }
}
