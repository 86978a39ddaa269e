//! Tables in and out, through Arrow's C stream interface.

use std::ffi::CStr;
use std::sync::Arc;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int64Array, RecordBatch,
    RecordBatchIterator, StringArray, UInt32Array,
};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::refused;

const STREAM: &CStr = c"arrow_array_stream";

/// The batches of anything that has `__arrow_c_stream__`. They stay in their owner's memory.
pub fn import(frame: &Bound<'_, PyAny>) -> PyResult<RecordBatchStreamReader> {
    let capsule = frame.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(STREAM))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: by Arrow's PyCapsule protocol, a capsule of this name points to an
    // `ArrowArrayStream`, and `capsule` keeps it alive. `from_raw` moves the stream out and leaves
    // a released one, which the capsule's destructor skips.
    #[allow(unsafe_code)]
    let batches = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) };
    batches.map_err(|error| refused(format!("cannot read the data frame: {error}")))
}

/// Named columns that any Arrow library can take without a copy.
#[pyclass(frozen, module = "manychain._core")]
pub struct Frame(pub RecordBatch);

/// A column as Python gives it, with `None` or NaN for a missing value.
#[derive(FromPyObject)]
enum Cells {
    Doubles(PyBuffer<f64>),
    Booleans(Vec<Option<bool>>),
    Integers(Vec<Option<i64>>),
    Numbers(Vec<Option<f64>>),
    Texts(Vec<Option<String>>),
    Categories(Vec<Option<u32>>, Vec<String>),
}

impl Cells {
    fn into_array(self, py: Python<'_>) -> PyResult<ArrayRef> {
        Ok(match self {
            Self::Doubles(buffer) => {
                let cells = buffer.to_vec(py)?.into_iter().map(|x| (!x.is_nan()).then_some(x));
                Arc::new(Float64Array::from_iter(cells))
            }
            Self::Booleans(cells) => Arc::new(BooleanArray::from(cells)),
            Self::Integers(cells) => Arc::new(Int64Array::from(cells)),
            Self::Numbers(cells) => Arc::new(Float64Array::from(cells)),
            Self::Texts(cells) => Arc::new(StringArray::from(cells)),
            Self::Categories(codes, levels) => {
                let (codes, levels) = (UInt32Array::from(codes), StringArray::from(levels));
                Arc::new(DictionaryArray::try_new(codes, Arc::new(levels)).map_err(refused)?)
            }
        })
    }
}

#[pymethods]
impl Frame {
    #[new]
    fn new(py: Python<'_>, columns: Vec<(String, Cells)>) -> PyResult<Self> {
        let convert = |(name, cells): (String, Cells)| Ok((name, cells.into_array(py)?));
        let columns: Vec<_> = columns.into_iter().map(convert).collect::<PyResult<_>>()?;
        RecordBatch::try_from_iter(columns).map(Self).map_err(refused)
    }

    /// The protocol lets a producer ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }
}
