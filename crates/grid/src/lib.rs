//! Finite state spaces: states with weights, and a matrix of proposal chances.
//!
//! Everything is read as a fraction, so the Metropolis-Hastings chain can be worked out exactly and
//! then compared with its simulation.

mod exact;
mod read;
mod simulate;

use std::fmt;

use num_bigint::BigInt;
use num_traits::ToPrimitive;

pub use exact::{Exact, Ratio};
pub use simulate::{GridProposal, GridTarget};

type Fraction = num_rational::Ratio<BigInt>;

/// Not finite if either part is beyond the range of a float.
fn float(fraction: &Fraction) -> f64 {
    let part = |whole: &BigInt| whole.to_f64().filter(|x| x.is_finite()).unwrap_or(f64::NAN);
    part(fraction.numer()) / part(fraction.denom())
}

/// What is wrong with a state space.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GridError(String);

/// A valid state space: the states differ, some weight is positive, and each row sums to 1.
#[derive(Clone, Debug)]
pub struct StateSpace {
    states: Vec<Fraction>,
    weights: Vec<Fraction>,
    /// `proposal[x][y]` is the chance that x proposes y.
    proposal: Vec<Vec<Fraction>>,
}

/// Every entry in its lowest terms, so that two ways to type one space read the same.
impl fmt::Display for StateSpace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = [&self.states, &self.weights].into_iter().chain(&self.proposal);
        rows.flatten().try_for_each(|entry| write!(formatter, "{entry} "))
    }
}
