//! The lanes' streams against rand_xoshiro, and their variates against exact distributions.

use std::collections::HashSet;

use manychain_kernel::{DrawSeeds, Purpose, StreamState, Streams};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const PURPOSES: [Purpose; 4] = [Purpose::Chains, Purpose::Pilots, Purpose::Starts, Purpose::Scouts];

fn streams(seed: u64, chains: std::ops::Range<usize>) -> Streams {
    Streams::new(&StreamState::seeded(seed, Purpose::Chains, chains))
}

#[test]
fn each_lane_is_the_reference_generator_after_its_jumps() {
    for (long_jumps, purpose) in PURPOSES.into_iter().enumerate() {
        let mut reference = Xoshiro256PlusPlus::seed_from_u64(42);
        (0..long_jumps).for_each(|_| reference.long_jump());
        (0..5).for_each(|_| reference.jump());
        let mut rows = vec![0.0; 1000 * 24];
        Streams::new(&StreamState::seeded(42, purpose, 5..29)).uniform(&mut rows);
        for lane in 0..24 {
            let mut scalar = reference.clone();
            for row in rows.chunks(24) {
                assert_eq!(
                    row[lane],
                    ((scalar.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
                );
            }
            reference.jump();
        }
    }
}

#[test]
fn no_two_chains_of_neighbouring_seeds_share_a_stream() {
    // Among these 1.6 million values of 52 bits, a chance repeat has probability 3e-4. A stream
    // that was another's, or another's shifted, would repeat hundreds.
    let mut seen = HashSet::new();
    for seed in 0..3 {
        for purpose in PURPOSES {
            let mut rows = vec![0.0; 512 * 256];
            Streams::new(&StreamState::seeded(seed, purpose, 0..256)).uniform(&mut rows);
            assert!(rows.iter().all(|value| seen.insert(value.to_bits())));
        }
    }
}

#[test]
fn a_lane_ignores_its_neighbours_and_survives_being_saved() {
    let draw = |streams: &mut Streams, width: usize, lane: usize| {
        let mut rows = vec![0.0; 3 * width];
        streams.student_t(0.7, &mut rows);
        streams.gamma(1.0, &mut rows[..width]);
        rows.into_iter().skip(lane).step_by(width).collect::<Vec<_>>()
    };
    let (mut wide, mut state) =
        (streams(1, 0..32), StreamState::seeded(1, Purpose::Chains, 13..14));
    for _ in 0..500 {
        let mut alone = Streams::new(&state);
        assert_eq!(draw(&mut wide, 32, 13), draw(&mut alone, 8, 0));
        state = vec![alone.state(0)];
    }
}

#[test]
fn generated_quantities_get_a_stream_for_each_chain_and_step() {
    let keys: Vec<_> =
        StreamState::seeded(0, Purpose::Chains, 0..100).iter().map(StreamState::key).collect();
    let first = |step, lane| DrawSeeds { keys: &keys, step }.generator(lane).next_u64();
    let outputs: HashSet<_> =
        (0..10_000).map(|index| first(index / 100, index as usize % 100)).collect();
    assert_eq!(outputs.len(), 10_000);
}

/// Kolmogorov's test, which a correct generator fails with probability 2 exp(-2 x 2.3^2) = 5e-5.
fn follows(fill: impl FnOnce(&mut Streams, &mut [f64]), cdf: impl Fn(f64) -> f64) -> bool {
    let mut values = vec![0.0; 1 << 19];
    fill(&mut streams(7, 0..64), &mut values);
    values.sort_by(f64::total_cmp);
    let count = values.len() as f64;
    let gap = |(rank, &value): (usize, &f64)| (cdf(value) - (rank as f64 + 0.5) / count).abs();
    values.iter().enumerate().map(gap).fold(0.0, f64::max) * count.sqrt() < 2.3
}

fn normal_cdf(x: f64) -> f64 {
    libm::erfc(-x / std::f64::consts::SQRT_2) / 2.0
}

#[test]
fn variates_have_their_distributions() {
    let t = |freedom| {
        move |s: &mut Streams, all: &mut [f64]| {
            all.chunks_mut(64).for_each(|row| s.student_t(freedom, row))
        }
    };
    assert!(follows(Streams::uniform, |u| u));
    assert!(follows(Streams::normal, normal_cdf));
    assert!(follows(|s, rows| s.gamma(0.5, rows), |x| libm::erf(x.sqrt())));
    assert!(follows(|s, rows| s.gamma(2.0, rows), |x| 1.0 - (1.0 + x) * libm::exp(-x)));
    assert!(follows(t(1.0), |x| 0.5 + libm::atan(x) / std::f64::consts::PI));
    assert!(follows(t(2.0), |x| 0.5 + x / (2.0 * (2.0 + x * x).sqrt())));
    assert!(follows(t(f64::INFINITY), normal_cdf));
    assert!(!follows(t(20.0), normal_cdf), "the test must be able to fail");
}

#[test]
fn the_two_normals_of_a_pair_are_independent() {
    let sums = |streams: &mut Streams, all: &mut [f64]| {
        let mut second = [0.0; 64];
        for row in all.chunks_mut(64) {
            streams.normal(row);
            streams.normal(&mut second);
            row.iter_mut().zip(second).for_each(|(a, b)| *a = 0.6 * *a + 0.8 * b);
        }
    };
    assert!(follows(sums, normal_cdf));
}
