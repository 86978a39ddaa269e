//! The first rows of a file, and the delimiter that splits them best.

use std::collections::BTreeMap;
use std::path::Path;

use super::blocks::{Block, after_last_line, is_line_end, line_ends, read_more};
use super::records::Records;
use crate::number;
use crate::source::{damaged, open_text};

/// How many rows, comments aside, are looked at to find the delimiter and the header.
const SAMPLE_ROWS: usize = 100;
/// Fewer rows do, once this many bytes have been read.
const SAMPLE_BYTES: usize = 1 << 22;
const FEWEST_ROWS: usize = 8;

/// On a tie the earlier wins, since commas also turn up inside numbers and names.
const DELIMITERS: [u8; 4] = [b'\t', b';', b'|', b','];

/// A row that has at least one value.
pub(super) struct Row {
    pub cells: Vec<String>,
    pub offset: usize,
    pub line: usize,
    pub is_comment: bool,
    pub starts_with_quote: bool,
}

/// The first rows, split at the file's delimiter.
pub(super) struct Sample {
    pub delimiter: u8,
    pub rows: Vec<Row>,
    /// The usual number of cells in a row.
    pub width: usize,
    /// The offset and line at which the rows end.
    pub end: (usize, usize),
}

impl Sample {
    pub fn read(path: &Path) -> Result<Self, String> {
        let head = read_head(path)?;
        let text = head.text()?;
        let first_line = text.split(['\r', '\n']).next().unwrap_or_default();
        if let Some(&[delimiter, ..]) =
            first_line.trim_matches('"').strip_prefix("sep=").map(str::as_bytes)
            && delimiter.is_ascii()
        {
            let mut sample = Self::split(text, delimiter);
            sample.rows.retain(|row| row.line > 1);
            return Ok(sample);
        }
        let one_column = Self::split(text, b';');
        // A lone column with decimal commas would split neatly at them.
        if one_column.is_one_column_of_numbers() {
            return Ok(one_column);
        }
        let present = DELIMITERS.into_iter().filter(|&delimiter| head.bytes.contains(&delimiter));
        let candidates =
            present.map(|delimiter| Self::split(text, delimiter)).filter(|sample| sample.width > 1);
        let by_spaces = || {
            let has_number = |row: &Row| row.cells.iter().any(|cell| number::parse(cell).is_some());
            Some(Self::split(text, b' '))
                .filter(|sample| sample.width > 1 && sample.regular_rows().any(has_number))
        };
        let best = candidates.rev().max_by_key(|sample| sample.regular_rows().count());
        Ok(best.or_else(by_spaces).unwrap_or_else(|| Self::split(text, b',')))
    }

    fn split(text: &str, delimiter: u8) -> Self {
        let mut records = Records::new(text, delimiter);
        let mut rows = Vec::new();
        let mut cells_by_width = BTreeMap::<usize, usize>::new();
        let (mut offset, mut line, mut counted) = (0, 1, 0);
        loop {
            let found = records.advance();
            let start = if found { records.start() } else { text.len() };
            line += line_ends(&text.as_bytes()[offset..start]);
            offset = start;
            if !found || counted == SAMPLE_ROWS {
                break;
            }
            let cells: Vec<String> = records.cells().map(str::to_owned).collect();
            let is_comment = records.is_comment();
            if !is_comment {
                counted += 1;
                *cells_by_width.entry(cells.len()).or_default() += cells.len();
            }
            rows.push(Row {
                cells,
                offset,
                line,
                is_comment,
                starts_with_quote: text.as_bytes()[offset] == b'"',
            });
        }
        // Counting cells, not rows, lets a short table outweigh the titles above it.
        let width = cells_by_width
            .into_iter()
            .max_by_key(|&(_, cells)| cells)
            .map_or(0, |(width, _)| width);
        Self { delimiter, rows, width, end: (offset, line) }
    }

    /// The rows of the usual width.
    pub fn regular_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.is_comment && row.cells.len() == self.width)
    }

    fn is_one_column_of_numbers(&self) -> bool {
        let mut cells = self.regular_rows().map(|row| row.cells[0].as_str());
        let is_one_name = |name: &str| !name.bytes().any(|byte| DELIMITERS.contains(&byte));
        self.width == 1
            && self.rows.first().is_some_and(|row| is_one_name(&row.cells[0]))
            && cells.next().is_some_and(is_one_name)
            && cells.all(|cell| crate::cell::is_missing(cell) || number::parse(cell).is_some())
    }
}

/// The first whole lines of a file.
fn read_head(path: &Path) -> Result<Block, String> {
    let mut stream = open_text(path).map_err(damaged)?;
    let mut bytes = Vec::new();
    while !read_more(&mut stream, &mut bytes, 1 << 13)? {
        let lines = bytes.split(|&byte| is_line_end(byte));
        let rows = lines.filter(|line| !line.is_empty() && !line.starts_with(b"# ")).count();
        let enough = if bytes.len() < SAMPLE_BYTES { SAMPLE_ROWS } else { FEWEST_ROWS };
        if bytes.contains(&0) {
            break;
        }
        if rows > enough {
            bytes.truncate(after_last_line(&bytes, 0..bytes.len()).unwrap_or(bytes.len()));
            break;
        }
    }
    Ok(Block { bytes, first_line: 1 })
}
