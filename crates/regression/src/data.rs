//! What a regression is fitted to.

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
