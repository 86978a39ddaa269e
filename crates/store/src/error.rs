//! What can go wrong, with the file at fault and the remedy.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use parquet::errors::ParquetError;

use crate::{FORMAT_VERSION, Shard};

/// The result of an operation on stored draws.
pub type Result<T> = std::result::Result<T, StoreError>;

/// A failure to write or read draws. Each message is complete and meant for the user.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The operating system refused.
    #[error("cannot {action} {path}: {cause}{}", remedy(cause.kind()))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },

    /// A later version of manychain wrote this file.
    #[error(
        "{path} has format version {found}, but this manychain reads only up to version \
         {FORMAT_VERSION}; upgrade manychain"
    )]
    NewerFormat { path: PathBuf, found: u64 },

    /// The folder for a new run holds something else.
    #[error("{folder} already holds {entry}; give `--out` a new or empty folder")]
    NotEmpty { folder: PathBuf, entry: PathBuf },

    /// The folder for a new run holds another run.
    #[error(
        "{folder} already holds a different run (another model, data, seed, setting or number of \
         shards); give `--out` a new or empty folder"
    )]
    OtherRun { folder: PathBuf },

    /// The folder for a new run holds this very shard.
    #[error(
        "{folder} already holds {}; continue it with `manychain resume {folder}{}`, or give \
         `--out` a new folder",
        subject(*shard), flag(*shard)
    )]
    AlreadyStarted { folder: PathBuf, shard: Shard },

    /// Another process holds the shard's lock.
    #[error(
        "another process is writing {} in {folder}; wait for it to end, or stop it",
        subject(*shard)
    )]
    Locked { folder: PathBuf, shard: Shard },

    /// The folder holds no run.
    #[error("{folder} holds no run; give the folder that `manychain sample` wrote")]
    NoRun { folder: PathBuf },

    /// The folder does not hold the shard asked for.
    #[error(
        "{folder} does not hold shard {shard}; start it with `manychain sample`, or copy its \
         folder into this one"
    )]
    NoShard { folder: PathBuf, shard: Shard },

    /// Two files in one folder come from different runs.
    #[error(
        "{first} and {second} come from different runs; keep each run in its own folder, and \
         copy together only shards with the same model, data, seed and settings"
    )]
    MixedRuns { first: PathBuf, second: PathBuf },

    /// A file of a run is missing, cut short or altered.
    #[error(
        "{path} {problem}; restore it from a copy, or sample again into a new folder \
         (no draws have been removed)"
    )]
    Damaged { path: PathBuf, problem: String },

    /// A file cannot be understood as draws.
    #[error("cannot read draws from {path}: {problem}")]
    NotDraws { path: PathBuf, problem: String },

    /// The caller's names, values or numbers cannot be stored.
    #[error("{0}")]
    Invalid(String),

    /// A CSV or Arrow file cannot be read.
    #[error(transparent)]
    Table(#[from] manychain_table::TableError),
}

fn remedy(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "; the draws stored so far are intact: make room, or move the folder to a larger \
             disk, then resume"
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "; check the permissions, or use a folder that you can write to"
        }
        _ => "",
    }
}

fn subject(shard: Shard) -> String {
    if shard == Shard::WHOLE { "this run".into() } else { format!("shard {shard} of this run") }
}

fn flag(shard: Shard) -> String {
    if shard == Shard::WHOLE { String::new() } else { format!(" --shard {shard}") }
}

impl StoreError {
    pub(crate) fn damaged(path: &Path, problem: impl Into<String>) -> Self {
        Self::Damaged { path: path.to_owned(), problem: problem.into() }
    }

    pub(crate) fn not_draws(path: &Path, problem: impl Into<String>) -> Self {
        Self::NotDraws { path: path.to_owned(), problem: problem.into() }
    }
}

/// Attaches the action and the file to a low-level failure.
pub(crate) trait Context<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| StoreError::Io { action, path: path.to_owned(), cause })
    }
}

impl<T> Context<T> for parquet::errors::Result<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        // The library boxes the system's error, whose kind selects the remedy.
        let unwrap = |error| match error {
            ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |e| *e),
            other => io::Error::other(other),
        };
        self.map_err(unwrap).cannot(action, path)
    }
}
