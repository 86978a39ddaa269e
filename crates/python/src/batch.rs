//! A batch, run here or handed out job by job.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use manychain_engine::{self as engine, Handout, OpenBatch};
use pyo3::prelude::*;

use crate::control::{Control, detached};
use crate::request::Request;
use crate::{from_json, refused, to_json};

/// It holds its folder's lock until it has run, finished or been closed.
#[pyclass(module = "manychain._core")]
pub struct Batch(Option<OpenBatch>);

/// A job's outcome as JSON, or its name, folder and packed request.
#[derive(IntoPyObject)]
enum Job {
    Settled(String),
    Pending(String, PathBuf, Vec<u8>),
}

fn closed() -> PyErr {
    refused("the batch has ended")
}

/// The result as JSON and as text.
fn describe(batch: &engine::Batch) -> PyResult<(String, String)> {
    Ok((to_json(batch)?, manychain_cli::batch_text(batch)))
}

#[pymethods]
impl Batch {
    #[staticmethod]
    fn from_file(py: Python<'_>, file: PathBuf, out: PathBuf) -> PyResult<Self> {
        detached(py, None, || OpenBatch::from_file(&file, &out)).map(Some).map(Self)
    }

    /// `held` has the data that the keys name.
    #[staticmethod]
    fn from_keys(py: Python<'_>, keys: &str, held: &Request, out: PathBuf) -> PyResult<Self> {
        let (keys, inputs) = (from_json(keys)?, held.0.inputs.clone());
        detached(py, None, || OpenBatch::from_keys(keys, inputs, &out)).map(Some).map(Self)
    }

    fn jobs_left(&self) -> usize {
        self.0.as_ref().map_or(0, OpenBatch::jobs_left)
    }

    fn run(
        &mut self,
        py: Python<'_>,
        seconds: Option<f64>,
        threads: Option<u64>,
        control: &Control,
    ) -> PyResult<(String, String)> {
        let batch = self.0.take().ok_or_else(closed)?;
        let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let own_threads = || NonZeroUsize::new(rayon::current_num_threads());
        describe(&detached(py, threads, || batch.run(own_threads(), limit, control))?)
    }

    fn hand_out(&self, py: Python<'_>) -> PyResult<Option<Job>> {
        let batch = self.0.as_ref().ok_or_else(closed)?;
        let convert = |handout| match handout {
            Handout::Settled(outcome) => to_json(&outcome).map(Job::Settled),
            Handout::Pending { job, folder, parcel } => {
                Ok(Job::Pending(job, folder, parcel.to_bytes().map_err(refused)?))
            }
        };
        detached(py, None, || Ok(batch.hand_out()))?.map(convert).transpose()
    }

    fn finish(&mut self, outcomes: Vec<String>) -> PyResult<(String, String)> {
        let outcomes = outcomes.iter().map(|json| from_json(json)).collect::<PyResult<_>>()?;
        describe(&self.0.take().ok_or_else(closed)?.finish(outcomes).map_err(refused)?)
    }

    fn close(&mut self) {
        self.0 = None;
    }
}
