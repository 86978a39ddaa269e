//! Regressions, through the `Target` trait.

mod density;
mod expansion;
mod modes;

use manychain_kernel::{Lanes, Purpose, StreamState, Streams};
use manychain_regression::{Data, Family, Link, Prior, Regression};
use manychain_sampler::{Guess, Target};
use nalgebra::DVector;

const LOGIT: Family = Family::Binomial(Link::Logit);
const PROBIT: Family = Family::Binomial(Link::Probit);
const FAMILIES: [Family; 5] =
    [Family::Poisson, LOGIT, PROBIT, Family::Gaussian, Family::NegativeBinomial];

struct Random(Streams);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Streams::new(&StreamState::seeded(seed, Purpose::Chains, 0..8)))
    }

    fn normals(&mut self, count: usize) -> Vec<f64> {
        let mut values = vec![0.0; count.next_multiple_of(8)];
        self.0.normal(&mut values);
        values[..count].to_vec()
    }

    /// An intercept and normal columns, with a response near what the family would give.
    fn data(&mut self, family: Family, rows: usize, columns: usize) -> Data {
        let columns =
            (0..columns).map(|at| if at == 0 { vec![1.0; rows] } else { self.normals(rows) });
        let columns: Vec<_> = columns.collect();
        let respond = |(row, noise): (usize, f64)| {
            let signal = columns.iter().take(4).map(|column| 0.4 * column[row]).sum::<f64>();
            match family {
                Family::Gaussian => signal + noise,
                Family::Binomial(_) => f64::from(signal + 1.6 * noise > 0.0),
                _ => libm::exp(signal + 0.7 * noise).floor(),
            }
        };
        let response = self.normals(rows).into_iter().enumerate().map(respond).collect();
        data(columns, response)
    }

    /// A point `spread` standard deviations from the guess in each direction.
    fn near(&mut self, guess: &Guess, spread: f64) -> Vec<f64> {
        let step = &guess.basis * DVector::from_vec(self.normals(guess.point.len())) * spread;
        guess.point.iter().zip(&step).map(|(centre, step)| centre + step).collect()
    }
}

fn data(columns: Vec<Vec<f64>>, response: Vec<f64>) -> Data {
    let names = (0..columns.len()).map(|at| format!("b{at}")).collect();
    Data { names, columns, response, offset: None, trials: None }
}

fn with_prior(data: Data, family: Family, prior: Prior) -> Regression {
    let priors = vec![prior; data.columns.len()];
    Regression::new(data, family, priors)
}

fn normal(scale: f64) -> Prior {
    Prior::Normal { location: 0.0, scale }
}

fn cauchy(scale: f64) -> Prior {
    Prior::StudentT { df: 1.0, location: 0.0, scale }
}

fn densities<P: AsRef<[f64]>>(model: &Regression, points: &[P]) -> Vec<f64> {
    let mut values = vec![0.0; points.len()];
    model.log_density(&Lanes::from_points(points), &mut values).unwrap();
    values
}

/// The densities that come with the gradients, which are always in double precision.
fn gradients<P: AsRef<[f64]>>(model: &Regression, points: &[P]) -> (Vec<f64>, Lanes) {
    let lanes = Lanes::from_points(points);
    let (mut values, mut gradient) = (vec![0.0; points.len()], lanes.clone());
    model.gradient(&lanes, &mut values, &mut gradient).unwrap();
    (values, gradient)
}
