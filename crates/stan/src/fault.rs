//! Why evaluation stopped, and the message that the user sees.

use std::fmt::Display;

use manychain_stan_syntax::{ErrorKind, Sources, Span};
use manychain_tape::{Node, TooLarge};

use crate::value::Scalar;

/// Why a program or its data were refused. It displays as the whole message.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StanError(pub(crate) String);

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// An argument outside its domain, or `reject`: Stan would reject the draw.
    Rejected,
    /// A bad size or index, or `fatal_error`: Stan would stop.
    Fatal,
    /// The data do not fit their declaration.
    Data,
    /// Something that needs plain numbers met a parameter.
    Unsupported,
    /// Past a limit on size or work.
    Limit,
    /// The prior cannot be drawn from.
    NoPrior,
    /// Every lane on this path has been rejected. The enclosing branch carries on without it.
    DeadPath,
}

/// An interruption of the evaluator. It learns where it happened as it travels up.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    cause: Cause,
    message: String,
    /// The message still lacks its subject.
    unnamed: bool,
    /// It arose under a branch on a parameter.
    conditional: bool,
    /// The `int` that had to be a plain number.
    culprit: Option<Node>,
    function: Option<String>,
    span: Option<Span>,
    hint: Option<String>,
}

impl Fault {
    #[cold]
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details {
            cause,
            message,
            unnamed: false,
            conditional: false,
            culprit: None,
            function: None,
            span: None,
            hint: None,
        }))
    }

    pub fn fatal(message: impl Into<String>) -> Self {
        Self::new(Cause::Fatal, message)
    }

    pub fn dead_path() -> Self {
        Self::new(Cause::DeadPath, "every path through this is rejected")
    }

    /// Refuses `what`, such as "a size", for depending on a parameter.
    pub fn varying(what: impl Display) -> Self {
        let message = format!("manychain does not run {what} that depends on a parameter");
        Self::new(Cause::Unsupported, message).with_hint(
            "compute it from data alone, or move it to `generated quantities`, where anything goes",
        )
    }

    /// As [`varying`](Self::varying), where `what` is the `int` at `culprit`.
    pub fn varying_int(what: &str, culprit: Node) -> Self {
        let mut fault = Self::varying(what);
        fault.0.culprit = Some(culprit);
        fault
    }

    pub fn culprit(&self) -> Option<Node> {
        self.0.culprit
    }

    pub fn cause(&self) -> Cause {
        self.0.cause
    }

    pub fn because(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Marks a message such as " is -1, but must be positive" as waiting for [`about`](Self::about).
    pub fn unnamed(mut self) -> Self {
        self.0.unnamed = true;
        self
    }

    /// Gives the message its subject, if it lacks one.
    pub fn about(mut self, subject: impl Display) -> Self {
        if std::mem::take(&mut self.0.unnamed) {
            self.0.message.insert_str(0, &subject.to_string());
        }
        self
    }

    /// Names the library function at fault. The one that the user called has the last word.
    pub fn within(mut self, function: &str) -> Self {
        if self.0.span.is_none() {
            self.0.function = Some(function.into());
        }
        self
    }

    /// Keeps the innermost place in the user's own text.
    pub fn at(mut self, span: Span) -> Self {
        if self.0.span.is_none() && !span.in_library() {
            self.0.span = Some(span);
        }
        self
    }

    /// Notes the path that the fault passed through.
    pub fn on(mut self, path: Scalar) -> Self {
        self.0.conditional |= path.known().is_none();
        self
    }

    pub fn is_conditional(&self) -> bool {
        self.0.conditional
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The whole message, with the line marked.
    pub fn render(&self, sources: &Sources) -> StanError {
        let Details { cause, message, function, span, hint, .. } = &*self.0;
        let mut text = match cause {
            Cause::NoPrior => String::new(),
            Cause::Data => "invalid data: ".into(),
            Cause::Unsupported => format!("{}: ", ErrorKind::Unsupported),
            Cause::Limit => format!("{}: ", ErrorKind::Limit),
            Cause::Rejected | Cause::Fatal | Cause::DeadPath => "the program failed: ".into(),
        };
        text.extend(function.iter().map(|function| format!("in `{function}`, ")));
        text += message;
        text.extend(span.and_then(|span| sources.excerpt(span)));
        text.extend(hint.iter().map(|hint| format!("\nhint: {hint}")));
        StanError(text)
    }
}

impl From<TooLarge> for Fault {
    fn from(error: TooLarge) -> Self {
        Self::new(Cause::Limit, error.to_string())
    }
}
