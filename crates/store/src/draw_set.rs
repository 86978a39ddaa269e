//! A rectangle of draws, read one column at a time from wherever it is kept.

use std::ops::Range;
use std::sync::Arc;

use crate::foreign::ForeignDraws;
use crate::part::{INDEX_COLUMNS, Parts};
use crate::thinned::Thinned;
use crate::{ColumnSpec, Layout, Result, StoreError};

/// The same number of draws from each of some chains. It keeps no file open, and several threads
/// may read columns at once.
#[derive(Debug)]
pub struct DrawSet {
    pub(crate) columns: Vec<ColumnSpec>,
    pub(crate) chain_numbers: Vec<usize>,
    pub(crate) draws: usize,
    pub(crate) notices: Vec<String>,
    pub(crate) source: Source,
}

#[derive(Debug)]
pub(crate) enum Source {
    /// Iteration-major columns.
    Memory(Vec<Vec<f64>>),
    /// Each shard's parts, with the positions of its chains among all.
    Shards(Vec<(Range<usize>, Arc<Parts>)>),
    Foreign(ForeignDraws),
}

impl DrawSet {
    /// Draws held in memory: one vector per column, indexed `[iteration * chains + chain]`.
    pub fn from_columns(
        columns: Vec<ColumnSpec>,
        chain_numbers: Vec<usize>,
        values: Vec<Vec<f64>>,
    ) -> Result<Self> {
        let draws = whole_iterations(&values, columns.len(), chain_numbers.len())?;
        let source = Source::Memory(values);
        Ok(Self { columns, chain_numbers, draws, notices: Vec::new(), source })
    }

    /// Adds whole iterations to draws that are held in memory.
    pub fn append(&mut self, columns: &[Vec<f64>]) -> Result<()> {
        let Source::Memory(values) = &mut self.source else {
            return Err(StoreError::Invalid("only draws in memory can be added to".into()));
        };
        self.draws += whole_iterations(columns, values.len(), self.chain_numbers.len())?;
        values.iter_mut().zip(columns).for_each(|(all, new)| all.extend_from_slice(new));
        Ok(())
    }

    pub(crate) fn from_shards<'a>(
        columns: &[ColumnSpec],
        shards: impl Iterator<Item = (&'a Layout, &'a Arc<Parts>)>,
    ) -> Self {
        let (mut chain_numbers, mut placed) = (Vec::new(), Vec::new());
        for (layout, parts) in shards {
            let start = chain_numbers.len();
            chain_numbers.extend(layout.chains.clone());
            placed.push((start..chain_numbers.len(), Arc::clone(parts)));
        }
        let draws = placed.iter().map(|(_, parts)| parts.iterations).min().unwrap_or(0);
        let source = Source::Shards(placed);
        Self { columns: columns.to_vec(), chain_numbers, draws, notices: Vec::new(), source }
    }

    /// The quantities, without the columns that index them.
    pub fn columns(&self) -> &[ColumnSpec] {
        &self.columns
    }

    /// The number that each chain has in its file, in the order in which chains are read.
    pub fn chain_numbers(&self) -> &[usize] {
        &self.chain_numbers
    }

    /// The number of draws of each chain.
    pub fn draws(&self) -> usize {
        self.draws
    }

    /// A column as [`read_column`](Self::read_column) gives it, but in place, if it is in memory.
    pub fn held_column(&self, index: usize) -> Option<&[f64]> {
        if let Source::Memory(values) = &self.source { Some(&values[index]) } else { None }
    }

    /// What reading skipped or assumed, one sentence each, for showing to the user.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The first and then every `stride`-th iteration of one column, `draws.div_ceil(stride)` in
    /// all, indexed `[iteration * chains + chain]`. A missing value is NaN, and a skipped value
    /// that is not finite replaces the kept one before it, so that thinning hides none. Besides
    /// the result, only one row group of the column is in memory at a time.
    ///
    /// # Panics
    /// If there is no column `index`, or `stride` is 0.
    pub fn read_column(&self, index: usize, stride: usize) -> Result<Vec<f64>> {
        self.read_range(index, 0..self.draws, stride)
    }

    /// As [`read_column`](Self::read_column), but every one of the first `draws` iterations.
    pub fn read_first(&self, index: usize, draws: usize) -> Result<Vec<f64>> {
        self.read_range(index, 0..draws, 1)
    }

    /// As [`read_column`](Self::read_column), but of those `iterations` that there are, counted
    /// from 0. They must begin at a multiple of `stride`.
    pub fn read_range(
        &self,
        index: usize,
        iterations: Range<usize>,
        stride: usize,
    ) -> Result<Vec<f64>> {
        self.read(index, iterations, stride, Vec::new())
    }

    /// As [`read_column`](Self::read_column), into the memory of a column that was read before.
    pub fn read_over(&self, earlier: Vec<f64>, index: usize, stride: usize) -> Result<Vec<f64>> {
        self.read(index, 0..self.draws, stride, earlier)
    }

    fn read(
        &self,
        index: usize,
        iterations: Range<usize>,
        stride: usize,
        memory: Vec<f64>,
    ) -> Result<Vec<f64>> {
        assert!(index < self.columns.len() && stride > 0, "no column {index} at stride {stride}");
        let chains = self.chain_numbers.len();
        let end = iterations.end.min(self.draws);
        let mut column = Thinned::new(chains, iterations.start.min(end)..end, stride, memory);
        match &self.source {
            Source::Memory(values) => column.copy_rows(&(0..chains), 0, &values[index]),
            Source::Foreign(foreign) => foreign.read(index, &mut column)?,
            Source::Shards(shards) => {
                for (positions, parts) in shards {
                    read_shard(parts, INDEX_COLUMNS + index, positions, &mut column)?;
                }
            }
        }
        Ok(column.values)
    }
}

fn read_shard(
    parts: &Parts,
    leaf: usize,
    positions: &Range<usize>,
    column: &mut Thinned,
) -> Result<()> {
    let (Range { start, end }, stride, width) =
        (column.iterations.clone(), column.stride, positions.len());
    let mut first_row = 0;
    for file in &parts.files {
        let is_wanted = |rows: Range<usize>| {
            let kept = ((first_row + rows.start) / width).max(start).next_multiple_of(stride);
            kept < end.min((first_row + rows.end).div_ceil(width))
        };
        file.read(leaf, is_wanted, |row, values| {
            column.copy_rows(positions, first_row + row, values);
        })?;
        first_row += file.rows();
    }
    Ok(())
}

/// The iterations in a block that must have `count` columns, each of whole iterations.
pub(crate) fn whole_iterations(
    columns: &[impl AsRef<[f64]>],
    count: usize,
    chains: usize,
) -> Result<usize> {
    let mut lengths = columns.iter().map(|column| column.as_ref().len());
    match lengths.next() {
        Some(rows)
            if columns.len() == count
                && chains > 0
                && rows.is_multiple_of(chains)
                && lengths.all(|length| length == rows) =>
        {
            Ok(rows / chains)
        }
        _ => Err(StoreError::Invalid(format!(
            "draws must come as {count} columns of one length, in whole iterations of {chains} \
             chains"
        ))),
    }
}
