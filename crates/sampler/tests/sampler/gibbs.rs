//! Blocks, composed moves and discrete coordinates.

use std::ops::RangeInclusive;

use manychain_kernel::Lanes;
use manychain_kernel::factor::Factor;
use manychain_sampler::{
    BlockWalk, Density, Hamiltonian, Length, Move, Moves, Plan, Proposal, ProposalKind, Step,
    Target, TargetError,
};

use crate::battery::{CASES, fault};
use crate::{all_columns, assert_agrees, estimate, start, start_with};

#[test]
fn each_block_is_tuned_to_its_own_rate() {
    let target = Density::new(4, |x| {
        -(x[0] * x[0] * 1e4 + x[1] * x[1] + x[2] * x[2] + x[3] * x[3] / 1e4) / 2.0
    });
    let blocks = vec![vec!["x[2]".into(), "x[3]".into()]];
    let shape = Some(manychain_sampler::Shape::Identity);
    let mut sampler = start(&target, Plan { blocks, shape, seed: 1, ..Plan::default() }, 64);
    let draws = sampler.sample(1000, 1, all_columns(&target)[..].into()).unwrap();
    assert_agrees(estimate(&draws, |x| x[3] * x[3] / 1e4), 1.0, 0.03);
    let expected = [("x[2],x[3]", 1.7, 0.337), ("x[1]", 0.024, 0.44), ("x[4]", 240.0, 0.44)];
    assert_eq!(sampler.move_rates().len(), expected.len());
    for (block, (name, scale, rate)) in sampler.move_rates().into_iter().zip(expected) {
        assert_eq!(block.name, name);
        assert!((block.scale.unwrap() / scale - 1.0).abs() < 0.2, "{block:?}");
        assert!((block.acceptance_rate.unwrap() - rate).abs() < 0.05, "{block:?}");
    }
}

/// One coordinate of a standard bivariate normal with correlation 0.6, given the other.
struct Conditional(usize);

impl Proposal for Conditional {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let (own, other) = (step.current.row(self.0), step.current.row(1 - self.0));
        step.streams.normal(step.candidate.row_mut(self.0));
        for (lane, y) in step.candidate.row_mut(self.0).iter_mut().enumerate() {
            let back = (own[lane] - 0.6 * other[lane]) / 0.8;
            step.log_hastings[lane] = (*y * *y - back * back) / 2.0;
            *y = 0.6 * other[lane] + 0.8 * *y;
        }
        Ok(())
    }
}

#[test]
fn a_full_conditional_has_a_ratio_of_one() {
    let target = Density::new(2, |x| -(x[0] * x[0] - 1.2 * x[0] * x[1] + x[1] * x[1]) / 1.28);
    let moves = Moves::cycle([0, 1].map(|at| Move::new(format!("{at}"), Conditional(at))));
    let mut sampler = start_with(&target, Some(&moves), Plan::default(), 64);
    let draws = sampler.sample(500, 1, [0, 1][..].into()).unwrap();
    // A ratio above 1 would hide here, but its reverse move would then be below 1.
    assert!(draws.columns[1].iter().all(|probability| (probability - 1.0).abs() < 1e-12));
    assert_agrees(estimate(&draws, |x| x[0] * x[1]), 0.6, 0.02);
}

#[test]
fn no_gradient_goes_stale_in_a_cycle_or_a_mixture() {
    let walk = || Move::new("walk", BlockWalk::new(vec![1], &Factor::identity(1)));
    let hmc = || {
        let proposal = Hamiltonian::new(&Factor::identity(3), Length::UpTo(2));
        Move::new("hmc", proposal).with_scale(0.5)
    };
    let plan = || Plan { warmup: Some(300), ..Plan::default() };
    assert_eq!(fault(&CASES[1], plan(), Some(Moves::cycle([walk(), hmc()]))), None);
    let mixture = Moves::mixture([(1.0, walk()), (3.0, hmc())]);
    let mut sampler = start_with(&CASES[1], Some(&mixture), plan(), 8);
    sampler.sample(1000, 1, Default::default()).unwrap();
    let tried = sampler.ensemble().unwrap().chains()[0].by_move[0].0;
    assert!((245..=255).contains(&tried), "{tried}");
    drop(sampler);
    assert_eq!(fault(&CASES[1], plan(), Some(mixture)), None);
}

/// A rate ~ gamma(20, 1), in logs; a count ~ Poisson(rate); and a coin with odds 3 if that is even.
struct Counts([RangeInclusive<i32>; 2]);

impl Target for Counts {
    fn dimension(&self) -> usize {
        1
    }

    fn discrete(&self) -> &[RangeInclusive<i32>] {
        &self.0
    }

    fn log_density(&self, points: &Lanes, out: &mut [f64]) -> Result<(), TargetError> {
        self.gradient(points, out, &mut Lanes::zeros(1, points.chains()))
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn gradient(
        &self,
        points: &Lanes,
        out: &mut [f64],
        slope: &mut Lanes,
    ) -> Result<(), TargetError> {
        for (lane, out) in out.iter_mut().enumerate() {
            let [x, count, coin] = [0, 1, 2].map(|row| points.row(row)[lane]);
            let chance: f64 = if count % 2.0 == 0.0 { 0.75 } else { 0.5 };
            *out = (20.0 + count) * x - 2.0 * libm::exp(x) - libm::lgamma(count + 1.0)
                + libm::log(if coin == 1.0 { chance } else { 1.0 - chance });
            slope.row_mut(0)[lane] = 20.0 + count - 2.0 * libm::exp(x);
        }
        Ok(())
    }
}

#[test]
fn discrete_coordinates_of_small_and_large_range_are_right_beside_any_local_proposal() {
    use ProposalKind::{Auto, Gibbs, Mala, Walk};
    let target = Counts([0..=100_000, 0..=1]);
    for proposal in [Auto, Walk, Mala, Gibbs] {
        let mut sampler = start(&target, Plan { proposal, seed: 1, ..Plan::default() }, 64);
        let draws = sampler.sample(600, 1, all_columns(&target)[..].into()).unwrap();
        assert_agrees(estimate(&draws, |x| x[1]), 20.0, 0.3);
        assert_agrees(estimate(&draws, |x| (x[1] - 20.0) * (x[1] - 20.0)), 40.0, 2.0);
        assert_agrees(estimate(&draws, |x| x[2]), 0.625, 0.01);
        assert_eq!(sampler.move_rates().last().unwrap().acceptance_rate, Some(1.0));
    }
}
