//! The exact distribution of a model's only parameter, on the scale on which it is stored.
//!
//! The mass is integrated over the unconstrained coordinate, where the density has its Jacobian.
//! Each cell then carries its mass to the stored values of its ends, so no derivative is needed.

use manychain_engine::Model;
use manychain_kernel::{DrawSeeds, Lanes};

use super::column::Reader;
use crate::chart::extent;
use crate::number::{down_to, exponent};

/// Nodes lie at centre + spread sinh(t), for t in steps of `REACH / SIDE` up to `REACH` either way.
/// They are dense near the draws, and reach a million spreads beyond them.
const SIDE: i32 = 8000;
const REACH: f64 = 14.5;

const MOST_STATES: usize = 1 << 20;
const NEGLIGIBLE: f64 = 1e-12;
const BLOCK: usize = 32;

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Exact {
    /// The parameter's place among the stored columns.
    pub column: usize,
    pub is_discrete: bool,
    /// Ascending values, each with the probability of that value or less.
    distribution: Vec<(f64, f64)>,
}

impl Exact {
    /// `None` unless the model has one parameter, and the draws have it.
    pub fn of(model: &Model, reader: &Reader) -> Result<Option<Self>, String> {
        Self::compute(model, reader).map_err(|error| error.to_string())
    }

    fn compute(model: &Model, reader: &Reader) -> Result<Option<Self>, Failure> {
        let (target, columns) = (model.target(), model.target().columns());
        // Two columns may share a coordinate, as those of a simplex do.
        let own = columns.iter().position(|column| !column.derived).unwrap_or(0);
        let stored = columns.get(own).and_then(|column| reader.find(&column.name));
        let is_alone = target.dimension() + target.discrete().len() == 1;
        let Some(column) = stored.filter(|_| is_alone && reader.draws.draws() > 0) else {
            return Ok(None);
        };
        let states = target.discrete().first().cloned();
        let nodes = match states.clone() {
            Some(states) if states.size_hint().0 > MOST_STATES => return Ok(None),
            Some(states) => states.map(f64::from).collect(),
            None => nodes_around_draws(model, own, reader, column)?,
        };

        let logs = over_blocks(&nodes, |points| {
            let mut logs = vec![0.0; points.width()];
            target.log_density(points, &mut logs).map(|()| logs)
        })?;
        let peak = extent(logs.iter().copied()).1;
        let height = |k: usize| if logs[k].is_finite() { libm::exp(logs[k] - peak) } else { 0.0 };
        // The mass at each state, or between each node and the one before, by the trapezoid rule.
        let mass = |k: usize| match (&states, k) {
            (Some(_), _) => height(k),
            (None, 0) => 0.0,
            (None, _) => (height(k - 1) + height(k)) / 2.0 * (nodes[k] - nodes[k - 1]),
        };
        let total: f64 = (0..nodes.len()).map(mass).sum();
        let last = nodes.len() - 1;
        if !total.is_normal() || (states.is_none() && mass(1) + mass(last) > 1e-6 * total) {
            return Err("its integral does not converge, so the posterior may be improper".into());
        }

        // Far out, a program's other quantities may fail to evaluate.
        let matters = |k: usize| mass(k) > NEGLIGIBLE * total;
        let opens_cell = |k: usize| states.is_none() && k < last && matters(k + 1);
        let kept: Vec<_> = (0..=last).filter(|&k| matters(k) || opens_cell(k)).collect();
        let values = over_blocks(&Vec::from_iter(kept.iter().map(|&k| nodes[k])), |points| {
            let mut values = Lanes::zeros(columns.len(), points.chains());
            let keys = Vec::from_iter(0..points.width() as u64);
            target.record(points, DrawSeeds { keys: &keys, step: 0 }, &mut values)?;
            Ok(values.row(own).to_vec())
        })?;
        let mut distribution: Vec<_> =
            values.into_iter().zip(kept.into_iter().map(|k| mass(k) / total)).collect();
        let is_discrete = states.is_some();
        if is_discrete {
            distribution.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        (1..distribution.len()).for_each(|k| distribution[k].1 += distribution[k - 1].1);
        // An upper bound alone maps the coordinate downwards.
        if distribution[0].0 > distribution[distribution.len() - 1].0 {
            distribution = distribution.into_iter().rev().map(|(x, p)| (x, 1.0 - p)).collect();
        }
        match distribution.is_sorted_by(|a, b| a.0 <= b.0) {
            true => Ok(Some(Self { column, is_discrete, distribution })),
            false => Err("the stored value does not rise or fall with the coordinate".into()),
        }
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.distribution.iter().map(|node| node.0)
    }

    /// The probability of this value or less.
    pub fn below(&self, value: f64) -> f64 {
        let next = self.distribution.partition_point(|node| node.0 <= value);
        let Some((x, p)) = next.checked_sub(1).map(|k| self.distribution[k]) else { return 0.0 };
        match self.distribution.get(next).filter(|_| !self.is_discrete) {
            Some((next_x, next_p)) => p + (next_p - p) * (value - x) / (next_x - x),
            None => p,
        }
    }

    pub fn quantile(&self, probability: f64) -> f64 {
        let next = self.distribution.partition_point(|node| node.1 < probability);
        let (x, p) = self.distribution[next.min(self.distribution.len() - 1)];
        match next.checked_sub(1).map(|k| self.distribution[k]).filter(|_| !self.is_discrete) {
            Some((last_x, last_p)) if p > last_p => {
                last_x + (x - last_x) * (probability - last_p) / (p - last_p)
            }
            _ => x,
        }
    }

    pub fn describe(&self) -> String {
        let quantiles = [0.025, 0.5, 0.975].map(|probability| self.quantile(probability));
        let last = exponent(quantiles[2] - quantiles[0]) - 2;
        let show = |value: f64| {
            if self.is_discrete && value.fract() == 0.0 {
                down_to(value, 0)
            } else {
                down_to(value, last)
            }
        };
        let [low, median, high] = quantiles.map(show);
        let subject = match self.is_discrete {
            true => "The orange dots on the histogram are the exact probabilities",
            false => "The orange curve on the histogram is the exact density, by quadrature",
        };
        format!("{subject}: median {median}, 95% interval {low} to {high}.")
    }
}

/// The draws only say where the nodes are dense, so biased ones give the same answer.
fn nodes_around_draws(
    model: &Model,
    own: usize,
    reader: &Reader,
    column: usize,
) -> Result<Vec<f64>, Failure> {
    let draws = reader.read(column)?;
    let coordinate = |probability: f64| {
        let (mut point, value) =
            ([0.0], (!draws.sorted.is_empty()).then(|| draws.quantile(probability))?);
        model.target().assign(&mut point, &[(own, value)]).ok().map(|()| point[0])
    };
    let centre = coordinate(0.5).filter(|centre| centre.is_finite()).unwrap_or(0.0);
    let spread = coordinate(0.25).zip(coordinate(0.75)).map(|(low, high)| (high - low).abs());
    let spread = spread.filter(|spread| spread.is_normal()).unwrap_or(1.0);
    let node = |k: i32| centre + spread * libm::sinh(REACH * f64::from(k) / f64::from(SIDE));
    Ok((-SIDE..=SIDE).map(node).collect())
}

/// One result for each coordinate, from a function that gives one for each lane.
fn over_blocks(
    coordinates: &[f64],
    evaluate: impl Fn(&Lanes) -> Result<Vec<f64>, Failure>,
) -> Result<Vec<f64>, Failure> {
    let mut results = Vec::with_capacity(coordinates.len());
    for block in coordinates.chunks(BLOCK) {
        let points = Lanes::from_points(&Vec::from_iter(block.chunks(1)));
        results.extend_from_slice(&evaluate(&points)?[..block.len()]);
    }
    Ok(results)
}
