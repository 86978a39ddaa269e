//! Parquet, Arrow IPC and data frames, whose columns carry their own types.

use std::cell::Cell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, UInt64Type};
use arrow_array::{Array, RecordBatchReader};
use arrow_cast::{can_cast_types, cast};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_ipc::root_as_footer;
use arrow_schema::{ArrowError, DataType, Field};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rayon::prelude::*;

use crate::cell::{compose, show, trim};
use crate::column::FactorBuilder;
use crate::source::{ARROW_FILE_MAGIC, damaged, first_bytes};
use crate::table::Contents;
use crate::{Column, Values, names, text};

const BATCH_ROWS: usize = 1 << 16;

type Batches = Box<dyn RecordBatchReader>;

pub(crate) fn read_parquet(path: &Path) -> Result<Contents, String> {
    read(path, |file| {
        Ok(Box::new(
            ParquetRecordBatchReaderBuilder::try_new(file)?.with_batch_size(BATCH_ROWS).build()?,
        ))
    })
}

pub(crate) fn read_ipc(path: &Path) -> Result<Contents, String> {
    read(path, |mut file| {
        Ok(if first_bytes(&mut file)?.starts_with(ARROW_FILE_MAGIC) {
            check_footer(&mut file)?;
            Box::new(FileReader::try_new_buffered(file, None)?)
        } else {
            Box::new(StreamReader::try_new_buffered(file, None)?)
        })
    })
}

pub(crate) fn read_frame(batches: Batches) -> Result<Contents, ArrowError> {
    collect(batches, Sink::for_frame)
}

/// Checks that what an IPC file's footer points to lies inside the file. The reader allocates
/// whatever the footer says, which one damaged byte can make gigabytes.
fn check_footer(file: &mut File) -> Result<(), ArrowError> {
    let mut trailer = [0; 10];
    let footer_end = file.seek(SeekFrom::End(-(trailer.len() as i64)))?;
    file.read_exact(&mut trailer)?;
    let footer_length = read_footer_length(trailer)?;
    let footer_start = footer_end.checked_sub(footer_length as u64).ok_or_else(contradiction)?;
    let mut bytes = vec![0; footer_length];
    file.seek(SeekFrom::Start(footer_start))?;
    file.read_exact(&mut bytes)?;
    let footer = root_as_footer(&bytes).map_err(|_| contradiction())?;
    let mut blocks =
        [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten();
    let fits = |length: i64| u64::try_from(length).is_ok_and(|length| length <= footer_start);
    let all_fit =
        blocks.all(|block| fits(block.bodyLength()) && fits(block.metaDataLength().into()));
    all_fit.then_some(()).ok_or_else(contradiction)
}

fn contradiction() -> ArrowError {
    ArrowError::ParseError("the contents contradict the metadata".into())
}

/// Runs a decoder, turning its panic into an error. The decoders assert some of what they should
/// check, so a damaged file can make them panic.
fn guarded<T>(decode: impl FnOnce() -> Result<T, ArrowError>) -> Result<T, ArrowError> {
    thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !DECODING.get() {
                report(info);
            }
        }));
    });
    DECODING.set(true);
    // After an error the decoder is dropped, so nothing sees its broken state.
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(false);
    outcome.unwrap_or_else(|_| Err(contradiction()))
}

fn read(path: &Path, open: fn(File) -> Result<Batches, ArrowError>) -> Result<Contents, String> {
    let batches = guarded(|| open(File::open(path)?));
    batches
        .and_then(|batches| collect(batches, |field| Sink::new(field.data_type())))
        .map_err(damaged)
}

fn collect(mut batches: Batches, sink: fn(&Field) -> Sink) -> Result<Contents, ArrowError> {
    let schema = batches.schema();
    let mut sinks: Vec<Sink> = schema.fields().iter().map(|field| sink(field)).collect();
    let mut rows = 0;
    while let Some(batch) = guarded(|| batches.next().transpose())? {
        rows += batch.num_rows();
        sinks
            .par_iter_mut()
            .zip(batch.columns())
            .try_for_each(|(sink, array)| sink.append(array))?;
    }
    let mut contents = Contents { columns: Vec::new(), rows, notices: Vec::new() };
    for (index, (field, sink)) in schema.fields().iter().zip(sinks).enumerate() {
        let name = names::tidy(field.name());
        if names::is_index(&name) || name.is_empty() && index == 0 {
            contents.notices.push(names::index_notice(&name));
        } else if name.is_empty() {
            contents.columns.push(names::unnamed(index));
        } else {
            let values = sink.finish(&name, &mut contents.notices);
            contents.columns.push(Column { name, values });
        }
    }
    Ok(contents)
}

/// One column, filled a batch at a time.
enum Sink {
    Number(Vec<f64>),
    /// Read through their digits: Arrow's cast rounds twice and can miss the nearest double.
    Decimal(Vec<f64>),
    Boolean(Vec<Option<bool>>),
    Text(FactorBuilder),
    /// Declared as such, so that there is nothing to guess.
    Categories {
        cells: FactorBuilder,
        sorted: bool,
    },
    Unsupported(DataType),
}

impl Sink {
    fn new(data_type: &DataType) -> Self {
        use DataType::*;
        match data_type {
            Dictionary(_, values) => Self::new(values),
            RunEndEncoded(_, values) => Self::new(values.data_type()),
            Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => {
                Self::Decimal(Vec::new())
            }
            Boolean => Self::Boolean(Vec::new()),
            Utf8 | LargeUtf8 | Utf8View | Date32 | Date64 => Self::Text(FactorBuilder::default()),
            number if number.is_numeric() => Self::Number(Vec::new()),
            other => Self::Unsupported(other.clone()),
        }
    }

    fn for_frame(field: &Field) -> Self {
        match field.data_type() {
            DataType::Dictionary(_, values) if can_cast_types(values, &DataType::LargeUtf8) => {
                // Polars sorts a `Categorical` as text, whatever its dictionary's order.
                let sorted = field.metadata().keys().any(|key| key.starts_with("_PL_CATEGORICAL"));
                Self::Categories { cells: FactorBuilder::default(), sorted }
            }
            other => Self::new(other),
        }
    }

    fn append(&mut self, array: &dyn Array) -> Result<(), ArrowError> {
        match self {
            Self::Number(numbers) => {
                let doubles = cast(array, &DataType::Float64)?;
                let doubles = doubles.as_primitive::<Float64Type>();
                numbers.extend(doubles.iter().map(|number| number.unwrap_or(f64::NAN)));
            }
            Self::Decimal(numbers) => {
                for digits in cast(array, &DataType::LargeUtf8)?.as_string::<i64>() {
                    let number = digits.map_or(Ok(f64::NAN), str::parse);
                    numbers
                        .push(number.map_err(|error| ArrowError::ParseError(error.to_string()))?);
                }
            }
            Self::Boolean(flags) => flags.extend(cast(array, &DataType::Boolean)?.as_boolean()),
            Self::Text(cells) if !cells.is_over_limit() => {
                let texts = cast(array, &DataType::LargeUtf8)?;
                texts.as_string::<i64>().iter().for_each(|cell| cells.push(cell));
            }
            Self::Categories { cells, .. } => {
                let dictionary = array.as_any_dictionary();
                let texts = cast(dictionary.values(), &DataType::LargeUtf8)?;
                let level = |text| Some(compose(trim(text))).filter(|level| !level.is_empty());
                let levels: Vec<_> =
                    texts.as_string::<i64>().iter().map(|text| level(text?)).collect();
                for level in levels.iter().flatten() {
                    cells.intern(level);
                }
                for key in cast(dictionary.keys(), &DataType::UInt64)?.as_primitive::<UInt64Type>()
                {
                    cells.push(key.and_then(|key| levels.get(key as usize)?.as_deref()));
                }
            }
            Self::Text(_) | Self::Unsupported(_) => {}
        }
        Ok(())
    }

    fn finish(self, name: &str, notices: &mut Vec<String>) -> Values {
        match self {
            Self::Number(numbers) | Self::Decimal(numbers) => Values::Number(numbers),
            Self::Boolean(flags) => Values::Boolean(flags),
            Self::Text(cells) if cells.is_over_limit() => text::over_limit(name, None),
            Self::Text(cells) => text::interpret(name, cells.finish(), notices),
            Self::Categories { cells, sorted: true } => Values::Text(cells.finish()),
            Self::Categories { cells, .. } => Values::Text(cells.finish_in_order()),
            Self::Unsupported(data_type) => {
                let reason = format!(
                    "column {} has the type {data_type}; convert it to numbers, booleans or text, or leave it out of the model",
                    show(name)
                );
                Values::Unusable { reason, as_text: None }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_a_decoder_becomes_an_error() {
        let error = guarded::<()>(|| panic!("index out of bounds")).unwrap_err();
        assert_eq!(error.to_string(), contradiction().to_string());
    }
}
