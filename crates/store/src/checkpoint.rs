//! The envelope around a sampler's state: a version, the parts that it covers, and a checksum.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::files::{read_if_present, write_staged};
use crate::paths::ShardPaths;
use crate::versioned::check_version;
use crate::{FORMAT_VERSION, Layout, Phase, Result, Shard, StoreError};

const MAGIC: &[u8; 8] = b"MANYCHKP";

/// How much of one table a shard has written: parts 1 to `parts`, holding `iterations` in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub parts: usize,
    pub iterations: usize,
}

/// Whose state a checkpoint holds, and after which draws.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub identity: String,
    pub shard: Shard,
    pub draws: Extent,
    pub warmup: Extent,
}

impl Header {
    pub fn extent(&self, phase: Phase) -> Extent {
        match phase {
            Phase::Draws => self.draws,
            Phase::Warmup => self.warmup,
        }
    }

    pub fn check_owner(&self, paths: &ShardPaths, layout: &Layout) -> Result<()> {
        if self.identity != layout.identity || self.shard != layout.shard {
            return Err(StoreError::MixedRuns {
                first: paths.layout(),
                second: paths.checkpoint(),
            });
        }
        Ok(())
    }
}

pub(crate) fn write(paths: &ShardPaths, header: &Header, state: &[u8]) -> Result<()> {
    let header = serde_json::to_vec(header).expect("strings and integers are valid JSON");
    let length = header.len() as u32;
    let mut bytes =
        [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &length.to_le_bytes(), &header, state].concat();
    bytes.extend(XxHash3_128::oneshot(&bytes).to_le_bytes());
    write_staged(&paths.own, &paths.checkpoint(), &bytes)
}

/// The header and the state, or `None` if the shard has no checkpoint.
pub(crate) fn read(paths: &ShardPaths) -> Result<Option<(Header, Vec<u8>)>> {
    let path = paths.checkpoint();
    let Some(bytes) = read_if_present(&path)? else { return Ok(None) };
    let corrupt = || StoreError::damaged(&path, "is corrupt, so the run cannot be resumed");
    let (version, _) = bytes.strip_prefix(MAGIC).and_then(split_u32).ok_or_else(corrupt)?;
    check_version(&path, version.into())?;
    unseal(&bytes).map(Some).ok_or_else(corrupt)
}

fn unseal(bytes: &[u8]) -> Option<(Header, Vec<u8>)> {
    let (body, checksum) = bytes.split_last_chunk()?;
    if XxHash3_128::oneshot(body) != u128::from_le_bytes(*checksum) {
        return None;
    }
    let (_version, rest) = split_u32(body.strip_prefix(MAGIC)?)?;
    let (length, rest) = split_u32(rest)?;
    let (header, state) = rest.split_at_checked(length as usize)?;
    Some((serde_json::from_slice(header).ok()?, state.to_vec()))
}

fn split_u32(bytes: &[u8]) -> Option<(u32, &[u8])> {
    bytes.split_first_chunk().map(|(number, rest)| (u32::from_le_bytes(*number), rest))
}
