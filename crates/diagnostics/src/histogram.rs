//! The shape of a quantity at a glance.

use crate::sorted::Sorted;

/// The most bars in a histogram.
const BARS: usize = 12;

/// The draws in bins of one width over the central 99%. Whole numbers get whole bins, and a bin for
/// each value if they have few. A constant has none.
pub(crate) fn histogram(sorted: &Sorted) -> Vec<usize> {
    let last = sorted.count() - 1;
    let [least, low, median, high, most] =
        [0, last / 200, last / 2, last - last / 200, last].map(|rank| sorted.nth(rank));
    let is_whole = [least, low, median, high, most].iter().all(|x| x.fract() == 0.0);
    let shows_all = low == high || (is_whole && most - least < BARS as f64);
    let (low, high) = if shows_all { (least, most) } else { (low, high) };
    if !(high - low).is_normal() {
        return Vec::new();
    }
    let (width, bars) = if is_whole {
        let width = ((high - low + 1.0) / BARS as f64).ceil();
        (width, ((high - low + 1.0) / width).ceil() as usize)
    } else {
        ((high - low) / BARS as f64, BARS)
    };
    let below = |bar: usize| match bar == bars && !is_whole {
        true => sorted.count_while(|x| x <= high),
        false => sorted.count_while(|x| x < low + bar as f64 * width),
    };
    let edges: Vec<usize> = (0..=bars).map(below).collect();
    edges.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect()
}
