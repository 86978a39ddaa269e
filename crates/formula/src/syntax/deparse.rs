//! Expressions as R's `deparse` writes them, which is how coefficients get their names.

use std::fmt::{self, Display, Formatter};

use super::lexer::{continues_name, starts_number};
use super::{Expr, FUNCTIONS, Function, Kind, OPERATORS, Operation, Operator};

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Number(number) => f.write_str(&deparse_number(*number)),
            Kind::Logical(truth) => f.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Kind::Text(text) => f.write_str(&enclosed(text, '"')),
            Kind::Name(name) => f.write_str(&deparse_name(name)),
            Kind::Dot => f.write_str("."),
            Kind::Parenthesised(inner) => write!(f, "({inner})"),
            Kind::Prefix(operator, operand) => write!(f, "{operator}{operand}"),
            Kind::Base(base) => write!(f, "base = {base}"),
            Kind::Chain(first, rest) => {
                first.fmt(f)?;
                rest.iter().try_for_each(|Operation { operator, operand, .. }| match operator {
                    Operator::Divide | Operator::Power | Operator::Colon => {
                        write!(f, "{operator}{operand}")
                    }
                    _ => write!(f, " {operator} {operand}"),
                })
            }
            Kind::Call(function, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(Expr::to_string).collect();
                write!(f, "{function}({})", arguments.join(", "))
            }
        }
    }
}

impl Display for Operator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(shortest_spelling(&OPERATORS, self))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(shortest_spelling(&FUNCTIONS, self))
    }
}

fn shortest_spelling<T: PartialEq>(spellings: &[(&'static str, T)], wanted: &T) -> &'static str {
    let matching = spellings.iter().filter(|(_, meaning)| meaning == wanted);
    matching.map(|(text, _)| *text).min_by_key(|text| text.len()).unwrap_or_default()
}

/// A column's name, in back-quotes unless R could read it without them.
pub(crate) fn deparse_name(name: &str) -> String {
    const RESERVED: &str = "if else repeat while function for in next break TRUE FALSE NULL Inf \
                            NaN NA NA_integer_ NA_real_ NA_character_ NA_complex_";
    let plain = name.starts_with(|c: char| c.is_alphabetic() || c == '.')
        && !starts_number(name)
        && name.chars().all(continues_name)
        && !RESERVED.split(' ').any(|word| word == name);
    if plain { name.to_owned() } else { enclosed(name, '`') }
}

fn enclosed(text: &str, quote: char) -> String {
    let escaped = text.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
    format!("{quote}{}{quote}", escaped.replace('\n', "\\n").replace('\t', "\\t"))
}

/// Up to 15 significant digits, in fixed notation unless scientific notation is shorter.
pub(crate) fn deparse_number(number: f64) -> String {
    let rounded = format!("{:.14e}", number + 0.0);
    let Some((mantissa, exponent)) = rounded.split_once('e') else {
        return rounded.replace("inf", "Inf");
    };
    let mantissa = mantissa.trim_end_matches('0').trim_end_matches('.');
    let exponent: i32 = exponent.parse().unwrap_or_default();
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    let scientific = format!("{mantissa}e{exponent:+03}");
    let fixed = format!("{:.*}", (digits - 1 - exponent).max(0) as usize, number + 0.0);
    if fixed.len() <= scientific.len() { fixed } else { scientific }
}
