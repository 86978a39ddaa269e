//! The data after the algebra: equal rows merged, or a Gaussian model reduced to a triangle.

use std::ops::Range;

use manychain_kernel::likelihood::{Design, Likelihood, Observation, Pool, Responses};
use manychain_kernel::{dispatch, level};
use rayon::prelude::*;

use crate::merge::Selection;
use crate::qr::{BLOCK, Root};
use crate::{Data, Family, Link, Prior};

/// A prior is out of the way if its scale is this many times what the column alone could resolve.
/// That still keeps a rank-deficient design solvable.
pub const OUT_OF_THE_WAY: f64 = 1e10;

/// Rows with the likelihood of the data. Their predictors are `offsets` + `columns` (beta - `origin`).
pub struct Rows {
    columns: Vec<Vec<f64>>,
    offsets: Vec<f64>,
    origin: Vec<f64>,
    responses: Responses,
}

impl Rows {
    /// Only whether each of the `priors` is proper matters here.
    pub fn new(data: Data, family: Family, priors: &[Prior]) -> Self {
        let Data { mut columns, response, offset, trials, .. } = data;
        let count = response.len();
        if family == Family::Gaussian {
            let offset = |row| offset.as_ref().map_or(0.0, |offset| offset[row]);
            let mut offsets = response.iter().enumerate().map(|(row, y)| offset(row) - y).collect();
            Selection::all(count).grouped(&columns).apply(&mut columns, &mut offsets);
            return Self::reduced(columns, offsets, priors);
        }
        let keys: Vec<_> = columns.iter().chain(&offset).map(Vec::as_slice).collect();
        let selection = Selection::distinct(&keys, count).grouped(&columns);
        let mut offsets = offset.unwrap_or_else(|| vec![0.0; count]);
        selection.apply(&mut columns, &mut offsets);
        let observations = (0..count).map(|at| Observation {
            row: selection.place_of(at),
            value: response[at],
            size: trials.as_ref().map_or(1.0, |trials| trials[at]),
        });
        let responses = Responses::new(family, offsets.len(), observations);
        Self { origin: vec![0.0; columns.len()], columns, offsets, responses }
    }

    /// One row more than there are columns, with the same sum of squared predictors.
    ///
    /// The rounding of a factorisation is in proportion to its columns. So the first pass only finds
    /// an origin near the fit, and the second factorises the small residuals from there.
    fn reduced(columns: Vec<Vec<f64>>, offsets: Vec<f64>, priors: &[Prior]) -> Self {
        let (count, last) = (offsets.len(), columns.len());
        let factorise = |target: &[f64]| weighted_root(&columns, count, |row| (1.0, target[row]));
        let root = factorise(&offsets);
        let ridge = |(column, prior)| {
            let least =
                if prior == &Prior::Flat { 0.0 } else { root.norm(column) / OUT_OF_THE_WAY };
            (least * least).max(1e-280)
        };
        let ridges: Vec<_> = priors.iter().enumerate().map(ridge).collect();
        let origin: Vec<_> =
            root.with_ridge(&ridges, &[]).regress_last().iter().map(|b| -b).collect();
        let root = factorise(&all_predictors(&columns, &offsets, &origin));
        let column = |at| root.lower().row(at).iter().copied().collect();
        let observations = (0..=last).map(|row| Observation {
            row,
            value: 0.0,
            size: if row == last { count as f64 } else { 0.0 },
        });
        Self {
            columns: (0..last).map(column).collect(),
            offsets: column(last),
            origin,
            responses: Responses::new(Family::Gaussian, last + 1, observations),
        }
    }

    pub fn family(&self) -> Family {
        self.responses.family()
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.offsets.len()
    }

    /// At most the number of observations that inform the dispersion. A count of zero hardly does.
    pub fn informative(&self) -> f64 {
        let gaussian = self.family() == Family::Gaussian;
        let share = |pool: &Pool| if gaussian { pool.size } else { pool.size.min(pool.total) };
        self.responses.pools().iter().map(share).sum()
    }

    fn shifts(&self, coefficients: &[f64]) -> Vec<f64> {
        coefficients.iter().zip(&self.origin).map(|(value, origin)| value - origin).collect()
    }

    /// The likelihood, measured from the coefficients in `point`. Given the root of the posterior's
    /// curvature at a mode there, and the priors' share of it, it is faster near that mode.
    pub fn likelihood(&self, point: &[f64], curvature: Option<(&Root, &[f64])>) -> Likelihood {
        let predictors = all_predictors(&self.columns, &self.offsets, &self.shifts(point));
        let reference = &point[..self.columns.len()];
        let design = Design { columns: &self.columns, reference, predictors: &predictors };
        match curvature {
            Some((root, precisions)) => {
                Likelihood::expanded(design, &self.responses, root.factor(), precisions)
            }
            None => Likelihood::new(design, &self.responses),
        }
    }

    /// The root of the coefficients' information, X'WX, at a point.
    pub fn information(&self, point: &[f64]) -> Root {
        let shifts = self.shifts(point);
        let dispersion = point.get(shifts.len()).map_or(1.0, |&log| libm::exp(log));
        Root::new(self.count(), shifts.len(), |part| {
            let (present, shifts) = (present(&self.columns, part), &shifts);
            (present.clone(), move |rows: Range<usize>, block: &mut [_]| {
                let mut factors = self.offsets[rows.clone()].to_vec();
                let terms = present.iter().map(|&at| (&self.columns[at][rows.clone()], shifts[at]));
                add_terms(terms, &mut factors);
                for (factor, row) in factors.iter_mut().zip(rows.clone()) {
                    *factor = self.responses.information(row, *factor, dispersion).sqrt();
                }
                fill_scaled(&self.columns, &present, rows, &factors, block);
            })
        })
    }

    /// Where to start the logarithm of the dispersion, if there is one.
    pub fn first_dispersion(&self) -> Option<f64> {
        let residual = self.offsets.last().filter(|_| self.family() == Family::Gaussian);
        let sigma = residual.map(|residual| (residual / self.informative().sqrt()).max(1e-100));
        self.family().dispersion().map(|_| sigma.map_or(0.0, libm::log))
    }

    /// The weighted least-squares problem of the response on the link scale, which is its last
    /// column. Its solution is a shift from [`origin`](Self::origin).
    pub fn least_squares(&self) -> Root {
        let dispersion = self.first_dispersion().map_or(1.0, libm::exp);
        weighted_root(&self.columns, self.count(), |row| {
            let Pool { total, size } = self.responses.pools()[row];
            // Half a count keeps the logarithms finite.
            let log_odds = || libm::log((total + 0.5) / (size - total + 0.5));
            let predictor = match self.family() {
                Family::Gaussian => 0.0,
                Family::Poisson | Family::NegativeBinomial => libm::log((total + 0.5) / size),
                Family::Binomial(Link::Logit) => log_odds(),
                // Tocher's approximation is the linear factor; the root follows the tails.
                Family::Binomial(Link::Probit) => {
                    let log_odds = log_odds();
                    log_odds / (2.55 + 0.45 * log_odds.abs()).sqrt()
                }
            };
            let weight = self.responses.information(row, predictor, dispersion);
            (weight.sqrt(), predictor - self.offsets[row])
        })
    }

    pub fn origin(&self) -> &[f64] {
        &self.origin
    }
}

/// The root of the columns and one more. `row` gives a row's factor and its value in that column.
fn weighted_root(
    columns: &[Vec<f64>],
    count: usize,
    row: impl Fn(usize) -> (f64, f64) + Sync,
) -> Root {
    Root::new(count, columns.len() + 1, |part| {
        let (present, row) = (present(columns, part), &row);
        (
            [&present[..], &[columns.len()]].concat(),
            move |rows: Range<usize>, block: &mut [[f64; BLOCK]]| {
                let mut factors = [0.0; BLOCK];
                for (at, (factor, value)) in rows.clone().map(row).enumerate() {
                    (factors[at], block[present.len()][at]) = (factor, factor * value);
                }
                fill_scaled(columns, &present, rows, &factors, block);
            },
        )
    })
}

/// The columns that are not zero throughout `rows`.
fn present(columns: &[Vec<f64>], rows: Range<usize>) -> Vec<usize> {
    (0..columns.len()).filter(|&at| columns[at][rows.clone()].iter().any(|&x| x != 0.0)).collect()
}

fn fill_scaled(
    columns: &[Vec<f64>],
    present: &[usize],
    rows: Range<usize>,
    factors: &[f64],
    block: &mut [[f64; BLOCK]],
) {
    for (entries, &at) in block.iter_mut().zip(present) {
        let values = &columns[at][rows.clone()];
        for ((entry, value), factor) in entries.iter_mut().zip(values).zip(factors) {
            *entry = value * factor;
        }
    }
}

/// `offsets` + `columns` `coefficients`.
fn all_predictors(columns: &[Vec<f64>], offsets: &[f64], coefficients: &[f64]) -> Vec<f64> {
    const CHUNK: usize = 2048;
    let mut sums = vec![0.0; offsets.len()];
    sums.par_chunks_mut(CHUNK).enumerate().for_each(|(at, sums)| {
        sums.copy_from_slice(&offsets[at * CHUNK..][..sums.len()]);
        let columns = columns.iter().map(|column| &column[at * CHUNK..]);
        add_terms(columns.zip(coefficients.iter().copied()), sums);
    });
    sums
}

/// Adds columns times their coefficients, as if in twice the precision, since the terms may dwarf
/// their sum. Ogita, Rump and Oishi (2005), algorithm 5.3, doi:10.1137/030601818.
fn add_terms<'a>(terms: impl Iterator<Item = (&'a [f64], f64)>, sums: &mut [f64]) {
    let mut errors = vec![0.0; sums.len()];
    for (column, coefficient) in terms {
        dispatch!(level(), _ => add_products(column, coefficient, sums, &mut errors));
    }
    sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
}

#[inline(always)]
fn add_products(column: &[f64], coefficient: f64, sums: &mut [f64], errors: &mut [f64]) {
    for ((value, sum), error) in column.iter().zip(sums).zip(errors) {
        let product = value * coefficient;
        let total = *sum + product;
        let taken = total - *sum;
        *error +=
            (*sum - (total - taken)) + (product - taken) + value.mul_add(coefficient, -product);
        *sum = total;
    }
}
