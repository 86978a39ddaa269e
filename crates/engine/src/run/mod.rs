//! One run, from its settings to its verdict.

mod describe;
mod drive;

use std::path::{Path, PathBuf};
use std::time::Instant;

use manychain_diagnostics::Verdict;
use manychain_sampler::{Problem, ProposalKind, Sampler};
use manychain_store::{DrawSet, ShardWriter, check_column_names};

use crate::checkpoint::{Checkpoint, RunState};
use crate::control::{Observer, with_threads};
use crate::derive::Derivation;
use crate::evidence::Evidence;
use crate::report::summary_table;
use crate::sink::{Sink, Writer};
use crate::stored::Stored;
use crate::{Error, Model, Report, Result, Settings, StopReason, capacity, evidence};

/// A finished or stopped run.
pub struct Fit {
    /// The verdict and the summary.
    pub report: Report,
    /// The kept draws, in memory or in the run folder.
    pub draws: DrawSet,
    /// `None` for anybody's draws.
    pub(crate) evidence: Option<Evidence>,
}

impl Fit {
    /// All draws of one column, as `[draw * chains + chain]`.
    pub fn column(&self, name: &str) -> Result<Vec<f64>> {
        let index = self.draws.columns().iter().position(|column| column.name == name);
        let index = index.ok_or_else(|| Error::Refused(format!("no column is named `{name}`")))?;
        Ok(self.draws.read_column(index, 1)?)
    }
}

/// Samples into the folder `out`, or into memory if the settings give none.
pub fn sample(model: &Model, settings: &Settings, observer: &dyn Observer) -> Result<Fit> {
    let destination =
        settings.options().out.clone().map_or(Destination::Memory, Destination::Folder);
    Run::start(model, settings, destination, None, observer)
}

/// Samples into the folder `out`, or into a new one under `parent` if the settings give none.
pub fn sample_under(
    parent: &Path,
    model: &Model,
    settings: &Settings,
    observer: &dyn Observer,
) -> Result<Fit> {
    let out = settings.options().out.clone();
    let destination = out.map_or(Destination::Under(parent.to_owned()), Destination::Folder);
    Run::start(model, settings, destination, None, observer)
}

pub(crate) enum Destination {
    Memory,
    Folder(PathBuf),
    Under(PathBuf),
}

pub(crate) struct Run<'a> {
    model: &'a Model<'a>,
    settings: &'a Settings,
    observer: &'a dyn Observer,
    stored: Stored,
    notices: Vec<String>,
    sampler: Sampler<'a>,
    state: RunState,
    /// When time was last added to `state.seconds`.
    lap: Instant,
    last_commit: Instant,
}

impl<'a> Run<'a> {
    /// Makes a new run, from its start or from a checkpoint, and finishes it.
    pub fn start(
        model: &Model,
        settings: &Settings,
        destination: Destination,
        checkpoint: Option<Checkpoint>,
        observer: &dyn Observer,
    ) -> Result<Fit> {
        let settings = settings.for_model(model)?;
        with_threads(settings.options().threads, || {
            let place = match &destination {
                Destination::Memory => None,
                Destination::Folder(path) | Destination::Under(path) => Some(path.as_path()),
            };
            // The folder comes last, so that a run that cannot start leaves nothing behind.
            let run = Run::new(model, &settings, place, checkpoint, observer)?;
            let sink = match &destination {
                Destination::Memory => {
                    Sink::memory(run.stored.specs(), settings.chains().map(|k| k + 1).collect())?
                }
                Destination::Folder(path) => {
                    Sink::Folder(Writer::spawn(ShardWriter::create(path, run.layout()?)?))
                }
                Destination::Under(path) => {
                    Sink::Folder(Writer::spawn(ShardWriter::create_under(path, run.layout()?)?))
                }
            };
            run.finish(sink)
        })
    }

    /// Checks that the run fits the machine, and starts its chains or restores them.
    pub fn new(
        model: &'a Model<'a>,
        settings: &'a Settings,
        place: Option<&Path>,
        checkpoint: Option<Checkpoint>,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        manychain_kernel::level_name().map_err(|error| Error::Refused(error.to_string()))?;
        let mut stored = Stored::select(model.target().columns(), &settings.options().keep)?;
        // Saved warm-up has the columns of the draws, and begins before `auto` has chosen.
        let kind = settings.plan().kind();
        let may_be_hmc = kind == ProposalKind::Auto
            && model.target().has_gradient()
            && model.proposal().is_none();
        stored.trajectories = kind == ProposalKind::Hmc || (may_be_hmc && settings.saves_warmup());
        // A bad expression is refused now, and not once the draws are there.
        let incomplete = evidence::incomplete(model, &stored);
        for derivation in Derivation::all(&settings.options().questions.derive, &stored.specs())? {
            derivation.require_whole(&incomplete)?;
        }
        let notices = [model.notices(), &check_column_names(&stored.specs())?].concat();
        notices.iter().for_each(|notice| observer.notice(notice));
        capacity::check_sampler(model, settings, stored.columns.len())?;

        let problem = Problem {
            target: model.target(),
            proposal: model.proposal(),
            plan: settings.plan().clone(),
            chains: settings.chains(),
        };
        let (sampler, state) = match checkpoint {
            Some(saved) => (Some(Sampler::restore(problem.clone(), saved.sampler)?), saved.state),
            None => (None, RunState::default()),
        };
        // Before anything is written, so that a refused extension leaves the run as it was.
        let have = sampler.as_ref().map_or(0, Sampler::sampling_steps) / state.thin.unwrap_or(1);
        let draws = settings.options().draws.unwrap_or(have);
        let warmup = settings.options().warmup.filter(|_| settings.saves_warmup() && have == 0);
        let more = draws.saturating_sub(have) + warmup.unwrap_or(0);
        capacity::check_draws(settings, &stored, place, more, draws)?;
        let sampler = sampler.map_or_else(|| Sampler::start(problem), Ok)?;
        let (lap, last_commit) = (settings.created(), Instant::now());
        Ok(Self { model, settings, observer, stored, notices, sampler, state, lap, last_commit })
    }

    /// Runs until there is a reason to stop, and reports.
    pub fn finish(mut self, mut sink: Sink) -> Result<Fit> {
        self.observer.started(sink.folder(), self.settings.seed());
        self.state.seconds.setup += self.lap();
        if self.state.extended {
            // So that a kill cannot lose the new length.
            self.commit(&mut sink)?;
        }
        let (reason, mut assessment) = self.advance(&mut sink)?;
        let wants_summary = self.settings.wants_summary() && reason != StopReason::Interrupted;
        if assessment.is_none() && wants_summary && self.draws() > 0 {
            assessment = Some(self.assess(&mut sink)?);
        }

        let mut metadata = self.metadata(&sink, reason)?;
        if let Some(assessment) = assessment {
            assessment.add_to(&mut metadata.report);
        }
        let report = &mut metadata.report;
        if !wants_summary {
            report.parameters.clear();
        }
        if reason.is_unfinished() {
            report.verdict = report.verdict.max(Some(Verdict::NotConverged));
        }
        metadata.evidence.add_to(report);
        evidence::explain_stop(report, self.settings);

        let (report, evidence) = (metadata.report.clone(), Some(metadata.evidence.clone()));
        let draws = match sink {
            Sink::Memory(draws) => draws,
            Sink::Folder(mut writer) => writer.call(move |shard| {
                let rows: Vec<_> = metadata.report.parameters.iter().map(Some).collect();
                shard.write_summary((!rows.is_empty()).then(|| summary_table(&rows)).as_deref())?;
                shard.write_metadata(&metadata)?;
                shard.draw_set()
            })?,
        };
        Ok(Fit { report, draws, evidence })
    }

    fn draws(&self) -> u64 {
        self.sampler.sampling_steps() / self.state.thin.unwrap_or(1)
    }

    /// The seconds since the last call.
    fn lap(&mut self) -> f64 {
        let before = std::mem::replace(&mut self.lap, Instant::now());
        (self.lap - before).as_secs_f64()
    }
}
