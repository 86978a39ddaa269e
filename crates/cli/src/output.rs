//! Results to stdout; everything else to stderr.

use std::io::{self, ErrorKind, Write};

use manychain_engine::{Error, Result};
use serde::Serialize;

use crate::render::printable;

/// The exit status of a refusal or a failure.
pub const FAILED: u8 = 1;

/// The exit status of draws that are there but cannot be trusted.
pub const NOT_CONVERGED: u8 = 3;

/// How the user asked to see things.
pub struct Output {
    pub json: bool,
    pub quiet: bool,
}

impl Output {
    /// Prints a result as JSON or as text. A reader that has gone away is no error.
    pub fn result<T: Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        let printed = if self.json { json(value) } else { text(value) };
        match writeln!(io::stdout(), "{printed}") {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::Refused(format!("cannot print the result: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub fn failure(&self, error: &Error) -> u8 {
        message(&format!("error: {error}"));
        if self.json {
            drop(self.result(&serde_json::json!({ "error": error.to_string() }), json));
        }
        FAILED
    }
}

pub fn json<T: Serialize>(value: &T) -> String {
    let unprintable = |error: serde_json::Error| serde_json::json!({ "error": error.to_string() });
    serde_json::to_string_pretty(value).unwrap_or_else(|error| unprintable(error).to_string())
}

/// Something that was dropped, skipped or assumed. `--quiet` does not hide it.
pub fn notice(text: &str) {
    message(&format!("note: {text}"));
}

/// A closed stderr must not stop a run.
pub fn message(text: &str) {
    let lines: Vec<_> = text.lines().map(printable).collect();
    drop(writeln!(io::stderr(), "{}", lines.join("\n")));
}
