//! The Stan program whose parameters are an expression's inputs, and which generates its value.

use std::path::Path;

use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::Target;
use manychain_stan::{Data, Program};
use manychain_stan_syntax::ast::{Printable, Program as Tree, StmtKind};
use manychain_stan_syntax::{Base, Functions, Sources, Type, check, parse, type_of};

use super::names::Input;
use super::text::{PATH, Text, input_name};
use crate::Result;

/// What the program calls the expression's value.
pub(super) const OUTPUT: &str = "value";

/// The program, and the column that each of its coordinates takes.
///
/// Integer columns are reals, so that they form vectors, unless the expression needs an `int`.
pub(super) fn compile(text: &Text, inputs: &[Input]) -> Result<(Program, Vec<usize>)> {
    let typed = |ints| {
        let frame = Frame::new(text, inputs, ints);
        frame.result_type().map(|ty| (frame, ty))
    };
    let (frame, ty) = typed(false).or_else(|error| typed(true).map_err(|_| error))?;
    let extents = if ty.is_scalar() { Vec::new() } else { frame.extents(ty)? };
    let declaration = format!("{} {OUTPUT};", ty.promoted().declared(&extents));
    let source = frame.source(&declaration, &format!("{OUTPUT} ="), ";");
    Ok((load(&source).map_err(|error| text.explain(&error))?, frame.columns))
}

/// The declarations around an expression.
struct Frame<'a> {
    text: &'a Text<'a>,
    parameters: String,
    /// The ints, which are local so that a draw that the expression rejects can be NaN.
    locals: String,
    columns: Vec<usize>,
}

impl<'a> Frame<'a> {
    fn new(text: &'a Text<'a>, inputs: &[Input], ints: bool) -> Self {
        let (parameters, locals, columns) = Default::default();
        let mut frame = Self { text, parameters, locals, columns };
        for (number, Input { extents, elements, is_integer }) in inputs.iter().enumerate() {
            let (mut name, rank) = (input_name(number), extents.len());
            let ty = match rank {
                _ if ints && *is_integer => {
                    let int = Type::new(Base::Int, rank).declared(extents);
                    frame.locals += &format!("{int} {name} = to_int({name}real);");
                    name += "real";
                    Type::new(Base::Real, rank)
                }
                0 => Type::REAL,
                1 => Type::VECTOR,
                _ => Type::new(Base::Matrix, rank - 2),
            };
            frame.parameters += &format!("{} {name};", ty.declared(extents));
            // Stan's order: the last index of an array runs fastest, but the first of a matrix.
            let mut elements = elements.clone();
            if ty.base == Base::Matrix {
                elements.iter_mut().for_each(|(index, _)| index.swap(rank - 2, rank - 1));
            }
            elements.sort_unstable();
            frame.columns.extend(elements.into_iter().map(|(_, column)| column));
        }
        frame
    }

    fn source(&self, stored: &str, before: &str, after: &str) -> String {
        let Self { parameters, locals, .. } = self;
        self.text.within(
            &format!("parameters {{ {parameters} }} generated quantities {{ {stored} {{ {locals} {before}"),
            &format!("{after} }} }}"),
        )
    }

    fn result_type(&self) -> Result<Type> {
        let mut sources = Sources::new(PATH, self.source("", "print(", ");"));
        let tree = parse(&mut sources, &|_| Ok(String::new()));
        let tree = tree.and_then(|tree| check(&tree).map(|()| tree));
        let tree = tree.map_err(|error| self.text.explain(&sources.render(&error)))?;
        printed_type(&tree).map_or_else(|| self.text.refuse("has no value"), Ok)
    }

    /// A stored size must be data, so the extents come from a program that stops to state them.
    fn extents(&self, ty: Type) -> Result<Vec<usize>> {
        const MARK: &str = "has extents";
        let source = self.source("", &format!("fatal_error(\"{MARK}\", dims("), "));");
        let run = |program: Program| {
            let points = Lanes::from_points(&[vec![1.0; program.dimension()]]);
            let mut values = Lanes::zeros(program.columns().len(), 1);
            let seeds = DrawSeeds { keys: &vec![0; points.width()], step: 0 };
            program.record(&points, seeds, &mut values).map_err(|error| error.to_string())
        };
        let Err(message) = load(&source).and_then(run) else {
            return self
                .text
                .refuse("has a size that depends on the draw; ask for single elements");
        };
        let stated = message.lines().next().and_then(|line| line.split_once(MARK));
        let (_, list) = stated.ok_or_else(|| self.text.explain(&message))?;
        let mut extents: Vec<usize> =
            list.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
        // `dims` gives a vector both rows and columns.
        if extents.len() > ty.rank() {
            extents.remove(ty.dims + usize::from(ty.base == Base::Vector));
        }
        Ok(extents)
    }
}

fn load(source: &str) -> std::result::Result<Program, String> {
    Program::load(Path::new(PATH), &|_| Ok(source.into()), &Data::default())
        .map_err(|error| error.to_string())
}

/// The type of what the last statement of a frame prints.
fn printed_type(tree: &Tree) -> Option<Type> {
    let StmtKind::Block(body) = &tree.generated_quantities.last()?.kind else { return None };
    let mut types = vec![Type::INT; tree.slots];
    for statement in tree.parameters.iter().chain(body) {
        if let StmtKind::Declare(declaration) = &statement.kind {
            types[declaration.slot] = declaration.ty;
        }
    }
    let StmtKind::Print(parts) = &body.last()?.kind else { return None };
    let [Printable::Value(value)] = &parts[..] else { return None };
    type_of(value, &|slot| types[slot], &Functions::new(&tree.functions))
}
