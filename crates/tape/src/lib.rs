//! Scalar expression graphs, differentiated and run across lanes.
//!
//! A [`Graph`] holds a log density as expressions of its inputs. Compiling it takes four steps:
//!
//! 1. `algebra` restates the sum of terms in a cheaper form;
//! 2. `plan` drops dead nodes, fuses sums and products, and puts the rest in order;
//! 3. `emit` writes instructions, with the reverse sweep woven in if a gradient is wanted;
//! 4. `machine` gives them registers and runs them, each on 32 lanes, or 128 in a short program.
//!
//! ```
//! use manychain_kernel::Lanes;
//! use manychain_tape::{Graph, Passes, Unary};
//!
//! let mut graph = Graph::new(1);
//! let x = graph.input(0);
//! let square = graph.unary(Unary::Square, x);
//! let term = graph.dot(&[-0.5], &[square]);
//! graph.add_term(term);
//! let density = graph.compile(Passes::default())?;
//!
//! let (mut value, mut gradient) = ([0.0], Lanes::zeros(1, 1));
//! density.gradient(&Lanes::from_points(&[[3.0]]), &mut value, &mut gradient);
//! assert_eq!((value[0], gradient.row(0)[0]), (-4.5, -3.0));
//! # Ok::<(), manychain_tape::TooLarge>(())
//! ```

mod algebra;
mod build;
mod callee;
mod compile;
mod conditional;
mod emit;
mod graph;
mod machine;
mod op;
mod plan;
mod special;
mod subgraph;

pub use compile::{Density, Outputs, Passes};
pub use conditional::Group;
pub use graph::{Graph, MAX_SIZE, Node, TooLarge};
pub use op::{Binary, Custom, Unary};
pub use subgraph::Copies;
