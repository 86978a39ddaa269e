//! Times a Stan program's density and gradient on one block of chains, and prints JSON.
//!
//! Usage: `gradient_rate MODEL.stan DATA.json POINT.json [FAMILY]`. With a family, it also times
//! the built-in regression of the data's `y` on its matrix `X`. `benches/stan_gradients.py` runs it.

use std::error::Error;
use std::fs::read_to_string;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use manychain_kernel::Lanes;
use manychain_regression::{Family, Link, Prior, Regression};
use manychain_sampler::Target;
use manychain_stan::{Data, Program};
use manychain_tape::Passes;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CHAINS: usize = 32;
const BATCH: Duration = Duration::from_micros(500);
const BUDGET: Duration = Duration::from_millis(30);

fn main() {
    if let Err(error) = run() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn run() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, data, point, family @ ..] = &arguments[..] else {
        return Err("usage: gradient_rate MODEL.stan DATA.json POINT.json [FAMILY]".into());
    };
    let point: Vec<f64> = serde_json::from_str(&read_to_string(point)?)?;
    let nudged = |chain| Vec::from_iter(point.iter().map(|x| x * (1.0 + 1e-6 * chain as f64)));
    let points = Lanes::from_points(&Vec::from_iter((0..CHAINS).map(nudged)));
    let text = read_to_string(data)?;

    let mut report = json!({});
    for (name, passes) in [("full", Passes::default()), ("lanes", Passes::without_algebra())] {
        let start = Instant::now();
        let mut values = Data::default();
        values.add_json(data, &text)?;
        let program =
            Program::load_with(Path::new(model), &|path| read_to_string(path), &values, passes)?;
        let load = start.elapsed().as_secs_f64();
        report[name] = measure(&program, &points)?;
        report[name]["load_seconds"] = load.into();
    }
    if let [family] = family {
        report["formula"] = measure(&regression(family, &text)?, &points)?;
    }
    println!("{report}");
    Ok(())
}

fn measure(target: &dyn Target, points: &Lanes) -> Result<Value> {
    if target.dimension() != points.rows() {
        return Err(format!("the point needs {} coordinates", target.dimension()).into());
    }
    let (mut values, mut gradient) = ([0.0; CHAINS], points.clone());
    let density_seconds = fastest(|| target.log_density(black_box(points), &mut values))?;
    let gradient_seconds =
        fastest(|| target.gradient(black_box(points), &mut values, &mut gradient))?;
    Ok(json!({
        "density_seconds": density_seconds,
        "gradient_seconds": gradient_seconds,
        "gradient": Vec::from_iter(gradient.lane(0)),
        "operations": target.operations(),
    }))
}

/// The seconds for each chain in the fastest of several batches.
fn fastest(mut evaluate: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    let (mut calls, mut batches, mut best) = (1, 0, f64::INFINITY);
    while batches < 3 || start.elapsed() < BUDGET {
        let batch = Instant::now();
        (0..calls).try_for_each(|_| evaluate())?;
        let elapsed = batch.elapsed();
        if elapsed < BATCH {
            calls *= 2;
        } else {
            best = best.min(elapsed.as_secs_f64() / (calls * CHAINS) as f64);
            batches += 1;
        }
    }
    Ok(best)
}

fn regression(family: &str, text: &str) -> Result<Regression> {
    let family = match family {
        "gaussian" => Family::Gaussian,
        "poisson" => Family::Poisson,
        "logit" => Family::Binomial(Link::Logit),
        "probit" => Family::Binomial(Link::Probit),
        "negative-binomial" => Family::NegativeBinomial,
        _ => return Err(format!("`{family}` is not a family").into()),
    };
    let mut json: Value = serde_json::from_str(text)?;
    let rows: Vec<Vec<f64>> = serde_json::from_value(json["X"].take())?;
    let size = rows.first().map_or(0, Vec::len);
    let data = manychain_regression::Data {
        names: vec![String::new(); size],
        columns: (0..size).map(|column| rows.iter().map(|row| row[column]).collect()).collect(),
        response: serde_json::from_value(json["y"].take())?,
        offset: None,
        trials: None,
    };
    Ok(Regression::new(data, family, vec![Prior::Normal { location: 0.0, scale: 2.5 }; size]))
}
