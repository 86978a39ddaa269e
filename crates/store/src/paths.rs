//! The name of every file in a run folder.

use std::path::{Path, PathBuf};

use crate::{Phase, Shard};

/// The folder whose presence marks a run's.
pub const SHARDS: &str = "shards";
/// The HTML page of a run, a sweep or a batch.
pub const PAGE: &str = "report.html";
pub(crate) const METADATA: &str = "run.json";
pub(crate) const SUMMARY: &str = "summary.parquet";
pub(crate) const LOCK: &str = "lock";
/// The extension of a file that is not in its place yet.
pub(crate) const STAGED: &str = "tmp";

impl Phase {
    pub(crate) const BOTH: [Self; 2] = [Self::Draws, Self::Warmup];

    pub(crate) fn folder_name(self) -> &'static str {
        match self {
            Self::Draws => "draws",
            Self::Warmup => "warmup",
        }
    }
}

fn shard_name(shard: Shard) -> String {
    format!("{:04}-of-{:04}", shard.index, shard.count)
}

/// The shard whose own folder has this name.
pub(crate) fn parse_shard_name(name: &str) -> Option<Shard> {
    let shard = name.replace("-of-", "/").parse().ok()?;
    (shard_name(shard) == name).then_some(shard)
}

fn part_name(shard: Shard, number: usize) -> String {
    format!("shard-{}-part-{number:010}.parquet", shard_name(shard))
}

/// The shard and the number of the part with this file name.
pub(crate) fn parse_part_name(name: &str) -> Option<(Shard, usize)> {
    let stem = name.strip_prefix("shard-")?.strip_suffix(".parquet")?;
    let (shard, number) = stem.split_once("-part-")?;
    let (shard, number) = (parse_shard_name(shard)?, number.parse().ok()?);
    (part_name(shard, number) == name).then_some((shard, number))
}

/// The files of one shard.
#[derive(Clone, Debug)]
pub(crate) struct ShardPaths {
    pub run: PathBuf,
    pub shard: Shard,
    /// The folder that only this shard writes to.
    pub own: PathBuf,
}

impl ShardPaths {
    pub fn new(run: &Path, shard: Shard) -> Self {
        Self { run: run.to_owned(), shard, own: run.join(SHARDS).join(shard_name(shard)) }
    }

    pub fn layout(&self) -> PathBuf {
        self.own.join("layout.json")
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.own.join("checkpoint")
    }

    pub fn lock(&self) -> PathBuf {
        self.own.join(LOCK)
    }

    /// A file for users, which a run that is not sharded keeps at the top of its folder.
    pub fn result(&self, name: &str) -> PathBuf {
        if self.shard == Shard::WHOLE { self.run.join(name) } else { self.own.join(name) }
    }

    pub fn table(&self, phase: Phase) -> PathBuf {
        self.run.join(phase.folder_name())
    }

    /// A finished part. Parts are numbered from 1.
    pub fn part(&self, phase: Phase, number: usize) -> PathBuf {
        self.table(phase).join(part_name(self.shard, number))
    }

    /// Where a part is written before it is renamed in.
    pub fn staged_part(&self, phase: Phase, number: usize) -> PathBuf {
        self.own.join(format!("{}-{number:010}.{STAGED}", phase.folder_name()))
    }
}
