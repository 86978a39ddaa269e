//! The univariate distributions.

use crate::harness::{Case, Outcome, Variable, assert_all, numbers};
use manychain_stan_syntax::library;

/// A line of `distributions.txt`.
pub struct Row {
    pub name: &'static str,
    /// The outcome and then the parameters, as literals.
    pub arguments: Vec<&'static str>,
    /// The log density, the log cdf and the log of its complement.
    pub logs: [f64; 3],
}

pub fn rows() -> Vec<Row> {
    let row = |line: &'static str| {
        let fields: Vec<_> = line.split(" | ").collect();
        let logs = numbers(fields[2]).try_into().unwrap();
        Row { name: fields[0], arguments: fields[1].split(' ').collect(), logs }
    };
    include_str!("distributions.txt").lines().map(row).collect()
}

/// The first row of each distribution, which is at an ordinary point.
pub fn central_rows() -> Vec<Row> {
    let mut rows = rows();
    rows.dedup_by_key(|row| row.name);
    rows
}

/// The names of the functions that the table tests, here and in `random.rs`.
pub fn functions() -> Vec<String> {
    let names = |row: Row| {
        let names = row.functions().into_iter().map(|(name, _)| name);
        names.chain([format!("{}_rng", row.name)])
    };
    central_rows().into_iter().flat_map(names).collect()
}

impl Row {
    /// The functions of this distribution, the density first, with their values.
    pub fn functions(&self) -> Vec<(String, f64)> {
        let [density, below, above] = self.logs;
        let all = [
            ("lpdf", density),
            ("lpmf", density),
            ("lcdf", below),
            ("lccdf", above),
            ("cdf", libm::exp(below)),
        ];
        let named =
            all.into_iter().map(|(suffix, value)| (format!("{}_{suffix}", self.name), value));
        named.filter(|(name, _)| !library(name).is_empty()).collect()
    }
}

pub fn is_int(literal: &str) -> bool {
    literal.parse::<i32>().is_ok()
}

/// `function` at arguments given as (one literal or two, whether a parameter).
pub fn call(function: &str, arguments: &[(Vec<String>, bool)]) -> Outcome<Case> {
    let variable = |(i, (values, is_parameter)): (usize, &(Vec<String>, bool))| {
        let (list, is_int) = (values.join(", "), is_int(&values[0]));
        // Each kind of container takes its turn.
        let (ty, literal) = match (values.len(), is_int, i % 3) {
            (1, true, _) => ("int", list),
            (1, false, _) => ("real", list),
            (_, true, _) => ("array[2] int", format!("{{{list}}}")),
            (_, _, 0) => ("array[2] real", format!("{{{list}}}")),
            (_, _, 1) => ("vector[2]", format!("[{list}]'")),
            _ => ("row_vector[2]", format!("[{list}]")),
        };
        Variable {
            declaration: format!("{ty} x{i}"),
            literal,
            is_parameter: *is_parameter && !is_int,
        }
    };
    let variables: Vec<_> = arguments.iter().enumerate().map(variable).collect();
    let rest: Vec<_> = (1..arguments.len()).map(|i| format!("x{i}")).collect();
    Case::new("", &variables, &format!("{function}(x0 | {})", rest.join(", ")))
}

/// `function` at scalars, of which those from `first_parameter` on are parameters.
pub fn scalar_call(function: &str, literals: &[&str], first_parameter: usize) -> Outcome<Case> {
    let argument = |(i, literal): (usize, &&str)| (vec![literal.to_string()], i >= first_parameter);
    call(function, &literals.iter().enumerate().map(argument).collect::<Vec<_>>())
}

#[test]
fn values_match_scipy_from_the_centre_to_the_far_tails() {
    let check = |row: &Row, function: &str, expected: f64| {
        for first_parameter in [usize::MAX, 1, 0] {
            scalar_call(function, &row.arguments, first_parameter)?.has_value(expected)?;
        }
        Ok(())
    };
    let each = |row: &Row| row.functions().iter().map(|(f, value)| check(row, f, *value)).collect();
    assert_all(rows().iter().flat_map(|row| -> Vec<_> { each(row) }));
}

#[test]
fn gradients_match_differences_from_the_centre_to_the_far_tails() {
    // At the edge of a parameter's range there is no two-sided difference to compare with.
    let is_interior = |row: &Row| {
        let at_edge = matches!(row.arguments.last(), Some(&"0.0" | &"1.0"));
        !(at_edge && matches!(row.name, "bernoulli" | "binomial" | "poisson"))
    };
    let each = |row: Row| {
        let finite = row.functions().into_iter().filter(|(_, value)| value.is_finite());
        finite.map(move |(function, _)| scalar_call(&function, &row.arguments, 0)?.has_slope())
    };
    assert_all(rows().into_iter().filter(is_interior).flat_map(each));
}

/// Every way to make each argument a scalar or a container, and data or a parameter. A container
/// holds the recorded value and one near it, and must give what the scalar calls give together.
fn check_mixes(row: &Row, function: &str) -> Outcome {
    let nearby = |literal: &str| match literal.parse::<i32>() {
        Ok(n) => (n + 1).to_string(),
        Err(_) => format!("{:?}", numbers(literal)[0] * 1.01),
    };
    let reals = row.arguments.iter().enumerate().filter(|(_, literal)| !is_int(literal));
    let (mixes, reals) =
        (1_usize << row.arguments.len(), reals.map(|(i, _)| 1 << i).sum::<usize>());
    let first = scalar_call(function, &row.arguments, usize::MAX)?.value();
    for containers in 0..mixes {
        let lists: Vec<Vec<String>> = (row.arguments.iter().enumerate())
            .map(|(i, &x)| [x.to_owned(), nearby(x)][..=containers >> i & 1].to_vec())
            .collect();
        let others: Vec<_> = lists.iter().map(|list| list.last().unwrap().as_str()).collect();
        let second = scalar_call(function, &others, usize::MAX)?.value();
        let expected = match (containers, function.ends_with("_cdf")) {
            (0, _) => first,
            (_, true) => first * second,
            (_, false) => first + second,
        };
        for parameters in (0..mixes).filter(|mix| mix & !reals == 0) {
            let marked =
                lists.iter().enumerate().map(|(i, x)| (x.clone(), parameters >> i & 1 == 1));
            let case = call(function, &marked.collect::<Vec<_>>())?;
            case.has_value(expected)?;
            if expected.is_finite() {
                case.has_slope()?;
                case.drops_only_constants()?;
            }
        }
    }
    Ok(())
}

#[test]
fn every_mix_of_scalars_containers_data_and_parameters_agrees() {
    let each = |row: Row| row.functions().into_iter().map(move |(f, _)| check_mixes(&row, &f));
    assert_all(central_rows().into_iter().flat_map(each));
}
