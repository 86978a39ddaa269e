//! Taylor series of a row's log-likelihood in the shift d of its predictor.
//!
//! Under a canonical link the response enters only the linear term. The rest is -n b(eta + d), with
//! b = exp for the Poisson and b(x) = ln(1 + e^x) for the logit.

use std::f64::consts::PI;

use super::{Family, Link};

/// The highest degree of a series.
pub(super) const MOST_DEGREE: usize = 11;

/// A family with a canonical link.
#[derive(Clone, Copy)]
pub(super) enum Cumulant {
    Exp,
    Softplus,
}

impl Cumulant {
    pub fn of(family: Family) -> Option<Self> {
        match family {
            Family::Poisson => Some(Self::Exp),
            Family::Binomial(Link::Logit) => Some(Self::Softplus),
            _ => None,
        }
    }

    /// The coefficients of b at `predictor`, by power. Those below the square are left at 0.
    pub fn series(self, predictor: f64) -> [f64; MOST_DEGREE + 1] {
        // The coefficients of the mean m = b' follow from m' = m, or from m' = m - m^2. For the
        // latter, reflecting keeps m under 1/2, where nothing cancels.
        let (start, reflection) = match self {
            Self::Exp => (libm::exp(predictor), 1.0),
            Self::Softplus => (1.0 / (1.0 + libm::exp(predictor.abs())), -predictor.signum()),
        };
        let mut mean = [start; MOST_DEGREE];
        let mut series = [0.0; MOST_DEGREE + 1];
        for power in 1..MOST_DEGREE {
            let square: f64 = match self {
                Self::Exp => 0.0,
                Self::Softplus => (0..power).map(|low| mean[low] * mean[power - 1 - low]).sum(),
            };
            mean[power] = (mean[power - 1] - square) * (1.0 / power as f64);
            let sign = if power % 2 == 0 { reflection } else { 1.0 };
            series[power + 1] = mean[power] * (sign / (power + 1) as f64);
        }
        series
    }

    /// A bound on the coefficient of an even `power`, 8 or more, anywhere within `reach` of
    /// `predictor`. So the series that stops before it errs by at most this times d^`power`.
    pub fn remainder_bound(self, predictor: f64, reach: f64, power: usize) -> f64 {
        match self {
            Self::Exp => libm::exp(predictor + reach) / (1..=power).product::<usize>() as f64,
            Self::Softplus => {
                // b' has poles of residue 1 at the odd multiples of i pi. The nearest pair adds at
                // most 2 / (power distance^power), and an integral bounds the others.
                let gap = (predictor.abs() - reach).max(0.0);
                let square = gap * gap + PI * PI;
                let distance_power: f64 = std::iter::repeat_n(square, power / 2).product();
                2.0 * (1.0 + 0.08 * square.sqrt()) / (power as f64 * distance_power)
            }
        }
    }
}
