//! Whether an independence proposal q covers the target p.
//!
//! A chain at a point of normalised weight w = p / q stays there for about w steps, and is as slow
//! to arrive. So the largest weight bounds the mixing time (Liu, 1996), and a run much shorter than
//! it misses that region with no sign in R-hat.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::accept::Position;
use crate::laplace::log_densities;
use crate::{Gaussian, Target, TargetError, Tuning};

/// A probe stops where the log density has fallen by this much: too little mass lies beyond.
const NEGLIGIBLE_DROP: f64 = 12.0;

/// The probes' distances from the centre, in standard deviations: 3, 4.2, 5.9, ..., 13,000.
const FIRST_RADIUS: f64 = 3.0;
const RADIUS_GROWTH: f64 = 1.4;
const RADII: usize = 26;

/// The largest weight seen, and where.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeaviestWeight {
    /// p / q, with both normalised.
    pub weight: f64,
    /// The coordinate that lay furthest out.
    pub coordinate: usize,
}

impl HeaviestWeight {
    const NONE: Self = Self { weight: 1.0, coordinate: 0 };

    pub(crate) fn max(self, other: Self) -> Self {
        if other.weight > self.weight { other } else { self }
    }
}

/// The target's tails, along lines from the centre of a fit.
///
/// Candidates cannot reveal a tail that the proposal never visits, so these are looked at directly:
/// both ways along the ridge on which each coordinate is extreme, and along each axis of the factor.
pub struct Tails {
    dimension: usize,
    /// The coordinate, the radius and the fall in log density, wherever that is not negligible.
    probes: Vec<(usize, f64, f64)>,
    meets_edge: bool,
}

impl Tails {
    /// Evaluates the target along every line.
    pub fn probe(target: &dyn Target, fit: &Gaussian) -> Result<Self, TargetError> {
        let (dimension, basis) = (fit.centre.len(), fit.basis());
        let ridges = fit.ridges(0..dimension);
        let ridges = DMatrix::from_fn(dimension, dimension, |row, line| ridges.row(row)[line]);
        let peak = log_densities(target, 1, |_| fit.centre.clone())?[0];
        let mut lines: Vec<_> = (0..dimension)
            .flat_map(|i| {
                [(i, &ridges, 1.0), (i, &ridges, -1.0), (i, &basis, 1.0), (i, &basis, -1.0)]
            })
            .collect();
        let (mut probes, mut radius, mut meets_edge) = (Vec::new(), FIRST_RADIUS, false);
        for _ in 0..RADII {
            let values = log_densities(target, lines.len(), |line| {
                let (i, directions, sign) = lines[line];
                let offsets = directions.column(i);
                fit.centre.iter().zip(&offsets).map(|(c, x)| c + sign * radius * x).collect()
            })?;
            meets_edge |= radius == FIRST_RADIUS && values.iter().any(|value| !value.is_finite());
            let mut drops = values.iter().map(|value| peak - value);
            lines.retain(|&(coordinate, ..)| {
                let drop = drops.next().filter(|&drop| drop < NEGLIGIBLE_DROP);
                probes.extend(drop.map(|drop| (coordinate, radius, drop)));
                drop.is_some()
            });
            radius *= RADIUS_GROWTH;
        }
        Ok(Self { dimension, probes, meets_edge })
    }

    /// Whether some line leaves the support within three standard deviations.
    pub(crate) fn meets_edge(&self) -> bool {
        self.meets_edge
    }

    /// The heaviest probe under a Student-t. A real draw in that tail has its other d - 1
    /// coordinates about one standard deviation out, which makes the t's fall with the radius r
    /// (v + d)/2 log(1 + r^2 / (v + d - 1)): in many dimensions, nearly a Gaussian's.
    pub fn heaviest(&self, freedom: f64, scale: f64) -> HeaviestWeight {
        let others = (self.dimension - 1) as f64;
        let weigh = |&(coordinate, radius, drop): &(usize, f64, f64)| {
            let spread = scale * scale * freedom + others;
            let fall = match freedom.is_finite() {
                true => (freedom + others + 1.0) / 2.0 * libm::log1p(radius * radius / spread),
                false => radius * radius / (2.0 * scale * scale),
            };
            HeaviestWeight { weight: libm::exp(fall - drop), coordinate }
        };
        self.probes.iter().map(weigh).fold(HeaviestWeight::NONE, HeaviestWeight::max)
    }

    /// The most degrees of freedom that still cover the tails: a near-Gaussian t accepts more.
    /// Fewer than d would waste most candidates at the wrong distance from the centre.
    pub fn freedom(&self, scale: f64) -> f64 {
        let fewest = self.dimension.max(4) as f64;
        let options = [4.0 * fewest.max(10.0), fewest.max(8.0)];
        options.into_iter().find(|&v| self.heaviest(v, scale).weight <= 3.0).unwrap_or(fewest)
    }
}

/// log p - log q at each point, up to one constant.
pub(crate) fn log_weights(tuning: &Tuning, position: &Position) -> Vec<f64> {
    let mut points = position.points.clone();
    let (scales, mut log_q) = (vec![tuning.scale; points.width()], vec![0.0; points.width()]);
    tuning.independence().add_log_density(&mut points, &scales, &mut log_q);
    let weights = position.log_density.iter().zip(log_q).map(|(log_p, log_q)| log_p - log_q);
    weights.take(points.chains()).map(|w| if w.is_nan() { f64::NEG_INFINITY } else { w }).collect()
}

/// Kish's effective share of a sample from q: mean(w)^2 / mean(w^2). NaN if no weight is positive.
pub(crate) fn effective_share(log_weights: &[f64]) -> f64 {
    let largest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights = || log_weights.iter().map(|w| libm::exp(w - largest));
    let (sum, squares): (f64, f64) = (weights().sum(), weights().map(|w| w * w).sum());
    sum * sum / (squares * log_weights.len() as f64)
}

/// The heaviest of some points, before the weights can be normalised.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct HeaviestPoint {
    log_weight: f64,
    coordinate: usize,
}

impl HeaviestPoint {
    pub const NONE: Self = Self { log_weight: f64::NEG_INFINITY, coordinate: 0 };

    pub fn include(&mut self, fit: &Gaussian, position: &Position, log_weights: &[f64]) {
        let heaviest = log_weights.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
        if let Some((lane, &log_weight)) = heaviest.filter(|(_, w)| **w > self.log_weight) {
            *self = Self {
                log_weight,
                coordinate: fit.furthest_coordinate(position.points.lane(lane)),
            };
        }
    }

    /// The mean weight of candidates drawn from q estimates the constant that normalises p / q.
    pub fn normalised(self, candidates: &[f64]) -> HeaviestWeight {
        let total: f64 = candidates.iter().map(|w| libm::exp(w - self.log_weight)).sum();
        let weight = if total > 0.0 { candidates.len() as f64 / total } else { f64::INFINITY };
        HeaviestWeight { weight, coordinate: self.coordinate }
    }
}
