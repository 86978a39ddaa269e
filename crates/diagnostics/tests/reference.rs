//! Every figure against R's `posterior`, on the recorded cases in `reference/`.

use std::{fs, path::Path};

use manychain_diagnostics::*;
use serde_json::Value;

fn read(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reference").join(file))
        .unwrap()
}

/// A case's draws in iteration-major order, its number of chains, and its start groups.
fn load(case: &str) -> (Vec<f64>, usize, Option<Vec<u32>>) {
    let parse = |line: &str| {
        let fields: Vec<&str> = line.split(',').collect();
        (fields[1].parse().unwrap(), fields[0].parse().unwrap(), fields[2].parse().unwrap())
    };
    let mut rows: Vec<(usize, usize, f64)> =
        read(&format!("{case}.csv")).lines().skip(1).map(parse).collect();
    rows.sort_by_key(|&(draw, chain, _)| (draw, chain));
    let chains = rows.last().unwrap().1 + 1;
    let groups = (chains == 128).then(|| (0..128).map(|chain| chain / 16).collect());
    (rows.iter().map(|row| row.2).collect(), chains, groups)
}

fn expected(case: &str, statistic: &str, tools: &Value) -> Option<f64> {
    // No lag is summed in `short7`, so the tools' numbers do not depend on the draws.
    if case == "short7" && (statistic.starts_with("ess") || statistic.starts_with("mcse")) {
        return None;
    }
    // ArviZ sorts a NaN last, and carries on.
    if case == "one_nan" && statistic.starts_with("hdi") {
        return None;
    }
    let value = ["well_conditioned", "exact", "posterior", "arviz"]
        .iter()
        .find_map(|key| tools.get(key))?;
    if value == "inf" { Some(f64::INFINITY) } else { value.as_f64() }
}

#[test]
fn figures_match_posterior() {
    let recorded: Value = serde_json::from_str(&read("expected.json")).unwrap();
    let cases = recorded["cases"].as_object().unwrap();
    assert_eq!(cases.len(), 26);
    let mut workspace = Workspace::default();
    for (case, record) in cases {
        let (values, chains, groups) = load(case);
        let draws = Draws::new(&values, chains);
        let summary = workspace.summarize(draws, groups.as_deref());
        assert_eq!(
            summary,
            summarize(draws, groups.as_deref()),
            "{case}: a used workspace differs"
        );
        let shortest =
            workspace.summarize_with(draws, None, Interval { probability: 0.95, shortest: true });
        let first_draw = summarize(Draws::new(&values[..chains], chains), groups.as_deref());
        for (statistic, found) in [
            ("mean", summary.mean),
            ("sd", summary.sd),
            ("q2.5", summary.q2_5),
            ("q50", summary.q50),
            ("q97.5", summary.q97_5),
            ("mcse_mean", summary.mcse_mean),
            ("mcse_sd", summary.mcse_sd),
            ("ess_bulk", summary.ess_bulk),
            ("ess_tail", summary.ess_tail),
            ("rhat", summary.rhat),
            ("rhat_nested", summary.rhat_nested),
            ("rhat_nested_first_draw", first_draw.rhat_nested),
            ("hdi95_low", shortest.lower),
            ("hdi95_high", shortest.upper),
            ("ess_mean", ess_mean(draws)),
            ("rhat_split", split_rhat(draws)),
        ] {
            let wanted = expected(case, statistic, &record["values"][statistic]);
            let is_location = statistic == "mean" || statistic.starts_with('q');
            let tolerance =
                if is_location && case == "large_offset" { 2.0 * f64::EPSILON } else { 1e-8 };
            let close = found.zip(wanted).is_some_and(|(a, b)| (a / b - 1.0).abs() <= tolerance);
            assert!(found == wanted || close, "{case} {statistic}: {found:?}, not {wanted:?}");
        }
    }
}

#[test]
fn verdicts_name_what_each_case_shows() {
    use Verdict::{Converged, Invalid, NotConverged};
    for (case, verdict, words) in [
        ("iid", Converged, ""),
        ("ar1_neg", Converged, ""),
        ("discrete3", Converged, ""),
        ("large_offset", Converged, ""),
        ("tiny_scale", Converged, ""),
        ("cauchy", Converged, "the mean and the sd may be undefined"),
        ("single_chain", NotConverged, "ESS is below 400 for x (bulk 277)"),
        ("one_chain_shifted", NotConverged, "apart"),
        ("one_chain_scaled", NotConverged, "spreads far more"),
        ("one_chain_stuck", NotConverged, "never moved in x"),
        ("all_chains_stuck", NotConverged, "most chains are stuck"),
        ("common_trend", NotConverged, "R-hat is above 1.01 for x"),
        ("constant_inexact", NotConverged, "no chain ever moved in x"),
        ("short7", NotConverged, "too short to judge"),
        ("many_chains", NotConverged, "too short: run longer"),
        ("many_chains_unmixed", NotConverged, "the chains disagree on x"),
        ("one_nan", Invalid, "x (NaN in chain 2 at draw 38)"),
        ("one_inf", Invalid, "x (infinite in chain 2 at draw 38)"),
    ] {
        let (values, chains, groups) = load(case);
        let summary = &summarize(Draws::new(&values, chains), groups.as_deref());
        let judgement =
            judge(&[Quantity { name: "x", role: Role::Parameter, summary }], &Criteria::default());
        let first = judgement.warnings.first().map_or("", String::as_str);
        assert_eq!(judgement.verdict, verdict, "{case}: {first}");
        assert!(first.contains(words) && first.is_empty() == words.is_empty(), "{case}: {first}");
        let hopeless = ["stuck", "unmixed", "constant"].iter().any(|word| case.contains(word));
        assert_eq!(judgement.chains_disagree, hopeless, "{case}");
    }
}
