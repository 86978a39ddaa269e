//! The types of expressions.

mod calls;
mod operators;

use crate::ast::{BinaryOp, Expr, ExprKind, Index, Name, Slot};
use crate::{Base, Error, Functions, Span, Type};

/// The type of `expr` in a program that has passed [`check`](crate::check), or in the library.
pub fn type_of(
    expr: &Expr,
    variable: &dyn Fn(Slot) -> Type,
    functions: &Functions<'_>,
) -> Option<Type> {
    let variable = &|slot| Typed { ty: variable(slot), is_data: true };
    let typer = Typer { functions, variable, may_call: &|_, _| Ok(()) };
    typer.expr(expr).ok().map(|typed| typed.ty)
}

/// A type, and whether the value may be passed as a `data` argument.
#[derive(Clone, Copy)]
pub(crate) struct Typed {
    pub ty: Type,
    pub is_data: bool,
}

impl Typed {
    /// An int counts as data, whatever it was computed from.
    pub fn new(ty: Type, from_data: bool) -> Self {
        Self { ty, is_data: from_data || ty.base == Base::Int }
    }

    fn from_parts(ty: Type, parts: &[Self]) -> Self {
        Self::new(ty, parts.iter().all(|part| part.is_data))
    }
}

/// Types expressions at one place in a program.
pub(crate) struct Typer<'a> {
    pub functions: &'a Functions<'a>,
    pub variable: &'a dyn Fn(Slot) -> Typed,
    /// Refuses the functions, `target` among them, that may not be called at this place.
    pub may_call: &'a dyn Fn(&str, Span) -> Result<(), Error>,
}

impl Typer<'_> {
    pub fn expr(&self, expr: &Expr) -> Result<Typed, Error> {
        let invalid = |message: String| Error::invalid(expr.span, message);
        match &expr.kind {
            ExprKind::Int(_) => Ok(Typed::new(Type::INT, true)),
            ExprKind::Real(_) => Ok(Typed::new(Type::REAL, true)),
            ExprKind::Variable(slot) => Ok((self.variable)(*slot)),
            ExprKind::FunctionName(name) => Err(invalid(format!("`{name}` is not a value"))),
            ExprKind::Target => {
                (self.may_call)("target", expr.span)?;
                Ok(Typed::new(Type::REAL, false))
            }
            ExprKind::Call(call) => {
                let Name { text, .. } = &call.name;
                self.call(call)?.ok_or_else(|| invalid(format!("`{text}` returns no value")))
            }
            ExprKind::Unary(op, operand) => {
                let Typed { ty, is_data } = self.expr(operand)?;
                let result = operators::unary_type(*op, ty).map(|ty| Typed::new(ty, is_data));
                result.ok_or_else(|| invalid(format!("`{op}` cannot be applied to `{ty}`")))
            }
            ExprKind::Binary(first, rest) => {
                rest.iter().try_fold(self.expr(first)?, |left, (op, right)| {
                    operation(*op, left, self.expr(right)?, first.span.to(right.span))
                })
            }
            ExprKind::Conditional(parts) => {
                self.condition(&parts[0])?;
                self.common(&parts[1..], "both results of `?:`")
            }
            ExprKind::Index(inner, indices) => self.indexed(self.expr(inner)?, indices, expr.span),
            ExprKind::Array(elements) => {
                let Typed { ty, is_data } = self.common(elements, "an array's elements")?;
                let dims = Type::check_dims(ty.dims + 1, expr.span)?;
                Ok(Typed::new(Type::new(ty.base, dims), is_data))
            }
            ExprKind::Row(elements) => {
                let Typed { ty, is_data } = self.common(elements, "the elements of `[...]`")?;
                match ty {
                    Type::INT | Type::REAL => Ok(Typed::new(Type::ROW_VECTOR, is_data)),
                    Type::ROW_VECTOR => Ok(Typed::new(Type::MATRIX, is_data)),
                    _ => Err(invalid(format!("`[...]` holds scalars or row vectors, not `{ty}`"))
                        .with_hint("transpose a vector with `'`, or make an array with `{...}`")),
                }
            }
        }
    }

    /// Demands that `expr`, which is `role`, can be assigned to `wanted`.
    pub fn expect(&self, expr: &Expr, wanted: Type, role: &str) -> Result<(), Error> {
        assignable(self.expr(expr)?.ty, wanted, role, expr.span)
    }

    pub fn condition(&self, expr: &Expr) -> Result<(), Error> {
        let ty = self.expr(expr)?.ty;
        assignable(ty, Type::INT, "a condition", expr.span)
            .map_err(|error| error.with_hint("compare a scalar with something, as in `x != 0`"))
    }

    pub fn indexed(&self, inner: Typed, indices: &[Index], span: Span) -> Result<Typed, Error> {
        let keeps: Vec<bool> =
            indices.iter().map(|index| self.keeps_dimension(index)).collect::<Result<_, _>>()?;
        let Typed { ty, is_data } = inner;
        let result = operators::indexed_type(ty, &keeps).ok_or_else(|| {
            let (found, most) = (keeps.len(), ty.rank());
            Error::invalid(span, format!("too many indices: `{ty}` takes {most}, not {found}"))
        })?;
        Ok(Typed::new(result, is_data))
    }

    pub fn keeps_dimension(&self, index: &Index) -> Result<bool, Error> {
        match index {
            Index::At(at) => match self.expr(at)?.ty {
                Type { base: Base::Int, dims: 1 } => Ok(true),
                ty => assignable(ty, Type::INT, "an index", at.span).map(|()| false),
            },
            Index::Range(from, to) => {
                for end in from.iter().chain(to) {
                    self.expect(end, Type::INT, "the end of a range")?;
                }
                Ok(true)
            }
        }
    }

    /// The type to which all of `exprs` promote; `int` if there are none.
    fn common(&self, exprs: &[Expr], what: &str) -> Result<Typed, Error> {
        let Some((first, rest)) = exprs.split_first() else {
            return Ok(Typed::new(Type::INT, true));
        };
        rest.iter().try_fold(self.expr(first)?, |so_far, expr| {
            let next = self.expr(expr)?;
            let ty = so_far.ty.common(next.ty).ok_or_else(|| {
                let (this, earlier) = (next.ty, so_far.ty);
                let message =
                    format!("{what} must have one type, but `{this}` follows `{earlier}`");
                Error::invalid(expr.span, message)
            })?;
            Ok(Typed::from_parts(ty, &[so_far, next]))
        })
    }
}

/// The type of `left op right`.
pub(crate) fn operation(
    op: BinaryOp,
    left: Typed,
    right: Typed,
    span: Span,
) -> Result<Typed, Error> {
    let (a, b) = (left.ty, right.ty);
    let ty = operators::binary_type(op, a, b).ok_or_else(|| {
        Error::invalid(span, format!("`{op}` cannot be applied to `{a}` and `{b}`"))
            .with_hint(operators::binary_hint(op, a, b))
    })?;
    Ok(Typed::from_parts(ty, &[left, right]))
}

/// Demands that a value of type `found`, which is `role`, can be assigned to `wanted`.
pub(crate) fn assignable(found: Type, wanted: Type, role: &str, span: Span) -> Result<(), Error> {
    if wanted.accepts(found) {
        return Ok(());
    }
    let error = Error::invalid(span, format!("{role} must be `{wanted}`, but this is `{found}`"));
    Err(match (wanted, found) {
        (Type::VECTOR, Type::ROW_VECTOR) | (Type::ROW_VECTOR, Type::VECTOR) => {
            error.with_hint("transpose it with `'`")
        }
        _ if wanted.promoted() == found => error
            .with_hint("a real never becomes an int by itself: declare an int, or use `to_int`"),
        _ if wanted.is_matrix_like() && found.is_scalar() => {
            error.with_hint(format!("repeat a scalar with `rep_{wanted}`"))
        }
        _ if wanted.is_matrix_like() && found.rank() == wanted.rank() => {
            error.with_hint(format!("convert it with `to_{wanted}`"))
        }
        _ => error,
    })
}
