//! Whether Hamiltonian moves are accepted in the tails of each parameter as they are elsewhere.

use manychain_diagnostics::Summary;
use manychain_sampler::tail_acceptance;
use manychain_store::DrawSet;

use crate::Result;

/// The position of `accept_stat__` among a run's columns.
const ACCEPTANCE: usize = 1;

/// Hamiltonian moves out of this share of a parameter's draws, at either end, must be accepted
/// as often as the first of these, and moves out of a deeper tail as often as the second.
const TAIL: f64 = 0.01;
const LEAST_TAIL_ACCEPTANCE: [f64; 2] = [0.6, 0.4];

/// Where every other move is a fine trajectory, it is enough that those are accepted.
const LEAST_WITH_FINE_STEPS: [f64; 2] = [0.45, 0.35];

/// The check looks at the first so many draws.
const TAIL_ROWS: usize = 1 << 20;

/// The acceptance probabilities of a run's first moves.
pub(crate) struct Acceptances {
    /// How many iterations are looked at.
    pub window: usize,
    chains: usize,
    probabilities: Vec<f64>,
    least: [f64; 2],
}

impl Acceptances {
    pub fn read(draws: &DrawSet, fine_steps: bool) -> Result<Self> {
        let chains = draws.chain_numbers().len();
        let window = (TAIL_ROWS / chains.max(1)).max(2);
        let least = if fine_steps { LEAST_WITH_FINE_STEPS } else { LEAST_TAIL_ACCEPTANCE };
        Ok(Self { window, chains, least, probabilities: draws.read_first(ACCEPTANCE, window)? })
    }

    /// The acceptance in a tail of these consecutive draws, if it is too low.
    pub fn failed_tail(&self, values: &[f64], summary: &Summary) -> Option<f64> {
        // Missing a tail of this share would move an sd by about three standard errors.
        let deep = (0.5 / summary.ess_bulk.unwrap_or(1.0).sqrt()).min(TAIL);
        let shares = [TAIL, deep];
        let rates = self
            .among_outer_draws(values, summary, shares)
            .unwrap_or_else(|| tail_acceptance(values, &self.probabilities, self.chains, shares));
        let mut rates = rates.into_iter().zip(self.least);
        rates.find(|(rate, least)| rate < least).map(|(rate, _)| rate)
    }

    /// The same rates from the draws beyond `q2.5` and `q97.5` alone, if those hold both tails.
    fn among_outer_draws(
        &self,
        values: &[f64],
        summary: &Summary,
        shares: [f64; 2],
    ) -> Option<[f64; 2]> {
        let (low, high) = (summary.q2_5?, summary.q97_5?);
        let moves = values.iter().zip(self.probabilities.get(self.chains..)?);
        let counts = shares.map(|share| (moves.len() as f64 * share).floor());
        let (outer, probabilities): (Vec<f64>, Vec<f64>) =
            moves.filter(|&(&x, _)| (x < low) | (x > high)).unzip();
        let below = outer.iter().filter(|&&x| x < low).count();
        let shares = counts.map(|count| (count + 0.5) / outer.len() as f64);
        (below.min(outer.len() - below) as f64 > counts[0])
            .then(|| tail_acceptance(&outer, &probabilities, 0, shares))
    }
}

pub(crate) fn warning((name, rate): (&String, f64)) -> String {
    format!(
        "only {:.0}% of moves out of a tail of `{name}` are accepted, so the posterior is a funnel \
         there and that tail is visited too rarely; write the model in a non-centred form, or give \
         `--proposal hmc --shape dense` a smaller `--scale`",
        100.0 * rate
    )
}
