//! A sweep as text.

use manychain_engine::{Cell, Gait, Sweep};

use manychain_report::number::{ess_per_step, with_error};

use super::{printable, significant, table};

const BAR_WIDTH: usize = 20;

/// The table, with a bar of ESS per step for each cell, and what it means.
pub fn sweep(sweep: &Sweep) -> String {
    let Sweep { chains, draws, seed, .. } = sweep;
    let seconds = significant(sweep.seconds, 2);
    let overview =
        format!("Each cell has {chains} chains x {draws} steps; seed {seed}, {seconds} s");
    let longest = sweep.rows.iter().filter_map(|cell| cell.ess_per_step).fold(0.0, f64::max);
    let header =
        ["proposal", "shape", "scale", "accepted", "ESJD", "ESS/step", "ESS/s", "rhat", ""];
    let cells = table(&header, sweep.rows.iter().map(|cell| row(cell, longest)));

    let remarks = sweep.warnings.iter().chain(&sweep.findings);
    let mut lines: Vec<_> = remarks.map(|remark| format!("  - {}", printable(remark))).collect();
    lines.extend(sweep.out.iter().map(|out| format!("Table: {}", out.display())));
    lines.extend(sweep.command.iter().map(|command| format!("Best: {}", printable(command))));
    format!("{overview}\n\n{cells}\n\n{}", lines.join("\n"))
}

fn row(cell: &Cell, longest: f64) -> Vec<String> {
    let speed = cell.ess_per_second.zip(cell.ess_per_second_se);
    let length =
        cell.ess_per_step.map_or(0, |ess| (BAR_WIDTH as f64 * ess / longest).round() as usize);
    let label = match cell.gait {
        _ if cell.best => "best".into(),
        Gait::Moves => String::new(),
        gait => gait.to_string(),
    };
    let missing = || "-".to_owned();
    vec![
        cell.proposal.clone(),
        cell.shape.to_string(),
        cell.scale_text(),
        with_error(cell.acceptance_rate, cell.acceptance_rate_se),
        with_error(cell.esjd, cell.esjd_se),
        ess_per_step(cell).unwrap_or_else(missing),
        speed.map_or_else(missing, |(speed, error)| with_error(speed, error)),
        cell.rhat.map_or_else(missing, |rhat| significant(rhat, 4)),
        format!("{:BAR_WIDTH$} {label:6}", "█".repeat(length)),
    ]
}
