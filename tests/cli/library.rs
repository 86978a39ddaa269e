//! Default runs of targets written in Rust: right, or loud.

use manychain::{
    Density, Lanes, Model, Options, ProposalKind, Report, Resume, Settings, StopReason, Target,
    TargetError, Verdict,
};

use crate::support::{assert_mentions, assert_moments};

fn settings(options: Options) -> Settings {
    Settings::new(Options { seed: Some(1), ..options }).unwrap()
}

fn run(dimension: usize, density: fn(&[f64]) -> f64, options: Options) -> Report {
    let model = Model::new(Density::new(dimension, density));
    manychain::sample(&model, &settings(options), &()).unwrap().report
}

#[test]
fn the_quartic_is_right_by_default_and_on_one_chain() {
    for chains in [None, Some(1)] {
        let report = run(1, |x| -x[0].powi(4) / 4.0, Options { chains, ..Options::default() });
        assert_moments(&serde_json::json!(report), "x", 0.0, 0.822_178_958_7);
    }
}

#[test]
fn separate_modes_and_improper_densities_give_up_early() {
    let densities: [fn(&[f64]) -> f64; 3] = [
        |x| -(x[0].abs() - 10.0).powi(2) / 2.0 - x[1] * x[1],
        |x| -(-x[0]).exp().ln_1p() - x[1] * x[1],
        |x| -x[1] * x[1],
    ];
    for density in densities {
        let report = run(2, density, Options { chains: Some(64), ..Options::default() });
        assert!(report.verdict > Some(Verdict::Converged), "{report:?}");
        assert!(
            report.draws < 5000 && report.stop_reason != Some(StopReason::Converged),
            "{report:?}"
        );
        assert_mentions(&report.warnings.join("\n"), &["x[1]"]);
    }
}

#[test]
fn a_mode_far_from_every_start_is_found_and_named() {
    let two_modes = |x: &[f64]| -((x[0] - 10.0).abs() - 10.0).powi(2) / 2.0 - x[1] * x[1];
    let report = run(2, two_modes, Options::default());
    assert_eq!(report.verdict, Some(Verdict::NotConverged));
    assert_mentions(&report.warnings[0], &["separate mode", "`x[1]` near 20.0"]);
}

#[test]
fn a_cauchy_under_laplace_is_flagged() {
    let options = Options { proposal: Some(ProposalKind::Laplace), ..Options::default() };
    let report = run(1, |x| -(x[0] * x[0]).ln_1p(), options);
    assert_eq!(report.verdict, Some(Verdict::NotConverged));
    assert_mentions(&report.warnings.join("\n"), &["too light"]);
}

#[test]
fn a_folder_holds_what_memory_holds_and_resumes_with_the_same_model() {
    let folder = tempfile::tempdir().unwrap();
    let model =
        |version| Model::new(Density::new(2, |x| -x[0] * x[0] - x[1].abs())).with_version(version);
    let options = |draws, out| Options { draws: Some(draws), out, ..Options::default() };
    let in_memory = manychain::sample(&model("a"), &settings(options(90, None)), &()).unwrap();
    manychain::sample(&model("a"), &settings(options(40, Some(folder.path().into()))), &())
        .unwrap();

    let request = Resume { draws: Some(90), ..Resume::default() };
    let refusal = manychain::resume(folder.path(), &request, Some(&model("b")), &()).err().unwrap();
    assert_mentions(&refusal, &["have changed"]);
    let resumed = manychain::resume(folder.path(), &request, Some(&model("a")), &()).unwrap();
    assert_eq!(resumed.column("x[2]").unwrap(), in_memory.column("x[2]").unwrap());
}

#[test]
fn a_targets_error_comes_back_as_it_was() {
    struct Failing;
    impl Target for Failing {
        fn dimension(&self) -> usize {
            1
        }

        fn log_density(&self, _: &Lanes, _: &mut [f64]) -> Result<(), TargetError> {
            Err("the solver diverged".into())
        }
    }
    let result = manychain::sample(&Model::new(Failing), &settings(Options::default()), &());
    assert_eq!(result.err().unwrap().to_string(), "the solver diverged");
}
