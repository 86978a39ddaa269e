//! A regression or a Stan program through the library, with its draws kept in memory.
//!
//! It takes the flags of `manychain sample`:
//! `cargo run --release --example in_memory -- data/quartic.stan`

use clap::Parser;
use manychain::{Model, Options, Settings};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: Options,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings = Settings::new(Flags::parse().options)?;
    let fit = manychain::sample(&Model::load(&settings)?, &settings, &())?;
    println!("{}", serde_json::to_string_pretty(&fit.report)?);
    Ok(())
}
