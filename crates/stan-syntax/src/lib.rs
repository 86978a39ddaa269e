//! Stan programs, from text to a checked syntax tree.
