//! A quantity's histogram, its interval and its exact density.

use manychain_engine::Summary;

use super::column::Column;
use super::exact::Exact;
use crate::chart::{ALERT, Axis, Chart, INK, MAIN, Mark};
use crate::html::Html;
use crate::number::percent;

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
fn range(quantile: impl Fn(f64) -> f64, is_whole: bool) -> (f64, f64) {
    if is_whole && quantile(1.0) - quantile(0.0) < MOST_BARS {
        return (quantile(0.0), quantile(1.0));
    }
    let (low, high) = (quantile(0.025), quantile(0.975));
    let reach = if high > low { high - low } else { f64::INFINITY };
    (quantile(0.0002).max(low - reach), quantile(0.9998).min(high + reach))
}

pub fn figure(column: &Column, summary: Option<&Summary>, exact: Option<&Exact>) -> Html {
    let is_whole = column.is_whole && exact.is_none_or(|exact| exact.is_discrete);
    let (mut low, mut high) = range(|p| column.quantile(p), is_whole);
    if let Some((least, most)) = exact.map(|exact| range(|p| exact.quantile(p), is_whole)) {
        (low, high) = (low.min(least), high.max(most));
    }
    let bins = Bins::covering(low, high, is_whole, column.values.len());
    let shares = bins.shares(&column.values);
    let (left, right) = (bins.start, bins.edge(bins.count));

    // As the share of a bin, so that it has the units of the bars.
    let points = if is_whole { bins.count } else { 4 * bins.count };
    let step = (right - left) / points as f64;
    let height = |exact: &Exact, k: usize| {
        let from = left + k as f64 * step;
        (from + step / 2.0, (exact.below(from + step) - exact.below(from)) * bins.width / step)
    };
    let curve: Vec<_> = exact.iter().flat_map(|e| (0..points).map(|k| height(e, k))).collect();
    let top = Axis::from_zero(shares.iter().copied().chain(curve.iter().map(|point| point.1))).high;
    let y = Axis::new(-0.1 * top, top);
    let y = if is_whole { y } else { y.unlabelled() };
    let mut chart = Chart::new(Axis::new(left, right).whole(is_whole), y);

    let sides = |k: usize| [bins.edge(k), bins.edge(k + 1)];
    let colour = MAIN.faded(0.5);
    if is_whole {
        for (k, &share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
            let ([from, to], gap) = (sides(k), 0.12 * bins.width);
            chart.rectangle(colour, [from + gap, to - gap], [0.0, share]);
        }
        chart.dots(ALERT, 8, curve);
    } else {
        let tops = shares.iter().enumerate().flat_map(|(k, &share)| sides(k).map(|x| (x, share)));
        chart.add(Mark::Area, colour, tops.chain([(right, 0.0), (left, 0.0)]));
        chart.line(ALERT, 6, curve);
    }

    let mut caption = String::from("Histogram");
    if let Some((from, median, to)) = summary.and_then(|s| Some((s.q2_5?, s.q50?, s.q97_5?))) {
        chart.line(INK, 7, [(from, -0.05 * top), (to, -0.05 * top)]);
        chart.dots(INK, 11, [(median, -0.05 * top)]);
        caption += ", median and 95% interval";
    }
    let outside = 1.0 - shares.iter().sum::<f64>();
    if outside > 0.002 {
        caption += &format!("; {} not shown", percent(outside));
    }
    chart.figure(&caption)
}
