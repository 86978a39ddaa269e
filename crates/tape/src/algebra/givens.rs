//! The triangle R of a sparse QR factorisation, by Givens rotations of one row at a time.
//!
//! R has the sum of squares of the matrix at every point, and X'X is never formed, so nearly
//! parallel columns lose nothing. The rarest columns are eliminated first, which leaves a
//! hierarchical design as sparse as it was. George and Heath (1980), *Linear Algebra Appl.* 34, 69-83.

use super::forms::Matrix;

/// The rotations may take this many operations for each entry of the matrix.
const WORK_PER_ENTRY: usize = 250;

/// A row of R: its columns in order of elimination, the constant's last, and its numbers.
#[derive(Clone, Default)]
struct Row {
    ranks: Vec<u32>,
    values: Vec<f64>,
}

/// The coefficients with their columns, and the constant.
pub(super) type Form = (Vec<(f64, usize)>, f64);

/// The nonzero rows of R, unless it would have more than `most_entries` or take too long.
pub(super) fn triangle(matrix: &Matrix, most_entries: usize) -> Option<Vec<Form>> {
    let counts = matrix.column_counts();
    let last = counts.len();
    let mut columns: Vec<usize> = (0..last).collect();
    columns.sort_by_key(|&column| counts[column]);
    let mut ranks = vec![0; last];
    (0..).zip(&columns).for_each(|(rank, &column)| ranks[column] = rank);

    let mut triangle = structure(matrix, &ranks, most_entries)?;
    let mut work = vec![0.0; last + 1];
    for (entries, &constant) in matrix.rows().zip(&matrix.constants) {
        entries.iter().for_each(|&(k, column)| work[ranks[column as usize] as usize] = k);
        work[last] = constant;
        let mut pivot = Some(first_rank(entries, &ranks));
        while let Some(rank) = pivot {
            let row = &mut triangle[rank as usize];
            rotate(row, &mut work);
            pivot = row.ranks.get(1).copied();
        }
    }
    let form = |row: &Row| {
        let (&constant, values) = row.values.split_last().unwrap_or((&0.0, &[]));
        let entries = values.iter().zip(&row.ranks).filter(|(k, _)| **k != 0.0);
        (entries.map(|(&k, &rank)| (k, columns[rank as usize])).collect(), constant)
    };
    Some(triangle.iter().filter(|row| row.values[0] != 0.0).map(form).collect())
}

fn first_rank(entries: &[(f64, u32)], ranks: &[u32]) -> u32 {
    entries.iter().map(|entry| ranks[entry.1 as usize]).min().unwrap_or(ranks.len() as u32)
}

/// Zeros in every place that R can fill. A row has the columns of the matrix's rows that start at
/// its pivot, and of the earlier rows of R whose second column that is.
fn structure(matrix: &Matrix, ranks: &[u32], most_entries: usize) -> Option<Vec<Row>> {
    let last = ranks.len();
    let mut rows = vec![Row::default(); last + 1];
    let mut visits = vec![0; last + 1];
    for entries in matrix.rows() {
        let first = first_rank(entries, ranks) as usize;
        visits[first] += 1;
        rows[first].ranks.extend(entries.iter().map(|entry| ranks[entry.1 as usize]));
    }
    let (mut entries, mut work) = (0, 0);
    let mut listed_in = vec![usize::MAX; last + 1];
    for pivot in 0..=last {
        let mut own = std::mem::take(&mut rows[pivot].ranks);
        own.extend([pivot as u32, last as u32]);
        own.retain(|&rank| std::mem::replace(&mut listed_in[rank as usize], pivot) != pivot);
        own.sort_unstable();
        entries += own.len();
        work += own.len() * visits[pivot];
        if entries > most_entries || work > WORK_PER_ENTRY * (matrix.entries.len() + 10_000) {
            return None;
        }
        if let Some(&parent) = own.get(1) {
            visits[parent as usize] += visits[pivot];
            rows[parent as usize].ranks.extend(&own[1..]);
        }
        rows[pivot] = Row { values: vec![0.0; own.len()], ranks: own };
    }
    Some(rows)
}

/// Rotates the entry of `work` at the row's pivot into the row.
fn rotate(row: &mut Row, work: &mut [f64]) {
    let (a, b) = (row.values[0], std::mem::take(&mut work[row.ranks[0] as usize]));
    // Anything smaller is rounding noise, and its square would lose digits to underflow.
    if b.abs() < 1e-140 {
        return;
    }
    let length = (a * a + b * b).sqrt();
    let (cos, sin) = (a / length, b / length);
    row.values[0] = length;
    for (value, &rank) in row.values[1..].iter_mut().zip(&row.ranks[1..]) {
        let other = &mut work[rank as usize];
        (*value, *other) = (cos * *value + sin * *other, cos * *other - sin * *value);
    }
}
