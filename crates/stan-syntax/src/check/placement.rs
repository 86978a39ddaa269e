//! What may be used in which block or kind of function.

use crate::ast::Function;
use crate::names;
use crate::{Error, Span};

/// A block, or a function's body.
#[derive(Clone, Copy, strum::Display)]
pub(super) enum Site<'a> {
    #[strum(to_string = "functions")]
    Function(&'a Function),
    #[strum(to_string = "data")]
    Data,
    #[strum(to_string = "transformed data")]
    TransformedData,
    #[strum(to_string = "parameters")]
    Parameters,
    #[strum(to_string = "transformed parameters")]
    TransformedParameters,
    #[strum(to_string = "model")]
    Model,
    #[strum(to_string = "generated quantities")]
    GeneratedQuantities,
}

impl Site<'_> {
    pub fn is(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    pub fn holds_data(self) -> bool {
        matches!(self, Self::Data | Self::TransformedData)
    }

    /// Demands that this is one of `blocks`, or a function whose name ends in one of `suffixes`.
    fn demand(
        self,
        blocks: &[Self],
        suffixes: &[&str],
        what: &str,
        span: Span,
    ) -> Result<(), Error> {
        let allowed = match self {
            Self::Function(function) => {
                // The library's private functions serve its densities and its generators.
                let name = function.name.text.trim_end_matches("__");
                suffixes.iter().any(|suffix| name.ends_with(suffix))
            }
            _ => blocks.iter().any(|&block| self.is(block)),
        };
        if allowed {
            return Ok(());
        }
        let blocks: Vec<_> = blocks.iter().map(|block| format!("`{block}`")).collect();
        Err(Error::invalid(span, format!("{what} cannot be used here")).with_hint(format!(
            "it belongs in {}, or in a function whose name ends in {}",
            blocks.join(" or "),
            suffixes.join(" or ")
        )))
    }

    pub fn may_add_to_target(self, what: &str, span: Span) -> Result<(), Error> {
        self.demand(&[Self::Model], &["_lp"], what, span)
    }

    pub fn may_add_to_jacobian(self, what: &str, span: Span) -> Result<(), Error> {
        self.demand(&[Self::TransformedParameters], &["_jacobian"], what, span)
    }

    pub fn may_call(self, name: &str, span: Span) -> Result<(), Error> {
        let what = || format!("`{name}`");
        if name.trim_end_matches("__").ends_with("_rng") {
            self.demand(
                &[Self::TransformedData, Self::GeneratedQuantities],
                &["_rng"],
                &what(),
                span,
            )
        } else if name.ends_with("_lp") || name == "target" {
            self.demand(&[Self::TransformedParameters, Self::Model], &["_lp"], &what(), span)
        } else if name.ends_with("_jacobian") {
            self.may_add_to_jacobian(&what(), span)
        } else if names::normalised(name) != name {
            self.demand(&[Self::Model], &["_lpdf", "_lpmf", "_lp"], &what(), span)
        } else {
            Ok(())
        }
    }
}
