//! Drift that the chains share.
//!
//! R-hat weighs a start's bias against the posterior's sd, but many chains make the MCSE far
//! smaller than that. Chains that pass R-hat forget their start well within the first eighth of
//! their draws, which therefore differs from the last by 8 times the bias of the whole. That
//! difference has 4 times the standard error, so the drift is twice the bias in MCSEs.

use crate::series::Series;

/// The most often that a stationary run is said to drift.
const FALSE_ALARMS: f64 = 1e-3;

/// The larger drift of the scores, which are not yet centred, and of their sizes.
pub(crate) fn drift(scores: &Series) -> f64 {
    drift_of(scores, |score| score).max(drift_of(scores, f64::abs))
}

/// `|sum d| / sqrt(sum d^2)`, where `d` is the change from each chain's first eighth to its last.
fn drift_of(scores: &Series, transform: impl Fn(f64) -> f64) -> f64 {
    let (values, chains) = (scores.values(), scores.chains);
    let early = values.chunks_exact(chains).take(scores.length.div_ceil(4));
    let mut changes = vec![0.0; chains];
    for (early, late) in early.zip(values.rchunks_exact(chains)) {
        for ((change, &early), &late) in changes.iter_mut().zip(early).zip(late) {
            *change += transform(late) - transform(early);
        }
    }
    let squares: f64 = changes.iter().map(|d| d * d).sum();
    if squares > 0.0 { changes.iter().sum::<f64>().abs() / squares.sqrt() } else { 0.0 }
}

/// The largest drift that passes, among so many quantities.
///
/// In a stationary, reversible chain `d` is as likely to have either sign. By Hoeffding's
/// inequality each of a quantity's two drifts then exceeds `t` with a probability under
/// `2 exp(-t^2 / 2)`, whatever the tails and the number of chains.
pub(crate) fn most_drift(quantities: usize) -> f64 {
    (2.0 * libm::log(4.0 * quantities as f64 / FALSE_ALARMS)).sqrt()
}

/// The bias, in MCSEs, that gives this drift.
pub(crate) fn bias(drift: f64) -> f64 {
    drift / 2.0
}
