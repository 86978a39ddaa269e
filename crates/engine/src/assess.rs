//! From draws to a summary and a verdict, within a memory budget.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytesize::ByteSize;
use manychain_diagnostics::{
    BYTES_PER_VALUE, Criteria, Draws, Judgement, Quantity, Role, Verdict, Workspace, judge,
};
use manychain_sampler::{PILOTS, tail_acceptance};
use manychain_store::DrawSet;
use rayon::prelude::*;

use crate::error::refuse;
use crate::evidence::Evidence;
use crate::{Parameter, Report, Result, capacity};

/// A value's own 8 bytes, and what summarising it takes.
const BYTES_PER_DRAW: u64 = 8 + BYTES_PER_VALUE as u64;

const LOG_DENSITY: &str = "lp__";

/// The position of `accept_stat__` among a run's columns.
const ACCEPTANCE: usize = 1;

/// Hamiltonian moves out of this share of a parameter's draws, at either end, must be accepted
/// as often as the first of these, and moves out of a deeper tail as often as the second.
const TAIL: f64 = 0.01;
const LEAST_TAIL_ACCEPTANCE: [f64; 2] = [0.6, 0.4];

/// That check looks at the first so many draws.
const TAIL_ROWS: usize = 1 << 20;

/// The diagnostics of some draws.
pub(crate) struct Assessment {
    pub judgement: Judgement,
    /// Whether the verdict failed on the acceptance in some parameter's tail.
    pub has_funnel: bool,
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
        let derived: HashSet<_> =
            evidence.iter().flat_map(|e| &e.derived).map(String::as_str).collect();
        let role = |name: &str| match evidence {
            _ if name == LOG_DENSITY => Role::LogDensity,
            None => Role::Unknown,
            Some(_) if derived.contains(name) => Role::Derived,
            Some(_) => Role::Parameter,
        };
        let checks_tails = evidence.is_some_and(|evidence| evidence.hamiltonian);
        let window = (TAIL_ROWS / numbers.len().max(1)).max(2);
        let probabilities =
            checks_tails.then(|| draws.read_first(ACCEPTANCE, window)).transpose()?;
        let examine = |workspace: &mut Workspace, index: usize| {
            let mut values = draws.read_column(index, stride)?;
            let summary =
                workspace.summarize(Draws::new(&values, numbers.len()), grouped.then_some(&groups));
            let is_parameter = role(&draws.columns()[index].name) == Role::Parameter;
            let Some(probabilities) = probabilities.as_ref().filter(|_| is_parameter) else {
                return Ok((summary, None));
            };
            if stride > 1 {
                // Each draw must be followed by the move out of it.
                values = draws.read_first(index, window)?;
            }
            // Missing a tail of this share would move an sd by about three standard errors.
            let deep = (0.5 / summary.ess_bulk.unwrap_or(1.0).sqrt()).min(TAIL);
            let rates = tail_acceptance(&values, probabilities, numbers.len(), [TAIL, deep]);
            let failed =
                rates.into_iter().zip(LEAST_TAIL_ACCEPTANCE).find(|(rate, least)| rate < least);
            Ok((summary, failed.map(|(rate, _)| rate)))
        };
        let (summaries, tails): (Vec<_>, Vec<_>) =
            for_each_column(&indices, at_once, examine)?.into_iter().unzip();

        let named = || judged.iter().map(|&(_, name)| name).zip(&summaries);
        let quantities: Vec<_> =
            named().map(|(name, summary)| Quantity { name, role: role(name), summary }).collect();
        let mut judgement = judge(&quantities, &Criteria { min_ess, chain_numbers: &numbers });
        let tails = judged.iter().zip(tails).filter_map(|(&(_, name), rate)| Some((name, rate?)));
        let funnel = tails.min_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((name, rate)) = funnel {
            judgement.verdict = judgement.verdict.max(Verdict::NotConverged);
            judgement.warnings.insert(0, format!(
                "only {:.0}% of moves out of a tail of `{name}` are accepted, so the posterior is a \
                 funnel there and that tail is visited too rarely; write the model in a non-centred \
                 form, or give `--proposal hmc --shape dense` a smaller `--scale`",
                100.0 * rate
            ));
        }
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
        Ok(Self { judgement, has_funnel: funnel.is_some(), parameters: parameters.collect() })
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

/// Each of at most `at_once` workers takes one column at a time. The results are in order.
fn for_each_column<T: Send>(
    indices: &[usize],
    at_once: u64,
    examine: impl Fn(&mut Workspace, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let (mut workspace, mut done) = (Workspace::default(), Vec::new());
        while let Some(&index) = indices.get(next.fetch_add(1, Ordering::Relaxed)) {
            done.push((index, examine(&mut workspace, index)?));
        }
        Ok(done)
    };
    let workers = at_once.clamp(1, rayon::current_num_threads() as u64) as usize;
    let shares: Vec<_> = (0..workers).into_par_iter().map(worker).collect::<Result<_>>()?;
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
