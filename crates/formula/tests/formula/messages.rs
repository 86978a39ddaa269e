//! Data as it comes, priors, limits, and what the user is told.

use manychain_formula::{FormulaError, Specification, prepare};
use manychain_regression::Family::{Gaussian, NegativeBinomial, Poisson};
use manychain_regression::Prior;
use manychain_table::{Column, Factor, Table, Values};

use crate::support::*;

fn sample() -> Table {
    table([
        numbers("y", [2, 0, 3, 1, 4, 6, 3, 7]),
        numbers("total", [9, 5, 3, 4, 8, 9, 9, 9]),
        numbers("height", [1.5, 0.0, 3.5, 2.5, 1.0, 2.0, 4.0, 3.0]),
        numbers("body mass", [NA, 2.5, 1.0, 3.0, 5.0, 1.5, NA, 4.0]),
        words("g", "a b a b a b NA a"),
        words("sick", "no yes yes no no yes no yes"),
    ])
}

#[test]
fn faults_in_a_formula_are_found_without_data_and_marked() {
    // `@` is where the caret must point.
    for (marked, phrase) in [
        ("@", "response is missing"),
        ("@~ x", "response is missing"),
        ("y @= x", "`~` is missing"),
        ("y ~ x +@", "ends too soon"),
        ("y ~ x + @* z", "term is missing"),
        ("y ~ x @~ z", "second `~`"),
        ("y ~ log(x@", "`)` is missing"),
        ("y ~ x@)", "has no `(`"),
        ("y ~ x@, z", "join terms with `+`"),
        ("y ~ größe @m", "back-quotes"),
        ("y ~ @`body mass", "never closed"),
        ("y ~ @‘body mass’", "straight quotes"),
        ("y ~ x @– 1", "plain minus"),
        ("y ~ @2x", "`2x`"),
        ("y ~ @2 * x", "inside I()"),
        ("y ~ @\"x\"", "back-quotes"),
        ("y ~ 1@/x", "I(1/x)"),
        ("y ~ x^@0.5", "I(x^0.5)"),
        ("y ~ x @> 1", "inside I()"),
        ("y ~ I(0 < x @< 1)", "do not chain"),
        ("y ~ I(a@:b)", "write `*`"),
        ("y ~ log(@.)", "among the terms"),
        ("@. ~ x", "among the terms"),
        ("y ~ x + (1 + x @| g)", "random effects"),
        ("y ~ @poly(x, degree = 2)", "poly() is not supported"),
        ("y ~ @s(x)", "s() is not supported"),
        ("y ~ b @%in% a", "%in%"),
        ("y ~ scale(x, center @= FALSE)", "`center`"),
        ("y ~ @sqrt(x, z)", "one argument"),
        ("y ~ @cbind(a, b)", "whole response"),
        ("y ~ x * @offset(z)", "term of its own"),
        ("y ~ (x + @offset(z)):a", "term of its own"),
        ("y ~ x - @offset(z)", "term of its own"),
        ("y ~ x + @y", "also be a predictor"),
    ] {
        let formula = marked.replace('@', "");
        let caret = " ".repeat(marked.chars().position(|c| c == '@').unwrap());
        let message = specify(&formula, Poisson, &[]).check().unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
        assert!(message.ends_with(&format!("\n    {formula}\n    {caret}^")), "{message}");
    }
    specify("y ~ .:x +\n\u{a0}.^2", Poisson, &["x=flat"]).check().unwrap();
}

#[test]
fn faults_in_the_data_name_the_culprit() {
    for (formula, phrase) in [
        ("y ~ Hieght", "no column `Hieght`; the nearest is `height`"),
        ("y ~ body", "`body mass`, which needs its back-quotes"),
        ("y ~ . - totl", "the nearest is `total`"),
        ("y ~ log(g)", "`g` holds categories"),
        ("g ~ height", "`g` holds categories"),
        ("y ~ I(sick == 'Yes')", "never \"Yes\"; the nearest is `yes`"),
        ("y ~ `body mass` + I(1/height)", "not finite (Inf) in row 2, where `height` is 0"),
        ("y ~ I(sqrt(height - 1) > 1)", "in row 2"),
        ("y ~ factor(log(height))", "in row 2"),
        ("y ~ offset(log(height))", "in row 2"),
        ("y ~ exp(100 * height)", "beyond 1e150 in row 3"),
        ("y ~ exp(50 * height):I(1e99 * total)", "beyond 1e150 in row 3"),
        ("y ~ scale(0 * height)", "does not vary"),
        ("y ~ factor(0 * height)", "\"0\" in every row"),
        ("y ~ 0", "no coefficients"),
        ("cbind(y, total) ~ 1", "--family binomial"),
    ] {
        refused(fit(&sample(), formula, Poisson, &[]), &[phrase]);
    }
    refused(fit(&sample().select(&[7, 5, 1]), "y ~ log(height)", Poisson, &[]), &["row 2"]);
    refused(fit(&sample().select(&[0, 6]), "y ~ .", Poisson, &[]), &["2 in `body mass`"]);
}

#[test]
fn only_rows_that_miss_a_used_value_are_dropped() {
    let model = prepare(&sample(), &specify("y ~ g + `body mass`", Poisson, &[])).unwrap();
    assert_eq!(model.data.response.len(), 6);
    assert_eq!(
        model.notices,
        ["dropped 2 of 8 rows for missing values (2 in `body mass` and 1 in `g`)"]
    );
    let subtracted = accepted(fit(&sample(), "y ~ . - g - `body mass`", Poisson, &[]), &[]);
    assert_eq!(subtracted.data.response.len(), 8);
    // What a transform makes of a dropped row does not matter.
    accepted(fit(&sample(), "y ~ g + log(4 - height)", Poisson, &[]), &["dropped 1 of 8"]);
}

#[test]
fn an_unusable_column_is_an_error_only_as_a_number() {
    let as_text = Some(Factor::from_cells(["1", "?", "1", "?"].map(Some)));
    let values = Values::Unusable { reason: "a stray cell".into(), as_text };
    let data = table([numbers("y", [1, 2, 2, 4]), Column { name: "x".into(), values }]);
    refused(fit(&data, "y ~ .", Poisson, &[]), &["a stray cell"]);
    accepted(fit(&data, "y ~ . - x", Poisson, &[]), &[]);
    assert_eq!(
        accepted(fit(&data, "y ~ factor(x)", Poisson, &[]), &[]).data.names[1],
        "factor(x)?"
    );
}

#[test]
fn binomial_responses_take_every_form() {
    let run = |formula| fit(&sample(), formula, LOGIT, &[]);
    let text = accepted(run("sick ~ height"), &["\"yes\" is the success"]);
    assert_eq!(text.data.response, [0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0]);
    assert_eq!(accepted(run("sick == 'yes' ~ height"), &[]).data, text.data);
    refused(run("y ~ height"), &["`y` is 2 in row 1", "--trials"]);
    refused(run("factor(total) ~ height"), &["exactly two levels"]);

    let with_trials = |formula, trials: &str, family| {
        let trials = Some(trials.to_owned());
        prepare(&sample(), &Specification { trials, ..specify(formula, family, &[]) })
    };
    let paired = accepted(run("cbind(y, total - y) ~ . - g - `body mass`"), &[]);
    let counted = accepted(with_trials("y ~ . - g - `body mass`", "total", LOGIT), &[]);
    assert_eq!(paired.data, counted.data);
    assert_eq!(counted.data.names, ["(Intercept)", "height", "sickyes"]);
    refused(with_trials("total ~ 1", "y", LOGIT), &["row 1", "cannot exceed"]);
    refused(with_trials("I(y/total) ~ 1", "total", LOGIT), &["not their proportion"]);
    refused(with_trials("y ~ 1", "Total", LOGIT), &["the nearest is `total`"]);
    refused(with_trials("y ~ 1", "total", Poisson), &["--family binomial"]);
    refused(with_trials("cbind(y, y) ~ 1", "total", LOGIT), &["already gives the trials"]);
}

#[test]
fn a_count_may_be_off_by_rounding() {
    let prepared = accepted(fit(&sample(), "I(y * 0.1 * 3 / 0.3) ~ 1", Poisson, &[]), &[]);
    assert_eq!(prepared.data.response, [2.0, 0.0, 3.0, 1.0, 4.0, 6.0, 3.0, 7.0]);
}

#[test]
fn a_dot_reports_identifiers() {
    let run = |column, formula| {
        fit(&table([numbers("y", [1, 4, 2, 2, 5, 3]), column]), formula, Poisson, &[])
    };
    for values in [[1, 2, 3, 4, 5, 6], [0, 10, 11, 25, 26, 90], [104, 101, 106, 102, 105, 103]] {
        accepted(run(numbers("X", values), "y ~ ."), &["`X`", "row number", ". - X"]);
        accepted(run(numbers("X", values), "y ~ . + X"), &[]);
        accepted(run(numbers("X", values), "y ~ . - X"), &[]);
    }
    let repeating = [7, 7, 3, 3, 9, 9];
    for name in ["id", "Patient ID", "subject_id", "userId", "Unnamed: 0"] {
        accepted(run(numbers(name, repeating), "y ~ ."), &[name, "identifier"]);
    }
    for name in ["acid", "PID", "idp"] {
        accepted(run(numbers(name, repeating), "y ~ ."), &[]);
    }
    refused(run(words("who", "a b c d e f"), "y ~ ."), &["`who`", "identifier", ". - who"]);
    accepted(run(numbers("t", repeating), "y ~ . + offset(log(t))"), &["also in an offset"]);
    accepted(run(numbers("t", repeating), "y ~ t^2"), &["write I(t^2)"]);
}

#[test]
fn names_that_clash_are_refused() {
    let run = |name, formula, family| {
        let columns = [numbers("y", [1, 4, 2, 2, 5, 3]), words("g", "a b a b a b")];
        fit(
            &table(columns.into_iter().chain([numbers(name, [3, 1, 4, 1, 5, 9])])),
            formula,
            family,
            &[],
        )
    };
    refused(run("gb", "y ~ g + gb", Poisson), &["named `gb`", "of `g`"]);
    refused(run("sigma", "y ~ .", Gaussian), &["named `sigma`"]);
    refused(run("phi", "y ~ .", NegativeBinomial), &["named `phi`"]);
    refused(run("lp__", "y ~ .", Poisson), &["named `lp__`"]);
    accepted(run("sigma", "y ~ .", Poisson), &[]);
    accepted(run("sigma", "y ~ I(sigma)", Gaussian), &[]);
}

#[test]
fn a_named_prior_wins_in_any_order() {
    let mut priors = [
        "normal(0, 2.5)",
        "(Intercept) = student_t(3, -1, 1e1)",
        "I(total==9)TRUE=flat",
        "I(height + 1):sickyes=cauchy( 0,.5 )",
    ];
    let expected = [
        Prior::StudentT { df: 3.0, location: -1.0, scale: 10.0 },
        Prior::Flat,
        Prior::Normal { location: 0.0, scale: 2.5 },
        Prior::StudentT { df: 1.0, location: 0.0, scale: 0.5 },
    ];
    for _ in 0..priors.len() {
        let outcome = fit(&sample(), "y ~ I(total == 9) + I(height+1):sick", Poisson, &priors);
        assert_eq!(outcome.unwrap().priors, expected);
        priors.rotate_left(1);
    }
}

#[test]
fn bad_priors_are_explained() {
    for (priors, phrase) in [
        (&["normal(0)"][..], "normal(location, scale)"),
        (&["normal(0, 2,5)"], "normal(location, scale)"),
        (&["laplace(0, 1)"], "student_t(df, location, scale)"),
        (&["normal(0, sd=1)"], "'sd=1' is not a plain finite number"),
        (&["normal(nan, 1)"], "finite"),
        (&["normal(0, 0)"], "scale must be positive"),
        (&["student_t(-1, 0, 1)"], "df must be positive"),
        (&["flat", "normal(0, 1)"], "two different priors"),
        (&["height=flat", "height=normal(0, 1)"], "two different priors"),
        (&["Intercept=flat"], "the nearest is `(Intercept)`"),
        (&["sigma=normal(0, 1)"], "flat on log(sigma)"),
    ] {
        refused(fit(&sample(), "y ~ height", Gaussian, priors), &[phrase]);
    }
}

#[test]
fn limits_are_refused_before_the_work_is_done() {
    let names =
        |count: usize, joint| (0..count).map(|j| format!("x{j}")).collect::<Vec<_>>().join(joint);
    let check = |right: String| specify(&format!("y ~ {right}"), Poisson, &[]).check();
    for (right, phrase) in [
        ("(".repeat(50_000), "nested"),
        ("-".repeat(50_000), "nested"),
        (format!("I({}x)", "x^".repeat(50_000)), "nested"),
        ("x+".repeat(200_000), "longer than"),
        (names(60, "*"), "more than 10000 terms"),
        (format!("({})^50", names(50, "+")), "more than 10000 terms"),
        (format!("({})^9", names(12, "*")), "too many steps"),
    ] {
        let message = check(right).unwrap_err().to_string();
        assert!(message.contains(phrase) && message.len() < 300, "{message}");
    }
    check(names(2_000, " + ")).unwrap();
    check(format!("I({})", names(20_000, "+"))).unwrap();
    check("(a + b)^1e300".into()).unwrap();

    let rows = 300_000;
    let data = table([
        numbers("y", vec![1; rows]),
        numbers("a", (0..rows as u32).map(|row| row % 1_900)),
        numbers("b", (0..rows as u32).map(|row| row % 7)),
        numbers("u", uniforms(1, rows)),
    ]);
    for (formula, phrase) in [
        ("y ~ factor(a):factor(b)", "`factor(a):factor(b)` alone has 13300"),
        ("y ~ factor(a)", "limit of 500000000 cells"),
        ("y ~ factor(u)", "use it as a number"),
    ] {
        let error = refused(fit(&data, formula, Poisson, &[]), &[phrase]);
        assert!(matches!(error, FormulaError::TooLarge(_)));
    }
}
