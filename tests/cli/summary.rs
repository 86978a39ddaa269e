//! `summary`, on runs and on anybody's draws.

use std::fmt::Write;

use manychain::kernel::{Purpose, StreamState, Streams};

use crate::support::{SMALL, Sandbox, assert_mentions, assert_moments, copy_folder};

/// Independent standard normal draws as CSV, chain after chain, with `edit` applied to each.
fn normal_draws(chains: usize, edit: impl Fn(usize, usize, f64) -> f64) -> String {
    let mut values = vec![0.0; 200 * chains];
    Streams::new(&StreamState::seeded(1, Purpose::Chains, 0..chains)).normal(&mut values);
    let mut csv = "chain,draw,x\n".to_owned();
    for (chain, draw) in (0..chains).flat_map(|chain| (0..200).map(move |draw| (chain, draw))) {
        writeln!(csv, "{chain},{draw},{}", edit(chain, draw, values[draw * chains + chain]))
            .unwrap();
    }
    csv
}

#[test]
fn a_run_and_its_parts_give_the_figures_that_it_printed() {
    let sandbox = Sandbox::new();
    let sampled = sandbox.json(&format!("sample {SMALL} --seed 1 --out run"), 0);
    let summary = sandbox.json("summary run", 0);
    assert!(
        ["parameters", "proposal", "seed", "draws", "stop_reason"]
            .iter()
            .all(|key| summary[key] == sampled[key])
    );
    copy_folder(&sandbox.path("run/draws"), &sandbox.path("parts"));
    assert_eq!(
        sandbox.json("summary parts", 0)["parameters"][1]["rhat"],
        sampled["parameters"][1]["rhat"]
    );
}

#[test]
fn one_stuck_chain_in_1024_or_one_infinite_draw_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("good.csv", normal_draws(1024, |_, _, x| x));
    assert_moments(&sandbox.json("summary good.csv", 0), "x", 0.0, 1.0);

    sandbox
        .write("stuck.csv", normal_draws(1024, |chain, _, x| if chain == 700 { 0.1 } else { x }));
    assert_mentions(&sandbox.json("summary stuck.csv", 3)["warnings"], &["700"]);

    sandbox.write(
        "inf.csv",
        normal_draws(8, |chain, draw, x| if (chain, draw) == (3, 77) { f64::INFINITY } else { x }),
    );
    assert_eq!(sandbox.json("summary inf.csv", 3)["verdict"], "invalid");
}

#[test]
fn a_column_larger_than_the_budget_is_thinned_but_hides_no_bad_draw() {
    let sandbox = Sandbox::new();
    sandbox.write("good.csv", normal_draws(200, |_, _, x| x));
    let report = sandbox.json("summary good.csv --memory 1MiB", 0);
    assert_moments(&report, "x", 0.0, 1.0);
    assert_mentions(&report["warnings"], &["1 in 2", "--memory"]);
    sandbox.write(
        "nan.csv",
        normal_draws(200, |chain, draw, x| if (chain, draw) == (3, 77) { f64::NAN } else { x }),
    );
    assert_eq!(sandbox.json("summary nan.csv --memory 1MiB", 3)["verdict"], "invalid");
}

#[test]
fn a_table_that_is_not_draws_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.refused("summary small.csv", &["`.chain`", "`draw`"]);
    sandbox.refused("summary absent", &["absent"]);
}
