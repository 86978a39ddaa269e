//! A batch as text.

use manychain_engine::{Batch, JobOutcome, JobStatus, Verdict};

use super::{printable, significant};

/// Every job that needs attention, then the counts.
pub fn batch(batch: &Batch) -> String {
    let mut lines = Vec::new();
    for job in &batch.jobs {
        let remarks =
            job.report.iter().flat_map(|report| report.warnings.iter().chain(&report.notices));
        let remarks: Vec<_> =
            job.error.iter().chain(remarks).flat_map(|text| text.lines()).collect();
        if !remarks.is_empty() {
            lines.push(format!("{}: {}", printable(&job.job), state(job)));
            lines.extend(remarks.into_iter().map(|line| format!("    {}", printable(line))));
        }
    }
    let mut states: Vec<_> = batch.jobs.iter().map(state).collect();
    states.sort();
    let counts: Vec<_> =
        states.chunk_by(|a, b| a == b).map(|same| format!("{} {}", same.len(), same[0])).collect();
    let seconds = significant(batch.seconds, 2);
    lines.push(format!("Jobs: {}, in {seconds} s", counts.join(", ")));
    lines.push(format!("Table: {}", batch.table.display()));
    lines.join("\n")
}

fn state(job: &JobOutcome) -> String {
    let verdict: Option<Verdict> = job.report.as_ref().and_then(|report| report.verdict);
    verdict
        .filter(|_| job.status == JobStatus::Done)
        .map_or(job.status.to_string(), |verdict| verdict.to_string())
}
