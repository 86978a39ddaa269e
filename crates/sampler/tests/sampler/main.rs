//! The sampler on targets whose answers are known exactly.

mod battery;
mod exact_walks;
mod gibbs;
mod laplace;
mod reproducibility;
mod rule;
mod warmup;

use manychain_sampler::{Moves, Plan, Problem, Recorded, STATISTICS, Sampler, Target};

/// A correct sampler strays this many standard errors once in 150,000 comparisons.
const TOLERANCE: f64 = 4.5;

fn start<'a>(target: &'a dyn Target, plan: Plan, chains: usize) -> Sampler<'a> {
    start_with(target, None, plan, chains)
}

fn start_with<'a>(
    target: &'a dyn Target,
    proposal: Option<&'a Moves<'a>>,
    plan: Plan,
    chains: usize,
) -> Sampler<'a> {
    Sampler::start(Problem { target, proposal, plan, chains: 0..chains }).unwrap()
}

fn all_columns(target: &dyn Target) -> Vec<usize> {
    (0..target.columns().len()).collect()
}

/// The mean of `f` and its standard error, from the spread of the independent chains' own means.
fn estimate(recorded: &Recorded, f: impl Fn(&[f64]) -> f64) -> (f64, f64) {
    let coordinates = &recorded.columns[STATISTICS.len()..];
    let chains = coordinates[0].len() / recorded.draws;
    let (mut means, mut point) = (vec![0.0; chains], Vec::new());
    for row in 0..coordinates[0].len() {
        point.clear();
        point.extend(coordinates.iter().map(|column| column[row]));
        means[row % chains] += f(&point) / recorded.draws as f64;
    }
    mean_and_error(&means)
}

fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    (mean, (squares / count / (count - 1.0)).sqrt())
}

/// Also bounds the standard error, since chains that barely moved would pass otherwise.
#[track_caller]
fn assert_agrees((mean, error): (f64, f64), exact: f64, largest_error: f64) {
    assert!(error < largest_error, "the standard error is {error}");
    assert!((mean - exact).abs() < TOLERANCE * error, "{mean} +- {error}, but exactly {exact}");
}
