//! An orthonormal basis for some columns over some rows, and the columns that add nothing to it.

use rayon::prelude::*;

use super::vectors::{absolute_sum, add_multiple, back_substitute, dot, norm};

/// A sum is zero if it is this small beside its terms. Text files keep 15 significant digits.
pub(super) const CANCELLATION: f64 = 1e-13;

/// A weighted sum of columns.
#[derive(Clone)]
pub(super) struct Combination {
    /// Each column's index and its weight, ascending by index.
    pub weights: Vec<(usize, f64)>,
    /// The size of the sum's terms in a typical row, against which rounding is judged.
    pub magnitude: f64,
}

impl Combination {
    pub(super) fn last_column(&self) -> usize {
        self.weights.last().map_or(0, |&(column, _)| column)
    }

    pub(super) fn weight(&self, column: usize) -> f64 {
        self.weights.iter().find(|(index, _)| *index == column).map_or(0.0, |&(_, weight)| weight)
    }
}

/// `X = Q R` by modified Gram-Schmidt, skipping columns that depend on earlier ones.
///
/// Scaling a row or a column changes neither the rank nor the directions of recession, so both are
/// first brought near 1, exactly, by powers of two. Units and outliers then do not matter.
#[derive(Default)]
pub(super) struct Basis {
    pub q: Vec<Vec<f64>>,
    r: Vec<Vec<f64>>,
    sources: Vec<Source>,
    /// For each skipped column, a sum that ends with it and vanishes in these rows.
    pub dependencies: Vec<Combination>,
}

/// Where a scaled column came from.
#[derive(Clone, Copy)]
struct Source {
    index: usize,
    /// The median size of its non-zero values.
    typical: f64,
    /// What it was divided by, rows aside.
    scale: f64,
    /// Its length after scaling.
    norm: f64,
}

/// A scaled column, less its `components` along the basis so far.
struct Remainder {
    source: Source,
    values: Vec<f64>,
    components: Vec<f64>,
}

impl Basis {
    pub(super) fn new(matrix: &[&[f64]], columns: &[usize], rows: &[usize]) -> Self {
        // A panel of the basis stays in the cache while it is taken from all later columns.
        const PANEL: usize = 16;
        const PARALLEL_CELLS: usize = 50_000;
        let mut basis = Self::default();
        let mut pending = equilibrate(matrix, columns, rows);
        while !pending.is_empty() {
            for column in pending.drain(..PANEL.min(pending.len())) {
                basis.push(column);
            }
            if pending.len() * rows.len() >= PARALLEL_CELLS {
                pending.par_iter_mut().for_each(|column| column.catch_up(&basis.q));
            }
        }
        basis
    }

    fn push(&mut self, mut column: Remainder) {
        column.catch_up(&self.q);
        let Remainder { source, mut values, mut components } = column;
        // After heavy cancellation, a second pass restores orthogonality.
        if norm(&values) <= 0.01 * source.norm {
            for (q, component) in self.q.iter().zip(&mut components) {
                *component += remove_component(&mut values, q);
            }
            let weights = back_substitute(&self.r, &components, 0.0);
            let terms = weights.iter().zip(&self.sources).map(|(w, source)| w.abs() * source.norm);
            let noise = CANCELLATION * (source.norm + terms.sum::<f64>());
            if norm(&values) <= noise {
                let mut dependency = self.combination(&components, noise / 16.0);
                dependency.weights.push((source.index, -1.0 / source.scale));
                dependency.magnitude += source.typical / source.scale;
                return self.dependencies.push(dependency);
            }
        }
        let length = norm(&values);
        values.iter_mut().for_each(|value| *value /= length);
        components.push(length);
        self.q.push(values);
        self.r.push(components);
        self.sources.push(source);
    }

    /// The size of the terms that make up an entry of `Q coordinates`, to which its rounding error
    /// is proportional.
    pub(super) fn magnitude(&self, coordinates: &[f64]) -> f64 {
        absolute_sum(&back_substitute(&self.r, coordinates, 0.0))
    }

    /// `Q coordinates` as a sum of the original columns, without those whose part is `negligible`.
    pub(super) fn combination(&self, coordinates: &[f64], negligible: f64) -> Combination {
        let mut sum = Combination { weights: Vec::new(), magnitude: 0.0 };
        let weights = back_substitute(&self.r, coordinates, negligible);
        for (weight, source) in weights.iter().zip(&self.sources).filter(|(w, _)| **w != 0.0) {
            sum.weights.push((source.index, weight / source.scale));
            sum.magnitude += weight.abs() * source.typical / source.scale;
        }
        sum
    }
}

impl Remainder {
    fn catch_up(&mut self, basis: &[Vec<f64>]) {
        for q in &basis[self.components.len()..] {
            self.components.push(remove_component(&mut self.values, q));
        }
    }
}

fn remove_component(values: &mut [f64], q: &[f64]) -> f64 {
    let component = dot(values, q);
    add_multiple(values, -component, q);
    component
}

/// Scales each column by its typical value, then each row and each column by its largest.
fn equilibrate(matrix: &[&[f64]], columns: &[usize], rows: &[usize]) -> Vec<Remainder> {
    let mut row_sizes = vec![0.0_f64; rows.len()];
    let mut scaled = Vec::with_capacity(columns.len());
    for &index in columns {
        let mut values: Vec<f64> = rows.iter().map(|&row| matrix[index][row]).collect();
        let typical = power_of_two(median_size(&values));
        for (value, size) in values.iter_mut().zip(&mut row_sizes) {
            *value /= typical;
            *size = size.max(value.abs());
        }
        scaled.push((index, typical, values));
    }
    let finish = |(index, typical, mut values): (usize, f64, Vec<f64>)| {
        values.iter_mut().zip(&row_sizes).for_each(|(value, &size)| *value /= power_of_two(size));
        let largest = power_of_two(values.iter().fold(0.0, |size, value| value.abs().max(size)));
        values.iter_mut().for_each(|value| *value /= largest);
        let source = Source { index, typical, scale: typical * largest, norm: norm(&values) };
        Remainder { source, values, components: Vec::new() }
    };
    scaled.into_iter().map(finish).collect()
}

fn median_size(values: &[f64]) -> f64 {
    let mut sizes: Vec<f64> = values.iter().map(|x| x.abs()).filter(|&size| size > 0.0).collect();
    let middle = sizes.len() / 2;
    if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 }
}

/// The power of two at or below `size`, but not so small that dividing by it overflows; 1 for zero.
fn power_of_two(size: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    let size = if size == 0.0 { 1.0 } else { size.max(1.0 / crate::limits::MAGNITUDE) };
    f64::from_bits(size.to_bits() & EXPONENT_BITS)
}
