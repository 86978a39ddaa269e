//! Matching the data to their declarations.

use manychain_stan_syntax::ast::{Declaration, ExprKind, Stmt};
use manychain_stan_syntax::{Base, Error};

use super::{Data, Given, Numbers};
use crate::eval::{Evaluator, declarations};
use crate::fault::{Cause, Fault, Result};
use crate::limits::STEPS_PER_DATUM;
use crate::operators::as_int;
use crate::value::{Scalar, Value, shape, subscript};

fn invalid(message: String) -> Fault {
    Fault::new(Cause::Data, message)
}

impl Data {
    /// Gives each variable of the `data` block its value, and tests its constraint.
    pub(crate) fn fill<'a>(&self, evaluator: &mut Evaluator<'a>, block: &'a [Stmt]) -> Result<()> {
        for declaration in declarations(block) {
            let filled = evaluator.dims(declaration).and_then(|dims| {
                let value = self.value(declaration, dims, block)?;
                evaluator.math.max_steps += STEPS_PER_DATUM * value.elements().len() as u64;
                evaluator.define(declaration.slot, value);
                evaluator.validate(declaration)
            });
            filled.map_err(|fault| {
                match fault.cause() {
                    Cause::Limit => fault,
                    _ => fault.because(Cause::Data),
                }
                .at(declaration.name.span)
            })?;
        }
        Ok(())
    }

    fn given(&self, name: &str) -> &[Given] {
        self.variables.get(name).map_or(&[], Vec::as_slice)
    }

    fn value(&self, declaration: &Declaration, dims: Vec<usize>, block: &[Stmt]) -> Result<Value> {
        let (name, ty) = (&declaration.name.text, declaration.ty);
        let given = match self.given(name) {
            [given] => given,
            [] if dims.contains(&0) => return Ok(Value::new(ty, dims, Vec::new())),
            [] => {
                let rows = self.row_count(declaration, block)?;
                return rows
                    .map(|rows| Value::Int(rows.into()))
                    .ok_or_else(|| self.missing(declaration, &dims));
            }
            [first, second, ..] => {
                let [first, second] = [first, second].map(|given| &self.files[given.file]);
                let message = format!("`{name}` is given twice: in {first}, and again in {second}");
                return Err(invalid(message).with_hint("remove or rename one of them"));
            }
        };
        let (file, numbers) = (&self.files[given.file], self.numbers(given)?);
        let declared = || format!("`{name}` is declared as {}", ty.declared(&dims));
        if !fits(&dims, &numbers.dims) {
            let found = match numbers.dims[..] {
                [] => "a single number".into(),
                [rows] if given.is_column => format!("a column of {rows} rows"),
                [length] => format!("a list of {length}"),
                _ => format!("lists of size {}", shape(&numbers.dims)),
            };
            let fault = invalid(format!("{}, but {file} gives {found}", declared()));
            return Err(fault.with_hint(shape_hint(&dims, &numbers.dims, given.is_column)));
        }
        if ty.base == Base::Int
            && let Some((at, why)) = first_non_int(numbers)
        {
            let (place, value) = (subscript(&dims, at), Scalar::from(numbers.values[at]));
            return Err(invalid(format!(
                "{}, but in {file} {name}{place} is {value}, {why}",
                declared()
            )));
        }
        Ok(Value::new(ty, dims, numbers.values.iter().map(|&value| value.into()).collect()))
    }

    fn numbers<'a>(&self, given: &'a Given) -> Result<&'a Numbers> {
        let file = &self.files[given.file];
        given.numbers.as_ref().map_err(|problem| invalid(format!("in {file}, {problem}")))
    }

    /// The length of the first column that fills a variable declared with this one as its size.
    fn row_count(&self, size: &Declaration, block: &[Stmt]) -> Result<Option<usize>> {
        for declaration in declarations(block).filter(|declaration| declaration.ty.rank() == 1) {
            let mut sizes = declaration.array_sizes.iter().chain(&declaration.element_sizes);
            if sizes.all(|expr| expr.kind == ExprKind::Variable(size.slot))
                && let [column @ Given { is_column: true, .. }, ..] =
                    self.given(&declaration.name.text)
            {
                return Ok(Some(self.numbers(column)?.values.len()));
            }
        }
        Ok(None)
    }

    fn missing(&self, declaration: &Declaration, dims: &[usize]) -> Fault {
        let name = &declaration.name;
        let declared = format!("`{}` is declared as {}", name.text, declaration.ty.declared(dims));
        if self.files.is_empty() {
            return invalid(format!("{declared}, but no data were given"))
                .with_hint("give a JSON file or a table with `--data`");
        }
        let known = || self.variables.keys().map(String::as_str);
        // A single letter is near every other.
        let similar = known()
            .filter(|other| name.text.len() > 2 || other.trim().eq_ignore_ascii_case(&name.text));
        let hint = Error::invalid(name.span, "").with_nearest(&name.text, similar).hint;
        let listed =
            || format!("the data hold: {}", known().take(30).collect::<Vec<_>>().join(", "));
        invalid(format!("{declared}, but is not in {}", self.files.join(" or ")))
            .with_hint(hint.unwrap_or_else(listed))
    }
}

/// `[]` fits anything empty.
fn fits(declared: &[usize], found: &[usize]) -> bool {
    declared == found
        || (found == [0] && declared.contains(&0))
        || (found.last() == Some(&0) && declared.starts_with(found))
}

fn shape_hint(declared: &[usize], found: &[usize], is_column: bool) -> &'static str {
    match (declared, found) {
        _ if is_column && declared.len() != 1 => {
            "a column fills a vector or an array of one dimension; give this one in a JSON file"
        }
        ([], [1]) => "write it without brackets; in R, use `cmdstanr::write_stan_json`",
        ([1], []) => "write it in brackets, even though there is only one",
        ([rows, cols], _) if found == [*cols, *rows] || found == [rows * cols] => {
            "write it as a list of its rows"
        }
        _ => "check it against the sizes that the data give",
    }
}

fn first_non_int(numbers: &Numbers) -> Option<(usize, &'static str)> {
    if let Some(at) = numbers.first_real {
        let is_whole = numbers.values[at].fract() == 0.0;
        let written = "written as a real; leave out the decimal point and any exponent";
        return Some((at, if is_whole { written } else { "which is not a whole number" }));
    }
    let at = numbers.values.iter().position(|&value| as_int(value).is_none())?;
    Some((at, "which is beyond the 32 bits of an int"))
}
