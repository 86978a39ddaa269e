//! R's model formulas, from text and a table to a regression whose posterior is known to exist.
//!
//! [`prepare`] parses the formula, expands its terms, drops incomplete rows, codes the design matrix
//! as R's `model.matrix` does, checks the response against the family, and refuses a model whose
//! posterior density has an infinite integral.

mod design;
mod error;
mod evaluate;
mod existence;
mod frame;
mod identifiers;
mod limits;
mod priors;
mod response;
mod syntax;
mod terms;
mod wording;

use std::collections::BTreeSet;

use manychain_regression::{Data, Family, Prior};
use manychain_table::Table;

use design::Design;
pub use error::FormulaError;
use evaluate::Scope;
use frame::Frame;
use priors::Priors;
use response::Response;
use syntax::{Expr, Formula};
use terms::Terms;

/// A regression as the user describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Specification {
    /// In R's notation, such as `y ~ x + factor(g)`.
    pub formula: String,
    /// The distribution of the response.
    pub family: Family,
    /// The column that holds each row's number of binomial trials.
    pub trials: Option<String>,
    /// `normal(0, 2.5)` for all coefficients, or `NAME=normal(0, 2.5)` for one. The default is flat.
    pub priors: Vec<String>,
}

/// The checked numbers from which a [`Regression`](manychain_regression::Regression) is made.
#[derive(Debug)]
pub struct Prepared {
    /// The design matrix and the response.
    pub data: Data,
    /// One prior per coefficient.
    pub priors: Vec<Prior>,
    /// What was dropped, assumed or found doubtful, one sentence each, for showing to the user.
    pub notices: Vec<String>,
}

impl Specification {
    /// Reports every fault that can be found without the data.
    pub fn check(&self) -> Result<(), FormulaError> {
        let (formula, _) = self.parse()?;
        // `.` needs some column to stand for, and the response cannot be this one.
        Terms::expand(&formula, &[&format!("{} ", formula.response)]).map(drop)
    }

    fn parse(&self) -> Result<(Formula<'_>, Priors<'_>), FormulaError> {
        let formula = syntax::parse(&self.formula)?;
        response::check_trials(&formula.response, self.trials.as_deref(), self.family)?;
        Ok((formula, Priors::parse(&self.priors)?))
    }
}

/// The numbers of the regression that `specification` describes on `table`.
pub fn prepare(table: &Table, specification: &Specification) -> Result<Prepared, FormulaError> {
    let family = specification.family;
    let (formula, priors) = specification.parse()?;
    let trials = specification.trials.as_deref().map(Expr::column);
    let mut used: BTreeSet<&str> =
        trials.iter().chain([&formula.response]).flat_map(Expr::columns).collect();
    let names = table.columns().iter().map(|column| column.name.as_str());
    let others: Vec<&str> = names.filter(|name| !used.contains(name)).collect();
    let mut terms = Terms::expand(&formula, &others)?;
    let mut notices = std::mem::take(&mut terms.notices);
    if table.rows() == 0 {
        let problem = "the data has column names but no rows; check that the file was saved whole";
        return Err(FormulaError::Data(problem.into()));
    }

    let scope = Scope::new(table);
    used.extend(terms.offsets.iter().flat_map(Expr::columns));
    for (variable, in_use) in terms.variables.iter().zip(terms.in_use()) {
        for name in variable.expr.columns() {
            // A subtracted column must exist too, or a slip in `. - id` would keep `id` silently.
            scope.column(name)?;
            used.extend(in_use.then_some(name));
        }
    }
    let frame = Frame::new(&scope, &used, &mut notices)?;
    let (left, offsets) = (&formula.response, &terms.offsets);
    let response = Response::new(&frame, left, trials.as_ref(), offsets, family, &mut notices)?;
    identifiers::check_dot(&scope, &terms, &mut notices)?;
    let design = Design::new(&frame, &terms)?;
    design.check_names(family)?;
    let priors = priors.assign(&design.names)?;
    notices.extend(existence::check(&frame, &design, &response, family, &priors)?);

    let Response { values, trials, offset, .. } = response;
    let Design { names, columns, .. } = design;
    Ok(Prepared {
        data: Data { names, columns, response: values, offset, trials },
        priors,
        notices,
    })
}
