//! Metropolis-Hastings on hundreds of independently seeded chains at once.
//!
//! Give [`sample`] a [`Model`] and [`Settings`]; it warms up, samples until the draws pass every
//! check, and returns them with a verdict.
//!
//! ```
//! use manychain::{Density, Model, Options, Settings, Verdict};
//!
//! let model = Model::new(Density::new(1, |x| -x[0] * x[0] / 2.0));
//! let settings = Settings::new(Options { seed: Some(1), ..Options::default() })?;
//! let fit = manychain::sample(&model, &settings, &())?;
//!
//! assert_eq!(fit.report.verdict, Some(Verdict::Converged));
//! let x = fit.report.parameter("x").unwrap();
//! assert!((x.sd.unwrap() - 1.0).abs() < 4.5 * x.mcse_sd.unwrap());
//! # Ok::<(), manychain::Error>(())
//! ```
//!
//! Implement [`Target`] to evaluate a block of chains at once, and [`Proposal`] to bring your own
//! moves. The modules hold the layers underneath.

pub use manychain_diagnostics as diagnostics;
pub use manychain_engine::*;
pub use manychain_kernel::{self as kernel, Lanes};
pub use manychain_report as report;
pub use manychain_sampler::{
    self as sampler, Column, Density, Move, Moves, Proposal, ProposalKind, Shape, Step, Target,
    TargetError,
};
