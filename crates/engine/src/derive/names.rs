//! The columns of some draws, and the vectors and matrices that they make up.

use std::collections::HashMap;

use manychain_store::{ColumnKind, ColumnSpec};

use super::text::is_word_part;
use crate::stored::split_index;

/// The Jaro-Winkler similarity from which a name may be a slip for another.
const LEAST_LIKENESS: f64 = 0.7;

/// What an expression can name.
pub(super) struct Names<'a> {
    specs: &'a [ColumnSpec],
    columns: HashMap<&'a str, usize>,
    /// The indices and the column of each element.
    variables: HashMap<&'a str, Vec<(Vec<usize>, usize)>>,
}

/// A column, or a whole variable.
pub(super) struct Input {
    /// None for a column.
    pub extents: Vec<usize>,
    /// The indices, from 1, and the column of each element.
    pub elements: Vec<(Vec<usize>, usize)>,
    pub is_integer: bool,
}

impl<'a> Names<'a> {
    pub fn new(specs: &'a [ColumnSpec]) -> Self {
        let mut names = Self { specs, columns: HashMap::new(), variables: HashMap::new() };
        for (column, ColumnSpec { name, .. }) in specs.iter().enumerate() {
            names.columns.insert(name, column);
            if let Some((variable, index)) = split_index(name) {
                names.variables.entry(variable).or_default().push((index, column));
            }
        }
        names
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.get(name).copied()
    }

    /// The error is the problem, and a hint.
    pub fn find(&self, name: &str) -> Result<Input, (String, String)> {
        let single = self.column(name).map(|column| vec![(Vec::new(), column)]);
        let Some(elements) = single.or_else(|| self.variables.get(name).cloned()) else {
            return Err((format!("nothing stored is named `{name}`"), self.suggest(name)));
        };
        let mut extents = elements[0].0.clone();
        for (index, _) in &elements {
            extents.iter_mut().zip(index).for_each(|(extent, &i)| *extent = i.max(*extent));
        }
        let fits = |index: &[usize]| index.len() == extents.len() && !index.contains(&0);
        let size = extents.iter().try_fold(1, |size: usize, &extent| size.checked_mul(extent));
        if size != Some(elements.len()) || !elements.iter().all(|(index, _)| fits(index)) {
            return Err((
                format!("the draws do not hold every element of `{name}`, counted from 1"),
                format!(
                    "name stored ones, such as `{}`, or `--keep` them all",
                    self.specs[elements[0].1].name
                ),
            ));
        }
        let is_integer = elements.iter().all(|&(_, at)| self.specs[at].kind != ColumnKind::Float);
        Ok(Input { extents, elements, is_integer })
    }

    fn suggest(&self, name: &str) -> String {
        let variables = self.specs.iter().map(|c| split_index(&c.name).map_or(&*c.name, |v| v.0));
        let is_plain = |name: &str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| is_word_part(c) || c == '.')
        };
        let is_like = |other: &&str| {
            strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase()) >= LEAST_LIKENESS
        };
        let keep = "`--keep` left it out of the draws, add it there";
        match manychain_table::nearest(name, variables).filter(is_like) {
            Some(nearest) if is_plain(nearest) => format!("did you mean `{nearest}`? If {keep}"),
            Some(nearest) => {
                format!("did you mean `{nearest}`? Write it with those back-quotes. If {keep}")
            }
            None => format!("if {keep}"),
        }
    }
}
