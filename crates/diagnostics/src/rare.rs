//! Quantities that nearly always have one value, such as the indicator of a rare event.
//!
//! Their R-hat and ESS rest on a few excursions, and the longest of those decides them. Among
//! thousands of labels one always fails, though each probability is known closely.

use crate::{Draws, sorted::Sorted};

/// Tail ESS looks at this share of a continuous quantity's draws, and no deeper.
const RARE: f64 = 0.05;

/// A chain that spends more than this share of the run away from the usual value may live there.
const VISIT: f64 = 0.25;

/// How a quantity departs from its usual value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rare {
    /// The share of draws that differ from it.
    share: f64,
    /// Whether every chain is mostly at it.
    pub only_visits: bool,
}

impl Rare {
    /// `None` unless some draws, but few, differ from the `median`.
    pub fn of(draws: Draws, sorted: &Sorted, median: f64) -> Option<Self> {
        let usual = sorted.count_while(|x| x <= median) - sorted.count_while(|x| x < median);
        let share = (sorted.count() - usual) as f64 / sorted.count() as f64;
        (share > 0.0 && share < RARE).then(|| {
            let mut away = vec![0.0; draws.chains];
            for row in draws.values.chunks_exact(draws.chains) {
                away.iter_mut().zip(row).for_each(|(count, &x)| *count += f64::from(x != median));
            }
            let most = VISIT * draws.iterations() as f64;
            Self { share, only_visits: away.iter().all(|&count| count <= most) }
        })
    }

    /// Whether this `ess` gives the share as small a standard error as `min_ess` gives a tail's.
    pub fn is_known(self, ess: f64, min_ess: f64) -> bool {
        self.share / ess <= RARE / min_ess
    }
}
