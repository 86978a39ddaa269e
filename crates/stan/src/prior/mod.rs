//! A program's prior, as a distribution to draw candidates from.
//!
//! The program is run once more, with the parameters' declared values as inputs, to find the
//! statement that gives each element its distribution. Those are drawn from in order, and whatever
//! else the program says is likelihood. Only this must hold: the density is that of the draws.

mod cut;
mod law;
mod order;
mod statements;
mod survey;

use manychain_kernel::{Lanes, Streams};
use manychain_sampler::{Prior, TargetError};
use manychain_stan_syntax::ast;
use manychain_tape::{Binary, Copies, Density, Graph, Outputs, Passes, Unary};

use crate::Program;
use crate::eval::Evaluator;
use crate::fault::Result;
use crate::math::Math;
use crate::math::random::Randomness;
use crate::parameters::{Layout, is_discrete};
use crate::value::{Scalar, Value};
use law::Law;
use survey::Survey;

pub(crate) struct ProgramPrior {
    /// From uniform variates to a point.
    draw: Outputs,
    variates: usize,
    density: Density,
    jacobian: Outputs,
}

impl ProgramPrior {
    pub fn new(program: &Program) -> Result<Self> {
        let survey = Survey::new(program)?;
        let laws = order::parents_first(&survey, statements::laws(&survey)?)?;
        let (draw, variates) = compile_draw(program, &survey, &laws)?;
        let (density, jacobian) = compile_density(program, &survey, &laws)?;
        Ok(Self { draw, variates, density, jacobian })
    }
}

impl Prior for ProgramPrior {
    fn draw(&self, streams: &mut Streams, points: &mut Lanes) -> Result<(), TargetError> {
        let mut variates = Lanes::zeros(self.variates, points.chains());
        streams.uniform(variates.as_mut_slice());
        self.draw.evaluate(&variates, points);
        Ok(())
    }

    fn log_density(&self, points: &Lanes, rows: &mut Lanes) -> Result<(), TargetError> {
        self.jacobian.evaluate(points, rows);
        rows.as_mut_slice().copy_within(..points.width(), points.width());
        self.density.log_density(points, rows.row_mut(0));
        Ok(())
    }
}

/// Restates the survey's expressions in another graph, given what the elements are there.
struct Substitution<'a> {
    source: &'a Graph,
    copies: Copies,
}

impl<'a> Substitution<'a> {
    fn new(survey: &'a Survey<'_>) -> Self {
        Self { source: &survey.graph, copies: Copies::default() }
    }

    fn set(&mut self, math: &mut Math, elements: &Value, values: &[Scalar]) {
        for (&element, &value) in elements.elements().iter().zip(values) {
            if let Scalar::Varying(element) = element {
                self.copies.insert(element, math.node(value));
            }
        }
    }

    fn apply(&mut self, math: &mut Math, value: &Value) -> Value {
        let mut value = value.clone();
        for x in value.elements_mut() {
            if let Scalar::Varying(node) = *x {
                let known = self.copies.get(&node).copied();
                let import = || math.graph.import(self.source, &[node], &mut self.copies)[0];
                let copy = known.unwrap_or_else(import);
                *x = math.scalar(copy);
            }
        }
        value
    }
}

fn compile_draw(program: &Program, survey: &Survey<'_>, laws: &[Law]) -> Result<(Outputs, usize)> {
    let mut math = Math::new(Randomness::Inputs(0));
    math.max_steps = program.compiled.max_steps;
    // The program's own functions must not stand in for the library's.
    let nothing = ast::Program::default();
    let mut library = Evaluator::new(&nothing, Vec::new(), math);
    let mut drawn = Substitution::new(survey);
    for law in laws {
        let given = law.map(|value| drawn.apply(&mut library.math, value));
        let values = given.draw(&mut library).map_err(|fault| survey.failed(law, &fault))?;
        drawn.set(&mut library.math, &law.variate, &values);
    }
    let math = &mut library.math;
    let (mut point, mut discrete) = (Vec::new(), Vec::new());
    for parameter in &survey.parameters {
        let value = drawn.apply(math, &parameter.value);
        if is_discrete(parameter.declaration) {
            discrete.extend_from_slice(value.elements());
        } else {
            let transform = parameter.transform.map(|bound| drawn.apply(math, bound));
            point.extend(transform.unconstrain(math, &value)?);
        }
    }
    point.extend(discrete);
    let mut conditions = math.failures.conditions();
    conditions.extend(point.iter().map(|&x| math.unary(Unary::IsFinite, x)));
    let succeeded = math.reduce(Binary::And, &conditions, 1.0);
    let point =
        Vec::from_iter(point.into_iter().map(|x| math.select(succeeded, x, f64::NAN.into())));
    // With the identities, a draw that rounds onto its bound keeps its coordinate.
    let nodes = math.nodes(&point);
    let nodes = math.graph.simplified(&nodes);
    Ok((math.graph.compile_outputs(&nodes)?, math.inputs()))
}

fn compile_density(
    program: &Program,
    survey: &Survey<'_>,
    laws: &[Law],
) -> Result<(Density, Outputs)> {
    let mut evaluator = program.evaluator();
    Layout::declare(&program.tree, &mut evaluator)?;
    let mut declared = Substitution::new(survey);
    for parameter in &survey.parameters {
        let value = evaluator.variables()[parameter.declaration.slot].clone();
        declared.set(&mut evaluator.math, &parameter.value, value.elements());
    }
    let jacobian = evaluator.math.sum(&evaluator.terms);
    let nothing = ast::Program::default();
    let mut library = Evaluator::new(&nothing, Vec::new(), evaluator.math);
    let mut terms = Vec::with_capacity(laws.len());
    for law in laws {
        let given = law.map(|value| declared.apply(&mut library.math, value));
        let variate = declared.apply(&mut library.math, &law.variate);
        let term = given.log_density(&variate, &mut library);
        terms.push(term.map_err(|fault| survey.failed(law, &fault))?);
    }
    let math = &mut library.math;
    math.finish_density(&terms);
    let jacobian = math.node(jacobian);
    Ok((math.graph.compile(Passes::without_algebra())?, math.graph.compile_outputs(&[jacobian])?))
}
