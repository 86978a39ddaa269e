//! Warm-up: a fixed set of pilot chains finds the kernel, and then tuning stops.
//!
//! The pilots do not depend on how many chains are wanted, so a shard can repeat them and then run
//! only its own chains.

mod climbers;
mod hamiltonian;
mod heavy_tails;
mod low_rank;
mod metric;
mod pilots;
mod schedule;
mod scouts;
mod stage;
mod trace;
mod trial;
mod turns;
mod weights;

use manychain_kernel::factor::Factor;
use serde::{Deserialize, Serialize};

pub use metric::tail_acceptance;
pub(crate) use pilots::{Pilots, PilotsState};
pub use scouts::MissedMode;
pub(crate) use trace::Trace;
pub use weights::{HeaviestWeight, Tails};

use crate::start::Landscape;
use crate::{
    Ensemble, Gaussian, GibbsBlock, Plan, ProposalKind, SamplerError, Shape, Target, TargetError,
    Tuning,
};

/// The number of pilot chains. Chain k starts where pilot k mod 32 ended.
pub const PILOTS: usize = 32;

/// Above this dimension no dense shape is learnt by default, so that cost stays linear.
const MOST_DENSE: usize = 200;

/// The frozen result of warm-up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuned {
    /// The kernel of every later step.
    pub tuning: Tuning,
    /// How many steps the pilots made; 0 if each chain starts by itself.
    pub pilot_steps: u64,
    /// How many steps each chain then makes before its first kept one.
    pub burn_in: u64,
    /// The pilots' longest autocorrelation time, in steps.
    pub autocorrelation_time: Option<f64>,
    /// For an independence proposal, the largest importance weight found.
    pub heaviest: Option<HeaviestWeight>,
    /// Whether the pilots stayed far apart, for all the warm-up that the checks allow.
    pub pilots_disagree: bool,
    /// A mode that scouts found and the pilots did not.
    pub missed_mode: Option<MissedMode>,
}

/// Whether there is something to tune or choose, and time enough to try.
pub(crate) fn needs_pilots(plan: &Plan) -> bool {
    let open = plan.scale.is_none() || plan.shape().is_learnt();
    open && plan.warmup.is_none_or(|steps| steps >= schedule::SHORTEST_WARMUP)
}

/// A proposal before anything is learnt: a learnt shape starts from the Laplace approximation if
/// there is one.
fn first_tuning(
    proposal: ProposalKind,
    plan: &Plan,
    landscape: &Landscape,
    target: &dyn Target,
) -> Result<Tuning, SamplerError> {
    let dimension = target.dimension();
    let standard = Gaussian::standard(dimension);
    let known = landscape.modes.first();
    let shape = match plan.shape() {
        Shape::Dense if plan.shape.is_none() && dimension > MOST_DENSE => {
            let linear = if proposal.uses_gradient() { Shape::LowRank } else { Shape::Diagonal };
            known.map_or(linear, |_| Shape::Laplace)
        }
        shape => shape,
    };
    let fit = match (shape, known) {
        (Shape::Identity, Some(known)) => Gaussian { centre: known.centre.clone(), ..standard },
        (Shape::LowRank, _) => {
            let fit = known.unwrap_or(&standard);
            let diagonal = (0..dimension).map(|coordinate| fit.sd(coordinate)).collect();
            let factor = Factor::LowRank { diagonal, stretches: Vec::new() };
            Gaussian { centre: fit.centre.clone(), factor }
        }
        (Shape::Diagonal, Some(known)) => known.diagonal(),
        (_, Some(known)) => known.clone(),
        (Shape::Dense, None) => standard.dense(),
        (_, None) => standard,
    };
    let tuning = Tuning::ideal(proposal, shape, fit);
    Ok(match (proposal, plan.scale) {
        (ProposalKind::Gibbs, None) => {
            tuning.in_ideal(GibbsBlock::partition(target, &plan.blocks)?)
        }
        (ProposalKind::Gibbs, Some(scale)) => {
            Tuning { scale, blocks: GibbsBlock::partition(target, &plan.blocks)?, ..tuning }
        }
        _ => tuning,
    })
}

/// The independence proposal on a fit, and the heaviest weight that probing its tails finds.
fn independence(
    target: &dyn Target,
    plan: &Plan,
    shape: Shape,
    fit: Gaussian,
) -> Result<(Tuning, HeaviestWeight), TargetError> {
    let (tails, scale) = (Tails::probe(target, &fit)?, plan.scale.unwrap_or(1.0));
    let freedom = plan.freedom.unwrap_or_else(|| tails.freedom(scale));
    let tuning = Tuning {
        scale,
        freedom: Some(freedom),
        ..Tuning::ideal(ProposalKind::Laplace, shape, fit)
    };
    Ok((tuning, tails.heaviest(freedom, scale)))
}

/// In a run without pilots, scouts set out from where the first chains end their burn-in.
pub(crate) fn scout_from(
    target: &dyn Target,
    ensemble: &Ensemble,
    seed: u64,
) -> Option<MissedMode> {
    let position = scouts::can_search(target).then(|| ensemble.position(|block| &block.current))?;
    let (points, chains) = (&position.points, position.points.chains());
    let mut trace = (chains >= PILOTS).then(|| Trace::new(target.dimension(), chains, 1))?;
    trace.push(&position, &[]);
    let fit = trace.refit(&Gaussian::standard(target.dimension()), true)?;
    scouts::search(
        target,
        &fit,
        &Vec::from_iter((0..PILOTS).map(|k| points.lane(k).collect())),
        seed,
    )
}

/// The kernel of a run without pilots.
pub(crate) fn untuned(
    target: &dyn Target,
    plan: &Plan,
    landscape: &Landscape,
) -> Result<Tuned, SamplerError> {
    let kind = if plan.kind() == ProposalKind::Auto { ProposalKind::Walk } else { plan.kind() };
    let first = first_tuning(kind, plan, landscape, target)?;
    let (tuning, heaviest) = if plan.kind() == ProposalKind::Laplace {
        let (tuning, heaviest) = independence(target, plan, first.shape, first.fit)?;
        (tuning, Some(heaviest))
    } else {
        (Tuning { scale: plan.scale.unwrap_or(first.scale), ..first }, None)
    };
    // Some thirty autocorrelation times of a well-scaled walk.
    let slowness = if kind.uses_gradient() { 0 } else { kind.slowness(target.dimension()) };
    let burn_in = plan.warmup.unwrap_or(100 * slowness.max(10));
    Ok(Tuned {
        tuning,
        pilot_steps: 0,
        burn_in,
        autocorrelation_time: None,
        heaviest,
        pilots_disagree: false,
        missed_mode: None,
    })
}
