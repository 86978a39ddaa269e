//! Draws from a program's prior, against the density that is claimed for them.

use libm::{exp, log};
use manychain_kernel::{Lanes, Purpose, StreamState, Streams};
use manychain_sampler::{Prior, Target};
use manychain_stan::Program;

use crate::support::*;

const TOLERANCE: f64 = 4.5;
const DRAWS: usize = 16_384;

fn program(parameters: &str, model: &str) -> Program {
    load(&format!("parameters {{ {parameters} }} model {{ {model} }}"))
}

/// The draws that did not fail.
fn draws(program: &Program) -> Vec<Vec<f64>> {
    let prior = program.prior().unwrap_or_else(|error| panic!("{error}"));
    let mut streams = Streams::new(&StreamState::seeded(1, Purpose::Starts, 0..64));
    let mut points = Lanes::zeros(program.dimension() + program.discrete().len(), 64);
    let mut draws = Vec::new();
    for _ in 0..DRAWS / 64 {
        prior.draw(&mut streams, &mut points).unwrap();
        draws.extend((0..64).map(|lane| Vec::from_iter(points.lane(lane))));
    }
    draws.retain(|draw| !draw.iter().all(|x| x.is_nan()));
    draws
}

/// The prior's log density on the scale of the coordinates.
fn claimed(prior: &dyn Prior, points: &[Vec<f64>]) -> Vec<f64> {
    let mut rows = Lanes::zeros(2, points.len());
    prior.log_density(&Lanes::from_points(points), &mut rows).unwrap();
    (0..points.len()).map(|lane| rows.lane(lane).sum()).collect()
}

fn posterior(program: &Program, points: &[Vec<f64>]) -> Vec<f64> {
    let points = Lanes::from_points(points);
    let mut values = vec![0.0; points.width()];
    program.log_density(&points, &mut values).unwrap();
    values[..points.chains()].to_vec()
}

/// A weighted mean, and its standard error if the points are independent draws.
fn mean(values: &[f64], log_weights: &[f64]) -> (f64, f64) {
    let weights =
        Vec::from_iter(log_weights.iter().map(|&x| if x.is_nan() { 0.0 } else { exp(x) }));
    let total: f64 = weights.iter().sum();
    let pairs = || values.iter().zip(&weights).map(|(x, weight)| (x, weight / total));
    let mean: f64 = pairs().map(|(x, weight)| x * weight).sum();
    let deviations = pairs().map(|(x, weight)| (x - mean) * weight);
    (mean, deviations.map(|x| x * x).sum::<f64>().sqrt())
}

/// Every value of the discrete coordinates, with the midpoints of cells in the others.
fn grid(program: &Program) -> Vec<Vec<f64>> {
    let cells = if program.dimension() == 1 { 20_000 } else { 400 };
    let line = (0..cells).map(|cell| 32.0 * (f64::from(cell) + 0.5) / f64::from(cells) - 16.0);
    let mut axes = vec![Vec::from_iter(line); program.dimension()];
    axes.extend(program.discrete().iter().map(|range| range.clone().map(f64::from).collect()));
    axes.iter().fold(vec![Vec::new()], |points, axis| {
        let extend =
            |point: &Vec<f64>| Vec::from_iter(axis.iter().map(|&x| [point, &[x][..]].concat()));
        points.iter().flat_map(extend).collect()
    })
}

/// By quadrature: the draws have the density claimed, and weighing them gives the posterior.
/// At least `share` of them must succeed.
#[track_caller]
fn assert_agrees(parameters: &str, model: &str, share: f64) {
    let program = program(parameters, model);
    let (draws, grid, prior) = (draws(&program), grid(&program), program.prior().unwrap());
    assert!(draws.len() as f64 >= share * DRAWS as f64, "{model}: {} draws", draws.len());
    let densities = posterior(&program, &draws).into_iter().zip(claimed(&*prior, &draws));
    let weights: Vec<_> = densities.map(|(posterior, prior)| posterior - prior).collect();
    for (weights, exact) in
        [(vec![0.0; draws.len()], claimed(&*prior, &grid)), (weights, posterior(&program, &grid))]
    {
        for (axis, wave) in
            (0..grid[0].len()).flat_map(|axis| [libm::sin, libm::cos].map(|f| (axis, f)))
        {
            let of = |points: &[Vec<f64>]| Vec::from_iter(points.iter().map(|x| wave(x[axis])));
            let ((found, error), expected) =
                (mean(&of(&draws), &weights), mean(&of(&grid), &exact).0);
            let agrees = error < 0.02 && (found - expected).abs() < TOLERANCE * error;
            assert!(agrees, "{model}: {found} +- {error} for {expected} on axis {axis}");
        }
    }
}

#[test]
fn the_rows_are_the_declared_density_and_its_jacobian() {
    let program = program("real<lower=0, upper=1> p;", "p ~ beta(2, 2); 3 ~ binomial(4, p);");
    let mut rows = Lanes::zeros(2, 1);
    program.prior().unwrap().log_density(&Lanes::from_points(&[[log(3.0)]]), &mut rows).unwrap();
    assert_close(&Vec::from_iter(rows.lane(0)), &[log(6.0 * 0.1875), log(0.1875)], 1e-12);
}

#[test]
fn bounds_cut_a_distribution_without_wasting_draws() {
    for (declared, statement) in [
        ("real<lower=0, upper=1>", "x ~ beta(2, 2); 3 ~ binomial(4, x);"),
        ("real<lower=-1, upper=3>", "1 ~ normal(x, 1);"),
        ("real<lower=0>", "x ~ cauchy(0, 2);"),
        ("real<upper=1>", "target += student_t_lpdf(x | 3, 1, 2) - student_t_lcdf(1 | 3, 1, 2);"),
        ("real<lower=0>", "x ~ normal(1, 2);"),
        ("real<upper=-5>", "x ~ normal(1, 2);"),
        ("real<lower=0, upper=1>", "x ~ normal(0, 1000);"),
        ("real<lower=9, upper=10>", "x ~ normal(0, 1);"),
        ("real<lower=0, upper=2>", "x ~ gamma(2, 1);"),
        ("real<lower=0>", "x ~ inv_gamma(3, 2);"),
        ("real<lower=1>", "x ~ lognormal(0, 1);"),
        ("real<lower=0>", "x ~ pareto(1, 2) T[, exp(2)];"),
        ("real<lower=0>", "x ~ uniform(-4, 1);"),
        ("real", "x ~ logistic(1, 1) T[0, 4];"),
        ("real<offset=1, multiplier=2>", "x ~ gumbel(0, 1);"),
        ("real<lower=-pi(), upper=pi()>", "x ~ von_mises(-2, 1);"),
        ("int<lower=2, upper=9>", "x ~ poisson(1.5);"),
        ("int<lower=30, upper=99>", "x ~ poisson(9);"),
        ("int<lower=-3, upper=6>", "x ~ binomial(9, 0.7) T[2, ];"),
        ("int<lower=-2, upper=3>", "1 ~ normal(x, 2);"),
        ("int<lower=1, upper=3>", "x ~ categorical([0.2, 0.5, 0.3]');"),
    ] {
        assert_agrees(&format!("{declared} x;"), statement, 1.0);
    }
}

#[test]
fn the_mass_that_a_bound_cuts_from_a_hierarchy_does_not_cancel() {
    for (parameters, model, share) in [
        ("real m; real<lower=0> x;", "x ~ normal(m, 1); m ~ normal(0, 1); 1 ~ normal(x, 1);", 1.0),
        ("real<lower=0, upper=1> x; real<lower=0> s;", "x ~ normal(0, s); s ~ gamma(3, 2);", 1.0),
        ("real m; real<lower=1> x;", "x ~ exponential(exp(m)) T[1, ]; m ~ normal(0, 0.5);", 1.0),
        ("real<lower=0> s; real<lower=0> x;", "x ~ normal(0, s); s ~ lognormal(0, 1);", 1.0),
        ("real<lower=0, upper=2> a; real<lower=0, upper=a> b;", "", 1.0),
        ("real<lower=0> r; int<lower=1, upper=4> k;", "k ~ poisson(r); r ~ gamma(4, 2);", 1.0),
        ("real r; int<lower=1, upper=4> k;", "k ~ poisson_log(r); r ~ normal(0, 1);", 0.5),
        ("int<lower=0, upper=1> z; real x;", "x ~ normal(z, z ? 1 : 2); z ~ bernoulli(0.3);", 1.0),
        ("simplex[2] w; array[2] int<lower=1, upper=2> z;", "z ~ categorical(w);", 1.0),
        ("vector[2] x;", "x[2] ~ normal(x[1], 1); for (i in 1:1) x[i] ~ std_normal();", 1.0),
        ("ordered[2] x;", "x ~ normal(1, 2);", 1.0),
        ("positive_ordered[2] x;", "x ~ normal(1, 1);", 1.0),
        ("ordered[2] x;", "x ~ normal([0, 1], 1);", 0.7),
        ("vector<lower=0>[2] x;", "x ~ multi_normal([1, 1]', [[1, 0.5], [0.5, 1]]);", 0.7),
    ] {
        assert_agrees(parameters, model, share);
    }
}

/// For a smooth density q of the coordinates, the slope of log q has mean 0, and its product with
/// the coordinate has mean -1.
#[test]
fn vectors_matrices_and_extreme_shapes_have_the_density_claimed() {
    let program = load(
        "functions { real own_lpdf(real x) { return normal_lpdf(x | 1, 2); }
                     real normal_rng(real mu, real sigma) { return 0; } }
         parameters {
           simplex[3] w; corr_matrix[3] R; cholesky_factor_corr[3] L; cov_matrix[2] S;
           cholesky_factor_cov[2] C; column_stochastic_matrix[3, 2] P; row_stochastic_matrix[2, 3] Q;
           real<lower=0> tau; array[2] vector[3] b; matrix[2, 2] m; real x;
           real<lower=0> g; real<lower=0, upper=1> p;
         }
         transformed parameters { real prior = normal_lpdf(tau | 0, 1); real wide = 1 + tau; }
         model {
           b ~ multi_normal_cholesky(w, wide * L); to_vector(m) ~ normal(x, wide); target += prior;
           w ~ dirichlet([2, 3, 4]'); L ~ lkj_corr_cholesky(4); Q[2] ~ dirichlet(3 + w);
           S ~ inv_wishart(7, [[2, 1], [1, 2]]); C ~ wishart_cholesky(6, identity_matrix(2));
           x ~ own(); g ~ gamma(0.001, 0.001); p ~ beta(0.02, 0.01);
         }",
    );
    let (mut draws, prior) = (draws(&program), program.prior().unwrap());
    assert!(draws.len() > DRAWS - 5, "{} draws", draws.len());
    draws.truncate(4_096);
    for (axis, name) in program.coordinate_names().iter().enumerate() {
        let [up, down] = [1e-5, -1e-5].map(|step| {
            let mut moved = draws.clone();
            moved.iter_mut().for_each(|point| point[axis] += step);
            claimed(&*prior, &moved)
        });
        let slopes = Vec::from_iter(up.iter().zip(down).map(|(up, down)| (up - down) / 2e-5));
        let products = slopes.iter().zip(&draws).map(|(slope, x)| slope * x[axis] + 1.0).collect();
        for values in [slopes, products] {
            let (found, error) = mean(&values, &vec![0.0; draws.len()]);
            assert!(error < 0.3 && found.abs() < TOLERANCE * error, "{name}: {found} +- {error}");
        }
    }
}

#[test]
fn a_prior_that_cannot_be_drawn_from_names_its_parameter() {
    for (parameters, model, phrases) in [
        ("vector[2] x;", "x[1] ~ normal(0, 1);", ["`x[2]`", "improper"]),
        ("real<lower=0> x;", "1 ~ normal(0, x);", ["`x`", "improper"]),
        ("real x;", "x ~ normal(0, 1); x ~ cauchy(0, 1);", ["`x`", "more than one"]),
        ("real x;", "x ~ normal(0, 1); x ~ normal(0, 1);", ["`x`", "more than one"]),
        ("real x; real y;", "x ~ normal(y, 1); y ~ cauchy(x, 1);", ["`y`", "cycle"]),
        ("real x; real<lower=x> y;", "x ~ normal(y, 1); y ~ normal(0, 1);", ["`y`", "cycle"]),
        ("real<lower=0> x;", "log(x) ~ normal(0, 1);", ["`x`", "a function of it"]),
        ("real x;", "if (x > 0) x ~ normal(0, 1);", ["`x`", "under a branch"]),
        ("int<lower=0, upper=3> k;", "k ~ binomial_logit(3, 0);", ["`k`", "no way to draw"]),
        ("int<lower=0, upper=3> k;", "k ~ normal(0, 1);", ["`k`", "distribution of ints"]),
        ("simplex[3] w;", "w ~ beta(2, 2);", ["`w`", "`dirichlet`"]),
        ("vector[3] w;", "w ~ dirichlet([1, 1, 1]');", ["`w[1]`", "declared type"]),
        ("cov_matrix[2] S;", "", ["`S`", "`wishart`"]),
        ("real x;", "x ~ von_mises(0, 1);", ["`x`", "2 pi"]),
    ] {
        let refusal =
            program(parameters, model).prior().map(drop).map_err(|error| error.to_string());
        assert_fails(refusal, &phrases);
    }
}
