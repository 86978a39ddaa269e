//! A run of the program in which each element of a parameter is an input.

use std::collections::BTreeMap;

use foldhash::HashMap;
use manychain_stan_syntax::Span;
use manychain_stan_syntax::ast::Declaration;
use manychain_tape::{Graph, Node};

use super::law::Law;
use crate::Program;
use crate::eval::{DensityCall, declarations};
use crate::fault::{Cause, Fault, Result};
use crate::parameters::{is_discrete, whole_range};
use crate::transform::Transform;
use crate::value::{Scalar, Value, subscript};

pub(super) struct Parameter<'a> {
    pub declaration: &'a Declaration,
    pub transform: Transform,
    /// Its elements are the inputs from `first` on.
    pub value: Value,
    pub first: usize,
}

pub(super) struct Survey<'a> {
    pub graph: Graph,
    pub parameters: Vec<Parameter<'a>>,
    /// The number of elements in all.
    pub elements: usize,
    pub calls: Vec<DensityCall<'a>>,
    terms: Vec<Node>,
}

impl<'a> Survey<'a> {
    pub fn new(program: &'a Program) -> Result<Self> {
        let mut evaluator = program.evaluator();
        let (mut parameters, mut elements) = (Vec::new(), 0);
        for declaration in declarations(&program.tree.parameters) {
            let dims = evaluator.dims(declaration)?;
            let transform = evaluator.transform(declaration, &dims)?;
            let (first, math) = (elements, &mut evaluator.math);
            elements += dims.iter().product::<usize>();
            let input = |row: usize| match is_discrete(declaration) {
                true => Ok(math.discrete_input(row, whole_range(&transform, &dims, row - first)?)),
                false => Ok(Scalar::Varying(math.graph.input(row))),
            };
            let inputs = (first..elements).map(input).collect::<Result<_>>()?;
            let value = Value::new(declaration.ty, dims, inputs);
            evaluator.define(declaration.slot, value.clone());
            parameters.push(Parameter { declaration, transform, value, first });
        }
        evaluator.density_calls = Some(Vec::new());
        evaluator.block(&program.tree.transformed_parameters)?;
        evaluator.block(&program.tree.model)?;
        let terms = evaluator.math.nodes(&evaluator.terms);
        let calls = evaluator.density_calls.unwrap_or_default();
        Ok(Self { graph: evaluator.math.graph, parameters, elements, calls, terms })
    }

    /// The number of the element that `x` is, if it is one.
    fn element(&self, x: Scalar) -> Option<usize> {
        self.graph.row_of(x.node()?)
    }

    pub fn elements_of(&self, value: &Value) -> impl Iterator<Item = usize> {
        value.elements().iter().filter_map(|&x| self.element(x))
    }

    pub fn owner(&self, element: usize) -> &Parameter<'a> {
        &self.parameters[self.parameters.partition_point(|each| each.first <= element) - 1]
    }

    /// The calls at parameters that are added to the log density, each with how many times it is.
    pub fn statements(&self) -> Vec<(&DensityCall<'a>, f64)> {
        let mut by_result = HashMap::default();
        for call in self.calls.iter().filter(|call| !call.is_conditional) {
            if self.elements_of(&call.arguments[0]).next().is_some() {
                by_result.entry(call.result).or_insert(call);
            }
        }
        // Users come out first, so that a node has its whole weight by its turn.
        let mut pending = BTreeMap::<Node, f64>::new();
        self.terms.iter().for_each(|&term| *pending.entry(term).or_default() += 1.0);
        let mut statements = Vec::new();
        while let Some((node, weight)) = pending.pop_last() {
            if let Some(&call) = by_result.get(&node) {
                statements.push((call, weight));
            } else {
                let visit = |k, part| *pending.entry(part).or_default() += weight * k;
                self.graph.linear_parts(node, visit);
            }
        }
        statements.reverse();
        statements
    }

    /// Says that an element, or the whole of a structured parameter, has this `problem`.
    pub fn refusal(&self, element: usize, site: Option<Span>, problem: &str) -> Fault {
        let Parameter { declaration: Declaration { name, .. }, transform, value, first } =
            self.owner(element);
        let place = match transform {
            Transform::Structured(_) => String::new(),
            _ => subscript(value.dims(), element - first),
        };
        Fault::new(Cause::NoPrior, format!("`{}{place}` {problem}", name.text))
            .at(site.unwrap_or(name.span))
    }

    pub fn failed(&self, law: &Law, fault: &Fault) -> Fault {
        let element = self.elements_of(&law.variate).next().unwrap_or(0);
        let problem = format!("cannot be drawn from `{}`: {}", law.name, fault.message());
        self.refusal(element, law.site, &problem)
            .with_hint("give it a simpler prior, or use another proposal")
    }
}
