//! What the pilots' draws in one window say about the target.

use manychain_diagnostics::{Draws, autocorrelation_time, split_rhat};
use manychain_kernel::Lanes;
use manychain_kernel::factor::Factor;
use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Gaussian;
use crate::accept::Position;

/// Evenly spaced states of some chains.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    pub(super) chains: usize,
    /// Steps between records.
    pub(crate) stride: u64,
    /// The continuous coordinates and then the log density, each as `[record * chains + chain]`.
    series: Vec<Vec<f64>>,
    /// Likewise the gradient, under a proposal that uses it.
    pub(super) gradients: Vec<Vec<f64>>,
    /// Likewise the acceptance probability of the step that led to each record, if it was given.
    pub(super) probabilities: Vec<f64>,
}

impl Trace {
    pub(crate) fn new(dimension: usize, chains: usize, stride: u64) -> Self {
        let series = vec![Vec::new(); dimension + 1];
        Self { chains, stride, series, gradients: Vec::new(), probabilities: Vec::new() }
    }

    /// Room for a window of `steps`: up to 256 records, and fewer where they would be large.
    pub(crate) fn for_steps(dimension: usize, chains: usize, steps: u64) -> Self {
        let records = ((1 << 22) / (dimension.max(1) * chains)).clamp(12, 256) as u64;
        Self::new(dimension, chains, steps.div_ceil(records))
    }

    pub(crate) fn push(&mut self, position: &Position, probabilities: &[f64]) {
        let rows =
            position.points.iter_rows().take(self.series.len() - 1).chain([&*position.log_density]);
        self.gradients.resize(position.gradient.rows(), Vec::new());
        let gradients = self.gradients.iter_mut().zip(position.gradient.iter_rows());
        for (series, row) in self.series.iter_mut().zip(rows).chain(gradients) {
            series.extend_from_slice(&row[..self.chains]);
        }
        self.probabilities.extend_from_slice(probabilities);
    }

    pub(super) fn coordinates(&self) -> &[Vec<f64>] {
        &self.series[..self.series.len() - 1]
    }

    pub(super) fn log_densities(&self) -> &[f64] {
        &self.series[self.series.len() - 1]
    }

    pub(super) fn records(&self) -> usize {
        self.len() / self.chains
    }

    fn len(&self) -> usize {
        self.series[0].len()
    }

    /// All recorded states, one in each lane.
    pub(crate) fn position(&self) -> Position {
        let mut points = Lanes::zeros(self.coordinates().len(), self.len());
        for (row, series) in points.iter_rows_mut().zip(self.coordinates()) {
            row[..series.len()].copy_from_slice(series);
        }
        Position::new(points, self.log_densities().iter().copied().collect())
    }

    /// The largest value of a statistic over the series. A coordinate for which it is undefined
    /// has not moved, and counts as infinite; the log density of a uniform target is let off.
    fn worst(&self, statistic: fn(Draws<'_>) -> Option<f64>) -> f64 {
        let undefined = |index| if index < self.coordinates().len() { f64::INFINITY } else { 0.0 };
        let values = self.series.par_iter().enumerate().map(|(index, series)| {
            statistic(Draws::new(series, self.chains)).unwrap_or(undefined(index))
        });
        values.reduce(|| 0.0, f64::max)
    }

    pub(crate) fn worst_rhat(&self) -> f64 {
        self.worst(split_rhat)
    }

    /// The longest autocorrelation time in steps, at most the length of the window.
    pub(crate) fn autocorrelation_time(&self) -> f64 {
        let records = self.records() as f64;
        self.worst(autocorrelation_time).min(records).max(1.0) * self.stride as f64
    }

    /// The draws' mean and covariance, or `None` if they do not span the space.
    ///
    /// The result is dense or diagonal as `previous` is. Until the chains have `mixed`, each is
    /// centred on its own mean, so that the gaps between them do not count as spread. The
    /// covariance is taken in the coordinates that `previous` whitens, and there its correlations
    /// are shrunk by the share of their size that noise explains (Schaefer and Strimmer, 2005).
    pub(crate) fn refit(&self, previous: &Gaussian, mixed: bool) -> Option<Gaussian> {
        let (count, dimension) = (self.len(), self.coordinates().len());
        let groups = if mixed { 1 } else { self.chains };
        let mut deviations = self.position().points;
        let mut centre = Vec::with_capacity(dimension);
        for row in deviations.iter_rows_mut() {
            centre.push(mean(row[..count].iter()));
            for group in 0..groups {
                let group_mean = mean(row[group..count].iter().step_by(groups));
                row[group..count].iter_mut().step_by(groups).for_each(|x| *x -= group_mean);
            }
        }
        previous.factor.solve(&mut deviations);
        let white =
            nalgebra::DMatrixView::from_slice(deviations.as_slice(), deviations.width(), dimension);
        let sds: Vec<f64> = white.column_iter().map(|z| z.norm() / (count as f64).sqrt()).collect();
        if !sds.iter().all(|sd| sd.is_normal()) {
            return None;
        }
        if let Factor::Diagonal(old) = &previous.factor {
            let factor = Factor::Diagonal(old.iter().zip(&sds).map(|(a, b)| a * b).collect());
            return Some(Gaussian { centre, factor });
        }

        let correlation = |i: usize, j: usize| {
            white.column(i).dot(&white.column(j)) / (count as f64 * sds[i] * sds[j])
        };
        let below: Vec<Vec<f64>> = (0..dimension)
            .into_par_iter()
            .map(|i| (0..i).map(|j| correlation(i, j)).collect())
            .collect();
        let effective = count as f64 * self.stride as f64 / self.autocorrelation_time();
        let noise = (dimension * (dimension - 1) / 2) as f64 / effective;
        let size: f64 = below.iter().flatten().map(|r| r * r).sum();
        let kept = (1.0 - noise / size).max(0.0);
        let covariance = DMatrix::from_fn(dimension, dimension, |i, j| {
            sds[i] * sds[j] * if i == j { 1.0 } else { kept * below[i.max(j)][i.min(j)] }
        });
        Some(Gaussian::from_lower(centre, &(previous.basis() * covariance.cholesky()?.unpack())))
    }
}

pub(super) fn mean<'a>(values: impl ExactSizeIterator<Item = &'a f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
