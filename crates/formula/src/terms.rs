//! The algebra of a formula's right side, in the order that R's `terms.formula` gives.

use std::collections::{HashMap, HashSet};

use crate::error::{FormulaError, Result};
use crate::limits;
use crate::syntax::{Expr, Formula, Function, Kind, Operation, Operator};

/// A product of variables: ascending indices into [`Terms::variables`].
pub(crate) type Term = Vec<usize>;

/// A column, or an expression over columns, that the right side mentions.
pub(crate) struct Variable {
    pub expr: Expr,
    /// Whether the formula spells it out, as opposed to reaching it only through `.`.
    pub written: bool,
}

/// An expanded right side.
pub(crate) struct Terms {
    /// In order of first mention, subtracted ones included.
    pub variables: Vec<Variable>,
    /// By degree, then in order of first mention.
    pub terms: Vec<Term>,
    pub intercept: bool,
    /// Distinct calls of `offset()`.
    pub offsets: Vec<Expr>,
    pub notices: Vec<String>,
}

impl Terms {
    /// Expands the right side of `formula`, where `.` stands for the sum of `dot_columns`.
    pub(crate) fn expand(formula: &Formula, dot_columns: &[&str]) -> Result<Self> {
        let found = Self {
            variables: Vec::new(),
            terms: Vec::new(),
            intercept: true,
            offsets: Vec::new(),
            notices: Vec::new(),
        };
        let mut expander =
            Expander { text: formula.text, dot_columns, found, index: HashMap::new(), steps: 0 };
        let response = &formula.response;
        let halves = response.arguments_of(Function::Cbind);
        for half in halves.unwrap_or(std::slice::from_ref(response)) {
            expander.check_arithmetic(half)?;
        }
        let mut terms = expander.expand(&formula.predictors, false)?.list;
        terms.sort_by_key(Vec::len);
        if let Some(&variable) = expander.index.get(&response.to_string())
            && terms.contains(&vec![variable])
        {
            let problem = "the response cannot also be a predictor; remove it from the right side";
            return Err(expander.error(expander.found.variables[variable].expr.at, problem));
        }
        Ok(Self { terms, ..expander.found })
    }

    /// Whether each variable is in some term.
    pub(crate) fn in_use(&self) -> Vec<bool> {
        let mut in_use = vec![false; self.variables.len()];
        self.terms.iter().flatten().for_each(|&variable| in_use[variable] = true);
        in_use
    }
}

/// Distinct terms in order of arrival.
#[derive(Clone, Default)]
struct Sum {
    list: Vec<Term>,
    members: HashSet<Term>,
}

struct Expander<'a> {
    text: &'a str,
    dot_columns: &'a [&'a str],
    found: Terms,
    /// Each variable's index, by its deparsed text.
    index: HashMap<String, usize>,
    steps: usize,
}

impl Expander<'_> {
    fn error(&self, at: usize, problem: impl Into<String>) -> FormulaError {
        FormulaError::syntax(self.text, at, problem)
    }

    /// `negated` tells whether `expr` is being subtracted, which swaps the meanings of 0 and 1.
    fn expand(&mut self, expr: &Expr, negated: bool) -> Result<Sum> {
        let mut sum = Sum::default();
        match &expr.kind {
            Kind::Number(number) if *number == 0.0 || *number == 1.0 => {
                self.found.intercept = (*number == 1.0) != negated;
            }
            Kind::Number(_) | Kind::Logical(_) | Kind::Text(_) => {
                let problem = "this is not a term; put a column's name in back-quotes \
                               and arithmetic inside I(), as in `2019` + I(2 * x)";
                return Err(self.error(expr.at, problem));
            }
            Kind::Parenthesised(inner) | Kind::Prefix(Operator::Plus, inner) => {
                return self.expand(inner, negated);
            }
            Kind::Prefix(Operator::Minus, inner) => drop(self.expand(inner, !negated)?),
            Kind::Dot => {
                for column in self.dot_columns {
                    let variable = self.variable(&Expr::column(column), false);
                    self.insert(&mut sum, vec![variable])?;
                }
            }
            Kind::Chain(first, rest) => {
                sum = self.expand(first, negated)?;
                // Products come first in a chain, so only they can have `first` as an operand.
                if rest.first().is_some_and(|next| multiplies(next.operator)) {
                    self.refuse_offset(first)?;
                }
                for operation in rest {
                    sum = self.apply(sum, operation, negated)?;
                }
            }
            Kind::Call(Function::Offset, arguments) if !negated => {
                self.check_arithmetic(&arguments[0])?;
                let known = self.found.variables.len();
                if self.variable(expr, true) == known {
                    self.found.offsets.push(expr.clone());
                }
            }
            _ => {
                self.check_arithmetic(expr)?;
                let variable = self.variable(expr, true);
                self.insert(&mut sum, vec![variable])?;
            }
        }
        Ok(sum)
    }

    fn apply(&mut self, mut left: Sum, operation: &Operation, negated: bool) -> Result<Sum> {
        let Operation { at, operator, operand } = operation;
        if *operator == Operator::Power {
            return self.power(left, operand);
        }
        let right = self.expand(operand, negated != (*operator == Operator::Minus))?;
        if multiplies(*operator) {
            self.refuse_offset(operand)?;
            if left.list.is_empty() || right.list.is_empty() {
                let problem = format!(
                    "`{operator}` needs a term on each side; put arithmetic inside I(), as in I(1/x)"
                );
                return Err(self.error(*at, problem));
            }
        }
        match operator {
            Operator::Plus => self.extend(&mut left, &right.list)?,
            Operator::Minus => {
                self.spend(4 * left.list.len())?;
                let removed: Vec<&Term> =
                    right.list.iter().filter(|term| left.members.remove(*term)).collect();
                match removed[..] {
                    [] => {}
                    [only] => left.list.retain(|term| term != only),
                    _ => left.list.retain(|term| !right.members.contains(term)),
                }
            }
            Operator::Colon => left = self.interact(&left.list, &right.list)?,
            Operator::Times => {
                let products = self.interact(&left.list, &right.list)?;
                self.extend(&mut left, &right.list)?;
                self.extend(&mut left, &products.list)?;
            }
            Operator::Divide => {
                self.spend(left.list.iter().map(Vec::len).sum())?;
                let nested = self.interact(&[product(left.list.concat())], &right.list)?;
                self.extend(&mut left, &nested.list)?;
            }
            Operator::Or => {
                let problem = "random effects such as (1 | g) are not supported; \
                               use factor(g) as a term, or write the model in Stan";
                return Err(self.error(*at, problem));
            }
            _ => return Err(self.error(*at, "put a condition inside I(), as in I(x > 0)")),
        }
        Ok(left)
    }

    /// All interactions of up to `exponent` terms of `base`.
    fn power(&mut self, base: Sum, exponent: &Expr) -> Result<Sum> {
        let order = match exponent.kind {
            Kind::Number(order) if order >= 1.0 && order.fract() == 0.0 => order as usize,
            _ => {
                let problem = "here `^` crosses terms and takes a whole number, as in (a + b)^2; \
                               for a power write I(x^0.5)";
                return Err(self.error(exponent.at, problem));
            }
        };
        if let [term] = &base.list[..]
            && let [variable] = term[..]
            && self.found.variables[variable].written
        {
            let name = &self.found.variables[variable].expr;
            self.found.notices.push(format!(
                "in a formula {name}^{exponent} means just {name}; \
                 for the power write I({name}^{exponent})"
            ));
        }
        let mut power = base.clone();
        for _ in 1..order.min(limits::TERMS) {
            let next = self.interact(&base.list, &power.list)?;
            if next.list == power.list {
                break;
            }
            power = next;
        }
        Ok(power)
    }

    fn interact(&mut self, left: &[Term], right: &[Term]) -> Result<Sum> {
        let mut products = Sum::default();
        for a in left {
            for b in right {
                self.insert(&mut products, product([&a[..], b].concat()))?;
            }
        }
        Ok(products)
    }

    fn extend(&mut self, sum: &mut Sum, terms: &[Term]) -> Result<()> {
        terms.iter().try_for_each(|term| self.insert(sum, term.clone()))
    }

    fn insert(&mut self, sum: &mut Sum, term: Term) -> Result<()> {
        self.spend(30 + term.len())?;
        if !sum.members.contains(&term) {
            if sum.list.len() == limits::TERMS {
                return Err(FormulaError::TooLarge(format!(
                    "the formula expands to more than {} terms; use fewer columns or interactions",
                    limits::TERMS
                )));
            }
            sum.members.insert(term.clone());
            sum.list.push(term);
        }
        Ok(())
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > limits::EXPANSION_STEPS {
            let problem =
                "the formula takes too many steps to expand; write it with fewer products";
            return Err(FormulaError::TooLarge(problem.into()));
        }
        Ok(())
    }

    fn variable(&mut self, expr: &Expr, written: bool) -> usize {
        let variables = &mut self.found.variables;
        let index = *self.index.entry(expr.to_string()).or_insert_with(|| {
            variables.push(Variable { expr: expr.clone(), written });
            variables.len() - 1
        });
        if written {
            variables[index] = Variable { expr: expr.clone(), written };
        }
        index
    }

    /// R silently drops an interaction with an offset, and keeps a subtracted offset.
    fn refuse_offset(&self, expr: &Expr) -> Result<()> {
        let is_offset = |part: &&Expr| part.arguments_of(Function::Offset).is_some();
        expr.parts().into_iter().find(is_offset).map_or(Ok(()), |offset| {
            Err(self.error(offset.at, "offset() must be added as a term of its own, with `+`"))
        })
    }

    /// Refuses what has a meaning only among terms, in an expression that computes values.
    fn check_arithmetic(&self, expr: &Expr) -> Result<()> {
        self.refuse_offset(expr)?;
        for part in expr.parts() {
            let (at, problem) = match &part.kind {
                Kind::Dot => (part.at, "`.` stands for all other columns only among the terms"),
                Kind::Call(Function::Cbind, _) => {
                    (part.at, "cbind(successes, failures) can only be the whole response")
                }
                Kind::Chain(_, rest) => match rest.iter().find(|o| o.operator == Operator::Colon) {
                    Some(colon) => (colon.at, "`:` joins terms only; to multiply here, write `*`"),
                    None => continue,
                },
                _ => continue,
            };
            return Err(self.error(at, problem));
        }
        Ok(())
    }
}

fn multiplies(operator: Operator) -> bool {
    matches!(operator, Operator::Colon | Operator::Times | Operator::Divide | Operator::Power)
}

fn product(mut variables: Vec<usize>) -> Term {
    variables.sort_unstable();
    variables.dedup();
    variables
}
