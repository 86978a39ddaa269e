//! Simulation-based calibration (Talts et al., 2018): if parameters are drawn from the prior and data
//! from them, the truth's rank among independent posterior draws is uniform.

use manychain::kernel::{LANE_GROUP, Purpose, StreamState, Streams};
use manychain::{Family, Model, Options, ProposalKind, Settings};

use crate::support::{Sandbox, TOLERANCE};

const REPLICATIONS: u64 = 400;

/// The last draws of this many chains are the independent ones.
const CHAINS: u64 = 31;

/// Writes one data set. Returns the model's options and the true values of some parameters.
type Simulation = fn(&Sandbox, &mut Streams) -> (Options, Vec<(&'static str, f64)>);

fn variate(streams: &mut Streams, fill: fn(&mut Streams, &mut [f64])) -> f64 {
    let mut row = [0.0; LANE_GROUP];
    fill(streams, &mut row);
    row[0]
}

fn logistic_regression(
    sandbox: &Sandbox,
    streams: &mut Streams,
) -> (Options, Vec<(&'static str, f64)>) {
    let [intercept, slope] = [(); 2].map(|()| variate(streams, Streams::normal));
    let row = |_| {
        let x = variate(streams, Streams::normal);
        let odds = libm::exp(intercept + slope * x);
        format!("{},{x}\n", u8::from(variate(streams, Streams::uniform) < odds / (1.0 + odds)))
    };
    sandbox.write("data.csv", format!("y,x\n{}", (0..40).map(row).collect::<String>()));
    let options = Options {
        data: vec![sandbox.path("data.csv")],
        formula: Some("y ~ x".into()),
        family: Some(Family::Binomial),
        prior: vec!["normal(0, 1)".into()],
        ..Options::default()
    };
    (options, vec![("(Intercept)", intercept), ("x", slope)])
}

fn hierarchy(sandbox: &Sandbox, streams: &mut Streams) -> (Options, Vec<(&'static str, f64)>) {
    let program = "data { vector[6] y; }
        parameters { real mu; real<lower=0> tau; vector<offset=mu, multiplier=tau>[6] theta; }
        model { mu ~ normal(0, 1); tau ~ normal(0, 1); theta ~ normal(mu, tau); y ~ normal(theta, 1); }";
    let mut normal = || variate(streams, Streams::normal);
    let (mu, tau) = (normal(), normal().abs());
    let theta = [(); 6].map(|()| mu + tau * normal());
    sandbox.write("model.stan", program);
    sandbox.write("data.json", format!("{{\"y\": {:?}}}", theta.map(|theta| theta + normal())));
    let (model, data) = (Some(sandbox.path("model.stan")), vec![sandbox.path("data.json")]);
    (
        Options { model, data, ..Options::default() },
        vec![("mu", mu), ("tau", tau), ("theta[1]", theta[0])],
    )
}

/// The furthest, in standard errors, that the ranks' mean or spread is from a uniform rank's. With
/// `broken`, that proposal runs without its Hastings term.
fn miscalibration(simulate: Simulation, broken: Option<ProposalKind>) -> f64 {
    let sandbox = Sandbox::new();
    let mut streams = Streams::new(&StreamState::seeded(0, Purpose::Starts, 0..1));
    let replicate = |seed| {
        let (options, truth) = simulate(&sandbox, &mut streams);
        let options = Options {
            seed: Some(seed),
            chains: Some(CHAINS),
            draws: Some(1),
            thin: Some(20),
            proposal: broken,
            no_hastings: broken.map(|_| true),
            no_summary: Some(true),
            ..options
        };
        let settings = Settings::new(options).unwrap();
        let fit = manychain::sample(&Model::load(&settings).unwrap(), &settings, &()).unwrap();
        let rank = |(name, value)| fit.column(name).unwrap().iter().filter(|&&x| x < value).count();
        truth.into_iter().map(rank).collect::<Vec<_>>()
    };
    let ranks: Vec<_> = (1..=REPLICATIONS).map(replicate).collect();

    let z = |parameter: usize, power: i32| {
        let statistic = |rank: usize| (rank as f64 - CHAINS as f64 / 2.0).powi(power);
        let expected = |f: &dyn Fn(f64) -> f64| {
            (0..=CHAINS as usize).map(|rank| f(statistic(rank))).sum::<f64>() / (CHAINS + 1) as f64
        };
        let mean = expected(&|x| x);
        let variance = expected(&|x| (x - mean) * (x - mean));
        let excess: f64 = ranks.iter().map(|ranks| statistic(ranks[parameter]) - mean).sum();
        excess.abs() / (variance * REPLICATIONS as f64).sqrt()
    };
    (0..ranks[0].len()).flat_map(|at| [z(at, 1), z(at, 2)]).fold(0.0, f64::max)
}

#[test]
fn a_regression_is_calibrated_unless_the_sampler_is_broken() {
    assert!(miscalibration(logistic_regression, None) < TOLERANCE);
    assert!(miscalibration(logistic_regression, Some(ProposalKind::Laplace)) > TOLERANCE);
}

#[test]
fn a_hierarchical_model_is_calibrated_unless_the_sampler_is_broken() {
    assert!(miscalibration(hierarchy, None) < TOLERANCE);
    assert!(miscalibration(hierarchy, Some(ProposalKind::Hmc)) > TOLERANCE);
}
