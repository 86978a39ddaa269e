//! The `summary` command.

use std::path::PathBuf;

use clap::Args;
use manychain_engine::{self as engine, Questions, Result, bytes, count};

use crate::commands::status;
use crate::output::{self, Output};
use crate::render;

#[derive(Debug, Args)]
pub struct Request {
    /// A run folder, or a file indexed by .chain and .iteration, or by chain and draw
    #[arg(value_name = "RUN|FILE", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    questions: Questions,
    /// The memory that it may use, such as 8GiB [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<u64>,
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = count)]
    threads: Option<u64>,
}

impl Request {
    pub fn run(self, output: &Output) -> Result<u8> {
        let summarize = || engine::summarize(&self.paths, &self.questions, self.memory);
        let report = engine::with_threads(self.threads, summarize)?.report;
        report.notices.iter().for_each(|notice| output::notice(notice));
        output.result(&report, render::report)?;
        Ok(status(&report))
    }
}
