//! An asymmetric proposal of your own, on a target written as a closure of one chain.
//!
//! `cargo run --release --example own_proposal`

use manychain::{Density, Model, Options, Proposal, Settings, Step, TargetError, Verdict};

/// y = x exp(scale Z), which stays positive. Its density in y has a factor 1 / y, so
/// q(x|y) / q(y|x) = y / x.
struct Multiplicative;

impl Proposal for Multiplicative {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        step.streams.normal(step.log_hastings);
        let lanes = step.candidate.row_mut(0).iter_mut().zip(step.log_hastings).zip(step.scale);
        for ((candidate, log_ratio), scale) in lanes {
            *log_ratio *= scale;
            *candidate *= log_ratio.exp();
        }
        Ok(())
    }
}

fn main() -> Result<(), manychain::Error> {
    // Gamma(3, 1). Below zero the logarithm is NaN, which means "outside the support".
    let gamma = Density::new(1, |x| 2.0 * x[0].ln() - x[0]);
    let model = Model::new(gamma).with_proposal(Multiplicative);
    let settings =
        Settings::new(Options { scale: Some(1.5), seed: Some(1), ..Options::default() })?;
    let report = manychain::sample(&model, &settings, &())?.report;

    let x = &report.parameters[0].summary;
    let (mean, error) = (x.mean.unwrap_or(f64::NAN), x.mcse_mean.unwrap_or(f64::NAN));
    println!("mean {mean:.3} +- {error:.3}; the exact mean is 3");
    assert_eq!(report.verdict, Some(Verdict::Converged));
    assert!((mean - 3.0).abs() < 4.5 * error);
    Ok(())
}
