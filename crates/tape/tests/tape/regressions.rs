//! Regressions, which the algebra restates, against their plain sums.

use manychain_tape::{Binary, Graph, Node, Passes, Unary};

use crate::support::*;

/// The term of one row, given its predictor, a positive parameter and a random stream.
pub type Family = fn(&mut Graph, Node, Node, &mut Random) -> Node;

pub const GAUSSIAN: Family = |graph, mean, scale, random| normal(graph, random.real(), mean, scale);

pub const LOGIT: Family = |graph, eta, _, random| {
    let success = random.below(2) as f64;
    binomial_logit(graph, success, 1.0 - success, eta)
};

const GAUSSIAN_FORMS: [Family; 4] = [
    GAUSSIAN,
    |graph, mean, scale, random| {
        let factor = graph.constant(2.0 + random.real());
        let scale = graph.binary(Binary::Mul, scale, factor);
        GAUSSIAN(graph, mean, scale, random)
    },
    |graph, mean, precision, _| {
        let square = graph.unary(Unary::Square, mean);
        let product = graph.binary(Binary::Mul, precision, square);
        graph.dot(&[-0.5], &[product])
    },
    |graph, mean, variance, _| {
        let square = graph.unary(Unary::Square, mean);
        let ratio = graph.binary(Binary::Div, square, variance);
        graph.unary(Unary::Neg, ratio)
    },
];

const OTHERS: [Family; 8] = [
    LOGIT,
    |graph, eta, _, random| binomial_logit(graph, random.below(5) as f64, 3.0, eta),
    |graph, eta, _, random| {
        let mean = graph.unary(Unary::Exp, eta);
        graph.dot(&[random.below(5) as f64, -1.0], &[eta, mean])
    },
    |graph, eta, phi, random| graph.negative_binomial_log(random.below(5) as f64, eta, phi),
    |graph, eta, phi, random| {
        let (zero, mean) = (graph.constant(0.0), graph.unary(Unary::Exp, eta));
        let (positive, log) =
            (graph.binary(Binary::Less, zero, mean), graph.unary(Unary::Log, mean));
        graph.require(positive);
        graph.negative_binomial_log(random.below(5) as f64, log, phi)
    },
    |graph, eta, _, random| {
        let (exposure, rate) = (graph.constant(2.0 + random.real()), graph.unary(Unary::Exp, eta));
        let (count, mean) = (graph.constant(2.0), graph.binary(Binary::Mul, rate, exposure));
        let gain = graph.binary(Binary::MultiplyLog, count, mean);
        graph.binary(Binary::Sub, gain, mean)
    },
    |graph, eta, _, random| bernoulli(graph, Unary::Phi, eta, random),
    |graph, eta, _, random| bernoulli(graph, Unary::InvLogit, eta, random),
];

fn normal(graph: &mut Graph, y: f64, mean: Node, scale: Node) -> Node {
    let y = graph.constant(y);
    let residual = graph.binary(Binary::Sub, y, mean);
    let z = graph.binary(Binary::Div, residual, scale);
    let square = graph.unary(Unary::Square, z);
    graph.dot(&[-0.5], &[square])
}

fn binomial_logit(graph: &mut Graph, successes: f64, failures: f64, eta: Node) -> Node {
    let outcomes = [(successes, graph.unary(Unary::Neg, eta)), (failures, eta)];
    let seen = outcomes.into_iter().filter(|outcome| outcome.0 > 0.0);
    let (weights, losses): (Vec<_>, Vec<_>) =
        seen.map(|(count, x)| (-count, graph.unary(Unary::Log1pExp, x))).unzip();
    graph.dot(&weights, &losses)
}

fn bernoulli(graph: &mut Graph, link: Unary, eta: Node, random: &mut Random) -> Node {
    let (chance, one) = (graph.unary(link, eta), graph.constant(1.0));
    let valid = graph.binary(Binary::LessEqual, chance, one);
    graph.require(valid);
    let negated = graph.unary(Unary::Neg, chance);
    match random.below(2) {
        0 => graph.unary(Unary::Log1p, negated),
        _ => graph.unary(Unary::Log, chance),
    }
}

/// The inputs are the logarithm of the positive parameter, three slopes and `groups` intercepts.
/// Each row of the design comes `repeats` times.
pub fn regression(family: Family, rows: usize, groups: usize, repeats: usize) -> Graph {
    let (mut graph, mut random) = (Graph::new(0), Random::new(1));
    let parameters = inputs(&mut graph, 4 + groups);
    let positive = graph.unary(Unary::Exp, parameters[0]);
    for row in 0..rows {
        let slopes = graph.dot(&random.reals(3), &parameters[1..4]);
        let eta = graph.binary(Binary::Add, parameters[4 + row % groups], slopes);
        for _ in 0..repeats {
            let term = family(&mut graph, eta, positive, &mut random);
            graph.add_term(term);
        }
    }
    graph
}

#[test]
fn every_family_agrees_with_its_plain_sum() {
    for (number, &family) in GAUSSIAN_FORMS.iter().chain(&OTHERS).enumerate() {
        for (groups, repeats) in [(1, 1), (3, 3), (60, 2)] {
            let graph = regression(family, 300, groups, repeats);
            let points = Random::new(2).points(9, 4 + groups);
            let [fast, plain] = [Passes::default(), NO_PASSES].map(|it| graph.compile(it).unwrap());
            let context = format!("family {number}, {groups} groups");
            let [found, expected] = [&fast, &plain].map(|it| gradients(it, &points).concat());
            assert_close(&found, &expected, 1e-11, &context);
            let [found, expected] = [&fast, &plain].map(|it| log_densities(it, &points));
            assert_close(&found, &expected, 1e-8, &context);
        }
    }
}

#[test]
fn a_gaussian_regression_costs_the_same_for_any_number_of_rows() {
    for family in GAUSSIAN_FORMS {
        let operations =
            |rows, passes| regression(family, rows, 2, 1).compile(passes).unwrap().operations();
        assert_eq!(operations(100, Passes::default()), operations(1000, Passes::default()));
        assert!(operations(1000, Passes::without_algebra()) > 3000);
    }
}

#[test]
fn a_dense_regression_runs_outside_the_interpreter() {
    for (number, family) in OTHERS.into_iter().enumerate() {
        let instructions = |rows| {
            regression(family, rows, 1, 1).compile(Passes::default()).unwrap().instructions()
        };
        assert_eq!(instructions(100), instructions(400), "family {number}");
    }
}

#[test]
fn near_the_peak_the_density_alone_is_cheaper_and_within_a_millionth() {
    // With 25 groups, only the density is better off in a kernel.
    for groups in [1, 25] {
        let graph = regression(LOGIT, 20_000, groups, 1);
        let [fast, plain] = [Passes::default(), NO_PASSES].map(|it| graph.compile(it).unwrap());
        // In double precision, a row's term takes 23 operations besides its predictor.
        assert!(fast.operations() < 23 * 20_000, "{} operations", fast.operations());
        assert_eq!(fast.instructions() > 20_000, groups == 25);
        // The outcomes are fair coins, so 0 is a typical draw.
        let mut points = Random::new(5).points(40, 4 + groups);
        points.iter_mut().flatten().for_each(|x| *x *= 0.01);
        let [found, expected] = [&fast, &plain].map(|it| log_densities(it, &points));
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6));
    }
}

#[test]
fn reduction_keeps_small_residuals_beside_nearly_parallel_columns() {
    // The squares of the responses sum to 1e19, so the normal equations would be off by 1e3.
    let (mut graph, mut random) = (Graph::new(2), Random::new(3));
    let (coefficients, scale) = (inputs(&mut graph, 2), graph.constant(1.0));
    let mut expected = 0.0;
    for row in 0..1000 {
        let (x, residual) = (1e8 + f64::from(row), random.below(5) as f64 - 2.0);
        let mean = graph.dot(&[1.0, x], &coefficients);
        let term = normal(&mut graph, 7.0 + x + residual, mean, scale);
        graph.add_term(term);
        expected -= 0.5 * residual * residual;
    }
    let density = graph.compile(Passes::default()).unwrap();
    assert!(density.operations() < 30);
    assert_close(&log_densities(&density, &[[7.0, 1.0]]), &[expected], 1e-7, "at the truth");
}

#[test]
fn an_undefined_coefficient_spoils_the_density_even_if_its_column_is_zero() {
    for family in [GAUSSIAN, LOGIT] {
        let (mut graph, mut random) = (Graph::new(2), Random::new(4));
        let (x, one) = (inputs(&mut graph, 2), graph.constant(1.0));
        let root = graph.unary(Unary::Sqrt, x[1]);
        for _ in 0..100 {
            let eta = graph.dot(&[random.real(), 0.0], &[x[0], root]);
            let term = family(&mut graph, eta, one, &mut random);
            graph.add_term(term);
        }
        let values =
            log_densities(&graph.compile(Passes::default()).unwrap(), &[[1.0, 1.0], [1.0, -1.0]]);
        assert!(values[0].is_finite() && values[1].is_nan());
    }
}
