//! The coordinates of the parameters: the continuous ones in Stan's order, and then the discrete.

use std::ops::RangeInclusive;

use manychain_stan_syntax::Base;
use manychain_stan_syntax::ast::{self, Declaration};

use crate::Program;
use crate::eval::{Evaluator, declarations};
use crate::fault::{Cause, Fault, Result};
use crate::limits::check_columns;
use crate::transform::Transform;
use crate::value::{Scalar, Value, subscript};

/// The coordinates of a point.
#[derive(Default)]
pub(crate) struct Layout {
    /// How many are continuous.
    pub dimension: usize,
    pub discrete: Vec<RangeInclusive<i32>>,
}

impl Layout {
    /// Defines each parameter from the graph's inputs, and adds the log Jacobian to the terms.
    pub fn declare<'a>(tree: &'a ast::Program, evaluator: &mut Evaluator<'a>) -> Result<Self> {
        let mut layout = Self::default();
        let mut shapes = Vec::new();
        let mut columns = 0;
        for declaration in declarations(&tree.parameters) {
            let mut measure = || {
                let dims = evaluator.dims(declaration)?;
                columns += dims.iter().product::<usize>();
                check_columns(columns)?;
                if !is_discrete(declaration) {
                    layout.dimension +=
                        Transform::unbounded(declaration).coordinates(declaration.ty, &dims)?;
                }
                Ok(dims)
            };
            shapes.push(measure().map_err(|fault| blame(fault, declaration))?);
        }
        evaluator.math.graph.discrete_from(layout.dimension);
        let mut next = 0;
        for (declaration, dims) in declarations(&tree.parameters).zip(shapes) {
            evaluator.math.site = declaration.name.span;
            let value = match is_discrete(declaration) {
                true => layout.discrete_value(evaluator, declaration, dims),
                false => continuous_value(evaluator, declaration, &dims, &mut next),
            };
            evaluator.define(declaration.slot, value.map_err(|fault| blame(fault, declaration))?);
        }
        Ok(layout)
    }

    fn discrete_value<'a>(
        &mut self,
        evaluator: &mut Evaluator<'a>,
        declaration: &'a Declaration,
        dims: Vec<usize>,
    ) -> Result<Value> {
        let transform = evaluator.transform(declaration, &dims)?;
        let mut elements = Vec::new();
        for at in 0..dims.iter().product() {
            let (low, high) = whole_range(&transform, &dims, at)?;
            elements.push(evaluator.math.discrete_input(self.rows(), (low, high)));
            self.discrete.push(low as i32..=high as i32);
        }
        Ok(Value::new(declaration.ty, dims, elements))
    }

    /// The rows of a point.
    pub fn rows(&self) -> usize {
        self.dimension + self.discrete.len()
    }

    /// Whether a discrete row may hold `x`.
    #[inline]
    pub fn allows(&self, row: usize, x: f64) -> bool {
        f64::from(x as i32) == x && self.discrete[row - self.dimension].contains(&(x as i32))
    }
}

pub(crate) fn is_discrete(declaration: &Declaration) -> bool {
    declaration.ty.base == Base::Int
}

fn blame(fault: Fault, declaration: &Declaration) -> Fault {
    fault.about(&declaration.name.text).at(declaration.name.span)
}

fn continuous_value<'a>(
    evaluator: &mut Evaluator<'a>,
    declaration: &'a Declaration,
    dims: &[usize],
    next: &mut usize,
) -> Result<Value> {
    let transform = evaluator.transform(declaration, dims)?;
    let first = *next;
    *next += transform.coordinates(declaration.ty, dims)?;
    let Evaluator { math, terms, .. } = evaluator;
    let inputs: Vec<_> = (first..*next).map(|at| Scalar::Varying(math.graph.input(at))).collect();
    transform.constrain(math, (declaration.ty, dims), &inputs, terms)
}

/// The least and the greatest value of an element of a discrete parameter.
pub(crate) fn whole_range(transform: &Transform, dims: &[usize], at: usize) -> Result<(f64, f64)> {
    let (lower, upper) = transform.bounds(at);
    let Some((low, high)) = lower.known().zip(upper.known()) else {
        let fault = Fault::new(Cause::Unsupported, " is discrete, so its bounds must be data");
        return Err(fault.unnamed().with_hint(
            "declare the widest range, and rule out the rest in `model`: `if (k > n) reject(\"k\");`",
        ));
    };
    let (low, high) = (low.ceil(), high.floor());
    if f64::from(i32::MIN) <= low && low <= high && high <= f64::from(i32::MAX) {
        return Ok((low, high));
    }
    let place = subscript(dims, at);
    let message = format!("{place} has bounds {lower} and {upper}, which are no range of ints");
    Err(Fault::fatal(message).unnamed())
}

impl Program {
    /// Each coordinate is named after its parameter, and after the element that it chiefly moves.
    pub(crate) fn name_coordinates(&self) -> Vec<String> {
        let (mut continuous, mut discrete) = (Vec::new(), Vec::new());
        for (declaration, stored) in
            declarations(&self.tree.parameters).zip(&self.compiled.recorder.stored)
        {
            let offsets = Transform::unbounded(declaration).offsets(declaration.ty, &stored.dims);
            let name = |at| declaration.name.text.clone() + &subscript(&stored.dims, at);
            let names = if is_discrete(declaration) { &mut discrete } else { &mut continuous };
            names.extend(offsets.into_iter().map(name));
        }
        continuous.extend(discrete);
        continuous
    }
}
