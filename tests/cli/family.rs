//! Finite state spaces, prior proposals and Gibbs blocks.

use serde_json::{Value, json};

use crate::support::{SMALL, Sandbox, TOLERANCE, assert_agree, assert_mentions, number, parameter};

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
            assert_agree(parameter(&report, name), parameter(&reference, name), &["mean"]);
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

#[test]
fn prior_proposals_count_the_prior_once_and_without_the_correction_twice() {
    let sandbox = Sandbox::new();
    // The prior's shape; then Beta(a, b) and the acceptance rate, with the correction and without.
    let cases = [
        (2, [(5.0, 3.0, 0.640_744_4), (6.0, 4.0, 0.633_521_3)]),
        (8, [(11.0, 9.0, 0.760_150_4), (18.0, 16.0, 0.731_309_0)]),
    ];
    for (shape, posteriors) in cases {
        let model = format!("p ~ beta({shape}, {shape}); 3 ~ binomial(4, p);");
        let program = format!("parameters {{ real<lower=0, upper=1> p; }} model {{ {model} }}");
        sandbox.write("throws.stan", program);
        for ((a, b, rate), (flag, status)) in
            posteriors.into_iter().zip([("", 0), ("--no-hastings", 3)])
        {
            let line = format!("sample throws.stan --proposal prior --draws 1000 --seed 1 {flag}");
            let report = sandbox.json(&line, status);
            assert_mean(&report, "p", a / (a + b));
            assert_rate(&report, rate);
            let (row, sd) = (parameter(&report, "p"), f64::sqrt(a * b / (a + b + 1.0)) / (a + b));
            assert!((number(&row["sd"]) - sd).abs() < TOLERANCE * number(&row["mcse_sd"]));
        }
    }
}

#[test]
fn tuned_steps_agree_across_seeds_and_thinning_leaves_the_rate_alone() {
    let sandbox = Sandbox::new();
    for proposal in ["walk", "mala", "hmc"] {
        let model = "--data @randhie.csv --formula mdvis~. --family poisson --chains 8";
        let run = |flags: String| {
            sandbox.sampled(&format!("sample {model} --proposal {proposal} {flags}"))
        };
        let scales = (1..=5).map(|seed| number(&run(format!("--draws 4 --seed {seed}"))["scale"]));
        let (least, most) = scales.fold((f64::MAX, 0.0f64), |(a, b), x| (a.min(x), b.max(x)));
        assert!(most < 1.2 * least, "{proposal}: from {least} to {most}");
        let [all, thinned] =
            ["--draws 60", "--draws 12 --thin 5"].map(|flags| run(format!("{flags} --seed 1")));
        assert_eq!(all["acceptance_rate"], thinned["acceptance_rate"]);
    }
}

#[test]
fn beyond_two_hundred_dimensions_the_metric_learns_the_directions_that_matter() {
    let sandbox = Sandbox::new();
    // The mean of x has an sd of 30, and a contrast of its halves is held to 0.01 / sqrt(300).
    let program = "parameters { vector[300] x; } model { real m = mean(x); x ~ normal(m, 1);
        m ~ normal(0, 30); sum(x[:150]) - sum(x[151:]) ~ normal(0, 0.01); }";
    sandbox.write("wide.stan", program);
    let report = sandbox.json("sample wide.stan --chains 32 --keep x[1] --seed 1", 0);
    assert_eq!(report["shape"], "low-rank");
    crate::support::assert_moments(&report, "x[1]", 0.0, f64::sqrt(901.0 - 2.0 / 300.0));
    // A diagonal metric would need a step some thousand times smaller.
    assert!(number(&report["scale"]) > 0.1, "{}", report["scale"]);
}

#[test]
fn a_state_space_that_misses_its_known_answer_has_not_converged() {
    let sandbox = Sandbox::new();
    let proposal =
        "proposal = [[0.5, 0.5, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5]]";
    sandbox.write(
        "narrow.toml",
        format!("states = [0, 0.5, 2, 3]\nweights = [1, 1, 1e-12, 5]\n{proposal}"),
    );
    let report = sandbox.json("sample narrow.toml --init state=1/2 --seed 1", 3);
    assert_mentions(&report["warnings"][0], &["the weights give 2.2143"]);
    sandbox.refused("sample narrow.toml --init mode", &["no mode"]);
    sandbox.write(
        "coin.toml",
        "states = [0, 1]\nweights = [1, 1]\nproposal = [[0.5, 0.5], [0.5, 0.5]]",
    );
    (1..=5).for_each(|seed| drop(sandbox.json(&format!("sample coin.toml --seed {seed}"), 0)));
}
