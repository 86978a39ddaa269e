//! The commands of `docs/tutorial.md`, as they are written, and the figures that it states.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, TOLERANCE, assert_mentions, copy_folder, number, parameter};

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

/// The tutorial has these `words`, and their last number is `found`, but for rounding and `error`.
#[track_caller]
fn assert_states(words: &str, found: f64, error: f64) {
    assert_mentions(&TUTORIAL.replace('\n', " "), &[words]);
    let mut numbers = words.split(|c: char| !c.is_ascii_digit() && c != '.');
    let stated = numbers.rfind(|word| !word.is_empty()).unwrap();
    let decimals = stated.split_once('.').map_or(0, |(_, digits)| digits.len());
    let rounding: f64 = format!("0.5e-{decimals}").parse().unwrap();
    let off = (stated.parse::<f64>().unwrap() - found).abs();
    assert!(off <= rounding + TOLERANCE * error, "\"{words}\", but it is {found} ± {error}");
}

#[test]
fn its_commands_give_what_it_says() {
    let sandbox = Sandbox::new();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("data"), &sandbox.path("data"));
    let mut printed = String::new();
    for line in TUTORIAL.lines().filter_map(|line| line.strip_prefix("manychain ")) {
        let outcome = sandbox.run(line);
        let status = if line.ends_with("# exit 3") { 3 } else { 0 };
        assert_eq!(outcome.status, Some(status), "{line}: {outcome:?}");
        printed += &outcome.stdout;
    }
    for words in ["9/64", "95/154", "--scale 2.0", "invalid"] {
        assert!(printed.contains(words) && TUTORIAL.contains(&format!("`{words}`")), "{words}");
    }
    assert!(sandbox.path("runs/small/report.html").exists());

    let run = |name: &str| -> Value {
        serde_json::from_slice(&fs::read(sandbox.path(&format!("runs/{name}/run.json"))).unwrap())
            .unwrap()
    };
    let asked = sandbox.json("summary runs/walk --derive 'p > 1/2' --hdi", 0);
    for (words, report, name, figure, largest_error) in [
        ("finds a mean of 0.617", &run("grid"), "state", "mean", 0.002),
        ("converges on a mean of 0.625", &run("walk"), "p", "mean", 0.001),
        ("a probability of 0.773", &asked, "p > 1/2", "mean", 0.002),
        ("interval, from 0.32", &asked, "p", "lower", 0.008),
        ("to 0.92", &asked, "p", "upper", 0.008),
        ("the mean is again 0.625", &run("prior"), "p", "mean", 0.001),
        ("with a mean of 0.600", &run("biased"), "p", "mean", 0.001),
        ("an intercept of 0.700", &run("mode"), "(Intercept)", "mean", 0.001),
        ("make 0.781", &run("mode"), "exp(idp)", "mean", 0.001),
    ] {
        let row = parameter(report, name);
        let error = number(&row[format!("mcse_{figure}")]);
        assert!(error < largest_error, "{words}: {row}");
        assert_states(words, number(&row[figure]), error);
    }
    // Over 256,000 steps, a percentage has a standard error of about 0.1.
    for (words, name) in [
        ("small step 99%", "small"),
        ("large step 1%", "large"),
        ("which accepts 42%", "walk"),
        ("they accept 26%", "mode"),
    ] {
        assert_states(words, 100.0 * number(&run(name)["acceptance_rate"]), 0.1);
    }
    // The climb is nearly the same in every chain, so chance has less effect than the MCSE says.
    assert_states("mean to 0.67", number(&parameter(&run("zero"), "(Intercept)")["mean"]), 0.001);
    assert!(number(&parameter(&run("small"), "p")["rhat"]) > 2.0);
    assert!(number(&parameter(&run("biased"), "p")["rhat"]) <= 1.01);
}
