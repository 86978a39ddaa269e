//! Settling whether a column's points and commas mark decimals or thousands.

use crate::cell::is_null_word;
use crate::number::{self, Seen};
use crate::{Factor, text};

/// Whether a column's one mark is surely a decimal mark, given the marks in the whole file.
pub(super) fn marks_are_decimal(column: Seen, file: Seen, delimiter: u8) -> bool {
    let (points_elsewhere, commas_elsewhere) = (file.has(Seen::POINT), file.has(Seen::COMMA));
    match (column.has_point(), column.has_comma()) {
        (false, false) => true,
        (true, true) => false,
        // Beside decimal points in a comma-separated file, "1,2" is more likely a list.
        (false, true) if column.has(Seen::COMMA) => delimiter != b',' || !points_elsewhere,
        (false, true) => commas_elsewhere && !points_elsewhere,
        (true, false) if column.has(Seen::POINT) => true,
        // All that remains is columns such as 1.234, 12.500.
        (true, false) if points_elsewhere => delimiter == b',' || !commas_elsewhere,
        (true, false) => {
            !commas_elsewhere
                && match delimiter {
                    b',' => true,
                    // Semicolons come from countries that write 1.234 for 1234.
                    b';' => false,
                    // 850 beside 1.200 suggests thousands.
                    _ => !column.has(Seen::WHOLE),
                }
        }
    }
}

/// The decimal mark that a cell with thousands separators, such as `1.234,5`, shows a file to use.
pub(super) fn implied_mark(cell: &str) -> Seen {
    match (number::parse_grouped(cell, '.'), number::parse_grouped(cell, ',')) {
        (Some(_), None) => Seen::POINT,
        (None, Some(_)) => Seen::COMMA,
        _ => Seen::default(),
    }
}

/// The values of a column with thousands separators, if some cell, such as `1,234.5` or `1 234`,
/// shows that they are that, and all the others agree.
pub(super) fn grouped_numbers(factor: &Factor) -> Option<Vec<f64>> {
    let read = |decimal| -> Option<Vec<f64>> {
        let value = |level: &String| {
            if is_null_word(level) { Some(f64::NAN) } else { number::parse_grouped(level, decimal) }
        };
        factor.levels.iter().map(value).collect()
    };
    factor.levels.iter().find(|level| !is_null_word(level) && number::parse(level).is_none())?;
    let values = match (read('.'), read(',')) {
        (Some(one), Some(other))
            if one.iter().zip(&other).any(|(a, b)| a.to_bits() != b.to_bits()) =>
        {
            return None;
        }
        (one, other) => one.or(other)?,
    };
    Some(factor.expand(&values, f64::NAN))
}

/// Cause and remedy for a column of numbers whose marks are in doubt.
pub(super) fn doubt(factor: &Factor) -> Option<String> {
    let spelling = |level: &String| {
        if is_null_word(level) {
            Some(Seen::NULL_WORD)
        } else {
            number::parse(level).map(|(_, seen)| seen)
        }
    };
    let seen: Vec<Seen> = factor.levels.iter().map(spelling).collect::<Option<_>>()?;
    let point = factor.first_row(|level| seen[level].has_point());
    let comma = factor.first_row(|level| seen[level].has_comma());
    let cause = match (point, comma) {
        (Some(point), Some(comma)) => format!(
            "{} but {}, so it mixes points and commas",
            text::cite(point),
            text::cite(comma)
        ),
        _ if seen.contains(&Seen::COMMA) => {
            format!("{}, though other columns have decimal points", text::cite(comma?))
        }
        _ => format!(
            "{}, whose mark could be a decimal mark or a thousands separator",
            text::cite(point.or(comma)?)
        ),
    };
    Some(format!(
        "{cause}; save the file with commas between cells, decimal points and no thousands separators"
    ))
}
