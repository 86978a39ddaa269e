//! Scalar functions that are built from the graph's operations with care for rounding.

use std::f64::consts::{LN_2, TAU};

use manychain_tape::Unary;

use super::Body;
use crate::fault::Result;
use crate::math::Math;
use crate::value::{Scalar, Value};

pub(super) fn named(name: &str) -> Option<Body> {
    Some(match name {
        "log1m_exp" => {
            |math, a| math.map(a, false, |math, at| Ok(log1m_exp(math, a[0].broadcast(at))))
        }
        "log_diff_exp" => |math, a| pairwise(math, a, log_diff_exp),
        "lbeta" => |math, a| pairwise(math, a, lbeta),
        "neg_binomial_kernel__" => |math, a| {
            super::real(negative_binomial(math, a[0].single(), a[1].single(), a[2].single()))
        },
        _ => return None,
    })
}

fn pairwise(
    math: &mut Math,
    arguments: &[Value],
    function: fn(&mut Math, Scalar, Scalar) -> Scalar,
) -> Result<Value> {
    math.map(arguments, false, |math, at| {
        Ok(function(math, arguments[0].broadcast(at), arguments[1].broadcast(at)))
    })
}

/// ln(1 - e^x), in the form that is accurate on each side of -ln 2 (Mächler, 2012).
fn log1m_exp(math: &mut Math, x: Scalar) -> Scalar {
    let [near, far] = [(Unary::Expm1, Unary::Log), (Unary::Exp, Unary::Log1p)].map(|(exp, log)| {
        let power = math.unary(exp, x);
        let negated = math.neg(power);
        math.unary(log, negated)
    });
    let is_near = math.less(-LN_2, x);
    math.select(is_near, near, far)
}

/// ln(e^x - e^y).
fn log_diff_exp(math: &mut Math, x: Scalar, y: Scalar) -> Scalar {
    let gap = math.sub(y, x);
    let share = log1m_exp(math, gap);
    let (difference, takes_nothing) = (math.add(x, share), math.equal(y, f64::NEG_INFINITY));
    math.select(takes_nothing, x, difference)
}

/// ln B(a, b), by Stirling's formula with its error, so that a large argument does not cancel.
fn lbeta(math: &mut Math, a: Scalar, b: Scalar) -> Scalar {
    if a == Scalar::ZERO || b == Scalar::ZERO {
        return f64::INFINITY.into();
    }
    let sum = math.add(a, b);
    let [(a_power, a_share, a_error), (b_power, b_share, b_error)] =
        [(a, b), (b, a)].map(|(x, other)| {
            let ratio = math.div(other, x);
            (math.sub(0.5, x), math.unary(Unary::Log1p, ratio), math.unary(Unary::StirlingError, x))
        });
    let (log, error) = (math.log(sum), math.unary(Unary::StirlingError, sum));
    let [one, minus_one, minus_half, constant] =
        [1.0, -1.0, -0.5, 0.5 * libm::log(TAU)].map(Scalar::from);
    math.dot(
        &[a_power, b_power, one, one, minus_one, minus_half, one],
        &[a_share, b_share, a_error, b_error, error, log, constant],
    )
}

/// The log probability of a negative binomial count of mean e^eta and precision `phi`, plus ln count!.
fn negative_binomial(math: &mut Math, count: Scalar, eta: Scalar, phi: Scalar) -> Scalar {
    if let (Scalar::Known(count), None) = (count, eta.known().and(phi.known())) {
        let (eta, phi) = (math.node(eta), math.node(phi));
        return Scalar::Varying(math.graph.negative_binomial_log(count, eta, phi));
    }
    // Gamma(n + phi) / Gamma(phi) = n! / ((n + phi) B(n + 1, phi)).
    let (log_phi, next, total) = (math.log(phi), math.add(count, 1.0), math.add(count, phi));
    let log_odds = math.sub(eta, log_phi);
    let (softplus, log_factorial) =
        (math.unary(Unary::Log1pExp, log_odds), math.unary(Unary::Lgamma, next));
    let (log_total, log_beta) = (math.log(total), lbeta(math, next, phi));
    let gains = math.dot(&[count, Scalar::ONE], &[log_odds, log_factorial]);
    let losses = math.dot(&[total, Scalar::ONE, Scalar::ONE], &[softplus, log_total, log_beta]);
    math.sub(gains, losses)
}
