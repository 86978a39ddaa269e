//! A kernel's likelihood for a matrix of linear forms, measured from its peak where that pays.

use manychain_kernel::factor::Factor;
use manychain_kernel::likelihood::{
    Design, Family, Likelihood, Observation, Responses, ln_factorial,
};
use manychain_regression::{Data, Prior, Regression};
use manychain_sampler::{Guess, Target};
use nalgebra::DMatrix;

use super::forms::Matrix;

/// The peak is sought for at most this many columns, and at least this many rows for each.
const MOST_COLUMNS: usize = 100;
const ROWS_PER_COLUMN: usize = 16;

/// A prior this wide, on the scale of the predictor, makes sure that there is a peak to find.
const PRIOR_WIDTH: f64 = 1e3;

/// If collinearity inflates a standard error more than this, the curvature is too inexact to use.
const MOST_INFLATION: f64 = 1e4;

/// The likelihood, and what to add to its values to get the terms that it replaces. Those lack the
/// factorials and binomial coefficients. A Poisson observation's size is its exposure.
pub(super) fn likelihood(
    family: Family,
    matrix: &Matrix,
    mut observations: Vec<Observation>,
) -> (Likelihood, f64) {
    let mut offsets = matrix.constants.clone();
    let mut columns = vec![vec![0.0; offsets.len()]; matrix.atoms.len()];
    for (row, entries) in matrix.rows().enumerate() {
        entries.iter().for_each(|&(k, column)| columns[column as usize][row] = k);
    }

    let mut constant = 0.0;
    for Observation { row, value, size } in &mut observations {
        constant += ln_factorial(*value);
        match family {
            Family::Binomial(_) => constant += ln_factorial(*size - *value) - ln_factorial(*size),
            Family::Poisson => {
                let shift = libm::log(std::mem::replace(size, 1.0));
                offsets[*row] += shift;
                constant -= *value * shift;
            }
            _ => {}
        }
    }
    let responses = Responses::new(family, offsets.len(), observations.iter().copied());
    let peak = Peak::find(family, &columns, &offsets, &observations);
    let origin = vec![0.0; columns.len()];
    let reference = peak.as_ref().map_or(&origin, |peak| &peak.point).clone();
    for (column, coefficient) in columns.iter().zip(&reference) {
        offsets.iter_mut().zip(column).for_each(|(sum, x)| *sum += x * coefficient);
    }
    let design = Design { columns: &columns, reference: &reference, predictors: &offsets };
    let likelihood = match peak {
        Some(peak) => Likelihood::expanded(design, &responses, peak.root, &peak.precisions),
        None => Likelihood::new(design, &responses),
    };
    constant += likelihood.constant();
    (likelihood, constant)
}

/// Only Poisson and binomial likelihoods, which have one observation for each row, gain from a peak.
pub(super) fn seeks_peak(family: Family, rows: usize, columns: usize) -> bool {
    matches!(family, Family::Poisson | Family::Binomial(_))
        && (1..=MOST_COLUMNS.min(rows / ROWS_PER_COLUMN)).contains(&columns)
}

/// The mode under wide normal priors, the root of the curvature there, and the priors' share of it.
struct Peak {
    point: Vec<f64>,
    root: Factor,
    precisions: Vec<f64>,
}

impl Peak {
    fn find(
        family: Family,
        columns: &[Vec<f64>],
        offsets: &[f64],
        observations: &[Observation],
    ) -> Option<Self> {
        let (rows, size) = (offsets.len(), columns.len());
        if !seeks_peak(family, rows, size) {
            return None;
        }
        let scale = |column: &Vec<f64>| {
            let mean_square = column.iter().map(|x| x * x).sum::<f64>() / rows as f64;
            if mean_square > 0.0 { PRIOR_WIDTH / mean_square.sqrt() } else { 1.0 }
        };
        let scales: Vec<_> = columns.iter().map(scale).collect();
        let trials = || observations.iter().map(|observation| observation.size).collect();
        let data = Data {
            names: vec![String::new(); size],
            columns: columns.to_vec(),
            response: observations.iter().map(|observation| observation.value).collect(),
            offset: Some(offsets.to_vec()),
            trials: (family != Family::Poisson).then(trials),
        };
        let priors = scales.iter().map(|&scale| Prior::Normal { location: 0.0, scale }).collect();
        let Guess { point, basis } = Regression::new(data, family, priors).mode_guesses().pop()?;
        // The basis is the inverse of the curvature's upper triangular root.
        let upper = basis.solve_upper_triangular(&DMatrix::identity(size, size))?;
        let is_sound = |at| basis.row(at).norm() * upper.column(at).norm() < MOST_INFLATION;
        let row = |at| upper.column(at).iter().take(at + 1).copied().collect();
        (0..size).all(is_sound).then(|| Self {
            point,
            root: Factor::Lower((0..size).map(row).collect()),
            precisions: scales.iter().map(|scale| 1.0 / (scale * scale)).collect(),
        })
    }
}
