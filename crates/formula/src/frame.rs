//! The rows that a model uses, and the values of expressions in them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use manychain_table::{Factor, Values};

use crate::error::{FormulaError, Result};
use crate::evaluate::{Scope, Value};
use crate::limits;
use crate::syntax::{Expr, Kind, deparse_number};
use crate::wording::{counted, list, quoted};

/// The rows of a table that have a value in every column that the model uses.
pub(crate) struct Frame<'a> {
    scope: &'a Scope<'a>,
    /// Indices into the table; `None` if no row was dropped.
    kept: Option<Vec<usize>>,
}

impl<'a> Frame<'a> {
    /// Drops the rows that miss a value in one of `columns`, and says so.
    pub(crate) fn new(
        scope: &'a Scope<'a>,
        columns: &BTreeSet<&str>,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let total = scope.table.rows();
        let mut complete = vec![true; total];
        let mut gaps = Vec::new();
        for &name in columns {
            let missing = mark_missing(scope.column(name)?, &mut complete);
            if missing > 0 {
                gaps.push((missing, name));
            }
        }
        if gaps.is_empty() {
            return Ok(Self { scope, kept: None });
        }
        gaps.sort_by_key(|&(missing, _)| std::cmp::Reverse(missing));
        let gaps =
            list(gaps.iter().map(|(missing, name)| format!("{missing} in {}", quoted(name))));
        let kept: Vec<usize> = (0..total).filter(|&row| complete[row]).collect();
        if kept.is_empty() {
            return Err(FormulaError::Data(format!(
                "no rows are left, because each misses a value ({gaps}); \
                 leave the emptiest columns out of the formula"
            )));
        }
        let (dropped, total) = (total - kept.len(), counted(total, "row"));
        notices.push(format!("dropped {dropped} of {total} for missing values ({gaps})"));
        Ok(Self { scope, kept: Some(kept) })
    }

    pub(crate) fn rows(&self) -> usize {
        self.kept.as_ref().map_or(self.scope.table.rows(), Vec::len)
    }

    /// The number by which messages name one of this frame's rows.
    pub(crate) fn row_number(&self, row: usize) -> usize {
        self.scope.table.row_number(self.table_row(row))
    }

    fn table_row(&self, row: usize) -> usize {
        self.kept.as_ref().map_or(row, |kept| kept[row])
    }

    /// The value of `expr` in each row: finite numbers, or a factor whose levels all occur.
    pub(crate) fn value(&self, expr: &Expr) -> Result<Value<'a>> {
        let value = match (self.scope.evaluate(expr)?, &self.kept) {
            (value, None) => value,
            (Value::Number(numbers), Some(kept)) => Value::Number(gather(&numbers, kept).into()),
            (Value::Logical(flags), Some(kept)) => Value::Logical(gather(&flags, kept)),
            (Value::Factor(factor), Some(kept)) => Value::Factor(Cow::Owned(Factor {
                levels: factor.levels.clone(),
                codes: gather(&factor.codes, kept),
            })),
        };
        match value {
            Value::Number(ref numbers) => self.check_range(numbers, expr)?,
            Value::Logical(ref flags) => self.check_range(flags, expr)?,
            Value::Factor(factor) => {
                if let Some(row) = factor.codes.iter().position(|&code| code == Factor::MISSING) {
                    return Err(self.not_finite(expr, row, f64::NAN));
                }
                return Ok(Value::Factor(without_unused_levels(factor)));
            }
        }
        Ok(value)
    }

    pub(crate) fn numbers(&self, expr: &Expr) -> Result<Vec<f64>> {
        Ok(self.value(expr)?.into_numbers(expr)?.into_owned())
    }

    fn check_range(&self, numbers: &[f64], expr: &Expr) -> Result<()> {
        match first_out_of_range(numbers) {
            Some(row) if numbers[row].is_finite() => Err(self.too_large(expr, row)),
            Some(row) => Err(self.not_finite(expr, row, numbers[row])),
            None => Ok(()),
        }
    }

    /// The error for a row found by [`first_out_of_range`].
    pub(crate) fn too_large(&self, name: impl std::fmt::Display, row: usize) -> FormulaError {
        FormulaError::TooLarge(format!(
            "{} is beyond {:e} in row {}, too large to compute with; correct it or change its units",
            quoted(name),
            limits::MAGNITUDE,
            self.row_number(row)
        ))
    }

    fn not_finite(&self, expr: &Expr, row: usize, value: f64) -> FormulaError {
        let inputs = expr.columns().into_iter().filter_map(|name| match self.scope.column(name) {
            Ok(Values::Number(numbers)) => Some(format!(
                "{} is {}",
                quoted(name),
                deparse_number(numbers[self.table_row(row)])
            )),
            _ => None,
        });
        let inputs: Vec<String> = inputs.collect();
        let advice = if inputs.is_empty() || matches!(expr.kind, Kind::Name(_)) {
            "; correct or remove the row".to_owned()
        } else {
            format!(", where {}; change the transform or remove the row", list(inputs.into_iter()))
        };
        FormulaError::Data(format!(
            "{} is not finite ({}) in row {}{advice}",
            quoted(expr),
            deparse_number(value),
            self.row_number(row)
        ))
    }
}

/// The first number that is NaN or beyond [`limits::MAGNITUDE`].
pub(crate) fn first_out_of_range(numbers: &[f64]) -> Option<usize> {
    numbers.iter().position(|x| x.is_nan() || x.abs() > limits::MAGNITUDE)
}

/// Clears `complete` where `values` is missing, and counts those rows.
fn mark_missing(values: &Values, complete: &mut [bool]) -> usize {
    fn mark<T>(cells: &[T], complete: &mut [bool], is_missing: impl Fn(&T) -> bool) -> usize {
        let count = cells.iter().filter(|cell| is_missing(cell)).count();
        if count > 0 {
            complete.iter_mut().zip(cells).for_each(|(keep, cell)| *keep &= !is_missing(cell));
        }
        count
    }
    match values {
        Values::Number(numbers) => mark(numbers, complete, |number| number.is_nan()),
        Values::Boolean(flags) => mark(flags, complete, Option::is_none),
        Values::Text(factor) | Values::Unusable { as_text: Some(factor), .. } => {
            mark(&factor.codes, complete, |&code| code == Factor::MISSING)
        }
        Values::Unusable { .. } => 0,
    }
}

fn gather<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

fn without_unused_levels(factor: Cow<Factor>) -> Cow<Factor> {
    let mut occurs = vec![false; factor.levels.len()];
    factor.codes.iter().for_each(|&code| occurs[code as usize] = true);
    if !occurs.contains(&false) {
        return factor;
    }
    let mut levels = Vec::new();
    let mut new_code = Vec::new();
    for (level, occurs) in factor.levels.iter().zip(occurs) {
        new_code.push(levels.len() as u32);
        levels.extend(occurs.then(|| level.clone()));
    }
    let codes = factor.codes.iter().map(|&code| new_code[code as usize]).collect();
    Cow::Owned(Factor { levels, codes })
}
