//! Finding equal rows.

/// The distinct rows of some columns, numbered in order of first appearance.
pub struct Distinct {
    /// For each distinct row, where it first appears.
    pub firsts: Vec<usize>,
    /// For each row, the number of the distinct row that it equals.
    pub numbers: Vec<usize>,
}

impl Distinct {
    /// Takes time in proportion to the size of the table.
    pub fn new(columns: &[&[f64]], rows: usize) -> Self {
        // Hashing a column at a time reads memory in order.
        let mut hashes = vec![0; rows];
        for column in columns {
            hashes.iter_mut().zip(*column).for_each(|(hash, &value)| *hash = mix(*hash, value));
        }
        let mut slots = vec![usize::MAX; (2 * rows).next_power_of_two()];
        let mask = slots.len() - 1;
        let (mut firsts, mut numbers) = (Vec::new(), Vec::with_capacity(rows));
        for (row, &hash) in hashes.iter().enumerate() {
            let differs = |other: usize| {
                hashes[other] != hash || columns.iter().any(|column| column[other] != column[row])
            };
            let mut slot = hash as usize & mask;
            while firsts.get(slots[slot]).is_some_and(|&first| differs(first)) {
                slot = (slot + 1) & mask;
            }
            if slots[slot] == usize::MAX {
                slots[slot] = firsts.len();
                firsts.push(row);
            }
            numbers.push(slots[slot]);
        }
        Self { firsts, numbers }
    }

    /// Leaves one value for each distinct row.
    pub fn thin(&self, column: &mut Vec<f64>) {
        if self.firsts.len() < column.len() {
            *column = self.firsts.iter().map(|&row| column[row]).collect();
        }
    }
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
        let distinct = Distinct::new(&columns, 5);
        assert_eq!(distinct.firsts, [0, 1, 2]);
        assert_eq!(distinct.numbers, [0, 1, 2, 1, 0]);
        assert_eq!(Distinct::new(&[], 3).numbers, [0, 0, 0]);
    }
}
