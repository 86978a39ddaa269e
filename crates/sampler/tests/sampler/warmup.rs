//! What warm-up tunes and chooses.

use manychain_kernel::Lanes;
use manychain_sampler::{
    Density, Init, Plan, Problem, ProposalKind, Ray, Sampler, SamplerError, Target, TargetError,
    Tuned,
};

use strum::VariantNames;

use crate::battery::CASES;
use crate::{all_columns, assert_agrees, estimate, start};

fn gaussian(dimension: usize) -> impl Target {
    Density::new(dimension, |x| -x.iter().map(|x| x * x).sum::<f64>() / 2.0)
}

fn tune(target: &dyn Target, plan: Plan) -> (Tuned, f64) {
    let mut sampler = start(target, plan, 64);
    sampler.sample(1, 1, Default::default()).unwrap();
    let tuned = sampler.tuned().unwrap().clone();
    sampler.sample(2000, 2000, Default::default()).unwrap();
    assert_eq!(sampler.tuned(), Some(&tuned), "tuning must end with warm-up");
    assert!(
        sampler.ensemble().unwrap().chains().iter().all(|chain| chain.scale == tuned.tuning.scale)
    );
    (tuned, sampler.acceptance_rate().unwrap())
}

#[test]
fn walks_are_tuned_from_44_percent_down_to_23() {
    for proposal in [ProposalKind::Walk, ProposalKind::Uniform] {
        for (dimension, ideal) in [(1, 0.44), (2, 0.337), (10, 0.255), (40, 0.239)] {
            // The tuning sees 3,200 steps, which give the rate to within an sd of 0.008.
            let (_, rate) = tune(&gaussian(dimension), Plan { proposal, ..Plan::default() });
            assert!(
                (rate - ideal).abs() < 0.036,
                "{proposal} in {dimension} dimensions accepts {rate}"
            );
        }
    }
}

#[test]
fn a_dense_shape_is_learnt_across_scales_far_from_the_starts() {
    // x0 is N(5000, 1000^2), and x1 is 1 + x0 / 1e6 with an error of sd 1e-4.
    let target = Density::new(2, |x| {
        let (u, v) = ((x[0] - 5e3) / 1e3, (x[1] - 1.0 - x[0] / 1e6) / 1e-4);
        -(u * u + v * v) / 2.0
    });
    let mut sampler = start(&target, Plan { proposal: ProposalKind::Walk, ..Plan::default() }, 256);
    let draws = sampler.sample(1000, 5, all_columns(&target)[..].into()).unwrap();
    assert_agrees(estimate(&draws, |x| x[0]), 5e3, 8.0);
    assert_agrees(estimate(&draws, |x| (x[1] - 1.005) * (x[1] - 1.005)), 1.01e-6, 1.5e-8);
}

#[test]
fn auto_takes_the_independence_proposal_only_where_it_covers_the_tails() {
    let (tuned, rate) = tune(&gaussian(5), Plan::default());
    assert_eq!(tuned.tuning.proposal, ProposalKind::Laplace);
    assert!(rate > 0.6);

    // One exponential tail among ten dimensions: the candidates look fine, but never go there.
    let one_long_tail = Density::new(10, |x| {
        x[0] - libm::exp(x[0]) - x[1..].iter().map(|x| x * x).sum::<f64>() / 2.0
    });
    assert_eq!(tune(&one_long_tail, Plan::default()).0.tuning.proposal, ProposalKind::Walk);
    let (forced, _) =
        tune(&one_long_tail, Plan { proposal: ProposalKind::Laplace, ..Plan::default() });
    let heaviest = forced.heaviest.unwrap();
    assert!(heaviest.weight > 100.0 && heaviest.coordinate == 0, "{heaviest:?}");
}

#[test]
fn a_given_warmup_is_the_length_of_each_chains_history() {
    let (plain, with_gradient) = (gaussian(3), &CASES[1]);
    let proposals = ProposalKind::VARIANTS.iter().map(|name| name.parse().unwrap());
    let pairs = proposals.map(|proposal| (with_gradient as &dyn Target, proposal));
    for (target, proposal) in pairs.chain([(&plain as &dyn Target, ProposalKind::Auto)]) {
        for steps in [0, 1, 19, 20, 21, 50, 137, 400, 3000] {
            let mut sampler =
                start(target, Plan { proposal, warmup: Some(steps), ..Plan::default() }, 5);
            let mut recorded = 0;
            while !sampler.is_warm() {
                recorded += sampler.warm_up(7, Some([0][..].into())).unwrap().unwrap().draws as u64;
            }
            assert_eq!((recorded, sampler.warmup_steps()), (steps, steps), "{proposal}");
        }
    }
}

#[test]
fn starts_are_retried_until_finite_and_otherwise_refused() {
    let attempt = |low: f64, init: Init| {
        let target = Density::new(1, move |x| libm::log(x[0] - low) - x[0]);
        let plan = Plan { init, ..Plan::default() };
        Sampler::start(Problem { target: &target, proposal: None, plan, chains: 0..8 }).err()
    };
    assert!(attempt(1.0, Init::Auto).is_none());
    assert!(matches!(attempt(3.0, Init::Auto), Some(SamplerError::NoFiniteStart { .. })));
    assert!(attempt(3.0, Init::Values(vec![("x".into(), 4.0)])).is_none());
    assert!(matches!(attempt(3.0, Init::Zero), Some(SamplerError::BadStart(_))));
    assert!(matches!(
        attempt(0.0, Init::Values(vec![("y".into(), 4.0)])),
        Some(SamplerError::BadInit(_))
    ));
}

#[test]
fn langevin_steps_are_tuned_to_57_percent() {
    let (_, rate) = tune(&CASES[0], Plan { proposal: ProposalKind::Mala, ..Plan::default() });
    assert!((rate - 0.574).abs() < 0.036, "{rate}");
}

#[test]
fn a_proposal_that_needs_a_gradient_is_refused_without_one() {
    let plan = Plan { proposal: ProposalKind::Hmc, ..Plan::default() };
    let problem = Problem { target: &gaussian(2), proposal: None, plan, chains: 0..8 };
    assert!(matches!(Sampler::start(problem), Err(SamplerError::NoGradient(_))));
}

#[test]
fn starts_are_found_where_many_coordinates_must_be_shares() {
    let shares = Density::new(30, |x| x.iter().map(|&x| libm::log(x * (1.0 - x))).sum());
    let plan = Plan { scale: Some(0.01), warmup: Some(0), ..Plan::default() };
    let chains = start(&shares, plan, 64).ensemble().unwrap().chains();
    assert!(chains.iter().flat_map(|chain| &chain.point).all(|x| (0.0..1.0).contains(x)));
}

/// A standard normal in 50 dimensions, whose last slope is multiplied by a factor.
struct Sloped(f64);

impl Target for Sloped {
    fn dimension(&self) -> usize {
        50
    }

    fn log_density(&self, points: &Lanes, out: &mut [f64]) -> Result<(), TargetError> {
        gaussian(50).log_density(points, out)
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn gradient(
        &self,
        points: &Lanes,
        out: &mut [f64],
        slopes: &mut Lanes,
    ) -> Result<(), TargetError> {
        for (row, factor) in [1.0; 49].into_iter().chain([self.0]).enumerate() {
            slopes.row_mut(row).iter_mut().zip(points.row(row)).for_each(|(g, x)| *g = -factor * x);
        }
        self.log_density(points, out)
    }
}

#[test]
fn a_wrong_gradient_is_named() {
    assert!(start(&Sloped(1.0), Plan::default(), 8).cautions().is_empty());
    let wrong = Sloped(-1.0);
    let (sampler, name) = (start(&wrong, Plan::default(), 8), &wrong.coordinate_names()[49]);
    assert!(matches!(sampler.cautions(), [caution] if caution.contains(name.as_str())));
}

#[test]
fn only_a_heavy_tail_gets_dilations_even_without_a_gradient() {
    let target = Density::new(2, |x| -x[0] * x[0] / 2.0 - libm::log1p(x[1] * x[1]));
    let mut sampler = start(&target, Plan::default(), 256);
    let draws = sampler.sample(4000, 4, all_columns(&target)[..].into()).unwrap();
    assert_agrees(estimate(&draws, |x| f64::from(x[1].abs() > 100.0)), 0.006_365_986, 0.0007);
    let rays = &sampler.tuned().unwrap().tuning.rays;
    assert!(rays.contains(&Ray::Axis(1)) && !rays.contains(&Ray::Axis(0)), "{rays:?}");
    assert_eq!(tune(&gaussian(5), Plan::default()).0.tuning.rays, []);
}
