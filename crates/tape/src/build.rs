//! Making nodes. A simplification here holds for every operand, infinite and NaN included, so
//! 0 x and x - x stay as they are. Only the sign of a zero may change.

use crate::callee::Callee;
use crate::graph::{Count, Expr};
use crate::{Binary, Custom, Graph, Node, Unary};

/// Whole powers up to this are products.
pub(crate) const MAX_WHOLE_POWER: f64 = 64.0;

impl Graph {
    /// A function of one node.
    pub fn unary(&mut self, op: Unary, x: Node) -> Node {
        match (op, self.expr(x)) {
            (_, Expr::Constant(bits)) => self.constant(op.apply(f64::from_bits(bits))),
            (Unary::Neg, Expr::Unary(Unary::Neg, inner)) => inner,
            (Unary::Not, Expr::Unary(Unary::Not, inner)) if self.is_condition(inner) => inner,
            _ => self.intern(Expr::Unary(op, x)),
        }
    }

    /// A function of two nodes.
    pub fn binary(&mut self, op: Binary, x: Node, y: Node) -> Node {
        use Binary::*;
        let commutes = matches!(op, Add | Mul | LogSumExp | Equal | NotEqual | And | Or);
        // Of operands that commute, a constant goes second, and otherwise the later node.
        let rank = |node| (self.value(node).is_some(), node);
        let (x, y) = if commutes && rank(x) > rank(y) { (y, x) } else { (x, y) };
        match (op, self.value(x), self.value(y)) {
            (_, Some(x), Some(y)) => self.constant(op.apply(x, y)),
            (Add | Sub, _, Some(0.0)) | (Mul | Div | Pow, _, Some(1.0)) => x,
            (LogSumExp, _, Some(f64::NEG_INFINITY)) => x,
            (Sub, Some(0.0), _) => self.unary(Unary::Neg, y),
            (Mul, _, Some(-1.0)) => self.unary(Unary::Neg, x),
            (Mul, ..) if x == y => self.unary(Unary::Square, x),
            (Div, Some(1.0), _) => self.unary(Unary::Inv, y),
            (Pow, _, Some(0.0)) | (Pow, Some(1.0), _) => self.constant(1.0),
            (Pow, _, Some(power)) if power.fract() == 0.0 && power.abs() <= MAX_WHOLE_POWER => {
                let value = self.whole_power(x, power.abs() as u32);
                if power < 0.0 { self.unary(Unary::Inv, value) } else { value }
            }
            (MultiplyLog, Some(factor), _) if factor != 0.0 => {
                let log = self.unary(Unary::Log, y);
                self.binary(Mul, x, log)
            }
            (And, _, Some(0.0)) => self.constant(0.0),
            (Or, _, Some(other)) if other != 0.0 => self.constant(1.0),
            (And | Or, _, Some(_)) | (NotEqual, _, Some(0.0)) if self.is_condition(x) => x,
            _ => self.intern(Expr::Binary(op, [x, y])),
        }
    }

    fn whole_power(&mut self, x: Node, power: u32) -> Node {
        if power == 1 {
            return x;
        }
        let root = self.whole_power(x, power / 2);
        let square = self.unary(Unary::Square, root);
        if power % 2 == 1 { self.binary(Binary::Mul, square, x) } else { square }
    }

    /// `then` where `condition` is not 0, else `otherwise`. The arm not taken affects neither the
    /// value nor the gradient.
    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        match self.value(condition) {
            Some(0.0) => otherwise,
            None if then != otherwise => self.intern(Expr::Select([condition, then, otherwise])),
            _ => then,
        }
    }

    /// A caller's own function of some nodes.
    pub fn custom(&mut self, function: &'static Custom, arguments: &[Node]) -> Node {
        assert_eq!(arguments.len(), function.arity);
        if let Some(values) = arguments.iter().map(|&x| self.value(x)).collect::<Option<Vec<_>>>() {
            return self.constant((function.value)(&values));
        }
        let known = self.callees.iter().position(
            |callee| matches!(callee, Callee::Custom(other) if std::ptr::eq(*other, function)),
        );
        let callee = known.unwrap_or_else(|| {
            self.callees.push(Callee::Custom(function));
            self.callees.len() - 1
        });
        self.call(callee as u32, arguments)
    }

    pub(crate) fn call(&mut self, callee: u32, arguments: &[Node]) -> Node {
        let list: Vec<_> = arguments.iter().map(|&node| (1.0, node)).collect();
        self.intern_list(|span| Expr::Call(callee, span), &list)
    }

    /// The sum of any number of nodes.
    pub fn sum(&mut self, nodes: &[Node]) -> Node {
        self.linear(nodes.iter().map(|&node| (1.0, node)))
    }

    /// The dot product of data and nodes.
    pub fn dot(&mut self, coefficients: &[f64], nodes: &[Node]) -> Node {
        self.linear(coefficients.iter().copied().zip(nodes.iter().copied()))
    }

    /// The dot product of two lists of nodes.
    pub fn inner(&mut self, left: &[Node], right: &[Node]) -> Node {
        let (mut products, mut scaled) = (Vec::new(), Vec::new());
        for (&x, &y) in left.iter().zip(right) {
            match (self.value(x), self.value(y)) {
                (Some(coefficient), _) => scaled.push((coefficient, y)),
                (_, Some(coefficient)) => scaled.push((coefficient, x)),
                _ => products.extend([(1.0, x), (1.0, y)]),
            }
        }
        match products[..] {
            [] => {}
            [(_, x), (_, y)] => scaled.push((1.0, self.binary(Binary::Mul, x, y))),
            _ => scaled.push((1.0, self.intern_list(Expr::Inner, &products))),
        }
        self.linear(scaled)
    }

    /// ln of the sum of e^x, which is -inf for no nodes.
    pub fn log_sum_exp(&mut self, nodes: &[Node]) -> Node {
        match *nodes {
            [] => self.constant(f64::NEG_INFINITY),
            [only] => only,
            [x, y] => self.binary(Binary::LogSumExp, x, y),
            [first, ref rest @ ..] => {
                let greatest = rest.iter().fold(first, |x, &y| self.binary(Binary::Fmax, x, y));
                let shift = self.unary(Unary::Pivot, greatest);
                let ratio = |&x| {
                    let difference = self.binary(Binary::Sub, x, shift);
                    self.unary(Unary::Exp, difference)
                };
                let ratios: Vec<_> = nodes.iter().map(ratio).collect();
                let sum = self.sum(&ratios);
                let log = self.unary(Unary::Log, sum);
                self.binary(Binary::Add, log, shift)
            }
        }
    }

    /// The log probability of one sequence of trials, each of log odds `eta`.
    pub(crate) fn binomial_logit(&mut self, successes: f64, failures: f64, eta: Node) -> Node {
        let mut parts = Vec::with_capacity(2);
        if successes != 0.0 {
            let against = self.unary(Unary::Neg, eta);
            parts.push((-successes, self.unary(Unary::Log1pExp, against)));
        }
        if failures != 0.0 {
            parts.push((-failures, self.unary(Unary::Log1pExp, eta)));
        }
        self.linear(parts)
    }

    /// The log probability of a negative binomial count of mean e^eta and precision `phi`, plus
    /// ln `count`!.
    pub fn negative_binomial_log(&mut self, count: f64, eta: Node, phi: Node) -> Node {
        let log_phi = self.unary(Unary::Log, phi);
        let log_odds = self.binary(Binary::Sub, eta, log_phi);
        let per_failure = self.unary(Unary::Log1pExp, log_odds);
        let failures = self.binary(Binary::Mul, phi, per_failure);
        let mut parts = vec![(-1.0, failures)];
        if count != 0.0 {
            parts.push((1.0, self.log_rising_factorial(phi, count)));
            parts.push((1.0, self.binomial_logit(count, 0.0, log_odds)));
        }
        let node = self.linear(parts);
        self.counts.push(Count { node, value: count, eta, log_phi });
        node
    }

    /// ln Gamma(x + n) - ln Gamma(x), by Stirling's formula, so that a large x does not cancel.
    fn log_rising_factorial(&mut self, x: Node, n: f64) -> Node {
        let [count, shift] = [n, n - 0.5].map(|value| self.constant(value));
        let [raised, factor] = [count, shift].map(|step| self.binary(Binary::Add, x, step));
        let [above, below] = [raised, x].map(|z| self.unary(Unary::StirlingError, z));
        let ratio = self.binary(Binary::Div, count, x);
        let (growth, log) = (self.unary(Unary::Log1p, ratio), self.unary(Unary::Log, x));
        let product = self.binary(Binary::Mul, factor, growth);
        self.linear([(1.0, above), (-1.0, below), (1.0, product), (n, log), (-1.0, count)])
    }

    /// A sum of nodes with coefficients. Its constants are gathered into one, at the end.
    pub(crate) fn linear(&mut self, entries: impl IntoIterator<Item = (f64, Node)>) -> Node {
        let entries = entries.into_iter();
        let mut list = Vec::with_capacity(entries.size_hint().0);
        let mut constant = 0.0;
        for (coefficient, node) in entries {
            match self.value(node) {
                Some(value) => constant += coefficient * value,
                None => list.push((coefficient, node)),
            }
        }
        if constant != 0.0 || list.is_empty() {
            list.push((1.0, self.constant(constant)));
        }
        match list[..] {
            [(1.0, only)] => only,
            _ => self.intern_list(Expr::Linear, &list),
        }
    }

    /// Whether a node is always 0 or 1.
    pub(crate) fn is_condition(&self, node: Node) -> bool {
        match self.expr(node) {
            Expr::Unary(op, _) => op.is_test(),
            Expr::Binary(op, _) => op.is_test(),
            _ => false,
        }
    }
}
