//! One run, from its settings to its verdict.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use manychain_diagnostics::Verdict;
use manychain_sampler::{Problem, ProposalKind, Sampler};
use manychain_store::{DrawSet, Layout, Phase, Shard, ShardWriter, check_column_names};

use crate::assess::Assessment;
use crate::checkpoint::{Checkpoint, Metadata, RunState};
use crate::control::{Activity, Observer, Progress, with_threads};
use crate::evidence::Evidence;
use crate::pace::Pace;
use crate::report::summary_table;
use crate::sink::{Sink, Writer};
use crate::stopping::{Goal, Stopping, thinning};
use crate::stored::Stored;
use crate::{Error, Model, Report, Result, Settings, StopReason, capacity, evidence};

/// A finished or stopped run.
pub struct Fit {
    /// The verdict and the summary.
    pub report: Report,
    /// The kept draws, in memory or in the run folder.
    pub draws: DrawSet,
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
            Some(saved) => (Sampler::restore(problem, saved.sampler)?, saved.state),
            None => {
                let draws = settings.options().draws.unwrap_or(0);
                let warmup = settings.options().warmup.filter(|_| settings.saves_warmup());
                capacity::check_draws(
                    settings,
                    &stored,
                    place,
                    draws + warmup.unwrap_or(0),
                    draws,
                )?;
                (Sampler::start(problem)?, RunState::default())
            }
        };
        let (lap, last_commit) = (settings.created(), Instant::now());
        Ok(Self { model, settings, observer, stored, notices, sampler, state, lap, last_commit })
    }

    fn layout(&self) -> Result<Layout> {
        let chains = self.settings.chains();
        Ok(Layout {
            identity: self.settings.identity(self.model)?,
            seed: self.settings.seed(),
            settings: self.settings.stored()?.into(),
            shard: self.settings.shard(),
            chains: chains.start + 1..chains.end + 1,
            total_chains: self.settings.total_chains(),
            columns: self.stored.specs(),
            shapes: self.stored.shapes(),
        })
    }

    /// Runs until there is a reason to stop, and reports.
    pub fn finish(mut self, mut sink: Sink) -> Result<Fit> {
        self.observer.started(sink.folder(), self.settings.seed());
        self.state.seconds.setup += self.lap();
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
        if reason.is_unfinished() && report.verdict.is_none() {
            report.verdict = Some(Verdict::NotConverged);
        }
        metadata.evidence.add_to(report);
        evidence::explain_stop(report, self.settings);

        let report = metadata.report.clone();
        let draws = match sink {
            Sink::Memory(draws) => draws,
            Sink::Folder(mut writer) => writer.call(move |shard| {
                let rows: Vec<_> = metadata.report.parameters.iter().map(Some).collect();
                shard.write_summary((!rows.is_empty()).then(|| summary_table(&rows)).as_deref())?;
                shard.write_metadata(&metadata)?;
                shard.draw_set()
            })?,
        };
        Ok(Fit { report, draws })
    }

    /// Returns with everything committed, and with the last stopping check if it is of all draws.
    fn advance(&mut self, sink: &mut Sink) -> Result<(StopReason, Option<Assessment>)> {
        if let Some(reason) = self.warm_up(sink)? {
            return Ok((reason, None));
        }
        let time = self.sampler.tuned().and_then(|tuned| tuned.autocorrelation_time);
        if self.is_hamiltonian() && !self.stored.trajectories {
            self.stored.trajectories = true;
            sink.set_columns(self.stored.specs())?;
        }
        // The check for funnels needs each trajectory's own acceptance probability.
        let automatic = if self.is_hamiltonian() { 1 } else { thinning(time) };
        let thin = *self.state.thin.get_or_insert(self.settings.thin().unwrap_or(automatic));
        if let Some(draws) = self.settings.options().draws {
            return Ok((self.sample_until(draws, sink)?.unwrap_or(StopReason::Draws), None));
        }

        let evidence = self.evidence();
        let (chains, ess) = (self.settings.total_chains(), self.settings.ess_goal());
        let goal = Goal { chains, ess, least_draws: evidence.least_draws() };
        let first = Stopping::new(goal, time.map(|time| time / thin as f64), self.draws());
        let mut stopping = self.state.stopping.unwrap_or(first);
        loop {
            self.state.stopping = Some(stopping);
            if let Some(reason) = self.sample_until(stopping.next_check, sink)? {
                return Ok((reason, None));
            }
            let assessment = self.assess(sink)?;
            match stopping.after(goal, &assessment.judgement) {
                // The point of a run that cannot be right is to show its bias precisely.
                Err(StopReason::Converged) if evidence.invalid.is_some() => {
                    return Ok((StopReason::Invalid, Some(assessment)));
                }
                Err(reason) => return Ok((reason, Some(assessment))),
                Ok(_) if assessment.has_funnel && self.draws() >= 400 => {
                    return Ok((StopReason::NoProgress, Some(assessment)));
                }
                Ok(next) => stopping = next,
            }
        }
    }

    fn warm_up(&mut self, sink: &mut Sink) -> Result<Option<StopReason>> {
        let saves = self.settings.saves_warmup();
        let most = if saves { self.draws_per_stretch() } else { u64::MAX };
        let mut pace = Pace::new(most);
        while !self.sampler.is_warm() {
            let had_pilots = self.sampler.tuned().is_none();
            let saved = saves.then(|| self.stored.selection());
            if let Some(recorded) = pace.time(|steps| self.sampler.warm_up(steps, saved))? {
                sink.append(Phase::Warmup, recorded)?;
            }
            let tuned = self.sampler.tuned();
            if had_pilots && tuned.is_some() {
                pace = Pace::new(most);
            }
            let total = tuned.map(|tuned| tuned.pilot_steps + tuned.burn_in);
            let total = total.or(self.settings.options().warmup);
            self.state.seconds.warmup += self.lap();
            self.show(Activity::Warmup, self.sampler.warmup_steps(), total);
            if let Some(reason) = self.pause(sink)? {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }

    /// Samples until each chain has `draws`, and commits them, unless it must stop first.
    fn sample_until(&mut self, draws: u64, sink: &mut Sink) -> Result<Option<StopReason>> {
        let (thin, more) = (self.state.thin.unwrap_or(1), draws.saturating_sub(self.draws()));
        capacity::check_draws(self.settings, &self.stored, sink.folder(), more, draws)?;
        let (total, mut pace) = (draws * thin, Pace::new(self.draws_per_stretch() * thin));
        while self.sampler.sampling_steps() < total {
            let left = total - self.sampler.sampling_steps();
            let stretch =
                |steps: u64| self.sampler.sample(steps.min(left), thin, self.stored.selection());
            sink.append(Phase::Draws, pace.time(stretch)?)?;
            self.state.seconds.sampling += self.lap();
            self.show(Activity::Sampling, self.sampler.sampling_steps(), Some(total));
            if self.sampler.sampling_steps() < total
                && let Some(reason) = self.pause(sink)?
            {
                return Ok(Some(reason));
            }
        }
        self.commit(sink)?;
        sink.wait()?;
        self.state.seconds.sampling += self.lap();
        Ok(None)
    }

    /// Between stretches of steps: commits if it is time to, and says whether to stop.
    fn pause(&mut self, sink: &mut Sink) -> Result<Option<StopReason>> {
        let elapsed = self.settings.created().elapsed();
        let reason = if self.observer.is_cancelled() {
            Some(StopReason::Interrupted)
        } else {
            (elapsed >= self.settings.max_time()).then_some(StopReason::MaxTime)
        };
        // Early commits come sooner, so that a kill loses little of a short run too.
        let interval = (elapsed / 2).clamp(Duration::from_millis(250), Duration::from_secs(5));
        if reason.is_some() || self.last_commit.elapsed() >= interval {
            self.commit(sink)?;
        }
        Ok(reason)
    }

    fn commit(&mut self, sink: &mut Sink) -> Result<()> {
        let metadata = self.metadata(sink, StopReason::Running)?;
        let Sink::Folder(writer) = sink else { return Ok(()) };
        let (settings, state) = (self.settings.stored()?, self.state.clone());
        let checkpoint = Checkpoint { settings, state, sampler: self.sampler.snapshot() };
        self.last_commit = Instant::now();
        // The metadata goes first, so that no draw is seen without what it takes to judge it.
        writer.submit(move |shard| {
            shard.write_metadata(&metadata)?;
            shard.commit(&checkpoint.encode())
        })
    }

    fn assess(&mut self, sink: &mut Sink) -> Result<Assessment> {
        self.show(Activity::Checking, self.sampler.sampling_steps(), None);
        let (evidence, settings) = (self.evidence(), self.settings);
        let assess = |draws: &DrawSet| {
            Assessment::of(draws, Some(&evidence), settings.ess_goal(), settings.memory())
        };
        let assessment = sink.with_draws(assess)?;
        self.state.seconds.summary += self.lap();
        Ok(assessment)
    }

    fn evidence(&self) -> Evidence {
        let thin = self.state.thin.unwrap_or(1);
        evidence::gather(self.model, self.settings, &self.stored, &self.sampler, thin)
    }

    /// All that is known without looking at the draws.
    fn metadata(&self, sink: &Sink, reason: StopReason) -> Result<Metadata> {
        let tuning = self.sampler.tuned().map(|tuned| &tuned.tuning);
        let built_in = tuning.filter(|_| self.model.proposal().is_none());
        let report = Report {
            notices: self.notices.clone(),
            proposal: tuning.map(|_| built_in.map_or("custom".into(), |t| t.proposal.to_string())),
            shape: built_in.map(|tuning| tuning.shape),
            scale: tuning.map(|tuning| tuning.scale),
            df: built_in.and_then(|tuning| tuning.freedom).filter(|df| df.is_finite()),
            chains: self.settings.chains().len(),
            draws: self.draws() as usize,
            warmup: Some(self.sampler.warmup_steps()),
            thin: self.state.thin,
            seed: Some(self.settings.seed()),
            shard: Some(self.settings.shard()).filter(|&shard| shard != Shard::WHOLE),
            simd: manychain_kernel::level_name().unwrap_or_default().into(),
            acceptance_rate: self.sampler.acceptance_rate(),
            out: sink.folder().map(Path::to_owned),
            rows_used: self.model.rows_used(),
            divergences: self
                .sampler
                .ensemble()
                .filter(|_| self.is_hamiltonian())
                .map(|chains| chains.divergences()),
            stop_reason: Some(reason),
            seconds: self.state.seconds.with_total(),
            ..Report::default()
        };
        let mut settings = self.settings.stored()?;
        if self.state.extended && !reason.is_unfinished() {
            // Its checks fell elsewhere than a new run's would, so only the count repeats it.
            settings.insert("draws".into(), self.draws().into());
        }
        Ok(Metadata { report, settings, evidence: self.evidence() })
    }

    fn is_hamiltonian(&self) -> bool {
        self.sampler.tuned().is_some_and(|tuned| tuned.tuning.proposal == ProposalKind::Hmc)
    }

    fn draws(&self) -> u64 {
        self.sampler.sampling_steps() / self.state.thin.unwrap_or(1)
    }

    /// As many draws as fill about 2 MB.
    fn draws_per_stretch(&self) -> u64 {
        let values = self.settings.chains().len() * (self.stored.indices.len() + 2);
        ((1 << 18) / values).max(1) as u64
    }

    /// The seconds since the last call.
    fn lap(&mut self) -> f64 {
        let before = std::mem::replace(&mut self.lap, Instant::now());
        (self.lap - before).as_secs_f64()
    }

    fn show(&self, activity: Activity, done: u64, total: Option<u64>) {
        let acceptance_rate = self.sampler.acceptance_rate();
        self.observer.progress(Progress { activity, done, total, acceptance_rate });
    }
}
