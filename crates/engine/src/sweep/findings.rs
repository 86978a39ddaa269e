//! The best cells, and the table in words.

use super::grid::Series;
use super::{Cell, Gait};

/// Marks each proposal's cell with the most ESS per step. A bound is not an estimate, so a cell
/// that was frozen or too short never wins.
pub fn mark_best(all: &mut [Series]) {
    for proposal in all.chunk_by_mut(|a, b| a.name == b.name) {
        let cells = proposal.iter_mut().flat_map(|series| &mut series.cells);
        let usable = cells.filter(|cell| cell.ess_per_step.is_some());
        if let Some(best) = usable.max_by(|a, b| a.efficiency().total_cmp(&b.efficiency())) {
            best.best = true;
        }
    }
}

pub fn describe(all: &[Series]) -> Vec<String> {
    let mut lines = Vec::new();
    for series in all {
        let label = format!("{} with shape {}", series.name, series.tuning.shape);
        let faults = [
            (Gait::Crawls, "crawls", "nearly every step is accepted, and goes almost nowhere"),
            (Gait::Stalls, "stalls", "nearly every step is rejected"),
            (Gait::Frozen, "is frozen", "no step was accepted"),
        ];
        for (gait, verb, reason) in faults {
            let cells = series.cells.iter().filter(|cell| cell.gait == gait);
            let scales: Vec<_> = cells.map(Cell::scale_text).collect();
            if !scales.is_empty() {
                lines.push(format!("{label} {verb} at scale {}: {reason}", scales.join(", ")));
            }
        }
        let Some(index) = series.leader() else { continue };
        let leader = &series.cells[index];
        let side = [(0, "smaller"), (series.cells.len() - 1, "larger")]
            .into_iter()
            .find(|end| end.0 == index);
        if let Some((_, side)) = side.filter(|_| series.cells.len() > 1) {
            lines.push(format!("{label} does best at the edge of the grid; try {side} scales"));
        }
        let peers =
            all.iter().filter(|other| other.name == series.name).flat_map(|other| &other.cells);
        lines.extend(peers.filter(|cell| cell.best && !leader.best).map(|best| gain(best, leader)));
    }
    let cells = || all.iter().flat_map(|series| &series.cells);
    if cells().any(|cell| cell.ess_per_step.is_none() && cell.gait != Gait::Frozen) {
        lines.push("an ESS marked `<` is only a bound: that cell needs more `--draws`".into());
    }
    if !cells().any(|cell| cell.best) {
        lines.push("no cell is usable; try other scales or shapes, or more `--draws`".into());
    }
    lines
}

fn gain(best: &Cell, other: &Cell) -> String {
    format!(
        "for {}, shape {} gives {}{:.1} times the ESS per step of shape {}",
        best.proposal,
        best.shape,
        if other.ess_per_step.is_some() { "" } else { "at least " },
        best.efficiency() / other.efficiency(),
        other.shape
    )
}
