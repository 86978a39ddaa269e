//! A formula's text as a tree of R expressions.

mod deparse;
mod lexer;
mod parser;

pub(crate) use deparse::{deparse_name, deparse_number};
pub(crate) use parser::parse;

/// The two sides of `response ~ predictors`.
pub(crate) struct Formula<'a> {
    pub text: &'a str,
    pub response: Expr,
    pub predictors: Expr,
}

/// An expression and the byte at which it starts. It displays as R deparses it.
#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub at: usize,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Number(f64),
    Logical(bool),
    Text(String),
    Name(String),
    Dot,
    Parenthesised(Box<Expr>),
    Prefix(Operator, Box<Expr>),
    /// Operations applied from left to right. A list, so that a long sum is not a deep tree.
    Chain(Box<Expr>, Vec<Operation>),
    Call(Function, Vec<Expr>),
    /// `base = ...`, the one named argument.
    Base(Box<Expr>),
}

/// An operator, at byte `at`, with its right operand.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub at: usize,
    pub operator: Operator,
    pub operand: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Not,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Plus,
    Minus,
    Times,
    Divide,
    Colon,
    Power,
}

/// Each spelling, longer ones before their prefixes.
const OPERATORS: [(&str, Operator); 17] = [
    ("^", Operator::Power),
    ("**", Operator::Power),
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("||", Operator::Or),
    ("|", Operator::Or),
    ("&", Operator::And),
    ("!", Operator::Not),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("+", Operator::Plus),
    ("-", Operator::Minus),
    ("*", Operator::Times),
    ("/", Operator::Divide),
    (":", Operator::Colon),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Identity,
    Factor,
    AsFactor,
    Offset,
    Scale,
    Log,
    Log2,
    Log10,
    Log1p,
    Exp,
    Sqrt,
    Abs,
    Cbind,
}

const FUNCTIONS: [(&str, Function); 13] = [
    ("I", Function::Identity),
    ("factor", Function::Factor),
    ("as.factor", Function::AsFactor),
    ("offset", Function::Offset),
    ("scale", Function::Scale),
    ("log", Function::Log),
    ("log2", Function::Log2),
    ("log10", Function::Log10),
    ("log1p", Function::Log1p),
    ("exp", Function::Exp),
    ("sqrt", Function::Sqrt),
    ("abs", Function::Abs),
    ("cbind", Function::Cbind),
];

impl Expr {
    /// The column `name`, which the formula's text does not spell out.
    pub(crate) fn column(name: &str) -> Self {
        Self { at: 0, kind: Kind::Name(name.to_owned()) }
    }

    /// The arguments, if this is a call of `function`.
    pub(crate) fn arguments_of(&self, function: Function) -> Option<&[Self]> {
        match &self.kind {
            Kind::Call(called, arguments) if *called == function => Some(arguments),
            _ => None,
        }
    }

    /// This expression and all within it, in reading order.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        let mut parts = Vec::new();
        let mut pending = vec![self];
        while let Some(expr) = pending.pop() {
            parts.push(expr);
            match &expr.kind {
                Kind::Parenthesised(inner) | Kind::Prefix(_, inner) | Kind::Base(inner) => {
                    pending.push(inner);
                }
                Kind::Chain(first, rest) => {
                    pending.extend(rest.iter().rev().map(|operation| &operation.operand));
                    pending.push(first);
                }
                Kind::Call(_, arguments) => pending.extend(arguments.iter().rev()),
                _ => {}
            }
        }
        parts
    }

    /// The columns that this expression reads, each once, in byte order.
    pub(crate) fn columns(&self) -> std::collections::BTreeSet<&str> {
        let names = self.parts().into_iter().filter_map(|part| match &part.kind {
            Kind::Name(name) => Some(name.as_str()),
            _ => None,
        });
        names.collect()
    }
}
