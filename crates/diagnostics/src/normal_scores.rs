//! The normal score of every rank, as one table for all quantities with as many draws.

use crate::{series::grow, vectorized};

/// `qnorm((rank - 3/8) / (count + 1/4))` for whole and half ranks (ties share their mean rank).
#[derive(Default)]
pub(crate) struct NormalScores {
    count: usize,
    /// Ranks 1, 1.5, 2, ... up to the middle one. The rest follow by symmetry.
    lower: Vec<f64>,
}

impl NormalScores {
    /// Makes this the table for `count` draws.
    pub fn prepare(&mut self, count: usize) {
        if self.count == count {
            return;
        }
        self.count = count;
        grow(&mut self.lower, count);
        let step = 0.5 / (count as f64 + 0.25);
        let probability = |index: usize| (index as f64 + 1.25) * step;
        let in_tail = ((TAIL / step) as usize).saturating_sub(1);
        let (tail, centre) = self.lower[..count].split_at_mut(in_tail);
        for (index, slot) in tail.iter_mut().enumerate() {
            *slot = -libm::log(probability(index));
        }
        vectorized(
            #[inline(always)]
            || {
                for slot in tail {
                    *slot = tail_quantile(slot.sqrt());
                }
                for (index, slot) in centre.iter_mut().enumerate() {
                    *slot = central_quantile(probability(in_tail + index) - 0.5);
                }
            },
        );
    }

    /// The score shared by `tied` equal draws (one or more) that lie above `below` others.
    #[inline(always)]
    pub fn score(&self, below: usize, tied: usize) -> f64 {
        let index = 2 * below + tied - 1;
        if index < self.count { self.lower[index] } else { -self.lower[2 * self.count - 2 - index] }
    }
}

// The normal quantile by algorithm AS 241 (Wichura 1988, doi:10.2307/2347330), good to 1e-16.

/// Below this probability the tail formula applies.
const TAIL: f64 = 0.075;

/// The quantile at probability `0.5 + offset`.
#[inline(always)]
fn central_quantile(offset: f64) -> f64 {
    const TERMS: [(f64, f64); 8] = [
        (2509.0809287301227, 5226.495278852546),
        (33430.57558358813, 28729.085735721943),
        (67265.7709270087, 39307.89580009271),
        (45921.95393154987, 21213.794301586597),
        (13731.69376550946, 5394.196021424751),
        (1971.5909503065513, 687.1870074920579),
        (133.14166789178438, 42.31333070160091),
        (3.3871328727963665, 1.0),
    ];
    offset * rational(&TERMS, 0.180625 - offset * offset)
}

/// The quantile at probability `exp(-root^2)`. Exact down to 1e-11, which is 4e10 draws.
#[inline(always)]
fn tail_quantile(root: f64) -> f64 {
    const TERMS: [(f64, f64); 8] = [
        (7.745450142783414e-4, 1.0507500716444169e-9),
        (0.022723844989269184, 5.475938084995345e-4),
        (0.2417807251774506, 0.015198666563616457),
        (1.2704582524523684, 0.14810397642748008),
        (3.6478483247632045, 0.6897673349851),
        (5.769497221460691, 1.6763848301838038),
        (4.630337846156546, 2.053191626637759),
        (1.4234371107496835, 1.0),
    ];
    -rational(&TERMS, root - 1.6)
}

/// A ratio of polynomials, from (numerator, denominator) coefficients in falling powers.
#[inline(always)]
fn rational(terms: &[(f64, f64); 8], x: f64) -> f64 {
    let (mut above, mut below) = terms[0];
    for (a, b) in &terms[1..] {
        (above, below) = (above * x + a, below * x + b);
    }
    above / below
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_invert_the_normal_distribution_function() {
        let mut scores = NormalScores::default();
        for count in [1_000_000, 2, 6, 14, 100, 4001] {
            scores.prepare(count);
            for (below, tied) in
                (0..count - 1).flat_map(|below| [(below, 1), (below + 1, 1), (below, 2)])
            {
                let rank = below as f64 + (tied as f64 + 1.0) / 2.0;
                let score = scores.score(below, tied);
                let mirrored = if score > 0.0 { count as f64 + 1.0 - rank } else { rank };
                let expected = (mirrored - 0.375) / (count as f64 + 0.25);
                let found = libm::erfc(score.abs() / 2f64.sqrt()) / 2.0;
                assert!((found / expected - 1.0).abs() < 3e-14, "rank {rank} of {count}: {score}");
            }
        }
    }
}
