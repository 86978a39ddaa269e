//! The summary table: for the terminal, as Markdown and as CSV.

use manychain_engine::{FIGURES, Parameter, Report, Summary};
use manychain_report::number::{estimate, estimates, interval_titles};

use super::{printable, significant};

/// The titles of the columns that [`cells`] fills.
pub fn titles(rows: &[Parameter]) -> Vec<String> {
    let [lower, upper] =
        interval_titles(rows, ["low", "high"], |share, end| format!("hdi{share}_{end}"));
    let titles = ["", "mean", "sd", &lower, "50%", &upper, "mcse", "ess_bulk", "ess_tail", "rhat"];
    titles.into_iter().chain([""]).map(String::from).collect()
}

/// One row: the name, the figures as far as they are known, and the histogram.
pub fn cells(Parameter { name, summary: row }: &Parameter) -> Vec<String> {
    let cell = |value: Option<f64>, show: &dyn Fn(f64) -> String| value.map_or("-".into(), show);
    let mut cells = vec![printable(name)];
    cells.extend(
        estimates(row).map(|(value, error)| cell(value, &|value| rounded(value, error, row))),
    );
    cells.push(cell(row.mcse_mean, &|mcse| significant(mcse, 2)));
    cells.extend([row.ess_bulk, row.ess_tail].map(|ess| cell(ess, &|ess| format!("{ess:.0}"))));
    cells.push(cell(row.rhat, &|rhat| format!("{rhat:.3}")));
    cells.push(bars(&row.histogram));
    cells
}

/// Down to the first digit of its standard error, or failing that to the second of the sd.
fn rounded(value: f64, error: Option<f64>, row: &Summary) -> String {
    estimate(value, error.filter(|error| error.is_normal()).or(row.sd.map(|sd| sd / 10.0)))
}

/// Only an empty bin is blank.
fn bars(counts: &[usize]) -> String {
    const HEIGHTS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    let height = |count: usize| ((8 * count + most / 2) / most).max(count.min(1));
    counts.iter().map(|&count| HEIGHTS[height(count)]).collect()
}

/// Every row, rounded as in the terminal, and then the verdict.
pub fn markdown(report: &Report) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let titles = titles(&report.parameters);
    let rule = format!("|---|{}---|", "--:|".repeat(titles.len() - 2));
    let row = |row: &Parameter| {
        let mut cells = cells(row);
        cells[0] = escaped(&cells[0]);
        // Markdown would close up the empty bins.
        cells[titles.len() - 1] = cells[titles.len() - 1].replace(' ', "\u{2003}");
        line(cells)
    };
    let mut lines = vec![line(titles.clone()), rule];
    lines.extend(report.parameters.iter().map(row));
    lines.extend([String::new(), super::report::verdict(report)]);
    lines.extend((!report.warnings.is_empty()).then(String::new));
    lines.extend(report.warnings.iter().map(|text| format!("- {}", escaped(&printable(text)))));
    lines.join("\n")
}

/// Text that Markdown shows as it is.
fn escaped(text: &str) -> String {
    let show = |c: char| if "\\`*_[]<>|&~$!".contains(c) { format!("\\{c}") } else { c.into() };
    text.chars().map(show).collect()
}

/// The columns of `summary.parquet`, unrounded. What is undefined is an empty cell.
pub fn csv(report: &Report) -> String {
    let titles = ["name"].into_iter().chain(FIGURES.map(|(title, _)| title)).chain(["hdi"]);
    let row = |Parameter { name, summary }: &Parameter| {
        let figures =
            FIGURES.map(|(_, of)| of(summary).map_or(String::new(), |x| format!("{x:?}")));
        [&[name.clone()][..], &figures, &[summary.hdi.to_string()]].concat()
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut records =
        [titles.map(String::from).collect()].into_iter().chain(report.parameters.iter().map(row));
    let written = records.try_for_each(|record: Vec<String>| writer.write_record(record));
    let bytes = written.ok().and(writer.into_inner().ok()).expect("memory takes every write");
    String::from_utf8_lossy(&bytes).trim_end().to_owned()
}
