//! Reading one column, and reducing it to its plots.

use manychain_engine::{DrawSet, Result, Summary};
use manychain_store::ColumnKind;

use super::exact::Exact;
use super::{histogram, mixing};
use crate::chart::extent;
use crate::html::{Html, html};
use crate::number::{count, significant};

/// A longer column is thinned to this many values: 64 MiB.
const MOST_VALUES: usize = 1 << 23;

/// The draws that stand for a column in choosing axes and bins, and in pair plots.
const SORTED: usize = 1 << 15;
const PAIRED: usize = 4000;
const MOST_DIVERGENT: usize = 150;

const WARMUP_POINTS: usize = 120;

/// The draws, as every plot sees them.
pub struct Reader<'a> {
    pub draws: &'a DrawSet,
    pub warmup: Option<DrawSet>,
    pub chains: usize,
    /// Every `stride`-th draw is read.
    pub stride: usize,
    /// Steps per draw.
    thin: u64,
    /// Some of the rows read that diverged, and the number of all of those.
    pub divergent: Vec<usize>,
    pub divergences: usize,
}

/// One quantity's values, as `[draw * chains + chain]`.
pub struct Column {
    pub values: Vec<f64>,
    pub chains: usize,
    /// A sample of the finite ones, ascending.
    pub sorted: Vec<f64>,
    /// The least and the greatest of all the finite ones.
    pub extent: (f64, f64),
    pub is_whole: bool,
}

/// What is kept of a column.
pub struct Panel<'a> {
    pub index: usize,
    pub name: &'a str,
    pub html: Html,
    pub is_whole: bool,
    /// Its values in the same rows as every other panel's, and in the divergent rows.
    pub sample: Vec<f64>,
    pub divergent: Vec<f64>,
}

impl<'a> Reader<'a> {
    pub fn new(draws: &'a DrawSet, thin: u64, warmup: Option<DrawSet>) -> Result<Self> {
        let chains = draws.chain_numbers().len().max(1);
        let stride = draws.draws().div_ceil((MOST_VALUES / chains).max(2)).max(1);
        let mut reader =
            Self { draws, warmup, chains, stride, thin, divergent: Vec::new(), divergences: 0 };
        if let Some(index) = reader.find("divergent__") {
            let flags = draws.read_column(index, stride)?;
            let rows: Vec<_> = (0..flags.len()).filter(|&row| flags[row] > 0.0).collect();
            reader.divergent = spread(rows.len(), MOST_DIVERGENT).map(|at| rows[at]).collect();
            reader.divergences = rows.len();
        }
        Ok(reader)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.draws.columns().iter().position(|column| column.name == name)
    }

    /// The step after warm-up of a row that was read.
    pub fn step(&self, row: usize) -> f64 {
        (row * self.stride + 1) as f64 * self.thin as f64
    }

    pub fn thinning_note(&self) -> String {
        match self.stride {
            1 => String::new(),
            stride => format!("The plots use 1 in {} draws. ", count(stride)),
        }
    }

    pub fn read(&self, index: usize) -> Result<Column> {
        let values = self.draws.read_column(index, self.stride)?;
        let sample = spread(values.len(), SORTED).map(|row| values[row]);
        let mut sorted: Vec<_> = sample.filter(|value| value.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        // A file of text has no types, and every float past 2^53 is whole.
        let is_whole = self.draws.columns()[index].kind != ColumnKind::Float
            || values.iter().all(|&x| x.is_nan() || f64::from(x as i32) == x);
        Ok(Column {
            extent: extent(values.iter().copied()),
            values,
            chains: self.chains,
            sorted,
            is_whole,
        })
    }

    /// Evenly spaced steps of a column's warm-up, each with its number counted back from 0.
    fn read_warmup(&self, name: &str) -> Result<Vec<(f64, Vec<f64>)>> {
        let Some(warmup) = &self.warmup else { return Ok(Vec::new()) };
        let Some(index) = warmup.columns().iter().position(|column| column.name == name) else {
            return Ok(Vec::new());
        };
        let stride = warmup.draws().div_ceil(WARMUP_POINTS).max(1);
        let step = |row: usize| (row * stride + 1) as f64 - warmup.draws() as f64;
        let values = warmup.read_column(index, stride)?;
        Ok(values.chunks(self.chains).enumerate().map(|(i, row)| (step(i), row.to_vec())).collect())
    }

    pub fn panel(
        &self,
        index: usize,
        summary: Option<&Summary>,
        exact: Option<&Exact>,
    ) -> Result<Panel<'a>> {
        let (name, column) = (self.draws.columns()[index].name.as_str(), self.read(index)?);
        let pick = |row: usize| column.values[row];
        let sample = spread(column.values.len(), PAIRED).map(pick).collect();
        let divergent = self.divergent.iter().copied().map(pick).collect();
        let (is_whole, ess) = (column.is_whole, summary.and_then(|summary| summary.ess_bulk));
        let rhat = summary.and_then(|summary| summary.rhat);
        let is_constant = column.values.iter().all(|&value| value == column.extent.0);
        let remark = match (rhat, ess) {
            _ if column.sorted.is_empty() => "has no finite draws".into(),
            _ if is_constant => format!("is always {}", significant(column.extent.0, 4)),
            _ if name == "lp__" => "the log density".into(),
            (Some(rhat), Some(ess)) => {
                format!("R-hat {}, bulk ESS {}", significant(rhat, 4), count(ess.round() as usize))
            }
            _ => String::new(),
        };
        let mut plots = Vec::new();
        if !column.sorted.is_empty() && (!is_constant || exact.is_some()) {
            let ranks = mixing::Ranks::of(&column);
            plots.push(mixing::trace(&column, &self.read_warmup(name)?, &ranks, self));
            plots.push(histogram::figure(&column, summary, exact));
            plots.push(ranks.figure(self));
            plots.push(mixing::autocorrelation(column, self.stride));
        }
        let html = html! {
            article(id = format!("column-{index}")) {
                h3 { : name; : " "; small : remark; }
                @ if let Some(exact) = exact { p(class = "note") : exact.describe(); }
                div(class = if exact.is_some() { "plots two" } else { "plots" }) {
                    @ for plot in &plots { : plot; }
                }
            }
        };
        Ok(Panel { index, name, html, is_whole, sample, divergent })
    }
}

impl Column {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.chains)
    }

    /// Roughly a quantile of the finite draws, of which there must be some.
    pub fn quantile(&self, probability: f64) -> f64 {
        quantile(&self.sorted, probability)
    }
}

pub fn quantile(sorted: &[f64], probability: f64) -> f64 {
    sorted[(probability * (sorted.len() - 1) as f64).round() as usize]
}

/// At most `most` of `count` positions, one from each equal stretch. Their places in the stretches
/// are scrambled, so that they do not all fall on one chain.
pub fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |k| {
        let (start, end) = (k * count / taken, (k + 1) * count / taken);
        start + ((k as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 33) as usize % (end - start)
    })
}
