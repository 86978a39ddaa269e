//! The checks that the library makes of its arguments.

use manychain_stan_syntax::ast::Structure;

use super::Body;
use crate::fault::{Fault, Result};
use crate::math::matrix::Matrix;
use crate::math::{Limit, Math};
use crate::value::{Scalar, Value};

const ZERO: &Value = &Value::Real(Scalar::ZERO);
const ONE: &Value = &Value::Real(Scalar::ONE);

macro_rules! checks {
    ($name:expr, |$math:ident, $a:ident| $($key:literal => $check:expr,)*) => {
        match $name {
            $($key => Some(|$math, $a| $check.map(|_| Value::NOTHING)),)*
            _ => None,
        }
    };
}

pub(super) fn named(name: &str) -> Option<Body> {
    checks!(name, |math, a|
        "not_nan__" => math.require_data(&a[0], |x| !x.is_nan(), "a number"),
        "finite__" => finite(math, &a[0]),
        "positive__" => math.require_bound(&a[0], Limit::Above, ZERO),
        "positive_finite__" =>
            finite(math, &a[0]).and_then(|()| math.require_bound(&a[0], Limit::Above, ZERO)),
        "nonnegative__" => math.require_bound(&a[0], Limit::AtLeast, ZERO),
        "probability__" => bounded(math, &a[0], ZERO, ONE),
        "bounded__" => bounded(math, &a[0], &a[1], &a[2]),
        "at_least__" => math.require_bound(&a[0], Limit::AtLeast, &a[1]),
        "greater__" => math.require_bound(&a[0], Limit::Above, &a[1]),
        "simplex__" => math.require_structure(Structure::Simplex, &a[0]),
        "ordered__" => math.require_structure(Structure::Ordered, &a[0]),
        "cov_matrix__" => math.require_structure(Structure::CovMatrix, &a[0]),
        "corr_matrix__" => math.require_structure(Structure::CorrMatrix, &a[0]),
        "cholesky_factor__" => math.require_structure(Structure::CholeskyFactorCov, &a[0]),
        "symmetric__" => Matrix::square(&a[0]).and_then(|matrix| math.require_symmetric(&matrix)),
        "square__" => math.spend_in_bulk(a[0].elements().len()).and_then(|()| Matrix::square(&a[0])),
        "same_size__" => math.spend(1).and_then(|()| same_size(&a[0], &a[1])),
    )
}

fn finite(math: &mut Math, value: &Value) -> Result<()> {
    math.require_data(value, f64::is_finite, "finite")
}

fn bounded(math: &mut Math, value: &Value, low: &Value, high: &Value) -> Result<()> {
    math.require_bound(value, Limit::AtLeast, low)?;
    math.require_bound(value, Limit::AtMost, high)
}

fn same_size(first: &Value, second: &Value) -> Result<()> {
    match (first.fixed("a size")?, second.fixed("a size")?) {
        (first, second) if first == second => Ok(()),
        (first, second) => Err(Fault::fatal(format!("the sizes differ: {first} and {second}"))),
    }
}
