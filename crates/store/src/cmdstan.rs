//! CmdStan's output: a CSV file for each chain, with its settings in comments.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use manychain_table::{Column, Table, Values, read_text};
use rayon::prelude::*;

use crate::error::Context;
use crate::foreign::skipped_notice;
use crate::row_order::common_length;
use crate::{ColumnKind, ColumnSpec, DrawSet, Result, StoreError};

/// Every sampler of Stan's writes this column.
pub(crate) const LOG_DENSITY: &str = "lp__";

/// One file.
pub(crate) struct Chain<'a> {
    path: &'a Path,
    table: Table,
    /// The first value of each `key = value` in the comments.
    settings: HashMap<String, String>,
    /// The rows of saved warm-up, which come first.
    warmup: usize,
    /// The columns of text, which are left out.
    skipped: Vec<String>,
}

impl<'a> Chain<'a> {
    pub fn new(path: &'a Path, table: Table) -> Result<Self> {
        let refuse = |problem: String| Err(StoreError::not_draws(path, problem));
        if table.column(LOG_DENSITY).is_none() {
            return refuse(format!(
                "it has no column `{LOG_DENSITY}`; only CmdStan's files can be read together"
            ));
        }
        let text = read_text(path).cannot("read CmdStan's settings as plain text in", path)?;
        let (settings, adapted) = read_comments(&text);
        let setting = |key: &str| settings.get(key).map(String::as_str);
        if let Some(method) = setting("method").filter(|&method| method != "sample") {
            return refuse(format!(
                "it comes from CmdStan's `{method}`, which makes no Markov chain"
            ));
        }
        let count = |key| setting(key).and_then(|value| value.parse::<usize>().ok());
        // Without adaptation nothing marks the end of warm-up. Without parameters there is none.
        let has_warmup = matches!(setting("save_warmup"), Some("1" | "true"))
            && setting("algorithm") != Some("fixed_param")
            && table.column("stepsize__").is_some();
        let steps = count("num_warmup").or(count("warmup")).filter(|_| has_warmup).unwrap_or(0);
        let warmup = adapted.unwrap_or(steps.div_ceil(count("thin").unwrap_or(1).max(1)));
        if table.rows() <= warmup {
            return refuse("it has no draws after warm-up".into());
        }
        let texts =
            table.columns().iter().filter(|column| matches!(column.values, Values::Text(_)));
        let skipped: Vec<_> = texts.map(|column| column.name.clone()).collect();
        let table = skipped.iter().fold(table, |table, name| table.without(name));
        Ok(Self { path, table, settings, warmup, skipped })
    }

    /// The draws of one column.
    fn draws(&self, index: usize) -> Result<&[f64]> {
        let Column { name, values } = &self.table.columns()[index];
        match values {
            Values::Number(numbers) => Ok(&numbers[self.warmup..]),
            Values::Unusable { reason, .. } => Err(StoreError::not_draws(self.path, reason)),
            _ => Err(StoreError::not_draws(self.path, format!("`{name}` must hold numbers"))),
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.table.columns().iter().map(|column| column.name.as_str())
    }

    /// Refuses a chain that cannot be of the same posterior as the `first`.
    fn check_against(&self, first: &Self) -> Result<()> {
        let difference = match [self, first].map(|chain| chain.settings.get("model")) {
            [Some(own), Some(other)] if own != other => format!("`{own}` against `{other}`"),
            _ if self.names().eq(first.names()) => return Ok(()),
            _ => {
                let shared = self.names().zip(first.names()).take_while(|(a, b)| a == b).count();
                let name = self.names().nth(shared).or(first.names().nth(shared));
                format!("their columns differ from `{}` on", name.unwrap_or_default())
            }
        };
        let problem = format!(
            "it comes from another model or other data than {} ({difference}); give only the \
             chains of one run",
            first.path.display()
        );
        Err(StoreError::not_draws(self.path, problem))
    }
}

/// The settings, and the number of rows above the comment that ends adaptation.
fn read_comments(text: &str) -> (HashMap<String, String>, Option<usize>) {
    let (mut settings, mut rows) = (HashMap::new(), None);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    for line in text.split(['\r', '\n']).filter(|line| line.contains(is_word)) {
        match line.trim_start_matches(['"', ' ']).strip_prefix('#').map(str::trim) {
            Some(comment) if comment.starts_with("Adaptation terminated") => {
                return (settings, rows);
            }
            Some(comment) => {
                let Some((key, value)) = comment.split_once('=') else { continue };
                let value = value.trim().split(|c| !is_word(c)).next().unwrap_or_default();
                settings.entry(key.trim().to_owned()).or_insert_with(|| value.to_owned());
            }
            None if rows.is_none() => rows = line.contains(LOG_DENSITY).then_some(0),
            None => rows = rows.map(|rows| rows + 1),
        }
    }
    (settings, None)
}

impl DrawSet {
    /// Reads one table as [`from_file`](Self::from_file) does, or several CSV files of CmdStan's.
    pub fn from_files(paths: &[&Path]) -> Result<Self> {
        if let [path] = paths {
            return Self::from_file(path);
        }
        let chains: Vec<_> =
            paths.par_iter().map(|path| Chain::new(path, Table::read(path)?)).collect();
        Self::from_chains(&chains.into_iter().collect::<Result<Vec<_>>>()?)
    }

    pub(crate) fn from_chains(chains: &[Chain]) -> Result<Self> {
        let first =
            chains.first().ok_or_else(|| StoreError::Invalid("no file was named".into()))?;
        chains.iter().try_for_each(|chain| chain.check_against(first))?;
        check_distinct(chains)?;
        let id = |chain: &Chain| chain.settings.get("id")?.parse().ok();
        let mut numbers: Vec<usize> = chains.iter().filter_map(id).collect();
        if numbers.iter().collect::<HashSet<_>>().len() < chains.len() {
            numbers = (1..=chains.len()).collect();
        }
        let lengths: Vec<_> = chains.iter().map(|c| c.table.rows() - c.warmup).collect();
        let (draws, cut) = common_length(&lengths, &numbers);

        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for (index, name) in first.names().enumerate() {
            let mut column = vec![0.0; draws * chains.len()];
            for (position, chain) in chains.iter().enumerate() {
                let slots = column[position..].iter_mut().step_by(chains.len());
                slots.zip(chain.draws(index)?).for_each(|(slot, &value)| *slot = value);
            }
            let is_whole = column.iter().all(|&value| f64::from(value as i32) == value);
            let kind = if is_whole { ColumnKind::Integer } else { ColumnKind::Float };
            columns.push(ColumnSpec::new(bracketed(name), kind));
            values.push(column);
        }
        let warmup = chains.iter().map(|chain| chain.warmup).max().filter(|&rows| rows > 0);
        let mut notices = first.table.notices().to_vec();
        notices.extend(warmup.map(|rows| format!("left out {rows} draws of saved warm-up")));
        notices.extend(cut);
        notices.extend(skipped_notice(&first.skipped));
        Ok(Self { notices, ..Self::from_columns(columns, numbers, values)? })
    }
}

/// A chain that is counted twice would agree with itself, and double the ESS.
fn check_distinct(chains: &[Chain]) -> Result<()> {
    let mut seen = HashMap::new();
    for chain in chains {
        let mut bits = Vec::new();
        for index in 0..chain.table.columns().len() {
            let draws = chain.draws(index)?;
            bits.extend([0, draws.len() / 2, draws.len() - 1].map(|at| draws[at].to_bits()));
        }
        let is_same = |other: &&Chain| {
            let pair = |index| Some((chain.draws(index).ok()?, other.draws(index).ok()?));
            let mut pairs = (0..chain.table.columns().len()).filter_map(pair);
            pairs.all(|(a, b)| a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits()))
        };
        if let Some(other) = seen.insert(bits, chain).filter(is_same) {
            let problem = format!(
                "it has the same draws as {}; name each chain once, and give each its own `id`",
                other.path.display()
            );
            return Err(StoreError::not_draws(chain.path, problem));
        }
    }
    Ok(())
}

/// `theta.1.2` as `theta[1,2]`.
fn bracketed(name: &str) -> String {
    match name.split_once('.') {
        Some((variable, index)) if index.split('.').all(|i| i.parse::<usize>().is_ok()) => {
            format!("{variable}[{}]", index.replace('.', ","))
        }
        _ => name.to_owned(),
    }
}
