//! Healthy chains are left alone.

use manychain_diagnostics::*;

use crate::judge_alone;
use crate::processes::{Process, Random};

/// Each process with about the fewest draws at which it passes R-hat, where alarms are likeliest.
const HEALTHY: [(Process, usize); 12] = [
    (Process::Autoregressive(0.0), 24),
    (Process::Autoregressive(0.0), 100),
    (Process::Autoregressive(0.7), 550),
    (Process::Walk(4.8), 800),
    (Process::Walk(25.0), 4800),
    (Process::WalkOnStudent(3.0), 700),
    (Process::NormalProposal(1.5), 100),
    (Process::ThinTail(5.0), 100),
    (Process::ThinTail(20.0), 300),
    (Process::Rare { share: 0.001, refresh: 1.0 }, 200),
    (Process::Rare { share: 0.02, refresh: 1.0 }, 1000),
    (Process::Rare { share: 0.01, refresh: 0.1 }, 2200),
];

/// Of the quantities in about `budget` draws: how many pass R-hat, and how many of those have a
/// chain named as stuck, or else as outlying, or else are said to drift.
fn alarms(process: Process, chains: usize, draws: usize, budget: usize) -> [usize; 4] {
    let (mut random, mut workspace) = (Random::new((chains * draws) as u64), Workspace::default());
    let mut counts = [0; 4];
    for _ in 0..budget.div_ceil(chains * draws) {
        let values = process.run(&mut random, chains, draws);
        let summary = workspace.summarize(Draws::new(&values, chains), None);
        if summary.rhat.is_some_and(|rhat| rhat <= MAX_RHAT) {
            let warnings = judge_alone(&summary, Role::Derived).warnings;
            let first = warnings.first().map_or("", String::as_str);
            counts[0] += 1;
            counts[1] += usize::from(first.starts_with("stuck"));
            counts[2] += usize::from(first.starts_with("outlying"));
            counts[3] += usize::from(first.contains("drift"));
        }
    }
    counts
}

#[test]
fn healthy_chains_raise_no_alarm() {
    for (process, draws) in HEALTHY {
        let counts = [4, 32, 256].map(|chains| alarms(process, chains, draws, 300_000));
        assert!(counts.iter().any(|[passed, ..]| *passed > 0), "{process:?} never passes R-hat");
        assert!(counts.iter().all(|counts| counts[1..] == [0, 0, 0]), "{process:?}: {counts:?}");
    }
}

#[test]
fn stationary_chains_seldom_drift_whatever_their_tails() {
    type Draw = fn(&mut Random) -> f64;
    let kinds: [Draw; 3] =
        [Random::normal, |random| random.student(1), |random| f64::from(random.uniform() < 0.06)];
    let (mut random, mut workspace) = (Random::new(5), Workspace::default());
    let (mut judged, mut drifting) = (0, 0);
    for draw in kinds.repeat(1000) {
        let values: Vec<f64> = (0..64 * 40).map(|_| draw(&mut random)).collect();
        let summary = workspace.summarize(Draws::new(&values, 64), None);
        let judgement = judge_alone(&summary, Role::Derived);
        judged += usize::from(judgement.verdict == Verdict::Converged);
        drifting += usize::from(judgement.start_bias.is_some());
    }
    assert!(judged > 2000 && drifting <= judged / 1000, "{drifting} of {judged}");
}

#[test]
#[ignore = "prints the table in docs/diagnostics.md, and takes minutes"]
fn false_alarm_rates() {
    let unbounded = [(Process::NormalProposal(0.9), 200), (Process::NormalProposal(0.8), 500)];
    for (process, draws) in HEALTHY.into_iter().chain(unbounded) {
        let counts =
            [4, 32, 256, 1024, 10_000].map(|chains| alarms(process, chains, draws, 30_000_000));
        println!("{process:?}, {draws} draws; [passed, stuck, outlying, drifting]: {counts:?}");
    }
}
