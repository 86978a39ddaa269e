//! Rows of so much leverage that a series would fail on them. They are evaluated exactly.

use fearless_simd::dispatch;

use super::expansion::Place;
use super::fused::Query;
use super::whitened::Whitened;
use super::{Design, Likelihood, Observation, Pool, Responses};

#[derive(Debug)]
pub(super) struct Outliers {
    pub likelihood: Likelihood,
    /// Each row's coefficient of d^2, and its z, if the series takes its quadratic from all rows.
    squares: Vec<(f64, Vec<f64>)>,
}

impl Outliers {
    /// The rows that `data` leaves out, if any. `in_quadratic` says that the series counts their
    /// terms of second order all the same.
    pub fn new(data: &Whitened, in_quadratic: bool) -> Option<Self> {
        let rows: Vec<_> = (0..data.count()).filter(|&row| data.is_left_out(row)).collect();
        if rows.is_empty() {
            return None;
        }
        let (design, all) = (data.design, data.responses);
        let pick = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row]));
        let columns: Vec<_> = design.columns.iter().map(|column| pick(column)).collect();
        let observations = rows.iter().enumerate().map(|(at, &row)| {
            let Pool { total, size } = all.pools()[row];
            Observation { row: at, value: total, size }
        });
        let responses = Responses::new(all.family(), rows.len(), observations);
        let design = Design { columns: &columns, predictors: &pick(design.predictors), ..design };
        let square = |&row: &usize| {
            let weight = all.information(row, data.design.predictors[row], 1.0);
            (-0.5 * weight, data.rows(row..row + 1).lane(0).collect())
        };
        Some(Self {
            likelihood: Likelihood::new(design, &responses),
            squares: rows.iter().filter(|_| in_quadratic).map(square).collect(),
        })
    }

    /// Adds the rows' exact terms to each lane's sum, and takes back what the series gave them.
    pub fn add(&self, query: &Query, place: &Place, sums: &mut [f64]) {
        let exact = self.likelihood.sums(query, false);
        sums.iter_mut().zip(exact).for_each(|(sum, term)| *sum += term);
        dispatch!(query.level, _ => self.subtract_squares(place, sums));
    }

    #[inline(always)]
    fn subtract_squares(&self, place: &Place, sums: &mut [f64]) {
        let mut shifts = vec![0.0; place.squares.len()];
        for (coefficient, row) in &self.squares {
            shifts.fill(0.0);
            for (entry, theta) in row.iter().zip(place.theta.chunks_exact(shifts.len())) {
                shifts.iter_mut().zip(theta).for_each(|(shift, theta)| *shift += entry * theta);
            }
            sums.iter_mut().zip(&shifts).for_each(|(sum, d)| *sum -= coefficient * d * d);
        }
    }
}
