//! Reading a batch file into its jobs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use twox_hash::XxHash3_128;

use super::tables::SharedTable;
use crate::config::{Keys, check_keys, in_file, into_keys, is_json, read_toml, texts_of};
use crate::error::{did_you_mean, refuse};
use crate::model::split_subset;
use crate::{Error, Inputs, Options, Result};

const MOST_JOBS: usize = 100_000;

/// The keys of a job that are not flags of `sample`.
const OWN_KEYS: [&str; 3] = ["name", "by", "vary"];

/// Flags that the batch decides for all its jobs.
const REFUSED_KEYS: [&str; 3] = ["out", "threads", "shard"];

/// One run of a batch.
pub struct Job {
    pub name: String,
    /// Or why it has none.
    pub options: Result<Options>,
    /// Its tables, each read once for all the jobs that use it.
    pub tables: Vec<Arc<SharedTable>>,
}

/// A job in the making: the parts of its name, and its settings so far.
#[derive(Clone)]
struct Draft {
    name: Vec<String>,
    keys: Keys,
    /// Whether `seed` is the job's own, rather than one to derive it from.
    own_seed: bool,
    failure: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<Job>> {
    let file = read_toml(path)?;
    expand(file, path.parent().unwrap_or(path), &Inputs::default())
        .map_err(|error| in_file(path, error))
}

/// The jobs of a batch file's keys, whose relative paths start from `folder`.
pub fn expand(mut file: Keys, folder: &Path, inputs: &Inputs) -> Result<Vec<Job>> {
    let defaults = file
        .remove("defaults")
        .map(|value| table("defaults", value))
        .transpose()?
        .unwrap_or_default();
    let entries = file.remove("job");
    if let Some(key) = file.keys().next() {
        refuse!(
            "unknown key `{key}`: a batch file holds `[defaults]` and `[[job]]` tables{}",
            did_you_mean(key, ["defaults", "job"])
        );
    }
    let entries = match entries {
        Some(Value::Array(entries)) => entries,
        Some(entry) => vec![entry],
        None => refuse!("there are no jobs; add a `[[job]]` table for each"),
    };

    let (mut jobs, mut tables, mut names) = (Vec::new(), HashMap::new(), HashSet::new());
    for (index, entry) in entries.into_iter().enumerate() {
        let at_job = |error| Error::Refused(format!("job {}: {error}", index + 1));
        let entry = table("job", entry).map_err(at_job)?;
        let drafts =
            drafts(&defaults, entry, folder, inputs, MOST_JOBS - jobs.len()).map_err(at_job)?;
        for draft in drafts {
            let job = draft.finish(folder, inputs, &mut tables);
            // Folders that differ only in case are one folder on some systems.
            if !names.insert(job.name.to_lowercase()) {
                refuse!(
                    "two jobs are named `{}`, ignoring case; give each `[[job]]` its own `name`, and spell each group one way",
                    job.name
                );
            }
            jobs.push(job);
        }
    }
    Ok(jobs)
}

/// A table of settings, with keys spelt as flags are.
fn table(name: &str, value: Value) -> Result<Keys> {
    let Some(keys) = into_keys(value) else { refuse!("`{name}` must be a table of settings") };
    check_keys(&keys, &OWN_KEYS)?;
    if let Some(key) = REFUSED_KEYS.iter().find(|&&key| keys.contains_key(key)) {
        refuse!("`{key}` cannot be set in a batch file, since the batch decides it for every job");
    }
    Ok(keys.into_iter().map(|(key, value)| (key.replace('_', "-"), value)).collect())
}

/// The jobs of one `[[job]]`: one for each combination of varied settings, file and group.
fn drafts(
    defaults: &Keys,
    mut entry: Keys,
    folder: &Path,
    inputs: &Inputs,
    room: usize,
) -> Result<Vec<Draft>> {
    let has_seed = entry.contains_key("seed");
    let mut keys = defaults.clone();
    if entry.contains_key("ess") {
        keys.remove("draws");
    }
    let varied =
        |keys: &mut Keys| keys.remove("vary").map_or(Ok(Keys::new()), |value| table("vary", value));
    let mut vary = varied(&mut keys)?;
    vary.retain(|key, _| !entry.contains_key(key));
    vary.extend(varied(&mut entry)?);
    keys.extend(entry);
    let [name, by] = ["name", "by"].map(|key| match keys.remove(key).as_ref().map(texts_of) {
        Some(texts) if texts.len() != 1 => refuse!("`{key}` takes one value"),
        texts => Ok(texts.map(|texts| texts.concat())),
    });
    let (name, by) = (name?, by?);
    let is_single = vary.is_empty() && by.is_none() && patterns(&keys).next().is_none();
    let first =
        Draft { name: Vec::from_iter(name), keys, own_seed: has_seed && is_single, failure: None };

    let mut drafts = vec![first];
    let mut multiply = |split: &dyn Fn(Draft) -> Vec<Draft>| {
        drafts = std::mem::take(&mut drafts).into_iter().flat_map(split).take(room + 1).collect();
        if drafts.len() > room {
            refuse!("the batch has more than {MOST_JOBS} jobs; split it");
        }
        Ok(())
    };
    multiply(&|draft| draft.for_each_file(folder))?;
    if let Some(column) = &by {
        multiply(&|draft| draft.for_each_group(folder, inputs, column))?;
    }
    for (key, values) in &vary {
        let Some(values) =
            values.as_array().filter(|list| !list.is_empty() && !OWN_KEYS.contains(&&**key))
        else {
            refuse!("`vary.{key}` must be a flag of `sample`, with a list of values");
        };
        multiply(&|draft| values.iter().map(|value| draft.with_setting(key, value)).collect())?;
    }
    Ok(drafts)
}

fn data_files(keys: &Keys) -> Vec<String> {
    keys.get("data").map(texts_of).unwrap_or_default()
}

/// The data files that hold a wildcard, with their positions.
fn patterns(keys: &Keys) -> impl Iterator<Item = (usize, String)> {
    data_files(keys).into_iter().enumerate().filter(|(_, file)| file.contains(['*', '?']))
}

/// A file's name without `.csv`, `.csv.gz` and the like.
fn stem(path: &Path) -> String {
    let is_zipped = path.extension().is_some_and(|extension| extension == "gz");
    let path = if is_zipped { path.with_extension("") } else { path.to_owned() };
    let parts: Vec<_> =
        path.with_extension("").iter().map(|part| part.to_string_lossy().into_owned()).collect();
    parts.join("-")
}

impl Draft {
    fn with(&self, name: String, key: &str, value: Value) -> Self {
        let mut draft = self.clone();
        draft.name.push(name);
        draft.keys.insert(key.into(), value);
        draft
    }

    fn with_setting(&self, key: &str, value: &Value) -> Self {
        let name = format!("{key}={}", texts_of(value).join(","));
        Self { own_seed: self.own_seed || key == "seed", ..self.with(name, key, value.clone()) }
    }

    fn failed(self, failure: impl ToString) -> Vec<Self> {
        vec![Self { failure: self.failure.or(Some(failure.to_string())), ..self }]
    }

    /// One job for each file that a wildcard in `data` matches, named by the part that varies.
    fn for_each_file(mut self, folder: &Path) -> Vec<Self> {
        let Some((position, pattern)) = patterns(&self.keys).next() else {
            if self.name.is_empty() {
                let file = self.keys.get("model").map(texts_of).unwrap_or(data_files(&self.keys));
                let base = file.first().and_then(|file| Path::new(file).file_name());
                self.name.push(base.map_or("job".into(), |base| stem(Path::new(base))));
            }
            return vec![self];
        };
        let is_fixed = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?']);
        let fixed: PathBuf = Path::new(&pattern).iter().take_while(is_fixed).collect();
        let varying = Path::new(&pattern).strip_prefix(&fixed).unwrap_or(Path::new(&pattern));
        let root = std::path::absolute(folder.join(fixed).join(".")).unwrap_or_default();
        let full = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(varying);
        // As in a shell, `*` skips hidden files, such as the ones that editors leave.
        let rules =
            glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let found: Vec<_> = glob::glob_with(&full.to_string_lossy(), rules)
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        if found.is_empty() {
            self.name.push(pattern.clone());
            return self.failed(format!("no file matches `{pattern}`"));
        }
        let job = |path: &PathBuf| {
            let mut files = data_files(&self.keys);
            files[position] = path.to_string_lossy().into_owned();
            self.with(stem(path.strip_prefix(&root).unwrap_or(path)), "data", files.into())
        };
        found.iter().map(job).collect()
    }

    /// One job for each value of a column, and a failed one for the rows that have none.
    fn for_each_group(self, folder: &Path, inputs: &Inputs, column: &str) -> Vec<Self> {
        let file = data_files(&self.keys).into_iter().find(|file| !is_json(Path::new(file)));
        let (Some(file), false) = (file, self.keys.contains_key("subset")) else {
            return self.failed("`by` needs a table in `data`, and no `subset`");
        };
        match SharedTable::group_names(&folder.join(file), column, inputs) {
            Ok((values, 0)) if values.is_empty() => self.failed("the table has no rows"),
            Ok((values, ungrouped)) => {
                let job = |value: String| {
                    self.with(value.clone(), "subset", format!("{column}={value}").into())
                };
                let mut jobs: Vec<_> = values.into_iter().map(job).collect();
                if ungrouped > 0 {
                    let left_out = format!(
                        "{ungrouped} rows have no `{column}`, so no job uses them; fill it in, or drop them"
                    );
                    jobs.extend(job("(missing)".into()).failed(left_out));
                }
                jobs
            }
            Err(error) => self.failed(error),
        }
    }

    fn finish(
        self,
        folder: &Path,
        inputs: &Inputs,
        tables: &mut HashMap<(PathBuf, Option<String>), Arc<SharedTable>>,
    ) -> Job {
        let name = self.name.join("-");
        let options = match self.failure {
            Some(failure) => Err(Error::Refused(failure)),
            None => Options::from_keys(&self.keys).map(|options| options.relative_to(folder)),
        };
        let options = options.map(|options| {
            let derived = derived_seed(options.seed.unwrap_or(0), &name);
            Options { seed: options.seed.filter(|_| self.own_seed).or(Some(derived)), ..options }
        });
        let mut shared = Vec::new();
        if let Ok(Options { data, subset, .. }) = &options {
            let column = subset
                .as_deref()
                .and_then(|subset| split_subset(subset).ok())
                .map(|(column, _)| column.to_owned());
            for path in data.iter().filter(|path| !is_json(path)) {
                let table = tables.entry((path.clone(), column.clone()));
                shared.push(Arc::clone(
                    table.or_insert_with(|| Arc::new(SharedTable::new(path, inputs))),
                ));
            }
        }
        Job { name, options, tables: shared }
    }
}

/// Below 2^53, as a drawn seed is. A batch that is run again must get the same, in any version.
fn derived_seed(base: u64, name: &str) -> u64 {
    (XxHash3_128::oneshot_with_seed(base, name.as_bytes()) >> 75) as u64
}
