//! Which rows to keep, and in what order: equal rows merge, and those of one level go together.

use rayon::prelude::*;

/// From this many rows on, merging is skipped if a sample shows that it would save under a tenth.
const SAMPLED_FROM: usize = 1 << 17;

/// That sample holds one in this many of the distinct rows.
const SAMPLED_ONE_IN: u64 = 64;

/// Rows are reordered if this many columns are each zero in all but one row in this many.
const SPARSE: usize = 6;

/// The rows that stand for a table.
pub struct Selection {
    rows: usize,
    /// `None` for all rows, in their order.
    moves: Option<Moves>,
}

struct Moves {
    /// The rows that are kept, in their new order.
    kept: Vec<usize>,
    /// For each row, the place in that order of the row that equals it.
    places: Vec<usize>,
}

impl Selection {
    pub fn all(rows: usize) -> Self {
        Self { rows, moves: None }
    }

    /// The distinct rows of `columns`, in order of first appearance. Takes time in proportion to the
    /// size of the table.
    pub fn distinct(columns: &[&[f64]], rows: usize) -> Self {
        let hashes = hashes(columns, rows);
        if rows >= SAMPLED_FROM {
            let is_sampled = |hash: &u64| hash.is_multiple_of(SAMPLED_ONE_IN);
            let mut sample: Vec<_> = hashes.par_iter().copied().filter(is_sampled).collect();
            sample.par_sort_unstable();
            sample.dedup();
            if sample.len() * SAMPLED_ONE_IN as usize > rows / 10 * 9 {
                return Self::all(rows);
            }
        }
        let mut slots = vec![usize::MAX; (2 * rows).next_power_of_two()];
        let mask = slots.len() - 1;
        let (mut kept, mut places) = (Vec::new(), Vec::with_capacity(rows));
        for (row, &hash) in hashes.iter().enumerate() {
            let differs = |other: usize| {
                hashes[other] != hash || columns.iter().any(|column| column[other] != column[row])
            };
            let mut slot = hash as usize & mask;
            while kept.get(slots[slot]).is_some_and(|&first| differs(first)) {
                slot = (slot + 1) & mask;
            }
            if slots[slot] == usize::MAX {
                slots[slot] = kept.len();
                kept.push(row);
            }
            places.push(slots[slot]);
        }
        Self { rows, moves: (kept.len() < rows).then_some(Moves { kept, places }) }
    }

    /// Sorts the rows by the two sparsest `columns` that they use. The factorisation and the
    /// likelihood then find long runs of rows that use few columns.
    pub fn grouped(self, columns: &[Vec<f64>]) -> Self {
        let rows = self.rows;
        let support = |column: &Vec<f64>| {
            let used = (0..rows).filter(|&row| column[row] != 0.0);
            Some(Vec::from_iter(used.take(rows / SPARSE + 1)))
                .filter(|it| it.len() <= rows / SPARSE)
        };
        let candidates = if columns.len() >= SPARSE { columns } else { &[] };
        let mut supports: Vec<_> = candidates.par_iter().filter_map(support).collect();
        if supports.len() < SPARSE {
            return self;
        }
        supports.sort_by_key(Vec::len);
        let mut keys = vec![[usize::MAX; 2]; rows];
        for (rank, support) in supports.iter().enumerate().rev() {
            support.iter().for_each(|&row| keys[row] = [rank, keys[row][0]]);
        }
        let all = || Moves { kept: (0..rows).collect(), places: (0..rows).collect() };
        let Moves { mut kept, mut places } = self.moves.unwrap_or_else(all);
        kept.par_sort_by_key(|&row| keys[row]);
        let mut renumbered = vec![0; kept.len()];
        kept.iter().enumerate().for_each(|(place, &row)| renumbered[places[row]] = place);
        places.iter_mut().for_each(|place| *place = renumbered[*place]);
        Self { rows, moves: Some(Moves { kept, places }) }
    }

    /// Where the row that stands for `row` ends up.
    pub fn place_of(&self, row: usize) -> usize {
        self.moves.as_ref().map_or(row, |moves| moves.places[row])
    }

    /// Leaves the selected rows of some columns and one more.
    pub fn apply(&self, columns: &mut [Vec<f64>], last: &mut Vec<f64>) {
        let Some(Moves { kept, places }) = &self.moves else { return };
        columns.par_iter_mut().chain([last]).for_each(|column| {
            // Zeros that are never written take no memory.
            let mut moved = vec![0.0; kept.len()];
            for (&value, &place) in column.iter().zip(places).filter(|(value, _)| **value != 0.0) {
                moved[place] = value;
            }
            *column = moved;
        });
    }
}

fn hashes(columns: &[&[f64]], rows: usize) -> Vec<u64> {
    const CHUNK: usize = 4096;
    let mut hashes = vec![0; rows];
    hashes.par_chunks_mut(CHUNK).enumerate().for_each(|(at, hashes)| {
        // Hashing a column at a time reads memory in order.
        for column in columns {
            let values = &column[at * CHUNK..];
            hashes.iter_mut().zip(values).for_each(|(hash, &value)| *hash = mix(*hash, value));
        }
    });
    hashes
}

/// Folds the halves of a wide product together, since round numbers differ only in high bits.
fn mix(hash: u64, value: f64) -> u64 {
    // Adding zero turns -0 into 0.
    let bits = (hash ^ (value + 0.0).to_bits()).wrapping_add(0x243f_6a88_85a3_08d3);
    let product = u128::from(bits) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_numbered_by_first_appearance() {
        let columns: [&[f64]; 2] = [&[1.0, 0.0, 1.0, -0.0, 1.0], &[2.0, 1.0, 3.0, 1.0, 2.0]];
        let places = |columns: &[&[f64]], rows| {
            let selection = Selection::distinct(columns, rows);
            Vec::from_iter((0..rows).map(|row| selection.place_of(row)))
        };
        assert_eq!(places(&columns, 5), [0, 1, 2, 1, 0]);
        assert_eq!(places(&[], 3), [0, 0, 0]);
        let halves = Vec::from_iter((0..SAMPLED_FROM).map(|row| (row / 2) as f64));
        assert_eq!(places(&[&halves], SAMPLED_FROM).last(), Some(&(SAMPLED_FROM / 2 - 1)));
    }
}
