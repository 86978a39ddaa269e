//! Priors that the data plainly contradict.

use manychain_sampler::Gaussian;

use crate::Prior;
use crate::modes::{Estimate, Modes};

/// A conflict in one coefficient drags on its neighbours, so only the worst few are named.
const MOST_NAMED: usize = 3;

const REMEDY: &str = "check the units, and widen the prior or centre and scale the variables";

/// What is known about each coefficient.
pub struct Evidence<'a> {
    pub names: &'a [String],
    pub priors: &'a [Prior],
    pub modes: &'a Modes,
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
        if conflicts.is_empty() {
            return Vec::from_iter(self.joint_conflict());
        }
        conflicts.sort_by(|a, b| b.0.total_cmp(&a.0));
        let message = |(_, column, value, location, scale): (f64, usize, f64, f64, f64)| {
            let (name, value) = (&self.names[column], rounded(value));
            format!(
                "the prior on `{name}` (location {location}, scale {scale}) conflicts with the \
                 data, which put it near {value}; {REMEDY}"
            )
        };
        conflicts.into_iter().take(MOST_NAMED).map(message).collect()
    }

    /// The degrees of freedom left for the dispersion, if there are any.
    fn freedom(&self) -> Option<f64> {
        Some(self.observations? - self.priors.len() as f64).filter(|&freedom| freedom >= 1.0)
    }

    /// A conflict that the dispersion has absorbed, in a combination of coefficients that the data
    /// cannot tell apart. Under fitting priors, twice the lost fit is at most chi-square.
    fn joint_conflict(&self) -> Option<String> {
        let count = self.priors.len() as f64;
        let statistic = 2.0 * self.modes.lost_fit() * self.freedom()? / self.observations?;
        let pull = |(column, prior): (usize, &Prior)| {
            let (location, scale) = prior.location_scale()?;
            Some(((self.laplace.centre[column] - location).abs() / scale, column))
        };
        let pulls = self.priors.iter().enumerate().filter_map(pull);
        let name = &self.names[pulls.max_by(|a, b| a.0.total_cmp(&b.0))?.1];
        (statistic > count + 7.0 * count.sqrt() + 25.0).then(|| {
            format!(
                "the priors together, that on `{name}` among them, conflict with the data and \
                 force a much worse fit; {REMEDY}"
            )
        })
    }

    /// The estimate from the data alone, unless a heavy-tailed prior has given way to it.
    ///
    /// This sees a conflict that the posterior hides by inflating the dispersion.
    fn fitted(&self, column: usize, limit: f64) -> Option<Estimate> {
        let Estimate { value, mut error } = *self.modes.estimates.get(column)?;
        if let Some(observations) = self.observations {
            // The squared t quantile that matches a normal z is about df (e^(z^2 / df) - 1).
            let freedom = self.freedom()?;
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
