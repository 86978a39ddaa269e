//! The loop over the rows of an [`Expansion`](super::expansion::Expansion), in single precision.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::fused::accumulate;
use super::tiles::{BATCH, Tiles, batch_starts, multiply, place};
use crate::LANE_GROUP;
use crate::math::splat;

/// Terms are summed in `f32` over this many tiles, and then in `f64`.
pub(super) const TILES_PER_SUM: usize = 2;

/// The lanes in the widest vector of `f32`. Rows of theta and of the sums are padded to this.
pub(super) const SINGLE_GROUP: usize = 16;

/// For `width` lanes, adds the rows' polynomials in d = z'theta to the first row of `sums`, and
/// d^(`DEGREE` + 1) to the second. `DEGREE` is 7 or 11.
///
/// Each row of `tiles` holds its coefficients from the cube up, and then z.
#[inline(always)]
pub(super) fn add_remainders<S: Simd, const DEGREE: usize>(
    simd: S,
    tiles: &Tiles<f32>,
    theta: &[f32],
    width: usize,
    sums: &mut [f64],
) {
    let width = width.next_multiple_of(S::f32s::LEN);
    let [fours, pairs] = [4, 2].map(|vectors| width - width % (vectors * S::f32s::LEN));
    add_panels::<S, DEGREE, 4>(simd, tiles, theta, 0..fours, sums);
    add_panels::<S, DEGREE, 2>(simd, tiles, theta, fours..pairs, sums);
    if const { S::f32s::LEN >= LANE_GROUP } {
        add_panels::<S, DEGREE, 1>(simd, tiles, theta, pairs..width, sums);
    }
}

#[inline(always)]
fn add_panels<S: Simd, const DEGREE: usize, const VECTORS: usize>(
    simd: S,
    tiles: &Tiles<f32>,
    theta: &[f32],
    lanes: Range<usize>,
    out: &mut [f64],
) {
    if lanes.is_empty() {
        return;
    }
    let (zero, length, stride) = (S::f32s::splat(simd, 0.0), S::f32s::LEN, out.len() / 2);
    let mut panel = vec![[zero; VECTORS]; theta.len() / stride];
    for first_lane in lanes.step_by(VECTORS * length) {
        for (vectors, row) in panel.iter_mut().zip(theta.chunks_exact(stride)) {
            for (vector, lanes) in vectors.iter_mut().zip(row[first_lane..].chunks_exact(length)) {
                *vector = S::f32s::from_slice(simd, lanes);
            }
        }
        let mut totals = [[splat(simd, 0.0); 2]; VECTORS];
        let mut powers = [zero; VECTORS];
        for run in tiles.runs(TILES_PER_SUM, DEGREE - 2) {
            let mut sums = [zero; VECTORS];
            for (series, columns) in run {
                for first in batch_starts::<VECTORS>() {
                    let shifts = multiply(columns, first, &panel, [zero; BATCH]);
                    for (at, shift) in shifts.into_iter().enumerate() {
                        let (row, vector) = place::<VECTORS>(at);
                        let mut value = S::f32s::splat(simd, series[DEGREE - 3][first + row]);
                        for strip in series[..DEGREE - 3].iter().rev() {
                            value = value.mul_add(shift, strip[first + row]);
                        }
                        let (square, cube) = (shift * shift, shift * shift * shift);
                        let half = if DEGREE == 7 { square * square } else { cube * cube };
                        sums[vector] = value.mul_add(cube, sums[vector]);
                        powers[vector] = half.mul_add(half, powers[vector]);
                    }
                }
            }
            for (total, sum) in totals.iter_mut().zip(sums) {
                let (low, high) = sum.widen();
                *total = [total[0] + low, total[1] + high];
            }
        }
        for (vector, (total, power)) in totals.into_iter().zip(powers).enumerate() {
            let (low, high) = power.widen();
            for (half, (total, power)) in total.into_iter().zip([low, high]).enumerate() {
                let lane = first_lane + vector * length + half * length / 2;
                accumulate(simd, total, out, lane);
                accumulate(simd, power, out, stride + lane);
            }
        }
    }
}
