//! An order of the laws in which each follows those that its arguments and bounds depend on.

use foldhash::HashMap;
use manychain_tape::Node;

use super::law::Law;
use super::survey::Survey;
use crate::fault::{Fault, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Law(usize),
    Node(Node),
}

/// A depth-first search, through the laws and the expressions between them.
pub(super) fn parents_first(survey: &Survey<'_>, laws: Vec<Law>) -> Result<Vec<Law>> {
    let mut law_of = vec![0; survey.elements];
    for (at, law) in laws.iter().enumerate() {
        survey.elements_of(&law.variate).for_each(|element| law_of[element] = at);
    }
    // Each need is entered, and left once all of its own are met.
    let mut pending = Vec::from_iter((0..laws.len()).rev().map(|at| (Need::Law(at), false)));
    let (mut is_met, mut open) = (HashMap::default(), Vec::<&Law>::new());
    let mut ordered = Vec::with_capacity(laws.len());
    while let Some((need, is_leaving)) = pending.pop() {
        if is_leaving {
            is_met.insert(need, true);
            if let Need::Law(_) = need {
                ordered.extend(open.pop().cloned());
            }
            continue;
        }
        match (is_met.get(&need), open.last()) {
            (Some(false), Some(&law)) => return Err(cycle(survey, law)),
            (Some(_), _) => continue,
            (None, _) => is_met.insert(need, false),
        };
        pending.push((need, true));
        let enter = |node| (Need::Node(node), false);
        match need {
            Need::Law(at) => {
                open.push(&laws[at]);
                pending.extend(laws[at].inputs().filter_map(|x| x.node()).map(enter));
            }
            Need::Node(node) => {
                pending.extend(survey.graph.operands(node).iter().copied().map(enter));
                pending
                    .extend(survey.graph.row_of(node).map(|row| (Need::Law(law_of[row]), false)));
            }
        }
    }
    Ok(ordered)
}

fn cycle(survey: &Survey<'_>, law: &Law) -> Fault {
    let element = survey.elements_of(&law.variate).next().unwrap_or(0);
    let problem = "has a prior that depends on itself, through a cycle of arguments or bounds";
    survey.refusal(element, law.site, problem).with_hint(
        "state each prior in terms of parameters that can be drawn before it, or use another proposal",
    )
}
