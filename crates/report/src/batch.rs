//! The page of a batch, from its table of results.

use std::cmp::Reverse;
use std::path::Path;

use manychain_engine::{Batch, Error, Result};
use manychain_table::{Table, Values};

use crate::html::{self, Html, Tone, html};
use crate::number::{count, or_missing, percent, significant};

const MOST_JOBS: usize = 2000;

/// What may become of a job, worst first: its word in the table, on the page, and its tone.
const STATES: [(&str, &str, Tone); 6] = [
    ("failed", "failed", Tone::Bad),
    ("invalid", "invalid", Tone::Bad),
    ("not_converged", "not converged", Tone::Doubtful),
    ("unfinished", "unfinished", Tone::Doubtful),
    ("done", "not checked", Tone::Doubtful),
    ("converged", "converged", Tone::Good),
];

struct Results(Table);

impl Results {
    fn text(&self, column: &str, row: usize) -> Option<String> {
        match &self.0.column(column)?.values {
            Values::Text(factor) | Values::Unusable { as_text: Some(factor), .. } => {
                factor.levels.get(factor.codes[row] as usize).cloned()
            }
            _ => self.number(column, row).map(|number| number.to_string()),
        }
    }

    fn number(&self, column: &str, row: usize) -> Option<f64> {
        let Values::Number(numbers) = &self.0.column(column)?.values else { return None };
        Some(numbers[row]).filter(|number| !number.is_nan())
    }
}

struct Job {
    /// Its first row in the table.
    row: usize,
    /// Its place in [`STATES`].
    state: usize,
    rhat: Option<f64>,
    ess: Option<f64>,
    remarks: Vec<String>,
}

impl Job {
    fn new(results: &Results, rows: &[usize]) -> Self {
        let row = rows[0];
        let status = results.text("status", row);
        let verdict = results.text("verdict", row).filter(|_| status.as_deref() == Some("done"));
        let word = verdict.or(status).unwrap_or_default();
        let all = |column| rows.iter().filter_map(move |&row| results.number(column, row));
        let remarks = ["error", "warnings", "notices"].map(|column| results.text(column, row));
        Self {
            row,
            state: STATES.iter().position(|state| state.0 == word).unwrap_or(0),
            rhat: all("rhat").reduce(f64::max),
            ess: all("ess_bulk").chain(all("ess_tail")).reduce(f64::min),
            remarks: remarks
                .iter()
                .flatten()
                .flat_map(|text| text.lines())
                .map(Into::into)
                .collect(),
        }
    }

    fn cells(&self, results: &Results) -> Html {
        let (_, state, tone) = STATES[self.state];
        let figure =
            |column, show: fn(f64) -> String| or_missing(results.number(column, self.row), show);
        html! {
            td : results.text("job", self.row);
            td { span(class = format!("badge {}", tone.class())) : state; }
            td(class = "words") : &html::list(&self.remarks);
            : &html::rhat_cell(self.rhat);
            : &html::ess_cell(self.ess);
            td : results.text("proposal", self.row);
            td : figure("acceptance_rate", percent);
            td : figure("draws", |draws| count(draws as usize));
            td : figure("seconds", |seconds| significant(seconds, 2));
        }
    }
}

pub fn page(folder: &Path) -> Result<String> {
    let file = folder.join(Batch::TABLE_FILE);
    if !file.exists() {
        let folder = folder.display();
        return Err(Error::Refused(format!(
            "the batch in {folder} has no results yet; wait for it, or run it again"
        )));
    }
    let results = Results(Table::read(&file)?);
    let rows = Vec::from_iter(0..results.0.rows());
    let key = |row: usize| ["job", "out"].map(|column| results.text(column, row));
    let groups = rows.chunk_by(|&a, &b| key(a) == key(b));
    let mut jobs: Vec<_> = groups.map(|rows| Job::new(&results, rows)).collect();
    jobs.sort_by_key(|job| {
        (job.state, job.remarks.is_empty(), Reverse(job.rhat.map(f64::to_bits)))
    });

    let tone = jobs.first().map_or(Tone::Good, |worst| STATES[worst.state].2);
    let troubled = jobs.iter().filter(|job| STATES[job.state].2 != Tone::Good).count();
    let headline = match troubled {
        0 => "Every job converged.".into(),
        _ => format!("{} of {} jobs did not pass.", count(troubled), count(jobs.len())),
    };
    let advice = "For a job's own page, give its folder under `jobs/` to `manychain report`.";
    let tally = |same: &[Job]| (STATES[same[0].state].1, Some(count(same.len())));
    let tallies: Vec<_> = jobs.chunk_by(|a, b| a.state == b.state).map(tally).collect();
    let note = match jobs.len().saturating_sub(MOST_JOBS) {
        0 => "The worst come first.".into(),
        left => format!("The worst come first; {} more are in `summary.parquet`.", count(left)),
    };
    let titles =
        ["", "", "", "Worst R-hat", "Least ESS", "Proposal", "Accepted", "Draws", "Seconds"];
    let table = html::table(&titles, jobs.iter().take(MOST_JOBS).map(|job| job.cells(&results)));
    let sections = [
        html::banner(tone, &headline, advice, &[]),
        html::facts(&tallies),
        html::section("Jobs", &note, &table),
    ];
    let title = folder.file_name().map_or("Jobs".into(), |name| name.to_string_lossy());
    Ok(html::document("batch", &title, sections))
}
