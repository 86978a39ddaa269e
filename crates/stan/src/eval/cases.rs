//! Statements in which a discrete parameter decides a size, as in `y[1:s] ~ poisson(rate)`. Each is
//! run once for every value of the parameter, on the lanes that hold that value.

use manychain_tape::Node;

use super::Evaluator;
use crate::fault::{Cause, Fault, Result};
use crate::value::Scalar;

/// The most combinations of values for which one statement is run.
const MAX_CASES: f64 = 2_000.0;

impl Evaluator<'_> {
    /// Runs a statement that writes to no variable until its last step.
    #[inline]
    pub(super) fn by_cases(&mut self, run: &impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        let (path, terms, summed) = (self.math.path, self.terms.len(), self.summed);
        let Err(fault) = run(self) else { return Ok(()) };
        if !self.math.has_discrete() || self.math.is_generating() || self.frame.in_library() {
            return Err(fault);
        }
        let (input, low, high) = self.deciding_parameter(fault)?;
        self.terms.truncate(terms);
        self.summed = summed;
        let mut survives = false;
        for value in (low as i32..=high as i32).map(f64::from) {
            let holds = self.math.equal(Scalar::Varying(input), value);
            let case = self.math.narrow(path, holds);
            self.math.path = case;
            self.math.cases.push((input, value));
            let ran = self.by_cases(run);
            self.math.cases.pop();
            self.math.path = case;
            // A value with a bad index may be one that the program rules out.
            let ran = ran.or_else(|fault| match fault.cause() {
                Cause::Fatal => self.math.check(Cause::Fatal, Scalar::ZERO, || fault),
                _ => Err(fault),
            });
            match ran {
                Err(fault) if fault.cause() != Cause::DeadPath => return Err(fault),
                ran => survives |= ran.is_ok(),
            }
        }
        self.math.path = path;
        if survives { Ok(()) } else { Err(Fault::dead_path()) }
    }

    /// The next parameter whose value must be known to mend `fault`, with its range.
    fn deciding_parameter(&self, fault: Fault) -> Result<(Node, f64, f64)> {
        let (math, Some(culprit)) = (&self.math, fault.culprit()) else { return Err(fault) };
        let is_fixed = |node| math.cases.iter().any(|case| case.0 == node);
        let ranged = |node| math.range(Scalar::Varying(node)).map(|(low, high)| (node, low, high));
        let mut inputs = math.graph.ancestry(&[culprit], is_fixed);
        inputs.retain(|&node| math.graph.row_of(node).is_some());
        let all = inputs.iter().copied().chain(math.cases.iter().map(|case| case.0));
        let Some(all) = all.map(ranged).collect::<Option<Vec<_>>>().filter(|_| !inputs.is_empty())
        else {
            return Err(fault);
        };
        if all.iter().map(|(_, low, high)| high - low + 1.0).product::<f64>() > MAX_CASES {
            return Err(fault.with_hint(format!(
                "its discrete parameters take more than {MAX_CASES} combinations of values; loop \
                 over the elements instead, as in `for (t in 1:s)`"
            )));
        }
        Ok(all[0])
    }
}
