//! Everything that a user can ask of a run. Flags, config files and stored runs all come here.

use std::path::PathBuf;
use std::str::FromStr;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, builder::ValueParser};
use manychain_sampler::{ProposalKind, Shape};
use manychain_store::Shard;
use serde::{Serialize, Serializer};
use strum::{Display, EnumString, VariantNames};

use crate::Questions;

const MODEL: &str = "Model";
const SAMPLER: &str = "Sampler";
const LENGTH: &str = "Length";
const OUTPUT: &str = "Output and resources";

/// The distribution of a regression's response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Family {
    /// Counts, with a log link.
    Poisson,
    /// Successes out of one trial or several.
    Binomial,
    /// Real numbers, with an identity link and a standard deviation `sigma`.
    Gaussian,
    /// Overdispersed counts, with a log link and variance mu + mu^2 / `phi`.
    NegativeBinomial,
}

/// The function of the mean that is linear in the coefficients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Link {
    /// The default for `binomial`.
    Logit,
    /// The other link of `binomial`.
    Probit,
    /// The link of `poisson` and `negative-binomial`.
    Log,
    /// The link of `gaussian`.
    Identity,
}

/// A run's settings as the user gave them: what is left out takes its default.
///
/// Each field is the flag of the same name, and the key of the same name in a config file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Args)]
#[serde(rename_all = "kebab-case")]
#[command(allow_negative_numbers = true, about = None, long_about = None)]
pub struct Options {
    /// A Stan program, or a finite state space in TOML; leave it out for a regression
    #[arg(value_name = "MODEL", help_heading = MODEL)]
    pub model: Option<PathBuf>,

    /// The data: CSV, TSV, Parquet or Arrow IPC; for a program also JSON, and several
    #[arg(long, value_name = "FILE", help_heading = MODEL)]
    pub data: Vec<PathBuf>,

    /// A regression in R's notation, such as 'y ~ x + g'
    #[arg(long, help_heading = MODEL)]
    pub formula: Option<String>,

    /// The distribution of the response [default: gaussian]
    #[arg(long, value_parser = choice::<Family>(), help_heading = MODEL)]
    pub family: Option<Family>,

    /// The link function; only `binomial` has a choice [default: logit]
    #[arg(long, value_parser = choice::<Link>(), help_heading = MODEL)]
    pub link: Option<Link>,

    /// The column of trial counts, when a binomial response counts successes
    #[arg(long, value_name = "COLUMN", help_heading = MODEL)]
    pub trials: Option<String>,

    /// 'normal(0, 2.5)' on all coefficients, or 'NAME=cauchy(0, 1)' on one [default: flat]
    #[arg(long, help_heading = MODEL)]
    pub prior: Vec<String>,

    /// Use only the rows in which a column has this value
    #[arg(long, value_name = "COLUMN=VALUE", help_heading = MODEL)]
    pub subset: Option<String>,

    /// How candidates are drawn [default: auto]
    #[arg(long, value_parser = choice::<ProposalKind>(), help_heading = SAMPLER)]
    pub proposal: Option<ProposalKind>,

    /// The covariance that shapes a step [default: dense, or identity if a scale is given]
    #[arg(long, value_parser = choice::<Shape>(), help_heading = SAMPLER)]
    pub shape: Option<Shape>,

    /// The step size, as a standard deviation (a half-width for `uniform`) [default: tuned]
    #[arg(long, help_heading = SAMPLER)]
    #[serde(serialize_with = "non_finite_as_text")]
    pub scale: Option<f64>,

    /// Degrees of freedom of `laplace`; `inf` is a Gaussian [default: by the tails]
    #[arg(long, help_heading = SAMPLER)]
    #[serde(serialize_with = "non_finite_as_text")]
    pub df: Option<f64>,

    /// Variables that `gibbs` moves together; repeat it for more blocks [default: each coordinate alone]
    #[arg(long, value_name = "NAME,...", help_heading = SAMPLER)]
    pub blocks: Vec<String>,

    /// Drop the Hastings correction, to show the bias; the run is then invalid
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true, help_heading = SAMPLER)]
    pub no_hastings: Option<bool>,

    /// Where chains start: mode, random, 0, NAME=VALUE,... or a JSON file of values
    #[arg(long, help_heading = SAMPLER)]
    pub init: Vec<String>,

    /// The seed of every chain's stream [default: a fresh one]
    #[arg(long, help_heading = SAMPLER)]
    pub seed: Option<u64>,

    /// The number of chains [default: 256, or down to 32 for a costly model]
    #[arg(long, value_name = "N", value_parser = count, help_heading = LENGTH)]
    pub chains: Option<u64>,

    /// Kept draws per chain [default: until converged]
    #[arg(long, value_name = "N", value_parser = count, help_heading = LENGTH)]
    pub draws: Option<u64>,

    /// Keep every Kth step [default: 1 with --draws, else by the autocorrelation time]
    #[arg(long, value_name = "K", value_parser = count, help_heading = LENGTH)]
    pub thin: Option<u64>,

    /// The bulk and tail ESS to reach [default: 1000]
    #[arg(long, value_name = "N", value_parser = count, help_heading = LENGTH)]
    pub ess: Option<u64>,

    /// Warm-up steps per chain [default: as many as the checks need]
    #[arg(long, value_name = "N", value_parser = count, help_heading = LENGTH)]
    pub warmup: Option<u64>,

    /// Stop, resumably, after this long: seconds, or such as 90m or 2h
    #[arg(long, value_name = "TIME", value_parser = seconds, help_heading = LENGTH)]
    #[serde(serialize_with = "non_finite_as_text")]
    pub max_time: Option<f64>,

    /// The run folder [default: a new one under runs/]
    #[arg(long, value_name = "DIR", help_heading = OUTPUT)]
    pub out: Option<PathBuf>,

    /// Store and check only these variables
    #[arg(long, value_name = "NAME,...", help_heading = OUTPUT)]
    pub keep: Vec<String>,

    /// Store every warm-up step too
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true, help_heading = OUTPUT)]
    pub save_warmup: Option<bool>,

    /// Leave out the summary, and with --draws the verdict too
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true, help_heading = OUTPUT)]
    pub no_summary: Option<bool>,

    /// Run only the Kth of N shares of the chains; needs --seed and --draws
    #[arg(long, value_name = "K/N", help_heading = OUTPUT)]
    pub shard: Option<Shard>,

    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = count, help_heading = OUTPUT)]
    pub threads: Option<u64>,

    /// The memory that the summary may use, such as 8GiB [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = bytes, help_heading = OUTPUT)]
    pub memory: Option<u64>,

    /// `derive`, `interval` and `hdi`.
    #[command(flatten)]
    #[serde(flatten)]
    pub questions: Questions,
}

impl Options {
    /// The flags that only a regression takes, and whether each was given.
    pub(crate) fn for_regressions(&self) -> [(&'static str, bool); 5] {
        [
            ("formula", self.formula.is_some()),
            ("family", self.family.is_some()),
            ("link", self.link.is_some()),
            ("trials", self.trials.is_some()),
            ("prior", !self.prior.is_empty()),
        ]
    }

    /// The thinning, unless it is left to the pilots.
    pub(crate) fn given_thin(&self) -> Option<u64> {
        self.thin.or(self.draws.map(|_| 1))
    }
}

/// Splits a list at commas, though its items may hold commas, as `S[2,1]` does: an item ends only
/// where `read` accepts it. Fails with the text that is left over.
pub(crate) fn split_list<T>(list: &str, read: impl Fn(&str) -> Option<T>) -> Result<Vec<T>, &str> {
    let (mut items, mut start) = (Vec::new(), 0);
    for end in list.match_indices(',').map(|(at, _)| at).chain([list.len()]) {
        if let Some(item) = read(list[start..end].trim()) {
            items.push(item);
            start = (end + 1).min(list.len());
        }
    }
    if start < list.len() || items.is_empty() { Err(&list[start..]) } else { Ok(items) }
}

/// Parses one of an enum's names, and lists them in the help.
pub fn choice<T>() -> ValueParser
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>()).into()
}

/// Parses a whole number, which may be written as `10000`, `10_000` or `1e4`.
pub fn count(text: &str) -> Result<u64, String> {
    let number = text.replace('_', "").parse::<f64>().ok();
    let whole = number.filter(|n| n.fract() == 0.0 && (0.0..=9e15).contains(n));
    whole.map(|n| n as u64).ok_or_else(|| "write a whole number from 0 up, such as 1000".into())
}

/// Parses a number of seconds, or a time with units.
pub fn seconds(text: &str) -> Result<f64, String> {
    let with_units = |_| humantime::parse_duration(text).map(|time| time.as_secs_f64());
    text.parse().or_else(with_units).map_err(|_| "write seconds, or such as 90m or '1h 30m'".into())
}

/// Parses a number of bytes, or a size with units.
pub fn bytes(text: &str) -> Result<u64, String> {
    text.parse::<ByteSize>().map(|size| size.as_u64())
}

/// JSON has no infinity and no NaN.
fn non_finite_as_text<S: Serializer>(
    value: &Option<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match value {
        Some(number) if !number.is_finite() => serializer.collect_str(number),
        _ => value.serialize(serializer),
    }
}
