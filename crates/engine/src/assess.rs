//! From draws to a summary and a verdict, within a memory budget.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytesize::ByteSize;
use manychain_diagnostics::{
    BYTES_PER_VALUE, Criteria, Draws, Judgement, Quantity, Role, Summary, Verdict, Workspace, judge,
};
use manychain_sampler::PILOTS;
use manychain_store::{ColumnKind, ColumnSpec, DrawSet};
use rayon::prelude::*;

use crate::derive::Derivation;
use crate::error::refuse;
use crate::evidence::Evidence;
use crate::funnel::{self, Acceptances};
use crate::{Parameter, Questions, Report, Result, capacity};

/// A value's own 8 bytes, and what summarising it takes.
const BYTES_PER_DRAW: u64 = 8 + BYTES_PER_VALUE as u64;

const LOG_DENSITY: &str = "lp__";

/// The diagnostics of some draws.
pub(crate) struct Assessment {
    pub judgement: Judgement,
    /// Whether the verdict failed on the acceptance in some parameter's tail.
    pub has_funnel: bool,
    parameters: Vec<Parameter>,
}

/// One quantity, summarised.
struct Row {
    name: String,
    role: Role,
    summary: Summary,
    /// The acceptance in its tail, if that is too low.
    tail_acceptance: Option<f64>,
}

impl Assessment {
    /// Summarises `lp__`, every column whose name does not end in `__`, and what the `questions`
    /// derive. Without `evidence`, the draws are anybody's. If one column exceeds `memory`, evenly
    /// spaced iterations stand for it.
    pub fn of(
        draws: &DrawSet,
        evidence: Option<&Evidence>,
        questions: &Questions,
        min_ess: f64,
        memory: u64,
    ) -> Result<Self> {
        let derivations = Derivation::all(&questions.derive, draws.columns())?;
        for (derivation, evidence) in derivations.iter().zip(evidence.into_iter().cycle()) {
            derivation.require_whole(&evidence.incomplete)?;
        }
        let numbers: Vec<i64> = draws.chain_numbers().iter().map(|&n| n as i64).collect();
        let grouped = evidence.is_some_and(|e| e.start_groups) && numbers.len() > PILOTS;
        let groups: Vec<u32> = numbers.iter().map(|n| (n % PILOTS as i64) as u32).collect();
        let summarize = |workspace: &mut Workspace, values: &[f64]| {
            let (draws, groups) = (Draws::new(values, numbers.len()), grouped.then_some(&*groups));
            workspace.summarize_with(draws, groups, questions.credible_interval())
        };

        let (stride, bytes) = stride_within(numbers.len(), draws.draws() as u64, memory)?;
        let usable = capacity::usable_memory(memory, bytes * rayon::current_num_threads() as u64);
        let judged = judged_columns(draws.columns(), evidence);
        let moves = evidence
            .filter(|e| e.hamiltonian)
            .map(|e| Acceptances::read(draws, e.fine_steps))
            .transpose()?;
        let mut rows =
            for_each(&judged, usable / bytes.max(1), |(workspace, values), &(index, role)| {
                *values = draws.read_over(std::mem::take(values), index, stride)?;
                let summary = summarize(workspace, values);
                let tail_acceptance = match moves.as_ref().filter(|_| role == Role::Parameter) {
                    Some(moves) if stride == 1 => moves.failed_tail(values, &summary),
                    // Each draw must be followed by the move out of it.
                    Some(moves) => {
                        moves.failed_tail(&draws.read_first(index, moves.window)?, &summary)
                    }
                    None => None,
                };
                Ok(Row {
                    name: draws.columns()[index].name.clone(),
                    role,
                    summary,
                    tail_acceptance,
                })
            })?;
        // Half of the memory is for derived columns, and the rest for their inputs or summaries.
        let at_once = (usable / 2 / (bytes / BYTES_PER_DRAW * 8).max(1)).max(1) as usize;
        for derivation in &derivations {
            for batch in derivation.rows.chunks(at_once) {
                let columns = derivation.evaluate(draws, batch, stride, usable / 2)?;
                let named: Vec<_> = batch.iter().map(|(name, _)| name).zip(&columns).collect();
                rows.extend(for_each(
                    &named,
                    usable / 2 / bytes.max(1),
                    |(workspace, _), column| {
                        let (name, summary) = (column.0.clone(), summarize(workspace, column.1));
                        Ok(Row { name, role: Role::Question, summary, tail_acceptance: None })
                    },
                )?);
            }
        }

        let mut assessment = Self::judge(rows, &Criteria { min_ess, chain_numbers: &numbers });
        if stride > 1 {
            assessment.judgement.warnings.push(format!(
                "to fit in {}, the summary uses 1 in {stride} draws, so it understates the ESS; \
                 raise `--memory` to use them all",
                ByteSize(memory)
            ));
        }
        Ok(assessment)
    }

    fn judge(rows: Vec<Row>, criteria: &Criteria) -> Self {
        let quantities: Vec<_> = (rows.iter())
            .map(|row| Quantity { name: &row.name, role: row.role, summary: &row.summary })
            .collect();
        let mut judgement = judge(&quantities, criteria);
        let tails = rows.iter().filter_map(|row| Some((&row.name, row.tail_acceptance?)));
        let warning = tails.min_by(|a, b| a.1.total_cmp(&b.1)).map(funnel::warning);
        let has_funnel = warning.is_some();
        if let Some(warning) = warning {
            judgement.verdict = judgement.verdict.max(Verdict::NotConverged);
            judgement.warnings.insert(0, warning);
        }
        let shown = rows.into_iter().filter(|row| row.role != Role::LogDensity);
        let parameters = shown.map(|Row { name, summary, .. }| Parameter { name, summary });
        Self { judgement, has_funnel, parameters: parameters.collect() }
    }

    pub fn add_to(self, report: &mut Report) {
        report.verdict = report.verdict.max(Some(self.judgement.verdict));
        report.warnings.extend(self.judgement.warnings);
        report.parameters = self.parameters;
    }
}

/// The position and the role of each column that the verdict covers.
fn judged_columns(columns: &[ColumnSpec], evidence: Option<&Evidence>) -> Vec<(usize, Role)> {
    let derived: HashSet<_> = evidence.iter().flat_map(|e| &e.derived).collect();
    // Stan's samplers never accept a NaN in a parameter, so one in their draws was derived.
    let has = |name: &str| columns.iter().any(|column| column.name == name);
    let is_stans = has(LOG_DENSITY) && (has("accept_stat__") || has("stepsize__"));
    let role = |ColumnSpec { name, kind }: &ColumnSpec| match evidence {
        _ if name == LOG_DENSITY => Some(Role::LogDensity),
        _ if name.ends_with("__") => None,
        None => Some(if is_stans { Role::Derived } else { Role::Unknown }),
        Some(_) if derived.contains(name) => Some(Role::Derived),
        Some(_) if *kind == ColumnKind::Float => Some(Role::Parameter),
        Some(evidence) => Some(
            evidence.discrete_starts.get(name).map_or(Role::Discrete, |&at| Role::StartedAt(at)),
        ),
    };
    columns.iter().enumerate().filter_map(|(index, column)| Some((index, role(column)?))).collect()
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

/// Each of at most `at_once` workers takes one column at a time, and keeps its memory for the next.
/// The results are in order.
fn for_each<T: Sync>(
    columns: &[T],
    at_once: u64,
    examine: impl Fn(&mut (Workspace, Vec<f64>), &T) -> Result<Row> + Sync,
) -> Result<Vec<Row>> {
    let next = AtomicUsize::new(0);
    let worker = |_| {
        let (mut scratch, mut done) = (Default::default(), Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(column) = columns.get(index) else { return Ok(done) };
            done.push((index, examine(&mut scratch, column)?));
        }
    };
    let workers = at_once.clamp(1, rayon::current_num_threads() as u64) as usize;
    let shares: Vec<_> = (0..workers).into_par_iter().map(worker).collect::<Result<_>>()?;
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_cached_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
