//! Watching a command, and stopping it.

use std::path::Path;

use crate::error::refuse;
use crate::{Error, Result};

/// What a run is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Activity {
    /// Steps before the first kept one.
    #[strum(serialize = "warm-up")]
    Warmup,
    /// Kept steps.
    Sampling,
    /// Diagnostics.
    Checking,
    /// The cells of a sweep.
    Cells,
    /// The jobs of a batch.
    Jobs,
}

/// How far an activity has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// What is being done.
    pub activity: Activity,
    /// Steps of each chain, cells or jobs so far.
    pub done: u64,
    /// The count at which it ends or is next checked, if that is known.
    pub total: Option<u64>,
    /// The share of steps since warm-up that moved.
    pub acceptance_rate: Option<f64>,
}

/// The caller's view of a running command. `&()` sees nothing and never stops it.
pub trait Observer: Sync {
    /// Polled about ten times a second. Once true, the run saves its state and returns.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Something was dropped, skipped or assumed. The report repeats it.
    fn notice(&self, _text: &str) {}

    /// The chains are about to move. `folder` is `None` for draws kept in memory.
    fn started(&self, _folder: Option<&Path>, _seed: u64) {}

    /// More steps are done.
    fn progress(&self, _progress: Progress) {}
}

impl Observer for () {}

/// Runs `work` on that many threads, or on the current pool.
pub fn with_threads<T: Send>(
    threads: Option<u64>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    match threads.map(|threads| threads as usize) {
        Some(threads) if !(1..=MAX_THREADS).contains(&threads) => {
            refuse!("`--threads` is {threads}, but must be from 1 to {MAX_THREADS}")
        }
        Some(threads) if threads != rayon::current_num_threads() => {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            pool.map_err(|error| Error::Refused(format!("cannot start threads: {error}")))?
                .install(work)
        }
        _ => work(),
    }
}

/// The most threads that a command may be given.
pub const MAX_THREADS: usize = 4096;
