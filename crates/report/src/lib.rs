//! One self-contained HTML page for a run, a sweep or a batch.
//!
//! A page has no script and refers to no other file: its plots are inline SVG.

#![recursion_limit = "512"]

mod batch;
mod chart;
mod html;
pub mod number;
mod run;
mod svg;
mod sweep;

use std::path::{Path, PathBuf};

use manychain_engine::{Batch, Error, Result, Sweep};
pub use manychain_store::PAGE as FILE_NAME;
use manychain_store::{SHARDS, write_atomically};

pub use run::fit_page;
pub use sweep::sweep_page;

/// The page of a run's folder, a sweep's, a batch's, or a file of anybody's draws.
pub fn page(path: &Path) -> Result<String> {
    if path.join(Sweep::FILE_NAME).exists() {
        Ok(sweep_page(&Sweep::read(path)?))
    } else if path.join(Batch::LOCK_FILE).exists() {
        batch::page(path)
    } else {
        run::stored_page(run_of(path).unwrap_or(path))
    }
}

/// Where the page of `path` belongs: in a folder of ours, and otherwise beside it.
pub fn default_file(path: &Path) -> PathBuf {
    let folder = run_of(path).unwrap_or(path);
    match [SHARDS, Sweep::FILE_NAME, Batch::LOCK_FILE].iter().any(|mark| folder.join(mark).exists())
    {
        true => folder.join(FILE_NAME),
        false => path.canonicalize().unwrap_or(path.to_owned()).with_extension(FILE_NAME),
    }
}

/// Writes a page in one step. It replaces an older page, but no other kind of file.
pub fn write(page: &str, file: &Path) -> Result<()> {
    let is_html = file.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("html") || extension.eq_ignore_ascii_case("htm")
    });
    let fault = if !is_html {
        "its name must end in .html"
    } else if file.parent().and_then(run_of).is_some() {
        "that folder may hold only draws"
    } else {
        return Ok(write_atomically(file, page.as_bytes())?);
    };
    Err(Error::Refused(format!("cannot write the page to {}: {fault}", file.display())))
}

/// The run to which a `draws` or `warmup` folder belongs.
fn run_of(table: &Path) -> Option<&Path> {
    let is_table = table.ends_with("draws") || table.ends_with("warmup");
    table.parent().filter(|run| is_table && run.join(SHARDS).is_dir())
}
