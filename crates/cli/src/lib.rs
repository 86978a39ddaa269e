//! The manychain command: flags in, one call to the engine, text or JSON out.

mod args;
mod commands;
mod output;
mod render;
mod summary;
mod terminal;

use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use manychain_engine::Error;

use args::Cli;
use output::Output;
pub use render::{batch as batch_text, report as report_text, sweep as sweep_text};

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    ExitCode::from(run(std::env::args_os()))
}

/// Runs the command that these arguments give, after the program's name, and returns its exit
/// status. It takes over the process's signals and panics, so call it once, and then exit.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // A Parquet reader may panic on a damaged file, which the engine catches and words as an
    // error. So a panic is shown only if it gets this far.
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|panic| {
        LAST_PANIC.lock().map(|mut last| *last = panic.to_string()).unwrap_or_default();
    }));

    let cli = Cli::parse_from(arguments);
    let output = Output { json: cli.json, quiet: cli.quiet };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| commands::run(cli.command, &output)));
    let outcome = outcome.unwrap_or_else(|_| {
        let panic = LAST_PANIC.lock().map(|last| last.clone()).unwrap_or_default();
        Err(Error::Refused(format!("this is a bug in manychain; please report it: {panic}")))
    });
    outcome.unwrap_or_else(|error| output.failure(&error))
}
