//! Gathers the iterations of one table into row groups, and row groups into staged parts.

use std::fs;

use crate::checkpoint::Extent;
use crate::error::Context;
use crate::files::create_folder;
use crate::part::{INDEX_COLUMNS, PartWriter};
use crate::paths::ShardPaths;
use crate::{Layout, Phase, Result};

/// The Parquet writer remembers every column chunk until it writes the footer, so a part that
/// has this many is finished, and another begun. It also keeps below Parquet's 32,767 row groups.
const CHUNKS_PER_PART: usize = 32 * 1024;

/// The iterations in a row group: about 4 MB, but with columns long enough to read back quickly,
/// unless that takes over 64 MB. Never less than one.
fn iterations_per_group(layout: &Layout) -> usize {
    let row_bytes = size_of::<f64>() * layout.columns.len().max(1);
    let rows = ((4 << 20) / row_bytes).clamp(8 << 10, 64 << 10).min((64 << 20) / row_bytes);
    (rows / layout.chains.len()).max(1)
}

/// The writing end of one table of one shard.
pub(crate) struct Stream {
    phase: Phase,
    /// The parts begun, and the iterations written to them.
    written: Extent,
    /// How many parts have been renamed in.
    published: usize,
    open: Option<PartWriter>,
    /// Iterations waiting to fill a row group, by column.
    buffer: Vec<Vec<f64>>,
}

impl Stream {
    /// Continues a table whose parts are all in place.
    pub fn after(phase: Phase, extent: Extent) -> Self {
        Self { phase, written: extent, published: extent.parts, open: None, buffer: Vec::new() }
    }

    pub fn iterations(&self, layout: &Layout) -> usize {
        self.written.iterations + self.buffered_rows() / layout.chains.len()
    }

    fn buffered_rows(&self) -> usize {
        self.buffer.first().map_or(0, Vec::len)
    }

    pub fn append(
        &mut self,
        paths: &ShardPaths,
        layout: &Layout,
        columns: &[&[f64]],
    ) -> Result<()> {
        let group_rows = iterations_per_group(layout) * layout.chains.len();
        let (mut start, rows) = (0, columns[0].len());
        while start < rows {
            let end = rows.min(start + group_rows - self.buffered_rows());
            let piece: Vec<&[f64]> = columns.iter().map(|column| &column[start..end]).collect();
            if self.buffered_rows() == 0 && end - start >= group_rows.div_ceil(2) {
                // Large enough to be a row group by itself, which saves a copy.
                self.write_group(paths, layout, &piece)?;
            } else {
                self.buffer.resize_with(columns.len(), || Vec::with_capacity(group_rows));
                for (buffer, values) in self.buffer.iter_mut().zip(piece) {
                    buffer.extend_from_slice(values);
                }
                if self.buffered_rows() == group_rows {
                    self.write_buffer(paths, layout)?;
                }
            }
            start = end;
        }
        Ok(())
    }

    fn write_buffer(&mut self, paths: &ShardPaths, layout: &Layout) -> Result<()> {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.write_group(paths, layout, &buffer.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        buffer.iter_mut().for_each(Vec::clear);
        self.buffer = buffer;
        Ok(())
    }

    fn write_group(&mut self, paths: &ShardPaths, layout: &Layout, group: &[&[f64]]) -> Result<()> {
        let mut part = match self.open.take() {
            Some(part) => part,
            None => {
                self.written.parts += 1;
                let path = paths.staged_part(self.phase, self.written.parts);
                PartWriter::create(path, layout, self.written.iterations + 1)?
            }
        };
        part.write_group(group)?;
        self.written.iterations += group[0].len() / layout.chains.len();
        if part.row_groups() * (INDEX_COLUMNS + group.len()) >= CHUNKS_PER_PART {
            return part.finish();
        }
        self.open = Some(part);
        Ok(())
    }

    /// Puts all that was appended on the disk, in finished parts that are still staged.
    pub fn finish(&mut self, paths: &ShardPaths, layout: &Layout) -> Result<Extent> {
        if self.buffered_rows() > 0 {
            self.write_buffer(paths, layout)?;
        }
        self.open.take().map_or(Ok(()), PartWriter::finish)?;
        Ok(self.written)
    }

    /// Renames the finished parts in, once a checkpoint covers them.
    pub fn publish(&mut self, paths: &ShardPaths) -> Result<()> {
        while self.published < self.written.parts {
            publish_part(paths, self.phase, self.published + 1)?;
            self.published += 1;
        }
        Ok(())
    }

    /// Removes the parts that no checkpoint covers, to give a full disk its room back.
    pub fn discard_after(&mut self, paths: &ShardPaths, covered: Extent) {
        self.open = None;
        for number in covered.parts + 1..=self.written.parts {
            // Reopening tries again.
            let _ = fs::remove_file(paths.staged_part(self.phase, number));
        }
    }
}

pub(crate) fn publish_part(paths: &ShardPaths, phase: Phase, number: usize) -> Result<()> {
    create_folder(&paths.table(phase))?;
    let part = paths.part(phase, number);
    fs::rename(paths.staged_part(phase, number), &part).cannot("write", &part)
}
