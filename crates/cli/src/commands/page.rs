//! The `report` command, and `--report`.

use std::path::{Path, PathBuf};

use manychain_engine::{Questions, Result, summarize, with_threads};
use manychain_report as report;

use crate::output::{self, FAILED, Output};
use crate::render::printable;

/// A greater exit status tells of a signal.
const SIGNALLED: u8 = 128;

pub fn run(
    paths: &[PathBuf],
    out: Option<PathBuf>,
    threads: Option<u64>,
    output: &Output,
) -> Result<u8> {
    let page = with_threads(threads, || match paths {
        [path] => report::page(path),
        chains => report::fit_page(&summarize(chains, &Questions::default(), None)?, None, None),
    })?;
    let file = out.unwrap_or_else(|| report::default_file(&paths[0]));
    report::write(&page, &file)?;
    let file = file.to_string_lossy();
    output.result(&serde_json::json!({ "out": file }), |_| printable(&file))?;
    Ok(0)
}

/// Whether a folder has a page, which work in that folder must not leave out of date.
pub fn exists(folder: &Path) -> bool {
    folder.join(report::FILE_NAME).exists()
}

/// Writes the page of what a command has just left at `path`, and passes on the command's status.
/// Its result is printed already, so a failure here is only told.
pub fn add(path: &Path, status: u8, page: impl FnOnce() -> Result<String>) -> u8 {
    let file = report::default_file(path);
    // An old page goes first, so that it is not left behind by a failure or an interruption.
    drop(std::fs::remove_file(&file));
    if status > SIGNALLED {
        return status;
    }
    match page().and_then(|page| report::write(&page, &file)) {
        Ok(()) => {
            output::message(&format!("Report: {}", file.display()));
            status
        }
        Err(error) => {
            output::message(&format!("error: {error}"));
            FAILED
        }
    }
}

/// As [`add`], for what is stored in a folder.
pub fn add_stored(folder: &Path, status: u8, threads: Option<u64>) -> u8 {
    add(folder, status, || with_threads(threads, || report::page(folder)))
}
