//! CSV, TSV and their relatives.
//!
//! The first rows give the delimiter, the header and each column's likely kind. One pass then reads
//! numbers straight into doubles and text into codes. Only a column that proves not to be plain
//! numbers costs a second pass, for its text.

mod blocks;
mod layout;
mod notation;
mod records;
mod sample;
mod scan;
mod totals;

use std::path::Path;

use self::layout::Layout;
use self::sample::Sample;
use self::scan::{Extent, Sink, scan};
use crate::cell::{is_missing, show};
use crate::number::Seen;
use crate::table::Contents;
use crate::{Column, Factor, Values, names, text};

pub(crate) fn read(path: &Path) -> Result<Contents, String> {
    let layout = Layout::find(Sample::read(path)?)?;
    let (mut contents, extent) = read_rows(path, &layout, None)?;
    let Extent { rows, last_line, .. } = extent;
    let last_label = extent.last_label(layout.delimiter);
    let (is_sum, is_summary) =
        (totals::mentions_sum(&last_label), totals::is_summary_label(&last_label));
    if rows > 1
        && (is_sum || is_summary)
        && !totals::is_category(&contents.columns, &last_label, rows - 1)
    {
        let place = format!("line {last_line} ({})", show(&last_label));
        if is_sum && totals::adds_up(&contents.columns, rows - 1) {
            // Read again, since the label may have made a numeric column look like text.
            drop(contents);
            (contents, _) = read_rows(path, &layout, Some(last_line))?;
            contents
                .notices
                .push(format!("skipped {place}, which is the sum of the rows above it"));
        } else if is_summary {
            return Err(format!(
                "{place} looks like a summary of the rows above it; {}",
                totals::REMEDY
            ));
        }
    }
    totals::refuse_others(&contents.columns, contents.rows)?;
    Ok(contents)
}

/// Reads the data rows above `end_line`.
fn read_rows(
    path: &Path,
    layout: &Layout,
    end_line: Option<usize>,
) -> Result<(Contents, Extent), String> {
    let mut strays = vec![None; layout.names.len()];
    let mut sinks = likely_sinks(layout, &mut strays);
    let extent = scan(path, layout, &mut sinks, end_line)?;

    let mut in_file = Seen::default();
    for (sink, stray) in sinks.iter().zip(&mut strays) {
        match sink {
            Sink::Numbers(_, seen) => in_file = in_file.with(*seen),
            Sink::Stray(row, cell) => *stray = Some((*row, cell.clone())),
            Sink::Text(_) | Sink::Skip => {}
        }
        if let Some((_, cell)) = stray {
            in_file = in_file.with(notation::implied_mark(cell));
        }
    }
    let retry = |sink: &Sink| match sink {
        Sink::Numbers(_, seen) if notation::marks_are_decimal(*seen, in_file, layout.delimiter) => {
            Sink::Skip
        }
        Sink::Numbers(..) | Sink::Stray(..) => Sink::text(),
        Sink::Text(_) | Sink::Skip => Sink::Skip,
    };
    let mut retries: Vec<Sink> = sinks.iter().map(retry).collect();
    if retries.iter().any(|sink| matches!(sink, Sink::Text(_)))
        && scan(path, layout, &mut retries, end_line)?.rows != extent.rows
    {
        return Err("it changed while it was being read; try again when it is complete".into());
    }

    let mut contents =
        Contents { columns: Vec::new(), rows: extent.rows, notices: layout.notices.clone() };
    for (index, (first, second)) in sinks.into_iter().zip(retries).enumerate() {
        let name = &layout.names[index];
        let values = match if matches!(second, Sink::Skip) { first } else { second } {
            Sink::Numbers(numbers, _)
                if name.is_empty() && numbers.iter().all(|number| number.is_nan()) =>
            {
                continue;
            }
            Sink::Skip | Sink::Stray(..) => continue,
            _ if name.is_empty() => {
                contents.columns.push(names::unnamed(index));
                continue;
            }
            Sink::Numbers(numbers, seen) => {
                contents.notices.extend(number_notice(name, seen, layout.delimiter));
                Values::Number(numbers)
            }
            Sink::Text(cells) if cells.is_over_limit() => {
                text::over_limit(name, strays[index].as_ref())
            }
            Sink::Text(cells) => text_values(name, cells.finish(), &mut contents.notices),
        };
        contents.columns.push(Column { name: name.clone(), values });
    }
    Ok((contents, extent))
}

/// A sink for each column: for text if its first rows hold any, which is recorded in `strays`.
fn likely_sinks(layout: &Layout, strays: &mut [Option<(usize, String)>]) -> Vec<Sink> {
    // The last row may be one of totals.
    let rows = layout.first_rows.split_last().map_or(&[][..], |(_, rows)| rows);
    let sink = |(column, stray): (usize, &mut Option<_>)| {
        if layout.index == Some(column) {
            return Sink::Skip;
        }
        let mut trial = Sink::numbers();
        rows.iter().for_each(|cells| trial.push(cells.get(column).map_or(b"", String::as_bytes)));
        let Sink::Stray(row, cell) = trial else { return Sink::numbers() };
        *stray = Some((row, cell));
        Sink::text()
    };
    strays.iter_mut().enumerate().map(sink).collect()
}

fn number_notice(name: &str, seen: Seen, delimiter: u8) -> Option<String> {
    let assumed = if seen.has(Seen::NULL_WORD) {
        "took words such as `None`, `null` and `.` for missing values; if they mean zero, write 0"
    } else if seen.has_comma() && delimiter == b',' {
        "took the commas inside its cells for decimal marks"
    } else {
        return None;
    };
    Some(format!("column {}: {assumed}", show(name)))
}

fn text_values(name: &str, cells: Factor, notices: &mut Vec<String>) -> Values {
    let is_code = |level: &String| {
        level.is_empty() || level.len() == 2 && level.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    if cells.levels.iter().all(is_code) && cells.levels.iter().any(|level| level == "NA") {
        notices.push(format!(
            "column {}: took `NA` for a missing value; if it is a code like the others, rename it",
            show(name)
        ));
    }
    let factor = cells.relabel(|cell| (!is_missing(cell)).then_some(cell.into()));
    if let Some(numbers) = notation::grouped_numbers(&factor) {
        Values::Number(numbers)
    } else if let Some(fault) = notation::doubt(&factor) {
        text::unusable(name, &fault, factor)
    } else {
        text::interpret(name, factor, notices)
    }
}
