//! Why a model is refused.

/// Why a model is refused. Each message names the cause, the culprit and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormulaError {
    /// The formula is malformed, or uses a part of R that is not supported.
    #[error("{problem}\n    {excerpt}\n    {caret:>width$}", caret = "^", width = .column + 1)]
    Syntax {
        /// What is wrong, and what to write instead.
        problem: String,
        /// The formula around the place.
        excerpt: String,
        /// The place, in characters from the start of `excerpt`.
        column: usize,
    },
    /// A prior is malformed, or the formula, the family and the trials contradict each other.
    #[error("{0}")]
    Specification(String),
    /// The data lack something that the model names, or hold a value that it cannot take.
    #[error("{0}")]
    Data(String),
    /// The model is past a stated limit.
    #[error("{0}")]
    TooLarge(String),
    /// Neither the data nor the priors can tell some coefficients apart.
    #[error("{0}")]
    RankDeficient(String),
    /// The posterior density has an infinite integral.
    #[error("no posterior exists: {0}")]
    NoPosterior(String),
}

impl FormulaError {
    /// A syntax error at byte `at` of `formula`.
    pub(crate) fn syntax(formula: &str, at: usize, problem: impl Into<String>) -> Self {
        const CONTEXT: usize = 45;
        let (before, after) = formula.split_at(at);
        let length = before.chars().count();
        let column = length.min(CONTEXT);
        let shown = before.chars().skip(length - column).chain(after.chars().take(CONTEXT));
        let excerpt = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        Self::Syntax { problem: problem.into(), excerpt, column }
    }
}

pub(crate) type Result<T> = std::result::Result<T, FormulaError>;
