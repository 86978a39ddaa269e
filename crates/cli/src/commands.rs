//! Each command's one call to the engine. Each returns its exit status.

mod page;

use std::path::{Path, PathBuf};
use std::time::Duration;

use manychain_engine::{
    self as engine, Error, Grid, JobStatus, Model, Options, Report, Result, Settings, Shard,
    StopReason, Verdict,
};

use crate::args::Command;
use crate::output::{self, FAILED, NOT_CONVERGED, Output};
use crate::render;
use crate::terminal::Terminal;

/// Where a run goes when it is given no folder.
const RUNS: &str = "runs";

pub fn run(command: Command, output: &Output) -> Result<u8> {
    match command {
        Command::Sample { config, options, report } => {
            let settings = Settings::new(with_config(config.as_deref(), *options)?)?;
            let terminal = Terminal::new(output);
            let had_page = settings.options().out.as_deref().is_some_and(page::exists);
            let fit = engine::with_threads(settings.options().threads, || {
                let model = Model::load(&settings)?;
                engine::sample_under(Path::new(RUNS), &model, &settings, &terminal)
            })?;
            let status = conclude(&fit.report, fit.report.shard, None, terminal.close(), output)?;
            let folder = fit.report.out.filter(|_| report || had_page);
            Ok(folder.map_or(status, |folder| {
                page::add_stored(&folder, status, settings.options().threads)
            }))
        }
        Command::Sweep { config, options, grid, report } => {
            sweep(with_config(config.as_deref(), options.0)?, &grid, report, output)
        }
        Command::Batch { jobs, out, max_time, threads, report } => {
            let status = batch(&jobs, &out, max_time, threads, output)?;
            Ok(if report || page::exists(&out) {
                page::add_stored(&out, status, None)
            } else {
                status
            })
        }
        Command::Resume { run, request } => {
            let (terminal, had_page) = (Terminal::new(output), page::exists(&run));
            let fit = engine::resume(&run, &request, None, &terminal)?;
            // Shards are extended in turn, so some may not have heard of the new length yet.
            let draws = request.draws.filter(|_| fit.report.shard != request.shard);
            let status = conclude(&fit.report, request.shard, draws, terminal.close(), output)?;
            Ok(if had_page { page::add_stored(&run, status, request.threads) } else { status })
        }
        Command::Report { paths, out, threads } => page::run(&paths, out, threads, output),
        Command::Summary(request) => request.run(output),
        Command::Exact { space, no_hastings } => {
            output.result(&engine::exact(&space, no_hastings)?, render::exact).map(|()| 0)
        }
        Command::Density { model, data, at } => density(model, data, at.as_deref(), output),
    }
}

/// The flags, over the config file if there is one.
fn with_config(config: Option<&Path>, flags: Options) -> Result<Options> {
    match config {
        Some(path) => Options::from_file(path)?.overridden_by(&flags),
        None => Ok(flags),
    }
}

fn sweep(options: Options, grid: &Grid, report: bool, output: &Output) -> Result<u8> {
    if report && options.out.is_none() {
        return Err(Error::Refused(
            "`--report` needs `--out`, to have a place for the page".into(),
        ));
    }
    // The grid decides these, whatever a config file says.
    let settings = Settings::new(Options { proposal: None, shape: None, scale: None, ..options })?;
    let terminal = Terminal::new(output);
    let sweep = engine::with_threads(settings.options().threads, || {
        engine::sweep(&Model::load(&settings)?, &settings, grid, &terminal)
    })?;
    drop(terminal);
    output.result(&sweep, render::sweep)?;
    let status = if sweep.winner().is_some() { 0 } else { NOT_CONVERGED };
    let out = settings.options().out.as_ref().filter(|_| report);
    Ok(out
        .map_or(status, |out| page::add(out, status, || Ok(manychain_report::sweep_page(&sweep)))))
}

fn batch(
    jobs: &Path,
    out: &Path,
    max_time: Option<f64>,
    threads: Option<u16>,
    output: &Output,
) -> Result<u8> {
    let refused =
        |flag, error: &dyn std::error::Error| Error::Refused(format!("`{flag}`: {error}"));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
    pool.build_global().map_err(|error| refused("--threads", &error))?;
    let max_time = max_time.map(Duration::try_from_secs_f64).transpose();
    let max_time = max_time.map_err(|error| refused("--max-time", &error))?;
    let terminal = Terminal::new(output);
    terminal.stop_cleanly();
    let batch = engine::batch(jobs, out, max_time, &terminal)?;
    let signal_status = terminal.close();
    output.result(&batch, render::batch)?;

    let any = |status| batch.jobs.iter().any(|job| job.status == status);
    let unfinished = any(JobStatus::Unfinished);
    if unfinished {
        let [jobs, out] = [jobs, out].map(render::shell_word);
        output::message(&format!("To carry on: manychain batch {jobs} --out {out}"));
    }
    let worst = batch.jobs.iter().filter_map(|job| job.report.as_ref()).map(status).max();
    Ok(match signal_status.filter(|_| unfinished) {
        Some(status) => status,
        None if any(JobStatus::Failed) => FAILED,
        None if unfinished => NOT_CONVERGED,
        None => worst.unwrap_or(0),
    })
}

fn density(model: PathBuf, data: Vec<PathBuf>, at: Option<&Path>, output: &Output) -> Result<u8> {
    let options = Options { model: Some(model), data, seed: Some(0), ..Options::default() };
    let model = Model::load(&Settings::new(options)?)?;
    model.notices().iter().for_each(|notice| output::notice(notice));
    let origin = || Ok(vec![engine::origin(&model)]);
    let evaluations = engine::density(&model, &at.map_or_else(origin, engine::read_points)?)?;
    output.result(&evaluations, output::json)?;
    Ok(0)
}

/// Prints a run's report and, if it is unfinished, the command that carries on.
fn conclude(
    report: &Report,
    shard: Option<Shard>,
    draws: Option<u64>,
    signal_status: Option<u8>,
    output: &Output,
) -> Result<u8> {
    output.result(report, render::report)?;
    if let (Some(reason), Some(folder)) = (report.stop_reason, &report.out)
        && reason.is_unfinished()
    {
        let draws = draws.map_or(String::new(), |draws| format!(" --draws {draws}"));
        let shard = shard.map_or(String::new(), |shard| format!(" --shard {shard}"));
        let folder = render::shell_word(folder);
        output::message(&format!("To carry on: manychain resume {folder}{shard}{draws}"));
    }
    let interrupted = report.stop_reason == Some(StopReason::Interrupted);
    Ok(signal_status.filter(|_| interrupted).unwrap_or(status(report)))
}

pub fn status(report: &Report) -> u8 {
    if report.verdict > Some(Verdict::Converged) { NOT_CONVERGED } else { 0 }
}
