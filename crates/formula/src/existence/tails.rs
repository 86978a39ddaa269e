//! Student-t priors, which can be too weak to hold a direction that the data leave open.
//!
//! Let the directions that move the flat-prior coefficients and a set `S` of Student-t ones form a
//! cone of dimension `k`. The likelihood does not vanish on it, so the posterior mass at distance
//! `t` is at least a multiple of `t^(k - 1) * t^-(sum over S of df + 1)`: the tail of a Student-t
//! with `sum(df + 1) - k` degrees of freedom. A flat intercept and a Cauchy slope under complete
//! separation give 0, which is not integrable.

use std::collections::VecDeque;

use manychain_regression::Prior;

use super::Inquiry;
use super::search::support;
use crate::error::{FormulaError, Result};

/// How many sets `S` are tried, smallest first, besides that of all the coefficients that can move.
const SETS: usize = 64;

/// The moments that a Student-t tail with `df` degrees of freedom lacks.
pub(super) fn lost_moments(df: f64) -> Option<&'static str> {
    (df <= 2.0).then_some(if df <= 1.0 { "mean or sd" } else { "sd" })
}

impl Inquiry<'_> {
    /// Refuses a tail that is not integrable. Returns a notice on one that lacks moments.
    pub(super) fn check_heavy_tails(&self) -> Result<Option<String>> {
        let Some((df, columns)) = self.heaviest_tail() else { return Ok(None) };
        let names = self.name_columns(columns.into_iter());
        if df <= 0.0 {
            return Err(FormulaError::NoPosterior(format!(
                "the data let the coefficients of {names} grow without limit, and a mix of flat \
                 and heavy-tailed priors is too weak to stop them; give them normal priors"
            )));
        }
        Ok(lost_moments(df).map(|lost| {
            format!(
                "under these heavy-tailed priors the coefficients of {names} have no posterior \
                 {lost}; rely on the quantiles, or use normal priors"
            )
        }))
    }

    fn df(&self, column: usize) -> Option<f64> {
        match self.priors[column] {
            Prior::StudentT { df, .. } => Some(df),
            _ => None,
        }
    }

    /// The fewest degrees of freedom of any cone's tail, with the columns that move in that cone.
    fn heaviest_tail(&self) -> Option<(f64, Vec<usize>)> {
        let all = 0..self.priors.len();
        // A cone has at most one dimension per column, so its tail has at least `sum(df) - flat`.
        let flat = all.clone().filter(|&j| self.priors[j] == Prior::Flat).count();
        let matters = |df: f64| lost_moments(df - flat as f64).is_some();
        let loose =
            all.filter(|&j| self.priors[j] == Prior::Flat || self.df(j).is_some_and(matters));
        let loose: Vec<usize> = loose.collect();
        let mut heaviest = self.tail(&loose)?;
        let (heavy, flat): (Vec<usize>, Vec<usize>) =
            heaviest.1.iter().partition(|&&j| self.df(j).is_some());
        let mut sets: VecDeque<Vec<usize>> = heavy.iter().map(|&j| vec![j]).collect();
        for _ in 0..SETS {
            let Some(set) = sets.pop_front() else { break };
            let mut columns = [&flat[..], &set].concat();
            columns.sort_unstable();
            heaviest = self.tail(&columns).filter(|tail| tail.0 < heaviest.0).unwrap_or(heaviest);
            let later = heavy.iter().filter(|&j| Some(j) > set.last());
            let larger = later.map(|&j| [&set[..], &[j]].concat());
            sets.extend(larger.filter(|set| matters(set.iter().filter_map(|&j| self.df(j)).sum())));
        }
        Some(heaviest)
    }

    fn tail(&self, columns: &[usize]) -> Option<(f64, Vec<usize>)> {
        let span = self.search.span(columns);
        let moving = support(&span);
        let decay: f64 = moving.iter().filter_map(|&j| self.df(j)).map(|df| df + 1.0).sum();
        (decay > 0.0).then_some((decay - span.len() as f64, moving))
    }
}
