//! A search for a mode that the chains never reached.
//!
//! R-hat sees a second mode only if some chain starts in its basin. So scouts set out from far
//! around the chains' fit and climb, and a summit that they find elsewhere is weighed by Laplace's
//! method. This can prove that a mode was missed, never that none was.

use serde::{Deserialize, Serialize};

use super::climbers::{Climbers, Held};
use super::hamiltonian::median;
use super::{MOST_DENSE, PILOTS};
use crate::laplace::find_mode;
use crate::{Gaussian, Guess, Target, TargetError};

/// Newton's method finishes this many climbs, with this many iterations each.
const FINISHED_CLIMBS: usize = 4;
const NEWTON_ITERATIONS: usize = 25;

/// An iteration costs d^3. Without a gradient, the climb is by Newton's method alone, at d^2
/// evaluations an iteration.
const MOST_DIMENSIONS: usize = 500;
const MOST_WITHOUT_GRADIENT: usize = 10;

/// A mode this many standard deviations beyond the chains' usual distance counts if its share of the
/// mass, times its squared distance, is this large. A far one could change a variance by 1%. A near
/// one may have been visited, but then that product could not exceed 1 (Chebyshev).
const FAR: (f64, f64) = (6.0, 0.01);
const NEAR: (f64, f64) = (3.0, 2.0);

/// A mode that the chains do not reach.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissedMode {
    /// The coordinate in which it lies furthest away.
    pub coordinate: usize,
    /// Its value there.
    pub value: f64,
    /// Roughly its share of the mass.
    pub share: f64,
}

/// Whether the target may have other modes, and a search for them is within reach.
pub fn can_search(target: &dyn Target) -> bool {
    let most = if target.has_gradient() { MOST_DIMENSIONS } else { MOST_WITHOUT_GRADIENT };
    (1..=most).contains(&target.dimension()) && target.mode_guesses().len() != 1
}

/// `fit` describes the chains, and `settled` are some of their points. Far from the posterior a
/// target may well fail, which only ends the search.
pub fn search(
    target: &dyn Target,
    fit: &Gaussian,
    settled: &[Vec<f64>],
    seed: u64,
) -> Option<MissedMode> {
    let dimension = target.dimension();
    let (level, mut scouts) = explore(target, fit, settled, seed).ok()?;
    let beyond = |point: &[f64]| fit.squared_distance(point).sqrt() - (dimension as f64).sqrt();
    // After an ascent, a scout that is still far below the chains is not worth following.
    let floor =
        if target.has_gradient() { level - 20.0 - dimension as f64 } else { f64::NEG_INFINITY };
    scouts.retain(|scout| scout.level > floor && beyond(&scout.point) > NEAR.0);
    scouts.sort_by(|a, b| b.level.total_cmp(&a.level));
    scouts.truncate(match target.has_gradient() {
        true if dimension > MOST_DENSE => 1,
        true => FINISHED_CLIMBS,
        false => PILOTS,
    });

    // A Gaussian's typical log density is d / 2 below its peak.
    let known_mass = level + dimension as f64 / 2.0 + fit.log_volume();
    scouts.into_iter().find_map(|Scout { mut point, surprise, .. }| {
        let held = Held { target, values: point.split_off(dimension) };
        let mode =
            find_mode(&held, &Guess { point, basis: fit.basis() }, NEWTON_ITERATIONS).ok()?;
        let point = &mode.fit.centre;
        let share = 1.0 / (1.0 + libm::exp(known_mass - mode.log_mass() - surprise));
        let counts = |(distance, weight)| {
            beyond(point) > distance && share * fit.squared_distance(point) > weight
        };
        let coordinate = fit.furthest_coordinate(point.iter().copied());
        (counts(FAR) || counts(NEAR)).then(|| MissedMode {
            coordinate,
            value: point[coordinate],
            share,
        })
    })
}

struct Scout {
    point: Vec<f64>,
    /// The log density of its continuous coordinates, with the discrete ones summed out.
    level: f64,
    /// What that sum adds to the log density of the whole point.
    surprise: f64,
}

/// The chains' typical level, and where the scouts end. Discrete coordinates are held in the first
/// ascent, or they would fall back in line before their own mode was reached.
fn explore(
    target: &dyn Target,
    fit: &Gaussian,
    settled: &[Vec<f64>],
    seed: u64,
) -> Result<(f64, Vec<Scout>), TargetError> {
    let survey = |climbers: &mut Climbers| {
        let surprises = climbers.sweep()?;
        let scout = |((point, log_density), surprise): ((_, f64), f64)| Scout {
            point,
            level: log_density + surprise,
            surprise,
        };
        Ok::<Vec<_>, TargetError>(climbers.ends()?.into_iter().zip(surprises).map(scout).collect())
    };
    let chains = survey(&mut Climbers::at(target, settled, seed))?;
    let mut climbers = Climbers::around(target, fit, seed);
    climbers.ascend(fit)?;
    if !target.discrete().is_empty() {
        climbers.sweep()?;
        climbers.ascend(fit)?;
    }
    Ok((median(chains.iter().map(|chain| chain.level).collect()), survey(&mut climbers)?))
}
