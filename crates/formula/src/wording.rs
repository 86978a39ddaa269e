//! Phrases that messages share.

use std::fmt::Display;

/// A name between back-quotes, unless it brings its own.
pub(crate) fn quoted(name: impl Display) -> String {
    let name = name.to_string();
    if name.contains('`') { name } else { format!("`{name}`") }
}

/// "a", "a and b", "a, b and c"; a long list ends in a count of the rest.
pub(crate) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 8;
    let total = items.len();
    let mut items: Vec<String> = items.take(SHOWN).collect();
    if total > SHOWN {
        items.push(format!("{} more", total - SHOWN));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// "1 row", "3 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "; the nearest is `x`", or nothing if there are no names.
pub(crate) fn nearest(wanted: &str, names: impl Iterator<Item = impl AsRef<str>>) -> String {
    let best = manychain_table::nearest(wanted, names);
    best.map_or(String::new(), |name| format!("; the nearest is {}", quoted(name.as_ref())))
}
