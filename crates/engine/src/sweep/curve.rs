//! What a sweep's page needs beyond its cells.

use manychain_sampler::{Ensemble, Keep, STATISTICS, Shape};
use serde::{Deserialize, Deserializer, Serialize};

use super::Start;
use super::grid::Series;
use crate::{Model, Result};

const TRACE_STEPS: u64 = 300;

/// One proposal and shape, across its scales.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The proposal's name.
    pub proposal: String,
    /// Its shape.
    pub shape: Shape,
    /// The size of a step of scale 1, in standard deviations of the target.
    #[serde(deserialize_with = "null_as_nan")]
    pub relative_size: f64,
    /// The quantity that is traced: the model's first.
    pub column: String,
    /// At the smallest, the most efficient and the largest scale.
    pub traces: Vec<Trace>,
}

/// The first steps of a cell's first chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The cell's scale.
    pub scale: f64,
    /// The value after each step, up to any that is not finite.
    pub values: Vec<f64>,
}

impl Curve {
    pub(super) fn new(model: &Model, start: &Start, series: &Series, draws: u64) -> Result<Self> {
        let (target, built) = (model.target(), series.tuning.build(model.target())?);
        let column = target.columns().into_iter().next().map(|column| column.name);
        let mut cells =
            Vec::from_iter([0].into_iter().chain(series.leader()).chain([series.cells.len() - 1]));
        cells.dedup();
        cells.retain(|_| column.is_some());
        let trace = |index: usize| {
            let scale = series.cells[index].scale;
            let keep = Keep { thin: 1, steps_before: 0, selection: [0][..].into() };
            let mut chain = Ensemble::new(target, &start.at_scale(scale)[..1])?;
            let proposal = model.proposal().unwrap_or(&built);
            let recorded = chain.sample(proposal, draws.min(TRACE_STEPS), keep)?;
            let values = recorded.columns[STATISTICS.len()].iter().copied();
            Ok(Trace { scale, values: values.take_while(|value| value.is_finite()).collect() })
        };
        Ok(Self {
            proposal: series.name.clone(),
            shape: series.tuning.shape,
            relative_size: start.fit.relative_size(&series.tuning.fit),
            traces: cells.into_iter().map(trace).collect::<Result<_>>()?,
            column: column.unwrap_or_default(),
        })
    }
}

/// JSON holds a number that is not finite as `null`.
pub(super) fn null_as_nan<'de, D: Deserializer<'de>>(
    json: D,
) -> std::result::Result<f64, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or(f64::NAN))
}
