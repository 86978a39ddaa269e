//! A report and its draws.

use std::iter::repeat_n;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int32Array, RecordBatch};
use arrow_buffer::{Buffer, ScalarBuffer};
use bytes::Bytes;
use manychain_engine::{self as engine, DrawSet, Model, Options, Report, Result, Settings};
use manychain_store::{ColumnKind, ColumnSpec, RunFolder};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use rayon::prelude::*;
use serde::Deserialize;

use crate::control::detached;
use crate::frame::Frame;
use crate::request::Request;
use crate::{from_json, refused, to_json};

/// What `manychain.Fit` wraps.
#[pyclass(frozen, module = "manychain._core")]
pub struct Fit {
    /// Shared with the Arrow tables that point into its draws.
    fit: Arc<engine::Fit>,
    /// For the report of a run that has no folder to read them from.
    settings: Option<Settings>,
    /// Only if it has one parameter, whose exact density the report draws.
    model: Option<Model<'static>>,
}

/// One column of draws in memory, which it keeps alive.
struct Held(Arc<engine::Fit>, usize);

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.draws.held_column(self.1).unwrap_or_default())
    }
}

impl From<engine::Fit> for Fit {
    fn from(fit: engine::Fit) -> Self {
        Self { fit: fit.into(), settings: None, model: None }
    }
}

impl Fit {
    pub fn of_run(fit: engine::Fit, model: Model<'static>, settings: Settings) -> Self {
        let model = Some(model).filter(|model| model.target().dimension() == 1);
        Self { fit: fit.into(), settings: Some(settings), model }
    }

    fn arrow_column(&self, index: usize) -> Result<ArrayRef> {
        let values: ScalarBuffer<f64> = match self.fit.draws.held_column(index) {
            Some(held) if !held.is_empty() => {
                Buffer::from(Bytes::from_owner(Held(Arc::clone(&self.fit), index))).into()
            }
            _ => self.fit.draws.read_column(index, 1)?.into(),
        };
        Ok(match self.fit.draws.columns()[index].kind {
            ColumnKind::Float => Arc::new(Float64Array::new(values, None)),
            ColumnKind::Integer => {
                Arc::new(Int32Array::from_iter_values(values.iter().map(|&x| x as i32)))
            }
            ColumnKind::Boolean => {
                Arc::new(values.iter().map(|&x| x != 0.0).collect::<BooleanArray>())
            }
        })
    }
}

#[pymethods]
impl Fit {
    /// Draws in memory. Each column is an array of (draws, chains).
    #[new]
    fn new(
        report: &str,
        columns: &str,
        chain_numbers: Vec<usize>,
        values: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let mut fit = from_arrays(columns, chain_numbers, values)?;
        fit.report = from_json(report)?;
        Ok(fit.into())
    }

    /// Summarises anybody's draws, with the request's options.
    #[staticmethod]
    fn of_columns(
        columns: &str,
        chains: usize,
        values: &Bound<'_, PyAny>,
        request: &Request,
    ) -> PyResult<Self> {
        let mut fit = from_arrays(columns, (1..=chains).collect(), values)?;
        let Options { questions, memory, threads, .. } = &request.0.options;
        let summarize = || engine::summarize_draws(&fit.draws, questions, *memory);
        fit.report = detached(values.py(), *threads, summarize)?;
        Ok(fit.into())
    }

    /// Summarises a run or some files, with the request's options.
    #[staticmethod]
    fn open(py: Python<'_>, paths: Vec<PathBuf>, request: &Request) -> PyResult<Self> {
        summarized(py, &paths, request).map(Self::from)
    }

    /// A run whose shards have been gathered into `folder`. Unless that is the request's `out`, its
    /// draws are read into memory, so that it can be deleted.
    #[staticmethod]
    fn gathered(py: Python<'_>, folder: PathBuf, request: &Request) -> PyResult<Self> {
        let mut fit = match request.0.options.no_summary {
            Some(true) => detached(py, None, || unsummarized(&folder))?,
            _ => summarized(py, &[folder], request)?,
        };
        if request.0.options.out.is_some() {
            return Ok(fit.into());
        }
        let draws = &fit.draws;
        fit.draws = detached(py, None, || {
            let read = |index| Ok(draws.read_column(index, 1)?);
            let values =
                (0..draws.columns().len()).into_par_iter().map(read).collect::<Result<_>>()?;
            Ok(DrawSet::from_columns(draws.columns().into(), draws.chain_numbers().into(), values)?)
        })?;
        fit.report.out = None;
        let options = Options { seed: fit.report.seed, ..request.0.options.clone() };
        Ok(Self { fit: fit.into(), settings: Settings::new(options).ok(), model: None })
    }

    /// A run's kept draws or its saved warm-up, without a summary.
    #[staticmethod]
    fn draws_in(py: Python<'_>, folder: PathBuf, warmup: bool) -> PyResult<Self> {
        let open = || match warmup {
            true => Ok(DrawSet::from_file(&folder.join("warmup"))?),
            false => Ok(RunFolder::open(&folder)?.draw_set()),
        };
        detached(py, None, open).map(|draws| engine::Fit::from(draws).into())
    }

    fn report(&self) -> PyResult<String> {
        to_json(&self.fit.report)
    }

    /// The report, with its summary made anew for the request's questions.
    fn answer(&self, py: Python<'_>, request: &Request) -> PyResult<String> {
        let Options { questions, memory, threads, .. } = &request.0.options;
        to_json(&detached(py, *threads, || self.fit.summarize(questions, *memory))?)
    }

    fn text(&self) -> String {
        manychain_cli::report_text(&self.fit.report)
    }

    /// The HTML report. A run that was not made here, or not summarised, is read from its folder.
    fn page(&self, py: Python<'_>) -> PyResult<String> {
        let Self { fit, settings, model } = self;
        let is_whole = settings.is_some() && !fit.report.parameters.is_empty();
        detached(py, None, || match fit.report.out.as_deref().filter(|_| !is_whole) {
            Some(folder) => manychain_report::page(folder),
            None => manychain_report::fit_page(fit, model.as_ref(), settings.as_ref()),
        })
    }

    fn columns(&self) -> PyResult<String> {
        to_json(&self.fit.draws.columns())
    }

    fn chain_numbers(&self) -> Vec<usize> {
        self.fit.draws.chain_numbers().to_vec()
    }

    fn draws(&self) -> usize {
        self.fit.draws.draws()
    }

    /// Fills an array of (draws, chains) with a column.
    fn read_into(&self, py: Python<'_>, index: usize, out: PyBuffer<f64>) -> PyResult<()> {
        let values = py.detach(|| self.fit.draws.read_column(index, 1)).map_err(refused)?;
        out.copy_from_slice(py, &values)
    }

    /// The table that a run folder holds: all chains' first draws, then their second, and so on.
    fn frame(&self, py: Python<'_>) -> PyResult<Frame> {
        let draws = &self.fit.draws;
        let (numbers, length) = (draws.chain_numbers(), draws.draws());
        let columns: Vec<_> = detached(py, None, || {
            (0..draws.columns().len()).into_par_iter().map(|i| self.arrow_column(i)).collect()
        })?;
        let chains = repeat_n(numbers, length).flatten().map(|&number| number as i32);
        let iterations = (1..=length as i32).flat_map(|draw| repeat_n(draw, numbers.len()));
        let index: [(&str, ArrayRef); 2] = [
            (".chain", Arc::new(Int32Array::from(Vec::from_iter(chains)))),
            (".iteration", Arc::new(Int32Array::from(Vec::from_iter(iterations)))),
        ];
        let names = draws.columns().iter().map(|column| column.name.as_str());
        let columns = index.into_iter().chain(names.zip(columns));
        RecordBatch::try_from_iter(columns).map(Frame).map_err(refused)
    }
}

fn from_arrays(
    columns: &str,
    chain_numbers: Vec<usize>,
    arrays: &Bound<'_, PyAny>,
) -> PyResult<engine::Fit> {
    let read = |array: PyResult<Bound<'_, PyAny>>| PyBuffer::get(&array?)?.to_vec(arrays.py());
    let values = arrays.try_iter()?.map(read).collect::<PyResult<_>>()?;
    let columns: Vec<ColumnSpec> = from_json(columns)?;
    Ok(DrawSet::from_columns(columns, chain_numbers, values).map_err(refused)?.into())
}

fn summarized(py: Python<'_>, paths: &[PathBuf], request: &Request) -> PyResult<engine::Fit> {
    let Options { questions, memory, threads, .. } = &request.0.options;
    detached(py, *threads, || engine::summarize(paths, questions, *memory))
}

/// A sharded run, with what its first shard says of all: their warm-up is the same.
fn unsummarized(folder: &Path) -> Result<engine::Fit> {
    let run = RunFolder::open(folder)?;
    let mut fit = engine::Fit::from(run.draw_set());
    let first = run.shards()[0].metadata.as_ref().and_then(|json| Report::deserialize(json).ok());
    fit.report = Report {
        chains: fit.report.chains,
        shard: None,
        acceptance_rate: None,
        blocks: Vec::new(),
        divergences: None,
        out: Some(folder.to_owned()),
        ..first.unwrap_or_default()
    };
    Ok(fit)
}
