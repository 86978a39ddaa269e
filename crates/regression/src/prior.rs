//! The priors, and their log density for a block of chains.

use std::f64::consts::PI;

use manychain_kernel::math::{exp, ln_1p, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::special::LN_SQRT_TAU;
use manychain_kernel::{Lanes, dispatch, level, load, store, vector_starts};

use crate::Family;

/// The prior of one coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prior {
    /// A constant density.
    Flat,
    /// A normal density.
    Normal {
        /// The mean.
        location: f64,
        /// The standard deviation.
        scale: f64,
    },
    /// Student's t density, which is Cauchy's at one degree of freedom.
    StudentT {
        /// The degrees of freedom.
        df: f64,
        /// The median.
        location: f64,
        /// The factor on a standard t variate.
        scale: f64,
    },
}

impl Prior {
    /// The location and the scale of a proper prior.
    pub(crate) fn location_scale(self) -> Option<(f64, f64)> {
        match self {
            Self::Flat => None,
            Self::Normal { location, scale } | Self::StudentT { location, scale, .. } => {
                Some((location, scale))
            }
        }
    }

    /// The precision of the normal density, with the same location, whose logarithm has this
    /// prior's slope at `value`. It is positive even where Student's t is not log-concave.
    pub(crate) fn precision(self, value: f64) -> f64 {
        match self {
            Self::Flat => 0.0,
            Self::Normal { scale, .. } => 1.0 / (scale * scale),
            Self::StudentT { df, location, scale } => {
                (df + 1.0) / (df * scale * scale + (value - location) * (value - location))
            }
        }
    }

    /// The log density at the location, or 0 if flat.
    pub(crate) fn log_peak(self) -> f64 {
        match self {
            Self::Flat => 0.0,
            // Beyond this the gamma functions cancel, and their ratio is at its limit to 1e-7.
            Self::StudentT { df: df @ ..1e7, scale, .. } => {
                libm::lgamma(0.5 * (df + 1.0))
                    - libm::lgamma(0.5 * df)
                    - libm::log(scale * (df * PI).sqrt())
            }
            Self::Normal { scale, .. } | Self::StudentT { scale, .. } => {
                -libm::log(scale) - LN_SQRT_TAU
            }
        }
    }
}

/// Adds the log density of the coefficients' priors, less their peaks, and of the dispersion's.
pub(crate) fn add_log_prior(
    family: Family,
    priors: &[Prior],
    points: &Lanes,
    values: &mut [f64],
    gradient: Option<&mut Lanes>,
) {
    dispatch!(level(), simd => add_at(simd, family, priors, points, values, gradient));
}

#[inline(always)]
fn add_at<S: Simd>(
    simd: S,
    family: Family,
    priors: &[Prior],
    points: &Lanes,
    values: &mut [f64],
    mut gradient: Option<&mut Lanes>,
) {
    for lane in vector_starts(simd, points.width()) {
        let mut sum = splat(simd, 0.0);
        for (row, coordinates) in points.iter_rows().enumerate() {
            let coordinate = load(simd, coordinates, lane);
            let (value, slope) = match priors.get(row) {
                Some(&Prior::Normal { location, scale }) => {
                    let z = (coordinate - location) * (1.0 / scale);
                    (z * -0.5 * z, z * (-1.0 / scale))
                }
                Some(&Prior::StudentT { df, location, scale }) => {
                    let inverse = 1.0 / (scale * df.sqrt());
                    let z = (coordinate - location) * inverse;
                    let slope = z * (-(df + 1.0) * inverse) / z.mul_add(z, 1.0);
                    (ln_1p(simd, z * z) * (-0.5 * (df + 1.0)), slope)
                }
                // 1 / phi ~ exponential(1), with the Jacobian of ln phi.
                None if family == Family::NegativeBinomial => {
                    let inverse = exp(simd, -coordinate);
                    (-inverse - coordinate, inverse - 1.0)
                }
                Some(Prior::Flat) | None => continue,
            };
            sum += value;
            if let Some(gradient) = &mut gradient {
                let slopes = gradient.row_mut(row);
                store(simd, load(simd, slopes, lane) + slope, slopes, lane);
            }
        }
        values.iter_mut().skip(lane).zip(sum.as_slice()).for_each(|(value, term)| *value += term);
    }
}
