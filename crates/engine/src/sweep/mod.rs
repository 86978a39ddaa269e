//! A grid of proposal scalings, each measured from the same stationary chains.

mod cell;
mod curve;
mod efficiency;
mod findings;
mod grid;
mod output;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use manychain_sampler::{Chain, Gaussian, PILOTS, Plan, Problem, ProposalKind, Sampler, Shape};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use curve::{Curve, Trace};
pub use grid::Grid;

use crate::control::{Activity, Observer, Progress, with_threads};
use crate::error::refuse;
use crate::pace::Pace;
use crate::stored::Stored;
use crate::{Error, Model, Result, Settings, capacity};
use cell::Bench;
use grid::Series;

/// Above this split R-hat, the chains that the cells start from are not stationary.
const MIXED_RHAT: f64 = 1.1;

/// How a cell's chains move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Gait {
    /// Neither extreme.
    Moves,
    /// Over 80% of a walk's steps, or 98% of `mala`'s, are accepted: they are too small.
    Crawls,
    /// Under 5% of steps are accepted.
    Stalls,
    /// None is.
    Frozen,
}

/// One proposal, shape and scale. Each `_se` is a standard error, from the spread over chains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The proposal's name.
    pub proposal: String,
    /// Its shape.
    pub shape: Shape,
    /// Its step size.
    pub scale: f64,
    /// Its degrees of freedom, if it has finitely many.
    pub df: Option<f64>,
    /// The share of steps that moved.
    pub acceptance_rate: f64,
    /// Its standard error.
    pub acceptance_rate_se: f64,
    /// The mean of |L^-1 (x' - x)|^2 over all steps, with L the shape's factor.
    #[serde(deserialize_with = "curve::null_as_nan")]
    pub esjd: f64,
    /// Its standard error.
    #[serde(deserialize_with = "curve::null_as_nan")]
    pub esjd_se: f64,
    /// The least ESS of a coordinate's mean, per step (for `hmc`, per leapfrog step). `None`
    /// if the cell was too short to tell.
    pub ess_per_step: Option<f64>,
    /// Its standard error.
    pub ess_per_step_se: Option<f64>,
    /// For a cell that was too short, an estimated upper bound instead.
    pub ess_per_step_bound: Option<f64>,
    /// That ESS over the time that all threads would take for the cell's steps.
    pub ess_per_second: Option<f64>,
    /// Its standard error, without the noise of the clock.
    pub ess_per_second_se: Option<f64>,
    /// The largest split R-hat of a coordinate.
    pub rhat: Option<f64>,
    /// How its chains move.
    pub gait: Gait,
    /// Whether it has the most ESS per step among the cells of its proposal.
    pub best: bool,
    /// Its run folder, if the draws were kept.
    pub out: Option<PathBuf>,
}

impl Cell {
    /// The scale, in the shorter of plain and scientific notation.
    pub fn scale_text(&self) -> String {
        let (plain, scientific) = (self.scale.to_string(), format!("{:e}", self.scale));
        if plain.len() > scientific.len() + 3 { scientific } else { plain }
    }

    /// The ESS per step, or failing that its bound.
    pub fn efficiency(&self) -> f64 {
        self.ess_per_step.or(self.ess_per_step_bound).unwrap_or(0.0)
    }
}

/// The outcome of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// The seed of the warm-up and of every cell.
    pub seed: u64,
    /// Chains in each cell.
    pub chains: usize,
    /// Steps of each chain in each cell.
    pub draws: u64,
    /// The number of unconstrained coordinates.
    #[serde(default)]
    pub dimension: usize,
    /// The cells, by proposal, shape and ascending scale.
    pub rows: Vec<Cell>,
    /// Short traces of each proposal and shape. Only `sweep.json` has them as JSON.
    #[serde(default, skip_serializing)]
    pub curves: Vec<Curve>,
    /// What the table shows, in words.
    pub findings: Vec<String>,
    /// Why the table may mislead.
    pub warnings: Vec<String>,
    /// The `sample` command for the best cell; `None` if no cell is usable.
    pub command: Option<String>,
    /// The Parquet file of the cells, if one was written.
    pub out: Option<PathBuf>,
    /// Wall time.
    pub seconds: f64,
}

impl Sweep {
    /// Of each proposal's best cell, the one with the most ESS per second.
    pub fn winner(&self) -> Option<&Cell> {
        let speed = |cell: &Cell| cell.ess_per_second.unwrap_or(0.0);
        self.rows.iter().filter(|cell| cell.best).max_by(|a, b| speed(a).total_cmp(&speed(b)))
    }
}

/// Warms up once with `auto`, then runs every cell of the grid from those chains.
///
/// Of the settings it uses `chains` and `draws` (both per cell), `seed`, `warmup`, `init`, `df`,
/// `out`, `keep`, `threads` and `memory`.
pub fn sweep(
    model: &Model,
    settings: &Settings,
    grid: &Grid,
    observer: &dyn Observer,
) -> Result<Sweep> {
    let settings = &settings.for_model(model)?;
    grid.check(model)?;
    Stored::select(model.target().columns(), &settings.options().keep)?;
    if settings.plan().no_hastings || settings.options().shard.is_some() {
        refuse!("a sweep takes neither `no-hastings` nor `shard`");
    }
    let destination = output::Destination::check(settings, grid)?;
    let (chains, dimension) = (settings.total_chains(), model.target().dimension());
    // Some eighteen autocorrelation times of an ideal walk.
    let draws = settings.options().draws.unwrap_or((60 * dimension as u64).max(1000));
    if chains < 2 {
        refuse!(
            "a sweep needs at least 2 chains, since its standard errors come from their spread"
        );
    }
    capacity::check_sampler(model, settings, dimension)?;
    capacity::check_dense(model, "sweep a smaller version of the model")?;
    model.notices().iter().for_each(|notice| observer.notice(notice));

    with_threads(settings.options().threads, || {
        let start = Start::warm_up(model, settings, observer)?;
        let mut series = grid.series(model, settings, &start)?;
        let bench = Bench::new(model, &start, chains, draws, settings.memory(), observer)?;
        measure_all(&bench, &mut series, observer)?;
        findings::mark_best(&mut series);
        if let Some(destination) = &destination {
            destination.keep_draws(model, settings, &start, draws, &mut series)?;
        }

        let curve = |series| Curve::new(model, &start, series, draws);
        let mut sweep = Sweep {
            seed: settings.seed(),
            chains,
            draws,
            dimension,
            curves: series.par_iter().map(curve).collect::<Result<_>>()?,
            findings: findings::describe(&series),
            rows: series.into_iter().flat_map(|series| series.cells).collect(),
            warnings: start.warnings,
            command: None,
            out: destination.as_ref().map(output::Destination::table),
            seconds: settings.created().elapsed().as_secs_f64(),
        };
        sweep.command =
            sweep.winner().map(|cell| output::sample_command(settings, cell)).transpose()?;
        destination.map(|destination| destination.write(&sweep)).transpose()?;
        Ok(sweep)
    })
}

/// Measures the scales that each series asks for, until none asks for more.
fn measure_all(bench: &Bench, series: &mut [Series], observer: &dyn Observer) -> Result<()> {
    let done = AtomicU64::new(0);
    loop {
        let wanted = |(index, series): (usize, &mut Series)| {
            series.next_scales().into_iter().map(move |scale| (index, scale))
        };
        let pending: Vec<_> = series.iter_mut().enumerate().flat_map(wanted).collect();
        if pending.is_empty() {
            return Ok(());
        }
        let total = Some(done.load(Ordering::Relaxed) + pending.len() as u64);
        for wave in pending.chunks(bench.cells_at_once()) {
            let measure = |&(index, scale): &(usize, f64)| {
                let cell = bench.measure(&series[index], scale)?;
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                observer.progress(Progress {
                    activity: Activity::Cells,
                    done,
                    total,
                    acceptance_rate: None,
                });
                Ok((index, cell))
            };
            for (index, cell) in wave.par_iter().map(measure).collect::<Result<Vec<_>>>()? {
                series[index].insert(cell);
            }
        }
    }
}

fn check_cancelled(observer: &dyn Observer) -> Result<()> {
    if observer.is_cancelled() {
        Err(Error::Refused("the sweep was cancelled".into()))
    } else {
        Ok(())
    }
}

/// Stationary chains, and what their draws say of the target.
struct Start {
    chains: Vec<Chain>,
    /// The draws' mean and covariance.
    fit: Gaussian,
    /// The steps in each chain's history.
    steps: u64,
    warnings: Vec<String>,
}

impl Start {
    fn warm_up(model: &Model, settings: &Settings, observer: &dyn Observer) -> Result<Self> {
        let Plan { warmup, init, seed, .. } = settings.plan().clone();
        let plan = Plan { proposal: ProposalKind::Auto, warmup, init, seed, ..Plan::default() };
        // However few chains the cells have, the shapes are learnt from enough.
        let chains = 0..settings.total_chains().max(PILOTS);
        let mut sampler =
            Sampler::start(Problem { target: model.target(), proposal: None, plan, chains })?;
        let mut pace = Pace::new(1000);
        while !sampler.is_warm() {
            pace.time(|steps| sampler.warm_up(steps, None))?;
            let done = sampler.warmup_steps();
            observer.progress(Progress {
                activity: Activity::Warmup,
                done,
                total: None,
                acceptance_rate: None,
            });
            check_cancelled(observer)?;
        }
        let (fit, rhat) = sampler.fit_draws()?;
        let mut warnings = sampler.cautions().to_vec();
        if rhat > MIXED_RHAT {
            warnings.push(format!(
                "the warm-up did not mix (R-hat {rhat:.2}), so the cells may not show stationary \
                 behaviour; `manychain sample` on this model will name the cause"
            ));
        }
        let mut chains = sampler.ensemble().map_or(Vec::new(), |ensemble| ensemble.chains());
        chains.truncate(settings.total_chains());
        Ok(Self { chains, fit, steps: sampler.warmup_steps() + sampler.sampling_steps(), warnings })
    }

    /// The chains, with this step size and no acceptances counted.
    fn at_scale(&self, scale: f64) -> Vec<Chain> {
        let (points, streams) =
            self.chains.iter().map(|chain| (chain.point.clone(), chain.stream)).unzip();
        Chain::fresh(points, streams, scale)
    }
}
