//! The reverse sweep, woven into the forward one.
//!
//! A step is differentiated as soon as all its users have been. A term that goes straight into the
//! log density is thus reversed at once, and only what it shares with later terms stays live.

use manychain_kernel::special::NORMAL_PEAK;

use super::adjoints::{Adjoint, Adjoints};
use super::recompute::Recomputation;
use super::writer::Writer;
use super::{Filled, Forward, Shared};
use crate::machine::Code;
use crate::plan::{NONE, Plan, Product, Step};
use crate::{Binary, Unary};

pub(super) struct Reverse<'a> {
    plan: &'a Plan,
    /// For each step, how many uses have yet to contribute to its adjoint.
    awaited: Vec<u32>,
    /// For each step, whether it has a slope in a continuous input.
    sloped: Vec<bool>,
    ready: Vec<u32>,
    adjoints: Adjoints,
    recomputation: Recomputation,
    written: Vec<bool>,
}

impl<'a> Reverse<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let count = plan.steps.len();
        let mut awaited = vec![0; count];
        for (at, step) in plan.steps.iter().enumerate().rev() {
            if awaited[at] > 0 || matches!(step, Step::Term { .. }) {
                smooth_operands(plan, step, |operand| awaited[operand as usize] += 1);
            }
        }
        let mut sloped: Vec<bool> = Vec::with_capacity(count);
        for step in &plan.steps {
            let mut any = matches!(*step, Step::Input(row) if (row as usize) < plan.inputs);
            smooth_operands(plan, step, |operand| any |= sloped[operand as usize]);
            sloped.push(any);
        }
        let recomputation = Recomputation::new(plan, &awaited);
        let written = vec![false; plan.inputs];
        Self {
            plan,
            awaited,
            sloped,
            ready: vec![],
            adjoints: Adjoints::new(count),
            recomputation,
            written,
        }
    }

    /// Whether a step that has just run will be differentiated.
    pub fn is_active(&self, step: usize) -> bool {
        self.awaited[step] > 0
    }

    /// Differentiates a term, and every step that waited only for it.
    pub fn sweep(&mut self, forward: &mut Forward<'_>, weight: f64, term: u32) {
        self.adjoints.add(term, Product::constant(weight), false);
        self.release(term);
        while let Some(step) = self.ready.pop() {
            let plan = self.plan;
            match plan.steps[step as usize] {
                // Its adjoint waits for those of the other rows.
                Step::Row(_) => {}
                Step::Matrix(matrix, ref range) => {
                    let coefficients = &plan.matrices[matrix as usize];
                    self.transpose(forward, step, coefficients, plan.entries(range));
                    self.adjoints.settle_if_due(&mut forward.code);
                    continue;
                }
                ref other => {
                    plan.operands(other, |operand| self.recomputation.refresh(forward, operand));
                    self.recomputation.refresh(forward, step);
                    let adjoint = self.adjoints.take(&mut forward.code, step);
                    self.differentiate(forward, step, adjoint);
                }
            }
            let waiting = self.ready.len();
            smooth_operands(plan, &plan.steps[step as usize], |operand| self.release(operand));
            // The latest step goes first: its operands are the likeliest to be in cache.
            self.ready[waiting..].sort_unstable();
            self.adjoints.settle_if_due(&mut forward.code);
        }
    }

    /// Multiplies the adjoints of a product's rows by the transposed matrix, a column at a time.
    fn transpose(
        &mut self,
        forward: &mut Forward<'_>,
        step: u32,
        coefficients: &[f64],
        vector: &[Product],
    ) {
        let rows = (step + 1..).zip(coefficients.chunks_exact(vector.len()));
        let rows =
            Vec::from_iter(rows.map(|(row, ks)| (self.adjoints.take(&mut forward.code, row), ks)));
        let guarded = rows.iter().all(|row| row.0.guarded);
        let mut entries = Vec::new();
        for (column, element) in vector.iter().enumerate() {
            entries.clear();
            let scaled = rows.iter().map(|(row, ks)| Product::scaled(row.k * ks[column], row.x));
            entries.extend(scaled.filter(|entry| entry.k != 0.0));
            if self.varies(element.x) {
                self.adjoints.add_now(&mut forward.code, element.x, &entries, guarded);
            }
            self.release(element.x);
        }
    }

    /// Writes 0 for the inputs that no term depends on.
    pub fn finish(self, code: &mut Writer) {
        let zero = code.constant(0.0);
        for (row, _) in (0..).zip(self.written).filter(|(_, written)| !written) {
            code.push(Code::Output(row), [zero]);
        }
    }

    fn release(&mut self, step: u32) {
        self.awaited[step as usize] -= 1;
        if self.awaited[step as usize] == 0 && self.varies(step) {
            self.ready.push(step);
        }
    }

    fn varies(&self, step: u32) -> bool {
        self.sloped[step as usize]
    }

    /// Passes an adjoint to `step`, times a partial derivative of degree 0 or 1.
    fn pass(&mut self, code: &mut Writer, adjoint: Adjoint, step: u32, mut partial: Product) {
        if !self.varies(step) {
            return;
        }
        if adjoint.guarded && !partial.k.is_finite() {
            partial = Product::scaled(1.0, code.sum(&[partial]));
        }
        let k = adjoint.k * partial.k;
        let entry = match (adjoint.x, partial.x) {
            (x, NONE) | (NONE, x) => Product::scaled(k, x),
            (x, y) if adjoint.guarded => Product::scaled(k, code.push(Code::GuardedMul, [x, y])),
            (x, y) => Product { k, x, y },
        };
        self.adjoints.add(step, entry, adjoint.guarded);
    }

    /// Passes an adjoint to `then` where `condition` holds, and elsewhere to `otherwise`.
    fn branch(&mut self, code: &mut Writer, adjoint: Adjoint, condition: u32, arms: [u32; 2]) {
        let zero = code.constant(0.0);
        let x = if adjoint.x == NONE { code.constant(1.0) } else { adjoint.x };
        for (arm, operands) in arms.into_iter().zip([[condition, x, zero], [condition, zero, x]]) {
            let x = code.push(Code::Select, operands);
            self.pass(
                code,
                Adjoint { k: adjoint.k, x, guarded: true },
                arm,
                Product::constant(1.0),
            );
        }
    }

    fn differentiate(&mut self, forward: &mut Forward<'_>, step: u32, adjoint: Adjoint) {
        let filled = forward.filled[step as usize];
        match self.plan.steps[step as usize] {
            Step::Input(row) => {
                let slope = forward.code.sum(&[Product::scaled(adjoint.k, adjoint.x)]);
                forward.code.push(Code::Output(row), [slope]);
                self.written[row as usize] = true;
            }
            Step::Unary(op, _) if op.is_flat() => {}
            Step::Unary(op, x) => {
                let partial = match op {
                    Unary::Log => reciprocal(forward, x),
                    _ => slope(op, forward.value(x), filled, &mut forward.code),
                };
                self.pass(&mut forward.code, adjoint, x, partial);
            }
            Step::Binary(op, x, y) => {
                self.differentiate_binary(forward, op, [x, y], filled, adjoint)
            }
            Step::Select(condition, then, otherwise) => {
                let condition = forward.value(condition);
                self.branch(&mut forward.code, adjoint, condition, [then, otherwise]);
            }
            Step::Sum(ref range) => {
                for &Product { k, x, y } in self.plan.entries(range) {
                    let mut pass = |step, partial: Product| {
                        let partial = partial.map(|other| forward.value(other));
                        self.pass(&mut forward.code, adjoint, step, partial);
                    };
                    match (x, y) {
                        (NONE, _) => {}
                        (_, NONE) => pass(x, Product::constant(k)),
                        _ if x == y => pass(x, Product::scaled(2.0 * k, x)),
                        _ => {
                            pass(x, Product::scaled(k, y));
                            pass(y, Product::scaled(k, x));
                        }
                    }
                }
            }
            Step::Call(_, ref range) => {
                for (partial, argument) in (filled.extra..).zip(self.plan.entries(range)) {
                    self.pass(
                        &mut forward.code,
                        adjoint,
                        argument.x,
                        Product::scaled(1.0, partial),
                    );
                }
            }
            _ => {}
        }
    }

    fn differentiate_binary(
        &mut self,
        forward: &mut Forward<'_>,
        op: Binary,
        steps: [u32; 2],
        Filled { value, extra }: Filled,
        adjoint: Adjoint,
    ) {
        let [x, y] = steps.map(|step| forward.value(step));
        let plain = |register| Product::scaled(1.0, register);
        let partials = match op {
            Binary::Div => {
                let inverse = reciprocal(forward, steps[1]);
                let other = forward.code.sum(&[Product { k: -inverse.k, x: value, y: inverse.x }]);
                [inverse, plain(other)]
            }
            // A zero power has no slope in either operand, as in Stan.
            Binary::Pow => {
                let inverse = forward.shared(Shared::Reciprocal, steps[0]);
                let code = &mut forward.code;
                let scaled = code.mul(1.0, value, y, 0.0);
                [[scaled, inverse], [value, extra]].map(|xy| plain(code.push(Code::GuardedMul, xy)))
            }
            Binary::MultiplyLog => {
                let inverse = forward.shared(Shared::Reciprocal, steps[1]);
                [plain(extra), plain(forward.code.push(Code::GuardedMul, [x, inverse]))]
            }
            Binary::LogSumExp => {
                let [gap, ..] = forward.code.operands(extra);
                [1.0, -1.0].map(|sign| plain(forward.code.push(Code::Logistic(sign), [gap, extra])))
            }
            Binary::Fmin | Binary::Fmax => {
                let first = forward.code.binary(Binary::Equal, value, x);
                return self.branch(&mut forward.code, adjoint, first, steps);
            }
            _ => return,
        };
        for (step, partial) in steps.into_iter().zip(partials) {
            self.pass(&mut forward.code, adjoint, step, partial);
        }
    }
}

fn reciprocal(forward: &mut Forward<'_>, step: u32) -> Product {
    match forward.plan.steps[step as usize] {
        Step::Constant(value) => Product::constant(1.0 / value),
        _ => Product::scaled(1.0, forward.shared(Shared::Reciprocal, step)),
    }
}

/// The derivative of a function at `x`.
fn slope(op: Unary, x: u32, Filled { value, extra }: Filled, code: &mut Writer) -> Product {
    let (k, register) = match op {
        Unary::Abs => (1.0, code.unary(Unary::Sign, x)),
        // As in Stan, a root of 0 has slope 0, so that an underflow beneath it does no harm.
        Unary::Sqrt => {
            let inverse = code.unary(Unary::Inv, value);
            (0.5, code.push(Code::Select, [value, inverse, value]))
        }
        Unary::Inv => (-1.0, code.mul(1.0, value, value, 0.0)),
        Unary::Exp => (1.0, value),
        Unary::Expm1 => (1.0, code.unary(Unary::Exp, x)),
        Unary::Log1p => {
            let sum = code.affine(1.0, x, 1.0);
            (1.0, code.unary(Unary::Inv, sum))
        }
        Unary::InvLogit => {
            let complement = code.push(Code::Logistic(-1.0), [x, extra]);
            (1.0, code.mul(1.0, value, complement, 0.0))
        }
        Unary::Log1pExp => (1.0, code.push(Code::Logistic(1.0), [x, extra])),
        Unary::Sin => (1.0, code.unary(Unary::Cos, x)),
        Unary::Cos => (-1.0, code.unary(Unary::Sin, x)),
        Unary::Tanh => (1.0, code.mul(-1.0, value, value, 1.0)),
        Unary::Phi => {
            let exponent = code.mul(-0.5, x, x, 0.0);
            (NORMAL_PEAK, code.unary(Unary::Exp, exponent))
        }
        Unary::LogPhi => (1.0, code.push(Code::LogPhiSlope, [x])),
        Unary::StirlingError => (1.0, code.push(Code::StirlingSlope, [x])),
        Unary::Lgamma => (1.0, code.unary(Unary::Digamma, x)),
        Unary::Digamma => (1.0, code.unary(Unary::Trigamma, x)),
        Unary::Trigamma => (1.0, code.push(Code::Tetragamma, [x])),
        _ => unreachable!("{op:?} is flat, or is differentiated elsewhere"),
    };
    Product::scaled(k, register)
}

/// Visits the operands through which a step passes its adjoint, once for each use.
fn smooth_operands(plan: &Plan, step: &Step, visit: impl FnMut(u32)) {
    match *step {
        Step::Unary(op, _) if op.is_flat() => {}
        Step::Binary(op, ..) if op.is_test() => {}
        Step::Select(_, x, y) => [x, y].into_iter().for_each(visit),
        _ => plan.operands(step, visit),
    }
}
