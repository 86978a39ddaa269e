//! Statements, but for branches and loops.

use manychain_stan_syntax::ast::{BinaryOp, Expr, Place, Printable, Stmt, StmtKind};

use super::Evaluator;
use crate::fault::{Cause, Fault, Result};
use crate::index::expect_fit;
use crate::value::{Scalar, Value};

/// How many lines of `print` are passed on.
const MAX_PRINTED: usize = 20;

impl<'a> Evaluator<'a> {
    /// Runs statements until no lane is left on the path.
    pub(super) fn sequence(&mut self, statements: &'a [Stmt]) -> Result<()> {
        for statement in statements {
            if self.math.is_dead() {
                break;
            }
            self.statement(statement)?;
        }
        Ok(())
    }

    pub(super) fn statement(&mut self, statement: &'a Stmt) -> Result<()> {
        self.math.steps += 1;
        if !statement.span.in_library() {
            self.math.site = statement.span;
        }
        let path = self.math.path;
        match self.dispatch(&statement.kind) {
            Ok(()) => Ok(()),
            Err(fault) if fault.cause() == Cause::DeadPath => {
                self.math.path = Scalar::ZERO;
                Ok(())
            }
            Err(fault) => Err(fault.on(path).at(statement.span)),
        }
    }

    fn dispatch(&mut self, statement: &'a StmtKind) -> Result<()> {
        match statement {
            StmtKind::Declare(declaration) => self.declare(declaration),
            StmtKind::Assign { place, op, value } => {
                self.by_cases(&|this| this.assign(place, *op, value))
            }
            StmtKind::Tilde { call, truncation } => {
                self.by_cases(&|this| this.tilde(call, truncation.as_deref()))
            }
            StmtKind::AddToTarget(value) | StmtKind::AddToJacobian(value) => {
                self.by_cases(&|this| {
                    let value = this.eval(value)?;
                    value.elements().iter().for_each(|&term| this.add_term(term));
                    Ok(())
                })
            }
            StmtKind::Call(call) => self.by_cases(&|this| this.call(call).map(drop)),
            StmtKind::If { arms, otherwise } => self.branch(arms, otherwise.as_deref()),
            StmtKind::While { condition, body } => self.while_loop(condition, body),
            StmtKind::For { slot, from, to, body } => self.for_loop(*slot, from, to, body),
            StmtKind::ForEach { slot, container, body } => self.for_each(*slot, container, body),
            StmtKind::Block(statements) => self.sequence(statements),
            StmtKind::Break => {
                self.frame.broken = self.leave(self.frame.broken);
                Ok(())
            }
            StmtKind::Continue => {
                self.frame.continued = self.leave(self.frame.continued);
                Ok(())
            }
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|value| self.eval(value)).transpose()?;
                self.give_back(value.unwrap_or(Value::NOTHING));
                Ok(())
            }
            StmtKind::Print(parts) => self.print(parts),
            StmtKind::Reject(parts) => self.fail(Cause::Rejected, parts),
            StmtKind::FatalError(parts) => self.fail(Cause::Fatal, parts),
        }
    }

    /// The right side is evaluated in full before anything is written.
    fn assign(&mut self, place: &'a Place, op: Option<BinaryOp>, expr: &'a Expr) -> Result<()> {
        let value = self.eval(expr)?;
        self.note_assignment(place.slot, expr);
        let start = self.picks.len();
        let written = self.write(place, op, value, start);
        self.picks.truncate(start);
        written.map_err(|fault| fault.about(&place.name.text))
    }

    fn write(
        &mut self,
        place: &'a Place,
        op: Option<BinaryOp>,
        mut value: Value,
        start: usize,
    ) -> Result<()> {
        // Only the last group may hold a range or an array, so `x[i][j]` is `x[i, j]`.
        place.indices.iter().try_for_each(|indices| self.push_picks(indices))?;
        let (at, picks) = (self.frame.base + place.slot, &self.picks[start..]);
        let (math, target) = (&mut self.math, &mut self.values[at]);
        if let Some(op) = op {
            let whole = picks.is_empty() && !target.is_scalar();
            let old = if whole { target.clone() } else { math.read(target, picks)? };
            value = math.operator(op, old, value)?;
        }
        self.notes[at].written = math.steps;
        let path = if math.path == self.notes[at].path { Scalar::ONE } else { math.path };
        if picks.is_empty() && path == Scalar::ONE {
            expect_fit(target.dims(), &value)?;
            *target = value.retyped(target.ty());
            return Ok(());
        }
        math.write(target, picks, &value, path)
    }

    fn text(&mut self, parts: &'a [Printable]) -> Result<String> {
        let text = |part: &'a Printable| match part {
            Printable::Text(text) => Ok(text.clone()),
            Printable::Value(value) => Ok(self.eval(value)?.to_string()),
        };
        parts.iter().map(text).collect()
    }

    fn print(&mut self, parts: &'a [Printable]) -> Result<()> {
        // An argument may fail, or be a function with effects, so it is evaluated in any case.
        if self.printed.as_ref().is_none_or(|lines| lines.len() >= MAX_PRINTED) {
            self.skipped_print = true;
            return parts.iter().try_for_each(|part| match part {
                Printable::Text(_) => Ok(()),
                Printable::Value(value) => self.eval(value).map(drop),
            });
        }
        let line = self.text(parts)?;
        self.printed.get_or_insert_default().push(line);
        Ok(())
    }

    fn fail(&mut self, cause: Cause, parts: &'a [Printable]) -> Result<()> {
        let message = self.text(parts)?;
        self.math.check(cause, Scalar::ZERO, || Fault::new(cause, message))
    }
}
