//! All autocovariances at once, by a Fourier transform.
//!
//! FFT libraries take their twiddle factors from the system's sine and cosine, whose last bit
//! varies by CPU. An ESS decides when a run stops, so this small transform uses `libm`'s.

use std::f64::consts::PI;
use std::ops::Range;

use rayon::prelude::*;

use crate::series::{LINE, Series};
use crate::vectorized;

/// Chains are shared out among threads in groups of at least so many, which bounds the memory.
const LEAST_GROUP: usize = 32;
const MOST_GROUPS: usize = 16;

/// The sum over half-chains of their lagged products, for every lag (Wiener-Khinchin).
pub(crate) fn lagged_products(series: &Series) -> Vec<f64> {
    // Padding to twice the length keeps the circular products from wrapping round.
    let size = (2 * series.length).next_power_of_two();
    let transform = Transform::new(size);
    // The groups depend on the number of chains alone, and so does the order of the sums.
    let groups = (series.chains / LEAST_GROUP).clamp(1, MOST_GROUPS);
    let spectrum = |group: usize| {
        let [start, end] = [group, group + 1].map(|group| group * series.chains / groups);
        power_spectrum(series, start..end, &transform)
    };
    let mut spectra: Vec<_> = (0..groups).into_par_iter().map(spectrum).collect();
    let mut power = spectra.swap_remove(0);
    for spectrum in spectra {
        power.iter_mut().zip(spectrum).for_each(|(sum, part)| *sum += part);
    }
    let [mut re, mut im] = [(); 2].map(|()| vec![0.0; size]);
    let reversed = |index: usize| index.reverse_bits() >> (usize::BITS - size.ilog2());
    for (index, slot) in re.iter_mut().enumerate() {
        *slot = power[reversed(index)];
    }

    // On real input the forward and the inverse transform have the same real part.
    transform.apply(&mut re, &mut im);
    (0..series.length).map(|lag| re[reversed(lag)] / size as f64).collect()
}

/// The summed squared transforms of some chains, in bit-reversed order.
fn power_spectrum(series: &Series, chains: Range<usize>, transform: &Transform) -> Vec<f64> {
    let length = series.length;
    let [mut re, mut im, mut power] = [(); 3].map(|()| vec![0.0; transform.cos.len()]);
    // Chains that share a cache line leave the table together.
    let together = if chains.len() >= LEAST_GROUP { LINE } else { 1 };
    let mut copies = vec![0.0; together * 2 * length];
    for first in chains.clone().step_by(together) {
        let count = together.min(chains.end - first);
        for (iteration, row) in series.values().chunks_exact(series.chains).enumerate() {
            for (chain, &x) in row[first..first + count].iter().enumerate() {
                copies[chain * 2 * length + iteration] = x;
            }
        }
        for chain in copies.chunks_exact(2 * length).take(count) {
            // The halves go in as real and imaginary part. The real part of the complex
            // autocovariance is then the sum of theirs.
            for (part, half) in [&mut re, &mut im].into_iter().zip(chain.chunks_exact(length)) {
                part[..length].copy_from_slice(half);
                part[length..].fill(0.0);
            }
            transform.apply(&mut re, &mut im);
            for ((power, re), im) in power.iter_mut().zip(&re).zip(&im) {
                *power += re * re + im * im;
            }
        }
    }
    power
}

/// Radix-2 decimation in frequency. Entry `span + k` of the tables is `exp(-i pi k / span)`.
struct Transform {
    cos: Vec<f64>,
    sin: Vec<f64>,
}

impl Transform {
    fn new(size: usize) -> Self {
        let (mut cos, mut sin) = (vec![0.0; size], vec![0.0; size]);
        let span = size / 2;
        for k in 0..span {
            (sin[span + k], cos[span + k]) = libm::sincos(-PI * k as f64 / span as f64);
        }
        for index in (1..span).rev() {
            (sin[index], cos[index]) = (sin[2 * index], cos[2 * index]);
        }
        Self { cos, sin }
    }

    /// Transforms 16 or more values in place, leaving them in bit-reversed order.
    fn apply(&self, re: &mut [f64], im: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                for power in (4..re.len().ilog2()).rev() {
                    self.stage(re, im, 1 << power);
                }
                // With constant spans the short inner loops unroll.
                self.stage(re, im, 8);
                self.stage(re, im, 4);
                self.stage(re, im, 2);
                self.stage(re, im, 1);
            },
        );
    }

    #[inline(always)]
    fn stage(&self, re: &mut [f64], im: &mut [f64], span: usize) {
        let (cos, sin) = (&self.cos[span..][..span], &self.sin[span..][..span]);
        for (re, im) in re.chunks_exact_mut(2 * span).zip(im.chunks_exact_mut(2 * span)) {
            let (low_re, high_re) = re.split_at_mut(span);
            let (low_im, high_im) = im.split_at_mut(span);
            for k in 0..span {
                let (x, y) = (low_re[k] - high_re[k], low_im[k] - high_im[k]);
                low_re[k] += high_re[k];
                low_im[k] += high_im[k];
                high_re[k] = x * cos[k] - y * sin[k];
                high_im[k] = x * sin[k] + y * cos[k];
            }
        }
    }
}
