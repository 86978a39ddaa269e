//! Each operation across lanes against its scalar form, and those against recorded values.

use manychain_kernel::Lanes;
use manychain_tape::{Binary, Graph, Node, Unary};
use strum::IntoEnumIterator;

use crate::support::*;

/// Ordinary numbers of both signs, none near a pole, a kink or another's magnitude.
const ORDINARY: [f64; 10] = [-12.3, -2.6, -0.7, -0.04, 0.03, 0.45, 1.3, 3.7, 9.9, 27.2];

const EXTREME: [f64; 13] = [
    f64::NEG_INFINITY,
    -1e300,
    -800.0,
    -2.0,
    -1.0,
    0.0,
    1e-310,
    1.0,
    2.0,
    800.0,
    1e300,
    f64::INFINITY,
    f64::NAN,
];

fn values<P: AsRef<[f64]>>(graph: &Graph, node: Node, points: &[P]) -> Vec<f64> {
    let mut values = Lanes::zeros(1, points.len());
    graph.compile_outputs(&[node]).unwrap().evaluate(&Lanes::from_points(points), &mut values);
    values.row(0)[..points.len()].to_vec()
}

fn check(mut graph: Graph, node: Node, name: &str, arity: usize, scalar: impl Fn(&[f64]) -> f64) {
    let grid = |numbers: &[f64]| -> Vec<Vec<f64>> {
        let pairs = numbers.iter().flat_map(|&y| numbers.iter().map(move |&x| [x, y]));
        pairs.take(numbers.len().pow(arity as u32)).map(|pair| pair[..arity].to_vec()).collect()
    };
    let points = grid(&[&ORDINARY[..], &EXTREME].concat());
    for (point, found) in points.iter().zip(values(&graph, node, &points)) {
        assert_close(&[found], &[scalar(point)], 2e-13, &format!("{name} at {point:?}"));
    }
    graph.add_term(node);
    let mut points = grid(&ORDINARY);
    points.retain(|point| scalar(point).is_finite() && point.get(1) != Some(&point[0]));
    for (point, found) in points.iter().zip(gradients(&graph.compile(NO_PASSES).unwrap(), &points))
    {
        let expected = differences(&scalar, point, 1e-5);
        assert_close(&found, &expected, 1e-7, &format!("{name} at {point:?}"));
    }
}

#[test]
fn unary_operations_match_their_scalar_forms() {
    for op in Unary::iter().filter(|&op| op != Unary::Pivot) {
        let mut graph = Graph::new(1);
        let x = graph.input(0);
        let node = graph.unary(op, x);
        check(graph, node, &format!("{op:?}"), 1, |point| op.apply(point[0]));
    }
}

#[test]
fn binary_operations_match_their_scalar_forms() {
    for op in Binary::iter() {
        let mut graph = Graph::new(2);
        let (x, y) = (graph.input(0), graph.input(1));
        let node = graph.binary(op, x, y);
        check(graph, node, &format!("{op:?}"), 2, |point| op.apply(point[0], point[1]));
    }
}

#[test]
fn folding_a_constant_operand_keeps_infinities_and_nans() {
    let points: Vec<_> = ORDINARY.iter().chain(&EXTREME).map(|&x| [x]).collect();
    for op in Binary::iter() {
        for (constant, first) in
            EXTREME.iter().chain(&[0.5, 5.0]).flat_map(|&c| [(c, true), (c, false)])
        {
            let mut graph = Graph::new(1);
            let (x, c) = (graph.input(0), graph.constant(constant));
            let node = if first { graph.binary(op, c, x) } else { graph.binary(op, x, c) };
            let scalar =
                |&[x]: &[f64; 1]| if first { op.apply(constant, x) } else { op.apply(x, constant) };
            let expected = Vec::from_iter(points.iter().map(scalar));
            assert_close(
                &values(&graph, node, &points),
                &expected,
                2e-13,
                &format!("{op:?} with {constant}"),
            );
        }
    }
}

#[test]
fn special_functions_match_mpmath() {
    let recorded = [
        (Unary::LogPhi, -200.0, -20006.21728089819),
        (Unary::LogPhi, -3.0, -6.607726221510349),
        (Unary::LogPhi, 8.0, -6.220960574271786e-16),
        (Unary::Digamma, -2.6, 0.1148975066969342),
        (Unary::Digamma, 1e-05, -100000.57719921567),
        (Unary::Digamma, 3.7, 1.1671535393615113),
        (Unary::Digamma, 1000000.0, 13.815510057964191),
        (Unary::Trigamma, -2.6, 10.591688362390217),
        (Unary::Trigamma, 0.3, 12.245364546107732),
        (Unary::Trigamma, 40.0, 0.02531510384129103),
        (Unary::StirlingError, 0.2, 0.32229391549588166),
        (Unary::StirlingError, 30.0, 0.0027776749297526936),
        (Unary::StirlingError, 1000000000000.0, 8.333333333333334e-14),
    ];
    for (op, x, expected) in recorded {
        let found: f64 = op.apply(x);
        assert!((found / expected - 1.0).abs() < 1e-12, "{op:?}({x}) is {found}, not {expected}");
    }
}
