//! The response, the trials and the offset, checked against the family.

use manychain_regression::Family;

use crate::error::{FormulaError, Result};
use crate::evaluate::Value;
use crate::frame::{Frame, first_out_of_range};
use crate::limits;
use crate::syntax::{Expr, Function, deparse_number};
use crate::wording::{list, quoted};

/// How to give a binomial response that is not binary.
const GROUPED: &str = "for counts of successes give `--trials COLUMN` or write \
                       cbind(successes, failures) as the response";

/// What is known of each row besides its predictors.
pub(crate) struct Response {
    /// The left side of the formula, quoted for messages.
    pub label: String,
    pub values: Vec<f64>,
    pub trials: Option<Vec<f64>>,
    pub offset: Option<Vec<f64>>,
}

/// Refuses trials where they mean nothing or are given twice.
pub(crate) fn check_trials(response: &Expr, trials: Option<&str>, family: Family) -> Result<()> {
    let paired = response.arguments_of(Function::Cbind).is_some();
    let problem = match (paired, trials.is_some(), matches!(family, Family::Binomial(_))) {
        (true, _, false) => "a cbind(successes, failures) response needs `--family binomial`",
        (_, true, false) => {
            "`--trials` needs `--family binomial`; for an exposure add offset(log(COLUMN))"
        }
        (true, true, _) => "cbind(successes, failures) already gives the trials; drop `--trials`",
        _ => return Ok(()),
    };
    Err(FormulaError::Specification(problem.into()))
}

impl Response {
    pub(crate) fn new(
        frame: &Frame,
        expr: &Expr,
        trials: Option<&Expr>,
        offsets: &[Expr],
        family: Family,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let (values, trials) = match (family, expr.arguments_of(Function::Cbind), trials) {
            (Family::Gaussian, ..) => (frame.numbers(expr)?, None),
            (Family::Poisson | Family::NegativeBinomial, ..) => {
                let advice = "for a rate, model the count and add offset(log(EXPOSURE))";
                (counts(frame, expr, advice)?, None)
            }
            (_, Some([successes, failures]), _) => {
                let advice = "cbind() takes the numbers of successes and of failures";
                let successes = counts(frame, successes, advice)?;
                let failures = counts(frame, failures, advice)?;
                let trials = successes.iter().zip(failures).map(|(s, f)| s + f).collect();
                (successes, Some(trials))
            }
            (_, _, Some(trials)) => {
                let (successes, trials) = successes_in_trials(frame, expr, trials)?;
                (successes, Some(trials))
            }
            _ => (binary(frame, expr, notices)?, None),
        };
        Ok(Self { label: quoted(expr), values, trials, offset: total_offset(frame, offsets)? })
    }
}

fn bad_value(frame: &Frame, expr: &Expr, row: usize, value: f64, rule: &str) -> FormulaError {
    let (name, value) = (quoted(expr), deparse_number(value));
    FormulaError::Data(format!("{name} is {value} in row {}, but {rule}", frame.row_number(row)))
}

fn counts(frame: &Frame, expr: &Expr, advice: &str) -> Result<Vec<f64>> {
    // A count computed as a proportion times a total is whole only up to rounding.
    const SLACK: f64 = 1e-7;
    let mut counts = frame.numbers(expr)?;
    for (row, count) in counts.iter_mut().enumerate() {
        let whole = count.round_ties_even();
        let rule = if *count < -SLACK {
            "a count cannot be negative; correct it, or leave the cell empty if it is missing"
                .into()
        } else if *count > limits::COUNT {
            "a count can be at most 2^53; correct it, or use `--family gaussian`".into()
        } else if (*count - whole).abs() > SLACK {
            format!("a count must be a whole number; {advice}")
        } else {
            *count = whole.abs();
            continue;
        };
        return Err(bad_value(frame, expr, row, *count, &rule));
    }
    Ok(counts)
}

fn successes_in_trials(frame: &Frame, expr: &Expr, trials: &Expr) -> Result<(Vec<f64>, Vec<f64>)> {
    let successes = counts(frame, expr, "give the number of successes, not their proportion")?;
    let totals = counts(frame, trials, "`--trials` names the number of attempts in each row")?;
    if let Some(row) = successes.iter().zip(&totals).position(|(hits, total)| hits > total) {
        let rule = format!(
            "{} is only {} there; successes cannot exceed trials, so correct one of them",
            quoted(trials),
            totals[row]
        );
        return Err(bad_value(frame, expr, row, successes[row], &rule));
    }
    Ok((successes, totals))
}

fn binary(frame: &Frame, expr: &Expr, notices: &mut Vec<String>) -> Result<Vec<f64>> {
    let name = quoted(expr);
    let factor = match frame.value(expr)? {
        Value::Factor(factor) => factor,
        value => {
            let numbers = value.into_numbers(expr)?;
            let Some(row) = numbers.iter().position(|&y| y != 0.0 && y != 1.0) else {
                return Ok(numbers.into_owned());
            };
            let rule = format!(
                "a binomial response must be 0 or 1; for two other codes write factor({expr}), \
                 and {GROUPED}"
            );
            return Err(bad_value(frame, expr, row, numbers[row], &rule));
        }
    };
    let [failure, success] = &factor.levels[..] else {
        return Err(FormulaError::Data(format!(
            "a binomial response needs exactly two levels, but {name} has {}; \
             correct the data, or say which is the success, as in I({expr} == {:?})",
            list(factor.levels.iter().map(|level| format!("{level:?}"))),
            factor.levels[factor.levels.len() - 1]
        )));
    };
    notices.push(format!("in {name}, {success:?} is the success and {failure:?} the failure"));
    Ok(factor.codes.iter().map(|&code| f64::from(code)).collect())
}

fn total_offset(frame: &Frame, offsets: &[Expr]) -> Result<Option<Vec<f64>>> {
    let Some((first, rest)) = offsets.split_first() else { return Ok(None) };
    let mut total = frame.numbers(first)?;
    for offset in rest {
        total.iter_mut().zip(frame.numbers(offset)?).for_each(|(total, x)| *total += x);
        if let Some(row) = first_out_of_range(&total) {
            return Err(frame.too_large(offset, row));
        }
    }
    Ok(Some(total))
}
