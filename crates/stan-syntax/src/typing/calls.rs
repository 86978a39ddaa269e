//! The types of calls, and what to say when there is none.

use super::{Typed, Typer};
use crate::ast::{Call, Expr, ExprKind, Function, Name};
use crate::names::{self, normalised};
use crate::{Base, Callee, Error, Type, library_names};

/// The intrinsics that no list of declarations could describe.
const GENERIC: &str = "size num_elements dims rep_array append_array head tail segment reverse \
    to_array_1d reduce_sum reduce_sum_static map_rect";

/// The type of a call of one of [`GENERIC`] that takes no function.
fn generic_type(name: &str, arguments: &[Type]) -> Option<Type> {
    let (&first, rest) = arguments.split_first()?;
    let is_sequence = first.dims > 0 || first.rank() == 1;
    match (name, rest) {
        ("size", []) => Some(Type::INT),
        ("num_elements", []) if !first.is_scalar() => Some(Type::INT),
        ("dims", []) => Some(Type::new(Base::Int, 1)),
        ("rep_array", [_] | [_, _] | [_, _, _]) if rest.iter().all(|&ty| ty == Type::INT) => {
            Some(Type::new(first.base, first.dims + rest.len()))
        }
        ("append_array", &[second]) if first.dims > 0 => first.common(second),
        ("head" | "tail", [Type::INT]) | ("segment", [Type::INT, Type::INT]) | ("reverse", []) => {
            is_sequence.then_some(first)
        }
        ("to_array_1d", []) if first.base == Base::Int => Some(Type::new(Base::Int, 1)),
        ("to_array_1d", []) if !first.is_scalar() => Some(Type::new(Base::Real, 1)),
        _ => None,
    }
}

/// The argument checks of the prelude that take any container.
fn is_generic_check(name: &str) -> bool {
    const CHECKS: &str =
        "not_nan finite positive positive_finite nonnegative probability bounded at_least greater";
    name.strip_suffix("__").is_some_and(|stem| CHECKS.split(' ').any(|check| check == stem))
}

fn types(arguments: &[Typed]) -> Vec<Type> {
    arguments.iter().map(|argument| argument.ty).collect()
}

fn listed(types: impl IntoIterator<Item = Type>) -> String {
    types.into_iter().take(40).map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ")
}

impl Typer<'_> {
    /// The type of a call; `None` if it is `void`.
    pub fn call(&self, call: &Call) -> Result<Option<Typed>, Error> {
        let Name { text: name, span } = &call.name;
        if names::takes_function(name) {
            return self.higher_order(call).map(Some);
        }
        let arguments = self.arguments(&call.arguments)?;
        if name.ends_with("__") && !span.in_library() {
            return Err(self.unknown_function(&call.name));
        }
        let returns = match generic_type(name, &types(&arguments)) {
            Some(ty) => Some(ty),
            None if is_generic_check(name) => None,
            None => self.callee(&call.name, &arguments)?.returns,
        };
        Ok(returns.map(|ty| Typed::from_parts(ty, &arguments)))
    }

    pub fn arguments(&self, exprs: &[Expr]) -> Result<Vec<Typed>, Error> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// The function that `name` means, if it may be called here with these arguments.
    pub fn callee(&self, name: &Name, arguments: &[Typed]) -> Result<Callee<'_>, Error> {
        let (text, types) = (&name.text, types(arguments));
        let Some(callee) = self.functions.resolve(text, &types) else {
            return Err(self.no_overload(name, &types));
        };
        (self.may_call)(text, name.span)?;
        if self.functions.is_ambiguous(callee.function, &types) {
            let message = format!("several definitions of `{text}` fit ({})", listed(types));
            return Err(Error::invalid(name.span, message)
                .with_hint("make an int argument a real, as in `1.0`"));
        }
        let mut pairs = callee.function.arguments.iter().zip(arguments);
        match pairs.find(|(parameter, argument)| parameter.data_only && !argument.is_data) {
            Some((parameter, _)) if !name.span.in_library() => {
                let message = format!("`{text}` needs data for `{}`", parameter.name.text);
                Err(Error::invalid(name.span, message).with_hint(
                    "pass what is declared in `data` or `transformed data`, or marked `data`",
                ))
            }
            _ => Ok(callee),
        }
    }

    /// The density behind `y ~ distribution(...)`.
    pub fn density(&self, distribution: &Name, arguments: &[Typed]) -> Result<Callee<'_>, Error> {
        let Name { text, span } = distribution;
        let named = |text| Name { text, span: *span };
        let candidates = ["_lpmf", "_lpdf"].map(|suffix| format!("{text}{suffix}"));
        let fitting = self.functions.resolve_density(text, &types(arguments));
        let known = candidates.into_iter().find(|name| {
            self.functions.overloads(name).next().is_some() || names::unsupported(name).is_some()
        });
        if let Some(name) = fitting.map(|callee| callee.function.name.text.clone()).or(known) {
            return self.callee(&named(name), arguments);
        }
        let error = Error::invalid(*span, format!("there is no distribution `{text}`"));
        let old_style = self.functions.own(&format!("{text}_log")).next().is_some();
        Err(match names::distribution(&normalised(text)) {
            Some(stem) => error.with_hint(format!("after `~`, write only `{stem}`")),
            None if old_style => error.with_hint(format!(
                "rename `{text}_log` to `{text}_lpdf` or `{text}_lpmf`: Stan 2.33 removed `_log`"
            )),
            None => error.with_nearest(text, self.public_names().filter_map(names::distribution)),
        })
    }

    /// `reduce_sum(f, x, grain, ...)` calls `f(slice, start, end, ...)`, and
    /// `map_rect(f, shared, thetas, reals, ints)` calls `f` on one element of each array.
    fn higher_order(&self, call: &Call) -> Result<Typed, Error> {
        let Name { text: name, span } = &call.name;
        let usage = || {
            let form = match name.as_str() {
                "map_rect" => "f, vector, array[] vector, array[,] real, array[,] int",
                _ => "f, array, int, ...",
            };
            Error::invalid(*span, format!("`{name}` takes ({form})"))
        };
        let Some((Expr { kind: ExprKind::FunctionName(function), span }, rest)) =
            call.arguments.split_first()
        else {
            return Err(usage());
        };
        let mut arguments = self.arguments(rest)?;
        let returns = match (name.as_str(), arguments.as_mut_slice()) {
            ("map_rect", [_, arrays @ ..]) if arrays.len() == 3 => {
                for array in arrays {
                    array.ty.dims = array.ty.dims.checked_sub(1).ok_or_else(usage)?;
                }
                Type::VECTOR
            }
            ("reduce_sum" | "reduce_sum_static", &mut [sliced, grain, ..])
                if sliced.ty.dims > 0 && grain.ty == Type::INT =>
            {
                arguments.insert(1, grain);
                Type::REAL
            }
            _ => return Err(usage()),
        };
        let callee = self.callee(&Name { text: function.clone(), span: *span }, &arguments)?;
        if callee.returns != Some(returns) || callee.function.name.span.in_library() {
            let message = format!("`{name}` needs a function of yours that returns `{returns}`");
            return Err(Error::invalid(*span, message));
        }
        Ok(Typed::from_parts(returns, &arguments))
    }

    fn public_names(&self) -> impl Iterator<Item = &str> {
        let library = library_names().filter(|name| !name.ends_with("__"));
        GENERIC
            .split(' ')
            .chain(library)
            .map(|name| -> &str { name })
            .chain(self.functions.own_names())
    }

    fn unknown_function(&self, name: &Name) -> Error {
        let Name { text, span } = name;
        if let Some(feature) = names::unsupported(&normalised(text)) {
            return Error::unsupported(*span, feature);
        }
        if let Some(replacement) = names::replacement(text) {
            return Error::invalid(*span, format!("`{text}` was removed from Stan"))
                .with_hint(format!("write `{replacement}`"));
        }
        Error::invalid(*span, format!("there is no function `{text}`"))
            .with_nearest(text, self.public_names())
    }

    fn no_overload(&self, name: &Name, arguments: &[Type]) -> Error {
        let text = normalised(&name.text);
        let signature = |function: &Function| {
            let parameter = |p: &crate::ast::Argument| format!("{} {}", p.ty, p.name.text);
            let parameters: Vec<_> = function.arguments.iter().map(parameter).collect();
            format!("({})", parameters.join(", "))
        };
        let signatures: Vec<_> = self.functions.overloads(&text).take(8).map(signature).collect();
        let message =
            format!("`{}` cannot take ({})", name.text, listed(arguments.iter().copied()));
        let error = Error::invalid(name.span, message);
        if !signatures.is_empty() {
            error.with_hint(format!("it takes {}", signatures.join(" or ")))
        } else if GENERIC.split(' ').any(|generic| generic == text) {
            error
        } else {
            self.unknown_function(name)
        }
    }
}
