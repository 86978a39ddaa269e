//! The verdict on discrete parameters and on indicators.

use manychain_diagnostics::{Verdict::*, *};

use crate::judge_alone;
use crate::processes::{Process, Random};

/// Judges 0/1 quantities of one role, beside a continuous parameter that has mixed.
fn judge_labels(labels: &[Summary], chains: usize, draws: usize, role: Role) -> Judgement {
    let values = Process::Autoregressive(0.0).run(&mut Random::new(1), chains, draws);
    let summary = &summarize(Draws::new(&values, chains), None);
    let labels = labels.iter().map(|summary| Quantity { name: "z", role, summary });
    let all: Vec<_> =
        labels.chain([Quantity { name: "mu", role: Role::Parameter, summary }]).collect();
    judge(&all, &Criteria::default())
}

/// 200 draws of a label that is drawn afresh at each step, with `edit` applied to each.
fn label(chains: usize, share: f64, edit: impl Fn(usize, usize, f64) -> f64) -> Summary {
    let values = Process::Rare { share, refresh: 1.0 }.run(&mut Random::new(2), chains, 200);
    let edited = |(x, at): (f64, usize)| edit(at % chains, at / chains, x);
    summarize(
        Draws::new(&values.into_iter().zip(0..).map(edited).collect::<Vec<_>>(), chains),
        None,
    )
}

#[test]
fn a_label_may_be_constant_or_still_in_one_chain() {
    let constant = label(256, 0.0, |_, _, x| x);
    let still = label(256, 0.5, |chain, _, x| if chain == 9 { 1.0 } else { x });
    for (summary, words) in [(constant, "constant"), (still, "chain 10 never moved")] {
        let labels = [summary];
        let Judgement { verdict, warnings, .. } = judge_labels(&labels, 256, 200, Role::Discrete);
        assert!(verdict == Converged && warnings[0].contains(words), "{warnings:?}");
        assert_eq!(judge_labels(&labels, 256, 200, Role::Parameter).verdict, NotConverged);
    }
}

#[test]
fn chains_that_disagree_on_a_label_fail() {
    for (chains, apart) in [(4, 1), (32, 1), (256, 1), (256, 8), (256, 128), (2048, 1)] {
        for share in [0.0, 0.001, 0.02] {
            let labels = [label(chains, share, |chain, _, x| if chain < apart { 1.0 } else { x })];
            let judgement = judge_labels(&labels, chains, 200, Role::Discrete);
            assert_eq!(judgement.verdict, NotConverged, "{apart} of {chains}, at {share}");
        }
    }
}

#[test]
fn hundreds_of_rarely_changing_labels_pass() {
    let (chains, draws, mut random) = (32, 600, Random::new(3));
    let mut simulate = |index: usize| {
        // Shares from 1 in 100,000 to 1 in 100, in visits of 10 draws.
        let share = libm::pow(10.0, -5.0 + index as f64 / 200.0);
        let values = Process::Rare { share, refresh: 0.1 }.run(&mut random, chains, draws);
        summarize(Draws::new(&values, chains), None)
    };
    let labels: Vec<_> = (0..600).map(&mut simulate).collect();
    assert!(labels.iter().filter(|label| label.rhat > Some(MAX_RHAT)).count() > 50);
    for role in [Role::Discrete, Role::Derived, Role::Question, Role::Unknown] {
        let judgement = judge_labels(&labels, chains, draws, role);
        assert_eq!(judgement.verdict, Converged, "{role:?}: {:?}", judgement.warnings);
        assert!(judgement.worst_rhat <= Some(MAX_RHAT));
    }
}

#[test]
fn a_rare_value_is_not_excused_alone_or_if_its_share_is_vague() {
    let visit = |chains| label(chains, 0.0, |chain, draw, _| f64::from(chain == 1 && draw < 36));
    assert_eq!(judge_labels(&[visit(256)], 256, 200, Role::Discrete).verdict, Converged);
    assert_eq!(judge_alone(&visit(256), Role::Discrete).verdict, NotConverged);
    assert_eq!(judge_labels(&[visit(4)], 4, 200, Role::Discrete).verdict, NotConverged);
}
