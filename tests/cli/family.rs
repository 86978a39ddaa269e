//! Finite state spaces, prior proposals and Gibbs blocks.

use serde_json::{Value, json};

use crate::support::{SMALL, Sandbox, TOLERANCE, assert_mentions, number, parameter};

#[track_caller]
fn assert_mean(report: &Value, name: &str, exact: f64) {
    let row = parameter(report, name);
    let (mean, error) = (number(&row["mean"]), number(&row["mcse_mean"]));
    assert!(error < 1e-3 && (mean - exact).abs() < TOLERANCE * error, "{row}, not {exact}");
}

/// Decisions are correlated no more than draws are, so the ESS bounds the error of their rate.
#[track_caller]
fn assert_rate(report: &Value, exact: f64) {
    let row = &report["parameters"][0];
    let rows = number(&report["chains"]) * number(&report["draws"]);
    let error = (exact * (1.0 - exact) / number(&row["ess_bulk"]).min(rows)).sqrt();
    let rate = number(&report["acceptance_rate"]);
    assert!(error < 2e-3 && (rate - exact).abs() < TOLERANCE * error, "{rate}, not {exact}");
}

#[test]
fn the_grid_is_solved_exactly_and_its_simulation_agrees() {
    let sandbox = Sandbox::new();
    let exact = sandbox.json("exact @grid.toml", 0);
    let rows = json!([["0", "1", "0"], ["9/64", "23/64", "1/2"], ["0", "32/81", "49/81"]]);
    assert_eq!(exact["transition"], rows);
    assert_eq!(exact["stationary"], json!(["9/154", "32/77", "81/154"]));
    assert_eq!([&exact["mean"], &exact["acceptance_rate"]], ["95/154", "41/77"]);
    assert!(["detailed_balance", "irreducible", "aperiodic"].iter().all(|key| exact[key] == true));
    let simulated = sandbox.json("sample @grid.toml --draws 2000 --seed 1", 0);
    assert_mean(&simulated, "state", 95.0 / 154.0);
    assert_rate(&simulated, 41.0 / 77.0);

    let biased = sandbox.json("exact @grid.toml --no-hastings", 0);
    assert_eq!(biased["stationary"], json!(["9/218", "64/109", "81/218"]));
    assert_eq!((&biased["mean"], &biased["detailed_balance"]), (&json!("127/218"), &json!(false)));
    let simulated = sandbox.json("sample @grid.toml --draws 2000 --seed 1 --no-hastings", 3);
    assert_eq!(simulated["verdict"], "invalid");
    assert_mean(&simulated, "state", 127.0 / 218.0);

    assert_mentions(
        &sandbox.run("exact @grid.toml").stdout,
        &["from 1/2", "23/64", "Mean: 95/154"],
    );
    sandbox.refused("sample @grid.toml --proposal walk", &["own proposal", "--proposal"]);
    sandbox.write("cut.toml", "states = [1, 2]\nweights = [1, 1]\nproposal = [[0, 1], [0, 1]]");
    sandbox.refused("sample cut.toml", &["cut.toml", "never get from state 1 to state 2"]);
}

#[test]
fn a_regression_gives_one_answer_from_its_prior_and_in_blocks() {
    let sandbox = Sandbox::new();
    let model = "--data small.csv --formula y~x --family negative-binomial --seed 1 \
        --prior normal(0.5,1) --prior x=student_t(4,0,1)";
    let reference = sandbox.json(&format!("sample {model} --proposal hmc --draws 2000"), 0);
    for flags in ["--proposal prior", "--proposal gibbs", "--blocks (Intercept),x"] {
        let report = sandbox.json(&format!("sample {model} {flags}"), 0);
        for name in ["(Intercept)", "x"] {
            let [ours, theirs] = [&report, &reference].map(|report| parameter(report, name));
            let error = libm::hypot(number(&ours["mcse_mean"]), number(&theirs["mcse_mean"]));
            assert!((number(&ours["mean"]) - number(&theirs["mean"])).abs() < TOLERANCE * error);
        }
        if flags.starts_with("--blocks") {
            let names = report["blocks"].as_array().unwrap().iter().map(|block| &block["name"]);
            assert!(names.eq(["(Intercept),x", "phi"]));
        }
    }
    sandbox.refused(&format!("sample {SMALL} --proposal prior"), &["`(Intercept)`", "flat"]);
    sandbox.refused(&format!("sample {SMALL} --blocks x,z"), &["`z`", "no parameter"]);
    sandbox.refused(&format!("sample {SMALL} --blocks x --blocks x"), &["`x`", "twice"]);
    sandbox.refused(&format!("sample {SMALL} --blocks x --proposal hmc"), &["gibbs"]);
}

#[test]
fn a_prior_that_the_data_make_hopeless_is_named() {
    let sandbox = Sandbox::new();
    let line = "sample --data @randhie.csv --formula mdvis~. --family poisson --prior normal(0,10)";
    let report = sandbox.json(&format!("{line} --proposal prior --seed 1"), 3);
    assert_mentions(&report["warnings"][0], &["prior", "hopeless"]);
}
