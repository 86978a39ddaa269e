//! `summary`, on runs and on anybody's draws.

use std::fmt::Write;

use manychain::kernel::{Purpose, StreamState, Streams};

use crate::support::{
    SMALL, Sandbox, TOLERANCE, assert_mentions, assert_moments, copy_folder, number, parameter,
};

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

#[test]
fn the_order_of_the_rows_changes_nothing() {
    let sandbox = Sandbox::new();
    let csv = normal_draws(203, |_, _, x| x);
    let (header, body) = csv.split_once('\n').unwrap();
    let mut rows: Vec<_> = body.lines().collect();
    sandbox.write("by_chain.csv", &csv);
    rows.sort_by_key(|row| row.split(',').nth(1).unwrap().parse::<u32>().unwrap());
    sandbox.write("by_draw.csv", format!("{header}\n{}", rows.join("\n")));
    rows.sort_unstable();
    sandbox.write("as_text.csv", format!("{header}\n{}", rows.join("\n")));
    for flags in ["", "--memory 1MiB"] {
        let [first, rest @ ..] = ["by_chain", "by_draw", "as_text"].map(|file| {
            sandbox.json(&format!("summary {file}.csv --derive 'x > 1' {flags}"), 0)["parameters"].take()
        });
        assert_eq!(rest, [first.clone(), first]);
    }
}

/// A file as CmdStan writes it, whose warm-up lies far from its draws.
fn cmdstan(id: usize, warmup: usize, draws: usize) -> String {
    let mut values = vec![0.0; 8 * draws];
    Streams::new(&StreamState::seeded(id as u64, Purpose::Chains, 0..8)).normal(&mut values);
    let mut csv = format!(
        "# model = demo_model\n# method = sample (Default)\n#   sample\n#     num_warmup = {}\n\
         #     save_warmup = {}\n#     thin = 2\n# id = {id}\n\
         lp__,stepsize__,divergent__,mu,S.1.1,S.2.1\n",
        2 * warmup.max(1) - 1,
        warmup > 0
    );
    csv += &"-50,1,1,99,99,99\n".repeat(warmup);
    csv += "# Adaptation terminated\n# Step size = 0.7\n# Diagonal elements:\n# 0.5, 1.1, 0.9\n";
    for row in values.chunks(8) {
        writeln!(csv, "{},0.7,0,{:e},{},{}", row[0], row[1], row[2] + 11.0, row[3] + 21.0).unwrap();
    }
    csv + "# \n#  Elapsed Time: 0.1 seconds (Warm-up)\n"
}

#[test]
fn cmdstan_files_are_chains_without_their_warm_up() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", cmdstan(1, 0, 500));
    sandbox.write("b.csv", cmdstan(2, 150, 520).replace('\n', "\r\n"));
    sandbox.write("c.csv", cmdstan(7, 150, 500).replace("# Adaptation terminated\n", ""));
    let report = sandbox.json("summary a.csv b.csv c.csv", 0);
    assert!(report["chains"] == 3 && report["draws"] == 500 && report["divergences"] == 0);
    assert_mentions(&report["notices"], &["150 draws of saved warm-up", "up to 520"]);
    assert_moments(&report, "mu", 0.0, 1.0);
    assert_moments(&report, "S[2,1]", 21.0, 1.0);
    assert_eq!(sandbox.sampled("summary b.csv")["draws"], 520);

    let row = "# \n#  Elapsed";
    sandbox.write("c.csv", cmdstan(7, 0, 499).replace(row, &format!("0,1,0,0,11,NaN\n{row}")));
    assert_mentions(&sandbox.json("summary a.csv c.csv", 0)["warnings"], &["S[2,1] (NaN"]);
    sandbox.write("c.csv", cmdstan(7, 0, 499).replace(row, &format!("NaN,1,0,0,11,21\n{row}")));
    assert_eq!(sandbox.json("summary a.csv c.csv", 3)["verdict"], "invalid");
    sandbox.write("c.csv", cmdstan(7, 0, 499).replace(row, &format!("0,1,0,NaN,+inf,-inf\n{row}")));
    let warnings = &sandbox.json("summary a.csv c.csv", 3)["warnings"];
    assert_mentions(
        warnings,
        &["mu (NaN in chain 7 at draw 500)", "S[1,1] (infinite", "S[2,1] (inf"],
    );
}

#[test]
fn files_that_are_not_chains_of_one_run_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", cmdstan(1, 0, 50));
    for (text, words) in [
        (cmdstan(2, 0, 50).replace("demo_", "other_"), "`other_model` against `demo_model`"),
        (cmdstan(2, 0, 50).replace("S.2.1", "S.1.2"), "`S.1.2`"),
        (cmdstan(2, 0, 50).replace("= sample", "= variational"), "`variational`"),
        (cmdstan(2, 20, 0), "no draws after warm-up"),
        (cmdstan(1, 0, 50), "same draws"),
        (normal_draws(8, |_, _, x| x), "`lp__`"),
    ] {
        sandbox.write("b.csv", text);
        sandbox.refused("summary a.csv b.csv", &["b.csv", words]);
    }
}

#[test]
fn the_table_prints_as_text_csv_and_markdown() {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", normal_draws(64, |_, _, x| 5.0 + x));
    let summary = "summary x.csv --interval 0.9 --derive 'x > 6 || fmin(x, 1) < 0'";
    let report = sandbox.json(summary, 0);
    let (x, printed) =
        (&report["parameters"][0], |flag| sandbox.run(&format!("{summary} {flag}")).stdout);

    // The mean's MCSE is near 0.009, and that of the 5% quantile near 0.02.
    let text = printed("");
    let lines: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(lines[2][2..5], ["5%", "50%", "95%"]);
    assert_eq!(lines[3][1], format!("{:.3}", number(&x["mean"])));
    assert_eq!(lines[3][3], format!("{:.2}", number(&x["lower"])));
    let bars = lines[3][10];
    assert!(bars.starts_with('▁') && bars.ends_with('▁') && bars.contains('█'), "{text}");
    assert_eq!(lines[4].last(), Some(&"█▂"));

    let csv = printed("--format csv");
    let rows: Vec<_> = csv.lines().collect();
    for (title, cell) in rows[0].split(',').zip(rows[1].split(',')).skip(1) {
        assert_eq!(
            x[title],
            serde_json::from_str(cell).unwrap_or(serde_json::Value::Null),
            "{title}"
        );
    }
    assert!(rows.len() == 3 && rows[2].starts_with("\"x > 6 || fmin(x, 1) < 0\",0.1"), "{csv}");
    assert_mentions(
        &printed("--format markdown"),
        &["\n| x \\> 6 \\|\\| fmin", "\n\nVerdict: converged"],
    );
}

#[test]
fn the_bias_of_a_shared_start_fails_a_run_or_lengthens_it() {
    let sandbox = Sandbox::new();
    sandbox.write("x.stan", "parameters { real x; } model { x ~ std_normal(); }");
    let line = "sample x.stan --seed 1 --proposal gibbs --scale 2.4 --init x=3 --chains 2048";
    let short = sandbox.json(&format!("{line} --warmup 0 --draws 600"), 3);
    assert_mentions(&short["warnings"][0], &["drift", "longer warm-up"]);
    assert_moments(&sandbox.json(&format!("{line} --warmup 100 --draws 600"), 0), "x", 0.0, 1.0);

    let line = "sample @grid.toml --seed 1 --warmup 0 --init state=0.25 --chains 4096";
    let report = sandbox.json(line, 0);
    let state = parameter(&report, "state");
    let z = (number(&state["mean"]) - 95.0 / 154.0) / number(&state["mcse_mean"]);
    assert!(z.abs() < TOLERANCE, "{state}");
}

#[test]
fn a_run_that_gave_up_or_cannot_pass_is_not_told_to_go_on() {
    let sandbox = Sandbox::new();
    let spike = "x ~ std_normal(); target += log_sum_exp(0, normal_lpdf(x | 6, 0.1) + 21);";
    let modes = "target += log_mix(0.5, normal_lpdf(x | 0, 1), normal_lpdf(x | 30, 1));";
    let improper = "if (g) x ~ std_normal();";
    for (out, more, model, flags, remedy) in [
        ("spike", "", spike, "", "separate mode"),
        ("modes", "", modes, "", "rule it out"),
        ("brief", "", modes, "--draws 8", "rule it out"),
        (
            "flat",
            "real m; int<lower=0, upper=1> g;",
            &format!("m ~ std_normal(); {improper}"),
            "--chains 64",
            "improper",
        ),
    ] {
        sandbox.write("x.stan", format!("parameters {{ real x; {more} }} model {{ {model} }}"));
        let sampled = sandbox.json(&format!("sample x.stan --seed 1 {flags} --out {out}"), 3);
        for report in [sampled, sandbox.json(&format!("summary {out}"), 3)] {
            let said = report["warnings"].to_string();
            assert_mentions(&said, &[remedy]);
            assert!(!said.contains("run longer") && !said.contains("--thin"), "{said}");
        }
    }
}
