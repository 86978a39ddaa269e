//! Discrete parameters, against the same programs with those values as data.

use manychain_kernel::Lanes;
use manychain_sampler::Target;
use manychain_stan::Program;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

const DATA: &str = "vector[4] d = [0.5, 1.5, 2, 4]'; array[4] int n = {3, 0, 2, 1};
    matrix[3, 3] P = [[0.2, 0.3, 0.5], [0.6, 0, 0.4], [0.1, 0.1, 0.8]];";

/// Every value of three labels from 1 to 3.
fn labels() -> impl Iterator<Item = [f64; 3]> {
    (0..27).map(|code| [code % 3, code / 3 % 3, code / 9].map(|label| f64::from(label + 1)))
}

fn rows(program: &Program, group: usize, point: &[f64]) -> Vec<f64> {
    let mut rows = Lanes::zeros(program.independent_groups()[group].len(), 1);
    program.conditional_log_densities(group, &Lanes::from_points(&[point]), &mut rows).unwrap();
    rows.lane(0).collect()
}

fn or_rejected(value: f64) -> f64 {
    if value.is_nan() { REJECTED } else { value }
}

/// From a possible `point`, sets whole groups to each value. A member's row must move as the
/// density does when that member moves alone.
#[track_caller]
fn assert_conditionals(program: &Program, point: &[f64]) {
    let groups = program.independent_groups();
    let mut members = groups.concat();
    members.sort_unstable();
    assert_eq!(members, Vec::from_iter(program.dimension()..point.len()));
    for (group, members) in groups.iter().enumerate() {
        let before = rows(program, group, point);
        for value in program.discrete()[members[0] - program.dimension()].clone().map(f64::from) {
            let moved = |members: &[usize]| {
                let mut moved = point.to_vec();
                members.iter().for_each(|&member| moved[member] = value);
                moved
            };
            let after = rows(program, group, &moved(members));
            for (at, &member) in members.iter().enumerate() {
                let change = density(program, &moved(&[member])) - density(program, point);
                assert_close(&[or_rejected(after[at] - before[at])], &[or_rejected(change)], 1e-9);
            }
        }
    }
}

/// `model` may use the reals `x` and the labels `z`. `as_data` is the same with no term dropped.
#[track_caller]
fn assert_as_data(model: &str, as_data: &str) {
    let program = load(&format!(
        "transformed data {{ {DATA} }}
         parameters {{ array[3] int<lower=1, upper=3> z; vector[3] x; }} model {{ {model} }}"
    ));
    let (x, mut possible) = ([0.3, 0.7, 1.9], 0);
    for z in labels() {
        let point = [x, z].concat();
        let fixed = format!(
            "transformed data {{ {DATA} array[3] int z = {{ {}, {}, {} }}; }}
             parameters {{ vector[3] x; }} model {{ {as_data} }}",
            z[0], z[1], z[2]
        );
        let expected = try_load(&fixed, "{}").map_or(vec![REJECTED], |fixed| gradient(&fixed, &x));
        if expected[0].is_finite() {
            assert_close(&gradient(&program, &point), &expected, 1e-10);
            assert_close(&[density(&program, &point)], &expected[..1], 1e-10);
            assert_conditionals(&program, &point);
            possible += 1;
        } else {
            assert_eq!(or_rejected(density(&program, &point)), REJECTED, "{model} at {z:?}");
        }
    }
    assert!(possible > 0, "{model}");
}

#[test]
fn labels_serve_in_arithmetic_conditions_indices_slices_and_loops() {
    for model in [
        "target += x[1] * z[1] - square(z[2] - x[2]) + (z[3] * 49) %/% 49 + (z[1] - 9) % z[2];",
        "target += (1 - 2 * z[1]) %/% 3 + x[z[2] % 2 + 1] + d[abs(z[3] - 2) + 1] + x[max(z)];",
        "if (z[1] == 2 || z[2] > z[3]) target += x[1]; else if (z[1] == 1) reject(\"no\");",
        "target += x[z[z[1]]] * d[n[z[2]] + 1] + log(P[z[1], z[3]]);",
        "target += dot_product(x[z], d[2:4]) + sum(P[z, 2:3] * x[1:2]) + (P[1:2, z] * x)[2];",
        "target += (P[z, z] * x)' * d[1:3] + sum(P[z[1], z] .* x');",
        "vector[3] v = x; v[z[1]] = 5; v[z[2]] += x[3]; target += -dot_self(v);",
        "for (t in z[1]:z[2] + 1) target += d[t] * x[z[3]];",
        "for (t in 1:z[1]) { if (t == z[2]) continue; if (t > z[3]) break; target += x[t]; }",
        "real s = 0; for (t in 1:3) if (z[t] > 1) s += x[t] * z[t]; target += s / x[1];",
        "target += normal_lpdf(d[1:z[1]] | x[1], 1) + normal_lpdf(d[z[1] + 1:4] | x[2], 2);",
        "target += normal_lpdf(d[z[1]:z[2]] | rep_vector(x[1], max(0, z[2] - z[1] + 1)), 1);",
        "real s = sum(head(x, z[1])); vector[4] v = d; int k = z[2] + 1;
         v[k:] = rep_vector(s, 5 - k); target += dot_self(v);",
        "if (z[1]) target += z[2] ? x[1] : x[4]; else reject(\"never\");",
        "int k = z[1]; while (k < 4 && k != z[2]) { target += x[k]; k += 1; }",
        "for (i in 1:z[1]) for (j in i:z[2]) target += x[i] * sum(d[j:z[3]]);",
        "if (z[1] < 3) target += sum(x[2:z[1] + 1]);",
        "if (z[1] > 1) target += normal_lpdf(d[2:3] | x[z[2:3]], 1); target += 0.5 * target();",
        "target += -0.5 * dot_self(d[1:3] - x[z]) / x[3] + lgamma(sum(z));",
    ] {
        assert_as_data(model, model);
    }
}

#[test]
fn every_discrete_distribution_takes_labels_and_tilde_keeps_every_term() {
    for statement in [
        "z[1] - 1 | bernoulli(x[1])",
        "z[1] - 1 | bernoulli(0.2)",
        "z[1] - 2 | bernoulli_logit(x[z[2]])",
        "z[1] | binomial(z[2] + 1, x[1])",
        "2 | binomial(z[2], 0.4)",
        "z[1] - 1 | binomial_logit(z[2], x[1])",
        "z[1] | beta_binomial(z[2] + 1, x[1], 2)",
        "z[1] - 1 | hypergeometric(z[2], z[3], 3)",
        "z[1] | discrete_range(z[2], z[3] + 1)",
        "z | poisson(2.5)",
        "z[1] - 1 | poisson_log(x[1])",
        "z[1] - 1 | neg_binomial(x[1], z[2])",
        "z | neg_binomial_2(x[1], x[3])",
        "n | neg_binomial_2_log(x[z[1]], z[2])",
        "z[1] - 1 | beta_neg_binomial(x[1], 2, x[2])",
        "z | yule_simon(x[1])",
        "z[2] | categorical(P[z[1]]')",
        "z | categorical_logit(x)",
        "z[1] | ordered_logistic(x[3], x[1:2])",
        "z[1] | ordered_probit(x[3], x[1:2])",
        "z | multinomial(softmax(x))",
        "z | multinomial_logit(x)",
        "z | dirichlet_multinomial(x)",
        "z | poisson_log_glm(P, 0.5, x)",
        "d[1] | normal(0, d[z[1]])",
        "d[2] | gamma(z[1], z[2])",
    ] {
        let (outcome, call) = statement.split_once(" | ").unwrap();
        let (name, arguments) = call.split_once('(').unwrap();
        let suffix = if outcome.starts_with('d') { "lpdf" } else { "lpmf" };
        let as_data = format!("target += {name}_{suffix}({outcome} | {arguments};");
        assert_as_data(&format!("{outcome} ~ {call};"), &as_data);
    }
    assert_as_data(
        "z[1] ~ beta_binomial(5, x[1], 2) T[, z[2]];",
        "if (z[1] > z[2]) reject(\"cut\");
         target += beta_binomial_lpmf(z[1] | 5, x[1], 2) - beta_binomial_lcdf(z[2] | 5, x[1], 2);",
    );
}

fn labelled(count: usize, model: &str) -> Program {
    load(&format!(
        "transformed data {{ int N = {count}; vector[N] y = linspaced_vector(N, -2, 2); }}
         parameters {{ vector[2] mu; array[N] int<lower=1, upper=2> z; }} model {{ {model} }}"
    ))
}

#[test]
fn labels_that_share_no_term_are_one_group_and_a_sweep_is_linear_in_them() {
    for (model, groups) in [
        ("z ~ categorical(softmax(mu)); y ~ normal(mu[z], 1);", 1),
        ("target += -0.5 * dot_self(y - mu[z]) / exp(mu[1]);", 1),
        ("if (mu[1] > 0) y ~ normal(mu[z], 1);", 1),
        ("real s = 0; for (n in 1:N) if (z[n] == 1) s += y[n] * mu[1]; target += s;", 1),
        ("for (n in 1:N) if (z[n] + mu[1] > 9) fatal_error(\"far\"); y ~ normal(mu[z], 1);", 1),
        ("for (n in 2:N) z[n] ~ categorical_logit(z[n - 1] * mu); y ~ normal(mu[z], 1);", 2),
        ("if (z[1] == 1) y[2:] ~ normal(mu[z[2:]], 1);", 2),
    ] {
        let [small, large] = [300, 1200].map(|count| labelled(count, model));
        assert_eq!(large.independent_groups().len(), groups, "{model}");
        let growth = large.sweep_operations() as f64 / small.sweep_operations() as f64;
        assert!((3.5..4.1).contains(&growth), "{model} grows {growth} times");
        let labels = uneven(300).into_iter().map(|u| if u > 0.0 { 1.0 } else { 2.0 });
        assert_conditionals(&small, &Vec::from_iter([0.4, -1.0].into_iter().chain(labels)));
    }
}

#[test]
fn labels_that_all_meet_in_one_term_move_one_at_a_time() {
    for count in [20, 300] {
        let program = labelled(count, "sum(z[2:]) ~ poisson(exp(mu[1])); y ~ normal(mu[z], 1);");
        assert!(program.independent_groups().len() >= count - 1);
        assert_conditionals(&program, &vec![1.0; count + 2]);
    }
}

#[test]
fn regressions_on_labels_survive_the_algebra() {
    for likelihood in [
        "target += normal_lpdf(y | X * (x .* to_vector(z)), x[z[1]]);",
        "target += poisson_log_lpmf(k | X * x[z] + 0.1 * z[2]);",
        "target += neg_binomial_2_log_lpmf(k | X * x[z], z[1]);",
    ] {
        let model = format!(
            "matrix[60, 3] X; vector[60] y; array[60] int k;
             for (i in 1:60) {{ X[i] = [1, sin(i), cos(3 * i)]; y[i] = sin(7 * i); k[i] = i % 5; }}
             {likelihood}"
        );
        assert_as_data(&model, &model);
    }
}

const MIXED: &str = "parameters {
      int<lower=-1, upper=4> k; simplex[3] s; array[2, 2] int<lower=0, upper=1> z;
      corr_matrix[3] R; matrix[2, 2] m; real<lower=k> above;
    }
    transformed parameters { int twice = 2 * k; }
    generated quantities { real drawn = uniform_rng(k, k + 1); real r = normal_rng(0, k); }";

#[test]
fn discrete_coordinates_come_last_and_are_named_stored_and_set() {
    let program = load(MIXED);
    assert_eq!(program.discrete(), [-1..=4, 0..=1, 0..=1, 0..=1, 0..=1]);
    assert_eq!(
        program.coordinate_names().join(" "),
        "s[1] s[2] R[2,1] R[3,1] R[3,2] m[1,1] m[2,1] m[1,2] m[2,2] above \
         k z[1,1] z[1,2] z[2,1] z[2,2]"
    );
    let columns = program.columns();
    let at = |name: &str| columns.iter().position(|column| column.name == name).unwrap();
    let kind = |name| (columns[at(name)].integer, columns[at(name)].derived);
    assert_eq!([kind("z[2,1]"), kind("twice")], [(true, false), (true, true)]);

    let mut point = vec![0.0; 15];
    let given = [(at("k"), 3.0), (at("z[2,1]"), 1.0), (at("above"), 4.0)];
    program.assign(&mut point, &given).unwrap();
    assert_eq!(point[9..], [0.0, 3.0, 0.0, 0.0, 1.0, 0.0]);
    let values = stored(&program, &point);
    assert_eq!(given.map(|(column, _)| (column, values[column])), given);
    assert_eq!((values[at("twice")], values[at("drawn")].floor()), (6.0, 3.0));

    for (k, complaint) in [(1.5, "is an int"), (5.0, "at most 4")] {
        let assigned = program.assign(&mut point.clone(), &[(at("k"), k)]);
        assert_fails(assigned.map_err(|error| error.to_string()), &["k", complaint]);
        point[10] = k;
        assert_eq!(density(&program, &point), REJECTED);
    }
    point[10] = -1.0;
    assert!(stored(&program, &point)[at("r")].is_nan());
}

#[test]
fn what_cannot_be_run_is_refused_with_the_reason() {
    let refused = |parameters: &str, model: &str, phrases: &[&str]| {
        assert_refused(&format!("parameters {{ {parameters} }} model {{ {model} }}"), phrases);
    };
    refused("int<lower=0> k;", "", &["`k` needs both bounds"]);
    refused("int<lower=1, upper=3> n; int<lower=0, upper=n> k;", "", &["k is", "must be data"]);
    refused("int<lower=2, upper=1> k;", "", &["k has bounds 2 and 1"]);
    refused("int<lower=1, upper=3> k;", "vector[k] v;", &["a size"]);
    refused("int<lower=1, upper=9999> k;", "target += rep_vector(1, k);", &["2000 combinations"]);
    refused("int<lower=1, upper=9999999> k;", "for (i in 1:k) target += 1;", &["a loop bound"]);
}

#[test]
fn a_label_past_the_end_of_what_it_indexes_stops_the_sweep() {
    let program = load(
        "parameters { vector[2] x; array[9] int<lower=1, upper=3> z; } model { target += x[z]; }",
    );
    let (points, mut rows) = (Lanes::from_points(&[[3.0; 11]]), Lanes::zeros(9, 1));
    let swept = program.conditional_log_densities(0, &points, &mut rows);
    assert_fails(swept.map_err(|error| error.to_string()), &["outside its range, 1 to 2"]);
}

/// An expression from 1 to 3.
fn label() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&["z[1]", "z[2]", "z[3]", "k", "2"][..]).prop_map(String::from);
    leaf.prop_recursive(2, 4, 2, |inner| {
        let forms = &["(4 - A)", "z[A]", "min(A, B)", "((A + B) % 3 + 1)", "((A + B) %/% 2)"][..];
        (prop::sample::select(forms), inner.clone(), inner)
            .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    })
}

/// Capitals stand for labels and statements, and `@` for the name of a new variable.
fn statement() -> impl Strategy<Value = String> {
    let simple = &[
        "target += x[A] * B;",
        "s += d[A] * x[B];",
        "s *= x[A];",
        "k = A;",
        "v[A] += x[B];",
        "target += normal_lpdf(v[A:B] | s, 2);",
    ][..];
    let leaf = (prop::sample::select(simple), label(), label())
        .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b));
    leaf.prop_recursive(3, 8, 2, |inner| {
        let forms = &[
            "{ S T }",
            "if (A < B) { S } else { T }",
            "if (A - 1 && d[B] > 1) { S }",
            "{ int @_ = B; for (@ in A:@_) { S if (@ == z[2]) break; T } }",
        ][..];
        (prop::sample::select(forms), [label(), label()], [inner.clone(), inner], any::<u32>())
            .prop_map(|(form, [a, b], [s, t], name)| {
                let form = form.replace('@', &format!("i{name}"));
                form.replace('A', &a).replace('B', &b).replace('S', &s).replace('T', &t)
            })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_programs_agree_with_their_labels_as_data(body in [statement(), statement()]) {
        let model = format!(
            "real s = 0.5; int k = 1; vector[3] v = x; {} target += s - dot_self(v) * k;",
            body.concat()
        );
        assert_as_data(&model, &model);
    }
}
