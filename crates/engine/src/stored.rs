//! Which of a target's columns a run stores.

use std::collections::{BTreeMap, HashMap};

use manychain_sampler::{Column, STATISTICS, Selection, TRAJECTORY_STATISTICS};
use manychain_store::{ColumnKind, ColumnSpec};

use crate::Result;
use crate::error::{did_you_mean, refuse};
use crate::options::split_list;

/// The columns that `--keep` leaves.
pub(crate) struct Stored {
    /// Their positions among the target's.
    pub indices: Vec<usize>,
    pub columns: Vec<Column>,
    /// How many the target has.
    pub available: usize,
    /// Whether the columns of Hamiltonian moves are stored too.
    pub trajectories: bool,
}

impl Stored {
    /// `keep` holds comma-separated names of columns or of whole variables; none keeps all.
    pub fn select(all: Vec<Column>, keep: &[String]) -> Result<Self> {
        let mut known = HashMap::<&str, Vec<usize>>::new();
        for (index, column) in all.iter().enumerate().filter(|_| !keep.is_empty()) {
            known.entry(&column.name).or_default().push(index);
            if let Some((variable, _)) = split_index(&column.name) {
                known.entry(variable).or_default().push(index);
            }
        }
        known.extend(STATISTICS.map(|always_stored| (always_stored, Vec::new())));
        let mut wanted = vec![keep.is_empty(); all.len()];
        for list in keep {
            let named = split_list(list, |name| known.get(name)).or_else(|rest| {
                let name = rest.split(',').next().unwrap_or_default().trim();
                let variables = all.iter().map(|c| split_index(&c.name).map_or(&*c.name, |v| v.0));
                refuse!(
                    "`--keep` names `{name}`, which the model lacks{}",
                    did_you_mean(name, variables)
                )
            })?;
            named.into_iter().flatten().for_each(|&index| wanted[index] = true);
        }
        let indices: Vec<_> = (0..all.len()).filter(|&index| wanted[index]).collect();
        let columns = indices.iter().map(|&index| all[index].clone()).collect();
        Ok(Self { indices, columns, available: all.len(), trajectories: false })
    }

    pub fn selection(&self) -> Selection<'_> {
        Selection { trajectories: self.trajectories, columns: &self.indices }
    }

    /// The table's columns after its indices.
    pub fn specs(&self) -> Vec<ColumnSpec> {
        let spec = |column: &Column| {
            let kind = if column.integer { ColumnKind::Integer } else { ColumnKind::Float };
            ColumnSpec::new(&column.name, kind)
        };
        let statistics = STATISTICS.map(|name| ColumnSpec::new(name, ColumnKind::Float));
        let kinds = [ColumnKind::Boolean, ColumnKind::Integer, ColumnKind::Float];
        let trajectories =
            TRAJECTORY_STATISTICS.into_iter().zip(kinds).filter(|_| self.trajectories);
        let trajectories = trajectories.map(|(name, kind)| ColumnSpec::new(name, kind));
        statistics.into_iter().chain(trajectories).chain(self.columns.iter().map(spec)).collect()
    }

    /// The extents of each variable, from its columns' names.
    pub fn shapes(&self) -> BTreeMap<String, Vec<usize>> {
        let mut shapes = BTreeMap::<String, Vec<usize>>::new();
        for Column { name, .. } in &self.columns {
            let (variable, index) = split_index(name).unwrap_or((name, Vec::new()));
            let extents = shapes.entry(variable.to_owned()).or_insert_with(|| index.clone());
            extents.iter_mut().zip(index).for_each(|(extent, i)| *extent = i.max(*extent));
        }
        shapes
    }
}

/// `S[2,1]` as `S` and its indices.
pub(crate) fn split_index(name: &str) -> Option<(&str, Vec<usize>)> {
    let (variable, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((variable, index.split(',').map(|i| i.parse().ok()).collect::<Option<_>>()?))
}
