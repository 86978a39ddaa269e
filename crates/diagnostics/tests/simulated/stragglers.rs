//! One bad chain among many good ones fails the run and is named, though R-hat passes.

use std::ops::Range;

use manychain_diagnostics::*;

use crate::judge_draws;
use crate::processes::{Process, Random};

const BAD: usize = 700;
const CHAINS: usize = 1024;

/// What the bad chain records, given what it would have recorded.
type Fault = fn(f64) -> f64;

fn judge_with(healthy: &[f64], during: Range<usize>, fault: Fault) -> Judgement {
    let mut values = healthy.to_vec();
    for iteration in during {
        values[iteration * CHAINS + BAD] = fault(values[iteration * CHAINS + BAD]);
    }
    judge_draws(&values, CHAINS, Role::Unknown)
}

#[test]
fn one_bad_chain_in_1024_is_named() {
    // The span of the run in tenths, the fault, its wording, and whether more draws are useless.
    let faults: [(Range<usize>, Fault, &str, bool); 12] = [
        (0..10, |_| 0.0, "never moved", true),
        (0..10, |_| 0.67, "never moved", true),
        (0..5, |_| 0.1, "barely moved", false),
        (5..10, |_| -0.4, "barely moved", false),
        (2..7, |x| 0.3 + 1e-9 * x, "barely moved", false),
        (0..10, |x| 1e-3 * x, "barely moved", true),
        (0..10, |x| 0.45 + 0.1 * x, "spreads far less", false),
        (0..10, |x| 5.0 * x, "spreads far more", false),
        (0..10, |x| 1.5 + x, "lies apart", false),
        (0..10, |x| 8.0 + x, "lies apart", true),
        (0..10, |x| -50.0 + 1e-6 * x, "lies apart", true),
        (5..10, |x| 8.0 + x, "lies apart", false),
    ];
    for (process, draws) in [
        (Process::Autoregressive(0.0), 100),
        (Process::NormalProposal(1.3), 200),
        (Process::Autoregressive(0.7), 700),
        (Process::Walk(4.8), 1000),
    ] {
        let healthy = process.run(&mut Random::new(1), CHAINS, draws);
        let judgement = judge_draws(&healthy, CHAINS, Role::Unknown);
        assert_eq!(judgement.verdict, Verdict::Converged, "{process:?}: {judgement:?}");
        for (index, (tenths, fault, words, hopeless)) in faults.iter().enumerate() {
            let during = tenths.start * draws / 10..tenths.end * draws / 10;
            let judgement = judge_with(&healthy, during, *fault);
            let context = format!("{process:?}, fault {index}: {judgement:?}");
            assert_eq!(judgement.verdict, Verdict::NotConverged, "{context}");
            assert!(judgement.warnings[0].contains(&format!("chain 701 {words}")), "{context}");
            assert_eq!(judgement.warnings[0].matches("chain ").count(), 1, "{context}");
            assert_eq!(judgement.chains_disagree, *hopeless, "{context}");
        }
    }
}

#[test]
fn a_frozen_chain_is_found_among_few_sticky_or_discrete_ones() {
    for (process, chains, draws) in [
        (Process::Autoregressive(0.0), 2, 1000),
        (Process::Autoregressive(0.0), 10_000, 40),
        (Process::Walk(25.0), 64, 5001),
        (Process::Rare { share: 0.3, refresh: 1.0 }, 1024, 300),
    ] {
        let mut values = process.run(&mut Random::new(2), chains, draws);
        values.iter_mut().skip(1).step_by(chains).for_each(|x| *x = 0.0);
        let judgement = judge_draws(&values, chains, Role::Derived);
        assert!(
            judgement.warnings[0].contains("chain 2 never moved"),
            "{process:?}: {judgement:?}"
        );
    }
}

#[test]
fn several_stuck_chains_do_not_hide_each_other() {
    let mut values = Process::Autoregressive(0.3).run(&mut Random::new(3), CHAINS, 400);
    for chain in 0..10 {
        for iteration in 0..150 + 3 * chain {
            values[iteration * CHAINS + chain] = 0.5;
        }
    }
    let summary = &summarize(Draws::new(&values, CHAINS), None);
    let chain_numbers: Vec<i64> = (5000..).take(CHAINS).collect();
    let criteria = Criteria { chain_numbers: &chain_numbers, ..Criteria::default() };
    let judgement = judge(&[Quantity { name: "mu", role: Role::Parameter, summary }], &criteria);
    assert!(judgement.worst_rhat < Some(MAX_RHAT));
    let warning = &judgement.warnings[0];
    assert!(
        warning.contains("chain 5009 barely moved for 17") && warning.contains("7 more"),
        "{warning}"
    );
}
