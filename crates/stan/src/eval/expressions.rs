//! Expressions.

use manychain_stan_syntax::ast::{BinaryOp, Expr, ExprKind, Index, Slot};
use manychain_stan_syntax::{Base, Functions, Type, type_of};

use super::Evaluator;
use crate::fault::{Cause, Fault, Result};
use crate::index::Pick;
use crate::value::{Scalar, Value};

/// What is being indexed. A variable is read in place.
enum Indexed {
    Variable(Slot),
    Computed(Value),
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn eval(&mut self, expr: &'a Expr) -> Result<Value> {
        match expr.kind {
            ExprKind::Int(value) => Ok(Value::Int(f64::from(value).into())),
            ExprKind::Real(value) => Ok(Value::Real(value.into())),
            ExprKind::Variable(slot) => Ok(match self.variable(slot) {
                &Value::Int(value) => Value::Int(self.math.on_path(value)),
                value => value.clone(),
            }),
            _ => self.compound(expr).map_err(|fault| fault.at(expr.span)),
        }
    }

    fn compound(&mut self, expr: &'a Expr) -> Result<Value> {
        self.math.steps += 2;
        match &expr.kind {
            ExprKind::Binary(first, rest) => self.operations(first, rest),
            ExprKind::Index(..) => {
                let start = self.picks.len();
                let value = self.gather_picks(expr, start).and_then(|base| self.read(&base, start));
                self.picks.truncate(start);
                value.map_err(|fault| fault.about("this"))
            }
            ExprKind::Call(call) => self.call(call),
            ExprKind::Unary(op, operand) => {
                let operand = self.eval(operand)?;
                self.math.unary_operator(*op, operand)
            }
            ExprKind::Conditional(parts) => self.conditional(expr, parts),
            ExprKind::Array(items) => self.literal(items, false),
            ExprKind::Row(items) => self.literal(items, true),
            ExprKind::Target => {
                let latest = self.math.sum(&self.terms[self.summed.0..]);
                let total = self.math.add(self.summed.1, latest);
                self.summed = (self.terms.len(), total);
                Ok(Value::Real(total))
            }
            // Only calls that look at the name themselves take one.
            ExprKind::FunctionName(_) => Ok(Value::NOTHING),
            ExprKind::Int(_) | ExprKind::Real(_) | ExprKind::Variable(_) => self.eval(expr),
        }
    }

    pub(super) fn operations(
        &mut self,
        first: &'a Expr,
        rest: &'a [(BinaryOp, Expr)],
    ) -> Result<Value> {
        let mut left = self.eval(first)?;
        for (op, right) in rest {
            let right = match op {
                BinaryOp::And => self.eval_where(left.single(), right)?,
                BinaryOp::Or => {
                    let undecided = self.math.not(left.single());
                    self.eval_where(undecided, right)?
                }
                _ => Some(self.eval(right)?),
            };
            self.math.steps += 1;
            left = self.math.operator(*op, left, right.unwrap_or(Value::NOTHING))?;
        }
        Ok(left)
    }

    /// Evaluates `expr` on the lanes where `condition` holds. Gives nothing if there are none, or if
    /// all of them are rejected.
    fn eval_where(&mut self, condition: Scalar, expr: &'a Expr) -> Result<Option<Value>> {
        if let Some(holds) = condition.known() {
            return (holds != 0.0).then(|| self.eval(expr)).transpose();
        }
        let path = self.math.path;
        self.math.path = self.math.narrow(path, condition);
        let value = self.eval(expr).map_err(|fault| fault.on(condition));
        self.math.path = path;
        match value {
            Err(fault) if fault.cause() == Cause::DeadPath => Ok(None),
            value => value.map(Some),
        }
    }

    fn conditional(&mut self, whole: &'a Expr, parts: &'a [Expr; 3]) -> Result<Value> {
        let condition = self.eval(&parts[0])?.single();
        let opposite = self.math.not(condition);
        let arms = (self.eval_where(condition, &parts[1])?, self.eval_where(opposite, &parts[2])?);
        let value = match arms {
            (Some(then), Some(otherwise)) => self.math.blend_values(condition, &then, otherwise)?,
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) => return Err(Fault::dead_path()),
        };
        Ok(if value.is_int() && !self.is_int(whole) {
            let promoted = value.ty().promoted();
            value.retyped(promoted)
        } else {
            value
        })
    }

    /// Whether an expression's type is `int`, or an array of them.
    pub(super) fn is_int(&mut self, expr: &Expr) -> bool {
        let Self { types, values, frame, functions, .. } = self;
        let ty = types.entry(std::ptr::from_ref(expr).addr()).or_insert_with(|| {
            let library = Functions::default();
            let functions = if frame.in_library() { &library } else { &*functions };
            type_of(expr, &|slot| values[frame.base + slot].ty(), functions)
        });
        ty.is_some_and(|ty| ty.base == Base::Int)
    }

    /// `{a, b}` or, if `is_row`, `[a, b]`.
    fn literal(&mut self, items: &'a [Expr], is_row: bool) -> Result<Value> {
        let items = items.iter().map(|item| self.eval(item)).collect::<Result<Vec<_>>>()?;
        let real = items.iter().find(|item| !item.is_int());
        let array = Value::array(real.or(items.first()).map_or(Type::REAL, Value::ty), &items)?;
        self.math.spend_in_bulk(array.elements().len())?;
        Ok(match (is_row, array.dims().len()) {
            (false, _) => array,
            (true, 1) => array.retyped(Type::ROW_VECTOR),
            (true, _) => array.retyped(Type::MATRIX),
        })
    }

    /// Pushes the indices of `x[i][j]` as if it were `x[i, j]`, so that `x[i]` is never copied.
    fn gather_picks(&mut self, expr: &'a Expr, start: usize) -> Result<Indexed> {
        let (inner, indices) = match &expr.kind {
            ExprKind::Index(inner, indices) => (inner, indices),
            &ExprKind::Variable(slot) => return Ok(Indexed::Variable(slot)),
            _ => return self.eval(expr).map(Indexed::Computed),
        };
        let mut base = self.gather_picks(inner, start)?;
        if !all_single(&self.picks[start..]) {
            base = Indexed::Computed(self.read(&base, start)?);
            self.picks.truncate(start);
        }
        self.push_picks(indices)?;
        Ok(base)
    }

    #[inline]
    fn read(&mut self, base: &Indexed, start: usize) -> Result<Value> {
        let value = match base {
            Indexed::Variable(slot) => &self.values[self.frame.base + slot],
            Indexed::Computed(value) => value,
        };
        self.math.read(value, &self.picks[start..])
    }

    #[inline]
    pub(super) fn push_picks(&mut self, indices: &'a [Index]) -> Result<()> {
        for index in indices {
            let pick = match index {
                Index::At(at) => match self.eval(at)? {
                    Value::Int(index) => Pick::One(index),
                    several => Pick::Many(several),
                },
                Index::Range(from, to) => {
                    let mut end = |end: &'a Option<Expr>| {
                        end.as_ref().map(|end| self.fixed(end, "the end of a range")).transpose()
                    };
                    Pick::Range(end(from)?.unwrap_or(1), end(to)?)
                }
            };
            self.picks.push(pick);
        }
        Ok(())
    }

    /// An `int` that no parameter may enter; `what` describes it.
    pub(super) fn fixed(&mut self, expr: &'a Expr, what: &str) -> Result<i64> {
        let value = self.eval(expr)?.single();
        Value::Int(self.math.in_case(value)).fixed(what).map_err(|fault| fault.at(expr.span))
    }
}

fn all_single(picks: &[Pick]) -> bool {
    picks.iter().all(|pick| matches!(pick, Pick::One(_)))
}
