//! A Stan program and its data, as a model.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use manychain_stan::{Data, Program};
use manychain_table::{Column, Values};

use super::{Inputs, hash_table};
use crate::config::{in_file, is_json};
use crate::error::refuse;
use crate::{Model, Options, Result, Settings};

pub fn load(path: &Path, settings: &Settings, inputs: &Inputs) -> Result<Model<'static>> {
    let options = settings.options();
    refuse_regression_options(path, options)?;
    let (mut data, mut notices) = (Data::default(), Vec::new());
    let mut contents: Vec<Vec<u8>> = Vec::new();
    data.set_seed(settings.seed());
    for file in &options.data {
        let name = file.display().to_string();
        if is_json(file) {
            let text = inputs.text(file).map_err(|error| in_file(file, error))?;
            data.add_json(&name, &text)?;
            contents.push(text.into());
        } else {
            let table = inputs.rows(file, options.subset.as_deref())?;
            data.add_table(&name, table.columns().iter().map(numbers).collect());
            notices.extend_from_slice(table.notices());
            contents.push(hash_table(&table).into());
        }
    }
    if options.subset.is_some() && options.data.iter().all(|file| is_json(file)) {
        refuse!("`--subset` picks rows of a table, but no `--data` file is one");
    }

    let contents = RefCell::new(contents);
    let read_source = |path: &Path| {
        let text = inputs.text(path)?;
        contents.borrow_mut().push(text.clone().into());
        Ok(text)
    };
    let program = Program::load(path, &read_source, &data)?;
    notices.extend_from_slice(program.notices());
    let model = contents.take().iter().fold(Model::new(program), Model::with_version);
    Ok(Model { notices, ..model })
}

/// The text of a program and of all that it includes. What is wrong with it is left to [`load`].
pub fn sources(path: &Path, inputs: &Inputs) -> Vec<(PathBuf, String)> {
    let sources = RefCell::new(Vec::new());
    let read_source = |path: &Path| {
        let text = inputs.text(path)?;
        sources.borrow_mut().push((path.to_owned(), text.clone()));
        Ok(text)
    };
    drop(Program::load(path, &read_source, &Data::default()));
    sources.take()
}

fn refuse_regression_options(path: &Path, options: &Options) -> Result<()> {
    let given = options.for_regressions();
    if let Some((flag, _)) = given.iter().find(|(_, is_given)| *is_given) {
        refuse!(
            "`--{flag}` is for regressions, but {} was given as a Stan program; a table of data \
             goes after `--data`",
            path.display()
        );
    }
    Ok(())
}

/// A column as a program sees it: its numbers, or why it has none.
fn numbers(column: &Column) -> (String, std::result::Result<Vec<f64>, String>) {
    let name = &column.name;
    let complete = |numbers: Vec<f64>| match numbers.iter().position(|number| number.is_nan()) {
        Some(row) => {
            Err(format!("`{name}` is missing in row {}; fill it in, or drop the row", row + 1))
        }
        None => Ok(numbers),
    };
    let numbers = match &column.values {
        Values::Number(numbers) => complete(numbers.clone()),
        Values::Boolean(flags) => {
            complete(flags.iter().map(|f| f.map_or(f64::NAN, f64::from)).collect())
        }
        Values::Text(_) => Err(format!("`{name}` holds text; number its levels from 1")),
        Values::Unusable { reason, .. } => Err(reason.clone()),
    };
    (name.clone(), numbers)
}
