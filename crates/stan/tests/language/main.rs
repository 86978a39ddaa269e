//! The Stan language, from text and data to densities and stored values.

mod branches;
mod constants;
mod data;
mod discrete;
mod examples;
mod generated;
mod limits;
mod prior;
mod properties;
mod semantics;
mod support;
mod transforms;
