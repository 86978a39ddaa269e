//! What defines a regression: its data and the distribution of its response.

/// The distribution of the response, given the linear predictor eta = X beta + offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Counts of mean e^eta.
    Poisson,
    /// Successes among a number of trials.
    Binomial(Link),
    /// Normal, with mean eta and standard deviation `sigma`. The prior on log `sigma` is flat.
    Gaussian,
    /// Counts of mean mu = e^eta and variance mu + mu^2 / `phi`, where 1 / `phi` ~ exponential(1).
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

/// The prior of one coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prior {
    /// A constant density.
    Flat,
    /// A normal density.
    Normal {
        /// The mean.
        location: f64,
        /// The standard deviation.
        scale: f64,
    },
    /// Student's t density, which is Cauchy's at one degree of freedom.
    StudentT {
        /// The degrees of freedom.
        df: f64,
        /// The median.
        location: f64,
        /// The factor on a standard t variate.
        scale: f64,
    },
}

/// A design matrix and a response. All values are finite, and each vector has one for each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    /// The name of each coefficient.
    pub names: Vec<String>,
    /// The column of each coefficient, the intercept's included.
    pub columns: Vec<Vec<f64>>,
    /// Counts, numbers of successes or, for the Gaussian family, any real numbers.
    pub response: Vec<f64>,
    /// Added to the linear predictor.
    pub offset: Option<Vec<f64>>,
    /// The binomial family's numbers of trials. By default each row is one trial.
    pub trials: Option<Vec<f64>>,
}
