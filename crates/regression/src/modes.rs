//! The search for every mode that could matter.
//!
//! Given the dispersion, each likelihood is log-concave. So a further mode arises only where a prior
//! holds a coefficient away from the data: either its tails are heavy, so that it may also let go,
//! or the dispersion grows until the data let go. The search fits the data alone, picks out the
//! coefficients that could be held, and climbs again with sets of them pinned to their priors.

use std::collections::VecDeque;

use crate::Prior;
use crate::climb::{Posterior, Summit};
use crate::qr::Root;
use crate::rows::{OUT_OF_THE_WAY, Rows};

/// The climbs with pins: as many as this much work for one iteration of each allows, within limits.
const PINNED_WORK: usize = 1_000_000_000;
const PINNED_CLIMBS: (usize, usize) = (2, 128);

/// A mode is dropped if its mass, times its squared distance, is this far below another's, in logs.
const NEGLIGIBLE: f64 = 20.0;

/// What the data alone say of a coefficient.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
}

/// What the search found.
#[derive(Debug)]
pub struct Modes {
    /// At least one, the heaviest first.
    pub summits: Vec<Summit>,
    /// One for each coefficient, or none if the posterior is known to have one mode.
    pub estimates: Vec<Estimate>,
    /// The log-likelihood at those, on the scale of the summits'.
    best_fit: f64,
}

impl Modes {
    pub fn find(rows: &Rows, priors: &[Prior]) -> Self {
        let dispersed = rows.family().dispersion().is_some();
        let unimodal = priors.iter().all(|prior| match prior {
            Prior::Flat => true,
            Prior::Normal { .. } => !dispersed,
            Prior::StudentT { .. } => false,
        });
        let least_squares = rows.least_squares();
        let first_priors =
            if unimodal { priors.to_vec() } else { released(priors, &least_squares) };
        let starts = starts(rows, &first_priors, least_squares);
        let likelihood = rows.likelihood(&starts[0], None);
        let climb = |priors: &[Prior], starts: &[Vec<f64>]| {
            Posterior { rows, likelihood: &likelihood, priors }.climb(starts)
        };
        let first = climb(&first_priors, &starts);
        if unimodal {
            return Self {
                best_fit: first.log_likelihood,
                summits: vec![first],
                estimates: Vec::new(),
            };
        }

        let basis = first.basis();
        let estimate = |at| Estimate { value: first.point[at], error: basis.row(at).norm() };
        let estimates: Vec<_> = (0..priors.len()).map(estimate).collect();
        let from_data = [first.point];
        let mut modes = Self {
            summits: vec![climb(priors, &from_data)],
            estimates,
            best_fit: first.log_likelihood,
        };
        let suspects = suspects(rows, priors, &modes.estimates);
        // Each entry holds positions in `suspects`, in order.
        let mut queue: VecDeque<_> = (0..suspects.len()).map(|at| vec![at]).collect();
        if suspects.len() > 1 {
            queue.push_front((0..suspects.len()).collect());
        }
        let work = (rows.count() + priors.len()) * (priors.len() * priors.len() + 500);
        for _ in 0..(PINNED_WORK / work.max(1)).clamp(PINNED_CLIMBS.0, PINNED_CLIMBS.1) {
            let Some(pins) = queue.pop_front() else { break };
            let mut pinned = first_priors.clone();
            for column in pins.iter().map(|&at| suspects[at]) {
                if let Prior::Normal { scale, .. } = &mut pinned[column] {
                    *scale = 1e-3 / first.root.norm(column);
                }
            }
            let held = climb(&pinned, &from_data);
            if modes.admit(climb(priors, &[held.point])) {
                let later = pins[pins.len() - 1] + 1..suspects.len();
                queue.extend(later.map(|next| [&pins[..], &[next]].concat()));
            }
        }
        modes
    }

    /// The log-likelihood that the priors cost at the heaviest mode, or 0 if there are no estimates.
    pub fn lost_fit(&self) -> f64 {
        self.best_fit - self.summits[0].log_likelihood
    }

    /// Keeps a summit if it is new and could matter, and returns whether it did.
    fn admit(&mut self, summit: Summit) -> bool {
        let matters = |main: &Summit, other: &Summit| {
            let leverage = libm::log1p(main.squared_distance(&other.point));
            other.log_mass() + leverage > main.log_mass() - NEGLIGIBLE
        };
        let is_new = self.summits.iter().all(|known| known.squared_distance(&summit.point) > 0.1);
        if !(is_new && matters(&self.summits[0], &summit)) {
            return false;
        }
        self.summits.push(summit);
        self.summits.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
        let others = self.summits.split_off(1);
        let kept: Vec<_> =
            others.into_iter().filter(|other| matters(&self.summits[0], other)).collect();
        self.summits.extend(kept);
        true
    }
}

/// The priors, made so wide that the data alone decide.
fn released(priors: &[Prior], information: &Root) -> Vec<Prior> {
    let release = |(column, prior): (usize, &Prior)| {
        prior.location_scale().map_or(Prior::Flat, |(location, scale)| {
            let wide = OUT_OF_THE_WAY / information.norm(column);
            Prior::Normal {
                location,
                scale: if wide.is_finite() { scale.max(wide) } else { scale },
            }
        })
    };
    priors.iter().enumerate().map(release).collect()
}

/// The least-squares fit under flat or normal priors. Then points on the way back to the origin,
/// since a row of little weight and much leverage can make that fit overflow.
fn starts(rows: &Rows, priors: &[Prior], least_squares: Root) -> Vec<Vec<f64>> {
    let centres = priors.iter().zip(rows.origin()).map(|(prior, origin)| {
        prior.location_scale().map_or(0.0, |(location, _)| location - origin)
    });
    let precisions: Vec<_> = priors.iter().map(|prior| prior.precision(0.0)).collect();
    let shifts = least_squares.with_ridge(&precisions, &Vec::from_iter(centres)).regress_last();
    let start = |share: f64| {
        let coefficients =
            shifts.iter().zip(rows.origin()).map(|(shift, origin)| origin + share * shift);
        coefficients.chain(rows.first_dispersion()).collect()
    };
    [1.0, 2.0, 1.5, 0.7, 0.4, 0.1, 0.01, 0.0].map(start).into()
}

/// The coefficients that their priors could hold at a second mode, the likeliest first.
fn suspects(rows: &Rows, priors: &[Prior], estimates: &[Estimate]) -> Vec<usize> {
    let mut candidates = Vec::new();
    // What the priors could gain by stretching the dispersion, which costs about 1 an observation.
    let mut tension = 0.0;
    for (column, (&prior, estimate)) in priors.iter().zip(estimates).enumerate() {
        let Some((location, scale)) = prior.location_scale() else { continue };
        let distance = (estimate.value - location).abs();
        // Student's t is log-concave up to its steepest point.
        let bend =
            if let Prior::StudentT { df, .. } = prior { scale * df.sqrt() } else { f64::INFINITY };
        let steepest = prior.precision(location + bend.min(distance)) * bend.min(distance);
        tension += steepest * distance;
        // A concave log-likelihood is steeper than this beyond a standard error from its peak.
        let can_let_go = distance > bend && steepest > 0.3 / estimate.error;
        if can_let_go || distance > scale {
            candidates.push((distance / estimate.error, column, can_let_go));
        }
    }
    let stretches = rows.family().dispersion().is_some() && tension > 0.3 * rows.informative();
    candidates.retain(|&(.., can_let_go)| can_let_go || stretches);
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    candidates.into_iter().map(|(_, column, _)| column).collect()
}
