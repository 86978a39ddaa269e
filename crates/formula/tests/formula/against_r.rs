//! Names, order and values against R 4.2's `model.matrix`, as recorded by `model_matrix.R`.

use manychain_regression::Family;
use manychain_table::Table;

use crate::support::{fit, fixture, refused};

#[test]
fn designs_equal_those_of_r() {
    let table = Table::read(&fixture("model_matrix.csv")).unwrap();
    let recorded = std::fs::read_to_string(fixture("model_matrix.tsv")).unwrap();
    assert!(recorded.lines().count() > 100);
    for line in recorded.lines() {
        let fields: Vec<&str> = line.split('\t').collect();
        let [formula, columns @ .., response, offset] = &fields[..] else { panic!("{line}") };
        // Some of these designs are rank-deficient, so they need a proper prior.
        let family = if formula.starts_with("y ~") { Family::Poisson } else { Family::Gaussian };
        let outcome = fit(&table, formula, family, &["normal(0, 1)"]);
        if columns.is_empty() {
            refused(outcome, &["no coefficients"]);
            continue;
        }
        let data = outcome.unwrap_or_else(|error| panic!("{formula}: {error}")).data;

        let names: Vec<&str> = columns.iter().copied().step_by(2).collect();
        assert_eq!(data.names, names, "{formula}");
        let offsets = data.offset.unwrap_or_default();
        let ours = data.columns.iter().chain([&data.response, &offsets]);
        let checksums = columns.iter().skip(1).step_by(2).chain([response, offset]);
        for (values, expected) in ours.zip(checksums) {
            let sum: f64 = values.iter().zip(1..).map(|(x, row)| x * f64::from(row).sqrt()).sum();
            let expected: f64 = expected.parse().unwrap();
            assert!((sum - expected).abs() <= 1e-9 * expected.abs(), "{formula}: {sum} {expected}");
        }
    }
}
