//! The rules for declarations and statements.

use super::{Checker, Role, Site, Variable};
use crate::ast::{
    BinaryOp, Call, Constraint, Declaration, Expr, Name, Place, Printable, Slot, Stmt, StmtKind,
    Truncation,
};
use crate::typing::{Typed, Typer, assignable, operation};
use crate::{Base, Error, Span, Type, names};
use std::cell::Cell;

impl Checker<'_> {
    /// Runs `check` with a typer for the current place.
    fn typing<T>(&self, check: impl FnOnce(&Typer<'_>) -> Result<T, Error>) -> Result<T, Error> {
        check(&Typer {
            functions: self.functions,
            variable: &|slot| self.read(slot),
            may_call: &|name, span| self.site.may_call(name, span),
        })
    }

    fn type_of(&self, expr: &Expr) -> Result<Type, Error> {
        self.typing(|typer| typer.expr(expr)).map(|typed| typed.ty)
    }

    fn read(&self, slot: Slot) -> Typed {
        let Variable { ty, site, role } = self.variables[slot];
        let is_data = site.holds_data()
            || self.site.is(Site::GeneratedQuantities)
            || role == Role::Argument { data_only: true };
        Typed::new(ty, is_data)
    }

    /// A statement that stands directly in a block.
    pub(super) fn outermost(&mut self, statement: &Stmt) -> Result<(), Error> {
        self.statement(statement)?;
        let StmtKind::Declare(declaration) = &statement.kind else { return Ok(()) };
        let is_bounded =
            matches!(declaration.constraint, Constraint::Bounds { lower: Some(_), upper: Some(_) });
        if declaration.ty.base == Base::Int && self.site.is(Site::Parameters) && !is_bounded {
            let message =
                format!("the discrete parameter `{}` needs both bounds", declaration.name.text);
            return Err(Error::invalid(statement.span, message)
                .with_hint("declare its range, as in `int<lower=1, upper=K>`"));
        }
        if self.site.holds_data() || self.site.is(Site::Model) {
            return Ok(());
        }
        let mut sizes = declaration.array_sizes.iter().chain(&declaration.element_sizes);
        sizes.try_for_each(|size| self.check_stored_size(size))
    }

    /// What is stored with each draw has the same size every time.
    fn check_stored_size(&self, size: &Expr) -> Result<(), Error> {
        let varies = Cell::new(false);
        let variable = &|slot: Slot| {
            varies.set(varies.get() || !self.variables[slot].site.holds_data());
            self.read(slot)
        };
        let may_call = &|name: &str, span| Site::Data.may_call(name, span);
        Typer { functions: self.functions, variable, may_call }.expr(size)?;
        if varies.get() {
            return Err(Error::invalid(
                size.span,
                "outside `model` and braces, a size must be data",
            )
            .with_hint("compute it in `transformed data`"));
        }
        Ok(())
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> Result<(), Error> {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Declare(declaration) => self.declaration(declaration),
            StmtKind::Assign { place, op, value } => self.assignment(place, *op, value, span),
            StmtKind::Tilde { call, truncation } => {
                self.site.may_add_to_target("`~`", span)?;
                self.typing(|typer| tilde(typer, call, truncation.as_deref()))
            }
            StmtKind::AddToTarget(value) => {
                self.site.may_add_to_target("`target +=`", span)?;
                self.type_of(value).map(drop)
            }
            StmtKind::AddToJacobian(value) => {
                self.site.may_add_to_jacobian("`jacobian +=`", span)?;
                self.type_of(value).map(drop)
            }
            StmtKind::Call(call) => match self.typing(|typer| typer.call(call))? {
                None => Ok(()),
                Some(_) => Err(Error::invalid(span, "the value of this call is not used")
                    .with_hint("assign it, or add it with `target +=`")),
            },
            StmtKind::If { arms, otherwise } => {
                for (condition, arm) in arms {
                    self.typing(|typer| typer.condition(condition))?;
                    self.statement(arm)?;
                }
                otherwise.iter().try_for_each(|arm| self.statement(arm))
            }
            StmtKind::While { condition, body } => {
                self.typing(|typer| typer.condition(condition))?;
                self.loop_body(body)
            }
            StmtKind::For { slot, from, to, body } => {
                for bound in [from, to] {
                    self.typing(|typer| typer.expect(bound, Type::INT, "a loop's bound"))?;
                }
                self.define(*slot, Type::INT, Role::LoopVariable);
                self.loop_body(body)
            }
            StmtKind::ForEach { slot, container, body } => {
                let element = match self.type_of(container)? {
                    Type { base, dims: dims @ 1.. } => Type::new(base, dims - 1),
                    ty if ty.is_matrix_like() => Type::REAL,
                    ty => {
                        let message = format!("cannot loop over a single `{ty}`");
                        return Err(Error::invalid(container.span, message)
                            .with_hint("write `for (i in 1:N)`"));
                    }
                };
                self.define(*slot, element, Role::LoopVariable);
                self.loop_body(body)
            }
            StmtKind::Block(inner) => inner.iter().try_for_each(|each| self.statement(each)),
            StmtKind::Break | StmtKind::Continue if self.loops == 0 => {
                Err(Error::invalid(span, "`break` and `continue` belong inside a loop"))
            }
            StmtKind::Break | StmtKind::Continue => Ok(()),
            StmtKind::Return(value) => self.returned(value.as_ref(), span),
            StmtKind::Print(parts) | StmtKind::Reject(parts) | StmtKind::FatalError(parts) => {
                parts.iter().try_for_each(|part| match part {
                    Printable::Text(_) => Ok(()),
                    Printable::Value(value) => self.type_of(value).map(drop),
                })
            }
        }
    }

    fn define(&mut self, slot: Slot, ty: Type, role: Role) {
        self.variables[slot] = Variable { ty, site: self.site, role };
    }

    fn loop_body(&mut self, body: &Stmt) -> Result<(), Error> {
        self.loops += 1;
        self.statement(body)?;
        self.loops -= 1;
        Ok(())
    }

    fn declaration(&mut self, declaration: &Declaration) -> Result<(), Error> {
        let Declaration { name, slot, ty, array_sizes, element_sizes, constraint, value } =
            declaration;
        self.typing(|typer| {
            for size in array_sizes.iter().chain(element_sizes) {
                typer.expect(size, Type::INT, "a size")?;
            }
            if let Constraint::Bounds { lower: a, upper: b }
            | Constraint::Affine { offset: a, multiplier: b } = constraint
            {
                for limit in a.iter().chain(b) {
                    check_limit(typer.expr(limit)?.ty, declaration, limit.span)?;
                }
            }
            let role = || format!("the value of `{}`", name.text);
            value.iter().try_for_each(|value| typer.expect(value, *ty, &role()))
        })?;
        self.define(*slot, *ty, Role::Declared);
        Ok(())
    }

    fn assignment(
        &self,
        place: &Place,
        op: Option<BinaryOp>,
        value: &Expr,
        span: Span,
    ) -> Result<(), Error> {
        self.check_writable(place)?;
        self.typing(|typer| {
            let mut left = self.read(place.slot);
            for (position, indices) in place.indices.iter().enumerate() {
                left = typer.indexed(left, indices, span)?;
                let is_last = position + 1 == place.indices.len();
                if !is_last && indices.iter().any(|i| typer.keeps_dimension(i) == Ok(true)) {
                    return Err(Error::invalid(
                        span,
                        "a slice on the left cannot be indexed again",
                    )
                    .with_hint("put all the indices in one pair of brackets"));
                }
            }
            let right = typer.expr(value)?;
            let result = op.map_or(Ok(right), |op| operation(op, left, right, span))?;
            let role = format!("what is assigned to `{}` here", place.name.text);
            assignable(result.ty, left.ty, &role, value.span)
        })
    }

    fn check_writable(&self, place: &Place) -> Result<(), Error> {
        let Variable { site, role, .. } = self.variables[place.slot];
        let reason = match role {
            Role::Declared if site.is(self.site) => return Ok(()),
            Role::Declared => format!("it belongs to `{site}`"),
            Role::LoopVariable => "it is a loop's variable".to_owned(),
            Role::Argument { .. } => "it is an argument".to_owned(),
        };
        let Name { text, span } = &place.name;
        Err(Error::invalid(*span, format!("`{text}` cannot be assigned to: {reason}"))
            .with_hint("copy it to a new variable, and change that"))
    }

    fn returned(&self, value: Option<&Expr>, span: Span) -> Result<(), Error> {
        let Site::Function(function) = self.site else {
            return Err(Error::invalid(span, "`return` belongs inside a function"));
        };
        let name = &function.name.text;
        match (function.returns, value) {
            (None, None) => Ok(()),
            (Some(ty), Some(value)) => {
                self.typing(|typer| typer.expect(value, ty, &format!("the result of `{name}`")))
            }
            (Some(ty), None) => Err(Error::invalid(span, format!("`{name}` must return `{ty}`"))),
            (None, Some(_)) => {
                Err(Error::invalid(span, format!("`{name}` is void, and cannot return a value")))
            }
        }
    }
}

/// A bound, offset or multiplier is a scalar, or has the type of the variable.
fn check_limit(found: Type, declaration: &Declaration, span: Span) -> Result<(), Error> {
    let ty = declaration.ty;
    if ty.base == Base::Int && matches!(declaration.constraint, Constraint::Affine { .. }) {
        return Err(Error::invalid(span, "an int takes no offset or multiplier"));
    }
    if ty.promoted().accepts(found) {
        return Ok(());
    }
    let role = format!("a constraint on `{}`, unless of its own type,", declaration.name.text);
    assignable(found, Type::REAL, &role, span)
}

fn tilde(typer: &Typer<'_>, call: &Call, truncation: Option<&Truncation>) -> Result<(), Error> {
    let mut arguments = typer.arguments(&call.arguments)?;
    let density = &typer.density(&call.name, &arguments)?.function.name.text;
    let Some(Truncation { lower, upper }) = truncation else { return Ok(()) };
    let point = if density.ends_with("_lpmf") { Type::INT } else { Type::REAL };
    if arguments[0].ty.rank() > 1 {
        return Err(Error::invalid(
            call.name.span,
            "only a univariate distribution can be truncated",
        ));
    }
    for bound in lower.iter().chain(upper) {
        typer.expect(bound, point, "a truncation point")?;
    }
    let suffix = match (lower, upper) {
        (None, None) => return Ok(()),
        (_, None) => "_lccdf",
        _ => "_lcdf",
    };
    arguments[0].ty = point;
    let text = format!("{}{suffix}", names::distribution(density).unwrap_or(density));
    let hint = format!("this truncation needs `{text}`");
    let tail = typer.callee(&Name { text, span: call.name.span }, &arguments);
    tail.map(drop).map_err(|error| error.with_hint(hint))
}
