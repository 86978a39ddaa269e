//! What a function's name says about it.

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
