//! Validated settings, and runs, sweeps and batches from start to verdict.
//!
//! Every interface makes [`Options`], checks them into [`Settings`], and calls one function here.

mod assess;
mod batch;
mod capacity;
mod checkpoint;
mod config;
mod control;
mod density;
mod derive;
mod error;
mod evidence;
mod funnel;
mod init;
mod model;
mod options;
mod pace;
mod questions;
mod report;
mod resume;
mod run;
mod settings;
mod sink;
mod stopping;
mod stored;
mod summary;
mod sweep;

pub use batch::*;
pub use config::Keys;
pub use control::{Activity, MAX_THREADS, Observer, Progress, with_threads};
pub use density::{Evaluation, density, origin, read_points};
pub use error::{Error, Result};
pub use manychain_diagnostics::{Summary, Verdict};
pub use manychain_grid::{Exact, Ratio};
pub use manychain_store::{ColumnKind, ColumnSpec, DrawSet, Shard};
pub use model::*;
pub use options::{Family, Link, Options, bytes, count, seconds};
pub use questions::Questions;
pub use report::{FIGURES, Parameter, Report, Seconds, StopReason};
pub use resume::{Resume, resume};
pub use run::{Fit, sample, sample_under};
pub use settings::Settings;
pub use summary::{summarize, summarize_draws};
pub use sweep::*;
