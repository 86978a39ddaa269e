//! The kinds of column that a table holds.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// The most distinct texts kept for one column. Beyond it, a column of identifiers or time stamps
/// would cost a string per row.
pub(crate) const MAX_LEVELS: usize = 1_000_000;

/// A named column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The header, without surrounding spaces.
    pub name: String,
    /// One value per row.
    pub values: Values,
}

/// The contents of a column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values {
    /// NaN is missing; infinities are kept.
    Number(Vec<f64>),
    /// `None` is missing.
    Boolean(Vec<Option<bool>>),
    /// Categories.
    Text(Factor),
    /// Ambiguous, or of a type that no model takes: an error for whoever uses the column.
    Unusable {
        /// The whole message: column, place, value and remedy.
        reason: String,
        /// The cells as written, for a user who asks for categories with `factor(x)`.
        as_text: Option<Factor>,
    },
}

impl Values {
    /// The number of rows, which an unusable column without text does not record.
    pub(crate) fn rows(&self) -> Option<usize> {
        match self {
            Self::Number(numbers) => Some(numbers.len()),
            Self::Boolean(flags) => Some(flags.len()),
            Self::Text(factor) => Some(factor.codes.len()),
            Self::Unusable { as_text, .. } => as_text.as_ref().map(|factor| factor.codes.len()),
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Number(numbers) => Self::Number(gather(numbers, rows)),
            Self::Boolean(flags) => Self::Boolean(gather(flags, rows)),
            Self::Text(factor) => Self::Text(factor.select(rows)),
            Self::Unusable { reason, as_text } => Self::Unusable {
                reason: reason.clone(),
                as_text: as_text.as_ref().map(|factor| factor.select(rows)),
            },
        }
    }
}

pub(crate) fn gather<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// A column of categories.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Factor {
    /// The distinct values that occur: sorted by byte, unless a data frame declared their order.
    pub levels: Vec<String>,
    /// For each row, an index into `levels`, or [`Factor::MISSING`].
    pub codes: Vec<u32>,
}

impl Factor {
    /// The code of a missing value.
    pub const MISSING: u32 = u32::MAX;

    /// Builds a factor from one cell per row, `None` being missing.
    pub fn from_cells<'a>(cells: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let mut builder = FactorBuilder::default();
        cells.into_iter().for_each(|cell| builder.push(cell));
        builder.finish()
    }

    /// Rewrites each level, merging those that become equal. `None` makes a level missing.
    pub(crate) fn relabel(mut self, label: impl Fn(&str) -> Option<Cow<'_, str>>) -> Self {
        if self.levels.iter().all(|level| label(level).as_deref() == Some(level)) {
            return self;
        }
        let mut builder = FactorBuilder::default();
        self.levels.iter().for_each(|level| builder.push(label(level).as_deref()));
        let Self { levels, codes: new_code } = builder.finish();
        recode(&mut self.codes, &new_code);
        Self { levels, codes: self.codes }
    }

    /// For each row, its level's entry in `per_level`, or `missing`.
    pub(crate) fn expand<T: Copy>(&self, per_level: &[T], missing: T) -> Vec<T> {
        self.codes.iter().map(|&code| *per_level.get(code as usize).unwrap_or(&missing)).collect()
    }

    /// The index and text of the first row whose level is wanted, by its index in `levels`.
    pub(crate) fn first_row(&self, wanted: impl Fn(usize) -> bool) -> Option<(usize, &str)> {
        let wanted: Vec<bool> = (0..self.levels.len()).map(wanted).collect();
        let row = self.codes.iter().position(|&code| wanted.get(code as usize) == Some(&true))?;
        Some((row, &self.levels[self.codes[row] as usize]))
    }

    /// The given rows, with only the levels that occur in them. The cost does not depend on the
    /// number of levels left out, so splitting a table into groups stays linear.
    fn select(&self, rows: &[usize]) -> Self {
        let mut codes = gather(&self.codes, rows);
        let mut used = codes.clone();
        used.retain(|&code| code != Self::MISSING);
        used.sort_unstable();
        used.dedup();
        for code in &mut codes {
            *code = used.binary_search(code).map_or(Self::MISSING, |at| at as u32);
        }
        let levels = used.iter().map(|&code| self.levels[code as usize].clone());
        Self { levels: levels.collect(), codes }
    }
}

/// Collects cells, storing each distinct text once.
#[derive(Default)]
pub(crate) struct FactorBuilder {
    code_of: HashMap<String, u32>,
    codes: Vec<u32>,
}

impl FactorBuilder {
    pub(crate) fn push(&mut self, cell: Option<&str>) {
        let code = cell.map_or(Factor::MISSING, |text| self.intern(text));
        self.codes.push(code);
    }

    /// Adds the rows of `other` below these.
    pub(crate) fn append(&mut self, mut other: Self) {
        let mut new_code = vec![0; other.code_of.len()];
        for (text, code) in other.code_of {
            let next = self.code_of.len() as u32;
            new_code[code as usize] = *self.code_of.entry(text).or_insert(next);
        }
        recode(&mut other.codes, &new_code);
        self.codes.append(&mut other.codes);
    }

    /// Whether there are more distinct texts than a file's column may have.
    pub(crate) fn is_over_limit(&self) -> bool {
        self.code_of.len() > MAX_LEVELS
    }

    /// The code of a text, which becomes a level if it is new.
    pub(crate) fn intern(&mut self, text: &str) -> u32 {
        if let Some(&code) = self.code_of.get(text) {
            return code;
        }
        let code = self.code_of.len() as u32;
        self.code_of.insert(text.to_owned(), code);
        code
    }

    /// The levels that occur, in the order in which they were interned.
    pub(crate) fn finish_in_order(self) -> Factor {
        let mut levels = vec![String::new(); self.code_of.len()];
        self.code_of.into_iter().for_each(|(level, code)| levels[code as usize] = level);
        let rows: Vec<_> = (0..self.codes.len()).collect();
        Factor { levels, codes: self.codes }.select(&rows)
    }

    pub(crate) fn finish(self) -> Factor {
        let mut sorted: Vec<(String, u32)> = self.code_of.into_iter().collect();
        sorted.sort_unstable();
        let mut rank = vec![0; sorted.len()];
        for (position, (_, code)) in sorted.iter().enumerate() {
            rank[*code as usize] = position as u32;
        }
        let mut codes = self.codes;
        recode(&mut codes, &rank);
        Factor { levels: sorted.into_iter().map(|(level, _)| level).collect(), codes }
    }
}

/// Replaces each code that is not missing by its entry in `new_code`.
fn recode(codes: &mut [u32], new_code: &[u32]) {
    for code in codes.iter_mut().filter(|code| **code != Factor::MISSING) {
        *code = new_code[*code as usize];
    }
}
