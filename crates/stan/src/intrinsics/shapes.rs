//! Functions that measure, repeat, cut and join containers.

use manychain_stan_syntax::{Base, Type};

use super::Body;
use crate::fault::{Fault, Result};
use crate::index::Pick;
use crate::limits::{check_elements, element_count};
use crate::math::Math;
use crate::math::matrix::{Matrix, extents};
use crate::operators::transpose;
use crate::value::{Scalar, Value};

pub(super) fn named(name: &str) -> Option<Body> {
    Some(match name {
        "size" => {
            |_, a| int(if a[0].ty().dims > 0 { a[0].dims()[0] } else { a[0].elements().len() })
        }
        "num_elements" => |_, a| int(a[0].elements().len()),
        "rows" => |_, a| int(extents(&a[0]).0),
        "cols" => |_, a| int(extents(&a[0]).1),
        "dims" => |_, a| {
            let mut dims = a[0].dims().to_vec();
            // Stan counts a vector as a matrix of one column.
            match a[0].ty().base {
                Base::Vector => dims.push(1),
                Base::RowVector => dims.insert(dims.len() - 1, 1),
                _ => {}
            }
            Ok(Value::list(Type::new(Base::Int, 1), dims.into_iter().map(Scalar::from).collect()))
        },
        "rep_array" => {
            |_, a| repeat(Type::new(a[0].ty().base, a[0].ty().dims + a.len() - 1), &a[0], &a[1..])
        }
        "rep_vector" => |_, a| repeat(Type::VECTOR, &a[0], &a[1..]),
        "rep_row_vector" => |_, a| repeat(Type::ROW_VECTOR, &a[0], &a[1..]),
        "rep_matrix" => |_, a| {
            let rows = repeat(Type::MATRIX, &a[0], &a[1..])?;
            Ok(if a[0].ty() == Type::VECTOR { transpose(rows) } else { rows })
        },
        "to_vector" => |_, a| Ok(Value::list(Type::VECTOR, flattened(&a[0]))),
        "to_row_vector" => |_, a| Ok(Value::list(Type::ROW_VECTOR, flattened(&a[0]))),
        "to_array_1d" => |_, a| {
            let base = if a[0].is_int() { Base::Int } else { Base::Real };
            Ok(Value::list(Type::new(base, 1), flattened(&a[0])))
        },
        "to_array_2d" => |_, a| Ok(a[0].clone().retyped(Type::new(Base::Real, 2))),
        "to_matrix" => |_, a| to_matrix(a),
        "transpose" => |_, a| Ok(transpose(a[0].clone())),
        "append_array" => |_, a| append_array(&a[0], &a[1]),
        "append_row" => |_, a| append_row(&a[0], &a[1], "columns"),
        "append_col" => |_, a| {
            let [left, right] = [&a[0], &a[1]]
                .map(|part| if part.is_scalar() { part.clone() } else { transpose(part.clone()) });
            append_row(&left, &right, "rows").map(transpose)
        },
        "head" => |math, a| segment(math, &a[0], 1, &a[1]),
        "tail" => {
            |math, a| segment(math, &a[0], a[0].dims()[0] as i64 - a[1].size()? as i64 + 1, &a[1])
        }
        "segment" => |math, a| segment(math, &a[0], a[1].fixed("the start of a segment")?, &a[2]),
        "reverse" => |math, a| {
            let backwards = (1..=a[0].dims()[0]).rev().map(Scalar::from).collect();
            math.read(&a[0], &[Pick::Many(Value::list(Type::new(Base::Int, 1), backwards))])
        },
        _ => return None,
    })
}

fn int(count: usize) -> Result<Value> {
    Ok(Value::Int(count.into()))
}

fn repeat(ty: Type, value: &Value, counts: &[Value]) -> Result<Value> {
    let mut dims = counts.iter().map(Value::size).collect::<Result<Vec<_>>>()?;
    let copies = element_count(&dims)?;
    dims.extend(value.dims());
    element_count(&dims)?;
    Ok(Value::new(ty, dims, value.elements().repeat(copies)))
}

/// A matrix column by column, and an array with its last index fastest.
fn flattened(value: &Value) -> Vec<Scalar> {
    match value.ty() {
        Type::MATRIX => Matrix::of(value).transposed().cells,
        _ => value.elements().to_vec(),
    }
}

fn to_matrix(arguments: &[Value]) -> Result<Value> {
    let [value, rows, cols, order @ ..] = arguments else {
        return Ok(Matrix::of(&arguments[0]).into_value(Base::Matrix));
    };
    let (rows, cols, cells) = (rows.size()?, cols.size()?, flattened(value));
    if rows * cols != cells.len() {
        let count = cells.len();
        return Err(Fault::fatal(format!("{count} values cannot fill a {rows} x {cols} matrix")));
    }
    let matrix = match order {
        [by_column] if by_column.fixed("the order of a matrix")? == 0 => {
            Matrix { rows, cols, cells }
        }
        _ => Matrix { rows: cols, cols: rows, cells }.transposed(),
    };
    Ok(matrix.into_value(Base::Matrix))
}

fn joined(first: &Value, second: &Value) -> Result<Vec<Scalar>> {
    check_elements(first.elements().len() + second.elements().len())?;
    Ok([first.elements(), second.elements()].concat())
}

fn append_array(first: &Value, second: &Value) -> Result<Value> {
    let count = first.dims()[0] + second.dims()[0];
    let mut dims = if first.dims()[0] == 0 { second.dims() } else { first.dims() }.to_vec();
    dims[0] = second.dims()[0];
    second.expect_shape(&dims)?;
    dims[0] = count;
    let ty = if first.is_int() { second.ty() } else { first.ty() };
    Ok(Value::new(ty, dims, joined(first, second)?))
}

/// `across` is what the user calls the extent that must agree.
fn append_row(top: &Value, bottom: &Value, across: &str) -> Result<Value> {
    let ((top_rows, cols), (bottom_rows, bottom_cols)) = (extents(top), extents(bottom));
    if cols != bottom_cols {
        return Err(Fault::fatal(format!("the parts have {cols} and {bottom_cols} {across}")));
    }
    let is_column = |part: &Value| part.is_scalar() || part.ty() == Type::VECTOR;
    let base = if is_column(top) && is_column(bottom) { Base::Vector } else { Base::Matrix };
    Ok(Matrix { rows: top_rows + bottom_rows, cols, cells: joined(top, bottom)? }.into_value(base))
}

fn segment(math: &mut Math, value: &Value, from: i64, count: &Value) -> Result<Value> {
    math.read(value, &[Pick::Range(from, Some(from + count.size()? as i64 - 1))])
}
