//! Scalar expression graphs, differentiated and run across lanes.
//!
//! A [`Graph`] holds a log density as expressions of its inputs. Compiling it takes four steps:
//!
//! 1. `algebra` restates the sum of terms in a cheaper form;
//! 2. `plan` drops dead nodes, fuses sums and products, and puts the rest in order;
//! 3. `emit` writes instructions, with the reverse sweep woven in if a gradient is wanted;
//! 4. `machine` gives them registers and runs them, each on 32 lanes.
//!
//! ```
//! use manychain_kernel::Lanes;
//! use manychain_tape::{Graph, Passes};
//!
//! let mut graph = Graph::new(1);
//! let (y, mean, scale) = (graph.constant(3.0), graph.input(0), graph.constant(2.0));
//! let term = graph.normal(y, mean, scale);
//! graph.add_term(term);
//! let density = graph.compile(Passes::default())?;
//!
//! let (mut value, mut gradient) = ([0.0], Lanes::zeros(1, 1));
//! density.gradient(&Lanes::from_points(&[[1.0]]), &mut value, &mut gradient);
//! assert_eq!((value[0], gradient.row(0)[0]), (-0.5, 0.5));
//! # Ok::<(), manychain_tape::TooLarge>(())
//! ```

mod algebra;
mod build;
mod callee;
mod compile;
mod emit;
mod graph;
mod machine;
mod op;
mod plan;
mod special;

pub use compile::{Density, Outputs, Passes};
pub use graph::{Graph, MAX_SIZE, Node, TooLarge};
pub use op::{Binary, Custom, Unary};
