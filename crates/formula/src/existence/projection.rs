//! Finds a direction `d` with `a_i . d >= 0` for all rows `a_i`, or proves that only 0 has that.
//!
//! Minimise `|r|`, for `r = sum w_i a_i` with every `w_i >= 1`, by Lawson and Hanson's
//! active-set method for non-negative least squares.
//! At the minimum `a_i . r >= 0` for all rows, so `r` is such a direction unless it is zero.
//!
//! Telling it from zero needs no tolerance. The columns of `A` are orthonormal, so a unit direction
//! `d` would give `|r| >= r . d >= |A d|_1 >= |A d|_2 = 1` whatever the weights. Any weights that
//! give `|r| < 1` therefore prove that there is none.

use super::basis::{Basis, CANCELLATION};
use super::search::Side;
use super::vectors::{absolute_sum, add_multiple, back_substitute, dot, norm};

/// A direction of recession for the rows of `basis`, in its coordinates, if there is one.
pub(super) fn find_direction(basis: &Basis, sides: impl Iterator<Item = Side>) -> Option<Vec<f64>> {
    // Scoring every row costs more than a step, so each scoring serves several steps.
    const STEPS_PER_SCORING: usize = 16;
    let rows = signed_rows(basis, sides);
    let mut fit = Fit::new(&rows, basis.q.len());
    // The method takes about one step per column. The bound only stops a cycle made by rounding,
    // and then no direction has been shown, so the model is not refused.
    for _ in 0..100 + 30 * basis.q.len() {
        let residual = fit.residual();
        if norm(&residual) < 0.5 {
            return None;
        }
        let scores = rows.iter().map(|row| (dot(row, &residual), row));
        let mut violated: Vec<_> = scores.filter(|(score, _)| *score < 0.0).collect();
        let least = fit.rounding(basis, 0.0);
        violated.retain(|(score, row)| -score > least.min(fit.plain_violation(row)));
        violated.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut moved = false;
        for (tried, (_, row)) in violated.iter().enumerate() {
            if moved && tried >= STEPS_PER_SCORING {
                break;
            }
            moved |= fit.activate(row, basis);
        }
        if !moved {
            return Some(residual);
        }
    }
    None
}

/// The rows of `Q`, each turned to face the way it may move. A pinned row faces both ways.
fn signed_rows(basis: &Basis, sides: impl Iterator<Item = Side>) -> Vec<Vec<f64>> {
    let mut rows = Vec::new();
    for (row, side) in sides.enumerate() {
        for sign in side.signs() {
            rows.push(basis.q.iter().map(|column| sign * column[row]).collect());
        }
    }
    rows
}

/// The least-squares fit over the active rows, those whose weight exceeds 1.
struct Fit {
    /// Orthonormal axes, of which the first span the active rows.
    axes: Vec<Vec<f64>>,
    /// The active rows along the axes: an upper triangle.
    active: Vec<Vec<f64>>,
    /// Their weights, less 1.
    weights: Vec<f64>,
    /// The sum of all rows, along the axes.
    total: Vec<f64>,
}

impl Fit {
    fn new(rows: &[Vec<f64>], dimension: usize) -> Self {
        let axis = |i| (0..dimension).map(|j| f64::from(i == j)).collect();
        let mut total = vec![0.0; dimension];
        rows.iter().for_each(|row| add_multiple(&mut total, 1.0, row));
        let axes = (0..dimension).map(axis).collect();
        Self { axes, active: Vec::new(), weights: Vec::new(), total }
    }

    /// Built from the remaining axes, so it is accurate however large the weights are.
    fn residual(&self) -> Vec<f64> {
        let mut residual = vec![0.0; self.axes.len()];
        for (axis, &length) in self.axes.iter().zip(&self.total).skip(self.active.len()) {
            add_multiple(&mut residual, length, axis);
        }
        residual
    }

    /// How far from zero rounding can put `a . r`, for a row that is a sum of active rows with
    /// weights of total size `leverage`.
    fn rounding(&self, basis: &Basis, leverage: f64) -> f64 {
        0.1 * CANCELLATION * (1.0 + leverage) * basis.magnitude(&self.residual())
    }

    /// A violation that counts however ill-conditioned the columns are.
    fn plain_violation(&self, row: &[f64]) -> f64 {
        1e-5 * norm(row) * norm(&self.total[self.active.len()..])
    }

    /// Makes `row` active and refits, unless it is on the right side of the residual or tied.
    fn activate(&mut self, row: &[f64], basis: &Basis) -> bool {
        let rank = self.active.len();
        let mut along: Vec<f64> = self.axes.iter().map(|axis| dot(axis, row)).collect();
        let violation = -dot(&along[rank..], &self.total[rank..]);
        let leverage = || absolute_sum(&back_substitute(&self.active, &along, 0.0));
        let counts = violation > self.plain_violation(row)
            || violation > 0.0 && violation > self.rounding(basis, leverage());
        if !counts {
            return false;
        }
        for axis in (rank..along.len() - 1).rev() {
            self.rotate(axis, [along[axis], along[axis + 1]]).apply(&mut along[axis..]);
        }
        self.active.push(along);
        self.weights.push(0.0);
        self.refit();
        true
    }

    /// Moves towards the least-squares weights, releasing each row whose weight falls to 1.
    fn refit(&mut self) {
        loop {
            let mut best = back_substitute(&self.active, &self.total, 0.0);
            best.iter_mut().for_each(|weight| *weight = -*weight);
            let reach = |j: usize| (self.weights[j] / (self.weights[j] - best[j]), j);
            let blocked = (0..best.len()).filter(|&j| best[j] < 0.0).map(reach);
            let Some((step, released)) = blocked.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                return self.weights = best;
            };
            for (weight, best) in self.weights.iter_mut().zip(best) {
                *weight = (*weight + step * (best - *weight)).max(0.0);
            }
            self.weights.remove(released);
            self.active.remove(released);
            for axis in released..self.active.len() {
                let pivot = [self.active[axis][axis], self.active[axis][axis + 1]];
                let turn = self.rotate(axis, pivot);
                self.active[axis..].iter_mut().for_each(|row| turn.apply(&mut row[axis..]));
            }
        }
    }

    /// Turns two neighbouring axes so that a vector at `pivot` on them lies along the first.
    fn rotate(&mut self, axis: usize, [x, y]: [f64; 2]) -> Rotation {
        if y == 0.0 {
            return Rotation { cos: 1.0, sin: 0.0 };
        }
        let length = libm::hypot(x, y);
        let turn = Rotation { cos: x / length, sin: y / length };
        let (first, second) = self.axes.split_at_mut(axis + 1);
        for (x, y) in first[axis].iter_mut().zip(&mut second[0]) {
            (*x, *y) = turn.of(*x, *y);
        }
        turn.apply(&mut self.total[axis..]);
        turn
    }
}

/// A Givens rotation.
struct Rotation {
    cos: f64,
    sin: f64,
}

impl Rotation {
    fn of(&self, x: f64, y: f64) -> (f64, f64) {
        (self.cos * x + self.sin * y, self.cos * y - self.sin * x)
    }

    /// Turns the first two entries.
    fn apply(&self, entries: &mut [f64]) {
        (entries[0], entries[1]) = self.of(entries[0], entries[1]);
    }
}
