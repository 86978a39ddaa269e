//! Taylor series of a row's log-likelihood in the shift d of its predictor.
//!
//! Beyond its linear term, the log-likelihood is a weighted sum of at most two functions of the
//! predictor, or of its opposite.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use super::{Family, Link, Pool};
use crate::special::NORMAL_PEAK;

/// The degrees at which a series may stop.
pub(super) const DEGREES: [usize; 4] = [5, 7, 9, MOST_DEGREE];
pub(super) const MOST_DEGREE: usize = 11;

/// The factorial of one more than each of [`DEGREES`].
const FACTORIALS: [f64; DEGREES.len()] = [720.0, 40_320.0, 3_628_800.0, 479_001_600.0];

/// The two zeros of Phi above the real line that are nearest to 0: their real parts, and a little
/// under the squares of their imaginary parts. Later ones lie further right, and those squares grow
/// by more than 2 pi each.
const NORMAL_ZEROS: [[f64; 2]; 2] = [[1.915_991, 7.93], [3.078, 14.48]];

/// Below this, the recurrence for the series of ln Phi could round by more than its bound has to spare.
const LEAST_PROBIT: f64 = -6.0;

/// Rows are scaled by a root of their bound, so it must not vanish.
pub(super) const LEAST_BOUND: f64 = 1e-60;

/// Coefficients by power.
pub(super) type Series = [f64; MOST_DEGREE + 1];

/// One number for each of [`DEGREES`].
pub(super) type Bounds = [f64; DEGREES.len()];

#[derive(Clone, Copy, Debug)]
pub(super) enum Cumulant {
    /// e^x, for the Poisson.
    Exp,
    /// ln(1 + e^x), for the logit.
    Softplus,
    /// ln Phi(x), for the probit.
    LnNormal,
}

impl Cumulant {
    pub fn of(family: Family) -> Option<Self> {
        match family {
            Family::Poisson => Some(Self::Exp),
            Family::Binomial(Link::Logit) => Some(Self::Softplus),
            Family::Binomial(Link::Probit) => Some(Self::LnNormal),
            Family::Gaussian | Family::NegativeBinomial => None,
        }
    }

    /// The weight of each of a row's functions, and the sign of the predictor in it.
    fn parts(self, Pool { total, size }: Pool) -> impl Iterator<Item = (f64, f64)> {
        let parts = match self {
            Self::Exp | Self::Softplus => [(-size, 1.0), (0.0, 1.0)],
            Self::LnNormal => [(total, 1.0), (size - total, -1.0)],
        };
        parts.into_iter().filter(|&(weight, _)| weight != 0.0)
    }

    /// A row's coefficients from the square to `degree`. The rest are 0.
    pub fn row_series(self, predictor: f64, pool: Pool, degree: usize) -> Series {
        let mut sums = Series::default();
        for (weight, sign) in self.parts(pool) {
            let series = self.series(sign * predictor, degree);
            for (power, sum) in sums.iter_mut().enumerate() {
                *sum += series[power] * if power % 2 == 0 { weight } else { sign * weight };
            }
        }
        sums
    }

    /// For each degree, a number c such that a row's series errs by at most c d^(degree + 1) for any
    /// shift d within `reach`.
    pub fn row_bounds(self, predictor: f64, pool: Pool, reach: f64) -> Bounds {
        let mut sums = [LEAST_BOUND; DEGREES.len()];
        for (weight, sign) in self.parts(pool) {
            let bounds = self.bounds(sign * predictor, reach);
            sums.iter_mut().zip(bounds).for_each(|(sum, bound)| *sum += weight.abs() * bound);
        }
        sums
    }

    fn series(self, x: f64, degree: usize) -> Series {
        // The coefficients of the derivative m follow from m' = m, m' = m - m^2 or m' = -x m - m^2.
        // For the second, reflecting keeps m under 1/2, where nothing cancels.
        let (start, reflection) = match self {
            Self::Exp => (libm::exp(x), 1.0),
            Self::Softplus => (1.0 / (1.0 + libm::exp(x.abs())), -x.signum()),
            Self::LnNormal => {
                let cdf = 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
                (NORMAL_PEAK * libm::exp(-0.5 * x * x) / cdf, 1.0)
            }
        };
        let mut slope = [start; MOST_DEGREE];
        let mut series = Series::default();
        for power in 1..degree {
            let square = || (0..power).map(|low| slope[low] * slope[power - 1 - low]).sum::<f64>();
            let last = slope[power - 1];
            let derivative = match self {
                Self::Exp => last,
                Self::Softplus => last - square(),
                Self::LnNormal if power == 1 => -x * last - square(),
                Self::LnNormal => -x * last - slope[power - 2] - square(),
            };
            slope[power] = derivative * (1.0 / power as f64);
            let sign = if power % 2 == 0 { reflection } else { 1.0 };
            series[power + 1] = slope[power] * (sign / (power + 1) as f64);
        }
        series
    }

    /// The error is d^P, for P = degree + 1, times a mean of the Pth coefficient at the shifts t d, with
    /// weights P (1 - t)^(P - 1). If that coefficient grows by at most e^(g t), then the mean is at most
    /// 1 / (1 - g / (P + 1)) times its start, and never more than its end.
    ///
    /// Both logarithms are of entire functions. Each conjugate pair of their zeros adds at most
    /// 2 / (P distance^P) to the coefficient, and g is at most P `reach` over twice its height.
    fn bounds(self, x: f64, reach: f64) -> Bounds {
        let mut bounds = Bounds::default();
        let height = if let Self::Softplus = self { PI } else { NORMAL_ZEROS[0][1].sqrt() };
        let (growth, slack) = match reach <= height {
            true => (1.0 / (1.0 - reach / (2.0 * height)), 0.0),
            false => (1.0, reach),
        };
        let square = |gap: f64| (gap - slack).max(0.0) * (gap - slack).max(0.0);
        // The squared distances of two pairs, and an integral's bound on the rest beside the second.
        let (near, far, rest) = match self {
            Self::Exp => {
                // For P >= 6 and g <= 6, the quotient is the smaller.
                let (x, growth) = if reach <= 6.0 { (x, reach) } else { (x + reach, 0.0) };
                let mean = libm::exp(x);
                for (at, bound) in bounds.iter_mut().enumerate() {
                    let share = growth * (1.0 / (DEGREES[at] + 2) as f64);
                    *bound = mean / (FACTORIALS[at] * (1.0 - share));
                }
                return bounds;
            }
            Self::Softplus => {
                // The zeros are the odd multiples of i pi.
                let far = square(x.abs()) + 9.0 * PI * PI;
                (square(x.abs()) + PI * PI, far, 0.1 * far.sqrt())
            }
            Self::LnNormal if x < LEAST_PROBIT => return [f64::INFINITY; DEGREES.len()],
            Self::LnNormal => {
                let [first, second] = NORMAL_ZEROS;
                let far = square(second[0] - x) + second[1];
                (square((first[0] - x).abs()) + first[1], far, far / (4.0 * PI))
            }
        };
        let (near, far) = (1.0 / near, 1.0 / far);
        let mut pairs = [near * near, (1.0 + rest) * far * far];
        for (bound, degree) in bounds.iter_mut().zip(DEGREES) {
            pairs = [pairs[0] * near, pairs[1] * far];
            *bound = (pairs[0] + pairs[1]) * growth * (2.0 / (degree + 1) as f64);
        }
        bounds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_hold_and_are_nearly_reached() {
        let softplus = |x: f64| libm::log1p(libm::exp(x));
        for cumulant in [Cumulant::Exp, Cumulant::Softplus, Cumulant::LnNormal] {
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
                    Cumulant::LnNormal => {
                        let cdf = |x: f64| 0.5 * libm::erfc(-x * FRAC_1_SQRT_2);
                        let slope =
                            NORMAL_PEAK * libm::exp(-0.5 * predictor * predictor) / cdf(predictor);
                        libm::log(cdf(predictor + shift) / cdf(predictor)) - slope * shift
                    }
                };
                let bounds = cumulant.bounds(predictor, shift.abs());
                for ((degree, bound), closest) in DEGREES.into_iter().zip(bounds).zip(&mut closest)
                {
                    let series = cumulant.series(predictor, degree);
                    let error = rest - series.iter().rfold(0.0, |sum, term| sum * shift + term);
                    let limit = bound * libm::pow(shift, (degree + 1) as f64);
                    // The allowance is for rounding, which reaches 1e-13 at `LEAST_PROBIT`.
                    assert!(error.abs() <= limit + 1e-12, "{cumulant:?} at {predictor}, {shift}");
                    if limit > 1e-9 {
                        *closest = closest.max(error.abs() / limit);
                    }
                }
            }
            assert!(closest.iter().all(|&share| share > 0.6), "{closest:?}");
        }
    }
}
