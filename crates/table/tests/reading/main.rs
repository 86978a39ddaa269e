//! The table reader, through its public interface, on files as people save them.

mod cells;
mod columnar;
mod layout;
mod properties;
mod rows;

use std::io::Write;

use manychain_table::{Column, Factor, Table, TableError, Values};
use tempfile::NamedTempFile;

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn try_read(bytes: impl AsRef<[u8]>) -> Result<Table, TableError> {
    Table::read(file(bytes).path())
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    match try_read(&bytes) {
        Ok(table) => table,
        Err(error) => panic!("{:?}: {error}", String::from_utf8_lossy(bytes.as_ref())),
    }
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    try_read(bytes).unwrap_err().to_string()
}

fn numbers(name: &str, values: &[f64]) -> Column {
    Column { name: name.into(), values: Values::Number(values.to_vec()) }
}

fn flags(name: &str, values: &[Option<bool>]) -> Column {
    Column { name: name.into(), values: Values::Boolean(values.to_vec()) }
}

/// A column of categories, in which an empty string is missing.
fn text(name: &str, cells: &[&str]) -> Column {
    let cells = cells.iter().map(|&cell| Some(cell).filter(|cell| !cell.is_empty()));
    Column { name: name.into(), values: Values::Text(Factor::from_cells(cells)) }
}

/// Compares debug output, in which every double is exact and NaN equals NaN.
#[track_caller]
fn assert_columns(table: &Table, expected: &[Column]) {
    assert_eq!(format!("{:?}", table.columns()), format!("{expected:?}"));
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

#[track_caller]
fn reason<'a>(table: &'a Table, name: &str) -> &'a str {
    match &table.column(name).unwrap().values {
        Values::Unusable { reason, .. } => reason,
        other => panic!("`{name}` was read as {other:?}"),
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}
