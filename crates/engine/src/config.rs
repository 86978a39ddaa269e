//! Options as keys and values: config files, and the settings that a run stores.
//!
//! A key and its value are read as the flag of that name, by the flags' own parser.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::{Arg, ArgAction, Args, Command, FromArgMatches};
use serde_json::{Map, Value};

use crate::error::{did_you_mean, refuse};
use crate::{Error, Options, Result};

/// Settings by the names of their flags.
pub type Keys = Map<String, Value>;

impl Options {
    /// Reads a TOML file, or the settings of a run from its folder or its `run.json`.
    /// Relative paths in the file start from the file's folder.
    pub fn from_file(path: &Path) -> Result<Self> {
        let keys = if path.is_dir() {
            stored_settings(path)?
        } else if is_json(path) {
            let mut keys = read_json(path)?;
            keys.remove("settings").and_then(into_keys).unwrap_or(keys)
        } else {
            read_toml(path)?
        };
        let options = Self::from_keys(&keys).map_err(|error| in_file(path, error))?;
        Ok(options.relative_to(path.parent().unwrap_or(path)))
    }

    /// Reads settings by name. `save_warmup` and `save-warmup` are the same key.
    pub fn from_keys(keys: &Keys) -> Result<Self> {
        let word = |(flag, value)| match flag {
            Some(flag) => format!("{flag}={value}"),
            None => value,
        };
        let matches = flags().try_get_matches_from(flags_and_values(keys)?.into_iter().map(word));
        let options = matches.and_then(|matches| Self::from_arg_matches(&matches));
        options.map_err(|error| Error::Refused(error.to_string().trim().replacen("error: ", "", 1)))
    }

    /// The shell command that samples with these options.
    pub fn sample_command(&self) -> Result<String> {
        // A switch would take a separate `true` for the program's name.
        let (switches, others): (Keys, Keys) =
            self.to_keys()?.into_iter().partition(|(_, value)| value.is_boolean());
        let pairs = flags_and_values(&others)?.into_iter();
        let words = pairs.flat_map(|(flag, value)| flag.into_iter().chain([value]));
        let switches = switches.iter().filter(|(_, value)| **value == true);
        let words = words.chain(switches.map(|(key, _)| format!("--{key}")));
        Ok(format!("manychain sample {}", shell_words::join(words)))
    }

    /// The settings that were given, by name.
    pub fn to_keys(&self) -> Result<Keys> {
        let value =
            serde_json::to_value(self).map_err(|error| Error::Refused(error.to_string()))?;
        let mut keys = into_keys(value).unwrap_or_default();
        keys.retain(|_, value| {
            !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty())
        });
        Ok(keys)
    }

    /// These options, with whatever `overrides` gives in place of their own. An ESS to reach
    /// replaces a number of draws, since that would otherwise decide the length.
    pub fn overridden_by(&self, overrides: &Self) -> Result<Self> {
        let mut keys = self.to_keys()?;
        if overrides.ess.is_some() {
            keys.remove("draws");
        }
        keys.extend(overrides.to_keys()?);
        Self::from_keys(&keys)
    }

    /// These options, with their relative paths taken to start from `folder`.
    pub fn relative_to(mut self, folder: &Path) -> Self {
        self.paths_mut().for_each(|path| *path = folder.join(&*path));
        for file in self.init.iter_mut().filter(|text| is_json(Path::new(text))) {
            *file = folder.join(&*file).to_string_lossy().into_owned();
        }
        self
    }

    pub(crate) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.model.iter_mut().chain(&mut self.data).chain(&mut self.out)
    }

    /// The files that the model is read from.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.model.iter().chain(&self.data).map(PathBuf::as_path)
    }
}

fn flags() -> Command {
    Options::augment_args(Command::new("").no_binary_name(true).disable_help_flag(true))
}

fn key_of(flag: &Arg) -> String {
    flag.get_id().as_str().replace('_', "-")
}

/// Refuses a key that is neither a flag nor one of `others`, and names the nearest that is.
pub(crate) fn check_keys(keys: &Keys, others: &[&str]) -> Result<()> {
    static FLAGS: LazyLock<Vec<String>> =
        LazyLock::new(|| flags().get_arguments().map(key_of).collect());
    let known = || FLAGS.iter().map(String::as_str).chain(others.iter().copied());
    match keys.keys().find(|key| known().all(|name| name != key.replace('_', "-"))) {
        Some(key) => refuse!("unknown key `{key}`{}", did_you_mean(key, known())),
        None => Ok(()),
    }
}

/// Each flag that the keys give, with one value. The program has no flag.
fn flags_and_values(keys: &Keys) -> Result<Vec<(Option<String>, String)>> {
    check_keys(keys, &[])?;
    let mut pairs = Vec::new();
    for flag in flags().get_arguments() {
        let name = key_of(flag);
        for (key, value) in keys.iter().filter(|(key, _)| key.replace('_', "-") == name) {
            if !matches!(flag.get_action(), ArgAction::Append)
                && (value.is_array() || value.is_object())
            {
                refuse!("`{key}` takes one value, but is {value}");
            }
            let long = flag.get_long().map(|long| format!("--{long}"));
            pairs.extend(texts_of(value).into_iter().map(|text| (long.clone(), text)));
        }
    }
    Ok(pairs)
}

/// A list gives its flag several times, and a table gives it as `NAME=VALUE` for each entry.
pub(crate) fn texts_of(value: &Value) -> Vec<String> {
    let entry =
        |(name, value)| texts_of(value).into_iter().map(move |text| format!("{name}={text}"));
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(list) => list.iter().flat_map(texts_of).collect(),
        Value::Object(table) => table.iter().flat_map(entry).collect(),
        other => vec![other.to_string()],
    }
}

pub(crate) fn into_keys(value: Value) -> Option<Keys> {
    if let Value::Object(keys) = value { Some(keys) } else { None }
}

pub(crate) fn in_file(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::Refused(format!("{}: {}", path.display(), problem.to_string().trim_end()))
}

pub(crate) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    manychain_table::read_text(path).map_err(|error| in_file(path, error))
}

pub(crate) fn read_json(path: &Path) -> Result<Keys> {
    serde_json::from_str(&read_text(path)?).map_err(|error| in_file(path, error))
}

pub(crate) fn read_toml(path: &Path) -> Result<Keys> {
    let table: toml::Table = read_text(path)?.parse().map_err(|error| in_file(path, error))?;
    Ok(table.into_iter().map(|(key, value)| (key, json_of(value))).collect())
}

/// As serde would convert it, but keeping `inf`, `nan` and dates, as text.
fn json_of(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Array(list) => list.into_iter().map(json_of).collect(),
        toml::Value::Table(table) => table.into_iter().map(|(k, v)| (k, json_of(v))).collect(),
        other => other.to_string().into(),
    }
}

/// The settings of the run in a folder, as last extended, for all its chains.
fn stored_settings(folder: &Path) -> Result<Keys> {
    let run = manychain_store::RunFolder::open(folder)?;
    let shard = &run.shards()[0];
    let latest = shard.metadata.as_ref().and_then(|metadata| metadata.get("settings"));
    let mut keys = into_keys(latest.unwrap_or(&shard.layout.settings).clone()).unwrap_or_default();
    keys.remove("shard");
    Ok(keys)
}
