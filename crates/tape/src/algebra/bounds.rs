//! Required conditions, as intervals that nodes must lie in.

use crate::graph::Expr;
use crate::plan::Interval;
use crate::{Binary, Graph, Node, Unary};

const INFINITY: f64 = f64::INFINITY;

/// Only NaN is outside it.
const NUMBERS: Interval = Interval { low: -INFINITY, high: INFINITY };

/// One bound for each node that has any.
pub(super) fn from_conditions(graph: &mut Graph) -> Vec<(Interval, Node)> {
    let mut pending = std::mem::take(&mut graph.conditions);
    let mut seen = vec![false; graph.len()];
    let mut bounds = Vec::new();
    while let Some(condition) = pending.pop() {
        if std::mem::replace(&mut seen[condition.index()], true) {
            continue;
        }
        match graph.expr(condition) {
            Expr::Binary(Binary::And, both) => pending.extend(both),
            _ if graph.value(condition).is_some_and(|value| value != 0.0) => {}
            _ => bounds.push(as_bound(graph, condition)),
        }
    }
    bounds.sort_by_key(|bound| bound.1);
    bounds.dedup_by(|(other, node), (kept, same)| {
        if node == same {
            *kept = Interval { low: kept.low.max(other.low), high: kept.high.min(other.high) };
        }
        node == same
    });
    bounds
}

fn as_bound(graph: &mut Graph, condition: Node) -> (Interval, Node) {
    // No number lies strictly beyond an infinity, so that comparison stays as it is.
    let limit = |node| graph.value(node).filter(|value| value.is_finite());
    let (low, high, node) = match graph.expr(condition) {
        Expr::Binary(op @ (Binary::Less | Binary::LessEqual), [x, y]) => {
            let strict = op == Binary::Less;
            match (limit(x), limit(y)) {
                (Some(low), _) => (if strict { low.next_up() } else { low }, INFINITY, y),
                (_, Some(high)) => (-INFINITY, if strict { high.next_down() } else { high }, x),
                _ => (1.0, 1.0, condition),
            }
        }
        Expr::Unary(Unary::IsFinite, x) => (f64::MIN, f64::MAX, x),
        Expr::Unary(Unary::Not, x) => match graph.expr(x) {
            Expr::Unary(Unary::IsNan, x) => (-INFINITY, INFINITY, x),
            _ => (0.0, 0.0, x),
        },
        _ if graph.is_condition(condition) => (1.0, 1.0, condition),
        _ => (0.0, 0.0, graph.unary(Unary::Not, condition)),
    };
    (Interval { low, high }, node)
}

/// Drops each bound that only a NaN can break, if that NaN would spoil the log density anyway.
pub(super) fn drop_implied(graph: &Graph, bounds: &mut Vec<(Interval, Node)>) {
    let mut spoils = vec![false; graph.len()];
    graph.terms.iter().for_each(|term| spoils[term.index()] = true);
    for node in graph.nodes().rev() {
        if spoils[node.index()] && keeps_nan(graph.expr(node)) {
            graph.operands(node).iter().for_each(|operand| spoils[operand.index()] = true);
        }
    }
    bounds.retain_mut(|(interval, node)| {
        if let Some(operand) = operand_if_always_inside(graph, *node, *interval) {
            (*interval, *node) = (NUMBERS, operand);
        }
        !(*interval == NUMBERS && spoils[node.index()])
    });
}

/// The operand of a function that is inside `interval` unless that operand is NaN.
fn operand_if_always_inside(graph: &Graph, node: Node, interval: Interval) -> Option<Node> {
    let (factor, node) = graph.unscaled(node);
    let Expr::Unary(op, operand) = graph.expr(node) else { return None };
    let highest = match op {
        Unary::InvLogit | Unary::Phi => 1.0,
        Unary::Exp | Unary::Log1pExp | Unary::Square | Unary::Abs => INFINITY,
        _ => return None,
    };
    // An exponential is 0 only by underflow, which its logarithm no longer suffers.
    let lowest = if op == Unary::Exp { 0f64.next_up() } else { 0.0 };
    (factor > 0.0 && interval.low <= lowest && factor * highest <= interval.high).then_some(operand)
}

/// Whether a NaN in any operand gives NaN.
fn keeps_nan(expr: Expr) -> bool {
    use Binary::*;
    match expr {
        Expr::Unary(op, _) => !op.is_flat(),
        Expr::Binary(op, _) => matches!(op, Add | Sub | Mul | Div | MultiplyLog | LogSumExp),
        Expr::Linear(_) | Expr::Inner(_) => true,
        _ => false,
    }
}
