//! The files of a program, places in them, and errors shown against them.

use crate::Error;
use std::path::PathBuf;

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub(crate) file: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

/// The file number of the library's own code.
pub(crate) const LIBRARY_FILE: u32 = u32::MAX;

impl Span {
    /// Whether this lies in the library, whose lines are never shown: report the user's call.
    pub fn in_library(self) -> bool {
        self.file == LIBRARY_FILE
    }

    /// From the start of this span to the end of `last`, if they lie in that order in one file.
    pub fn to(self, last: Self) -> Self {
        if self.file == last.file && self.end <= last.end {
            Self { end: last.end, ..self }
        } else {
            self
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub path: PathBuf,
    pub text: String,
}

/// A program's text and, once it is parsed, that of the files it includes.
#[derive(Clone, Debug)]
pub struct Sources {
    pub(crate) files: Vec<File>,
}

/// How many characters of a long line are shown before the span, and from its start on.
const SHOWN: (usize, usize) = (80, 100);

impl Sources {
    /// The program `text`. Errors name `path`, and `#include` looks beside it.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        let (path, text) = (path.into(), text.into());
        Self { files: vec![File { path, text }] }
    }

    /// The text of each file read so far, the program's own first.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.text.as_str())
    }

    /// The text that `span` covers; nothing for the library.
    pub fn text(&self, span: Span) -> &str {
        let file = self.files.get(span.file as usize);
        file.and_then(|file| file.text.get(span.start as usize..span.end as usize)).unwrap_or("")
    }

    /// The error as plain text: its kind and message, the file and line, the span marked, the hint.
    pub fn render(&self, error: &Error) -> String {
        let mut text = format!("{}: {}", error.kind, error.message);
        text.extend(self.excerpt(error.span));
        if let Some(hint) = &error.hint {
            text += &format!("\nhint: {hint}");
        }
        text
    }

    /// A line break, then the file and line of `span`, with the span marked; nothing for the library.
    pub fn excerpt(&self, span: Span) -> Option<String> {
        let file = self.files.get(span.file as usize)?;
        let (before, after) = file.text.split_at_checked(span.start as usize)?;
        let line = before.matches('\n').count() + 1;
        let before = before.rsplit(['\n', '\r', '\u{feff}']).next()?;
        let column = before.chars().count() + 1;
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let skipped = (column - 1).saturating_sub(SHOWN.0);
        let before: String = before.chars().skip(skipped).map(printable).collect();
        let after = after.split(['\n', '\r']).next()?;
        let after: String = after.chars().take(SHOWN.1).map(printable).collect();
        let marked = self.text(span).chars().count().min(after.chars().count()).max(1);
        let margin = " ".repeat(line.to_string().len());
        Some(format!(
            "\n{margin}--> {}:{line}:{column}\n{line} | {before}{after}\n{margin} | {}{}",
            file.path.display(),
            " ".repeat(before.chars().count()),
            "^".repeat(marked),
        ))
    }
}
