//! Options, checked against one another and completed.

use std::ops::Range;
use std::time::{Duration, Instant};

use manychain_sampler::{Plan, ProposalKind};
use manychain_store::Shard;
use twox_hash::XxHash3_128;

use crate::config::Keys;
use crate::error::refuse;
use crate::options::split_list;
use crate::{Error, Model, Options, Questions, Result, init};

const MAX_CHAINS: u64 = 1_000_000;
const MAX_DRAWS: u64 = i32::MAX as u64;
const MAX_THIN: u64 = 1_000_000_000;
pub(crate) const DEFAULT_ESS: u64 = 1000;

/// The least ESS that any verdict accepts.
pub(crate) const LEAST_ESS: f64 = 400.0;

/// The summary's memory budget when none is given.
pub(crate) const DEFAULT_MEMORY: u64 = 2 << 30;

/// Valid options, with a seed.
///
/// `max_time` and the reported times count from when they were made, so that reading the model is
/// included. Make them anew for each run.
#[derive(Clone, Debug)]
pub struct Settings {
    options: Options,
    plan: Plan,
    created: Instant,
}

impl Settings {
    /// Checks the options, reads a file of starting values, and draws a seed if none is given.
    pub fn new(mut options: Options) -> Result<Self> {
        check_ranges(&options)?;
        check_combinations(&options)?;
        let init = init::parse(&options.init)?;
        options.init = init::to_texts(&init).unwrap_or(options.init);
        let seed = match options.seed {
            Some(seed) => seed,
            // Below 2^53, so that any reader of JSON keeps it exactly.
            None => {
                getrandom::u64().map_err(|e| Error::Refused(format!("{e}; give `--seed`")))? >> 11
            }
        };
        options.seed = Some(seed);
        let plan = Plan {
            proposal: options.proposal.unwrap_or_default(),
            shape: options.shape,
            scale: options.scale,
            freedom: options.df,
            blocks: options.blocks.iter().map(|list| block(list)).collect::<Result<_>>()?,
            warmup: options.warmup,
            init,
            no_hastings: options.no_hastings == Some(true),
            seed,
        };
        Ok(Self { options, plan, created: Instant::now() })
    }

    /// The options, with the seed.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The seed, given or drawn.
    pub fn seed(&self) -> u64 {
        self.plan.seed
    }

    pub(crate) fn created(&self) -> Instant {
        self.created
    }

    pub(crate) fn plan(&self) -> &Plan {
        &self.plan
    }

    /// These settings, with the number of chains that the model gets by default if none is given.
    pub(crate) fn for_model(&self, model: &Model) -> Result<Self> {
        if model.target().dimension() + model.target().discrete().len() == 0 {
            refuse!("the model has no parameters, so there is nothing to sample");
        }
        let mut settings = self.clone();
        let chains = *settings.options.chains.get_or_insert(default_chains(model));
        if self.shard().count as u64 > chains {
            refuse!("{chains} chains cannot fill {} shards; raise `--chains`", self.shard().count);
        }
        let Options { proposal, shape, df, ref blocks, .. } = self.options;
        let chooses = proposal.is_some() || shape.is_some() || df.is_some() || !blocks.is_empty();
        if model.proposal().is_some() && chooses {
            refuse!("a model with its own proposal takes no `proposal`, `shape`, `df` or `blocks`");
        }
        Ok(settings)
    }

    pub(crate) fn shard(&self) -> Shard {
        self.options.shard.unwrap_or(Shard::WHOLE)
    }

    /// The chains of the whole run, once [`for_model`](Self::for_model) has settled them.
    pub(crate) fn total_chains(&self) -> usize {
        self.options.chains.unwrap_or(0) as usize
    }

    /// This shard's chains, counted from 0.
    pub(crate) fn chains(&self) -> Range<usize> {
        let Shard { index, count } = self.shard();
        self.total_chains() * (index - 1) / count..self.total_chains() * index / count
    }

    /// The ESS that the verdict requires.
    pub(crate) fn ess_goal(&self) -> f64 {
        let default = if self.options.draws.is_some() { 0 } else { DEFAULT_ESS };
        (self.options.ess.unwrap_or(default) as f64).max(LEAST_ESS)
    }

    /// The thinning, unless it is left to the pilots.
    pub(crate) fn thin(&self) -> Option<u64> {
        self.options.given_thin()
    }

    pub(crate) fn max_time(&self) -> Duration {
        self.options
            .max_time
            .and_then(|s| Duration::try_from_secs_f64(s).ok())
            .unwrap_or(Duration::MAX)
    }

    pub(crate) fn memory(&self) -> u64 {
        self.options.memory.unwrap_or(DEFAULT_MEMORY)
    }

    pub(crate) fn wants_summary(&self) -> bool {
        self.options.no_summary != Some(true)
    }

    pub(crate) fn saves_warmup(&self) -> bool {
        self.options.save_warmup == Some(true)
    }

    /// What a run stores to repeat itself from any folder, on any machine's cores.
    pub(crate) fn stored(&self) -> Result<Keys> {
        let mut options =
            Options { out: None, threads: None, max_time: None, ..self.options.clone() };
        for path in options.paths_mut() {
            *path = std::path::absolute(&*path).unwrap_or(path.clone());
        }
        options.to_keys()
    }

    /// The model's fingerprint, then a hash of the settings that decide what a chain stores.
    pub(crate) fn identity(&self, model: &Model) -> Result<String> {
        let defining = Options {
            model: None,
            data: Vec::new(),
            thin: self.thin(),
            draws: None,
            ess: None,
            shard: None,
            no_summary: None,
            memory: None,
            questions: Questions::default(),
            ..self.options.clone()
        };
        let keys = serde_json::Value::from(Self { options: defining, ..self.clone() }.stored()?);
        Ok(format!(
            "{}-{:032x}",
            model.fingerprint(),
            XxHash3_128::oneshot(keys.to_string().as_bytes())
        ))
    }
}

/// The names in one `--blocks`. A comma within brackets or parentheses is part of a name.
fn block(list: &str) -> Result<Vec<String>> {
    let is_whole =
        |name: &str| name.matches(['[', '(']).count() == name.matches([']', ')']).count();
    let read = |name: &str| (is_whole(name) && !name.is_empty()).then(|| name.to_owned());
    split_list(list, read).or_else(|_| refuse!("`--blocks` is `{list}`; write NAME,NAME,..."))
}

/// Every chain must run until its R-hat passes, so a costly model gets fewer.
fn default_chains(model: &Model) -> u64 {
    match model.target().operations() {
        0..2_000_000 => 256,
        2_000_000..4_000_000 => 128,
        4_000_000..8_000_000 => 64,
        _ => 32,
    }
}

fn check_ranges(options: &Options) -> Result<()> {
    let counts = [
        ("chains", options.chains, MAX_CHAINS),
        ("draws", options.draws, MAX_DRAWS),
        ("thin", options.thin, MAX_THIN),
        ("ess", options.ess, MAX_DRAWS),
    ];
    for (name, value, most) in counts {
        if let Some(value) = value.filter(|value| !(1..=most).contains(value)) {
            refuse!("`--{name}` is {value}, but must be from 1 to {most}");
        }
    }
    if let Some(scale) = options.scale {
        check_scale("--scale", scale)?;
    }
    for (name, value) in [("df", options.df), ("max-time", options.max_time)] {
        if let Some(value) = value.filter(|value| value.is_nan() || *value <= 0.0) {
            refuse!("`--{name}` is {value}, but must be positive");
        }
    }
    options.questions.check()?;
    check_memory(options.memory)
}

pub(crate) fn check_scale(flag: &str, scale: f64) -> Result<()> {
    if !(scale.is_finite() && scale > 0.0) {
        refuse!("`{flag}` has the scale {scale}, but a scale must be a positive, finite number");
    }
    Ok(())
}

pub(crate) fn check_memory(memory: Option<u64>) -> Result<()> {
    if let Some(bytes) = memory.filter(|&bytes| bytes < 1 << 20) {
        refuse!("`--memory` is {bytes} bytes, but must be at least 1MiB; write it with a unit");
    }
    Ok(())
}

fn check_combinations(options: &Options) -> Result<()> {
    let may_be_laplace = match options.proposal.unwrap_or_default() {
        ProposalKind::Laplace => true,
        ProposalKind::Auto => {
            options.scale.is_none() && options.shape.is_none() && options.blocks.is_empty()
        }
        _ => false,
    };
    if options.df.is_some() && !may_be_laplace {
        refuse!("`--df` is for `--proposal laplace`; no other has degrees of freedom");
    }
    if options.shard.is_some() && (options.seed.is_none() || options.draws.is_none()) {
        refuse!("`--shard` needs `--seed` and `--draws`, so that all shards make the same run");
    }
    Ok(())
}
