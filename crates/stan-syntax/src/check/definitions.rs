//! The rules for defining functions.

use crate::ast::{Expr, ExprKind, Function, Stmt, StmtKind};
use crate::names::{normalised, takes_bar};
use crate::{Base, Error, Functions, Type};

/// Each call tries every overload of its name.
const MAX_OVERLOADS: usize = 64;

pub(super) fn check_signature(function: &Function, functions: &Functions<'_>) -> Result<(), Error> {
    let (name, span) = (function.name.text.as_str(), function.name.span);
    let invalid = |what: &str| Error::invalid(span, format!("`{name}` {what}"));
    if functions.own(name).nth(MAX_OVERLOADS).is_some() {
        return Err(Error::limit(span, format!("`{name}` has over {MAX_OVERLOADS} overloads")));
    }
    let types = |f: &Function| f.arguments.iter().map(|argument| argument.ty).collect::<Vec<_>>();
    let own_types = types(function);
    let same =
        |other: &&Function| other.arguments.len() == own_types.len() && types(other) == own_types;
    match functions.own(name).find(same) {
        None => return Err(invalid("is declared but never defined").with_hint("give it a body")),
        Some(first) if function.body.is_some() && !std::ptr::eq(first, function) => {
            return Err(invalid("is already defined for these argument types"));
        }
        Some(first) if first.returns != function.returns => {
            return Err(invalid("is declared with one return type and defined with another"));
        }
        Some(_) => {}
    }
    if normalised(name) != name {
        let hint = format!("define `{}`, and this comes with it", normalised(name));
        return Err(invalid("cannot be defined").with_hint(hint));
    }
    if takes_bar(name) && !name.ends_with("_cdf") && function.returns != Some(Type::REAL) {
        return Err(invalid("must return `real`"));
    }
    let is_discrete = own_types.first().map(|outcome| outcome.base == Base::Int);
    if name.ends_with("_lpdf") && is_discrete != Some(false) {
        return Err(invalid("must take a real outcome first").with_hint("for ints, use `_lpmf`"));
    }
    if name.ends_with("_lpmf") && is_discrete != Some(true) {
        return Err(invalid("must take an int outcome first").with_hint("for reals, use `_lpdf`"));
    }
    Ok(())
}

pub(super) fn check_returns(function: &Function, body: &[Stmt]) -> Result<(), Error> {
    if function.returns.is_none() || exit_of_all(body) == Exit::Always {
        return Ok(());
    }
    let message = format!("`{}` can reach its end without returning", function.name.text);
    Err(Error::invalid(function.name.span, message)
        .with_hint("end every path with `return` or `reject`"))
}

/// How a statement ends, in order of precedence among the arms of a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    /// It leaves the function.
    Always,
    /// It may pass on to the next statement.
    Sometimes,
    /// It may break out of the loop around it.
    Breaks,
}

fn exit_of_all(statements: &[Stmt]) -> Exit {
    statements.iter().map(exit_of).find(|&exit| exit != Exit::Sometimes).unwrap_or(Exit::Sometimes)
}

fn exit_of(statement: &Stmt) -> Exit {
    match &statement.kind {
        StmtKind::Return(_) | StmtKind::Reject(_) | StmtKind::FatalError(_) => Exit::Always,
        StmtKind::Break => Exit::Breaks,
        StmtKind::Block(statements) => exit_of_all(statements),
        StmtKind::If { arms, otherwise } => {
            let last = otherwise.as_deref().map_or(Exit::Sometimes, exit_of);
            arms.iter().map(|(_, arm)| exit_of(arm)).fold(last, Ord::max)
        }
        StmtKind::While { condition: Expr { kind: ExprKind::Int(1..), .. }, body } => {
            if exit_of(body) == Exit::Breaks { Exit::Sometimes } else { Exit::Always }
        }
        StmtKind::While { body, .. }
        | StmtKind::For { body, .. }
        | StmtKind::ForEach { body, .. } => exit_of(body).min(Exit::Sometimes),
        _ => Exit::Sometimes,
    }
}
