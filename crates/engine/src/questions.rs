//! What a user may ask of the draws beyond the usual figures.

use clap::Args;
use manychain_diagnostics::Interval;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::refuse;

const HEADING: &str = "Questions of the draws";

/// Rows to add to the summary, and the interval to give. They are no part of a run's identity.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Args)]
#[serde(default)]
#[command(about = None, long_about = None)]
pub struct Questions {
    /// Add a row for a Stan expression of the stored values, such as 'p > 0.5' or 'mean(theta)'
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, help_heading = HEADING)]
    pub derive: Vec<String>,

    /// The probability in each row's interval [default: 0.95]
    #[arg(long, value_name = "P", help_heading = HEADING)]
    pub interval: Option<f64>,

    /// Give the shortest such interval, not the one with equal tails
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true, help_heading = HEADING)]
    pub hdi: Option<bool>,
}

impl Questions {
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(value) = self.interval.filter(|&value| !(value > 0.0 && value < 1.0)) {
            refuse!("`--interval` is {value}, but must lie between 0 and 1, such as 0.9");
        }
        Ok(())
    }

    pub(crate) fn credible_interval(&self) -> Interval {
        let probability = self.interval.unwrap_or(Interval::USUAL.probability);
        Interval { probability, shortest: self.hdi == Some(true) }
    }

    /// The same with nothing left out, so that no earlier question stands in for a default.
    pub(crate) fn in_full(&self) -> Self {
        let Interval { probability, shortest } = self.credible_interval();
        self.or(&Self {
            derive: vec![String::new()],
            interval: Some(probability),
            hdi: Some(shortest),
        })
    }

    /// These questions, with those of `earlier` in place of what they leave out.
    pub(crate) fn or(&self, earlier: &Self) -> Self {
        Self {
            derive: if self.derive.is_empty() { &earlier.derive } else { &self.derive }.clone(),
            interval: self.interval.or(earlier.interval),
            hdi: self.hdi.or(earlier.hdi),
        }
    }
}
