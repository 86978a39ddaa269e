//! Numbers as text: decimal points, decimal commas and separators between thousands.

/// The ways of writing a number that were seen in a cell, a column or a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Seen(u8);

impl Seen {
    /// No decimal mark: `12`.
    pub const WHOLE: Self = Self(1);
    /// A point that can only be a decimal mark: `1.5`, `0.234`.
    pub const POINT: Self = Self(2);
    /// A point that might separate thousands: `1.234`.
    pub const DOUBTFUL_POINT: Self = Self(4);
    /// A comma that can only be a decimal mark: `1,5`.
    pub const COMMA: Self = Self(8);
    /// A comma that might separate thousands: `1,234`.
    pub const DOUBTFUL_COMMA: Self = Self(16);
    /// A word such as `None`, taken as missing.
    pub const NULL_WORD: Self = Self(32);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any of `other` was seen.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn has_point(self) -> bool {
        self.has(Self::POINT.with(Self::DOUBTFUL_POINT))
    }

    pub fn has_comma(self) -> bool {
        self.has(Self::COMMA.with(Self::DOUBTFUL_COMMA))
    }

    /// Classifies a decimal mark by the digits on either side of it.
    fn mark(mark: u8, whole: &[u8], fraction: &[u8]) -> Self {
        let doubtful = fraction.len() == 3 && is_leading_group(whole) && all_digits(fraction);
        match (mark, doubtful) {
            (b'.', false) => Self::POINT,
            (b'.', true) => Self::DOUBTFUL_POINT,
            (_, false) => Self::COMMA,
            (_, true) => Self::DOUBTFUL_COMMA,
        }
    }
}

fn all_digits(bytes: &[u8]) -> bool {
    bytes.iter().all(u8::is_ascii_digit)
}

/// Whether these digits could come before a thousands separator.
fn is_leading_group(digits: &[u8]) -> bool {
    (1..=3).contains(&digits.len()) && digits[0] != b'0' && all_digits(digits)
}

const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// [`parse`] for the commonest cells: a minus sign, up to 15 digits and one decimal mark.
///
/// The digits and the power of ten are then exact doubles, so one division gives the nearest double.
#[inline]
pub(crate) fn parse_short(cell: &[u8]) -> Option<(f64, Seen)> {
    let body = cell.strip_prefix(b"-").unwrap_or(cell);
    if body.len() >= POWERS_OF_TEN.len() || !body.last()?.is_ascii_digit() {
        return None;
    }
    let mut digits = 0i64;
    let mut mark = None;
    for (at, &byte) in body.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = 10 * digits + i64::from(byte - b'0'),
            b'.' | b',' if mark.is_none() => mark = Some(at),
            _ => return None,
        }
    }
    let (size, seen) = mark.map_or((digits as f64, Seen::WHOLE), |at| {
        let fraction = &body[at + 1..];
        (digits as f64 / POWERS_OF_TEN[fraction.len()], Seen::mark(body[at], &body[..at], fraction))
    });
    Some((if body.len() < cell.len() { -size } else { size }, seen))
}

/// The nearest double to a trimmed cell, taking a point or a comma as the decimal mark.
pub(crate) fn parse(cell: &str) -> Option<(f64, Seen)> {
    let value = cell.parse().ok().or_else(|| {
        let respelt = cell
            .contains([',', '\u{2212}'])
            .then(|| cell.replace(',', ".").replace('\u{2212}', "-"));
        respelt?.parse().ok()
    })?;
    let body = unsigned(cell).as_bytes();
    let mark = body.iter().position(|byte| matches!(byte, b'.' | b','));
    Some((value, mark.map_or(Seen::WHOLE, |at| Seen::mark(body[at], &body[..at], &body[at + 1..]))))
}

fn unsigned(cell: &str) -> &str {
    cell.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(cell)
}

/// The value of a cell whose decimal mark is `decimal` and whose thousands may be separated by the
/// other mark, a space or an apostrophe.
pub(crate) fn parse_grouped(cell: &str, decimal: char) -> Option<f64> {
    let other_mark = if decimal == '.' { ',' } else { '.' };
    let separators = [other_mark, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}'];
    let (whole, fraction) = unsigned(cell).split_once(decimal).unwrap_or((unsigned(cell), ""));
    let mut groups = whole.split(separators).map(str::as_bytes);
    let well_grouped = !whole.contains(separators)
        || is_leading_group(groups.next()?)
            && groups.all(|group| group.len() == 3 && all_digits(group));
    if !well_grouped || fraction.contains(separators) {
        return None;
    }
    parse(&cell.replace(separators, "")).map(|(value, _)| value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn the_short_path_agrees_with_the_standard_parser(cell in "-?[0-9]{0,7}[.,]?[0-9]{1,7}") {
            let bits = |(value, seen): (f64, Seen)| (value.to_bits(), seen);
            prop_assert_eq!(bits(parse_short(cell.as_bytes()).unwrap()), bits(parse(&cell).unwrap()));
        }
    }
}
