//! A density and a proposal written in Python, each called once a step for a whole block of chains.

use std::sync::{Arc, OnceLock};

use manychain_engine::{Inputs, Model, Result, Settings};
use manychain_kernel::{self as kernel, Lanes};
use manychain_sampler::{Column, Proposal, Step, Target, TargetError};
use pyo3::buffer::PyBuffer;
use pyo3::call::PyCallArgs;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// The functions of `manychain._callbacks.Callbacks`, in the forms that it has given them.
#[derive(FromPyObject)]
pub struct Functions {
    names: Vec<String>,
    log_density: Option<Py<PyAny>>,
    with_gradient: Option<Py<PyAny>>,
    propose: Option<Py<PyAny>>,
    /// The caller's `contextvars.Context`, which holds such things as NumPy's error state.
    context: Py<PyAny>,
}

/// The functions, and the first exception that any has raised.
#[derive(Clone)]
pub struct Callbacks(Arc<(Functions, OnceLock<PyErr>)>);

impl Callbacks {
    pub fn new(functions: Functions) -> Self {
        Self(Arc::new((functions, OnceLock::new())))
    }

    fn functions(&self) -> &Functions {
        &self.0.0
    }

    /// The model of these functions, with what they leave out taken from the settings.
    pub fn model(&self, settings: &Settings, inputs: &Inputs) -> Result<Model<'static>> {
        let model = match self.functions().log_density {
            Some(_) => Model::new(self.clone()),
            None => Model::load_from(settings, inputs)?,
        };
        Ok(match self.functions().propose {
            // So that the run cannot be resumed without it.
            Some(_) => model.with_proposal(self.clone()).with_version("own proposal"),
            None => model,
        })
    }

    /// The engine may reword a failure or carry on past it, but the user must get their exception.
    pub fn check<T>(&self, py: Python<'_>, outcome: PyResult<T>) -> PyResult<T> {
        self.0.1.get().map_or(outcome, |error| Err(error.clone_ref(py)))
    }

    fn attach(&self, work: impl FnOnce(Python<'_>) -> PyResult<()>) -> Outcome {
        if self.0.1.get().is_none()
            && let Err(error) = Python::attach(work)
        {
            drop(self.0.1.set(error));
        }
        self.0.1.get().map_or(Ok(()), |_| Err("a Python function raised an exception".into()))
    }

    /// `arguments` begin with the function. A context can be entered by one thread only.
    fn call<'py>(
        &self,
        py: Python<'py>,
        arguments: impl PyCallArgs<'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let context = self.functions().context.bind(py).call_method0(intern!(py, "copy"))?;
        context.call_method1(intern!(py, "run"), arguments)
    }
}

type Outcome = std::result::Result<(), TargetError>;

impl Target for Callbacks {
    fn dimension(&self) -> usize {
        self.functions().names.len()
    }

    fn columns(&self) -> Vec<Column> {
        self.functions().names.iter().map(Column::parameter).collect()
    }

    fn wants_one_block(&self) -> bool {
        true
    }

    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Outcome {
        self.attach(|py| {
            let values = self.call(py, (&self.functions().log_density, to_array(py, points)?))?;
            read_row(&values, "the log density", &mut log_density[..points.chains()])
        })
    }

    fn has_gradient(&self) -> bool {
        self.functions().with_gradient.is_some()
    }

    fn gradient(&self, points: &Lanes, log_density: &mut [f64], gradient: &mut Lanes) -> Outcome {
        self.attach(|py| {
            let both = self.call(py, (&self.functions().with_gradient, to_array(py, points)?))?;
            let (values, slopes) = both.extract()?;
            read_row(&values, "the log density", &mut log_density[..points.chains()])?;
            read_lanes(&slopes, "the gradient", gradient)
        })
    }
}

impl Proposal for Callbacks {
    fn propose(&self, step: Step<'_>) -> Outcome {
        self.attach(|py| {
            let chains = step.current.chains();
            let streams = Bound::new(py, Streams { streams: step.streams.clone(), chains })?;
            let points = to_array(py, step.current)?;
            let both =
                self.call(py, (&self.functions().propose, points, step.scale[0], &streams))?;
            step.streams.clone_from(&streams.borrow().streams);
            let (candidates, log_hastings) = both.extract()?;
            read_lanes(&candidates, "the proposal's candidates", step.candidate)?;
            read_row(&log_hastings, "the log Hastings term", &mut step.log_hastings[..chains])
        })
    }
}

/// The random streams of a block of chains. Each method returns an array of (chains, count).
#[pyclass(module = "manychain._core")]
pub struct Streams {
    streams: kernel::Streams,
    #[pyo3(get)]
    chains: usize,
}

impl Streams {
    fn draw<'py>(
        &mut self,
        py: Python<'py>,
        count: usize,
        fill: impl FnOnce(&mut kernel::Streams, &mut [f64]),
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut variates = Lanes::zeros(count, self.chains);
        fill(&mut self.streams, variates.as_mut_slice());
        to_array(py, &variates)
    }
}

#[pymethods]
impl Streams {
    fn uniform<'py>(&mut self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyAny>> {
        self.draw(py, count, kernel::Streams::uniform)
    }

    fn normal<'py>(&mut self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyAny>> {
        self.draw(py, count, kernel::Streams::normal)
    }

    fn gamma<'py>(
        &mut self,
        py: Python<'py>,
        shape: f64,
        count: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.draw(py, count, |streams, rows| streams.gamma(shape, rows))
    }
}

/// A new array of (chains, rows), which its receiver may keep or change. It is in Fortran order,
/// as lanes are, so that NumPy's inner loops run over the chains.
fn to_array<'py>(py: Python<'py>, lanes: &Lanes) -> PyResult<Bound<'py, PyAny>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let (chains, rows) = (lanes.chains(), lanes.rows());
    let empty = EMPTY.import(py, "numpy", "empty")?;
    let array = empty.call1(((chains, rows), py.None(), intern!(py, "F")))?;
    let buffer = PyBuffer::get(&array)?;
    if lanes.width() == chains {
        buffer.copy_from_fortran_slice(py, lanes.as_slice())?;
    } else {
        let unpadded: Vec<_> = lanes.iter_rows().map(|row| &row[..chains]).collect();
        buffer.copy_from_fortran_slice(py, &unpadded.concat())?;
    }
    Ok(array)
}

/// The numbers that a function returned. Python converts, or words the error for, anything but a
/// plain array of doubles of the right shape.
fn buffer_of(value: &Bound<'_, PyAny>, what: &str, shape: &[usize]) -> PyResult<PyBuffer<f64>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static CONVERT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = value.py();
    if value.is_exact_instance(NDARRAY.import(py, "numpy", "ndarray")?)
        && let Ok(buffer) = PyBuffer::get(value)
        && buffer.shape() == shape
 // PyO3 lets the other byte order through.
 && buffer.format() == c"d"
    {
        return Ok(buffer);
    }
    let convert = CONVERT.import(py, "manychain._callbacks", "as_returned")?;
    PyBuffer::get(&convert.call1((value, what, shape))?)
}

fn read_row(value: &Bound<'_, PyAny>, what: &str, row: &mut [f64]) -> PyResult<()> {
    buffer_of(value, what, &[row.len()])?.copy_to_slice(value.py(), row)
}

fn read_lanes(value: &Bound<'_, PyAny>, what: &str, lanes: &mut Lanes) -> PyResult<()> {
    let chains = lanes.chains();
    let values = buffer_of(value, what, &[chains, lanes.rows()])?.to_fortran_vec(value.py())?;
    for (row, values) in lanes.iter_rows_mut().zip(values.chunks_exact(chains)) {
        row[..chains].copy_from_slice(values);
    }
    Ok(())
}
