//! The intervals in which functions of the discrete parameters lie. They settle most checks of
//! indices and outcomes at load, and give a loop whose bounds vary a fixed extent.

use manychain_tape::{Binary, Unary};

use super::Math;
use crate::value::Scalar::{self, Known, Varying};

/// The least and the greatest value of something that is never NaN.
pub(crate) type Range = (f64, f64);

impl Math {
    /// A discrete parameter, at a row of the points.
    pub fn discrete_input(&mut self, row: usize, range: Range) -> Scalar {
        let node = self.graph.input(row);
        self.ranges.insert(node, range);
        Varying(node)
    }

    /// Without discrete parameters, no range is followed.
    #[inline]
    pub fn has_discrete(&self) -> bool {
        !self.ranges.is_empty()
    }

    pub fn range(&self, x: Scalar) -> Option<Range> {
        match x {
            Known(x) => (!x.is_nan()).then_some((x, x)),
            Varying(node) => self.ranges.get(&node).copied(),
        }
    }

    /// Notes the range of `x`, which is a plain number if that holds no other.
    #[inline]
    pub fn within(&mut self, x: Scalar, range: impl FnOnce(&Self) -> Option<Range>) -> Scalar {
        let (Varying(node), true) = (x, self.has_discrete()) else { return x };
        match range(self).filter(|(low, high)| low.is_finite() && high.is_finite()) {
            Some((low, high)) if low == high => return Known(low),
            Some(range) => drop(self.ranges.entry(node).or_insert(range)),
            None => {}
        }
        x
    }

    pub(super) fn unary_range(&self, op: Unary, x: Scalar) -> Option<Range> {
        use Unary::*;
        if op == Not {
            return self.binary_range(Binary::Equal, x, Scalar::ZERO);
        }
        let (low, high) = self.range(x)?;
        match op {
            Neg | Sign | Floor | Ceil | Round | Trunc => hull([low, high].map(|x| op.apply(x))),
            Abs | Square => hull([low, high, 0f64.clamp(low, high)].map(|x| op.apply(x))),
            _ => None,
        }
    }

    pub(super) fn binary_range(&self, op: Binary, x: Scalar, y: Scalar) -> Option<Range> {
        use Binary::*;
        let either =
            matches!(op, Less | LessEqual | Equal | NotEqual | And | Or).then_some((0., 1.));
        let Some(((a, b), (c, d))) = self.range(x).zip(self.range(y)) else { return either };
        let corners = || hull([(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| op.apply(x, y)));
        match op {
            Add | Sub | Mul | Fmin | Fmax | Less | LessEqual => corners(),
            Div if c > 0.0 || d < 0.0 => corners(),
            Equal | NotEqual if b < c || d < a || (a == b && c == d) => corners(),
            _ => either,
        }
    }

    pub(super) fn either_range(&self, x: Scalar, y: Scalar) -> Option<Range> {
        let ((a, b), (c, d)) = self.range(x).zip(self.range(y))?;
        hull([a, b, c, d])
    }

    pub(super) fn sum_range(&self, values: &[Scalar]) -> Option<Range> {
        values.iter().try_fold((0.0, 0.0), |(low, high), &x| {
            self.range(x).map(|range| (low + range.0, high + range.1))
        })
    }

    /// An `int` as a plain number, if the cases that are being run decide it.
    #[inline]
    pub fn in_case(&self, x: Scalar) -> Scalar {
        match x {
            Varying(node) if !self.cases.is_empty() => {
                self.graph.value_given(node, &self.cases).map_or(x, Known)
            }
            _ => x,
        }
    }
}

fn hull<const N: usize>(values: [f64; N]) -> Option<Range> {
    let widen = |(low, high): Range, x: f64| (!x.is_nan()).then(|| (low.min(x), high.max(x)));
    values.into_iter().try_fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}
