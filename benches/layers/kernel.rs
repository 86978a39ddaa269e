//! Vector maths and variates by the value, and likelihoods by the row of one chain.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use manychain::kernel::{Lanes, dispatch, level, load, math, special, store, vector_starts};
use manychain::sampler::{Guess, Target};

use crate::models::WORKLOADS;
use crate::{BLOCK, normals, streams};

/// Few enough to stay in the first-level cache.
const VALUES: usize = 32 * BLOCK;

pub fn maths(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("maths");
    group.throughput(Throughput::Elements(VALUES as u64));
    let (mut input, mut output) = (vec![0.0; VALUES], vec![0.0; VALUES]);
    streams(BLOCK).uniform(&mut input);

    // A closure could not be generic over the vector level.
    macro_rules! bench {
        ($name:literal, |$simd:ident, $x:ident| $value:expr) => {
            group.bench_function($name, |bencher| {
                bencher.iter(|| {
                    let (input, output) = black_box((&input[..], &mut output[..]));
                    dispatch!(level(), $simd => for at in vector_starts($simd, VALUES) {
                        let $x = load($simd, input, at);
                        store($simd, $value, output, at);
                    })
                })
            })
        };
    }
    bench!("exp", |simd, x| math::exp(simd, x));
    bench!("exp_m1", |simd, x| math::exp_m1(simd, x));
    bench!("ln", |simd, x| math::ln(simd, x));
    bench!("ln_1p", |simd, x| math::ln_1p(simd, x));
    bench!("ln_normal_tail", |simd, x| special::ln_normal_tails(simd, x)[0].value);
}

pub fn variates(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("variates");
    group.throughput(Throughput::Elements(VALUES as u64));
    let (mut streams, mut rows) = (streams(BLOCK), vec![0.0; VALUES]);
    group.bench_function("uniform", |b| b.iter(|| streams.uniform(black_box(&mut rows))));
    group.bench_function("normal", |b| b.iter(|| streams.normal(black_box(&mut rows))));
    group.bench_function("gamma", |b| b.iter(|| streams.gamma(20.0, black_box(&mut rows))));
    group.bench_function("student_t", |b| b.iter(|| streams.student_t(40.0, black_box(&mut rows))));
}

pub fn likelihoods(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("likelihood");
    for workload in WORKLOADS {
        group.throughput(Throughput::Elements((workload.rows * BLOCK) as u64));
        let target = workload.regression();
        let (mut values, mut slopes) = ([0.0; BLOCK], Lanes::zeros(target.dimension(), BLOCK));
        // Far from the mode, the series declines and the exact one runs as well.
        let [near, far] = [0.5, 20.0].map(|spread| {
            around(&target.mode_guesses()[0], spread / (workload.rows as f64).sqrt())
        });
        for (place, points) in [("near", &near), ("far", &far)] {
            group.bench_function(format!("{}/density_{place}", workload.name), |bencher| {
                bencher.iter(|| target.log_density(points, black_box(&mut values)).unwrap())
            });
        }
        group.bench_function(format!("{}/gradient", workload.name), |bencher| {
            bencher.iter(|| target.gradient(&near, &mut values, black_box(&mut slopes)).unwrap())
        });
    }
}

fn around(mode: &Guess, deviation: f64) -> Lanes {
    let mut points = normals(mode.point.len(), BLOCK);
    for (row, centre) in points.iter_rows_mut().zip(&mode.point) {
        row.iter_mut().for_each(|value| *value = centre + deviation * *value);
    }
    points
}
