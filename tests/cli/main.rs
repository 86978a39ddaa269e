//! The product as users meet it: mostly through the real binary.

mod batch;
mod calibration;
mod config;
mod derive;
mod discrete;
mod failures;
mod family;
mod hard;
mod library;
mod programs;
mod regressions;
mod report;
mod reproducibility;
mod resume;
mod shards;
mod summary;
mod support;
mod sweep;
mod tutorial;
