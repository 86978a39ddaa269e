//! Whole programs of the kinds in textbooks, each with its data and stanli's values in comments.

use crate::harness::{Outcome, assert_all, evaluate, load, near, numbers};
use manychain_sampler::Target;
use std::{fs, path::Path};

fn check(text: &str) -> Outcome {
    let comment = |key| text.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    let (program, recorded) = (load(text, comment("// data: "))?, numbers(comment("// stanli: ")));
    near("the dimension", program.dimension() as f64, recorded.len() as f64 - 1.0, 0.0)?;
    let coordinate = |i: usize| 0.11 + 0.05 * (i % 7) as f64 - 0.15 * (i % 3) as f64;
    let (value, gradient) =
        evaluate(&program, &[(0..program.dimension()).map(coordinate).collect()]);
    let mut pairs = value.into_iter().chain(gradient).zip(recorded).enumerate();
    pairs.try_for_each(|(i, (found, expected))| near(&format!("value {i}"), found, expected, 1e-8))
}

#[test]
fn densities_and_gradients_match_stanli() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/programs");
    assert_all(fs::read_dir(folder).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        check(&fs::read_to_string(&path).unwrap())
            .map_err(|fault| format!("{}: {fault}", path.display()))
    }));
}
