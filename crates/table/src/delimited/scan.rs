//! One pass over the data rows, a few blocks at a time, on all cores.

use std::path::Path;

use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::layout::Layout;
use super::records::{Records, cell};
use crate::cell::{is_missing, is_null_word, show};
use crate::column::FactorBuilder;
use crate::number::{self, Seen};
use crate::source::{damaged, open_text};

/// Small enough to stay in the cache, and to share a file of a megabyte between cores.
const BLOCK_BYTES: usize = 1 << 17;
/// In a wide file, blocks grow so that each still holds several rows.
const BLOCK_BYTES_PER_COLUMN: usize = 1 << 9;
/// The text in memory at once is a wave of blocks: this many for each thread, within a budget.
const BLOCKS_PER_THREAD: usize = 8;
const WAVE_BYTES: usize = 1 << 26;

/// Collects one column.
pub(super) enum Sink {
    Numbers(Vec<f64>, Seen),
    Text(FactorBuilder),
    /// Numbers were expected, but the row at this index has this cell.
    Stray(usize, String),
    Skip,
}

impl Sink {
    pub fn numbers() -> Self {
        Self::Numbers(Vec::new(), Seen::default())
    }

    pub fn text() -> Self {
        Self::Text(FactorBuilder::default())
    }

    /// A sink for the rows of one block.
    fn part(&self, rows: usize) -> Self {
        match self {
            Self::Numbers(..) => Self::Numbers(Vec::with_capacity(rows), Seen::default()),
            Self::Text(cells) if !cells.is_over_limit() => Self::text(),
            _ => Self::Skip,
        }
    }

    #[inline]
    pub fn push(&mut self, field: &[u8]) {
        if let Self::Numbers(numbers, seen) = self
            && let Some((number, spelling)) = number::parse_short(field)
        {
            numbers.push(number);
            *seen = seen.with(spelling);
        } else if !matches!(self, Self::Stray(..) | Self::Skip) {
            self.push_cell(cell(field));
        }
    }

    /// Kept out of line, so that the loop over short numbers stays small.
    #[inline(never)]
    fn push_cell(&mut self, cell: &str) {
        match self {
            Self::Numbers(numbers, seen) => match number_or_missing(cell) {
                Some((number, spelling)) => {
                    numbers.push(number);
                    *seen = seen.with(spelling);
                }
                None => *self = Self::Stray(numbers.len(), cell.to_owned()),
            },
            Self::Text(cells) => cells.push(Some(cell)),
            Self::Stray(..) | Self::Skip => {}
        }
    }

    fn append(&mut self, part: Self) {
        match (&mut *self, part) {
            (Self::Numbers(numbers, seen), Self::Numbers(more, spelling)) => {
                numbers.extend(more);
                *seen = seen.with(spelling);
            }
            (Self::Numbers(numbers, _), Self::Stray(row, cell)) => {
                *self = Self::Stray(numbers.len() + row, cell)
            }
            (Self::Text(cells), Self::Text(more)) => cells.append(more),
            _ => {}
        }
    }
}

fn number_or_missing(cell: &str) -> Option<(f64, Seen)> {
    if is_missing(cell) {
        return Some((f64::NAN, Seen::default()));
    }
    number::parse(cell).or_else(|| is_null_word(cell).then_some((f64::NAN, Seen::NULL_WORD)))
}

/// The rows that a pass, or a block of it, went over.
#[derive(Default)]
pub(super) struct Extent {
    pub rows: usize,
    /// The line of the last row.
    pub last_line: usize,
    /// The text of the last row.
    last_row: String,
}

impl Extent {
    /// The first value in the last row.
    pub fn last_label(&self, delimiter: u8) -> String {
        let mut records = Records::new(&self.last_row, delimiter);
        records.advance();
        records.cells().find(|cell| !cell.is_empty()).unwrap_or_default().to_owned()
    }
}

/// Fills `sinks`, one per column, from the data rows above `end_line`.
pub(super) fn scan(
    path: &Path,
    layout: &Layout,
    sinks: &mut [Sink],
    end_line: Option<usize>,
) -> Result<Extent, String> {
    let size = BLOCK_BYTES.max(BLOCK_BYTES_PER_COLUMN * sinks.len());
    let (offset, line) = layout.body;
    let stream = open_text(path).map_err(damaged)?;
    let mut blocks = Blocks::new(stream, offset, line, layout.delimiter, size).map_err(damaged)?;
    let wave_length =
        (WAVE_BYTES / size).clamp(2, BLOCKS_PER_THREAD * rayon::current_num_threads());
    let mut whole = Extent::default();
    loop {
        let wave: Vec<_> = blocks.by_ref().take(wave_length).collect();
        if wave.is_empty() {
            return Ok(whole);
        }
        let parsed: Vec<_> = wave
            .into_par_iter()
            .map(|block| parse_block(&block?, layout, sinks, end_line))
            .collect();
        for outcome in parsed {
            let (parts, extent) = outcome?;
            sinks.iter_mut().zip(parts).for_each(|(sink, part)| sink.append(part));
            if extent.rows > 0 {
                whole = Extent { rows: whole.rows + extent.rows, ..extent };
            }
        }
    }
}

fn parse_block(
    block: &Block,
    layout: &Layout,
    sinks: &[Sink],
    end_line: Option<usize>,
) -> Result<(Vec<Sink>, Extent), String> {
    let text = block.text()?;
    let lines = block.line_at(text.len()) - block.first_line + 1;
    let mut parts: Vec<Sink> =
        sinks.iter().map(|sink| sink.part(lines.min(text.len() / sinks.len()))).collect();
    let end = end_line.map_or(text.len(), |line| block.offset_of(line));
    let mut records = Records::new(&text[..end], layout.delimiter);
    let (mut rows, mut last_start) = (0, 0);
    while records.advance() {
        let fields = records.fields();
        if fields.len() != parts.len() {
            if records.is_comment() {
                continue;
            }
            check_ragged(&records, layout)
                .map_err(|fault| format!("line {} {fault}", block.line_at(records.start())))?;
            parts.iter_mut().skip(fields.len()).for_each(|part| part.push(b""));
        }
        parts.iter_mut().zip(fields).for_each(|(part, field)| part.push(field));
        rows += 1;
        last_start = records.start();
    }
    let last_row = text[last_start..end].to_owned();
    Ok((parts, Extent { rows, last_line: block.line_at(last_start), last_row }))
}

/// A row may differ from the header only by empty cells at the end. If it is longer, so must most
/// rows be: otherwise a stray delimiter may have pushed its values along.
fn check_ragged(records: &Records, layout: &Layout) -> Result<(), String> {
    let (cells, columns) = (records.fields().len(), layout.names.len());
    let remedy = if cells < columns {
        if layout.names[cells..].iter().all(String::is_empty) {
            return Ok(());
        }
        "give it a cell for each column, empty if missing, or delete it if it is a note or was cut short".into()
    } else {
        if cells == layout.width && records.cells().skip(columns).all(str::is_empty) {
            return Ok(());
        }
        format!(
            "name every column, and put quotes around any cell that holds {}",
            show(&char::from(layout.delimiter).to_string())
        )
    };
    Err(format!(
        "(starting {}) has {cells} {}, but the header on line {} has {columns}; {remedy}",
        show(records.cells().next().unwrap_or_default()),
        if cells == 1 { "cell" } else { "cells" },
        layout.header_line
    ))
}
