//! The few directions in which a diagonal metric fits worst.

use manychain_kernel::Lanes;
use manychain_kernel::factor::{Factor, Stretch};
use nalgebra::DMatrix;

use super::metric::{as_matrix, eigen, geometric_root};

/// How many directions are looked at, and so the most that are kept.
const MOST_DIRECTIONS: usize = 24;
const SUBSPACE_ITERATIONS: usize = 2;

/// A direction is worth its cost if it changes a length this many times more than the rest need.
const LEAST_STRETCH: f64 = 1.5;

/// The metric with this diagonal, for centred draws and their gradients.
///
/// Scaled by the diagonal, a draw z and its gradient u cancel in any direction in which a Gaussian
/// is already standard, and leave z (1 - 1 / sd^2) in the others. So the principal directions of
/// z + u are both the wide and the narrow ones, free of the noise of all the rest.
pub(super) fn fit(diagonal: Vec<f64>, mut draws: Lanes, mut gradients: Lanes) -> Option<Factor> {
    for ((z, u), sd) in draws.iter_rows_mut().zip(gradients.iter_rows_mut()).zip(&diagonal) {
        z.iter_mut().for_each(|z| *z /= sd);
        u.iter_mut().for_each(|u| *u *= sd);
    }
    let misfit = as_matrix(&draws) + as_matrix(&gradients);
    let rank = MOST_DIRECTIONS.min(diagonal.len()).min(draws.chains() / 4);
    let mut basis = misfit.rows(0, rank).transpose().qr().q();
    for _ in 0..SUBSPACE_ITERATIONS {
        basis = misfit.tr_mul(&(&misfit * basis)).qr().q();
    }
    let project = |lanes: &Lanes| {
        let mut projected = Lanes::zeros(rank, lanes.chains());
        projected.as_mut_slice().copy_from_slice((as_matrix(lanes) * &basis).as_slice());
        projected
    };
    let (draws, gradients) = rayon::join(|| project(&draws), || project(&gradients));
    let root = geometric_root(&draws, &gradients)?;
    let within = eigen(&root * root.transpose())?;
    let directions: DMatrix<f64> = basis * within.eigenvectors;
    let size = |variance: f64| variance.max(1.0 / variance).sqrt();
    // The directions that were not looked at may be nearly as bad as the mildest that was.
    let mildest =
        within.eigenvalues.iter().map(|&variance| size(variance)).fold(f64::MAX, f64::min);
    let least = LEAST_STRETCH * if rank < diagonal.len() { mildest } else { 1.0 };
    let stretches = directions.column_iter().zip(within.eigenvalues.iter()).filter_map(
        |(direction, &variance)| {
            let direction = direction.iter().copied().collect();
            (variance.is_normal() && size(variance) > least)
                .then(|| Stretch { direction, factor: variance.sqrt() })
        },
    );
    Some(Factor::LowRank { diagonal, stretches: stretches.collect() })
}

/// The largest factor by which a length differs, along the directions that either metric stretches.
pub(super) fn change(old: &Factor, new: &Factor) -> f64 {
    let directions = old.stretches().iter().chain(new.stretches()).map(|each| &each.direction);
    let mut lanes = Lanes::from_points(&Vec::from_iter(directions));
    if lanes.chains() == 0 {
        return 1.0;
    }
    new.multiply(&mut lanes);
    old.solve(&mut lanes);
    let lengths = (0..lanes.chains()).map(|lane| lanes.lane(lane).fold(0.0, libm::hypot));
    lengths.map(|length| length.max(1.0 / length)).fold(1.0, f64::max)
}
