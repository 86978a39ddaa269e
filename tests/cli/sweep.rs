//! Sweeps against quadrature.

use manychain::{Density, Grid, Model, Options, Settings, Shape, Sweep};
use serde_json::Value;

use crate::support::{SMALL, Sandbox, TOLERANCE, assert_mentions, number};

fn quartic(x: &[f64]) -> f64 {
    -x[0].powi(4) / 4.0
}

fn sweep(dimension: usize, density: fn(&[f64]) -> f64, grid: Grid, options: Options) -> Sweep {
    let settings = Settings::new(Options { seed: options.seed.or(Some(1)), ..options }).unwrap();
    manychain::sweep(&Model::new(Density::new(dimension, density)), &settings, &grid, &()).unwrap()
}

fn at(scales: impl IntoIterator<Item = f64>) -> Grid {
    Grid { scales: scales.into_iter().collect(), ..Grid::default() }
}

/// The scale, the acceptance rate and the ESJD.
const QUARTIC: [(f64, f64, f64); 4] = [
    (0.01, 0.996_887_753_5, 9.937_755_070e-5),
    (1.0, 0.695_376_927_6, 0.413_608_416_6),
    (2.0, 0.469_595_246_2, 0.519_844_661_8),
    (10.0, 0.109_505_065_0, 0.162_512_173_1),
];
const BETA: [(f64, f64, f64); 4] = [
    (0.01, 0.981_616_672_9, 9.632_416_156e-5),
    (0.1, 0.820_149_749_8, 0.006_481_266_771),
    (0.3, 0.536_489_363_3, 0.018_926_809_70),
    (1.0, 0.201_757_093_9, 0.011_585_724_24),
];

#[test]
fn acceptance_and_esjd_match_quadrature() {
    let beta: fn(&[f64]) -> f64 = |p| 4.0 * p[0].ln() + 2.0 * (1.0 - p[0]).ln();
    for (density, exact) in [(quartic as fn(&[f64]) -> f64, QUARTIC), (beta, BETA)] {
        let sweep = sweep(
            1,
            density,
            at(exact.map(|row| row.0)),
            Options { draws: Some(4000), ..Options::default() },
        );
        for (cell, (_, acceptance, esjd)) in sweep.rows.iter().zip(exact) {
            assert!(cell.acceptance_rate_se < 0.001 && cell.esjd_se < 0.01 * esjd, "{cell:?}");
            assert!(
                (cell.acceptance_rate - acceptance).abs() < TOLERANCE * cell.acceptance_rate_se,
                "{cell:?}"
            );
            assert!((cell.esjd - esjd).abs() < TOLERANCE * cell.esjd_se, "{cell:?}");
        }
        assert!(sweep.rows[2].best);
    }
}

#[test]
fn the_automatic_grid_finds_the_optimum_of_a_gaussian() {
    // The ESJD at its optimum, and that scale. The grid's last gaps are 19% wide.
    for (dimension, esjd, scale) in
        [(1, 0.744_204, 2.4264), (5, 1.144_022, 1.0733), (10, 1.228_264, 0.7564)]
    {
        let grid = Grid { shapes: vec![Shape::Identity], ..Grid::default() };
        let options = Options { draws: Some(4000), ..Options::default() };
        let sweep =
            sweep(dimension, |x| -x.iter().map(|x| x * x).sum::<f64>() / 2.0, grid, options);
        let best = sweep.winner().unwrap();
        assert!((best.scale / scale).ln().abs() < 0.2, "{best:?}");
        assert!(best.esjd > 0.96 * esjd && best.esjd < esjd + TOLERANCE * best.esjd_se, "{best:?}");
    }
}

/// 1 / (1 + 2 sum of autocorrelations of x), from the walk's kernel on a fine grid.
fn exact_ess_per_step(scale: f64) -> f64 {
    let (count, step) = (400, 0.02);
    let xs: Vec<f64> = (0..count).map(|i| (i as f64 + 0.5) * step - 4.0).collect();
    let weights: Vec<f64> = xs.iter().map(|&x| quartic(&[x]).exp()).collect();
    let chance = |i: usize, j: usize| {
        let z = (xs[j] - xs[i]) / scale;
        step / scale * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt()
            * (weights[j] / weights[i]).min(1.0)
    };
    let kernel: Vec<Vec<f64>> =
        (0..count).map(|i| (0..count).map(|j| chance(i, j)).collect()).collect();
    let covariance = |later: &[f64]| (0..count).map(|i| weights[i] * xs[i] * later[i]).sum::<f64>();
    let (mut expected, mut time) = (xs.clone(), 1.0);
    for _ in 0..100 {
        let moved =
            |i: usize| (0..count).map(|j| kernel[i][j] * (expected[j] - expected[i])).sum::<f64>();
        expected = (0..count).map(|i| expected[i] + moved(i)).collect();
        time += 2.0 * covariance(&expected) / covariance(&xs);
    }
    1.0 / time
}

#[test]
fn standard_errors_cover_the_exact_values_as_often_as_they_should() {
    let options = |seed| Options {
        seed: Some(seed),
        chains: Some(128),
        draws: Some(400),
        ..Options::default()
    };
    let sweeps: Vec<_> =
        (0..200).map(|seed| sweep(1, quartic, at([0.01, 1.0, 2.0]), options(seed))).collect();
    for (index, &(scale, acceptance, esjd)) in QUARTIC[..3].iter().enumerate() {
        let cells = || sweeps.iter().map(|sweep| &sweep.rows[index]);
        let mut figures: Vec<Vec<f64>> = vec![
            cells()
                .map(|cell| (cell.acceptance_rate - acceptance) / cell.acceptance_rate_se)
                .collect(),
            cells().map(|cell| (cell.esjd - esjd) / cell.esjd_se).collect(),
        ];
        if scale >= 1.0 {
            let exact = exact_ess_per_step(scale);
            figures.push(
                cells()
                    .map(|cell| {
                        (cell.ess_per_step.unwrap() - exact) / cell.ess_per_step_se.unwrap()
                    })
                    .collect(),
            );
        } else {
            assert!(cells().all(|cell| cell.ess_per_step.is_none() && !cell.best));
        }
        for (scores, (reach, share)) in
            figures.iter().flat_map(|z| [(z, (1.0, 0.6827)), (z, (1.96, 0.95f64))])
        {
            let covered = scores.iter().filter(|z| z.abs() < reach).count() as f64;
            let error = (200.0 * share * (1.0 - share)).sqrt();
            println!("scale {scale}: {covered} of 200 within {reach} standard errors");
            assert!(
                (covered - 200.0 * share).abs() < 4.0 * error,
                "{covered} of 200 within {reach} at {scale}"
            );
        }
    }
}

#[test]
fn frozen_cells_never_win_and_the_words_say_why() {
    let sandbox = Sandbox::new();
    let line = format!("sweep {SMALL} --seed 1 --scales");
    let outcome = sandbox.run(&format!("{line} 0.001,0.4,1e9"));
    assert_mentions(
        &outcome.stdout,
        &["crawls at scale 0.001", "frozen", "█", "< ", "--scale 0.4"],
    );
    assert_mentions(&sandbox.json(&format!("{line} 0.1,0.2"), 0)["findings"], &["edge", "larger"]);
    let hopeless = sandbox.json(&format!("{line} 1e9"), 3);
    assert!(hopeless["rows"][0]["best"] == false && hopeless["rows"][0]["ess_per_step"].is_null());
    for (scale, shown) in [("0", "0"), ("-2", "-2"), ("nan", "NaN")] {
        sandbox.refused(&format!("{line} 1,{scale}"), &["--scales", shown]);
    }
}

#[test]
fn the_table_ignores_threads_and_the_command_and_draws_match_the_best_cell() {
    let sandbox = Sandbox::new();
    let line = format!(
        "sweep {SMALL} --proposal walk,uniform --shape diagonal,laplace --chains 40 --seed 1"
    );
    let untimed = |sweep: &Value| {
        let mut rows = sweep["rows"].as_array().unwrap().clone();
        rows.iter_mut()
            .for_each(|row| row.as_object_mut().unwrap().retain(|key, _| !key.contains("second")));
        rows
    };
    let rows = untimed(&sandbox.json(&format!("{line} --threads 1"), 0));
    assert_eq!(rows, untimed(&sandbox.json(&format!("{line} --threads 5"), 0)));
    let best: Vec<_> = rows.iter().filter(|row| row["best"] == true).collect();
    assert!(best.len() == 2 && best.iter().all(|row| row["shape"] == "laplace"));

    let sweep = sandbox.json(
        &format!("sweep {SMALL} --shape dense --scales 1.5 --seed 1 --out s --save-draws"),
        0,
    );
    let cell = &sweep["rows"][0];
    let kept = sandbox.sampled(&format!("summary {}", cell["out"]));
    assert!((number(&kept["acceptance_rate"]) - number(&cell["acceptance_rate"])).abs() < 1e-12);
    assert!(sandbox.path("s/sweep.parquet").exists());
    let command = sweep["command"].as_str().unwrap().strip_prefix("manychain ").unwrap();
    let sampled = sandbox.json(&format!("{command} --seed 1"), 0);
    assert!(sampled["shape"] == "dense" && sampled["scale"] == 1.5);
}
