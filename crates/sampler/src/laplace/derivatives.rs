//! The gradient and the Hessian along a basis, by differences taken across lanes.

use manychain_kernel::Lanes;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::{Target, TargetError};

const BLOCK: usize = 32;

/// Differences span this share of a basis vector, which is about one standard deviation long.
const GRADIENT_SPAN: f64 = 1e-3;
const DENSITY_SPAN: f64 = 1e-2;

/// The derivatives of z -> log g(x + Bz) at z = 0.
pub struct Derivatives {
    pub gradient: DVector<f64>,
    /// The negative Hessian.
    pub curvature: DMatrix<f64>,
}

impl Derivatives {
    pub fn is_finite(&self) -> bool {
        self.gradient.iter().chain(self.curvature.iter()).all(|value| value.is_finite())
    }
}

/// Calls `evaluate` on blocks of the points `point(0..count)`, in parallel, and joins the results.
fn in_blocks<T: Send>(
    count: usize,
    point: impl Fn(usize) -> Vec<f64> + Sync,
    evaluate: impl Fn(&Lanes) -> Result<Vec<T>, TargetError> + Sync,
) -> Result<Vec<T>, TargetError> {
    let block = |first: usize| {
        let points: Vec<_> = (first..count.min(first + BLOCK)).map(&point).collect();
        evaluate(&Lanes::from_points(&points))
    };
    let blocks: Vec<_> =
        (0..count).into_par_iter().step_by(BLOCK).map(block).collect::<Result<_, _>>()?;
    Ok(blocks.into_iter().flatten().collect())
}

/// The log density at each of the points `point(0..count)`.
pub fn log_densities(
    target: &dyn Target,
    count: usize,
    point: impl Fn(usize) -> Vec<f64> + Sync,
) -> Result<Vec<f64>, TargetError> {
    in_blocks(count, point, |points| {
        let mut values = vec![0.0; points.width()];
        target.log_density(points, &mut values)?;
        values.truncate(points.chains());
        Ok(values)
    })
}

pub fn differentiate(
    target: &dyn Target,
    point: &DVector<f64>,
    basis: &DMatrix<f64>,
) -> Result<Derivatives, TargetError> {
    if target.has_gradient() {
        from_gradients(target, point, basis)
    } else {
        from_densities(target, point, basis)
    }
}

/// Forward differences of the gradient: d + 1 evaluations.
fn from_gradients(
    target: &dyn Target,
    point: &DVector<f64>,
    basis: &DMatrix<f64>,
) -> Result<Derivatives, TargetError> {
    let dimension = point.len();
    let probe = |index| match index {
        0 => point.data.as_vec().clone(),
        _ => (point + basis.column(index - 1) * GRADIENT_SPAN).data.into(),
    };
    let gradients = in_blocks(dimension + 1, probe, |points| {
        let (mut values, mut gradient) = (vec![0.0; points.width()], points.clone());
        target.gradient(points, &mut values, &mut gradient)?;
        let along = |lane| basis.tr_mul(&DVector::from_iterator(dimension, gradient.lane(lane)));
        Ok((0..points.chains()).map(along).collect())
    })?;
    let slope = |i: usize, j: usize| (gradients[0][i] - gradients[j + 1][i]) / GRADIENT_SPAN;
    let curvature =
        DMatrix::from_fn(dimension, dimension, |i, j| (slope(i, j) + slope(j, i)) / 2.0);
    Ok(Derivatives { gradient: gradients[0].clone(), curvature })
}

/// Central differences of the density along each b_i and each b_i + b_j: d^2 + d + 1 evaluations.
fn from_densities(
    target: &dyn Target,
    point: &DVector<f64>,
    basis: &DMatrix<f64>,
) -> Result<Derivatives, TargetError> {
    let dimension = point.len();
    let pairs: Vec<_> = (0..dimension).flat_map(|i| (0..=i).map(move |j| (i, j))).collect();
    let probe = |index: usize| {
        let Some(&(i, j)) = pairs.get(index / 2) else { return point.data.as_vec().clone() };
        let span = if index.is_multiple_of(2) { DENSITY_SPAN } else { -DENSITY_SPAN };
        let second = if i == j { 0.0 } else { span };
        (point + basis.column(i) * span + basis.column(j) * second).data.into()
    };
    let values = log_densities(target, 2 * pairs.len() + 1, probe)?;
    let centre = values[2 * pairs.len()];
    let sides = |i: usize, j: usize| {
        let at = 2 * (i.max(j) * (i.max(j) + 1) / 2 + i.min(j));
        (values[at] - centre, values[at + 1] - centre)
    };
    let bend = |i, j| -(sides(i, j).0 + sides(i, j).1) / (DENSITY_SPAN * DENSITY_SPAN);
    let entry =
        |i, j| if i == j { bend(i, i) } else { (bend(i, j) - bend(i, i) - bend(j, j)) / 2.0 };
    let slope = |i, _| (sides(i, i).0 - sides(i, i).1) / (2.0 * DENSITY_SPAN);
    Ok(Derivatives {
        gradient: DVector::from_fn(dimension, slope),
        curvature: DMatrix::from_fn(dimension, dimension, entry),
    })
}
