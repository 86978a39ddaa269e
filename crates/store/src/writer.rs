//! Writing one shard of a run: creating it, committing to it and reopening it.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::checkpoint::{self, Extent, Header};
use crate::error::Context;
use crate::files::{self, write_staged};
use crate::layout::MAX_NUMBER;
use crate::lock::{Gate, Lock};
use crate::part::Parts;
use crate::paths::{METADATA, SUMMARY, ShardPaths};
use crate::stream::{Stream, publish_part};
use crate::{
    ColumnKind, ColumnSpec, DrawSet, Layout, Phase, Result, Shard, StoreError, TableColumn, claim,
    small_table, versioned,
};

/// The only writer of one shard's chains; an unsharded run is [`Shard::WHOLE`].
///
/// Nothing appended is visible or safe until [`commit`](Self::commit). Dropping the writer
/// discards the rest and releases the shard.
pub struct ShardWriter {
    paths: ShardPaths,
    layout: Layout,
    /// By phase.
    streams: [Stream; 2],
    /// What the checkpoint on the disk covers, by phase.
    committed: [Extent; 2],
    /// After a failed write the open parts are in an unknown state and must not be committed.
    failed: bool,
    _lock: Lock,
}

impl ShardWriter {
    /// Starts a shard in a new folder under `parent`, which no concurrent run will choose.
    pub fn create_under(parent: &Path, layout: Layout) -> Result<Self> {
        layout.validate()?;
        Self::create(&claim::create_numbered_folder(parent)?, layout)
    }

    /// Starts a shard in `folder`, which must be absent, empty, or hold only other shards of
    /// this run. If it holds this very shard, the error is [`StoreError::AlreadyStarted`].
    pub fn create(folder: &Path, layout: Layout) -> Result<Self> {
        layout.validate()?;
        // Once so as to leave no trace in somebody else's folder, and again with rivals shut out.
        claim::check_vacant(folder, &layout)?;
        let gate = Gate::enter(folder)?;
        claim::check_vacant(folder, &layout)?;
        let paths = ShardPaths::new(folder, layout.shard);
        let lock = gate.lock_shard(&paths)?;
        let writer = Self::start(paths, layout, Default::default(), lock)?;
        writer.write_json(&writer.paths.layout(), &writer.layout)?;
        Ok(writer)
    }

    /// Continues a shard from its last commit, and returns the checkpoint given there.
    /// `None` means that nothing was ever committed: start again from the layout's settings.
    pub fn reopen(folder: &Path, shard: Shard) -> Result<(Self, Option<Vec<u8>>)> {
        let present = claim::shards_in(folder)?;
        let Some(paths) = present.iter().find(|paths| paths.shard == shard).cloned() else {
            let folder = folder.to_owned();
            return Err(match present[..] {
                [] => StoreError::NoRun { folder },
                _ => StoreError::NoShard { folder, shard },
            });
        };
        let lock = Gate::enter(folder)?.lock_shard(&paths)?;
        let layout = claim::read_layout(&paths)?;
        let (header, state) = checkpoint::read(&paths)?.unzip();
        if let Some(header) = &header {
            header.check_owner(&paths, &layout)?;
        }
        let covered = Phase::BOTH
            .map(|phase| header.as_ref().map_or_else(Extent::default, |h| h.extent(phase)));

        // Change nothing until both tables are known to be whole.
        let [draws, warmup] =
            Phase::BOTH.map(|phase| check_table(&paths, &layout, phase, covered[phase as usize]));
        for (phase, pending) in Phase::BOTH.into_iter().zip([draws?, warmup?]) {
            for number in pending {
                // The kill may have come before the checkpoint's rename was synced.
                files::sync_folder(&paths.own)?;
                publish_part(&paths, phase, number)?;
            }
        }
        Ok((Self::start(paths, layout, covered, lock)?, state))
    }

    /// Clears away what a killed writer left unfinished, and continues after `committed`.
    fn start(
        paths: ShardPaths,
        layout: Layout,
        committed: [Extent; 2],
        lock: Lock,
    ) -> Result<Self> {
        for name in files::names_in(&paths.own)?.iter().filter(|name| files::is_staged(name)) {
            let path = paths.own.join(name);
            fs::remove_file(&path).cannot("remove", &path)?;
        }
        files::create_folder(&paths.table(Phase::Draws))?;
        let streams = Phase::BOTH.map(|phase| Stream::after(phase, committed[phase as usize]));
        Ok(Self { paths, layout, streams, committed, failed: false, _lock: lock })
    }

    /// The run folder.
    pub fn folder(&self) -> &Path {
        &self.paths.run
    }

    /// What the shard was created with, and its present columns.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// How many iterations the table has, committed or not.
    pub fn iterations(&self, phase: Phase) -> usize {
        self.streams[phase as usize].iterations(&self.layout)
    }

    /// Replaces the columns, for a run that learns them only when warm-up has chosen a proposal.
    /// They cannot change once an iteration has been appended.
    pub fn set_columns(&mut self, columns: Vec<ColumnSpec>) -> Result<()> {
        if columns == self.layout.columns {
            return Ok(());
        }
        if Phase::BOTH.iter().any(|&phase| self.iterations(phase) > 0) {
            return Err(StoreError::Invalid(format!(
                "the draws in {} have other columns than this run stores; sample into a new folder",
                self.paths.run.display()
            )));
        }
        let layout = Layout { columns, ..self.layout.clone() };
        layout.validate()?;
        self.write_json(&self.paths.layout(), &layout)?;
        self.layout = layout;
        Ok(())
    }

    /// Adds whole iterations. There is one slice for each of the layout's columns, indexed
    /// `[iteration * chains + chain]` over this shard's chains.
    pub fn append(&mut self, phase: Phase, columns: &[&[f64]]) -> Result<()> {
        self.check_block(phase, columns)?;
        self.guarded(|this| this.streams[phase as usize].append(&this.paths, &this.layout, columns))
    }

    fn check_block(&self, phase: Phase, columns: &[&[f64]]) -> Result<()> {
        let (specs, chains) = (&self.layout.columns, self.layout.chains.len());
        let iterations = crate::draw_set::whole_iterations(columns, specs.len(), chains)?;
        if self.iterations(phase) + iterations > MAX_NUMBER {
            return Err(StoreError::Invalid(format!(
                "a chain can store at most {MAX_NUMBER} draws; use `--thin` to keep fewer"
            )));
        }
        for (spec, values) in specs.iter().zip(columns) {
            if spec.kind == ColumnKind::Integer
                && let Some(value) = values.iter().find(|&&value| f64::from(value as i32) != value)
            {
                return Err(StoreError::Invalid(format!(
                    "`{}` is stored as a 32-bit integer, but took the value {value}; make it real",
                    spec.name
                )));
            }
        }
        Ok(())
    }

    /// Makes all that was appended visible and durable, together with the state that continues it.
    /// A kill at any moment leaves either this commit or the one before.
    pub fn commit(&mut self, checkpoint: &[u8]) -> Result<()> {
        self.guarded(|Self { paths, layout, streams, committed, .. }| {
            claim::remove_page(&paths.run)?;
            let draws = streams[Phase::Draws as usize].finish(paths, layout)?;
            let warmup = streams[Phase::Warmup as usize].finish(paths, layout)?;
            let header =
                Header { identity: layout.identity.clone(), shard: layout.shard, draws, warmup };
            checkpoint::write(paths, &header, checkpoint)?;
            *committed = [draws, warmup];
            // No part may outlive a power cut that its checkpoint does not. The renames below need
            // no sync of their own, since reopening repeats any that were lost.
            files::sync_folder(&paths.own)?;
            streams.iter_mut().try_for_each(|stream| stream.publish(paths))
        })
    }

    fn guarded(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failed {
            return Err(StoreError::Invalid(format!(
                "an earlier write to {} failed; resume the run from its last checkpoint",
                self.paths.run.display()
            )));
        }
        self.failed = true;
        write(self).inspect_err(|_| self.discard_uncommitted())?;
        self.failed = false;
        Ok(())
    }

    fn discard_uncommitted(&mut self) {
        for (stream, covered) in self.streams.iter_mut().zip(self.committed) {
            stream.discard_after(&self.paths, covered);
        }
    }

    /// The committed draws of this shard.
    pub fn draw_set(&self) -> Result<DrawSet> {
        let count = self.committed[Phase::Draws as usize].parts;
        let path_of = |number| self.paths.part(Phase::Draws, number);
        let parts = Arc::new(Parts::open(&self.paths, &self.layout, count, path_of)?);
        Ok(DrawSet::from_shards(&self.layout.columns, [(&self.layout, &parts)].into_iter()))
    }

    /// Replaces the shard's `run.json` with this object and a `format_version` key.
    pub fn write_metadata(&self, metadata: &impl Serialize) -> Result<()> {
        claim::remove_page(&self.paths.run)?;
        self.write_json(&self.paths.result(METADATA), metadata)
    }

    /// Replaces the shard's `summary.parquet`, or removes one that is out of date.
    pub fn write_summary(&self, table: Option<&[TableColumn]>) -> Result<()> {
        let path = self.paths.result(SUMMARY);
        match table {
            Some(table) => {
                write_staged(&self.paths.own, &path, &small_table::encode(&path, table)?)
            }
            None => files::if_present(fs::remove_file(&path)).map(drop).cannot("remove", &path),
        }
    }

    fn write_json(&self, path: &Path, object: &impl Serialize) -> Result<()> {
        let text = format!("{:#}\n", versioned::stamp(object)?);
        write_staged(&self.paths.own, path, text.as_bytes())
    }
}

impl Drop for ShardWriter {
    fn drop(&mut self) {
        self.discard_uncommitted();
    }
}

/// Checks that a table has exactly the parts that the checkpoint covers, and returns the numbers
/// of those that a kill left staged.
fn check_table(
    paths: &ShardPaths,
    layout: &Layout,
    phase: Phase,
    covered: Extent,
) -> Result<Vec<usize>> {
    let listed = claim::parts_in(&paths.run, phase)?;
    let last = claim::last_part(&listed, paths.shard);
    let mut pending = Vec::new();
    for number in last + 1..=covered.parts {
        if !files::exists(&paths.staged_part(phase, number))? {
            break;
        }
        pending.push(number);
    }
    let path_of = |number| match pending.binary_search(&number) {
        Ok(_) => paths.staged_part(phase, number),
        Err(_) => paths.part(phase, number),
    };
    let parts = Parts::open(paths, layout, last.max(covered.parts), path_of)?;
    if (Extent { parts: parts.files.len(), iterations: parts.iterations }) != covered {
        let problem = if files::exists(&paths.checkpoint())? {
            let (table, found) = (phase.folder_name(), parts.iterations);
            format!("covers {} iterations, but {table}/ holds {found}", covered.iterations)
        } else {
            "is missing, so the run cannot be resumed".into()
        };
        return Err(StoreError::damaged(&paths.checkpoint(), problem));
    }
    Ok(pending)
}
