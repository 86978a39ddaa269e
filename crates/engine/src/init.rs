//! Reading `--init`.

use std::path::Path;

use manychain_sampler::Init;
use serde_json::Value;

use crate::Result;
use crate::config::{in_file, is_json, read_json};
use crate::error::refuse;
use crate::options::split_list;

pub(crate) fn parse(texts: &[String]) -> Result<Init> {
    match texts.iter().map(|text| text.trim()).collect::<Vec<_>>()[..] {
        [] => return Ok(Init::Auto),
        ["mode"] => return Ok(Init::Mode),
        ["random"] => return Ok(Init::Random),
        [number] if number.parse() == Ok(0.0) => return Ok(Init::Zero),
        _ => {}
    }
    let mut values = Vec::new();
    for text in texts {
        let path = Path::new(text);
        if is_json(path) {
            for (name, value) in read_json(path)? {
                flatten(&name, &[], &value, &mut values).map_err(|error| in_file(path, error))?;
            }
        } else {
            values.extend(assignments(text)?);
        }
    }
    let mut names = std::collections::HashSet::new();
    if let Some((name, _)) = values.iter().find(|(name, _)| !names.insert(name)) {
        refuse!("`--init` sets `{name}` twice");
    }
    Ok(Init::Values(values))
}

/// `init` as text that needs no file, for a run's stored settings.
pub(crate) fn to_texts(init: &Init) -> Option<Vec<String>> {
    let Init::Values(values) = init else { return None };
    Some(values.iter().map(|(name, value)| format!("{name}={value:?}")).collect())
}

/// Reads `a=1,S[1,2]=3/4`.
fn assignments(text: &str) -> Result<Vec<(String, f64)>> {
    let read = |item: &str| {
        let (name, value) = item.rsplit_once('=')?;
        let (above, below) = value.split_once('/').unwrap_or((value, "1"));
        let value = above.trim().parse::<f64>().ok()? / below.trim().parse::<f64>().ok()?;
        value.is_finite().then(|| (name.trim().to_owned(), value))
    };
    split_list(text, read).or_else(|rest| {
        refuse!(
            "`--init` cannot read `{rest}`; give mode, random, 0, NAME=VALUE with a finite value, or \
             a file ending in .json"
        )
    })
}

/// Nested lists give `name[i,j]`.
fn flatten(
    name: &str,
    index: &[usize],
    value: &Value,
    values: &mut Vec<(String, f64)>,
) -> Result<()> {
    if let Value::Array(list) = value {
        let element = |(i, value)| flatten(name, &[index, &[i + 1]].concat(), value, values);
        return list.iter().enumerate().try_for_each(element);
    }
    let index: Vec<_> = index.iter().map(usize::to_string).collect();
    let name =
        if index.is_empty() { name.to_owned() } else { format!("{name}[{}]", index.join(",")) };
    let Some(number) = value.as_f64() else { refuse!("`{name}` is {value}, not a number") };
    values.push((name, number));
    Ok(())
}
