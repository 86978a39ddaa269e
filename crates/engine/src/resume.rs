//! Finishing or extending a run in its folder.

use std::path::{Path, PathBuf};

use clap::Args;
use manychain_store::{Phase, RunFolder, Shard, ShardWriter};

use crate::checkpoint::Checkpoint;
use crate::config::into_keys;
use crate::control::{Observer, with_threads};
use crate::error::refuse;
use crate::options::{bytes, count, seconds};
use crate::run::Run;
use crate::sink::{Sink, Writer};
use crate::{Error, Fit, Model, Options, Questions, Result, Settings, summary};

/// What may change when a run is resumed.
#[derive(Clone, Debug, Default, Args)]
#[command(about = None, long_about = None)]
pub struct Resume {
    /// Extend to this many draws per chain in all
    #[arg(long, value_name = "N", value_parser = count, conflicts_with = "ess")]
    pub draws: Option<u64>,

    /// Extend until converged with this bulk and tail ESS
    #[arg(long, value_name = "N", value_parser = count)]
    pub ess: Option<u64>,

    /// The shard to resume [default: each one in the folder, in turn]
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,

    /// Where the program is now, if it has moved
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,

    /// Where the data are now, if they have moved
    #[arg(long, value_name = "FILE")]
    pub data: Vec<PathBuf>,

    /// Stop, resumably, after this long: seconds, or such as 90m or 2h
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub max_time: Option<f64>,

    /// Leave out the summary [default: as the run did]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    pub no_summary: Option<bool>,

    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = count)]
    pub threads: Option<u64>,

    /// The memory that the summary may use, such as 8GiB [default: as the run did]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    pub memory: Option<u64>,

    /// What is left out is asked as the run asked it.
    #[command(flatten)]
    pub questions: Questions,
}

/// Carries a run on to its end, or to a new length, with the draws that it would have had unbroken.
///
/// The model is read from the files that the run names, unless one is given, as one written in
/// Rust must be. A model or data that have changed are refused.
pub fn resume(
    folder: &Path,
    request: &Resume,
    model: Option<&Model>,
    observer: &dyn Observer,
) -> Result<Fit> {
    with_threads(request.threads, || {
        if let Some(shard) = request.shard {
            return resume_shard(folder, shard, request, model, observer);
        }
        let shards = RunFolder::shards_in(folder)?;
        let began = std::time::Instant::now();
        for &shard in &shards {
            let left =
                request.max_time.map(|limit| (limit - began.elapsed().as_secs_f64()).max(1e-9));
            let max_time = if shard == shards[0] { request.max_time } else { left };
            let fit = resume_shard(
                folder,
                shard,
                &Resume { max_time, ..request.clone() },
                model,
                observer,
            )?;
            if shards.len() == 1 || fit.report.stop_reason.is_some_and(|stop| stop.is_unfinished())
            {
                return Ok(fit);
            }
        }
        summary::summarize_run(folder, &request.questions, request.memory)
    })
}

fn resume_shard(
    folder: &Path,
    shard: Shard,
    request: &Resume,
    model: Option<&Model>,
    observer: &dyn Observer,
) -> Result<Fit> {
    let (writer, bytes) = ShardWriter::reopen(folder, shard)?;
    let unreadable = |error| {
        Error::Refused(format!("the checkpoint in {} cannot be read: {error}", folder.display()))
    };
    let mut checkpoint =
        bytes.map(|bytes| Checkpoint::decode(&bytes)).transpose().map_err(unreadable)?;
    let stored = match &checkpoint {
        Some(checkpoint) => checkpoint.settings.clone(),
        None => into_keys(writer.layout().settings.clone()).unwrap_or_default(),
    };

    let have = writer.iterations(Phase::Draws) as u64;
    if let Some(draws) = request.draws.filter(|&draws| draws < have) {
        refuse!(
            "{} already has {have} draws, more than {draws}; `--draws` is the new total",
            if shard == Shard::WHOLE { "the run".into() } else { format!("shard {shard}") }
        );
    }
    if request.ess.is_some() && shard != Shard::WHOLE {
        refuse!("shards must all reach the same length; extend them with `--draws`, not `--ess`");
    }
    let mut stored = Options::from_keys(&stored)?;
    let Resume {
        draws, ess, model: program, data, max_time, no_summary, memory, questions, ..
    } = request.clone();
    let mut changes = Options {
        draws,
        ess,
        model: program,
        data,
        max_time,
        no_summary,
        memory,
        questions,
        ..Options::default()
    };
    if draws.is_some() || ess.is_some() {
        // The length changes, so the thinning that went with the old one is now a setting.
        changes.thin = stored.given_thin();
        stored.ess = None;
        if let Some(Checkpoint { state, .. }) = &mut checkpoint {
            changes.thin = state.thin.or(changes.thin);
            (state.stopping, state.extended) = (None, true);
        }
    }
    let settings = Settings::new(stored.overridden_by(&changes)?)?;

    let loaded;
    let model = match model {
        Some(model) => model,
        None => {
            check_present(settings.options())?;
            loaded = Model::load(&settings)?;
            &loaded
        }
    };
    if !model.made_run(&writer.layout().identity) {
        let files: Vec<_> =
            settings.options().inputs().map(|path| path.display().to_string()).collect();
        refuse!(
            "the model or its data have changed since the run in {} began; restore {}, or sample \
             into a new folder",
            folder.display(),
            if files.is_empty() { "the model".into() } else { files.join(" and ") }
        );
    }
    let run = Run::new(model, &settings, Some(folder), checkpoint, observer)?;
    run.finish(Sink::Folder(Writer::spawn(writer)))
}

fn check_present(options: &Options) -> Result<()> {
    if options.inputs().next().is_none() {
        refuse!(
            "this run's model was a function in Rust or Python; resume it from the program that made it"
        );
    }
    if let Some(path) = options.inputs().find(|path| !path.exists()) {
        let flag = if options.model.as_deref() == Some(path) { "--model" } else { "--data" };
        refuse!(
            "the run needs {}, which is gone; give its new place with `{flag}`",
            path.display()
        );
    }
    Ok(())
}
