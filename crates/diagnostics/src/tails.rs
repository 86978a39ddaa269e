//! Whether the tails fall off fast enough for a mean and a standard deviation to exist.

use crate::sorted::Sorted;

/// The first moment that the tails leave undefined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Undefined {
    Mean,
    Sd,
}

/// Tests the distances from the median for a power tail, `P(|x - median| > d) ~ d^(-1/k)`.
///
/// The sd exists for `k < 1/2` and the mean for `k < 1`. Student's t with 2 and 1 degrees of
/// freedom lie exactly on those borders, so the cuts are a little lower.
pub(crate) fn undefined_moment(sorted: &Sorted, median: f64, ess: f64) -> Option<Undefined> {
    let count = sorted.split_count() as f64;
    let ess = ess.min(count);
    // Hill's estimate is biased upwards in a shallow tail, and noisy in a deep one.
    let share = (2.0 / ess.sqrt()).min(0.03);
    let tail = farthest(sorted, median, (share * count) as usize);
    // A few distinct values are a discrete quantity's, and say nothing of a power law.
    if tail.chunk_by(|a, b| a.0 == b.0).count() < 16 {
        return None;
    }
    let index = hill(&tail)?;
    let noise = 1.0 / (share * ess).sqrt();
    // A small, distant mode inflates the estimate too, but then the tail's end is light.
    if index < (0.3 + noise).max(0.4) || hill(&tail[..tail.len() / 4])? < 0.25 {
        return None;
    }
    Some(if index > (0.55 + 2.0 * noise).max(0.75) { Undefined::Mean } else { Undefined::Sd })
}

/// The distance and length of the runs that hold the `count` draws farthest from `median`.
fn farthest(sorted: &Sorted, median: f64, count: usize) -> Vec<(f64, usize)> {
    let (runs, values) = sorted.runs();
    let (mut low, mut high, mut taken) = (0, runs.len(), 0);
    let mut tail = Vec::new();
    while taken < count {
        let take_left = median - values[low] > values[high - 1] - median;
        let index = if take_left { low } else { high - 1 };
        (low, high) = if take_left { (low + 1, high) } else { (low, high - 1) };
        tail.push(((values[index] - median).abs(), runs[index].length()));
        taken += runs[index].length();
    }
    tail
}

/// Hill's estimate of `k`: the mean logarithm of the distances, over the last and least of them.
fn hill(tail: &[(f64, usize)]) -> Option<f64> {
    let (&(least, _), beyond) = tail.split_last().filter(|(last, _)| last.0 > 0.0)?;
    let logs = beyond.iter().map(|&(distance, length)| length as f64 * libm::log(distance / least));
    let count: usize = beyond.iter().map(|&(_, length)| length).sum();
    Some(logs.sum::<f64>() / count as f64).filter(|index| !index.is_nan())
}
