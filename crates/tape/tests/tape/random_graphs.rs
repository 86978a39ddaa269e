//! Seeded random graphs, each with a twin that is evaluated one number at a time.

use manychain_kernel::{Lanes, supported_levels};
use manychain_tape::{Binary, Custom, Graph, Node, Passes, Unary};
use rayon::prelude::*;

use crate::support::*;

const INPUTS: usize = 5;

static ANGLE: Custom = Custom {
    arity: 2,
    value: |x| libm::atan(x[0] * x[1]),
    partials: |x, slopes| {
        let slope = 1.0 / (1.0 + x[0] * x[1] * x[0] * x[1]);
        slopes.copy_from_slice(&[slope * x[1], slope * x[0]]);
    },
};

/// A value made of earlier ones, which are named by position.
#[derive(Debug)]
enum Item {
    Input(usize),
    Constant(f64),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Select(usize, usize, usize),
    Dot(Vec<f64>, Vec<usize>),
    Inner(Vec<usize>, Vec<usize>),
    LogSumExp(Vec<usize>),
    Angle(usize, usize),
}

#[derive(Default)]
struct Twin {
    items: Vec<Item>,
    terms: Vec<usize>,
    conditions: Vec<usize>,
}

impl Twin {
    /// Values stay moderate and inside their domains, except in the arms of selects not taken.
    fn random(random: &mut Random) -> Self {
        use {Binary::*, Unary::*};
        let mut twin = Self::default();
        let mut pool: Vec<_> = (0..INPUTS).map(|index| twin.push(Item::Input(index))).collect();
        for _ in 0..10 + random.below(50) {
            let [x, y, z] =
                [(); 3].map(|()| pool[pool.len() - 1 - random.below(pool.len().min(9))]);
            let count = 1 + random.below(5);
            let [some, others]: [Vec<_>; 2] =
                [(); 2].map(|()| (0..count).map(|_| random.pick(&pool)).collect());
            let number = random.real();
            let constant =
                twin.push(Item::Constant(random.pick(&[number, number, 0.0, 1.0, -1.0])));
            let small = twin.push(Item::Unary(Tanh, x));
            let positive = twin.push(Item::Unary(Exp, small));
            let item = match random.below(19) {
                0 => Item::Unary(random.pick(&[Neg, InvLogit, Log1pExp, Sin, Cos, Phi, Tanh]), x),
                1 => Item::Unary(random.pick(&[Square, Exp, Expm1, LogPhi]), small),
                2 => Item::Unary(random.pick(&[Sqrt, Inv, Log, Log1p, Lgamma, Digamma]), positive),
                3 | 4 => Item::Binary(random.pick(&[Add, Sub, LogSumExp]), y, z),
                5 => Item::Binary(random.pick(&[Add, Sub, Mul]), constant, y),
                6 => Item::Binary(Mul, y, small),
                7 => Item::Binary(random.pick(&[Div, MultiplyLog]), y, positive),
                8 => Item::Binary(Pow, positive, twin.push(Item::Unary(Sin, y))),
                9 => Item::Dot(random.reals(count), some),
                10 => Item::Unary(Sin, twin.push(Item::Inner(some, others))),
                11 => Item::LogSumExp(some),
                12 => Item::Angle(x, y),
                13 => {
                    let zero = twin.push(Item::Constant(0.0));
                    let excess = twin.push(Item::Binary(Sub, random.below(INPUTS), constant));
                    let root = twin.push(Item::Unary(Sqrt, excess));
                    let product = twin.push(Item::Binary(Mul, root, y));
                    Item::Select(twin.push(Item::Binary(Less, zero, excess)), product, z)
                }
                14 => {
                    let chance = twin.push(Item::Unary(random.pick(&[InvLogit, Phi, Exp]), small));
                    Item::Unary(Log, chance)
                }
                15 => {
                    let first = random.pick(&some);
                    let total = twin.push(Item::LogSumExp(some));
                    Item::Unary(Exp, twin.push(Item::Binary(Sub, first, total)))
                }
                16 => {
                    let against = twin.push(Item::Unary(Neg, x));
                    let parts = [x, against].map(|eta| twin.push(Item::Unary(Log1pExp, eta)));
                    Item::Dot(vec![-2.0, -3.0], parts.into())
                }
                17 => {
                    let length = random.pick(&[8, 70, 150]);
                    let vector = Vec::from_iter((0..length).map(|_| random.pick(&pool)));
                    let row = |_| {
                        let sparse = random.reals(length).into_iter().map(|k| 0.1 * k.max(0.0));
                        twin.push(Item::Dot(sparse.collect(), vector.clone()))
                    };
                    let mut rows = Vec::from_iter((0..20).map(row));
                    pool.extend(rows.drain(..3));
                    Item::Unary(Sin, twin.push(Item::LogSumExp(rows)))
                }
                _ => {
                    twin.add_regression(random, &some, positive);
                    continue;
                }
            };
            pool.push(twin.push(item));
            if random.below(2) == 0 {
                twin.terms.push(twin.items.len() - 1);
            }
        }
        let limit = twin.push(Item::Constant(0.9));
        let inside = twin.push(Item::Binary(Less, 0, limit));
        twin.conditions.push(inside);
        twin
    }

    fn add_regression(&mut self, random: &mut Random, atoms: &[usize], scale: usize) {
        let family = random.pick(&[Unary::Square, Unary::Square, Unary::Log1pExp, Unary::LogPhi]);
        for _ in 0..random.pick(&[3, 20, 60]) {
            let mut argument = self.push(Item::Dot(random.reals(atoms.len()), atoms.to_vec()));
            if family == Unary::Square {
                let y = self.push(Item::Constant(random.real()));
                let residual = self.push(Item::Binary(Binary::Sub, y, argument));
                argument = self.push(Item::Binary(Binary::Div, residual, scale));
            }
            let value = self.push(Item::Unary(family, argument));
            let negated = self.push(Item::Unary(Unary::Neg, value));
            self.terms.push(if family == Unary::LogPhi { value } else { negated });
        }
    }

    fn push(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    fn values(&self, point: &[f64]) -> Vec<f64> {
        let mut v: Vec<f64> = Vec::new();
        for item in &self.items {
            v.push(match *item {
                Item::Input(index) => point[index],
                Item::Constant(value) => value,
                Item::Unary(op, x) => op.apply(v[x]),
                Item::Binary(op, x, y) => op.apply(v[x], v[y]),
                Item::Select(x, y, z) => v[if v[x] == 0.0 { z } else { y }],
                Item::Dot(ref k, ref x) => k.iter().zip(x).map(|(k, &x)| k * v[x]).sum(),
                Item::Inner(ref x, ref y) => x.iter().zip(y).map(|(&x, &y)| v[x] * v[y]).sum(),
                Item::LogSumExp(ref x) => libm::log(x.iter().map(|&x| libm::exp(v[x])).sum()),
                Item::Angle(x, y) => (ANGLE.value)(&[v[x], v[y]]),
            });
        }
        v
    }

    fn log_density(&self, point: &[f64]) -> f64 {
        let values = self.values(point);
        if self.conditions.iter().any(|&condition| values[condition] == 0.0) {
            return f64::NEG_INFINITY;
        }
        self.terms.iter().map(|&term| values[term]).sum()
    }

    fn graph(&self) -> (Graph, Vec<Node>) {
        let (mut graph, mut n) = (Graph::new(INPUTS), Vec::new());
        for item in &self.items {
            let list = |items: &[usize]| Vec::from_iter(items.iter().map(|&x| n[x]));
            let node = match *item {
                Item::Input(index) => graph.input(index),
                Item::Constant(value) => graph.constant(value),
                Item::Unary(op, x) => graph.unary(op, n[x]),
                Item::Binary(op, x, y) => graph.binary(op, n[x], n[y]),
                Item::Select(x, y, z) => graph.select(n[x], n[y], n[z]),
                Item::Dot(ref k, ref x) => graph.dot(k, &list(x)),
                Item::Inner(ref x, ref y) => graph.inner(&list(x), &list(y)),
                Item::LogSumExp(ref x) => graph.log_sum_exp(&list(x)),
                Item::Angle(x, y) => graph.custom(&ANGLE, &[n[x], n[y]]),
            };
            n.push(node);
        }
        self.terms.iter().for_each(|&term| graph.add_term(n[term]));
        self.conditions.iter().for_each(|&condition| graph.require(n[condition]));
        (graph, n)
    }
}

fn cases(count: u64, points: usize) -> impl Iterator<Item = (u64, Twin, Vec<Vec<f64>>)> {
    (0..count).map(move |seed| {
        let mut random = Random::new(seed);
        (seed, Twin::random(&mut random), random.points(points, INPUTS))
    })
}

#[test]
fn values_and_gradients_match_the_twin_and_its_differences() {
    let (mut compared, mut all) = (0, 0);
    for (seed, twin, points) in cases(200, 4) {
        let density = twin.graph().0.compile(NO_PASSES).unwrap();
        for (point, found) in points.iter().zip(gradients(&density, &points)) {
            let [coarse, fine] =
                [2e-4, 1e-4].map(|step| differences(|x| twin.log_density(x), point, step));
            assert_close(&found[..1], &fine[..1], 1e-11, &format!("seed {seed}"));
            // Beside a branch or a bound, differences say nothing, and two steps disagree.
            all += 1;
            if fine.iter().zip(coarse).all(|(&a, b)| a.is_finite() && is_close(a, b, 1e-7)) {
                assert_close(&found, &fine, 1e-6, &format!("seed {seed}"));
                compared += 1;
            }
        }
    }
    assert!(compared * 10 > all * 9, "only {compared} of {all} gradients were compared");
}

#[test]
fn every_choice_of_passes_gives_the_same_answer() {
    for (seed, twin, points) in cases(60, 8) {
        let graph = twin.graph().0;
        let expected = gradients(&graph.compile(NO_PASSES).unwrap(), &points);
        for passes in all_passes() {
            let density = graph.compile(passes).unwrap();
            let (found, alone) = (gradients(&density, &points), log_densities(&density, &points));
            let context = format!("seed {seed}, {passes:?}");
            assert_close(&found.concat(), &expected.concat(), 1e-10, &context);
            let beside = Vec::from_iter(found.iter().map(|result| result[0]));
            if passes.kernels {
                assert_close(&alone, &beside, 1e-6, &context);
            } else {
                assert_eq!(bits(&alone), bits(&beside), "{context}");
            }
        }
    }
}

#[test]
fn outputs_match_the_twin() {
    for (seed, twin, points) in cases(100, 3) {
        let (graph, nodes) = twin.graph();
        let mut values = Lanes::zeros(nodes.len(), points.len());
        graph.compile_outputs(&nodes).unwrap().evaluate(&Lanes::from_points(&points), &mut values);
        for (lane, point) in points.iter().enumerate() {
            let found = Vec::from_iter(values.lane(lane));
            assert_close(&found, &twin.values(point), 1e-11, &format!("seed {seed}"));
        }
    }
}

#[test]
fn a_lane_depends_on_nothing_but_its_point() {
    let poisons = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300, 0.0];
    for (seed, twin, points) in cases(30, 139) {
        let density = twin.graph().0.compile(Passes::default()).unwrap();
        let run = |points: &[Vec<f64>]| -> Vec<_> {
            let results =
                gradients(&density, points).into_iter().zip(log_densities(&density, points));
            results.map(|(gradient, value)| (bits(&gradient), bits(&[value]))).collect()
        };
        let expected = run(&points);

        let mut poisoned = points.clone();
        for (point, &poison) in poisoned.iter_mut().step_by(2).zip(poisons.iter().cycle()) {
            point.fill(poison);
        }
        let found = run(&poisoned);
        assert!((1..139).step_by(2).all(|lane| found[lane] == expected[lane]), "seed {seed}");
        assert_eq!(run(&points), expected, "seed {seed}: one run changed the next");

        let reversed = Vec::from_iter(points.iter().rev().cloned());
        assert!(run(&reversed).iter().rev().eq(&expected), "seed {seed}: order matters");
        for width in [1, 8, 24, 32, 128] {
            let parts: Vec<_> = points.par_chunks(width).map(run).collect();
            assert_eq!(parts.concat(), expected, "seed {seed}, in blocks of {width}");
        }
    }
}

#[test]
fn vector_levels_agree() {
    for (seed, twin, points) in cases(40, 9) {
        let graph = twin.graph().0;
        let run = |level| {
            let density = graph.compile(Passes::default()).unwrap().with_level(level);
            gradients(&density, &points).concat()
        };
        let levels = supported_levels();
        let widest = run(levels[levels.len() - 1].1);
        for (name, level) in levels {
            // These round a multiply-add twice.
            if name.starts_with("sse") {
                assert_close(&run(level), &widest, 1e-10, &format!("seed {seed}, {name}"));
            } else {
                assert_eq!(bits(&run(level)), bits(&widest), "seed {seed}, {name}");
            }
        }
    }
}
