//! Directions in the user's words: columns, levels and rows.

use std::collections::BTreeMap;

use manychain_regression::Family;

use super::Inquiry;
use super::basis::Combination;
use super::search::{Recession, support};
use crate::design::Block;
use crate::syntax::deparse_number;
use crate::wording::{counted, list, quoted};

/// Leaving out one column or term at a time repeats the search, which is cheap up to this size.
const FEW_COLUMNS: usize = 64;

/// Why coefficients can grow without limit, and what to do other than change the prior.
pub(super) struct Explanation {
    pub cause: String,
    pub remedy: &'static str,
}

impl Inquiry<'_> {
    /// The column after the design's last is the offset.
    pub(super) fn name_columns(&self, columns: impl Iterator<Item = usize>) -> String {
        let name = |j: usize| match self.design.names.get(j) {
            Some(_) if self.is_intercept(j) => "the intercept".to_owned(),
            Some(name) => quoted(name),
            None => "the offset".to_owned(),
        };
        list(columns.collect::<Vec<_>>().into_iter().map(name))
    }

    fn is_intercept(&self, column: usize) -> bool {
        column == 0 && self.design.blocks[0].variables.is_empty()
    }

    fn block_of(&self, column: usize) -> &Block {
        let blocks = &self.design.blocks;
        &blocks[blocks.partition_point(|block| block.columns.end <= column)]
    }

    pub(super) fn constant_response(&self) -> Option<String> {
        let (name, values) = (&self.response.label, &self.response.values);
        let binomial = matches!(self.family, Family::Binomial(_));
        let constant = values.iter().all(|&y| y == values[0]);
        match &self.response.trials {
            Some(trials) if trials == values => Some(format!("every trial of {name} is a success")),
            _ if binomial && constant && values[0] == 0.0 => {
                Some(format!("{name} is a failure (0) in every row"))
            }
            None if constant => {
                Some(format!("{name} is {} in every row", deparse_number(values[0])))
            }
            _ => None,
        }
    }

    /// Why `dependencies` were found among `coefficients` columns.
    pub(super) fn explain_dependencies(
        &self,
        found: &[Combination],
        coefficients: usize,
    ) -> String {
        let rows = self.search.informative_rows();
        if rows < coefficients {
            let which = if coefficients < self.priors.len() { " with flat priors" } else { "" };
            let used = if rows < self.frame.rows() { " with any trials" } else { "" };
            let (coefficients, rows) = (counted(coefficients, "coefficient"), counted(rows, "row"));
            return format!("the model has {coefficients}{which} but only {rows}{used}");
        }
        let first = self.without_bystanders(&found[0]);
        let column = first.last_column();
        let (name, values) =
            (self.name_columns([column].into_iter()), &self.design.columns[column]);
        let block = self.block_of(column);
        let others = first.weights.iter().map(|&(other, _)| other).filter(|&other| other != column);
        let mut cause = match first.weights[..] {
            [_] if values.iter().any(|&x| x != 0.0) => {
                format!("{name} is 0 in every row with trials")
            }
            [_] if block.variables.len() > 1 && self.design.factors(block).is_some() => {
                format!("no row has the combination {name}")
            }
            [_] => format!("{name} is 0 in every row"),
            [(other, _), _]
                if self.is_intercept(other) && values.iter().all(|&x| x == values[0]) =>
            {
                format!(
                    "{name} is always {} and duplicates the intercept",
                    deparse_number(values[0])
                )
            }
            [(other, _), _] if self.is_intercept(other) => format!(
                "{name} is constant to 13 digits in the rows that count, so it duplicates the \
                 intercept unless it is centred"
            ),
            _ => format!("{name} is a linear combination of {}", self.name_columns(others)),
        };
        if found.len() > 1 {
            let rest = self.name_columns(found[1..].iter().map(Combination::last_column));
            cause += &format!(" (also redundant: {rest})");
        }
        cause
    }

    /// Among nearly parallel columns, rounding can give weight to one that the sum does not need.
    fn without_bystanders(&self, dependency: &Combination) -> Combination {
        let mut needed = dependency.clone();
        let suspects = support([dependency]);
        for suspect in suspects.iter().filter(|_| suspects.len() <= FEW_COLUMNS) {
            let mut others = support([&needed]);
            others.retain(|column| column != suspect);
            needed = self.search.examine(&others).dependencies.pop().unwrap_or(needed);
        }
        needed
    }

    pub(super) fn remedy_for_dependencies(&self, found: &[Combination], flat: usize) -> String {
        let block = self.block_of(found[0].last_column());
        let name = quoted(&block.label);
        if self.search.informative_rows() < flat {
            "remove terms, add data".to_owned()
        } else if block.columns.len() == 1 {
            format!("drop {name}")
        } else if block.variables.len() == 1 {
            format!("merge levels of {name}, drop it or the term that it repeats")
        } else {
            format!("drop {name}, merge levels that never meet, write a * b in place of a lone a:b")
        }
    }

    pub(super) fn explain_recession(&self, recession: Recession) -> Explanation {
        let Recession { direction, rows } = self.simplest(recession);
        let columns = support([&direction]);
        let blocks = self.blocks_among(&columns);
        if blocks.is_empty()
            && let Some(cause) = self.constant_response()
        {
            return Explanation { cause, remedy: "check the response" };
        }
        if let Some(cause) = blocks.iter().find_map(|block| self.explain_levels(block, &rows)) {
            return Explanation { cause, remedy: "merge such a level with another, drop its rows" };
        }
        let terms = match &blocks[..] {
            [] => "the intercept".to_owned(),
            _ => list(blocks.iter().map(|block| quoted(&block.label))),
        };
        let (together, ending) = if blocks.len() > 1 { (" together", "") } else { ("", "s") };
        let response = &self.response.label;
        let numbers = list(rows.iter().map(|&row| self.frame.row_number(row).to_string()));
        let rows_named = format!("{} {numbers}", if rows.len() == 1 { "row" } else { "rows" });
        let cause = match self.family {
            Family::Binomial(_) if 2 * rows.len() >= self.frame.rows() => format!(
                "{terms}{together} predict{ending} {response} perfectly, ties aside (separation)"
            ),
            Family::Binomial(_) => format!(
                "{terms}{together} predict{ending} {response} perfectly in {rows_named} (separation)"
            ),
            _ => format!(
                "{terms}{together} single{ending} out {rows_named}, where {response} is always zero"
            ),
        };
        Explanation {
            cause,
            remedy: if blocks.len() > 1 { "drop a term" } else { "drop the term" },
        }
    }

    /// The terms that own some of `columns`, without the intercept.
    fn blocks_among(&self, columns: &[usize]) -> Vec<&Block> {
        let slopes = columns.iter().filter(|&&column| !self.is_intercept(column));
        let mut blocks: Vec<&Block> = slopes.map(|&column| self.block_of(column)).collect();
        blocks.dedup_by_key(|block| block.columns.start);
        blocks
    }

    /// A direction over few terms. The first one found usually involves innocent terms as well.
    fn simplest(&self, mut recession: Recession) -> Recession {
        let columns = support([&recession.direction]);
        let blocks = self.blocks_among(&columns);
        let among = |columns: &[usize], keep: &dyn Fn(usize) -> bool| {
            let kept = columns.iter().copied().filter(|&j| self.is_intercept(j) || keep(j));
            self.search.examine(&kept.collect::<Vec<_>>()).recession
        };
        let alone = |block: &&Block| among(&columns, &|j| block.columns.contains(&j));
        if let Some(found) = among(&columns, &|_| false) {
            return found;
        }
        if blocks.len() == 1 {
            return recession;
        }
        if let Some(found) = blocks.iter().find_map(alone) {
            return found;
        }
        for block in blocks.iter().rev().filter(|_| columns.len() <= FEW_COLUMNS) {
            let columns = support([&recession.direction]);
            recession = among(&columns, &|j| !block.columns.contains(&j)).unwrap_or(recession);
        }
        recession
    }

    /// Names the levels, or combinations of levels, all of whose rows are `improved` the same way.
    fn explain_levels(&self, block: &Block, improved: &[usize]) -> Option<String> {
        let factors = self.design.factors(block)?;
        // Whether each cell's rows are all improved failures, and all improved successes.
        let mut cells: BTreeMap<Vec<u32>, [bool; 2]> = BTreeMap::new();
        let mut improved = improved.iter().peekable();
        let mut cell = Vec::new();
        for (row, &y) in self.response.values.iter().enumerate() {
            let moves = improved.next_if_eq(&&row).is_some();
            if self.response.trials.as_ref().is_some_and(|trials| trials[row] == 0.0) {
                continue;
            }
            cell.clear();
            cell.extend(factors.iter().map(|factor| factor.codes[row]));
            let this = [moves && y == 0.0, moves && y > 0.0];
            match cells.get_mut(&cell) {
                Some(all) => *all = [all[0] && this[0], all[1] && this[1]],
                None => drop(cells.insert(cell.clone(), this)),
            }
        }
        let response = &self.response.label;
        let outcomes = match self.family {
            Family::Binomial(_) => ["a failure", "a success"],
            _ => ["zero"; 2],
        };
        let clause = |(side, outcome): (usize, &&str)| {
            let label = |cell: &Vec<u32>| {
                let levels = factors.iter().zip(cell).map(|(f, &code)| &*f.levels[code as usize]);
                quoted(levels.collect::<Vec<_>>().join(":"))
            };
            let labels: Vec<_> = cells.iter().filter(|c| c.1[side]).map(|c| label(c.0)).collect();
            let noun = if labels.len() == 1 { "level" } else { "levels" };
            (!labels.is_empty())
                .then(|| format!("always {outcome} in {noun} {}", list(labels.into_iter())))
        };
        let clauses: Vec<String> = outcomes.iter().enumerate().filter_map(clause).collect();
        let term = quoted(&block.label);
        (!clauses.is_empty()).then(|| format!("{response} is {} of {term}", clauses.join(" and ")))
    }
}
