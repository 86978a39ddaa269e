//! What a run folder holds, read without writing to it or disturbing its writers.

use std::path::Path;
use std::sync::Arc;

use crate::part::Parts;
use crate::paths::{METADATA, ShardPaths};
use crate::{
    DrawSet, Layout, Phase, Result, Shard, StoreError, checkpoint, claim, files, lock, versioned,
};

/// A snapshot of a run folder: the shards present, and the draws that each had committed.
#[derive(Debug)]
pub struct RunFolder {
    /// In order, and never empty.
    shards: Vec<ShardInfo>,
    notices: Vec<String>,
}

/// One shard of a [`RunFolder`].
#[derive(Debug)]
pub struct ShardInfo {
    /// Its run, chains and columns.
    pub layout: Layout,
    /// Its `run.json`, if it has written one.
    pub metadata: Option<serde_json::Value>,
    /// Whether a process was writing it when the folder was opened.
    pub being_written: bool,
    paths: ShardPaths,
    parts: Arc<Parts>,
}

impl RunFolder {
    /// Reads the folder and the footer of every part. Refuses a mix of runs and a damaged table.
    pub fn open(folder: &Path) -> Result<Self> {
        // Listed before the shards, so that the shard of every part seen is seen too.
        let listed = claim::parts_in(folder, Phase::Draws)?;
        let present = claim::shards_in(folder)?;
        let Some(first) = present.first().cloned() else {
            return Err(StoreError::NoRun { folder: folder.to_owned() });
        };
        let mixed = |second| StoreError::MixedRuns { first: first.layout(), second };
        for &(shard, number) in &listed {
            if present.binary_search_by_key(&shard, |paths| paths.shard).is_err() {
                let paths = ShardPaths::new(folder, shard);
                return Err(if shard.count == first.shard.count {
                    StoreError::damaged(&paths.layout(), "is missing")
                } else {
                    mixed(paths.part(Phase::Draws, number))
                });
            }
        }

        let mut run = Self { shards: Vec::new(), notices: Vec::new() };
        for paths in present {
            let last_listed = claim::last_part(&listed, paths.shard);
            let shard = ShardInfo::open(paths, last_listed, &mut run.notices)?;
            if !run.admits(&shard) {
                return Err(mixed(shard.paths.layout()));
            }
            run.shards.push(shard);
        }
        Ok(run)
    }

    /// The shards that a folder holds, at least one, without reading their draws.
    pub fn shards_in(folder: &Path) -> Result<Vec<Shard>> {
        let shards: Vec<_> = claim::shards_in(folder)?.iter().map(|paths| paths.shard).collect();
        if shards.is_empty() {
            Err(StoreError::NoRun { folder: folder.to_owned() })
        } else {
            Ok(shards)
        }
    }

    /// Whether `next` continues the shards read so far. Columns are settled only by a first draw.
    fn admits(&self, next: &ShardInfo) -> bool {
        let Some(previous) = self.shards.last() else { return true };
        let columns_agree = |settled: &ShardInfo| settled.layout.columns == next.layout.columns;
        previous.layout.same_run(&next.layout)
            && previous.layout.chains.end <= next.layout.chains.start
            && (next.draws() == 0 || self.with_draws().next().is_none_or(columns_agree))
    }

    fn with_draws(&self) -> impl Iterator<Item = &ShardInfo> {
        self.shards.iter().filter(|shard| shard.draws() > 0)
    }

    /// The shards present, in order: at least one.
    pub fn shards(&self) -> &[ShardInfo] {
        &self.shards
    }

    /// The shards of the run that the folder does not hold.
    pub fn missing(&self) -> Vec<Shard> {
        let count = self.shards[0].layout.shard.count;
        let is_missing = |shard: &Shard| {
            self.shards.binary_search_by_key(shard, |info| info.layout.shard).is_err()
        };
        (1..=count).map(|index| Shard { index, count }).filter(is_missing).collect()
    }

    /// Damage that does not affect the draws, one sentence each, for showing to the user.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The chains of all shards present, over the iterations that all have reached, which are
    /// none while one of them is still warming up.
    pub fn draw_set(&self) -> DrawSet {
        let settled = self.with_draws().next().unwrap_or(&self.shards[0]);
        let shards = self.shards.iter().map(|shard| (&shard.layout, &shard.parts));
        DrawSet::from_shards(&settled.layout.columns, shards)
    }
}

impl ShardInfo {
    /// A writer may be at work throughout, so each file is read before those that it relies on.
    fn open(paths: ShardPaths, last_listed: usize, notices: &mut Vec<String>) -> Result<Self> {
        // A writer that has gone by now has left its final metadata and parts.
        let being_written = lock::is_being_written(&paths);
        let metadata = forgive(versioned::read(&paths.result(METADATA)), notices)?;
        let header = forgive(checkpoint::read(&paths), notices)?.map(|(header, _state)| header);

        // Only the checkpoint can tell that the last part is missing. Parts are renamed in in
        // order, so once one is no longer staged, it and all before it must be in place.
        let mut in_place = header.as_ref().map_or(0, |header| header.draws.parts);
        while in_place > 0 && files::exists(&paths.staged_part(Phase::Draws, in_place))? {
            in_place -= 1;
        }
        let layout = claim::read_layout(&paths)?;
        if let Some(header) = header {
            header.check_owner(&paths, &layout)?;
        }
        let path_of = |number| paths.part(Phase::Draws, number);
        let parts = Arc::new(Parts::open(&paths, &layout, in_place.max(last_listed), path_of)?);
        Ok(Self { layout, metadata, being_written, paths, parts })
    }

    /// The number of draws of each chain in `draws/`.
    pub fn draws(&self) -> usize {
        self.parts.iterations
    }

    /// The draws of this shard alone.
    pub fn draw_set(&self) -> DrawSet {
        DrawSet::from_shards(&self.layout.columns, [(&self.layout, &self.parts)].into_iter())
    }
}

/// Turns damage to a file that reading the draws does not need into a notice.
fn forgive<T>(read: Result<Option<T>>, notices: &mut Vec<String>) -> Result<Option<T>> {
    match read {
        Err(StoreError::Damaged { path, problem }) => {
            notices.push(format!("{} {problem}; the draws are not affected", path.display()));
            Ok(None)
        }
        other => other,
    }
}
