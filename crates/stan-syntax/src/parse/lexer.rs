//! Text to lexemes.

use crate::{Error, Span};

/// The classes of lexeme. Keywords are words: the parser tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Word,
    Int,
    Real,
    /// A string literal, with its quotes.
    Text,
    Symbol,
    /// The path after `#include`, without its quotes.
    Include,
    End,
}

pub(super) type Lexeme = (Class, Span);

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 40] = [
    "(", ")", "[", "]", "{", "}", ",", ";", "%/%", ".*=", "./=", ".*", "./", ".^", "+=", "-=",
    "*=", "/=", "==", "!=", "<=", ">=", "&&", "||", "+", "-", "*", "/", "%", "\\", "^", "'", "!",
    "<", ">", "=", "?", ":", "|", "~",
];

/// Splits `text`, which is file number `file`, dropping comments and white space.
pub(super) fn lex(text: &str, file: u32) -> Result<Vec<Lexeme>, Error> {
    let mut lexer = Lexer { text, file, at: 0 };
    let mut lexemes = Vec::new();
    while lexer.skip_blanks()? {
        lexemes.push(lexer.lexeme()?);
    }
    Ok(lexemes)
}

struct Lexer<'a> {
    text: &'a str,
    file: u32,
    at: usize,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span { file: self.file, start: start as u32, end: self.at as u32 }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn eat_while(&mut self, wanted: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(wanted).len();
    }

    /// Moves to the next lexeme, and says whether there is one.
    fn skip_blanks(&mut self) -> Result<bool, Error> {
        loop {
            // No-break spaces and byte order marks come with text pasted or saved by editors.
            self.eat_while(|c| c.is_whitespace() || c == '\u{feff}');
            let start = self.at;
            if self.eat("//") {
                self.eat_while(|c| !is_line_end(c));
            } else if self.eat("/*") {
                let Some(length) = self.rest().find("*/") else {
                    return Err(Error::invalid(self.since(start), "this comment is never closed")
                        .with_hint("end it with `*/`"));
                };
                self.at += length + 2;
            } else {
                return Ok(self.at < self.text.len());
            }
        }
    }

    fn lexeme(&mut self) -> Result<Lexeme, Error> {
        let start = self.at;
        let class = match self.rest().as_bytes() {
            [b'a'..=b'z' | b'A'..=b'Z', ..] => {
                self.eat_while(is_word_part);
                Class::Word
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'"', ..] => {
                self.at += 1;
                self.eat_while(|c| c != '"' && !is_line_end(c));
                if !self.eat("\"") {
                    return Err(Error::invalid(self.since(start), "this string is never closed")
                        .with_hint("end it with `\"` on the same line"));
                }
                Class::Text
            }
            _ if self.eat("#include") => return self.include_path(start),
            _ if SYMBOLS.iter().any(|symbol| self.eat(symbol)) => Class::Symbol,
            _ => return Err(self.stray_character()),
        };
        Ok((class, self.since(start)))
    }

    fn number(&mut self) -> Result<Class, Error> {
        let start = self.at;
        let is_digit = |c: char| c.is_ascii_digit() || c == '_';
        self.eat_while(is_digit);
        let whole = self.at;
        if self.eat(".") {
            self.eat_while(is_digit);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
            self.rest().as_bytes()
        {
            self.at += 2;
            self.eat_while(is_digit);
        }
        if self.rest().starts_with('i') && !self.rest()[1..].starts_with(is_word_part) {
            self.at += 1;
            return Err(Error::unsupported(self.since(start), "complex numbers"));
        }
        Ok(if self.at == whole { Class::Int } else { Class::Real })
    }

    fn include_path(&mut self, directive: usize) -> Result<Lexeme, Error> {
        self.eat_while(|c| c == ' ' || c == '\t');
        let quotes = [("\"", "\""), ("<", ">"), ("'", "'")];
        let close = quotes.into_iter().find(|(open, _)| self.eat(open)).map(|(_, close)| close);
        let start = self.at;
        match close {
            Some(close) => self.eat_while(|c| !close.contains(c) && !is_line_end(c)),
            None => self.eat_while(|c| !c.is_whitespace()),
        }
        let path = self.since(start);
        if self.at == start || close.is_some_and(|close| !self.eat(close)) {
            return Err(Error::invalid(self.since(directive), "`#include` needs a file name")
                .with_hint("write `#include \"name.stan\"`"));
        }
        Ok((Class::Include, path))
    }

    fn stray_character(&mut self) -> Error {
        let start = self.at;
        let stray = self.rest().chars().next().unwrap_or_default();
        self.at += stray.len_utf8();
        let hint = match stray {
            '#' => "comments start with `//`; Stan 2.33 removed `#` comments",
            '&' => "logical and is `&&`",
            '.' => "names hold only letters, digits and `_`",
            '_' => "names start with a letter",
            '\0' => "save the program as UTF-8",
            _ if stray.is_ascii() => "remove it, or put it in a comment",
            _ => "outside comments and strings Stan is plain ASCII: retype this character",
        };
        let message = format!("unexpected character `{}`", stray.escape_debug());
        Error::invalid(self.since(start), message).with_hint(hint)
    }
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}
