//! A check of a target's gradient against its own log density.
//!
//! A wrong gradient biases nothing, since the accept rule needs only the density. But it makes every
//! trajectory crawl, with no other sign of why.

use manychain_kernel::Lanes;

use crate::{Target, TargetError};

/// Differences over both of these spans must agree, which rules out rounding and kinks.
const SPANS: [f64; 2] = [1e-3, 1e-4];
const AGREEMENT: f64 = 0.01;
const LEAST_ERROR: f64 = 0.1;

/// A warning if the gradient is wrong at some of `points`. Point k tests coordinate k mod d.
pub(crate) fn check(
    target: &dyn Target,
    points: &[Vec<f64>],
) -> Result<Option<String>, TargetError> {
    let (start, dimension) = (Lanes::from_points(points), target.dimension());
    let (mut values, mut gradient) =
        (vec![0.0; start.width()], Lanes::zeros(dimension, points.len()));
    target.gradient(&start, &mut values, &mut gradient)?;
    let mut slopes = [vec![0.0; points.len()], vec![0.0; points.len()]];
    for (slopes, span) in slopes.iter_mut().zip(SPANS) {
        for shift in [span, -span] {
            let mut moved = start.clone();
            (0..points.len()).for_each(|k| moved.row_mut(k % dimension)[k] += shift);
            target.log_density(&moved, &mut values)?;
            slopes
                .iter_mut()
                .zip(&values)
                .for_each(|(slope, value)| *slope += value / (2.0 * shift));
        }
    }
    let finding = |k: usize| {
        let (claimed, found) = (gradient.row(k % dimension)[k], slopes[1][k]);
        let is_sure = (slopes[0][k] - found).abs() < AGREEMENT * found.abs();
        (is_sure && (claimed - found).abs() > LEAST_ERROR * found.abs()).then(|| {
            format!(
                "the gradient is {claimed:.4e} in `{}` where the log density's slope is {found:.4e}, \
                 which makes the chains crawl; correct it, or leave it out",
                target.coordinate_names()[k % dimension]
            )
        })
    };
    Ok((0..points.len()).find_map(finding))
}
