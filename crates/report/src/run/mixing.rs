//! How a quantity's chains move: their traces, ranks and autocorrelation.

use super::column::{Column, Reader, quantile, spread};
use crate::chart::{ALERT, Axis, BAND, Chart, Colour, MAIN, Mark, SERIES};
use crate::html::{Html, html};

/// The first so many chains are drawn, and the oddest.
const FIRST: usize = 2;
const TRACE_POINTS: usize = 200;
const RANK_BINS: usize = 20;
const LAGS: usize = 40;

/// The pairs of draws behind each lag's correlation.
const PAIRS: usize = 1 << 16;

pub const HOW_TO_READ: &str = "Chains that have mixed overlap in the trace, and lie near 1 in the \
    ranks: each has its share of every part of the pooled draws.";

pub fn legend(reader: &Reader) -> Html {
    let numbers = reader.draws.chain_numbers().iter().take(FIRST);
    html! {
        p(class = "note") {
            @ for (number, colour) in numbers.zip(SERIES) {
                : &colour.key(&format!("chain {number}"));
            }
            : &ALERT.key("the chain with the least even ranks");
            : &BAND.key("the middle 95% of all chains");
        }
    }
}

/// The range of the middle 95% of one value from each chain.
fn middle(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let mut sorted: Vec<_> = values.filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    match sorted[..] {
        [] => (f64::NAN, f64::NAN),
        _ => (quantile(&sorted, 0.025), quantile(&sorted, 0.975)),
    }
}

/// Each chain's share of its draws in each bin of the pooled ranks, over the pooled share.
pub struct Ranks {
    /// Each bin's ends, from 0 to 1, and every chain's ratio. Tied draws share a wider bin.
    bins: Vec<([f64; 2], Vec<f64>)>,
    /// The chain with the largest chi-square.
    oddest: usize,
}

impl Ranks {
    pub fn of(column: &Column) -> Self {
        // With fewer than twenty of a chain's draws in each, the bins would show only noise.
        let parts = (column.rows().len() / 20).clamp(5, RANK_BINS);
        let cuts = (1..parts).map(|k| column.quantile(k as f64 / parts as f64));
        let mut edges = Vec::new();
        for tied in Vec::from_iter(cuts).chunk_by(|a, b| a == b) {
            edges.extend((tied.len() > 1).then(|| tied[0].next_down()));
            edges.push(tied[0]);
        }
        let mut counts = vec![[0u32; RANK_BINS]; column.chains];
        for row in column.rows() {
            for (value, counts) in row.iter().zip(&mut counts).filter(|(x, _)| !x.is_nan()) {
                counts[edges.partition_point(|edge| edge < value)] += 1;
            }
        }
        let in_bin = |bin: usize| counts.iter().map(move |counts| f64::from(counts[bin]));
        let totals: Vec<f64> = (0..RANK_BINS).map(|bin| in_bin(bin).sum()).collect();
        let (all, mut end, mut bins) = (totals.iter().sum::<f64>(), 0.0, Vec::new());
        for (bin, total) in totals.into_iter().enumerate().filter(|&(_, total)| total > 0.0) {
            let ratios = in_bin(bin).map(|count| count * column.chains as f64 / total);
            bins.push(([end, end + total / all], Vec::from_iter(ratios)));
            end += total / all;
        }
        let unevenness = |chain: usize| -> f64 {
            bins.iter().map(|([from, to], all)| (to - from) * all[chain] * all[chain]).sum()
        };
        let oddest = (0..column.chains).max_by(|&a, &b| unevenness(a).total_cmp(&unevenness(b)));
        Self { oddest: oddest.unwrap_or(0), bins }
    }

    fn drawn(&self, chains: usize) -> impl Iterator<Item = (usize, Colour)> + Clone {
        let first = (0..chains.min(FIRST)).zip(SERIES).filter(|&(chain, _)| chain != self.oddest);
        first.chain([(self.oddest, ALERT)])
    }

    pub fn figure(&self, reader: &Reader) -> Html {
        let steps = |chain: usize| {
            self.bins.iter().flat_map(move |(ends, ratios)| ends.map(|x| (x, ratios[chain])))
        };
        let span = |(ends, ratios): &([f64; 2], Vec<f64>)| {
            let (low, high) = middle(ratios.iter().copied());
            ends.map(|x| (x, low, high))
        };
        let band: Vec<_> = self.bins.iter().flat_map(span).collect();
        let drawn = self.drawn(reader.chains);
        let heights = drawn.clone().flat_map(|(chain, _)| steps(chain)).map(|point| point.1);
        let heights = heights.chain(band.iter().map(|span| span.2)).chain([2.0]);
        let mut chart = Chart::new(Axis::new(0.0, 1.0), Axis::from_zero(heights));
        chart.band(BAND, &band);
        drawn.for_each(|(chain, colour)| chart.line(colour, 4, steps(chain)));
        let number = reader.draws.chain_numbers()[self.oddest];
        chart.figure(&format!("Ranks; chain {number} is the least even"))
    }
}

/// `warmup` has some of its steps, each with a value for every chain.
pub fn trace(column: &Column, warmup: &[(f64, Vec<f64>)], ranks: &Ranks, reader: &Reader) -> Html {
    let every = column.rows().len().div_ceil(TRACE_POINTS);

    let kept =
        column.rows().enumerate().step_by(every).map(|(row, values)| (reader.step(row), values));
    let rows: Vec<_> = warmup.iter().map(|(x, values)| (*x, &values[..])).chain(kept).collect();
    let span = |&(x, values): &(f64, &[f64])| {
        let (low, high) = middle(values.iter().copied());
        (x, low, high)
    };
    let band: Vec<_> = rows.iter().map(span).collect();
    let path = |chain: usize| rows.iter().map(move |(x, values)| (*x, values[chain]));
    let drawn = ranks.drawn(column.chains);
    let heights = drawn.clone().flat_map(|(chain, _)| path(chain)).map(|point| point.1);
    let y = Axis::around(heights.chain(band.iter().flat_map(|span| [span.1, span.2])));
    let x = Axis::new(rows[0].0.min(0.0), reader.step(column.rows().len() - 1));

    let mut chart = Chart::new(x.whole(true), y.whole(column.is_whole));
    if !warmup.is_empty() {
        chart.rectangle(SERIES[2].faded(0.16), [x.low, 0.0], [y.low, y.high]);
    }
    chart.band(BAND, &band);
    drawn.for_each(|(chain, colour)| chart.line(colour.faded(0.85), 3, path(chain)));
    chart.figure(if warmup.is_empty() { "Trace, by step" } else { "Trace, with warm-up shaded" })
}

/// About the mean of all chains, so that it stays high if they disagree. The lags reach to where
/// it has died away, or to half of a chain.
pub fn autocorrelation(mut column: Column, stride: usize) -> Html {
    // Halved, so that no difference overflows.
    let (low, high) = (column.extent.0 / 2.0, column.extent.1 / 2.0);
    let (per_unit, median) = (1.0 / (high - low), column.quantile(0.5));
    let standardize = |x: f64| (if x.is_finite() { x } else { median } / 2.0 - low) * per_unit;
    column.values.iter_mut().for_each(|x| *x = standardize(*x));
    let mean = column.values.iter().sum::<f64>() / column.values.len() as f64;

    let (rows, longest) = (column.rows().len(), column.rows().len() / 2);
    let row = |index: usize| &column.values[index * column.chains..][..column.chains];
    let at = |lag: usize| {
        let [mut product, mut squares] = [0.0; 2];
        for first in spread(rows - lag, PAIRS.div_ceil(column.chains)) {
            for (a, b) in row(first).iter().zip(row(first + lag)) {
                let (a, b) = (a - mean, b - mean);
                product += a * b;
                squares += a * a + b * b;
            }
        }
        2.0 * product / squares
    };
    let mut reach = LAGS / 2;
    while reach < longest && at(reach / 2) > 0.1 {
        reach *= 2;
    }
    let lags = (0..=reach.min(longest)).step_by(reach.min(longest).div_ceil(LAGS).max(1));
    let points: Vec<_> = lags.map(|lag| ((lag * stride) as f64, at(lag))).collect();

    let last = points[points.len() - 1].0;
    let y = Axis::around(points.iter().map(|point| point.1).chain([0.0, 1.0]));
    let mut chart = Chart::new(Axis::new(0.0, last.max(1.0)).whole(true), y);
    chart.add(Mark::Area, MAIN.faded(0.2), points.iter().copied().chain([(last, 0.0), (0.0, 0.0)]));
    chart.level(0.0);
    chart.line(MAIN, 5, points);
    chart.figure("Autocorrelation, by lag in draws")
}
