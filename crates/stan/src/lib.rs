//! Stan programs as targets.

use std::io;
use std::path::Path;

use manychain_kernel::Lanes;
use manychain_sampler::{Target, TargetError};

/// Why a program or its data were refused. It displays as the whole message.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct StanError(String);

/// The values of a program's `data` block, from any number of files.
#[derive(Clone, Debug, Default)]
pub struct Data {}

impl Data {
    /// Adds the variables of a file in CmdStan's JSON format.
    pub fn add_json(&mut self, _file: &str, _text: &str) -> Result<(), StanError> {
        Ok(())
    }

    /// Adds a table's columns.
    pub fn add_table(
        &mut self,
        _file: &str,
        _columns: Vec<(String, Result<Vec<f64>, String>)>,
    ) -> Result<(), StanError> {
        Ok(())
    }

    /// Sets the seed for `_rng` calls in `transformed data`.
    pub fn set_seed(&mut self, _seed: u64) {}
}

/// A Stan program, evaluated against its data.
pub struct Program {}

impl Program {
    /// Loads the program at `path`. Every file, included ones too, is read through `read`.
    pub fn load(
        _path: &Path,
        _read: &dyn Fn(&Path) -> io::Result<String>,
        _data: &Data,
    ) -> Result<Self, StanError> {
        Err(StanError("Stan programs cannot be run yet".into()))
    }

    /// What the user should hear about the program and its data.
    pub fn notices(&self) -> &[String] {
        &[]
    }
}

impl Target for Program {
    fn dimension(&self) -> usize {
        0
    }

    fn log_density(&self, _: &Lanes, _: &mut [f64]) -> Result<(), TargetError> {
        Err("Stan programs cannot be run yet".into())
    }
}
