//! The `summary` command.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use manychain_engine::{self as engine, Questions, Result, bytes, count};

use crate::commands::status;
use crate::output::{self, Output};
use crate::render;

#[derive(Debug, Args)]
pub struct Request {
    /// A run folder; a file indexed by .chain and .iteration, or by chain and draw; or CmdStan's files
    #[arg(value_name = "RUN|FILE", required = true)]
    paths: Vec<PathBuf>,
    /// How to print the table
    #[arg(long, default_value = "text", conflicts_with = "json")]
    format: Format,
    /// The memory that it may use, such as 8GiB [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<u64>,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = count)]
    threads: Option<u64>,
    #[command(flatten)]
    questions: Questions,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Csv,
    Markdown,
}

impl Request {
    pub fn run(self, output: &Output) -> Result<u8> {
        let summarize = || engine::summarize(&self.paths, &self.questions, self.memory);
        let report = engine::with_threads(self.threads, summarize)?.report;
        report.notices.iter().for_each(|notice| output::notice(notice));
        match self.format {
            Format::Text => output.result(&report, render::report)?,
            Format::Markdown => output.result(&report, render::markdown)?,
            Format::Csv => {
                output.result(&report, render::csv)?;
                report
                    .warnings
                    .iter()
                    .for_each(|text| output::message(&format!("warning: {text}")));
            }
        }
        Ok(status(&report))
    }
}
