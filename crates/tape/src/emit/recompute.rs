//! Computing a value again for the reverse sweep, when keeping it would take it out of the cache.
//!
//! Every element of a matrix product's vector, with all that led to it, would otherwise stay live
//! from before the product until after its transpose.

use super::Forward;
use crate::plan::{NONE, Plan, Step};

/// A value made this many instructions ago has been followed by megabytes of others.
const STALE: usize = 30_000;

/// A value is recomputed from at most this many steps, and not if it has more uses than `FEW_USES`.
const MOST_STEPS: u8 = 24;
const FEW_USES: u32 = 8;

/// For each step, how many steps recompute it from inputs and kept values, or 0 if it is kept.
pub(super) struct Recomputation(Vec<u8>);

impl Recomputation {
    pub fn new(plan: &Plan, uses: &[u32]) -> Self {
        let mut feeds_product = vec![false; plan.steps.len()];
        for (at, step) in plan.steps.iter().enumerate().rev() {
            if feeds_product[at] || matches!(step, Step::Matrix(..)) {
                plan.operands(step, |operand| feeds_product[operand as usize] = true);
            }
        }
        let mut costs: Vec<u8> = vec![0; plan.steps.len()];
        for (at, step) in plan.steps.iter().enumerate().filter(|(at, _)| feeds_product[*at]) {
            let mut cost = 1_u8;
            plan.operands(step, |x| cost = cost.saturating_add(costs[x as usize].max(1)));
            let is_plain = !matches!(step, Step::Call(..) | Step::Matrix(..) | Step::Row(_));
            if is_plain && cost <= MOST_STEPS && uses[at] <= FEW_USES {
                costs[at] = cost;
            }
        }
        Self(costs)
    }

    /// Makes a step's registers recent, if they are stale and that is cheap.
    pub fn refresh(&self, forward: &mut Forward<'_>, at: u32) {
        if self.0[at as usize] > 0 && forward.code.len() - forward.value(at) as usize > STALE {
            let (plan, at) = (forward.plan, at as usize);
            plan.operands(&plan.steps[at], |operand| self.refresh(forward, operand));
            forward.filled[at] = forward.fill(&plan.steps[at], false);
            forward.shared[at] = [NONE; 3];
        }
    }
}
