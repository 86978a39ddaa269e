//! Small Parquet tables of results, in which any cell may be null.

use std::path::Path;
use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use serde_json::Map;

use crate::error::Context;
use crate::part::{footer_pairs, record_of};
use crate::{Result, versioned, write_atomically};

/// A named column for [`write_table`].
#[derive(Clone, Debug, PartialEq)]
pub struct TableColumn {
    /// The column's name.
    pub name: String,
    /// One cell per row.
    pub cells: Cells,
}

impl TableColumn {
    /// A column of this name with these cells.
    pub fn new(name: impl Into<String>, cells: Cells) -> Self {
        Self { name: name.into(), cells }
    }
}

/// The contents of a [`TableColumn`]; `None` is null.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// UTF-8 text.
    Text(Vec<Option<String>>),
    /// float64.
    Float(Vec<Option<f64>>),
    /// int64.
    Integer(Vec<Option<i64>>),
    /// True or false.
    Boolean(Vec<Option<bool>>),
}

/// Replaces a Parquet file, in one step, with these columns, which must be of one length.
pub fn write_table(path: &Path, columns: &[TableColumn]) -> Result<()> {
    write_atomically(path, &encode(path, columns)?)
}

/// The bytes of the file; `path` is for messages.
pub(crate) fn encode(path: &Path, columns: &[TableColumn]) -> Result<Vec<u8>> {
    let footer = footer_pairs(&versioned::stamp(&Map::new())?);
    let properties = WriterProperties::builder().set_key_value_metadata(footer).build();
    encode_with(properties, columns).cannot("write", path)
}

fn encode_with(properties: WriterProperties, columns: &[TableColumn]) -> ParquetResult<Vec<u8>> {
    let schema = record_of(columns.iter().map(field))?;
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties))?;
    let mut group = file.next_row_group()?;
    for TableColumn { cells, .. } in columns {
        let writer = group.next_column()?.expect("the schema has a field for each column");
        match cells {
            Cells::Text(cells) => {
                write_cells::<ByteArrayType, _>(writer, cells, |x| ByteArray::from(x.as_str()))
            }
            Cells::Float(cells) => write_cells::<DoubleType, _>(writer, cells, |&x| x),
            Cells::Integer(cells) => write_cells::<Int64Type, _>(writer, cells, |&x| x),
            Cells::Boolean(cells) => write_cells::<BoolType, _>(writer, cells, |&x| x),
        }?;
    }
    group.close()?;
    file.into_inner()
}

fn field(column: &TableColumn) -> ParquetResult<Type> {
    let (physical, logical) = match column.cells {
        Cells::Text(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Cells::Float(_) => (Physical::DOUBLE, None),
        Cells::Integer(_) => (Physical::INT64, None),
        Cells::Boolean(_) => (Physical::BOOLEAN, None),
    };
    Type::primitive_type_builder(&column.name, physical)
        .with_logical_type(logical)
        .with_repetition(Repetition::OPTIONAL)
        .build()
}

fn write_cells<T: DataType, Cell>(
    mut writer: SerializedColumnWriter<'_>,
    cells: &[Option<Cell>],
    convert: impl Fn(&Cell) -> T::T,
) -> ParquetResult<()> {
    let levels: Vec<i16> = cells.iter().map(|cell| cell.is_some().into()).collect();
    let present: Vec<T::T> = cells.iter().flatten().map(convert).collect();
    writer.typed::<T>().write_batch(&present, Some(&levels), None)?;
    writer.close()
}
