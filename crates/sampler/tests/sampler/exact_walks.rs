//! Acceptance rates and moments of a Gaussian walk, against quadrature.

use manychain_sampler::{Density, Plan, ProposalKind, Recorded, Target};

use crate::{assert_agrees, estimate, mean_and_error, start};

/// Runs 512 chains, each from its own start, and checks their acceptance rate.
fn walk(target: &dyn Target, scale: f64, acceptance: f64) -> Recorded {
    // The smallest steps take longest to forget their start.
    let warmup = Some((30.0 / (scale * scale)).clamp(2000.0, 100_000.0) as u64);
    let plan = Plan {
        proposal: ProposalKind::Walk,
        scale: Some(scale),
        warmup,
        seed: 1,
        ..Plan::default()
    };
    let mut sampler = start(target, plan, 512);
    let recorded = sampler.sample(4000, 4, [0][..].into()).unwrap();
    let chains = sampler.ensemble().unwrap().chains();
    let rates: Vec<_> = chains.iter().map(|chain| chain.accepted as f64 / 4000.0).collect();
    assert_agrees(mean_and_error(&rates), acceptance, 6e-4);
    assert!((sampler.acceptance_rate().unwrap() - mean_and_error(&rates).0).abs() < 1e-12);
    let probability =
        |chain| recorded.columns[1].iter().skip(chain).step_by(512).sum::<f64>() / 1000.0;
    assert_agrees(mean_and_error(&(0..512).map(probability).collect::<Vec<_>>()), acceptance, 6e-4);
    recorded
}

#[test]
fn on_the_quartic() {
    let quartic = Density::new(1, |x| -(x[0] * x[0]) * (x[0] * x[0]) / 4.0);
    walk(&quartic, 0.01, 0.996_887_753_5);
    for (scale, acceptance) in
        [(1.0, 0.695_376_927_6), (2.0, 0.469_595_246_2), (10.0, 0.109_505_065_0)]
    {
        let draws = walk(&quartic, scale, acceptance);
        assert_agrees(estimate(&draws, |x| x[0]), 0.0, 0.003);
        assert_agrees(estimate(&draws, |x| x[0] * x[0]), 0.675_978_240_1, 0.003);
        assert_agrees(estimate(&draws, |x| x[0] * x[0] * x[0] * x[0]), 1.0, 0.01);
    }
}

#[test]
fn on_a_beta_with_steps_that_leave_its_support() {
    let beta = Density::new(1, |p| 4.0 * libm::log(p[0]) + 2.0 * libm::log(1.0 - p[0]));
    for (scale, acceptance) in
        [(0.1, 0.820_149_749_8), (0.3, 0.536_489_363_3), (1.0, 0.201_757_093_9)]
    {
        let draws = walk(&beta, scale, acceptance);
        assert!(draws.columns[2].iter().all(|p| (0.0..1.0).contains(p)));
        assert_agrees(estimate(&draws, |p| p[0]), 0.625, 0.001);
        assert_agrees(estimate(&draws, |p| (p[0] - 0.625) * (p[0] - 0.625)), 15.0 / 576.0, 1e-4);
        assert_agrees(estimate(&draws, |p| f64::from(p[0] > 0.5)), 99.0 / 128.0, 0.002);
    }
}
