//! Quantities that the user derives from the stored ones, by expressions in Stan.

mod names;
mod program;
mod text;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::Target;
use manychain_stan::Program;
use manychain_store::{ColumnSpec, DrawSet};
use rayon::prelude::*;

use self::names::Names;
use self::text::Text;
use crate::{Error, Result};

/// Draws evaluated at once.
const LANES: usize = 64;

/// An expression, ready to run on draws.
pub(crate) struct Derivation<'a> {
    text: Text<'a>,
    program: Program,
    /// The column of the draws that each of the program's coordinates takes.
    inputs: Vec<usize>,
    /// The number of values that the program stores, its inputs first.
    stored: usize,
    /// Whether a NaN among the inputs makes the result NaN, where a comparison would hide it.
    passes_nan: bool,
    /// The name of each row that it adds to the summary, and its place among the stored values.
    pub rows: Vec<(String, usize)>,
}

impl<'a> Derivation<'a> {
    /// Compiles each expression that is not blank. A row that the summary has already is left out.
    pub fn all(expressions: &'a [String], columns: &[ColumnSpec]) -> Result<Vec<Self>> {
        let texts = expressions.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
        let texts: Vec<&str> = texts.collect();
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let names = Names::new(columns);
        let is_row = |name: &str| !name.ends_with("__") && names.column(name).is_some();
        let mut added = HashSet::new();
        let derive = |text| {
            let mut derivation = Self::new(text, &names)?;
            derivation.rows.retain(|(name, _)| !is_row(name) && added.insert(name.clone()));
            Ok(derivation)
        };
        texts.into_iter().map(derive).collect()
    }

    fn new(original: &'a str, names: &Names) -> Result<Self> {
        let text = Text::new(original, names)?;
        let inputs: Vec<_> = text.inputs.iter().flat_map(|name| names.find(name)).collect();
        let (program, inputs) = program::compile(&text, &inputs)?;
        let columns = program.columns();
        let row = |place: usize| match &columns[place].name[program::OUTPUT.len()..] {
            index if index.is_empty() || text.is_atom => (format!("{original}{index}"), place),
            index => (format!("({original}){index}"), place),
        };
        let rows: Vec<_> = (inputs.len()..columns.len()).map(row).collect();
        if rows.is_empty() {
            return text.refuse("has no elements");
        }
        let passes_nan = rows.len() == 1 && !original.contains("is_nan");
        Ok(Self { text, program, inputs, stored: columns.len(), passes_nan, rows })
    }

    /// Refuses to take the stored elements of an `incomplete` variable for all of it.
    pub fn require_whole(&self, incomplete: &BTreeSet<String>) -> Result<()> {
        self.text.inputs.iter().find(|name| incomplete.contains(*name)).map_or(Ok(()), |name| {
            self.text.refuse(&format!(
                "needs all of `{name}`, but `--keep` left out some of its elements; keep them \
                 all, or name stored ones"
            ))
        })
    }

    /// Some of the [`rows`](Self::rows) at every `stride`-th iteration, each as a column of draws.
    /// The inputs are read in slabs of about `memory` bytes.
    pub fn evaluate(
        &self,
        draws: &DrawSet,
        rows: &[(String, usize)],
        stride: usize,
        memory: u64,
    ) -> Result<Vec<Vec<f64>>> {
        let (chains, kept) = (draws.chain_numbers().len(), draws.draws().div_ceil(stride));
        let iteration_bytes = size_of::<f64>() * chains * self.inputs.len().max(1);
        let slab = (memory as usize / iteration_bytes).max(1);
        let mut columns: Vec<_> = rows.iter().map(|_| vec![0.0; kept * chains]).collect();
        for first in (0..kept).step_by(slab) {
            let end = (first + slab).min(kept);
            let read =
                |&index: &usize| draws.read_range(index, first * stride..end * stride, stride);
            let inputs: Vec<_> =
                self.inputs.par_iter().map(read).collect::<manychain_store::Result<_>>()?;

            // Each task fills its own stretch of every column.
            let places = first * chains..end * chains;
            let share = places.len().div_ceil(4 * rayon::current_num_threads());
            let mut tasks: Vec<_> =
                (0..places.len()).step_by(share).map(|at| (at, vec![])).collect();
            for column in &mut columns {
                let stretches = column[places.clone()].chunks_mut(share);
                tasks.iter_mut().zip(stretches).for_each(|(task, stretch)| task.1.push(stretch));
            }
            let fill = |(start, mut stretches): (usize, Vec<&mut [f64]>)| {
                let length = stretches[0].len();
                for at in (0..length).step_by(LANES) {
                    let block = start + at..start + length.min(at + LANES);
                    let values = self.run(&inputs, block.clone(), places.start)?;
                    for (stretch, &(_, place)) in stretches.iter_mut().zip(rows) {
                        stretch[at..][..block.len()]
                            .copy_from_slice(&values.row(place)[..block.len()]);
                    }
                }
                Ok(())
            };
            let outcomes: Vec<Result<()>> = tasks.into_par_iter().map(fill).collect();
            outcomes.into_iter().collect::<Result<()>>()?;
        }
        Ok(columns)
    }

    /// The program's stored values for a `block` of the inputs, which begin at draw `offset`.
    fn run(&self, inputs: &[Vec<f64>], block: Range<usize>, offset: usize) -> Result<Lanes> {
        let mut points = Lanes::zeros(inputs.len(), block.len());
        for (row, input) in inputs.iter().enumerate() {
            points.row_mut(row)[..block.len()].copy_from_slice(&input[block.clone()]);
        }
        // An `_rng` function's variates depend on the draw's place alone.
        let keys: Vec<u64> = ((offset + block.start) as u64..).take(points.width()).collect();
        let mut values = Lanes::zeros(self.stored, block.len());
        let recorded =
            self.program.record(&points, DrawSeeds { keys: &keys, step: 0 }, &mut values);
        recorded.map_err(|error| {
            let remedy =
                "this failed on a draw; to summarise or resume without it, give `--derive ''`";
            Error::Refused(format!("{}\n{remedy}", self.text.explain(&error)))
        })?;
        for row in (0..inputs.len()).filter(|_| self.passes_nan) {
            for (value, input) in values.row_mut(self.stored - 1).iter_mut().zip(points.row(row)) {
                *value = if input.is_nan() { f64::NAN } else { *value };
            }
        }
        Ok(values)
    }
}
