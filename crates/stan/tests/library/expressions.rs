//! Functions and multivariate densities, with every mix of data and parameter arguments.

use crate::harness::{Case, Outcome, Variable, assert_all};
use manychain_stan_syntax::library_names;

const TABLE: &str = include_str!("expressions.txt");

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// Each line's expression and recorded value.
fn cases() -> impl Iterator<Item = (&'static str, f64)> {
    TABLE.split_once("\n\n").unwrap().1.lines().map(|line| {
        let (case, value) = line.split_once(" => ").unwrap();
        (case.split(" // ").next().unwrap(), value.parse().unwrap())
    })
}

fn check(expression: &str, expected: f64) -> Outcome {
    let declared = TABLE.split_once("\n\n").unwrap().0.lines();
    let used: Vec<_> = declared
        .map(|line| line.trim_end_matches(';').split_once(" = ").unwrap())
        .filter(|(left, _)| words(expression).any(|word| Some(word) == words(left).last()))
        .collect();
    for mix in 0..1 << used.len() {
        let variables: Vec<_> = (used.iter().enumerate())
            .map(|(i, &(declaration, literal))| Variable {
                declaration: declaration.into(),
                literal: literal.into(),
                is_parameter: mix >> i & 1 == 1,
            })
            .collect();
        let case =
            Case::new(include_str!("weigh.stan"), &variables, &format!("weigh({expression})"))?;
        case.has_value(expected)?.has_slope()?;
        case.drops_only_constants()?;
    }
    Ok(())
}

#[test]
fn values_match_the_record_and_gradients_match_differences() {
    assert_all(cases().map(|(expression, expected)| check(expression, expected)));
}

#[test]
fn every_public_function_is_tested() {
    let univariate = crate::distributions::functions();
    let elsewhere = [include_str!("random.rs"), include_str!("edges.rs")];
    let texts = cases().map(|(expression, _)| expression).chain(elsewhere);
    let tested: Vec<_> =
        texts.flat_map(words).chain(univariate.iter().map(String::as_str)).collect();
    let untested: Vec<_> =
        library_names().filter(|name| !name.ends_with("__") && !tested.contains(name)).collect();
    assert_eq!(untested, [""; 0]);
}
