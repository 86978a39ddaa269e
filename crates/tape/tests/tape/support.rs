//! Random numbers, and ways to evaluate and compare.

use manychain_kernel::Lanes;
use manychain_tape::{Density, Graph, Node, Passes};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.0.next_u64() % count as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// Uniform on (-1, 1).
    pub fn real(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    }

    pub fn reals(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.real()).collect()
    }

    pub fn points(&mut self, count: usize, dimension: usize) -> Vec<Vec<f64>> {
        (0..count).map(|_| self.reals(dimension)).collect()
    }
}

pub const NO_PASSES: Passes =
    Passes { identities: false, squares: false, kernels: false, fusion: false, products: false };

/// Every combination of passes.
pub fn all_passes() -> impl Iterator<Item = Passes> {
    (0..32).map(|bits| {
        let [identities, squares, kernels, fusion, products] =
            std::array::from_fn(|at| bits >> at & 1 == 1);
        Passes { identities, squares, kernels, fusion, products }
    })
}

pub fn inputs(graph: &mut Graph, count: usize) -> Vec<Node> {
    (0..count).map(|index| graph.input(index)).collect()
}

pub fn log_densities<P: AsRef<[f64]>>(density: &Density, points: &[P]) -> Vec<f64> {
    let mut values = vec![0.0; points.len()];
    density.log_density(&Lanes::from_points(points), &mut values);
    values
}

/// For each point, the log density and then its gradient.
pub fn gradients<P: AsRef<[f64]>>(density: &Density, points: &[P]) -> Vec<Vec<f64>> {
    let lanes = Lanes::from_points(points);
    let (mut values, mut gradient) = (vec![0.0; points.len()], lanes.clone());
    density.gradient(&lanes, &mut values, &mut gradient);
    let result = |(lane, value)| [value].into_iter().chain(gradient.lane(lane)).collect();
    values.into_iter().enumerate().map(result).collect()
}

/// The bits of some numbers, with every NaN alike.
pub fn bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| if value.is_nan() { u64::MAX } else { value.to_bits() }).collect()
}

/// Equal, both NaN, or within `tolerance` times the larger of 1 and the expected size.
pub fn is_close(found: f64, expected: f64, tolerance: f64) -> bool {
    found == expected
        || (found.is_nan() && expected.is_nan())
        || (expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(1.0))
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, context: &str) {
    assert_eq!(found.len(), expected.len());
    let agree = found.iter().zip(expected).all(|(&a, &b)| is_close(a, b, tolerance));
    assert!(agree, "{context}:\n   found {found:?}\nexpected {expected:?}");
}

/// A value, then its derivatives by five-point differences.
pub fn differences(function: impl Fn(&[f64]) -> f64, point: &[f64], step: f64) -> Vec<f64> {
    let slope = |index: usize| {
        let at = |steps: f64| {
            let mut moved = point.to_vec();
            moved[index] += steps * step;
            function(&moved)
        };
        (8.0 * (at(1.0) - at(-1.0)) - (at(2.0) - at(-2.0))) / (12.0 * step)
    };
    [function(point)].into_iter().chain((0..point.len()).map(slope)).collect()
}
