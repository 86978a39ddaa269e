//! Branches on parameters.

use crate::support::*;

/// Tests a density at `x` = -1.5, 0.5 and 2.5, with `y` = 1.
#[track_caller]
fn assert_cases(functions: &str, statements: &str, expected: [f64; 3]) {
    let program = load(&of_two(functions, statements));
    for (x, expected) in [-1.5, 0.5, 2.5].into_iter().zip(expected) {
        assert_density(&program, &[x, 1.0], expected);
    }
}

#[test]
fn assignments_and_terms_obey_the_path() {
    assert_cases(
        "",
        "real a; if (x > 2) a = x; else if (x > 0) a = 2 * x; else a = 7; target += a;",
        [7.0, 1.0, 2.5],
    );
    assert_cases(
        "",
        "if (x > 0) { target += 1; if (x > 2) target += negative_infinity(); }",
        [0.0, 1.0, REJECTED],
    );
    assert_cases(
        "",
        "vector[2] v = [x, y]'; if (x > 0) v[2] = 3; else v = 2 * v; target += v;",
        [-1.0, 3.5, 5.5],
    );
}

#[test]
fn the_arm_not_taken_leaves_the_gradient_finite() {
    let roots = [0.0, 0.5f64.sqrt(), 2.5f64.sqrt()];
    assert_cases("", "target += x > 0 ? sqrt(x) : 0;", roots);
    assert_cases(
        "",
        "real root = sqrt(x); real unused = log(x); if (x > 0) target += root;",
        roots,
    );
    assert_eq!(gradient(&model("target += x > 0 ? y * sqrt(x) : 0;"), &[0.0, 1.0]), [0.0; 3]);
}

#[test]
fn checks_and_rejections_obey_the_path() {
    assert_cases("", r#"if (x < 0) reject("negative"); target += x;"#, [REJECTED, 0.5, 2.5]);
    assert_cases(
        "",
        "if (x > 2) 0 ~ normal(0, -1); else if (x > 0) 0 ~ exponential(2 * x);",
        [0.0, 0.0, REJECTED],
    );
    let functions = r#"int fails(real a) { reject("always"); return 1; }"#;
    assert_cases(functions, "target += x > 0 && x < 2 && fails(x);", [0.0, REJECTED, 0.0]);
    assert_cases(functions, "target += x > 0 || fails(x);", [REJECTED, 1.0, 1.0]);
    assert_cases(functions, "target += x > 2 ? fails(x) : x;", [-1.5, 0.5, REJECTED]);
    assert_cases(
        functions,
        "if (x > 2) target += 1; else if (fails(x)) target += 2;",
        [REJECTED, REJECTED, 1.0],
    );
    assert_refused(&of_two("", r#"if (x > 0) reject("a"); else reject("b");"#), &["every draw"]);
}

#[test]
fn returns_obey_the_path() {
    let functions = r#"
        real pieces(real a) { if (a < 0) return -a; if (a < 2) return 10; reject("large"); }
        real first_above(real a) { for (i in 0:1) { if (i > a) return i; } return -1; }
        void rest_lp(real a) { if (a > 0) return; target += 5; }"#;
    assert_cases(functions, "target += pieces(x);", [1.5, 10.0, REJECTED]);
    assert_cases(functions, "target += first_above(x);", [0.0, 1.0, -1.0]);
    assert_cases(functions, "rest_lp(x); target += 1;", [6.0, 1.0, 1.0]);
}

#[test]
fn break_and_continue_obey_the_path() {
    assert_cases(
        "",
        "for (i in 0:3) { if (i > x) break; target += 1; } target += 10;",
        [10.0, 11.0, 13.0],
    );
    assert_cases(
        "",
        "for (i in 0:3) { if (i < x) continue; target += 1; } target += 10;",
        [14.0, 13.0, 11.0],
    );
    assert_cases(
        "",
        "for (j in 1:2) { for (i in 0:3) { if (i > x) break; if (i == 1) continue; target += j; } target += 10; }",
        [20.0, 23.0, 26.0],
    );
}

#[test]
fn a_while_loop_may_depend_on_parameters_if_it_also_counts() {
    assert_cases(
        "",
        "vector[3] knots = [0, 1, 2]'; int i = 1; while (i <= 3 && knots[i] < x) i += 1; target += i * y;",
        [1.0, 2.0, 4.0],
    );
    assert_cases(
        "",
        "int i = 0; while (1) { if (i > x || i == 2) break; i += 1; } target += i;",
        [0.0, 1.0, 2.0],
    );
}

#[test]
fn an_index_may_depend_on_parameters() {
    let index = "int k = 1 + (x > 0) + (x > 2);";
    assert_cases("", &format!("{index} target += [x, y, 7][k];"), [-1.5, 1.0, 7.0]);
    assert_cases(
        "",
        &format!("{index} vector[3] v = [1, 2, 3]'; v[k] += x; target += v[2];"),
        [2.0, 2.5, 2.0],
    );
    let program = model(&format!("{index} target += [x, y][k];"));
    assert_fails(gradients(&program, &[&[0.5, 0.0], &[2.5, 0.0]]), &["outside its range, 1 to 2"]);
}

#[test]
fn a_fatal_error_stops_the_run_only_if_it_is_reached() {
    let program = model(r#"if (y < 0) reject("first"); if (x > 2) fatal_error("too far");"#);
    assert_eq!(density(&program, &[0.0, 1.0]), 0.0);
    assert_eq!(density(&program, &[3.0, -1.0]), REJECTED);
    assert_fails(gradients(&program, &[&[0.0, 1.0], &[3.0, 1.0]]), &["too far", "model.stan:1"]);
}

#[test]
fn what_needs_a_fixed_number_is_refused_by_name() {
    let functions = "real down(real a) { return a < 0 ? a : down(a - 1); }";
    for (statements, what) in [
        ("for (i in 1:(1 + (x > 0))) target += 1;", "a loop bound"),
        ("real a = x; while (a > 1) a /= 2;", "a `while` loop"),
        ("vector[1 + (x > 0)] v;", "a size"),
        ("target += [x, y][1:(1 + (x > 0))];", "the end of a range"),
        ("target += down(x);", "a recursion of `down`"),
        ("target += eigenvalues_sym([[x]]);", "an eigendecomposition"),
    ] {
        assert_refused(
            &of_two(functions, statements),
            &["unsupported", what, "depends on a parameter"],
        );
    }
}
