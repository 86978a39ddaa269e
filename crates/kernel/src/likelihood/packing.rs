//! A design, cut into segments that each hold only the columns that their rows use.
//!
//! So if rows are in order of a factor's levels, those cost a few columns however many there are.

use std::ops::Range;

use rayon::prelude::*;

use super::fused::{Row, Segment, Term};
use super::gaussian::Gaussian;
use super::logit::{PooledLogit, SingleLogit};
use super::negative_binomial::{Counts, Means};
use super::poisson::Poisson;
use super::probit::{PooledProbit, SingleProbit};
use super::tiles::segment_rows;
use super::{Design, Family, Link, Responses};

/// Segments end at multiples of this many rows.
const PIECE: usize = 64;

/// A segment takes in the next piece if that gives no row more than this many columns of zeros.
const SPARE_COLUMNS: usize = 2;

/// Segments whose sums are formed together. Its work dwarfs that of adding up a whole gradient.
pub(super) type Group = Vec<Segment>;

/// The groups depend on the data alone, since they set the order of the sums.
pub(super) fn groups(design: Design, responses: &Responses) -> Vec<Group> {
    let (mut groups, mut missing) = (Vec::<Group>::new(), 0_u64);
    for segment in segments(design, responses) {
        let operations = segment.operations;
        match groups.last_mut() {
            Some(group) if missing > 0 => group.push(segment),
            _ => {
                groups.push(vec![segment]);
                missing = 16_384.max(256 * design.columns.len() as u64);
            }
        }
        missing = missing.saturating_sub(operations);
    }
    groups
}

/// Gives each row to the cheapest term that suits it.
fn segments(Design { columns, predictors, .. }: Design, responses: &Responses) -> Vec<Segment> {
    let pools = responses.pools();
    let rows = 0..pools.len();
    match responses.family() {
        Family::Poisson => {
            let highest_mean = 1.0 + pools.iter().map(|pool| pool.total).sum::<f64>();
            cut::<Poisson, _>(columns, rows, |row| {
                Poisson::row(predictors[row], pools[row], highest_mean)
            })
        }
        Family::Gaussian => {
            cut::<Gaussian, _>(columns, rows, |row| Gaussian::row(predictors[row], pools[row]))
        }
        Family::NegativeBinomial => {
            let tallies = &responses.tallies;
            let mut segments =
                cut::<Means, _>(columns, rows, |row| Means::row(predictors[row], pools[row]));
            segments.extend(cut::<Counts, _>(&[], 0..tallies.len(), |at| Counts::row(tallies[at])));
            segments
        }
        Family::Binomial(link) => {
            let (single, pooled): (Vec<_>, Vec<_>) = rows.partition(|&row| pools[row].size == 1.0);
            // Both links are symmetric, so a failure is a success at the opposite predictor.
            let success = |row: usize| {
                let sign = 2.0 * pools[row].total - 1.0;
                Row { fields: [sign * predictors[row]], sign, constant: 0.0 }
            };
            let parts = match link {
                Link::Logit => [
                    cut::<SingleLogit, _>(columns, single, success),
                    cut::<PooledLogit, _>(columns, pooled, |row| {
                        PooledLogit::row(predictors[row], pools[row])
                    }),
                ],
                Link::Probit => [
                    cut::<SingleProbit, _>(columns, single, success),
                    cut::<PooledProbit, _>(columns, pooled, |row| {
                        PooledProbit::row(predictors[row], pools[row])
                    }),
                ],
            };
            parts.into_iter().flatten().collect()
        }
    }
}

fn cut<T: Term<FIELDS>, const FIELDS: usize>(
    columns: &[Vec<f64>],
    rows: impl IntoIterator<Item = usize>,
    prepare: impl Fn(usize) -> Row<FIELDS> + Sync,
) -> Vec<Segment> {
    let pack = |indices: &[usize]| {
        let segment = |(rows, present): (Range<usize>, _)| {
            Segment::new::<T, FIELDS>(columns, present, &indices[rows], &prepare)
        };
        Vec::from_iter(runs(columns, indices).into_iter().map(segment))
    };
    Vec::from_iter(rows).par_chunks(segment_rows(columns.len())).flat_map_iter(pack).collect()
}

/// Runs of `indices`, each with the columns that are not zero throughout it.
fn runs(columns: &[Vec<f64>], indices: &[usize]) -> Vec<(Range<usize>, Vec<usize>)> {
    let (mut runs, mut fewest) = (Vec::<(Range<usize>, Vec<usize>)>::new(), 0);
    for (at, piece) in indices.chunks(PIECE).enumerate() {
        let is_present = |&column: &usize| piece.iter().any(|&row| columns[column][row] != 0.0);
        let present: Vec<_> = (0..columns.len()).filter(is_present).collect();
        if let Some((rows, held)) = runs.last_mut() {
            let mut joined = [&held[..], &present].concat();
            joined.sort_unstable();
            joined.dedup();
            fewest = present.len().min(fewest);
            if joined.len() <= fewest + SPARE_COLUMNS {
                (rows.end, *held) = (rows.end + piece.len(), joined);
                continue;
            }
        }
        fewest = present.len();
        runs.push((at * PIECE..at * PIECE + piece.len(), present));
    }
    runs
}
