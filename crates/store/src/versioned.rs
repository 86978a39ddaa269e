//! The format version, and JSON files that carry it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::files::read_if_present;
use crate::{Result, StoreError};

/// The version of the run folder that this code writes. It reads this one and all earlier ones.
pub const FORMAT_VERSION: u32 = 1;

const VERSION_KEY: &str = "format_version";

pub(crate) fn check_version(path: &Path, found: u64) -> Result<()> {
    if found > FORMAT_VERSION.into() {
        return Err(StoreError::NewerFormat { path: path.to_owned(), found });
    }
    Ok(())
}

/// The object's JSON, with the format version as its first key.
pub(crate) fn stamp(object: &impl Serialize) -> Result<Value> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(object) else {
        return Err(StoreError::Invalid("a run's metadata must be a JSON object".into()));
    };
    fields.shift_remove(VERSION_KEY);
    let mut stamped = Map::from_iter([(VERSION_KEY.to_owned(), FORMAT_VERSION.into())]);
    stamped.extend(fields);
    Ok(stamped.into())
}

/// Parses what [`stamp`] made, looking at nothing else until the version is known to be readable.
pub(crate) fn parse<'a, T: Deserialize<'a>>(path: &Path, json: &'a [u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Stamp {
        format_version: u64,
    }
    let damaged = |error| StoreError::damaged(path, format!("is damaged ({error})"));
    check_version(path, serde_json::from_slice::<Stamp>(json).map_err(damaged)?.format_version)?;
    serde_json::from_slice(json).map_err(damaged)
}

pub(crate) fn read<T: for<'a> Deserialize<'a>>(path: &Path) -> Result<Option<T>> {
    read_if_present(path)?.map(|json| parse(path, &json)).transpose()
}
