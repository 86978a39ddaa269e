//! The type checker. It accepts or refuses a program, and changes nothing.

mod definitions;
mod placement;
mod statements;

use crate::ast::{Function, Program};
use crate::{Error, Functions, Type};
use placement::Site;

/// Checks types, and the rules on what may stand where.
pub fn check(program: &Program) -> Result<(), Error> {
    let functions = Functions::new(&program.functions);
    for function in &program.functions {
        definitions::check_signature(function, &functions)?;
    }
    for function in &program.functions {
        check_body(function, &functions)?;
    }
    let mut checker = Checker::new(&functions, Site::Data, program.slots);
    for (site, block) in [
        (Site::Data, &program.data),
        (Site::TransformedData, &program.transformed_data),
        (Site::Parameters, &program.parameters),
        (Site::TransformedParameters, &program.transformed_parameters),
        (Site::Model, &program.model),
        (Site::GeneratedQuantities, &program.generated_quantities),
    ] {
        checker.site = site;
        for statement in block {
            checker.outermost(statement)?;
        }
    }
    Ok(())
}

fn check_body(function: &Function, functions: &Functions<'_>) -> Result<(), Error> {
    let Some(body) = &function.body else { return Ok(()) };
    let site = Site::Function(function);
    let mut checker = Checker::new(functions, site, function.slots);
    for (variable, argument) in checker.variables.iter_mut().zip(&function.arguments) {
        let role = Role::Argument { data_only: argument.data_only };
        *variable = Variable { ty: argument.ty, site, role };
    }
    body.iter().try_for_each(|statement| checker.statement(statement))?;
    definitions::check_returns(function, body)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Declared,
    LoopVariable,
    Argument { data_only: bool },
}

#[derive(Clone, Copy)]
struct Variable<'a> {
    ty: Type,
    site: Site<'a>,
    role: Role,
}

/// The state of a walk through one frame.
struct Checker<'a> {
    functions: &'a Functions<'a>,
    site: Site<'a>,
    /// By slot. The parser lets no slot be read before its declaration has filled it in.
    variables: Vec<Variable<'a>>,
    loops: usize,
}

impl<'a> Checker<'a> {
    fn new(functions: &'a Functions<'a>, site: Site<'a>, slots: usize) -> Self {
        let variables = vec![Variable { ty: Type::INT, site, role: Role::Declared }; slots];
        Self { functions, site, variables, loops: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{library, library_names};

    #[test]
    fn the_prelude_is_well_typed() {
        let mut faults = Vec::new();
        for name in library_names() {
            let (overloads, only_library) = (library(name), Functions::default());
            let intrinsic = overloads[0].body.is_none();
            assert!(overloads.iter().all(|f| f.body.is_none() == intrinsic), "{name} is mixed");
            let as_own = Functions::new(overloads);
            for function in overloads.iter().filter(|_| !intrinsic) {
                let checked = definitions::check_signature(function, &as_own)
                    .and_then(|()| check_body(function, &only_library));
                faults.extend(checked.err().map(|error| format!("{name}: {error}")));
            }
        }
        assert_eq!(faults, [""; 0]);
    }
}
