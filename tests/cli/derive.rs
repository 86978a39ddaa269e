//! Questions of the draws: `--derive`, `--interval` and `--hdi`.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{SMALL, Sandbox, TOLERANCE, assert_mentions, number, parameter};

const FREE_THROWS: &str = "sample @free_throws.stan --data @free_throws.json --seed 1";

#[track_caller]
fn assert_within_error(row: &Value, figure: &str, exact: f64, largest_error: f64) {
    let error = number(&row[format!("mcse_{figure}")]);
    let z = (number(&row[figure]) - exact) / error;
    assert!(z.abs() < TOLERANCE && error < largest_error, "{figure} is {z:.1} errors off: {row}");
}

fn names(report: &Value) -> Vec<&str> {
    report["parameters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["name"].as_str().unwrap())
        .collect()
}

#[test]
fn beta_5_3_has_its_exact_mean_tail_and_intervals() {
    let sandbox = Sandbox::new();
    let report =
        sandbox.json(&format!("{FREE_THROWS} --draws 1000 --derive 'p > 1/2' --out run"), 0);
    assert_within_error(parameter(&report, "p > 1/2"), "mean", 99.0 / 128.0, 0.002);
    let p = parameter(&report, "p");
    let (low, high) = (0.2904208637373427, 0.9010117215574921);
    let median = 0.6358839135519174;
    for (figure, exact) in [
        ("mean", 0.625),
        ("q2.5", low),
        ("q50", median),
        ("q97.5", high),
        ("lower", low),
        ("upper", high),
    ] {
        assert_within_error(p, figure, exact, 0.002);
    }

    let shortest = sandbox.json("summary run --hdi", 0);
    assert_within_error(parameter(&shortest, "p"), "lower", 0.31535680822209, 0.005);
    assert_within_error(parameter(&shortest, "p"), "upper", 0.9194619312858383, 0.005);
    assert_eq!(parameter(&shortest, "p")["q2.5"], p["q2.5"]);

    // The distribution function of Beta(5, 3) is 21 p^5 - 35 p^6 + 15 p^7.
    let half = sandbox.json("summary run --interval 0.5", 0);
    for (end, share) in [("lower", 0.25), ("upper", 0.75)] {
        let at = number(&parameter(&half, "p")[end]);
        let below = at * at * at * at * at * (21.0 - 35.0 * at + 15.0 * at * at);
        // The density is at most 2.31.
        let error = 2.31 * number(&parameter(&half, "p")[format!("mcse_{end}")]);
        assert!((below - share).abs() < TOLERANCE * error, "{end}: {below}");
    }
    sandbox.refused("summary run --interval 90", &["`--interval`", "0.9"]);
}

/// Draws in which each column is its own number plus a wobble of mean 0, apart from the int `k`.
fn known_draws(sandbox: &Sandbox) {
    let mut csv = "lp__,k,v.1,v.2,v.3,M.1.1,M.2.1,M.1.2,M.2.2,T.1.1.1,T.2.1.1,T.1.2.1,T.2.2.1,\
                   T.1.1.2,T.2.1.2,T.1.2.2,T.2.2.2,odd name,Sepal.Length,gap,part.2\n"
        .to_owned();
    for draw in 0..100 {
        let wobble = if draw % 2 == 0 { 0.25 } else { -0.25 };
        let own = [1, 2, 3, 11, 21, 12, 22, 111, 211, 121, 221, 112, 212, 122, 222, 5, 6];
        let own = own.map(|number| (f64::from(number) + wobble).to_string()).join(",");
        let gap = if draw == 3 { "nan" } else { "0.5" };
        writeln!(csv, "{wobble},{},{own},{gap},7.5", 1 + draw % 2 * 2).unwrap();
    }
    sandbox.write("known.csv", csv);
}

#[test]
fn expressions_see_whole_variables_ints_and_odd_names() {
    let sandbox = Sandbox::new();
    known_draws(&sandbox);
    let cases: &[(&str, &[(&str, f64)])] = &[
        ("mean(v)", &[("mean(v)", 2.0)]),
        ("v[3] - v[ 1 ]", &[("v[3] - v[ 1 ]", 2.0)]),
        ("max(v) > 3", &[("max(v) > 3", 0.5)]),
        ("-v[2:3]", &[("(-v[2:3])[1]", -2.0), ("(-v[2:3])[2]", -3.0)]),
        ("M[1]", &[("M[1][1]", 11.0), ("M[1][2]", 12.0)]),
        (
            "M'",
            &[("(M')[1,1]", 11.0), ("(M')[2,1]", 12.0), ("(M')[1,2]", 21.0), ("(M')[2,2]", 22.0)],
        ),
        ("T[2, 1]", &[("T[2, 1][1]", 211.0), ("T[2, 1][2]", 212.0)]),
        ("{v[1] > 1, 1}", &[("{v[1] > 1, 1}[1]", 0.5), ("{v[1] > 1, 1}[2]", 1.0)]),
        ("k / 2", &[("k / 2", 1.0)]),
        ("k %/% 2", &[("k %/% 2", 0.5)]),
        ("v[k]", &[("v[k]", 2.0)]),
        ("sum(v ./ v) * 1e-1", &[("sum(v ./ v) * 1e-1", 0.3)]),
        ("sort_desc(v)[1]", &[("sort_desc(v)[1]", 3.0)]),
        ("`odd name` + Sepal.Length", &[("`odd name` + Sepal.Length", 11.0)]),
        ("part[2] + lp__", &[("part[2] + lp__", 7.5)]),
        ("is_nan(gap)", &[("is_nan(gap)", 0.01)]),
        ("1 < k && k <= 3", &[("1 < k && k <= 3", 0.5)]),
        ("(k > 1) == (k != 1)", &[("(k > 1) == (k != 1)", 1.0)]),
        ("k > 1 ? k < 2 : k < 3", &[("k > 1 ? k < 2 : k < 3", 0.5)]),
        ("v", &[]),
    ];
    let flags = cases.iter().flat_map(|&(expression, _)| ["--derive", expression]);
    let report = sandbox.sampled(&format!("summary known.csv {}", shell_words::join(flags)));
    let expected: Vec<_> = cases.iter().flat_map(|&(_, rows)| rows).collect();
    assert_eq!(names(&report)[20..], expected.iter().map(|row| row.0).collect::<Vec<_>>());
    for &(name, mean) in expected {
        assert!((number(&parameter(&report, name)["mean"]) - mean).abs() < 1e-12, "{name}");
    }
    let report = sandbox.sampled("summary known.csv --derive 'gap > 0'");
    assert_eq!(parameter(&report, "gap > 0")["mean"], Value::Null);
}

#[test]
fn a_mistake_is_marked_in_the_users_own_text() {
    let sandbox = Sandbox::new();
    known_draws(&sandbox);
    for (expression, marks, words) in [
        ("1/2 + vv", "      ^^", "did you mean `v`?"),
        ("2 * odd", "    ^^^", "`odd name`? Write it with those back-quotes"),
        ("`odd name`/2 + expp(k)", "               ^^^^", "`exp`"),
        ("k + v[4]", "    ^^^^", "no index 4"),
        ("v[k + 1]", "^^^^^^^^", "`--derive ''`"),
        ("v > 0", "^^^^^", "name one element"),
        ("k >", "   ^", "ends too soon"),
        ("0.4<k<0.6", "     ^", "`a < b && b < c`"),
        ("3 >= abs(k) >= 1", "            ^^", "&&"),
        ("exp(k == 1 != 0)", "           ^^", "&&"),
        ("k = 1", "  ^", "`==`"),
        ("(k", "^", "never closed"),
        ("k), (k", " ^", "closes nothing"),
        ("k; real y = 2", " ^", "only one expression"),
        ("k // why", "  ^", "only one expression"),
        ("sum(part)", "    ^^^^", "`part[2]`"),
    ] {
        let report = sandbox.json(&format!("summary known.csv --derive '{expression}'"), 1);
        let error = report["error"].as_str().unwrap();
        let lines: Vec<_> = error.lines().map(|line| &line[2..]).collect();
        assert_eq!(lines[1..3], [expression, marks], "{error}");
        assert!(error.contains(words) && !error.contains("input_of"), "{error}");
    }
}

#[test]
fn a_bad_expression_is_refused_before_any_sampling() {
    let sandbox = Sandbox::new();
    sandbox.refused(
        &format!("sample {SMALL} --derive 'exp(Intercept)' --out run"),
        &["`(Intercept)`"],
    );
    sandbox.refused(
        &format!("sample {SMALL} --keep x --derive '`(Intercept)`' --out run"),
        &["stored"],
    );
    assert!(!sandbox.path("run").exists());
}

#[test]
fn what_keep_left_out_is_blamed_on_it() {
    let sandbox = Sandbox::new();
    let schools = "sample @eight_schools.stan --data @eight_schools.json --seed 1 --chains 8";
    let error = &sandbox.json(&format!("{schools} --keep mu --derive tau"), 1)["error"];
    assert_mentions(error, &["`tau`", "`--keep`"]);
    assert!(!error.to_string().contains("did you mean"), "{error}");

    let two = format!("{schools} --draws 20 --keep theta[1],theta[2]");
    sandbox.sampled(&format!("{two} --derive 'theta[1] - theta[2]' --out run"));
    sandbox.refused("summary run --derive 'mean(theta)'", &["all of `theta`", "`--keep`"]);
}

#[test]
fn a_rare_constant_or_undefined_answer_leaves_a_run_as_it_was() {
    let sandbox = Sandbox::new();
    let walk = format!("{FREE_THROWS} --proposal walk");
    let plain = sandbox.json(&format!("{walk} --out plain"), 0);
    let asked = ["p > 2", "p < 0.08", "p < 0.12", "p > 0.985", "log(p - 0.5)", "1 / (p > 0.5)"];
    let flags = shell_words::join(asked.iter().flat_map(|&expression| ["--derive", expression]));
    let report = sandbox.json(&format!("{walk} --out asked {flags}"), 0);
    assert_eq!(report["draws"], plain["draws"]);
    assert_eq!(sandbox.draws("asked"), sandbox.draws("plain"));
    assert_mentions(&report["warnings"], &["p > 2", "constant", "NaN", "infinite"]);
}

#[test]
fn a_run_keeps_its_questions_until_it_is_asked_others() {
    let sandbox = Sandbox::new();
    let config =
        "data = 'small.csv'\nformula = 'y ~ x'\nfamily = 'poisson'\nseed = 1\ndraws = 200\n";
    sandbox.write("run.toml", format!("{config}derive = ['exp(x)']\ninterval = 0.8\nhdi = true"));
    let sampled = sandbox.sampled("sample --config run.toml --out run");
    assert_eq!(names(&sampled), ["(Intercept)", "x", "exp(x)"]);
    assert_eq!(sandbox.sampled("summary run")["parameters"], sampled["parameters"]);
    let table = sandbox.sampled("resume run --draws 300");
    assert_eq!(parameter(&table, "exp(x)")["interval"], 0.8);
    sandbox.refused("resume run --draws 400 --derive y", &["`y`"]);
    let other = sandbox.sampled("resume run --derive '-`(Intercept)`'");
    assert_eq!((names(&other)[2], &other["draws"]), ("-`(Intercept)`", &300.into()));

    // Shards of one run may ask different things.
    sandbox.sampled("sample --config run.toml --shard 1/2 --out shards");
    sandbox.sampled("sample --config run.toml --shard 2/2 --out shards --derive 'x > 0'");
}

#[test]
fn a_small_memory_budget_changes_no_derived_figure() {
    let sandbox = Sandbox::new();
    let schools = "sample @eight_schools.stan --data @eight_schools.json --seed 1";
    sandbox.sampled(&format!("{schools} --chains 40 --draws 501 --out run"));
    let summary = "summary run --derive 'theta - mean(theta)' --derive 'normal_rng(mu, tau)'";
    let whole = sandbox.sampled(summary);
    assert_eq!(
        sandbox.sampled(&format!("{summary} --memory 1MiB"))["parameters"],
        whole["parameters"]
    );
    let mean = |name| number(&parameter(&whole, name)["mean"]);
    let thetas = (1..=8).map(|at| number(&parameter(&whole, &format!("theta[{at}]"))["mean"]));
    let expected = mean("theta[8]") - thetas.sum::<f64>() / 8.0;
    assert!((mean("(theta - mean(theta))[8]") - expected).abs() < 1e-10);
}
