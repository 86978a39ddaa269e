//! `manychain._core`: the engine, as the Python package calls it.
//!
//! Settings come in, and reports go out, as the JSON of the command line. `python/manychain/_core.pyi`
//! describes this module to the type checker.
#![cfg(feature = "extension")]

mod batch;
mod callbacks;
mod control;
mod fit;
mod frame;
mod request;

use std::ffi::OsString;

use clap::{Args, Command, FromArgMatches};
use pyo3::prelude::*;

/// As in the command. Python and NumPy keep their own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::import_exception!(manychain._errors, Error);

/// A refusal or a failure, as `manychain.Error`.
fn refused(error: impl ToString) -> PyErr {
    Error::new_err(error.to_string())
}

fn to_json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(refused)
}

fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> PyResult<T> {
    serde_json::from_str(json).map_err(refused)
}

fn command_of<T: Args>() -> Command {
    T::augment_args(Command::new("").no_binary_name(true).disable_help_flag(true))
}

/// Reads words such as `--draws=10` with the command line's own parser.
fn parse_flags<T: Args + FromArgMatches>(words: Vec<OsString>) -> PyResult<T> {
    let flags = command_of::<T>().try_get_matches_from(words);
    flags.and_then(|flags| T::from_arg_matches(&flags)).map_err(|error| {
        let text = error.to_string().replacen("error: ", "", 1);
        refused(text.split("\nUsage:").next().unwrap_or_default().trim())
    })
}

#[pymodule]
mod _core {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use manychain_engine::{Options, Resume};
    use pyo3::prelude::*;

    use crate::control::detached;
    #[pymodule_export]
    use crate::{
        batch::Batch, callbacks::Streams, control::Control, fit::Fit, frame::Frame,
        request::Request,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `manychain` command, and returns its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| manychain_cli::run(arguments))
    }

    /// The chain on a finite state space, as JSON.
    #[pyfunction]
    fn exact(py: Python<'_>, path: PathBuf, no_hastings: bool) -> PyResult<String> {
        crate::to_json(&detached(py, None, || manychain_engine::exact(&path, no_hastings))?)
    }

    /// The HTML report of a folder.
    #[pyfunction]
    fn page(py: Python<'_>, folder: PathBuf) -> PyResult<String> {
        detached(py, None, || manychain_report::page(&folder))
    }

    #[pyfunction]
    fn write_page(page: &str, file: PathBuf) -> PyResult<()> {
        manychain_report::write(page, &file).map_err(crate::refused)
    }

    /// The keywords of `sample` and of `resume`.
    #[pyfunction]
    fn keywords() -> [Vec<String>; 2] {
        [crate::command_of::<Options>(), crate::command_of::<Resume>()]
            .map(|command| command.get_arguments().map(|flag| flag.get_id().to_string()).collect())
    }
}
