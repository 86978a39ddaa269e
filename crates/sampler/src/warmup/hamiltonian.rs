//! The stages in which Hamiltonian pilots climb to the posterior and learn its metric.

use super::PILOTS;
use super::schedule::Schedule;
use super::stage::{Next, Stage, Task};
use super::trace::Trace;
use crate::{Length, Plan, ProposalKind, Tuning};

const FIRST_STEPS: u64 = 30;

/// Short windows give the metric many refits while it is still far off.
const SETTLE_STEPS: u64 = 10;
const PATIENT_WINDOWS: usize = 10;
const MOST_WINDOWS: usize = 30;

const FIRST_WINDOW: u64 = 20;
const LAST_WINDOW: u64 = 160;

/// The split R-hat below which a window has mixed.
const MIXED_RHAT: f64 = 1.2;

/// A metric that changes a length by more than this has not settled.
const LARGE_CHANGE: f64 = 2.0;

impl Schedule {
    /// Single leapfrog steps, each chain with a step size of its own.
    pub(super) fn first_climb(&self) -> Stage {
        let tuning = Tuning { length: Some(Length::UpTo(1)), ..self.best.clone() };
        Stage::new(
            Task::Settle { windows: 0, levels: Vec::new() },
            tuning,
            FIRST_STEPS.min(self.budget / 6),
        )
    }

    /// Refits the metric, and restarts the chains that have come to rest far below the others.
    /// `earlier` holds each chain's mean log density in the window before.
    pub(super) fn after_settling(
        &mut self,
        trace: &Trace,
        (windows, earlier): (usize, &[f64]),
        scales: Vec<f64>,
    ) -> Next {
        let dimension = self.best.fit.centre.len() as f64;
        let levels = trace.levels();
        let (lagging, leading): (Vec<_>, Vec<_>) =
            (0..PILOTS).partition(|&chain| lags(&levels, chain, dimension));
        let levels: Vec<f64> = levels.into_iter().map(|(level, _)| level).collect();
        let (mut restarts, mut keep_scales, mut settled) = (Vec::new(), true, false);
        self.best.scale = median(scales);
        if windows > 0 {
            let change = self.refit_metric(trace, &leading);
            if change > LARGE_CHANGE {
                (self.best.scale, keep_scales) = (0.5 / dimension.sqrt().sqrt(), false);
            }
            let middle =
                |levels: &[f64]| median(leading.iter().map(|&chain| levels[chain]).collect());
            let calm = (middle(&levels) - middle(earlier)).abs() < 1.0 + dimension.sqrt() / 4.0;
            let impatient = windows > PATIENT_WINDOWS;
            let has_stopped =
                |chain: usize| levels[chain] - earlier[chain] < 3.0 + dimension.sqrt();
            let stuck = lagging.iter().filter(|&&chain| impatient || (calm && has_stopped(chain)));
            restarts = stuck.copied().zip(leading.iter().copied().cycle()).collect();
            settled = calm && lagging.is_empty() && (impatient || change < LARGE_CHANGE);
        }
        let length = SETTLE_STEPS.min(self.budget / 6);
        if settled || windows >= MOST_WINDOWS || self.steps + length > self.budget / 2 {
            self.window = FIRST_WINDOW;
            self.fit_length(trace);
            return Next::Stage { stage: self.adapt(), keep_scales: false, restarts };
        }
        let tuning = Tuning { length: Some(Length::UpTo(8)), ..self.best.clone() };
        let stage = Stage::new(Task::Settle { windows: windows + 1, levels }, tuning, length);
        Next::Stage { stage, keep_scales, restarts }
    }

    /// Refits the metric and the length, and doubles the window until both have settled.
    pub(super) fn after_adapting(&mut self, plan: &Plan, stage: &Stage) -> Next {
        let dimension = self.best.fit.centre.len();
        self.best.scale = stage.tuned_scale();
        let change = self.refit_metric(&stage.trace, &Vec::from_iter(0..PILOTS));
        self.fit_length(&stage.trace);
        let noise = (dimension as f64 / (8 * self.window) as f64).sqrt();
        let mixed = change < 1.5 + noise && stage.trace.worst_rhat() < MIXED_RHAT;
        if !mixed && self.window < LAST_WINDOW && self.learning_room() >= 2 * self.window {
            self.window *= 2;
            return self.adapt().into();
        }
        self.mixed = mixed;
        if plan.kind() == ProposalKind::Mala {
            let scale = ProposalKind::Mala.ideal_scale(dimension).min(1.5 * self.best.scale);
            self.best =
                Tuning { proposal: ProposalKind::Mala, scale, length: None, ..self.best.clone() };
        }
        self.learnt = true;
        self.tune(plan).into()
    }

    /// Early windows have a lower cap on the length, since their step size may be far too small.
    fn adapt(&self) -> Stage {
        let mut tuning = self.best.clone();
        if let Some(Length::Lasting { most, .. }) = &mut tuning.length {
            *most = (u64::from(Length::MOST) * self.window / LAST_WINDOW) as u32;
        }
        let task = Task::Adapt { log_scale_sum: 0.0 };
        Stage::new(task, tuning, self.window.min(self.learning_room()).max(1))
    }

    /// Returns the largest factor by which a length changed.
    fn refit_metric(&mut self, trace: &Trace, chains: &[usize]) -> f64 {
        if !self.best.shape.is_learnt() {
            return 1.0;
        }
        let Some((fit, change)) = trace.fit_metric(&self.best.fit, chains) else {
            return f64::INFINITY;
        };
        self.best.fit = fit;
        change
    }

    fn fit_length(&mut self, trace: &Trace) {
        let spread = trace.widest_spread(&self.best.fit);
        let floor = if self.best.shape.is_learnt() { 1.0 } else { 0.0 };
        self.best.length = Some(Length::for_spread(spread.max(floor)));
    }
}

/// Whether a chain is far below the best in density and, as far as is known, in mass too. Density
/// alone would wipe out the wider of two equally heavy modes.
fn lags(levels: &[(f64, Option<f64>)], chain: usize, dimension: f64) -> bool {
    let known = levels.iter().filter_map(|&(level, volume)| Some((level, level + volume?)));
    let Some((best_level, best_mass)) = known.max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return false;
    };
    let ((level, volume), gap) = (levels[chain], 20.0 + dimension / 2.0);
    level < best_level - gap && volume.is_none_or(|volume| level + volume < best_mass - gap)
}

pub(super) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
