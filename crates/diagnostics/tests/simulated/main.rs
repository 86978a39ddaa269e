//! Tests on simulated chains, whose right answers are known.

mod closed_forms;
mod discrete;
mod false_alarms;
mod intervals;
mod naive;
mod processes;
mod stragglers;
mod verdicts;

use manychain_diagnostics::{
    Criteria, Draws, Judgement, Quantity, Role, Summary, judge, summarize,
};

/// Judges a run of one quantity, `x`.
fn judge_alone(summary: &Summary, role: Role) -> Judgement {
    judge(&[Quantity { name: "x", role, summary }], &Criteria::default())
}

fn judge_draws(values: &[f64], chains: usize, role: Role) -> Judgement {
    judge_alone(&summarize(Draws::new(values, chains), None), role)
}
