//! Random variates.
//!
//! In lanes, each uniform variate is one more input of the graph. A variate that takes a
//! rejection loop is a function of its parameters and of one uniform, which seeds its generator.

use std::f64::consts::PI;

use libm::{acos, cos, exp, log, log1p, pow};
use manychain_tape::{Custom, Unary};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::Math;
use crate::value::Scalar;

/// Where uniform variates come from.
pub(crate) enum Randomness {
    /// They are drawn as they are needed.
    Drawn(Generator),
    /// Each is a new input of the graph, and this is the next.
    Inputs(usize),
}

impl Math {
    /// Whether generated quantities are being built in lanes.
    pub fn is_generating(&self) -> bool {
        matches!(self.randomness, Randomness::Inputs(_))
    }

    /// The rows of inputs that the uniform variates so far need.
    pub fn inputs(&self) -> usize {
        if let Randomness::Inputs(next) = self.randomness { next } else { 0 }
    }

    /// On the open interval (0, 1).
    pub fn uniform(&mut self) -> Scalar {
        match &mut self.randomness {
            Randomness::Drawn(generator) => generator.uniform().into(),
            Randomness::Inputs(next) => {
                *next += 1;
                Scalar::Varying(self.graph.input(*next - 1))
            }
        }
    }

    /// Box and Muller's method, which has no loop.
    pub fn standard_normal(&mut self) -> Scalar {
        let (size, turn) = (self.uniform(), self.uniform());
        let (log, angle) = (self.log(size), self.mul(turn, PI));
        let square = self.mul(log, -2.0);
        let (radius, cosine) = (self.sqrt(square), self.unary(Unary::Cos, angle));
        self.mul(radius, cosine)
    }
}

/// Variates one at a time. Parameters outside their domain give NaN, since lanes off the current
/// path may hold anything.
pub(crate) struct Generator(pub Xoshiro256PlusPlus);

/// Counts with a mean below this are drawn by inversion.
const SMALL_MEAN: f64 = 24.0;
/// Stan's bound on a Poisson rate, which keeps the count within an `int`.
pub(crate) const MAX_RATE: f64 = (1 << 30) as f64;

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn uniform(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON
    }

    /// Marsaglia's polar method.
    fn normal(&mut self) -> f64 {
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 {
                return x * (-2.0 * log(square) / square).sqrt();
            }
        }
    }

    /// Marsaglia and Tsang (2000), doi:10.1145/358407.358414.
    fn gamma(&mut self, shape: f64) -> f64 {
        if !(shape > 0.0 && shape.is_finite()) {
            return f64::NAN;
        }
        if shape < 1.0 {
            return self.gamma(shape + 1.0) * pow(self.uniform(), 1.0 / shape);
        }
        let d = shape - 1.0 / 3.0;
        let c = 1.0 / (9.0 * d).sqrt();
        loop {
            let (x, u) = (self.normal(), self.uniform());
            let root = 1.0 + c * x;
            let (v, square) = (root * root * root, x * x);
            let squeezed = u < 1.0 - 0.0331 * square * square;
            if v > 0.0 && (squeezed || log(u) < 0.5 * square + d * (1.0 - v + log(v))) {
                return d * v;
            }
        }
    }

    /// The first count at which the distribution function passes a uniform, given the probability
    /// of 0 and the ratio of each later probability to the one before.
    fn invert(&mut self, at_zero: f64, ratio: impl Fn(f64) -> f64) -> f64 {
        loop {
            let (mut rest, mut mass, mut count) = (self.uniform(), at_zero, 0.0);
            while mass > 0.0 {
                if rest <= mass {
                    return count;
                }
                rest -= mass;
                count += 1.0;
                mass *= ratio(count);
            }
        }
    }

    /// Halves the trials at their median, a beta variate, until few successes are left to find
    /// (Knuth, The Art of Computer Programming, 3.4.1).
    fn binomial(&mut self, trials: f64, chance: f64) -> f64 {
        if !((0.0..=1.0).contains(&chance) && (0.0..=f64::from(i32::MAX)).contains(&trials)) {
            return f64::NAN;
        }
        if chance > 0.5 {
            return trials - self.binomial(trials, 1.0 - chance);
        }
        if trials * chance < SMALL_MEAN {
            let odds = chance / (1.0 - chance);
            return self.invert(exp(trials * log1p(-chance)), |k| odds * (trials - k + 1.0) / k);
        }
        let middle = (trials / 2.0).ceil();
        let below = self.gamma(middle);
        let median = below / (below + self.gamma(trials + 1.0 - middle));
        if median <= chance {
            middle + self.binomial(trials - middle, (chance - median) / (1.0 - median))
        } else {
            self.binomial(middle - 1.0, chance / median)
        }
    }

    /// Jumps to a late arrival, a gamma variate, until few are left to count (ibid.).
    fn poisson(&mut self, rate: f64) -> f64 {
        if !(0.0..MAX_RATE).contains(&rate) {
            return f64::NAN;
        }
        if rate < SMALL_MEAN {
            return self.invert(exp(-rate), |k| rate / k);
        }
        let arrivals = (rate - 2.0 * rate.sqrt()).floor();
        match self.gamma(arrivals) {
            time if time < rate => arrivals + self.poisson(rate - time),
            time => self.binomial(arrivals - 1.0, rate / time),
        }
    }

    /// Best and Fisher (1979), doi:10.2307/2346732.
    fn von_mises(&mut self, kappa: f64) -> f64 {
        match kappa {
            0.0..1e-16 => PI * (2.0 * self.uniform() - 1.0),
            // Here the distribution is normal to within rounding error in the method below.
            1e8..f64::INFINITY => self.normal() / kappa.sqrt(),
            1e-16..1e8 => {
                let r = (1.0 + (1.0 + 4.0 * kappa * kappa).sqrt()) / (2.0 * kappa);
                loop {
                    let z = cos(PI * self.uniform());
                    let f = (1.0 + r * z) / (r + z);
                    let c = kappa * (r - f);
                    if log(c / self.uniform()) + 1.0 >= c {
                        return acos(f.clamp(-1.0, 1.0)).copysign(self.uniform() - 0.5);
                    }
                }
            }
            _ => f64::NAN,
        }
    }
}

/// A variate as a function of a uniform seed and then its parameters.
macro_rules! seeded {
    ($($name:ident = $method:ident($($at:literal),+);)*) => {$(
        pub(crate) static $name: Custom = Custom {
            arity: 1 + [$($at),+].len(),
            value: |x| Generator::new(x[0].to_bits()).$method($(x[$at]),+),
            partials: |_, partials| partials.fill(0.0),
        };
    )*};
}

seeded! {
    GAMMA = gamma(1);
    POISSON = poisson(1);
    BINOMIAL = binomial(1, 2);
    VON_MISES = von_mises(1);
}
