//! A run or a summary as text.

use manychain_engine::{Parameter, Report, Verdict};

use super::{exponent, printable, significant, table};

/// Past this many quantities, the table shows the first ones only.
const MOST_ROWS: usize = 200;

/// What was run, the summary table and the verdict.
pub fn report(report: &Report) -> String {
    let mut sections = vec![overview(report)];
    if !report.parameters.is_empty() {
        let header =
            ["", "mean", "sd", "2.5%", "50%", "97.5%", "mcse", "ess_bulk", "ess_tail", "rhat"];
        let mut text = table(&header, report.parameters.iter().take(MOST_ROWS).map(row));
        if let Some(more) = report.parameters.len().checked_sub(MOST_ROWS).filter(|&more| more > 0)
        {
            text += &format!("\n... and {more} more, which `--json` shows");
        }
        sections.push(text);
    }
    let mut lines = vec![match report.verdict {
        Some(Verdict::Converged) => "Verdict: converged".into(),
        Some(verdict) => format!("Verdict: {verdict}. Do not rely on these draws."),
        None => "Verdict: none, since the draws were not checked".into(),
    }];
    lines.extend(report.warnings.iter().map(|warning| format!("  - {}", printable(warning))));
    lines.extend(report.out.iter().map(|out| format!("Draws: {}", out.join("draws").display())));
    sections.push(lines.join("\n"));
    sections.join("\n\n")
}

fn overview(report: &Report) -> String {
    let mut run = vec![format!("{} chains x {} draws", report.chains, report.draws)];
    run.extend(report.shard.map(|shard| format!("shard {shard}")));
    run.extend(report.thin.filter(|&thin| thin > 1).map(|thin| format!("thinned by {thin}")));
    run.extend(report.warmup.map(|steps| format!("{steps} warm-up steps")));
    run.extend(report.rows_used.map(|rows| format!("{rows} rows")));
    run.extend(report.seed.map(|seed| format!("seed {seed}")));
    run.push(format!("{} s on {}", significant(report.seconds.total, 2), report.simd));

    let mut kernel = Vec::from_iter(report.proposal.iter().map(|name| format!("Proposal {name}")));
    kernel.extend(report.shape.map(|shape| format!("shape {shape}")));
    kernel.extend(report.scale.map(|scale| format!("scale {}", significant(scale, 3))));
    kernel.extend(report.df.map(|df| format!("df {df}")));
    kernel.extend(report.acceptance_rate.map(|rate| format!("{:.1}% accepted", 100.0 * rate)));
    format!("{}\n{}", run.join(", "), kernel.join(", ")).trim_end().to_owned()
}

fn row(Parameter { name, summary }: &Parameter) -> Vec<String> {
    let cell = |value: Option<f64>, show: &dyn Fn(f64) -> String| value.map_or("-".into(), show);
    // Down to the second digit of the MCSE, or failing that the third of the sd.
    let unit = summary.mcse_mean.or(summary.sd.map(|sd| sd / 10.0)).filter(|unit| unit.is_normal());
    let estimate = |value: f64| match unit {
        Some(unit) => significant(value, (exponent(value) - exponent(unit) + 2).clamp(0, 17)),
        None => significant(value, 6),
    };
    let estimates = [summary.mean, summary.sd, summary.q2_5, summary.q50, summary.q97_5];
    let mut cells = vec![printable(name)];
    cells.extend(estimates.map(|value| cell(value, &estimate)));
    cells.push(cell(summary.mcse_mean, &|mcse| significant(mcse, 2)));
    cells.extend(
        [summary.ess_bulk, summary.ess_tail].map(|ess| cell(ess, &|ess| format!("{ess:.0}"))),
    );
    cells.push(cell(summary.rhat, &|rhat| format!("{rhat:.3}")));
    cells
}
