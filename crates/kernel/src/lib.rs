//! Lanes of chains, vector maths, random streams and fused likelihoods.
//!
//! One SIMD lane is one chain. Nothing here sums across lanes, so a chain's values do not depend
//! on the vector width or on its neighbours. Generic functions are `#[inline(always)]`, so that
//! [`dispatch!`] compiles them for each instruction set.

pub mod factor;
mod lanes;
mod level;
pub mod likelihood;
pub mod math;
mod operator;
pub mod special;
mod streams;

pub use fearless_simd::{self, Level, Simd, dispatch, prelude};
pub use lanes::{LANE_GROUP, Lanes, Row, Vector, groups, groups_mut, load, store, vector_starts};
pub use level::{UnknownLevel, level, level_name, supported_levels};
pub use operator::Operator;
pub use streams::{DrawSeeds, Purpose, StreamState, Streams};
