//! The tape against plain scalar arithmetic and finite differences.

mod edges;
mod functions;
mod random_graphs;
mod regressions;
mod support;
mod work;
