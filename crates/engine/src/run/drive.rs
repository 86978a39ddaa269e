//! Making a run's steps, in stretches, with its commits and its checks between them.

use std::time::{Duration, Instant};

use manychain_store::{DrawSet, Phase};

use super::Run;
use crate::assess::Assessment;
use crate::checkpoint::Checkpoint;
use crate::control::{Activity, Progress};
use crate::pace::Pace;
use crate::sink::Sink;
use crate::stopping::{Goal, Stopping, thinning};
use crate::{Result, StopReason, capacity};

impl Run<'_> {
    /// Returns with everything committed, and with the last stopping check if it is of all draws.
    pub(super) fn advance(&mut self, sink: &mut Sink) -> Result<(StopReason, Option<Assessment>)> {
        if let Some(reason) = self.warm_up(sink)? {
            return Ok((reason, None));
        }
        let time = self.sampler.tuned().and_then(|tuned| tuned.autocorrelation_time);
        let evidence = self.evidence();
        if evidence.hamiltonian && !self.stored.trajectories {
            self.stored.trajectories = true;
            sink.set_columns(self.stored.specs())?;
        }
        // The check for funnels needs each trajectory's own acceptance probability.
        let automatic =
            if evidence.hamiltonian || evidence.cannot_pass() { 1 } else { thinning(time) };
        let thin = *self.state.thin.get_or_insert(self.settings.thin().unwrap_or(automatic));
        if let Some(draws) = self.settings.options().draws {
            return Ok((self.sample_until(draws, sink)?.unwrap_or(StopReason::Draws), None));
        }

        // The least length is in draws, so it is known only with the thinning.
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

    pub(super) fn commit(&mut self, sink: &mut Sink) -> Result<()> {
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

    pub(super) fn assess(&mut self, sink: &mut Sink) -> Result<Assessment> {
        self.show(Activity::Checking, self.sampler.sampling_steps(), None);
        let (evidence, settings) = (self.evidence(), self.settings);
        let assess = |draws: &DrawSet| {
            let questions = &settings.options().questions;
            Assessment::of(
                draws,
                Some(&evidence),
                questions,
                settings.ess_goal(),
                settings.memory(),
            )
        };
        let assessment = sink.with_draws(assess)?;
        self.state.seconds.summary += self.lap();
        Ok(assessment)
    }

    /// As many draws as fill about 1 MB.
    fn draws_per_stretch(&self) -> u64 {
        let values = self.settings.chains().len() * (self.stored.indices.len() + 2);
        ((1 << 17) / values).max(1) as u64
    }

    fn show(&self, activity: Activity, done: u64, total: Option<u64>) {
        let acceptance_rate = self.sampler.acceptance_rate();
        self.observer.progress(Progress { activity, done, total, acceptance_rate });
    }
}
