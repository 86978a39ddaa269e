//! A run or a summary as text.

use manychain_engine::{Parameter, Report, Verdict};

use super::summary::{cells, titles};
use super::{printable, significant, table};

/// Of more quantities, the table shows so many first ones, and so many last: the derived rows.
const SHOWN: (usize, usize) = (180, 20);

/// What was run, the summary table and the verdict.
pub fn report(report: &Report) -> String {
    let mut sections = vec![overview(report)];
    sections.extend(blocks(report));
    sections.extend((!report.parameters.is_empty()).then(|| summary(&report.parameters)));
    let mut lines = vec![verdict(report)];
    lines.extend(report.warnings.iter().map(|warning| format!("  - {}", printable(warning))));
    lines.extend(report.out.iter().map(|out| format!("Draws: {}", out.join("draws").display())));
    sections.push(lines.join("\n"));
    sections.join("\n\n")
}

fn summary(rows: &[Parameter]) -> String {
    let (first, rest) = rows.split_at(rows.len().min(SHOWN.0));
    let (hidden, last) = rest.split_at(rest.len().saturating_sub(SHOWN.1));
    let mut shown: Vec<_> = first.iter().chain(last).map(cells).collect();
    // The histograms start in one column.
    let histograms: Vec<_> = shown.iter_mut().filter_map(Vec::pop).collect();
    let titles = titles(rows);
    let titles: Vec<_> = titles[..titles.len() - 1].iter().map(String::as_str).collect();
    let mut lines: Vec<_> = table(&titles, shown.into_iter()).lines().map(String::from).collect();
    for (line, histogram) in lines[1..].iter_mut().zip(histograms) {
        *line = format!("{line}  {histogram}").trim_end().into();
    }
    if !hidden.is_empty() {
        lines.insert(
            1 + first.len(),
            format!("... and {} more, which `--json` shows", hidden.len()),
        );
    }
    lines.join("\n")
}

/// The scale and the rate of each of a step's several moves.
fn blocks(report: &Report) -> Option<String> {
    let rows = report.blocks.iter().take(SHOWN.0).map(|block| {
        let scale = block.scale.map(|scale| significant(scale, 3));
        let rate = block.acceptance_rate.map(|rate| format!("{:.1}%", 100.0 * rate));
        let [scale, rate] = [scale, rate].map(|cell| cell.unwrap_or("-".into()));
        vec![printable(&block.name), scale, rate]
    });
    (!report.blocks.is_empty()).then(|| table(&["Move", "scale", "accepted"], rows))
}

fn overview(report: &Report) -> String {
    let plural = if report.chains == 1 { "" } else { "s" };
    let mut run = vec![format!("{} chain{plural} x {} draws", report.chains, report.draws)];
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

pub(super) fn verdict(report: &Report) -> String {
    match report.verdict {
        Some(Verdict::Converged) => "Verdict: converged".into(),
        Some(verdict) => format!("Verdict: {verdict}. Do not rely on these draws."),
        None => "Verdict: none, since the draws were not checked".into(),
    }
}
