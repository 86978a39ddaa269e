//! What a run's page says in words and figures.

use std::collections::HashMap;
use std::path::Path;

use manychain_engine::{Options, Parameter, Report, Result, Verdict};
use serde_json::Value;

use crate::html::{self, Html, Tone, html};
use crate::number::{
    count, estimate, estimates, interval_titles, or_missing, percent, significant,
};

const MOST_BLOCKS: usize = 100;

/// The formula, or else the name of the program or of the draws.
pub fn title(options: Option<&Options>, path: Option<&Path>) -> String {
    let file = options.and_then(|options| options.model.as_deref()).or(path);
    let name = file.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
    options.and_then(|options| options.formula.clone()).or(name).unwrap_or("Draws".into())
}

pub fn names_its_model(options: &Options) -> bool {
    options.model.is_some() || !options.data.is_empty()
}

pub fn verdict(report: &Report) -> Html {
    let (tone, headline, advice) = match report.verdict {
        Some(Verdict::Converged) if report.warnings.is_empty() => {
            (Tone::Good, "Converged.", "Every check passed, so the draws are ready to use.")
        }
        Some(Verdict::Converged) => (Tone::Good, "Converged.", "Every check passed, but note:"),
        Some(Verdict::NotConverged) => {
            (Tone::Doubtful, "Not converged.", "Do not rely on these draws until this is mended:")
        }
        Some(Verdict::Invalid) => {
            (Tone::Bad, "Invalid.", "Do not rely on these draws. More of them cannot help:")
        }
        None => (Tone::Doubtful, "Not checked.", "These draws have no verdict."),
    };
    html::banner(tone, headline, advice, &report.warnings)
}

pub fn overview(report: &Report) -> Html {
    let above = |least: u64, value: Option<u64>| {
        value.filter(|&value| value > least).map(|value| count(value as usize))
    };
    let seconds = report.seed.map(|_| format!("{} s", significant(report.seconds.total, 2)));
    html::facts(&[
        ("Chains", Some(count(report.chains))),
        ("Draws of each", Some(count(report.draws))),
        ("Thinned by", above(1, report.thin)),
        ("Warm-up steps", above(0, report.warmup)),
        ("Proposal", report.proposal.clone()),
        ("Shape", report.shape.map(|shape| shape.to_string())),
        ("Scale", report.scale.map(|scale| significant(scale, 3))),
        ("Degrees of freedom", report.df.map(|df| significant(df, 2))),
        ("Accepted", report.acceptance_rate.map(percent)),
        ("Divergences", report.divergences.map(|total| count(total as usize))),
        ("Rows of data", report.rows_used.map(count)),
        ("Seed", report.seed.map(|seed| seed.to_string())),
        ("Time", seconds),
    ])
}

/// `anchors` has the column of each quantity that is plotted.
pub fn table(rows: &[&Parameter], anchors: &HashMap<&str, usize>) -> Html {
    let row = |Parameter { name, summary, .. }: &Parameter| {
        let coarse = summary.sd.map(|sd| sd / 10.0);
        html! {
            td {
                @ if let Some(index) = anchors.get(name.as_str()) {
                    a(href = format!("#column-{index}")) : name;
                } else {
                    : name;
                }
            }
            @ for (value, error) in estimates(summary) {
                td : or_missing(value, |value| estimate(value, error.or(coarse)));
            }
            td : or_missing(summary.mcse_mean, |mcse| significant(mcse, 2));
            : &html::ess_cell(summary.ess_bulk);
            : &html::ess_cell(summary.ess_tail);
            : &html::rhat_cell(summary.rhat);
        }
    };
    let [lower, upper] = interval_titles(rows.iter().copied(), ["from", "to"], |share, end| {
        format!("{share} HDI {end}")
    });
    let titles = ["", "Mean", "SD", &lower, "50%", &upper, "MCSE", "Bulk ESS", "Tail ESS", "R-hat"];
    html::table(&titles, rows.iter().copied().map(row))
}

/// The moves of a step that has several, least accepted first.
pub fn blocks(report: &Report) -> Option<Html> {
    let mut blocks = Vec::from_iter(&report.blocks);
    blocks.sort_by_key(|block| block.acceptance_rate.map(f64::to_bits));
    let rows = blocks.iter().take(MOST_BLOCKS).map(|block| {
        html! {
            td : &block.name;
            td : or_missing(block.scale, |scale| significant(scale, 3));
            td : or_missing(block.acceptance_rate, percent);
        }
    });
    let table =
        html! { div(class = "plots two") : &html::table(&["", "Scale", "Accepted"], rows); };
    let note = match blocks.len().saturating_sub(MOST_BLOCKS) {
        0 => "The moves of each step, least accepted first.".into(),
        left => format!("The least accepted moves of each step; {} are left out.", count(left)),
    };
    (!blocks.is_empty()).then(|| html::section("Blocks", &note, &table))
}

/// The settings that decide the draws, and the command that has them.
pub fn settings(options: &Options) -> Result<Html> {
    let options = Options { out: None, threads: None, max_time: None, ..options.clone() };
    let keys = options.to_keys()?;
    let facts: Vec<_> = keys.iter().map(|(key, value)| (key.as_str(), Some(text(value)))).collect();
    let command = names_its_model(&options).then(|| options.sample_command()).transpose()?;
    let note = if command.is_some() { "This command repeats the run." } else { "" };
    let body =
        html! { @ if let Some(command) = &command { pre : command; } : &html::facts(&facts); };
    Ok(html::section("Settings", note, &body))
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(list) => list.iter().map(text).collect::<Vec<_>>().join("; "),
        other => other.to_string(),
    }
}
