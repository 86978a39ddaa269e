//! `y ~ distribution(...) T[lower, upper]`.

use manychain_stan_syntax::ast::{Expr, Truncation};
use manychain_stan_syntax::{Callee, Mapping};

use super::Evaluator;
use super::mapping::{arguments_at, common_length, repeats};
use crate::fault::Result;
use crate::math::Limit;
use crate::value::{Scalar, Value};

impl<'a> Evaluator<'a> {
    /// Rejects a variate outside the bounds, and subtracts the log of the mass within them once for
    /// each element. `arguments` begin with the variate. Gives the bounds.
    pub(super) fn truncate(
        &mut self,
        distribution: &str,
        density: Callee<'a>,
        arguments: &[Value],
        truncation: &'a Truncation,
    ) -> Result<[Option<Scalar>; 2]> {
        let variate = &arguments[0];
        let mut bound = |bound: &'a Option<Expr>, limit| {
            let Some(bound) = bound else { return Ok(None) };
            let bound = self.eval(bound)?;
            let within = self.math.require_bound(variate, limit, &bound);
            within.map(|()| Some(bound)).map_err(|fault| fault.about("the truncated variate"))
        };
        let mut lower = bound(&truncation.lower, Limit::AtLeast)?;
        let upper = bound(&truncation.upper, Limit::AtMost)?;
        let ends = [&lower, &upper].map(|end| end.as_ref().map(Value::single));
        if density.function.name.text.ends_with("_lpmf") {
            // The lower bound itself is included.
            lower = lower.map(|lower| Value::Int(self.math.sub(lower.single(), 1.0)));
        }
        let bounds = (lower.as_ref(), upper.as_ref());

        let parameters = &density.function.arguments;
        let varies = |(argument, at): (&Value, usize)| repeats(argument, parameters[at].ty);
        if density.mapping == Mapping::Direct || !arguments[1..].iter().zip(1..).any(varies) {
            let mass = self.log_mass(distribution, bounds, arguments.to_vec())?;
            if !variate.elements().is_empty() {
                let term = self.math.mul(-(variate.elements().len() as f64), mass);
                self.add_term(term);
            }
            return Ok(ends);
        }
        for element in 0..common_length(density.function, arguments)?.unwrap_or(0) {
            let own = arguments_at(density.function, arguments, element).collect();
            let mass = self.log_mass(distribution, bounds, own)?;
            let term = self.math.neg(mass);
            self.add_term(term);
        }
        Ok(ends)
    }

    fn log_mass(
        &mut self,
        distribution: &str,
        bounds: (Option<&Value>, Option<&Value>),
        mut arguments: Vec<Value>,
    ) -> Result<Scalar> {
        let mut tail = |suffix: &str, bound: &Value| {
            arguments[0] = bound.clone();
            self.call_by_name(&format!("{distribution}{suffix}"), &arguments)
        };
        let mass = match bounds {
            (None, None) => return Ok(Scalar::ZERO),
            (Some(lower), None) => tail("_lccdf", lower)?,
            (None, Some(upper)) => tail("_lcdf", upper)?,
            (Some(lower), Some(upper)) => {
                let tails = [tail("_lcdf", upper)?, tail("_lcdf", lower)?];
                self.call_by_name("log_diff_exp", &tails)?
            }
        };
        Ok(mass.single())
    }
}
