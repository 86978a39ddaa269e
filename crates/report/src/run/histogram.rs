//! A quantity's histogram, its interval and its exact density.

use manychain_engine::Summary;

use super::column::Column;
use super::exact::Exact;
use crate::chart::{ALERT, Axis, Chart, Colour, INK, MAIN, Mark};
use crate::html::Html;
use crate::number::{given_percent, percent};

const FILL: Colour = MAIN.faded(0.5);
const BINS: f64 = 48.0;

/// Up to this many whole values get a bar each.
const MOST_BARS: f64 = 80.0;

/// Equal bins.
struct Bins {
    start: f64,
    width: f64,
    count: usize,
}

impl Bins {
    /// Bins of whole values have their edges half-way between two.
    fn covering(low: f64, high: f64, is_whole: bool, draws: usize) -> Self {
        if is_whole {
            let width = ((high - low + 1.0) / MOST_BARS).ceil();
            Self { start: low - 0.5, width, count: ((high - low + 1.0) / width).ceil() as usize }
        } else {
            let Axis { low, high, .. } = Axis::new(low, high);
            let count = (draws as f64).sqrt().clamp(5.0, BINS).floor();
            Self { start: low, width: (high - low) / count * (1.0 + 1e-9), count: count as usize }
        }
    }

    fn edge(&self, index: usize) -> f64 {
        self.start + index as f64 * self.width
    }

    /// The share of the values that each bin holds.
    fn shares(&self, values: &[f64]) -> Vec<f64> {
        let (mut counts, per_unit) = (vec![0usize; self.count], 1.0 / self.width);
        for value in values {
            let place = (value - self.start) * per_unit;
            if place >= 0.0 && place < self.count as f64 {
                counts[place as u32 as usize] += 1;
            }
        }
        counts.into_iter().map(|count| count as f64 / values.len() as f64).collect()
    }
}

/// All but the farthest draws, and less of a tail so heavy that it would hide the bulk.
fn range(quantile: impl Fn(f64) -> f64) -> (f64, f64) {
    let (low, high) = (quantile(0.025), quantile(0.975));
    let reach = if high > low { high - low } else { f64::INFINITY };
    (quantile(0.0002).max(low - reach), quantile(0.9998).min(high + reach))
}

/// A chart with room under its bars for the interval.
fn chart_for(x: Axis, heights: impl Iterator<Item = f64>) -> Chart {
    let top = Axis::from_zero(heights).high;
    Chart::new(x, Axis::new(-0.1 * top, top))
}

/// A bar at each value, with its share of the draws and its exact probability.
fn bars(bars: &[(f64, f64, Option<f64>)], is_whole: bool) -> Chart {
    let span = bars[bars.len() - 1].0 - bars[0].0;
    let gap = bars.windows(2).map(|pair| pair[1].0 - pair[0].0).reduce(f64::min).unwrap_or(1.0);
    let gap = gap.max(span / MOST_BARS);
    let x = Axis::new(bars[0].0 - 0.7 * gap, bars[0].0 + span + 0.7 * gap).whole(is_whole);
    let mut chart = chart_for(x, bars.iter().flat_map(|bar| [bar.1, bar.2.unwrap_or(0.0)]));
    for &(at, share, _) in bars.iter().filter(|bar| bar.1 > 0.0) {
        chart.rectangle(FILL, [at - 0.38 * gap, at + 0.38 * gap], [0.0, share]);
    }
    chart.dots(ALERT, 8, bars.iter().filter_map(|bar| Some((bar.0, bar.2?))));
    chart
}

/// The values of a quantity that keeps to a few, such as the states of a grid.
fn few_values(column: &Column, exact: Option<&Exact>) -> Option<Vec<f64>> {
    let mut values = column.sorted.clone();
    values.extend(exact.iter().flat_map(|exact| exact.values()));
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let is_discrete = exact.map_or(column.sorted.len() > 100 * values.len(), |e| e.is_discrete);
    (is_discrete && values.len() as f64 <= MOST_BARS).then_some(values)
}

/// The chart, and the share of the draws that it shows.
fn draw(column: &Column, exact: Option<&Exact>) -> (Chart, f64) {
    let is_whole = column.is_whole && exact.is_none_or(|exact| exact.is_discrete);
    let between = |exact: &Exact, from: f64, to: f64| exact.below(to) - exact.below(from);
    if !is_whole && let Some(values) = few_values(column, exact) {
        let mut all: Vec<_> =
            values.iter().map(|&x| (x, 0.0, exact.map(|e| between(e, x.next_down(), x)))).collect();
        for value in &column.values {
            let place = values.partition_point(|x| x < value);
            if values.get(place) == Some(value) {
                all[place].1 += 1.0 / column.values.len() as f64;
            }
        }
        return (bars(&all, false), all.iter().map(|bar| bar.1).sum());
    }

    let (mut low, mut high) = match column.extent {
        (low, high) if is_whole && high - low < MOST_BARS => (low, high),
        _ => range(|p| column.quantile(p)),
    };
    if let Some((least, most)) = exact.map(|exact| range(|p| exact.quantile(p))) {
        (low, high) = (low.min(least), high.max(most));
    }
    let bins = Bins::covering(low, high, is_whole, column.values.len());
    let shares = bins.shares(&column.values);
    let sides = |k: usize| [bins.edge(k), bins.edge(k + 1)];
    if is_whole {
        let bar = |(k, &share): (usize, &f64)| {
            let [from, to] = sides(k);
            (from.midpoint(to), share, exact.map(|exact| between(exact, from, to)))
        };
        return (
            bars(&Vec::from_iter(shares.iter().enumerate().map(bar)), true),
            shares.iter().sum(),
        );
    }

    // As the share of a bin, so that it has the units of the bars.
    let (left, right, step) = (bins.start, bins.edge(bins.count), bins.width / 4.0);
    let height = |exact: &Exact, k: usize| {
        let from = left + k as f64 * step;
        (from + step / 2.0, 4.0 * between(exact, from, from + step))
    };
    let curve = exact.iter().flat_map(|exact| (0..4 * bins.count).map(|k| height(exact, k)));
    let curve = Vec::from_iter(curve);
    // A density that is unbounded must not flatten the bars.
    let most = 3.0 * shares.iter().copied().fold(0.0, f64::max);
    let heights = shares.iter().copied().chain(curve.iter().map(|point| point.1.min(most)));
    let mut chart = chart_for(Axis::new(left, right), heights);
    chart.y = chart.y.unlabelled();
    let tops = shares.iter().enumerate().flat_map(|(k, &share)| sides(k).map(|x| (x, share)));
    chart.add(Mark::Area, FILL, tops.chain([(right, 0.0), (left, 0.0)]));
    chart.line(ALERT, 6, curve);
    (chart, shares.iter().sum())
}

pub fn figure(column: &Column, summary: Option<&Summary>, exact: Option<&Exact>) -> Html {
    let (mut chart, shown) = draw(column, exact);
    let under = chart.y.low / 2.0;
    let mut caption = String::from("Histogram");
    let interval = |s: &Summary| Some((s.lower?, s.q50?, s.upper?, s.interval?, s.hdi));
    if let Some((from, median, to, share, hdi)) = summary.and_then(interval) {
        chart.line(INK, 7, [(from, under), (to, under)]);
        chart.dots(INK, 11, [(median, under)]);
        caption += &format!(
            ", median and {} {}",
            given_percent(share),
            if hdi { "HDI" } else { "interval" }
        );
    }
    let outside = 1.0 - shown;
    if outside > 0.005 {
        caption += &format!("; {} not shown", percent(outside));
    }
    chart.figure(&caption)
}
