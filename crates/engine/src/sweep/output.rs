//! What a sweep leaves behind: its table, its cells' draws and a command.

use std::path::{Path, PathBuf};

use manychain_sampler::{Snapshot, Tuning};
use manychain_store::{Cells, TableColumn, write_atomically, write_table};

use super::grid::Series;
use super::{Cell, Grid, Start, Sweep};
use crate::checkpoint::{Checkpoint, RunState};
use crate::config::{in_file, read_text};
use crate::error::refuse;
use crate::run::{self, Run};
use crate::{Model, Options, Result, Settings};

pub(super) enum Destination {
    File(PathBuf),
    Folder { path: PathBuf, save_draws: bool },
}

impl Destination {
    /// Refuses a place that holds anything, before any work is done.
    pub fn check(settings: &Settings, grid: &Grid) -> Result<Option<Self>> {
        let is_file =
            |path: &Path| path.extension().is_some_and(|extension| extension == "parquet");
        let path = settings.options().out.clone();
        if grid.save_draws && path.as_deref().is_none_or(is_file) {
            refuse!("`--save-draws` needs `--out` to name a folder");
        }
        let Some(path) = path else { return Ok(None) };
        if path.exists()
            && (is_file(&path) || !path.read_dir().is_ok_and(|mut all| all.next().is_none()))
        {
            refuse!("{} already exists; give `--out` a new place", path.display());
        }
        let destination = match is_file(&path) {
            true => Self::File(path),
            false => Self::Folder { path, save_draws: grid.save_draws },
        };
        let table = destination.table();
        let folder = table.parent().unwrap_or(&table);
        std::fs::create_dir_all(folder).map_err(|error| in_file(folder, error))?;
        Ok(Some(destination))
    }

    pub fn table(&self) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::Folder { path, .. } => path.join("sweep.parquet"),
        }
    }

    /// If asked, runs each cell again from the same state, as an ordinary run: the same steps.
    pub fn keep_draws(
        &self,
        model: &Model,
        settings: &Settings,
        start: &Start,
        draws: u64,
        all: &mut [Series],
    ) -> Result<()> {
        let Self::Folder { path, save_draws: true } = self else { return Ok(()) };
        for Series { tuning, cells, .. } in all {
            for cell in cells {
                let folder = path.join("cells").join(format!(
                    "{}-{}-{}",
                    cell.proposal,
                    cell.shape,
                    cell.scale_text()
                ));
                let options =
                    Options { draws: Some(draws), ..options_of(settings.options().clone(), cell) };
                let settings = Settings::new(options)?;
                let tuning = Tuning { scale: cell.scale, ..tuning.clone() };
                let sampler = Snapshot::warmed(tuning, start.steps, start.at_scale(cell.scale));
                let checkpoint = Checkpoint {
                    settings: settings.stored()?,
                    state: RunState::default(),
                    sampler,
                };
                Run::start(
                    model,
                    &settings,
                    run::Destination::Folder(folder.clone()),
                    Some(checkpoint),
                    &(),
                )?;
                cell.out = Some(folder);
            }
        }
        Ok(())
    }

    pub fn write(&self, sweep: &Sweep) -> Result<()> {
        write_table(&self.table(), &columns(sweep))?;
        if let Self::Folder { path, .. } = self {
            let mut json = serde_json::json!(sweep);
            json["curves"] = serde_json::json!(sweep.curves);
            write_atomically(&path.join(Sweep::FILE_NAME), format!("{json:#}\n").as_bytes())?;
        }
        Ok(())
    }
}

impl Sweep {
    /// The file in a sweep's folder that holds all of it.
    pub const FILE_NAME: &str = "sweep.json";

    /// Reads the sweep in a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(Self::FILE_NAME);
        serde_json::from_str(&read_text(&path)?).map_err(|error| in_file(&path, error))
    }
}

fn columns(sweep: &Sweep) -> Vec<TableColumn> {
    let text = |name, value: fn(&Cell) -> String| {
        TableColumn::new(name, Cells::Text(sweep.rows.iter().map(value).map(Some).collect()))
    };
    let float = |name, value: fn(&Cell) -> Option<f64>| {
        TableColumn::new(name, Cells::Float(sweep.rows.iter().map(value).collect()))
    };
    vec![
        text("proposal", |cell| cell.proposal.clone()),
        text("shape", |cell| cell.shape.to_string()),
        float("scale", |cell| Some(cell.scale)),
        float("df", |cell| cell.df),
        float("acceptance_rate", |cell| Some(cell.acceptance_rate)),
        float("acceptance_rate_se", |cell| Some(cell.acceptance_rate_se)),
        float("esjd", |cell| Some(cell.esjd)),
        float("esjd_se", |cell| Some(cell.esjd_se)),
        float("ess_per_step", |cell| cell.ess_per_step),
        float("ess_per_step_se", |cell| cell.ess_per_step_se),
        float("ess_per_step_bound", |cell| cell.ess_per_step_bound),
        float("ess_per_second", |cell| cell.ess_per_second),
        float("ess_per_second_se", |cell| cell.ess_per_second_se),
        float("rhat", |cell| cell.rhat),
        text("gait", |cell| cell.gait.to_string()),
        TableColumn::new(
            "best",
            Cells::Boolean(sweep.rows.iter().map(|cell| Some(cell.best)).collect()),
        ),
    ]
}

/// `options`, with the cell's proposal.
fn options_of(options: Options, cell: &Cell) -> Options {
    let proposal = cell.proposal.parse().ok();
    let df = cell.df.or(options.df.filter(|_| cell.proposal == "laplace"));
    Options {
        proposal,
        shape: proposal.map(|_| cell.shape),
        scale: Some(cell.scale),
        df,
        ..options
    }
}

/// The command that samples the same model with the cell's proposal, until it has converged.
pub fn sample_command(settings: &Settings, cell: &Cell) -> Result<String> {
    let Options { model, data, formula, family, link, trials, prior, subset, init, .. } =
        settings.options().clone();
    let df = settings.options().df;
    let options = Options {
        model,
        data,
        formula,
        family,
        link,
        trials,
        prior,
        subset,
        init,
        df,
        ..Options::default()
    };
    options_of(options, cell).sample_command()
}
