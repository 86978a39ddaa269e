//! A Gibbs sweep over the discrete coordinates.
//!
//! Each coordinate picks among some values in proportion to their density. That is reversible if
//! the set of values is as likely from any of its members: either the whole range, or an evenly
//! spaced window at a random offset around the current value. So q(x|y) / q(y|x) = g(x) / g(y), and
//! the ratio that the accept rule computes in full is 1.

use manychain_kernel::math::{exp_in_range, ln, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::{Lanes, Streams, dispatch, level, load, store, vector_starts};

use crate::{Proposal, Step, Target, TargetError};

/// Up to this many values, a coordinate is drawn exactly from its full conditional.
const MOST_EXACT: i64 = 32;

/// A larger range is crossed by windows of this many values, each pass this much finer than the last.
const WINDOW: i64 = 8;
const REFINEMENT: i64 = 4;

/// Draws every discrete coordinate given the rest, a whole independent group at a time.
#[derive(Clone, Debug)]
pub struct DiscreteSweep {
    groups: Vec<Vec<Member>>,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    row: usize,
    lower: f64,
    upper: f64,
}

/// The values first + k x spacing, for k below `count`.
#[derive(Clone, Copy)]
struct Pass {
    count: usize,
    spacing: f64,
    is_window: bool,
}

impl DiscreteSweep {
    /// For this target's discrete coordinates.
    pub fn new(target: &dyn Target) -> Self {
        let member = |row: usize| {
            let range = &target.discrete()[row - target.dimension()];
            Member { row, lower: (*range.start()).into(), upper: (*range.end()).into() }
        };
        let groups = target.independent_groups().into_iter();
        Self { groups: groups.map(|rows| rows.into_iter().map(member).collect()).collect() }
    }

    /// Sweeps `points`, and returns minus the log chance of each lane's draws.
    pub(crate) fn surprises(
        &self,
        target: &dyn Target,
        points: &mut Lanes,
        streams: &mut Streams,
    ) -> Result<Vec<f64>, TargetError> {
        let mut surprises = vec![0.0; points.width()];
        let (scratch, log_hastings) = (&mut Vec::new(), &mut surprises.clone());
        let surprise = Some(&mut surprises[..]);
        self.run(Sweeping { target, candidate: points, streams, scratch, log_hastings, surprise })?;
        Ok(surprises)
    }

    fn run(&self, mut sweeping: Sweeping<'_>) -> Result<(), TargetError> {
        for (group, members) in self.groups.iter().enumerate() {
            let size = members.iter().map(|m| (m.upper - m.lower) as i64 + 1).max().unwrap_or(0);
            if size <= MOST_EXACT {
                let whole = Pass { count: size as usize, spacing: 1.0, is_window: false };
                redraw(&mut sweeping, group, members, whole)?;
                continue;
            }
            let mut spacing = size;
            while spacing > 1 {
                spacing = (spacing / REFINEMENT).max(1);
                let window =
                    Pass { count: WINDOW as usize, spacing: spacing as f64, is_window: true };
                redraw(&mut sweeping, group, members, window)?;
            }
        }
        Ok(())
    }
}

impl Proposal for DiscreteSweep {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let Step { target, candidate, streams, scratch, log_hastings, .. } = step;
        self.run(Sweeping { target, candidate, streams, scratch, log_hastings, surprise: None })
    }
}

struct Sweeping<'a> {
    target: &'a dyn Target,
    candidate: &'a mut Lanes,
    streams: &'a mut Streams,
    scratch: &'a mut Vec<Lanes>,
    log_hastings: &'a mut [f64],
    surprise: Option<&'a mut [f64]>,
}

fn redraw(
    sweeping: &mut Sweeping<'_>,
    group: usize,
    members: &[Member],
    pass: Pass,
) -> Result<(), TargetError> {
    let Sweeping { candidate, streams, scratch, target, log_hastings, surprise } = sweeping;
    let buffers = Step::many_buffers(scratch, 3 + pass.count);
    buffers.iter_mut().for_each(|buffer| buffer.reshape(members.len(), candidate.chains()));
    let [first, held, uniform, weights @ ..] = buffers else { unreachable!("there are enough") };
    if pass.is_window {
        streams.uniform(held.as_mut_slice());
    }
    // `held` becomes the k of the current value.
    for ((member, first), held) in
        members.iter().zip(first.iter_rows_mut()).zip(held.iter_rows_mut())
    {
        for ((first, held), x) in first.iter_mut().zip(held).zip(candidate.row(member.row)) {
            *held = match pass.is_window {
                true => f64::from((*held * pass.count as f64) as u32),
                false => x - member.lower,
            };
            *first = x - *held * pass.spacing;
        }
    }
    for (k, weights) in weights.iter_mut().enumerate() {
        for (member, first) in members.iter().zip(first.iter_rows()) {
            let values = candidate.row_mut(member.row).iter_mut().zip(first);
            let offset = k as f64 * pass.spacing;
            values.for_each(|(y, first)| *y = (first + offset).max(member.lower).min(member.upper));
        }
        target.conditional_log_densities(group, candidate, weights)?;
    }
    streams.uniform(uniform.as_mut_slice());
    let choice = Choice { members, spacing: pass.spacing, first, held, uniform, weights };
    dispatch!(level(), simd => choice.make(simd, candidate, log_hastings, surprise));
    Ok(())
}

/// Each `Lanes` has a row for each member, and `weights` has one for each k.
struct Choice<'a> {
    members: &'a [Member],
    spacing: f64,
    first: &'a Lanes,
    held: &'a Lanes,
    uniform: &'a Lanes,
    weights: &'a [Lanes],
}

impl Choice<'_> {
    #[inline(always)]
    fn make<S: Simd>(
        &self,
        simd: S,
        candidate: &mut Lanes,
        log_hastings: &mut [f64],
        surprise: &mut Option<&mut [f64]>,
    ) {
        let (zero, never) = (splat(simd, 0.0), splat(simd, f64::NEG_INFINITY));
        let (mut logs, mut sums) = ([zero; MOST_EXACT as usize], [zero; MOST_EXACT as usize]);
        let (count, width) = (self.weights.len(), candidate.width());
        for (index, member) in self.members.iter().enumerate() {
            for lane in vector_starts(simd, width) {
                let at = index * width + lane;
                let first = load(simd, self.first.as_slice(), at);
                let held = load(simd, self.held.as_slice(), at);
                let (mut largest, mut old) = (never, never);
                for (k, (log, weights)) in logs.iter_mut().zip(self.weights).enumerate() {
                    let (value, raw) =
                        (first + k as f64 * self.spacing, load(simd, weights.as_slice(), at));
                    let possible = value.simd_ge(member.lower)
                        & value.simd_le(member.upper)
                        & raw.simd_gt(never);
                    *log = possible.select(raw, never);
                    largest = log.simd_gt(largest).select(*log, largest);
                    old = held.simd_eq(k as f64).select(*log, old);
                }
                let mut total = zero;
                for (sum, &log) in sums.iter_mut().zip(&logs[..count]) {
                    // Stopping at e^-700 avoids slow subnormal arithmetic.
                    let counts = (log - largest).simd_gt(-700.0);
                    total +=
                        counts.select(exp_in_range(simd, counts.select(log - largest, zero)), zero);
                    *sum = total;
                }
                // The first k whose running sum passes the mark. If none does, the value stays.
                let mark = total * load(simd, self.uniform.as_slice(), at);
                let (mut chosen, mut new) = (held, old);
                for k in (0..count).rev() {
                    let passes = sums[k].simd_gt(mark);
                    chosen = passes.select(splat(simd, k as f64), chosen);
                    new = passes.select(logs[k], new);
                }
                store(simd, chosen * self.spacing + first, candidate.row_mut(member.row), lane);
                store(simd, load(simd, log_hastings, lane) + (old - new), log_hastings, lane);
                if let Some(sum) = surprise {
                    store(
                        simd,
                        load(simd, sum, lane) + ln(simd, total) + (largest - new),
                        sum,
                        lane,
                    );
                }
            }
        }
    }
}
