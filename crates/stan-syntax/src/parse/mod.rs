//! A recursive-descent parser for the grammar of the Stan Reference Manual, "Language Syntax".

mod blocks;
mod declaration;
mod expression;
mod include;
mod lexer;
mod scope;
mod statement;

use crate::ast::{Function, Name, Program, Structure};
use crate::source::LIBRARY_FILE;
use crate::{Base, Error, MAX_NESTING, Sources, Span};
pub use include::Reader;
use lexer::{Class, Lexeme};
use scope::Scope;
use std::collections::BTreeSet;
use strum::VariantNames;

/// Parses the program in `sources`, to which each file that it includes is added through `read`.
pub fn parse(sources: &mut Sources, read: Reader<'_>) -> Result<Program, Error> {
    let lexemes = include::expand(sources, read)?;
    Parser::new(lexemes, |span| sources.text(span)).program()
}

/// Parses one function of the library.
pub(crate) fn parse_library_function(text: &str) -> Result<Function, Error> {
    let lexemes = lexer::lex(text, LIBRARY_FILE)?;
    let mut parser = Parser::new(lexemes, |span| &text[span.start as usize..span.end as usize]);
    let function = parser.function()?;
    parser.expect_end("the end of the function")?;
    Ok(function)
}

/// Words that cannot be names, apart from those of types.
const RESERVED: &str = "array auto break complex complex_matrix complex_row_vector complex_vector \
    continue data else export extern false fatal_error for functions generated if in lower model \
    multiplier offset parameters print profile quantities reject repeat return static struct \
    target then transformed true tuple typedef until upper var void while";

fn is_type_word(word: &str) -> bool {
    word.parse::<Base>().is_ok() || word.parse::<Structure>().is_ok()
}

/// Every word that can begin a declaration.
fn type_words<'a>() -> impl Iterator<Item = &'a str> {
    Base::VARIANTS.iter().chain(Structure::VARIANTS).copied().chain(["array"])
}

fn is_reserved(word: &str) -> bool {
    is_type_word(word) || RESERVED.split(' ').any(|reserved| reserved == word)
}

#[derive(Clone, Copy)]
struct Token<'a> {
    class: Class,
    text: &'a str,
    span: Span,
}

struct Parser<'a> {
    /// The last is `Class::End`, and is never passed.
    tokens: Vec<Token<'a>>,
    at: usize,
    scope: Scope,
    /// The names of the program's functions so far.
    functions: BTreeSet<String>,
    depth: usize,
    /// The greatest depth in the operand being parsed, which each postfix operator deepens.
    deepest: usize,
    /// Tokens' worth of types repeated for the later names in `real a, b, c;`.
    repeated: usize,
}

impl<'a> Parser<'a> {
    fn new(lexemes: Vec<Lexeme>, text: impl Fn(Span) -> &'a str) -> Self {
        let last = lexemes.last().map_or_else(Span::default, |&(_, span)| span);
        let tokens = lexemes
            .into_iter()
            .map(|(class, span)| Token { class, text: text(span), span })
            .chain([Token { class: Class::End, text: "", span: last }])
            .collect();
        Self {
            tokens,
            at: 0,
            scope: Scope::default(),
            functions: BTreeSet::new(),
            depth: 0,
            deepest: 0,
            repeated: 0,
        }
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    fn peek_second(&self) -> &'a str {
        self.tokens.get(self.at + 1).map_or("", |token| token.text)
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.class != Class::End);
        token
    }

    fn sees(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.at += usize::from(found);
        found
    }

    /// From `start` to the last token consumed.
    fn since(&self, start: Span) -> Span {
        start.to(self.previous())
    }

    fn previous(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    /// The tokens in `range` as text, for a hint.
    fn spell(&self, range: std::ops::Range<usize>) -> String {
        let tokens = self.tokens[range].iter().take(60);
        tokens.map(|token| if token.text == "," { ", " } else { token.text }).collect()
    }

    fn expected(&self, what: &str) -> Error {
        let token = self.peek();
        let message = match token.class {
            Class::End => format!("expected {what}, but the program ends here"),
            _ => format!("expected {what}, found `{:.40}`", token.text),
        };
        Error::invalid(token.span, message)
    }

    fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) {
            return Ok(());
        }
        let error = self.expected(&format!("`{text}`"));
        Err(match text {
            // The next token is often on a later line, which is not the one to mend.
            ";" => Error { span: self.previous(), ..error }.with_hint("add `;` after this"),
            ")" if self.sees("=") => error.with_hint("equality is tested with `==`"),
            ")" | "]" | "}" => error.with_hint("is a comma, an operator or a bracket missing?"),
            _ => error,
        })
    }

    fn expect_end(&self, what: &str) -> Result<(), Error> {
        if self.peek().class == Class::End { Ok(()) } else { Err(self.expected(what)) }
    }

    /// A name that is being introduced.
    fn new_name(&mut self) -> Result<Name, Error> {
        let Token { class, text, span } = self.peek();
        if class != Class::Word {
            return Err(self.expected("a name"));
        }
        if is_reserved(text) || text.ends_with("__") && !span.in_library() {
            return Err(Error::invalid(
                span,
                format!("`{text}` is reserved, and cannot be a name"),
            )
            .with_hint("choose another name"));
        }
        Ok(self.word())
    }

    fn word(&mut self) -> Name {
        let token = self.next();
        Name { text: token.text.to_owned(), span: token.span }
    }

    /// One or more items between commas, and then `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.expect(close)?;
        Ok(items)
    }

    /// Like [`list`](Self::list), but there may be no items.
    fn optional_list<T>(
        &mut self,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        if self.eat(close) { Ok(Vec::new()) } else { self.list(close, item) }
    }

    /// Parses something one level deeper. All recursion passes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.depth += 1;
        self.reach(self.depth)?;
        let parsed = parse(self)?;
        self.depth -= 1;
        Ok(parsed)
    }

    fn reach(&mut self, depth: usize) -> Result<(), Error> {
        self.deepest = self.deepest.max(depth);
        if depth <= MAX_NESTING {
            return Ok(());
        }
        let message = format!("statements and expressions nest more than {MAX_NESTING} deep");
        Err(Error::limit(self.peek().span, message).with_hint("give an inner part a variable"))
    }
}
