//! Candidates from the prior, so that only the likelihood ratio decides.

use manychain_kernel::Lanes;

use crate::{Prior, Proposal, Step, TargetError};

/// The independence sampler on a target's prior.
pub struct FromPrior<'a>(pub Box<dyn Prior + 'a>);

impl FromPrior<'_> {
    /// Writes f(x) - f(y), where f is the log Jacobian, plus the prior's log density if `corrected`.
    fn difference(&self, step: Step<'_>, corrected: bool) -> Result<(), TargetError> {
        step.log_hastings.fill(0.0);
        let [rows] = Step::buffers(step.scratch);
        rows.reshape(2, step.current.chains());
        for (points, sign) in [(step.current, 1.0), (&*step.candidate, -1.0)] {
            self.0.log_density(points, rows)?;
            for row in Lanes::iter_rows(rows).skip(usize::from(!corrected)) {
                step.log_hastings.iter_mut().zip(row).for_each(|(sum, term)| *sum += sign * term);
            }
        }
        Ok(())
    }
}

impl Proposal for FromPrior<'_> {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        self.0.draw(step.streams, step.candidate)?;
        self.difference(step, true)
    }

    /// The Jacobian is no part of the correction: without it, the bias would depend on the scale on
    /// which the sampler happens to work, not that on which the parameters are declared.
    fn propose_uncorrected(&self, step: Step<'_>) -> Result<(), TargetError> {
        self.0.draw(step.streams, step.candidate)?;
        self.difference(step, false)
    }
}
