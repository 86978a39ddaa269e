//! The product as users meet it: mostly through the real binary.

mod batch;
mod config;
mod failures;
mod library;
mod programs;
mod regressions;
mod reproducibility;
mod resume;
mod shards;
mod summary;
mod support;
mod sweep;
