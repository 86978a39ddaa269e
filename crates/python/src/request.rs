//! Keywords and data in memory, to one call of the engine.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use manychain_engine::{
    self as engine, Grid, Keys, Model, Options, Parcel, Result, Resume, Settings,
};
use manychain_table::Table;
use pyo3::prelude::*;

use crate::callbacks::{Callbacks, Functions};
use crate::control::{Control, detached};
use crate::fit::Fit;
use crate::{frame, from_json, parse_flags, refused, to_json};

/// A run's options, and the data that stand in for files.
#[pyclass(module = "manychain._core")]
#[derive(Default)]
pub struct Request(pub Parcel);

impl Request {
    /// Loads the model, and does `work` with it.
    fn with_model<T: Send>(
        &self,
        py: Python<'_>,
        functions: Functions,
        work: impl FnOnce(Model<'static>, Settings) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Parcel { options, inputs } = &self.0;
        let callbacks = Callbacks::new(functions);
        let outcome = detached(py, options.threads, || {
            let settings = Settings::new(options.clone())?;
            work(callbacks.model(&settings, inputs)?, settings)
        });
        callbacks.check(py, outcome)
    }
}

#[pymethods]
impl Request {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Takes the options of a config file or a run.
    fn read(&mut self, path: PathBuf) -> PyResult<()> {
        self.0.options = Options::from_file(&path).map_err(refused)?;
        Ok(())
    }

    /// Overrides the options.
    fn update(&mut self, keys: &str) -> PyResult<()> {
        let overrides = Options::from_keys(&from_json::<Keys>(keys)?).map_err(refused)?;
        self.0.options = self.0.options.overridden_by(&overrides).map_err(refused)?;
        Ok(())
    }

    fn keys(&self) -> PyResult<String> {
        to_json(&self.0.options.to_keys().map_err(refused)?)
    }

    fn hold_table(&mut self, name: PathBuf, table: &Bound<'_, PyAny>) -> PyResult<()> {
        let batches = frame::import(table)?;
        let table = detached(table.py(), None, || Ok(Table::from_batches(batches)?))?;
        self.0.inputs.hold_table(&name, table);
        Ok(())
    }

    fn hold_text(&mut self, name: PathBuf, text: &str) {
        self.0.inputs.hold_text(&name, text);
    }

    /// The run with its seed and all its files, for another machine, and its model's notices.
    /// The model is loaded first, so that its faults are found here.
    fn pack(&self, py: Python<'_>, functions: Functions) -> PyResult<(Vec<u8>, Vec<String>)> {
        let callbacks = Callbacks::new(functions);
        detached(py, None, || {
            let settings = Settings::new(self.0.options.clone())?;
            let options = Options { out: None, ..settings.options().clone() };
            let parcel = Parcel { options, inputs: self.0.inputs.clone() }.self_contained()?;
            let model = callbacks.model(&Settings::new(parcel.options.clone())?, &parcel.inputs)?;
            Ok((parcel.to_bytes()?, model.notices().to_vec()))
        })
    }

    #[staticmethod]
    fn unpack(bytes: &[u8]) -> PyResult<Self> {
        Parcel::from_bytes(bytes).map(Self).map_err(refused)
    }

    fn sample(&self, py: Python<'_>, functions: Functions, control: &Control) -> PyResult<Fit> {
        self.with_model(py, functions, |model, settings| {
            Ok(Fit::of_run(engine::sample(&model, &settings, control)?, model, settings))
        })
    }

    fn resume(
        &mut self,
        py: Python<'_>,
        folder: PathBuf,
        flags: Vec<OsString>,
        functions: Functions,
        control: &Control,
    ) -> PyResult<Fit> {
        let request: Resume = parse_flags(flags)?;
        self.0.options.threads = request.threads;
        let resume = |model, _| engine::resume(&folder, &request, Some(&model), control);
        self.with_model(py, functions, resume).map(Fit::from)
    }

    /// The result as JSON, as text and as a page, and its best cell as JSON.
    fn sweep(
        &mut self,
        py: Python<'_>,
        flags: Vec<OsString>,
        functions: Functions,
        control: &Control,
    ) -> PyResult<[String; 4]> {
        let grid: Grid = parse_flags(flags)?;
        // The grid decides these, whatever a config file says.
        let Options { proposal, shape, scale, .. } = &mut self.0.options;
        (*proposal, *shape, *scale) = (None, None, None);
        let sweep = |model, settings| engine::sweep(&model, &settings, &grid, control);
        let sweep = self.with_model(py, functions, sweep)?;
        let (text, page) =
            (manychain_cli::sweep_text(&sweep), manychain_report::sweep_page(&sweep));
        Ok([to_json(&sweep)?, text, page, to_json(&sweep.winner())?])
    }

    /// By default at one point of zeros.
    fn density(
        &self,
        py: Python<'_>,
        points: Option<Vec<Vec<f64>>>,
        functions: Functions,
    ) -> PyResult<Vec<Evaluation>> {
        let evaluations = self.with_model(py, functions, |model, _| {
            engine::density(&model, &points.unwrap_or_else(|| vec![engine::origin(&model)]))
        })?;
        let convert =
            |at: engine::Evaluation| Ok((at.log_density, at.gradient, to_json(&at.values)?));
        evaluations.into_iter().map(convert).collect()
    }

    /// Runs a batch's job, and returns its outcome as JSON.
    fn run_job(
        &self,
        py: Python<'_>,
        job: String,
        folder: PathBuf,
        seconds: Option<f64>,
        threads: Option<u64>,
    ) -> PyResult<String> {
        let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)).ok());
        to_json(&detached(py, threads, || Ok(engine::run_job(job, &self.0, &folder, limit)))?)
    }
}

/// The log density, the gradient, and the stored values as JSON.
type Evaluation = (f64, Option<Vec<f64>>, String);
