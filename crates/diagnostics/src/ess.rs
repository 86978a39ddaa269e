//! Effective sample size by Geyer's initial monotone sequence.

use crate::{autocovariance::Autocovariances, moments::Halves, series::Series};

/// With fewer draws in a chain no lag is summed, and an ESS would not depend on the draws.
pub(crate) const MIN_ITERATIONS: usize = 12;

/// The ESS of a centred series with moments `halves`; `None` if it is constant or too short.
pub(crate) fn effective_size(series: &Series, halves: &Halves) -> Option<f64> {
    let mut autocovariances = Autocovariances::new(series);
    geyer(halves, |lag| autocovariances.at(lag))
}

/// `N / tau`, from the mean `autocovariance` at lags 1, 2, ... in turn.
///
/// `tau = -1 + 2 (P_0 + P_1 + ...)`, with `P_k = rho_2k + rho_2k+1` made non-increasing and cut
/// before the first that is not positive, and `rho_t = 1 - (W - autocovariance_t) / var+`.
/// Vehtari et al. (2021), section 3.2; the ends of the sum are treated as in `posterior` 1.6.
pub(crate) fn geyer(halves: &Halves, mut autocovariance: impl FnMut(usize) -> f64) -> Option<f64> {
    if 2 * halves.length() < MIN_ITERATIONS || halves.total == 0.0 {
        return None;
    }
    let mut rho = |lag| 1.0 - (halves.within - autocovariance(lag)) / halves.total;
    let (mut lag, mut even, mut pair) = (0, 1.0, 1.0 + rho(1));
    let (mut sum, mut least_pair) = (0.0, f64::INFINITY);
    while lag + 5 < halves.length() && pair > 0.0 {
        least_pair = least_pair.min(pair);
        sum += least_pair;
        lag += 2;
        even = rho(lag);
        pair = even + rho(lag + 1);
    }
    // The even lag at the cut steadies the estimate for antithetic chains.
    let last = if pair >= 0.0 { even } else { even.max(0.0) };
    // A strictly alternating series sums no pair; `posterior` then gives 2.
    let tau = if lag == 0 { 2.0 } else { -1.0 + 2.0 * sum + last };
    let count = halves.count() as f64;
    Some(count / tau.max(1.0 / libm::log10(count)))
}
