//! Priors that the data plainly contradict.

use manychain_sampler::Gaussian;

use crate::Prior;
use crate::modes::Estimate;

/// A conflict in one coefficient drags on its neighbours, so only the worst few are named.
const MOST_NAMED: usize = 3;

/// What is known about each coefficient.
pub struct Evidence<'a> {
    pub names: &'a [String],
    pub priors: &'a [Prior],
    /// From the data alone, if they were fitted.
    pub estimates: &'a [Estimate],
    /// The number of observations that an estimated dispersion rests on.
    pub observations: Option<f64>,
    pub laplace: &'a Gaussian,
}

impl Evidence<'_> {
    /// One message for each of the worst conflicts.
    pub fn cautions(&self) -> Vec<String> {
        // Among many coefficients, the largest of as many normal variates is near sqrt(2 ln p).
        let limit = (16.0 + 2.0 * libm::log(self.priors.len() as f64)).sqrt();
        let mut conflicts = Vec::new();
        for (column, prior) in self.priors.iter().enumerate() {
            let Some((location, scale)) = prior.location_scale() else { continue };
            let distance =
                |Estimate { value, error }| (value - location).abs() / libm::hypot(scale, error);
            let estimates =
                [self.fitted(column, limit), self.implied(column)].into_iter().flatten();
            if let Some(estimate) =
                estimates.into_iter().find(|&estimate| distance(estimate) > limit)
            {
                conflicts.push((distance(estimate), column, estimate.value, location, scale));
            }
        }
        conflicts.sort_by(|a, b| b.0.total_cmp(&a.0));
        let message = |(_, column, value, location, scale): (f64, usize, f64, f64, f64)| {
            let (name, value) = (&self.names[column], rounded(value));
            format!(
                "the prior on `{name}` (location {location}, scale {scale}) conflicts with the \
                 data, which put it near {value}; check the units, and widen that prior or centre \
                 and scale the variables"
            )
        };
        conflicts.into_iter().take(MOST_NAMED).map(message).collect()
    }

    /// The estimate from the data alone, unless a heavy-tailed prior has given way to it.
    ///
    /// This sees a conflict that the posterior hides by inflating the dispersion.
    fn fitted(&self, column: usize, limit: f64) -> Option<Estimate> {
        let Estimate { value, mut error } = *self.estimates.get(column)?;
        if let Some(observations) = self.observations {
            // The squared t quantile that matches a normal z is about df (e^(z^2 / df) - 1).
            let freedom = Some(observations - self.priors.len() as f64).filter(|&df| df >= 1.0)?;
            error *= (observations * libm::expm1(limit * limit / freedom)).sqrt() / limit;
        }
        let overruled = (self.laplace.centre[column] - value).abs() > limit * error;
        (overruled || matches!(self.priors[column], Prior::Normal { .. }))
            .then_some(Estimate { value, error })
    }

    /// The estimate that is left when a normal prior is divided out of the posterior. Its distance
    /// from the prior is |mode - location| / sqrt(scale^2 - sd^2).
    fn implied(&self, column: usize) -> Option<Estimate> {
        let Prior::Normal { location, scale } = self.priors[column] else { return None };
        let sd = self.laplace.sd(column);
        // The data's share of the precision. A smaller one is lost in the approximation's error.
        let share = Some(1.0 - (sd / scale) * (sd / scale)).filter(|&share| share > 1e-3)?;
        let value = location + (self.laplace.centre[column] - location) / share;
        Some(Estimate { value, error: sd / share.sqrt() })
    }
}

/// To three significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
