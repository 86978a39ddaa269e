//! The examples that ship with manychain.

use std::fs::read_to_string;
use std::path::Path;

use libm::log;
use manychain_sampler::Target;
use manychain_stan::{Data, Program};

use crate::support::*;

fn example(name: &str) -> Program {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data").join(name);
    let mut data = Data::default();
    if let Ok(json) = read_to_string(path.with_extension("json")) {
        data.add_json(name, &json).unwrap();
    }
    if let Ok(table) = read_to_string(path.with_extension("csv")) {
        let rows: Vec<Vec<_>> = table.lines().map(|line| line.split(',').collect()).collect();
        let column = |at: usize| rows[1..].iter().map(|row| row[at].parse().unwrap()).collect();
        data.add_table(
            name,
            (0..rows[0].len()).map(|at| (rows[0][at].into(), Ok(column(at)))).collect(),
        );
    }
    Program::load(&path.with_extension("stan"), &|path| read_to_string(path), &data).unwrap()
}

#[test]
fn the_examples_have_the_densities_that_they_claim() {
    assert_density(&example("quartic"), &[2.0], -4.0);
    assert_density(&example("gaussian"), &[1.0; 10], -5.0);
    // Beta(5, 3) at p = 3/4, times the Jacobian p (1 - p).
    assert_density(&example("free_throws"), &[log(3.0)], 5.0 * log(0.75) + 3.0 * log(0.25));
    assert_eq!(names(&example("eight_schools")).len(), 18);
    assert_eq!(example("varying_intercepts").dimension(), 16);
}

#[test]
fn poisoning_one_lane_changes_no_other() {
    for name in ["eight_schools", "varying_intercepts"] {
        let program = example(name);
        let point = uneven(program.dimension());
        let clean = gradient(&program, &point);
        for poison in [f64::NAN, f64::INFINITY, -1e300] {
            let poisoned = vec![poison; point.len()];
            let lanes = gradients(&program, &[&point, &poisoned, &point]).unwrap();
            assert_eq!([&lanes[0], &lanes[2]], [&clean; 2]);
        }
    }
}
