//! A user's expression, rewritten as plain Stan, and errors in that shown against the original.

use super::names::Names;
use crate::error::refuse;
use crate::{Error, Result};

/// What the rewritten expression calls its inputs, before their numbers.
const INPUT: &str = "input_of_derive_";

/// The name of the program in Stan's messages.
pub(super) const PATH: &str = "--derive";

/// The line of every program that holds the expression, and nothing else.
const LINE: usize = 2;

/// Each comes before any that it begins with.
const COMPARISONS: [&str; 6] = ["<=", ">=", "==", "!=", "<", ">"];

/// One expression.
pub(super) struct Text<'a> {
    original: &'a str,
    /// In brackets, which it cannot leave: its own are balanced, and it has no `;` and no comment.
    stan: String,
    /// For each character of `stan`, the bytes of the original that it stands for.
    origins: Vec<(usize, usize)>,
    /// The columns and whole variables that it names.
    pub inputs: Vec<String>,
    /// Whether an index can follow it without brackets around it.
    pub is_atom: bool,
}

impl<'a> Text<'a> {
    pub fn new(original: &'a str, names: &Names) -> Result<Self> {
        let (stan, origins, inputs) = Default::default();
        let mut text = Self { original, stan, origins, inputs, is_atom: true };
        let (mut at, mut open) = (0, Vec::new());
        // Whether a comparison came before, with nothing between that binds more loosely.
        let mut has_compared = false;
        text.push("(", 0, 0);
        while let Some(first) = original[at..].chars().next() {
            let (rest, mut end) = (&original[at..], at + first.len_utf8());
            if first == '`' || is_word_part(first) {
                at = text.word(at, names)?;
                continue;
            }
            if let Some(comparison) = COMPARISONS.iter().find(|mark| rest.starts_with(**mark)) {
                end = at + comparison.len();
                if std::mem::replace(&mut has_compared, true) {
                    let problem = "comparisons do not chain: this would compare a 0 or a 1";
                    return Err(text.error(problem, at, end, "write `a < b && b < c`"));
                }
            }
            has_compared &= !"&|,?:".contains(first);
            match first {
                _ if [";", "#", "\"", "//", "/*"].iter().any(|mark| rest.starts_with(mark)) => {
                    let problem = "only one expression may stand here, with no comment or string";
                    return Err(text.error(problem, at, end, "give `--derive` once for each"));
                }
                '(' | '[' | '{' => open.push((at, std::mem::take(&mut has_compared))),
                ')' | ']' | '}' => {
                    let opened = open.pop().inspect(|&(_, outside)| has_compared = outside);
                    let pair =
                        opened.map(|(start, _)| format!("{}{first}", &original[start..=start]));
                    if !matches!(pair.as_deref(), Some("()" | "[]" | "{}")) {
                        return Err(text.error("this bracket closes nothing", at, end, ""));
                    }
                }
                _ => text.is_atom &= !open.is_empty(),
            }
            end +=
                ["%/%", "./"].iter().find(|op| rest.starts_with(**op)).map_or(0, |op| op.len() - 1);
            match &original[at..end] {
                // In Stan 1/2 is 0, which nobody who asks for P(p > 1/2) means.
                "/" => text.push(" * 1.0 / ", at, end),
                _ if first.is_whitespace() => text.push(" ", at, end),
                symbol => text.push(symbol, at, end),
            }
            at = end;
        }
        if let Some((start, _)) = open.pop() {
            return Err(text.error("this bracket is never closed", start, start + 1, ""));
        }
        text.push(")", at, at);
        Ok(text)
    }

    /// Takes the number, function or name at `start`, and returns where it ends.
    fn word(&mut self, start: usize, names: &Names) -> Result<usize> {
        let rest = &self.original[start..];
        let (mut name, mut end) = if let Some(quoted) = rest.strip_prefix('`') {
            let Some((name, _)) = quoted.split_once('`') else {
                return Err(self.error("this back-quote is never closed", start, start + 1, ""));
            };
            (name.to_owned(), start + name.len() + 2)
        } else {
            let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
            let after = rest.trim_start_matches(|c| is_word_part(c) || (is_number && c == '.'));
            let (word, end) =
                (&rest[..rest.len() - after.len()], self.original.len() - after.len());
            if is_number || after.trim_start().starts_with('(') {
                self.push(word, start, end);
                return Ok(end);
            }
            // R's names may hold dots, which in Stan come only before `*`, `/` and `^`.
            let after = after.trim_start_matches(|c| is_word_part(c) || c == '.');
            let word = rest[..rest.len() - after.len()].trim_end_matches('.');
            (word.to_owned(), start + word.len())
        };
        // One element is read by itself, however large its variable is.
        if let Some((index, _)) = self.original[end..].split_once(']')
            && let element = format!("{name}{}]", index.replace(' ', ""))
            && index.starts_with('[')
            && names.column(&element).is_some()
        {
            (name, end) = (element, end + index.len() + 1);
        }
        if let Err((problem, hint)) = names.find(&name) {
            return Err(self.error(&problem, start, end, &hint));
        }
        let known = self.inputs.iter().position(|input| *input == name);
        self.push(&format!(" {} ", input_name(known.unwrap_or(self.inputs.len()))), start, end);
        self.inputs.extend(known.is_none().then_some(name));
        Ok(end)
    }

    fn push(&mut self, stan: &str, start: usize, end: usize) {
        self.stan += stan;
        self.origins.extend(stan.chars().map(|_| (start, end)));
    }

    /// A program in which the expression follows `before`.
    pub fn within(&self, before: &str, after: &str) -> String {
        format!("{before}\n{}\n{after}", self.stan)
    }

    /// An error of such a program, with the user's own text and names in it.
    pub fn explain(&self, rendered: &dyn ToString) -> Error {
        let mut rendered = rendered.to_string();
        for (number, name) in self.inputs.iter().enumerate() {
            rendered = rendered.replace(&input_name(number), name);
        }
        let column = rendered.split_once(&format!("--> {PATH}:{LINE}:"));
        let column = column.and_then(|(_, rest)| rest.lines().next()?.parse::<usize>().ok());
        let marks = rendered.lines().nth(3).map_or(0, |line| line.matches('^').count());
        let whole = (0, self.original.len());
        let (start, end) = column.map_or(whole, |column| {
            let origin = |at: usize| self.origins[(at - 1).min(self.origins.len() - 1)];
            (origin(column).0, origin(column + marks.max(1) - 1).1)
        });
        let hint = rendered.split_once("\nhint: ").map_or("", |(_, hint)| hint);
        let hint = hint.replace("use a loop", "name one element, or take a `max` or a `min`");
        let problem = rendered.lines().next().unwrap_or_default();
        let problem = problem.split_once(": ").map_or(problem, |(_, problem)| problem);
        match start == self.original.len() {
            true => self.error("the expression ends too soon", start, end, ""),
            false => self.error(problem, start, end, &hint),
        }
    }

    /// A refusal that marks some bytes of the original.
    pub fn error(&self, problem: &str, start: usize, end: usize, hint: &str) -> Error {
        let [before, marked] =
            [0..start, start..end].map(|bytes| self.original[bytes].chars().count());
        let hint = if hint.is_empty() { String::new() } else { format!("\nhint: {hint}") };
        Error::Refused(format!(
            "`--derive`: {problem}\n  {}\n  {}{}{hint}",
            self.original.replace(char::is_whitespace, " "),
            " ".repeat(before),
            "^".repeat(marked.max(1))
        ))
    }

    /// Refuses the expression as a whole.
    pub fn refuse<T>(&self, problem: &str) -> Result<T> {
        refuse!("`--derive`: `{}` {problem}", self.original)
    }
}

pub(super) fn input_name(number: usize) -> String {
    format!("{INPUT}{number}_")
}

pub(super) fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
