//! Generalised linear models as targets.

mod model;

pub use model::{Data, Family, Link, Prior};

/// The posterior of a generalised linear model.
#[derive(Debug)]
pub struct Regression {
    /// The design matrix and the response.
    pub data: Data,
    /// The distribution of the response.
    pub family: Family,
    /// One for each coefficient.
    pub priors: Vec<Prior>,
}

impl Regression {
    /// A model with one prior for each column. The data must be valid and the posterior proper.
    pub fn new(data: Data, family: Family, priors: Vec<Prior>) -> Self {
        Self { data, family, priors }
    }
}
