//! The product of a data matrix and a vector of registers, in an order that suits the cache.

use super::writer::Writer;
use crate::plan::Product;

/// Every row passes over this many elements of the vector, 16 kB, before the next are read.
const PANEL: usize = 64;

/// The register of each row of the product.
pub(super) fn product(code: &mut Writer, coefficients: &[f64], vector: &[u32]) -> Vec<u32> {
    let rows = || coefficients.chunks_exact(vector.len());
    // Zeros are skipped. So that 0 times an infinite element is still NaN, it is computed once.
    let mut has_zero = vec![false; vector.len()];
    for row in rows() {
        has_zero.iter_mut().zip(row).for_each(|(has_zero, &k)| *has_zero |= k == 0.0);
    }
    let skipped = vector.iter().zip(has_zero).filter(|(_, has_zero)| *has_zero);
    let mut entries = Vec::from_iter(skipped.map(|(&x, _)| Product::scaled(0.0, x)));
    let start = (!entries.is_empty()).then(|| code.sum(&entries));

    let mut sums = vec![start; rows().len()];
    for (first, panel) in (0..).step_by(PANEL).zip(vector.chunks(PANEL)) {
        for (sum, row) in sums.iter_mut().zip(rows()) {
            entries.clear();
            entries.extend(sum.map(|sum| Product::scaled(1.0, sum)));
            let nonzero = row[first..].iter().zip(panel).filter(|(k, _)| **k != 0.0);
            entries.extend(nonzero.map(|(&k, &x)| Product::scaled(k, x)));
            *sum = Some(code.sum(&entries));
        }
    }
    sums.into_iter().flatten().collect()
}
