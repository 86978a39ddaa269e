//! What happens to draws after sampling, by the stored value.

use criterion::{BatchSize, Criterion, Throughput};
use manychain::diagnostics::{Draws, Workspace};
use manychain_store::{ColumnKind, ColumnSpec, Layout, Phase, Shard, ShardWriter};

use crate::{normals, streams};

const CHAINS: usize = 256;
const DRAWS: usize = 1000;
const COLUMNS: usize = 10;

/// The share of draws that differ from the one before: Gibbs sampling's, and a random walk's.
const MOVES: [(&str, f64); 2] = [("distinct", 1.0), ("repeats", 0.25)];

/// Columns of stationary AR(1) chains with coefficient 0.7, which move with the given chance.
fn columns(chance: f64) -> Vec<Vec<f64>> {
    let mut uniforms = vec![0.0; CHAINS * DRAWS];
    streams(CHAINS).uniform(&mut uniforms);
    let noise = normals((1 + COLUMNS) * DRAWS, CHAINS);
    let series = |noise: &[f64]| {
        let mut values = noise.to_vec();
        for at in CHAINS..values.len() {
            let last = values[at - CHAINS];
            let moved = 0.7 * last + 0.51_f64.sqrt() * noise[at];
            values[at] = if uniforms[at] < chance { moved } else { last };
        }
        values
    };
    // The first column's noise came from the same bits as the uniforms.
    noise.as_slice().chunks(CHAINS * DRAWS).skip(1).map(series).collect()
}

pub fn summary(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("summary");
    group.throughput(Throughput::Elements((CHAINS * DRAWS) as u64));
    for (name, chance) in MOVES {
        let (column, mut workspace) = (&columns(chance)[0], Workspace::default());
        group.bench_function(name, |bencher| {
            bencher.iter(|| workspace.summarize(Draws::new(column, CHAINS), None))
        });
    }
}

pub fn parquet(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("parquet");
    group.throughput(Throughput::Elements((CHAINS * DRAWS * COLUMNS) as u64)).sample_size(20);
    for (name, chance) in MOVES {
        let columns = columns(chance);
        let slices: Vec<_> = columns.iter().map(Vec::as_slice).collect();
        let write = |(writer, _): &mut (ShardWriter, _)| {
            writer.append(Phase::Draws, &slices).unwrap();
            writer.commit(&[]).unwrap();
        };
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(empty_run, write, BatchSize::PerIteration)
        });
    }
}

fn empty_run() -> (ShardWriter, tempfile::TempDir) {
    let column = |index| ColumnSpec::new(format!("p{index}"), ColumnKind::Float);
    let layout = Layout {
        identity: "benchmark".into(),
        seed: 1,
        settings: serde_json::json!({}),
        shard: Shard::WHOLE,
        chains: 1..CHAINS + 1,
        total_chains: CHAINS,
        columns: (0..COLUMNS).map(column).collect(),
        shapes: Default::default(),
    };
    let folder = tempfile::tempdir().unwrap();
    (ShardWriter::create(folder.path(), layout).unwrap(), folder)
}
