//! Running the engine without the GIL, where Python can watch it and stop it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use manychain_engine::{Observer, Progress, Result, with_threads};
use pyo3::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::refused;

/// As a main thread has, since users' Python code runs on these threads.
const STACK_BYTES: usize = 8 << 20;

/// What a command has said so far. Python polls it from another thread.
#[pyclass(frozen, module = "manychain._core")]
#[derive(Default)]
pub struct Control {
    cancelled: AtomicBool,
    news: Mutex<News>,
}

#[derive(Default)]
struct News {
    progress: Option<Progress>,
    notices: Vec<String>,
    folder: Option<PathBuf>,
}

impl Control {
    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Control {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    fn latest(&self) -> Option<(String, u64, Option<u64>, Option<f64>)> {
        let Progress { activity, done, total, acceptance_rate } = self.news().progress?;
        Some((activity.to_string(), done, total, acceptance_rate))
    }

    fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.news().notices)
    }

    fn folder(&self) -> Option<PathBuf> {
        self.news().folder.clone()
    }
}

impl Observer for Control {
    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    fn notice(&self, text: &str) {
        self.news().notices.push(text.into());
    }

    fn started(&self, folder: Option<&Path>, _seed: u64) {
        self.news().folder = folder.map(Path::to_owned);
    }

    fn progress(&self, progress: Progress) {
        self.news().progress = Some(progress);
    }
}

/// Runs `work` without the GIL, on a pool that ends with it. Rayon's global pool would not do: a
/// process that forks, as `multiprocessing` does, would inherit it without its threads, and hang.
pub fn detached<T: Send>(
    py: Python<'_>,
    threads: Option<u64>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    // The engine refuses more, so there is no need to start them.
    let size = threads
        .filter(|&threads| threads <= manychain_engine::MAX_THREADS as u64)
        .unwrap_or(0) as usize;
    // Each thread keeps one Python thread state, so that a callback need not make its own.
    let run = |thread: ThreadBuilder| Python::attach(|py| py.detach(|| thread.run()));
    let outcome = py.detach(|| {
        let builder = ThreadPoolBuilder::new().num_threads(size).stack_size(STACK_BYTES);
        builder.build_scoped(run, |pool| pool.install(|| with_threads(threads, work)))
    });
    outcome.map_err(|error| refused(format!("cannot start threads: {error}")))?.map_err(refused)
}
