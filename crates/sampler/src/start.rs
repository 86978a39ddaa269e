//! Starting points.

use std::collections::HashMap;
use std::ops::Range;

use manychain_kernel::{Lanes, Purpose, StreamState, Streams};
use nalgebra::DMatrix;

use crate::laplace::{find_modes, log_densities};
use crate::{Gaussian, Guess, Init, Plan, ProposalKind, SamplerError, Shape, Target};

const TRIES: usize = 200;

/// Random starts are uniform on the first of these ranges. After [`WIDE_TRIES`] failures they take
/// each in turn, which finds supports that are narrow or positive in many coordinates at once.
const RANGES: [(f64, f64); 4] = [(-2.0, 2.0), (-0.5, 0.5), (0.0, 2.0), (0.0, 1.0)];
const WIDE_TRIES: usize = 40;

/// Starts around a mode are this many times as wide as its Laplace approximation.
const OVERDISPERSION: f64 = 2.0;

/// How many dispersed points Newton's method starts from when the target has no guess.
const BLIND_SEARCHES: usize = 8;

/// What is known of a target before any chain moves.
pub(crate) struct Landscape {
    /// The Laplace approximation at each mode found, heaviest first.
    pub modes: Vec<Gaussian>,
    /// Whether the target vouches that there is no other mode.
    pub complete: bool,
}

impl Landscape {
    /// Looks for modes if the target has guesses or the plan needs one.
    pub fn survey(target: &dyn Target, plan: &Plan) -> Result<Self, SamplerError> {
        let centred = plan.kind() == ProposalKind::Laplace && !plan.shape().is_learnt();
        let needed = centred || plan.shape() == Shape::Laplace || plan.init == Init::Mode;
        let unknown = Self { modes: Vec::new(), complete: false };
        let mut guesses = target.mode_guesses();
        let complete = !guesses.is_empty();
        if !complete && needed {
            let init = if plan.init == Init::Mode { &Init::Random } else { &plan.init };
            let basis = DMatrix::identity(target.dimension(), target.dimension());
            let mut points = unknown.starts(target, init, plan.seed, 0..BLIND_SEARCHES)?;
            points.dedup();
            guesses.extend(points.into_iter().map(|point| Guess { point, basis: basis.clone() }));
        }
        match find_modes(target, &guesses) {
            Ok(modes) => Ok(Self { modes: modes.into_iter().map(|m| m.fit).collect(), complete }),
            Err(SamplerError::NoMode(_)) if !needed => Ok(unknown),
            Err(error) => Err(error),
        }
    }

    /// The only mode, if there is known to be just one.
    pub fn sole_mode(&self) -> Option<&Gaussian> {
        self.modes.first().filter(|_| self.complete && self.modes.len() == 1)
    }

    /// A point of finite density for each chain of a range. It depends on that chain's number alone.
    pub fn starts(
        &self,
        target: &dyn Target,
        init: &Init,
        seed: u64,
        chains: Range<usize>,
    ) -> Result<Vec<Vec<f64>>, SamplerError> {
        let assignments = assignments(target, init)?;
        let fixed = is_one_point(target, init);
        let mut streams = Streams::new(&StreamState::seeded(seed, Purpose::Starts, chains.clone()));
        let mut points = vec![Vec::new(); chains.len()];
        let mut pending: Vec<usize> = (0..chains.len()).collect();
        for attempt in 0..TRIES {
            let range = RANGES[attempt.saturating_sub(WIDE_TRIES) % RANGES.len()];
            let layers = self.draw(target.dimension(), init, range, &mut streams, chains.len());
            let discrete = draw_discrete(target, init, &mut streams, chains.len());
            for &lane in &pending {
                points[lane] = layers[(chains.start + lane) % layers.len()].lane(lane).collect();
                points[lane].extend(discrete.lane(lane));
                if !assignments.is_empty() {
                    let assigned = target.assign(&mut points[lane], &assignments);
                    assigned.map_err(|reason| SamplerError::BadInit(reason.to_string()))?;
                }
            }
            let values = log_densities(target, pending.len(), |i| points[pending[i]].clone())?;
            if fixed && !values[0].is_finite() {
                return Err(SamplerError::BadStart(values[0]));
            }
            let failed = pending.iter().zip(values).filter(|(_, value)| !value.is_finite());
            pending = failed.map(|(&lane, _)| lane).collect();
            if pending.is_empty() {
                return Ok(points);
            }
        }
        Err(SamplerError::NoFiniteStart { tries: TRIES })
    }

    /// Candidate starts for every lane: one set for each mode that the chains take in turn.
    fn draw(
        &self,
        dimension: usize,
        init: &Init,
        (low, high): (f64, f64),
        streams: &mut Streams,
        lanes: usize,
    ) -> Vec<Lanes> {
        let mut noise = Lanes::zeros(dimension, lanes);
        let around = |mode: &Gaussian, mut noise: Lanes| {
            mode.place(OVERDISPERSION, &mut noise);
            noise
        };
        match init {
            Init::Zero => vec![noise],
            Init::Mode => vec![around(&self.modes[0], noise)],
            Init::Auto | Init::Values(_) if self.complete => {
                streams.normal(noise.as_mut_slice());
                self.modes.iter().map(|mode| around(mode, noise.clone())).collect()
            }
            _ => {
                streams.uniform(noise.as_mut_slice());
                noise.as_mut_slice().iter_mut().for_each(|u| *u = (high - low) * *u + low);
                vec![noise]
            }
        }
    }
}

/// Uniform over each discrete coordinate's range, or as near zero as it allows.
pub(crate) fn draw_discrete(
    target: &dyn Target,
    init: &Init,
    streams: &mut Streams,
    lanes: usize,
) -> Lanes {
    let mut values = Lanes::zeros(target.discrete().len(), lanes);
    streams.uniform(values.as_mut_slice());
    for (row, range) in values.iter_rows_mut().zip(target.discrete()) {
        let (lower, upper) = (f64::from(*range.start()), f64::from(*range.end()));
        for value in row {
            let drawn = lower + (*value * (upper - lower + 1.0)).floor();
            *value = if *init == Init::Zero { 0.0 } else { drawn }.clamp(lower, upper);
        }
    }
    values
}

/// Whether every chain starts at the same point.
pub(crate) fn is_one_point(target: &dyn Target, init: &Init) -> bool {
    match init {
        Init::Zero | Init::Mode => true,
        Init::Values(values) => values.len() >= target.dimension() + target.discrete().len(),
        Init::Auto | Init::Random => false,
    }
}

/// The column and the value of each parameter that `init` sets. A constant element of a parameter,
/// such as the diagonal of a correlation matrix, counts as derived but may still be given.
fn assignments(target: &dyn Target, init: &Init) -> Result<Vec<(usize, f64)>, SamplerError> {
    let Init::Values(values) = init else { return Ok(Vec::new()) };
    let columns: HashMap<_, _> = target.columns().into_iter().map(|c| c.name).zip(0..).collect();
    let find = |(name, value): &(String, f64)| match columns.get(name) {
        Some(&column) => Ok((column, *value)),
        None if columns.keys().any(|known| known.split('[').next() == Some(name)) => {
            Err(SamplerError::BadInit(format!(
                "`{name}` has several elements; set each, as in `{name}[1]=0`, or list them in a JSON file"
            )))
        }
        None => Err(SamplerError::BadInit(format!("the model has no parameter `{name}`"))),
    };
    values.iter().map(find).collect()
}
