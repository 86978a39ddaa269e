//! The commands and their flags.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args, FromArgMatches, Parser, Subcommand};
use manychain_engine::{Grid, Keys, Options, Resume, count, seconds};

/// Metropolis-Hastings on hundreds of chains at once, checked and stored as Parquet
#[derive(Debug, Parser)]
#[command(name = "manychain", version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Display")]
    pub json: bool,

    /// Show no progress
    #[arg(long, short, global = true, help_heading = "Display")]
    pub quiet: bool,
}

const EXIT_STATUS: &str = "Exit status: 0 done; 1 refused or failed; 2 usage; 3 the draws are there \
    but have not converged; 128 plus the signal if interrupted.";

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Sample a regression, a Stan program or a finite state space, until it has converged
    #[command(arg_required_else_help = true)]
    Sample {
        /// A TOML file of these flags, or a run to repeat; flags override it
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        #[command(flatten)]
        options: Box<Options>,
        /// Also write an HTML page of the run, as report.html in its folder
        #[arg(long, help_heading = "Display")]
        report: bool,
    },

    /// Compare proposal scalings on a regression or a Stan program
    #[command(arg_required_else_help = true, allow_negative_numbers = true)]
    Sweep {
        /// A TOML file of the model's flags, or a run; flags override it
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        #[command(flatten)]
        options: Box<SweepOptions>,
        #[command(flatten)]
        grid: Grid,
        /// Also write an HTML page of the sweep, beside its table
        #[arg(long, help_heading = "Display")]
        report: bool,
    },

    /// Run many jobs on shared cores; run it again to carry on
    Batch {
        /// The jobs
        #[arg(value_name = "JOBS.toml")]
        jobs: PathBuf,
        /// The folder for the jobs' runs and the table of results
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Stop, resumably, after this long: seconds, or such as 90m or 2h
        #[arg(long, value_name = "TIME", value_parser = seconds)]
        max_time: Option<f64>,
        /// The number of threads [default: all cores]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=manychain_engine::MAX_THREADS as i64))]
        threads: Option<u16>,
        /// Also write an HTML page of the jobs, as DIR/report.html
        #[arg(long, help_heading = "Display")]
        report: bool,
    },

    /// Finish a run, or extend it
    Resume {
        /// The run folder
        run: PathBuf,
        #[command(flatten)]
        request: Resume,
    },

    /// Summarise and check a run, or anybody's draws in CSV or Parquet
    Summary(crate::summary::Request),

    /// Solve a finite state space's chain, in exact fractions
    Exact {
        /// Its `states`, `weights` and `proposal` matrix
        #[arg(value_name = "GRID.toml")]
        space: PathBuf,
        /// Drop the Hastings correction, to show the bias
        #[arg(long)]
        no_hastings: bool,
    },

    /// Write one HTML page of plots for a run, a sweep, a batch or a file of draws
    Report {
        /// The folder of a run, a sweep or a batch, or files that `summary` reads
        #[arg(value_name = "RUN|FILE", required = true)]
        paths: Vec<PathBuf>,
        /// The page [default: report.html in the folder, or NAME.report.html beside the file]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// The number of threads [default: all cores]
        #[arg(long, value_name = "N", value_parser = count)]
        threads: Option<u64>,
    },

    /// Print a Stan program's log density, gradient and values, as JSON
    Density {
        /// The program
        #[arg(value_name = "MODEL.stan")]
        model: PathBuf,
        /// Its data: JSON, CSV, TSV, Parquet or Arrow IPC
        #[arg(long, value_name = "FILE")]
        data: Vec<PathBuf>,
        /// A JSON list of unconstrained points [default: one point of zeros]
        #[arg(long, value_name = "POINTS.json")]
        at: Option<PathBuf>,
    },
}

/// The flags of `sample` that a sweep takes too.
#[derive(Debug)]
pub struct SweepOptions(pub Options);

impl SweepOptions {
    fn flags() -> Vec<Arg> {
        let adapt = |flag: &Arg| match flag.get_id().as_str() {
            "chains" => Some(flag.clone().help("Chains in each cell [default: 256]")),
            "draws" => Some(flag.clone().help(
                "Steps of each chain in each cell [default: 1000, or 60 for each dimension]",
            )),
            "out" => Some(
                flag.clone()
                    .help("Write the table to DIR/sweep.parquet, or to a file ending in .parquet"),
            ),
            "memory" => {
                Some(flag.clone().help("The memory that the cells may use [default: 2GiB]"))
            }
            "df" | "init" | "seed" | "warmup" | "keep" | "threads" => Some(flag.clone()),
            _ => (flag.get_help_heading() == Some("Model")).then(|| flag.clone()),
        };
        Options::augment_args(clap::Command::new("")).get_arguments().filter_map(adapt).collect()
    }
}

impl Args for SweepOptions {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Self::flags())
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SweepOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |flag: &Arg| {
            let mut texts: Vec<_> = matches
                .get_raw(flag.get_id().as_str())?
                .map(|text| text.to_string_lossy())
                .collect();
            let value = if texts.len() == 1 { texts.remove(0).into() } else { texts.into() };
            Some((flag.get_id().to_string(), value))
        };
        let keys: Keys = Self::flags().iter().filter_map(given).collect();
        Options::from_keys(&keys)
            .map(Self)
            .map_err(|error| clap::Error::raw(ErrorKind::InvalidValue, error))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}
