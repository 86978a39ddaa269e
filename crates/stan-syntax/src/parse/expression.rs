//! Expressions, by precedence climbing.

use super::lexer::Class;
use super::{Parser, is_reserved};
use crate::Error;
use crate::ast::{BinaryOp, Call, Expr, ExprKind, Index, Name, UnaryOp};
use crate::names::{self, takes_bar};

const ADDITIVE: u8 = 5;
/// Prefix operators bind more tightly than every infix one but the powers.
const POWER: u8 = 8;

fn precedence(op: BinaryOp) -> u8 {
    use BinaryOp::*;
    match op {
        Or => 1,
        And => 2,
        Equal | NotEqual => 3,
        Less | LessOrEqual | Greater | GreaterOrEqual => 4,
        Add | Subtract => ADDITIVE,
        Multiply | Divide | Modulo | ElementMultiply | ElementDivide => 6,
        IntDivide | LeftDivide => 7,
        Power | ElementPower => POWER,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr, Error> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::expression)?;
        let span = self.since(condition.span);
        Ok(Expr { kind: ExprKind::Conditional(Box::new([condition, then, otherwise])), span })
    }

    /// An expression without comparisons, so that `>` can close a constraint.
    pub(super) fn arithmetic(&mut self) -> Result<Expr, Error> {
        self.binary(ADDITIVE)
    }

    /// An expression, or nothing if one of `ends` is next.
    pub(super) fn expression_unless(&mut self, ends: &[&str]) -> Result<Option<Expr>, Error> {
        (!ends.contains(&self.peek().text)).then(|| self.expression()).transpose()
    }

    /// A run of operators of at least the precedence `lowest`.
    fn binary(&mut self, lowest: u8) -> Result<Expr, Error> {
        self.nested(|parser| {
            let first = parser.prefixed()?;
            let mut rest = Vec::new();
            while let Some(op) =
                parser.peek().text.parse().ok().filter(|&op| precedence(op) >= lowest)
            {
                parser.next();
                // Powers associate to the right, so their right side may hold another.
                rest.push((op, parser.binary(POWER.min(precedence(op) + 1))?));
            }
            if rest.is_empty() {
                return Ok(first);
            }
            let span = parser.since(first.span);
            Ok(Expr { kind: ExprKind::Binary(Box::new(first), rest), span })
        })
    }

    fn prefixed(&mut self) -> Result<Expr, Error> {
        let op = match self.peek().text {
            "-" => UnaryOp::Minus,
            "+" => UnaryOp::Plus,
            "!" => UnaryOp::Not,
            _ => return self.postfixed(),
        };
        let start = self.next().span;
        let operand = Box::new(self.binary(POWER)?);
        Ok(Expr { kind: ExprKind::Unary(op, operand), span: self.since(start) })
    }

    fn postfixed(&mut self) -> Result<Expr, Error> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let mut expr = self.primary()?;
        loop {
            let (start, wrapped) = (expr.span, self.deepest + 1);
            let kind = if self.eat("'") {
                ExprKind::Unary(UnaryOp::Transpose, Box::new(expr))
            } else if self.eat("[") {
                ExprKind::Index(Box::new(expr), self.list("]", Self::index)?)
            } else if self.peek().text.starts_with('.') && self.peek().class == Class::Real {
                // `.1` picks from a tuple, which only a call can have made here.
                let ExprKind::Call(call) = &expr.kind else { break };
                let Some(feature) = names::unsupported(&call.name.text) else { break };
                return Err(Error::unsupported(call.name.span, feature));
            } else {
                break;
            };
            self.reach(wrapped)?;
            expr = Expr { kind, span: self.since(start) };
        }
        self.deepest = self.deepest.max(outer);
        Ok(expr)
    }

    fn index(&mut self) -> Result<Index, Error> {
        let from = self.expression_unless(&[":", ",", "]"])?;
        if self.eat(":") {
            return Ok(Index::Range(from, self.expression_unless(&[",", "]"])?));
        }
        Ok(from.map_or(Index::Range(None, None), Index::At))
    }

    fn primary(&mut self) -> Result<Expr, Error> {
        let token = self.peek();
        let kind = match token.class {
            Class::Int | Class::Real => self.number()?,
            Class::Word if self.peek_second() == "(" => self.call()?,
            Class::Word if token.text == "target" => {
                let error = Error::invalid(token.span, "`target` is not a variable");
                return Err(error.with_hint("write `target += ...;` to add, `target()` to read"));
            }
            Class::Word if !self.scope.contains(token.text) && is_keyword(token.text) => {
                return Err(self.expected("an expression"));
            }
            Class::Word => {
                let name = self.word();
                ExprKind::Variable(self.scope.find(&name)?)
            }
            _ if self.eat("{") => ExprKind::Array(self.list("}", Self::expression)?),
            _ if self.eat("[") => ExprKind::Row(self.optional_list("]", Self::expression)?),
            _ if self.eat("(") => {
                let inner = self.expression()?;
                if self.sees(",") {
                    return Err(Error::unsupported(self.since(token.span), "tuples"));
                }
                self.expect(")")?;
                inner.kind
            }
            _ => return Err(self.expected("an expression")),
        };
        Ok(Expr { kind, span: self.since(token.span) })
    }

    fn number(&mut self) -> Result<ExprKind, Error> {
        let token = self.next();
        let digits = token.text.replace('_', "");
        if token.class == Class::Real {
            let value = digits.parse().map_err(|_| Error::invalid(token.span, "malformed number"));
            return value.map(ExprKind::Real);
        }
        digits.parse().map(ExprKind::Int).map_err(|_| {
            Error::invalid(token.span, format!("an int can be at most {}", i32::MAX))
                .with_hint("add `.0` to make it a real")
        })
    }

    fn call(&mut self) -> Result<ExprKind, Error> {
        let name = self.word();
        self.next();
        if name.text == "target" {
            self.expect(")")?;
            return Ok(ExprKind::Target);
        }
        if let Some(feature) = names::solver(&name.text)
            && !self.functions.contains(&name.text)
        {
            return Err(Error::unsupported(name.span, format!("{feature} (`{}`)", name.text)));
        }
        let mut arguments = Vec::new();
        if !self.eat(")") {
            arguments.push(self.first_argument(&name)?);
            if self.separator(&name)? {
                arguments.append(&mut self.optional_list(")", Self::expression)?);
            } else {
                self.expect(")")?;
            }
        }
        Ok(self.applied(name, arguments))
    }

    /// A call, or the operation if `name` is an operator's, as in `add(a, b)`.
    fn applied(&self, name: Name, mut arguments: Vec<Expr>) -> ExprKind {
        let is_own = self.functions.contains(&name.text);
        match (names::prefix(&name.text), names::infix(&name.text), arguments.len()) {
            (Some(op), _, 1) if !is_own => ExprKind::Unary(op, Box::new(arguments.remove(0))),
            (_, Some(op), 2) if !is_own => {
                let right = arguments.remove(1);
                ExprKind::Binary(Box::new(arguments.remove(0)), vec![(op, right)])
            }
            _ => ExprKind::Call(Box::new(Call { name, arguments })),
        }
    }

    fn first_argument(&mut self, callee: &Name) -> Result<Expr, Error> {
        if names::takes_function(&callee.text) && self.peek().class == Class::Word {
            let Name { text, span } = self.word();
            return Ok(Expr { kind: ExprKind::FunctionName(text), span });
        }
        self.expression()
    }

    /// Eats the `|` or `,` after a first argument, and says whether there was one.
    fn separator(&mut self, callee: &Name) -> Result<bool, Error> {
        let (name, span) = (&callee.text, self.peek().span);
        match (self.peek().text, takes_bar(name)) {
            (",", true) => {
                Err(Error::invalid(span, format!("`{name}` needs `|` after the outcome"))
                    .with_hint(format!("write `{name}(y | ...)`")))
            }
            ("|", false) => Err(Error::invalid(span, format!("`{name}` takes no `|`")).with_hint(
                "`|` is for names that end in _lpdf, _lpmf, _lupdf, _lupmf, _cdf, _lcdf or _lccdf",
            )),
            (",", false) if self.peek_second() == ")" => {
                self.next();
                Err(self.expected("an expression"))
            }
            _ => Ok(self.eat(",") || self.eat("|")),
        }
    }
}

/// `true` and `false` are reserved too, but get a better hint as undeclared variables.
fn is_keyword(word: &str) -> bool {
    is_reserved(word) && !matches!(word, "true" | "false")
}
