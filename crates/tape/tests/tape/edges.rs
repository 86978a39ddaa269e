//! Branches, bounds, infinities and other places where a rewrite could go wrong.

use manychain_tape::{Binary, Graph, Node, Unary};

use crate::support::*;

const INFINITY: f64 = f64::INFINITY;

/// Checks the log density, and as much of the gradient as is listed, under every choice of passes.
#[track_caller]
fn check<const N: usize>(
    build: impl Fn(&mut Graph, [Node; N]) -> Node,
    cases: &[([f64; N], &[f64])],
) {
    let mut graph = Graph::new(N);
    let inputs = std::array::from_fn(|index| graph.input(index));
    let term = build(&mut graph, inputs);
    graph.add_term(term);
    let points = Vec::from_iter(cases.iter().map(|case| case.0));
    for passes in all_passes() {
        let results = gradients(&graph.compile(passes).unwrap(), &points);
        for ((point, expected), found) in cases.iter().zip(results) {
            assert_close(
                &found[..expected.len()],
                expected,
                1e-13,
                &format!("{point:?}, {passes:?}"),
            );
        }
    }
}

#[test]
fn the_arm_not_taken_leaves_the_gradient_alone() {
    let root_or_zero = |graph: &mut Graph, [x, y]: [Node; 2]| {
        let (zero, huge) = (graph.constant(0.0), graph.constant(INFINITY));
        let (positive, root) = (graph.binary(Binary::Less, zero, x), graph.unary(Unary::Sqrt, x));
        let product = graph.binary(Binary::Mul, root, y);
        let (never, endless) = (graph.unary(Unary::IsNan, y), graph.binary(Binary::Mul, y, huge));
        let inner = graph.select(never, endless, product);
        graph.select(positive, inner, zero)
    };
    check(
        root_or_zero,
        &[([4.0, 3.0], &[6.0, 0.75, 2.0]), ([0.0, 3.0], &[0.0; 3]), ([-1.0, 3.0], &[0.0; 3])],
    );
}

#[test]
fn an_unused_value_or_input_leaves_the_gradient_alone() {
    let build = |graph: &mut Graph, [x, _]: [Node; 2]| {
        let root = graph.unary(Unary::Sqrt, x);
        let undefined = graph.unary(Unary::IsNan, root);
        graph.binary(Binary::Add, undefined, x)
    };
    check(build, &[([-3.0, 1.0], &[-2.0, 1.0, 0.0]), ([0.0, 1.0], &[0.0, 1.0, 0.0])]);
}

#[test]
fn bounds_are_strict_or_not_as_written_and_reject_nan() {
    let build = |graph: &mut Graph, [x, y]: [Node; 2]| {
        let (zero, one) = (graph.constant(0.0), graph.constant(1.0));
        let (above, below) =
            (graph.binary(Binary::Less, zero, x), graph.binary(Binary::LessEqual, x, one));
        let inside = graph.binary(Binary::And, above, below);
        graph.require(inside);
        // Unlike y >= 0, this lets NaN through.
        let negative = graph.binary(Binary::Less, y, zero);
        let allowed = graph.unary(Unary::Not, negative);
        graph.require(allowed);
        one
    };
    let (accepted, rejected): (&[f64], &[f64]) = (&[1.0], &[-INFINITY]);
    check(
        build,
        &[
            ([0.0, 0.0], rejected),
            ([5e-324, 0.0], accepted),
            ([1.0, f64::NAN], accepted),
            ([1f64.next_up(), 0.0], rejected),
            ([f64::NAN, 0.0], rejected),
            ([0.5, -1.0], rejected),
        ],
    );
}

#[test]
fn a_bound_that_only_nan_breaks_still_cuts_the_support() {
    let build = |graph: &mut Graph, [x]: [Node; 1]| {
        let (zero, root) = (graph.constant(0.0), graph.unary(Unary::Sqrt, x));
        let chance = graph.unary(Unary::InvLogit, root);
        let valid = graph.binary(Binary::LessEqual, zero, chance);
        graph.require(valid);
        x
    };
    check(build, &[([2.0], &[2.0, 1.0]), ([-2.0], &[-INFINITY])]);
}

#[test]
fn a_term_that_cancels_is_still_undefined_where_it_was() {
    let build = |graph: &mut Graph, [x]: [Node; 1]| {
        let log = graph.unary(Unary::Log, x);
        graph.binary(Binary::Sub, log, log)
    };
    check(build, &[([2.0], &[0.0, 0.0]), ([-2.0], &[f64::NAN]), ([0.0], &[f64::NAN])]);
}

#[test]
fn a_product_of_logarithms_neither_overflows_nor_cancels_signs() {
    let build = |graph: &mut Graph, inputs: [Node; 3]| {
        let logs = inputs.map(|x| graph.unary(Unary::Log, x));
        graph.sum(&logs)
    };
    check(
        build,
        &[
            ([2.0, 4.0, 0.5], &[libm::log(4.0), 0.5, 0.25, 2.0]),
            ([1e300; 3], &[3.0 * libm::log(1e300)]),
            ([1e-300; 3], &[3.0 * libm::log(1e-300)]),
            ([-1.0, -1.0, 1.0], &[f64::NAN]),
            ([0.0, 1.0, 1.0], &[-INFINITY]),
        ],
    );
}

#[test]
fn log_sum_exp_takes_infinities() {
    let ln = libm::log;
    check(
        |graph, inputs: [Node; 3]| graph.log_sum_exp(&inputs),
        &[
            ([1e3, 1e3, -INFINITY], &[1e3 + ln(2.0), 0.5, 0.5, 0.0]),
            ([-INFINITY; 3], &[-INFINITY]),
            ([0.0, INFINITY, 0.0], &[INFINITY]),
            ([0.0, f64::NAN, 0.0], &[f64::NAN]),
        ],
    );
    check(
        |graph, inputs: [Node; 2]| graph.log_sum_exp(&inputs),
        &[
            ([0.0, 0.0], &[ln(2.0), 0.5, 0.5]),
            ([-INFINITY, 3.0], &[3.0, 0.0, 1.0]),
            ([-INFINITY; 2], &[-INFINITY]),
            ([0.0, f64::NAN], &[f64::NAN]),
        ],
    );
}

#[test]
fn a_zero_base_or_chance_has_a_finite_gradient() {
    check(|graph, [x, y]| graph.binary(Binary::Pow, x, y), &[([0.0, 2.5], &[0.0; 3])]);
    check(|graph, [x]| graph.unary(Unary::Sqrt, x), &[([0.0], &[0.0; 2])]);
    let certain = |graph: &mut Graph, [p]: [Node; 1]| {
        let count = graph.constant(0.0);
        graph.binary(Binary::MultiplyLog, count, p)
    };
    check(certain, &[([0.0], &[0.0, 0.0])]);
}

#[test]
fn a_small_guard_added_last_is_not_rounded_away() {
    let build = |graph: &mut Graph, [p]: [Node; 1]| {
        let (one, guard) = (graph.constant(1.0), graph.constant(1e-30));
        let complement = graph.binary(Binary::Sub, one, p);
        let guarded = graph.binary(Binary::Add, complement, guard);
        graph.unary(Unary::Log, guarded)
    };
    check(build, &[([1.0], &[libm::log(1e-30), -1e30])]);
}

#[test]
fn a_negative_binomial_of_huge_precision_is_poisson() {
    let build =
        |graph: &mut Graph, [eta, phi]: [Node; 2]| graph.negative_binomial_log(3.0, eta, phi);
    let mean = libm::exp(0.5);
    check(build, &[([0.5, 1e17], &[1.5 - mean, 3.0 - mean, 0.0])]);
}
