//! A loaded program, as the sampler sees it.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;

use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::{Column, Prior, Target, TargetError};
use manychain_stan_syntax::{Sources, ast, check, parse};
use manychain_tape::{Density, Group, Outputs, Passes};

use crate::eval::Evaluator;
use crate::fault::{Cause, Fault};
use crate::load::compile;
use crate::math::Math;
use crate::math::random::{Generator, Randomness};
use crate::parameters::Layout;
use crate::prior::ProgramPrior;
use crate::record::Recorder;
use crate::value::Value;
use crate::{Data, StanError};

/// A Stan program, evaluated against its data and compiled.
///
/// Its coordinates are Stan's unconstrained parameters, followed by the discrete ones, and its
/// density includes their Jacobian. It stores the parameters, transformed parameters and generated
/// quantities.
pub struct Program {
    sources: Sources,
    pub(crate) tree: ast::Program,
    pub(crate) compiled: Compiled,
}

/// What loading makes of a program.
pub(crate) struct Compiled {
    pub layout: Layout,
    pub density: Density,
    pub groups: Vec<Group>,
    /// If the density can meet a fault that stops the run: its failure code, and what that means.
    pub faults: Option<(Outputs, Vec<Fault>)>,
    pub recorder: Recorder,
    /// The variables of the blocks, of which the data and transformed data are plain numbers.
    pub variables: Vec<Value>,
    pub max_steps: u64,
    pub notices: Vec<String>,
}

impl Program {
    /// Loads the program at `path`. Every file, included ones too, is read through `read`.
    pub fn load(
        path: &Path,
        read: &dyn Fn(&Path) -> io::Result<String>,
        data: &Data,
    ) -> Result<Self, StanError> {
        Self::load_with(path, read, data, Passes::default())
    }

    /// As [`load`](Self::load), with a choice of the passes that simplify the density.
    pub fn load_with(
        path: &Path,
        read: &dyn Fn(&Path) -> io::Result<String>,
        data: &Data,
        passes: Passes,
    ) -> Result<Self, StanError> {
        let text = read(path)
            .map_err(|error| StanError(format!("cannot read {}: {error}", path.display())))?;
        let mut sources = Sources::new(path, text);
        let tree = parse(&mut sources, read).and_then(|tree| check(&tree).map(|()| tree));
        let tree = tree.map_err(|error| StanError(sources.render(&error)))?;
        let compiled = compile(&tree, data, passes).map_err(|fault| fault.render(&sources))?;
        Ok(Self { sources, tree, compiled })
    }

    /// What the user should hear about the program, such as what its `transformed data` printed.
    pub fn notices(&self) -> &[String] {
        &self.compiled.notices
    }

    /// An evaluator that holds the data, for working on one chain's plain numbers.
    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        let mut math = Math::new(Randomness::Drawn(Generator::new(0)));
        math.max_steps = self.compiled.max_steps;
        Evaluator::new(&self.tree, self.compiled.variables.clone(), math)
    }

    /// Roughly how many operations the conditionals of all discrete parameters take, at one value each.
    pub fn sweep_operations(&self) -> u64 {
        let cost =
            |group: &Group| group.rows.as_ref().map_or(self.operations(), Outputs::operations);
        self.compiled.groups.iter().map(cost).sum()
    }

    /// The graph takes for granted that each discrete coordinate is in its range.
    fn reject_outside(&self, points: &Lanes, row: usize, log_density: &mut [f64]) {
        for (value, &x) in log_density.iter_mut().zip(points.row(row)) {
            if !self.compiled.layout.allows(row, x) {
                *value = f64::NEG_INFINITY;
            }
        }
    }

    fn finish(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError> {
        for row in self.dimension()..self.compiled.layout.rows() {
            self.reject_outside(points, row, log_density);
        }
        self.check_faults(points, std::iter::once(&*log_density))
    }

    /// A lane that met `fatal_error` or a bad index has no finite density, so only those are asked.
    fn check_faults<'r>(
        &self,
        points: &Lanes,
        mut densities: impl Iterator<Item = &'r [f64]>,
    ) -> Result<(), TargetError> {
        let Compiled { faults: Some((codes, faults)), layout, .. } = &self.compiled else {
            return Ok(());
        };
        if densities.all(|row| row[..points.chains()].iter().all(|value| value.is_finite())) {
            return Ok(());
        }
        let mut values = Lanes::zeros(1, points.chains());
        codes.evaluate(points, &mut values);
        let is_point = |lane: usize| {
            let fits = |(row, x): (usize, f64)| {
                if row < layout.dimension { !x.is_nan() } else { layout.allows(row, x) }
            };
            points.lane(lane).enumerate().all(fits)
        };
        let mut met = (0..points.chains())
            .filter_map(|lane| fault_of(faults, values.row(0)[lane]).filter(|_| is_point(lane)));
        match met.find(|fault| fault.cause() != Cause::Rejected) {
            Some(fault) => Err(fault.render(&self.sources).into()),
            None => Ok(()),
        }
    }
}

/// The fault that a lane's failure code stands for.
pub(crate) fn fault_of(faults: &[Fault], code: f64) -> Option<&Fault> {
    faults.get((code as usize).checked_sub(1)?)
}

impl Target for Program {
    fn dimension(&self) -> usize {
        self.compiled.layout.dimension
    }

    fn discrete(&self) -> &[RangeInclusive<i32>] {
        &self.compiled.layout.discrete
    }

    fn independent_groups(&self) -> Vec<Vec<usize>> {
        self.compiled.groups.iter().map(|group| group.members.clone()).collect()
    }

    fn conditional_log_densities(
        &self,
        group: usize,
        points: &Lanes,
        rows: &mut Lanes,
    ) -> Result<(), TargetError> {
        let Group { members, rows: Some(outputs) } = &self.compiled.groups[group] else {
            return self.log_density(points, rows.row_mut(0));
        };
        outputs.evaluate(points, rows);
        for (&member, row) in members.iter().zip(rows.iter_rows_mut()) {
            self.reject_outside(points, member, row);
        }
        self.check_faults(points, rows.iter_rows().take(members.len()))
    }

    fn prior(&self) -> Result<Box<dyn Prior + '_>, TargetError> {
        Ok(Box::new(ProgramPrior::new(self).map_err(|fault| fault.render(&self.sources))?))
    }

    fn coordinate_names(&self) -> Vec<String> {
        self.name_coordinates()
    }

    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError> {
        self.compiled.density.log_density(points, log_density);
        self.finish(points, log_density)
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn gradient(
        &self,
        points: &Lanes,
        log_density: &mut [f64],
        gradient: &mut Lanes,
    ) -> Result<(), TargetError> {
        self.compiled.density.gradient(points, log_density, gradient);
        self.finish(points, log_density)
    }

    fn columns(&self) -> Vec<Column> {
        self.compiled.recorder.columns()
    }

    fn record(
        &self,
        points: &Lanes,
        seeds: DrawSeeds<'_>,
        values: &mut Lanes,
    ) -> Result<(), TargetError> {
        let recorded = self.compiled.recorder.record(self, points, seeds, values);
        recorded.map_err(|fault| fault.render(&self.sources).into())
    }

    fn assign(&self, point: &mut [f64], values: &[(usize, f64)]) -> Result<(), TargetError> {
        self.place(point, values).map_err(|fault| fault.message().into())
    }

    fn operations(&self) -> u64 {
        self.compiled.density.operations()
    }
}
