//! The scheduler: any number of chains, as blocks on the current rayon pool.

use manychain_kernel::{DrawSeeds, LANE_GROUP, Lanes, Row};
use rayon::prelude::*;

use crate::accept::Position;
use crate::block::Block;
use crate::proposal::Trajectories;
use crate::{Chain, Moves, Target, TargetError};

/// The names of the columns that come before the target's in [`Recorded`].
pub const STATISTICS: [&str; 2] = ["lp__", "accept_stat__"];

/// The names of the columns that describe Hamiltonian moves: whether any since the last kept draw
/// diverged, their leapfrog steps, and the energy at the start of the last.
pub const TRAJECTORY_STATISTICS: [&str; 3] = ["divergent__", "n_leapfrog__", "energy__"];

/// Which columns to record after [`STATISTICS`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Whether [`TRAJECTORY_STATISTICS`] come next.
    pub trajectories: bool,
    /// Then these of the target's columns.
    pub columns: &'a [usize],
}

impl<'a> From<&'a [usize]> for Selection<'a> {
    fn from(columns: &'a [usize]) -> Self {
        Self { trajectories: false, columns }
    }
}

impl Selection<'_> {
    fn statistics(self) -> usize {
        STATISTICS.len() + if self.trajectories { TRAJECTORY_STATISTICS.len() } else { 0 }
    }
}

/// What to keep of a stretch of steps.
#[derive(Clone, Copy, Debug)]
pub struct Keep<'a> {
    /// Keep every `thin`th step.
    pub thin: u64,
    /// How many steps came before this stretch, so that thinning carries on across stretches.
    pub steps_before: u64,
    /// Which columns to keep.
    pub selection: Selection<'a>,
}

/// Kept draws: [`STATISTICS`], then the [`Selection`], each as `[draw * chains + chain]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded {
    /// The columns.
    pub columns: Vec<Vec<f64>>,
    /// The number of draws of each chain.
    pub draws: usize,
}

/// Independent chains on one target. Their draws depend on neither the block width nor the pool.
pub struct Ensemble<'a> {
    target: &'a dyn Target,
    blocks: Vec<Block>,
    stored_columns: usize,
}

impl<'a> Ensemble<'a> {
    /// Blocks of the width that suits the current pool.
    pub fn new(target: &'a dyn Target, chains: &[Chain]) -> Result<Self, TargetError> {
        let threads = if target.shares_cores() { 1 } else { rayon::current_num_threads() };
        let width = best_width(chains.len(), target.dimension(), threads);
        Self::with_width(target, chains, width)
    }

    /// Blocks of `width` chains.
    pub fn with_width(
        target: &'a dyn Target,
        chains: &[Chain],
        width: usize,
    ) -> Result<Self, TargetError> {
        let width = if target.wants_one_block() { chains.len() } else { width };
        let blocks = chains.par_chunks(width).map(|chains| Block::new(target, chains));
        let blocks = blocks.collect::<Result<_, _>>()?;
        Ok(Self { target, blocks, stored_columns: target.columns().len() })
    }

    /// The state of every chain, from which [`new`](Self::new) carries on exactly.
    pub fn chains(&self) -> Vec<Chain> {
        let lanes = |block| (0..Block::len(block)).map(move |lane| Block::chain(block, lane));
        self.blocks.iter().flat_map(lanes).collect()
    }

    /// How many candidates all chains have accepted.
    pub fn accepted(&self) -> u64 {
        self.gather(|block| &block.tally.accepted).map(|count| count as u64).sum()
    }

    /// If a step has several moves, the share of each one's candidates that were accepted.
    pub(crate) fn rate_of_move(&self, at: usize) -> Option<f64> {
        let tried = self.blocks[0].by_move.get(at)?.0 as f64;
        let accepted = Vec::from_iter(self.gather(move |block| &block.by_move[at].1));
        (tried > 0.0).then(|| accepted.iter().sum::<f64>() / (tried * accepted.len() as f64))
    }

    /// From now on, drops the Hastings term.
    pub fn drop_correction(&mut self) {
        self.blocks.iter_mut().for_each(|block| block.corrected = false);
    }

    /// How many of all chains' trajectories have diverged.
    pub fn divergences(&self) -> u64 {
        let of_block = |block: &Block| {
            let lanes = block.divergences.iter().zip(&block.trajectories.divergences);
            lanes.take(block.len()).map(|(earlier, recent)| earlier + recent).sum::<u64>()
        };
        self.blocks.iter().map(of_block).sum()
    }

    /// Starts the counts of acceptances and trajectories again.
    pub fn reset_tallies(&mut self) {
        for block in &mut self.blocks {
            block.tally.clear();
            block.by_move.clear();
            block.trajectories.leapfrogs = 0;
            block.trajectories.divergences.fill(0);
            block.divergences.fill(0);
        }
    }

    /// Makes `steps` steps and keeps nothing.
    pub fn advance(&mut self, moves: &Moves, steps: u64) -> Result<(), TargetError> {
        let target = self.target;
        let advance = |block: &mut Block| (0..steps).try_for_each(|_| block.step(target, moves));
        self.blocks.par_iter_mut().with_max_len(1).try_for_each(advance)
    }

    /// Makes `steps` steps and returns the kept draws. A rejection records the same point again.
    pub fn sample(
        &mut self,
        moves: &Moves,
        steps: u64,
        keep: Keep<'_>,
    ) -> Result<Recorded, TargetError> {
        let lead = keep.steps_before % keep.thin;
        let draws = ((lead + steps) / keep.thin) as usize;
        let chains: usize = self.blocks.iter().map(Block::len).sum();
        let count = keep.selection.statistics() + keep.selection.columns.len();
        let mut columns: Vec<_> = (0..count).map(|_| vec![0.0; draws * chains]).collect();

        // Each block gets its own lanes of every row, in the order in which it will fill them.
        let mut shares: Vec<_> =
            self.blocks.iter().map(|_| Vec::with_capacity(draws * count)).collect();
        let mut rows: Vec<_> = columns.iter_mut().map(|c| c.chunks_exact_mut(chains)).collect();
        for _ in 0..draws {
            for row in rows.iter_mut().filter_map(Iterator::next) {
                let pieces = row.chunks_mut(self.blocks[0].len());
                shares.iter_mut().zip(pieces).for_each(|(share, piece)| share.push(piece));
            }
        }

        let (target, stored_columns) = (self.target, self.stored_columns);
        let decisions = (keep.thin * moves.counted_per_step()) as f64;
        let fill = |(block, mut share): (&mut Block, Vec<&mut [f64]>)| {
            let mut values = Lanes::zeros(stored_columns, block.len());
            let (mut slots, mut since_kept) = (share.chunks_exact_mut(count), lead);
            for _ in 0..steps {
                block.step(target, moves)?;
                since_kept += 1;
                if since_kept == keep.thin {
                    since_kept = 0;
                    if !keep.selection.columns.is_empty() {
                        let seeds = DrawSeeds { keys: &block.keys, step: block.steps };
                        target.record(&block.current.points, seeds, &mut values)?;
                    }
                    let slots = slots.next().expect("there is a slot for each kept draw");
                    keep_draw(block, &values, keep, decisions, slots);
                }
            }
            Ok::<_, TargetError>(())
        };
        self.blocks.par_iter_mut().zip(shares).with_max_len(1).try_for_each(fill)?;
        Ok(Recorded { columns, draws })
    }

    /// One value for each chain, from a row of each block.
    pub(crate) fn gather<'s>(
        &'s self,
        row: impl Fn(&'s Block) -> &'s [f64] + 's,
    ) -> impl Iterator<Item = f64> + 's {
        self.blocks.iter().flat_map(move |block| row(block)[..block.len()].iter().copied())
    }

    /// The current points, or the last candidates, of all chains together.
    pub(crate) fn position(&self, which: fn(&Block) -> &Position) -> Position {
        let log_density: Row = self.gather(move |b| &which(b).log_density).collect();
        let chains = self.blocks.iter().map(Block::len).sum();
        let join = |part: fn(&Position) -> &Lanes| {
            let mut joined = Lanes::zeros(part(which(&self.blocks[0])).rows(), chains);
            for (index, row) in joined.iter_rows_mut().enumerate() {
                let values = self.gather(move |block| part(which(block)).row(index));
                row.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
            }
            joined
        };
        let (points, gradient) =
            (join(|position| &position.points), join(|position| &position.gradient));

        Position { points, log_density, gradient }
    }

    /// Each chain's step size.
    pub(crate) fn scales_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        self.blocks.iter_mut().flat_map(|block| {
            let chains = block.len();
            &mut block.scale[..chains]
        })
    }
}

fn keep_draw(
    block: &mut Block,
    values: &Lanes,
    keep: Keep<'_>,
    decisions: f64,
    slots: &mut [&mut [f64]],
) {
    let chains = block.len();
    slots[0].copy_from_slice(&block.current.log_density[..chains]);
    for (slot, sum) in slots[1].iter_mut().zip(&mut *block.tally.probability) {
        *slot = std::mem::take(sum) / decisions;
    }
    if keep.selection.trajectories {
        let Trajectories { leapfrogs, divergences, energy } = &mut block.trajectories;
        for ((slot, recent), total) in
            slots[2].iter_mut().zip(divergences).zip(&mut block.divergences)
        {
            *slot = f64::from(*recent > 0);
            *total += std::mem::take(recent);
        }
        slots[3].fill(std::mem::take(leapfrogs).min(i32::MAX as u64) as f64);
        slots[4].copy_from_slice(&energy[..chains]);
    }
    for (slot, &column) in
        slots[keep.selection.statistics()..].iter_mut().zip(keep.selection.columns)
    {
        slot.copy_from_slice(&values.row(column)[..chains]);
    }
}

/// The width at which the busiest thread has the least to do. A block's fixed costs are worth
/// about four lanes, and a wide block of many coordinates would leave the first-level cache.
fn best_width(chains: usize, dimension: usize, threads: usize) -> usize {
    let widths: &[usize] = match dimension {
        ..=2 => &[128, 64, 32, 16, 8],
        3..=4 => &[64, 32, 16, 8],
        _ => &[32, 16, 8],
    };
    let cost = |&&width: &&usize| {
        let lanes = width.min(chains).next_multiple_of(LANE_GROUP);
        chains.div_ceil(width).div_ceil(threads) * (lanes + 4)
    };
    *widths.iter().min_by_key(cost).unwrap_or(&LANE_GROUP)
}

#[cfg(test)]
mod tests {
    use super::best_width;

    #[test]
    fn blocks_narrow_until_every_core_has_one() {
        assert_eq!([2, 8, 16, 64].map(|threads| best_width(256, 10, threads)), [32, 32, 16, 8]);
    }
}
