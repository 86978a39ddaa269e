//! How single cells are spelt: padding, missing values and truth values.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// A cell without the spaces around it, those that cannot be seen included.
pub(crate) fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

/// A field of delimited text, trimmed. A space before an opening quote hides the quote from the
/// CSV reader, so such quotes come off here.
pub(crate) fn unpad(field: &str) -> &str {
    let cell = trim(field);
    let inside = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|_| field.starts_with(' ')).map_or(cell, trim)
}

/// Makes text that looks the same compare equal: joins letters and accents that are stored apart,
/// as macOS does, and replaces no-break spaces.
pub(crate) fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else {
        text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect()
    }
}

/// Whether a cell of delimited text is missing in a column of any kind.
pub(crate) fn is_missing(cell: &str) -> bool {
    matches!(
        cell,
        "" | "NA" | "N/A" | "n/a" | "#N/A" | "#NA" | "<NA>" | "NaN" | "nan" | "NAN" | "\\N"
    )
}

/// Whether a cell is missing among numbers or truth values, but may be a category among words.
/// `-` and `none` are not on the list, since they often stand for zero.
pub(crate) fn is_null_word(cell: &str) -> bool {
    matches!(cell, "NULL" | "null" | "Null" | "None" | "." | "na" | "n.a." | "N.A." | "missing")
}

/// `true` or `false`, in any case.
pub(crate) fn truth(cell: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| cell.eq_ignore_ascii_case(word).then_some(value))
}

/// Text from a file as a message shows it: in back quotes, short, with control characters escaped.
pub(crate) fn show(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut shown = String::from("`");
    for (count, c) in text.chars().enumerate() {
        if count == LONGEST {
            shown.push_str("...");
            break;
        } else if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown + "`"
}
