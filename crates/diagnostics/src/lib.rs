//! R-hat, ESS, MCSE, quantiles and the verdict, from plain slices.
//!
//! The figures follow Vehtari et al. (2021), doi:10.1214/20-BA1221, as R's `posterior` computes
//! them. Every sum has a fixed order and no step rounds by CPU, so they are the same bits on any
//! vector level. `docs/diagnostics.md` has the formulas and the verdict's rules.
//!
//! ```
//! use manychain_diagnostics::{Criteria, Draws, Quantity, Role, Verdict, judge, summarize};
//!
//! // Two chains that climb side by side and never settle.
//! let values: Vec<f64> = (0..200).map(f64::from).collect();
//! let summary = summarize(Draws::new(&values, 2), None);
//! assert_eq!(summary.q50, Some(99.5));
//!
//! let mu = Quantity { name: "mu", role: Role::Parameter, summary: &summary };
//! assert_eq!(judge(&[mu], &Criteria::default()).verdict, Verdict::NotConverged);
//! ```

mod autocovariance;
mod draws;
mod drift;
mod ess;
mod fft;
mod histogram;
mod indicator;
mod interval;
mod moments;
mod nested;
mod normal_scores;
mod ranks;
mod rare;
mod series;
mod sorted;
mod stragglers;
mod summary;
mod tails;
mod verdict;
mod warnings;

pub use draws::Draws;
pub use interval::Interval;
pub use summary::{
    BYTES_PER_VALUE, Findings, Summary, Workspace, autocorrelation_time, ess_mean, split_rhat,
    summarize,
};
pub use verdict::{Criteria, Judgement, MAX_RHAT, Quantity, Role, Verdict, judge};
pub use warnings::withdraw_run_longer;

/// Below this many draws, work is not worth sharing between threads.
const LEAST_SHARED: usize = 1 << 15;

/// Runs two jobs on so many `draws`, side by side if they are long and a thread is idle.
fn both<A: Send, B: Send>(
    draws: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if draws < LEAST_SHARED { (first(), second()) } else { rayon::join(first, second) }
}

/// Runs an `#[inline(always)]` closure, compiled for the vector level in use.
#[inline(always)]
fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    manychain_kernel::dispatch!(manychain_kernel::level(), _simd => work())
}
