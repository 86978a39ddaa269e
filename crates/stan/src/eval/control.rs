//! Branches and loops. A lane leaves the path by `break`, `continue` or `return`, and joins it again
//! where that jump lands. A rejected lane need not be followed, so it never narrows the path.

use manychain_stan_syntax::Type;
use manychain_stan_syntax::ast::{Expr, ExprKind, Index, Slot, Stmt};

use super::Evaluator;
use crate::fault::{Cause, Fault, Result};
use crate::index::item;
use crate::limits::{MAX_MASKED_PASSES, MAX_PASSES, MAX_VARYING_PASSES, WHILE_SHARE};
use crate::operators::transpose;
use crate::value::{Scalar, Value};

impl<'a> Evaluator<'a> {
    /// Ends the path, and gives the lanes of `gone` with its own added.
    pub(super) fn leave(&mut self, gone: Scalar) -> Scalar {
        let path = std::mem::replace(&mut self.math.path, Scalar::ZERO);
        self.math.join(gone, path, Scalar::ONE)
    }

    /// `return value`.
    pub(super) fn give_back(&mut self, value: Value) {
        let path = self.leave(Scalar::ZERO);
        self.returned.push((path, value));
    }

    /// Changes whenever some lanes jump.
    fn jumps(&self) -> (usize, Scalar, Scalar) {
        (self.returned.len(), self.frame.broken, self.frame.continued)
    }

    pub(super) fn branch(
        &mut self,
        arms: &'a [(Expr, Stmt)],
        otherwise: Option<&'a Stmt>,
    ) -> Result<()> {
        let (before, jumps) = (self.math.path, self.jumps());
        let (mut after, mut last) = (Scalar::ZERO, otherwise);
        for (condition, body) in arms {
            let rest = self.math.path;
            match self.condition(condition)? {
                None => last = None,
                Some(Scalar::Known(0.0)) => continue,
                Some(Scalar::Known(_)) => last = Some(body),
                Some(condition) => {
                    self.math.path = self.math.narrow(rest, condition);
                    self.statement(body)?;
                    after = self.math.join(after, self.math.path, before);
                    let opposite = self.math.not(condition);
                    self.math.path = self.math.narrow(rest, opposite);
                    continue;
                }
            }
            break;
        }
        if let Some(body) = last {
            self.statement(body)?;
        }
        self.rejoin(after, before, self.jumps() == jumps);
        Ok(())
    }

    /// The value of a condition, or none if computing it rejects the whole path.
    fn condition(&mut self, expr: &'a Expr) -> Result<Option<Scalar>> {
        match self.eval(expr) {
            Err(fault) if fault.cause() == Cause::DeadPath => {
                self.math.path = Scalar::ZERO;
                Ok(None)
            }
            value => value.map(|value| match self.math.range(value.single()) {
                Some((low, high)) if low > 0.0 || high < 0.0 => Some(Scalar::ONE),
                _ => Some(value.single()),
            }),
        }
    }

    /// Adds the lanes of `others` to the path, which makes it `whole` again if it `is_complete`.
    #[inline]
    fn rejoin(&mut self, others: Scalar, whole: Scalar, is_complete: bool) {
        let is_alive = !self.math.is_dead() || others != Scalar::ZERO;
        self.math.path = match is_alive && is_complete {
            true => whole,
            false => self.math.join(others, self.math.path, whole),
        };
    }

    /// Runs `body` for as long as `advance`, given the number of passes so far, says which lanes
    /// take the next.
    #[inline]
    fn repeat(
        &mut self,
        body: &'a Stmt,
        mut advance: impl FnMut(&mut Self, usize) -> Result<Option<Scalar>>,
    ) -> Result<()> {
        let (before, (returns, outer_broken, outer_continued)) = (self.math.path, self.jumps());
        self.frame.broken = Scalar::ZERO;
        let mut passes = 0;
        while !self.math.is_dead() {
            let Some(takes) = advance(self, passes)? else { break };
            self.math.spend(1)?;
            self.frame.continued = Scalar::ZERO;
            let (start, (returns, broken, _)) = (self.math.path, self.jumps());
            if takes != Scalar::ONE {
                let skips = self.math.not(takes);
                self.frame.continued = self.math.narrow(start, skips);
                self.math.path = self.math.narrow(start, takes);
            }
            self.sequence(std::slice::from_ref(body))?;
            let is_complete = self.returned.len() == returns && self.frame.broken == broken;
            self.rejoin(self.frame.continued, start, is_complete);
            passes += 1;
        }
        self.rejoin(self.frame.broken, before, self.returned.len() == returns);
        (self.frame.broken, self.frame.continued) = (outer_broken, outer_continued);
        Ok(())
    }

    /// A condition on parameters is followed for as long as some lane might meet it, which ends if
    /// the loop also counts up to a fixed bound.
    pub(super) fn while_loop(&mut self, condition: &'a Expr, body: &'a Stmt) -> Result<()> {
        let (before, mut varying_passes) = (self.math.path, 0);
        let last_step = self.math.steps + self.math.max_steps / WHILE_SHARE;
        self.repeat(body, |this, passes| {
            if passes > MAX_PASSES || this.math.steps > last_step {
                let limit = MAX_PASSES / 1_000_000;
                let message = format!(
                    "this loop has not ended within {limit} million passes, or {} million steps",
                    this.math.max_steps / WHILE_SHARE / 1_000_000
                );
                let fault = Fault::new(Cause::Limit, message).at(condition.span);
                return Err(fault.with_hint("check that its body changes its condition"));
            }
            let Some(holds) = this.condition(condition)? else { return Ok(None) };
            if let Scalar::Varying(_) = holds {
                let (path, fails) = (this.math.path, this.math.not(holds));
                let leaving = this.math.narrow(path, fails);
                this.frame.broken = this.math.join(this.frame.broken, leaving, before);
                this.math.path = this.math.narrow(path, holds);
            }
            varying_passes += usize::from(this.math.path != before);
            let allowed = if this.math.is_generating() { 0 } else { MAX_VARYING_PASSES };
            if varying_passes > allowed {
                let hint = format!(
                    "also bound the loop by a counter, as in `n < 100 && ...`, to at most \
                     {MAX_VARYING_PASSES} passes"
                );
                let fault = Fault::varying("a `while` loop with a number of passes");
                return Err(fault.with_hint(hint).at(condition.span));
            }
            Ok((holds != Scalar::ZERO).then_some(Scalar::ONE))
        })
    }

    pub(super) fn for_loop(
        &mut self,
        slot: Slot,
        from: &'a Expr,
        to: &'a Expr,
        body: &'a Stmt,
    ) -> Result<()> {
        let (first, (least, _)) = self.loop_bound(from)?;
        let ((mut last, (_, mut greatest)), mut found_at) = (self.loop_bound(to)?, self.math.steps);
        if first.known().and(last.known()).is_none() && greatest - least >= MAX_MASKED_PASSES as f64
        {
            let hint =
                format!("its bounds allow more than {MAX_MASKED_PASSES} passes; narrow them");
            return Err(Fault::varying("a loop bound").with_hint(hint));
        }
        self.repeat(body, |this, passes| {
            // As in Stan, the body can move the upper bound.
            if this.has_changed(to, found_at) {
                greatest = this.fixed(to, "a loop bound")? as f64;
                (last, found_at) = (greatest.into(), this.math.steps);
            }
            let counter = least + passes as f64;
            this.define(slot, Value::Int(counter.into()));
            let (begun, unfinished) =
                (this.math.at_most(first, counter), this.math.at_most(counter, last));
            Ok((counter <= greatest).then(|| this.math.and(begun, unfinished)))
        })
    }

    /// A bound, with its least and greatest values, which differ if discrete parameters decide it.
    fn loop_bound(&mut self, expr: &'a Expr) -> Result<(Scalar, (f64, f64))> {
        let bound = self.eval(expr)?;
        let range = match self.math.range(bound.single()).filter(|_| !self.math.is_generating()) {
            Some(range) => range,
            None => {
                let fixed = bound.fixed("a loop bound").map_err(|fault| fault.at(expr.span))?;
                (fixed as f64, fixed as f64)
            }
        };
        Ok((bound.single(), range))
    }

    /// Whether a variable in `expr` has been assigned since a given step.
    fn has_changed(&self, expr: &Expr, since: u64) -> bool {
        let changed = |part: &Expr| self.has_changed(part, since);
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::FunctionName(_) => false,
            ExprKind::Target => true,
            ExprKind::Variable(slot) => self.notes[self.frame.base + slot].written > since,
            ExprKind::Unary(_, operand) => changed(operand),
            ExprKind::Binary(first, rest) => {
                changed(first) || rest.iter().any(|part| changed(&part.1))
            }
            ExprKind::Conditional(parts) => parts.iter().any(changed),
            ExprKind::Call(call) => call.arguments.iter().any(changed),
            ExprKind::Array(parts) | ExprKind::Row(parts) => parts.iter().any(changed),
            ExprKind::Index(inner, indices) => {
                changed(inner)
                    || indices.iter().any(|index| match index {
                        Index::At(at) => changed(at),
                        Index::Range(from, to) => from.iter().chain(to).any(changed),
                    })
            }
        }
    }

    pub(super) fn for_each(&mut self, slot: Slot, expr: &'a Expr, body: &'a Stmt) -> Result<()> {
        let mut container = self.eval(expr)?;
        if container.ty() == Type::MATRIX {
            container = Value::list(Type::VECTOR, transpose(container).elements().to_vec());
        }
        let is_parameter = self.frame.drops_constants && self.mentions_parameter(expr);
        self.repeat(body, |this, passes| {
            let remains = passes < container.dims()[0];
            if remains {
                this.define(slot, item(&container, passes));
                this.notes[this.frame.base + slot].is_parameter = is_parameter;
            }
            Ok(remains.then_some(Scalar::ONE))
        })
    }
}
