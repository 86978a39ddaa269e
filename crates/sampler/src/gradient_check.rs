//! A check of a target's gradient against its own log density.
//!
//! A wrong gradient biases nothing, since the accept rule needs only the density. But it makes every
//! trajectory crawl, with no other sign of why.

use manychain_kernel::Lanes;

use crate::{Target, TargetError};

/// The slopes to all of these neighbours must agree, which rules out rounding and kinks.
const SHIFTS: [f64; 4] = [1e-4, -1e-4, 1e-3, -1e-3];
const AGREEMENT: f64 = 0.02;
const LEAST_ERROR: f64 = 0.1;

/// Of more coordinates, only so many are tested, evenly spaced.
const MOST_COORDINATES: usize = 1024;

/// A warning if the gradient is wrong at some of `points`, which take the coordinates in turn.
pub(crate) fn check(
    target: &dyn Target,
    points: &[Vec<f64>],
) -> Result<Option<String>, TargetError> {
    let (start, dimension) = (Lanes::from_points(points), target.dimension());
    let (mut here, mut gradient) =
        (vec![0.0; start.width()], Lanes::zeros(dimension, points.len()));
    target.gradient(&start, &mut here, &mut gradient)?;
    let tested = dimension.min(MOST_COORDINATES);
    for first in (0..tested).step_by(points.len()) {
        let coordinate = |lane: usize| (first + lane) % tested * dimension / tested;
        let mut neighbours = SHIFTS.map(|_| here.clone());
        for (values, shift) in neighbours.iter_mut().zip(SHIFTS) {
            let mut moved = start.clone();
            (0..points.len()).for_each(|lane| moved.row_mut(coordinate(lane))[lane] += shift);
            target.log_density(&moved, values)?;
        }
        for (lane, here) in here.iter().enumerate().take(points.len()) {
            let slopes = [0, 1, 2, 3].map(|at| (neighbours[at][lane] - here) / SHIFTS[at]);
            let (claimed, found) = (gradient.row(coordinate(lane))[lane], slopes[0]);
            let is_sure =
                slopes.iter().all(|slope| (slope - found).abs() < AGREEMENT * found.abs());
            if is_sure && (claimed - found).abs() > LEAST_ERROR * found.abs() {
                return Ok(Some(format!(
                    "the gradient is {claimed:.2e} in `{}` where the log density's slope is \
                     {found:.2e}, which makes the chains crawl; correct it, or leave it out",
                    target.coordinate_names()[coordinate(lane)]
                )));
            }
        }
    }
    Ok(None)
}
