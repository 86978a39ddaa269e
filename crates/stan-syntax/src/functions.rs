//! Which function a call means: overloading, promotion and vectorisation.

use crate::ast::Function;
use crate::names::normalised;
use crate::{Base, Type, library};
use std::collections::BTreeMap;

/// How a function of single values is applied to containers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mapping {
    /// One call; ints are promoted where reals are wanted.
    Direct,
    /// One call for each element, summed. An argument of the parameter's own rank is repeated,
    /// and a row vector stands for a vector.
    Sum,
    /// As `Sum`, but multiplied.
    Product,
    /// As `Sum`, but collected in an array, unless all arguments have their parameters' ranks.
    Array,
    /// One call for each scalar, at any depth, in the shape of the result type.
    Elementwise,
}

/// The meaning of a call.
#[derive(Clone, Copy, Debug)]
pub struct Callee<'a> {
    pub function: &'a Function,
    pub mapping: Mapping,
    /// The type of the whole call; `None` for `void`.
    pub returns: Option<Type>,
}

/// The functions that can be called: a program's own and the library's. The default has only the
/// library's, which is what calls from the library see.
#[derive(Clone, Debug, Default)]
pub struct Functions<'a> {
    own: BTreeMap<&'a str, Vec<&'a Function>>,
}

/// Functions of scalars that Stan does not map over containers.
const UNMAPPED: [&str; 9] =
    ["min", "max", "step", "int_step", "is_inf", "is_nan", "log_mix", "inc_beta", "inv_inc_beta"];

impl<'a> Functions<'a> {
    /// Forward declarations in `own` are passed over.
    pub fn new(own: &'a [Function]) -> Self {
        let mut functions = Self::default();
        for function in own.iter().filter(|function| function.body.is_some()) {
            functions.own.entry(&function.name.text).or_default().push(function);
        }
        functions
    }

    /// The overload that needs the fewest promotions; the program's own wins a tie. `_lupdf` and
    /// `_lupmf` find `_lpdf` and `_lpmf`.
    ///
    /// The intrinsics that take any type, such as `size` and `rep_array`, and those that take a
    /// function, have no declarations and are not found.
    pub fn resolve(&self, name: &str, arguments: &[Type]) -> Option<Callee<'a>> {
        let name = normalised(name);
        let direct = self.overloads(&name).filter_map(|function| fit(function, arguments));
        let mapped = library(&name).iter().filter_map(|function| fit_mapped(function, arguments));
        direct.chain(mapped).min_by_key(|&(promotions, _)| promotions).map(|(_, callee)| callee)
    }

    /// The `_lpdf` or `_lpmf` behind `y ~ distribution(...)`, where `arguments` start with `y`.
    pub fn resolve_density(&self, distribution: &str, arguments: &[Type]) -> Option<Callee<'a>> {
        let find = |suffix| self.resolve(&format!("{distribution}{suffix}"), arguments);
        find("_lpmf").or_else(|| find("_lpdf"))
    }

    /// Whether two of the program's own overloads fit equally well, and better than any other.
    pub(crate) fn is_ambiguous(&self, chosen: &Function, arguments: &[Type]) -> bool {
        let cost = |function| fit(function, arguments).map(|(promotions, _)| promotions);
        let best = cost(chosen);
        best.is_some() && self.own(&chosen.name.text).filter(|f| cost(f) == best).count() > 1
    }

    pub(crate) fn own(&self, name: &str) -> impl Iterator<Item = &'a Function> {
        self.own.get(name).into_iter().flatten().copied()
    }

    pub(crate) fn overloads(&self, name: &str) -> impl Iterator<Item = &'a Function> {
        self.own(name).chain(library(name))
    }

    pub(crate) fn own_names(&self) -> impl Iterator<Item = &'a str> {
        self.own.keys().copied()
    }
}

/// The promotions needed, if `element` finds for each parameter a type that it accepts.
fn promotions(
    function: &Function,
    arguments: &[Type],
    element: impl Fn(Type, Type) -> Type,
) -> Option<usize> {
    if function.arguments.len() != arguments.len() {
        return None;
    }
    let costs = function.arguments.iter().zip(arguments).map(|(parameter, &argument)| {
        let element = element(parameter.ty, argument);
        parameter.ty.accepts(element).then_some(usize::from(parameter.ty != element))
    });
    costs.sum()
}

fn fit<'a>(function: &'a Function, arguments: &[Type]) -> Option<(usize, Callee<'a>)> {
    let callee = Callee { function, mapping: Mapping::Direct, returns: function.returns };
    Some((promotions(function, arguments, |_, argument| argument)?, callee))
}

fn fit_mapped<'a>(function: &'a Function, arguments: &[Type]) -> Option<(usize, Callee<'a>)> {
    let (name, returns) = (function.name.text.as_str(), function.returns?);
    let parameters = || function.arguments.iter().map(|parameter| parameter.ty);
    if name.contains("_glm_") || UNMAPPED.contains(&name) || parameters().any(|ty| ty.dims > 0) {
        return None;
    }
    let mapping = match name.rsplit_once('_').map(|(_, suffix)| suffix) {
        Some("lpdf" | "lpmf" | "lcdf" | "lccdf") => Mapping::Sum,
        Some("cdf") => Mapping::Product,
        Some("rng") => Mapping::Array,
        _ if returns.is_scalar() && parameters().all(Type::is_scalar) => {
            let returns = Some(elementwise_result(returns, arguments)?);
            let callee = Callee { function, mapping: Mapping::Elementwise, returns };
            return Some((promotions(function, arguments, |_, ty| scalar_of(ty))?, callee));
        }
        _ => return None,
    };
    // Beside a matrix, as in `multi_student_t` and `wishart`, a scalar is shared by all elements.
    let maps_scalars = parameters().all(|ty| ty != Type::MATRIX);
    let cost = promotions(function, arguments, |parameter, argument| match argument.base {
        _ if parameter.is_scalar() && maps_scalars && argument.rank() == 1 => scalar_of(argument),
        Base::Vector | Base::RowVector if argument.dims <= 1 => Type::VECTOR,
        _ => argument,
    })?;
    let repeats = parameters().zip(arguments).any(|(ty, argument)| argument.rank() > ty.rank());
    let dims = returns.dims + usize::from(repeats && mapping == Mapping::Array);
    Some((cost, Callee { function, mapping, returns: Some(Type::new(returns.base, dims)) }))
}

fn scalar_of(ty: Type) -> Type {
    if ty.base == Base::Int { Type::INT } else { Type::REAL }
}

/// The containers' common shape, holding `scalar`. An array of ints goes with any type of its rank.
pub(crate) fn elementwise_result(scalar: Type, arguments: &[Type]) -> Option<Type> {
    let containers = || arguments.iter().filter(|ty| !ty.is_scalar());
    let shape = *containers().find(|ty| ty.base != Base::Int).or(containers().next())?;
    if containers().any(|&ty| ty != shape && (ty.base != Base::Int || ty.rank() != shape.rank())) {
        return None;
    }
    match shape.base {
        Base::Int | Base::Real => Some(Type::new(scalar.base, shape.dims)),
        _ => (scalar == Type::REAL).then_some(shape),
    }
}
