//! Stan's operators, whose meaning depends on their operands' types.

use manychain_stan_syntax::ast::{BinaryOp, UnaryOp};
use manychain_stan_syntax::{Base, Type};
use manychain_tape::{Binary, Unary};

use crate::fault::{Fault, Result};
use crate::math::Math;
use crate::math::matrix::Matrix;
use crate::math::special::FMOD;
use crate::value::{Scalar, Value};

impl Math {
    /// Applies `function` at each position of the arguments. Scalars repeat, and containers must
    /// agree in shape. The result holds ints if `is_int`.
    pub fn map(
        &mut self,
        arguments: &[Value],
        is_int: bool,
        mut function: impl FnMut(&mut Self, usize) -> Result<Scalar>,
    ) -> Result<Value> {
        let Some((ty, dims)) = common_shape(arguments, is_int)? else {
            let value = function(self, 0)?;
            return Ok(if is_int { Value::Int(value) } else { Value::Real(value) });
        };
        let count = dims.iter().product();
        self.spend(count / 2)?;
        let mut elements = Vec::with_capacity(count);
        for at in 0..count {
            elements.push(function(self, at)?);
        }
        Ok(Value::new(ty, dims, elements))
    }

    pub fn unary_operator(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        Ok(match op {
            UnaryOp::Plus => value,
            UnaryOp::Not => Value::Int(self.not(value.single())),
            UnaryOp::Transpose => {
                self.spend_in_bulk(value.elements().len())?;
                transpose(value)
            }
            UnaryOp::Minus if value.is_int() => {
                return self.operator(BinaryOp::Subtract, Value::Int(Scalar::ZERO), value);
            }
            UnaryOp::Minus => {
                let value = [value];
                self.map(&value, false, |math, at| Ok(math.neg(value[0].broadcast(at))))?
            }
        })
    }

    #[inline]
    pub fn operator(&mut self, op: BinaryOp, left: Value, right: Value) -> Result<Value> {
        match (&left, &right) {
            (&Value::Int(x), &Value::Int(y)) if !is_power(op) => {
                self.int_operator(op, x, y).map(Value::Int)
            }
            (&(Value::Int(x) | Value::Real(x)), &(Value::Int(y) | Value::Real(y))) => {
                let result = self.real_operator(op, x, y);
                Ok(if is_test(op) { Value::Int(result) } else { Value::Real(result) })
            }
            _ => self.container_operator(op, left, right),
        }
    }

    fn container_operator(&mut self, op: BinaryOp, left: Value, right: Value) -> Result<Value> {
        let both = !left.is_scalar() && !right.is_scalar() && left.ty().dims == 0;
        match op {
            BinaryOp::Multiply if both => {
                let base = match (left.ty().base, right.ty().base) {
                    (Base::RowVector, Base::Vector) => Base::Real,
                    (Base::RowVector, _) => Base::RowVector,
                    (_, Base::Vector) => Base::Vector,
                    _ => Base::Matrix,
                };
                Ok(self.product(&left, &right)?.into_value(base))
            }
            BinaryOp::LeftDivide => {
                let solution = self.solve(&Matrix::square(&left)?, &Matrix::of(&right))?;
                Ok(solution.into_value(right.ty().base))
            }
            BinaryOp::Divide if both => {
                let divisor = Matrix::square(&right)?.transposed();
                let solution = self.solve(&divisor, &Matrix::of(&left).transposed())?;
                Ok(solution.transposed().into_value(left.ty().base))
            }
            _ => {
                let is_int = left.is_int() && right.is_int() && !is_power(op);
                let operands = [left, right];
                self.map(&operands, is_int, |math, at| {
                    let (x, y) = (operands[0].broadcast(at), operands[1].broadcast(at));
                    if is_int {
                        math.int_operator(op, x, y)
                    } else {
                        Ok(math.real_operator(op, x, y))
                    }
                })
            }
        }
    }

    #[inline]
    fn real_operator(&mut self, op: BinaryOp, x: Scalar, y: Scalar) -> Scalar {
        use BinaryOp::*;
        match op {
            Or => self.or(x, y),
            And => self.and(x, y),
            Equal => self.equal(x, y),
            NotEqual => self.binary(Binary::NotEqual, x, y),
            Less => self.less(x, y),
            LessOrEqual => self.at_most(x, y),
            Greater => self.less(y, x),
            GreaterOrEqual => self.at_most(y, x),
            Add => self.add(x, y),
            Subtract => self.sub(x, y),
            Multiply | ElementMultiply => self.mul(x, y),
            Divide | ElementDivide | IntDivide => self.div(x, y),
            LeftDivide => self.div(y, x),
            Power | ElementPower => self.binary(Binary::Pow, x, y),
            Modulo => self.custom(&FMOD, &[x, y]),
        }
    }

    /// Division truncates toward zero. A quotient of 32-bit ints never rounds onto a whole number.
    #[inline]
    fn int_operator(&mut self, op: BinaryOp, x: Scalar, y: Scalar) -> Result<Scalar> {
        use BinaryOp::*;
        let divides = matches!(op, Divide | ElementDivide | IntDivide);
        let mut left = x;
        if divides && x.known().and(y.known()).is_none() {
            // Lanes may multiply by a reciprocal, which can fall just short of a whole quotient.
            let sign = self.unary(Unary::Sign, x);
            let half = self.mul(sign, 0.5);
            left = self.add(x, half);
        }
        let mut result = self.real_operator(op, left, y);
        if op == Modulo {
            result = self.within(result, |math| {
                let ((low, high), most) = (math.range(x)?, y.known()?.abs() - 1.0);
                (most >= 0.0).then(|| (low.clamp(-most, 0.0), high.clamp(0.0, most)))
            });
        }
        if divides || op == Modulo {
            self.require(y, || format!("the int {x} is divided by zero"))?;
            result = self.unary(Unary::Trunc, result);
        }
        match result {
            Scalar::Known(exact) => {
                as_int(exact).map(Scalar::Known).ok_or_else(|| overflow(op, x, y))
            }
            varying => Ok(varying),
        }
    }
}

/// A whole number that fits 32 bits, with no negative zero.
#[inline]
pub(crate) fn as_int(value: f64) -> Option<f64> {
    let int = f64::from(value as i32);
    (int == value).then_some(int)
}

#[cold]
fn overflow(op: BinaryOp, x: Scalar, y: Scalar) -> Fault {
    let hint = if [x, y].contains(&f64::from(i32::MIN).into()) {
        "an int holds -2147483648 until it is given a value"
    } else {
        "make one operand real, as in `1.0 * n`"
    };
    Fault::fatal(format!("{x} {op} {y} does not fit in an int")).with_hint(hint)
}

fn is_power(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Power | BinaryOp::ElementPower)
}

fn is_test(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Or | And | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}

/// The type and extents of an elementwise result, or none if all arguments are scalars.
pub(crate) fn common_shape(
    arguments: &[Value],
    is_int: bool,
) -> Result<Option<(Type, Vec<usize>)>> {
    let containers = || arguments.iter().filter(|argument| !argument.is_scalar());
    // A vector goes with an array of ints, and gives a vector.
    let Some(model) = containers().min_by_key(|value| value.is_int()) else { return Ok(None) };
    containers().try_for_each(|value| value.expect_shape(model.dims()))?;
    let ty = model.ty().promoted();
    let ty = if is_int && ty.base == Base::Real { Type::new(Base::Int, ty.dims) } else { ty };
    Ok(Some((ty, model.dims().to_vec())))
}

pub(crate) fn transpose(value: Value) -> Value {
    match value.ty().base {
        Base::Vector => value.retyped(Type::ROW_VECTOR),
        Base::RowVector => value.retyped(Type::VECTOR),
        _ => Matrix::of(&value).transposed().into_value(Base::Matrix),
    }
}
