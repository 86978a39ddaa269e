//! The library functions that are not written in Stan. The type checker has vetted each call.

mod checks;
mod composites;
mod order;
mod reductions;
mod shapes;

use manychain_stan_syntax::{Base, Type};
use manychain_tape::{Binary, Custom, Unary};

use crate::fault::Result;
use crate::math::Math;
use crate::math::matrix::Matrix;
use crate::math::random;
use crate::math::special;
use crate::value::{Scalar, Value};

type Body = fn(&mut Math, &[Value]) -> Result<Value>;

/// How an intrinsic is computed. All but the last kind are mapped over containers.
#[derive(Clone, Copy)]
pub(crate) enum Intrinsic {
    Unary(Unary),
    Binary(Binary),
    Custom(&'static Custom),
    General(Body),
}

impl Intrinsic {
    pub fn named(name: &str) -> Option<Self> {
        let tables = [
            scalars,
            matrices,
            checks::named,
            composites::named,
            order::named,
            reductions::named,
            shapes::named,
        ];
        if let Some(body) = tables.iter().find_map(|table| table(name)) {
            return Some(Self::General(body));
        }
        let name_on_tape = match name {
            "lmultiply" => "multiply_log",
            _ => name.trim_end_matches('_'),
        };
        (name_on_tape.parse().ok().map(Self::Unary))
            .or_else(|| name_on_tape.parse().ok().map(Self::Binary))
            .or_else(|| special::named(name).map(Self::Custom))
    }

    #[inline]
    pub fn call(self, math: &mut Math, arguments: &[Value]) -> Result<Value> {
        let argument = |index: usize, at| arguments[index].broadcast(at);
        match self {
            Self::Unary(op) => {
                let is_test = matches!(op, Unary::IsNan | Unary::IsInf);
                let is_int = is_test || (op == Unary::Abs && arguments[0].is_int());
                math.map(arguments, is_int, |math, at| Ok(math.unary(op, argument(0, at))))
            }
            Self::Binary(op) => math.map(arguments, false, |math, at| {
                Ok(math.binary(op, argument(0, at), argument(1, at)))
            }),
            Self::Custom(function) => math.map(arguments, false, |math, at| {
                let values: Vec<_> = arguments.iter().map(|value| value.broadcast(at)).collect();
                Ok(math.custom(function, &values))
            }),
            Self::General(body) => body(math, arguments),
        }
    }
}

fn real(value: impl Into<Scalar>) -> Result<Value> {
    Ok(Value::Real(value.into()))
}

fn scalars(name: &str) -> Option<Body> {
    Some(match name {
        "positive_infinity" => |_, _| real(f64::INFINITY),
        "negative_infinity" => |_, _| real(f64::NEG_INFINITY),
        "not_a_number" => |_, _| real(f64::NAN),
        "to_int" => |math, a| math.map(a, true, |math, at| to_int(math, a[0].broadcast(at))),
        "std_uniform_rng__" => |math, _| real(math.uniform()),
        "std_normal_rng" => |math, _| real(math.standard_normal()),
        "std_gamma_rng__" => |math, a| real(seeded(math, &random::GAMMA, a)),
        "von_mises_rng__" => |math, a| real(seeded(math, &random::VON_MISES, a)),
        "binomial_rng__" => |math, a| Ok(Value::Int(seeded(math, &random::BINOMIAL, a))),
        "poisson_rng__" => |math, a| {
            let rate = a[0].single();
            let fits = math.less(rate, random::MAX_RATE);
            math.require(fits, || format!("a Poisson rate is {rate}, but must be less than 2^30"))?;
            Ok(Value::Int(seeded(math, &random::POISSON, a)))
        },
        _ => return None,
    })
}

fn to_int(math: &mut Math, x: Scalar) -> Result<Scalar> {
    let whole = math.unary(Unary::Trunc, x);
    let size = math.abs(whole);
    let fits = math.at_most(size, f64::from(i32::MAX));
    math.require(fits, || format!("{x} does not fit in an int"))?;
    Ok(math.add(whole, 0.0))
}

fn seeded(math: &mut Math, function: &'static Custom, parameters: &[Value]) -> Scalar {
    let mut arguments = vec![math.uniform()];
    arguments.extend(parameters.iter().map(Value::single));
    math.custom(function, &arguments)
}

fn matrices(name: &str) -> Option<Body> {
    Some(match name {
        "cholesky_decompose" => |math, a| math.cholesky(&a[0]),
        "mdivide_left_tri_low" => |math, a| {
            let lower = Matrix::square(&a[0])?;
            let (right, base) = right_side(a);
            Ok(math.solve_lower(&lower, &right)?.into_value(base))
        },
        "mdivide_left" | "inverse" => |math, a| {
            let matrix = Matrix::square(&a[0])?;
            let (right, base) = right_side(a);
            Ok(math.solve(&matrix, &right)?.into_value(base))
        },
        "determinant" => |math, a| {
            let factors = math.determinant_factors(Matrix::square(&a[0])?)?;
            real(math.reduce(Binary::Mul, &factors, 1.0))
        },
        "log_determinant" => |math, a| {
            let mut factors = math.determinant_factors(Matrix::square(&a[0])?)?;
            factors.pop();
            for factor in &mut factors {
                let size = math.abs(*factor);
                *factor = math.log(size);
            }
            real(math.sum(&factors))
        },
        "eigenvalues_sym" => |math, a| Ok(Value::list(Type::VECTOR, math.eigen(&a[0])?.0)),
        "eigenvectors_sym" => |math, a| {
            math.chose_signs = true;
            Ok(math.eigen(&a[0])?.1.into_value(Base::Matrix))
        },
        _ => return None,
    })
}

/// The second argument of a solve and its type, or else the identity.
fn right_side(arguments: &[Value]) -> (Matrix, Base) {
    match arguments {
        [_, right] => (Matrix::of(right), right.ty().base),
        _ => (Matrix::identity(arguments[0].dims()[0]), Base::Matrix),
    }
}
