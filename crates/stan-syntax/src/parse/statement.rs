//! Statements.

use super::declaration::Level;
use super::lexer::Class;
use super::{Parser, type_words};
use crate::ast::{
    BinaryOp, Call, Expr, ExprKind, Name, Place, Printable, Stmt, StmtKind, Truncation,
};
use crate::{Error, Span};

impl Parser<'_> {
    /// `{ ... }`. Only local variables go out of sight at the end.
    pub(super) fn braces(&mut self, level: Level) -> Result<Vec<Stmt>, Error> {
        let (open, mark) = (self.peek().span, self.scope.open());
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            let next_block = matches!(self.peek().text, "transformed" | "generated")
                || matches!(self.peek().text, "parameters" | "model") && self.peek_second() == "{";
            if self.peek().class == Class::End || next_block {
                return Err(Error::invalid(open, "this `{` is never closed").with_hint("add a `}`"));
            }
            if !self.eat(";") {
                self.declaration_or_statement(level, &mut statements)?;
            }
        }
        if level == Level::Local {
            self.scope.close(mark);
        }
        Ok(statements)
    }

    /// The body of a loop or branch.
    fn body(&mut self) -> Result<Stmt, Error> {
        let (start, mark) = (self.peek().span, self.scope.open());
        if !self.sees_declaration()? {
            return self.statement();
        }
        let mut statements = Vec::new();
        self.declarations(Level::Local, &mut statements)?;
        self.scope.close(mark);
        Ok(Stmt { kind: StmtKind::Block(statements), span: self.since(start) })
    }

    fn declaration_or_statement(&mut self, level: Level, out: &mut Vec<Stmt>) -> Result<(), Error> {
        if self.sees_declaration()? {
            return self.declarations(level, out);
        }
        if level == Level::Input {
            return Err(self
                .expected("a declaration")
                .with_hint("this block only declares variables, as in `real<lower=0> sigma;`")
                .with_nearest(self.peek().text, type_words()));
        }
        out.push(self.statement()?);
        Ok(())
    }

    fn statement(&mut self) -> Result<Stmt, Error> {
        let start = self.peek().span;
        let kind = self.nested(|parser| match parser.peek().text {
            "{" if !parser.sees_array_outcome() => parser.braces(Level::Local).map(StmtKind::Block),
            "if" => parser.branches(),
            "for" => parser.for_loop(),
            "while" => {
                parser.next();
                let condition = parser.condition()?;
                Ok(StmtKind::While { condition, body: Box::new(parser.body()?) })
            }
            "profile" => parser.profile(),
            _ => {
                let kind = parser.simple_statement()?;
                parser.expect(";")?;
                Ok(kind)
            }
        })?;
        Ok(Stmt { kind, span: self.since(start) })
    }

    /// Whether the `{` ahead opens an array, as in `{a, b} ~ normal(0, 1);`, and not a block:
    /// every statement holds a `;` or an empty pair of braces, and no expression does.
    fn sees_array_outcome(&self) -> bool {
        let mut open = 0_usize;
        for pair in self.tokens[self.at..].windows(2) {
            match (pair[0].text, pair[1].text) {
                (";", _) | ("{", "}") => return false,
                ("{", _) => open += 1,
                ("}", _) if open == 1 => return true,
                ("}", _) => open -= 1,
                _ => {}
            }
        }
        false
    }

    fn condition(&mut self) -> Result<Expr, Error> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn branches(&mut self) -> Result<StmtKind, Error> {
        let mut arms = Vec::new();
        while self.eat("if") {
            arms.push((self.condition()?, self.body()?));
            if !self.eat("else") {
                return Ok(StmtKind::If { arms, otherwise: None });
            }
        }
        Ok(StmtKind::If { arms, otherwise: Some(Box::new(self.body()?)) })
    }

    fn for_loop(&mut self) -> Result<StmtKind, Error> {
        self.next();
        self.expect("(")?;
        let name = self.new_name()?;
        self.expect("in").map_err(|error| error.with_hint("write `for (i in 1:N)`"))?;
        let from = self.expression()?;
        let to = self.eat(":").then(|| self.expression()).transpose()?;
        self.expect(")")?;
        let mark = self.scope.open();
        let slot = self.scope.declare(&name)?;
        let body = Box::new(self.body()?);
        self.scope.close(mark);
        Ok(match to {
            Some(to) => StmtKind::For { slot, from, to, body },
            None => StmtKind::ForEach { slot, container: from, body },
        })
    }

    fn profile(&mut self) -> Result<StmtKind, Error> {
        self.next();
        self.expect("(")?;
        if self.peek().class != Class::Text {
            return Err(self.expected("the profile's name in quotes"));
        }
        self.next();
        self.expect(")")?;
        self.braces(Level::Local).map(StmtKind::Block)
    }

    /// A statement up to its `;`.
    fn simple_statement(&mut self) -> Result<StmtKind, Error> {
        if self.sees(";") {
            return Ok(StmtKind::Block(Vec::new()));
        }
        let first = self.at;
        Ok(match self.next().text {
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "return" => StmtKind::Return(self.expression_unless(&[";"])?),
            "print" => StmtKind::Print(self.printables()?),
            "reject" => StmtKind::Reject(self.printables()?),
            "fatal_error" => StmtKind::FatalError(self.printables()?),
            "target" if self.eat("+=") => StmtKind::AddToTarget(self.expression()?),
            "jacobian" if !self.scope.contains("jacobian") && self.eat("+=") => {
                StmtKind::AddToJacobian(self.expression()?)
            }
            _ => {
                self.at = first;
                self.expression_statement()?
            }
        })
    }

    fn printables(&mut self) -> Result<Vec<Printable>, Error> {
        self.expect("(")?;
        self.list(")", |parser| match parser.peek().class {
            Class::Text => Ok(Printable::Text(parser.next().text.trim_matches('"').to_owned())),
            _ => parser.expression().map(Printable::Value),
        })
    }

    /// An assignment, a `~` or a call.
    fn expression_statement(&mut self) -> Result<StmtKind, Error> {
        let (first, start) = (self.at, self.peek());
        let left = self.expression().map_err(|error| {
            let misspelt_type = error.span == start.span && self.at == first + 1;
            let declares = self.peek().class == Class::Word || self.sees("<");
            if misspelt_type && declares {
                error.with_nearest(start.text, type_words())
            } else {
                error
            }
        })?;
        if self.eat("~") {
            return self.tilde(left);
        }
        let symbol = self.peek().text;
        if let "=" | "+=" | "-=" | "*=" | "/=" | ".*=" | "./=" = symbol {
            self.next();
            let op: Option<BinaryOp> = symbol.trim_end_matches('=').parse().ok();
            let place = self.place(left, first)?;
            return Ok(StmtKind::Assign { place, op, value: self.expression()? });
        }
        match left.kind {
            ExprKind::Call(call) => Ok(StmtKind::Call(*call)),
            _ => Err(self.explain_arrow(first, self.expected("`=` or `~` after this expression"))),
        }
    }

    /// `x <- y` reads as the comparison `x < -y`, so it is only noticed once `error` has arisen.
    pub(super) fn explain_arrow(&self, first: usize, error: Error) -> Error {
        let end = self.tokens.len().min(self.at + 2);
        let is_arrow = |pair: &&[super::Token<'_>]| {
            pair[0].text == "<" && pair[1].text == "-" && pair[0].span.end == pair[1].span.start
        };
        match self.tokens[first..end].windows(2).find(is_arrow) {
            Some(pair) => Error::invalid(pair[0].span.to(pair[1].span), "Stan 2.33 removed `<-`")
                .with_hint("assign with `=`"),
            None => error,
        }
    }

    fn place(&self, mut left: Expr, first: usize) -> Result<Place, Error> {
        let whole: Span = left.span;
        let mut indices = Vec::new();
        loop {
            match left.kind {
                ExprKind::Index(inner, group) => {
                    indices.push(group);
                    left = *inner;
                }
                ExprKind::Variable(slot) => {
                    indices.reverse();
                    let word = self.tokens[first..].iter().find(|token| token.class == Class::Word);
                    let text = word.map_or("", |token| token.text).to_owned();
                    return Ok(Place { name: Name { text, span: left.span }, slot, indices });
                }
                _ => {
                    return Err(Error::invalid(whole, "this cannot be assigned to")
                        .with_hint("the left side must be a variable, with or without indices"));
                }
            }
        }
    }

    fn tilde(&mut self, outcome: Expr) -> Result<StmtKind, Error> {
        if self.peek().class != Class::Word {
            return Err(self.expected("the name of a distribution"));
        }
        let name = self.word();
        self.expect("(")?;
        let mut arguments = self.optional_list(")", Self::expression)?;
        arguments.insert(0, outcome);
        let mut truncation = None;
        if self.eat("T") {
            self.expect("[").map_err(|error| error.with_hint("truncate with `T[lower, upper]`"))?;
            let lower = self.expression_unless(&[","])?;
            self.expect(",")
                .map_err(|error| error.with_hint("write `T[lower, ]` for one bound"))?;
            let upper = self.expression_unless(&["]"])?;
            self.expect("]")?;
            truncation = Some(Box::new(Truncation { lower, upper }));
        }
        Ok(StmtKind::Tilde { call: Call { name, arguments }, truncation })
    }
}
