//! The values of the `data` block, from JSON files and tables.

mod fill;
mod json;

use std::collections::BTreeMap;

use crate::StanError;

/// The values for a program's `data` block, from any number of files.
///
/// A variable that the program does not declare is ignored, whatever it holds.
#[derive(Clone, Debug, Default)]
pub struct Data {
    variables: BTreeMap<String, Vec<Given>>,
    files: Vec<String>,
    pub(crate) seed: u64,
}

/// One file's value for a variable.
#[derive(Clone, Debug)]
struct Given {
    /// Its place in [`Data::files`].
    file: usize,
    is_column: bool,
    /// The value, or why it is not one.
    numbers: Result<Numbers, String>,
}

/// A rectangular array, with the last index fastest. Nothing is known of what an empty one would hold.
#[derive(Clone, Debug, Default)]
struct Numbers {
    dims: Vec<usize>,
    values: Vec<f64>,
    /// The offset of the first value that is not an integer as written.
    first_real: Option<usize>,
}

impl Data {
    /// Adds the variables of a file in CmdStan's JSON format. Messages call it `file`.
    pub fn add_json(&mut self, file: &str, text: &str) -> Result<(), StanError> {
        let variables = json::read(text)
            .map_err(|reason| StanError(format!("invalid data: {file} {reason}")))?;
        self.add(file, false, variables);
        Ok(())
    }

    /// Adds a table. Each column fills the variable of its name, and the number of rows fills the
    /// `int` that is declared as that variable's size, unless some file gives it.
    ///
    /// A column may instead be the reason why it holds no numbers, which is raised if it is used.
    pub fn add_table(&mut self, file: &str, columns: Vec<(String, Result<Vec<f64>, String>)>) {
        let numbers = |values: Vec<f64>| Numbers {
            dims: vec![values.len()],
            first_real: values.iter().position(|value| value.fract() != 0.0),
            values,
        };
        let columns = columns.into_iter().map(|(name, values)| (name, values.map(numbers)));
        self.add(file, true, columns.collect());
    }

    /// Sets the seed of the `_rng` calls in `transformed data`. It is 0 at first.
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn add(
        &mut self,
        file: &str,
        is_column: bool,
        variables: Vec<(String, Result<Numbers, String>)>,
    ) {
        for (name, numbers) in variables {
            let given = Given { file: self.files.len(), is_column, numbers };
            self.variables.entry(name).or_default().push(given);
        }
        self.files.push(file.into());
    }
}
