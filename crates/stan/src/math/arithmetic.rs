//! Arithmetic on scalars.

use manychain_tape::{Binary, Custom, Node, Unary};

use super::Math;
use crate::value::Scalar::{self, Known, Varying};

macro_rules! shorthands {
    ($($unary:ident: $one:ident),*; $($binary:ident: $two:ident),*) => {
        $(pub fn $unary(&mut self, x: Scalar) -> Scalar {
            self.unary(Unary::$one, x)
        })*
        $(pub fn $binary(&mut self, x: impl Into<Scalar>, y: impl Into<Scalar>) -> Scalar {
            self.binary(Binary::$two, x.into(), y.into())
        })*
    };
}

impl Math {
    shorthands!(
        neg: Neg, abs: Abs, sqrt: Sqrt, exp: Exp, log: Log, not: Not;
        add: Add, sub: Sub, mul: Mul, div: Div,
        less: Less, at_most: LessEqual, equal: Equal, and: And, or: Or
    );

    pub fn node(&mut self, x: Scalar) -> Node {
        match x {
            Known(value) => self.graph.constant(value),
            Varying(node) => node,
        }
    }

    pub fn nodes(&mut self, values: &[Scalar]) -> Vec<Node> {
        values.iter().map(|&x| self.node(x)).collect()
    }

    /// A node that has just been made or found, which takes about as long as 8 steps.
    pub fn scalar(&mut self, node: Node) -> Scalar {
        self.steps += 8;
        self.graph.value(node).map_or(Varying(node), Known)
    }

    #[inline]
    pub fn unary(&mut self, op: Unary, x: Scalar) -> Scalar {
        match x {
            Known(x) => Known(op.apply(x)),
            Varying(operand) => {
                let node = self.graph.unary(op, operand);
                let result = self.scalar(node);
                self.within(result, |math| math.unary_range(op, x))
            }
        }
    }

    #[inline]
    pub fn binary(&mut self, op: Binary, x: Scalar, y: Scalar) -> Scalar {
        if let (Known(x), Known(y)) = (x, y) {
            return Known(op.apply(x, y));
        }
        let (left, right) = (self.node(x), self.node(y));
        let node = self.graph.binary(op, left, right);
        let result = self.scalar(node);
        self.within(result, |math| math.binary_range(op, x, y))
    }

    pub fn custom(&mut self, function: &'static Custom, arguments: &[Scalar]) -> Scalar {
        if let Some(numbers) = all_known(arguments) {
            return Known((function.value)(&numbers));
        }
        let nodes = self.nodes(arguments);
        Varying(self.graph.custom(function, &nodes))
    }

    /// The arm not taken affects neither value nor gradient.
    pub fn select(&mut self, condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar {
        match condition {
            Known(0.0) => otherwise,
            Known(_) => then,
            Varying(condition) => {
                let arms = (self.node(then), self.node(otherwise));
                let node = self.graph.select(condition, arms.0, arms.1);
                let result = self.scalar(node);
                self.within(result, |math| math.either_range(then, otherwise))
            }
        }
    }

    /// Exchanges two values where `condition` holds.
    pub fn swap_if(&mut self, condition: Scalar, values: &mut [Scalar], i: usize, j: usize) {
        let (a, b) = (values[i], values[j]);
        (values[i], values[j]) = (self.select(condition, b, a), self.select(condition, a, b));
    }

    pub fn sum(&mut self, values: &[Scalar]) -> Scalar {
        let sum = self.sum_of_products(values.iter().map(|&x| (Scalar::ONE, x)));
        self.within(sum, |math| math.sum_range(values))
    }

    pub fn dot(&mut self, left: &[Scalar], right: &[Scalar]) -> Scalar {
        self.sum_of_products(left.iter().copied().zip(right.iter().copied()))
    }

    /// One node for the whole sum, in which data stay plain coefficients.
    fn sum_of_products(&mut self, pairs: impl Iterator<Item = (Scalar, Scalar)>) -> Scalar {
        let mut constant = 0.0;
        let (mut coefficients, mut nodes) = (Vec::new(), Vec::new());
        let (mut left, mut right) = (Vec::new(), Vec::new());
        let room = pairs.size_hint().0 + 1;
        for pair in pairs {
            match pair {
                (Known(x), Known(y)) => constant += x * y,
                (Known(coefficient), Varying(node)) | (Varying(node), Known(coefficient)) => {
                    if nodes.is_empty() {
                        coefficients.reserve(room);
                        nodes.reserve(room);
                    }
                    coefficients.push(coefficient);
                    nodes.push(node);
                }
                (Varying(x), Varying(y)) => {
                    left.push(x);
                    right.push(y);
                }
            }
        }
        if !left.is_empty() {
            coefficients.push(1.0);
            nodes.push(self.graph.inner(&left, &right));
        }
        if nodes.is_empty() {
            return Known(constant);
        }
        if constant != 0.0 {
            coefficients.push(1.0);
            nodes.push(self.graph.constant(constant));
        }
        let node = self.graph.dot(&coefficients, &nodes);
        self.scalar(node)
    }

    /// Combines values in a balanced tree, or gives `empty`.
    pub fn reduce(&mut self, op: Binary, values: &[Scalar], empty: f64) -> Scalar {
        match *values {
            [] => Known(empty),
            [only] => only,
            _ => {
                let (left, right) = values.split_at(values.len() / 2);
                let (left, right) = (self.reduce(op, left, empty), self.reduce(op, right, empty));
                self.binary(op, left, right)
            }
        }
    }

    pub fn log_sum_exp(&mut self, values: &[Scalar]) -> Scalar {
        if values.iter().all(|value| value.known().is_some()) {
            return self.reduce(Binary::LogSumExp, values, f64::NEG_INFINITY);
        }
        let nodes = self.nodes(values);
        let node = self.graph.log_sum_exp(&nodes);
        self.scalar(node)
    }
}

/// The plain numbers, if no parameter enters any.
pub(crate) fn all_known(values: &[Scalar]) -> Option<Vec<f64>> {
    values.iter().map(|value| value.known()).collect()
}
