//! Which terms `~` and `_lupdf` drop.
//!
//! Stan decides by type, not by value: a real local variable of the model counts as a parameter even
//! while it holds data. The difference is a constant, except under a branch on a parameter or inside
//! a mixture, where it moves the posterior. So this follows Stan.

use manychain_stan_syntax::ast::{BinaryOp, Expr, ExprKind, Function, Slot, Stmt, StmtKind};

use super::Evaluator;
use crate::fault::{Cause, Fault, Result};
use crate::value::{Scalar, Value};

impl<'a> Evaluator<'a> {
    /// Whether Stan's types make the expression a parameter.
    pub(super) fn mentions_parameter(&mut self, expr: &Expr) -> bool {
        let mentions = match &expr.kind {
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::FunctionName(_) => return false,
            ExprKind::Variable(slot) => return self.notes[self.frame.base + slot].is_parameter,
            ExprKind::Target => return true,
            ExprKind::Index(inner, _) => return self.mentions_parameter(inner),
            ExprKind::Unary(_, operand) => self.mentions_parameter(operand),
            ExprKind::Binary(first, rest) => self.any_mentions_parameter(first, rest),
            ExprKind::Conditional(parts) => parts.iter().any(|part| self.mentions_parameter(part)),
            ExprKind::Call(call) => call.arguments.iter().any(|part| self.mentions_parameter(part)),
            ExprKind::Array(parts) | ExprKind::Row(parts) => {
                parts.iter().any(|part| self.mentions_parameter(part))
            }
        };
        mentions && !self.is_int(expr)
    }

    fn any_mentions_parameter(&mut self, first: &Expr, rest: &[(BinaryOp, Expr)]) -> bool {
        self.mentions_parameter(first) || rest.iter().any(|(_, part)| self.mentions_parameter(part))
    }

    /// A variable of the library counts as a parameter once it is computed from one.
    #[inline]
    pub(super) fn note_assignment(&mut self, slot: Slot, value: &Expr) {
        if self.frame.drops_constants && self.frame.in_library() && self.mentions_parameter(value) {
            self.notes[self.frame.base + slot].is_parameter = true;
        }
    }

    /// Refuses to drop a density's constants under a branch on a parameter, unless they are known
    /// to be the ones that Stan drops.
    pub(super) fn check_dropping(&self, function: &Function) -> Result<()> {
        const UNMATCHED: [&str; 7] =
            ["neg_binomial_2", "wiener", "_glm", "multi", "wishart", "lkj", "_dlm"];
        let is_call_into_library = function.name.span.in_library() && !self.frame.in_library();
        let name = &function.name.text;
        if is_call_into_library
            && self.math.path != Scalar::ONE
            && UNMATCHED.iter().any(|part| name.contains(part))
        {
            let message =
                format!("dropping the constants of `{name}` under a branch on a parameter");
            return Err(Fault::new(Cause::Unsupported, message).with_hint(format!(
                "they are not constant there, and would move the posterior; write `target += {name}(...)`"
            )));
        }
        Ok(())
    }

    /// Runs a density of the library, whose last statement returns a sum, without its constant terms.
    pub(super) fn unnormalised_body(&mut self, body: &'a [Stmt]) -> Result<()> {
        let [steps @ .., Stmt { kind: StmtKind::Return(Some(sum)), .. }] = body else {
            return self.sequence(body);
        };
        self.sequence(steps)?;
        if !self.math.is_dead() {
            match self.kept_terms(sum) {
                Ok(total) => self.give_back(Value::Real(total)),
                Err(fault) if fault.cause() == Cause::DeadPath => self.math.path = Scalar::ZERO,
                Err(fault) => return Err(fault),
            }
        }
        Ok(())
    }

    fn kept_terms(&mut self, sum: &'a Expr) -> Result<Scalar> {
        let (first, rest) = match &sum.kind {
            ExprKind::Binary(first, rest) => (&**first, &rest[..]),
            _ => (sum, &[][..]),
        };
        let is_sum = |(op, _): &(_, _)| matches!(op, BinaryOp::Add | BinaryOp::Subtract);
        let (factors, terms) = rest.split_at(rest.iter().position(is_sum).unwrap_or(rest.len()));
        let mut total = Value::Real(Scalar::ZERO);
        if self.any_mentions_parameter(first, factors) {
            total = self.operations(first, factors)?;
        }
        for (op, term) in terms {
            if self.mentions_parameter(term) {
                let term = self.eval(term)?;
                total = self.math.operator(*op, total, term)?;
            }
        }
        Ok(total.single())
    }
}
