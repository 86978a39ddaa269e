//! Candidates from a regression's prior.

use manychain_kernel::{Lanes, Streams};
use manychain_sampler::TargetError;

use crate::prior::add_log_prior;
use crate::{Family, Prior, Regression};

pub(crate) struct PriorDraws<'a>(&'a Regression);

impl<'a> PriorDraws<'a> {
    pub fn of(model: &'a Regression) -> Result<Self, TargetError> {
        if let Some(flat) = model.priors.iter().position(|&prior| prior == Prior::Flat) {
            let name = &model.names[flat];
            return Err(format!(
                "the prior of `{name}` is flat, which is no distribution; give a proper one with \
                 `--prior`"
            )
            .into());
        }
        if model.family == Family::Gaussian {
            return Err(
                "the prior of `sigma` is flat on its logarithm, which is no distribution; \
                write the model as a Stan program to give it another"
                    .into(),
            );
        }
        Ok(Self(model))
    }
}

impl manychain_sampler::Prior for PriorDraws<'_> {
    fn draw(&self, streams: &mut Streams, points: &mut Lanes) -> Result<(), TargetError> {
        for (index, row) in points.iter_rows_mut().enumerate() {
            let Some(&prior) = self.0.priors.get(index) else {
                // 1 / phi ~ exponential(1).
                streams.uniform(row);
                row.iter_mut().for_each(|u| *u = -libm::log(-libm::log(*u)));
                continue;
            };
            let freedom = if let Prior::StudentT { df, .. } = prior { df } else { f64::INFINITY };
            let (location, scale) = prior.location_scale().expect("no prior is flat");
            streams.student_t(freedom, row);
            row.iter_mut().for_each(|t| *t = location + scale * *t);
        }
        Ok(())
    }

    fn log_density(&self, points: &Lanes, rows: &mut Lanes) -> Result<(), TargetError> {
        let Regression { family, priors, .. } = self.0;
        rows.as_mut_slice().fill(0.0);
        add_log_prior(*family, priors, points, rows.row_mut(0), None);
        if let Some(log_phi) = points.iter_rows().nth(priors.len()) {
            rows.row_mut(0)
                .iter_mut()
                .zip(log_phi)
                .for_each(|(value, jacobian)| *value -= jacobian);
            rows.row_mut(1).copy_from_slice(log_phi);
        }
        Ok(())
    }
}
