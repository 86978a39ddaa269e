//! Generated quantities, in lanes and one draw at a time.

use manychain_sampler::Target;
use manychain_stan::Program;

use crate::support::*;

fn generating(statements: &str) -> Program {
    load(&format!("parameters {{ real x; }} generated quantities {{ {statements} }}"))
}

/// A loop whose end depends on the draw, after which the block is interpreted.
const LEAVE_LANES: &str = "{ real left = abs(x); while (left > 1) left /= 2; }";

#[test]
fn columns_are_named_and_typed_as_in_stan() {
    let program = load(
        "parameters { real x; } transformed parameters { vector[2] t = [x, x]'; { real hidden = 1; } }
         generated quantities { array[1, 2] int n = {{1, 2}}; vector[0] none; }",
    );
    let columns: Vec<_> =
        program.columns().into_iter().map(|c| (c.name, c.integer, c.derived)).collect();
    let expected = [
        ("x", false, false),
        ("t[1]", false, true),
        ("t[2]", false, true),
        ("n[1,1]", true, true),
        ("n[1,2]", true, true),
    ];
    assert_eq!(columns, expected.map(|(name, integer, derived)| (name.into(), integer, derived)));
}

#[test]
fn loops_sizes_and_decompositions_may_depend_on_the_draw() {
    let program = generating(
        "real before = 2 * x; int n = 0; while (n < x) n += 1;
         real total = sum(rep_vector(before, n)); before += 1;
         real least = eigenvalues_sym([[x, 1], [1, x]])[1];",
    );
    let values = record(&program, &[&[2.5], &[0.5]], 0).unwrap();
    assert_close(&values.lane(0).collect::<Vec<_>>(), &[2.5, 6.0, 3.0, 15.0, 1.5], 1e-14);
    assert_close(&values.lane(1).collect::<Vec<_>>(), &[0.5, 2.0, 1.0, 1.0, -0.5], 1e-14);
}

#[test]
fn a_rejection_blanks_one_draws_reals_and_is_an_error_for_ints() {
    for first in ["", LEAVE_LANES] {
        for statement in ["real b = normal_rng(0, x);", "real<lower=0> b = x;"] {
            let program = generating(&format!("real a = 1; {first} {statement}"));
            let values = record(&program, &[&[-1.0], &[1.0]], 0).unwrap();
            assert_close(&values.lane(0).collect::<Vec<_>>(), &[-1.0, f64::NAN, f64::NAN], 0.0);
            assert!(values.lane(1).all(f64::is_finite));
        }
        let program = generating(&format!("{first} int n = poisson_rng(x);"));
        assert_fails(
            record(&program, &[&[-1.0]], 0),
            &["model.stan:1", "the int `n` cannot be NaN"],
        );
    }
}

#[test]
fn a_bad_index_stops_the_run_only_if_it_is_reached() {
    let program = generating("real a = 0; if (x > 1) a = [1, 2][3];");
    assert_eq!(stored(&program, &[0.0]), [0.0, 0.0]);
    assert_fails(record(&program, &[&[2.0]], 0), &["has no index 3"]);
    assert_refused(
        "parameters { real x; } generated quantities { real a = [1, 2][3]; }",
        &["has no index 3"],
    );
}

#[test]
fn variates_depend_on_the_chain_and_the_step_alone() {
    let program = generating(&format!(
        "real a = normal_rng(0, 1); real b = gamma_rng(2, 1); {LEAVE_LANES} real c = normal_rng(0, 1);"
    ));
    let lane = |points: &[&[f64]], step, lane| {
        record(&program, points, step).unwrap().lane(lane).skip(1).collect::<Vec<_>>()
    };
    let alone = lane(&[&[0.0]], 7, 0);
    assert_eq!(alone, lane(&[&[0.0][..]; 40], 7, 0));
    for other in [lane(&[&[0.0]], 8, 0), lane(&[&[0.0], &[0.0]], 7, 1)] {
        assert!(alone.iter().zip(other).all(|(&a, b)| a != b));
    }
}

#[test]
fn variates_have_their_moments_on_both_sides_of_each_switch_of_method() {
    // Each call, with its mean and variance.
    let cases = [
        ("std_normal_rng() + std_normal_rng()", 0.0, 2.0),
        ("uniform_rng(0, 1)", 0.5, 1.0 / 12.0),
        ("gamma_rng(0.3, 1)", 0.3, 0.3),
        ("gamma_rng(7, 1)", 7.0, 7.0),
        ("poisson_rng(3)", 3.0, 3.0),
        ("poisson_rng(30)", 30.0, 30.0),
        ("poisson_rng(1e6)", 1e6, 1e6),
        ("binomial_rng(10, 0.8)", 8.0, 1.6),
        ("binomial_rng(101, 0.4)", 40.4, 24.24),
        ("binomial_rng(1000000, 0.9)", 9e5, 9e4),
        // I1(2) / I0(2), and (1 + I2(2) / I0(2)) / 2 less its square.
        ("cos(von_mises_rng(0, 2))", 0.697_774_657_964, 0.164_223_197_721),
    ];
    const DRAWS: usize = 20_000;
    for first in ["", LEAVE_LANES] {
        let calls: Vec<_> = cases.iter().map(|case| case.0).collect();
        let program =
            generating(&format!("{first} row_vector[{}] v = [{}];", calls.len(), calls.join(", ")));
        let values = record(&program, &vec![&[0.0][..]; DRAWS], 0).unwrap();
        for (row, (call, mean, variance)) in (1..).zip(cases) {
            let deviations: Vec<_> = values.row(row).iter().map(|x| x - mean).collect();
            let excesses: Vec<_> = deviations.iter().map(|x| x * x - variance).collect();
            for errors in [deviations, excesses] {
                // Right code fails one of these 44 tests for about 1 seed in 3,000.
                let z =
                    errors.iter().sum::<f64>() / errors.iter().map(|x| x * x).sum::<f64>().sqrt();
                assert!(z.abs() < 4.5, "{call} is {z:.1} standard errors off");
            }
        }
    }
}
