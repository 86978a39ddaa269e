//! The partial evaluator: runs a program's syntax tree, computing what depends on data alone and
//! building a graph of the rest.

mod calls;
mod cases;
mod constants;
mod control;
mod declarations;
mod densities;
mod expressions;
mod mapping;
mod statements;
mod truncation;

use foldhash::HashMap;
use manychain_stan_syntax::ast::{self, Slot, Stmt};
use manychain_stan_syntax::{Functions, Type};

use crate::fault::{Cause, Fault, Result};
use crate::index::Pick;
use crate::math::Math;
use crate::math::random::{Generator, Randomness};
use crate::value::{Scalar, Value};
use calls::Plan;
pub(crate) use densities::DensityCall;

/// What is known of a variable besides its value.
#[derive(Clone, Copy)]
struct Note {
    /// The path on which it was declared. Assignments on a narrower one are blended.
    path: Scalar,
    /// Stan's types make it a parameter, whatever it holds, so `~` keeps the terms that mention it.
    is_parameter: bool,
    /// The step at which it was last assigned.
    written: u64,
}

impl Note {
    fn new(path: Scalar, is_parameter: bool) -> Self {
        Self { path, is_parameter, written: 0 }
    }
}

/// The call that is being run, or the program's blocks.
#[derive(Clone, Copy)]
struct Frame<'a> {
    function: Option<&'a ast::Function>,
    /// Where its variables begin.
    base: usize,
    /// `~` and `_lupdf` drop constants here.
    drops_constants: bool,
    /// Stan's types make its real local variables parameters.
    locals_are_parameters: bool,
    /// The lanes that have left the innermost loop, and those that have left its current pass.
    broken: Scalar,
    continued: Scalar,
}

impl Frame<'_> {
    fn in_library(&self) -> bool {
        self.function.is_some_and(|function| function.name.span.in_library())
    }
}

pub(crate) struct Evaluator<'a> {
    pub math: Math,
    /// What has been added to the log density.
    pub terms: Vec<Scalar>,
    /// How many terms `target()` has summed, and their sum.
    summed: (usize, Scalar),
    /// The first lines that `print` wrote, if they are wanted.
    pub printed: Option<Vec<String>>,
    /// Whether a `print` was passed over.
    pub skipped_print: bool,
    /// The calls of densities at parameters, if they are wanted.
    pub density_calls: Option<Vec<DensityCall<'a>>>,
    functions: Functions<'a>,
    frame: Frame<'a>,
    /// The variables of all frames, the blocks' first, and then the arguments of calls to come.
    values: Vec<Value>,
    notes: Vec<Note>,
    /// The indices of the expressions being evaluated.
    picks: Vec<Pick>,
    /// The `return`s met in the calls being run, each with its path.
    returned: Vec<(Scalar, Value)>,
    recursion: usize,
    /// What each call means, and the type of some expressions, by their addresses.
    plans: HashMap<usize, Plan<'a>>,
    types: HashMap<usize, Option<Type>>,
}

impl<'a> Evaluator<'a> {
    /// `variables` has one value for each slot of the program's blocks.
    pub fn new(program: &'a ast::Program, variables: Vec<Value>, math: Math) -> Self {
        Self {
            math,
            terms: Vec::new(),
            summed: (0, Scalar::ZERO),
            printed: None,
            skipped_print: false,
            density_calls: None,
            functions: Functions::new(&program.functions),
            frame: Frame {
                function: None,
                base: 0,
                drops_constants: false,
                locals_are_parameters: false,
                broken: Scalar::ZERO,
                continued: Scalar::ZERO,
            },
            notes: vec![Note::new(Scalar::ONE, false); variables.len()],
            values: variables,
            picks: Vec::new(),
            returned: Vec::new(),
            recursion: 0,
            plans: HashMap::default(),
            types: HashMap::default(),
        }
    }

    /// The variables of the program's blocks.
    pub fn variables(&mut self) -> &mut [Value] {
        &mut self.values
    }

    /// Prepares for another draw.
    pub fn restart(&mut self, generator: Generator) {
        (self.math.randomness, self.math.steps) = (Randomness::Drawn(generator), 0);
    }

    /// From here on real variables are parameters, and `~` drops constants.
    pub fn begin_log_density(&mut self) {
        (self.frame.drops_constants, self.frame.locals_are_parameters) = (true, true);
    }

    /// Runs the statements of a block.
    pub fn block(&mut self, statements: &'a [Stmt]) -> Result<()> {
        for statement in statements {
            self.math.path = Scalar::ONE;
            self.statement(statement)?;
            if self.math.is_dead() {
                let message = "this rejects every draw, whichever way its branches go";
                return Err(Fault::new(Cause::Rejected, message).at(statement.span));
            }
        }
        Ok(())
    }

    fn variable(&self, slot: Slot) -> &Value {
        &self.values[self.frame.base + slot]
    }

    /// Gives a variable its first value.
    pub fn define(&mut self, slot: Slot, value: Value) {
        let is_parameter = self.frame.locals_are_parameters && !value.is_int();
        self.values[self.frame.base + slot] = value;
        self.notes[self.frame.base + slot] = Note::new(self.math.path, is_parameter);
    }

    /// Adds to the log density, on the current path.
    pub fn add_term(&mut self, term: Scalar) {
        let term = self.math.select(self.math.path, term, Scalar::ZERO);
        if term != Scalar::ZERO {
            // Charged dearly, so that an endless loop meets the limit on steps before it fills memory.
            self.math.steps += 16;
            self.terms.push(term);
        }
    }
}

/// The declarations at the top level of a block.
pub(crate) fn declarations(block: &[Stmt]) -> impl Iterator<Item = &ast::Declaration> {
    block.iter().filter_map(|statement| match &statement.kind {
        ast::StmtKind::Declare(declaration) => Some(&**declaration),
        _ => None,
    })
}
