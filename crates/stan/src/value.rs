//! The values of a running program.

use std::fmt;
use std::sync::Arc;

use manychain_stan_syntax::{Base, Type};
use manychain_tape::Node;

use crate::fault::{Fault, Result};

/// A number, or an expression of the parameters. Ints and conditions are held as reals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Known(f64),
    Varying(Node),
}

impl Scalar {
    pub const ZERO: Self = Self::Known(0.0);
    pub const ONE: Self = Self::Known(1.0);

    pub fn node(self) -> Option<Node> {
        match self {
            Self::Known(_) => None,
            Self::Varying(node) => Some(node),
        }
    }

    pub fn known(self) -> Option<f64> {
        match self {
            Self::Known(value) => Some(value),
            Self::Varying(_) => None,
        }
    }
}

impl From<f64> for Scalar {
    fn from(value: f64) -> Self {
        Self::Known(value)
    }
}

impl From<usize> for Scalar {
    fn from(value: usize) -> Self {
        Self::Known(value as f64)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Known(x) if x == 0.0 || (1e-5..1e15).contains(&x.abs()) => write!(f, "{x}"),
            Self::Known(x) => write!(f, "{x:e}"),
            Self::Varying(_) => f.write_str("(a value that varies)"),
        }
    }
}

/// A value of any Stan type. Cloning shares a container until one copy is written to.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Int(Scalar),
    Real(Scalar),
    Container(Arc<Container>),
}

/// An array, vector or matrix.
#[derive(Clone, Debug)]
pub(crate) struct Container {
    ty: Type,
    /// The array's extents, and then those of its vectors or matrices.
    dims: Vec<usize>,
    /// Last index fastest, so a matrix is held row by row.
    elements: Vec<Scalar>,
}

impl Value {
    /// What a `void` function gives, and a variable holds before its declaration.
    pub const NOTHING: Self = Self::Int(Scalar::ZERO);

    pub fn new(ty: Type, dims: Vec<usize>, elements: Vec<Scalar>) -> Self {
        debug_assert_eq!(dims.iter().product::<usize>(), elements.len());
        if ty.is_scalar() {
            Self::scalar(ty.base, elements[0])
        } else {
            Self::Container(Arc::new(Container { ty, dims, elements }))
        }
    }

    /// An element of a container of `base`.
    pub fn scalar(base: Base, value: Scalar) -> Self {
        if base == Base::Int { Self::Int(value) } else { Self::Real(value) }
    }

    /// A vector, a row vector or an array of scalars.
    pub fn list(ty: Type, elements: Vec<Scalar>) -> Self {
        Self::new(ty, vec![elements.len()], elements)
    }

    /// An array of `items`, which must agree in shape. `item` is their type.
    pub fn array(item: Type, items: &[Self]) -> Result<Self> {
        let mut dims = vec![items.len()];
        match items.first() {
            Some(first) => dims.extend(first.dims()),
            None => dims.resize(1 + item.rank(), 0),
        }
        let mut elements = Vec::with_capacity(crate::limits::element_count(&dims)?);
        for value in items {
            value.expect_shape(&dims[1..])?;
            elements.extend(value.elements());
        }
        Ok(Self::new(Type::new(item.base, item.dims + 1), dims, elements))
    }

    #[inline]
    pub fn ty(&self) -> Type {
        match self {
            Self::Int(_) => Type::INT,
            Self::Real(_) => Type::REAL,
            Self::Container(container) => container.ty,
        }
    }

    #[inline]
    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::Container(_))
    }

    #[inline]
    pub fn is_int(&self) -> bool {
        self.ty().base == Base::Int
    }

    #[inline]
    pub fn dims(&self) -> &[usize] {
        match self {
            Self::Container(container) => &container.dims,
            _ => &[],
        }
    }

    #[inline]
    pub fn elements(&self) -> &[Scalar] {
        match self {
            Self::Int(value) | Self::Real(value) => std::slice::from_ref(value),
            Self::Container(container) => &container.elements,
        }
    }

    #[inline]
    pub fn elements_mut(&mut self) -> &mut [Scalar] {
        match self {
            Self::Int(value) | Self::Real(value) => std::slice::from_mut(value),
            Self::Container(container) => &mut Arc::make_mut(container).elements,
        }
    }

    /// The value of an `int` or `real`.
    #[inline]
    pub fn single(&self) -> Scalar {
        self.elements()[0]
    }

    /// Element `index` of a container, or the scalar itself.
    #[inline]
    pub fn broadcast(&self, index: usize) -> Scalar {
        match self {
            Self::Int(value) | Self::Real(value) => *value,
            Self::Container(container) => container.elements[index],
        }
    }

    /// An `int` that no parameter may enter; `what` describes it.
    pub fn fixed(&self, what: &str) -> Result<i64> {
        match self.single() {
            Scalar::Known(value) => Ok(value as i64),
            Scalar::Varying(node) => Err(Fault::varying_int(what, node)),
        }
    }

    /// An `int` that gives a size.
    pub fn size(&self) -> Result<usize> {
        let size = self.fixed("a size")?;
        usize::try_from(size)
            .map_err(|_| Fault::fatal(format!("a size is {size}, but cannot be negative")))
    }

    /// The same elements under another type of the same shape.
    pub fn retyped(self, ty: Type) -> Self {
        match self {
            Self::Int(value) | Self::Real(value) => Self::scalar(ty.base, value),
            Self::Container(mut container) => {
                if container.ty != ty {
                    Arc::make_mut(&mut container).ty = ty;
                }
                Self::Container(container)
            }
        }
    }

    /// Whether both are the very same container.
    pub fn is(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Container(a), Self::Container(b)) if Arc::ptr_eq(a, b))
    }

    pub fn expect_shape(&self, dims: &[usize]) -> Result<()> {
        // An empty array says nothing of what it would hold.
        let both_empty = self.ty().dims > 0 && self.dims()[0] == 0 && dims.first() == Some(&0);
        if self.dims() == dims || both_empty {
            Ok(())
        } else {
            let (expected, found) = (shape(dims), shape(self.dims()));
            Err(Fault::fatal(format!("the sizes differ: {expected} and {found}")))
        }
    }
}

/// Extents as `3 x 2`.
pub(crate) fn shape(dims: &[usize]) -> String {
    dims.iter().map(usize::to_string).collect::<Vec<_>>().join(" x ")
}

/// The indices of the element at `offset`, as `[3,2]`; nothing for a scalar.
pub(crate) fn subscript(dims: &[usize], mut offset: usize) -> String {
    let mut indices = Vec::with_capacity(dims.len());
    for extent in dims.iter().rev() {
        indices.push((offset % extent + 1).to_string());
        offset /= extent;
    }
    indices.reverse();
    if dims.is_empty() { String::new() } else { format!("[{}]", indices.join(",")) }
}

/// The offsets of all elements with the first index running fastest, as Stan orders its output.
pub(crate) fn first_index_fastest(dims: &[usize]) -> impl Iterator<Item = usize> + '_ {
    (0..dims.iter().product()).map(move |mut position: usize| {
        dims.iter().fold(0, |offset, extent| {
            let index = position % extent;
            position /= extent;
            offset * extent + index
        })
    })
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 100;
        if self.is_scalar() {
            return self.single().fmt(f);
        }
        let shown: Vec<_> = self.elements().iter().take(SHOWN).map(Scalar::to_string).collect();
        let more = if self.elements().len() > SHOWN { ", ..." } else { "" };
        write!(f, "[{}{more}]", shown.join(", "))
    }
}
