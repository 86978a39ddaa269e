//! The limits stated in docs/formulas.md.

/// Bytes in a formula.
pub(crate) const FORMULA_BYTES: usize = 200_000;
/// Depth of parentheses, calls and operators, which bounds every recursion over an expression.
pub(crate) const NESTING: usize = 64;
/// Terms at any stage of expanding a formula. Some may be subtracted later.
pub(crate) const TERMS: usize = 10_000;
/// Steps in expanding a formula, so that products of mostly repeated terms end quickly too.
pub(crate) const EXPANSION_STEPS: usize = 20_000_000;
/// Coefficients in a model.
pub(crate) const COEFFICIENTS: usize = 2_000;
/// Distinct numbers under `factor()`, counted before incomplete rows are dropped.
pub(crate) const LEVELS: usize = 100_000;
/// Rows times coefficients: 4 GB.
pub(crate) const CELLS: usize = 500_000_000;
/// The size of a value, such that sums of squares do not overflow.
pub(crate) const MAGNITUDE: f64 = 1e150;
/// A count: 2^53, above which a double cannot tell whole numbers apart.
pub(crate) const COUNT: f64 = 9_007_199_254_740_992.0;
