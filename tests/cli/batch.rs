//! Batches.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{SMALL_CSV, Sandbox, assert_mentions};

const DEFAULTS: &str = "[defaults]\nformula = 'y~x'\nfamily = 'poisson'\nchains = 32\n";

fn names(batch: &Value) -> Vec<&str> {
    batch["jobs"].as_array().unwrap().iter().map(|job| job["job"].as_str().unwrap()).collect()
}

/// Kills a batch with three bad jobs once, runs it again, and repeats every job alone.
fn killed_batch_equals_its_jobs(count: usize) {
    let sandbox = Sandbox::new();
    for site in 0..count {
        let extra = match site {
            3 => "-1,0.5".into(),
            7 => "2,oops".into(),
            11 => "2.5,0.5".into(),
            _ => format!("{},{}", site % 5, site as f64 / count as f64),
        };
        sandbox.write(&format!("sites/s{site:03}.csv"), format!("{SMALL_CSV}{extra}\n"));
    }
    sandbox.write("jobs.toml", format!("{DEFAULTS}[[job]]\ndata = 'sites/*.csv'\n"));
    let mut first = sandbox.spawn("batch jobs.toml --out all");
    sandbox.await_draws("all/jobs/s005");
    first.kill().unwrap();
    first.wait().unwrap();

    let batch = sandbox.json("batch jobs.toml --out all", 1);
    let (done, failed): (Vec<_>, Vec<_>) =
        batch["jobs"].as_array().unwrap().iter().partition(|job| job["status"] == "done");
    assert_eq!((done.len(), failed.len()), (count - 3, 3));
    for (job, words) in failed.into_iter().zip([["s003", "-1"], ["s007", "oops"], ["s011", "2.5"]])
    {
        assert_mentions(job, &words);
    }
    for job in done {
        let (name, seed) = (job["job"].as_str().unwrap(), &job["seed"]);
        let line = format!(
            "sample --data sites/{name}.csv --formula y~x --family poisson --chains 32 --seed {seed}"
        );
        assert_eq!(
            sandbox.json(&format!("{line} --out {name}"), 0)["parameters"],
            job["parameters"]
        );
        assert!(sandbox.draws(name) == sandbox.draws(&format!("all/jobs/{name}")));
    }
    // A third time, nothing runs: even the timings are the stored ones.
    assert_eq!(sandbox.json("batch jobs.toml --out all", 1)["jobs"], batch["jobs"]);
    assert!(sandbox.path("all/summary.parquet").exists());
}

#[test]
fn a_killed_batch_ends_with_each_job_as_if_run_alone() {
    killed_batch_equals_its_jobs(24);
}

#[test]
#[ignore = "takes minutes"]
fn a_killed_batch_of_300_ends_with_each_job_as_if_run_alone() {
    killed_batch_equals_its_jobs(300);
}

#[test]
fn jobs_come_from_groups_and_lists_and_names_stay_inside_the_folder() {
    let sandbox = Sandbox::new();
    let mut csv = "site,y,x\n".to_owned();
    for site in ["north", "../up"] {
        SMALL_CSV.lines().skip(1).for_each(|row| writeln!(csv, "{site},{row}").unwrap());
    }
    sandbox.write("sites.csv", csv);
    let job = "[[job]]\ndata = 'sites.csv'\nformula = 'y ~ .'\nby = 'site'\nvary.proposal = ['walk', 'laplace']\n";
    sandbox.write("jobs.toml", format!("{DEFAULTS}{job}"));
    let batch = sandbox.json("batch jobs.toml --out all", 0);
    let expected = [
        "../up-proposal=walk",
        "../up-proposal=laplace",
        "north-proposal=walk",
        "north-proposal=laplace",
    ];
    assert_eq!(names(&batch), expected.map(|name| format!("sites-{name}")));
    assert_eq!(std::fs::read_dir(sandbox.path("all/jobs")).unwrap().count(), 4);

    let north = &batch["jobs"][2];
    assert_ne!(north["seed"], batch["jobs"][0]["seed"]);
    let alone = format!(
        "sample --data small.csv --formula y~x --family poisson --chains 32 --proposal walk --seed {}",
        north["seed"]
    );
    assert_eq!(sandbox.json(&alone, 0)["parameters"], north["parameters"]);
    assert_eq!(
        sandbox.json(&format!("sample --config {}", north["out"]), 0)["parameters"],
        north["parameters"]
    );
}

#[test]
fn a_longer_job_is_extended_but_a_changed_one_is_never_passed_off_as_done() {
    let sandbox = Sandbox::new();
    let attempt = |settings: &str, status| {
        sandbox.write("jobs.toml", format!("{DEFAULTS}[[job]]\ndata = 'small.csv'\n{settings}"));
        sandbox.json("batch jobs.toml --out all", status)["jobs"][0].clone()
    };
    assert_eq!(attempt("draws = 500", 0)["draws"], 500);
    assert_eq!(attempt("draws = 700", 0)["draws"], 700);
    assert_eq!(attempt("draws = 700\ness = 1e6", 3)["verdict"], "not_converged");
    assert_eq!(attempt("draws = 700\nno-summary = true", 0)["verdict"], Value::Null);
    assert_eq!(attempt("draws = 700", 0)["verdict"], "converged");
    let asked = attempt("draws = 700\nderive = 'exp(x)'\ninterval = 0.5", 0)["parameters"].clone();
    assert_eq!((&asked[2]["name"], &asked[0]["interval"]), (&"exp(x)".into(), &0.5.into()));
    let plain = attempt("draws = 700", 0)["parameters"].clone();
    assert_eq!((&plain[2], &plain[0]["interval"]), (&Value::Null, &0.95.into()));
    assert_mentions(
        &attempt("draws = 700\nprior = 'normal(0, 1)'", 1)["error"],
        &["other settings"],
    );
    sandbox.write("small.csv", SMALL_CSV.replace("1.6", "1.7"));
    assert_mentions(&attempt("draws = 700", 1)["error"], &["other settings or data"]);
}

#[test]
fn a_faulty_batch_file_is_refused_before_any_job_runs() {
    let sandbox = Sandbox::new();
    let job = "[[job]]\ndata = 'small.csv'\n";
    let cases: [(String, &[&str]); 5] = [
        (format!("{job}formla = 'y~x'"), &["job 1", "`formla`", "`formula`"]),
        (format!("{job}{job}"), &["two jobs", "`small`"]),
        (job.replace("job", "jobs"), &["`jobs`", "`job`"]),
        (format!("{job}vary.scale = 3"), &["vary.scale", "list"]),
        (DEFAULTS.into(), &["no jobs"]),
    ];
    for (text, words) in cases {
        sandbox.write("jobs.toml", text);
        sandbox.refused("batch jobs.toml --out all", words);
    }
    assert!(!sandbox.path("all").exists());
}
