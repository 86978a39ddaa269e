//! Iteratively reweighted least squares, with a line search.

use manychain_kernel::Lanes;
use manychain_kernel::likelihood::Likelihood;
use nalgebra::{DMatrix, DVector};

use crate::Prior;
use crate::prior::add_log_prior;
use crate::qr::Root;
use crate::rows::Rows;

const MAX_ITERATIONS: usize = 60;

/// The squared distance from the mode, in standard deviations, at which to stop.
const TOLERANCE: f64 = 1e-4;

/// The multiples of a step that one evaluation tries.
const STEP_LENGTHS: [f64; 8] = [1.0, 1.3, 2.0, 4.0, 0.5, 0.2, 0.04, 0.005];

/// The span of the difference that gives the curvature in the logarithm of the dispersion.
const DISPERSION_SPAN: f64 = 1e-4;

/// A mode, as near as a climb got, and the curvature there.
#[derive(Clone, Debug)]
pub struct Summit {
    pub point: Vec<f64>,
    /// Up to a constant that depends on the priors and on the likelihood's reference.
    log_density: f64,
    /// The likelihood's share of it.
    pub log_likelihood: f64,
    /// The root of the coefficients' curvature.
    pub root: Root,
    /// The priors' share of its diagonal.
    pub precisions: Vec<f64>,
    /// The curvature in the logarithm of the dispersion.
    bend: Option<f64>,
}

impl Summit {
    /// A square root of the covariance.
    pub fn basis(&self) -> DMatrix<f64> {
        let dimension = self.point.len();
        let mut basis = self.root.inverse().resize(dimension, dimension, 0.0);
        if let Some(bend) = self.bend {
            basis[(dimension - 1, dimension - 1)] = 1.0 / bend.sqrt();
        }
        basis
    }

    /// Laplace's estimate.
    pub fn log_mass(&self) -> f64 {
        let roots = self.root.lower().diagonal();
        let roots = roots.iter().copied().chain(self.bend.map(f64::sqrt));
        self.log_density - roots.map(libm::log).sum::<f64>()
    }

    /// In standard deviations.
    pub fn squared_distance(&self, point: &[f64]) -> f64 {
        let shift = DVector::from_fn(point.len(), |at, _| point[at] - self.point[at]);
        let last = self.precisions.len();
        self.root.lower().tr_mul(&shift.rows(0, last)).norm_squared()
            + self.bend.map_or(0.0, |bend| bend * shift[last] * shift[last])
    }
}

struct Position {
    point: Vec<f64>,
    log_density: f64,
    log_likelihood: f64,
    gradient: Vec<f64>,
}

/// A posterior to climb.
pub struct Posterior<'a> {
    pub rows: &'a Rows,
    pub likelihood: &'a Likelihood,
    pub priors: &'a [Prior],
}

impl Posterior<'_> {
    /// Climbs from the highest of `starts`, by steps in the dispersion and the coefficients in turn.
    pub fn climb(&self, starts: &[Vec<f64>]) -> Summit {
        let mut here = self.highest(starts);
        let mut iterations = 0;
        loop {
            let (bend, dispersion_moved) = self.step_dispersion(&mut here);
            let precisions: Vec<_> = self
                .priors
                .iter()
                .zip(&here.point)
                .map(|(prior, &at)| prior.precision(at))
                .collect();
            let root = self.rows.information(&here.point).with_ridge(&precisions, &[]);
            let mut step = root.solve(&here.gradient[..self.priors.len()]);
            step.resize(here.point.len(), 0.0);
            iterations += 1;
            if iterations == MAX_ITERATIONS || !(self.search(&mut here, step) || dispersion_moved) {
                let Position { point, log_density, log_likelihood, .. } = here;
                return Summit { point, log_density, log_likelihood, root, precisions, bend };
            }
        }
    }

    /// Takes a Newton step of limited length. Returns the curvature, and whether it moved.
    fn step_dispersion(&self, here: &mut Position) -> (Option<f64>, bool) {
        let last = self.priors.len();
        let Some(&slope) = here.gradient.get(last) else { return (None, false) };
        let mut probe = here.point.clone();
        probe[last] += DISPERSION_SPAN;
        let bend = ((slope - self.highest(&[probe]).gradient[last]) / DISPERSION_SPAN).max(0.1);
        let mut step = vec![0.0; last];
        step.push((slope / bend).clamp(-2.0, 2.0));
        (Some(bend), self.search(here, step))
    }

    /// Moves along `step` if that is worth while and leads higher. Returns whether it did.
    fn search(&self, here: &mut Position, mut step: Vec<f64>) -> bool {
        let mut gain: f64 = step.iter().zip(&here.gradient).map(|(step, slope)| step * slope).sum();
        while gain.is_finite() && gain > TOLERANCE {
            let along = |length: f64| {
                here.point.iter().zip(&step).map(|(at, step)| at + length * step).collect()
            };
            let best = self.highest(&STEP_LENGTHS.map(along));
            if best.log_density > here.log_density {
                *here = best;
                return true;
            }
            step.iter_mut().chain([&mut gain]).for_each(|value| *value *= 1e-3);
        }
        false
    }

    fn highest(&self, points: &[Vec<f64>]) -> Position {
        let lanes = Lanes::from_points(points);
        let (mut values, mut gradient) = (vec![0.0; points.len()], lanes.clone());
        self.likelihood.gradient(&lanes, &mut values, &mut gradient);
        let log_likelihoods = values.clone();
        add_log_prior(self.rows.family(), self.priors, &lanes, &mut values, Some(&mut gradient));
        let height = |lane: usize| values[lane].max(f64::NEG_INFINITY);
        let best = (0..points.len())
            .fold(0, |best, lane| if height(lane) > height(best) { lane } else { best });
        Position {
            point: points[best].clone(),
            log_density: height(best),
            log_likelihood: log_likelihoods[best],
            gradient: gradient.lane(best).collect(),
        }
    }
}
