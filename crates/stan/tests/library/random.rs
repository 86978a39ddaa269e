//! The generators, against distribution functions and moments.

use crate::distributions::{Row, rows};
use crate::harness::{Outcome, assert_all, load};
use manychain_kernel::{DrawSeeds, Lanes};
use manychain_sampler::Target;
use manychain_stan_syntax::library;

const LANES: usize = 64;
const STEPS: u64 = 128;

/// Of the thousand or so means tested, one is this many standard errors out for 1 seed in 2,000.
const STANDARD_ERRORS: f64 = 5.0;

/// Demands that after `statements` each entry of `deviations`, a row vector, has mean 0.
fn is_centred(statements: &str, deviations: &str, largest_error: f64) -> Outcome {
    let text = format!(
        "functions {{ {} row_vector deviations_rng() {{ {statements} return {deviations}; }} }}
        transformed data {{ int n = size(deviations_rng()); }}
        parameters {{ real unused; }} generated quantities {{ row_vector[n] d = deviations_rng(); }}",
        include_str!("weigh.stan")
    );
    let program = load(&text, "{}")?;
    let keys: Vec<u64> = (1..=LANES as u64).collect();
    let mut values = Lanes::zeros(program.columns().len(), LANES);
    let mut draws = vec![Vec::new(); values.rows()];
    for step in 0..STEPS {
        let seeds = DrawSeeds { keys: &keys, step };
        program.record(&Lanes::zeros(1, LANES), seeds, &mut values).map_err(|e| e.to_string())?;
        draws.iter_mut().zip(values.iter_rows()).for_each(|(all, row)| all.extend_from_slice(row));
    }
    for (entry, draws) in draws.iter().enumerate().skip(1) {
        let n = draws.len() as f64;
        let mean = draws.iter().sum::<f64>() / n;
        let error =
            (draws.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / (n - 1.0) / n).sqrt();
        // The floor lets an entry that is 0 but for rounding pass.
        if !(mean.abs() <= STANDARD_ERRORS * error + 1e-12 && error < largest_error) {
            return Err(format!("{statements} entry {entry} of {deviations}: {mean} ± {error}"));
        }
    }
    Ok(())
}

/// A draw falls at or below a recorded point as often as SciPy says. A continuous one is also put
/// through its cdf, which must leave it uniform.
fn check_univariate(row: &Row) -> Outcome {
    let (name, y, parameters) = (row.name, row.arguments[0], row.arguments[1..].join(", "));
    let mut statements = format!("real y = {name}_rng({parameters});");
    if name == "von_mises" {
        statements += "y = atan2(sin(y), cos(y));";
    }
    let mut deviations = format!("(y <= {y}) - exp({:e})", row.logs[1]);
    if library(&format!("{name}_lpmf")).is_empty() {
        statements += &format!("real u = {name}_cdf(y | {parameters});");
        deviations += ", u - 0.5, (u < 0.02) - 0.02, (u < 0.25) - 0.25, (u > 0.98) - 0.02";
    } else {
        deviations += &format!(", (y == {y}) - exp({:e})", row.logs[0]);
    }
    is_centred(&statements, &format!("[{deviations}]"), 0.006)
}

#[test]
fn univariate_draws_follow_their_distribution_functions() {
    let mut rows = rows();
    rows.dedup_by(|a, b| a.name == b.name && a.arguments[1..] == b.arguments[1..]);
    rows.retain(|row| !library(&format!("{}_rng", row.name)).is_empty());
    assert_all(rows.iter().map(check_univariate));
}

#[test]
fn multivariate_and_categorical_draws_have_their_moments() {
    let constants = "vector[3] m = [1, -2, 0.5]'; vector[3] p = [0.2, 0.5, 0.3]';
        matrix[3, 3] S = [[2, 0.6, -0.4], [0.6, 1, 0.3], [-0.4, 0.3, 1.5]];
        matrix[3, 3] L = cholesky_decompose(S); matrix[3, 3] G = transitions(S); ";
    let spread =
        |factor: &str| format!("append_row(y - m, to_vector((y - m) * (y - m)' - {factor} * S))'");
    let vector = |draw: &str| format!("vector[3] y = {draw};");
    let counts = |draw: &str| vector(&format!("to_vector({draw})"));
    let category = |draw: &str| format!("int k = {draw}; vector[3] y = [k == 1, k == 2, k == 3]';");
    let matrix = |draw: &str| format!("matrix[3, 3] W = {draw};");
    // Each count has variance `inflation` times the multinomial's.
    let shares = |n: u32, inflation: f64| {
        format!("append_row(y - {n} * p, square(y - {n} * p) - {inflation} * {n} * p .* (1 - p))'")
    };
    let ordinal = |cdf: &str| format!("(cumulative_sum(y)[:2] - {cdf}([-1, 1]' - 0.3))'");
    let wishart = "to_row_vector(append_row(W / 6 - S, square(W / 6 - S) - (square(S) + diagonal(S) * diagonal(S)') / 6))";
    let inverse_wishart = "to_row_vector(append_row(8 * W - S, inverse(W) / 12 - inverse(S)))";
    // A correlation has variance 1 / (2 eta + K - 1).
    let lkj = "to_row_vector(append_row(W - identity_matrix(3), square(W) - add_diag(rep_matrix(0.2, 3, 3), 0.8)))";
    let cases = [
        (vector("multi_normal_rng(m, S)"), spread("1")),
        (vector("multi_normal_cholesky_rng({m', m'}, L)[2]"), spread("1")),
        (vector("multi_student_t_rng(10, m, S)"), spread("1.25")),
        (vector("multi_student_t_cholesky_rng(10, m, L)"), spread("1.25")),
        (vector("dirichlet_rng(3 * p)"), shares(1, 0.25)),
        (vector("dirichlet_rng(p / 1000)"), shares(1, 1.0 / 1.001)),
        (counts("multinomial_rng(p, 8)"), shares(8, 1.0)),
        (counts("multinomial_logit_rng(log(p) + 3, 8)"), shares(8, 1.0)),
        (counts("dirichlet_multinomial_rng(5 * p, 4)"), shares(4, 1.5)),
        (counts("bernoulli_logit_glm_rng(S, logit(p) - S * m, m)"), shares(1, 1.0)),
        (category("categorical_rng(p)"), shares(1, 1.0)),
        (category("categorical_logit_rng(log(p) - 800)"), shares(1, 1.0)),
        (category("ordered_logistic_rng(0.3, [-1, 1]')"), ordinal("inv_logit")),
        (category("ordered_probit_rng(0.3, [-1, 1]')"), ordinal("Phi")),
        (
            category("hmm_latent_rng(L, G, p)[2]"),
            "(y - hmm_hidden_state_prob(L, G, p)[:, 2])'".into(),
        ),
        (matrix("wishart_rng(6, S)"), wishart.into()),
        (matrix("tcrossprod(wishart_cholesky_rng(6, L))"), wishart.into()),
        (matrix("inv_wishart_rng(12, S)"), inverse_wishart.into()),
        (matrix("tcrossprod(inv_wishart_cholesky_rng(12, L))"), inverse_wishart.into()),
        (matrix("lkj_corr_rng(3, 1.5)"), lkj.into()),
        (matrix("tcrossprod(lkj_corr_cholesky_rng(3, 1.5))"), lkj.into()),
        // The entries of a vectorised draw are independent.
        (counts("normal_rng(m, 1)"), "append_row(y - m, (y - m) .* (y - m)[{2, 3, 1}])'".into()),
    ];
    assert_all(
        cases
            .map(|(draw, deviations)| is_centred(&format!("{constants}{draw}"), &deviations, 0.06)),
    );
}
