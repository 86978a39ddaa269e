//! The types of operators and of indexing.

use crate::ast::{BinaryOp, UnaryOp};
use crate::functions::elementwise_result;
use crate::{Base, Type};

/// The type of `left op right`, if Stan defines it.
pub(super) fn binary_type(op: BinaryOp, left: Type, right: Type) -> Option<Type> {
    use Base::{Matrix, RowVector, Vector};
    use BinaryOp::*;
    if left.is_scalar() && right.is_scalar() {
        return match op {
            Add | Subtract | Multiply | Divide | ElementMultiply | ElementDivide => {
                left.common(right)
            }
            Modulo | IntDivide => left.common(right).filter(|&ty| ty == Type::INT),
            Power | ElementPower => Some(Type::REAL),
            LeftDivide => None,
            _ => Some(Type::INT),
        };
    }
    match (op, left.base, right.base) {
        (Power | ElementPower, ..) => elementwise_result(Type::REAL, &[left, right]),
        _ if left.dims > 0 || right.dims > 0 => None,
        (Add | Subtract | ElementMultiply | ElementDivide, ..) => {
            elementwise_result(Type::REAL, &[left, right])
        }
        (Multiply | Divide, ..) if right.is_scalar() => Some(left),
        (Multiply | Divide, ..) if left.is_scalar() => Some(right),
        (Multiply, RowVector, Vector) => Some(Type::REAL),
        (Multiply, Vector, RowVector) => Some(Type::MATRIX),
        (Multiply | LeftDivide, Matrix, Vector | Matrix) => Some(right),
        (Multiply | Divide, RowVector | Matrix, Matrix) => Some(left),
        _ => None,
    }
}

/// What was probably meant by an operation that has no type.
pub(super) fn binary_hint(op: BinaryOp, left: Type, right: Type) -> &'static str {
    use BinaryOp::*;
    match op {
        Modulo | IntDivide => "it takes two ints; for reals there are `fmod` and `floor`",
        _ if left.dims > 0 || right.dims > 0 => {
            "arrays have no operators: use `to_vector` or `to_matrix`, or a loop"
        }
        Multiply => "multiply element by element with `.*`, or transpose with `'`",
        Divide => "divide element by element with `./`",
        LeftDivide => "it takes a matrix, and a vector or matrix",
        Add | Subtract | ElementMultiply | ElementDivide | Power | ElementPower => {
            "both sides must have one type, unless one is a scalar; `'` transposes"
        }
        _ => "it takes two scalars: use a loop",
    }
}

pub(super) fn unary_type(op: UnaryOp, operand: Type) -> Option<Type> {
    match (op, operand) {
        (UnaryOp::Minus | UnaryOp::Plus, _) | (UnaryOp::Transpose, Type::MATRIX) => Some(operand),
        (UnaryOp::Not, Type::INT | Type::REAL) => Some(Type::INT),
        (UnaryOp::Transpose, Type::VECTOR) => Some(Type::ROW_VECTOR),
        (UnaryOp::Transpose, Type::ROW_VECTOR) => Some(Type::VECTOR),
        _ => None,
    }
}

/// The type left by indices, each of which `keeps` its dimension or drops it.
pub(super) fn indexed_type(ty: Type, keeps: &[bool]) -> Option<Type> {
    if keeps.len() > ty.rank() {
        return None;
    }
    let (outer, inner) = keeps.split_at(keeps.len().min(ty.dims));
    let base = match (ty.base, inner) {
        (Base::Matrix, [false] | [false, true]) => Base::RowVector,
        (Base::Matrix, [true, false]) => Base::Vector,
        (_, [false] | [false, false]) => Base::Real,
        (base, _) => base,
    };
    Some(Type::new(base, ty.dims - outer.iter().filter(|&&keeps| !keeps).count()))
}
