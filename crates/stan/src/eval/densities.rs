//! The program's calls of densities at parameters, among which its prior is looked for.

use manychain_stan_syntax::Span;
use manychain_stan_syntax::ast::Function;
use manychain_tape::Node;

use super::Evaluator;
use super::mapping::{arguments_at, common_length};
use crate::fault::Result;
use crate::value::{Scalar, Value};

/// A call of an `_lpdf` or `_lpmf`, by `~` or by name.
pub(crate) struct DensityCall<'a> {
    pub function: &'a Function,
    /// The variate, and then the rest.
    pub arguments: Vec<Value>,
    /// The bounds in `T[,]`.
    pub truncation: [Option<Scalar>; 2],
    pub result: Node,
    pub is_conditional: bool,
    pub site: Span,
}

impl DensityCall<'_> {
    /// The name that `~` knows it by.
    pub fn distribution(&self) -> &str {
        distribution(self.function).unwrap_or_default()
    }

    /// The arguments of each of the calls that a vectorised one sums.
    pub fn unrolled(&self) -> Result<Vec<Vec<Value>>> {
        let one = |at| arguments_at(self.function, &self.arguments, at).collect();
        let variate = &self.arguments[0];
        // These are written for a whole array of outcomes.
        if matches!(self.distribution(), "categorical" | "categorical_logit")
            && self.function.arguments[0].ty.dims == 1
        {
            let call = |&outcome| vec![Value::Int(outcome), self.arguments[1].clone()];
            return Ok(variate.elements().iter().map(call).collect());
        }
        Ok((0..common_length(self.function, &self.arguments)?.unwrap_or(1)).map(one).collect())
    }
}

fn distribution(function: &Function) -> Option<&str> {
    let name = &function.name.text;
    name.strip_suffix("_lpdf").or_else(|| name.strip_suffix("_lpmf"))
}

impl<'a> Evaluator<'a> {
    /// Makes a call on the arguments from `start` on, and notes it if it is a density that is wanted.
    #[inline]
    pub(super) fn noting_density(
        &mut self,
        function: Option<&'a Function>,
        (start, truncation): (usize, [Option<Scalar>; 2]),
        call: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let is_wanted = |function: &&Function| {
            self.density_calls.is_some()
                && !self.frame.in_library()
                && distribution(function).is_some()
                && self.values[start].elements().iter().any(|x| x.known().is_none())
        };
        let Some(function) = function.filter(is_wanted) else { return call(self) };
        let arguments = self.values[start..].to_vec();
        let value = call(self)?;
        if let Scalar::Varying(result) = value.single() {
            let (is_conditional, site) = (self.math.path != Scalar::ONE, self.math.site);
            let noted =
                DensityCall { function, arguments, truncation, result, is_conditional, site };
            self.density_calls.get_or_insert_default().push(noted);
        }
        Ok(value)
    }
}
