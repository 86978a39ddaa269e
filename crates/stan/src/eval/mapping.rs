//! Vectorisation: applying a function of single values to containers.

use manychain_stan_syntax::ast::Function;
use manychain_stan_syntax::{Base, Callee, Mapping, Type};
use manychain_tape::Binary;

use super::Evaluator;
use crate::fault::{Fault, Result};
use crate::index::item;
use crate::operators::common_shape;
use crate::value::Value;

/// Whether an argument holds one value of its parameter's type for each element.
pub(super) fn repeats(argument: &Value, parameter: Type) -> bool {
    argument.dims().len() > parameter.rank()
}

/// The arguments of call number `at`, of those that a vectorised call stands for.
pub(super) fn arguments_at(
    function: &Function,
    arguments: &[Value],
    at: usize,
) -> impl Iterator<Item = Value> {
    arguments.iter().zip(&function.arguments).map(move |(argument, parameter)| {
        if repeats(argument, parameter.ty) { item(argument, at) } else { argument.clone() }
    })
}

/// The common length of the arguments that repeat, if any do. A length of 1 is no scalar.
pub(super) fn common_length(function: &Function, arguments: &[Value]) -> Result<Option<usize>> {
    let mut lengths = (arguments.iter().zip(&function.arguments))
        .filter(|(argument, parameter)| repeats(argument, parameter.ty))
        .map(|(argument, parameter)| (&parameter.name.text, argument.dims()[0]));
    let Some((first, length)) = lengths.next() else { return Ok(None) };
    match lengths.find(|&(_, other)| other != length) {
        None => Ok(Some(length)),
        Some((second, other)) => {
            let message = format!(
                "the sizes differ: {first} has {length} elements, but {second} has {other}"
            );
            Err(Fault::fatal(message).within(&function.name.text))
        }
    }
}

impl<'a> Evaluator<'a> {
    /// Applies `callee` to the arguments from `start` on.
    #[inline]
    pub(super) fn map_call(
        &mut self,
        callee: Callee<'a>,
        start: usize,
        drops_constants: bool,
    ) -> Result<Value> {
        match callee.mapping {
            Mapping::Direct => self.run(callee.function, start, drops_constants),
            Mapping::Elementwise => self.elementwise(callee.function, start),
            _ => self.for_each_element(callee, start, drops_constants),
        }
    }

    fn elementwise(&mut self, function: &'a Function, start: usize) -> Result<Value> {
        let arguments = self.values.split_off(start);
        let shape = common_shape(&arguments, function.returns == Some(Type::INT));
        let (ty, dims) = shape
            .map_err(|fault| fault.within(&function.name.text))?
            .unwrap_or((Type::REAL, Vec::new()));
        let element = |at| {
            let scalar =
                |argument: &Value| Value::scalar(argument.ty().base, argument.broadcast(at));
            self.values.extend(arguments.iter().map(scalar));
            Ok(self.run(function, start, false)?.single())
        };
        let elements = (0..dims.iter().product()).map(element).collect::<Result<_>>()?;
        Ok(Value::new(ty, dims, elements))
    }

    /// The notes on the arguments stay in place from one element to the next.
    fn for_each_element(
        &mut self,
        callee: Callee<'a>,
        start: usize,
        drops_constants: bool,
    ) -> Result<Value> {
        let function = callee.function;
        let Some(length) = common_length(function, &self.values[start..])? else {
            return self.run(function, start, drops_constants);
        };
        let mut arguments = self.values.split_off(start);
        for argument in
            arguments.iter_mut().filter(|argument| argument.ty().base == Base::RowVector)
        {
            *argument = argument.clone().retyped(Type::new(Base::Vector, argument.ty().dims));
        }
        let mut results = Vec::with_capacity(length);
        for at in 0..length {
            self.values.extend(arguments_at(function, &arguments, at));
            results.push(self.run(function, start, drops_constants)?);
        }
        let scalars = || results.iter().map(Value::single).collect::<Vec<_>>();
        match callee.mapping {
            Mapping::Sum => Ok(Value::Real(self.math.sum(&scalars()))),
            Mapping::Product => Ok(Value::Real(self.math.reduce(Binary::Mul, &scalars(), 1.0))),
            _ => Value::array(function.returns.unwrap_or(Type::REAL), &results),
        }
    }
}
