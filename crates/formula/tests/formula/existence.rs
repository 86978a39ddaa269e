//! Models with no posterior are refused, and their nearest neighbours are not.

use manychain_formula::FormulaError;
use manychain_regression::Family::{Gaussian, NegativeBinomial, Poisson};
use manychain_table::{Column, Table};
use proptest::prelude::*;

use crate::support::*;

const NORMAL: &[&str] = &["normal(0, 2.5)"];

#[test]
fn recorded_cases_get_their_verdicts() {
    let text = std::fs::read_to_string(fixture("improper/expected.json")).unwrap();
    let expected: serde_json::Value = serde_json::from_str(&text).unwrap();
    let cases = expected["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 15);
    for case in cases {
        let field = |key: &str| case[key].as_str().unwrap();
        let table = Table::read(&fixture("improper").join(field("data"))).unwrap();
        let family = match field("family") {
            "poisson" => Poisson,
            "gaussian" => Gaussian,
            _ => LOGIT,
        };
        let outcome = fit(&table, field("formula"), family, &[]);
        if field("verdict") == "ok" {
            accepted(outcome, &[]);
            continue;
        }
        // A single letter is in any sentence, so names must come with their back-quotes.
        let names = case["message_names"].as_array().unwrap().iter().map(|n| n.as_str().unwrap());
        let phrases: Vec<String> = names
            .map(|name| match name.starts_with(char::is_alphabetic) && !name.contains(' ') {
                true => format!("`{name}`"),
                false => name.to_owned(),
            })
            .collect();
        let verdict = match refused(outcome, &phrases.iter().map(|p| &**p).collect::<Vec<_>>()) {
            FormulaError::NoPosterior(_) => "no_posterior",
            FormulaError::RankDeficient(_) => "rank_deficient",
            FormulaError::Data(_) => "bad_data",
            other => panic!("{other}"),
        };
        assert_eq!(verdict, field("verdict"), "{}", field("id"));
    }
}

fn noise(name: &str, seed: u64, rows: usize) -> Column {
    numbers(name, uniforms(seed, rows))
}

fn coin_flips(rows: usize) -> Vec<f64> {
    uniforms(99, rows).into_iter().map(f64::round).collect()
}

#[test]
fn one_overlap_among_many_rows_is_enough() {
    for (shift, unit) in [(0.0, 1.0), (1.7e9, 0.01), (0.0, 1e-12)] {
        let x = || numbers("x", (0..100_000).map(|i| shift + unit * f64::from(i)));
        let mut y: Vec<bool> = (0..100_000).map(|i| i > 61_234).collect();
        let outcome =
            |y: &[bool]| fit(&table([x(), numbers("y", y.to_vec())]), "y ~ x", LOGIT, &[]);
        refused(outcome(&y), &["`x` predicts `y` perfectly"]);
        y.swap(61_234, 61_235);
        accepted(outcome(&y), &[]);
    }
}

#[test]
fn an_outlier_does_not_hide_an_overlap() {
    let x = numbers("x", [1e-6, 2e-6, 3e-6, 4e-6, 5e-6, 1e18]);
    accepted(fit(&table([x, numbers("y", [0, 0, 1, 0, 1, 1])]), "y ~ x", LOGIT, &[]), &[]);
}

#[test]
fn rare_events_run_unless_a_plane_cuts_them_off() {
    let rows = 20_000;
    let (x, z) = (uniforms(1, rows), uniforms(2, rows));
    let nearest = |to: f64| {
        let distance = |&i: &usize| (x[i] - to).abs() + (z[i] - to).abs();
        (0..rows).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap()
    };
    for family in [LOGIT, Poisson, NegativeBinomial] {
        let outcome = |event: usize| {
            let y = numbers("y", (0..rows).map(|row| row == event));
            let data = table([y, numbers("x", x.clone()), numbers("z", z.clone())]);
            fit(&data, "y ~ x + z", family, &[])
        };
        accepted(outcome(nearest(0.9)), &[]);
        refused(outcome(nearest(2.0)), &["`x` and `z` together"]);
    }
}

#[test]
fn separation_names_only_the_guilty_terms() {
    let rows = 3_000;
    let y = uniforms(2, rows).into_iter().zip(uniforms(5, rows)).map(|(a, b)| a > b);
    let predictors = (0..8).map(|j| noise(&format!("x{j}"), j, rows));
    let data = table(predictors.chain([numbers("y", y)]));
    refused(fit(&data, "y ~ .", LOGIT, &[]), &["exists: `x2` and `x5` together predict `y`"]);
    accepted(fit(&data, "y ~ . - x5", LOGIT, &[]), &[]);
    accepted(fit(&data, "y ~ .", LOGIT, &["x5=normal(0, 1)"]), &["only the priors"]);
    refused(fit(&data, "y ~ .", LOGIT, &["x4=normal(0, 1)"]), &["`x2` and `x5`"]);
}

#[test]
fn a_rare_level_is_found_among_many_rows() {
    let rows = 30_000;
    for rare in ["a", "z"] {
        let level = |row| if row % 9_001 == 17 { rare } else { ["m", "n", "o"][row % 3] };
        let g = words("g", &(0..rows).map(level).collect::<Vec<_>>().join(" "));
        for (family, outcome) in
            [(LOGIT, "a failure"), (Poisson, "zero"), (NegativeBinomial, "zero")]
        {
            let mut y = coin_flips(rows);
            (17..rows).step_by(9_001).for_each(|row| y[row] = 0.0);
            let run = |y: &[f64]| {
                let data = table([numbers("y", y.to_vec()), g.clone(), noise("x", 1, rows)]);
                fit(&data, "y ~ x + g", family, &[])
            };
            refused(run(&y), &[&format!("always {outcome} in level `{rare}` of `g`")]);
            y[9_018] = 1.0;
            accepted(run(&y), &[]);
        }
    }
}

#[test]
fn cells_of_an_interaction_are_named() {
    let (a, b) = (words("a", "p p p p q q q q"), words("b", "u u v v u u v v"));
    let data = table([a, b, numbers("y", [2, 1, 0, 0, 3, 0, 1, 4])]);
    refused(fit(&data, "y ~ a * b", Poisson, &[]), &["always zero in level `p:v` of `a:b`"]);
    accepted(fit(&data, "y ~ a + b", Poisson, &[]), &[]);
    let sparse = data.select(&[0, 1, 3, 4, 5]);
    refused(fit(&sparse, "y ~ a * b", Poisson, &[]), &["no row has the combination `aq:bv`"]);
    refused(fit(&data, "y ~ a:b", Gaussian, &[]), &["linear combination", "a * b"]);
}

#[test]
fn counts_at_the_edge_of_a_predictor_are_refused() {
    let with = |y: [i32; 5]| table([numbers("y", y), numbers("x", [1, 2, 3, 4, 4])]);
    refused(fit(&with([0, 0, 0, 3, 5]), "y ~ x", Poisson, &[]), &["`x`", "rows 1, 2 and 3"]);
    accepted(fit(&with([0, 0, 3, 0, 0]), "y ~ x", Poisson, &[]), &[]);
}

#[test]
fn trials_decide_which_rows_separate() {
    let with = |hits: [i32; 4], misses: [i32; 4]| {
        let data = table([numbers("s", hits), numbers("f", misses), numbers("x", [1, 2, 3, 4])]);
        fit(&data, "cbind(s, f) ~ x", LOGIT, &[])
    };
    refused(with([0, 2, 5, 5], [5, 3, 0, 0]), &["`x` predicts"]);
    accepted(with([0, 2, 4, 5], [5, 3, 1, 0]), &[]);
    refused(with([0, 2, 5, 0], [5, 3, 0, 0]), &["`x` predicts"]);
    refused(with([0, 2, 0, 0], [0, 3, 0, 0]), &["only 1 row with any trials"]);
    refused(with([1, 2, 3, 4], [0; 4]), &["every trial"]);
}

#[test]
fn a_constant_response_is_refused_where_it_has_no_posterior() {
    let with = |y: i32| table([numbers("y", [y; 5]), numbers("x", [-2, -1, 1, 2, 4])]);
    refused(fit(&with(0), "y ~ x", Poisson, &[]), &["`y` is 0 in every row"]);
    refused(fit(&with(1), "y ~ x", LOGIT, &[]), &["`y` is 1 in every row"]);
    refused(fit(&with(7), "y ~ x", Gaussian, NORMAL), &["`y` is 7 in every row", "sigma"]);
    accepted(fit(&with(7), "y ~ x", Poisson, &[]), &[]);
    accepted(fit(&with(0), "y ~ 0 + x", Poisson, &[]), &[]);
    accepted(fit(&with(7), "y ~ 0 + x", Gaussian, &[]), &[]);
    accepted(fit(&with(0), "y ~ x", Poisson, NORMAL), &["only the priors"]);
}

#[test]
fn rank_does_not_depend_on_units_or_origin() {
    let rows = 2_000;
    let column = |name, seed, shift: f64, unit: f64| {
        numbers(name, uniforms(seed, rows).into_iter().map(move |u| shift + unit * u))
    };
    let data = table([
        numbers("y", coin_flips(rows)),
        column("tiny", 1, 0.0, 1e-9),
        column("huge", 2, 0.0, 1e9),
        column("start", 3, 1.7e9, 1e3),
        column("wait", 4, 0.0, 50.0),
        column("year", 5, 1990.0, 30.0),
    ]);
    for family in [Gaussian, Poisson, LOGIT] {
        let run = |formula, priors| fit(&data, formula, family, priors);
        accepted(run("y ~ . + I(year^2) + I(year^3)", &[]), &[]);
        let dependent = "y ~ start + huge + I(start + wait) + year + wait";
        let cause = "`wait` is a linear combination of `start` and `I(start + wait)`, so";
        refused(run(dependent, &[]), &[cause, "drop `wait`"]);
        accepted(run(dependent, NORMAL), &[cause]);
        refused(run("y ~ huge + wait + I(huge + wait)", &[]), &["of `huge` and `wait`"]);
    }
}

#[test]
fn one_row_can_make_columns_differ() {
    let x = uniforms(1, 50_000);
    let mut z = x.clone();
    z[31_415] += 1e-6;
    let data = table([noise("y", 2, x.len()), numbers("x", x), numbers("z", z)]);
    accepted(fit(&data, "y ~ x + z", Gaussian, &[]), &[]);
    accepted(fit(&data, "z ~ x", Gaussian, &[]), &[]);
}

#[test]
fn an_exact_gaussian_fit_is_refused_whatever_the_priors() {
    let data = table([noise("x", 1, 9), noise("z", 2, 9), noise("w", 3, 9)]);
    let run = |formula| fit(&data, formula, Gaussian, NORMAL);
    refused(run("I(0.1 * x + 3) ~ z + x"), &["exactly from the intercept and `x`"]);
    refused(run("I(x + 1e6 * z) ~ x + offset(1e6 * z)"), &["`x` and the offset"]);
    refused(run("I(2 * x) ~ x + offset(x)"), &["exactly"]);
    accepted(run("I(2 * x) ~ x + offset(z)"), &[]);
    accepted(run("I(x + 2 * z) ~ x + offset(z)"), &[]);
    accepted(run("I(x + 1e-9 * w) ~ x"), &[]);
    let square = data.select(&[0, 1, 2]);
    refused(fit(&square, "w ~ x + z", Gaussian, NORMAL), &["3 coefficients", "3 rows"]);
}

#[test]
fn few_rows_leave_moments_undefined() {
    let run = |rows, priors| {
        fit(&table([noise("y", 1, rows), noise("x", 2, rows)]), "y ~ x", Gaussian, priors)
    };
    accepted(run(3, &[]), &["no posterior mean or sd"]);
    accepted(run(4, &[]), &["no posterior sd"]);
    accepted(run(5, &[]), &[]);
    accepted(run(3, NORMAL), &[]);
}

#[test]
fn heavy_tailed_priors_may_be_too_weak_for_separation() {
    let run = |x: [i32; 4], priors| {
        fit(&table([numbers("y", [0, 0, 1, 1]), numbers("x", x)]), "y ~ x", LOGIT, priors)
    };
    // The intercept has room in proportion to the slope, which cancels one power of its prior.
    let (gap, tie) = ([-2, -1, 1, 2], [-1, 0, 0, 1]);
    refused(run(gap, &["x=cauchy(0, 2.5)"]), &["no posterior exists", "`x`", "normal priors"]);
    accepted(run(gap, &["x=student_t(3, 0, 2.5)"]), &["no posterior sd"]);
    accepted(run(gap, &["cauchy(0, 2.5)"]), &["no posterior mean or sd"]);
    accepted(run(tie, &["x=cauchy(0, 2.5)"]), &["no posterior mean or sd"]);
    assert_eq!(accepted(run(gap, &["x=student_t(4, 0, 1)"]), &["separation"]).notices.len(), 1);
    accepted(run([1, 3, 2, 4], &["x=cauchy(0, 2.5)"]), &[]);
}

/// Whether some non-zero direction harms no row, by trying them all. If there is one, there is one
/// that is a cross product of two rows, or simpler, and so has small whole entries.
fn has_direction(rows: &[([i32; 2], [u8; 2])]) -> bool {
    let mut directions =
        (-8..=8).flat_map(|a| (-4..=4).flat_map(move |b| (-4..=4).map(move |c| [a, b, c])));
    directions.any(|[a, b, c]| {
        let harmless = |&([x, z], [hits, misses]): &([i32; 2], [u8; 2])| {
            let change = a + b * x + c * z;
            (hits == 0 || change >= 0) && (misses == 0 || change <= 0)
        };
        [a, b, c] != [0; 3] && rows.iter().all(harmless)
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    /// A small grid is full of ties. Its units and origin change no verdict, nor do repeated rows.
    #[test]
    fn verdicts_equal_an_exhaustive_search(
        rows in prop::collection::vec(
            ([-2..=2, -2..=2], prop::sample::select(
                &[[0_u8, 1], [0, 1], [0, 1], [1, 0], [1, 0], [1, 0], [1, 1], [0, 0]][..])),
            1..12,
        ),
        (shift, unit) in prop::sample::select(
            &[(0.0, 1.0), (0.3, 0.1), (1.7e9, 100.1), (-5e-7, 1e-9), (2019.0, 1.0 / 12.0)][..]),
        copies in prop::sample::select(&[0, 0, 0, 300][..]),
    ) {
        let all = || std::iter::repeat_n(&rows[0], copies).chain(&rows);
        let data = table([
            numbers("x", all().map(|([x, _], _)| shift + unit * f64::from(*x))),
            numbers("z", all().map(|([x, z], _)| 0.7 * f64::from(*z) + 0.1 * f64::from(*x))),
            numbers("s", all().map(|(_, [hits, _])| *hits)),
            numbers("f", all().map(|(_, [_, misses])| *misses)),
        ]);
        let binomial = fit(&data, "cbind(s, f) ~ x + z", LOGIT, &[]);
        prop_assert_eq!(binomial.is_err(), has_direction(&rows));
        // A count holds the linear predictor from above always, and from below if it is positive.
        let counts: Vec<_> = rows.iter().map(|&(point, [hits, _])| (point, [hits, 1])).collect();
        prop_assert_eq!(fit(&data, "s ~ x + z", Poisson, &[]).is_err(), has_direction(&counts));
    }
}
