//! The limits on size and work, which `docs/stan.md` states.

use crate::fault::{Cause, Fault, Result};

/// Numbers in one container, and in all variables together.
pub(crate) const MAX_ELEMENTS: usize = 100_000_000;
/// Stored values for each draw.
pub(crate) const MAX_COLUMNS: usize = 5_000_000;
/// Calls of the user's functions inside one another.
pub(crate) const MAX_RECURSION: usize = 2_000;
/// Passes through one `while` loop.
pub(crate) const MAX_PASSES: usize = 10_000_000;
/// Passes through a `while` loop once parameters decide whether it goes on.
pub(crate) const MAX_VARYING_PASSES: usize = 2_000;
/// Passes through a `for` loop whose bounds depend on discrete parameters.
pub(crate) const MAX_MASKED_PASSES: usize = 1_000_000;
/// Steps of the evaluator, for a load or for one draw's generated quantities, ...
pub(crate) const MAX_STEPS: u64 = 500_000_000;
/// ... and the further steps that each number in the data earns.
pub(crate) const STEPS_PER_DATUM: u64 = 1_000;

/// One `while` loop may take one part in this many of all the steps.
pub(crate) const WHILE_SHARE: u64 = 5;

/// The number of elements of a container with these extents, if it is within the limit.
pub(crate) fn element_count(dims: &[usize]) -> Result<usize> {
    let count = dims.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent));
    check_elements(count)?;
    Ok(count)
}

pub(crate) fn check_elements(count: usize) -> Result<()> {
    if count <= MAX_ELEMENTS {
        return Ok(());
    }
    let limit = MAX_ELEMENTS / 1_000_000;
    let message = format!("this needs {count} numbers in memory; the limit is {limit} million");
    Err(Fault::new(Cause::Limit, message))
}

pub(crate) fn check_columns(count: usize) -> Result<()> {
    if count <= MAX_COLUMNS {
        return Ok(());
    }
    let limit = MAX_COLUMNS / 1_000_000;
    let message = format!("a draw would hold {count} values or more; the limit is {limit} million");
    Err(Fault::new(Cause::Limit, message))
}
