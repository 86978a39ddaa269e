//! The page of a run, or of anybody's draws.

mod column;
mod exact;
mod histogram;
mod joint;
mod mixing;
mod words;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use manychain_diagnostics::MAX_RHAT;
use manychain_engine::{
    self as engine, DrawSet, Error, Fit, Model, Options, Questions, Report, Result, Settings,
    Shard, Summary, Verdict,
};
use manychain_store::{RunFolder, StoreError};
use rayon::prelude::*;
use serde::Deserialize;

use crate::html::{self, Html, html};
use crate::number::count;
use column::Reader;
use exact::Exact;

/// The quantities that get plots, and a row in the table.
const MOST_PANELS: usize = 60;
const MOST_ROWS: usize = 500;

/// Columns in memory at once.
const AT_ONCE: usize = 12;

/// The page of a fit. Its settings give the command that repeats it, and a model of one parameter
/// gives the exact density.
pub fn fit_page(fit: &Fit, model: Option<&Model>, settings: Option<&Settings>) -> Result<String> {
    let options = settings.map(Settings::options);
    let title = words::title(options, fit.report.out.as_deref());
    render(&title, &fit.report, &fit.draws, options, model.map(Ok))
}

pub fn stored_page(path: &Path) -> Result<String> {
    let run = match path.is_dir().then(|| RunFolder::open(path)) {
        None | Some(Err(StoreError::NoRun { .. })) => {
            let (report, draws) = summarize(path)?;
            return render(&words::title(None, Some(path)), &report, &draws, None, None);
        }
        Some(run) => run?,
    };
    let (report, draws) = stored_fit(&run, path).map_or_else(|| summarize(path), Ok)?;
    let options = Options::from_file(path)?;
    let model = may_have_one_parameter(&run).then(|| reload(&run, &options));
    let model = model.as_ref().map(|model| model.as_ref().map_err(Error::to_string));
    render(&words::title(Some(&options), Some(path)), &report, &draws, Some(&options), model)
}

fn summarize(path: &Path) -> Result<(Report, DrawSet)> {
    engine::summarize(&[path], &Questions::default(), None).map(|fit| (fit.report, fit.draws))
}

/// The diagnostics in `run.json`, if they are of the draws that are there now.
fn stored_fit(run: &RunFolder, path: &Path) -> Option<(Report, DrawSet)> {
    let shard = run.shards().first().filter(|shard| shard.layout.shard == Shard::WHOLE)?;
    let mut report = Report::deserialize(shard.metadata.as_ref()?).ok()?;
    let is_current = !shard.being_written
        && report.draws == shard.draws()
        && report.parameters.first()?.summary.interval.is_some()
        && !report.stop_reason?.is_unfinished();
    report.out = Some(path.to_owned());
    report.notices.extend_from_slice(run.notices());
    is_current.then(|| (report, run.draw_set()))
}

/// Spares reading a large model's data only to learn that it is large.
fn may_have_one_parameter(run: &RunFolder) -> bool {
    let shard = &run.shards()[0];
    let derived = shard.metadata.as_ref().and_then(|json| json["evidence"]["derived"].as_array());
    let stored = shard.layout.columns.iter().filter(|column| !column.name.ends_with("__"));
    stored.count() <= derived.map_or(0, Vec::len) + 1
}

fn reload(run: &RunFolder, options: &Options) -> Result<Model<'static>> {
    if !words::names_its_model(options) {
        return Err(Error::Refused("the run's model is not in a file".into()));
    }
    let model = Model::load(&Settings::new(options.clone())?)?;
    match model.made_run(&run.shards()[0].layout.identity) {
        true => Ok(model),
        false => Err(Error::Refused("the model or its data have changed since the run".into())),
    }
}

/// `model` is the model, or the reason why it cannot be had.
fn render(
    title: &str,
    report: &Report,
    draws: &DrawSet,
    options: Option<&Options>,
    model: Option<std::result::Result<&Model, String>>,
) -> Result<String> {
    let mut notes = report.notices.clone();
    let warmup = saved_warmup(report, draws).unwrap_or_else(|error| {
        notes.push(format!("the warm-up is not drawn: {error}"));
        None
    });
    let reader = Reader::new(draws, report.thin.unwrap_or(1), warmup)?;
    let exact = model.map_or(Ok(None), |model| Exact::of(model?, &reader));
    let exact = exact.unwrap_or_else(|reason| {
        notes.push(format!("the exact density is not drawn: {reason}"));
        None
    });

    let summaries: HashMap<&str, &Summary> =
        report.parameters.iter().map(|row| (row.name.as_str(), &row.summary)).collect();
    let name = |index: usize| draws.columns()[index].name.as_str();
    let mut shown: Vec<_> =
        (0..draws.columns().len()).filter(|&index| !name(index).ends_with("__")).collect();
    let (mut rows, quantities) = (Vec::from_iter(&report.parameters), shown.len());
    let is_sorted = quantities > MOST_PANELS || report.verdict == Some(Verdict::NotConverged);
    if is_sorted {
        let badness = |name| badness(name, summaries.get(name).copied(), &report.warnings);
        shown.sort_by_cached_key(|&index| badness(name(index)));
        rows.sort_by_cached_key(|row| badness(&row.name));
    }
    shown.truncate(MOST_PANELS);
    // Rows that are no columns answer the user's own questions.
    let stored: HashSet<_> = (0..draws.columns().len()).map(name).collect();
    let beyond = rows.split_off(rows.len().min(MOST_ROWS));
    rows.extend(beyond.into_iter().filter(|row| !stored.contains(row.name.as_str())));
    let plotted = shown.len();
    shown.extend(reader.find("lp__"));
    shown.retain(|_| draws.draws() > 0);

    let mut panels = Vec::new();
    for wave in shown.chunks(AT_ONCE) {
        let panel = |&index: &usize| {
            let exact = exact.as_ref().filter(|exact| exact.column == index);
            reader.panel(index, summaries.get(name(index)).copied(), exact)
        };
        panels.extend(wave.par_iter().map(panel).collect::<Result<Vec<_>>>()?);
    }

    let order = |shown: usize, all: usize, rest: &str| match all - shown {
        0 if is_sorted && all > 1 => "The worst come first. ".into(),
        0 => String::new(),
        left => format!(
            "These are the worst {shown} of {}, worst first; {} are left out{rest}. ",
            count(all),
            count(left)
        ),
    };
    let anchors = panels.iter().map(|panel| (panel.name, panel.index)).collect();
    let table_note = order(rows.len(), report.parameters.len(), ", which `summary --json` prints");
    let plots: Html = panels.iter().map(|panel| panel.html.clone()).collect();
    let plots = html! { : &mixing::legend(&reader); : &plots; };
    let plots_note = order(plotted, quantities, "") + &reader.thinning_note() + mixing::HOW_TO_READ;
    let sections = [
        Some(words::verdict(report)),
        Some(words::overview(report)),
        (!rows.is_empty())
            .then(|| html::section("Summary", &table_note, &words::table(&rows, &anchors))),
        (!panels.is_empty()).then(|| html::section("Draws", &plots_note, &plots)),
        joint::pairs(&panels, &reader, plotted < quantities),
        joint::acceptance(&reader)?,
        words::blocks(report),
        options.map(words::settings).transpose()?,
        (!notes.is_empty()).then(|| html::section("Notes", "", &html::list(&notes))),
    ];
    Ok(html::document("run", title, sections.into_iter().flatten()))
}

/// A key that puts first what fails a check, then what a warning names, and constants last.
/// Within each kind, the largest R-hat is first.
fn badness(name: &str, summary: Option<&Summary>, warnings: &[String]) -> impl Ord + use<> {
    let figure = |pick: fn(&Summary) -> Option<f64>| summary.and_then(pick);
    // JSON has no infinity, so an undefined R-hat may be one.
    let rhat = figure(|summary| summary.rhat).unwrap_or(f64::INFINITY);
    let sizes = [figure(|summary| summary.ess_bulk), figure(|summary| summary.ess_tail)];
    let fails = rhat > MAX_RHAT || sizes.into_iter().flatten().any(html::is_low_ess);
    let is_named = |text: &String| {
        text.match_indices(name).any(|(at, _)| {
            text[..at].ends_with([' ', '`'])
                && text[at + name.len()..].starts_with([' ', '`', ',', ';', ':'])
        })
    };
    let is_constant = figure(|summary| summary.sd) == Some(0.0);
    (is_constant, !fails, !fails && !warnings.iter().any(is_named), Reverse(rhat.to_bits()))
}

/// The warm-up of these very chains, if the run has kept it.
fn saved_warmup(report: &Report, draws: &DrawSet) -> Result<Option<DrawSet>> {
    let folder = report.out.as_ref().map(|run| run.join("warmup"));
    let Some(folder) = folder.filter(|folder| folder.is_dir()) else { return Ok(None) };
    let warmup = DrawSet::from_file(&folder)?;
    match warmup.chain_numbers() == draws.chain_numbers() {
        true => Ok(Some(warmup)),
        false => Err(Error::Refused("it is of other chains than the draws".into())),
    }
}
