//! Small operations on files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use crate::Result;
use crate::error::Context;
use crate::paths::STAGED;

/// Replaces a file in one step: after a kill or a power cut it has the old bytes or the new.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    write_staged(folder.unwrap_or(Path::new(".")), path, bytes)
}

/// [`write_atomically`], with the temporary file in `staging`.
pub(crate) fn write_staged(staging: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        // Creating the file ourselves gives it the usual permissions, not the owner's alone.
        let mut staged = tempfile::Builder::new()
            .suffix(&format!(".{STAGED}"))
            .make_in(staging, |path| File::create_new(path))?;
        staged.as_file_mut().write_all(bytes)?;
        staged.as_file().sync_data()?;
        let mut staged = staged.into_temp_path();
        // Unlike `persist`, this replaces a file that a reader has open on Windows.
        fs::rename(&staged, path)?;
        staged.disable_cleanup(true);
        Ok(())
    };
    write().cannot("write", path)
}

/// Makes the renames within a folder survive a power cut.
pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    // Windows cannot open a folder as a file; NTFS journals renames in order.
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some network file systems sync files only.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        result => result.cannot("sync", folder),
    }
}

/// The bytes free on the disk that holds `path`, or that would hold it once created.
pub fn free_bytes(path: &Path) -> Result<u64> {
    let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."));
    fs4::available_space(existing).cannot("measure the free space at", existing)
}

pub(crate) fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).cannot("create the folder", folder)
}

pub(crate) fn exists(path: &Path) -> Result<bool> {
    path.try_exists().cannot("read", path)
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    if_present(fs::read(path)).cannot("read", path)
}

/// The sorted names in a folder; none if there is no such folder.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let list = || -> io::Result<Vec<String>> {
        let entries = if_present(fs::read_dir(folder))?.into_iter().flatten();
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    let mut names = list().cannot("list the folder", folder)?;
    names.sort_unstable();
    Ok(names)
}

pub(crate) fn is_staged(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|extension| extension == STAGED)
}
