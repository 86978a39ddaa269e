//! One Parquet part: writing it, and checking it against its shard when it is read back.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::iter::repeat_n;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parquet::basic::{Compression, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{Type, TypePtr};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Context;
use crate::layout::{CHAIN, ITERATION};
use crate::parquet_file::ParquetFile;
use crate::paths::ShardPaths;
use crate::{ColumnKind, Layout, Result, StoreError, files, versioned};

/// The key of our JSON among the footer's key-value pairs.
const FOOTER_KEY: &str = "manychain";
/// `.chain` and `.iteration` come before the quantities.
pub(crate) const INDEX_COLUMNS: usize = 2;
/// The library allocates and copies each page twice. Larger pages make the allocator return that
/// memory to the system after every column, only to fault it back in.
const PAGE_ROWS: usize = 4096;
/// Pages are gathered into writes of this many bytes.
const WRITE_BYTES: usize = 256 * 1024;

#[derive(Serialize, Deserialize)]
pub(crate) struct Footer {
    pub first_iteration: usize,
    #[serde(flatten)]
    pub layout: Layout,
}

impl Footer {
    /// The footer of a part; `None` for any other file of a version that we can read.
    pub fn find(path: &Path, pairs: &[KeyValue]) -> Result<Option<Self>> {
        let pair = pairs.iter().find(|pair| pair.key == FOOTER_KEY);
        let json = pair.and_then(|pair| pair.value.as_ref());
        match json.map(|json| versioned::parse(path, json.as_bytes())).transpose() {
            Err(StoreError::Damaged { .. }) => Ok(None),
            parsed => parsed,
        }
    }
}

pub(crate) fn footer_pairs(json: &serde_json::Value) -> Option<Vec<KeyValue>> {
    Some(vec![KeyValue::new(FOOTER_KEY.into(), json.to_string())])
}

/// A part that is being written.
pub(crate) struct PartWriter {
    path: PathBuf,
    file: SerializedFileWriter<BufWriter<File>>,
    chain_numbers: Vec<i32>,
    next_iteration: usize,
    /// A sync of what was written so far, so that the one at the end has little to wait for.
    early_sync: Option<JoinHandle<io::Result<()>>>,
}

impl PartWriter {
    pub fn create(path: PathBuf, layout: &Layout, first_iteration: usize) -> Result<Self> {
        let footer = versioned::stamp(&Footer { first_iteration, layout: layout.clone() })?;
        let properties = WriterProperties::builder()
            .set_key_value_metadata(footer_pairs(&footer))
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true)
            .set_write_batch_size(PAGE_ROWS)
            .set_data_page_row_count_limit(PAGE_ROWS)
            // The index repeats itself, so Snappy shrinks it twentyfold faster than it is written.
            .set_column_compression(CHAIN.into(), Compression::SNAPPY)
            .set_column_compression(ITERATION.into(), Compression::SNAPPY)
            .build();
        let sink =
            BufWriter::with_capacity(WRITE_BYTES, File::create(&path).cannot("write", &path)?);
        let file = schema(layout)
            .and_then(|schema| SerializedFileWriter::new(sink, schema, Arc::new(properties)))
            .cannot("write", &path)?;
        let chain_numbers = layout.chains.clone().map(|number| number as i32).collect();
        Ok(Self { path, file, chain_numbers, next_iteration: first_iteration, early_sync: None })
    }

    pub fn row_groups(&self) -> usize {
        self.file.flushed_row_groups().len()
    }

    /// Writes whole iterations as one row group.
    pub fn write_group(&mut self, columns: &[&[f64]]) -> Result<()> {
        if self.row_groups() > 0 && self.early_sync.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_early_sync()?;
            let file = self.file.inner().get_ref().try_clone().cannot("write", &self.path)?;
            self.early_sync = Some(thread::spawn(move || file.sync_data()));
        }
        self.encode_group(columns).cannot("write", &self.path)
    }

    /// The system reports a failed write to one sync only, so none may go unheard.
    fn await_early_sync(&mut self) -> Result<()> {
        let joined = self.early_sync.take().map(|sync| sync.join().expect("a sync cannot panic"));
        joined.unwrap_or(Ok(())).cannot("write", &self.path)
    }

    fn encode_group(&mut self, columns: &[&[f64]]) -> ParquetResult<()> {
        let chains = self.chain_numbers.len();
        let iterations = columns[0].len() / chains;
        let mut group = self.file.next_row_group()?;
        let mut integers = Vec::with_capacity(columns[0].len());
        let mut position = 0;
        while let Some(mut column) = group.next_column()? {
            let values = || columns[position - INDEX_COLUMNS];
            match column.untyped() {
                ColumnWriter::DoubleColumnWriter(writer) => {
                    writer.write_batch(values(), None, None)
                }
                ColumnWriter::BoolColumnWriter(writer) => {
                    let flags: Vec<bool> = values().iter().map(|&value| value != 0.0).collect();
                    writer.write_batch(&flags, None, None)
                }
                ColumnWriter::Int32ColumnWriter(writer) => {
                    integers.clear();
                    let numbers = self.next_iteration..self.next_iteration + iterations;
                    match position {
                        0 => numbers.for_each(|_| integers.extend(&self.chain_numbers)),
                        1 => numbers.for_each(|n| integers.extend(repeat_n(n as i32, chains))),
                        _ => integers.extend(values().iter().map(|&value| value as i32)),
                    }
                    writer.write_batch(&integers, None, None)
                }
                _ => unreachable!("the schema has three types"),
            }?;
            column.close()?;
            position += 1;
        }
        self.next_iteration += iterations;
        group.close().map(drop)
    }

    /// Writes the footer, and waits until the whole part is on the disk.
    pub fn finish(mut self) -> Result<()> {
        self.file.finish().cannot("write", &self.path)?;
        self.await_early_sync()?;
        let sink = self.file.inner_mut();
        sink.flush().and_then(|()| sink.get_ref().sync_data()).cannot("write", &self.path)
    }
}

fn schema(layout: &Layout) -> ParquetResult<TypePtr> {
    let index = [CHAIN, ITERATION].map(|name| (name, ColumnKind::Integer));
    let quantities = layout.columns.iter().map(|column| (column.name.as_str(), column.kind));
    let field = |(name, kind)| {
        let physical = match kind {
            ColumnKind::Float => Physical::DOUBLE,
            ColumnKind::Integer => Physical::INT32,
            ColumnKind::Boolean => Physical::BOOLEAN,
        };
        Type::primitive_type_builder(name, physical).with_repetition(Repetition::REQUIRED).build()
    };
    record_of(index.into_iter().chain(quantities).map(field))
}

/// The schema of a flat table.
pub(crate) fn record_of(
    fields: impl Iterator<Item = ParquetResult<Type>>,
) -> ParquetResult<TypePtr> {
    let fields = fields.map(|field| field.map(Arc::new)).collect::<ParquetResult<_>>()?;
    Type::group_type_builder("schema").with_fields(fields).build().map(Arc::new)
}

/// The parts of one table of one shard, known to hold iterations 1 to `iterations` in order.
#[derive(Debug, Default)]
pub(crate) struct Parts {
    pub files: Vec<ParquetFile>,
    pub iterations: usize,
}

impl Parts {
    /// Opens parts 1 to `count`, each found by `path_of`, and checks them against the layout.
    pub fn open(
        paths: &ShardPaths,
        layout: &Layout,
        count: usize,
        path_of: impl Fn(usize) -> PathBuf,
    ) -> Result<Self> {
        let locate = |number| match path_of(number) {
            path if files::exists(&path)? => Ok(path),
            path => Err(StoreError::damaged(&path, "is missing")),
        };
        let located: Vec<PathBuf> = (1..=count).map(locate).collect::<Result<_>>()?;
        let Some((first, rest)) = located.split_first() else { return Ok(Self::default()) };
        let first = open_part(first, paths, layout)?;
        let open_later = |path: &PathBuf| {
            let (mut file, first_iteration) = open_part(path, paths, layout)?;
            file.share_schema(&first.0);
            Ok((file, first_iteration))
        };
        let rest: Vec<Result<_>> = rest.par_iter().with_min_len(32).map(open_later).collect();

        let mut parts = Self::default();
        for opened in std::iter::once(Ok(first)).chain(rest) {
            let (file, first_iteration) = opened?;
            if first_iteration != parts.iterations + 1 {
                let problem = format!(
                    "starts at iteration {first_iteration}, but the part before it ends at {}",
                    parts.iterations
                );
                return Err(StoreError::damaged(file.path(), problem));
            }
            parts.iterations += file.rows() / layout.chains.len();
            parts.files.push(file);
        }
        Ok(parts)
    }
}

/// The file and its first iteration.
fn open_part(path: &Path, paths: &ShardPaths, layout: &Layout) -> Result<(ParquetFile, usize)> {
    let altered = || StoreError::damaged(path, "has been rewritten by another program");
    let (file, pairs) = ParquetFile::open(path)?;
    let footer = Footer::find(path, &pairs)?.ok_or_else(altered)?;
    if !footer.layout.same_table(layout) {
        return Err(StoreError::MixedRuns { first: paths.layout(), second: path.to_owned() });
    }
    let quantities = layout.columns.iter().map(|column| column.name.as_str());
    let names_agree = file.names().eq([CHAIN, ITERATION].into_iter().chain(quantities));
    // Arrow's writers copy our footer, whatever they do to the rows, but add a key of their own.
    if !names_agree || pairs.len() > 1 || !file.rows().is_multiple_of(layout.chains.len()) {
        return Err(altered());
    }
    Ok((file, footer.first_iteration))
}
