//! Sums, extremes and moments of containers.

use manychain_tape::Binary;

use super::{Body, real};
use crate::fault::{Fault, Result};
use crate::math::Math;
use crate::operators::as_int;
use crate::value::{Scalar, Value};

pub(super) fn named(name: &str) -> Option<Body> {
    Some(match name {
        "sum" => |math, a| {
            let terms = elements(math, &a[0])?;
            like(&a[0], math.sum(terms))
        },
        "prod" => |math, a| {
            let factors = elements(math, &a[0])?;
            like(&a[0], math.reduce(Binary::Mul, factors, 1.0))
        },
        "min" => |math, a| extreme(math, a, Binary::Fmin, f64::INFINITY),
        "max" => |math, a| extreme(math, a, Binary::Fmax, f64::NEG_INFINITY),
        "log_sum_exp" => |math, a| match a {
            [x, y] => math.map(a, false, |math, at| {
                Ok(math.binary(Binary::LogSumExp, x.broadcast(at), y.broadcast(at)))
            }),
            _ => {
                let terms = elements(math, &a[0])?;
                real(math.log_sum_exp(terms))
            }
        },
        "mean" => |math, a| real(mean(math, &a[0])?),
        "variance" => |math, a| real(variance(math, &a[0])?),
        "sd" => |math, a| {
            let variance = variance(math, &a[0])?;
            real(math.sqrt(variance))
        },
        "dot_product" | "dot_self" => |math, a| {
            let (left, right) = (&a[0], &a[a.len() - 1]);
            right.expect_shape(left.dims())?;
            let left = elements(math, left)?;
            real(math.dot(left, right.elements()))
        },
        "cumulative_sum" => |math, a| {
            let mut total = Scalar::ZERO;
            math.map(a, a[0].is_int(), |math, at| {
                total = math.add(total, a[0].broadcast(at));
                Ok(like(&a[0], total)?.single())
            })
        },
        _ => return None,
    })
}

/// The elements, charged as work.
fn elements<'a>(math: &mut Math, value: &'a Value) -> Result<&'a [Scalar]> {
    math.spend_in_bulk(value.elements().len())?;
    Ok(value.elements())
}

/// An `int` if the container holds ints.
fn like(container: &Value, result: Scalar) -> Result<Value> {
    if container.is_int() && result.known().is_some_and(|exact| as_int(exact).is_none()) {
        let fault = Fault::fatal(format!("the result, {result}, does not fit in an int"));
        return Err(fault.with_hint("convert the ints to reals first, with `to_vector`"));
    }
    Ok(Value::scalar(container.ty().base, result))
}

fn extreme(math: &mut Math, arguments: &[Value], op: Binary, empty: f64) -> Result<Value> {
    let is_int = arguments.iter().all(Value::is_int);
    let result = match arguments {
        [x, y] => math.binary(op, x.single(), y.single()),
        _ => {
            let values = elements(math, &arguments[0])?;
            if is_int {
                expect_some(values)?;
            }
            math.reduce(op, values, empty)
        }
    };
    Ok(if is_int { Value::Int(result) } else { Value::Real(result) })
}

fn expect_some(values: &[Scalar]) -> Result<()> {
    if values.is_empty() { Err(Fault::fatal(" is empty").unnamed()) } else { Ok(()) }
}

fn mean(math: &mut Math, value: &Value) -> Result<Scalar> {
    let values = elements(math, value)?;
    expect_some(values)?;
    let sum = math.sum(values);
    Ok(math.div(sum, values.len()))
}

/// Divides by one less than the count. A single value has variance 0.
fn variance(math: &mut Math, value: &Value) -> Result<Scalar> {
    let mean = mean(math, value)?;
    if value.elements().len() == 1 {
        return Ok(Scalar::ZERO);
    }
    let deviations: Vec<_> = value.elements().iter().map(|&x| math.sub(x, mean)).collect();
    let squares = math.dot(&deviations, &deviations);
    Ok(math.div(squares, deviations.len() - 1))
}
