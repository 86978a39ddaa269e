//! A state space from its TOML file.

use std::collections::HashMap;

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use serde::Deserialize;
use toml::Value;

use crate::{Fraction, GridError, StateSpace, float};

const MOST_STATES: usize = 1000;

/// Beyond this, a power of ten leaves the range of a float.
const LARGEST_EXPONENT: u32 = 300;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    states: Vec<Value>,
    weights: Vec<Value>,
    proposal: Vec<Vec<Value>>,
}

impl StateSpace {
    /// Reads and checks the text of a file.
    pub fn parse(text: &str) -> Result<Self, GridError> {
        let refuse = |message: String| Err(GridError(message));
        let file: File = toml::from_str(text).map_err(|error| GridError(error.to_string()))?;
        let count = file.states.len();
        if !(1..=MOST_STATES).contains(&count) {
            return refuse(format!("there are {count} states, but must be 1 to {MOST_STATES}"));
        }
        let states = fractions("`states`", &file.states, count)?;
        let mut seen = HashMap::new();
        for (state, number) in states.iter().zip(1..) {
            // Draws hold a state as a float, so two must differ there too.
            if let Some(first) = seen.insert(float(state).to_bits(), number) {
                return refuse(format!("states {first} and {number} are both {state}"));
            }
        }
        let weights = chances("`weights`", &file.weights, count)?;
        if weights.iter().all(Zero::is_zero) {
            return refuse("every weight is 0".into());
        }
        if file.proposal.len() != count {
            let rows = file.proposal.len();
            return refuse(format!("`proposal` has {rows} rows, but there are {count} states"));
        }
        let mut proposal = Vec::new();
        for (row, number) in file.proposal.iter().zip(1..) {
            let place = format!("row {number} of `proposal`");
            let row = chances(&place, row, count)?;
            let sum: Fraction = row.iter().filter(|chance| !chance.is_zero()).sum();
            if !sum.is_one() {
                return refuse(format!(
                    "{place} sums to {sum}, not 1; write a chance that has no exact decimal as a \
                     fraction in quotes, such as \"1/3\""
                ));
            }
            proposal.push(row);
        }
        Ok(Self { states, weights, proposal })
    }
}

fn chances(place: &str, values: &[Value], count: usize) -> Result<Vec<Fraction>, GridError> {
    let values = fractions(place, values, count)?;
    match values.iter().position(Signed::is_negative) {
        Some(at) => Err(GridError(format!("entry {} of {place} is negative", at + 1))),
        None => Ok(values),
    }
}

fn fractions(place: &str, values: &[Value], count: usize) -> Result<Vec<Fraction>, GridError> {
    if values.len() != count {
        let found = values.len();
        return Err(GridError(format!(
            "{place} has {found} entries, but there are {count} states"
        )));
    }
    let read = |(value, number): (&Value, usize)| {
        let fraction = match value {
            Value::Integer(whole) => Some(Fraction::from_integer((*whole).into())),
            // The shortest decimal that reads back, so 0.1 is the 1/10 that was typed.
            Value::Float(float) => decimal(&format!("{float:e}")),
            Value::String(text) => quotient(text),
            _ => None,
        };
        fraction.filter(|fraction| float(fraction).is_finite()).ok_or_else(|| {
            GridError(format!(
                "entry {number} of {place} is {value}; write a finite number, or a fraction in \
                 quotes such as \"1/3\""
            ))
        })
    };
    values.iter().zip(1..).map(read).collect()
}

fn quotient(text: &str) -> Option<Fraction> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(decimal(above)? / decimal(below).filter(|below| !below.is_zero())?)
}

fn decimal(text: &str) -> Option<Fraction> {
    let text = text.trim();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = exponent.parse::<i32>().ok().filter(|e| e.unsigned_abs() <= LARGEST_EXPONENT)?;
    let digits =
        decimals.bytes().all(|byte| byte.is_ascii_digit()).then(|| whole.to_owned() + decimals)?;
    let power =
        Fraction::from_integer(10.into()).pow(exponent - i32::try_from(decimals.len()).ok()?);
    Some(power * digits.parse::<BigInt>().ok()?)
}
