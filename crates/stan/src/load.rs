//! Running a program's blocks in order, once, to compile it.

use manychain_stan_syntax::ast::{self, Stmt};
use manychain_tape::{Outputs, Passes};

use crate::Data;
use crate::eval::{Evaluator, declarations};
use crate::fault::{Cause, Fault, Result};
use crate::math::Math;
use crate::math::random::{Generator, Randomness};
use crate::parameters::{Layout, is_discrete};
use crate::program::Compiled;
use crate::record::Recorder;
use crate::value::Value;

pub(crate) fn compile(tree: &ast::Program, data: &Data, passes: Passes) -> Result<Compiled> {
    let math = Math::new(Randomness::Drawn(Generator::new(data.seed)));
    let mut evaluator = Evaluator::new(tree, vec![Value::NOTHING; tree.slots], math);
    data.fill(&mut evaluator, &tree.data)?;
    evaluator.printed = Some(Vec::new());
    run_and_validate(&mut evaluator, &tree.transformed_data)?;
    let printed = evaluator.printed.take().into_iter().flatten();
    let mut notices: Vec<_> = printed.map(|line| format!("the program printed: {line}")).collect();

    // What Stan's types call a constant may depend on an `int`, so with discrete parameters all is kept.
    if !declarations(&tree.parameters).any(is_discrete) {
        evaluator.begin_log_density();
    }
    let layout = Layout::declare(tree, &mut evaluator)?;
    run_and_validate(&mut evaluator, &tree.transformed_parameters)
        .and_then(|()| evaluator.block(&tree.model))
        .map_err(|fault| match fault.cause() {
            Cause::Rejected => {
                fault.with_hint("no parameter enters this, so every draw would be rejected")
            }
            _ => fault,
        })?;
    let faults = finish_density(&mut evaluator)?;
    evaluator.math.graph.check_size()?;
    let density = evaluator.math.graph.compile(passes)?;
    let groups = evaluator.math.graph.compile_conditionals(passes)?;

    let recorder = Recorder::new(tree, &mut evaluator, layout.rows())?;
    if evaluator.skipped_print {
        notices.push(
            "`print` shows only its first lines in `transformed data`; to see other values, \
             store them in `generated quantities` and run `manychain density`"
                .into(),
        );
    }
    if evaluator.math.chose_signs {
        notices.push(
            "the sign of an eigenvector or singular vector is arbitrary, and may not be Stan's"
                .into(),
        );
    }
    let max_steps = evaluator.math.max_steps;
    let mut variables = vec![Value::NOTHING; tree.slots];
    let blocks = [&tree.data, &tree.transformed_data];
    let slots = blocks
        .into_iter()
        .flat_map(|block| declarations(block))
        .map(|declaration| declaration.slot);
    for slot in slots.chain(recorder.slots()) {
        variables[slot] = evaluator.variables()[slot].clone();
    }
    Ok(Compiled { layout, density, groups, faults, recorder, variables, max_steps, notices })
}

/// Constraints are tested at the end of their block.
fn run_and_validate<'a>(evaluator: &mut Evaluator<'a>, block: &'a [Stmt]) -> Result<()> {
    evaluator.block(block)?;
    evaluator.validate_block(block)
}

/// Hands the terms and conditions to the graph, and compiles the failure code if any fault is fatal.
fn finish_density(evaluator: &mut Evaluator<'_>) -> Result<Option<(Outputs, Vec<Fault>)>> {
    let Evaluator { math, terms, .. } = evaluator;
    let failures = math.finish_density(terms);
    if failures.faults.is_empty() {
        return Ok(None);
    }
    let code = math.node(failures.code);
    Ok(Some((math.graph.compile_outputs(&[code])?, failures.faults)))
}
