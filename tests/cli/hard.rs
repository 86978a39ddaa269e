//! Posteriors on which samplers go wrong in silence. Each run is right, or says why it is not.

use serde_json::Value;

use crate::support::{Sandbox, TOLERANCE, assert_moments, number, parameter};

struct Case {
    parameters: &'static str,
    model: &'static str,
    flags: &'static str,
    answer: Answer,
    /// A run that does not converge must name one of these. With none, it must converge.
    causes: &'static [&'static str],
}

enum Answer {
    /// The mean and sd of `x`.
    Moments(f64, f64),
    /// An event and its chance.
    Chance(&'static str, f64),
    Improper,
}

use Answer::{Chance, Improper, Moments};

const MODES: &[&str] = &["separate mode", "several modes"];
const TAILS: &[&str] = &["tails are too light"];

const fn of_x(
    model: &'static str,
    flags: &'static str,
    answer: Answer,
    causes: &'static [&'static str],
) -> Case {
    Case { parameters: "real x;", model, flags, answer, causes }
}

/// A default run that must converge.
const fn with(parameters: &'static str, model: &'static str, answer: Answer) -> Case {
    Case { parameters, model, flags: "", answer, causes: &[] }
}

const CAUCHY_TAIL: Answer = Chance("abs(x)>100", 0.006_365_986);

const QUARTIC: &str = "target += -x^4 / 4;";

const CASES: [Case; 17] = [
    of_x(
        "target += log_sum_exp(-square(x + 10) / 2, -square(x - 10) / 2);",
        "",
        Moments(0.0, 10.049_875_6),
        MODES,
    ),
    of_x(
        "target += log_sum_exp(-square(x) / 2, -square(x - 20) / 2);",
        "",
        Moments(10.0, 10.049_875_6),
        MODES,
    ),
    of_x("x ~ cauchy(0, 1);", "--proposal laplace", Chance("abs(x)>10", 0.063_451_03), TAILS),
    of_x("x ~ student_t(3, 0, 1);", "--proposal laplace", Chance("abs(x)>5", 0.015_392_44), TAILS),
    // Heavy tails along an axis, among many others, along a ridge, and all round.
    of_x("x ~ cauchy(0, 1);", "", CAUCHY_TAIL, &[]),
    with("real x; vector[20] y;", "x ~ cauchy(0, 1); y ~ std_normal();", CAUCHY_TAIL),
    with("real x; real y;", "x ~ cauchy(0, 1); y ~ normal(x, 1);", CAUCHY_TAIL),
    with(
        "real x; vector[4] y;",
        "target += -3.5 * log1p((x^2 + dot_self(y)) / 2);",
        Chance("abs(x)>10", 0.009_852_457),
    ),
    // It falls as a Cauchy does, but only to a floor.
    of_x("target += log(1 / (1 + x^2) + 1e-4);", "", Improper, &["improper", "R-hat is above"]),
    of_x("target += -log1p_exp(-x);", "", Improper, &["improper"]),
    Case {
        parameters: "real x; real unused;",
        model: "x ~ normal(0, 1);",
        flags: "",
        answer: Improper,
        causes: &["unused"],
    },
    of_x(QUARTIC, "", Moments(0.0, 0.822_178_958_7), &[]),
    of_x(
        QUARTIC,
        "--proposal laplace",
        Moments(0.0, 0.822_178_958_7),
        &["no Laplace approximation"],
    ),
    // Gamma(2), with no declared bound.
    of_x("target += log(x) - x;", "", Moments(2.0, std::f64::consts::SQRT_2), &[]),
    // 500 x is the logarithm of an exponential variable, and the density overflows from x = 1.42.
    of_x("target += 500 * x - exp(500 * x);", "", Moments(-0.001_154_431_3, 0.002_565_099_7), &[]),
    Case {
        parameters: "int<lower=0, upper=1> x; int<lower=0, upper=1> y;",
        model: "x ~ bernoulli(0.5); y ~ bernoulli(0.5);",
        flags: "--thin 2",
        answer: Chance("x==y", 0.5),
        causes: &[],
    },
    of_x("x ~ normal(0, 1);", "--proposal hmc", Moments(0.0, 1.0), &[]),
];

const NEALS_FUNNEL: Case = Case {
    parameters: "real x; vector[9] y;",
    model: "x ~ normal(0, 3); y ~ normal(0, exp(x / 2));",
    flags: "",
    answer: Moments(0.0, 3.0),
    causes: &["funnel", "R-hat is above"],
};

/// Returns whether it converged.
fn is_right_or_loud(case: &Case, seed: u64) -> bool {
    let sandbox = Sandbox::new();
    let Case { parameters, model, flags, answer, causes } = case;
    sandbox.write("case.stan", format!("parameters {{ {parameters} }} model {{ {model} }}"));
    let derive =
        if let Chance(event, _) = answer { format!("--derive {event}") } else { "".into() };
    let outcome = sandbox.run(&format!("sample case.stan {flags} {derive} --seed {seed} --json"));
    let report: Value = outcome.json();
    match (outcome.status, answer) {
        (Some(0), &Moments(mean, sd)) => assert_moments(&report, "x", mean, sd),
        (Some(0), &Chance(event, chance)) => {
            let row = parameter(&report, event);
            let z = (number(&row["mean"]) - chance) / number(&row["mcse_mean"]);
            assert!(z.abs() < TOLERANCE, "{model} with seed {seed}: {row}");
        }
        (status, _) => {
            let said = format!("{} {}", report["warnings"], report["error"]);
            let is_named = causes.iter().any(|cause| said.contains(cause));
            assert!(matches!(status, Some(1 | 3)) && is_named, "{model} with seed {seed}: {said}");
        }
    }
    outcome.status == Some(0)
}

#[test]
fn each_hard_case_is_right_or_loud() {
    for case in &CASES {
        is_right_or_loud(case, 1);
    }
}

#[test]
#[ignore = "takes minutes"]
fn each_hard_case_is_right_or_loud_over_twenty_seeds() {
    for case in CASES.iter().chain([&NEALS_FUNNEL]) {
        let right = (1..=20).filter(|&seed| is_right_or_loud(case, seed)).count();
        println!("{right} right, {} loud: {} {}", 20 - right, case.model, case.flags);
    }
}

#[test]
fn scouts_find_a_mode_behind_a_discrete_parameter_a_fixed_scale_or_many_dimensions() {
    let sandbox = Sandbox::new();
    let far = "target += log_mix(0.5, normal_lpdf(x | 0, 1), normal_lpdf(x | 30, 1));";
    let cases = [
        ("int<lower=1, upper=3> k;", "x ~ normal([-1, 1, 20][k], 1);", ""),
        ("int<lower=0, upper=1> g;", "g ~ bernoulli(0.99); x ~ normal(g ? 15 : 0, 1);", ""),
        ("int<lower=0, upper=1> coin;", far, ""),
        ("", far, "--scale 1"),
        ("vector[200] y;", &format!("y ~ std_normal(); {far}"), "--chains 32"),
        (
            "",
            "x ~ std_normal(); target += log1p_exp(normal_lpdf(x | 6, 0.1) + 21);",
            "--proposal prior",
        ),
    ];
    for (others, model, flags) in cases {
        sandbox
            .write("case.stan", format!("parameters {{ real x; {others} }} model {{ {model} }}"));
        let report = sandbox.json(&format!("sample case.stan {flags} --seed 1"), 3);
        crate::support::assert_mentions(&report["warnings"], &["separate mode", "`x` near"]);
    }
}
