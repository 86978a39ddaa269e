//! Refusing a run that the machine cannot hold, before it starts.

use std::path::Path;

use bytesize::ByteSize;
use manychain_sampler::{ProposalKind, Shape};
use sysinfo::System;

use crate::assess::stride_within;
use crate::error::refuse;
use crate::stored::Stored;
use crate::{Model, Result, Settings};

/// Below this, it is not worth asking the system.
const SURELY_FITS: u64 = 64 << 20;

/// The memory that this process could still get, within its container's limit if it has one.
fn available_memory() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    // A system that does not say reports zero.
    limit.min(Some(system.available_memory()).filter(|&bytes| bytes > 0).unwrap_or(u64::MAX))
}

/// How much of `budget` to use, for work that would like `wanted`.
pub(crate) fn usable_memory(budget: u64, wanted: u64) -> u64 {
    if wanted < SURELY_FITS { budget } else { budget.min(available_memory() / 2) }
}

pub(crate) fn require_memory(what: &str, bytes: f64, remedy: &str) -> Result<()> {
    if bytes > SURELY_FITS as f64 && bytes > available_memory() as f64 {
        let (needed, available) = (ByteSize(bytes as u64), ByteSize(available_memory()));
        refuse!(
            "{what} would take about {needed} of memory, but {available} is available; {remedy}"
        );
    }
    Ok(())
}

/// The sampler's own memory, which does not grow with the draws.
pub(crate) fn check_sampler(model: &Model, settings: &Settings, columns: usize) -> Result<()> {
    let chains = settings.chains().len() as f64;
    let dimension = (model.target().dimension() + model.target().discrete().len()) as f64;
    // Points, candidates and checkpoints; and the draws in the writer's queue.
    let lanes = chains * 8.0 * (8.0 * dimension + 6.0 * columns as f64 + 48.0);
    // A window of the pilots' draws and gradients, and its copies in checkpoints.
    let pilots = 8.0 * 32.0 * 24.0 * dimension * 5.0;
    require_memory(
        "the chains",
        lanes + pilots,
        "use fewer `--chains`, or `--keep` fewer variables",
    )?;
    let plan = settings.plan();
    if matches!(plan.shape, Some(Shape::Dense | Shape::Laplace))
        || plan.proposal == ProposalKind::Laplace
    {
        check_dense(model, "use `--shape diagonal`, with a proposal other than `laplace`")?;
    }
    Ok(())
}

/// Room for the few square matrices that a dense shape takes.
pub(crate) fn check_dense(model: &Model, remedy: &str) -> Result<()> {
    let dimension = model.target().dimension() as f64;
    require_memory("a dense shape", 8.0 * 8.0 * dimension * dimension, remedy)
}

/// Room to add `more` iterations, which gives each chain `draws` to summarise. Without a `folder`,
/// they are kept in memory.
pub(crate) fn check_draws(
    settings: &Settings,
    stored: &Stored,
    folder: Option<&Path>,
    more: u64,
    draws: u64,
) -> Result<()> {
    const REMEDY: &str = "use fewer `--draws` with a larger `--thin`, or `--keep` fewer variables";
    let chains = settings.chains().len();
    let bytes =
        more as f64 * chains as f64 * manychain_store::bytes_per_row(&stored.specs()) as f64;
    match folder {
        None => require_memory("the draws", bytes, &format!("give a folder, or {REMEDY}"))?,
        Some(folder) => {
            let free = manychain_store::free_bytes(folder)?;
            if bytes > free as f64 {
                refuse!(
                    "{more} more draws of {chains} chains would take about {} of disk, but {} has \
                     {} free; {REMEDY}",
                    ByteSize(bytes as u64),
                    folder.display(),
                    ByteSize(free)
                );
            }
        }
    }
    if settings.wants_summary() || settings.options().draws.is_none() {
        let (_, column) = stride_within(chains, draws, settings.memory())?;
        require_memory("the summary", column as f64, "lower `--memory`, or use `--no-summary`")?;
    }
    Ok(())
}
