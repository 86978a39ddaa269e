//! Restates a log density in a cheaper form.

mod bounds;
mod fit;
mod forms;
mod givens;
pub(crate) mod identities;
mod kernels;
mod squares;
mod terms;

use crate::plan::Goal;
use crate::{Graph, Node, Passes};

/// A weight and the node that it multiplies.
type Term = (f64, Node);

/// The terms and bounds to compute, and whether another goal might suit the density `alone` better.
/// New nodes are added to `graph`, and none is changed.
pub(crate) fn restate(graph: &mut Graph, passes: Passes, alone: bool) -> (Goal, bool) {
    if passes.identities {
        identities::apply(graph);
    }
    let mut terms: Vec<Term> = graph.terms.iter().map(|&term| (1.0, term)).collect();
    let mut bounds = bounds::from_conditions(graph);
    if passes.identities {
        bounds::drop_implied(graph, &mut bounds);
    }
    let mut borderline = false;
    if passes.kernels {
        (terms, borderline) = kernels::fuse(graph, &terms, alone);
    }
    if passes.fusion || passes.squares {
        terms = terms::flatten(graph, &terms, |_, _| false);
        if passes.identities {
            identities::pair_outcomes(graph, &mut terms);
            terms = terms::flatten(graph, &terms, |_, _| false);
        }
        terms = squares::gather(graph, terms, passes.squares);
    }
    (Goal { terms, bounds, outputs: Vec::new() }, borderline)
}
