//! The manychain command.
