//! What each layer costs on one core: `cargo bench`, or `cargo bench -- likelihood` for a part.
//! `cargo bench -- peak` compares the likelihoods with the hardware's limit.
//!
//! `MANYCHAIN_SIMD` caps the vector level, as it does for the program.

mod kernel;
mod models;
mod output;
mod peak;
mod sampler;

use criterion::{criterion_group, criterion_main};
use manychain::kernel::{Lanes, Purpose, StreamState, Streams};

/// The chains in one block.
const BLOCK: usize = 32;

fn streams(chains: usize) -> Streams {
    Streams::new(&StreamState::seeded(1, Purpose::Chains, 0..chains))
}

fn normals(rows: usize, chains: usize) -> Lanes {
    let mut lanes = Lanes::zeros(rows, chains);
    streams(chains).normal(lanes.as_mut_slice());
    lanes
}

/// Otherwise a tall likelihood would be shared out, and the figures would depend on the cores.
fn use_one_thread(_: &mut criterion::Criterion) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().unwrap();
}

criterion_group!(
    layers,
    use_one_thread,
    kernel::maths,
    kernel::variates,
    kernel::likelihoods,
    peak::shares,
    sampler::steps,
    output::summary,
    output::parquet,
);
criterion_main!(layers);
