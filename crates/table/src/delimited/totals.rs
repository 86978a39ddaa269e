//! Rows of totals, which would pass for one more, very influential, observation.

use crate::cell::show;
use crate::{Column, Values};

const SUM_WORDS: [&str; 10] =
    ["total", "totals", "subtotal", "sum", "summe", "gesamt", "totale", "totaal", "somme", "suma"];
const MEAN_WORDS: [&str; 3] = ["mean", "average", "avg"];

pub(super) const REMEDY: &str = "delete it, or if it is an observation, make it the first row";

/// A labelled total may have been rounded for display.
const ROUNDED: f64 = 1e-3;
const UNROUNDED: f64 = 1e-12;

/// How many terms have to add up before it is unlikely to be chance, with a label and without.
const TERMS_WITH_LABEL: usize = 4;
const TERMS_WITHOUT_LABEL: usize = 8;

fn words(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed))
}

/// Whether a cell could label a sum, as `Total (all sites)` does, though `Total Energies` does not.
pub(super) fn mentions_sum(cell: &str) -> bool {
    words(cell).any(|word| is_among(&SUM_WORDS, word))
}

/// Whether a cell says nothing but `Total`, `Grand total:`, `Average` or the like.
pub(super) fn is_summary_label(cell: &str) -> bool {
    let mut words = words(cell).skip_while(|word| word.eq_ignore_ascii_case("grand"));
    words.next().is_some_and(|word| is_among(&SUM_WORDS, word) || is_among(&MEAN_WORDS, word))
        && words.next().is_none()
}

/// Whether `label` is a category of an earlier row too, as in a column of `partial` and `total`.
pub(super) fn is_category(columns: &[Column], label: &str, last_row: usize) -> bool {
    first_rows(columns, |cell| cell == label).any(|(row, _)| row < last_row)
}

/// In each column of text, the first cell that `matches`, and its row.
fn first_rows(
    columns: &[Column],
    matches: impl Fn(&str) -> bool,
) -> impl Iterator<Item = (usize, &str)> {
    columns.iter().filter_map(move |column| match &column.values {
        Values::Text(factor) | Values::Unusable { as_text: Some(factor), .. } => {
            factor.first_row(|level| matches(&factor.levels[level]))
        }
        _ => None,
    })
}

/// Whether some column's value in `row` is the sum of those above it.
pub(super) fn adds_up(columns: &[Column], row: usize) -> bool {
    terms(columns, row, ROUNDED).any(|terms| terms > 1)
}

/// Refuses totals that cannot safely be dropped: those among the data, and those without a label.
pub(super) fn refuse_others(columns: &[Column], rows: usize) -> Result<(), String> {
    let refusal = |row: usize, label: String| {
        Err(format!("data row {}{label} is the sum of the rows above it; {REMEDY}", row + 1))
    };
    for (row, label) in first_rows(columns, mentions_sum) {
        if terms(columns, row, UNROUNDED).sum::<usize>() >= TERMS_WITH_LABEL {
            return refusal(row, format!(" ({})", show(label)));
        }
    }
    let Some(last) = rows.checked_sub(1) else { return Ok(()) };
    let is_mean = |cell: &str| is_summary_label(cell) && !mentions_sum(cell);
    if let Some((_, label)) = first_rows(columns, is_mean).find(|&(row, _)| row == last && row > 1)
    {
        let label = show(label);
        return Err(format!(
            "data row {rows} ({label}) looks like a summary of the rows above it; {REMEDY}"
        ));
    }
    let mut summed = terms(columns, last, UNROUNDED);
    let total = summed.try_fold(0, |total, terms| (terms > 1).then_some(total + terms));
    if total.is_some_and(|terms| terms >= TERMS_WITHOUT_LABEL) {
        refusal(last, String::new())
    } else {
        Ok(())
    }
}

/// For each numeric column with a value in `row`: the number of non-zero values above it if it is
/// their sum, and otherwise 0.
fn terms(columns: &[Column], row: usize, tolerance: f64) -> impl Iterator<Item = usize> {
    columns.iter().filter_map(move |column| {
        let Values::Number(numbers) = &column.values else { return None };
        let total = Some(numbers[row]).filter(|total| !total.is_nan())?;
        let above = numbers[..row].iter().filter(|number| !number.is_nan() && **number != 0.0);
        let (sum, count) = above.fold((0.0, 0), |(sum, count), number| (sum + number, count + 1));
        let is_sum = count > 1 && (sum - total).abs() < tolerance * total.abs();
        Some(if is_sum { count } else { 0 })
    })
}
