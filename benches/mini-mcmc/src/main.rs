//! Reads a job as JSON from the file in its first argument, writes the draws as raw floats to the file
//! in its second, and prints the seconds that sampling took.

use std::error::Error;
use std::time::Instant;

use mini_mcmc::core::ChainRunner;
use mini_mcmc::distributions::{Proposal, Target};
use mini_mcmc::metropolis_hastings::MetropolisHastings;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use serde::Deserialize;

#[derive(Deserialize)]
struct Job {
    chains: usize,
    steps: usize,
    start: Vec<f64>,
    factor: Vec<Vec<f64>>,
    /// With none, the target is the quartic.
    regression: Option<Regression>,
}

#[derive(Deserialize)]
struct Regression {
    is_poisson: bool,
    x: Vec<Vec<f64>>,
    counts: Vec<f64>,
    /// X'y.
    products: Vec<f64>,
    precision: f64,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Target<f64, f64> for &Job {
    fn unnorm_logp(&self, beta: &[f64]) -> f64 {
        let Some(model) = &self.regression else { return -beta[0].powi(4) / 4.0 };
        let term = |(row, count): (&Vec<f64>, &f64)| {
            let odds = dot(row, beta).exp();
            count * if model.is_poisson { odds } else { odds.ln_1p() }
        };
        let terms: f64 = model.x.iter().zip(&model.counts).map(term).sum();
        dot(&model.products, beta) - terms - model.precision * dot(beta, beta) / 2.0
    }
}

#[derive(Clone)]
struct Walk<'a>(&'a [Vec<f64>], SmallRng);

impl Proposal<f64, f64> for Walk<'_> {
    fn sample(&mut self, current: &[f64]) -> Vec<f64> {
        let mut moved: Vec<f64> = current.iter().map(|_| self.1.sample(StandardNormal)).collect();
        for row in (0..moved.len()).rev() {
            moved[row] = current[row] + dot(&self.0[row][..=row], &moved);
        }
        moved
    }

    fn logp(&self, _: &[f64], _: &[f64]) -> f64 {
        0.0
    }

    fn set_seed(self, seed: u64) -> Self {
        Self(self.0, SmallRng::seed_from_u64(seed))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let job: Job = serde_json::from_slice(&std::fs::read(&arguments[1])?)?;
    let walk = Walk(&job.factor, SmallRng::seed_from_u64(0));
    let mut sampler =
        MetropolisHastings::new(&job, walk, vec![job.start.clone(); job.chains]).seed(1);
    let began = Instant::now();
    let draws = sampler.run(job.steps, 0)?;
    println!("{}", began.elapsed().as_secs_f64());
    let bytes: Vec<u8> = draws.iter().flat_map(|value| value.to_ne_bytes()).collect();
    Ok(std::fs::write(&arguments[2], bytes)?)
}
