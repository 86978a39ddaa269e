//! Users' data files as plain named columns.
//!
//! [`Table::read`] takes delimited text, Parquet or Arrow IPC, as people really save them. A column
//! that cannot be read without guessing is kept as [`Values::Unusable`], so that it is an error only
//! for a model that uses it.

mod cell;
mod column;
mod columnar;
mod delimited;
mod error;
mod names;
mod number;
mod source;
mod table;
mod text;

pub use column::{Column, Factor, Values};
pub use error::TableError;
pub use names::nearest;
pub use source::{Format, format_of, read_text};
pub use table::Table;
