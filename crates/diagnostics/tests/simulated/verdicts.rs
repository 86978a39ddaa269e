//! The verdict's rules and wording.

use manychain_diagnostics::{Verdict::*, *};

use crate::processes::{Process, Random};
use crate::{judge_alone, judge_draws};

fn healthy() -> Vec<f64> {
    Process::Autoregressive(0.0).run(&mut Random::new(1), 8, 200)
}

#[test]
fn a_role_decides_what_a_constant_or_a_nan_means() {
    let good = summarize(Draws::new(&healthy(), 8), None);
    let with = |value| [&healthy()[1..], &[value]].concat();
    let roles = [Role::Parameter, Role::Derived, Role::LogDensity, Role::Unknown];
    for (values, outcomes) in [
        (vec![3.0; 1600], [(NotConverged, 1), (Converged, 1), (Converged, 0), (Converged, 1)]),
        (with(f64::NAN), [(Invalid, 1), (Converged, 1), (Invalid, 1), (Invalid, 1)]),
        (with(f64::NEG_INFINITY), [(Invalid, 1); 4]),
        (vec![f64::NEG_INFINITY; 1600], [(Invalid, 1), (Converged, 1), (Invalid, 1), (Invalid, 1)]),
    ] {
        let summary = &summarize(Draws::new(&values, 8), None);
        for (role, outcome) in roles.into_iter().zip(outcomes) {
            let other = Quantity { name: "mu", role: Role::Parameter, summary: &good };
            let judgement =
                judge(&[other, Quantity { name: "odd", role, summary }], &Criteria::default());
            assert_eq!((judgement.verdict, judgement.warnings.len()), outcome, "{role:?}");
            assert!(judgement.warnings.iter().all(|warning| warning.contains("odd")));
            assert_ne!(judge_alone(summary, role).verdict, Converged, "{role:?} alone");
        }
    }
}

#[test]
fn nothing_to_judge_never_converges() {
    assert_eq!(judge(&[], &Criteria::default()).verdict, NotConverged);
    for draws in [0, 1, 11] {
        let values = Process::Autoregressive(0.0).run(&mut Random::new(2), 4096, draws);
        let judgement = judge_draws(&values, 4096, Role::Unknown);
        assert_eq!(judgement.verdict, NotConverged);
        assert!(judgement.warnings[0].contains(&format!("has {draws}; run longer")));
    }
}

#[test]
fn the_least_ess_must_reach_the_criterion() {
    let summary = &summarize(Draws::new(&healthy(), 8), None);
    let least = summary.ess_bulk.unwrap().min(summary.ess_tail.unwrap());
    for (min_ess, verdict) in [(least, Converged), (least.next_up(), NotConverged)] {
        let criteria = Criteria { min_ess, ..Criteria::default() };
        let judgement = judge(&[Quantity { name: "x", role: Role::Parameter, summary }], &criteria);
        assert_eq!((judgement.verdict, judgement.least_ess), (verdict, Some(least)));
    }
}

#[test]
fn a_thousand_bad_quantities_give_one_line_with_the_worst_first() {
    let summary = summarize(Draws::new(&healthy(), 8), None);
    let spoil = |i| {
        (format!("b[{i}]"), Summary { rhat: Some(1.02 + f64::from(i) / 1e3), ..summary.clone() })
    };
    let columns: Vec<_> = (0..1000).map(spoil).collect();
    let quantities: Vec<_> = columns
        .iter()
        .map(|(name, summary)| Quantity { name, role: Role::Parameter, summary })
        .collect();
    let warnings = judge(&quantities, &Criteria::default()).warnings;
    assert_eq!(warnings.len(), 1);
    assert!(
        warnings[0].contains("for b[999] (") && warnings[0].contains("997 more"),
        "{warnings:?}"
    );
}

#[test]
fn start_groups_tell_too_short_from_disagreement() {
    let groups: Vec<u32> = (0..256).map(|chain| chain % 32).collect();
    let slow = Process::Autoregressive(0.98).run(&mut Random::new(3), 256, 100);
    type Change = fn(f64, usize) -> f64;
    let cases: [(Change, &str); 4] = [
        (|x, _| x, "too short: run longer"),
        (|x, index| x + (index / 256) as f64, "too short: run longer"),
        (|x, index| x + 6.0 * (index % 2) as f64, "the chains disagree on x"),
        (|x, index| x * (1 + 20 * (index % 2)) as f64, "the chains disagree on x"),
    ];
    for (change, words) in cases {
        let values: Vec<f64> = slow.iter().zip(0..).map(|(&x, index)| change(x, index)).collect();
        let summary = summarize(Draws::new(&values, 256), Some(&groups));
        let judgement = judge_alone(&summary, Role::Parameter);
        assert_eq!(judgement.verdict, NotConverged);
        assert!(judgement.warnings.last().unwrap().contains(words), "{judgement:?}");
        assert_eq!(judgement.chains_disagree, words.contains("disagree"), "{judgement:?}");
    }
}

#[test]
fn only_heavy_tails_warn_of_undefined_moments() {
    type Draw = fn(&mut Random) -> f64;
    let cases: [(Draw, Option<&str>); 10] = [
        (|random| random.student(1), Some("the mean and the sd")),
        (|random| 1e6 + random.student(1).abs(), Some("the mean and the sd")),
        (|random| random.student(2), Some("the sd and the MCSE")),
        (|random| random.student(5), None),
        (Random::normal, None),
        (Random::exponential, None),
        (|random| libm::exp(0.5 * random.normal()), None),
        (|random| libm::exp(random.normal()), None),
        (|random| (0.5 * random.exponential()).floor(), None),
        (|random| random.normal() + if random.uniform() < 0.005 { 100.0 } else { 0.0 }, None),
    ];
    let mut random = Random::new(4);
    for (case, (draw, words)) in cases.into_iter().enumerate() {
        let values: Vec<f64> = (0..256 * 400).map(|_| draw(&mut random)).collect();
        let Judgement { verdict, warnings, .. } = judge_draws(&values, 256, Role::Parameter);
        assert_eq!(
            (verdict, warnings.len()),
            (Converged, words.iter().len()),
            "{case}: {warnings:?}"
        );
        assert!(words.is_none_or(|words| warnings[0].contains(words)), "{case}: {warnings:?}");
    }
}

#[test]
fn summaries_and_verdicts_serialise_under_their_public_names() {
    let summary = summarize(Draws::new(&[1.0, 1.0], 2), None);
    let text = serde_json::to_string(&summary).unwrap();
    let expected = r#"{"mean":1.0,"sd":0.0,"q2.5":1.0,"q50":1.0,"q97.5":1.0,"mcse_mean":null,"mcse_sd":null,"ess_bulk":null,"ess_tail":null,"rhat":null,"rhat_nested":null,"mcse_q2.5":null,"mcse_q50":null,"mcse_q97.5":null,"lower":1.0,"upper":1.0,"mcse_lower":null,"mcse_upper":null,"interval":0.95,"hdi":false}"#;
    assert_eq!(text, expected);
    assert_eq!(serde_json::from_str::<Summary>(&text).unwrap().q97_5, Some(1.0));
    assert_eq!(serde_json::to_string(&NotConverged).unwrap(), r#""not_converged""#);
}

#[test]
fn a_shared_start_that_r_hat_misses_is_drift() {
    let stationary = Process::Autoregressive(0.0).run(&mut Random::new(6), 4096, 100);
    assert_eq!(judge_draws(&stationary, 4096, Role::Parameter).verdict, Converged);
    // The first draw is out in a tail, or the first three are at the mode.
    for (start, draws) in [(2.0, 1), (0.0, 3)] {
        let mut values = stationary.clone();
        values[..4096 * draws].fill(start);
        let judgement = judge_draws(&values, 4096, Role::Parameter);
        assert!(judgement.worst_rhat < Some(MAX_RHAT) && judgement.start_bias.is_some());
        assert_eq!(judgement.verdict, NotConverged);
        assert!(judgement.warnings[0].ends_with("longer warm-up"), "{judgement:?}");
    }
}
