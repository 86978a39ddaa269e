//! Shards add up to the unsharded run.

use crate::support::{SMALL, Sandbox, assert_mentions, copy_folder};

fn line(seed: u32) -> String {
    format!("sample {SMALL} --chains 100 --draws 300 --seed {seed}")
}

#[test]
fn shards_in_one_folder_or_copied_together_are_the_whole_run() {
    let sandbox = Sandbox::new();
    let whole = sandbox.json(&format!("{} --out whole", line(1)), 0);
    let rivals =
        [1, 2, 3].map(|k| sandbox.spawn(&format!("{} --shard {k}/3 --out common", line(1))));
    assert!(rivals.map(|mut child| child.wait().unwrap().success()) == [true; 3]);
    for k in 1..=3 {
        sandbox.json(&format!("{} --shard {k}/3 --out part{k}", line(1)), 0);
        copy_folder(&sandbox.path(&format!("part{k}")), &sandbox.path("copied"));
    }
    for run in ["common", "copied"] {
        assert!(sandbox.draws(run) == sandbox.draws("whole"));
        assert_eq!(sandbox.json(&format!("summary {run}"), 0)["parameters"], whole["parameters"]);
    }
    sandbox.json("resume whole --draws 400", 0);
    assert_eq!(sandbox.json("resume copied --draws 400", 0)["chains"], 100);
    assert!(sandbox.draws("copied") == sandbox.draws("whole"));
}

#[test]
fn the_summary_says_what_is_missing_or_behind() {
    let sandbox = Sandbox::new();
    for k in [1, 3] {
        sandbox.json(&format!("{} --shard {k}/4 --out run", line(1)), 0);
    }
    sandbox.json("resume run --shard 3/4 --draws 350", 0);
    let report = sandbox.sampled("summary run");
    assert_eq!((&report["chains"], &report["draws"]), (&50.into(), &300.into()));
    assert_mentions(&report["warnings"], &["shards 2/4, 4/4 are missing", "from 300 to 350"]);
}

#[test]
fn different_runs_never_mix() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{} --shard 1/2 --out run", line(1)), 0);
    sandbox.refused(&format!("{} --shard 1/2 --out run", line(1)), &["resume"]);
    sandbox.refused(&format!("{} --shard 2/2 --out run", line(2)), &["different run"]);
    sandbox.refused(
        &format!("{} --shard 2/2 --out run --prior 'normal(0, 9)'", line(1)),
        &["different run"],
    );
    sandbox.refused(&format!("sample {SMALL} --shard 2/2 --seed 1"), &["--draws"]);
    sandbox.json(&format!("{} --shard 2/2 --out other", line(2)), 0);
    copy_folder(&sandbox.path("other"), &sandbox.path("run"));
    sandbox.refused("summary run", &["different runs"]);
}
