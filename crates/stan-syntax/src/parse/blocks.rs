//! The seven blocks, and function definitions.

use super::Parser;
use super::declaration::Level;
use super::lexer::Class;
use crate::ast::{Argument, Function, Program, Stmt};
use crate::{Error, Type};

const BLOCKS: [&str; 7] = [
    "functions",
    "data",
    "transformed data",
    "parameters",
    "transformed parameters",
    "model",
    "generated quantities",
];

impl Parser<'_> {
    pub(super) fn program(mut self) -> Result<Program, Error> {
        let mut functions = Vec::new();
        if self.eat("functions") {
            self.expect("{")?;
            while !self.eat("}") {
                functions.push(self.function()?);
            }
        }
        let program = Program {
            functions,
            data: self.block("data", Level::Input)?,
            transformed_data: self.block("transformed data", Level::Top)?,
            parameters: self.block("parameters", Level::Input)?,
            transformed_parameters: self.block("transformed parameters", Level::Top)?,
            model: self.block("model", Level::Local)?,
            generated_quantities: self.block("generated quantities", Level::Top)?,
            slots: self.scope.slots(),
        };
        self.expect_end("the name of a block that may come next").map_err(|error| {
            let word = self.peek().text;
            let title = match word {
                "transformed" | "generated" => format!("{word} {}", self.peek_second()),
                _ => word.to_owned(),
            };
            let order = format!("blocks come once each, in this order: {}", BLOCKS.join(", "));
            match error.with_hint(order) {
                error if BLOCKS.contains(&title.as_str()) => error,
                error => error.with_nearest(&title, BLOCKS),
            }
        })?;
        Ok(program)
    }

    fn block(&mut self, title: &str, level: Level) -> Result<Vec<Stmt>, Error> {
        let start = self.at;
        if !title.split(' ').all(|word| self.eat(word)) {
            self.at = start;
            return Ok(Vec::new());
        }
        self.braces(level)
    }

    pub(super) fn function(&mut self) -> Result<Function, Error> {
        let returns = if self.eat("void") { None } else { Some(self.unsized_type()?) };
        let name = self.new_name()?;
        self.functions.insert(name.text.clone());
        self.expect("(")?;
        let arguments = self.optional_list(")", Self::argument)?;
        let body = (!self.eat(";")).then(|| self.braces(Level::Local)).transpose()?;
        let slots = std::mem::take(&mut self.scope).slots();
        Ok(Function { name, returns, arguments, body, slots })
    }

    fn argument(&mut self) -> Result<Argument, Error> {
        let data_only = self.eat("data");
        let ty = self.unsized_type()?;
        let name = self.new_name()?;
        self.scope.declare(&name)?;
        Ok(Argument { name, ty, data_only })
    }

    fn unsized_type(&mut self) -> Result<Type, Error> {
        let dims = if self.eat("array") { self.unsized_dims()? } else { 0 };
        self.refuse_unsupported_type()?;
        let start = self.peek();
        let Ok(base) = start.text.parse() else {
            let error = self.expected("a type");
            return Err(match start.class {
                Class::End => error.with_hint("close the `functions` block with `}`"),
                _ => error.with_hint(
                    "functions take and return int, real, vector, row_vector, matrix and arrays of them",
                ),
            });
        };
        self.next();
        if self.sees("[") {
            let ty = Type::new(base, dims + self.unsized_dims()?);
            return Err(Error::invalid(
                self.since(start.span),
                "Stan 2.33 removed this array syntax",
            )
            .with_hint(format!("write `{ty}`")));
        }
        if self.sees("<") {
            return Err(Error::invalid(self.peek().span, "a function's types take no constraints")
                .with_hint("test the value in the body, and call `reject`"));
        }
        Ok(Type::new(base, dims))
    }

    fn unsized_dims(&mut self) -> Result<usize, Error> {
        let start = self.peek().span;
        self.expect("[")?;
        let dims = self.list("]", |_| Ok(())).map_err(|error| {
            error.with_hint("a function's types take no sizes: write `vector` or `array[,] real`")
        })?;
        Type::check_dims(dims.len(), self.since(start))
    }
}
