//! Seeded Markov chains, each started from its stationary distribution.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub struct Random {
    stream: Xoshiro256PlusPlus,
    spare: Option<f64>,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { stream: Xoshiro256PlusPlus::seed_from_u64(seed), spare: None }
    }

    pub fn uniform(&mut self) -> f64 {
        ((self.stream.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.uniform() * bound as f64) as usize
    }

    pub fn exponential(&mut self) -> f64 {
        -libm::log(self.uniform())
    }

    /// Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 {
                let factor = (-2.0 * libm::log(square) / square).sqrt();
                self.spare = Some(y * factor);
                return x * factor;
            }
        }
    }

    pub fn student(&mut self, freedom: u32) -> f64 {
        let squares: f64 = (0..freedom).map(|_| self.normal()).map(|z| z * z).sum();
        self.normal() / (squares / f64::from(freedom)).sqrt()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Process {
    /// A standard normal AR(1) with this correlation; at 0, independent draws.
    Autoregressive(f64),
    /// Random-walk Metropolis on a standard normal. Steps of 4.8 and 25 repeat 75% and 95%.
    Walk(f64),
    /// Random-walk Metropolis, with this step, on Student's t(5), whose tails give long excursions.
    WalkOnStudent(f64),
    /// An independence sampler on a standard normal whose proposal is this many times too thin
    /// above 3, where it therefore holds for this many draws on average.
    ThinTail(f64),
    /// An independence sampler on a standard normal from a normal of this sd. Below 1 the weights
    /// are unbounded, and the holds' lengths have a power tail.
    NormalProposal(f64),
    /// 1 with probability `share`, else 0; it is drawn afresh with probability `refresh`.
    Rare { share: f64, refresh: f64 },
}

impl Process {
    /// Iteration-major draws.
    pub fn run(self, random: &mut Random, chains: usize, draws: usize) -> Vec<f64> {
        let mut values = Vec::with_capacity(chains * draws);
        for index in 0..chains * draws {
            values.push(match index.checked_sub(chains) {
                Some(previous) => self.step(random, values[previous]),
                None => self.start(random),
            });
        }
        values
    }

    fn start(self, random: &mut Random) -> f64 {
        match self {
            Self::Rare { share, .. } => f64::from(random.uniform() < share),
            Self::WalkOnStudent(_) => random.student(5),
            _ => random.normal(),
        }
    }

    fn step(self, random: &mut Random, x: f64) -> f64 {
        let (candidate, ratio) = match self {
            Self::Autoregressive(rho) => {
                return rho * x + (1.0 - rho * rho).sqrt() * random.normal();
            }
            Self::Rare { refresh, .. } => (self.start(random), refresh),
            Self::Walk(step) => {
                let y = x + step * random.normal();
                (y, libm::exp((x * x - y * y) / 2.0))
            }
            Self::WalkOnStudent(step) => {
                let y = x + step * random.normal();
                let root = (5.0 + x * x) / (5.0 + y * y);
                (y, root * root * root)
            }
            Self::ThinTail(thinning) => {
                let weight = |x: f64| if x > 3.0 { thinning } else { 1.0 };
                let mut y = random.normal();
                while y > 3.0 && random.uniform() * thinning > 1.0 {
                    y = random.normal();
                }
                (y, weight(y) / weight(x))
            }
            Self::NormalProposal(sd) => {
                let y = sd * random.normal();
                (y, libm::exp((y * y - x * x) * (1.0 / (sd * sd) - 1.0) / 2.0))
            }
        };
        if ratio >= 1.0 || random.uniform() < ratio { candidate } else { x }
    }
}
