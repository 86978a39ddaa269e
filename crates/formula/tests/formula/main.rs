//! Formulas, from text and a table to the checked design or the refusal.

mod against_r;
mod existence;
mod messages;
mod properties;
mod support;
