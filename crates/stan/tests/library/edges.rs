//! The edges of supports and of parameters' ranges.

use crate::distributions::{central_rows, is_int, scalar_call};
use crate::harness::{Case, Outcome, Variable, assert_all, evaluate, load, near};

const INFINITY: f64 = f64::INFINITY;

/// `expression` with `x` as data and then as a parameter.
fn with_x(expression: &str, x: f64) -> [Outcome<Case>; 2] {
    [false, true].map(|is_parameter| {
        let x = Variable { declaration: "real x".into(), literal: format!("{x:?}"), is_parameter };
        Case::new("", &[x], expression)
    })
}

#[test]
fn a_zero_times_an_infinite_log_is_zero_and_leaves_a_finite_gradient() {
    let cases = [
        ("beta_lpdf(0 | 1, x) + beta_lpdf(1 | x, 1)", 1.0, 0.0),
        ("weibull_lpdf(0 | 1, x) + exponential_lpdf(0 | x)", 1.0, 0.0),
        ("bernoulli_lpmf(1 | x) + binomial_lpmf(3 | 3, x)", 1.0, 0.0),
        ("bernoulli_lpmf(0 | x) + binomial_lpmf(0 | 3, x) + poisson_lpmf(0 | x)", 0.0, 0.0),
        ("poisson_log_lpmf(0 | negative_infinity()) + x", 0.0, 0.0),
        ("dirichlet_lpdf([0, 1]' | [1, x]')", 1.0, 0.0),
        ("multinomial_lpmf({0, 2} | [x, 1 - x]')", 0.0, 0.0),
        ("log_mix(1, x, negative_infinity()) + log_mix(0, 5, x)", 2.0, 4.0),
        ("student_t_cdf(0 | 3, x, 1) + skew_normal_cdf(0 | x, 1, 0)", 0.0, 1.0),
        ("von_mises_lpdf(1 | 0, x) + log(2 * pi())", 0.0, 0.0),
        ("ordered_logistic_lpmf(2 | x, [0, 1]') - log(e() - 1)", 800.0, -800.0),
        ("ordered_probit_lpmf(2 | x, [0, 9]') - std_normal_lcdf(x)", -50.0, 0.0),
        ("hmm_marginal(rep_matrix(x, 2, 3), identity_matrix(2), [1, 0]')", -900.0, -2700.0),
    ];
    assert_all(cases.into_iter().flat_map(|(expression, x, expected)| {
        with_x(expression, x).map(|case| {
            let (_, gradient) = case?.has_value(expected)?.value_and_gradient();
            let is_finite = gradient.iter().all(|slope| slope.is_finite());
            is_finite.then_some(()).ok_or(format!("{expression} has the gradient {gradient:?}"))
        })
    }));
}

#[test]
fn outside_its_support_a_mixture_component_has_no_weight() {
    let components = [
        "uniform_lpdf(3 | 0, x)",
        "lognormal_lpdf(0 | x, x)",
        "inv_gamma_lpdf(-1 | x, x)",
        "weibull_lpdf(-1 | x, x)",
        "pareto_lpdf(1 | x, x)",
        "beta_binomial_lpmf(4 | 3, x, x)",
        "binomial_lpmf(1 | 3, 0) + x",
        "discrete_range_lpmf(0 | 1, 3) + x",
    ];
    assert_all(components.into_iter().flat_map(|component| {
        let mixture = format!("log_sum_exp({component}, x)");
        with_x(&mixture, 2.0).map(|case| case?.has_value(2.0)?.has_slope())
    }));
}

/// Truncation asks for the tails at the ends of the support, which may be infinite.
#[test]
fn tails_are_zero_and_one_at_the_ends_whatever_the_parameters() {
    let mut outcomes = Vec::new();
    for row in central_rows().into_iter().filter(|row| row.functions().len() > 1) {
        let (low, high) = match row.name {
            "von_mises" => ("-3.141592653589793", "3.141592653589793"),
            "pareto_type_2" => continue, // Its lower end is a parameter.
            "beta" | "beta_proportion" => ("0.0", "1.0"),
            "bernoulli" | "binomial" | "beta_binomial" | "discrete_range" => ("-3", "12"),
            _ if is_int(row.arguments[0]) => ("-1", "-1"),
            "uniform" | "cauchy" | "logistic" | "gumbel" | "student_t" => ("-1e999", "1e999"),
            "lognormal" => ("0.0", "1e999"),
            name if name.ends_with("normal") || name.ends_with("_exponential") => {
                ("-1e999", "1e999")
            }
            _ => ("0.0", "1e999"),
        };
        for end in [low, high] {
            let arguments = [&[end], &row.arguments[1..]].concat();
            let [below, above] = if end == low { [-INFINITY, 0.0] } else { [0.0, -INFINITY] };
            for (suffix, expected) in [("lcdf", below), ("lccdf", above), ("cdf", libm::exp(below))]
            {
                let case = scalar_call(&format!("{}_{suffix}", row.name), &arguments, 1);
                outcomes.push(case.and_then(|case| match case.has_value(expected)? {
                    case if expected.is_finite() => case.has_slope(),
                    _ => Ok(()),
                }));
            }
        }
    }
    assert_all(outcomes);
}

#[test]
fn a_bad_parameter_rejects_the_draw_and_as_data_stops_the_load() {
    // For each distribution, the places among its parameters of those that may be negative.
    let unbounded = |name: &str| match name {
        "skew_normal" => &[1, 3][..],
        "student_t" => &[2],
        "uniform" | "lognormal" | "cauchy" | "logistic" | "gumbel" | "von_mises" => &[1],
        "pareto_type_2" | "normal" | "exp_mod_normal" | "discrete_range" => &[1],
        "binomial_logit" => &[2],
        _ if name.ends_with("_exponential")
            || name.ends_with("_log")
            || name.ends_with("_logit") =>
        {
            &[1]
        }
        _ => &[],
    };
    let mut outcomes = Vec::new();
    for row in central_rows() {
        for place in (1..row.arguments.len()).filter(|i| !unbounded(row.name).contains(i)) {
            let mut arguments = row.arguments.clone();
            arguments[place] = if is_int(arguments[place]) { "-9" } else { "-9.5" };
            for (function, _) in row.functions() {
                let call = format!("{function}({} | {})", arguments[0], arguments[1..].join(", "));
                let loaded = load(&format!("transformed data {{ real x = {call}; }}"), "{}");
                let is_named = loaded.err().is_some_and(|error| error.contains("is -9"));
                outcomes.push(is_named.then_some(()).ok_or(format!("{call} is not refused")));
                // A NaN would be passed over by fmax, as -inf would; a rejection is not.
                let guarded = format!("fmax(0, {})", call.replace("-9.5", "x"));
                if !is_int(arguments[place]) {
                    let [_, case] = with_x(&guarded, -9.5);
                    outcomes.push(case.and_then(|case| case.has_value(-INFINITY).map(drop)));
                }
            }
        }
    }
    assert_all(outcomes);
}

#[test]
fn transforms_by_hand_equal_declared_ones() {
    let pairs = [
        ("lower=b", "lower_bound_jacobian(u, b)"),
        ("upper=b", "upper_bound_jacobian(u, b)"),
        ("lower=b, upper=3", "lower_upper_bound_jacobian(u, b, 3)"),
        ("lower=b", "lower_upper_bound_jacobian(u, b, positive_infinity())"),
        ("upper=b", "lower_upper_bound_jacobian(u, negative_infinity(), b)"),
        ("offset=1, multiplier=b", "offset_multiplier_jacobian(u, 1, b)"),
    ];
    assert_all(pairs.map(|(constraint, transform)| {
        let at_point = |blocks: String| {
            let text = format!("parameters {{ real b; {blocks} }} model {{ x ~ normal(2, 1); }}");
            load(&text, "{}").map(|program| evaluate(&program, &[vec![0.7, -0.4, 1.1]]))
        };
        let declared = at_point(format!("vector<{constraint}>[2] x;"))?;
        let by_hand = at_point(format!(
            "vector[2] u; }} transformed parameters {{ vector[2] x = {transform};"
        ))?;
        let mut both = by_hand.0.iter().chain(&by_hand.1).zip(declared.0.iter().chain(&declared.1));
        both.try_for_each(|(&found, &expected)| near(transform, found, expected, 1e-13))
    }));
}
