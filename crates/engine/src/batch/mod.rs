//! Many runs in one process, each in its own folder. Running a batch again carries it on.

mod folder;
mod jobs;
mod tables;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use manychain_store::{RunFolder, StoreError};
use serde::{Deserialize, Serialize};

use crate::checkpoint::Metadata;
use crate::control::{Activity, Observer, Progress};
use crate::error::refuse;
use crate::settings::DEFAULT_ESS;
use crate::{Error, Model, Options, Report, Result, Resume, Settings, resume, sample};
use folder::BatchFolder;
use jobs::Job;

const SHORT_JOB: Duration = Duration::from_secs(2);

/// What became of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum JobStatus {
    /// It ran to its end, now or before. Its report has the verdict.
    Done,
    /// It was stopped or never reached, and running the batch again will carry it on.
    Unfinished,
    /// It has an error.
    Failed,
}

/// One job's result.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JobOutcome {
    /// Its name.
    pub job: String,
    /// What became of it.
    pub status: JobStatus,
    /// Why it failed.
    pub error: Option<String>,
    /// Its run's report, if it got as far as one.
    #[serde(flatten)]
    pub report: Option<Report>,
}

/// The outcome of a batch.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Batch {
    /// In the order of the batch file.
    pub jobs: Vec<JobOutcome>,
    /// The Parquet table of every job's summary, verdict or error.
    pub table: PathBuf,
    /// Wall time.
    pub seconds: f64,
}

/// Runs the jobs of a batch file into `out`, on rayon's global pool.
///
/// A job that fails does not stop the rest. Jobs that `out` holds already are skipped if they are
/// done, and resumed if not. After `max_time`, the batch stops as if it had been cancelled.
pub fn batch(
    file: &Path,
    out: &Path,
    max_time: Option<Duration>,
    observer: &dyn Observer,
) -> Result<Batch> {
    let began = Instant::now();
    let jobs = jobs::read(file)?;
    let folder = BatchFolder::claim(out)?;
    let (total, stop) = (jobs.len(), Stop { observer, began, max_time });
    let (queue, outcomes) = (Mutex::new(jobs.into_iter().enumerate()), Mutex::new(Vec::new()));
    let (cores, jobs_are_short) = (rayon::current_num_threads(), AtomicBool::new(false));
    let queue = || queue.lock().expect("taking a job cannot panic");
    let work = |runner: usize| loop {
        // A short job spends much of its time waiting for the disk, so more of them run than there
        // are cores. Long ones would only take more memory.
        while runner >= cores && !jobs_are_short.load(Ordering::Relaxed) && queue().len() > 0 {
            std::thread::sleep(Duration::from_millis(10));
        }
        let Some((index, job)) = queue().next() else { return };
        let started = Instant::now();
        let outcome = attempt(job, &folder, &stop);
        jobs_are_short.store(started.elapsed() < SHORT_JOB, Ordering::Relaxed);
        let mut outcomes = outcomes.lock().expect("recording a job cannot panic");
        outcomes.push((index, outcome));
        let (done, total) = (outcomes.len() as u64, Some(total as u64));
        observer.progress(Progress {
            activity: Activity::Jobs,
            done,
            total,
            acceptance_rate: None,
        });
    };
    let runners = (cores + if cores > 1 { cores.max(12) } else { 0 }).min(total);
    std::thread::scope(|scope| {
        (0..runners).for_each(|runner| drop(scope.spawn(move || work(runner))))
    });

    let mut outcomes = outcomes.into_inner().expect("recording a job cannot panic");
    outcomes.sort_by_key(|&(index, _)| index);
    let jobs: Vec<_> = outcomes.into_iter().map(|(_, outcome)| outcome).collect();
    Ok(Batch { table: folder.write_table(&jobs)?, jobs, seconds: began.elapsed().as_secs_f64() })
}

/// Passes on only the request to stop: a job's notices go in its report.
struct Stop<'a> {
    observer: &'a dyn Observer,
    began: Instant,
    max_time: Option<Duration>,
}

impl Observer for Stop<'_> {
    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
            || self.max_time.is_some_and(|limit| self.began.elapsed() >= limit)
    }
}

fn attempt(job: Job, batch: &BatchFolder, stop: &Stop) -> JobOutcome {
    let name = job.name.clone();
    let result = catch_unwind(AssertUnwindSafe(|| run_job(job, &batch.job_folder(&name), stop)));
    let result = result.unwrap_or_else(|_| {
        Err(Error::Refused("this job met a bug in manychain; please report it".into()))
    });
    let (status, error, report) = match result {
        Ok(Some(report)) if is_done(&report) => (JobStatus::Done, None, Some(report)),
        Ok(report) => (JobStatus::Unfinished, None, report),
        Err(error) => (JobStatus::Failed, Some(error.to_string()), None),
    };
    JobOutcome { job: name, status, error, report }
}

fn is_done(report: &Report) -> bool {
    report.stop_reason.is_some_and(|reason| !reason.is_unfinished())
}

fn run_job(job: Job, folder: &Path, stop: &Stop) -> Result<Option<Report>> {
    let settings = Settings::new(Options { out: Some(folder.to_owned()), ..job.options? })?;
    if stop.is_cancelled() {
        return Ok(None);
    }
    let existing = match RunFolder::open(folder) {
        Err(StoreError::NoRun { .. }) => None,
        opened => Some(opened?),
    };
    let shard = existing.as_ref().map(|run| &run.shards()[0]);
    let metadata = shard.and_then(|shard| Metadata::deserialize(shard.metadata.as_ref()?).ok());
    let metadata = metadata.map(|mut metadata| {
        metadata.report.out = Some(folder.to_owned());
        metadata
    });

    let Options { draws, ess, model: program, data, max_time, subset, .. } =
        settings.options().clone();
    let read = |path: &Path| {
        let table = job.tables.iter().find(|table| table.path == path);
        table.expect("every table of a job is listed").rows(subset.as_deref())
    };
    let model = Model::load_with(&settings, &read)?;
    let Some(shard) = shard else { return Ok(Some(sample(&model, &settings, stop)?.report)) };

    if shard.layout.identity != settings.for_model(&model)?.identity(&model)? {
        refuse!(
            "{} holds this job with other settings or data; delete that folder to run it afresh, \
             or rename the job",
            folder.display()
        );
    }
    // Only a length that the batch file has changed is an extension.
    let stored = shard.metadata.as_ref().map_or(&shard.layout.settings, |json| &json["settings"]);
    let has_same_length = stored["draws"].as_u64() == draws && stored["ess"].as_u64() == ess;
    let has_same_summary = (stored["no-summary"] == true) != settings.wants_summary();
    let mut request = Resume {
        model: program,
        data,
        max_time,
        no_summary: Some(!settings.wants_summary()),
        ..Resume::default()
    };
    if !has_same_length {
        (request.draws, request.ess) = (draws, ess.or(draws.is_none().then_some(DEFAULT_ESS)));
    }
    match metadata.map(|metadata| metadata.report).filter(is_done) {
        Some(report) if has_same_length && has_same_summary => Ok(Some(report)),
        _ => Ok(Some(resume(folder, &request, Some(&model), stop)?.report)),
    }
}
