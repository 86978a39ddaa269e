//! What `~` drops, and what truncation adds.

use std::f64::consts::{LN_2, PI, SQRT_2};

use libm::{erfc, exp, log};

use crate::support::*;

fn log_root_two_pi() -> f64 {
    0.5 * log(2.0 * PI)
}

#[test]
fn only_tilde_and_lupdf_drop_constants() {
    let functions = "real own_lpdf(real a) { return normal_lupdf(a | 0, 2); }";
    let (dropped, whole) = (-0.5, -0.5 - LN_2 - log_root_two_pi());
    for (statement, expected) in [
        ("x ~ normal(0, 2);", dropped),
        ("target += normal_lupdf(x | 0, 2);", dropped),
        ("target += normal_lpdf(x | 0, 2);", whole),
        ("x ~ own();", dropped),
        ("target += own_lupdf(x);", dropped),
        ("target += own_lpdf(x);", whole),
    ] {
        assert_density(&load(&of_two(functions, statement)), &[2.0, 0.0], expected);
    }
}

#[test]
fn constants_are_told_by_type() {
    let functions = "void local_lp(real a) { real s = 2; a ~ normal(0, s); }
                     void passed_lp(real a, real s) { a ~ normal(0, s); }";
    for (statements, expected) in [
        ("real s = 2; x ~ normal(0, s);", -0.5 - LN_2),
        ("int s = 2; x ~ normal(0, s);", -0.5),
        ("x ~ normal(0, 1.0 * rows([x, y]'));", -0.5),
        ("x ~ normal(0, 1 ? 2 : y);", -0.5 - LN_2),
        ("local_lp(x);", -0.5 - LN_2),
        ("passed_lp(x, 2);", -0.5),
        ("passed_lp(2, 2);", 0.0),
    ] {
        assert_density(&load(&of_two(functions, statements)), &[2.0, 0.0], expected);
    }
}

#[test]
fn a_branch_drops_exactly_what_stan_drops() {
    let program = model("if (y > 0) x ~ normal(0, 2); else target += normal_lpdf(x | 0, 2);");
    assert_density(&program, &[2.0, 1.0], -0.5);
    assert_density(&program, &[2.0, -1.0], -0.5 - LN_2 - log_root_two_pi());
}

#[test]
fn a_term_that_is_dropped_is_still_checked() {
    let program = model("x ~ uniform(0, 3);");
    assert_eq!([1.0, 4.0].map(|x| density(&program, &[x, 0.0])), [0.0, REJECTED]);
    assert_refused(&of_two("", "2 ~ bernoulli(0.5);"), &["bernoulli_lpmf", "n is 2"]);
}

#[test]
fn truncation_subtracts_the_mass_of_each_element() {
    let phi = |z: f64| 0.5 * erfc(-z / SQRT_2);
    let (x, y) = (0.5, 1.5);
    for (statement, expected) in [
        ("1 ~ normal(x, 1) T[0, ];", -0.125 - log(phi(x))),
        ("[1, 1, 1] ~ normal(x, 1) T[, 2];", 3.0 * (-0.125 - log(phi(2.0 - x)))),
        (
            "1 ~ normal([x, y], 1) T[0, 3];",
            -0.25 - log(phi(3.0 - x) - phi(-x)) - log(phi(3.0 - y) - phi(-y)),
        ),
        ("1 ~ normal(0, 1) T[x, y];", -log(phi(y) - phi(x))),
        ("1 ~ normal(0, 1) T[y, ];", REJECTED),
        ("[x, y] ~ normal(0, 1) T[0, 1];", REJECTED),
        ("1 ~ poisson(x) T[1, ];", log(x) - x - log(1.0 - exp(-x))),
        ("1 ~ poisson(x) T[1, 2];", log(x) - log(x + x * x / 2.0)),
        ("1 ~ poisson(x) T[0, 1];", log(x) - log(1.0 + x)),
    ] {
        assert_density(&model(statement), &[x, y], expected);
    }
}

#[test]
fn a_users_distribution_can_be_truncated() {
    let functions = "real own_lpdf(real t, real r) { return log(r) - r * t; }
                     real own_lccdf(real t, real r) { return -r * t; }";
    assert_density(&load(&of_two(functions, "3 ~ own(x) T[1, ];")), &[2.0, 0.0], LN_2 - 4.0);
}

#[test]
fn declared_bounds_add_no_truncation() {
    let program = load("parameters { real m; real<lower=0> s; } model { s ~ normal(m, 1); }");
    assert_density(&program, &[3.0, 0.0], -2.0);
}

#[test]
fn constants_that_may_not_be_stans_are_never_dropped_under_a_branch() {
    let statement = "3 ~ neg_binomial_2_log(x, 2);";
    assert_refused(
        &of_two("", &format!("if (y > 0) {statement}")),
        &["target += neg_binomial_2_log_lpmf"],
    );
    let guarded = model(&format!("if (y > 0) reject(\"positive\"); {statement}"));
    assert_eq!(density(&guarded, &[1.0, -1.0]), density(&model(statement), &[1.0, -1.0]));
}
