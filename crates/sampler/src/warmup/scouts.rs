//! A search for a mode that the pilots never reached.
//!
//! R-hat sees a second mode only if some chain starts in its basin. So scouts set out from far
//! around the pilots' fit and climb, and a summit that they find elsewhere is weighed by Laplace's
//! method. This can prove that a mode was missed, never that none was.

use manychain_kernel::{Lanes, Purpose, StreamState, Streams};
use serde::{Deserialize, Serialize};

use super::PILOTS;
use crate::laplace::find_mode;
use crate::{Gaussian, Guess, Target, TargetError};

/// Scouts start at these multiples of the fit's spread, in turn.
const SPREADS: [f64; 4] = [8.0, 32.0, 128.0, 512.0];
const ASCENT_STEPS: usize = 40;

/// Newton's method finishes this many climbs, with this many iterations each.
const FINISHED_CLIMBS: usize = 4;
const NEWTON_ITERATIONS: usize = 25;

/// Without a gradient, the climb is by Newton's method alone, at d^2 evaluations an iteration.
const MOST_WITHOUT_GRADIENT: usize = 10;

/// A mode counts if it could change a variance by this share.
const NEGLIGIBLE: f64 = 1e-2;

/// A mode far from all the pilots.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissedMode {
    /// The coordinate in which it lies furthest away.
    pub coordinate: usize,
    /// Its value there.
    pub value: f64,
    /// Roughly its share of the mass.
    pub share: f64,
}

/// `fit` describes the pilots, and `level` is their typical log density. Far from the posterior a
/// target may well fail, which only ends the search.
pub fn search(target: &dyn Target, fit: &Gaussian, level: f64, seed: u64) -> Option<MissedMode> {
    let dimension = target.dimension();
    if dimension > MOST_WITHOUT_GRADIENT && !target.has_gradient() {
        return None;
    }
    let is_far =
        |point: &[f64]| fit.squared_distance(point).sqrt() > 6.0 + (dimension as f64).sqrt();
    let mut scouts = climb(target, fit, seed).ok()?;
    // After an ascent, a scout that is still far below the pilots is not worth following.
    let floor =
        if target.has_gradient() { level - 20.0 - dimension as f64 } else { f64::NEG_INFINITY };
    scouts.retain(|(point, log_density)| *log_density > floor && is_far(point));
    scouts.sort_by(|a, b| b.1.total_cmp(&a.1));
    scouts.truncate(if target.has_gradient() { FINISHED_CLIMBS } else { PILOTS });

    // A Gaussian's typical log density is d / 2 below its peak.
    let known_mass = level + dimension as f64 / 2.0 + fit.log_volume();
    scouts.into_iter().find_map(|(point, _)| {
        let mode =
            find_mode(target, &Guess { point, basis: fit.basis() }, NEWTON_ITERATIONS).ok()?;
        let (point, share) =
            (&mode.fit.centre, 1.0 / (1.0 + libm::exp(known_mass - mode.log_mass())));
        let coordinate = fit.furthest_coordinate(point.iter().copied());
        let matters = share * fit.squared_distance(point) > NEGLIGIBLE;
        (is_far(point) && matters).then(|| MissedMode {
            coordinate,
            value: point[coordinate],
            share,
        })
    })
}

/// Each scout's point and log density after a steepest ascent in the fit's metric, with a step that
/// doubles on success and is quartered on failure.
fn climb(
    target: &dyn Target,
    fit: &Gaussian,
    seed: u64,
) -> Result<Vec<(Vec<f64>, f64)>, TargetError> {
    let mut points = Lanes::zeros(target.dimension(), PILOTS);
    Streams::new(&StreamState::seeded(seed, Purpose::Scouts, 0..PILOTS))
        .normal(points.as_mut_slice());
    fit.factor.multiply(&mut points);
    for (row, centre) in points.iter_rows_mut().zip(&fit.centre) {
        row.iter_mut()
            .zip(SPREADS.iter().cycle())
            .for_each(|(x, spread)| *x = centre + spread * *x);
    }
    let (mut values, mut gradient) = (vec![0.0; PILOTS], points.clone());
    if target.has_gradient() {
        target.gradient(&points, &mut values, &mut gradient)?;
        let (mut trial, mut trial_values, mut trial_gradient) =
            (points.clone(), values.clone(), points.clone());
        let mut steps = [0.25; PILOTS];
        for _ in 0..ASCENT_STEPS {
            fit.factor.multiply_transposed(&gradient, &mut trial);
            fit.factor.multiply(&mut trial);
            for (ends, starts) in trial.iter_rows_mut().zip(points.iter_rows()) {
                ends.iter_mut()
                    .zip(starts)
                    .zip(steps)
                    .for_each(|((y, x), step)| *y = x + step * *y);
            }
            target.gradient(&trial, &mut trial_values, &mut trial_gradient)?;
            for (lane, step) in steps.iter_mut().enumerate() {
                let climbed = trial_values[lane] > values[lane];
                *step *= if climbed { 2.0 } else { 0.25 };
                if climbed {
                    values[lane] = trial_values[lane];
                    points.set_lane(lane, &Vec::from_iter(trial.lane(lane)));
                    gradient.set_lane(lane, &Vec::from_iter(trial_gradient.lane(lane)));
                }
            }
        }
    } else {
        target.log_density(&points, &mut values)?;
    }
    Ok((0..PILOTS).map(|lane| points.lane(lane).collect()).zip(values).collect())
}
