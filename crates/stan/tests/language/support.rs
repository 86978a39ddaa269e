//! Loading programs from text, and asking them about single points.

use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::Target;
use manychain_stan::{Data, Program};

pub const REJECTED: f64 = f64::NEG_INFINITY;

pub fn try_load_with(text: &str, data: &Data) -> Result<Program, String> {
    Program::load("model.stan".as_ref(), &|_| Ok(text.into()), data)
        .map_err(|error| error.to_string())
}

pub fn try_load(text: &str, json: &str) -> Result<Program, String> {
    let mut data = Data::default();
    data.add_json("data.json", json).map_err(|error| error.to_string())?;
    try_load_with(text, &data)
}

#[track_caller]
pub fn load(text: &str) -> Program {
    try_load(text, "{}").unwrap_or_else(|error| panic!("{error}"))
}

/// A program of the two unconstrained parameters `x` and `y`.
pub fn of_two(functions: &str, model: &str) -> String {
    format!("functions {{ {functions} }} parameters {{ real x; real y; }} model {{ {model} }}")
}

#[track_caller]
pub fn model(statements: &str) -> Program {
    load(&of_two("", statements))
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, String>, phrases: &[&str]) {
    let Err(message) = result else { panic!("expected an error about {phrases:?}") };
    for phrase in phrases {
        assert!(message.contains(phrase), "no {phrase:?} in:\n{message}");
    }
}

#[track_caller]
pub fn assert_refused(text: &str, phrases: &[&str]) {
    assert_fails(try_load(text, "{}"), phrases);
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(&a, &b): (&f64, &f64)| {
        a == b
            || (a.is_nan() && b.is_nan())
            || (b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0))
    };
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(close);
    assert!(agree, "found {found:?}, expected {expected:?}");
}

/// For each point, the log density followed by its gradient.
pub fn gradients(program: &Program, points: &[&[f64]]) -> Result<Vec<Vec<f64>>, String> {
    let points = Lanes::from_points(points);
    let mut values = vec![0.0; points.width()];
    let mut gradient = Lanes::zeros(program.dimension(), points.chains());
    program.gradient(&points, &mut values, &mut gradient).map_err(|error| error.to_string())?;
    let lane = |lane: usize| [values[lane]].into_iter().chain(gradient.lane(lane)).collect();
    Ok((0..points.chains()).map(lane).collect())
}

pub fn gradient(program: &Program, point: &[f64]) -> Vec<f64> {
    gradients(program, &[point]).unwrap().remove(0)
}

pub fn density(program: &Program, point: &[f64]) -> f64 {
    let points = Lanes::from_points(&[point]);
    let mut values = vec![0.0; points.width()];
    program.log_density(&points, &mut values).unwrap();
    values[0]
}

/// Central differences of `function` along each coordinate.
pub fn slopes(point: &[f64], function: impl Fn(&[f64]) -> Vec<f64>) -> Vec<Vec<f64>> {
    const STEP: f64 = 1e-5;
    let along = |axis: usize| {
        let [up, down] = [STEP, -STEP].map(|step| {
            let mut moved = point.to_vec();
            moved[axis] += step;
            function(&moved)
        });
        up.iter().zip(down).map(|(up, down)| (up - down) / (2.0 * STEP)).collect()
    };
    (0..point.len()).map(along).collect()
}

/// Tests the log density, and the gradient against finite differences.
#[track_caller]
pub fn assert_density(program: &Program, point: &[f64], expected: f64) {
    let found = gradient(program, point);
    assert_close(&[found[0], density(program, point)], &[expected; 2], 1e-11);
    if expected.is_finite() {
        assert_close(&found[1..], &slopes(point, |at| vec![density(program, at)]).concat(), 1e-6);
    }
}

/// The values stored for a block of chains, whose keys are their numbers.
pub fn record(program: &Program, points: &[&[f64]], step: u64) -> Result<Lanes, String> {
    let points = Lanes::from_points(points);
    let keys: Vec<_> = (0..points.width() as u64).collect();
    let mut values = Lanes::zeros(program.columns().len(), points.chains());
    let recorded = program.record(&points, DrawSeeds { keys: &keys, step }, &mut values);
    recorded.map(|()| values).map_err(|error| error.to_string())
}

pub fn stored(program: &Program, point: &[f64]) -> Vec<f64> {
    record(program, &[point], 0).unwrap().lane(0).collect()
}

pub fn names(program: &Program) -> Vec<String> {
    program.columns().into_iter().map(|column| column.name).collect()
}

/// Tests what a block of generated quantities stores, first index fastest.
#[track_caller]
pub fn assert_computes(statements: &str, expected: &[f64]) {
    let program =
        load(&format!("parameters {{ real u; }} generated quantities {{ {statements} }}"));
    assert_close(&stored(&program, &[0.0])[1..], expected, 1e-13);
}

/// A point with no two coordinates alike.
pub fn uneven(dimension: usize) -> Vec<f64> {
    (1..=dimension).map(|i| libm::sin(2.3 * i as f64)).collect()
}
