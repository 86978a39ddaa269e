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
/// chain named as stuck, or else as outlying.
fn alarms(process: Process, chains: usize, draws: usize, budget: usize) -> [usize; 3] {
    let (mut random, mut workspace) = (Random::new((chains * draws) as u64), Workspace::default());
    let mut counts = [0; 3];
    for _ in 0..budget.div_ceil(chains * draws) {
        let values = process.run(&mut random, chains, draws);
        let summary = workspace.summarize(Draws::new(&values, chains), None);
        if summary.rhat.is_some_and(|rhat| rhat <= MAX_RHAT) {
            let warnings = judge_alone(&summary, Role::Derived).warnings;
            let first = warnings.first().map_or("", String::as_str);
            counts[0] += 1;
            counts[1] += usize::from(first.starts_with("stuck"));
            counts[2] += usize::from(first.starts_with("outlying"));
        }
    }
    counts
}

#[test]
fn healthy_chains_raise_no_alarm() {
    for (process, draws) in HEALTHY {
        let counts = [4, 32, 256].map(|chains| alarms(process, chains, draws, 300_000));
        assert!(counts.iter().any(|[passed, ..]| *passed > 0), "{process:?} never passes R-hat");
        assert!(counts.iter().all(|counts| counts[1..] == [0, 0]), "{process:?}: {counts:?}");
    }
}

#[test]
#[ignore = "prints the table in docs/diagnostics.md, and takes minutes"]
fn false_alarm_rates() {
    let unbounded = [(Process::NormalProposal(0.9), 200), (Process::NormalProposal(0.8), 500)];
    for (process, draws) in HEALTHY.into_iter().chain(unbounded) {
        let counts =
            [4, 32, 256, 1024, 10_000].map(|chains| alarms(process, chains, draws, 30_000_000));
        println!("{process:?}, {draws} draws; [passed, stuck, outlying]: {counts:?}");
    }
}
