//! Which shards a folder holds, and whether a new one may join them.
//!
//! A shard exists from the moment that its `layout.json` is renamed in. Whatever a process killed
//! before that leaves behind counts as empty.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use crate::error::Context;
use crate::files::{create_folder, exists, if_present, is_staged, names_in};
use crate::paths::{self, LOCK, METADATA, PAGE, SHARDS, SUMMARY, ShardPaths};
use crate::{Layout, Phase, Result, Shard, StoreError, versioned};

/// The shards that exist in a folder, in order.
pub(crate) fn shards_in(run: &Path) -> Result<Vec<ShardPaths>> {
    // A newer format may keep its shards elsewhere, so ask its metadata first.
    if let Err(newer @ StoreError::NewerFormat { .. }) =
        versioned::read::<IgnoredAny>(&run.join(METADATA))
    {
        return Err(newer);
    }
    let mut found = Vec::new();
    for name in names_in(&run.join(SHARDS))? {
        if let Some(paths) = paths::parse_shard_name(&name).map(|shard| ShardPaths::new(run, shard))
            && exists(&paths.layout())?
        {
            found.push(paths);
        }
    }
    Ok(found)
}

pub(crate) fn read_layout(paths: &ShardPaths) -> Result<Layout> {
    let path = paths.layout();
    let layout: Layout =
        versioned::read(&path)?.ok_or_else(|| StoreError::damaged(&path, "is missing"))?;
    if layout.shard != paths.shard || layout.validate().is_err() {
        return Err(StoreError::damaged(&path, format!("does not describe shard {}", paths.shard)));
    }
    Ok(layout)
}

/// The shard and the number of each part of a table. Other files are no concern of a reader's.
pub(crate) fn parts_in(run: &Path, phase: Phase) -> Result<Vec<(Shard, usize)>> {
    let names = names_in(&run.join(phase.folder_name()))?;
    Ok(names.iter().filter_map(|name| paths::parse_part_name(name)).collect())
}

/// The highest number among a shard's parts in that sorted list; 0 if it has none.
pub(crate) fn last_part(parts: &[(Shard, usize)], shard: Shard) -> usize {
    let through = &parts[..parts.partition_point(|&(owner, _)| owner <= shard)];
    through.last().filter(|&&(owner, _)| owner == shard).map_or(0, |&(_, number)| number)
}

/// Refuses a folder that holds anything but other shards of this run. Writes nothing.
pub(crate) fn check_vacant(run: &Path, layout: &Layout) -> Result<()> {
    // Listed first: any file that a live shard makes comes after its layout.
    let mut entries = Vec::new();
    for name in names_in(run)? {
        let ours = name == SHARDS || Phase::BOTH.iter().any(|phase| name == phase.folder_name());
        if ours && run.join(&name).is_dir() {
            list_below(run, Path::new(&name), if name == SHARDS { 2 } else { 1 }, &mut entries)?;
        } else {
            entries.push(PathBuf::from(name));
        }
    }

    let present = shards_in(run)?;
    for paths in &present {
        if !read_layout(paths)?.same_run(layout) {
            return Err(StoreError::OtherRun { folder: run.to_owned() });
        }
    }
    let present: Vec<Shard> = present.iter().map(|paths| paths.shard).collect();
    if present.contains(&layout.shard) {
        return Err(StoreError::AlreadyStarted { folder: run.to_owned(), shard: layout.shard });
    }
    match entries.into_iter().find(|entry| !is_accounted_for(entry, &present)) {
        Some(entry) => Err(StoreError::NotEmpty { folder: run.to_owned(), entry }),
        None => Ok(()),
    }
}

/// Adds what lies in `folder`, going down `depth` levels, as paths relative to `run`.
fn list_below(run: &Path, folder: &Path, depth: usize, entries: &mut Vec<PathBuf>) -> Result<()> {
    for name in names_in(&run.join(folder))? {
        let entry = folder.join(&name);
        if depth > 1 && paths::parse_shard_name(&name).is_some() {
            list_below(run, &entry, depth - 1, entries)?;
        } else {
            entries.push(entry);
        }
    }
    Ok(())
}

/// Whether a file belongs to one of the sorted shards `present`, or to a creation not completed.
fn is_accounted_for(entry: &Path, present: &[Shard]) -> bool {
    let is_present = |shard: Shard| present.binary_search(&shard).is_ok();
    let steps: Vec<&str> = entry.iter().filter_map(|step| step.to_str()).collect();
    match steps[..] {
        [name] => {
            !present.is_empty() && ([METADATA, SUMMARY, PAGE].contains(&name) || is_staged(name))
        }
        [SHARDS, name] => name == LOCK,
        [SHARDS, shard, name] => {
            name == LOCK
                || is_staged(name)
                || paths::parse_shard_name(shard).is_some_and(is_present)
        }
        [_table, name] => paths::parse_part_name(name).is_some_and(|(shard, _)| is_present(shard)),
        _ => false,
    }
}

/// Removes the run's page, before a change that would make it untrue.
pub(crate) fn remove_page(run: &Path) -> Result<()> {
    let page = run.join(PAGE);
    if_present(fs::remove_file(&page)).map(drop).cannot("remove", &page)
}

/// Makes `parent/run-0001`, or the next number that no other process has taken.
pub(crate) fn create_numbered_folder(parent: &Path) -> Result<PathBuf> {
    create_folder(parent)?;
    let number_of = |name: &String| name.strip_prefix("run-")?.parse::<u32>().ok();
    let mut number = u64::from(names_in(parent)?.iter().filter_map(number_of).max().unwrap_or(0));
    loop {
        number += 1;
        let folder = parent.join(format!("run-{number:04}"));
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => return result.cannot("create the folder", &folder).map(|()| folder),
        }
    }
}
