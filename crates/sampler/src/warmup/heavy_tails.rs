//! The search for tails that fall as a power, which only dilations cross in time.

use super::trace::Trace;
use crate::laplace::log_densities;
use crate::{Chain, Gaussian, Ray, Target, TargetError};

/// A coordinate is tried if some draw lies this many of the fit's standard deviations out.
const FAR_OUT: f64 = 3.5;

/// They are tried from the farthest in, until so many in a row are light.
const MOST_MISSES: usize = 32;

/// The farthest draw is dilated by e to these powers: 4 times, and a million times.
const LOG_FACTORS: [f64; 2] = [1.4, 14.0];

/// If the mass beyond r falls as r^-k, the first dilation is accepted with a chance of e^(-1.4 k).
/// From this k on, steps of a fixed size miss too little of it to matter.
const LIGHTEST_INDEX: f64 = 4.5;

/// The second must show at least this k. In a tail of infinite mass, dilations would carry the chains
/// to the largest number there is, where they would seem to settle.
const HEAVIEST_INDEX: f64 = 0.2;

impl Trace {
    /// The rays from the centre of `fit` along which the target's tails are heavy. A trace has no
    /// discrete values, so each draw borrows those that its one of `chains` has now.
    pub(super) fn heavy_rays(
        &self,
        target: &dyn Target,
        fit: &Gaussian,
        chains: &[Chain],
    ) -> Result<Vec<Ray>, TargetError> {
        let mut far = Vec::new();
        for (at, values) in self.coordinates().iter().enumerate() {
            let distance = |&draw: &usize| (values[draw] - fit.centre[at]).abs();
            let draw = (0..values.len()).max_by(|a, b| distance(a).total_cmp(&distance(b)));
            let size = draw.map(|draw| (at, draw, distance(&draw) / fit.sd(at)));
            far.extend(size.filter(|&(.., size)| size > FAR_OUT));
        }
        far.sort_by(|a, b| b.2.total_cmp(&a.2));
        let is_heavy = |ray: &Ray, draw: usize| {
            let discrete = &chains[draw % chains.len()].point[fit.centre.len()..];
            let start = self.coordinates().iter().map(|values| values[draw]);
            let mut points = vec![Vec::from_iter(start.chain(discrete.iter().copied())); 3];
            let jacobians =
                [0, 1].map(|k| ray.dilate(&fit.centre, LOG_FACTORS[k], &mut points[k], 1));
            let values = log_densities(target, points.len(), |k| points[k].clone())?;
            let [near, far] =
                [0, 1].map(|k| (values[2] - values[k] - jacobians[k]) / LOG_FACTORS[k]);
            Ok::<_, TargetError>(near < LIGHTEST_INDEX && far > HEAVIEST_INDEX && far.is_finite())
        };
        let (mut rays, mut misses) = (Vec::new(), 0);
        for &(at, draw, _) in &far {
            let found = match is_heavy(&Ray::Axis(at), draw)? {
                true => Some(Ray::Axis(at)),
                false => match ridge(fit, at) {
                    Some(ridge) if is_heavy(&ridge, draw)? => Some(ridge),
                    _ => None,
                },
            };
            misses = if found.is_some() { 0 } else { misses + 1 };
            rays.extend(found);
            if misses == MOST_MISSES {
                break;
            }
        }
        if let Some(&(_, draw, _)) = far.first().filter(|_| fit.centre.len() > 1)
            && is_heavy(&Ray::Radius, draw)?
        {
            rays.push(Ray::Radius);
        }
        Ok(rays)
    }
}

/// The line on which the others follow a coordinate, by the fit's regression, unless none does.
fn ridge(fit: &Gaussian, at: usize) -> Option<Ray> {
    let ridge = fit.ridges(at..at + 1);
    let shares = Vec::from_iter(ridge.lane(0).map(|change| change / ridge.row(at)[0]));
    (shares.iter().filter(|&&share| share != 0.0).count() > 1).then_some(Ray::Ridge(at, shares))
}
