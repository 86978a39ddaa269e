//! Operating-system locks, which end with the process that holds them.
//!
//! A writer holds its shard's lock for as long as it lives. The only way to see such a lock is to
//! try to take it, which for an instant would make a real writer fail. So both sides first pass
//! the folder's gate: a second lock, waited for and held only briefly.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::files::create_folder;
use crate::paths::{LOCK, SHARDS, ShardPaths};
use crate::{Result, StoreError};

/// A held lock.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a forked child has a copy of the descriptor.
        let _ = self.0.unlock();
    }
}

fn gate_path(run: &Path) -> PathBuf {
    run.join(SHARDS).join(LOCK)
}

fn open_for_writing(path: &Path) -> Result<File> {
    File::options().write(true).create(true).truncate(false).open(path).cannot("write", path)
}

/// The sole right to add a shard to a folder or to lock one.
pub(crate) struct Gate {
    _held: Lock,
}

impl Gate {
    pub fn enter(run: &Path) -> Result<Self> {
        create_folder(&run.join(SHARDS))?;
        let path = gate_path(run);
        let file = open_for_writing(&path)?;
        file.lock().cannot("lock", &path)?;
        Ok(Self { _held: Lock(file) })
    }

    pub fn lock_shard(&self, paths: &ShardPaths) -> Result<Lock> {
        create_folder(&paths.own)?;
        let file = open_for_writing(&paths.lock())?;
        match file.try_lock() {
            Ok(()) => Ok(Lock(file)),
            Err(TryLockError::WouldBlock) => {
                Err(StoreError::Locked { folder: paths.run.clone(), shard: paths.shard })
            }
            Err(TryLockError::Error(cause)) => Err(cause).cannot("lock", &paths.lock()),
        }
    }
}

/// Whether some process is writing the shard now. This creates nothing, and where locks cannot be
/// taken at all, nobody can be writing.
pub(crate) fn is_being_written(paths: &ShardPaths) -> bool {
    let gate = File::open(gate_path(&paths.run)).and_then(|file| file.lock_shared().map(|()| file));
    let _gate = gate.map(Lock);
    let Ok(file) = File::open(paths.lock()) else { return false };
    matches!(file.try_lock_shared().map(|()| Lock(file)), Err(TryLockError::WouldBlock))
}
