//! Operators, indexing and assignment, wherever a slip would give a wrong answer without an error.

use std::f64::consts::{LN_2, PI};

use libm::{exp, log};

use crate::support::*;

#[test]
fn ints_divide_toward_zero_and_powers_are_real() {
    assert_computes(
        "array[7] real a = {1 / 2, -7 / 2, -7 %/% 2, -7 % 2, 2 ^ -1, 3 ^ 1 / 2, 1 / 2 * 4.0};",
        &[0.0, -3.0, -3.0, -1.0, 0.5, 1.5, 0.0],
    );
    assert_computes("int a = 7 / 2; int b = 7; b /= 2;", &[3.0, 3.0]);
    assert_density(&model("target += (2 + (x > 0)) / 2 + (4 + (x > 0)) % 3;"), &[1.0, 0.0], 3.0);
}

#[test]
fn ints_are_promoted_wherever_a_real_is_declared() {
    assert_computes("real r = 1; real a = r / 2; real b = (1 ? 1 : r) / 2;", &[1.0, 0.5, 0.5]);
    assert_computes("real a = {1, 2.0}[1] / 2; real b = [1, 2][1] / 2;", &[0.5, 0.5]);
    let halves = of_two(
        "real half(real a) { return a / 2; } real one() { return 1; }",
        "target += half(1) + one() / 4;",
    );
    assert_density(&load(&halves), &[0.0, 0.0], 0.75);
}

#[test]
fn ints_neither_overflow_nor_divide_by_zero_in_silence() {
    assert_refused("transformed data { int n = 65536 * 65536; }", &["does not fit in an int"]);
    assert_refused(
        "transformed data { int n = sum({2147483647, 1}); }",
        &["does not fit in an int"],
    );
    assert_refused("transformed data { int n = 1 %/% 0; }", &["divided by zero"]);
}

#[test]
fn operators_bind_as_in_stan() {
    assert_computes(
        "array[7] real a = {-2 ^ 2, 2 ^ 3 ^ 2, 2 * 7 %/% 2, 8 / 4 .* 2, 1 + 1 == 2 || 0, 1 < 2 == 1, 0 ? 1 : 0 ? 2 : 3};",
        &[-4.0, 512.0, 6.0, 4.0, 1.0, 1.0, 3.0],
    );
}

#[test]
fn products_and_quotients_depend_on_type() {
    let (a, v) = ("[[1, 2], [3, 4]]", "[1, 2]");
    assert_computes(
        &format!("real a = {v} * {v}'; matrix[2, 2] b = {v}' * [3, 5];"),
        &[5.0, 3.0, 6.0, 5.0, 10.0],
    );
    assert_computes(
        &format!("row_vector[2] a = {v} * {a}; vector[2] b = {a} * {v}';"),
        &[7.0, 10.0, 5.0, 11.0],
    );
    assert_computes(
        &format!("row_vector[2] a = [7, 10] / {a}; vector[2] b = {a} \\ [5, 11]';"),
        &[1.0, 2.0, 1.0, 2.0],
    );
    assert_computes(
        &format!("real a = -{a}[2] * {v}'; real b = exp(0 * {v}) * {v}';"),
        &[-11.0, 3.0],
    );
    assert_computes(&format!("matrix[2, 2] a = {a}; a *= a;"), &[7.0, 15.0, 10.0, 22.0]);
    assert_refused("transformed data { real a = [1, 2] * [1, 2, 3]'; }", &["1 x 2 by 3 x 1"]);
}

#[test]
fn solves_on_parameters_pivot_in_each_lane() {
    let program =
        model("target += ([[x, 1], [2, y]] \\ [1, 0]')[2] + determinant([[x, 1], [2, y]]);");
    for (x, y) in [(0.0, 3.0), (5.0, 0.0), (-3.0, 2.0)] {
        let determinant = x * y - 2.0;
        assert_density(&program, &[x, y], -2.0 / determinant + determinant);
    }
}

#[test]
fn parameters_sort_in_each_lane() {
    for size in 1..=11 {
        let program = load(&format!(
            "parameters {{ vector[{size}] v; }} model {{ target += sort_asc(v)[1]; }}
             generated quantities {{ vector[{size}] up = sort_asc(v); array[{size}] int down = sort_indices_desc(v); }}"
        ));
        let point = uneven(size);
        let mut order: Vec<_> = (0..size).collect();
        order.sort_by(|&i, &j| point[i].total_cmp(&point[j]));
        let (up, down) =
            (order.iter().map(|&i| point[i]), order.iter().rev().map(|&i| i as f64 + 1.0));
        assert_eq!(stored(&program, &point)[size..], up.chain(down).collect::<Vec<_>>());
        assert_density(&program, &point, point[order[0]]);
    }
}

#[test]
fn each_layout_has_its_own_order() {
    let text = "data { array[2] matrix[2, 3] d; } parameters { array[2] matrix[2, 3] p; }
                generated quantities { vector[6] v = to_vector(d[2]); array[6] real a = to_array_1d(to_array_2d(d[2])); }";
    let program =
        try_load(text, r#"{"d": [[[0, 0, 0], [0, 0, 0]], [[1, 2, 3], [4, 5, 6]]]}"#).unwrap();
    assert_eq!(names(&program)[..5], ["p[1,1,1]", "p[2,1,1]", "p[1,2,1]", "p[2,2,1]", "p[1,1,2]"]);
    let values = stored(&program, &(0..12).map(f64::from).collect::<Vec<_>>());
    assert_eq!(values[..12], [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11].map(f64::from));
    assert_eq!(values[12..], [1, 4, 2, 5, 3, 6, 1, 2, 3, 4, 5, 6].map(f64::from));
    assert_computes("real a = 0; for (m in [[1, 2], [3, 4]]) a = 10 * a + m;", &[1324.0]);
}

#[test]
fn assignment_copies_and_reads_before_it_writes() {
    assert_computes("vector[3] a = [1, 2, 3]'; a[2:3] = a[1:2];", &[1.0, 1.0, 2.0]);
    assert_computes("array[3] int a = {2, 3, 1}; a[a] = {7, 8, 9};", &[9.0, 7.0, 8.0]);
    assert_computes("vector[2] a = [1, 2]'; vector[2] b = a; b[1] = 5;", &[1.0, 2.0, 5.0, 2.0]);
    let program =
        model("vector[2] a = [x, y]'; real b = a[1] * a[2]; a[1] = 7; target += b + a[1];");
    assert_density(&program, &[2.0, 3.0], 13.0);
}

#[test]
fn scalars_repeat_and_containers_must_agree() {
    let constant = 0.5 * log(2.0 * PI);
    let program = model("target += normal_lpdf([1, 2, 3] | x, y);");
    assert_density(&program, &[2.0, 2.0], -0.25 - 3.0 * (LN_2 + constant));
    let program = model("target += [0, 0] + normal_lpdf([x, x] | 0, 1);");
    assert_density(&program, &[0.0, 0.0], -4.0 * constant);
    assert_density(&model("rep_vector(1, 0) ~ normal(x, y);"), &[1.0, 2.0], 0.0);
    assert_refused(
        &of_two("", "[1, 2] ~ normal([x], 1);"),
        &["normal_lpdf", "y has 2", "mu has 1"],
    );
    assert_refused(&of_two("", "target += [1, 2] + [x];"), &["sizes differ"]);
}

#[test]
fn indices_start_at_one_and_arrays_of_them_cross() {
    let m = "[[1, 2, 3], [4, 5, 6]]";
    assert_computes(&format!("matrix[2, 2] a = {m}[{{2, 1}}, {{3, 1}}];"), &[6.0, 3.0, 4.0, 1.0]);
    assert_computes(
        &format!("vector[2] a = {m}[, 2]; row_vector[2] b = {m}[2, 2:];"),
        &[2.0, 5.0, 5.0, 6.0],
    );
    assert_computes(
        &format!("row_vector[3] a = {m}[2:2][1]; int n = cols({m}[:, 9:0]);"),
        &[4.0, 5.0, 6.0, 0.0],
    );
    assert_computes("array[3] int a = {1, 2, 3}; a[3:3] = {7}; a[1] += 4;", &[5.0, 2.0, 7.0]);
    assert_eq!(gradient(&model("target += [x, y][{1, 1, 2, 1}];"), &[1.0, 1.0]), [4.0, 3.0, 1.0]);
    for index in ["0, 1", "1, 4", "3, 1", "1, 3:4", "{1, 3}, 1"] {
        assert_refused(
            &of_two("", &format!("target += {m}[{index}];")),
            &["has no index", "model.stan:1"],
        );
    }
    assert_refused(&of_two("", "vector[2] v = [x, y, 1]';"), &["v has size 2", "size 3"]);
}

#[test]
fn a_bad_argument_rejects_the_draw_or_stops_the_load() {
    for statement in [
        "1 ~ normal(0, x);",
        "0 ~ bernoulli(x);",
        "1 ~ categorical([0.5, y]');",
        "[0, 0]' ~ multi_normal([0, 0]', [[1, y], [y, 1]]);",
        "real unused = cholesky_decompose([[x]])[1, 1];",
    ] {
        assert_eq!(density(&model(statement), &[-0.5, 2.0]), REJECTED, "{statement}");
        assert!(density(&model(statement), &[0.5, 0.5]).is_finite(), "{statement}");
    }
    let text = "transformed data { real a = normal_lpdf(0 | 0, -1); }";
    assert_refused(text, &["normal_lpdf", "sigma is -1", "greater than 0"]);
    assert_refused(&of_two("", "x ~ normal(0, -1);"), &["sigma is -1", "every draw"]);
}

#[test]
fn constraints_on_transformed_parameters_are_tested_at_the_end_of_the_block() {
    let program = |statements| {
        load(&format!("parameters {{ real x; }} transformed parameters {{ {statements} }}"))
    };
    let bounded = program("real<lower=0> a = -1; a = x;");
    assert_eq!([1.0, -1.0].map(|x| density(&bounded, &[x])), [0.0, REJECTED]);
    let simplex = program("simplex[2] a = [0.5, 0.5 + x]';");
    assert_eq!([5e-9, 2e-8].map(|x| density(&simplex, &[x])), [0.0, REJECTED]);
    assert_eq!(density(&program("real a = log(x);"), &[-1.0]), 0.0);
    assert_eq!(density(&program("real<lower=0> a = sqrt(x);"), &[-1.0]), REJECTED);
}

#[test]
fn edge_values_stay_finite() {
    for statement in [
        "1 ~ bernoulli(x);",
        "0 ~ bernoulli(y);",
        "3 ~ binomial(3, x);",
        "0 ~ binomial(3, y);",
        "0 ~ poisson(y);",
        "y ~ beta(1, 1);",
        "[x, y]' ~ dirichlet([2, 1]');",
        "target += y ^ 0 - 1 + 0 ^ x;",
        "target += log_sum_exp({log(y), log(x), negative_infinity()});",
    ] {
        assert_eq!(density(&model(statement), &[1.0, 0.0]), 0.0, "{statement}");
    }
    assert_eq!(
        density(&model("target += log_sum_exp({log(y), log(y), log(y)});"), &[1.0, 0.0]),
        REJECTED
    );
    assert_eq!(gradient(&model("target += y ^ 0 + 0 ^ x;"), &[1.0, 0.0]), [1.0, 0.0, 0.0]);
}

#[test]
fn variables_start_undefined_on_every_pass() {
    assert_computes("real a; int n;", &[f64::NAN, f64::from(i32::MIN)]);
    assert_computes("real last; for (i in 1:2) { real a; last = a; a = 1; }", &[f64::NAN]);
    let program = model("real a = sqrt(x); target += !(a < y) + 2 * (a >= y) + 4 * (a == a);");
    assert_eq!(density(&program, &[-1.0, 0.0]), 1.0);
    assert_refused(&of_two("", "int k; target += [x, y][k];"), &["never given a value"]);
}

#[test]
fn distributions_take_stans_parameters() {
    assert_computes(
        "array[6] real a = {normal_lpdf(2 | 0, 2), gamma_lpdf(1 | 2, 3), exponential_lpdf(1 | 3),
                            inv_gamma_lpdf(1 | 2, 3), weibull_lpdf(1 | 2, 2), neg_binomial_2_lpmf(0 | 3, 2)};
         real b = gp_exp_quad_cov({0.0, 1.0}, 3, 2)[1, 2]; real c = sd([1, 2, 3]);",
        &[
            -0.5 - 0.5 * log(8.0 * PI),
            log(9.0) - 3.0,
            log(3.0) - 3.0,
            log(9.0) - 3.0,
            -LN_2 - 0.25,
            log(0.16),
            9.0 * exp(-0.125),
            1.0,
        ],
    );
}

#[test]
fn small_print() {
    assert_computes(
        "real T = step(0); int beta = int_step(0); real gamma = 100. + +.5 + 1.0E3 .* 2;",
        &[1.0, 0.0, 2100.5],
    );
    assert_computes(
        "int n = 5; int passes = 0; for (i in 1:n) { n = 2; passes += 1; }",
        &[2.0, 2.0],
    );
}

#[test]
fn precision_suffices_for_a_tiny_jitter() {
    let program = model(
        "target += log(cholesky_decompose(rep_matrix(x, 2, 2) + 1e-10 * identity_matrix(2))[2, 2]);",
    );
    assert_close(&[density(&program, &[1.0, 0.0])], &[0.5 * log(2e-10)], 1e-6);
    let program =
        load("parameters { real x; } generated quantities { real a = exp(x); real b = log(x); }");
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    for expected in
        [[0.0, 1.0, -inf], [inf, inf, inf], [-inf, 0.0, nan], [nan, nan, nan], [-800.0, 0.0, nan]]
    {
        assert_close(&stored(&program, &expected[..1]), &expected, 0.0);
    }
}

#[test]
fn functions_overload_recurse_and_add_to_the_target() {
    let functions = "
        real twice(real a) { return 2 * a; }
        real twice(int a) { return 3 * a; }
        real power(real a, int n) { return n == 0 ? 1 : a * power(a, n - 1); }
        void bump_lp(real a) { target += a; }
        real part(array[] real slice, int from, int to, real a) { return a * sum(slice) * (to - from); }
        vector job(vector shared, vector own, data array[] real r, data array[] int i) { return i[1] * r[1] * (shared + own); }";
    for (statements, expected) in [
        ("target += twice(x) + twice(1);", 7.0),
        ("target += power(x, 5);", 32.0),
        ("bump_lp(x); bump_lp(target());", 4.0),
        ("target += reduce_sum(part, {1.0, 2, 3}, 1, x);", 24.0),
        ("target += map_rect(job, [x]', {[y]', [1]'}, {{1.0}, {2.0}}, {{1}, {5}});", 35.0),
    ] {
        assert_density(&load(&of_two(functions, statements)), &[2.0, 3.0], expected);
    }
}

#[test]
fn a_root_that_underflows_keeps_the_gradient_finite() {
    assert_eq!(gradient(&model("target += sqrt(exp(-x));"), &[800.0, 0.0]), [0.0; 3]);
}

#[test]
fn transformed_data_may_print() {
    let program = load(
        r#"transformed data { print("a = ", [1.5, 2]); } parameters { real x; } model { print(x); }"#,
    );
    assert_eq!(program.notices()[0], "the program printed: a = [1.5, 2]");
    assert!(program.notices()[1].starts_with("`print` shows only"));
}
