//! Stan programs, from text to a checked syntax tree.

pub mod ast;
mod error;
mod source;
mod types;

pub use error::{Error, ErrorKind};
pub use source::{Sources, Span};
pub use types::{Base, Type};

/// How deeply statements and expressions may nest, taken together.
pub const MAX_NESTING: usize = 100;
