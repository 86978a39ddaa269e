//! Identities of exact arithmetic. Where the two sides differ by more than rounding, the original
//! has overflowed or underflowed on the way, and the replacement has not.

use super::Term;
use crate::graph::Expr;
use crate::{Binary, Graph, Node, Unary};

/// Points the graph's terms and conditions at equivalent nodes.
pub(crate) fn apply(graph: &mut Graph) {
    let uses = graph.uses(graph.terms.iter().chain(&graph.conditions).copied());
    let mut renamed: Vec<Node> = graph.nodes().collect();
    for node in graph.nodes().filter(|node| uses[node.index()] > 0) {
        let rename = |x: Node| renamed[x.index()];
        let stale = graph.operands(node).iter().any(|&x| rename(x) != x);
        // The exponential may have become a softmax's quotient, which would hide this.
        if let Expr::Unary(Unary::Log, x) = graph.expr(node)
            && let Expr::Unary(Unary::Exp, x) = graph.expr(x)
        {
            renamed[node.index()] = rename(x);
            continue;
        }
        let current = if stale { rebuild(graph, node, rename) } else { node };
        renamed[node.index()] = simplify(graph, current).unwrap_or(current);
    }
    let counts =
        graph.counts.iter_mut().flat_map(|it| [&mut it.node, &mut it.eta, &mut it.log_phi]);
    for node in graph.terms.iter_mut().chain(&mut graph.conditions).chain(counts) {
        *node = renamed[node.index()];
    }
}

fn rebuild(graph: &mut Graph, node: Node, rename: impl Fn(Node) -> Node) -> Node {
    let list = |span| Vec::from_iter(graph.entries(span).map(|(k, x)| (k, rename(x))));
    match graph.expr(node) {
        Expr::Input(_) | Expr::Constant(_) => node,
        Expr::Unary(op, x) => graph.unary(op, rename(x)),
        Expr::Binary(op, [x, y]) => graph.binary(op, rename(x), rename(y)),
        Expr::Select([x, y, z]) => graph.select(rename(x), rename(y), rename(z)),
        Expr::Linear(span) => graph.linear(list(span)),
        Expr::Inner(span) => graph.intern_list(Expr::Inner, &list(span)),
        Expr::Call(callee, span) => graph.intern_list(|span| Expr::Call(callee, span), &list(span)),
    }
}

fn simplify(graph: &mut Graph, node: Node) -> Option<Node> {
    let Expr::Unary(op, x) = graph.expr(node) else { return None };
    match (op, graph.expr(x)) {
        (Unary::Log, Expr::Binary(Binary::Sub, [one, chance])) if graph.value(one) == Some(1.0) => {
            log_chance(graph, chance, true)
        }
        (Unary::Log1p, Expr::Unary(Unary::Neg, chance)) => log_chance(graph, chance, true),
        (Unary::Log1p, Expr::Unary(Unary::Exp, x)) => Some(graph.unary(Unary::Log1pExp, x)),
        (Unary::Log, _) => log_chance(graph, x, false).or_else(|| log_of_exp(graph, x)),
        (Unary::Exp, Expr::Binary(Binary::Sub, [x, total])) => softmax(graph, x, total),
        // One reciprocal serves every term of the same scale, and the reverse sweep too.
        (Unary::Square, Expr::Binary(Binary::Div, [residual, scale])) => {
            let inverse = graph.unary(Unary::Inv, scale);
            let z = graph.binary(Binary::Mul, residual, inverse);
            Some(graph.unary(Unary::Square, z))
        }
        _ => None,
    }
}

/// The logarithm of a logistic or normal probability, or of its complement.
fn log_chance(graph: &mut Graph, chance: Node, complement: bool) -> Option<Node> {
    let Expr::Unary(link @ (Unary::InvLogit | Unary::Phi), eta) = graph.expr(chance) else {
        return None;
    };
    let eta = if complement { graph.unary(Unary::Neg, eta) } else { eta };
    Some(match link {
        Unary::Phi => graph.unary(Unary::LogPhi, eta),
        _ => graph.binomial_logit(1.0, 0.0, eta),
    })
}

/// e^(x - `total`) from the exponentials that a log-sum-exp of several values already has.
fn softmax(graph: &mut Graph, x: Node, total: Node) -> Option<Node> {
    let Expr::Binary(Binary::Add, [shift, log]) = graph.expr(total) else { return None };
    let (Expr::Unary(Unary::Pivot, _), Expr::Unary(Unary::Log, sum)) =
        (graph.expr(shift), graph.expr(log))
    else {
        return None;
    };
    let difference = graph.binary(Binary::Sub, x, shift);
    let (ratio, inverse) = (graph.unary(Unary::Exp, difference), graph.unary(Unary::Inv, sum));
    Some(graph.binary(Binary::Mul, ratio, inverse))
}

/// Where both outcomes of one predictor occur, uses ln(1 + e^-x) = ln(1 + e^x) - x. The rounding of
/// that difference is small beside the other outcome's term.
pub(super) fn pair_outcomes(graph: &Graph, terms: &mut Vec<Term>) {
    let mut softplus = vec![None; graph.len()];
    for &(weight, node) in terms.iter() {
        if let Expr::Unary(Unary::Log1pExp, x) = graph.expr(node)
            && weight <= -1.0
        {
            softplus[x.index()] = Some(node);
        }
    }
    for at in 0..terms.len() {
        let (weight, node) = terms[at];
        if let Expr::Unary(Unary::Log1pExp, negated) = graph.expr(node)
            && let Expr::Unary(Unary::Neg, x) = graph.expr(negated)
            && let Some(other) = softplus[x.index()]
        {
            terms[at] = (weight, other);
            terms.push((-weight, x));
        }
    }
}

/// ln(c e^x) = x + ln c.
fn log_of_exp(graph: &mut Graph, node: Node) -> Option<Node> {
    let (factor, node) = graph.unscaled(node);
    let Expr::Unary(Unary::Exp, x) = graph.expr(node) else { return None };
    let shift = graph.constant(libm::log(factor));
    Some(graph.binary(Binary::Add, x, shift))
}
