//! Stan programs through every command.

use crate::support::{SMALL, Sandbox, assert_agree, assert_mentions, assert_moments, number};

const POISSON: &str = "data { int N; array[N] int y; vector[N] x; }
parameters { real a; real b; }
model { y ~ poisson_log(a + b * x); }
generated quantities { real ratio = exp(b); int again = poisson_log_rng(a); }
";

const FUNNEL: &str = "parameters { real v; vector[3] x; }
model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }";

#[test]
fn the_quartic_is_right_and_its_density_exact() {
    let sandbox = Sandbox::new();
    assert_moments(&sandbox.json("sample @quartic.stan --seed 1", 0), "x", 0.0, 0.822_178_958_7);
    sandbox.write("at.json", "[[0], [2]]");
    let points = sandbox.json("density @quartic.stan --at at.json", 0);
    assert_eq!(number(&points[1]["log_density"]) - number(&points[0]["log_density"]), -4.0);
    assert_eq!(
        (&points[1]["gradient"][0], &points[1]["values"]["x"]),
        (&(-8.0).into(), &2.0.into())
    );
    sandbox.write("at.json", "[[0, 1]]");
    sandbox.refused("density @quartic.stan --at at.json", &["point 1", "2 coordinates"]);
}

#[test]
fn a_step_outside_an_undeclared_support_is_simply_rejected() {
    let sandbox = Sandbox::new();
    sandbox
        .write("beta.stan", "parameters { real p; } model { p ~ beta(2, 2); 3 ~ binomial(4, p); }");
    for proposal in ["auto", "walk", "laplace"] {
        let report = sandbox.json(&format!("sample beta.stan --proposal {proposal} --seed 1"), 0);
        assert_moments(&report, "p", 0.625, 0.161_374_306_1);
    }
}

#[test]
fn a_program_on_a_table_agrees_with_its_formula() {
    let sandbox = Sandbox::new();
    sandbox.write("poisson.stan", POISSON);
    let program = sandbox.json("sample poisson.stan --data small.csv --seed 1", 0);
    let formula = sandbox.json(&format!("sample {SMALL} --seed 2"), 0);
    let names: Vec<_> =
        program["parameters"].as_array().unwrap().iter().map(|row| &row["name"]).collect();
    assert_eq!(names, ["a", "b", "ratio", "again"]);
    for index in [0, 1] {
        assert_agree(&program["parameters"][index], &formula["parameters"][index], &["mean"]);
    }
}

#[test]
fn generated_quantities_resume_exactly_and_a_changed_program_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("poisson.stan", POISSON);
    let line = "sample poisson.stan --data small.csv --chains 20 --thin 2 --seed 1";
    sandbox.sampled(&format!("{line} --draws 60 --out whole"));
    sandbox.sampled(&format!("{line} --draws 25 --out pieces"));
    sandbox.sampled("resume pieces --draws 60");
    assert!(sandbox.draws("pieces") == sandbox.draws("whole"));
    sandbox.write("poisson.stan", POISSON.replace("a + b", "a - b"));
    sandbox.refused("resume pieces --draws 90", &["changed", "poisson.stan"]);
}

#[test]
fn programs_sweep_and_run_in_batches() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.json("sweep @quartic.stan --scales 0.2,2,20 --seed 1", 0)["rows"][1]["best"],
        true
    );
    sandbox.write("poisson.stan", POISSON);
    sandbox.write("jobs.toml", "[[job]]\nmodel = 'poisson.stan'\ndata = 'small.csv'\n");
    let job = &sandbox.json("batch jobs.toml --out all", 0)["jobs"][0];
    assert!(job["job"] == "poisson" && job["verdict"] == "converged");
}

#[test]
fn a_mode_far_from_every_start_is_flagged() {
    let sandbox = Sandbox::new();
    let model = "target += log_sum_exp(normal_lpdf(x | 0, 1), normal_lpdf(x | 20, 1));";
    sandbox.write("far.stan", format!("parameters {{ vector[3] x; }} model {{ {model} }}"));
    assert_mentions(&sandbox.json("sample far.stan --seed 1", 3)["warnings"], &["separate mode"]);
}

#[test]
fn a_funnel_is_right_or_flagged() {
    let sandbox = Sandbox::new();
    sandbox.write("funnel.stan", FUNNEL);
    for seed in 1..=6 {
        let report = sandbox.sampled(&format!("sample funnel.stan --chains 64 --seed {seed}"));
        match report["verdict"] == "converged" {
            true => assert_moments(&report, "v", 0.0, 3.0),
            false => assert_mentions(&report["warnings"], &["funnel", "`v`"]),
        }
    }
}

#[test]
fn no_setting_hides_a_second_mode_or_a_funnel() {
    let sandbox = Sandbox::new();
    let mixture = "log_mix(0.9, normal_lpdf(x | -6, 0.5), normal_lpdf(x | 6, 0.5))";
    sandbox.write("two.stan", format!("parameters {{ real x; }} model {{ target += {mixture}; }}"));
    for flags in ["", "--proposal laplace", "--init mode", "--chains 1", "--chains 4 --draws 1000"]
    {
        assert!(
            number(&sandbox.json(&format!("sample two.stan --seed 2 {flags}"), 3)["draws"])
                < 10_000.0
        );
    }
    sandbox.write("funnel.stan", FUNNEL);
    // This step is far too large for the neck, whatever the pilots make of it.
    let flags =
        "--proposal hmc --shape dense --scale 0.3 --chains 64 --draws 800 --memory 1MiB --seed 1";
    assert_mentions(
        &sandbox.json(&format!("sample funnel.stan {flags}"), 3)["warnings"],
        &["funnel", "--memory"],
    );
}

#[test]
fn an_error_shows_its_line_and_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.stan", "parameters { real theta; }\nmodel { thetta ~ normal(0, 1); }\n");
    sandbox.refused("sample typo.stan", &["typo.stan:2", "thetta ~ normal", "theta"]);
}

#[test]
fn prior_proposals_are_right_where_a_bound_cuts_a_hierarchy() {
    let sandbox = Sandbox::new();
    let parameters = "parameters { real m; real<lower=0> x; }";
    let likelihood = "x ~ normal(m, 1); 1 ~ normal(x, 1);";
    sandbox.write("cut.stan", format!("{parameters} model {{ {likelihood} m ~ normal(0, 1); }}"));
    let report = sandbox.json("sample cut.stan --proposal prior --seed 1", 0);
    // By quadrature.
    assert_moments(&report, "m", 0.480_516, 0.771_974);
    assert_moments(&report, "x", 0.961_031, 0.619_494);
    sandbox.write("flat.stan", format!("{parameters} model {{ {likelihood} }}"));
    sandbox.refused("sample flat.stan --proposal prior", &["`m`", "improper"]);
}
