use std::path::{Path, PathBuf};

use manychain_formula::{FormulaError, Prepared, Specification, prepare};
use manychain_regression::{Family, Link};
use manychain_table::{Column, Factor, Table, Values};
use proptest::test_runner::{Config, RngSeed};

pub const LOGIT: Family = Family::Binomial(Link::Logit);
pub const NA: f64 = f64::NAN;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn numbers<T: Into<f64>>(name: &str, values: impl IntoIterator<Item = T>) -> Column {
    Column { name: name.into(), values: Values::Number(values.into_iter().map(T::into).collect()) }
}

/// A text column from cells separated by spaces, `NA` being missing.
pub fn words(name: &str, cells: &str) -> Column {
    let cells = cells.split_whitespace().map(|cell| (cell != "NA").then_some(cell));
    Column { name: name.into(), values: Values::Text(Factor::from_cells(cells)) }
}

pub fn table(columns: impl IntoIterator<Item = Column>) -> Table {
    Table::new(columns.into_iter().collect()).unwrap()
}

pub fn specify(formula: &str, family: Family, priors: &[&str]) -> Specification {
    let priors = priors.iter().map(|&prior| prior.into()).collect();
    Specification { formula: formula.into(), family, trials: None, priors }
}

pub type Outcome = Result<Prepared, FormulaError>;

pub fn fit(table: &Table, formula: &str, family: Family, priors: &[&str]) -> Outcome {
    prepare(table, &specify(formula, family, priors))
}

#[track_caller]
fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
}

#[track_caller]
pub fn refused(outcome: Outcome, phrases: &[&str]) -> FormulaError {
    let error = outcome.expect_err("the model was accepted");
    assert_mentions(&error.to_string(), phrases);
    error
}

/// The model is accepted, with these phrases in its notices, or with no notices if there are none.
#[track_caller]
pub fn accepted(outcome: Outcome, phrases: &[&str]) -> Prepared {
    let prepared = outcome.unwrap();
    assert_mentions(&prepared.notices.join("\n"), phrases);
    assert_eq!(prepared.notices.is_empty(), phrases.is_empty(), "{:?}", prepared.notices);
    prepared
}

/// Uniform numbers on [0, 1) from a linear congruential generator.
pub fn uniforms(seed: u64, count: usize) -> Vec<f64> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(2 * seed + 1);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    (0..count).map(|_| next()).collect()
}
