//! Deciding what a column of text is: categories, truth values, or numbers or dates gone wrong.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use unicode_normalization::UnicodeNormalization;

use crate::cell::{compose, is_missing, is_null_word, show, trim, truth};
use crate::column::MAX_LEVELS;
use crate::{Factor, Values, number};

/// Up to this many levels such as `10mg` are taken for categories; more, for measurements.
const MOST_DOSES: usize = 10;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Types a column of text, adding to `notices` what was assumed.
pub(crate) fn interpret(name: &str, cells: Factor, notices: &mut Vec<String>) -> Values {
    let factor = cells.relabel(|cell| Some(compose(trim(cell))).filter(|cell| !cell.is_empty()));
    if factor.levels.is_empty() {
        return Values::Number(vec![f64::NAN; factor.codes.len()]);
    }
    if let Some(flags) = booleans(&factor) {
        return Values::Boolean(flags);
    }
    let fault = numbers_or_dates(&factor)
        .or_else(|| stray_among_booleans(&factor))
        .or_else(|| respelt_level(&factor));
    if let Some(fault) = fault {
        return unusable(name, &fault, factor);
    }
    if let Some(level) = factor.levels.iter().find(|level| stands_for_nothing(level)) {
        notices.push(format!(
            "column {}: took {} for a category; if it means missing, empty those cells",
            show(name),
            show(level)
        ));
    }
    Values::Text(factor)
}

/// A column with a `fault` (cause and remedy) that can still serve as categories on request.
pub(crate) fn unusable(name: &str, fault: &str, factor: Factor) -> Values {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
    let term = if is_plain { name.to_owned() } else { format!("`{name}`") };
    let reason = format!(
        "column {} {fault}. To use its values as categories, write factor({term})",
        show(name)
    );
    Values::Unusable { reason, as_text: Some(factor) }
}

/// A column with too many distinct values to keep, of which `example` is not a plain number.
pub(crate) fn over_limit(name: &str, example: Option<&(usize, String)>) -> Values {
    let found = example.map_or("is not stored as plain numbers".into(), |(row, cell)| {
        format!("{}, which is not a plain number", cite((*row, cell)))
    });
    let reason = format!(
        "column {} {found}, and has more than {MAX_LEVELS} distinct values, too many for categories; \
         write it as plain numbers, or leave it out of the model",
        show(name)
    );
    Values::Unusable { reason, as_text: None }
}

/// "has `x` in data row 3", from the row's index.
pub(crate) fn cite((row, cell): (usize, &str)) -> String {
    format!("has {} in data row {}", show(cell), row + 1)
}

fn stands_for_nothing(level: &str) -> bool {
    is_missing(level) || is_null_word(level)
}

fn booleans(factor: &Factor) -> Option<Vec<Option<bool>>> {
    // Either letter alone may be a category, such as F for female.
    let flags = if factor.levels == ["F", "T"] {
        vec![Some(false), Some(true)]
    } else {
        let flag = |level: &String| {
            if stands_for_nothing(level) { Some(None) } else { truth(level).map(Some) }
        };
        factor.levels.iter().map(flag).collect::<Option<_>>()?
    };
    flags.iter().any(Option::is_some).then(|| factor.expand(&flags, None))
}

fn stray_among_booleans(factor: &Factor) -> Option<String> {
    let has = |value| factor.levels.iter().any(|level| truth(level) == Some(value));
    if !(has(true) && has(false)) {
        return None;
    }
    let is_stray = |level: &str| truth(level).is_none() && !stands_for_nothing(level);
    let stray = factor.first_row(|level| is_stray(&factor.levels[level]))?;
    Some(format!(
        "{}, among TRUE and FALSE; correct the cell, or empty it if it is missing",
        cite(stray)
    ))
}

/// Two levels that differ only in case, spacing, letter width or a final full stop.
fn respelt_level(factor: &Factor) -> Option<String> {
    let mut first_with = HashMap::with_capacity(factor.levels.len());
    let pair = factor.levels.iter().enumerate().find_map(|(index, level)| {
        let narrow: Cow<str> = if level.is_ascii() { level.into() } else { level.nfkc().collect() };
        let mut key = narrow.trim_end_matches('.').to_lowercase();
        key.retain(|c| !c.is_whitespace());
        first_with.insert(key, index).map(|earlier| [earlier, index])
    })?;
    let [one, other] = pair.map(|wanted| factor.first_row(|level| level == wanted).map(cite));
    Some(format!("{} and {}, which look like one category; spell them alike", one?, other?))
}

/// What a level resembles.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    Number,
    /// A number with symbols or a unit: `$3`, `5%`, `<5`, `1,234.5`, `2.5 kg`.
    Dressed,
    /// `18-24`
    Range,
    Date,
    Word,
    Nothing,
}

impl Look {
    fn of(level: &str, levels: usize) -> Self {
        if stands_for_nothing(level) {
            return Self::Nothing;
        }
        let (Some(start), Some(last)) =
            (level.find(char::is_numeric), level.rfind(char::is_numeric))
        else {
            return Self::Word;
        };
        if number::parse(level).is_some() {
            return Self::Number;
        }
        if is_date(level) {
            return Self::Date;
        }
        let digits = &level[start..last];
        let is_mark =
            |c: char| matches!(c, '.' | ',' | '\'' | '\u{2019}' | '\u{ff0e}') || c.is_whitespace();
        match digits.chars().find(|&c| !c.is_numeric() && !is_mark(c)) {
            Some('-' | '\u{2013}') => Self::Range,
            Some(_) => Self::Word,
            None if !level.contains(char::is_alphabetic) || digits.contains(['.', ',']) => {
                Self::Dressed
            }
            None if start == 0 && levels > MOST_DOSES => Self::Dressed,
            None => Self::Word,
        }
    }
}

/// Dates and times in the usual spellings: `2024-01-31`, `1/31/24`, `2024-01`, `31 Jan 2024`, `9:30`.
fn is_date(level: &str) -> bool {
    let runs: Vec<usize> =
        level.split(|c: char| !c.is_ascii_digit()).map(str::len).filter(|&run| run > 0).collect();
    let first_separator = level.chars().find(|c| !c.is_ascii_digit());
    let by_digits = match first_separator {
        Some('-' | '/') if matches!(runs[..], [4, 2] | [2, 4]) => true,
        Some('-' | '/' | '.' | '年') => {
            matches!(runs[..], [4, 1 | 2, 1 | 2, ..] | [1 | 2, 1 | 2, 2 | 4, ..])
        }
        Some(':') => matches!(runs[..], [1 | 2, 2, ..]),
        _ => false,
    };
    let is_month = |word: &str| {
        word.len() >= 3
            && MONTHS.iter().any(|month| {
                month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
            })
    };
    by_digits || level.split(|c: char| !c.is_alphabetic()).any(is_month)
}

/// The fault of a column in which numbers or dates make up half of the rows or of the levels.
fn numbers_or_dates(factor: &Factor) -> Option<String> {
    let looks: Vec<Look> =
        factor.levels.iter().map(|level| Look::of(level, factor.levels.len())).collect();
    let look_by_row = factor.expand(&looks, Look::Nothing);
    let prevail = |kinds: &[Look]| {
        [&looks, &look_by_row].into_iter().any(|all| {
            let matching = all.iter().filter(|look| kinds.contains(look)).count();
            matching > 0
                && 2 * matching >= all.iter().filter(|&&look| look != Look::Nothing).count()
        })
    };
    if prevail(&[Look::Date]) {
        let date = factor.first_row(|level| looks[level] == Look::Date)?;
        return Some(format!(
            "{}, a date or a time; convert the column to numbers, such as days since a start",
            cite(date)
        ));
    }
    let are_bands = looks.contains(&Look::Range) && !looks.contains(&Look::Number);
    if are_bands || !prevail(&[Look::Number, Look::Dressed]) {
        return None;
    }
    let Some(stray) =
        factor.first_row(|level| !matches!(looks[level], Look::Number | Look::Nothing))
    else {
        let number = factor.first_row(|level| looks[level] == Look::Number)?;
        return Some(format!(
            "{}, a number stored as text; give the column a numeric type",
            cite(number)
        ));
    };
    let remedy = if stray.1.contains(char::is_numeric) && !stray.1.starts_with('#') {
        "write plain numbers, without units, symbols or thousands separators"
    } else {
        "correct the cell, empty it if it is missing, or delete the row if it holds units, headings or a note"
    };
    Some(format!("looks numeric but {}, which is not a number; {remedy}", cite(stray)))
}
