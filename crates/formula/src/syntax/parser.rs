//! Precedence climbing over R's grammar (`?Syntax`).

use std::ops::Range;

use super::lexer::{Token, next_token};
use super::{Expr, FUNCTIONS, Formula, Function, Kind, Operation, Operator};
use crate::error::{FormulaError, Result};
use crate::limits;

const SHAPE: &str = "a formula has the form `response ~ predictors`";
/// The precedence of a leading `+` or `-`: between `:` and `^`.
const SIGN: u8 = 8;

fn precedence(operator: Operator) -> u8 {
    use Operator::*;
    match operator {
        Or => 1,
        And => 2,
        Not => 3,
        Equal | Unequal | Less | AtMost | Greater | AtLeast => 4,
        Plus | Minus => 5,
        Times | Divide => 6,
        Colon => 7,
        Power => 9,
    }
}

/// Parses `response ~ predictors`.
pub(crate) fn parse(text: &str) -> Result<Formula<'_>> {
    if text.len() > limits::FORMULA_BYTES {
        return Err(FormulaError::TooLarge(format!(
            "the formula is longer than {} bytes; write `.` for all other columns",
            limits::FORMULA_BYTES
        )));
    }
    let (token, span) = next_token(text, 0)?;
    let mut parser = Parser { text, token, span, depth: 0 };
    if matches!(parser.token, Token::Mark('~') | Token::End) {
        return Err(parser.error(format!("the response is missing; {SHAPE}")));
    }
    let response = parser.expression(0)?;
    parser.expect(&Token::Mark('~'))?;
    let predictors = parser.expression(0)?;
    parser.expect(&Token::End)?;
    Ok(Formula { text, response, predictors })
}

struct Parser<'a> {
    text: &'a str,
    /// The next token, not yet consumed, and its bytes.
    token: Token,
    span: Range<usize>,
    depth: usize,
}

impl Parser<'_> {
    fn advance(&mut self) -> Result<()> {
        (self.token, self.span) = next_token(self.text, self.span.end)?;
        Ok(())
    }

    fn error(&self, problem: impl Into<String>) -> FormulaError {
        FormulaError::syntax(self.text, self.span.start, problem)
    }

    /// Consumes the token that must follow a complete expression.
    fn expect(&mut self, wanted: &Token) -> Result<()> {
        if self.token == *wanted {
            return self.advance();
        }
        Err(self.error(match (&self.token, wanted) {
            (Token::End | Token::Mark('='), Token::Mark('~')) => format!("`~` is missing; {SHAPE}"),
            (Token::End | Token::Mark('~'), Token::Mark(')')) => "`)` is missing".into(),
            (Token::Mark('~'), _) => format!("there is a second `~`; {SHAPE}"),
            (Token::Mark(')'), _) => "this `)` has no `(`".into(),
            (Token::Mark(','), _) => {
                "unexpected comma; join terms with `+`, and write decimals with a point".into()
            }
            (Token::Mark('='), _) => "unexpected `=`; to compare, write `==` inside I()".into(),
            _ => "an operator such as `+` is missing here; \
                  a name with spaces or punctuation needs back-quotes, as in `my column`"
                .into(),
        }))
    }

    /// The longest expression whose operators bind at least as tightly as `weakest`.
    fn expression(&mut self, weakest: u8) -> Result<Expr> {
        if self.depth == limits::NESTING {
            return Err(self.error(format!(
                "the formula is nested more than {} deep; compute this part as a column",
                limits::NESTING
            )));
        }
        self.depth += 1;
        let first = self.operand()?;
        let mut rest = Vec::new();
        while let Token::Operator(operator) = self.token
            && operator != Operator::Not
            && precedence(operator) >= weakest
        {
            let compares = |operator| precedence(operator) == precedence(Operator::Equal);
            if compares(operator) && rest.last().is_some_and(|o: &Operation| compares(o.operator)) {
                return Err(self.error("comparisons do not chain; write I(0 < x & x < 1)"));
            }
            let at = self.span.start;
            self.advance()?;
            // Only `^` groups from the right.
            let tighter = precedence(operator) + u8::from(operator != Operator::Power);
            rest.push(Operation { at, operator, operand: self.expression(tighter)? });
        }
        self.depth -= 1;
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Expr { at: first.at, kind: Kind::Chain(Box::new(first), rest) })
    }

    fn operand(&mut self) -> Result<Expr> {
        let (token, at) = (self.token.clone(), self.span.start);
        self.advance()?;
        let kind = match token {
            Token::Number(number) => Kind::Number(number),
            Token::Logical(truth) => Kind::Logical(truth),
            Token::Text(text) => Kind::Text(text),
            Token::Name(name) if self.token == Token::Mark('(') => self.call(&name, at)?,
            Token::Name(name) => Kind::Name(name),
            Token::Mark('.') => Kind::Dot,
            Token::Mark('(') => {
                let inner = self.expression(0)?;
                self.expect(&Token::Mark(')'))?;
                Kind::Parenthesised(Box::new(inner))
            }
            Token::Operator(operator @ (Operator::Plus | Operator::Minus)) => {
                Kind::Prefix(operator, Box::new(self.expression(SIGN)?))
            }
            Token::Operator(operator @ Operator::Not) => {
                Kind::Prefix(operator, Box::new(self.expression(precedence(operator))?))
            }
            Token::End => {
                let problem = "the formula ends too soon; add a term, or 1 for the intercept alone";
                return Err(FormulaError::syntax(self.text, at, problem));
            }
            _ => return Err(FormulaError::syntax(self.text, at, "a term is missing here")),
        };
        Ok(Expr { at, kind })
    }

    fn call(&mut self, name: &str, at: usize) -> Result<Kind> {
        let Some(&(_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            return Err(FormulaError::syntax(self.text, at, unsupported(name)));
        };
        let mut arguments = Vec::new();
        while arguments.is_empty() || self.token == Token::Mark(',') {
            self.advance()?;
            let mut argument = self.expression(0)?;
            if let (Token::Mark('='), Kind::Name(key)) = (&self.token, &argument.kind) {
                if (function, key.as_str(), arguments.len()) != (Function::Log, "base", 1) {
                    return Err(self.error(format!(
                        "{name}() does not support the argument `{key}`; to compare, write `==`"
                    )));
                }
                self.advance()?;
                argument.kind = Kind::Base(Box::new(self.expression(0)?));
            }
            arguments.push(argument);
        }
        self.expect(&Token::Mark(')'))?;
        let (allowed, usage) = match function {
            Function::Cbind => (2..=2, "two arguments: cbind(successes, failures)"),
            Function::Log => (1..=2, "a value and, if wanted, a base"),
            _ => (1..=1, "one argument"),
        };
        if !allowed.contains(&arguments.len()) {
            return Err(FormulaError::syntax(self.text, at, format!("{name}() takes {usage}")));
        }
        Ok(Kind::Call(function, arguments))
    }
}

fn unsupported(name: &str) -> String {
    let remedy = match name {
        "poly" => "write the powers out, as in x + I(x^2)".to_owned(),
        "s" | "te" | "ti" | "bs" | "ns" => "add the spline's basis to the data as columns".into(),
        "C" | "c" | "as.character" => "for categories write factor(x)".into(),
        "relevel" => "the baseline is the first level in sorted order; rename it to choose".into(),
        "ln" | "np.log" => "the natural logarithm is log()".into(),
        _ => format!(
            "the functions are {}; compute anything else as a column, \
             and put a name that holds parentheses in back-quotes",
            FUNCTIONS.map(|(known, _)| known).join(", ")
        ),
    };
    format!("{name}() is not supported; {remedy}")
}
