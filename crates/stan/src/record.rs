//! The values stored with a draw: parameters, transformed parameters and generated quantities.
//!
//! Generated quantities are computed in lanes up to the first statement whose sizes or loops depend
//! on the draw. From there on they are interpreted, for one draw at a time.

use std::ops::Range;

use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::Column;
use manychain_stan_syntax::ast::{self, Declaration, Slot, Stmt};
use manychain_stan_syntax::{Base, Type};
use manychain_tape::Outputs;

use crate::Program;
use crate::eval::{Evaluator, declarations};
use crate::fault::{Cause, Fault, Result};
use crate::limits::check_columns;
use crate::math::random::Generator;
use crate::program::fault_of;
use crate::value::{Scalar, first_index_fastest, subscript};

/// A variable that is stored.
pub(crate) struct Stored {
    name: String,
    slot: Slot,
    ty: Type,
    pub dims: Vec<usize>,
    /// Its columns, in which the first index runs fastest.
    pub rows: Range<usize>,
}

pub(crate) struct Recorder {
    pub stored: Vec<Stored>,
    /// For each column of a parameter, whether it is constant by construction.
    is_constant: Vec<bool>,
    /// The first column of a generated quantity.
    first_generated: usize,
    /// How many variables, and how many statements of `generated quantities`, the lanes compute.
    in_lanes: (usize, usize),
    is_interpreted: bool,
    /// The coordinates, and then the uniform variates.
    inputs: usize,
    /// A row for each column, followed by the failure code if there are `faults` or `is_interpreted`,
    /// and then by a seed for the interpreter.
    outputs: Outputs,
    faults: Vec<Fault>,
}

impl Stored {
    fn new(declaration: &Declaration, dims: Vec<usize>, first: usize) -> Result<Self> {
        let rows = first..first + dims.iter().product::<usize>();
        check_columns(rows.end).map_err(|fault| fault.at(declaration.name.span))?;
        let Declaration { slot, ty, ref name, .. } = *declaration;
        Ok(Self { name: name.text.clone(), slot, ty, dims, rows })
    }

    /// Each column, with the offset of its element.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        self.rows.clone().zip(first_index_fastest(&self.dims))
    }
}

impl Recorder {
    /// Compiles the stored values, from an evaluator that has run the blocks before.
    pub fn new<'a>(
        tree: &'a ast::Program,
        evaluator: &mut Evaluator<'a>,
        coordinates: usize,
    ) -> Result<Self> {
        let block = &tree.generated_quantities;
        evaluator.math.begin_generating(coordinates);
        let statements = run_in_lanes(evaluator, block)?;
        let is_interpreted = statements < block.len();

        let (mut stored, mut end) = (Vec::new(), 0);
        for block in [&tree.parameters, &tree.transformed_parameters, block] {
            for declaration in declarations(block) {
                stored.push(Stored::new(declaration, evaluator.dims(declaration)?, end)?);
                end += stored[stored.len() - 1].rows.len();
            }
        }
        let end_of = |count: usize| stored[..count].last().map_or(0, |last| last.rows.end);
        let parameters = declarations(&tree.parameters).count();
        let not_generated = stored.len() - declarations(block).count();
        let variables = stored.len() - declarations(&block[statements..]).count();

        let mut rows = vec![Scalar::ZERO; end];
        for variable in &stored[..variables] {
            let elements = evaluator.variables()[variable.slot].elements();
            variable.places().for_each(|(row, offset)| rows[row] = elements[offset]);
        }
        let is_constant =
            rows[..end_of(parameters)].iter().map(|row| row.known().is_some()).collect();
        let math = &mut evaluator.math;
        let faults = std::mem::take(&mut math.failures.faults);
        if is_interpreted || !faults.is_empty() {
            rows.push(math.failures.code);
        }
        if is_interpreted {
            rows.push(math.uniform());
        }
        let nodes = math.nodes(&rows);
        Ok(Self {
            is_constant,
            first_generated: end_of(not_generated),
            stored,
            in_lanes: (variables, statements),
            is_interpreted,
            inputs: math.inputs(),
            outputs: math.graph.compile_outputs(&nodes)?,
            faults,
        })
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.stored.iter().map(|variable| variable.slot)
    }

    pub fn columns(&self) -> Vec<Column> {
        let columns = self.stored.iter().flat_map(|variable| {
            variable.places().map(|(row, offset)| Column {
                name: variable.name.clone() + &subscript(&variable.dims, offset),
                integer: variable.ty.base == Base::Int,
                derived: self.is_constant.get(row).copied().unwrap_or(true),
            })
        });
        columns.collect()
    }

    pub fn record(
        &self,
        program: &Program,
        points: &Lanes,
        seeds: DrawSeeds<'_>,
        values: &mut Lanes,
    ) -> Result<()> {
        let extended = (self.inputs > points.rows()).then(|| self.with_variates(points, seeds));
        let inputs = extended.as_ref().unwrap_or(points);
        if !self.is_interpreted && self.faults.is_empty() {
            self.outputs.evaluate(inputs, values);
            return Ok(());
        }
        let (columns, length) = (values.rows(), values.as_slice().len());
        let mut rows =
            Lanes::zeros(columns + 1 + usize::from(self.is_interpreted), points.chains());
        self.outputs.evaluate(inputs, &mut rows);
        values.as_mut_slice().copy_from_slice(&rows.as_slice()[..length]);
        let mut evaluator = self.is_interpreted.then(|| program.evaluator());
        for lane in 0..points.chains() {
            let outcome = match (fault_of(&self.faults, rows.row(columns)[lane]), &mut evaluator) {
                (Some(fault), _) => Err(fault.clone()),
                (None, Some(evaluator)) => {
                    let generator = Generator::new(rows.row(columns + 1)[lane].to_bits());
                    evaluator.restart(generator);
                    self.interpret(evaluator, &program.tree.generated_quantities, values, lane)
                }
                (None, None) => Ok(()),
            };
            outcome.or_else(|fault| self.blank(fault, values, lane))?;
        }
        Ok(())
    }

    fn with_variates(&self, points: &Lanes, seeds: DrawSeeds<'_>) -> Lanes {
        let mut inputs = Lanes::zeros(self.inputs, points.chains());
        let (coordinates, variates) = inputs.as_mut_slice().split_at_mut(points.as_slice().len());
        coordinates.copy_from_slice(points.as_slice());
        let mut generators: Vec<_> =
            (0..points.chains()).map(|lane| Generator(seeds.generator(lane))).collect();
        for row in variates.chunks_exact_mut(points.width()) {
            row.iter_mut().zip(&mut generators).for_each(|(x, generator)| *x = generator.uniform());
        }
        inputs
    }

    /// Runs the rest of the block for one lane.
    fn interpret<'a>(
        &self,
        evaluator: &mut Evaluator<'a>,
        block: &'a [Stmt],
        values: &mut Lanes,
        lane: usize,
    ) -> Result<()> {
        let (variables, statements) = self.in_lanes;
        for variable in &self.stored[..variables] {
            let elements = evaluator.variables()[variable.slot].elements_mut();
            variable
                .places()
                .for_each(|(row, offset)| elements[offset] = values.row(row)[lane].into());
        }
        evaluator.block(&block[statements..])?;
        evaluator.validate_block(block)?;
        for variable in &self.stored[self.stored.len() - declarations(block).count()..] {
            let elements = evaluator.variables()[variable.slot].elements();
            for (row, offset) in variable.places() {
                values.row_mut(row)[lane] = elements[offset].known().unwrap_or(f64::NAN);
            }
        }
        Ok(())
    }

    /// As in Stan, a rejection leaves a draw's generated quantities NaN. An `int` cannot hold that.
    fn blank(&self, fault: Fault, values: &mut Lanes, lane: usize) -> Result<()> {
        if fault.cause() != Cause::Rejected {
            return Err(fault);
        }
        let is_int = |variable: &&Stored| {
            let is_generated = variable.rows.start >= self.first_generated;
            is_generated && variable.ty.base == Base::Int && !variable.rows.is_empty()
        };
        if let Some(int) = self.stored.iter().find(is_int) {
            return Err(fault.with_hint(format!(
                "this leaves a draw without generated quantities, and the int `{}` cannot be NaN; \
                 guard the statement with `if`, or declare the ints as reals",
                int.name
            )));
        }
        (self.first_generated..values.rows()).for_each(|row| values.row_mut(row)[lane] = f64::NAN);
        Ok(())
    }
}

/// Runs as many statements as lanes can, and says how many that is.
fn run_in_lanes<'a>(evaluator: &mut Evaluator<'a>, block: &'a [Stmt]) -> Result<usize> {
    for (at, statement) in block.iter().enumerate() {
        let (variables, mark) = (evaluator.variables().to_vec(), evaluator.math.failures.mark());
        let mut ran = evaluator.block(std::slice::from_ref(statement));
        evaluator.math.settle();
        if at + 1 == block.len() {
            ran = ran.and_then(|()| evaluator.validate_block(block));
        }
        match ran {
            Ok(()) => {}
            // A fault on some paths only, or one of lanes, says nothing of what a draw will do.
            Err(fault) if fault.cause() == Cause::Unsupported || fault.is_conditional() => {
                evaluator.variables().clone_from_slice(&variables);
                evaluator.math.failures.go_back(mark);
                evaluator.math.path = Scalar::ONE;
                return Ok(at);
            }
            Err(fault) => return Err(fault),
        }
    }
    Ok(block.len())
}
