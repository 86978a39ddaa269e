//! Where draws go: a folder, through a thread of its own so that writing overlaps sampling, or memory.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use manychain_sampler::Recorded;
use manychain_store::{self as store, ColumnSpec, DrawSet, Phase, ShardWriter, StoreError};

use crate::Result;

/// How many jobs may wait for the writer before the sampler waits in turn.
const QUEUE: usize = 2;

type Job = Box<dyn FnOnce(&mut ShardWriter) -> store::Result<()> + Send>;

pub(crate) enum Sink {
    Folder(Writer),
    /// Warm-up is not kept.
    Memory(DrawSet),
}

impl Sink {
    pub fn memory(columns: Vec<ColumnSpec>, chain_numbers: Vec<usize>) -> Result<Self> {
        let empty = vec![Vec::new(); columns.len()];
        Ok(Self::Memory(DrawSet::from_columns(columns, chain_numbers, empty)?))
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(writer) => Some(&writer.folder),
            Self::Memory(_) => None,
        }
    }

    /// Changes the columns, which it can only before the first draw.
    pub fn set_columns(&mut self, columns: Vec<ColumnSpec>) -> Result<()> {
        match self {
            Self::Folder(writer) => writer.submit(|shard| shard.set_columns(columns)),
            Self::Memory(draws) => {
                *self = Self::memory(columns, draws.chain_numbers().to_vec())?;
                Ok(())
            }
        }
    }

    pub fn append(&mut self, phase: Phase, recorded: Recorded) -> Result<()> {
        match self {
            _ if recorded.draws == 0 => Ok(()),
            Self::Folder(writer) => writer.submit(move |shard| {
                shard.append(phase, &recorded.columns.iter().map(Vec::as_slice).collect::<Vec<_>>())
            }),
            Self::Memory(draws) if phase == Phase::Draws => Ok(draws.append(&recorded.columns)?),
            Self::Memory(_) => Ok(()),
        }
    }

    /// Returns once all that was queued is written.
    pub fn wait(&mut self) -> Result<()> {
        match self {
            Self::Folder(writer) => writer.call(|_| Ok(())),
            Self::Memory(_) => Ok(()),
        }
    }

    /// Calls `read` on all the draws appended so far, which a folder must have committed.
    pub fn with_draws<T>(&mut self, read: impl FnOnce(&DrawSet) -> Result<T>) -> Result<T> {
        match self {
            Self::Folder(writer) => read(&writer.call(|shard| shard.draw_set())?),
            Self::Memory(draws) => read(draws),
        }
    }
}

/// A shard's writer on its own thread. The first failure ends it, and the next call reports that.
pub(crate) struct Writer {
    folder: PathBuf,
    running: Option<(SyncSender<Job>, JoinHandle<store::Result<()>>)>,
}

impl Writer {
    pub fn spawn(mut shard: ShardWriter) -> Self {
        let folder = shard.folder().to_owned();
        let (jobs, queue) = sync_channel::<Job>(QUEUE);
        let thread =
            std::thread::spawn(move || queue.into_iter().try_for_each(|job| job(&mut shard)));
        Self { folder, running: Some((jobs, thread)) }
    }

    /// Queues a job.
    pub fn submit(
        &mut self,
        job: impl FnOnce(&mut ShardWriter) -> store::Result<()> + Send + 'static,
    ) -> Result<()> {
        match &self.running {
            Some((jobs, _)) if jobs.send(Box::new(job)).is_ok() => Ok(()),
            _ => Err(self.failure()),
        }
    }

    /// Runs a job after all that are queued, and returns its result.
    pub fn call<T: Send + 'static>(
        &mut self,
        job: impl FnOnce(&mut ShardWriter) -> store::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = sync_channel(1);
        self.submit(move |shard| job(shard).map(|value| drop(reply.send(value))))?;
        answer.recv().map_err(|_| self.failure())
    }

    fn failure(&mut self) -> crate::Error {
        let stopped = StoreError::Invalid(format!("writing to {} failed", self.folder.display()));
        self.stop().err().unwrap_or(stopped).into()
    }

    fn stop(&mut self) -> store::Result<()> {
        let Some((jobs, thread)) = self.running.take() else { return Ok(()) };
        drop(jobs);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Waits for the thread, so that the shard's lock is free once a run has returned.
impl Drop for Writer {
    fn drop(&mut self) {
        drop(self.stop());
    }
}
