//! Running one cell.

use std::time::Instant;

use manychain_diagnostics::{Draws, split_rhat};
use manychain_kernel::Lanes;
use manychain_sampler::{
    Chain, Ensemble, Keep, Moves, ProposalKind, Recorded, STATISTICS, Target, TargetError,
};
use rayon::prelude::*;

use super::efficiency::{Efficiency, Path, mean_and_error};
use super::grid::Series;
use super::{Cell, Gait, Start, check_cancelled};
use crate::control::Observer;
use crate::error::refuse;
use crate::{Model, Result, capacity};

/// The chains of one task. It is fixed, so that tasks are the same on any number of threads.
const BLOCK: usize = 32;

/// A chain's path is kept as this many batches at most, so that memory does not grow with its length.
const MOST_BATCHES: u64 = 1024;
const FEWEST_BATCHES: u64 = 16;

const TIMED_STRETCHES: usize = 1000;

/// What all cells share.
pub(super) struct Bench<'a> {
    model: &'a Model<'a>,
    start: &'a Start,
    observer: &'a dyn Observer,
    draws: u64,
    /// Steps in a batch.
    stride: u64,
    cells_in_memory: u64,
}

/// What a block of chains did in a cell.
struct BlockRun {
    /// For each chain, per step.
    acceptance: Vec<f64>,
    squared_jump: Vec<f64>,
    /// For each coordinate.
    paths: Vec<Path>,
    seconds: f64,
    /// Evaluations of the target for each step: more than 1 only for trajectories.
    cost: f64,
}

impl<'a> Bench<'a> {
    pub fn new(
        model: &'a Model<'a>,
        start: &'a Start,
        chains: usize,
        draws: u64,
        memory: u64,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let batch_bytes = 16 * chains as u64 * (model.target().dimension() as u64 + 2);
        let batches = (memory / batch_bytes).min(MOST_BATCHES);
        if batches < FEWEST_BATCHES {
            refuse!(
                "a cell of {chains} chains does not fit; use fewer `--chains`, or raise `--memory`"
            );
        }
        let bytes = batch_bytes * batches.min(draws);
        capacity::require_memory(
            "a cell",
            bytes as f64,
            "use fewer `--chains`, or lower `--memory`",
        )?;
        let cells_in_memory =
            capacity::usable_memory(memory, bytes * rayon::current_num_threads() as u64) / bytes;
        Ok(Self { model, start, observer, draws, stride: draws.div_ceil(batches), cells_in_memory })
    }

    /// Enough cells to give every thread several blocks, as far as memory allows.
    pub fn cells_at_once(&self) -> usize {
        let wanted =
            (8 * rayon::current_num_threads()).div_ceil(self.start.chains.len().div_ceil(BLOCK));
        wanted.min(self.cells_in_memory as usize).max(1)
    }

    pub fn measure(&self, series: &Series, scale: f64) -> Result<Cell> {
        let (built, chains) =
            (series.tuning.build(self.model.target())?, self.start.at_scale(scale));
        let proposal = self.model.proposal().unwrap_or(&built);
        let run = |block| self.run_block(series, proposal, block);
        let blocks: Vec<_> =
            chains.par_chunks(BLOCK).with_max_len(1).map(run).collect::<Result<_>>()?;

        let over_chains = |values: fn(&BlockRun) -> &[f64]| {
            mean_and_error(&blocks.iter().flat_map(values).copied().collect::<Vec<_>>())
        };
        let (acceptance_rate, acceptance_rate_se) = over_chains(|block| &block.acceptance);
        let (esjd, esjd_se) = over_chains(|block| &block.squared_jump);
        let judge = |coordinate: usize| {
            let path = Path::side_by_side(blocks.iter().map(|block| &block.paths[coordinate]));
            (
                path.efficiency(self.stride).per(blocks[0].cost),
                split_rhat(Draws::new(&path.ends, chains.len())),
            )
        };
        let judged: Vec<_> =
            (0..self.model.target().dimension()).into_par_iter().map(judge).collect();
        let least = Efficiency::least(judged.iter().map(|&(efficiency, _)| efficiency));

        let seconds = blocks.iter().map(|block| block.seconds).sum::<f64>()
            / rayon::current_num_threads() as f64;
        let steps_per_second = chains.len() as f64 * self.draws as f64 * blocks[0].cost / seconds;
        let ess_per_step = least.error.map(|_| least.ess_per_step);
        Ok(Cell {
            proposal: series.name.clone(),
            shape: series.tuning.shape,
            scale,
            df: series.tuning.freedom.filter(|df| df.is_finite()),
            acceptance_rate,
            acceptance_rate_se,
            esjd,
            esjd_se,
            ess_per_step,
            ess_per_step_se: least.error,
            ess_per_step_bound: least.error.is_none().then_some(least.ess_per_step),
            ess_per_second: ess_per_step.map(|ess| ess * steps_per_second),
            ess_per_second_se: least.error.map(|error| error * steps_per_second),
            rhat: judged.iter().filter_map(|&(_, rhat)| rhat).reduce(f64::max),
            gait: match (acceptance_rate, series.tuning.proposal) {
                (0.0, _) => Gait::Frozen,
                (..0.05, _) => Gait::Stalls,
                (0.8.., ProposalKind::Walk | ProposalKind::Uniform)
                | (0.98.., ProposalKind::Mala) => Gait::Crawls,
                _ => Gait::Moves,
            },
            best: false,
            out: None,
        })
    }

    fn run_block(&self, series: &Series, proposal: &Moves, chains: &[Chain]) -> Result<BlockRun> {
        let target = Coordinates(self.model.target());
        let (width, columns) = (chains.len(), Vec::from_iter(0..target.dimension()));
        let mut ensemble = Ensemble::with_width(&target, chains, width)?;
        let path = |i: usize| {
            Path::new(chains.iter().map(|chain| chain.point[i]).collect(), self.start.fit.centre[i])
        };
        let mut paths: Vec<_> = columns.iter().copied().map(path).collect();
        // Stretches stay in the second-level cache.
        let stretch = ((1 << 13) / (width * columns.len())).max(1) as u64;
        let mut jumps = Lanes::zeros(columns.len(), stretch as usize * width);
        let (mut squared_jump, mut paces) = (vec![0.0; width], Vec::new());

        for steps_before in (0..self.draws).step_by(stretch as usize) {
            check_cancelled(self.observer)?;
            let began = Instant::now();
            let keep = Keep { thin: 1, steps_before, selection: columns[..].into() };
            let Recorded { columns, draws } =
                ensemble.sample(proposal, stretch.min(self.draws - steps_before), keep)?;
            if paces.len() < TIMED_STRETCHES {
                paces.push(began.elapsed().as_secs_f64() / draws as f64);
            }

            let coordinates = paths.iter_mut().zip(&columns[STATISTICS.len()..]);
            for ((path, values), jumps) in coordinates.zip(jumps.iter_rows_mut()) {
                path.extend(values, self.stride, jumps);
            }
            series.tuning.fit.factor.solve(&mut jumps);
            for step in jumps.iter_rows().flat_map(|row| row[..draws * width].chunks_exact(width)) {
                squared_jump.iter_mut().zip(step).for_each(|(sum, jump)| *sum += jump * jump);
            }
        }
        // The median ignores the stretches in which the thread lost its core.
        paces.sort_by(f64::total_cmp);
        let (seconds, ended) = (paces[paces.len() / 2] * self.draws as f64, ensemble.chains());
        let per_step = |total: f64| total / self.draws as f64;
        Ok(BlockRun {
            cost: per_step(ended[0].leapfrogs as f64).max(1.0),
            acceptance: ended
                .iter()
                .map(|chain| per_step(chain.accepted as f64 / proposal.counted_per_step() as f64))
                .collect(),
            squared_jump: squared_jump.into_iter().map(per_step).collect(),
            paths,
            seconds,
        })
    }
}

/// A target that records its unconstrained coordinates, in which steps are measured.
struct Coordinates<'a>(&'a dyn Target);

impl Target for Coordinates<'_> {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn log_density(&self, points: &Lanes, out: &mut [f64]) -> std::result::Result<(), TargetError> {
        self.0.log_density(points, out)
    }

    fn has_gradient(&self) -> bool {
        self.0.has_gradient()
    }

    fn gradient(
        &self,
        points: &Lanes,
        out: &mut [f64],
        gradient: &mut Lanes,
    ) -> std::result::Result<(), TargetError> {
        self.0.gradient(points, out, gradient)
    }
}
