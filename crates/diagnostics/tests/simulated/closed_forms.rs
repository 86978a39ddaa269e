//! Figures against theory.

use manychain_diagnostics::*;

use crate::processes::{Process, Random};

/// Asserts that independent `estimates` average to `truth` within 4.5 standard errors plus `bias`
/// (relative), and that the standard error is under 1%.
fn assert_centred(what: &str, estimates: &[f64], truth: f64, bias: f64) {
    let count = estimates.len() as f64;
    let mean = estimates.iter().sum::<f64>() / count;
    let squares: f64 = estimates.iter().map(|x| (x - mean) * (x - mean)).sum();
    let error = (squares / (count - 1.0) / count).sqrt();
    assert!(error < 0.01 * truth, "{what}: the standard error is {error}");
    assert!((mean - truth).abs() < 4.5 * error + bias * truth, "{what}: {mean}, not {truth}");
}

#[test]
fn autoregressive_chains_have_their_known_ess_and_mcse() {
    let (chains, draws, mut random) = (16, 4000, Random::new(1));
    let count = (chains * draws) as f64;
    for rho in [-0.3, 0.0, 0.7, 0.9] {
        // The squares of an AR(1) have autocorrelation rho^2, and the sd has variance tau / 2N.
        let [tau, tau_of_squares] = [rho, rho * rho].map(|rho| (1.0 + rho) / (1.0 - rho));
        let runs: Vec<_> =
            (0..24).map(|_| Process::Autoregressive(rho).run(&mut random, chains, draws)).collect();
        let summaries: Vec<_> =
            runs.iter().map(|run| summarize(Draws::new(run, chains), None)).collect();
        let check = |what: &str, figure: fn(&Summary) -> Option<f64>, truth| {
            let estimates: Vec<f64> = summaries.iter().filter_map(figure).collect();
            // Cutting the sum where noise turns it negative adds a few standard errors of one rho.
            assert_centred(&format!("{what} at {rho}"), &estimates, truth, 2.0 / count.sqrt());
        };
        check("bulk ESS", |summary| summary.ess_bulk, count / tau);
        check("MCSE of the mean", |summary| summary.mcse_mean, (tau / count).sqrt());
        check("MCSE of the sd", |summary| summary.mcse_sd, (tau_of_squares / count / 2.0).sqrt());
    }
}

#[test]
fn autocorrelation_time_is_the_worse_of_bulk_and_folded() {
    let mut random = Random::new(2);
    let values = Process::Autoregressive(0.7).run(&mut random, 32, 400);
    let draws = Draws::new(&values, 32);
    let bulk = values.len() as f64 / summarize(draws, None).ess_bulk.unwrap();
    assert_eq!(autocorrelation_time(draws), Some(bulk));

    // Signs that alternate hide the slow magnitudes from the bulk.
    let values = Process::Autoregressive(-0.9).run(&mut random, 32, 400);
    let draws = Draws::new(&values, 32);
    let summary = summarize(draws, None);
    assert!(summary.ess_bulk.unwrap() > values.len() as f64);
    let distances: Vec<f64> = values.iter().map(|x| (x - summary.q50.unwrap()).abs()).collect();
    let folded = summarize(Draws::new(&distances, 32), None).ess_bulk.unwrap();
    assert_eq!(autocorrelation_time(draws), Some(values.len() as f64 / folded));
}

#[test]
fn long_unmixed_chains_count_as_one_draw_a_half() {
    // Every rho is 1 to within 1e-6, so tau is twice the half-chains' length, less 8.
    let (chains, draws, mut random) = (4, 100_000, Random::new(3));
    let values: Vec<f64> =
        (0..chains * draws).map(|i| (i % chains) as f64 + 1e-3 * random.normal()).collect();
    let expected = (chains * draws) as f64 / (draws as f64 - 8.0);
    assert!((ess_mean(Draws::new(&values, chains)).unwrap() / expected - 1.0).abs() < 1e-5);
}

#[test]
fn nested_rhat_takes_interleaved_groups_of_unequal_size() {
    // Group 7 has chain means 1, 3, 5 and group 2 has 10; every chain has variance 2.
    let values = [0.0, 9.0, 2.0, 4.0, 2.0, 11.0, 4.0, 6.0];
    let nested = |groups: &[u32]| summarize(Draws::new(&values, 4), Some(groups)).rhat_nested;
    let (between, within) = (24.5f64, ((4.0 + 2.0) + 2.0) / 2.0);
    assert!((nested(&[7, 2, 7, 7]).unwrap() - (1.0 + between / within).sqrt()).abs() < 1e-14);
    assert_eq!(nested(&[7, 7, 7, 7]), None);
    assert_eq!(nested(&[7, 2]), None);
}

#[test]
fn extreme_scales_change_nothing_but_the_units() {
    let values = Process::Walk(2.4).run(&mut Random::new(4), 5, 101);
    let plain = summarize(Draws::new(&values, 5), None);
    for scale in [-900, 1020].map(|power| libm::scalbn(1.0, power)) {
        let scaled: Vec<f64> = values.iter().map(|x| x * scale).collect();
        let mut found = summarize(Draws::new(&scaled, 5), None);
        let Summary { mean, sd, q2_5, q50, q97_5, mcse_mean, mcse_sd, .. } = &mut found;
        for figure in [mean, sd, q2_5, q50, q97_5, mcse_mean, mcse_sd] {
            *figure = figure.map(|figure| figure / scale);
        }
        let Summary {
            mcse_q2_5, mcse_q50, mcse_q97_5, lower, upper, mcse_lower, mcse_upper, ..
        } = &mut found;
        for figure in [mcse_q2_5, mcse_q50, mcse_q97_5, lower, upper, mcse_lower, mcse_upper] {
            *figure = figure.map(|figure| figure / scale);
        }
        // Such large numbers are all whole, which changes the bins.
        assert_eq!(Summary { histogram: plain.histogram.clone(), ..found }, plain);
    }
}

/// The stopping rule reads these figures, so their last bit must not vary between machines.
#[test]
fn figures_are_pinned_to_the_bit() {
    let digest = |process: Process, chains, draws| {
        let values = process.run(&mut Random::new(5), chains, draws);
        let groups: Vec<u32> = (0..chains as u32).map(|chain| chain % 3).collect();
        let text = serde_json::to_string(&summarize(Draws::new(&values, chains), Some(&groups)));
        text.unwrap()
            .bytes()
            .fold(0u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
    };
    // The second is slow enough to need the Fourier transform.
    let found =
        [digest(Process::Walk(2.4), 67, 301), digest(Process::Autoregressive(0.999), 5, 2000)];
    assert_eq!(found, [1582829570373765989, 285287276060823025]);
}
