//! Opening files, and telling their format from their first bytes.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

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

pub(crate) const ARROW_FILE_MAGIC: &[u8] = b"ARROW1";
const ARROW_STREAM_MAGIC: &[u8] = b"\xff\xff\xff\xff";
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Files that are handed in by mistake, by their first bytes.
const OTHER_FORMATS: [(&[u8], &str); 8] = [
    (
        b"PK\x03\x04",
        "a spreadsheet workbook (.xlsx, .ods) or a zip archive; save the sheet as \"CSV UTF-8\", or unzip it",
    ),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (.xls); save the sheet as \"CSV UTF-8\""),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; decompress it, or use gzip"),
    (b"BZh", "compressed with bzip2; decompress it, or use gzip"),
    (b"FEA1", "in the old Feather 1 format; write it again as Feather 2 or Parquet"),
    (b"PARE", "encrypted Parquet; write it again without encryption"),
    (b"SQLite format", "an SQLite database; export the table as CSV or Parquet"),
];

/// Tells a file's format from its first bytes, whatever its name.
///
/// Fails for a folder, a pipe, and a known format that is not read, such as an Excel workbook.
pub fn format_of(path: &Path) -> Result<Format, TableError> {
    let io_error = |cause| TableError::Io { path: path.to_owned(), cause };
    let refuse = |what| {
        Err(TableError::Malformed { path: path.to_owned(), problem: format!("it is {what}") })
    };
    let metadata = fs::metadata(path).map_err(io_error)?;
    if metadata.is_dir() {
        return refuse("a folder; name one data file inside it");
    }
    if !metadata.is_file() {
        return refuse("a pipe or a device, which cannot be read twice; save the data to a file");
    }
    let head = File::open(path).and_then(|mut file| first_bytes(&mut file)).map_err(io_error)?;
    // A CSV file may begin with a column called `PAR1`.
    if !head.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()) {
        Ok(Format::Delimited)
    } else if head.starts_with(b"PAR1") {
        Ok(Format::Parquet)
    } else if head.starts_with(ARROW_FILE_MAGIC) || head.starts_with(ARROW_STREAM_MAGIC) {
        Ok(Format::Arrow)
    } else {
        let other = OTHER_FORMATS.iter().find(|(magic, _)| head.starts_with(magic));
        other.map_or(Ok(Format::Delimited), |(_, what)| refuse(what))
    }
}

/// Reads a text file that is UTF-8, or UTF-16 with a byte-order mark. The mark is dropped.
pub fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(decode(File::open(path)?))
}

/// Opens a text file, gzipped or not, as a stream that is UTF-8 if the file is valid.
pub(crate) fn open_text(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut file = File::open(path)?;
    Ok(if first_bytes(&mut file)?.starts_with(GZIP_MAGIC) {
        Box::new(decode(MultiGzDecoder::new(file)))
    } else {
        Box::new(decode(file))
    })
}

/// The start of a file, which is left rewound.
pub(crate) fn first_bytes(file: &mut File) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    file.take(64).read_to_end(&mut head)?;
    file.rewind()?;
    Ok(head)
}

fn decode(bytes: impl Read) -> impl Read {
    // Passing UTF-8 through keeps invalid bytes, to be reported, where decoding would replace them.
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The message for a file that a decoder gave up on.
pub(crate) fn damaged(cause: impl std::fmt::Display) -> String {
    format!(
        "it is cut short, damaged or written in a way that is not supported ({cause}); copy or export it again"
    )
}
