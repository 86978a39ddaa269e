//! Observations, pooled over the rows of a design.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::ANCHOR_LIMIT;
use super::probit::PooledProbit;
use crate::special::LN_SQRT_TAU;

/// The distribution of a response, given its linear predictor eta.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Counts of mean e^eta.
    Poisson,
    /// Successes among a number of trials.
    Binomial(Link),
    /// Normal, with mean eta and standard deviation `sigma`.
    Gaussian,
    /// Counts of mean mu = e^eta and variance mu + mu^2 / `phi`.
    NegativeBinomial,
}

/// How a binomial's chance of success follows from the linear predictor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// The logistic function.
    Logit,
    /// The standard normal distribution function.
    Probit,
}

impl Family {
    /// The name of the positive parameter that sets the variance, if there is one.
    pub fn dispersion(self) -> Option<&'static str> {
        match self {
            Self::Gaussian => Some("sigma"),
            Self::NegativeBinomial => Some("phi"),
            Self::Poisson | Self::Binomial(_) => None,
        }
    }
}

/// One value of the response.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    /// Its row of the design. Observations may share a row, unless they are Gaussian.
    pub row: usize,
    /// The count, the number of successes or the Gaussian value.
    pub value: f64,
    /// For the binomial, the number of trials. For the Gaussian, the number of observations that
    /// this one's squared residual stands for, as after a QR reduction. Otherwise 1.
    pub size: f64,
}

/// The sums over the observations of one row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pool {
    /// The sum of their values.
    pub total: f64,
    /// The sum of their sizes.
    pub size: f64,
}

impl Pool {
    /// A mean within about one Poisson deviation of this row's. It is a square number, so that
    /// many rows share it.
    pub(super) fn rounded_mean(self) -> f64 {
        let root = (self.total / self.size).sqrt().round().max(1.0);
        root * root
    }
}

/// How often a negative binomial count occurs in rows of one [`Pool::rounded_mean`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Tally {
    pub count: f64,
    pub mean: f64,
    pub occurrences: f64,
}

/// All that a likelihood needs to know of its observations.
#[derive(Clone, Debug)]
pub struct Responses {
    family: Family,
    pools: Vec<Pool>,
    pub(super) tallies: Vec<Tally>,
    /// The part of the log-likelihood that no parameter enters.
    pub(super) constant: f64,
}

impl Responses {
    /// Pools `observations` over a design of `rows` rows.
    pub fn new(
        family: Family,
        rows: usize,
        observations: impl Iterator<Item = Observation> + Clone,
    ) -> Self {
        let mut pools = vec![Pool::default(); rows];
        let mut constant = 0.0;
        for Observation { row, value, size } in observations.clone() {
            pools[row].total += value;
            pools[row].size += size;
            constant += match family {
                Family::Poisson => -ln_factorial(value),
                Family::Binomial(_) => {
                    ln_factorial(size) - ln_factorial(value) - ln_factorial(size - value)
                }
                Family::Gaussian => -size * LN_SQRT_TAU,
                Family::NegativeBinomial => 0.0,
            };
        }
        let mut occurrences = BTreeMap::new();
        if family == Family::NegativeBinomial {
            for Observation { row, value, .. } in observations {
                let key = (value.to_bits(), pools[row].rounded_mean().to_bits());
                *occurrences.entry(key).or_insert(0.0) += 1.0;
            }
        }
        let tally = |((count, mean), occurrences)| Tally {
            count: f64::from_bits(count),
            mean: f64::from_bits(mean),
            occurrences,
        };
        Self { family, pools, tallies: occurrences.into_iter().map(tally).collect(), constant }
    }

    /// The distribution of the observations.
    pub fn family(&self) -> Family {
        self.family
    }

    /// One for each row of the design.
    pub fn pools(&self) -> &[Pool] {
        &self.pools
    }

    /// Minus the second derivative of a row's log-likelihood in its predictor: its weight in
    /// Newton's method. Only a family that has a `dispersion` reads it.
    pub fn information(&self, row: usize, predictor: f64, dispersion: f64) -> f64 {
        let Pool { total, size } = self.pools[row];
        let predictor = predictor.clamp(-ANCHOR_LIMIT, ANCHOR_LIMIT);
        let logistic = |odds: f64| odds / (1.0 + odds) / (1.0 + odds);
        match self.family {
            Family::Poisson => size * libm::exp(predictor),
            Family::Binomial(Link::Logit) => size * logistic(libm::exp(predictor)),
            Family::Binomial(Link::Probit) => PooledProbit::information(predictor, self.pools[row]),
            Family::Gaussian => 1.0 / (dispersion * dispersion),
            Family::NegativeBinomial => {
                (total + size * dispersion) * logistic(libm::exp(predictor) / dispersion)
            }
        }
    }
}

/// The logarithm of the factorial of a whole number.
pub fn ln_factorial(count: f64) -> f64 {
    static SMALL: LazyLock<[f64; 256]> =
        LazyLock::new(|| std::array::from_fn(|count| libm::lgamma(count as f64 + 1.0)));
    let known = SMALL.get(count as usize).filter(|_| count == f64::from(count as u8));
    known.copied().unwrap_or_else(|| libm::lgamma(count + 1.0))
}
