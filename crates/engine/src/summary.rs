//! The summary and verdict of draws on the disk: a run's, or anybody's.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use manychain_store::{DrawSet, RunFolder, SHARDS, Shard, ShardInfo, StoreError};
use serde::Deserialize;

use crate::assess::Assessment;
use crate::checkpoint::Metadata;
use crate::error::refuse;
use crate::evidence::{Evidence, NO_HASTINGS};
use crate::settings::{DEFAULT_MEMORY, LEAST_ESS, check_memory};
use crate::{Batch, Error, Fit, Questions, Report, Result, Seconds, StopReason, Sweep};

/// Summarises a run folder, finished or not; a CSV, Arrow or Parquet file of draws indexed by
/// `.chain` and `.iteration` or by `chain` and `draw`; or CmdStan's CSV files, one for each chain.
///
/// A run's own questions stand in for those that are left out. `memory` is the budget in bytes.
pub fn summarize(
    paths: &[impl AsRef<Path>],
    questions: &Questions,
    memory: Option<u64>,
) -> Result<Fit> {
    check_memory(memory)?;
    questions.check()?;
    let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    if let [path] = paths[..]
        && path.is_dir()
    {
        // A run knows things about its draws that they do not show.
        let run = path.parent().filter(|_| path.ends_with("draws") && !path.join(SHARDS).exists());
        match summarize_run(run.unwrap_or(path), questions, memory) {
            Err(Error::Store(StoreError::NoRun { .. })) => {}
            result => return result,
        }
        if path.join(Batch::LOCK_FILE).exists() || path.join(Sweep::FILE_NAME).exists() {
            refuse!(
                "{} holds a batch or a sweep, not one run; summarise a job's own folder, or see \
                 them all with `manychain report`",
                path.display()
            );
        }
    }
    let began = Instant::now();
    let draws = DrawSet::from_files(&paths)?;
    let mut report = summarize_draws(&draws, questions, memory)?;
    report.seconds =
        Seconds { summary: began.elapsed().as_secs_f64(), ..report.seconds }.with_total();
    Ok(Fit { report, draws, evidence: None })
}

/// Summarises and judges anybody's draws, such as those of [`DrawSet::from_columns`].
pub fn summarize_draws(
    draws: &DrawSet,
    questions: &Questions,
    memory: Option<u64>,
) -> Result<Report> {
    let began = Instant::now();
    let divergent = draws.columns().iter().position(|column| column.name == "divergent__");
    let divergent = divergent.map(|index| draws.read_column(index, 1)).transpose()?;
    let divergences =
        divergent.map(|flags| flags.iter().filter(|&&flag| flag > 0.0).count() as u64);
    let mut report = Report { notices: draws.notices().to_vec(), divergences, ..Report::default() };
    report.warn_of_divergences();
    assess(report, draws, None, questions, memory, began)
}

/// Anybody's draws, not yet checked: see [`Fit::summarize`].
impl From<DrawSet> for Fit {
    fn from(draws: DrawSet) -> Self {
        let (chains, length) = (draws.chain_numbers().len(), draws.draws());
        Self {
            report: Report { chains, draws: length, ..Report::default() },
            draws,
            evidence: None,
        }
    }
}

impl Fit {
    /// The report, with its summary made anew for these questions. What the run knew of its draws
    /// still counts, so the verdict is never better than it was.
    pub fn summarize(&self, questions: &Questions, memory: Option<u64>) -> Result<Report> {
        let (report, evidence) = (self.report.clone(), self.evidence.as_ref());
        let mut report = assess(report, &self.draws, evidence, questions, memory, Instant::now())?;
        let mut seen = HashSet::new();
        report.warnings.retain(|warning| seen.insert(warning.clone()));
        Ok(report)
    }
}

pub(crate) fn summarize_run(
    folder: &Path,
    questions: &Questions,
    memory: Option<u64>,
) -> Result<Fit> {
    let began = Instant::now();
    let run = RunFolder::open(folder)?;
    let shards: Vec<_> = run.shards().iter().map(|shard| (shard, metadata_of(shard))).collect();
    // Shards share their warm-up, so the one that has got furthest speaks for all.
    let (info, Metadata { report: stored, mut evidence, settings }) =
        shards.iter().max_by_key(|(shard, _)| shard.draws()).cloned().expect("a run has a shard");
    if info.layout.settings["no-hastings"] == true {
        evidence.invalid = Some(NO_HASTINGS.into());
    }

    let weighted_rate = |(shard, metadata): &(&ShardInfo, Metadata)| {
        let steps = (shard.layout.chains.len() * metadata.report.draws) as f64;
        Some((metadata.report.acceptance_rate? * steps, steps))
    };
    let rates = shards.iter().filter_map(weighted_rate).reduce(|a, b| (a.0 + b.0, a.1 + b.1));
    let mut report = Report {
        verdict: None,
        warnings: Vec::new(),
        notices: [&stored.notices, run.notices()].concat(),
        seed: Some(info.layout.seed),
        shard: None,
        divergences: shards
            .iter()
            .filter_map(|(_, metadata)| metadata.report.divergences)
            .reduce(|a, b| a + b),
        acceptance_rate: rates
            .filter(|&(_, steps)| steps > 0.0)
            .map(|(moved, steps)| moved / steps),
        out: Some(folder.to_owned()),
        ..stored
    };
    let is_unfinished =
        |metadata: &Metadata| metadata.report.stop_reason.is_none_or(StopReason::is_unfinished);
    let list = |wanted: &dyn Fn(&ShardInfo, &Metadata) -> bool| -> Vec<Shard> {
        let found = shards.iter().filter(|(shard, metadata)| wanted(shard, metadata));
        found.map(|(shard, _)| shard.layout.shard).collect()
    };
    let running = list(&|shard, _| shard.being_written);
    let stopped = list(&|shard, metadata| !shard.being_written && is_unfinished(metadata));
    if !running.is_empty() {
        report.stop_reason = Some(StopReason::Running);
        report
            .warnings
            .push(format!("{} still in progress; this is of the draws so far", subject(&running)));
    } else if report.stop_reason == Some(StopReason::Running) || report.stop_reason.is_none() {
        report.stop_reason = Some(StopReason::Interrupted);
    }
    if !stopped.is_empty() {
        let command = format!("manychain resume {}", shell_words::quote(&folder.to_string_lossy()));
        report
            .warnings
            .push(format!("{} unfinished; carry on with `{command}`", subject(&stopped)));
    }
    let (missing, draws) = (run.missing(), run.draw_set());
    if !missing.is_empty() {
        let (have, all) = (draws.chain_numbers().len(), info.layout.total_chains);
        report
            .warnings
            .push(format!("{} missing, so this covers {have} of {all} chains", subject(&missing)));
    }
    if info.draws() > draws.draws() {
        report.warnings.push(format!(
            "the shards have from {0} to {1} draws, and this covers the first {0} of each",
            draws.draws(),
            info.draws()
        ));
    }
    let questions = questions.or(&Questions::deserialize(&settings).unwrap_or_default());
    let report = assess(report, &draws, Some(&evidence), &questions, memory, began)?;
    Ok(Fit { report, draws, evidence: Some(evidence) })
}

fn metadata_of(shard: &ShardInfo) -> Metadata {
    shard.metadata.as_ref().and_then(|json| Metadata::deserialize(json).ok()).unwrap_or_default()
}

/// "the run is", "shard 2/4 is" or "shards 2/4, 3/4 are".
fn subject(shards: &[Shard]) -> String {
    const LISTED: usize = 20;
    let names: Vec<_> = shards.iter().take(LISTED).map(Shard::to_string).collect();
    match shards {
        [Shard::WHOLE] => "the run is".into(),
        [shard] => format!("shard {shard} is"),
        _ if shards.len() <= LISTED => format!("shards {} are", names.join(", ")),
        _ => format!("shards {} and {} more are", names.join(", "), shards.len() - LISTED),
    }
}

fn assess(
    mut report: Report,
    draws: &DrawSet,
    evidence: Option<&Evidence>,
    questions: &Questions,
    memory: Option<u64>,
    began: Instant,
) -> Result<Report> {
    check_memory(memory)?;
    questions.check()?;
    (report.chains, report.draws) = (draws.chain_numbers().len(), draws.draws());
    report.simd = manychain_kernel::level_name().map_err(|e| Error::Refused(e.to_string()))?.into();
    Assessment::of(draws, evidence, questions, LEAST_ESS, memory.unwrap_or(DEFAULT_MEMORY))?
        .add_to(&mut report);
    evidence.inspect(|evidence| evidence.add_to(&mut report));
    report.seconds =
        Seconds { summary: began.elapsed().as_secs_f64(), ..report.seconds }.with_total();
    Ok(report)
}
