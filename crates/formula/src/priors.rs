//! Priors as users write them: `normal(0, 2.5)` for all coefficients, `NAME=flat` for one.

use manychain_regression::Prior;

use crate::error::{FormulaError, Result};
use crate::limits;
use crate::wording::{nearest, quoted};

const FORMS: &str = "write flat, normal(location, scale), student_t(df, location, scale) or \
                     cauchy(location, scale), with NAME= in front for one coefficient";

/// Parsed priors, each with the name of its coefficient, or `None` for all others.
pub(crate) struct Priors<'a>(Vec<(Option<&'a str>, Prior)>);

impl<'a> Priors<'a> {
    pub(crate) fn parse(texts: &'a [String]) -> Result<Self> {
        let parse = |text: &'a String| {
            let (name, distribution) = split(text.trim());
            let prior = parse_distribution(distribution).map_err(|problem| {
                FormulaError::Specification(format!("cannot use the prior '{text}': {problem}"))
            })?;
            Ok((name, prior))
        };
        let priors = Self(texts.iter().map(parse).collect::<Result<_>>()?);
        priors.general()?;
        Ok(priors)
    }

    /// One prior for each of the coefficients `names`.
    pub(crate) fn assign(&self, names: &[String]) -> Result<Vec<Prior>> {
        let mut own = vec![None; names.len()];
        for (name, prior) in self.0.iter().filter_map(|(name, prior)| Some(((*name)?, *prior))) {
            set_once(&mut own[find(name, names)?], prior, &quoted(name))?;
        }
        let general = self.general()?;
        Ok(own.into_iter().map(|prior| prior.unwrap_or(general)).collect())
    }

    fn general(&self) -> Result<Prior> {
        let mut general = None;
        for (_, prior) in self.0.iter().filter(|(name, _)| name.is_none()) {
            set_once(&mut general, *prior, "all coefficients")?;
        }
        Ok(general.unwrap_or(Prior::Flat))
    }
}

fn set_once(slot: &mut Option<Prior>, prior: Prior, subject: &str) -> Result<()> {
    match slot.replace(prior) {
        Some(earlier) if earlier != prior => Err(FormulaError::Specification(format!(
            "two different priors are given for {subject}; keep one"
        ))),
        _ => Ok(()),
    }
}

/// Splits at the last `=` before the distribution's arguments, since a name may hold any character.
fn split(text: &str) -> (Option<&str>, &str) {
    let arguments = text.rfind('(').filter(|_| !text.ends_with("flat")).unwrap_or(text.len());
    match text[..arguments].rfind('=') {
        Some(at) => (Some(text[..at].trim()), text[at + 1..].trim()),
        None => (None, text),
    }
}

fn parse_distribution(text: &str) -> std::result::Result<Prior, String> {
    if text == "flat" {
        return Ok(Prior::Flat);
    }
    let (name, arguments) = text.strip_suffix(')').and_then(|t| t.split_once('(')).ok_or(FORMS)?;
    let number = |text: &str| match text.trim().parse::<f64>() {
        Ok(number) if number.abs() <= limits::MAGNITUDE => Ok(number),
        _ => Err(format!("'{}' is not a plain finite number; {FORMS}", text.trim())),
    };
    let numbers = arguments.split(',').map(number).collect::<std::result::Result<Vec<_>, _>>()?;
    let positive = |value: f64, role: &str| {
        let usable = value >= 1.0 / limits::MAGNITUDE;
        if usable { Ok(value) } else { Err(format!("its {role} must be positive")) }
    };
    let (df, location, scale) = match (name.trim(), &numbers[..]) {
        ("normal", &[location, scale]) => (None, location, scale),
        ("cauchy", &[location, scale]) => (Some(1.0), location, scale),
        ("student_t", &[df, location, scale]) => (Some(positive(df, "df")?), location, scale),
        _ => return Err(FORMS.into()),
    };
    let scale = positive(scale, "scale")?;
    Ok(df.map_or(Prior::Normal { location, scale }, |df| Prior::StudentT { df, location, scale }))
}

/// The coefficient called `wanted`, or else the only one that is once spaces and back-quotes are
/// ignored: R respaces `I(x+1)` as `I(x + 1)`.
fn find(wanted: &str, names: &[String]) -> Result<usize> {
    fn bare(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|&c| c != '`' && !c.is_whitespace())
    }
    if let Some(exact) = names.iter().position(|name| name == wanted) {
        return Ok(exact);
    }
    let mut alike = (0..names.len()).filter(|&index| bare(&names[index]).eq(bare(wanted)));
    if let (Some(only), None) = (alike.next(), alike.next()) {
        return Ok(only);
    }
    let hint = match wanted {
        "sigma" => "; the prior of a Gaussian model's sigma is always flat on log(sigma)".into(),
        "phi" | "1/phi" => "; a negative binomial model always has 1/phi ~ exponential(1)".into(),
        _ => nearest(wanted, names.iter()),
    };
    Err(FormulaError::Data(format!(
        "a prior is given for {}, which is not a coefficient{hint}",
        quoted(wanted)
    )))
}
