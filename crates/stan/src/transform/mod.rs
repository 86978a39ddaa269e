//! From unconstrained coordinates to declared parameters, as in Stan 2.37 and later (Reference Manual,
//! "Constraint Transforms").
//!
//! Coordinates run through an array with its last index fastest, and through a matrix column by
//! column. Jacobians are computed from the coordinates, since a value can round onto its bound.

mod inverse;
mod structured;

use manychain_stan_syntax::ast::{Constraint, Declaration, Structure};
use manychain_stan_syntax::{Base, Type};
use manychain_tape::Unary;

use crate::fault::Result;
use crate::math::Math;
use crate::value::{Scalar, Value};

/// A constraint whose bounds have been evaluated. Each is a scalar or has the variable's shape.
pub(crate) enum Transform {
    Identity,
    Bounds { lower: Value, upper: Value },
    Affine { offset: Value, multiplier: Value },
    Structured(Structure),
}

pub(crate) const NO_LOWER: Scalar = Scalar::Known(f64::NEG_INFINITY);
pub(crate) const NO_UPPER: Scalar = Scalar::Known(f64::INFINITY);

impl Transform {
    /// A transform with the coordinates of the declared one, for which nothing need be evaluated.
    pub fn unbounded(declaration: &Declaration) -> Self {
        match declaration.constraint {
            Constraint::Structured(structure) => Self::Structured(structure),
            _ => Self::Identity,
        }
    }

    /// The same constraint with other values for its bounds.
    pub fn map(&self, mut replace: impl FnMut(&Value) -> Value) -> Self {
        match self {
            Self::Identity => Self::Identity,
            Self::Bounds { lower, upper } => {
                Self::Bounds { lower: replace(lower), upper: replace(upper) }
            }
            Self::Affine { offset, multiplier } => {
                Self::Affine { offset: replace(offset), multiplier: replace(multiplier) }
            }
            &Self::Structured(structure) => Self::Structured(structure),
        }
    }

    /// The bounds of the element at offset `at`, which are infinite where none is declared.
    pub fn bounds(&self, at: usize) -> (Scalar, Scalar) {
        match self {
            Self::Bounds { lower, upper } => (lower.broadcast(at), upper.broadcast(at)),
            _ => (NO_LOWER, NO_UPPER),
        }
    }

    /// For each coordinate, the offset of the element that it is named after.
    pub fn offsets(&self, ty: Type, dims: &[usize]) -> Vec<usize> {
        let (array, element) = dims.split_at(ty.dims);
        let places = match (self, element) {
            (&Self::Structured(structure), _) => structured::places(structure, element),
            (_, []) => vec![(0, 0)],
            _ => structured::by_column(structured::extents(element)),
        };
        let (length, cols) = (element.iter().product::<usize>(), element.get(1).map_or(1, |&n| n));
        let part = |at: usize| places.iter().map(move |(row, col)| at * length + row * cols + col);
        (0..array.iter().product()).flat_map(part).collect()
    }

    /// How many coordinates a variable of this type and these extents takes.
    pub fn coordinates(&self, ty: Type, dims: &[usize]) -> Result<usize> {
        let (array, element) = dims.split_at(ty.dims);
        let each = match *self {
            Self::Structured(structure) => structured::coordinates(structure, element)?,
            _ => element.iter().product(),
        };
        Ok(each * array.iter().product::<usize>())
    }

    /// The variable at `coordinates`. The terms of the log Jacobian are added to `jacobian`.
    pub fn constrain(
        &self,
        math: &mut Math,
        (ty, dims): (Type, &[usize]),
        coordinates: &[Scalar],
        jacobian: &mut Vec<Scalar>,
    ) -> Result<Value> {
        let mut elements = Vec::with_capacity(dims.iter().product());
        if let Self::Structured(structure) = *self {
            let (array, element) = dims.split_at(ty.dims);
            let each = structured::coordinates(structure, element)?;
            for at in 0..array.iter().product() {
                let coordinates = &coordinates[at * each..][..each];
                elements.extend(structured::constrain(
                    math,
                    structure,
                    element,
                    coordinates,
                    jacobian,
                )?);
                math.spend(each)?;
            }
        } else {
            for at in 0..coordinates.len() {
                let coordinate = coordinates[coordinate_of(ty, dims, at)];
                elements.push(self.constrain_one(math, coordinate, at, jacobian)?);
            }
        }
        Ok(Value::new(ty, dims.to_vec(), elements))
    }

    fn constrain_one(
        &self,
        math: &mut Math,
        u: Scalar,
        at: usize,
        jacobian: &mut Vec<Scalar>,
    ) -> Result<Scalar> {
        match self {
            Self::Bounds { lower, upper } => {
                bounded(math, u, lower.broadcast(at), upper.broadcast(at), jacobian)
            }
            Self::Affine { offset, multiplier } => {
                let multiplier = multiplier.broadcast(at);
                let is_positive = math.less(0.0, multiplier);
                math.expect(is_positive, || {
                    format!(" has multiplier {multiplier}, which must be positive")
                })?;
                jacobian.push(math.log(multiplier));
                let scaled = math.mul(multiplier, u);
                Ok(math.add(offset.broadcast(at), scaled))
            }
            Self::Identity | Self::Structured(_) => Ok(u),
        }
    }
}

/// An infinite bound is no bound.
pub(crate) fn bounded(
    math: &mut Math,
    u: Scalar,
    lower: Scalar,
    upper: Scalar,
    jacobian: &mut Vec<Scalar>,
) -> Result<Scalar> {
    if lower == NO_LOWER && upper == NO_UPPER {
        return Ok(u);
    }
    let has_room = math.less(lower, upper);
    math.expect(has_room, || {
        format!(" has lower bound {lower}, which must be less than its upper bound, {upper}")
    })?;
    jacobian.push(u);
    if lower == NO_LOWER || upper == NO_UPPER {
        let distance = math.exp(u);
        return Ok(if lower == NO_LOWER {
            math.sub(upper, distance)
        } else {
            math.add(lower, distance)
        });
    }
    // The slope of inv_logit(u) is e^u / (1 + e^u)^2.
    let width = math.sub(upper, lower);
    let softplus = math.unary(Unary::Log1pExp, u);
    jacobian.extend([math.log(width), math.mul(-2.0, softplus)]);
    let share = math.unary(Unary::InvLogit, u);
    let distance = math.mul(width, share);
    Ok(math.add(lower, distance))
}

/// The coordinate of the element at offset `at`, where each element has one.
fn coordinate_of(ty: Type, dims: &[usize], at: usize) -> usize {
    match (ty.base, dims) {
        (Base::Matrix, &[.., rows, cols]) => {
            let within = at % (rows * cols);
            at - within + (within % cols) * rows + within / cols
        }
        _ => at,
    }
}

/// Each vector or matrix of an array of them, or the one that `value` is.
pub(crate) fn parts(value: &Value) -> impl Iterator<Item = Value> {
    let (array, element) = value.dims().split_at(value.ty().dims);
    let length: usize = element.iter().product();
    (0..array.iter().product()).map(move |at: usize| match array {
        [] => value.clone(),
        _ => {
            let elements = value.elements()[at * length..][..length].to_vec();
            Value::new(Type::new(value.ty().base, 0), element.to_vec(), elements)
        }
    })
}
