//! Columns that `.` sweeps in although they are unlikely to be meant as predictors.

use std::collections::BTreeSet;

use manychain_table::{Factor, Values};

use crate::error::{FormulaError, Result};
use crate::evaluate::Scope;
use crate::syntax::deparse_name;
use crate::terms::Terms;
use crate::wording::quoted;

/// Says which columns that came in through `.` look like row numbers or identifiers, or are also
/// offsets. Refuses text that differs in every row.
pub(crate) fn check_dot(scope: &Scope, terms: &Terms, notices: &mut Vec<String>) -> Result<()> {
    let in_offsets: BTreeSet<&str> = terms.offsets.iter().flat_map(|expr| expr.columns()).collect();
    let variables = terms.variables.iter().zip(terms.in_use());
    let swept = variables.filter(|(variable, in_use)| *in_use && !variable.written);
    for name in swept.flat_map(|(variable, _)| variable.expr.columns()) {
        let message = |oddity: &str| {
            format!(
                "`.` includes {} as a predictor, though it {oddity}; to leave it out, write . - {}",
                quoted(name),
                deparse_name(name)
            )
        };
        let oddity = match scope.column(name)? {
            Values::Text(factor) if factor.levels.len() > 2 && repeats(factor) == 0 => {
                return Err(FormulaError::Data(message(
                    "is an identifier, with different text in every row",
                )));
            }
            Values::Text(factor) if factor.levels.len() > repeats(factor).max(5) => {
                "looks like an identifier, with different text in most rows"
            }
            Values::Number(numbers) if counts_rows(numbers) => {
                "looks like a row number or an identifier"
            }
            _ if is_identifier_name(name) => "is named like a row number or an identifier",
            _ if in_offsets.contains(name) => "is also in an offset",
            _ => continue,
        };
        notices.push(message(oddity));
    }
    Ok(())
}

/// How many rows repeat the text of an earlier one.
fn repeats(factor: &Factor) -> usize {
    let present = factor.codes.iter().filter(|&&code| code != Factor::MISSING).count();
    present.saturating_sub(factor.levels.len())
}

/// Whether these are distinct whole numbers that are sorted (row numbers, perhaps after filtering)
/// or fill at least half of their range (the same after shuffling).
fn counts_rows(numbers: &[f64]) -> bool {
    let present = || numbers.iter().copied().filter(|number| !number.is_nan());
    if present().nth(2).is_none() || present().any(|number| number != number as i64 as f64) {
        return false;
    }
    if present().is_sorted_by(|a, b| a < b) || present().is_sorted_by(|a, b| a > b) {
        return true;
    }
    let (low, high) =
        present().fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
    if high - low >= 2.0 * numbers.len() as f64 {
        return false;
    }
    let mut seen = vec![false; (high - low) as usize + 1];
    present().all(|number| !std::mem::replace(&mut seen[(number - low) as usize], true))
}

/// `id`, `patient_id`, `SubjectID`, and the names that R and pandas give to row labels.
fn is_identifier_name(name: &str) -> bool {
    const WHOLE_NAMES: [&str; 14] = [
        "",
        "#",
        "no",
        "nr",
        "obs",
        "row",
        "rowid",
        "rowname",
        "rownames",
        "rownumber",
        "index",
        "idx",
        "unnamed0",
        "indexlevel0",
    ];
    const WORDS: [&str; 4] = ["id", "uuid", "guid", "identifier"];
    let lower = name.to_lowercase();
    let words = || lower.split(|c: char| !c.is_alphanumeric() && c != '#');
    let stem = name.strip_suffix("ID").or_else(|| name.strip_suffix("Id"));
    WHOLE_NAMES.contains(&words().collect::<String>().as_str())
        || words().any(|word| WORDS.contains(&word))
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
}
