//! Reads single numeric columns of a Parquet file as `f64`.
//!
//! The footer is parsed once, and only the place of each column chunk is kept: the library's own
//! record of a chunk is some twenty times larger, and a long run has millions.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{CompressionCodec, ConvertedType, LogicalType, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{
    ColumnChunkMetaData, KeyValue, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::Length;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, SchemaDescPtr};

use crate::error::Context;
use crate::{ColumnKind, Result, StoreError};

/// Rows decoded at a time, few enough to stay in cache.
const BATCH_ROWS: usize = 4096;

const MOST_KEPT_BYTES: usize = 16 << 20;

thread_local! {
/// The memory of the last chunk. Fresh pages from the system cost more than decoding does.
static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

#[derive(Debug)]
pub(crate) struct ParquetFile {
    path: PathBuf,
    schema: SchemaDescPtr,
    groups: Vec<RowGroup>,
}

#[derive(Debug)]
struct RowGroup {
    rows: Range<usize>,
    chunks: Vec<Chunk>,
}

#[derive(Debug)]
struct Chunk {
    start: u64,
    length: usize,
    codec: CompressionCodec,
}

impl ParquetFile {
    /// Also returns the footer's key-value pairs.
    pub fn open(path: &Path) -> Result<(Self, Vec<KeyValue>)> {
        let file = File::open(path).cannot("read", path)?;
        let metadata = decoding(path, || ParquetMetaDataReader::new().parse_and_finish(&file))?;
        let (mut groups, size) = (Vec::<RowGroup>::new(), file.len());
        for group in metadata.row_groups() {
            let first_row = groups.last().map_or(0, |group| group.rows.end);
            let group = RowGroup::locate(group, first_row, size);
            groups.push(group.ok_or_else(|| damaged(path, &"its footer points outside it"))?);
        }
        let footer = metadata.file_metadata();
        let pairs = footer.key_value_metadata().cloned().unwrap_or_default();
        Ok((Self { path: path.to_owned(), schema: footer.schema_descr_ptr(), groups }, pairs))
    }

    /// Keeps one copy of the schema for two files, if they have the same.
    pub fn share_schema(&mut self, other: &Self) {
        if self.schema == other.schema {
            self.schema = Arc::clone(&other.schema);
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn rows(&self) -> usize {
        self.groups.last().map_or(0, |group| group.rows.end)
    }

    /// The name of each leaf column; a nested one has the name of its outermost field.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.schema.columns().iter().map(|column| column.path().parts()[0].as_str())
    }

    /// The kind of a leaf column, unless it is text, a date, a list or the like.
    pub fn kind(&self, leaf: usize) -> Option<ColumnKind> {
        use ConvertedType::{
            DECIMAL, INT_8, INT_16, INT_32, INT_64, NONE, UINT_8, UINT_16, UINT_32, UINT_64,
        };
        let column = self.schema.column(leaf);
        if column.path().parts().len() > 1 || column.max_rep_level() > 0 {
            return None;
        }
        match (column.physical_type(), column.converted_type(), column.logical_type_ref()) {
            (Physical::BOOLEAN, ..) => Some(ColumnKind::Boolean),
            (Physical::FLOAT | Physical::DOUBLE, ..)
            | (_, DECIMAL, _)
            | (Physical::FIXED_LEN_BYTE_ARRAY, _, Some(LogicalType::Float16)) => {
                Some(ColumnKind::Float)
            }
            (_, INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16 | UINT_32 | UINT_64, _)
            | (Physical::INT32 | Physical::INT64, NONE, None | Some(LogicalType::Unknown)) => {
                Some(ColumnKind::Integer)
            }
            _ => None,
        }
    }

    /// Hands `take` the values of a leaf column in batches, each with the index of its first row,
    /// skipping the row groups whose rows are not wanted. Null is NaN.
    pub fn read(
        &self,
        leaf: usize,
        is_wanted: impl Fn(Range<usize>) -> bool,
        mut take: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let mut wanted =
            self.groups.iter().filter(|group| is_wanted(group.rows.clone())).peekable();
        if wanted.peek().is_none() {
            return Ok(());
        }
        let mut file = File::open(&self.path).cannot("read", &self.path)?;
        for group in wanted.filter(|group| !group.rows.is_empty()) {
            let chunk = &group.chunks[leaf];
            let bytes = chunk.fetch(&mut file).cannot("read", &self.path)?;
            let column = self.schema.column(leaf);
            let sink = Sink { column: &column, rows: group.rows.clone(), take: &mut take };
            decoding(&self.path, || decode(bytes.clone(), chunk.codec, sink))?;
            if bytes.len() <= MOST_KEPT_BYTES {
                SPARE.set(bytes.into());
            }
        }
        Ok(())
    }
}

/// The library asserts some of what it should check, so a damaged file can make it panic.
fn decoding<T>(path: &Path, decode: impl FnOnce() -> ParquetResult<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .map_err(|_| damaged(path, &"its pages contradict its footer"))?
        .map_err(|error| damaged(path, &error))
}

fn damaged(path: &Path, cause: &dyn std::fmt::Display) -> StoreError {
    StoreError::damaged(path, format!("is cut short or damaged ({cause})"))
}

impl RowGroup {
    fn locate(group: &RowGroupMetaData, first_row: usize, file_size: u64) -> Option<Self> {
        let locate_chunk = |chunk: &ColumnChunkMetaData| {
            // Some writers put 0 for "no dictionary".
            let dictionary = chunk.dictionary_page_offset().filter(|&offset| offset != 0);
            let start = u64::try_from(dictionary.unwrap_or(chunk.data_page_offset())).ok()?;
            let length = usize::try_from(chunk.compressed_size()).ok()?;
            let codec = chunk.compression_codec();
            (start + length as u64 <= file_size).then_some(Chunk { start, length, codec })
        };
        let end_row = first_row.checked_add(usize::try_from(group.num_rows()).ok()?)?;
        let chunks = group.columns().iter().map(locate_chunk).collect::<Option<_>>()?;
        Some(Self { rows: first_row..end_row, chunks })
    }
}

impl Chunk {
    fn fetch(&self, file: &mut File) -> io::Result<Bytes> {
        let mut bytes = SPARE.take();
        bytes.clear();
        bytes.reserve_exact(self.length);
        file.seek(SeekFrom::Start(self.start))?;
        file.take(self.length as u64).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}

fn decode(bytes: Bytes, codec: CompressionCodec, sink: Sink<'_>) -> ParquetResult<()> {
    let column = sink.column;
    let chunk = ColumnChunkMetaData::builder(Arc::clone(column))
        .set_compression_codec(codec)
        .set_data_page_offset(0)
        .set_total_compressed_size(bytes.len() as i64)
        .build()?;
    let pages = SerializedPageReader::new(Arc::new(bytes), &chunk, sink.rows.len(), None)?;
    let unsigned =
        matches!(column.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    let unit = decimal_unit(column);
    match get_column_reader(Arc::clone(column), Box::new(pages)) {
        ColumnReader::DoubleColumnReader(reader) => sink.drain(reader, |&x| x),
        ColumnReader::FloatColumnReader(reader) => sink.drain(reader, |&x| x.into()),
        ColumnReader::BoolColumnReader(reader) => sink.drain(reader, |&x| u8::from(x).into()),
        ColumnReader::Int32ColumnReader(reader) if unsigned => {
            sink.drain(reader, |&x| x.cast_unsigned().into())
        }
        ColumnReader::Int64ColumnReader(reader) if unsigned => {
            sink.drain(reader, |&x| x.cast_unsigned() as f64)
        }
        ColumnReader::Int32ColumnReader(reader) => sink.drain(reader, |&x| f64::from(x) / unit),
        ColumnReader::Int64ColumnReader(reader) => sink.drain(reader, |&x| x as f64 / unit),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            sink.drain(reader, |x| match (column.logical_type_ref(), x.data()) {
                (Some(LogicalType::Float16), &[low, high]) => {
                    half::f16::from_le_bytes([low, high]).into()
                }
                (_, digits) => big_endian_integer(digits) / unit,
            })
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            sink.drain(reader, |x| big_endian_integer(x.data()) / unit)
        }
        ColumnReader::Int96ColumnReader(_) => Err(ParquetError::General("not a number".into())),
    }
}

/// The stored integer that stands for 1: a power of ten for a decimal column, otherwise 1.
fn decimal_unit(column: &ColumnDescriptor) -> f64 {
    // A float overflows long before 10^400.
    (0..column.type_scale().min(400)).fold(1.0, |unit, _| unit * 10.0)
}

/// A decimal's digits: a two's-complement integer of any length.
fn big_endian_integer(bytes: &[u8]) -> f64 {
    let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1.0 } else { 0.0 };
    bytes.iter().fold(sign, |value, &byte| value * 256.0 + f64::from(byte))
}

/// Where the values of one column chunk go.
struct Sink<'a> {
    column: &'a ColumnDescPtr,
    rows: Range<usize>,
    take: &'a mut dyn FnMut(usize, &[f64]),
}

impl Sink<'_> {
    fn drain<T: DataType>(
        self,
        mut reader: ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> f64,
    ) -> ParquetResult<()> {
        let (mut levels, mut stored, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for first_row in self.rows.clone().step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(self.rows.end - first_row);
            if reader.read_records(count, Some(&mut levels), None, &mut stored)?.0 != count {
                return Err(ParquetError::EOF(format!("`{}` lacks rows", self.column.name())));
            }
            let mut present = stored.iter().map(&convert);
            if stored.len() == count {
                values.extend(present);
            } else {
                let defined = self.column.max_def_level();
                let cell = |&level| if level == defined { present.next() } else { None };
                values.extend(levels.iter().map(cell).map(|cell| cell.unwrap_or(f64::NAN)));
            }
            (self.take)(first_row, &values);
            levels.clear();
            stored.clear();
            values.clear();
        }
        Ok(())
    }
}
