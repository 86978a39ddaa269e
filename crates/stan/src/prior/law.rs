//! One distribution of the prior: its draws, and their density.

use manychain_stan_syntax::{Span, Type};

use super::cut::Cut;
use crate::eval::Evaluator;
use crate::fault::Result;
use crate::value::{Scalar, Value};

/// A distribution of the library, for some elements of the parameters.
#[derive(Clone)]
pub(super) struct Law {
    pub name: String,
    pub variate: Value,
    pub arguments: Vec<Value>,
    pub form: Form,
    /// Its statement, if it has one.
    pub site: Option<Span>,
}

#[derive(Clone)]
pub(super) enum Form {
    /// Of a whole vector or matrix. A draw outside its declared bounds fails.
    Joint,
    /// Of a scalar, or of each element of an ordered vector, within two pairs of lower and upper
    /// bounds: those declared, and those of `T[,]`.
    Each(Value),
}

impl Form {
    pub fn each(bounds: [[Scalar; 2]; 2]) -> Self {
        Self::Each(Value::list(Type::VECTOR, bounds.concat()))
    }
}

impl Law {
    /// Every number that the distribution depends on.
    pub fn inputs(&self) -> impl Iterator<Item = Scalar> {
        let bounds = if let Form::Each(bounds) = &self.form { Some(bounds) } else { None };
        self.arguments.iter().chain(bounds).flat_map(Value::elements).copied()
    }

    /// The same law with other values for its [`inputs`](Self::inputs).
    pub fn map(&self, mut replace: impl FnMut(&Value) -> Value) -> Self {
        let form = match &self.form {
            Form::Joint => Form::Joint,
            Form::Each(bounds) => Form::Each(replace(bounds)),
        };
        Self { arguments: self.arguments.iter().map(replace).collect(), form, ..self.clone() }
    }

    /// A draw of each element of the variate.
    pub fn draw(&self, library: &mut Evaluator<'_>) -> Result<Vec<Scalar>> {
        let drawn = match &self.form {
            Form::Joint => {
                let size = self.name.starts_with("lkj").then(|| self.variate.dims()[0]);
                let size = size.map(|size| Value::Int(size.into()));
                let arguments = Vec::from_iter(size.into_iter().chain(self.arguments.clone()));
                library.call_by_name(&format!("{}_rng", self.name), &arguments)?
            }
            Form::Each(bounds) => {
                let cut = Cut::new(self, bounds.elements(), library)?;
                let each = self.variate.elements().iter().map(|_| cut.draw(library));
                let drawn = Value::list(Type::VECTOR, each.collect::<Result<_>>()?);
                library.call_by_name("sort_asc", &[drawn])?
            }
        };
        Ok(drawn.elements().to_vec())
    }

    /// The log density of [`draw`](Self::draw) at `variate`, up to a constant.
    pub fn log_density(&self, variate: &Value, library: &mut Evaluator<'_>) -> Result<Scalar> {
        match &self.form {
            Form::Joint => at(library, &format!("{}_lpdf", self.name), variate, &self.arguments),
            Form::Each(bounds) => {
                Cut::new(self, bounds.elements(), library)?.log_density(variate, library)
            }
        }
    }
}

/// A density or a tail at a variate.
pub(super) fn at(
    library: &mut Evaluator<'_>,
    function: &str,
    variate: &Value,
    arguments: &[Value],
) -> Result<Scalar> {
    let arguments = [std::slice::from_ref(variate), arguments].concat();
    Ok(library.call_by_name(function, &arguments)?.single())
}
