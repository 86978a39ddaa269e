//! Dependent columns and directions of recession, found from as few rows as possible.
//!
//! More rows can only remove such a direction. So a working set of rows that has none settles the
//! matter for all rows. A direction that it does have is tried on all rows, and either holds or
//! yields the rows that contradict it, which join the set.

use rayon::prelude::*;

use super::basis::{Basis, CANCELLATION, Combination};
use super::projection::find_direction;

/// Which way a row's linear predictor can go to infinity without its likelihood going to zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    /// Only successes.
    Up,
    /// Only failures, or a count of zero.
    Down,
    /// Neither way: a positive count, both successes and failures, any Gaussian response.
    Pinned,
    /// Both ways: no trials.
    Free,
}

impl Side {
    /// A direction of recession `d` must have `sign * x . d >= 0` for each of these.
    pub(super) fn signs(self) -> &'static [f64] {
        match self {
            Self::Up => &[1.0],
            Self::Down => &[-1.0],
            Self::Pinned => &[1.0, -1.0],
            Self::Free => &[],
        }
    }
}

/// The directions in which the likelihood does not fall to zero.
pub(super) struct Finding {
    /// A basis of those that change no row.
    pub dependencies: Vec<Combination>,
    /// One of the others, if there is any.
    pub recession: Option<Recession>,
}

/// A direction that improves the fit of some rows for ever and harms none.
#[derive(Clone)]
pub(super) struct Recession {
    pub direction: Combination,
    /// The rows that it improves, ascending.
    pub rows: Vec<usize>,
}

/// All columns that some of `sums` involve, ascending.
pub(super) fn support<'a>(sums: impl IntoIterator<Item = &'a Combination>) -> Vec<usize> {
    let weights = sums.into_iter().flat_map(|sum| &sum.weights);
    let columns: std::collections::BTreeSet<usize> = weights.map(|&(column, _)| column).collect();
    columns.into_iter().collect()
}

/// Columns, and the way that each row may move.
pub(super) struct Search<'a> {
    matrix: &'a [&'a [f64]],
    sides: Vec<Side>,
    /// The rows that are `Up`, `Down` and `Pinned`.
    classes: [Vec<usize>; 3],
}

impl<'a> Search<'a> {
    pub(super) fn new(matrix: &'a [&'a [f64]], sides: Vec<Side>) -> Self {
        let classes = [Side::Up, Side::Down, Side::Pinned]
            .map(|class| (0..sides.len()).filter(|&row| sides[row] == class).collect());
        Self { matrix, sides, classes }
    }

    /// The number of rows that are not free.
    pub(super) fn informative_rows(&self) -> usize {
        self.classes.iter().map(Vec::len).sum()
    }

    /// The directions that move only the coefficients of `columns`, which ascend.
    pub(super) fn examine(&self, columns: &[usize]) -> Finding {
        let [up, down, pinned] = &self.classes;
        // Pinned rows confine every direction to their null space, which is usually nothing.
        let confined = self.grow(columns, &[pinned], columns.len() * 5 / 4);
        if confined.dependencies.is_empty() || up.is_empty() && down.is_empty() {
            return confined;
        }
        // Up to two rows per column can usually be separated by chance.
        let columns = support(&confined.dependencies);
        self.grow(&columns, &[up, down, pinned], 4 * columns.len())
    }

    /// A basis for the span of all directions, found by freeing rows until none can be improved.
    pub(super) fn span(&self, columns: &[usize]) -> Vec<Combination> {
        let mut sides = self.sides.clone();
        let mut finding = self.examine(columns);
        while let Some(recession) = finding.recession {
            recession.rows.iter().for_each(|&row| sides[row] = Side::Free);
            finding = Search::new(self.matrix, sides.clone()).examine(columns);
        }
        finding.dependencies
    }

    /// Examines the rows of `classes`, starting from about `size` of them.
    fn grow(&self, columns: &[usize], classes: &[&Vec<usize>], size: usize) -> Finding {
        let total: usize = classes.iter().map(|class| class.len()).sum();
        let mut rows = self.first_rows(columns, classes, size + 32);
        loop {
            rows.sort_unstable();
            rows.dedup();
            let mut basis = Basis::new(self.matrix, columns, &rows);
            let dependencies = std::mem::take(&mut basis.dependencies);
            let budget = rows.len() / 2 + 16;
            let mut additions = Vec::new();
            for dependency in dependencies.iter().filter(|_| rows.len() < total) {
                let values = self.relative_values(dependency);
                let share = budget.div_ceil(dependencies.len());
                additions.extend(contradictions(classes, &rows, share, |row| values[row].abs()));
            }
            if additions.is_empty() {
                let Some(direction) = self.direction(&basis, &rows) else {
                    return Finding { dependencies, recession: None };
                };
                let values = self.relative_values(&direction);
                let gain = |row: usize| {
                    let gains = self.sides[row].signs().iter().map(|sign| sign * values[row]);
                    gains.reduce(f64::min).unwrap_or(0.0)
                };
                additions = contradictions(classes, &rows, budget, |row| -gain(row));
                if additions.is_empty() {
                    let rows = improved_rows(self.sides.len(), gain);
                    let recession = (!rows.is_empty()).then_some(Recession { direction, rows });
                    return Finding { dependencies, recession };
                }
            }
            rows.extend(additions);
        }
    }

    fn direction(&self, basis: &Basis, rows: &[usize]) -> Option<Combination> {
        let sides = rows.iter().map(|&row| self.sides[row]);
        if sides.clone().all(|side| side == Side::Pinned) {
            return None;
        }
        let coordinates = find_direction(basis, sides)?;
        Some(basis.combination(&coordinates, 0.1 * CANCELLATION * basis.magnitude(&coordinates)))
    }

    /// Rows spread evenly over each class, so that rare events get their share, and for each class
    /// and column a row in which the column is not zero, so that rare levels do.
    fn first_rows(&self, columns: &[usize], classes: &[&Vec<usize>], size: usize) -> Vec<usize> {
        let occupied = classes.iter().filter(|class| !class.is_empty());
        let share = size / occupied.clone().count().max(1);
        let mut rows = Vec::new();
        for class in occupied {
            let mut chosen = spread(class, share);
            for column in columns.iter().map(|&column| self.matrix[column]) {
                if chosen.iter().all(|&row| column[row] == 0.0) {
                    chosen.extend(class.iter().find(|&&row| column[row] != 0.0));
                }
            }
            rows.extend(chosen);
        }
        rows
    }

    /// The sum's value in every row, as a fraction of the size of its terms.
    fn relative_values(&self, sum: &Combination) -> Vec<f64> {
        const CHUNK: usize = 1 << 14;
        let mut values = vec![0.0; self.sides.len()];
        values.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, values)| {
            let mut sizes = vec![sum.magnitude; values.len()];
            for &(column, weight) in &sum.weights {
                let cells = &self.matrix[column][chunk * CHUNK..];
                for ((value, size), cell) in values.iter_mut().zip(&mut sizes).zip(cells) {
                    *value += weight * cell;
                    *size += (weight * cell).abs();
                }
            }
            values.iter_mut().zip(sizes).for_each(|(value, size)| *value /= size);
        });
        values
    }
}

/// Up to `count` rows, evenly spaced but for a jitter that keeps them off any cycle in the data.
fn spread(rows: &[usize], count: usize) -> Vec<usize> {
    if rows.len() <= count {
        return rows.to_vec();
    }
    let pick = |i: usize| {
        let (start, end) = (i * rows.len() / count, (i + 1) * rows.len() / count);
        let jitter = (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        rows[start + jitter as usize % (end - start)]
    };
    (0..count).map(pick).collect()
}

/// About `count` rows outside the sorted `working` set whose `violation` is more than rounding:
/// the worst, and as many again from all over, since the worst are often alike.
fn contradictions(
    classes: &[&Vec<usize>],
    working: &[usize],
    count: usize,
    violation: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let mut rows = Vec::new();
    for class in classes {
        let mut working = working.iter().peekable();
        rows.extend(class.iter().filter(|&&row| violation(row) > CANCELLATION).filter(|&row| {
            while working.next_if(|&known| known < row).is_some() {}
            working.peek() != Some(&row)
        }));
    }
    if rows.len() > count {
        let scattered = spread(&rows, count / 2);
        let worst_first =
            |a: &usize, b: &usize| violation(*b).total_cmp(&violation(*a)).then(a.cmp(b));
        rows.select_nth_unstable_by(count.div_ceil(2) - 1, worst_first);
        rows.truncate(count.div_ceil(2));
        rows.extend(scattered);
    }
    rows
}

/// The rows whose `gain` stands clear of the rounding in a direction.
fn improved_rows(rows: usize, gain: impl Fn(usize) -> f64) -> Vec<usize> {
    let threshold = CANCELLATION.max(1e-7 * (0..rows).map(&gain).fold(0.0, f64::max));
    (0..rows).filter(|&row| gain(row) > threshold).collect()
}
