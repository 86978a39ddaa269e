//! Named columns of one length.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use arrow_array::RecordBatchReader;
use serde::{Deserialize, Serialize};

use crate::column::gather;
use crate::{Column, Factor, Format, TableError, Values, columnar, delimited, format_of, names};

/// Above 2^53, doubles no longer tell neighbouring integers apart.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// What a reader found in a file. Names may still be repeated.
pub(crate) struct Contents {
    pub columns: Vec<Column>,
    pub rows: usize,
    pub notices: Vec<String>,
}

/// Named columns of one length, with a record of what reading them skipped or assumed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
    /// Each row's index in the table first read or built; `None` while that is this table.
    origin: Option<Vec<usize>>,
    notices: Vec<String>,
}

impl Table {
    /// Reads delimited text, Parquet or Arrow IPC, telling which by the file's contents.
    pub fn read(path: &Path) -> Result<Self, TableError> {
        let contents = match format_of(path)? {
            Format::Parquet => columnar::read_parquet(path),
            Format::Arrow => columnar::read_ipc(path),
            Format::Delimited => delimited::read(path),
        };
        contents
            .map(Self::settle)
            .map_err(|problem| TableError::Malformed { path: path.to_owned(), problem })
    }

    /// Reads a data frame's Arrow batches as it would a file's, except that a dictionary holds
    /// categories, whatever its values look like, with the levels in its own order.
    pub fn from_batches(batches: impl RecordBatchReader + 'static) -> Result<Self, TableError> {
        let unreadable = |error| TableError::Column(format!("cannot read the data frame: {error}"));
        columnar::read_frame(Box::new(batches)).map(Self::settle).map_err(unreadable)
    }

    fn settle(Contents { columns, rows, notices }: Contents) -> Self {
        Self { columns: names::without_repeats(columns), rows, origin: None, notices }
    }

    /// Builds a table from columns with distinct names and equal lengths.
    pub fn new(columns: Vec<Column>) -> Result<Self, TableError> {
        let rows = columns.iter().find_map(|column| column.values.rows()).unwrap_or(0);
        let mut names = HashSet::new();
        for Column { name, values } in &columns {
            if !names.insert(name) {
                return Err(TableError::Column(format!(
                    "two columns are named `{name}`; rename one"
                )));
            }
            if let Some(length) = values.rows().filter(|&length| length != rows) {
                return Err(TableError::Column(format!(
                    "column `{name}` has {length} values, but the columns before it have {rows}"
                )));
            }
        }
        Ok(Self { columns, rows, origin: None, notices: Vec::new() })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in the file's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column with exactly this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// What reading skipped or assumed, one sentence each, for showing to the user.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The number by which messages should name the row at `index`: data rows count from 1,
    /// without the header, and keep their number through [`Table::select`].
    pub fn row_number(&self, index: usize) -> usize {
        1 + self.origin.as_ref().map_or(index, |origin| origin[index])
    }

    /// The given rows, in the given order. Factors keep only the levels that still occur.
    ///
    /// # Panics
    /// If an index is not below [`Table::rows`].
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |column: &Column| Column {
            name: column.name.clone(),
            values: column.values.select(rows),
        };
        let origin =
            self.origin.as_ref().map_or_else(|| rows.to_vec(), |origin| gather(origin, rows));
        Self {
            columns: self.columns.iter().map(select).collect(),
            rows: rows.len(),
            origin: Some(origin),
            notices: self.notices.clone(),
        }
    }

    /// The table without the column `name`, if it has one.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.columns.retain(|column| column.name != name);
        self
    }

    /// Each value of a column with the indices of its rows: text in level order, numbers in numeric
    /// order, `FALSE` before `TRUE`. A row whose value is missing is in no group, so the sizes sum
    /// to less than [`Table::rows`] by the number of such rows.
    pub fn groups(&self, column: &str) -> Result<Vec<(String, Vec<usize>)>, TableError> {
        let Some(found) = self.column(column) else {
            return Err(self.no_such_column(column));
        };
        Ok(match &found.values {
            Values::Number(numbers) => {
                if let Some(index) =
                    numbers.iter().position(|number| number.abs() >= EXACT_INTEGERS)
                {
                    return Err(TableError::Column(format!(
                        "column `{column}` has a number too long to tell from its neighbours in row {}; \
                         to group by it, put a letter before each value",
                        self.row_number(index)
                    )));
                }
                number_groups(numbers)
            }
            Values::Boolean(flags) => {
                let label =
                    |flag: &Option<bool>| flag.map(|flag| if flag { "TRUE" } else { "FALSE" });
                level_groups(&Factor::from_cells(flags.iter().map(label)))
            }
            // Grouping asks for categories, as `factor(x)` does.
            Values::Text(factor) | Values::Unusable { as_text: Some(factor), .. } => {
                level_groups(factor)
            }
            Values::Unusable { reason, .. } => return Err(TableError::Column(reason.clone())),
        })
    }

    fn no_such_column(&self, wanted: &str) -> TableError {
        let nearest = crate::nearest(wanted, self.columns.iter().map(|column| &column.name));
        let hint = nearest.map_or(String::new(), |name| format!("; the nearest name is `{name}`"));
        TableError::Column(format!("the data has no column `{wanted}`{hint}"))
    }
}

fn level_groups(factor: &Factor) -> Vec<(String, Vec<usize>)> {
    let mut groups: Vec<_> =
        factor.levels.iter().map(|level| (level.clone(), Vec::new())).collect();
    for (row, &code) in factor.codes.iter().enumerate() {
        if let Some((_, rows)) = groups.get_mut(code as usize) {
            rows.push(row);
        }
    }
    groups
}

fn number_groups(numbers: &[f64]) -> Vec<(String, Vec<usize>)> {
    let mut rows_of = HashMap::<u64, Vec<usize>>::new();
    for (row, number) in numbers.iter().enumerate().filter(|(_, number)| !number.is_nan()) {
        // Adding zero turns -0 into 0.
        rows_of.entry((number + 0.0).to_bits()).or_default().push(row);
    }
    let mut groups: Vec<_> =
        rows_of.into_iter().map(|(bits, rows)| (f64::from_bits(bits), rows)).collect();
    groups.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    groups.into_iter().map(|(number, rows)| (number.to_string(), rows)).collect()
}
