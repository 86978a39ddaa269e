//! A chain's draws depend on its seed and its number alone.

use manychain_kernel::{Purpose, StreamState};
use manychain_sampler::{
    Chain, Ensemble, Gaussian, Independence, Keep, Plan, Problem, ProposalKind, Sampler,
};
use strum::VariantNames;

use crate::battery::CASES;
use crate::start;

#[test]
fn the_block_width_changes_no_draw() {
    let (target, proposal) = (&CASES[1], Independence::new(Gaussian::standard(3), 3.0));
    let chains =
        Chain::fresh(vec![vec![0.0; 3]; 67], StreamState::seeded(1, Purpose::Chains, 0..67), 2.0);
    let run = |width| {
        let keep = Keep { thin: 3, steps_before: 0, selection: [0, 2][..].into() };
        Ensemble::with_width(target, &chains, width)
            .unwrap()
            .sample(&proposal.clone().into(), 100, keep)
            .unwrap()
    };
    let alone = run(1);
    assert_eq!(alone.draws, 33);
    assert!([5, 8, 32, 67].into_iter().all(|width| run(width) == alone));
}

#[test]
fn saving_and_restoring_at_any_step_changes_no_draw() {
    let target = &CASES[1];
    for proposal in ProposalKind::VARIANTS.iter().map(|name| name.parse().unwrap()) {
        let plan = Plan { proposal, seed: 3, ..Plan::default() };
        let restore = |sampler: Sampler| {
            let mut bytes = Vec::new();
            ciborium::into_writer(&sampler.snapshot(), &mut bytes).unwrap();
            let problem = Problem { target, proposal: None, plan: plan.clone(), chains: 0..40 };
            Sampler::restore(problem, ciborium::from_reader(&bytes[..]).unwrap()).unwrap()
        };
        let (mut broken, mut columns) = (start(target, plan.clone(), 40), vec![Vec::new(); 3]);
        while !broken.is_warm() {
            broken.warm_up(7, None).unwrap();
            broken = restore(broken);
        }
        for _ in 0..20 {
            let stretch = broken.sample(7, 5, [1][..].into()).unwrap();
            columns.iter_mut().zip(stretch.columns).for_each(|(all, more)| all.extend(more));
            broken = restore(broken);
        }
        let mut unbroken = start(target, plan.clone(), 40);
        assert_eq!(unbroken.sample(140, 5, [1][..].into()).unwrap().columns, columns, "{proposal}");
        assert_eq!(unbroken.acceptance_rate(), broken.acceptance_rate());
    }
}
