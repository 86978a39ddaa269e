//! Stan programs as targets.
//!
//! Loading runs the program once against its data. What depends on data alone is computed there and
//! then; the rest becomes a graph, which is compiled to run on a block of chains.
//!
//! ```
//! use manychain_kernel::Lanes;
//! use manychain_sampler::Target;
//! use manychain_stan::{Data, Program};
//!
//! let text = "data { real y; } parameters { real mu; } model { y ~ normal(mu, 1); }";
//! let mut data = Data::default();
//! data.add_json("data.json", r#"{"y": 3}"#)?;
//! let program = Program::load("model.stan".as_ref(), &|_| Ok(text.into()), &data)?;
//!
//! let mut log_density = [0.0];
//! program.log_density(&Lanes::from_points(&[[1.0]]), &mut log_density)?;
//! assert_eq!(log_density, [-2.0]);
//! # Ok::<(), manychain_sampler::TargetError>(())
//! ```

mod data;
mod eval;
mod fault;
mod index;
mod intrinsics;
mod limits;
mod load;
mod math;
mod operators;
mod parameters;
mod prior;
mod program;
mod record;
mod start;
mod transform;
mod value;

pub use data::Data;
pub use fault::StanError;
pub use manychain_tape::Passes;
pub use program::Program;
