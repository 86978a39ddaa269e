//! A model's log density, gradient and stored values at given points: how to check a model.

use std::path::Path;

use manychain_kernel::{DrawSeeds, Lanes};
use serde::Serialize;

use crate::config::{Keys, in_file, read_text};
use crate::error::refuse;
use crate::{Model, Result};

/// A model at one unconstrained point. What is not finite is `null` in JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    /// With the Jacobian, and right up to one constant for the model.
    pub log_density: f64,
    /// With respect to the unconstrained coordinates, if the model has one.
    pub gradient: Option<Vec<f64>>,
    /// What a draw at this point would store, by column.
    pub values: Keys,
}

/// Reads a JSON list of points.
pub fn read_points(path: &Path) -> Result<Vec<Vec<f64>>> {
    let expected = "write a list of points, such as [[0.1, 2], [0, -1]]";
    serde_json::from_str(&read_text(path)?)
        .map_err(|error| in_file(path, format!("{error}; {expected}")))
}

/// Zero in each continuous coordinate, and the least value of each discrete one.
pub fn origin(model: &Model) -> Vec<f64> {
    let least = model.target().discrete().iter().map(|range| f64::from(*range.start()));
    std::iter::repeat_n(0.0, model.target().dimension()).chain(least).collect()
}

/// Evaluates the model at each unconstrained point.
pub fn density(model: &Model, points: &[Vec<f64>]) -> Result<Vec<Evaluation>> {
    let (target, mut evaluations) = (model.target(), Vec::new());
    let (dimension, columns) = (target.dimension() + target.discrete().len(), target.columns());
    if let Some(index) = points.iter().position(|point| point.len() != dimension) {
        let found = points[index].len();
        refuse!("point {} has {found} coordinates, but the model has {dimension}", index + 1);
    }
    for (point, number) in points.iter().zip(1..) {
        let mut values = point[target.dimension()..].iter().zip(target.discrete());
        if let Some((value, range)) =
            values.find(|(x, range)| x.fract() != 0.0 || !range.contains(&(**x as i32)))
        {
            let (lower, upper) = (range.start(), range.end());
            refuse!(
                "point {number} has {value} where a whole number from {lower} to {upper} belongs"
            );
        }
    }
    for (step, block) in (0..).zip(points.chunks(32)) {
        let points = Lanes::from_points(block);
        let (mut log_density, mut gradient) =
            (vec![0.0; points.width()], Lanes::zeros(target.dimension(), block.len()));
        match target.has_gradient() {
            true => target.gradient(&points, &mut log_density, &mut gradient)?,
            false => target.log_density(&points, &mut log_density)?,
        }
        let mut values = Lanes::zeros(columns.len(), block.len());
        let keys: Vec<u64> = (0..points.width() as u64).collect();
        target.record(&points, DrawSeeds { keys: &keys, step }, &mut values)?;
        evaluations.extend((0..block.len()).map(|lane| {
            Evaluation {
                log_density: log_density[lane],
                gradient: target.has_gradient().then(|| gradient.lane(lane).collect()),
                values: columns
                    .iter()
                    .zip(values.lane(lane))
                    .map(|(c, x)| (c.name.clone(), x.into()))
                    .collect(),
            }
        }));
    }
    Ok(evaluations)
}
