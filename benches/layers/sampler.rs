//! Whole Metropolis-Hastings steps, by the step of one chain, with every draw kept.

use criterion::{Criterion, Throughput};
use manychain::sampler::{Density, Plan, Problem, ProposalKind, Sampler, Target};

use crate::models::POISSON;

const CHAINS: usize = 256;
const STEPS: u64 = 50;

pub fn steps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("step");
    group.throughput(Throughput::Elements(CHAINS as u64 * STEPS));
    let quartic = Density::new(1, |x| -(x[0] * x[0]) * (x[0] * x[0]) / 4.0);
    let poisson = POISSON.regression();
    let cases: [(_, &dyn Target, _); 4] = [
        ("quartic_closure/walk", &quartic, ProposalKind::Walk),
        ("quartic_closure/uniform", &quartic, ProposalKind::Uniform),
        ("poisson/walk", &poisson, ProposalKind::Walk),
        ("poisson/laplace", &poisson, ProposalKind::Laplace),
    ];
    for (name, target, proposal) in cases {
        let plan = Plan { proposal, seed: 1, ..Plan::default() };
        let problem = Problem { target, proposal: None, plan, chains: 0..CHAINS };
        let mut sampler = Sampler::start(problem).unwrap();
        let columns = Vec::from_iter(0..target.dimension());
        let mut sample = || sampler.sample(STEPS, 1, columns[..].into()).unwrap();
        // The first call includes warm-up.
        sample();
        group.bench_function(name, |bencher| bencher.iter(&mut sample));
    }
}
