//! Generalised linear models as targets.
//!
//! Building a [`Regression`] does the algebra once: it merges equal rows, or reduces a Gaussian
//! model by QR, climbs to the posterior's modes, and packs the data for the kernel's likelihoods,
//! measured from the heaviest mode.

mod climb;
mod conflict;
mod data;
mod merge;
mod modes;
mod prior;
mod prior_draws;
mod qr;
mod rows;

use manychain_kernel::likelihood::Likelihood;
pub use manychain_kernel::likelihood::{Family, Link};
use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::{Column, Gaussian, Guess, Target, TargetError};

use crate::conflict::Evidence;
pub use crate::data::Data;
use crate::modes::Modes;
pub use crate::prior::Prior;
use crate::prior::add_log_prior;
use crate::prior_draws::PriorDraws;
use crate::rows::Rows;

/// A log density larger than this is rounded by more than 1e-6.
const LARGEST_CONSTANT: f64 = (1u64 << 33) as f64;

/// The posterior of a generalised linear model.
///
/// The state is the coefficients and then, if the family has one, the logarithm of its dispersion.
/// The prior on log `sigma` is flat, and 1 / `phi` ~ exponential(1).
///
/// The log density is that of the state, with the constants of the likelihood and of every proper
/// prior. Only if the data fit so badly that those exceed 2^33, and would round away the
/// differences between nearby points, are they left out.
#[derive(Debug)]
pub struct Regression {
    names: Vec<String>,
    family: Family,
    priors: Vec<Prior>,
    likelihood: Likelihood,
    constant: f64,
    modes: Modes,
    /// The number of observations that inform the dispersion, if there is one.
    observations: Option<f64>,
}

impl Regression {
    /// A model with one prior for each column. The data must be valid and the posterior proper.
    pub fn new(mut data: Data, family: Family, priors: Vec<Prior>) -> Self {
        let names = std::mem::take(&mut data.names);
        let rows = Rows::new(data, family, &priors);
        let modes = Modes::find(&rows, &priors);
        let main = &modes.summits[0];
        let likelihood = rows.likelihood(&main.point, Some((&main.root, &main.precisions)));
        let constant =
            likelihood.constant() + priors.iter().map(|prior| prior.log_peak()).sum::<f64>();
        let constant = if constant.abs() < LARGEST_CONSTANT { constant } else { 0.0 };
        let observations = family.dispersion().map(|_| rows.informative());
        Self { names, family, priors, likelihood, constant, modes, observations }
    }

    fn add_priors(&self, points: &Lanes, values: &mut [f64], gradient: Option<&mut Lanes>) {
        add_log_prior(self.family, &self.priors, points, values, gradient);
        values.iter_mut().for_each(|value| *value += self.constant);
    }
}

impl Target for Regression {
    fn dimension(&self) -> usize {
        self.names.len() + usize::from(self.family.dispersion().is_some())
    }

    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError> {
        let values = &mut log_density[..points.chains()];
        self.likelihood.density(points, values);
        self.add_priors(points, values, None);
        Ok(())
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn gradient(
        &self,
        points: &Lanes,
        log_density: &mut [f64],
        gradient: &mut Lanes,
    ) -> Result<(), TargetError> {
        let values = &mut log_density[..points.chains()];
        self.likelihood.gradient(points, values, gradient);
        self.add_priors(points, values, Some(gradient));
        Ok(())
    }

    fn prior(&self) -> Result<Box<dyn manychain_sampler::Prior + '_>, TargetError> {
        Ok(Box::new(PriorDraws::of(self)?))
    }

    fn columns(&self) -> Vec<Column> {
        self.names
            .iter()
            .map(String::as_str)
            .chain(self.family.dispersion())
            .map(Column::parameter)
            .collect()
    }

    fn record(&self, points: &Lanes, _: DrawSeeds, values: &mut Lanes) -> Result<(), TargetError> {
        values.as_mut_slice().copy_from_slice(points.as_slice());
        for row in values.iter_rows_mut().skip(self.names.len()) {
            row.iter_mut().for_each(|value| *value = libm::exp(*value));
        }
        Ok(())
    }

    fn assign(&self, point: &mut [f64], values: &[(usize, f64)]) -> Result<(), TargetError> {
        for &(column, value) in values {
            point[column] = match column < self.names.len() {
                true => value,
                false if value > 0.0 => libm::log(value),
                false => {
                    let name = &self.coordinate_names()[column];
                    return Err(format!("`{name}` is {value}, but must be positive").into());
                }
            };
        }
        Ok(())
    }

    fn mode_guesses(&self) -> Vec<Guess> {
        let summits = self.modes.summits.iter();
        summits.map(|summit| Guess { point: summit.point.clone(), basis: summit.basis() }).collect()
    }

    fn operations(&self) -> u64 {
        let prior = |prior: &Prior| match prior {
            Prior::Flat => 0,
            Prior::Normal { .. } => 5,
            Prior::StudentT { .. } => 50,
        };
        self.likelihood.operations() + self.priors.iter().map(prior).sum::<u64>()
    }

    fn shares_cores(&self) -> bool {
        // Data that outgrow the caches are read once for a block, so its width counts. But each step
        // also has products with the shape's factor, which one core makes.
        let dimension = self.dimension() as u64;
        self.operations() > 4_000_000.max(16 * dimension * dimension)
    }

    fn cautions(&self, laplace: &Gaussian) -> Vec<String> {
        let Self { names, priors, observations, modes, .. } = self;
        Evidence { names, priors, modes, observations: *observations, laplace }.cautions()
    }
}
