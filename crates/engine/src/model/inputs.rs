//! Data held in memory, and all that a run needs on a machine that lacks its files.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use manychain_table::Table;

use super::{Groups, program};
use crate::config::{Keys, in_file, is_json};
use crate::{Error, Options, Result};

/// Tables and texts that stand in for the files of their names. What it lacks is read from disk.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// By name, and by the `subset` that has been taken.
    tables: BTreeMap<(PathBuf, Option<String>), Arc<Table>>,
    texts: BTreeMap<PathBuf, Arc<str>>,
}

impl Inputs {
    /// Holds a table under a name, which must not end in `.json`.
    pub fn hold_table(&mut self, name: &Path, table: Table) {
        self.hold_rows(name, None, Arc::new(table));
    }

    /// Holds a program, or JSON data under a name that ends in `.json`.
    pub fn hold_text(&mut self, name: &Path, text: &str) {
        self.texts.insert(name.to_owned(), text.into());
    }

    pub(crate) fn hold_rows(&mut self, name: &Path, subset: Option<&str>, rows: Arc<Table>) {
        self.tables.insert((name.to_owned(), subset.map(str::to_owned)), rows);
    }

    /// Only the texts that these options name.
    pub(crate) fn texts_of(&self, options: &Options) -> Self {
        let held = |name: &Path| Some((name.to_owned(), Arc::clone(self.texts.get(name)?)));
        Self { texts: options.inputs().filter_map(held).collect(), ..Self::default() }
    }

    pub(crate) fn held_table(&self, name: &Path, subset: Option<&str>) -> Option<Arc<Table>> {
        self.tables.get(&(name.to_owned(), subset.map(str::to_owned))).cloned()
    }

    /// A table, or those of its rows that a `COLUMN=VALUE` picks.
    pub(crate) fn rows(&self, name: &Path, subset: Option<&str>) -> Result<Arc<Table>> {
        match (self.held_table(name, subset), subset) {
            (Some(rows), _) => Ok(rows),
            (None, None) => Ok(Arc::new(Table::read(name)?)),
            (None, Some(subset)) => {
                let table = self.rows(name, None)?;
                Groups::new(&table, subset)?.select(&table, subset)
            }
        }
    }

    pub(crate) fn text(&self, name: &Path) -> io::Result<String> {
        let held = self.texts.get(name).map(|text| Ok(text.to_string()));
        held.unwrap_or_else(|| manychain_table::read_text(name))
    }
}

/// A run's options, with the inputs that they name.
#[derive(Clone, Debug, Default)]
pub struct Parcel {
    /// What to run.
    pub options: Options,
    /// What to take in place of its files.
    pub inputs: Inputs,
}

/// The options, the tables and the texts, as they travel.
type Packed<Rows, Text> = (Keys, Vec<((PathBuf, Option<String>), Rows)>, Vec<(PathBuf, Text)>);

impl Parcel {
    /// The same run, holding every file that its model reads, and only those. Their names become
    /// absolute, so that a run folder written elsewhere can be resumed here.
    pub fn self_contained(&self) -> Result<Self> {
        let (mut options, mut inputs) = (self.options.clone(), Inputs::default());
        let absolute = |path: &Path| std::path::absolute(path).map_err(|e| in_file(path, e));
        if let Some(path) = &mut options.model {
            let text = self.inputs.text(path).map_err(|error| in_file(path, error))?;
            *path = absolute(path)?;
            inputs.hold_text(path, &text);
            for (path, text) in program::sources(path, &inputs) {
                inputs.hold_text(&path, &text);
            }
        }
        let subset = self.options.subset.as_deref();
        for path in &mut options.data {
            let name = absolute(path)?;
            if is_json(path) {
                inputs.hold_text(&name, &self.inputs.text(path).map_err(|e| in_file(path, e))?);
            } else {
                inputs.hold_rows(&name, subset, self.inputs.rows(path, subset)?);
            }
            *path = name;
        }
        Ok(Self { options, inputs })
    }

    /// As CBOR, which keeps every bit of a float. Only the same version can read it.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Inputs { tables, texts } = &self.inputs;
        let packed: Packed<&Table, &str> = (
            self.options.to_keys()?,
            tables.iter().map(|(key, rows)| (key.clone(), &**rows)).collect(),
            texts.iter().map(|(name, text)| (name.clone(), &**text)).collect(),
        );
        let mut bytes = Vec::new();
        ciborium::into_writer(&packed, &mut bytes).map_err(unsendable)?;
        Ok(bytes)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (keys, tables, texts): Packed<Table, String> =
            ciborium::from_reader(bytes).map_err(unsendable)?;
        let inputs = Inputs {
            tables: tables.into_iter().map(|(key, rows)| (key, rows.into())).collect(),
            texts: texts.into_iter().map(|(name, text)| (name, text.into())).collect(),
        };
        Ok(Self { options: Options::from_keys(&keys)?, inputs })
    }
}

fn unsendable(error: impl std::fmt::Display) -> Error {
    Error::Refused(format!("the run cannot be sent to another process: {error}"))
}
