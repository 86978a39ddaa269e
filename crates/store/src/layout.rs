//! What defines a shard's table: its run, its chains and its columns.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Result, StoreError};

pub(crate) const CHAIN: &str = ".chain";
pub(crate) const ITERATION: &str = ".iteration";
/// R's `posterior` numbers the rows under this name, so no quantity may take it.
pub(crate) const DRAW: &str = ".draw";

/// The largest chain or iteration number, since both are stored as int32.
pub(crate) const MAX_NUMBER: usize = i32::MAX as usize;

/// One of the equal shares of a run's chains, written `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// Which share, from 1.
    pub index: usize,
    /// How many shares the run has.
    pub count: usize,
}

impl Shard {
    /// A run that is not sharded.
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    /// The most shards that a run may have.
    pub const MAX_COUNT: usize = 9999;

    pub(crate) fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Self::MAX_COUNT
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        text.split_once('/').and_then(parse).filter(|shard| shard.is_valid()).ok_or_else(|| {
            StoreError::Invalid(format!(
                "`{text}` is not a shard; write K/N, such as 2/8, with K from 1 to N and N at \
                 most {}",
                Self::MAX_COUNT
            ))
        })
    }
}

impl TryFrom<String> for Shard {
    type Error = StoreError;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// Which of a run's two tables an iteration belongs to. Each is numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Kept draws, in `draws/`.
    Draws,
    /// Saved warm-up, in `warmup/`.
    Warmup,
}

/// How a column is stored. Every kind is handed over and read back as `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnKind {
    /// float64.
    Float,
    /// int32.
    Integer,
    /// 0 is false and anything else is true.
    Boolean,
}

/// A stored quantity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnSpec {
    /// Such as `lp__` or `theta[1]`.
    pub name: String,
    /// How it is stored.
    pub kind: ColumnKind,
}

impl ColumnSpec {
    /// A column of this name and kind.
    pub fn new(name: impl Into<String>, kind: ColumnKind) -> Self {
        Self { name: name.into(), kind }
    }
}

/// All that describes a shard's table. The footer of each part repeats it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// A hash of all that defines the draws, equal among the shards of a run.
    pub identity: String,
    /// The run's seed.
    pub seed: u64,
    /// What the shard was started with: enough to start it again.
    pub settings: serde_json::Value,
    /// Which share of the run this is.
    pub shard: Shard,
    /// The numbers of this shard's chains, counted from 1 over the whole run.
    pub chains: Range<usize>,
    /// The number of chains in the whole run.
    pub total_chains: usize,
    /// The columns after `.chain` and `.iteration`.
    pub columns: Vec<ColumnSpec>,
    /// The dimensions of each variable; none for a scalar.
    pub shapes: BTreeMap<String, Vec<usize>>,
}

impl Layout {
    pub(crate) fn validate(&self) -> Result<()> {
        let Self { shard, chains, total_chains, .. } = self;
        let within_run = chains.start >= 1 && chains.end <= total_chains.saturating_add(1);
        if !shard.is_valid() || chains.is_empty() || !within_run || *total_chains > MAX_NUMBER {
            return Err(StoreError::Invalid(format!(
                "shard {shard} cannot hold chains {chains:?} of {total_chains}: each shard needs \
                 at least one chain, numbered from 1"
            )));
        }
        check_column_names(&self.columns).map(drop)
    }

    pub(crate) fn same_run(&self, other: &Self) -> bool {
        self.identity == other.identity
            && self.shard.count == other.shard.count
            && self.total_chains == other.total_chains
    }

    /// Whether parts with these two layouts make one table.
    pub(crate) fn same_table(&self, other: &Self) -> bool {
        self.same_run(other) && self.chains == other.chains && self.columns == other.columns
    }
}

/// About how many bytes of disk one draw of one chain takes.
pub fn bytes_per_row(columns: &[ColumnSpec]) -> u64 {
    // Compressed, the index columns take under a byte from 32 chains up, and 4 at worst.
    const INDEX_BITS: u64 = 8;
    let bits = |column: &ColumnSpec| match column.kind {
        ColumnKind::Float => 64,
        ColumnKind::Integer => 32,
        ColumnKind::Boolean => 1,
    };
    (INDEX_BITS + columns.iter().map(bits).sum::<u64>()).div_ceil(8)
}

/// Refuses empty, repeated and reserved names. Returns a notice for each group of names that
/// differ only in case, which DuckDB does not tell apart.
pub fn check_column_names(columns: &[ColumnSpec]) -> Result<Vec<String>> {
    let mut seen = HashSet::new();
    let mut spellings = BTreeMap::<String, Vec<&str>>::new();
    for ColumnSpec { name, .. } in columns {
        // DuckDB folds ASCII letters only.
        let folded = name.to_ascii_lowercase();
        if ["", CHAIN, ITERATION, DRAW].contains(&folded.as_str()) {
            return Err(StoreError::Invalid(format!(
                "a quantity cannot be named `{name}`, since readers would take it for an index \
                 of the draws; rename it"
            )));
        }
        if !seen.insert(name) {
            return Err(StoreError::Invalid(format!("two columns are named `{name}`; rename one")));
        }
        spellings.entry(folded).or_default().push(name);
    }
    let notice = |names: Vec<&str>| {
        format!(
            "the columns `{}` differ only in case, which DuckDB ignores: there, `{}` means `{}`, \
             and later columns get a suffix such as `_1`",
            names.join("` and `"),
            names[1],
            names[0]
        )
    };
    // One element speaks for its whole variable.
    let mut variables = HashSet::new();
    let clashes = spellings
        .into_values()
        .filter(|names| names.len() > 1 && variables.insert(names[0].split('[').next()));
    Ok(clashes.map(notice).collect())
}
