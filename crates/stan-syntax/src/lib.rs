//! Stan programs, from text to a checked syntax tree.

pub mod ast;
mod error;
mod names;
mod parse;
mod source;
mod types;

pub use error::{Error, ErrorKind};
pub use parse::parse;
pub use source::{Sources, Span};
pub use types::{Base, Type};

/// How deeply statements and expressions may nest, taken together.
pub const MAX_NESTING: usize = 128;

/// The most text that a program may have, with all that it includes.
pub const MAX_SOURCE_BYTES: usize = 2 << 20;
