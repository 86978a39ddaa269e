//! Killed, stopped and extended runs end with the draws of an unbroken one.

use std::path::Path;
use std::time::{Duration, Instant};

use manychain_store::{DrawSet, RunFolder};

use crate::support::{
    Outcome, SMALL, SMALL_CSV, Sandbox, assert_mentions, copy_folder, number, proposals,
};

/// Long enough that nothing but a signal or a limit ends it.
const ENDLESS: &str = "--chains 8 --draws 2000000 --thin 2000 --seed 1 --no-summary";

/// Kills a run at scattered moments, about half of them in warm-up, and resumes it each time.
fn survives_kills(proposal: &str, kills: u32, steps: u64) {
    let sandbox = Sandbox::new();
    let (draws, thin) = (400, steps / 400);
    let line = format!(
        "sample {SMALL} --prior normal(0,1) --proposal {proposal} --chains 40 --warmup {steps} --draws {draws} --thin {thin} --seed 9"
    );
    let unbroken = sandbox.sampled(&format!("{line} --out unbroken"));
    let carry_on = || match RunFolder::shards_in(&sandbox.path("broken")) {
        Ok(_) => "resume broken".to_owned(),
        Err(_) => format!("{line} --out broken"),
    };
    for kill in 1..=kills {
        let mut child = sandbox.spawn(&carry_on());
        let (began, lifetime) =
            (Instant::now(), Duration::from_millis(u64::from(kill) * 371 % 600));
        while began.elapsed() < lifetime && child.try_wait().unwrap().is_none() {
            // A reader sees whole iterations at any moment.
            if let Ok(table) = DrawSet::from_file(&sandbox.path("broken/draws")) {
                assert!(table.chain_numbers().len() == 40 && table.notices().is_empty());
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        child.kill().unwrap();
        assert!(matches!(child.wait().unwrap().code(), None | Some(0 | 3)));
    }
    let resumed = sandbox.sampled(&carry_on());
    assert!(sandbox.draws("broken") == sandbox.draws("unbroken"), "{proposal}");
    assert!(
        ["parameters", "acceptance_rate", "warmup"].iter().all(|key| resumed[key] == unbroken[key])
    );
}

#[test]
fn a_few_kills_change_nothing_for_any_proposal() {
    proposals().iter().for_each(|proposal| survives_kills(proposal, 6, 100_000));
}

#[test]
#[ignore = "takes minutes"]
fn fifty_kills_change_nothing_for_any_proposal() {
    proposals().iter().for_each(|proposal| survives_kills(proposal, 50, 2_000_000));
}

#[test]
fn ten_extensions_equal_one_run() {
    let sandbox = Sandbox::new();
    for proposal in proposals() {
        let line = format!(
            "sample {SMALL} --prior normal(0,1) --proposal {proposal} --chains 20 --thin 3 --seed 2"
        );
        let whole = sandbox.sampled(&format!("{line} --draws 800 --out whole-{proposal}"));
        let mut pieces = sandbox.sampled(&format!("{line} --draws 80 --out {proposal}"));
        for draws in (160..=800).step_by(80) {
            pieces = sandbox.sampled(&format!("resume {proposal} --draws {draws}"));
        }
        assert!(sandbox.draws(proposal) == sandbox.draws(&format!("whole-{proposal}")));
        assert_eq!(pieces["parameters"], whole["parameters"]);
    }
    sandbox.refused("resume walk --draws 100", &["800", "new total"]);
}

#[test]
fn a_default_run_stopped_again_and_again_ends_at_the_same_draw() {
    let sandbox = Sandbox::new();
    let line =
        format!("sample {SMALL} --proposal laplace --chains 4 --ess 300 --seed 3 --save-warmup");
    sandbox.json(&format!("{line} --out whole"), 0);
    let mut report = sandbox.json(&format!("{line} --out pieces --max-time 1e-9"), 3);
    // Each of these makes a single step.
    for _ in 0..70 {
        assert_eq!(report["stop_reason"], "max_time");
        report = sandbox.json("resume pieces --max-time 1e-9", 3);
    }
    assert_eq!(sandbox.json("resume pieces", 0)["stop_reason"], "converged");
    assert!(sandbox.draws("pieces") == sandbox.draws("whole"));
    let warmup = |run: &str| {
        DrawSet::from_file(&sandbox.path(run).join("warmup")).unwrap().read_column(2, 1).unwrap()
    };
    assert_eq!(warmup("pieces"), warmup("whole"));
}

#[test]
fn extending_to_an_ess_keeps_the_thinning_and_can_be_repeated() {
    let sandbox = Sandbox::new();
    let first =
        sandbox.json(&format!("sample {SMALL} --proposal walk --chains 32 --seed 4 --out run"), 0);
    assert_eq!(sandbox.json("resume run", 0)["draws"], first["draws"]);
    let longer = sandbox.json("resume run --ess 20000", 0);
    assert!(number(&first["thin"]) > 1.0 && longer["thin"] == first["thin"]);
    assert!(
        longer["parameters"]
            .as_array()
            .unwrap()
            .iter()
            .all(|row| number(&row["ess_tail"]) >= 20_000.0)
    );
    sandbox.json("sample --config run/run.json --out again", 0);
    assert!(sandbox.draws("run") == sandbox.draws("again"));
}

#[test]
fn changed_data_are_refused_but_moved_or_resaved_data_are_not() {
    let sandbox = Sandbox::new();
    sandbox.sampled(&format!("sample {SMALL} --draws 10 --seed 1 --out run"));
    sandbox.write("small.csv", SMALL_CSV.replace("1.6", "1.7"));
    sandbox.refused("resume run --draws 20", &["changed", "small.csv"]);
    std::fs::remove_file(sandbox.path("small.csv")).unwrap();
    sandbox.refused("resume run --draws 20", &["small.csv", "--data"]);
    sandbox.write("moved.csv", SMALL_CSV.replace(',', ";").replace('.', ",").replace('\n', "\r\n"));
    assert_eq!(sandbox.sampled("resume run --draws 20 --data moved.csv")["draws"], 20);
}

#[cfg(unix)]
#[test]
fn a_run_in_progress_is_locked_summarised_and_stopped_cleanly() {
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let sandbox = Sandbox::new();
        let child = sandbox.spawn(&format!("sample {SMALL} {ENDLESS} --out 'my run' --json"));
        sandbox.await_draws("my run");
        let (rival, summary) =
            (sandbox.run("resume 'my run' --max-time 1"), sandbox.run("summary 'my run'"));
        std::process::Command::new("kill")
            .args([signal, &child.id().to_string()])
            .status()
            .unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());

        assert_mentions(&rival.stderr, &["another process"]);
        assert_mentions(&summary.stdout, &["still in progress"]);
        assert_eq!(outcome.status, Some(status));
        assert_mentions(&outcome.stderr, &["manychain resume 'my run'"]);
        assert_eq!(sandbox.draws("my run")[0].len() as f64, 8.0 * number(&outcome.json()["draws"]));
        assert_mentions(&sandbox.sampled("summary 'my run'")["warnings"], &["unfinished"]);
    }
}

/// These folders must never be regenerated: they stand for what users have on their disks.
#[test]
fn folders_of_format_1_open_summarise_and_extend() {
    let sandbox = Sandbox::new();
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"), &sandbox.path(""));
    let (stored, before) = (
        std::fs::read_to_string(sandbox.path("finished/run.json")).unwrap(),
        sandbox.draws("finished"),
    );
    let stored: serde_json::Value = serde_json::from_str(&stored).unwrap();
    assert_eq!(
        sandbox.sampled("summary finished")["parameters"][1]["mean"],
        stored["parameters"][1]["mean"]
    );

    let runs = [
        ("finished", "--data counts.csv"),
        ("warming", "--data counts.csv"),
        ("program", "--model rate.stan --data counts.csv"),
    ];
    for (run, inputs) in runs {
        let report = sandbox.json(&format!("resume {run} --ess 2000 {inputs}"), 0);
        // The counts of group `a` sum to 6 in 3 rows, so its rate is Gamma(6, 3).
        match run {
            "program" => crate::support::assert_moments(&report, "rate", 2.0, 6f64.sqrt() / 3.0),
            _ => crate::support::assert_moments(
                &report,
                "ga",
                1.706_117_668 - 3f64.ln(),
                0.181_322_956f64.sqrt(),
            ),
        }
    }
    assert!(
        sandbox
            .draws("finished")
            .iter()
            .zip(&before)
            .all(|(after, before)| after.starts_with(before))
    );

    let newer = std::fs::read_to_string(sandbox.path("finished/run.json")).unwrap();
    sandbox.write(
        "finished/run.json",
        newer.replace("\"format_version\": 1", "\"format_version\": 99"),
    );
    sandbox.refused("summary finished", &["format version 99"]);
    sandbox.refused("resume finished", &["format version 99"]);
}
