//! How work and memory grow with the model, by counts.

use manychain_tape::{Binary, Density, Graph, MAX_SIZE, Passes, TooLarge, Unary};

use crate::regressions::{GAUSSIAN, LOGIT, regression};
use crate::support::*;

fn at_two_sizes(build: impl Fn(usize) -> Graph) -> [Density; 2] {
    [1000, 10_000].map(|size| build(size).compile(Passes::default()).unwrap())
}

#[track_caller]
fn assert_linear([small, large]: &[Density; 2]) {
    let growth = large.gradient_operations() as f64 / small.gradient_operations() as f64;
    assert!((9.0..11.0).contains(&growth), "ten times the size takes {growth} times the work");
}

#[test]
fn a_model_written_in_whole_vectors_keeps_few_values_live() {
    let densities = at_two_sizes(|rows| {
        let (mut graph, mut random) = (Graph::new(2), Random::new(1));
        let slopes = inputs(&mut graph, 2);
        let etas = Vec::from_iter((0..rows).map(|_| graph.dot(&random.reals(2), &slopes)));
        let means = Vec::from_iter(etas.iter().map(|&eta| graph.unary(Unary::Tanh, eta)));
        for op in [Unary::Sin, Unary::Expm1] {
            let terms = Vec::from_iter(means.iter().map(|&mean| graph.unary(op, mean)));
            let sum = graph.sum(&terms);
            graph.add_term(sum);
        }
        graph
    });
    assert_linear(&densities);
    assert!(densities[1].live_values() < 64, "{} values are live", densities[1].live_values());
}

#[test]
fn hierarchical_predictors_stay_sparse() {
    for family in [GAUSSIAN, LOGIT] {
        assert_linear(&at_two_sizes(|rows| regression(family, rows, rows / 10, 1)));
    }
}

#[test]
fn a_cumulative_sum_is_not_expanded() {
    assert_linear(&at_two_sizes(|steps| {
        let (mut graph, mut random) = (Graph::new(steps), Random::new(1));
        let (mut level, scale) = (graph.constant(0.0), graph.constant(2.0));
        for step in inputs(&mut graph, steps) {
            level = graph.binary(Binary::Add, level, step);
            for _ in 0..3 {
                let term = GAUSSIAN(&mut graph, level, scale, &mut random);
                graph.add_term(term);
            }
        }
        graph
    }));
}

#[test]
fn a_long_recursion_needs_no_stack() {
    let mut graph = Graph::new(1);
    let x = graph.input(0);
    let last = (0..200_000).fold(x, |state, _| {
        let size = graph.unary(Unary::Abs, state);
        graph.binary(Binary::Add, size, x)
    });
    graph.add_term(last);
    let density = graph.compile(Passes::default()).unwrap();
    assert_eq!(gradients(&density, &[[2.0]]), [[400_002.0, 200_001.0]]);
}

#[test]
fn a_wide_product_recomputes_its_vector_for_the_reverse_sweep() {
    const COUNT: usize = 20_000;
    let (mut graph, mut random) = (Graph::new(COUNT), Random::new(1));
    let two = graph.constant(2.0);
    let vector = Vec::from_iter(inputs(&mut graph, COUNT).into_iter().map(|x| {
        let (top, bottom) = (graph.unary(Unary::Tanh, x), graph.binary(Binary::Add, x, two));
        let ratio = graph.binary(Binary::Div, top, bottom);
        graph.unary(Unary::Log1pExp, ratio)
    }));
    for _ in 0..4 {
        let row = graph.dot(&random.reals(COUNT), &vector);
        let term = graph.unary(Unary::Square, row);
        graph.add_term(term);
    }
    let [fast, plain] = [Passes::default(), NO_PASSES].map(|it| graph.compile(it).unwrap());
    assert!(2 * fast.live_values() < plain.live_values(), "{} are live", fast.live_values());
    let points = random.points(1, COUNT);
    assert_close(&gradients(&fast, &points)[0], &gradients(&plain, &points)[0], 1e-10, "gradient");
}

#[test]
fn equal_rows_are_computed_once_and_a_density_skips_the_gradient() {
    let [once, repeated] = [10, 100]
        .map(|repeats| regression(LOGIT, 500, 100, repeats).compile(Passes::default()).unwrap());
    assert!(repeated.operations() < 2 * once.operations());
    assert!(once.operations() < once.gradient_operations());
}

#[test]
fn a_graph_past_the_limit_is_refused() {
    let mut graph = Graph::new(1);
    let x = graph.input(0);
    (0..MAX_SIZE).for_each(|_| graph.add_term(x));
    assert_eq!(graph.compile(Passes::default()).err(), Some(TooLarge));
}
