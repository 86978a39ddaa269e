//! The log density as a weighted sum of distinct nodes that are not themselves sums.

use super::Term;
use crate::graph::Expr;
use crate::{Binary, Graph, Node, Unary};

impl Graph {
    /// The factor and the operand of a node that multiplies by a finite constant.
    pub(super) fn as_scaling(&self, node: Node) -> Option<Term> {
        let (factor, operand) = match self.expr(node) {
            Expr::Unary(Unary::Neg, x) => (-1.0, x),
            Expr::Binary(Binary::Mul, [x, y]) => (self.value(y)?, x),
            Expr::Binary(Binary::Div, [x, y]) => (1.0 / self.value(y)?, x),
            Expr::Linear(span) if span.len() == 1 => self.entries(span).next()?,
            _ => return None,
        };
        factor.is_finite().then_some((factor, operand))
    }

    /// A node as a constant times one that is no scaling.
    pub(super) fn unscaled(&self, mut node: Node) -> Term {
        let mut factor = 1.0;
        while let Some((inner, operand)) = self.as_scaling(node) {
            if !(factor * inner).is_normal() {
                break;
            }
            (factor, node) = (factor * inner, operand);
        }
        (factor, node)
    }

    /// Whether a node is a sum with finite coefficients. If so, visits its parts.
    pub fn linear_parts(&self, node: Node, mut visit: impl FnMut(f64, Node)) -> bool {
        match (self.as_scaling(node), self.expr(node)) {
            (Some((factor, x)), _) => visit(factor, x),
            (_, Expr::Binary(op @ (Binary::Add | Binary::Sub), [x, y])) => {
                visit(1.0, x);
                visit(if op == Binary::Add { 1.0 } else { -1.0 }, y);
            }
            (_, Expr::Linear(span)) if self.entries(span).all(|entry| entry.0.is_finite()) => {
                self.entries(span).for_each(|(coefficient, x)| visit(coefficient, x));
            }
            _ => return false,
        }
        true
    }
}

/// Pushes weights down through sums, which merges equal terms and turns a sum of linear predictors
/// into X'y. `hold` sees each node with its whole weight, users first, and may keep it as a term.
///
/// A weight that cancels to 0 stays, since 0 times an infinite value must still spoil the sum.
pub(super) fn flatten(
    graph: &mut Graph,
    terms: &[Term],
    mut hold: impl FnMut(&Graph, Term) -> bool,
) -> Vec<Term> {
    let (mut weights, mut reached) = (vec![0.0; graph.len()], vec![false; graph.len()]);
    for &(weight, node) in terms {
        weights[node.index()] += weight;
        reached[node.index()] = true;
    }
    let (mut flat, mut constant) = (Vec::new(), 0.0);
    for node in graph.nodes().rev() {
        if !reached[node.index()] {
            continue;
        }
        let weight = weights[node.index()];
        let push_down = |coefficient, part: Node| {
            weights[part.index()] += weight * coefficient;
            reached[part.index()] = true;
        };
        if let Some(value) = graph.value(node) {
            constant += weight * value;
        } else if hold(graph, (weight, node)) || !graph.linear_parts(node, push_down) {
            match squared_operands(graph, node) {
                Some(roots) => flat.extend(
                    roots.into_iter().rev().map(|x| (weight, graph.unary(Unary::Square, x))),
                ),
                None => flat.push((weight, node)),
            }
        }
    }
    flat.extend((constant != 0.0).then(|| (1.0, graph.constant(constant))));
    flat.reverse();
    flat
}

/// The elements of a vector, given its dot product with itself.
fn squared_operands(graph: &Graph, node: Node) -> Option<Vec<Node>> {
    let pairs = graph.operands(node).chunks_exact(2);
    (matches!(graph.expr(node), Expr::Inner(_)) && pairs.clone().all(|pair| pair[0] == pair[1]))
        .then(|| pairs.map(|pair| pair[0]).collect())
}
