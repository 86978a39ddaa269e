//! Expressions as values, one for each row of the table.
//!
//! As in R, this comes before incomplete rows are dropped, so `scale(x)` sees every value of `x`.

use std::borrow::Cow;
use std::collections::HashMap;

use manychain_table::{Factor, Table, Values};

use crate::error::{FormulaError, Result};
use crate::limits;
use crate::syntax::{Expr, Function, Kind, Operation, Operator, deparse_name, deparse_number};
use crate::wording::{nearest, quoted};

/// A value per row. NaN and [`Factor::MISSING`] stand for missing and undefined values.
pub(crate) enum Value<'a> {
    Number(Cow<'a, [f64]>),
    /// Zeros and ones, which as a predictor are a factor with the levels `FALSE` and `TRUE`.
    Logical(Vec<f64>),
    Factor(Cow<'a, Factor>),
}

/// A table whose columns can be found by name in constant time.
pub(crate) struct Scope<'a> {
    pub table: &'a Table,
    columns: HashMap<&'a str, &'a Values>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(table: &'a Table) -> Self {
        let columns = table.columns().iter().map(|column| (column.name.as_str(), &column.values));
        Self { table, columns: columns.collect() }
    }

    pub(crate) fn column(&self, name: &str) -> Result<&'a Values> {
        self.columns.get(name).copied().ok_or_else(|| {
            let names = self.table.columns().iter().map(|column| &column.name);
            let mut hint = nearest(name, names);
            let suggested = hint.split('`').nth(1);
            if suggested.is_some_and(|near| deparse_name(near) != near) {
                hint += ", which needs its back-quotes in a formula";
            }
            FormulaError::Data(format!("the data has no column {}{hint}", quoted(name)))
        })
    }

    pub(crate) fn evaluate(&self, expr: &Expr) -> Result<Value<'a>> {
        let rows = self.table.rows();
        Ok(match &expr.kind {
            Kind::Number(number) => Value::Number(vec![*number; rows].into()),
            Kind::Logical(truth) => Value::Logical(vec![f64::from(*truth); rows]),
            Kind::Text(text) => Value::Factor(Cow::Owned(Factor {
                levels: vec![text.clone()],
                codes: vec![0; rows],
            })),
            Kind::Name(name) => match self.column(name)? {
                Values::Number(numbers) => Value::Number(numbers.into()),
                Values::Boolean(flags) => Value::Logical(
                    flags.iter().map(|flag| flag.map_or(f64::NAN, f64::from)).collect(),
                ),
                Values::Text(factor) => Value::Factor(Cow::Borrowed(factor)),
                Values::Unusable { reason, .. } => return Err(FormulaError::Data(reason.clone())),
            },
            Kind::Dot => unreachable!("`.` is refused outside the terms"),
            Kind::Parenthesised(inner) | Kind::Base(inner) => self.evaluate(inner)?,
            Kind::Prefix(operator, operand) => {
                let numbers = self.numbers(operand)?;
                match operator {
                    Operator::Not => Value::Logical(map(numbers, |x| truth(x == 0.0, x, x))),
                    Operator::Minus => Value::Number(map(numbers, |x| -x).into()),
                    _ => Value::Number(numbers),
                }
            }
            Kind::Chain(first, rest) => {
                rest.iter().try_fold(self.evaluate(first)?, |left, operation| {
                    self.operate(left, first, operation)
                })?
            }
            Kind::Call(function, arguments) => self.call(*function, arguments)?,
        })
    }

    fn numbers(&self, expr: &Expr) -> Result<Cow<'a, [f64]>> {
        self.evaluate(expr)?.into_numbers(expr)
    }

    /// `left` can be text only while it is still the value of `first`, the head of the chain.
    fn operate(&self, left: Value<'a>, first: &Expr, operation: &Operation) -> Result<Value<'a>> {
        use Operator::*;
        let Operation { operator, operand, .. } = operation;
        let right = self.evaluate(operand)?;
        if let (Value::Factor(a), Value::Factor(b), Equal | Unequal) = (&left, &right, operator) {
            check_level(first, a, operand)?;
            check_level(operand, b, first)?;
            return Ok(Value::Logical(compare_text(a, b, *operator == Equal)));
        }
        let mut numbers = left.into_numbers(first)?.into_owned();
        for (a, &b) in numbers.iter_mut().zip(right.into_numbers(operand)?.iter()) {
            *a = binary(*operator, *a, b);
        }
        Ok(match operator {
            Plus | Minus | Times | Divide | Power => Value::Number(numbers.into()),
            _ => Value::Logical(numbers),
        })
    }

    fn call(&self, function: Function, arguments: &[Expr]) -> Result<Value<'a>> {
        let argument = &arguments[0];
        let elementwise: fn(f64) -> f64 = match function {
            Function::Identity | Function::Offset => return self.evaluate(argument),
            Function::Factor | Function::AsFactor => return self.factor(argument),
            Function::Scale => return standardise(self.numbers(argument)?, argument),
            Function::Cbind => unreachable!("the halves of a response are evaluated apart"),
            Function::Log => libm::log,
            Function::Log2 => libm::log2,
            Function::Log10 => libm::log10,
            Function::Log1p => libm::log1p,
            Function::Exp => libm::exp,
            Function::Sqrt => f64::sqrt,
            Function::Abs => f64::abs,
        };
        let mut numbers = map(self.numbers(argument)?, elementwise);
        if let Some(base) = arguments.get(1) {
            for (logarithm, &base) in numbers.iter_mut().zip(self.numbers(base)?.iter()) {
                *logarithm /= libm::log(base);
            }
        }
        Ok(Value::Number(numbers.into()))
    }

    fn factor(&self, argument: &Expr) -> Result<Value<'a>> {
        if let Kind::Name(name) = &argument.kind
            && let Values::Unusable { as_text: Some(factor), .. } = self.column(name)?
        {
            return Ok(Value::Factor(Cow::Borrowed(factor)));
        }
        Ok(Value::Factor(match self.evaluate(argument)? {
            Value::Factor(factor) => factor,
            Value::Logical(flags) => Cow::Owned(logical_factor(&flags)),
            Value::Number(numbers) => Cow::Owned(number_factor(&numbers, argument)?),
        }))
    }
}

impl<'a> Value<'a> {
    /// The value of `expr` as numbers, or an error that shows it to be text.
    pub(crate) fn into_numbers(self, expr: &Expr) -> Result<Cow<'a, [f64]>> {
        let factor = match self {
            Self::Number(numbers) => return Ok(numbers),
            Self::Logical(flags) => return Ok(flags.into()),
            Self::Factor(factor) => factor,
        };
        let word = factor.levels.iter().find(|level| level.parse::<f64>().is_err());
        let example = word.map_or(String::new(), |word| format!(", such as {word:?}"));
        Err(FormulaError::Data(format!(
            "{} holds categories{example}, where numbers are needed; use a numeric column, \
             or compare it with text, as in I(g == \"a\")",
            quoted(expr)
        )))
    }
}

fn map(numbers: Cow<[f64]>, function: impl Fn(f64) -> f64) -> Vec<f64> {
    numbers.into_owned().into_iter().map(function).collect()
}

/// The outcome of a test on `a` and `b`, which is undefined if either is.
fn truth(holds: bool, a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { f64::from(holds) }
}

fn binary(operator: Operator, a: f64, b: f64) -> f64 {
    match operator {
        Operator::Plus => a + b,
        Operator::Minus => a - b,
        Operator::Times => a * b,
        Operator::Divide => a / b,
        Operator::Power if b == 2.0 => a * a,
        Operator::Power => libm::pow(a, b),
        Operator::Equal => truth(a == b, a, b),
        Operator::Unequal => truth(a != b, a, b),
        Operator::Less => truth(a < b, a, b),
        Operator::AtMost => truth(a <= b, a, b),
        Operator::Greater => truth(a > b, a, b),
        Operator::AtLeast => truth(a >= b, a, b),
        Operator::And => truth(a != 0.0 && b != 0.0, a, b),
        Operator::Or => truth(a != 0.0 || b != 0.0, a, b),
        Operator::Not | Operator::Colon => unreachable!("not an operator between values"),
    }
}

/// Refuses a comparison of `expr` with text that it never equals, which is a slip of the pen.
fn check_level(expr: &Expr, factor: &Factor, other: &Expr) -> Result<()> {
    match &other.kind {
        Kind::Text(text) if !factor.levels.contains(text) => Err(FormulaError::Data(format!(
            "{} is never {other}{}",
            quoted(expr),
            nearest(text, factor.levels.iter())
        ))),
        _ => Ok(()),
    }
}

fn compare_text(a: &Factor, b: &Factor, equal: bool) -> Vec<f64> {
    let compare = |(&i, &j): (&u32, &u32)| {
        let levels = a.levels.get(i as usize).zip(b.levels.get(j as usize));
        levels.map_or(f64::NAN, |(a, b)| f64::from((a == b) == equal))
    };
    a.codes.iter().zip(&b.codes).map(compare).collect()
}

/// Subtracts the mean of the finite values, and divides by their sample standard deviation.
fn standardise<'a>(numbers: Cow<[f64]>, expr: &Expr) -> Result<Value<'a>> {
    let finite = || numbers.iter().filter(|x| x.is_finite());
    let count = finite().count() as f64;
    let rough_mean = finite().sum::<f64>() / count;
    let mean = rough_mean + finite().map(|x| x - rough_mean).sum::<f64>() / count;
    let squares: f64 = finite().map(|x| (x - mean) * (x - mean)).sum();
    if squares == 0.0 || !squares.is_finite() {
        let problem = if squares == 0.0 { "does not vary" } else { "varies too widely" };
        return Err(FormulaError::Data(format!(
            "{} {problem}, so scale() cannot divide by its standard deviation; drop the term",
            quoted(expr)
        )));
    }
    let deviation = (squares / (count - 1.0)).sqrt();
    Ok(Value::Number(map(numbers, |x| (x - mean) / deviation).into()))
}

pub(crate) fn logical_factor(flags: &[f64]) -> Factor {
    let code = |&flag: &f64| if flag.is_nan() { Factor::MISSING } else { flag as u32 };
    Factor { levels: vec!["FALSE".into(), "TRUE".into()], codes: flags.iter().map(code).collect() }
}

/// Levels in numeric order. As in R, numbers that print alike are one level.
fn number_factor(numbers: &[f64], expr: &Expr) -> Result<Factor> {
    // Adding zero turns -0 into 0.
    let key = |number: f64| (number + 0.0).to_bits();
    let mut code_of = HashMap::new();
    for &number in numbers.iter().filter(|number| number.is_finite()) {
        code_of.insert(key(number), 0);
        if code_of.len() > limits::LEVELS {
            return Err(FormulaError::TooLarge(format!(
                "{} has more than {} distinct values, too many for factor(); use it as a number",
                quoted(expr),
                limits::LEVELS
            )));
        }
    }
    let mut distinct: Vec<f64> = code_of.keys().map(|&bits| f64::from_bits(bits)).collect();
    distinct.sort_unstable_by(f64::total_cmp);
    let mut levels: Vec<String> = Vec::new();
    for number in distinct {
        // R reads whole numbers as integers, and writes those out in full.
        let whole = number.fract() == 0.0 && number.abs() <= limits::COUNT;
        let label = if whole { number.to_string() } else { deparse_number(number) };
        if levels.last() != Some(&label) {
            levels.push(label);
        }
        code_of.insert(key(number), levels.len() as u32 - 1);
    }
    let code = |&number: &f64| code_of.get(&key(number)).copied().unwrap_or(Factor::MISSING);
    Ok(Factor { levels, codes: numbers.iter().map(code).collect() })
}
