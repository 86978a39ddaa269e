//! Programs that would never end or never fit. Tests run on threads with 2 MB of stack.

use manychain_sampler::Target;
use manychain_stan_syntax::MAX_NESTING;

use crate::support::*;

#[test]
fn endless_loops_are_refused() {
    assert_refused("transformed data { while (1) { } }", &["over a limit", "10 million passes"]);
    assert_refused(
        "transformed data { matrix[200, 200] m = rep_matrix(0, 200, 200); for (i in 1:2000000000) m[1, 1] = determinant(m); }",
        &["over a limit", "steps"],
    );
    let heavy = "matrix[200, 200] m = rep_matrix(0, 200, 200); while (determinant(m) == 0) { }";
    assert_refused(&format!("transformed data {{ {heavy} }}"), &["not ended", "100 million steps"]);
    let program = load("parameters { real x; } generated quantities { while (x > 0) { } }");
    assert_fails(record(&program, &[&[1.0]], 0), &["10 million passes"]);
}

#[test]
fn recursion_has_a_limit_however_deeply_its_body_nests() {
    let depth = MAX_NESTING / 2 - 10;
    let body = format!("{}1 + count(n - 1){}", "abs(-".repeat(depth), ")".repeat(depth));
    let functions = format!("real count(int n) {{ return n == 0 ? 0 : {body}; }}");
    assert!(density(&load(&of_two(&functions, "target += count(300);")), &[0.0, 0.0]).is_finite());
    assert_refused(
        &of_two(&functions, "target += count(-1);"),
        &["`count` is called more than 2000 calls deep"],
    );
}

#[test]
fn the_deepest_nesting_that_parses_also_runs() {
    for (open, close) in
        [("log1p_exp(", ")"), ("sum([", "])"), ("(x > 0 ? y : ", ")"), ("normal_lpdf(y | ", ", 1)")]
    {
        let nested = |depth| {
            of_two("", &format!("target += {}x{};", open.repeat(depth), close.repeat(depth)))
        };
        let deepest = (1..=MAX_NESTING).rev().find(|&depth| try_load(&nested(depth), "{}").is_ok());
        assert!(deepest.is_some_and(|depth| depth > MAX_NESTING / 4), "{open}: {deepest:?}");
    }
}

#[test]
fn what_would_not_fit_in_memory_is_refused() {
    for text in [
        "parameters { matrix[100000, 100000] m; }",
        "parameters { vector[6000000] v; }",
        "transformed data { array[2000000000, 2000000000, 2000000000] int a; }",
        "transformed data { real a = sum(rep_vector(1, 2000000000)); }",
        "transformed data { real a = sum(rep_vector(1, 100000) * rep_row_vector(1, 100000)); }",
        "parameters { real x; } model { target += rep_matrix(x, 1000, 1000) * rep_matrix(x, 1000, 1000); }",
    ] {
        assert_refused(text, &["over a limit"]);
    }
    assert_refused("transformed data { vector[-1] v; }", &["a size is -1"]);
}

#[test]
fn a_simplex_is_tested_once_in_a_loop() {
    // Testing it on each pass would be past the limit on steps.
    let text = "parameters { simplex[5000] p; } model { for (n in 1:50000) 1 ~ categorical(p); }";
    assert_eq!(load(text).dimension(), 4999);
}

#[test]
fn elements_are_read_and_written_without_copying_their_container() {
    // Copying would take 10^10 steps, which is past the limit.
    let program = load(
        "transformed data { int N = 100000; array[2] vector[N] a; for (n in 1:N) a[1][n] = n; }
         parameters { vector[N] v; }
         model { for (n in 1:size(to_vector(a[1]))) v[n] ~ normal(a[1][n], 1); }",
    );
    assert_eq!(program.dimension(), 100_000);
}
