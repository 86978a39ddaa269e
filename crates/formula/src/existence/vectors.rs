//! Arithmetic on plain slices, in an order that is the same on every machine.

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate partial sums let the compiler use vectors without reordering anything.
    let mut sums = [0.0; 8];
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

pub(super) fn norm(a: &[f64]) -> f64 {
    dot(a, a).sqrt()
}

pub(super) fn absolute_sum(a: &[f64]) -> f64 {
    a.iter().map(|x| x.abs()).sum()
}

/// `target += factor * source`.
pub(super) fn add_multiple(target: &mut [f64], factor: f64, source: &[f64]) {
    if factor != 0.0 {
        target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
    }
}

/// Solves `T x = right` for the upper triangular `T` with these columns, whose entries below the
/// diagonal are ignored. An unknown stays zero if that leaves a residual of at most `negligible`.
pub(super) fn back_substitute(columns: &[Vec<f64>], right: &[f64], negligible: f64) -> Vec<f64> {
    let mut x = right[..columns.len()].to_vec();
    for (j, column) in columns.iter().enumerate().rev() {
        let unknown = if x[j].abs() <= negligible { 0.0 } else { x[j] / column[j] };
        x[j] = unknown;
        add_multiple(&mut x[..j], -unknown, column);
    }
    x
}
