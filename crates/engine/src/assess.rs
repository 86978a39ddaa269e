//! From draws to a summary and a verdict, within a memory budget.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytesize::ByteSize;
use manychain_diagnostics::{
    BYTES_PER_VALUE, Criteria, Draws, Judgement, Quantity, Role, Summary, Workspace, judge,
};
use manychain_sampler::PILOTS;
use manychain_store::DrawSet;
use rayon::prelude::*;

use crate::error::refuse;
use crate::evidence::Evidence;
use crate::{Parameter, Report, Result, capacity};

/// A value's own 8 bytes, and what summarising it takes.
const BYTES_PER_DRAW: u64 = 8 + BYTES_PER_VALUE as u64;

const LOG_DENSITY: &str = "lp__";

/// The diagnostics of some draws.
pub(crate) struct Assessment {
    pub judgement: Judgement,
    parameters: Vec<Parameter>,
}

impl Assessment {
    /// Summarises `lp__` and every column whose name does not end in `__`. Without `evidence`, the
    /// draws are anybody's. If one column exceeds `memory`, evenly spaced iterations stand for it.
    pub fn of(
        draws: &DrawSet,
        evidence: Option<&Evidence>,
        min_ess: f64,
        memory: u64,
    ) -> Result<Self> {
        let numbers: Vec<i64> = draws.chain_numbers().iter().map(|&n| n as i64).collect();
        let grouped = evidence.is_some_and(|e| e.start_groups) && numbers.len() > PILOTS;
        let groups: Vec<u32> = numbers.iter().map(|n| (n % PILOTS as i64) as u32).collect();
        let is_judged = |name: &str| name == LOG_DENSITY || !name.ends_with("__");
        let names = draws.columns().iter().map(|column| column.name.as_str());
        let judged: Vec<_> = names.enumerate().filter(|(_, name)| is_judged(name)).collect();

        let (stride, bytes) = stride_within(numbers.len(), draws.draws() as u64, memory)?;
        let indices: Vec<_> = judged.iter().map(|&(index, _)| index).collect();
        let at_once = capacity::usable_memory(memory, bytes * rayon::current_num_threads() as u64)
            / bytes.max(1);
        let summaries =
            summarize_columns(draws, &indices, grouped.then_some(&groups), stride, at_once)?;

        let derived: HashSet<_> =
            evidence.iter().flat_map(|e| &e.derived).map(String::as_str).collect();
        let role = |name| match evidence {
            _ if name == LOG_DENSITY => Role::LogDensity,
            None => Role::Unknown,
            Some(_) if derived.contains(name) => Role::Derived,
            Some(_) => Role::Parameter,
        };
        let named = || judged.iter().map(|&(_, name)| name).zip(&summaries);
        let quantities: Vec<_> =
            named().map(|(name, summary)| Quantity { name, role: role(name), summary }).collect();
        let mut judgement = judge(&quantities, &Criteria { min_ess, chain_numbers: &numbers });
        if stride > 1 {
            judgement.warnings.push(format!(
                "to fit in {}, the summary uses 1 in {stride} draws, so it understates the ESS; \
                 raise `--memory` to use them all",
                ByteSize(memory)
            ));
        }
        let rows = named().filter(|&(name, _)| name != LOG_DENSITY);
        let parameters =
            rows.map(|(name, row)| Parameter { name: name.into(), summary: row.clone() });
        Ok(Self { judgement, parameters: parameters.collect() })
    }

    pub fn add_to(self, report: &mut Report) {
        report.verdict = report.verdict.max(Some(self.judgement.verdict));
        report.warnings.extend(self.judgement.warnings);
        report.parameters = self.parameters;
    }
}

/// The spacing of iterations at which one column fits in `memory`, and the bytes that it takes.
pub(crate) fn stride_within(chains: usize, draws: u64, memory: u64) -> Result<(usize, u64)> {
    const FEWEST_ITERATIONS: u64 = 100;
    let iteration = BYTES_PER_DRAW * chains.max(1) as u64;
    let needed = iteration * draws.min(FEWEST_ITERATIONS);
    if needed > memory {
        refuse!(
            "a summary of {chains} chains needs at least {}, but may use {}; raise `--memory`",
            ByteSize(needed),
            ByteSize(memory)
        );
    }
    let stride = draws.div_ceil((memory / iteration).max(1)).max(1);
    Ok((stride as usize, iteration * draws.div_ceil(stride)))
}

/// Each of a few workers holds one column at a time.
fn summarize_columns(
    draws: &DrawSet,
    indices: &[usize],
    groups: Option<&[u32]>,
    stride: usize,
    at_once: u64,
) -> Result<Vec<Summary>> {
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let (mut workspace, mut done) = (Workspace::default(), Vec::new());
        while let Some(&index) = indices.get(next.fetch_add(1, Ordering::Relaxed)) {
            let values = draws.read_column(index, stride)?;
            let column = Draws::new(&values, draws.chain_numbers().len());
            done.push((index, workspace.summarize(column, groups)));
        }
        Ok(done)
    };
    let workers = at_once.clamp(1, rayon::current_num_threads() as u64) as usize;
    let shares: Vec<_> = (0..workers).into_par_iter().map(worker).collect::<Result<_>>()?;
    let mut summaries: Vec<_> = shares.into_iter().flatten().collect();
    summaries.sort_by_key(|&(index, _)| index);
    Ok(summaries.into_iter().map(|(_, summary)| summary).collect())
}
