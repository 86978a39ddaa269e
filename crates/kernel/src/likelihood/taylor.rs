//! Taylor series of a row's log-likelihood in the shift d of its predictor.
//!
//! Under a canonical link the response enters only the linear term. The rest is -n b(eta + d), with
//! b = exp for the Poisson and b(x) = ln(1 + e^x) for the logit.

use std::f64::consts::PI;

use super::{Family, Link};

/// The degrees at which a series may stop.
pub(super) const DEGREES: [usize; 4] = [5, 7, 9, MOST_DEGREE];
pub(super) const MOST_DEGREE: usize = 11;

/// A family with a canonical link.
#[derive(Clone, Copy)]
pub(super) enum Cumulant {
    Exp,
    Softplus,
}

impl Cumulant {
    pub fn of(family: Family) -> Option<Self> {
        match family {
            Family::Poisson => Some(Self::Exp),
            Family::Binomial(Link::Logit) => Some(Self::Softplus),
            _ => None,
        }
    }

    /// The coefficients of b at `predictor`, by power, from the square to `degree`. The rest are 0.
    pub fn series(self, predictor: f64, degree: usize) -> [f64; MOST_DEGREE + 1] {
        // The coefficients of the mean m = b' follow from m' = m, or from m' = m - m^2. For the
        // latter, reflecting keeps m under 1/2, where nothing cancels.
        let (start, reflection) = match self {
            Self::Exp => (libm::exp(predictor), 1.0),
            Self::Softplus => (1.0 / (1.0 + libm::exp(predictor.abs())), -predictor.signum()),
        };
        let mut mean = [start; MOST_DEGREE];
        let mut series = [0.0; MOST_DEGREE + 1];
        for power in 1..degree {
            let square: f64 = match self {
                Self::Exp => 0.0,
                Self::Softplus => (0..power).map(|low| mean[low] * mean[power - 1 - low]).sum(),
            };
            mean[power] = (mean[power - 1] - square) * (1.0 / power as f64);
            let sign = if power % 2 == 0 { reflection } else { 1.0 };
            series[power + 1] = mean[power] * (sign / (power + 1) as f64);
        }
        series
    }

    /// For each of [`DEGREES`], a number c such that the series errs by at most c d^(degree + 1)
    /// for any shift d within `reach`.
    ///
    /// The error is d^P, for P = degree + 1, times a mean of the Pth coefficient at the shifts t d, with
    /// weights P (1 - t)^(P - 1). If that coefficient grows by at most e^(g t), then the mean is at most
    /// 1 / (1 - g / (P + 1)) times its start, and never more than its end.
    pub fn remainder_bounds(self, predictor: f64, reach: f64) -> [f64; DEGREES.len()] {
        match self {
            Self::Exp => {
                // For P >= 6 and g <= 6, the quotient is the smaller.
                let is_short = reach <= 6.0;
                let mean = libm::exp(if is_short { predictor } else { predictor + reach });
                DEGREES.map(|degree| {
                    let share = if is_short { reach / (degree + 2) as f64 } else { 0.0 };
                    mean / ((1..=degree + 1).product::<usize>() as f64 * (1.0 - share))
                })
            }
            Self::Softplus => {
                // b' has poles of residue 1 at the odd multiples of i pi. Each pair adds at most
                // 2 / (P distance^P), whose logarithm has a slope of at most P / (2 pi).
                let (gap, growth) = match reach <= PI {
                    true => (predictor.abs(), 1.0 / (1.0 - reach / (2.0 * PI))),
                    false => ((predictor.abs() - reach).max(0.0), 1.0),
                };
                let [near, far] = [1.0, 9.0].map(|odd_square| gap * gap + odd_square * PI * PI);
                // An integral bounds the pairs beyond the second.
                let mut poles = [1.0 / (near * near), (1.0 + 0.1 * far.sqrt()) / (far * far)];
                let inverses = [1.0 / near, 1.0 / far];
                DEGREES.map(|degree| {
                    poles = [poles[0] * inverses[0], poles[1] * inverses[1]];
                    (poles[0] + poles[1]) * growth * (2.0 / (degree + 1) as f64)
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_hold_and_are_nearly_reached() {
        let softplus = |x: f64| libm::log1p(libm::exp(x));
        for cumulant in [Cumulant::Exp, Cumulant::Softplus] {
            let mut closest = [0.0_f64; DEGREES.len()];
            for (at, step) in (-24..=24).flat_map(|at| (1..40).map(move |step| (at, step))) {
                let predictor = f64::from(at) / 3.0;
                let shift = (0.6 + f64::from(step / 2) / 2.0) * f64::from(1 - step % 2 * 2);
                let rest = match cumulant {
                    Cumulant::Exp => libm::exp(predictor) * (libm::expm1(shift) - shift),
                    Cumulant::Softplus => {
                        let slope = 1.0 / (1.0 + libm::exp(-predictor));
                        softplus(predictor + shift) - softplus(predictor) - slope * shift
                    }
                };
                let bounds = cumulant.remainder_bounds(predictor, shift.abs());
                for ((degree, bound), closest) in DEGREES.into_iter().zip(bounds).zip(&mut closest)
                {
                    let series = cumulant.series(predictor, degree);
                    let error = rest - series.iter().rfold(0.0, |sum, term| sum * shift + term);
                    let limit = bound * libm::pow(shift, (degree + 1) as f64);
                    assert!(error.abs() <= limit + 1e-14, "{cumulant:?} at {predictor}, {shift}");
                    *closest = closest.max(error.abs() / limit);
                }
            }
            assert!(closest.iter().all(|&share| share > 0.8), "{closest:?}");
        }
    }
}
