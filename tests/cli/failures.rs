//! Bad settings, damaged folders and full disks give clear errors and lose nothing.

use std::fs;

use crate::support::{Outcome, SMALL, Sandbox, assert_mentions};

#[test]
fn bad_settings_are_refused_by_name() {
    let sandbox = Sandbox::new();
    let cases: [(&str, &[&str]); 14] = [
        ("--scale 0", &["--scale", "positive"]),
        ("--scale -1", &["--scale", "-1"]),
        ("--scale nan", &["--scale", "NaN"]),
        ("--chains 0", &["--chains"]),
        ("--chains 1e9", &["--chains", "1000000"]),
        ("--thin 0", &["--thin"]),
        ("--threads 0", &["--threads"]),
        ("--proposal walk --df 4", &["--df"]),
        ("--link probit", &["poisson", "probit"]),
        ("--init z=1", &["`z`"]),
        ("--init x=1e6", &["--init"]),
        ("--init median", &["`median`"]),
        ("--chains 1000000 --draws 2000000000", &["disk", "--thin"]),
        ("--out .", &["already holds"]),
    ];
    for (flags, words) in cases {
        sandbox.refused(&format!("sample {SMALL} {flags}"), words);
    }
    assert_eq!(sandbox.run(&format!("sample {SMALL} --proposal nuts")).status, Some(2));
    let capped = Outcome::from(
        sandbox.command(&format!("sample {SMALL}")).env("MANYCHAIN_SIMD", "mmx").output().unwrap(),
    );
    assert_mentions(&capped.stderr, &["MANYCHAIN_SIMD", "mmx"]);
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_corrupt_checkpoint_or_a_truncated_part_is_an_error_that_removes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.sampled(&format!("sample {SMALL} --draws 50 --seed 1 --out run"));
    sandbox.sampled("resume run --draws 100");
    let before = sandbox.draws("run");
    let last_part = fs::read_dir(sandbox.path("run/draws"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .max()
        .unwrap();
    for file in [sandbox.path("run/shards/0001-of-0001/checkpoint"), last_part] {
        let whole = fs::read(&file).unwrap();
        fs::write(&file, &whole[..whole.len() / 2]).unwrap();
        sandbox.refused("resume run --draws 150", &[file.file_name().unwrap().to_str().unwrap()]);
        fs::write(&file, whole).unwrap();
        assert!(sandbox.draws("run") == before);
    }
}

/// A limit on file size fails a write part-way, as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_earlier_draws_and_a_run_that_resumes() {
    let sandbox = Sandbox::new();
    let line = format!("sample {SMALL} --seed 1");
    sandbox.sampled(&format!("{line} --draws 20 --out run"));
    let before = sandbox.draws("run");
    let mut limited = std::process::Command::new("sh");
    limited.args([
        "-c",
        "ulimit -f 400 && exec \"$0\" resume run --draws 2000",
        env!("CARGO_BIN_EXE_manychain"),
    ]);
    let outcome = Outcome::from(limited.current_dir(sandbox.path("")).output().unwrap());
    assert_eq!(outcome.status, Some(1));
    assert_mentions(&outcome.stderr, &["intact", "resume"]);
    assert!(
        sandbox.draws("run").iter().zip(&before).all(|(after, before)| after.starts_with(before))
    );

    sandbox.sampled("resume run --draws 2000");
    sandbox.sampled(&format!("{line} --draws 2000 --out whole"));
    assert!(sandbox.draws("run") == sandbox.draws("whole"));
}

#[test]
fn a_refused_extension_leaves_the_run_finished() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("sample {SMALL} --draws 300 --seed 1 --out run"), 0);
    sandbox.refused("resume run --draws 2000000000", &["disk"]);
    assert_eq!(sandbox.json("resume run", 0)["draws"], 300);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn(&format!("sample {SMALL} --seed 1"));
    drop((child.stdout.take(), child.stderr.take()));
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_file_or_name_of_the_wrong_kind_is_refused_as_that() {
    let sandbox = Sandbox::new();
    let schools = "sample @eight_schools.stan --data @eight_schools.json";
    sandbox.refused(&format!("{schools} --init theta[1]=0"), &["`theta[1]` is not a parameter"]);
    sandbox.refused(&format!("{schools} --init z=0"), &["`z[1]=0`"]);
    sandbox.refused("sample --data @eight_schools.json --formula y~sigma", &["table", "JSON"]);
    sandbox.write("jobs.toml", "[[job]]\ndata = 'small.csv'\nformula = 'y~x'\n");
    sandbox.refused("sample jobs.toml", &["state space", "`batch`"]);
    sandbox.sampled("batch jobs.toml --out all");
    sandbox.refused("summary all", &["a batch", "`manychain report`"]);
}
