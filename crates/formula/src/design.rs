//! The design matrix, coded and named as R's `model.matrix` does with treatment contrasts.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use manychain_regression::Family;
use manychain_table::Factor;

use crate::error::{FormulaError, Result};
use crate::evaluate::{Value, logical_factor};
use crate::frame::{Frame, first_out_of_range};
use crate::limits;
use crate::syntax::Expr;
use crate::terms::{Term, Terms};
use crate::wording::{counted, quoted};

/// One column per coefficient, and the terms that they come from.
pub(crate) struct Design<'a> {
    pub names: Vec<String>,
    pub columns: Vec<Vec<f64>>,
    /// One per term, after one with no variables for the intercept, if there is one.
    pub blocks: Vec<Block>,
    /// By variable; `None` for one that is in no term.
    predictors: Vec<Option<Predictor<'a>>>,
}

/// The columns of one term.
pub(crate) struct Block {
    pub label: String,
    pub variables: Term,
    pub columns: Range<usize>,
}

struct Predictor<'a> {
    name: String,
    values: Predicted<'a>,
}

enum Predicted<'a> {
    Numbers(Cow<'a, [f64]>),
    Levels(Cow<'a, Factor>),
}

/// A variable of a term, and how many leading levels get no column: 1 under contrasts, else 0.
type Coded<'p, 'a> = (&'p Predictor<'a>, usize);

impl<'a> Design<'a> {
    pub(crate) fn new(frame: &Frame<'a>, terms: &Terms) -> Result<Self> {
        let in_use = terms.in_use();
        let variables = in_use.iter().filter(|&&in_use| in_use).count();
        check_size(frame.rows(), variables.max(terms.terms.len()), "")?;
        let evaluated = terms.variables.iter().zip(in_use).map(|(variable, in_use)| {
            in_use.then(|| Predictor::new(frame, &variable.expr)).transpose()
        });
        let predictors = evaluated.collect::<Result<Vec<_>>>()?;

        let intercept = terms.intercept.then(Term::new);
        let terms: Vec<&Term> = intercept.iter().chain(&terms.terms).collect();
        let codings = code(&terms, &predictors);
        let mut blocks = Vec::new();
        let mut total = 0_usize;
        for (term, coding) in terms.iter().zip(&codings) {
            let names: Vec<&str> = coding.iter().map(|(predictor, _)| &*predictor.name).collect();
            let label = if names.is_empty() { "(Intercept)".to_owned() } else { names.join(":") };
            let columns = total..total.saturating_add(width(coding));
            total = columns.end;
            blocks.push(Block { label, variables: (*term).clone(), columns });
        }
        let Some(widest) = blocks.iter().max_by_key(|block| block.columns.len()) else {
            let problem = "the model has no coefficients; add a term or keep the intercept";
            return Err(FormulaError::Specification(problem.into()));
        };
        let culprit = match widest.columns.len() {
            1 => String::new(),
            count => format!(" ({} alone has {count})", quoted(&widest.label)),
        };
        check_size(frame.rows(), total, &culprit)?;

        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for (block, coding) in blocks.iter().zip(&codings) {
            names.extend(column_names(coding));
            let product = numeric_product(coding, frame.rows());
            if coding.len() > 1
                && let Some(row) = first_out_of_range(&product)
            {
                return Err(frame.too_large(&block.label, row));
            }
            columns.extend(spread_over_cells(coding, product));
        }
        Ok(Self { names, columns, blocks, predictors })
    }

    /// The levels of each variable of a term, if all are factors.
    pub(crate) fn factors(&self, block: &Block) -> Option<Vec<&Factor>> {
        let factor = |&variable: &usize| self.predictors[variable].as_ref()?.factor();
        block.variables.iter().map(factor).collect()
    }

    /// Refuses names that would not be distinct among the columns of the draws.
    pub(crate) fn check_names(&self, family: Family) -> Result<()> {
        let mut owner_of = HashMap::new();
        for block in &self.blocks {
            for name in &self.names[block.columns.clone()] {
                let reserved = name.ends_with("__")
                    || matches!(
                        (name.as_str(), family),
                        (".chain" | ".iteration" | ".draw", _)
                            | ("sigma", Family::Gaussian)
                            | ("phi", Family::NegativeBinomial)
                    );
                let clash = match owner_of.insert(name, &block.label) {
                    Some(other) => format!("and so would one of {}", quoted(other)),
                    None if reserved => "a name that the draws keep for themselves".to_owned(),
                    None => continue,
                };
                return Err(FormulaError::Data(format!(
                    "a coefficient of {} would be named {}, {clash}; \
                     rename the column or level, or wrap the column in I()",
                    quoted(&block.label),
                    quoted(name)
                )));
            }
        }
        Ok(())
    }
}

impl<'a> Predictor<'a> {
    fn new(frame: &Frame<'a>, expr: &Expr) -> Result<Self> {
        let values = match frame.value(expr)? {
            Value::Number(numbers) => Predicted::Numbers(numbers),
            Value::Logical(flags) => Predicted::Levels(Cow::Owned(logical_factor(&flags))),
            Value::Factor(factor) => {
                if let [only] = &factor.levels[..] {
                    return Err(FormulaError::RankDeficient(format!(
                        "{} is {only:?} in every row used, so it has no contrast to estimate; \
                         drop it from the formula",
                        quoted(expr)
                    )));
                }
                Predicted::Levels(factor)
            }
        };
        Ok(Self { name: expr.to_string(), values })
    }

    fn factor(&self) -> Option<&Factor> {
        match &self.values {
            Predicted::Levels(factor) => Some(factor),
            Predicted::Numbers(_) => None,
        }
    }
}

fn check_size(rows: usize, coefficients: usize, culprit: &str) -> Result<()> {
    let problem = if coefficients > limits::COEFFICIENTS {
        format!("the limit is {}; use fewer terms or merge levels", limits::COEFFICIENTS)
    } else if rows.saturating_mul(coefficients) > limits::CELLS {
        format!(
            "with {} that is past the limit of {} cells; use fewer terms or rows",
            counted(rows, "row"),
            limits::CELLS
        )
    } else {
        return Ok(());
    };
    Err(FormulaError::TooLarge(format!(
        "the model needs at least {coefficients} coefficients{culprit}, and {problem}"
    )))
}

/// R's rule: a factor is coded by contrasts if the rest of its term is empty or lies within an
/// earlier term, and otherwise has a column for each level. Without an intercept, the first factor
/// of the first term that has one gets a column for each level.
fn code<'p, 'a>(
    terms: &[&Term],
    predictors: &'p [Option<Predictor<'a>>],
) -> Vec<Vec<Coded<'p, 'a>>> {
    let mut has_constant = terms.first().is_some_and(|term| term.is_empty());
    let mut codings = Vec::new();
    for (position, term) in terms.iter().enumerate() {
        let mut coding = Vec::new();
        for (variable, predictor) in term.iter().filter_map(|v| Some((v, predictors[*v].as_ref()?)))
        {
            let holds_the_rest = |earlier: &&Term| {
                term.iter().all(|other| other == variable || earlier.binary_search(other).is_ok())
            };
            let contrasts = predictor.factor().is_some()
                && std::mem::replace(&mut has_constant, true)
                && (term.len() == 1 || terms[..position].iter().any(holds_the_rest));
            coding.push((predictor, usize::from(contrasts)));
        }
        codings.push(coding);
    }
    codings
}

fn factors<'p>(coding: &[Coded<'p, '_>]) -> impl Iterator<Item = (&'p Factor, usize)> {
    coding.iter().filter_map(|(predictor, skipped)| Some((predictor.factor()?, *skipped)))
}

fn width(coding: &[Coded]) -> usize {
    factors(coding)
        .fold(1, |width, (factor, skipped)| width.saturating_mul(factor.levels.len() - skipped))
}

/// The levels of a term's first variable vary fastest.
fn column_names(coding: &[Coded]) -> Vec<String> {
    if coding.is_empty() {
        return vec!["(Intercept)".to_owned()];
    }
    let name = |mut cell: usize| {
        let parts = coding.iter().map(|(predictor, skipped)| {
            let Some(factor) = predictor.factor() else { return predictor.name.clone() };
            let levels = &factor.levels[*skipped..];
            let level = &levels[cell % levels.len()];
            cell /= levels.len();
            format!("{}{level}", predictor.name)
        });
        parts.collect::<Vec<_>>().join(":")
    };
    (0..width(coding)).map(name).collect()
}

fn numeric_product(coding: &[Coded], rows: usize) -> Vec<f64> {
    let mut numeric = coding.iter().filter_map(|(predictor, _)| match &predictor.values {
        Predicted::Numbers(numbers) => Some(numbers),
        Predicted::Levels(_) => None,
    });
    let mut product = numeric.next().map_or_else(|| vec![1.0; rows], |first| first.to_vec());
    for numbers in numeric {
        product.iter_mut().zip(numbers.iter()).for_each(|(product, x)| *product *= x);
    }
    product
}

/// Puts each row's product in the column of its combination of levels, if that has one.
fn spread_over_cells(coding: &[Coded], product: Vec<f64>) -> Vec<Vec<f64>> {
    let factors: Vec<_> = factors(coding).collect();
    if factors.is_empty() {
        return vec![product];
    }
    let mut columns: Vec<_> = (0..width(coding)).map(|_| vec![0.0; product.len()]).collect();
    for (row, value) in product.into_iter().enumerate() {
        let cell = factors.iter().rev().try_fold(0, |cell, (factor, skipped)| {
            let level = (factor.codes[row] as usize).checked_sub(*skipped)?;
            Some(cell * (factor.levels.len() - skipped) + level)
        });
        if let Some(cell) = cell {
            columns[cell][row] = value;
        }
    }
    columns
}
