//! One seed, one answer.

use crate::support::{SMALL, Sandbox, proposals};

const MODELS: [&str; 3] = [
    "--data @randhie.csv --formula 'mdvis ~ .' --family poisson --chains 40",
    "--data @anes96.csv --formula 'vote ~ PID + age' --family binomial --proposal walk --chains 20",
    "@eight_schools.stan --data @eight_schools.json --chains 20",
];

#[test]
fn threads_and_vector_levels_change_nothing_up_to_the_stopping_point() {
    let sandbox = Sandbox::new();
    let levels = manychain::kernel::supported_levels();
    let fused: Vec<_> =
        levels.iter().map(|level| level.0).filter(|name| !name.starts_with("sse")).collect();
    println!("vector levels compared: {fused:?}");
    for (index, model) in MODELS.iter().enumerate() {
        let run = |threads: u32, level: &str| {
            let out = format!("{index}-{threads}-{level}");
            let mut command = sandbox
                .command(&format!("sample {model} --seed 5 --threads {threads} --out {out}"));
            assert_eq!(
                command.env("MANYCHAIN_SIMD", level).output().unwrap().status.code(),
                Some(0)
            );
            sandbox.draws(&out)
        };
        let first = run(1, "");
        assert!(first == run(2, "") && first == run(7, ""), "{model}");
        assert!(fused.iter().rev().skip(1).all(|level| first == run(2, level)), "{model}");
    }
}

#[test]
fn fewer_chains_are_the_first_of_more() {
    let sandbox = Sandbox::new();
    for proposal in proposals() {
        let run = |chains: usize| {
            let out = format!("{proposal}-{chains}");
            sandbox.sampled(&format!("sample {SMALL} --prior normal(0,1) --proposal {proposal} --draws 30 --seed 5 --chains {chains} --out {out}"));
            sandbox.draws(&out)
        };
        let all = run(256);
        for chains in [1, 67] {
            let first = |column: &Vec<u64>| {
                column.chunks(256).flat_map(|row| &row[..chains]).copied().collect::<Vec<_>>()
            };
            assert!(all.iter().map(first).eq(run(chains)), "{proposal}, {chains} chains");
        }
    }
}

#[test]
fn a_drawn_seed_is_fresh_and_repeats_the_run() {
    let sandbox = Sandbox::new();
    let [first, second] = ["a", "b"]
        .map(|out| sandbox.sampled(&format!("sample {SMALL} --out {out}"))["seed"].clone());
    assert!(first != second && first.as_u64().unwrap() < 1 << 53);
    sandbox.sampled(&format!("sample {SMALL} --seed {first} --out c"));
    assert!(sandbox.draws("a") == sandbox.draws("c") && sandbox.draws("a") != sandbox.draws("b"));
}
