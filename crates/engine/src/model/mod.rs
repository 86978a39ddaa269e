//! A target, with what a run must know about where it came from.

mod inputs;
mod program;
mod regression;
mod state_space;

use std::collections::BTreeMap;
use std::sync::Arc;

use manychain_sampler::{Moves, Target};
use manychain_table::{Factor, Table, Values};
use twox_hash::XxHash3_128;

pub use inputs::{Inputs, Parcel};

use crate::error::{did_you_mean, refuse};
use crate::{Result, Settings};

pub use state_space::exact;

/// What to sample.
pub struct Model<'a> {
    target: Box<dyn Target + Send + 'a>,
    proposal: Option<Moves<'a>>,
    fingerprint: u128,
    rows_used: Option<usize>,
    notices: Vec<String>,
    /// The exact mean and sd of its one quantity, if they can be worked out.
    pub(crate) known: Option<(f64, f64)>,
}

impl<'a> Model<'a> {
    /// A target written in Rust.
    ///
    /// `resume` can tell that such a model has changed only by its columns, and by the text given
    /// to [`with_version`](Self::with_version).
    pub fn new(target: impl Target + Send + 'a) -> Self {
        let names: Vec<_> = target.columns().into_iter().map(|column| column.name).collect();
        let fingerprint = XxHash3_128::oneshot(names.join("\0").as_bytes());
        let target = Box::new(target);
        Self {
            target,
            proposal: None,
            fingerprint,
            rows_used: None,
            notices: Vec::new(),
            known: None,
        }
    }

    /// Samples with this proposal, or these [`Moves`], instead of a built-in one.
    pub fn with_proposal(self, proposal: impl Into<Moves<'a>>) -> Self {
        Self { proposal: Some(proposal.into()), ..self }
    }

    /// Adds to the fingerprint something that changes whenever the density does.
    pub fn with_version(self, version: impl AsRef<[u8]>) -> Self {
        let mut hasher = XxHash3_128::new();
        hasher.write(&self.fingerprint.to_le_bytes());
        hasher.write(version.as_ref());
        Self { fingerprint: hasher.finish_128(), ..self }
    }

    /// The density.
    pub fn target(&self) -> &dyn Target {
        &*self.target
    }

    pub(crate) fn proposal(&self) -> Option<&Moves<'_>> {
        self.proposal.as_ref()
    }

    pub(crate) fn fingerprint(&self) -> String {
        format!("{:032x}", self.fingerprint)
    }

    /// Whether this model, with these data, made the run that has this identity.
    pub fn made_run(&self, identity: &str) -> bool {
        identity.starts_with(&self.fingerprint())
    }

    pub(crate) fn rows_used(&self) -> Option<usize> {
        self.rows_used
    }

    /// What was dropped, skipped or assumed in reading it.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }
}

impl Model<'static> {
    /// Reads the program, the state space or the regression that the settings describe.
    pub fn load(settings: &Settings) -> Result<Self> {
        Self::load_from(settings, &Inputs::default())
    }

    /// As [`load`](Self::load), but takes whatever `inputs` holds in place of the file of that name.
    pub fn load_from(settings: &Settings, inputs: &Inputs) -> Result<Self> {
        match &settings.options().model {
            Some(path) if state_space::is_state_space(path) => {
                state_space::load(path, settings.options(), inputs)
            }
            Some(path) => program::load(path, settings, inputs),
            None => regression::load(settings.options(), inputs),
        }
    }
}

/// A table's rows, by their value in the column of a `COLUMN=VALUE`.
pub(crate) struct Groups(BTreeMap<String, Vec<usize>>);

impl Groups {
    pub fn new(table: &Table, subset: &str) -> Result<Self> {
        Ok(Self(table.groups(split_subset(subset)?.0)?.into_iter().collect()))
    }

    /// The rows with that value, without the column, which is constant in them.
    pub fn select(&self, table: &Table, subset: &str) -> Result<Arc<Table>> {
        let (column, value) = split_subset(subset)?;
        let Some(rows) = self.0.get(value).or(self.0.get(value.trim())) else {
            let hint = did_you_mean(value, self.0.keys().map(String::as_str));
            refuse!("`{column}` is `{value}` in no row{hint}");
        };
        Ok(Arc::new(table.select(rows).without(column)))
    }
}

pub(crate) fn split_subset(subset: &str) -> Result<(&str, &str)> {
    match subset.split_once('=') {
        Some((column, value)) => Ok((column.trim(), value)),
        None => refuse!("`--subset` is `{subset}`; write COLUMN=VALUE"),
    }
}

/// A hash of the names and cells, so that saving a file again does not count as changing it.
/// Run folders store it, so it must never change.
fn hash_table(table: &Table) -> [u8; 16] {
    let mut hasher = XxHash3_128::new();
    for column in table.columns() {
        hasher.write(column.name.as_bytes());
        hasher.write(&[0]);
        match &column.values {
            Values::Number(numbers) => hasher.write(bytemuck::cast_slice(numbers)),
            Values::Boolean(flags) => {
                hasher
                    .write(&flags.iter().map(|flag| flag.map_or(2, u8::from)).collect::<Vec<_>>());
            }
            Values::Text(Factor { levels, codes })
            | Values::Unusable { as_text: Some(Factor { levels, codes }), .. } => {
                hasher.write(levels.join("\0").as_bytes());
                hasher.write(bytemuck::cast_slice(codes));
            }
            Values::Unusable { as_text: None, .. } => {}
        }
    }
    hasher.finish_128().to_le_bytes()
}
