//! What is wrong with a program, and where.

use crate::Span;

/// Whose fault a refusal is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum ErrorKind {
    /// Stan would refuse this too.
    #[strum(to_string = "invalid Stan")]
    Invalid,
    /// Valid Stan that manychain does not run.
    #[strum(to_string = "unsupported Stan")]
    Unsupported,
    /// Past one of the stated limits on nesting, size or work.
    #[strum(to_string = "over a limit")]
    Limit,
}

/// A refusal. [`Sources::render`](crate::Sources::render) shows it with its line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    /// An error of any kind, with no hint.
    pub fn new(kind: ErrorKind, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, span, message, hint: None }
    }

    /// A program that Stan would refuse too.
    pub fn invalid(span: Span, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, span, message)
    }

    /// Valid Stan that manychain does not run; `feature` names it.
    pub fn unsupported(span: Span, feature: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, span, format!("manychain does not run {feature}"))
    }

    /// A program past a limit, which `message` states.
    pub fn limit(span: Span, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, span, message)
    }

    /// Adds the remedy.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Suggests the candidate nearest to the misspelt `name`, if any is near.
    pub fn with_nearest<'a>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        // Distances cost the square of the length.
        if name.len() > 100 {
            return self;
        }
        let tolerated = (name.len() / 3).clamp(1, 4);
        let nearest = candidates
            .into_iter()
            .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerated)
            .map(|candidate| {
                let distance =
                    strsim::osa_distance(&name.to_lowercase(), &candidate.to_lowercase());
                (distance, candidate)
            })
            .min();
        match nearest {
            Some((distance, candidate)) if distance <= tolerated => {
                self.with_hint(format!("did you mean `{candidate}`?"))
            }
            _ => self,
        }
    }
}
