//! What a run or a summary found: the object that `--json` prints and `run.json` holds.

use std::path::PathBuf;

use manychain_diagnostics::{Summary, Verdict};
use manychain_sampler::{MoveRate, Shape};
use manychain_store::{Cells, Shard, TableColumn};
use serde::{Deserialize, Serialize};

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// It has its `draws`.
    Draws,
    /// Every check passed.
    Converged,
    /// More draws cannot help.
    Invalid,
    /// Running longer brought it no nearer to passing.
    NoProgress,
    /// It reached the cap on draws, or would need far more.
    MaxDraws,
    /// It ran out of `max_time`.
    MaxTime,
    /// It was cancelled, or killed.
    Interrupted,
    /// It has not stopped.
    Running,
}

impl StopReason {
    /// Whether `resume` would carry on with it.
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::MaxTime | Self::Interrupted | Self::Running)
    }
}

/// Wall time, summed over all the processes that have worked on a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seconds {
    /// Reading the model, and finding modes and starts.
    pub setup: f64,
    /// Pilots and burn-in.
    pub warmup: f64,
    /// Kept steps, and writing them.
    pub sampling: f64,
    /// Diagnostics, every stopping check included.
    pub summary: f64,
    /// All of these.
    pub total: f64,
}

impl Seconds {
    pub(crate) fn with_total(self) -> Self {
        Self { total: self.setup + self.warmup + self.sampling + self.summary, ..self }
    }
}

/// One row of the summary table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// The column's name, or the expression that it was derived by.
    pub name: String,
    /// Its figures.
    #[serde(flatten)]
    pub summary: Summary,
}

/// The outcome of a run or a summary. What is unknown or undefined is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// `None` only if the draws were not checked.
    pub verdict: Option<Verdict>,
    /// What is wrong or doubtful about the draws, and what to do.
    pub warnings: Vec<String>,
    /// What was dropped, skipped or assumed in reading the input.
    pub notices: Vec<String>,
    /// The proposal used: never `auto`, and `custom` for a Rust user's own.
    pub proposal: Option<String>,
    /// Its shape.
    pub shape: Option<Shape>,
    /// Its step size.
    pub scale: Option<f64>,
    /// Its degrees of freedom, if it has finitely many.
    pub df: Option<f64>,
    /// The number of chains covered.
    pub chains: usize,
    /// The kept draws of each.
    pub draws: usize,
    /// The warm-up steps in each chain's history.
    pub warmup: Option<u64>,
    /// Steps per kept draw.
    pub thin: Option<u64>,
    /// The run's seed.
    pub seed: Option<u64>,
    /// The share of the run that this covers, unless it is the whole.
    pub shard: Option<Shard>,
    /// The vector instructions used.
    pub simd: String,
    /// The share of all steps after warm-up that moved.
    pub acceptance_rate: Option<f64>,
    /// If a step has several moves, such as Gibbs blocks, the scale and the rate of each.
    pub blocks: Vec<MoveRate>,
    /// The run folder.
    pub out: Option<PathBuf>,
    /// The rows of data in a regression.
    pub rows_used: Option<usize>,
    /// Divergent trajectories, for a proposal that has them.
    pub divergences: Option<u64>,
    /// Why the run stopped.
    pub stop_reason: Option<StopReason>,
    /// Where the time went.
    pub seconds: Seconds,
    /// Every stored quantity whose name does not end in `__`, and then the derived ones.
    pub parameters: Vec<Parameter>,
}

impl Report {
    /// The figures of one quantity.
    pub fn parameter(&self, name: &str) -> Option<&Summary> {
        self.parameters.iter().find(|row| row.name == name).map(|row| &row.summary)
    }

    pub(crate) fn warn_of_divergences(&mut self) {
        self.warnings.extend(self.divergences.filter(|&count| count > 0).map(|count| {
            format!(
                "{count} of the trajectories diverged, so the posterior has a region that is too sharply \
                 curved for the step size; `divergent__` shows where"
            )
        }));
    }

    /// Records a fault that the draws themselves may not show.
    pub(crate) fn fail(&mut self, verdict: Verdict, warning: String) {
        self.verdict = self.verdict.max(Some(verdict));
        self.warnings.insert(0, warning);
    }
}

type Figure = fn(&Summary) -> Option<f64>;

/// The summary table's numeric columns.
pub const FIGURES: [(&str, Figure); 19] = [
    ("mean", |row| row.mean),
    ("sd", |row| row.sd),
    ("q2.5", |row| row.q2_5),
    ("q50", |row| row.q50),
    ("q97.5", |row| row.q97_5),
    ("mcse_mean", |row| row.mcse_mean),
    ("mcse_sd", |row| row.mcse_sd),
    ("ess_bulk", |row| row.ess_bulk),
    ("ess_tail", |row| row.ess_tail),
    ("rhat", |row| row.rhat),
    ("rhat_nested", |row| row.rhat_nested),
    ("mcse_q2.5", |row| row.mcse_q2_5),
    ("mcse_q50", |row| row.mcse_q50),
    ("mcse_q97.5", |row| row.mcse_q97_5),
    ("lower", |row| row.lower),
    ("upper", |row| row.upper),
    ("mcse_lower", |row| row.mcse_lower),
    ("mcse_upper", |row| row.mcse_upper),
    ("interval", |row| row.interval),
];

/// The columns of `summary.parquet`. `None` gives a row of nulls.
pub(crate) fn summary_table(rows: &[Option<&Parameter>]) -> Vec<TableColumn> {
    let names = rows.iter().map(|row| row.map(|row| row.name.clone())).collect();
    let column = |(name, figure): (&str, Figure)| {
        let cells = rows.iter().map(|row| row.and_then(|row| figure(&row.summary)));
        TableColumn::new(name, Cells::Float(cells.collect()))
    };
    let hdi = rows.iter().map(|row| row.map(|row| row.summary.hdi)).collect();
    let mut columns = vec![TableColumn::new("name", Cells::Text(names))];
    columns.extend(FIGURES.map(column));
    columns.push(TableColumn::new("hdi", Cells::Boolean(hdi)));
    columns
}
