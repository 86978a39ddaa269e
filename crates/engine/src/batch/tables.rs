//! Tables that several jobs use. Each is read when first needed, and freed after its last job.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use manychain_table::Table;

use crate::model::Groups;
use crate::{Error, Inputs, Result};

/// One file, as the jobs that split it by the same column see it.
pub struct SharedTable {
    pub path: PathBuf,
    table: OnceLock<std::result::Result<Arc<Table>, String>>,
    groups: OnceLock<std::result::Result<Groups, String>>,
}

impl SharedTable {
    pub fn new(path: &Path, inputs: &Inputs) -> Self {
        let table =
            inputs.held_table(path, None).map_or_else(OnceLock::new, |table| Ok(table).into());
        Self { path: path.to_owned(), table, groups: OnceLock::new() }
    }

    /// The values of a column, and the number of rows that have none.
    pub fn group_names(path: &Path, column: &str, inputs: &Inputs) -> Result<(Vec<String>, usize)> {
        let table = inputs.rows(path, None)?;
        let groups = table.groups(column)?;
        let grouped: usize = groups.iter().map(|(_, rows)| rows.len()).sum();
        Ok((groups.into_iter().map(|(name, _)| name).collect(), table.rows() - grouped))
    }

    pub fn rows(&self, subset: Option<&str>) -> Result<Arc<Table>> {
        let table = self
            .table
            .get_or_init(|| Table::read(&self.path).map(Arc::new).map_err(|e| e.to_string()));
        let table = table.clone().map_err(Error::Refused)?;
        let Some(subset) = subset else { return Ok(table) };
        let groups =
            self.groups.get_or_init(|| Groups::new(&table, subset).map_err(|e| e.to_string()));
        groups.as_ref().map_err(|error| Error::Refused(error.clone()))?.select(&table, subset)
    }
}
