//! When a run without a fixed length is checked, and when it stops.
//!
//! Checks fall at draw counts that depend on the draws alone, so every run of one seed stops at
//! the same draw.

use manychain_diagnostics::{Judgement, MAX_RHAT, Verdict};
use serde::{Deserialize, Serialize};

use crate::StopReason;

const FEWEST_DRAWS: f64 = 100.0;
const LATEST_FIRST_CHECK: f64 = 500.0;

/// The cap on a run's rows: 100,000 draws of 256 chains.
const MOST_ROWS: u64 = 25_600_000;

/// A run whose chains drift goes on until their start's bias should be so many standard errors.
const HARMLESS_BIAS: f64 = 1.5;

/// Above this R-hat a chain has yet to cross the posterior, so nothing shows that it is only slow.
const UNCROSSED_RHAT: f64 = 1.5;

/// What a run must reach.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    pub chains: usize,
    pub ess: f64,
    /// Draws per chain without which it cannot pass, whatever the diagnostics say.
    pub least_draws: u64,
}

impl Goal {
    /// The cap on draws per chain, which leaves room for a large ESS or very many chains.
    pub fn most_draws(self) -> u64 {
        let for_ess = (20.0 * self.ess / self.chains as f64) as u64;
        (MOST_ROWS / self.chains as u64).max(10_000).max(for_ess).min(i32::MAX as u64)
    }
}

/// The next check, and what the last one found.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stopping {
    /// In draws per chain.
    pub next_check: u64,
    /// The draws and the shortfall at the last check.
    last: Option<(u64, f64)>,
    /// How many checks in a row have found no progress.
    stalls: u32,
}

impl Stopping {
    /// First checks where a run with this autocorrelation time, in draws, should just pass:
    /// R-hat^2 is near 1 + 2 (time - 1) / draws, and the ESS near chains x draws / time.
    pub fn new(goal: Goal, time: Option<f64>, draws_so_far: u64) -> Self {
        let time = time.unwrap_or(1.0);
        let for_rhat = 2.0 * (time - 1.0) / (MAX_RHAT * MAX_RHAT - 1.0);
        let expected = 1.3 * for_rhat.max(goal.ess * time / goal.chains as f64);
        // A long time may mean chains that never meet, which an early check finds out cheaply.
        let expected = expected.min(LATEST_FIRST_CHECK.max(goal.ess / goal.chains as f64));
        let feasible = Some(goal.least_draws).filter(|&draws| draws <= goal.most_draws());
        let first = (expected.max(FEWEST_DRAWS) as u64).max(feasible.unwrap_or(0));
        let next_check = if draws_so_far > 0 { draws_so_far } else { first.min(goal.most_draws()) };
        Self { next_check, last: None, stalls: 0 }
    }

    /// Given the judgement at `next_check`, the check to run on to, or the reason to stop.
    pub fn after(self, goal: Goal, judgement: &Judgement) -> Result<Self, StopReason> {
        let draws = self.next_check;
        match judgement.verdict {
            Verdict::Invalid => return Err(StopReason::Invalid),
            Verdict::Converged if draws >= goal.least_draws => return Err(StopReason::Converged),
            _ => {}
        }
        let most = goal.most_draws();
        if goal.least_draws > most {
            return Err(StopReason::MaxDraws);
        }
        if let Some(bias) = judgement.start_bias {
            // The bias falls as 1 / draws, and the standard error as the root of that.
            let excess = bias / HARMLESS_BIAS;
            let next_check = (draws as f64 * excess * excess) as u64;
            let next = Self { next_check, last: None, stalls: 0 };
            return if next_check <= most { Ok(next) } else { Err(StopReason::MaxDraws) };
        }
        // The factor by which a stationary run must grow to pass.
        let rhat = judgement.worst_rhat.unwrap_or(f64::INFINITY);
        let shortfall = ((rhat * rhat - 1.0) / (MAX_RHAT * MAX_RHAT - 1.0))
            .max(judgement.least_ess.map_or(0.0, |ess| goal.ess / ess))
            .max(goal.least_draws as f64 / draws as f64);

        // It should fall as 1 / draws. Falling slower than the fourth root of that is no progress.
        let stalled = self.last.is_some_and(|(last_draws, last_shortfall)| {
            let barely = last_shortfall * (last_draws as f64 / draws as f64).sqrt().sqrt();
            shortfall >= barely && (shortfall > 2.0 || judgement.chains_disagree)
        }) || (shortfall <= 1.0 && judgement.chains_disagree);
        let stalls = if stalled { self.stalls + 1 } else { 0 };
        let hopeless =
            draws >= 1000 && shortfall.is_finite() && draws as f64 * shortfall > 10.0 * most as f64;
        let patience = if shortfall > 50.0 {
            1
        } else if shortfall > 5.0 {
            2
        } else {
            4
        };
        let is_capped = draws >= most || hopeless;
        if stalls >= patience || (is_capped && (stalled || rhat > UNCROSSED_RHAT)) {
            Err(StopReason::NoProgress)
        } else if is_capped {
            Err(StopReason::MaxDraws)
        } else {
            // With no shortfall, it is a single chain that failed.
            let growth = if shortfall <= 1.0 { 2.0 } else { (1.2 * shortfall).clamp(1.25, 4.0) };
            let next_check = ((draws as f64 * growth).ceil() as u64).min(most);
            Ok(Self { next_check, last: Some((draws, shortfall)), stalls })
        }
    }
}

/// The thinning of a run that was given none: half the autocorrelation time of a slow chain, so
/// that little is lost and a few hundred draws pass.
pub(crate) fn thinning(time: Option<f64>) -> u64 {
    time.filter(|&time| time >= 6.0).map_or(1, |time| (time / 2.0) as u64)
}
