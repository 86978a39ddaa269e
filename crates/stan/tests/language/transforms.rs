//! Constrained parameters: their values, their Jacobians, and the way back.

use libm::{exp, log};
use manychain_sampler::Target;
use nalgebra::DMatrix;

use crate::support::*;

/// Each declaration, its dimension, and columns that determine the rest.
const TYPES: [(&str, usize, &[usize]); 15] = [
    ("real<upper=2>", 1, &[0]),
    (
        "vector<lower=[0, negative_infinity(), -1]', upper=[positive_infinity(), 1, 4]'>[3]",
        3,
        &[0, 1, 2],
    ),
    ("matrix<lower=[[1, 2], [3, 4]]>[2, 2]", 4, &[0, 1, 2, 3]),
    ("row_vector<offset=[1, 2], multiplier=3>[2]", 2, &[0, 1]),
    ("ordered[3]", 3, &[0, 1, 2]),
    ("positive_ordered[3]", 3, &[0, 1, 2]),
    ("simplex[4]", 3, &[0, 1, 2]),
    ("array[2] simplex[3]", 4, &[0, 1, 2, 3]),
    ("column_stochastic_matrix[3, 2]", 4, &[0, 1, 3, 4]),
    ("row_stochastic_matrix[2, 4]", 6, &[0, 1, 2, 3, 4, 5]),
    ("cholesky_factor_corr[4]", 6, &[1, 2, 3, 6, 7, 11]),
    ("corr_matrix[4]", 6, &[1, 2, 3, 6, 7, 11]),
    ("cholesky_factor_cov[3, 2]", 5, &[0, 1, 2, 4, 5]),
    ("cholesky_factor_cov[2]", 3, &[0, 1, 3]),
    ("cov_matrix[3]", 6, &[0, 1, 2, 4, 5, 8]),
];

fn parameter(ty: &str) -> manychain_stan::Program {
    // The copy is tested against the constraint.
    load(&format!("parameters {{ {ty} p; }} transformed parameters {{ {ty} copy = p; }}"))
}

#[test]
fn each_jacobian_is_the_determinant_of_the_slopes() {
    for (ty, dimension, free) in TYPES {
        let (program, point) = (parameter(ty), uneven(dimension));
        assert_eq!(program.dimension(), dimension, "{ty}");
        let slopes = slopes(&point, |at| stored(&program, at));
        let determinant =
            DMatrix::from_fn(dimension, dimension, |i, j| slopes[i][free[j]]).determinant();
        assert_close(&[density(&program, &point)], &[log(determinant.abs())], 1e-7);
        assert_density(&program, &point, density(&program, &point));
    }
}

#[test]
fn sums_to_zero_are_isometries() {
    for (ty, dimension) in [("sum_to_zero_vector[4]", 3), ("sum_to_zero_matrix[3, 4]", 6)] {
        let (program, point) = (parameter(ty), uneven(dimension));
        let square = |values: &[f64]| values.iter().map(|x| x * x).sum::<f64>();
        assert_eq!((program.dimension(), density(&program, &point)), (dimension, 0.0));
        assert_close(&[square(&stored(&program, &point))], &[2.0 * square(&point)], 1e-14);
    }
}

#[test]
fn coordinates_are_stans() {
    // The second to fifth values that stanli 0.24 stores at the point (0.1, 0.2, ...).
    for (ty, expected) in [
        (
            "sum_to_zero_vector[5]",
            [0.186984239453, 0.0127459432929, -0.170364902035, -0.3577708764],
        ),
        (
            "sum_to_zero_matrix[3, 4]",
            [-0.159284635733, 0.218306930861, 0.00852035292624, 0.125245310429],
        ),
        ("simplex[5]", [0.234108777659, 0.196674007336, 0.163765696702, 0.13577929726]),
        ("corr_matrix[4]", [0.099667994625, 0.197375320225, 0.291312612452, 0.099667994625]),
        ("cov_matrix[3]", [0.221034183615, 0.44206836723, 0.221034183615, 1.86211880039]),
        ("cholesky_factor_corr[4]", [0.099667994625, 0.197375320225, 0.379948962255, 0.0]),
        ("cholesky_factor_cov[4, 2]", [0.2, 0.4, 0.6, 0.0]),
    ] {
        let program = parameter(ty);
        let point: Vec<_> = (1..=program.dimension()).map(|i| i as f64 / 10.0).collect();
        assert_close(&stored(&program, &point)[1..5], &expected, 1e-11);
    }
}

#[test]
fn a_simplex_is_the_softmax_of_helmerts_basis() {
    let odds = exp(2.0f64.sqrt());
    assert_close(
        &stored(&parameter("simplex[2]"), &[1.0])[..2],
        &[odds / (1.0 + odds), 1.0 / (1.0 + odds)],
        1e-14,
    );
}

#[test]
fn a_unit_vector_has_a_normal_length() {
    let program = parameter("unit_vector[2]");
    assert_density(&program, &[3.0, 4.0], -12.5);
    assert_eq!(stored(&program, &[3.0, 4.0])[..2], [0.6, 0.8]);
    assert_eq!(density(&program, &[0.0, 0.0]), REJECTED);
}

#[test]
fn bounds_and_multipliers_may_be_parameters() {
    let program = load("parameters { real a; real<lower=a, upper=3> b; }");
    assert_density(&program, &[1.0, 0.0], log(2.0 * 0.25));
    assert_eq!(density(&program, &[4.0, 0.0]), REJECTED);
    let program = load("parameters { real s; vector<offset=s, multiplier=s>[3] v; }");
    assert_density(&program, &[2.0, 1.0, 1.0, 1.0], 3.0 * log(2.0));
    assert_eq!(density(&program, &[-2.0, 1.0, 1.0, 1.0]), REJECTED);
    assert_refused("parameters { real<lower=1, upper=0> p; }", &["p has lower bound 1"]);
    assert_refused("parameters { simplex[0] p; }", &["p has size 0"]);
}

#[test]
fn a_jacobian_survives_rounding_onto_the_bound() {
    let program = load("parameters { real<lower=0, upper=1> p; }");
    assert_eq!(stored(&program, &[60.0]), [1.0]);
    assert_density(&program, &[60.0], -60.0);
}

#[test]
fn only_declared_parameters_and_jacobian_statements_add_a_jacobian() {
    assert_density(&model("exp(x) ~ exponential(1);"), &[1.0, 0.0], -exp(1.0));
    let program = load(
        "functions { real positive_jacobian(real u) { jacobian += u; return exp(u); } }
         parameters { real u; }
         transformed parameters { real<lower=0> a = positive_jacobian(u); real<lower=0> b = exp(u); }",
    );
    assert_density(&program, &[0.7], 0.7);
}

#[test]
fn elements_that_are_constant_by_construction_are_derived() {
    let columns = load("parameters { corr_matrix[2] R; cholesky_factor_corr[2] L; }").columns();
    let derived: Vec<_> =
        columns.into_iter().filter(|column| column.derived).map(|column| column.name).collect();
    assert_eq!(derived, ["R[1,1]", "R[2,2]", "L[1,1]", "L[1,2]"]);
}

fn assign(program: &manychain_stan::Program, values: &[(usize, f64)]) -> Result<Vec<f64>, String> {
    let mut point = vec![0.5; program.dimension()];
    manychain_sampler::Target::assign(program, &mut point, values)
        .map_err(|error| error.to_string())?;
    Ok(point)
}

#[test]
fn values_are_assigned_back_to_their_coordinates() {
    let others = [("sum_to_zero_vector[4]", 3), ("sum_to_zero_matrix[3, 4]", 6)];
    for (ty, dimension) in TYPES.map(|(ty, dimension, _)| (ty, dimension)).into_iter().chain(others)
    {
        let (program, point) = (load(&format!("parameters {{ {ty} p; }}")), uneven(dimension));
        let values: Vec<_> = stored(&program, &point).into_iter().enumerate().collect();
        assert_close(&assign(&program, &values).unwrap(), &point, 1e-12);
    }
}

#[test]
fn assignment_follows_bounds_and_names_what_it_cannot_do() {
    let program = load("parameters { real a; vector<lower=a>[2] b; simplex[2] s; }");
    assert_eq!(assign(&program, &[(2, 4.0), (0, 3.0)]).unwrap(), [3.0, 0.5, 0.0, 0.5]);
    assert_fails(assign(&program, &[(1, 0.0)]), &["b[1] is 0", "at least 0.5"]);
    assert_fails(assign(&program, &[(1, 0.5)]), &["b must start strictly inside"]);
    assert_fails(assign(&program, &[(3, 0.1)]), &["s has elements that constrain one another"]);
    assert_fails(assign(&program, &[(3, 0.1), (4, 0.1)]), &["s sums to 0.2"]);
}
