//! The share of the multiply-add peak that each double-precision likelihood reaches.
//!
//! A row of the density counts one multiply-add for each column, and every vector operation of its
//! term, the exponential's included. The gradient counts one more for each column, and none for
//! the term's slope. Where a CPU has separate adders, a share can pass 100%.

use std::hint::black_box;
use std::time::Instant;

use criterion::Criterion;
use manychain::kernel::math::splat;
use manychain::kernel::prelude::*;
use manychain::kernel::{Vector, dispatch, level};

use crate::models::WORKLOADS;
use crate::{BLOCK, normals};

/// Independent sums: more than the latency times the number of units, and fewer than the registers.
const SUMS: usize = 12;
const ROUNDS: usize = 10_000;
const REPEATS: usize = 300;

/// Criterion reports no ratios, so this prints its own table, from the best of many repeats.
pub fn shares(_: &mut Criterion) {
    if !std::env::args().any(|argument| argument == "peak") {
        return;
    }
    let peak = best_rate(|| dispatch!(level(), simd => multiply_add(simd)));
    println!("Peak: {peak:.1} multiply-adds per ns\n");
    println!("| Family | Columns | Operations a row | Share | With the gradient | Share |");
    println!("|---|--:|--:|--:|--:|--:|");
    for workload in WORKLOADS {
        let likelihood = workload.likelihood();
        let dimension = workload.columns + usize::from(workload.family.dispersion().is_some());
        let mut points = normals(dimension, BLOCK);
        points.as_mut_slice().iter_mut().for_each(|value| *value *= 0.1);
        let (mut values, mut slopes) = ([0.0; BLOCK], points.clone());
        let alone = likelihood.operations() as usize;
        let with_gradient = alone + workload.rows * workload.columns;
        let density = best_rate(|| {
            likelihood.density(&points, black_box(&mut values));
            alone * BLOCK
        });
        let gradient = best_rate(|| {
            likelihood.gradient(&points, &mut values, black_box(&mut slopes));
            with_gradient * BLOCK
        });
        let cells = [(alone, density), (with_gradient, gradient)].map(|(operations, rate)| {
            format!("{} | {:.0}%", operations / workload.rows, 100.0 * rate / peak)
        });
        println!("| {} | {} | {} |", workload.name, workload.columns, cells.join(" | "));
    }
}

/// Operations per nanosecond, for `work` that returns its number of them.
fn best_rate(mut work: impl FnMut() -> usize) -> f64 {
    let rate = |_| {
        let start = Instant::now();
        work() as f64 / start.elapsed().as_nanos() as f64
    };
    (0..REPEATS).map(rate).fold(0.0, f64::max)
}

#[inline(always)]
fn multiply_add<S: Simd>(simd: S) -> usize {
    let [factor, term] = black_box([splat(simd, 0.5); 2]);
    let mut sums = black_box([term; SUMS]);
    for _ in 0..black_box(ROUNDS) {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, term);
        }
    }
    black_box(sums);
    ROUNDS * SUMS * Vector::<S>::LEN
}
