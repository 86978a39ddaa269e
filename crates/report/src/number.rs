//! Numbers as text.

use manychain_engine::{Cell, Parameter, Summary};

/// What stands for an undefined figure.
pub const MISSING: &str = "–";

/// The power of ten of a number's first digit.
pub fn exponent(value: f64) -> i32 {
    format!("{value:e}").rsplit_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0)
}

/// A number down to the digit of 10^`last`, in scientific notation only if it is huge or tiny.
pub fn down_to(value: f64, last: i32) -> String {
    let power = exponent(value);
    if value == 0.0 {
        "0".into()
    } else if (-5..7).contains(&power.max(last)) {
        let text = format!("{value:.*}", (-last).clamp(0, 20) as usize);
        if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
    } else {
        format!("{value:.*e}", (power - last).clamp(0, 16) as usize)
    }
}

pub fn significant(value: f64, digits: i32) -> String {
    down_to(value, exponent(value) + 1 - digits)
}

/// An estimate, down to the first digit of its standard error. A whole number stays whole.
pub fn estimate(value: f64, error: Option<f64>) -> String {
    match error.filter(|error| error.is_normal()) {
        _ if value.fract() == 0.0 && value.abs() < 1e7 => down_to(value, 0),
        Some(error) => down_to(value, exponent(error)),
        None => significant(value, 4),
    }
}

pub fn with_error(value: f64, error: f64) -> String {
    let (value, last) = (estimate(value, Some(error)), exponent(error));
    match value.contains('e') && error.is_normal() {
        true => format!("{value} ± {error:.0e}"),
        false => format!("{value} ± {}", down_to(error, last)),
    }
}

/// The mean, the sd, the interval's lower end, the median and its upper end, each with its error.
pub fn estimates(summary: &Summary) -> [(Option<f64>, Option<f64>); 5] {
    [
        (summary.mean, summary.mcse_mean),
        (summary.sd, summary.mcse_sd),
        (summary.lower, summary.mcse_lower),
        (summary.q50, summary.mcse_q50),
        (summary.upper, summary.mcse_upper),
    ]
}

/// A cell's ESS per step, or else its upper bound. A frozen cell has neither.
pub fn ess_per_step(cell: &Cell) -> Option<String> {
    match (cell.ess_per_step.zip(cell.ess_per_step_se), cell.ess_per_step_bound) {
        (Some((ess, error)), _) => Some(with_error(ess, error)),
        (None, Some(bound)) if bound > 0.0 => Some(format!("< {}", significant(bound, 2))),
        _ => None,
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, if share < 0.1 { 2 } else { 3 }))
}

/// A probability that a user gave. Single precision keeps 5% from being 4.999999999999999%.
pub fn given_percent(share: f64) -> String {
    format!("{}%", (100.0 * share) as f32)
}

/// The titles of the two ends of the rows' interval: their quantiles or, for an HDI, what `hdi` makes
/// of its probability and each of `ends`.
pub fn interval_titles<'a>(
    rows: impl IntoIterator<Item = &'a Parameter>,
    ends: [&str; 2],
    hdi: fn(&str, &str) -> String,
) -> [String; 2] {
    let first = rows.into_iter().next().map(|row| &row.summary);
    let share = first.and_then(|summary| summary.interval).unwrap_or(0.95);
    match first.is_some_and(|summary| summary.hdi) {
        true => ends.map(|end| hdi(&given_percent(share), end)),
        false => [0.5 - share / 2.0, 0.5 + share / 2.0].map(given_percent),
    }
}

/// A count, with commas between thousands.
pub fn count(value: usize) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

pub fn or_missing(value: Option<f64>, show: impl Fn(f64) -> String) -> String {
    value.map_or(MISSING.into(), show)
}
