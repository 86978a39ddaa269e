//! The store through its public interface.

mod creation;
mod foreign;
mod reading;
mod recovery;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use manychain_store::{ColumnKind, ColumnSpec, DrawSet, Layout, Phase, Shard, ShardWriter};

const CHAINS_PER_SHARD: usize = 3;

fn layout(index: usize, count: usize) -> Layout {
    let first = 1 + (index - 1) * CHAINS_PER_SHARD;
    Layout {
        identity: "first".into(),
        seed: 7,
        settings: serde_json::json!({ "scale": 0.1 }),
        shard: Shard { index, count },
        chains: first..first + CHAINS_PER_SHARD,
        total_chains: count * CHAINS_PER_SHARD,
        columns: vec![
            ColumnSpec::new("theta[1]", ColumnKind::Float),
            ColumnSpec::new("n_leapfrog__", ColumnKind::Integer),
            ColumnSpec::new("divergent__", ColumnKind::Boolean),
        ],
        shapes: [("theta".into(), vec![1])].into(),
    }
}

fn other_run(index: usize, count: usize) -> Layout {
    Layout { identity: "second".into(), ..layout(index, count) }
}

/// A column of the test run, in which a value in the wrong place shows. Iterations count from 0.
fn column(index: usize, chains: &[usize], iterations: impl Iterator<Item = usize>) -> Vec<f64> {
    let value = |iteration: usize, chain: usize| match index {
        1 => (iteration * 100) as f64 - chain as f64,
        2 => f64::from((iteration * iteration + chain).is_multiple_of(3)),
        _ => (iteration * 1000 + chain) as f64 / 7.0 + index as f64,
    };
    iterations.flat_map(|i| chains.iter().map(move |&chain| value(i, chain))).collect()
}

fn append(writer: &mut ShardWriter, phase: Phase, count: usize) {
    let chains: Vec<usize> = writer.layout().chains.clone().collect();
    let start = writer.iterations(phase);
    let make = |index| column(index, &chains, start..start + count);
    let block: Vec<Vec<f64>> = (0..writer.layout().columns.len()).map(make).collect();
    writer.append(phase, &block.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap();
}

/// Commits, with the number of draws as the checkpoint.
fn commit(writer: &mut ShardWriter) {
    writer.commit(writer.iterations(Phase::Draws).to_string().as_bytes()).unwrap();
}

/// Writes a shard with one part of each size.
fn write_shard(folder: &Path, layout: Layout, parts: &[usize]) {
    let mut writer = ShardWriter::create(folder, layout).unwrap();
    for &count in parts {
        append(&mut writer, Phase::Draws, count);
        commit(&mut writer);
    }
}

#[track_caller]
fn assert_holds(set: &DrawSet, chains: Range<usize>, draws: usize) {
    let chains: Vec<usize> = chains.collect();
    assert_eq!((set.chain_numbers(), set.draws()), (&chains[..], draws));
    assert_eq!(set.columns(), layout(1, 1).columns);
    for index in 0..3 {
        for stride in [1, 7, 30_000, usize::MAX] {
            let expected = column(index, &chains, (0..draws).step_by(stride));
            let found = set.read_column(index, stride).unwrap();
            assert!(found == expected, "column {index} differs at stride {stride}");
        }
    }
}

#[track_caller]
fn assert_refused<T>(result: manychain_store::Result<T>, phrases: &[&str]) {
    let message = result.err().expect("this should be refused").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "`{phrase}` is not in: {message}");
    }
}

/// Damages each byte of a file in turn. Reading may succeed, since values have no checksum.
fn assert_survives_damage(
    path: &Path,
    bytes: &[u8],
    open: impl Fn() -> manychain_store::Result<DrawSet>,
) {
    let mut refused = 0;
    for (at, mask) in (0..bytes.len()).flat_map(|at| [(at, 1), (at, 0x10)]) {
        let mut damaged = bytes.to_vec();
        damaged[at] ^= mask;
        fs::write(path, damaged).unwrap();
        let read = open().and_then(|set| {
            (0..set.columns().len()).try_for_each(|index| set.read_column(index, 1).map(drop))
        });
        refused += usize::from(read.is_err());
    }
    assert!(refused > 0);
}

fn part(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("draws/shard-0001-of-0001-part-{number:010}.parquet"))
}

fn own(folder: &Path, name: &str) -> PathBuf {
    folder.join("shards/0001-of-0001").join(name)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    paths
}

fn copy_into(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in entries(from) {
        let target = to.join(path.file_name().unwrap());
        if path.is_dir() {
            copy_into(&path, &target);
        } else {
            fs::copy(&path, &target).unwrap();
        }
    }
}
