//! Points that climb the density side by side, for the scouts.

use manychain_kernel::{Lanes, Operator, Purpose, StreamState, Streams};

use super::PILOTS;
use crate::start::draw_discrete;
use crate::{DiscreteSweep, Gaussian, Init, Target, TargetError};

/// They start at these multiples of the fit's spread, in turn.
const SPREADS: [f64; 4] = [8.0, 32.0, 128.0, 512.0];
const ASCENT_STEPS: usize = 40;

pub struct Climbers<'a> {
    target: &'a dyn Target,
    points: Lanes,
    streams: Streams,
}

impl<'a> Climbers<'a> {
    pub fn at(target: &'a dyn Target, points: &[Vec<f64>], seed: u64) -> Self {
        let streams = Streams::new(&StreamState::seeded(seed, Purpose::Scouts, 0..points.len()));
        Self { target, points: Lanes::from_points(points), streams }
    }

    /// Far around a fit, and anywhere in the discrete coordinates.
    pub fn around(target: &'a dyn Target, fit: &Gaussian, seed: u64) -> Self {
        let mut centre = fit.centre.clone();
        centre.resize(centre.len() + target.discrete().len(), 0.0);
        let Self { mut points, mut streams, .. } = Self::at(target, &vec![centre; PILOTS], seed);
        let mut noise = Lanes::zeros(target.dimension(), PILOTS);
        streams.normal(noise.as_mut_slice());
        let spreads = SPREADS.repeat(PILOTS / SPREADS.len());
        Operator::of(&fit.factor).add_to(&mut points, &spreads, &noise, &mut Lanes::zeros(0, 0));
        let discrete = draw_discrete(target, &Init::Random, &mut streams, PILOTS);
        points.as_mut_slice()[noise.as_slice().len()..].copy_from_slice(discrete.as_slice());
        Self { target, points, streams }
    }

    /// A steepest ascent in the fit's metric, with a step that doubles on success and is quartered
    /// on failure. Without a gradient they stay.
    pub fn ascend(&mut self, fit: &Gaussian) -> Result<(), TargetError> {
        let Self { target, points, .. } = self;
        if !target.has_gradient() {
            return Ok(());
        }
        let (mut values, mut gradient) = ([0.0; PILOTS], Lanes::zeros(target.dimension(), PILOTS));
        target.gradient(points, &mut values, &mut gradient)?;
        let (mut trial_values, mut trial_gradient, mut slope) =
            (values, gradient.clone(), gradient.clone());
        let (factor, transposed) = (Operator::of(&fit.factor), Operator::transposed(&fit.factor));
        let (mut steps, mut spare) = ([0.25; PILOTS], Lanes::zeros(0, 0));
        for _ in 0..ASCENT_STEPS {
            let mut trial = points.clone();
            slope.as_mut_slice().fill(0.0);
            transposed.add_to(&mut slope, &[1.0; PILOTS], &gradient, &mut spare);
            factor.add_to(&mut trial, &steps, &slope, &mut spare);
            target.gradient(&trial, &mut trial_values, &mut trial_gradient)?;
            for (lane, step) in steps.iter_mut().enumerate() {
                let climbed = trial_values[lane] > values[lane];
                *step *= if climbed { 2.0 } else { 0.25 };
                if climbed {
                    values[lane] = trial_values[lane];
                    points.set_lane(lane, &Vec::from_iter(trial.lane(lane)));
                    gradient.set_lane(lane, &Vec::from_iter(trial_gradient.lane(lane)));
                }
            }
        }
        Ok(())
    }

    /// Redraws the discrete coordinates. Returns minus the log chance of each lane's draws.
    pub fn sweep(&mut self) -> Result<Vec<f64>, TargetError> {
        DiscreteSweep::new(self.target).surprises(self.target, &mut self.points, &mut self.streams)
    }

    /// Each one's point and log density.
    pub fn ends(&self) -> Result<Vec<(Vec<f64>, f64)>, TargetError> {
        let mut values = vec![0.0; self.points.width()];
        self.target.log_density(&self.points, &mut values)?;
        let points = (0..self.points.chains()).map(|lane| self.points.lane(lane).collect());
        Ok(points.zip(values).collect())
    }
}

/// A target with its discrete coordinates held at these values.
pub struct Held<'a> {
    pub target: &'a dyn Target,
    pub values: Vec<f64>,
}

impl Held<'_> {
    fn whole(&self, points: &Lanes) -> Lanes {
        let mut whole = points.clone();
        whole.reshape(points.rows() + self.values.len(), points.chains());
        let discrete = whole.iter_rows_mut().skip(points.rows());
        discrete.zip(&self.values).for_each(|(row, &value)| row.fill(value));
        whole
    }
}

impl Target for Held<'_> {
    fn dimension(&self) -> usize {
        self.target.dimension()
    }

    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError> {
        self.target.log_density(&self.whole(points), log_density)
    }

    fn has_gradient(&self) -> bool {
        self.target.has_gradient()
    }

    fn gradient(
        &self,
        points: &Lanes,
        log_density: &mut [f64],
        gradient: &mut Lanes,
    ) -> Result<(), TargetError> {
        self.target.gradient(&self.whole(points), log_density, gradient)
    }

    fn wants_one_block(&self) -> bool {
        self.target.wants_one_block()
    }
}
