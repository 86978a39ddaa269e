//! A batch's folder: its lock, its jobs' folders and its table.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use manychain_store::{Cells, TableColumn, write_table};
use twox_hash::XxHash3_128;

use super::{Batch, JobOutcome};
use crate::config::in_file;
use crate::error::refuse;
use crate::report::summary_table;
use crate::{Report, Result};

const LONGEST_NAME: usize = 100;

pub struct BatchFolder {
    path: PathBuf,
    _lock: File,
}

impl BatchFolder {
    /// Takes a new or empty folder, or a batch's that no other process is running.
    pub fn claim(path: &Path) -> Result<Self> {
        let failed = |error: std::io::Error| in_file(path, error);
        fs::create_dir_all(path).map_err(failed)?;
        if fs::read_dir(path).map_err(failed)?.next().is_some()
            && !path.join(Batch::LOCK_FILE).exists()
        {
            refuse!(
                "{} holds something other than a batch; give `--out` a new folder",
                path.display()
            );
        }
        let lock = File::options()
            .create(true)
            .append(true)
            .open(path.join(Batch::LOCK_FILE))
            .map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                refuse!(
                    "another process is running the batch in {}; wait for it, or stop it",
                    path.display()
                )
            }
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    /// Names come from users' data, so only harmless characters reach the path. A name that had
    /// to change gets a hash, which keeps it apart from the others.
    pub fn job_folder(&self, name: &str) -> PathBuf {
        let harmless =
            |c: char| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '_' };
        let plain: String = name.chars().take(LONGEST_NAME).map(harmless).collect();
        let folder = match plain.trim_matches('.') {
            plain if plain == name && !name.is_empty() => plain.to_owned(),
            plain => format!("{plain}-{:012x}", XxHash3_128::oneshot(name.as_bytes()) >> 80),
        };
        self.path.join("jobs").join(folder)
    }

    /// One row for each parameter of each job, or one for a job that has no summary.
    pub fn write_table(&self, jobs: &[JobOutcome]) -> Result<PathBuf> {
        let mut rows = Vec::new();
        for job in jobs {
            let parameters = job.report.as_ref().map_or(&[][..], |report| &report.parameters);
            rows.extend(parameters.iter().map(|parameter| (job, Some(parameter))));
            rows.extend(parameters.is_empty().then_some((job, None)));
        }
        let reports = || rows.iter().map(|(job, _)| job.report.as_ref());
        let of_job = |name, value: fn(&JobOutcome) -> Option<String>| {
            TableColumn::new(name, Cells::Text(rows.iter().map(|(job, _)| value(job)).collect()))
        };
        let text = |name, value: fn(&Report) -> Option<String>| {
            TableColumn::new(name, Cells::Text(reports().map(|report| value(report?)).collect()))
        };
        let integer = |name, value: fn(&Report) -> Option<u64>| {
            let cells = reports().map(|report| i64::try_from(value(report?)?).ok());
            TableColumn::new(name, Cells::Integer(cells.collect()))
        };
        let float = |name, value: fn(&Report) -> Option<f64>| {
            TableColumn::new(name, Cells::Float(reports().map(|report| value(report?)).collect()))
        };
        let mut columns = vec![
            of_job("job", |job| Some(job.job.clone())),
            of_job("status", |job| Some(job.status.to_string())),
            text("verdict", |report| Some(serde_json::json!(report.verdict).as_str()?.to_owned())),
            of_job("error", |job| job.error.clone()),
        ];
        columns.extend(summary_table(&rows.iter().map(|&(_, row)| row).collect::<Vec<_>>()));
        columns.extend([
            text("warnings", |report| lines(&report.warnings)),
            text("notices", |report| lines(&report.notices)),
            text("proposal", |report| report.proposal.clone()),
            integer("chains", |report| Some(report.chains as u64)),
            integer("draws", |report| Some(report.draws as u64)),
            integer("thin", |report| report.thin),
            integer("seed", |report| report.seed),
            integer("rows_used", |report| report.rows_used.map(|rows| rows as u64)),
            float("acceptance_rate", |report| report.acceptance_rate),
            float("seconds", |report| Some(report.seconds.total)),
            text("out", |report| report.out.as_ref().map(|out| out.display().to_string())),
        ]);
        let path = self.path.join(Batch::TABLE_FILE);
        write_table(&path, &columns)?;
        Ok(path)
    }
}

fn lines(texts: &[String]) -> Option<String> {
    (!texts.is_empty()).then(|| texts.join("\n"))
}
