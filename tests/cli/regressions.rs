//! Default runs against reference posteriors and closed forms.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{
    SMALL, Sandbox, TOLERANCE, assert_agree, assert_mentions, assert_moments, number, parameter,
};

const RAND: &str = "--data @randhie.csv --formula 'mdvis ~ .' --family poisson";

#[test]
fn the_main_job_prints_a_table_and_leaves_a_run_folder() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&format!("sample {RAND} --seed 1"));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    assert_mentions(
        &outcome.stdout,
        &["256 chains", "20190 rows", "(Intercept)", "hlthp", "Verdict: converged"],
    );
    assert!(
        ["run.json", "summary.parquet"]
            .iter()
            .all(|file| sandbox.path("runs/run-0001").join(file).exists())
    );
    assert_eq!(sandbox.draws("runs/run-0001").len(), 2 + 10);
}

/// The Gaussian reference is exact. The others come from importance sampling, checked against NUTS.
#[test]
fn real_data_agree_with_their_references() {
    let models: Vec<Value> =
        serde_json::from_str(include_str!("../reference/regressions.json")).unwrap();
    for model in models {
        let [data, formula, family, link] =
            ["data", "formula", "family", "link"].map(|key| model[key].as_str().unwrap());
        let line = format!(
            "sample --data @{data} --formula '{formula}' --family {family} --link {link} --seed 1"
        );
        let report = Sandbox::new().json(&line, 0);
        for reference in model["parameters"].as_array().unwrap() {
            let row = parameter(&report, reference["name"].as_str().unwrap());
            assert_agree(row, reference, &["mean", "sd"]);
        }
    }
}

#[test]
fn a_laplace_shaped_walk_tunes_itself_on_the_rand_data() {
    let line =
        format!("sample {RAND} --proposal walk --shape laplace --chains 32 --draws 500 --seed 1");
    let report = Sandbox::new().sampled(&line);
    assert!((0.2..0.4).contains(&number(&report["acceptance_rate"])), "{report}");
}

/// The mean and the variance of the logarithm of a Gamma(k) variable: digamma and trigamma.
fn log_gamma_moments(k: u64) -> (f64, f64) {
    let x = (k + 100) as f64;
    let recurrence = |power: i32| (k..k + 100).map(|j| (j as f64).powi(-power)).sum::<f64>();
    (
        x.ln() - 0.5 / x - 1.0 / (12.0 * x * x) - recurrence(1),
        1.0 / x + 0.5 / (x * x) + recurrence(2),
    )
}

#[test]
fn rare_events_beside_counts_in_the_millions_match_their_closed_forms() {
    // Under a flat prior, each cell's rate is Gamma(y, exposure), and its odds Gamma(y) / Gamma(n - y).
    let cells: [(u64, u64); 6] =
        [(1, 1000), (2, 5), (40, 41), (300, 1000), (7_000_000, 9_000_000), (3, 2_000_000_000)];
    let mut csv = "g,y,n\n".to_owned();
    cells.iter().enumerate().for_each(|(i, (y, n))| writeln!(csv, "c{i},{y},{n}").unwrap());
    let sandbox = Sandbox::new();
    sandbox.write("cells.csv", csv);
    let poisson = sandbox.json(
        "sample --data cells.csv --formula 'y ~ 0 + g + offset(log(n))' --family poisson --seed 1",
        0,
    );
    let binomial = sandbox.json(
        "sample --data cells.csv --formula 'y ~ 0 + g' --family binomial --trials n --seed 1",
        0,
    );
    for (i, (y, n)) in cells.into_iter().enumerate() {
        let (hits, misses) = (log_gamma_moments(y), log_gamma_moments(n - y));
        assert_moments(&poisson, &format!("gc{i}"), hits.0 - (n as f64).ln(), hits.1.sqrt());
        assert_moments(&binomial, &format!("gc{i}"), hits.0 - misses.0, (hits.1 + misses.1).sqrt());
    }
}

#[test]
fn many_skewed_levels_are_sampled_by_quarter_turns() {
    // Each level is the logarithm of a Gamma(y) variable. Together they are too skewed for the t.
    let count = |level: u64| 25 + level % 5;
    let rows = String::from_iter((100..220).map(|level| format!("{},l{level}\n", count(level))));
    let sandbox = Sandbox::new();
    sandbox.write("levels.csv", format!("y,g\n{rows}"));
    let line = "sample --data levels.csv --formula y~0+g --family poisson --seed 1";
    let report = sandbox.json(&format!("{line} --out whole"), 0);
    assert_eq!((&report["proposal"], &report["shape"]), (&"hmc".into(), &"laplace".into()));
    for level in 100..220 {
        let (mean, variance) = log_gamma_moments(count(level));
        assert_moments(&report, &format!("gl{level}"), mean, variance.sqrt());
    }
    sandbox.sampled(&format!("{line} --draws 7 --threads 1 --out parts"));
    sandbox.sampled(&format!("resume parts --draws {}", report["draws"]));
    assert!(sandbox.draws("parts") == sandbox.draws("whole"));
}

#[test]
fn one_very_skewed_level_among_many_gets_a_learnt_shape() {
    let rows = String::from_iter((101..160).map(|level| format!("60,l{level}\n")));
    let sandbox = Sandbox::new();
    sandbox.write("levels.csv", format!("y,g\n1,l100\n{rows}"));
    for seed in 1..=3 {
        let line =
            format!("sample --data levels.csv --formula y~0+g --family poisson --seed {seed}");
        let (report, (mean, variance)) = (sandbox.json(&line, 0), log_gamma_moments(1));
        assert_eq!(report["shape"], "dense");
        assert_moments(&report, "gl100", mean, variance.sqrt());
    }
}

#[test]
fn small_levels_under_long_turns_are_not_taken_for_a_funnel() {
    let cell = |level: u64| if level < 110 { "6,13" } else { "2000,4000" };
    let rows = String::from_iter((100..150).map(|level| format!("{},l{level}\n", cell(level))));
    let sandbox = Sandbox::new();
    sandbox.write("levels.csv", format!("y,n,g\n{rows}"));
    let (hits, misses) = (log_gamma_moments(6), log_gamma_moments(7));
    for seed in 1..=3 {
        let model = "--data levels.csv --formula y~0+g --family binomial --trials n";
        let report = sandbox.json(&format!("sample {model} --seed {seed}"), 0);
        assert_eq!((&report["proposal"], &report["shape"]), (&"hmc".into(), &"laplace".into()));
        assert_moments(&report, "gl100", hits.0 - misses.0, (hits.1 + misses.1).sqrt());
    }
}

#[test]
fn separation_under_a_cauchy_prior_has_the_tail_that_quadrature_gives() {
    let sandbox = Sandbox::new();
    sandbox.write("split.csv", "y,x\n0,-2\n0,-1\n0,-0.5\n1,0.5\n1,1\n1,2\n");
    // The midpoint rule, on the quantiles of both priors.
    let quantile =
        |k: u32| 2.5 * (std::f64::consts::PI * ((f64::from(k) + 0.5) / 2000.0 - 0.5)).tan();
    let chance = |a: f64, b: f64, x: f64| 1.0 / (1.0 + (-(a + b * x) * x.signum()).exp());
    let mass = |slope: f64| -> f64 {
        let likelihood = |a| [-2.0, -1.0, -0.5, 0.5, 1.0, 2.0].map(|x| chance(a, slope, x));
        (0..2000).map(|k| likelihood(quantile(k)).iter().product::<f64>()).sum()
    };
    let masses = Vec::from_iter((0..2000).map(|k| mass(quantile(k))));
    let exact = masses[1996..].iter().sum::<f64>() / masses.iter().sum::<f64>();
    let event = format!("x>{:.0}", 2.5 / (std::f64::consts::PI * 4.0 / 2000.0).tan());

    let model = "--data split.csv --formula y~x --family binomial --prior cauchy(0,2.5)";
    let report = sandbox.json(&format!("sample {model} --derive {event} --seed 1"), 0);
    let row = parameter(&report, &event);
    let error = number(&row["mcse_mean"]);
    assert!(
        error < exact / 10.0 && (number(&row["mean"]) - exact).abs() < TOLERANCE * error,
        "{row}"
    );
}

#[test]
fn a_column_in_billions_gives_the_same_posterior_rescaled() {
    let sandbox = Sandbox::new();
    let plain = sandbox.json(&format!("sample {SMALL} --seed 1"), 0);
    let huge = sandbox.json(
        "sample --data small.csv --formula 'y ~ I(1e9 * x + 2e12)' --family poisson --seed 2",
        0,
    );
    let (plain, huge) = (&plain["parameters"][1], &huge["parameters"][1]);
    for (figure, error) in [("mean", "mcse_mean"), ("sd", "mcse_sd")] {
        let both = number(&plain[error]).hypot(1e9 * number(&huge[error]));
        assert!((number(&plain[figure]) - 1e9 * number(&huge[figure])).abs() < TOLERANCE * both);
    }
}

#[test]
fn a_posterior_that_does_not_exist_is_refused_and_leaves_no_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("split.csv", "y,dose\n0,1\n0,2\n1,3\n1,4\n");
    let line = "sample --data split.csv --formula y~dose --family binomial --seed 1";
    sandbox.refused(line, &["`dose`", "prior"]);
    assert!(!sandbox.path("runs").exists());
    sandbox.json(&format!("{line} --prior 'normal(0, 2.5)'"), 0);
}

#[test]
fn dropping_the_correction_is_always_invalid() {
    let sandbox = Sandbox::new();
    for length in ["", "--draws 500 --no-summary"] {
        let report = sandbox
            .json(&format!("sample {SMALL} --proposal laplace --no-hastings --seed 1 {length}"), 3);
        assert_eq!(report["verdict"], "invalid");
        for folder in ["", "/draws"] {
            assert_eq!(
                sandbox.json(&format!("summary {}{folder}", report["out"]), 3)["verdict"],
                "invalid"
            );
        }
    }
}

#[test]
fn a_proposal_with_light_tails_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("one.csv", "y\n1\n");
    let line =
        "sample --data one.csv --formula y~1 --family poisson --proposal laplace --df inf --seed 1";
    assert_mentions(
        &sandbox.json(line, 3)["warnings"],
        &["too light", "(Intercept)", "--proposal walk"],
    );
}

#[test]
fn missing_values_are_counted_and_keep_says_what_is_covered() {
    let sandbox = Sandbox::new();
    sandbox.write("small.csv", format!("{}NA,1\n3,\n", crate::support::SMALL_CSV));
    let outcome =
        sandbox.run(&format!("sample {SMALL} --keep x --seed 1 --quiet --json --out run"));
    assert_mentions(&outcome.stderr, &["dropped 2 of 10 rows"]);
    assert_eq!(outcome.json()["rows_used"], 8);
    assert_mentions(&outcome.json()["warnings"], &["1 of 2"]);
    assert_eq!(sandbox.draws("run").len(), 3);
    sandbox.refused(&format!("sample {SMALL} --keep Intercept"), &["`Intercept`", "`(Intercept)`"]);
}
