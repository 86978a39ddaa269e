//! Many runs in one process, each in its own folder. Running a batch again carries it on.

mod folder;
mod jobs;
mod tables;
mod work;

use std::iter::Enumerate;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::vec::IntoIter;

use serde::{Deserialize, Deserializer, Serialize};

use crate::control::{Activity, Observer, Progress};
use crate::error::refuse;
use crate::{Error, Inputs, Keys, Parcel, Report, Result, Settings};
use folder::BatchFolder;
use jobs::Job;
use work::{advance, finished_report, is_done};

const SHORT_JOB: Duration = Duration::from_secs(2);

/// What became of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobOutcome {
    /// Its name.
    pub job: String,
    /// What became of it.
    pub status: JobStatus,
    /// Why it failed.
    pub error: Option<String>,
    /// Its run's report, if it got as far as one.
    #[serde(flatten, deserialize_with = "report_if_any")]
    pub report: Option<Report>,
}

/// Every field of a report has a default, so one that is absent would be read as empty.
fn report_if_any<'de, D: Deserializer<'de>>(
    fields: D,
) -> std::result::Result<Option<Report>, D::Error> {
    Report::deserialize(fields).map(|report| report.stop_reason.is_some().then_some(report))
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

impl Batch {
    /// The file that a running batch locks, which also marks a folder as a batch's.
    pub const LOCK_FILE: &str = "batch.lock";
    /// The name of its [`table`](Self::table) in that folder.
    pub const TABLE_FILE: &str = "summary.parquet";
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
    OpenBatch::from_file(file, out)?.run(None, max_time, observer)
}

/// A batch that holds its folder, with the jobs that it has yet to run or hand out.
pub struct OpenBatch {
    jobs: Mutex<Enumerate<IntoIter<Job>>>,
    inputs: Inputs,
    folder: BatchFolder,
    began: Instant,
}

/// A job, for whoever runs jobs on other machines.
pub enum Handout {
    /// It is done already, or cannot run.
    Settled(Box<JobOutcome>),
    /// It needs [`run_job`], on a copy of its folder if that exists.
    Pending {
        /// Its name.
        job: String,
        /// Where its run belongs.
        folder: PathBuf,
        /// Its settings and data.
        parcel: Box<Parcel>,
    },
}

impl OpenBatch {
    /// Reads a batch file, and claims `out`.
    pub fn from_file(file: &Path, out: &Path) -> Result<Self> {
        Self::new(Instant::now(), jobs::read(file)?, Inputs::default(), out)
    }

    /// Takes the tables of a batch file, whose data may be held in memory, and claims `out`.
    pub fn from_keys(keys: Keys, inputs: Inputs, out: &Path) -> Result<Self> {
        Self::new(Instant::now(), jobs::expand(keys, Path::new(""), &inputs)?, inputs, out)
    }

    fn new(began: Instant, jobs: Vec<Job>, inputs: Inputs, out: &Path) -> Result<Self> {
        let jobs = Mutex::new(jobs.into_iter().enumerate());
        Ok(Self { jobs, inputs, folder: BatchFolder::claim(out)?, began })
    }

    /// How many jobs have been neither run nor handed out.
    pub fn jobs_left(&self) -> usize {
        self.jobs.lock().expect("taking a job cannot panic").len()
    }

    fn next(&self) -> Option<(usize, Job)> {
        self.jobs.lock().expect("taking a job cannot panic").next()
    }

    /// Runs the jobs as [`batch`] does, but given `threads`, on so many threads of its own.
    pub fn run(
        self,
        threads: Option<NonZeroUsize>,
        max_time: Option<Duration>,
        observer: &dyn Observer,
    ) -> Result<Batch> {
        let (total, stop) = (self.jobs_left(), Stop { observer, began: self.began, max_time });
        let (outcomes, jobs_are_short) = (Mutex::new(Vec::new()), AtomicBool::new(false));
        let cores = threads.map_or_else(rayon::current_num_threads, NonZeroUsize::get);
        let work = |runner: usize| loop {
            // A short job spends much of its time waiting for the disk, so more of them run than
            // there are cores. Long ones would only take more memory.
            while runner >= cores && !jobs_are_short.load(Ordering::Relaxed) && self.jobs_left() > 0
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            let Some((index, job)) = self.next() else { return };
            let started = Instant::now();
            let outcome = attempt(job.name.clone(), || {
                let folder = self.folder.job_folder(&job.name);
                if stop.is_cancelled() {
                    return Settings::new(job.options?).map(|_| None);
                }
                advance(&self.parcel(job)?, &folder, &stop).map(Some)
            });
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
        let spare = if cores > 1 && threads.is_none() { cores.max(12) } else { 0 };
        let runners = (cores + spare).min(total);
        // A pool for each runner: in a shared one, a job that waits for a table could be stacked on
        // the thread that is reading it.
        let pool = |runner| {
            let share = threads.map(|threads| (threads.get() + runner) / runners);
            share
                .map(|share| rayon::ThreadPoolBuilder::new().num_threads(share).build())
                .transpose()
        };
        let pools: Vec<_> = (0..runners)
            .map(|runner| pool(runner).or_else(|error| refuse!("cannot start threads: {error}")))
            .collect::<Result<_>>()?;
        std::thread::scope(|scope| {
            for (runner, pool) in pools.iter().enumerate() {
                scope.spawn(move || match pool {
                    Some(pool) => pool.install(|| work(runner)),
                    None => work(runner),
                });
            }
        });

        let mut outcomes = outcomes.into_inner().expect("recording a job cannot panic");
        outcomes.sort_by_key(|&(index, _)| index);
        self.finish(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
    }

    /// The next job, in the order of the batch file.
    pub fn hand_out(&self) -> Option<Handout> {
        let (_, job) = self.next()?;
        let (name, folder) = (job.name.clone(), self.folder.job_folder(&job.name));
        let mut pending = None;
        let outcome = attempt(name.clone(), || {
            let parcel = self.parcel(job)?;
            let report = finished_report(&parcel, &folder)?;
            if report.is_none() {
                pending = Some(Box::new(parcel.self_contained()?));
            }
            Ok(report)
        });
        Some(match pending {
            Some(parcel) => Handout::Pending { job: name, folder, parcel },
            None => Handout::Settled(outcome.into()),
        })
    }

    /// Writes the table of all jobs' outcomes, and frees the folder.
    pub fn finish(self, mut jobs: Vec<JobOutcome>) -> Result<Batch> {
        for JobOutcome { job, report, .. } in &mut jobs {
            report.iter_mut().for_each(|report| report.out = Some(self.folder.job_folder(job)));
        }
        let table = self.folder.write_table(&jobs)?;
        Ok(Batch { table, jobs, seconds: self.began.elapsed().as_secs_f64() })
    }

    /// A job's settings, with its own rows of its tables.
    fn parcel(&self, job: Job) -> Result<Parcel> {
        let options = Settings::new(job.options?)?.options().clone();
        let mut inputs = self.inputs.texts_of(&options);
        for table in &job.tables {
            let subset = options.subset.as_deref();
            inputs.hold_rows(&table.path, subset, table.rows(subset)?);
        }
        Ok(Parcel { options, inputs })
    }
}

/// Runs a job that was handed out, into `folder`, or carries on with the run that is there.
/// After `max_time` it stops, unfinished.
pub fn run_job(
    job: String,
    parcel: &Parcel,
    folder: &Path,
    max_time: Option<Duration>,
) -> JobOutcome {
    let stop = Stop { observer: &(), began: Instant::now(), max_time };
    attempt(job, || (!stop.is_cancelled()).then(|| advance(parcel, folder, &stop)).transpose())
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

fn attempt(job: String, work: impl FnOnce() -> Result<Option<Report>>) -> JobOutcome {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::Refused("this job met a bug in manychain; please report it".into()))
    });
    let (status, error, report) = match result {
        Ok(Some(report)) if is_done(&report) => (JobStatus::Done, None, Some(report)),
        Ok(report) => (JobStatus::Unfinished, None, report),
        Err(error) => (JobStatus::Failed, Some(error.to_string()), None),
    };
    JobOutcome { job, status, error, report }
}
