//! Discrete parameters.

use serde_json::Value;

use crate::support::{Sandbox, assert_agree, assert_mentions, assert_moments, number, parameter};

const CHANGE_POINT_SUMMED_OUT: &str = "data { int T; array[T] int count; }
parameters { real<lower=0> early; real<lower=0> late; }
transformed parameters {
  vector[T] given = rep_vector(poisson_lpmf(count | late), T);
  for (t in 2:T)
    given[t] = given[t - 1] + poisson_lpmf(count[t - 1] | early) - poisson_lpmf(count[t - 1] | late);
}
model { early ~ exponential(0.5); late ~ exponential(0.5); target += log_sum_exp(given); }
generated quantities { int change = categorical_logit_rng(given); }";

const CHANGE_POINT_IN_SLICES: &str = "data { int T; array[T] int count; }
parameters { real<lower=0> early; real<lower=0> late; int<lower=1, upper=T> change; }
model {
  early ~ exponential(0.5); late ~ exponential(0.5);
  count[:change - 1] ~ poisson(early); count[change:] ~ poisson(late);
}";

const MIXTURE_SUMMED_OUT: &str = "data { int N; int K; vector[N] y; }
parameters { simplex[K] weight; ordered[K] mu; real<lower=0> sigma; }
model {
  weight ~ dirichlet(rep_vector(2, K)); mu ~ normal(0, 5); sigma ~ lognormal(0, 0.5);
  for (n in 1:N) target += log_sum_exp(log(weight) - 0.5 * square((y[n] - mu) / sigma)) - log(sigma);
}
generated quantities {
  array[N] int z;
  for (n in 1:N) z[n] = categorical_logit_rng(log(weight) - 0.5 * square((y[n] - mu) / sigma));
}";

#[track_caller]
fn assert_same_moments(ours: &Value, theirs: &Value, name: &str) {
    assert_agree(parameter(ours, name), parameter(theirs, name), &["mean", "sd"]);
}

#[test]
fn a_change_point_agrees_with_its_marginalised_form() {
    let sandbox = Sandbox::new();
    sandbox.write("summed.stan", CHANGE_POINT_SUMMED_OUT);
    sandbox.write("slices.stan", CHANGE_POINT_IN_SLICES);
    let data = "--data @change_point.json";
    let summed =
        sandbox.json(&format!("sample summed.stan {data} --keep early,late,change --seed 1"), 0);
    for program in ["@change_point.stan", "slices.stan"] {
        let sampled = sandbox.json(&format!("sample {program} {data} --seed 2"), 0);
        for name in ["early", "late", "change"] {
            assert_same_moments(&sampled, &summed, name);
        }
    }
}

#[test]
fn a_mixture_with_latent_labels_agrees_with_its_marginalised_form() {
    let sandbox = Sandbox::new();
    sandbox.write("summed.stan", MIXTURE_SUMMED_OUT);
    let summed = sandbox.json("sample summed.stan --data @mixture.json --seed 1", 0);
    let sampled = sandbox.json("sample @mixture.stan --data @mixture.json --seed 2", 0);
    let labels = (1..=100).map(|n| format!("z[{n}]"));
    let is_in_doubt = |name: &String| number(&parameter(&summed, name)["sd"]) > 0.2;
    let in_doubt: Vec<_> = labels.filter(is_in_doubt).collect();
    assert!(in_doubt.len() >= 5, "{in_doubt:?}");
    for name in in_doubt.iter().map(String::as_str).chain(["weight[1]", "mu[1]", "mu[2]", "sigma"])
    {
        assert_same_moments(&sampled, &summed, name);
    }
}

#[test]
fn two_fair_coins_are_independent() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "coins.stan",
        "parameters { array[2] int<lower=0, upper=1> coin; }
         generated quantities { int heads = sum(coin); }",
    );
    for proposal in ["auto", "gibbs", "prior"] {
        let report = sandbox.json(&format!("sample coins.stan --proposal {proposal} --seed 1"), 0);
        assert_moments(&report, "heads", 1.0, 0.5f64.sqrt());
    }
}

#[test]
fn a_start_and_a_point_may_name_a_discrete_value() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.stan",
        "parameters { int<lower=1, upper=3> k; real x; } model { x ~ normal(k, 1); }",
    );
    sandbox.write("at.json", "[[0.5, 3]]");
    let points = sandbox.json("density k.stan --at at.json", 0);
    assert_eq!((number(&points[0]["gradient"][0]), number(&points[0]["values"]["k"])), (2.5, 3.0));
    let report = sandbox.json("sample k.stan --init k=3 --seed 1", 0);
    assert_moments(&report, "x", 2.0, (5.0f64 / 3.0).sqrt());
    sandbox.refused("sample k.stan --init k=4", &["k is 4", "at most 3"]);
}

#[test]
fn a_discrete_parameter_must_leave_the_value_that_init_gave() {
    let sandbox = Sandbox::new();
    let program = |bounds: &str, model: &str| {
        let parameters = format!("real m; array[2] int<{bounds}> k;");
        let text = format!("parameters {{ {parameters} }} model {{ m ~ std_normal(); {model} }}");
        sandbox.write("k.stan", text);
    };
    let sample = "sample k.stan --seed 1 --chains 32";
    program("lower=1, upper=2", "if (k[1] != k[2]) reject(\"apart\");");
    for (init, out) in [("0", "zero"), ("k[1]=2,k[2]=2", "named")] {
        let report = sandbox.json(&format!("{sample} --init {init} --out {out}"), 3);
        assert_eq!(report["stop_reason"], "no_progress");
        for report in [report, sandbox.json(&format!("summary {out}"), 3)] {
            assert_mentions(&report["warnings"][0], &["k[1] and k[2] never left", "of `--init`"]);
        }
    }

    program("lower=1, upper=2", "target += 100 * sum(k);");
    for flags in ["", "--init 0"] {
        let report = sandbox.json(&format!("{sample} {flags}"), 0);
        assert_mentions(&report["warnings"], &["k[1] and k[2]", "bounds and prior"]);
    }
    program("lower=1, upper=1", "");
    sandbox.json(&format!("{sample} --init 0"), 0);
}
