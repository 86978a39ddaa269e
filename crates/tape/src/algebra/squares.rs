//! Gaussian terms: sums of squared residuals that share a scale.

use std::collections::BTreeMap;

use super::forms::Forms;
use super::{Term, givens};
use crate::graph::Expr;
use crate::{Binary, Graph, Node, Unary};

/// Fewer terms than this are left as they are.
const FEWEST: usize = 4;

/// This many squares are summed, scaled and differentiated together.
const RUN: usize = 16;

/// What multiplies each square in a group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precision {
    One,
    Itself(Node),
    OverVariance(Node),
    OverScaleSquared(Node),
}

/// A term that is -`weight` times a precision times `residual` squared.
struct Square {
    term: Term,
    weight: f64,
    residual: Node,
}

/// Takes each common precision out of its squares. With `reduce`, also replaces the residuals by
/// the rows of their QR triangle, where that is cheaper.
pub(super) fn gather(graph: &mut Graph, terms: Vec<Term>, reduce: bool) -> Vec<Term> {
    let mut groups: BTreeMap<Precision, Vec<Square>> = BTreeMap::new();
    let mut kept = Vec::new();
    for &term in &terms {
        match as_square(graph, term) {
            Some((precision, square)) => groups.entry(precision).or_default().push(square),
            None => kept.push(term),
        }
    }
    let mut forms = Forms::new(graph, &terms);
    for (precision, group) in groups {
        let large = group.len() >= FEWEST;
        let reduced = (large && reduce).then(|| reduced(graph, &mut forms, &group, &mut kept));
        let squares = match reduced.flatten() {
            Some(squares) => squares,
            None if large && precision != Precision::One => {
                let (private, shared): (Vec<_>, Vec<_>) =
                    group.into_iter().partition(|square| forms.is_private(square.term.1));
                kept.extend(shared.iter().map(|square| square.term));
                private
                    .iter()
                    .map(|it| (it.weight, graph.unary(Unary::Square, it.residual)))
                    .collect()
            }
            None => {
                // A fixed scale goes into the weight, where it costs nothing.
                kept.extend(group.iter().map(|square| {
                    let is_moderate = (1e-50..1e50).contains(&square.weight);
                    match precision == Precision::One
                        && is_moderate
                        && forms.is_private(square.term.1)
                    {
                        true => (-square.weight, graph.unary(Unary::Square, square.residual)),
                        false => square.term,
                    }
                }));
                continue;
            }
        };
        let precision = match precision {
            Precision::One => graph.constant(1.0),
            Precision::Itself(precision) => precision,
            Precision::OverVariance(variance) => graph.unary(Unary::Inv, variance),
            Precision::OverScaleSquared(scale) => {
                let inverse = graph.unary(Unary::Inv, scale);
                graph.unary(Unary::Square, inverse)
            }
        };
        for run in squares.chunks(RUN) {
            let sum = graph.linear(run.iter().copied());
            kept.push((-1.0, graph.binary(Binary::Mul, sum, precision)));
        }
    }
    kept
}

/// Fewer squares with the same sum, if there are such.
fn reduced(
    graph: &mut Graph,
    forms: &mut Forms,
    group: &[Square],
    terms: &mut Vec<Term>,
) -> Option<Vec<Term>> {
    let matrix = forms.matrix(graph, group.iter().map(|it| (it.weight.sqrt(), it.residual)));
    if !matrix.is_moderate() || matrix.atoms.len() >= group.len() {
        return None;
    }
    // Besides its predictor, each row costs about as much as this many multiply-adds.
    const PER_ROW: usize = 2;
    let saved = PER_ROW * (group.len() - matrix.atoms.len());
    let triangle = givens::triangle(&matrix, matrix.cost + saved)?;
    terms.extend(matrix.vanished());
    let square = |(entries, constant): givens::Form| {
        let constant = (1.0, graph.constant(constant));
        let parts = entries.into_iter().map(|(k, column)| (k, matrix.atoms[column]));
        let residual = graph.linear(parts.chain([constant]));
        (1.0, graph.unary(Unary::Square, residual))
    };
    Some(triangle.into_iter().map(square).collect())
}

fn as_square(graph: &Graph, term: Term) -> Option<(Precision, Square)> {
    let root = |node| {
        let (factor, node) = graph.unscaled(node);
        match graph.expr(node) {
            Expr::Unary(Unary::Square, root) => Some((factor, root)),
            _ => None,
        }
    };
    let (precision, factor, residual) = match graph.expr(term.1) {
        Expr::Unary(Unary::Square, z) => {
            let (k, z) = graph.unscaled(z);
            match as_quotient(graph, z) {
                Some((residual, scale)) => {
                    let (j, scale) = graph.unscaled(scale);
                    (Precision::OverScaleSquared(scale), (k / j) * (k / j), residual)
                }
                None => (Precision::One, k * k, z),
            }
        }
        Expr::Binary(Binary::Div, [square, variance]) => {
            let ((k, residual), (j, variance)) = (root(square)?, graph.unscaled(variance));
            (Precision::OverVariance(variance), k / j, residual)
        }
        Expr::Binary(Binary::Mul, [x, y]) => {
            let ((k, residual), other) = root(y).zip(Some(x)).or(root(x).zip(Some(y)))?;
            let (j, precision) = graph.unscaled(other);
            (Precision::Itself(precision), k * j, residual)
        }
        _ => return None,
    };
    let weight = -term.0 * factor;
    (weight > 0.0 && weight.is_normal()).then_some((precision, Square { term, weight, residual }))
}

/// The dividend and the divisor.
fn as_quotient(graph: &Graph, node: Node) -> Option<(Node, Node)> {
    match graph.expr(node) {
        Expr::Binary(Binary::Div, [x, y]) => Some((x, y)),
        Expr::Binary(Binary::Mul, [x, y]) => match (graph.expr(x), graph.expr(y)) {
            (_, Expr::Unary(Unary::Inv, divisor)) => Some((x, divisor)),
            (Expr::Unary(Unary::Inv, divisor), _) => Some((y, divisor)),
            _ => None,
        },
        _ => None,
    }
}
