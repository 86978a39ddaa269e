//! A formula's text as tokens.

use super::{OPERATORS, Operator};
use crate::error::{FormulaError, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Logical(bool),
    Text(String),
    Name(String),
    Operator(Operator),
    /// One of `. ~ ( ) , =`.
    Mark(char),
    End,
}

/// A token and its length in bytes, or what is wrong.
type Scanned = std::result::Result<(Token, usize), String>;

/// The first token at or after byte `from`, with the bytes that it covers.
pub(super) fn next_token(formula: &str, from: usize) -> Result<(Token, std::ops::Range<usize>)> {
    let rest = formula[from..].trim_start();
    let at = formula.len() - rest.len();
    let (token, length) = scan(rest).map_err(|why| FormulaError::syntax(formula, at, why))?;
    Ok((token, at..at + length))
}

pub(super) fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || c == '.' || c == '_'
}

pub(super) fn starts_number(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
}

fn scan(text: &str) -> Scanned {
    let Some(first) = text.chars().next() else { return Ok((Token::End, 0)) };
    if let Some((spelling, operator)) = OPERATORS.iter().find(|(s, _)| text.starts_with(s)) {
        return Ok((Token::Operator(*operator), spelling.len()));
    }
    match first {
        '~' | '(' | ')' | ',' | '=' => Ok((Token::Mark(first), 1)),
        '`' | '"' | '\'' => enclosed(text, first),
        _ if starts_number(text) => number(text),
        _ if continues_name(first) => {
            let word = word(text);
            let token = match word {
                "." => Token::Mark('.'),
                "TRUE" | "FALSE" => Token::Logical(word == "TRUE"),
                _ => Token::Name(word.to_owned()),
            };
            Ok((token, word.len()))
        }
        _ => Err(stray(first)),
    }
}

fn word(text: &str) -> &str {
    &text[..text.find(|c| !continues_name(c)).unwrap_or(text.len())]
}

fn number(text: &str) -> Scanned {
    let mut length = word(text).len();
    let rest = &text[length..];
    if text[..length].ends_with(['e', 'E']) && rest.starts_with(['+', '-']) {
        length += 1 + word(&rest[1..]).len();
    }
    let written = &text[..length];
    let number = written.parse().map_err(|_| {
        format!(
            "{written} is not a number; if it is a column, write it in back-quotes: `{written}`"
        )
    })?;
    Ok((Token::Number(number), length))
}

fn enclosed(text: &str, quote: char) -> Scanned {
    let mut content = String::new();
    let mut characters = text.char_indices().skip(1);
    while let Some((at, c)) = characters.next() {
        if c == quote {
            let token = if quote == '`' { Token::Name(content) } else { Token::Text(content) };
            return Ok((token, at + 1));
        }
        content.push(match c {
            '\\' => match characters.next() {
                Some((_, 'n')) => '\n',
                Some((_, 't')) => '\t',
                Some((_, escaped @ ('\\' | '`' | '"' | '\''))) => escaped,
                _ => return Err("between quotes, write a backslash as \\\\".to_owned()),
            },
            _ => c,
        });
    }
    Err(format!("this {quote} is never closed"))
}

/// Word processors and PDFs replace the plain characters by look-alikes.
fn stray(c: char) -> String {
    let hint = match c {
        '‘' | '’' | '“' | '”' | '„' | '´' | '«' | '»' => {
            "use back-quotes (`) around a column's name and straight quotes (\") around text"
        }
        '−' | '–' | '—' | '‐' | '‑' => "type a plain minus sign (-)",
        '˜' | '∼' | '～' | '≈' => "type a plain tilde (~)",
        '×' | '∗' | '·' => "type an asterisk (*)",
        '≤' | '≥' | '≠' => "type <=, >= or !=",
        '%' => "operators such as %in% and %% are not supported; for `b %in% a` write `a:b`",
        '$' | '[' => "write the column's name alone, in back-quotes if it holds this character",
        _ => "if it is part of a column's name, put the name in back-quotes",
    };
    format!("unexpected character {c:?} in the formula; {hint}")
}
