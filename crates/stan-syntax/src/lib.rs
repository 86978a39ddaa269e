//! Stan programs, from text to a checked syntax tree.

pub mod ast;
mod check;
mod error;
mod functions;
mod library;
mod names;
mod parse;
mod source;
mod types;
mod typing;

pub use check::check;
pub use error::{Error, ErrorKind};
pub use functions::{Callee, Functions, Mapping};
pub use library::{library, library_names};
pub use parse::{Reader, parse};
pub use source::{Sources, Span};
pub use types::{Base, Type};
pub use typing::type_of;

/// How deeply statements and expressions may nest, taken together.
pub const MAX_NESTING: usize = 128;

/// The most text that a program may have, with all that it includes.
pub const MAX_SOURCE_BYTES: usize = 2 << 20;
