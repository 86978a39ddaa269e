//! Dilations, which multiply a distance from the centre by e^Z.
//!
//! Steps of a fixed size take a time near r^2 to get a distance r into a tail that falls as a power,
//! and a run can pass R-hat long before. Dilations walk on log r, where that tail is exponential.
//! A factor g has the Jacobian g^k if it stretches k dimensions, which is the Hastings term.

use serde::{Deserialize, Serialize};

use crate::{Proposal, Step, TargetError};

/// What a dilation stretches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ray {
    /// One coordinate alone.
    Axis(usize),
    /// One coordinate, and each moves by its share of that change. Its own share is 1.
    Ridge(usize, Vec<f64>),
    /// All coordinates at once.
    Radius,
}

impl Ray {
    /// Moves one chain, whose coordinate i is `point[i * stride]`, by e^`log_factor`. Returns the
    /// logarithm of the Jacobian.
    pub(crate) fn dilate(
        &self,
        centre: &[f64],
        log_factor: f64,
        point: &mut [f64],
        stride: usize,
    ) -> f64 {
        let growth = libm::expm1(log_factor);
        match self {
            Self::Axis(at) => point[at * stride] += growth * (point[at * stride] - centre[*at]),
            Self::Ridge(at, shares) => {
                let change = growth * (point[at * stride] - centre[*at]);
                point
                    .iter_mut()
                    .step_by(stride)
                    .zip(shares)
                    .for_each(|(x, share)| *x += change * share);
            }
            Self::Radius => {
                point
                    .iter_mut()
                    .step_by(stride)
                    .zip(centre)
                    .for_each(|(x, c)| *x += growth * (*x - c));
                return log_factor * centre.len() as f64;
            }
        }
        log_factor
    }
}

/// Takes some rays in turn, one at each step.
pub(crate) struct Dilation {
    pub centre: Vec<f64>,
    pub rays: Vec<Ray>,
}

impl Proposal for Dilation {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let Step { candidate, log_hastings, scale, streams, index, .. } = step;
        let (ray, width) = (&self.rays[index as usize % self.rays.len()], candidate.width());
        streams.normal(log_hastings);
        for (lane, (term, scale)) in log_hastings.iter_mut().zip(scale).enumerate() {
            let point = &mut candidate.as_mut_slice()[lane..];
            *term = ray.dilate(&self.centre, *term * scale, point, width);
        }
        Ok(())
    }
}
