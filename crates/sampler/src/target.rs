//! The density to sample.

use std::ops::RangeInclusive;

use manychain_kernel::{DrawSeeds, Lanes, Streams};
use nalgebra::DMatrix;

use crate::Gaussian;

/// A failure that stops the run. A point outside the support is not one: its log density is -inf.
pub type TargetError = Box<dyn std::error::Error + Send + Sync>;

/// A density known up to a constant, evaluated for a block of chains at once.
///
/// A lane's results must depend on that lane alone. Only [`dimension`](Self::dimension) and
/// [`log_density`](Self::log_density) are required.
pub trait Target: Sync {
    /// The number of continuous coordinates, with which a chain's point begins.
    fn dimension(&self) -> usize;

    /// The range of each coordinate that takes whole values. These follow the continuous ones.
    fn discrete(&self) -> &[RangeInclusive<i32>] {
        &[]
    }

    /// Writes each lane's log density. NaN and -inf both mean "outside the support".
    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError>;

    /// Whether [`gradient`](Self::gradient) is implemented.
    fn has_gradient(&self) -> bool {
        false
    }

    /// Writes each lane's log density, and its gradient in the continuous coordinates.
    fn gradient(
        &self,
        _points: &Lanes,
        _log_density: &mut [f64],
        _gradient: &mut Lanes,
    ) -> Result<(), TargetError> {
        Err("this target has no gradient".into())
    }

    /// The discrete coordinates, as rows of a point, in groups whose members are independent given
    /// all else. A sweep moves a whole group at once. By default each is alone.
    fn independent_groups(&self) -> Vec<Vec<usize>> {
        (0..self.discrete().len()).map(|index| vec![self.dimension() + index]).collect()
    }

    /// Writes a row for each member of one of the [groups](Self::independent_groups): the log
    /// density, less any terms that do not depend on that member, and with none that depend on
    /// another.
    fn conditional_log_densities(
        &self,
        _group: usize,
        points: &Lanes,
        rows: &mut Lanes,
    ) -> Result<(), TargetError> {
        self.log_density(points, rows.row_mut(0))
    }

    /// The prior, or the reason why candidates cannot be drawn from it.
    fn prior(&self) -> Result<Box<dyn Prior + '_>, TargetError> {
        Err("this target does not tell its prior from its likelihood".into())
    }

    /// What is stored for each draw. By default the coordinates, as `x`, or `x[1]`, `x[2]`, ...
    fn columns(&self) -> Vec<Column> {
        let size = self.dimension() + self.discrete().len();
        let column = |index: usize| Column {
            name: if size == 1 { "x".into() } else { format!("x[{}]", index + 1) },
            integer: index >= self.dimension(),
            derived: false,
        };
        (0..size).map(column).collect()
    }

    /// What to call each coordinate, in messages and in blocks. By default, the column in its place.
    fn coordinate_names(&self) -> Vec<String> {
        let mut names = self.columns().into_iter().map(|column| column.name);
        let name = |index| names.next().unwrap_or_else(|| format!("coordinate {}", index + 1));
        (0..self.dimension() + self.discrete().len()).map(name).collect()
    }

    /// Writes one row for each of [`columns`](Self::columns). Called for kept draws only.
    fn record(
        &self,
        points: &Lanes,
        _seeds: DrawSeeds<'_>,
        values: &mut Lanes,
    ) -> Result<(), TargetError> {
        values.clone_from(points);
        Ok(())
    }

    /// Changes `point` so that [`record`](Self::record) gives each value in its column.
    fn assign(&self, point: &mut [f64], values: &[(usize, f64)]) -> Result<(), TargetError> {
        for &(column, value) in values {
            *point.get_mut(column).ok_or("only coordinates can be set")? = value;
        }
        Ok(())
    }

    /// Points from which Newton's method reaches every mode that matters: one, if the density is
    /// log-concave. With none, nothing is known, and chains start dispersed.
    fn mode_guesses(&self) -> Vec<Guess> {
        Vec::new()
    }

    /// Roughly how many arithmetic operations one chain's log density takes, or 0 if unknown.
    fn operations(&self) -> u64 {
        0
    }

    /// Whether a call costs so much, whatever its width, that all chains should share one block.
    fn wants_one_block(&self) -> bool {
        false
    }

    /// Whether a call shares its own work among the cores, so that blocks need not narrow to fill them.
    fn shares_cores(&self) -> bool {
        false
    }

    /// What the user should hear about this model, given its Laplace approximation.
    fn cautions(&self, _laplace: &Gaussian) -> Vec<String> {
        Vec::new()
    }
}

/// A distribution of whole points from which candidates can be drawn.
pub trait Prior: Send + Sync {
    /// Overwrites every row of `points`. A lane whose draw fails or falls outside the support gets
    /// NaN, and is rejected. Every block must make the same calls on its streams.
    fn draw(&self, streams: &mut Streams, points: &mut Lanes) -> Result<(), TargetError>;

    /// Writes two rows. The first is the true log density of [`draw`](Self::draw), up to a constant,
    /// on the scale on which the parameters are declared. The second is the log Jacobian that takes
    /// it to the scale of the coordinates.
    fn log_density(&self, points: &Lanes, rows: &mut Lanes) -> Result<(), TargetError>;
}

/// A stored quantity.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// As Stan or R would name it.
    pub name: String,
    /// Stored as `int32`, not `float64`.
    pub integer: bool,
    /// A function of the parameters, so that it may be constant or NaN without failing the run.
    pub derived: bool,
}

impl Column {
    /// A real parameter.
    pub fn parameter(name: impl Into<String>) -> Self {
        Self { name: name.into(), integer: false, derived: false }
    }
}

/// Where to begin looking for a mode.
#[derive(Clone, Debug)]
pub struct Guess {
    /// A point of finite density.
    pub point: Vec<f64>,
    /// A square matrix B with BB' roughly the posterior covariance. Derivatives are taken along
    /// its columns, which is what keeps a badly scaled model accurate.
    pub basis: DMatrix<f64>,
}

/// A target from a closure that gives the log density of one chain's point.
pub struct Density<F> {
    dimension: usize,
    log_density: F,
}

impl<F: Fn(&[f64]) -> f64 + Sync> Density<F> {
    /// A target of `dimension` coordinates.
    pub fn new(dimension: usize, log_density: F) -> Self {
        Self { dimension, log_density }
    }
}

impl<F: Fn(&[f64]) -> f64 + Sync> Target for Density<F> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError> {
        let log_density = &mut log_density[..points.chains()];
        if self.dimension == 1 {
            // A row is already a list of points, and the compiler can vectorise this loop.
            for (out, x) in log_density.iter_mut().zip(points.row(0)) {
                *out = (self.log_density)(std::slice::from_ref(x));
            }
        } else {
            let mut point = Vec::with_capacity(self.dimension);
            for (lane, out) in log_density.iter_mut().enumerate() {
                point.clear();
                point.extend(points.lane(lane));
                *out = (self.log_density)(&point);
            }
        }
        Ok(())
    }
}
