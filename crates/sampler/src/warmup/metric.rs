//! What a window of Hamiltonian draws says about the metric, the length and the step size.

use manychain_kernel::Lanes;
use manychain_kernel::factor::Factor;
use nalgebra::{DMatrix, DMatrixView, DVector};

use super::low_rank;
use super::trace::{Trace, mean};
use crate::Gaussian;

/// Keeps both covariances invertible when there are fewer draws than dimensions.
const RIDGE: f64 = 1e-5;

const POWER_ITERATIONS: usize = 20;

/// Lanes as a matrix with one row for each lane.
pub(super) fn as_matrix(lanes: &Lanes) -> DMatrixView<'_, f64> {
    DMatrixView::from_slice(lanes.as_slice(), lanes.width(), lanes.rows())
}

impl Trace {
    /// The draws, or the gradients, of some chains, less their mean, which is returned too.
    fn centred(&self, series: &[Vec<f64>], chains: &[usize]) -> (Lanes, Vec<f64>) {
        let count = self.records() * chains.len();
        let (mut lanes, mut means) = (Lanes::zeros(series.len(), count), Vec::new());
        for (row, values) in lanes.iter_rows_mut().zip(series) {
            let chosen =
                values.chunks(self.chains).flat_map(|record| chains.iter().map(|&c| record[c]));
            row.iter_mut().zip(chosen).for_each(|(slot, value)| *slot = value);
            let centre = mean(row[..count].iter());
            row[..count].iter_mut().for_each(|value| *value -= centre);
            means.push(centre);
        }
        (lanes, means)
    }

    /// The metric that best matches both the draws and their gradients, and the largest factor by
    /// which it changes a length. `None` if it is not finite.
    ///
    /// For a Gaussian, Cov(gradient) is the inverse of Cov(x), so S with S Cov(gradient) S = Cov(x)
    /// is its covariance, even if the draws have covered only a corner of it (Seyboldt's Fisher
    /// divergence estimate). The work is done in the coordinates that `previous` whitens.
    pub(super) fn fit_metric(
        &self,
        previous: &Gaussian,
        chains: &[usize],
    ) -> Option<(Gaussian, f64)> {
        let (mut draws, centre) = self.centred(self.coordinates(), chains);
        let (raw_gradients, _) = self.centred(&self.gradients, chains);
        let mut gradients = raw_gradients.clone();
        previous.factor.solve(&mut draws);
        previous.factor.multiply_transposed(&raw_gradients, &mut gradients);

        let mut sds = Vec::new();
        for (z, u) in draws.iter_rows_mut().zip(gradients.iter_rows_mut()) {
            let squares = |row: &[f64]| row.iter().map(|value| value * value).sum::<f64>();
            let sd = Some((squares(z) / squares(u)).sqrt().sqrt())
                .filter(|sd| sd.is_normal())
                .unwrap_or(1.0);
            z.iter_mut().for_each(|z| *z /= sd);
            u.iter_mut().for_each(|u| *u *= sd);
            sds.push(sd);
        }
        let change = |sds: &[f64]| sds.iter().map(|&sd| sd.max(1.0 / sd)).fold(1.0, f64::max);
        let (fit, change) = match &previous.factor {
            Factor::Diagonal(old) => {
                let factor = Factor::Diagonal(old.iter().zip(&sds).map(|(a, b)| a * b).collect());
                (Gaussian { centre, factor }, change(&sds))
            }
            Factor::LowRank { diagonal, .. } => {
                let diagonal = diagonal.iter().zip(&sds).map(|(a, b)| a * b).collect();
                let raw_draws = self.centred(self.coordinates(), chains).0;
                let factor = low_rank::fit(diagonal, raw_draws, raw_gradients)?;
                let change = change(&sds).max(low_rank::change(&previous.factor, &factor));
                (Gaussian { centre, factor }, change)
            }
            Factor::Lower(_) => {
                let root = DMatrix::from_diagonal(&DVector::from_vec(sds))
                    * geometric_root(&draws, &gradients)?;
                let stretches = eigen(&root * root.transpose())?.eigenvalues.map(f64::sqrt);
                (
                    Gaussian::from_basis(centre, &(previous.basis() * root)),
                    change(stretches.as_slice()),
                )
            }
        };
        let is_sound =
            |row: usize| fit.factor.row(row).1 > 1e-12 * fit.sd(row) && fit.centre[row].is_finite();
        (0..fit.centre.len()).all(is_sound).then_some((fit, change))
    }

    /// The largest standard deviation of the draws in any direction, in units of the fit's.
    ///
    /// The direction is found in half of the chains and measured in the other half, since the
    /// largest eigenvalue of a noisy covariance is too large.
    pub(super) fn widest_spread(&self, fit: &Gaussian) -> f64 {
        let halves = [0, 1].map(|parity| {
            let chains: Vec<_> = (parity..self.chains).step_by(2).collect();
            let (mut draws, _) = self.centred(self.coordinates(), &chains);
            fit.factor.solve(&mut draws);
            draws
        });
        let variance = |finder: &Lanes, measurer: &Lanes| {
            let draws = as_matrix(finder);
            let mut direction = draws.row(0).transpose();
            for _ in 0..POWER_ITERATIONS {
                direction = draws.tr_mul(&(draws * direction)).normalize();
            }
            (as_matrix(measurer) * direction).norm_squared() / measurer.chains() as f64
        };
        let spread =
            ((variance(&halves[0], &halves[1]) + variance(&halves[1], &halves[0])) / 2.0).sqrt();
        if spread.is_finite() { spread } else { 1.0 }
    }

    /// For each chain, its mean log density and, if it has moved enough to tell, the logarithm of
    /// the volume that it explores: the sum of log(Var x / Var gradient) / 4.
    pub(super) fn levels(&self) -> Vec<(f64, Option<f64>)> {
        let of_chain = |chain: usize| {
            let variance = |series: &Vec<f64>| {
                let values = || series.iter().skip(chain).step_by(self.chains);
                let centre = mean(values());
                values().map(|value| (value - centre) * (value - centre)).sum::<f64>()
            };
            let pairs = self.coordinates().iter().zip(&self.gradients);
            let volume: f64 = pairs.map(|(x, g)| libm::log(variance(x) / variance(g)) / 4.0).sum();
            let log_densities = || self.log_densities().iter().skip(chain).step_by(self.chains);
            let moves =
                log_densities().zip(log_densities().skip(1)).filter(|(a, b)| a != b).count();
            (mean(log_densities()), (moves >= 3 && volume.is_finite()).then_some(volume))
        };
        (0..self.chains).map(of_chain).collect()
    }

    /// The mean acceptance probability in the second half of the window.
    pub(super) fn late_acceptance(&self) -> f64 {
        mean(self.probabilities[self.probabilities.len() / 2..].iter())
    }
}

/// For each of some descending `shares`, the mean acceptance probability of the moves that leave
/// that lowest share of a quantity's draws, or of those that leave the highest, whichever is less.
///
/// It falls where the step size is too large, as in a funnel's neck, which chains then both enter
/// and leave too rarely. It is 1 for a tail of too few moves to tell. Both slices are
/// `[draw * chains + chain]`.
pub fn tail_acceptance<const N: usize>(
    values: &[f64],
    probabilities: &[f64],
    chains: usize,
    shares: [f64; N],
) -> [f64; N] {
    const FEWEST_MOVES: usize = 20;
    let mut moves: Vec<_> =
        values.iter().zip(probabilities.iter().skip(chains)).map(|(&x, &p)| (x, p)).collect();
    let counts = shares.map(|share| (moves.len() as f64 * share) as usize);
    let mut least = [1.0f64; N];
    for sign in [1.0, -1.0] {
        let mut tail = &mut moves[..];
        for (least, count) in least.iter_mut().zip(counts) {
            if (FEWEST_MOVES..tail.len()).contains(&count) {
                tail = tail
                    .select_nth_unstable_by(count, |a, b| (sign * a.0).total_cmp(&(sign * b.0)))
                    .0;
                *least = least.min(mean(tail.iter().map(|(_, probability)| probability)));
            }
        }
    }
    least
}

pub(super) fn eigen(matrix: DMatrix<f64>) -> Option<nalgebra::SymmetricEigen<f64, nalgebra::Dyn>> {
    let most_iterations = 100 * matrix.nrows();
    matrix
        .iter()
        .all(|entry| entry.is_finite())
        .then(|| matrix.try_symmetric_eigen(f64::EPSILON, most_iterations))?
}

/// B with S = BB' and S U S = X. If U = CC' and C'XC = V D V', then B = C'^-1 V D^(1/4).
pub(super) fn geometric_root(draws: &Lanes, gradients: &Lanes) -> Option<DMatrix<f64>> {
    let covariance = |lanes: &Lanes| {
        let (values, dimension) = (as_matrix(lanes), lanes.rows());
        values.tr_mul(&values) / lanes.chains() as f64
            + DMatrix::identity(dimension, dimension) * RIDGE
    };
    let (draws, gradients) = rayon::join(|| covariance(draws), || covariance(gradients));
    let lower = gradients.cholesky()?.unpack();
    let mut eigen = eigen(lower.tr_mul(&(draws * &lower)))?;
    for (mut vector, value) in eigen.eigenvectors.column_iter_mut().zip(eigen.eigenvalues.iter()) {
        vector *= value.max(RIDGE * RIDGE).sqrt().sqrt();
    }
    lower.tr_solve_lower_triangular(&eigen.eigenvectors)
}
