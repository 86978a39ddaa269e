//! Why a table cannot be read, built or split.

use std::path::PathBuf;

/// Each message names the cause, the culprit and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum TableError {
    /// The operating system could not supply the file.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file is not a table, or not one that can be read without guessing.
    #[error("cannot read {}: {problem}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong, where, and what to do about it.
        problem: String,
    },
    /// Columns do not fit together, or one cannot serve as asked.
    #[error("{0}")]
    Column(String),
}
