//! A target of your own, with no gradient and no SIMD: exp(-x^4 / 4).
//!
//! It takes the flags of `manychain sample`:
//! `cargo run --release --example quartic -- --proposal walk --scale 1 --draws 1000`

use clap::Parser;
use manychain::{Lanes, Model, Options, Settings, Target, TargetError};

struct Quartic;

impl Target for Quartic {
    fn dimension(&self) -> usize {
        1
    }

    /// Row 0 holds x for a block of chains.
    fn log_density(&self, points: &Lanes, log_density: &mut [f64]) -> Result<(), TargetError> {
        for (out, x) in log_density.iter_mut().zip(points.row(0)) {
            *out = -(x * x) * (x * x) / 4.0;
        }
        Ok(())
    }
}

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: Options,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings = Settings::new(Flags::parse().options)?;
    let fit = manychain::sample(&Model::new(Quartic), &settings, &())?;
    println!("{}", serde_json::to_string_pretty(&fit.report)?);
    Ok(())
}
