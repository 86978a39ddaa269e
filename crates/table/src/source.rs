//! Opening files, and telling their format from their first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use crate::TableError;

/// The kinds of file that hold a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Apache Parquet.
    Parquet,
    /// Arrow IPC, as a file (Feather 2) or a stream.
    Arrow,
    /// CSV, TSV and the like, gzipped or not.
    Delimited,
}

/// Tells a file's format from its first bytes, whatever its name.
pub fn format_of(path: &Path) -> Result<Format, TableError> {
    let mut head = Vec::new();
    File::open(path)
        .and_then(|file| file.take(8).read_to_end(&mut head))
        .map_err(|cause| TableError::Io { path: path.to_owned(), cause })?;
    Ok(if head.starts_with(b"PAR1") {
        Format::Parquet
    } else if head.starts_with(b"ARROW1") || head.starts_with(b"\xff\xff\xff\xff") {
        Format::Arrow
    } else {
        Format::Delimited
    })
}

/// Reads a text file that is UTF-8, or UTF-16 with a byte-order mark. The mark is dropped.
pub fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(DecodeReaderBytes::new(File::open(path)?))
}
