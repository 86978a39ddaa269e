//! Results as text.

mod batch;
mod exact;
mod report;
mod summary;
mod sweep;

use std::path::Path;

use manychain_report::number::significant;
use unicode_width::UnicodeWidthStr;

pub use batch::batch;
pub use exact::exact;
pub use report::report;
pub use summary::{csv, markdown};
pub use sweep::sweep;

/// Aligned columns: the first to the left, and the others to the right.
fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let header: Vec<String> = header.iter().map(|&title| title.into()).collect();
    let rows: Vec<_> = [header].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let padding = " ".repeat(width - cell.width());
            if column == 0 { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Text from a user's file, with control characters shown as escapes rather than obeyed.
pub fn printable(text: &str) -> String {
    let show =
        |c: char| if c.is_control() && c != '\t' { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(show).collect()
}

/// A path as one word of a shell command.
pub fn shell_word(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
