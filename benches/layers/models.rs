//! Simulated regressions with flat priors and no two rows alike.

use manychain::kernel::likelihood::{Design, Likelihood, Observation, Responses};
use manychain_regression::{Data, Family, Link, Prior, Regression};

use crate::normals;

pub struct Workload {
    pub name: &'static str,
    pub family: Family,
    pub rows: usize,
    pub columns: usize,
}

pub const POISSON: Workload = Workload::small("poisson", Family::Poisson);

/// The Gaussian family is left out: after its QR reduction, no work depends on the rows.
pub const WORKLOADS: [Workload; 4] = [
    POISSON,
    Workload { name: "logit", family: Family::Binomial(Link::Logit), rows: 10_000, columns: 25 },
    Workload::small("probit", Family::Binomial(Link::Probit)),
    Workload::small("negative-binomial", Family::NegativeBinomial),
];

impl Workload {
    const fn small(name: &'static str, family: Family) -> Self {
        Self { name, family, rows: 1000, columns: 8 }
    }

    pub fn regression(&self) -> Regression {
        Regression::new(self.data(), self.family, vec![Prior::Flat; self.columns])
    }

    /// The double-precision kernel alone, measured from coefficients of zero.
    pub fn likelihood(&self) -> Likelihood {
        let Data { columns, response, .. } = self.data();
        let observe = |(row, &value)| Observation { row, value, size: 1.0 };
        let responses =
            Responses::new(self.family, self.rows, response.iter().enumerate().map(observe));
        let (reference, predictors) = (&vec![0.0; self.columns], &vec![0.0; self.rows]);
        Likelihood::new(Design { columns: &columns, reference, predictors }, &responses)
    }

    fn data(&self) -> Data {
        let mut columns: Vec<_> =
            normals(self.columns, self.rows).iter_rows().map(<[f64]>::to_vec).collect();
        // The first column serves as the noise, and the intercept takes its place.
        let noise = std::mem::replace(&mut columns[0], vec![1.0; self.rows]);
        let latent = noise.iter().zip(&columns[1]).map(|(noise, x)| noise + 0.4 * x);
        let response = match self.family {
            Family::Binomial(_) => latent.map(|z| f64::from(z > 0.0)).collect(),
            _ => latent.map(|z| (1.0 + 0.7 * z).exp().floor()).collect(),
        };
        let names = (0..self.columns).map(|column| format!("x{column}")).collect();
        Data { names, columns, response, offset: None, trials: None }
    }
}
