//! Decides whether the posterior exists.
//!
//! The Poisson and binomial log-likelihoods are concave and bounded above, so the likelihood is
//! integrable over the flat-prior coefficients exactly when it falls to zero along every direction
//! of them. It fails to where columns are dependent, or where a *direction of recession* improves
//! some rows for ever and harms none: separation, or a level whose counts are all zero.
//!
//! The negative binomial has the Poisson's directions. At a small `phi` its integral over `p`
//! coefficients grows only like `phi^-p`, which the prior's `exp(-1/phi)` overcomes, and at a large
//! one it tends to the Poisson's. So it needs no further condition.

mod basis;
mod explain;
mod projection;
mod search;
mod tails;
mod vectors;

use manychain_regression::{Family, Prior};

use crate::design::Design;
use crate::error::{FormulaError, Result};
use crate::frame::Frame;
use crate::response::Response;
use crate::wording::counted;
use search::{Finding, Search, Side};

const PROPER_PRIOR: &str = "give a proper prior, such as --prior 'normal(0, 2.5)' \
                            with a scale that suits the units";

/// A model under examination.
struct Inquiry<'a> {
    frame: &'a Frame<'a>,
    design: &'a Design<'a>,
    response: &'a Response,
    family: Family,
    priors: &'a [Prior],
    search: Search<'a>,
}

/// Refuses a model that has no posterior. Returns notices on one that barely has.
pub(crate) fn check(
    frame: &Frame,
    design: &Design,
    response: &Response,
    family: Family,
    priors: &[Prior],
) -> Result<Vec<String>> {
    // The search for an exact Gaussian fit takes the offset and the response as further columns.
    let columns = design.columns.iter().chain(&response.offset).chain([&response.values]);
    let matrix: Vec<&[f64]> = columns.map(Vec::as_slice).collect();
    let search = Search::new(&matrix, sides(response, family));
    let inquiry = Inquiry { frame, design, response, family, priors, search };

    let all: Vec<usize> = (0..priors.len()).collect();
    let flat: Vec<usize> = all.iter().copied().filter(|&j| priors[j] == Prior::Flat).collect();
    let mut notices = Vec::new();
    let finding = if family == Family::Gaussian {
        notices.extend(inquiry.few_rows_notice(flat.len()));
        inquiry.examine_gaussian(matrix.len() - 1)?
    } else {
        inquiry.search.examine(&all)
    };
    if finding.dependencies.is_empty() && finding.recession.is_none() {
        return Ok(notices);
    }
    if flat == all {
        inquiry.refuse(&finding, &flat)?;
    } else {
        inquiry.refuse(&inquiry.search.examine(&flat), &flat)?;
    }
    if !finding.dependencies.is_empty() {
        let cause = inquiry.explain_dependencies(&finding.dependencies, all.len());
        notices.push(format!("{cause}, so only the priors determine some coefficients"));
    }
    if let Some(recession) = finding.recession {
        let cause = inquiry.explain_recession(recession).cause;
        notices.push(format!("{cause}, so only the priors keep the coefficients finite"));
    }
    notices.extend(inquiry.check_heavy_tails()?);
    Ok(notices)
}

fn sides(response: &Response, family: Family) -> Vec<Side> {
    let side = |(row, &y): (usize, &f64)| {
        let trials = response.trials.as_ref().map_or(1.0, |trials| trials[row]);
        match family {
            Family::Gaussian => Side::Pinned,
            _ if trials == 0.0 => Side::Free,
            _ if y == 0.0 => Side::Down,
            Family::Binomial(_) if y == trials => Side::Up,
            _ => Side::Pinned,
        }
    };
    response.values.iter().enumerate().map(side).collect()
}

impl Inquiry<'_> {
    /// Refuses any direction found among the `flat` coefficients.
    fn refuse(&self, finding: &Finding, flat: &[usize]) -> Result<()> {
        if !finding.dependencies.is_empty() {
            let cause = self.explain_dependencies(&finding.dependencies, flat.len());
            let remedy = self.remedy_for_dependencies(&finding.dependencies, flat.len());
            return Err(FormulaError::RankDeficient(format!(
                "{cause}, so the data cannot determine every coefficient; {remedy}, or {PROPER_PRIOR}"
            )));
        }
        let Some(recession) = &finding.recession else { return Ok(()) };
        let explain::Explanation { cause, remedy } = self.explain_recession(recession.clone());
        Err(FormulaError::NoPosterior(format!(
            "{cause}, so under a flat prior the coefficients can grow without limit; \
             {remedy}, or {PROPER_PRIOR}"
        )))
    }

    /// Refuses an exact fit of column `response`, and otherwise examines the design's columns.
    ///
    /// After an exact fit of `n` rows at rank `r`, the density of `log(sigma)` behaves like
    /// `sigma^(r - n)` near zero, which is not integrable whatever the coefficients' priors.
    fn examine_gaussian(&self, response: usize) -> Result<Finding> {
        let coefficients = self.priors.len();
        let mut finding = self.search.examine(&(0..=response).collect::<Vec<_>>());
        let dependencies = &mut finding.dependencies;
        let within = dependencies.partition_point(|sum| sum.last_column() < coefficients);
        let beyond = dependencies.split_off(within);
        let exact = match &beyond[..] {
            // An offset that the predictors cannot absorb must enter with a coefficient of 1.
            [fit] if response > coefficients => {
                let ratio = fit.weight(coefficients) / fit.weight(response);
                ((ratio + 1.0).abs() < 1e-6).then_some(fit)
            }
            fits => fits.last(),
        };
        let Some(fit) = exact else { return Ok(finding) };
        let (name, rows) = (&self.response.label, self.frame.rows());
        let consequence = "so sigma collapses to zero whatever the priors";
        if rows <= coefficients {
            return Err(FormulaError::RankDeficient(format!(
                "with {} and only {} the model fits {name} exactly, {consequence}; \
                 remove terms or add data",
                counted(coefficients, "coefficient"),
                counted(rows, "row")
            )));
        }
        Err(FormulaError::NoPosterior(match self.constant_response() {
            Some(cause) => format!("{cause}, {consequence}; check the response"),
            None => format!(
                "the model fits {name} exactly from {}, {consequence}; \
                 check whether a predictor was derived from the response, or the reverse",
                self.name_columns(fit.weights.iter().map(|w| w.0).filter(|&j| j < response))
            ),
        }))
    }

    /// With `f` flat-prior coefficients, the tails of those and of `sigma` are like a Student-t's
    /// with `n - f` degrees of freedom.
    fn few_rows_notice(&self, flat: usize) -> Option<String> {
        let rows = self.frame.rows();
        let lost = tails::lost_moments(rows as f64 - flat as f64)?;
        let subject = if flat == 0 { "sigma has" } else { "those coefficients and sigma have" };
        Some(format!(
            "with only {} for {}, {subject} no posterior {lost}; rely on the quantiles",
            counted(rows, "row"),
            counted(flat, "flat-prior coefficient")
        ))
    }
}
