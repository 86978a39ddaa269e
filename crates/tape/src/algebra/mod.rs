//! Restates a log density in a cheaper form.

use crate::plan::{Goal, Interval};
use crate::{Graph, Passes, Unary};

pub(crate) fn restate(graph: &mut Graph, _passes: Passes) -> Goal {
    let terms = graph.terms.iter().map(|&term| (1.0, term)).collect();
    let conditions = std::mem::take(&mut graph.conditions);
    let bounds = conditions
        .into_iter()
        .map(|c| (Interval { low: 0.0, high: 0.0 }, graph.unary(Unary::Not, c)));
    Goal { terms, bounds: bounds.collect(), outputs: Vec::new() }
}
