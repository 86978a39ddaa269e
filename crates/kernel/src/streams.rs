//! One xoshiro256++ stream for each lane, and variates from it.
//!
//! A lane's variates depend on its own stream and on the sequence of calls, never on its
//! neighbours: a rejection loop leaves the streams of finished lanes where they are.

use std::array::from_fn;
use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
use serde::{Deserialize, Serialize};

use crate::math::{exp, ln, ln_in_range, sin_cos_in_range, splat};
use crate::{LANE_GROUP, Row, Vector, groups_mut, level, load, store, vector_starts};

/// What a family of streams is for. Families lie 2^192 steps apart.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// The moves of the chains that are kept.
    Chains,
    /// The moves of the pilot chains.
    Pilots,
    /// Starting points.
    Starts,
    /// The search for modes that the pilots missed.
    Scouts,
}

/// One chain's place in its stream.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StreamState {
    words: [u64; 4],
    /// The unused half of a pair of normal variates.
    spare_normal: Option<f64>,
}

impl StreamState {
    /// The streams of a range of chains, counted from 0.
    ///
    /// SplitMix64 expands the seed to a point on the generator's cycle of 2^256 - 1 states, and
    /// chain k starts k x 2^128 steps further on. So the chains of one seed cannot overlap, and
    /// those of two seeds do with a chance under 2^-60.
    pub fn seeded(seed: u64, purpose: Purpose, chains: Range<usize>) -> Vec<Self> {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        (0..purpose as u32).for_each(|_| generator.long_jump());
        // A jump of any length costs as much as a thousand of the fixed ones.
        if chains.start > 0 {
            generator.jump_ce(chains.start as u64, 128);
        }
        let next = |_| {
            let words = bytemuck::cast::<_, [u64; 4]>(generator.state()).map(u64::from_le);
            generator.jump();
            Self { words, spare_normal: None }
        };
        chains.map(next).collect()
    }

    /// A number that tells this place in this stream from all others, for [`DrawSeeds`].
    pub fn key(&self) -> u64 {
        self.words.iter().fold(0, |key, word| key ^ word)
    }
}

/// Randomness for the values stored with one draw of a block of chains.
///
/// It is a function of the chain and the step, apart from the streams that move the chains, so
/// what is generated for a draw never changes where a chain goes.
#[derive(Clone, Copy, Debug)]
pub struct DrawSeeds<'a> {
    /// Each lane's [`StreamState::key`] before its first step.
    pub keys: &'a [u64],
    /// The number of the step.
    pub step: u64,
}

impl DrawSeeds<'_> {
    /// A generator for one lane. No two pairs of key and step start at the same state.
    pub fn generator(&self, lane: usize) -> Xoshiro256PlusPlus {
        let mut mixer = SplitMix64::seed_from_u64(self.keys[lane]);
        let first = mixer.next_u64();
        let mut mixer = SplitMix64::seed_from_u64(first ^ self.step);
        let words = [mixer.next_u64(), first, mixer.next_u64(), mixer.next_u64()];
        Xoshiro256PlusPlus::from_seed(bytemuck::cast(words.map(u64::to_le)))
    }
}

/// The four words of each lane of a group.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Words([[u64; LANE_GROUP]; 4]);

/// The streams of a block of chains. Each method fills whole rows of the block's width.
#[derive(Clone, Debug)]
pub struct Streams {
    words: Vec<Words>,
    spare_normals: Row,
    has_spare: bool,
}

impl Streams {
    /// One lane for each state; all must have met the same calls. The padding repeats the last.
    pub fn new(states: &[StreamState]) -> Self {
        let width = states.len().next_multiple_of(LANE_GROUP);
        let padded = |lane: usize| &states[lane.min(states.len() - 1)];
        let group = |first| Words(from_fn(|word| from_fn(|lane| padded(first + lane).words[word])));
        Self {
            words: (0..width).step_by(LANE_GROUP).map(group).collect(),
            spare_normals: (0..width)
                .map(|lane| padded(lane).spare_normal.unwrap_or(0.0))
                .collect(),
            has_spare: states.iter().any(|state| state.spare_normal.is_some()),
        }
    }

    /// Where one lane has got to.
    pub fn state(&self, lane: usize) -> StreamState {
        StreamState {
            words: self.words[lane / LANE_GROUP].0.map(|word| word[lane % LANE_GROUP]),
            spare_normal: self.has_spare.then(|| self.spare_normals[lane]),
        }
    }

    /// Uniform variates on the open interval (0, 1), from the top 52 bits of each output.
    pub fn uniform(&mut self, rows: &mut [f64]) {
        dispatch!(level(), simd => self.uniform_at(simd, rows));
    }

    /// Standard normal variates, by Box and Muller's method. None exceeds 8.6 in size.
    pub fn normal(&mut self, rows: &mut [f64]) {
        dispatch!(level(), simd => self.normal_at(simd, rows));
    }

    /// Gamma variates of a positive `shape` and scale 1 (Marsaglia and Tsang, 2000).
    pub fn gamma(&mut self, shape: f64, rows: &mut [f64]) {
        dispatch!(level(), simd => self.gamma_at(simd, shape, rows));
    }

    /// For each lane, one spherical Student-t vector down the rows: normal variates over a common
    /// sqrt(chi-square / `freedom`). An infinite `freedom` leaves them normal.
    pub fn student_t(&mut self, freedom: f64, rows: &mut [f64]) {
        self.normal(rows);
        if freedom.is_finite() {
            dispatch!(level(), simd => self.divide_by_chi(simd, freedom, rows));
        }
    }

    #[inline(always)]
    fn width(&self) -> usize {
        self.spare_normals.len()
    }

    #[inline(always)]
    fn uniform_at<S: Simd>(&mut self, simd: S, rows: &mut [f64]) {
        for row in rows.chunks_exact_mut(self.width()) {
            for (words, values) in self.words.iter_mut().zip(groups_mut(row)) {
                for lane in vector_starts(simd, LANE_GROUP) {
                    store(simd, to_unit::<S>(words.next(simd, lane)), values, lane);
                }
            }
        }
    }

    #[inline(always)]
    fn normal_at<S: Simd>(&mut self, simd: S, rows: &mut [f64]) {
        for row in rows.chunks_exact_mut(self.width()) {
            self.has_spare = !self.has_spare;
            if !self.has_spare {
                row.copy_from_slice(&self.spare_normals);
                continue;
            }
            // In short passes, the CPU overlaps the long chains of several vectors.
            self.uniform_at(simd, row);
            for values in groups_mut(row) {
                for lane in vector_starts(simd, LANE_GROUP) {
                    store(simd, squared_radius(simd, load(simd, values, lane)), values, lane);
                }
            }
            let pairs = groups_mut(row).zip(groups_mut(&mut self.spare_normals));
            for (words, (values, spares)) in self.words.iter_mut().zip(pairs) {
                for lane in vector_starts(simd, LANE_GROUP) {
                    let (first, second) =
                        on_circle(simd, load(simd, values, lane), words.next(simd, lane));
                    store(simd, first, values, lane);
                    store(simd, second, spares, lane);
                }
            }
        }
    }

    #[inline(always)]
    fn gamma_at<S: Simd>(&mut self, simd: S, shape: f64, rows: &mut [f64]) {
        for row in rows.chunks_exact_mut(self.width()) {
            for lane in vector_starts(simd, row.len()) {
                let variate = self.words[lane / LANE_GROUP].gamma(simd, lane % LANE_GROUP, shape);
                store(simd, variate, row, lane);
            }
        }
    }

    #[inline(always)]
    fn divide_by_chi<S: Simd>(&mut self, simd: S, freedom: f64, rows: &mut [f64]) {
        let width = self.width();
        for lane in vector_starts(simd, width) {
            let gamma = self.words[lane / LANE_GROUP].gamma(simd, lane % LANE_GROUP, 0.5 * freedom);
            let factor = (splat(simd, 0.5 * freedom) / gamma).sqrt();
            for row in rows.chunks_exact_mut(width) {
                store(simd, load(simd, row, lane) * factor, row, lane);
            }
        }
    }
}

/// (k + 1/2) / 2^52, for k in the top 52 bits.
#[inline(always)]
fn to_unit<S: Simd>(bits: S::u64s) -> Vector<S> {
    Vector::<S>::from_bits((bits >> 12) | 1f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
}

/// The sum of squares of two normal variates, from a uniform one.
#[inline(always)]
fn squared_radius<S: Simd>(simd: S, uniform: Vector<S>) -> Vector<S> {
    ln_in_range(simd, uniform) * -2.0
}

/// A uniform point on a circle. The angle covers a quarter of it, and two spare bits negate and
/// swap the pair, which carries that arc onto the other three.
#[inline(always)]
fn on_circle<S: Simd>(simd: S, squared_radius: Vector<S>, bits: S::u64s) -> (Vector<S>, Vector<S>) {
    let (sin, cos) = sin_cos_in_range(simd, (to_unit::<S>(bits) - 0.5) * FRAC_PI_2);
    let radius = Vector::<S>::from_bits(squared_radius.sqrt().to_bits() | ((bits >> 11) << 63));
    let swap = (bits & (1 << 10)).simd_eq(0);
    (radius * swap.select(cos, sin), radius * swap.select(sin, cos))
}

/// Each method works on the one vector that starts at `lane`.
impl Words {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, word: usize, lane: usize) -> S::u64s {
        S::u64s::from_slice(simd, &self.0[word][lane..lane + S::u64s::LEN])
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, _: S, vector: S::u64s, word: usize, lane: usize) {
        vector.store_slice(&mut self.0[word][lane..lane + S::u64s::LEN]);
    }

    /// xoshiro256++ (Blackman and Vigna, 2021).
    #[inline(always)]
    fn next<S: Simd>(&mut self, simd: S, lane: usize) -> S::u64s {
        let (a, b) = (self.load(simd, 0, lane), self.load(simd, 1, lane));
        let (c, d) = (self.load(simd, 2, lane), self.load(simd, 3, lane));
        let (sum, ca, db) = (a + d, c ^ a, d ^ b);
        self.store(simd, a ^ db, 0, lane);
        self.store(simd, b ^ ca, 1, lane);
        self.store(simd, ca ^ (b << 17), 2, lane);
        self.store(simd, (db << 45) | (db >> 19), 3, lane);
        ((sum << 23) | (sum >> 41)) + a
    }

    #[inline(always)]
    fn gamma<S: Simd>(&mut self, simd: S, lane: usize, shape: f64) -> Vector<S> {
        // Below 1, Gamma(a) = Gamma(a + 1) U^(1/a).
        let d = if shape < 1.0 { shape + 1.0 } else { shape } - 1.0 / 3.0;
        let c = 1.0 / (9.0 * d).sqrt();
        let mut variate = splat(simd, 0.0);
        let mut done = S::mask64s::splat(simd, false);
        while done.any_false() {
            let before = *self;
            let radius = squared_radius(simd, to_unit::<S>(self.next(simd, lane)));
            let (normal, _) = on_circle(simd, radius, self.next(simd, lane));
            let log_uniform = ln_in_range(simd, to_unit::<S>(self.next(simd, lane)));
            let root = normal.mul_add(c, 1.0);
            let cube = root * root * root;
            // The logarithm of a negative cube is NaN, which rejects.
            let bound = (ln(simd, cube) - (cube - 1.0)).mul_add(d, normal * normal * 0.5);
            variate = done.select(variate, cube * d);
            if done.any_true() {
                for word in 0..4 {
                    let kept =
                        done.select(before.load(simd, word, lane), self.load(simd, word, lane));
                    self.store(simd, kept, word, lane);
                }
            }
            done |= log_uniform.simd_lt(bound);
        }
        if shape < 1.0 {
            variate *= exp(simd, ln_in_range(simd, to_unit::<S>(self.next(simd, lane))) / shape);
        }
        variate
    }
}
