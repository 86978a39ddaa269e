//! Column names: tidied, checked for gaps and repeats, and guessed from a slip.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::cell::{compose, show, trim};
use crate::{Column, Values};

/// A header as a name: trimmed, and on one line.
pub(crate) fn tidy(header: &str) -> String {
    let lines: Vec<&str> =
        header.split(['\r', '\n']).map(trim).filter(|line| !line.is_empty()).collect();
    compose(&lines.join(" ")).into_owned()
}

/// Whether pandas or readr made this name up for row labels.
pub(crate) fn is_index(name: &str) -> bool {
    matches!(name, "Unnamed: 0" | "...1") || name.starts_with("__index_level_")
}

/// The notice for a column of row labels that was left out.
pub(crate) fn index_notice(name: &str) -> String {
    let column = if name.is_empty() {
        "the unnamed first column".into()
    } else {
        format!("column {}", show(name))
    };
    format!(
        "left out {column}, as the row labels that R and pandas write; give it a name of its own to use it"
    )
}

/// Leaves one unusable column for each name that is repeated.
pub(crate) fn without_repeats(columns: Vec<Column>) -> Vec<Column> {
    let mut position_of = HashMap::new();
    let mut settled: Vec<Column> = Vec::new();
    for column in columns {
        match position_of.entry(column.name.clone()) {
            Entry::Vacant(entry) => {
                entry.insert(settled.len());
                settled.push(column);
            }
            Entry::Occupied(entry) => {
                let reason = format!(
                    "more than one column is named {}; give each a name of its own",
                    show(&column.name)
                );
                settled[*entry.get()].values = Values::Unusable { reason, as_text: None };
            }
        }
    }
    settled
}

/// The column at `index`, which has values but no name.
pub(crate) fn unnamed(index: usize) -> Column {
    let name = format!("column {}", index + 1);
    let reason = format!("{name} has values but no name; name it in the header, or delete it");
    Column { name, values: Values::Unusable { reason, as_text: None } }
}

/// The one of `names` that was most likely meant by `wanted`.
pub fn nearest<N: AsRef<str>>(wanted: &str, names: impl IntoIterator<Item = N>) -> Option<N> {
    // Edit distance is quadratic in length, and the start of a name is enough for a hint.
    let key = |name: &str| -> String {
        name.chars().filter(|c| !"`()".contains(*c)).take(64).collect::<String>().to_lowercase()
    };
    let wanted = key(wanted);
    let distance = |name: &N| {
        let name = key(name.as_ref());
        let edits = strsim::osa_distance(&name, &wanted);
        // A name typed only in part, as when back-quotes were forgotten, ranks just after one slip.
        if name.starts_with(&wanted) { (2 * edits).min(3) } else { 2 * edits }
    };
    names.into_iter().min_by_key(distance)
}
