//! The radix sort, the merge and the runs against a plain sort, on awkward input of every shape.

use manychain_diagnostics::*;

use crate::judge_alone;
use crate::processes::Random;

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

fn quantile(sorted: &[f64], probability: f64) -> f64 {
    let position = 1.0 + (sorted.len() - 1) as f64 * probability;
    let (low, high) = (sorted[position as usize - 1], sorted[position.ceil() as usize - 1]);
    if low == high { low } else { (1.0 - position.fract()) * low + position.fract() * high }
}

/// Normal scores of mean ranks, by Newton's method on `erfc`.
fn normal_scores(values: &[f64]) -> Vec<f64> {
    let sorted = sorted(values);
    let score = |&x: &f64| {
        let doubled = sorted.partition_point(|&y| y < x) + sorted.partition_point(|&y| y <= x) + 1;
        let probability = (doubled as f64 / 2.0 - 0.375) / (values.len() as f64 + 0.25);
        (0..16).fold(0.0, |z: f64, _| {
            let density = libm::exp(-z * z / 2.0) / std::f64::consts::TAU.sqrt();
            z - (libm::erfc(-z / 2f64.sqrt()) / 2.0 - probability) / density
        })
    };
    values.iter().map(score).collect()
}

fn awkward_values(random: &mut Random, chains: usize, draws: usize) -> Vec<f64> {
    let kinds: [fn(&mut Random) -> f64; 7] = [
        Random::normal,
        |random| random.student(1),
        |random| random.below(4) as f64,
        |random| libm::exp(100.0 * random.normal()),
        |random| 1.0 + f64::EPSILON * random.below(50) as f64,
        |random| (10.0 * random.normal()).round() / 10.0,
        |random| [0.0, -0.0, 5e-324, 1e-20, f64::MAX, f64::MIN][random.below(6)],
    ];
    let (usual, odd) = (kinds[random.below(7)], kinds[random.below(7)]);
    let odd_share = [0.0, 0.01, 0.5][random.below(3)];
    let repeats = [0.0, 0.5, 0.97][random.below(3)];
    let mut values = Vec::new();
    for index in 0..chains * draws {
        let kind = if random.uniform() < odd_share { odd } else { usual };
        let repeat = index >= chains && random.uniform() < repeats;
        values.push(if repeat { values[index - chains] } else { kind(random) });
    }
    values
}

#[test]
fn quantiles_and_ranks_match_a_plain_sort() {
    let (mut random, mut workspace) = (Random::new(1), Workspace::default());
    for case in 0..600 {
        let (chains, draws) = (1 + random.below(19), 1 + random.below([6, 40, 200][case % 3]));
        let values = awkward_values(&mut random, chains, draws);
        let summary = workspace.summarize(Draws::new(&values, chains), None);
        let all = sorted(&values);
        let quantiles = [0.025, 0.5, 0.975].map(|p| Some(quantile(&all, p)));
        assert_eq!([summary.q2_5, summary.q50, summary.q97_5], quantiles, "case {case}");

        let half = draws / 2 * chains;
        let split = [&values[..half], &values[values.len() - half..]].concat();
        let median = quantile(&all, 0.5);
        let distances: Vec<f64> = split.iter().map(|x| (x - median).abs()).collect();
        let scores = [normal_scores(&split), normal_scores(&distances)];
        let rhats = scores.iter().filter_map(|scores| split_rhat(Draws::new(scores, chains)));
        let (found, wanted) = (summary.rhat, rhats.reduce(f64::max));
        let close = found.zip(wanted).is_some_and(|(a, b)| (a / b - 1.0).abs() < 1e-9);
        assert!(found == wanted || close, "case {case}: R-hat {found:?}, not {wanted:?}");
    }
}

#[test]
fn no_shape_or_value_gives_a_panic_or_a_nan() {
    let mut random = Random::new(2);
    for case in 0..4000 {
        let (chains, draws) = (random.below(12), random.below([4, 16, 300][case % 3]));
        let mut values = awkward_values(&mut random, chains, draws);
        values.truncate(values.len().saturating_sub(random.below(2)));
        let bad = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
        let (share, kinds) = ([0.0, 0.0, 0.01, 0.7][random.below(4)], 1 + random.below(3));
        for value in &mut values {
            if random.uniform() < share {
                *value = bad[2 - random.below(kinds)];
            }
        }
        let groups: Vec<u32> = (0..chains).map(|_| random.below(3) as u32).collect();
        let draws = Draws::new(&values, chains);
        let summary = summarize(draws, Some(&groups));
        let figures = (&summary, autocorrelation_time(draws), split_rhat(draws), ess_mean(draws));
        assert!(!format!("{figures:?}").contains("NaN"), "case {case}: {figures:?}");

        let judgement = judge_alone(&summary, Role::Parameter);
        let used = &values[..values.len() / chains.max(1) * chains];
        let finite = used.iter().all(|x| x.is_finite());
        assert_eq!(judgement.verdict == Verdict::Invalid, !finite, "case {case}");
        assert!(judgement.verdict == Verdict::Converged || !judgement.warnings.is_empty());
    }
}
