//! The log density as a sum of terms that each depend on as few discrete inputs as can be.

use std::collections::BTreeMap;

use super::dependence::{Dependence, Set};
use crate::graph::Expr;
use crate::{Binary, Graph, Node, Unary};

/// A node, the condition under which it counts, and a factor. Both of those are often 1.
type Piece = (Node, Node, Node);

/// Branches and products are opened until the pieces are this many times the nodes.
const PIECES_PER_NODE: usize = 4;

/// The terms that depend on a discrete input. Sums are opened, also within a branch or a product.
pub(super) fn terms(graph: &mut Graph, dependence: &mut Dependence) -> Vec<Node> {
    let (zero, one) = (graph.constant(0.0), graph.constant(1.0));
    dependence.update(graph);
    let divisible = divisible(graph, dependence);
    let mut allowance = PIECES_PER_NODE * graph.len();
    // Users come out first, so that a piece has its whole weight by its turn.
    let mut pending = BTreeMap::<Piece, f64>::new();
    for &term in &graph.terms {
        *pending.entry((term, one, one)).or_default() += 1.0;
    }
    let mut terms = Vec::new();
    while let Some((piece @ (node, mask, factor), weight)) = pending.pop_last() {
        dependence.update(graph);
        if node == zero || [node, mask, factor].iter().all(|&x| dependence.of(x) == Set::EMPTY) {
            continue;
        }
        let mut parts = Vec::new();
        let is_divisible = allowance > 0 && divisible.get(node.index()) == Some(&true);
        if is_divisible || (mask, factor) == (one, one) {
            graph.linear_parts(node, |k, part| parts.push((k, (part, mask, factor))));
        }
        if is_divisible && parts.is_empty() {
            parts = open(graph, piece, &divisible);
        }
        if parts.is_empty() {
            let product = graph.binary(Binary::Mul, node, factor);
            let scaled = graph.dot(&[weight], &[product]);
            terms.push(graph.select(mask, scaled, zero));
        }
        allowance = allowance.saturating_sub(parts.len());
        parts.into_iter().for_each(|(k, part)| *pending.entry(part).or_default() += weight * k);
    }
    terms.reverse();
    terms
}

/// Whether each node is a sum over several discrete inputs, or a branch or multiple of one.
fn divisible(graph: &Graph, dependence: &Dependence) -> Vec<bool> {
    let mut divisible: Vec<bool> = Vec::with_capacity(graph.len());
    for node in graph.nodes() {
        let scales = |x: Node, y| divisible[x.index()] && !dependence.has_several(y);
        let is_sum = match graph.expr(node) {
            Expr::Linear(_) | Expr::Inner(_) | Expr::Binary(Binary::Add | Binary::Sub, _) => true,
            Expr::Unary(Unary::Neg, x) => divisible[x.index()],
            Expr::Select([_, x, y]) => {
                let is_running_total =
                    dependence.of(y) != Set::EMPTY && graph.operands(x).contains(&y);
                is_running_total || divisible[x.index()] || divisible[y.index()]
            }
            Expr::Binary(Binary::Mul, [x, y]) => scales(x, y) || scales(y, x),
            Expr::Binary(Binary::Div, [x, y]) => scales(x, y),
            _ => false,
        };
        divisible.push(is_sum && dependence.has_several(node));
    }
    divisible
}

/// The parts of a branch or a product, with their coefficients.
fn open(graph: &mut Graph, (node, mask, factor): Piece, divisible: &[bool]) -> Vec<(f64, Piece)> {
    match graph.expr(node) {
        Expr::Select([condition, then, otherwise]) => {
            let opposite = graph.unary(Unary::Not, condition);
            let [taken, left] = [condition, opposite].map(|x| graph.binary(Binary::And, mask, x));
            // What a running total held before the branch counts on both of its arms.
            let mut added = Vec::new();
            graph.linear_parts(then, |k, part| added.push((k, (part, taken, factor))));
            match added.iter().position(|&(k, (part, ..))| (k, part) == (1.0, otherwise)) {
                Some(at) => added[at].1.1 = mask,
                None => {
                    added = vec![(1.0, (then, taken, factor)), (1.0, (otherwise, left, factor))]
                }
            }
            added
        }
        Expr::Binary(op @ (Binary::Mul | Binary::Div), [x, y]) => {
            let (sum, scale) = if divisible[x.index()] { (x, y) } else { (y, x) };
            vec![(1.0, (sum, mask, graph.binary(op, factor, scale)))]
        }
        Expr::Inner(_) => {
            let operands = graph.operands(node).to_vec();
            let product = |pair: &[Node]| graph.binary(Binary::Mul, pair[0], pair[1]);
            operands.chunks_exact(2).map(product).map(|x| (1.0, (x, mask, factor))).collect()
        }
        _ => Vec::new(),
    }
}

/// The conditions that depend on a discrete input, with each conjunction taken apart.
pub(super) fn conditions(graph: &Graph, dependence: &Dependence) -> Vec<Node> {
    let mut is_required = vec![false; graph.len()];
    graph.conditions.iter().for_each(|condition| is_required[condition.index()] = true);
    let mut conditions = Vec::new();
    for node in graph.nodes().rev() {
        match graph.expr(node) {
            _ if !is_required[node.index()] || dependence.of(node) == Set::EMPTY => {}
            Expr::Binary(Binary::And, both) => {
                both.iter().for_each(|part| is_required[part.index()] = true);
            }
            _ => conditions.push(node),
        }
    }
    conditions
}
