//! What a function's name says about it.

use crate::ast::{BinaryOp, Structure, UnaryOp};
use crate::library;

/// Whether the first argument is followed by `|`.
pub(crate) fn takes_bar(name: &str) -> bool {
    ["_lpdf", "_lpmf", "_lupdf", "_lupmf", "_cdf", "_lcdf", "_lccdf"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
}

/// Whether the first argument is the name of a function.
pub(crate) fn takes_function(name: &str) -> bool {
    matches!(name, "reduce_sum" | "reduce_sum_static" | "map_rect")
}

/// The kind of solver that `name` is, if it is one of Stan's. None of them is run.
pub(crate) fn solver(name: &str) -> Option<&'static str> {
    let stem = name.strip_suffix("_tol").unwrap_or(name);
    Some(match stem {
        "ode_rk45"
        | "ode_bdf"
        | "ode_adams"
        | "ode_ckrk"
        | "ode_adjoint_tol_ctl"
        | "integrate_ode"
        | "integrate_ode_rk45"
        | "integrate_ode_bdf"
        | "integrate_ode_adams" => "ODE solvers",
        "dae" => "differential-algebraic equation solvers",
        "algebra_solver" | "algebra_solver_newton" | "solve_newton" | "solve_powell" => {
            "algebraic solvers"
        }
        _ if name.starts_with("integrate_1d") => "numerical integration",
        _ if name.starts_with("laplace_marginal") || name.starts_with("laplace_latent") => {
            "embedded Laplace approximations"
        }
        _ => return None,
    })
}

/// The infix operator that Stan also calls `name`.
pub(crate) fn infix(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "add" => BinaryOp::Add,
        "subtract" => BinaryOp::Subtract,
        "multiply" => BinaryOp::Multiply,
        "divide" => BinaryOp::Divide,
        "modulus" => BinaryOp::Modulo,
        "elt_multiply" => BinaryOp::ElementMultiply,
        "elt_divide" => BinaryOp::ElementDivide,
        "logical_and" => BinaryOp::And,
        "logical_or" => BinaryOp::Or,
        "logical_eq" => BinaryOp::Equal,
        "logical_neq" => BinaryOp::NotEqual,
        "logical_lt" => BinaryOp::Less,
        "logical_lte" => BinaryOp::LessOrEqual,
        "logical_gt" => BinaryOp::Greater,
        "logical_gte" => BinaryOp::GreaterOrEqual,
        _ => return None,
    })
}

/// The prefix operator that Stan also calls `name`.
pub(crate) fn prefix(name: &str) -> Option<UnaryOp> {
    match name {
        "minus" => Some(UnaryOp::Minus),
        "plus" => Some(UnaryOp::Plus),
        "logical_negation" => Some(UnaryOp::Not),
        _ => None,
    }
}

/// `_lpdf` for `_lupdf`, and `_lpmf` for `_lupmf`.
pub(crate) fn normalised(name: &str) -> String {
    match name.rsplit_once('_') {
        Some((stem, "lupdf")) => format!("{stem}_lpdf"),
        Some((stem, "lupmf")) => format!("{stem}_lpmf"),
        _ => name.to_owned(),
    }
}

/// The distribution of which `name` is the density.
pub(crate) fn distribution(name: &str) -> Option<&str> {
    name.strip_suffix("_lpdf").or_else(|| name.strip_suffix("_lpmf"))
}

/// Stan's functions of complex numbers or tuples, and the rest that the library lacks.
const COMPLEX: &str = "to_complex get_real get_imag arg norm conj proj polar fft inv_fft fft2 \
    inv_fft2 eigenvalues eigenvectors complex_schur_decompose_t complex_schur_decompose_u";
const TUPLES: &str =
    "qr qr_thin svd eigendecompose eigendecompose_sym complex_schur_decompose csr_extract";
const LACKING: &str = "wiener_lcdf_unnorm wiener_lccdf_unnorm lkj_cov_lpdf \
    hypergeometric_1F0 hypergeometric_2F1 hypergeometric_3F2 hypergeometric_pFq inv_inc_beta \
    std_normal_log_qf svd_U svd_V singular_values generalized_inverse";

/// How to name `name` in a refusal, if it is a function of Stan's that is not in the library.
pub(crate) fn unsupported(name: &str) -> Option<String> {
    let is_in = |list: &str| list.split(' ').any(|listed| listed == name);
    let is_transform = ["_constrain", "_unconstrain", "_jacobian"].iter().any(|suffix| {
        let stem = name.strip_suffix(suffix).unwrap_or_default();
        stem.parse::<Structure>().is_ok()
            || matches!(stem, "sum_to_zero" | "stochastic_row" | "stochastic_column")
    });
    if is_in(COMPLEX) {
        Some(format!("complex numbers (`{name}`)"))
    } else if is_in(TUPLES) {
        Some(format!("tuples (`{name}` returns one)"))
    } else {
        (is_in(LACKING) || is_transform).then(|| format!("the function `{name}`"))
    }
}

/// What to write for `name`, if Stan has removed it.
pub(crate) fn replacement(name: &str) -> Option<String> {
    let fixed = match name {
        "increment_log_prob" => "target += ...;",
        "get_lp" => "target()",
        "if_else" => "condition ? a : b",
        "fabs" => "abs(x)",
        "multiply_log" => "lmultiply(x, y)",
        "binomial_coefficient_log" => "lchoose(n, k)",
        "cov_exp_quad" => "gp_exp_quad_cov(...)",
        _ => {
            let renamed = [
                ("_cdf_log", "_lcdf"),
                ("_ccdf_log", "_lccdf"),
                ("_log", "_lpdf"),
                ("_log", "_lpmf"),
            ];
            return renamed.iter().find_map(|(old, new)| {
                let current = format!("{}{new}", name.strip_suffix(old)?);
                (!library(&current).is_empty()).then(|| format!("{current}(y | ...)"))
            });
        }
    };
    Some(fixed.to_owned())
}
