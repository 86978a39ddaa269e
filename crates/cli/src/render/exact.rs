//! An exactly solved chain as text.

use manychain_engine::{Exact, Ratio};

use super::table;

/// The transition matrix, what follows from it, and its properties.
pub fn exact(exact: &Exact) -> String {
    let row = |(title, ratios): (String, &Vec<Ratio>)| {
        [title].into_iter().chain(ratios.iter().map(Ratio::to_string)).collect::<Vec<_>>()
    };
    let header = row(("to".into(), &exact.states));
    let moves = exact.states.iter().map(|state| format!("from {state}")).zip(&exact.transition);
    let stationary = exact.stationary.iter().map(|shares| ("stationary".into(), shares));
    let matrix =
        table(&Vec::from_iter(header.iter().map(String::as_str)), moves.chain(stationary).map(row));

    let figure = |ratio: &Option<Ratio>| {
        ratio.as_ref().map_or("depends on the start".into(), Ratio::to_string)
    };
    let answer = |holds| if holds { "yes" } else { "no" };
    format!(
        "{matrix}\n\nMean: {}\nAcceptance rate: {}\nDetailed balance with the weights: {}\n\
         Irreducible: {}\nAperiodic: {}",
        figure(&exact.mean),
        figure(&exact.acceptance_rate),
        answer(exact.detailed_balance),
        answer(exact.irreducible),
        answer(exact.aperiodic)
    )
}
