//! Which folders and layouts a new shard accepts, and who may write it.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use manychain_store::{RunFolder, StoreError, check_column_names, free_bytes};
use tempfile::tempdir;

use super::*;

/// Runs `job(1)` to `job(count)` on threads released together.
fn at_once<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let barrier = Barrier::new(count);
    let released = |index| {
        barrier.wait();
        job(index)
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (1..=count).map(|i| scope.spawn(move || released(i))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn concurrent_runs_get_folders_of_their_own() {
    let parent = tempdir().unwrap();
    let create = |_| ShardWriter::create_under(&parent.path().join("runs"), layout(1, 1));
    let folders = at_once(8, |index| create(index).unwrap().folder().to_owned());
    assert_eq!(BTreeSet::from_iter(folders).len(), 8);
}

#[test]
fn shards_may_start_at_the_same_instant() {
    let folder = tempdir().unwrap();
    at_once(8, |index| write_shard(folder.path(), layout(index, 8), &[2, 3]));
    let run = RunFolder::open(folder.path()).unwrap();
    assert_eq!(run.missing(), []);
    assert_holds(&run.draw_set(), 1..25, 5);
}

#[test]
fn of_different_runs_that_start_together_one_gets_the_folder() {
    let folder = tempdir().unwrap();
    let rival = |index: usize| Layout { identity: index.to_string(), ..layout(index, 8) };
    let results = at_once(8, |index| ShardWriter::create(folder.path(), rival(index)).map(drop));
    let refused = results.iter().filter(|r| matches!(r, Err(StoreError::OtherRun { .. })));
    assert_eq!(refused.count(), 7);
    assert_eq!(RunFolder::open(folder.path()).unwrap().shards().len(), 1);
}

#[test]
fn a_folder_that_holds_anything_is_refused_and_left_alone() {
    for stray in ["notes.txt", "run.json", "draws", "draws/mine.parquet", "shards/a/b"] {
        let folder = tempdir().unwrap();
        let path = folder.path().join(stray);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "mine").unwrap();
        assert_refused(ShardWriter::create(folder.path(), layout(1, 1)), &["already holds"]);
        assert_eq!(entries(folder.path()).len(), 1);
    }
}

#[test]
fn only_other_shards_of_the_same_run_may_join() {
    let folder = tempdir().unwrap();
    write_shard(folder.path(), layout(1, 2), &[1]);
    let create = |layout| ShardWriter::create(folder.path(), layout);
    assert_refused(create(layout(1, 2)), &["manychain resume", "--shard 1/2"]);
    assert_refused(create(other_run(2, 2)), &["a different run"]);
    assert_refused(create(layout(2, 3)), &["a different run"]);
    assert_refused(ShardWriter::reopen(folder.path(), layout(2, 2).shard), &["shard 2/2"]);
    assert!(create(layout(2, 2)).is_ok());
}

#[test]
fn what_a_kill_during_creation_leaves_counts_as_empty() {
    let folder = tempdir().unwrap();
    let path = folder.path();
    drop(ShardWriter::create(path, layout(1, 1)).unwrap());
    fs::rename(own(path, "layout.json"), own(path, ".tmpAb12.tmp")).unwrap();
    assert_refused(ShardWriter::reopen(path, Shard::WHOLE), &["holds no run"]);
    write_shard(path, other_run(1, 1), &[2]);
    assert!(!own(path, ".tmpAb12.tmp").exists());
}

#[test]
fn a_shard_has_one_writer() {
    let folder = tempdir().unwrap();
    let being_written = || RunFolder::open(folder.path()).unwrap().shards()[0].being_written;
    let writer = ShardWriter::create(folder.path(), layout(1, 1)).unwrap();
    assert_refused(ShardWriter::reopen(folder.path(), Shard::WHOLE), &["another process"]);
    assert!(being_written());
    drop(writer);
    assert!(!being_written());
}

#[test]
fn readers_never_make_a_resume_fail() {
    let folder = tempdir().unwrap();
    write_shard(folder.path(), layout(1, 1), &[]);
    let done = AtomicBool::new(false);
    let failures = at_once(3, |role| {
        while role > 1 && !done.load(Ordering::Relaxed) {
            RunFolder::open(folder.path()).unwrap();
        }
        let tries = 0..if role == 1 { 3000 } else { 0 };
        let failed = tries.filter(|_| ShardWriter::reopen(folder.path(), Shard::WHOLE).is_err());
        let failed = failed.count();
        done.store(true, Ordering::Relaxed);
        failed
    });
    assert_eq!(failures[0], 0);
}

#[test]
fn columns_may_change_until_the_first_draw() {
    let folder = tempdir().unwrap();
    let undecided = |index| Layout { columns: vec![], ..layout(index, 2) };
    write_shard(folder.path(), undecided(1), &[]);
    let mut writer = ShardWriter::create(folder.path(), undecided(2)).unwrap();
    commit(&mut writer);
    writer.set_columns(layout(2, 2).columns).unwrap();
    append(&mut writer, Phase::Draws, 4);
    commit(&mut writer);
    assert_refused(writer.set_columns(vec![]), &["other columns"]);
    let run = RunFolder::open(folder.path()).unwrap();
    assert_holds(&run.draw_set(), 1..7, 0);
    assert_holds(&run.shards()[1].draw_set(), 4..7, 4);
}

#[test]
fn blocks_that_cannot_be_stored_are_refused() {
    let folder = tempdir().unwrap();
    let mut writer = ShardWriter::create(folder.path(), layout(1, 1)).unwrap();
    let zeros = &[0.0; 3][..];
    for ragged in [&[zeros, zeros][..], &[zeros, zeros, &[]], &[&zeros[1..]; 3]] {
        assert_refused(writer.append(Phase::Draws, ragged), &["whole iterations"]);
    }
    for value in [0.5, f64::NAN, 3e9] {
        let refused = writer.append(Phase::Draws, &[zeros, &[value; 3], zeros]);
        assert_refused(refused, &["`n_leapfrog__`", &value.to_string()]);
    }
    assert_eq!(writer.iterations(Phase::Draws), 0);
    let no_chains = Layout { chains: 2..2, ..layout(1, 1) };
    assert_refused(ShardWriter::create(folder.path(), no_chains), &["at least one chain"]);
}

#[test]
fn names_are_checked() {
    let check = |names: &[&str]| {
        let spec = |name: &&str| ColumnSpec::new(*name, ColumnKind::Float);
        check_column_names(&names.iter().map(spec).collect::<Vec<_>>())
    };
    let notices = check(&["sigma", "chain", "Sigma"]).unwrap();
    assert!(matches!(&notices[..], [notice] if notice.contains("`sigma` and `Sigma`")));
    assert_refused(check(&["mu", "mu"]), &["two columns are named `mu`"]);
    assert_refused(check(&[".iteration"]), &["`.iteration`"]);
}

#[test]
fn shards_are_written_k_of_n() {
    assert_eq!("2/8".parse::<Shard>().unwrap(), Shard { index: 2, count: 8 });
    for text in ["0/4", "5/4", "1/0", "2", "-1/2", "1/2/3", "1/10000", ""] {
        assert_refused(text.parse::<Shard>(), &["K/N"]);
    }
}

#[test]
fn free_space_is_known_before_the_folder_exists() {
    assert!(free_bytes(Path::new("not/yet/made")).unwrap() > 0);
}
