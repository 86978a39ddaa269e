//! Stan's types without their sizes, and promotion.

use crate::{Error, Span};
use std::fmt;

/// The most dimensions that an array may have.
const MAX_DIMS: usize = 32;

/// What an array holds.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Base {
    Int,
    Real,
    Vector,
    RowVector,
    Matrix,
}

/// A base type inside `dims` array dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub base: Base,
    pub dims: usize,
}

impl Type {
    pub const INT: Self = Self::new(Base::Int, 0);
    pub const REAL: Self = Self::new(Base::Real, 0);
    pub const VECTOR: Self = Self::new(Base::Vector, 0);
    pub const ROW_VECTOR: Self = Self::new(Base::RowVector, 0);
    pub const MATRIX: Self = Self::new(Base::Matrix, 0);

    /// An array of `base` with `dims` dimensions, or `base` itself if there are none.
    pub const fn new(base: Base, dims: usize) -> Self {
        Self { base, dims }
    }

    /// Passes `dims` on, unless an array at `span` may not have so many.
    pub(crate) fn check_dims(dims: usize, span: Span) -> Result<usize, Error> {
        if dims > MAX_DIMS {
            return Err(Error::limit(span, format!("an array has at most {MAX_DIMS} dimensions")));
        }
        Ok(dims)
    }

    /// Whether this is `int` or `real`.
    pub fn is_scalar(self) -> bool {
        self == Self::INT || self == Self::REAL
    }

    /// Whether this is `vector`, `row_vector` or `matrix`.
    pub fn is_matrix_like(self) -> bool {
        self.dims == 0 && !self.is_scalar()
    }

    /// How many indices reach a scalar.
    pub fn rank(self) -> usize {
        self.dims
            + match self.base {
                Base::Int | Base::Real => 0,
                Base::Vector | Base::RowVector => 1,
                Base::Matrix => 2,
            }
    }

    /// The type that both this and `other` can be promoted to.
    pub fn common(self, other: Self) -> Option<Self> {
        [self, other].into_iter().find(|ty| ty.accepts(self) && ty.accepts(other))
    }

    /// The same shape, with reals for ints.
    pub fn promoted(self) -> Self {
        match self.base {
            Base::Int => Self::new(Base::Real, self.dims),
            _ => self,
        }
    }

    /// Whether a value of type `value` may be assigned or passed to this type.
    pub fn accepts(self, value: Self) -> bool {
        self == value || self == value.promoted()
    }

    /// The type as it is declared with these extents, such as `array[3] vector[2]`.
    pub fn declared(self, extents: &[usize]) -> String {
        let (outer, inner) = extents.split_at(self.dims);
        let array = if outer.is_empty() { String::new() } else { format!("array{outer:?} ") };
        let sizes = if inner.is_empty() { String::new() } else { format!("{inner:?}") };
        format!("{array}{}{sizes}", self.base)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.dims > 0 {
            write!(f, "array[{}] ", ",".repeat(self.dims - 1))?;
        }
        write!(f, "{}", self.base)
    }
}
