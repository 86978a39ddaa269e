//! Plots of more than one quantity's draws: pairs, and acceptance by chain.

use manychain_engine::Result;

use super::column::{Column, Panel, Reader, quantile, spread};
use crate::chart::{ALERT, Axis, Chart, MAIN, extent};
use crate::html::{self, Html, html};
use crate::number::{count, percent};

const PAIRS: usize = 6;
const DOTS: usize = 500;
const STRETCHES: usize = 100;
const MOST_CHAINS: usize = 512;

/// A panel's sample, with what its ranks say.
struct Ranked<'a> {
    panel: &'a Panel<'a>,
    axis: Axis,
    /// Centred, and of length 1.
    ranks: Vec<f64>,
    /// How far the divergent draws' mean rank is from the middle.
    pull: f64,
}

impl<'a> Ranked<'a> {
    /// `None` for a constant.
    fn new(panel: &'a Panel<'a>) -> Option<Self> {
        let mut sorted: Vec<_> = panel.sample.iter().copied().filter(|x| x.is_finite()).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |value: &f64| {
            let above = sorted.len() - sorted.partition_point(|x| x <= value);
            let below = sorted.partition_point(|x| x < value);
            if value.is_nan() { 0.0 } else { below as f64 - above as f64 }
        };
        let length = panel.sample.iter().map(rank).map(|rank| rank * rank).sum::<f64>().sqrt();
        (length > 0.0 && !sorted.is_empty()).then(|| {
            let bulk = [0.001, 0.999].map(|probability| quantile(&sorted, probability));
            Self {
                panel,
                axis: Axis::around(panel.divergent.iter().copied().chain(bulk)),
                ranks: panel.sample.iter().map(|value| rank(value) / length).collect(),
                pull: panel.divergent.iter().map(rank).sum::<f64>().abs(),
            }
        })
    }
}

/// The pairs with the largest rank correlation. A funnel has none, so if there are divergences,
/// half of the pairs include the quantity in which those stand out most.
pub fn pairs(panels: &[Panel], reader: &Reader, is_partial: bool) -> Option<Html> {
    let mut ranked: Vec<_> =
        panels.iter().filter(|panel| panel.name != "lp__").filter_map(Ranked::new).collect();
    ranked.sort_by_key(|ranked| ranked.panel.index);
    let correlation = |i: usize, j: usize| -> f64 {
        ranked[i].ranks.iter().zip(&ranked[j].ranks).map(|(a, b)| a * b).sum()
    };
    let all = (0..ranked.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
    let mut pairs: Vec<_> = all.map(|(i, j)| (i, j, correlation(i, j))).collect();
    pairs.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    let suspect = (0..ranked.len()).max_by(|&a, &b| ranked[a].pull.total_cmp(&ranked[b].pull));
    let suspect = suspect.filter(|_| reader.divergences > 0);
    let has_suspect =
        |pair: &mut (usize, usize, f64)| suspect.is_some_and(|s| s == pair.0 || s == pair.1);
    let mut chosen: Vec<_> = pairs.extract_if(.., has_suspect).take(PAIRS / 2).collect();
    chosen.extend(pairs.into_iter().take(PAIRS - chosen.len()));

    let figure = |&(i, j, correlation): &(usize, usize, f64)| {
        let (Ranked { panel: x, axis: across, .. }, Ranked { panel: y, axis: up, .. }) =
            (&ranked[i], &ranked[j]);
        let mut chart = Chart::new(across.whole(x.is_whole), up.whole(y.is_whole));
        let dots = spread(x.sample.len(), DOTS).map(|row| (x.sample[row], y.sample[row]));
        chart.dots(MAIN.faded(0.35), 6, dots.filter(|&(x, y)| across.holds(x) && up.holds(y)));
        let divergent = x.divergent.iter().copied().zip(y.divergent.iter().copied());
        chart.dots(ALERT.faded(0.9), 8, divergent);
        chart.figure(&format!("{} against {}; correlation {correlation:.2}", y.name, x.name))
    };
    let mut note = String::from("A sample of the draws, for the largest rank correlations");
    note += if is_partial { " among the quantities above." } else { "." };
    if suspect.is_some() {
        let (marked, all) = (count(reader.divergent.len()), count(reader.divergences));
        note += &format!(" Orange marks {marked} of {all} draws that diverged.");
    }
    let plots = html! { div(class = "plots three") { @ for pair in &chosen { : &figure(pair); } } };
    (!chosen.is_empty()).then(|| html::section("Pairs", &note, &plots))
}

/// Each chain's mean acceptance probability. Of very many, each group's least and greatest.
pub fn acceptance(reader: &Reader) -> Result<Option<Html>> {
    let Some(index) = reader.find("accept_stat__") else { return Ok(None) };
    let (column, numbers) = (reader.read(index)?, reader.draws.chain_numbers());
    let (mut means, rows) = (vec![0.0; reader.chains], column.rows().len() as f64);
    for row in column.rows() {
        means.iter_mut().zip(row).for_each(|(mean, value)| *mean += value / rows);
    }
    let mut points: Vec<_> = numbers.iter().map(|&number| number as f64).zip(means).collect();
    points.retain(|point| point.1.is_finite() && rows > 0.0);
    let by_rate = |a: &(f64, f64), b: &(f64, f64)| a.1.total_cmp(&b.1);
    let Some(least) = points.iter().copied().min_by(by_rate) else { return Ok(None) };
    let most = extent(points.iter().map(|point| point.1)).1;

    let x = Axis::around(points.iter().map(|point| point.0)).whole(true);
    let groups = points.chunks(points.len().div_ceil(MOST_CHAINS));
    let ends = |group: &[(f64, f64)]| {
        [group.iter().copied().min_by(by_rate), group.iter().copied().max_by(by_rate)]
    };
    let mut dots: Vec<_> = groups.flat_map(ends).flatten().collect();
    dots.dedup();
    let mut chart = Chart::new(x, Axis::new(0.0, 1.0));
    chart.dots(MAIN.faded(0.6), 4, dots);
    chart.dots(ALERT, 7, [least]);
    let note = format!(
        "From {}, in chain {}, to {}. A chain far below the others is stuck.",
        percent(least.1),
        least.0,
        percent(most)
    );
    let plots = html! {
        div(class = "plots three") {
            : &chart.figure("Mean acceptance probability, by chain");
            : &over_time(&column, reader).figure("The same for all chains, by step");
        }
    };
    Ok(Some(html::section("Acceptance", &note, &plots)))
}

/// It drifts if the chains had not settled.
fn over_time(column: &Column, reader: &Reader) -> Chart {
    let rows = column.rows().len();
    let every = rows.div_ceil(STRETCHES);
    let point = |(index, stretch): (usize, &[f64])| {
        let last = (index * every + stretch.len() / column.chains) - 1;
        (reader.step(last), stretch.iter().sum::<f64>() / stretch.len() as f64)
    };
    let mut chart =
        Chart::new(Axis::new(0.0, reader.step(rows - 1)).whole(true), Axis::new(0.0, 1.0));
    chart.line(MAIN, 4, column.values.chunks(every * column.chains).enumerate().map(point));
    chart
}
