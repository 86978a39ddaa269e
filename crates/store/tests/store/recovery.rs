//! Kills, damage and other versions.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use manychain_store::{RunFolder, StoreError};
use tempfile::{TempDir, tempdir};

use super::*;

fn run_of(parts: &[usize]) -> TempDir {
    let folder = tempdir().unwrap();
    write_shard(folder.path(), layout(1, 1), parts);
    folder
}

fn reopen(folder: &Path) -> manychain_store::Result<(ShardWriter, Option<Vec<u8>>)> {
    ShardWriter::reopen(folder, Shard::WHOLE)
}

/// Resumes a run whose checkpoint must be at `draws`, and checks the table after 3 more.
#[track_caller]
fn assert_extends_from(folder: &Path, draws: usize) {
    let (mut writer, state) = reopen(folder).unwrap();
    assert_eq!(state, (draws > 0).then(|| draws.to_string().into_bytes()));
    assert_eq!(writer.iterations(Phase::Draws), draws);
    append(&mut writer, Phase::Draws, 3);
    commit(&mut writer);
    assert_holds(&RunFolder::open(folder).unwrap().draw_set(), 1..4, draws + 3);
    assert_holds(&DrawSet::from_file(&folder.join("draws")).unwrap(), 1..4, draws + 3);
    let names = ["checkpoint", "layout.json", "lock"];
    assert_eq!(entries(&own(folder, "")), names.map(|name| own(folder, name)));
}

#[test]
fn a_kill_before_the_checkpoint_discards_the_part() {
    for (parts, draws) in [(&[][..], 0), (&[5], 5)] {
        let folder = run_of(parts);
        let staged = format!("draws-{:010}.tmp", parts.len() + 1);
        fs::write(own(folder.path(), &staged), "PAR1 and no more").unwrap();
        assert_extends_from(folder.path(), draws);
    }
}

#[test]
fn a_kill_after_the_checkpoint_completes_the_renames() {
    let folder = run_of(&[5, 4, 2]);
    let path = folder.path();
    for number in [2, 3] {
        fs::rename(part(path, number), own(path, &format!("draws-{number:010}.tmp"))).unwrap();
    }
    assert_holds(&RunFolder::open(path).unwrap().draw_set(), 1..4, 5);
    assert_extends_from(path, 11);
}

#[test]
fn a_failed_commit_cannot_be_repeated_and_loses_nothing_earlier() {
    let folder = run_of(&[5]);
    let (mut writer, _) = reopen(folder.path()).unwrap();
    let obstacle = own(folder.path(), "draws-0000000002.tmp");
    fs::create_dir(&obstacle).unwrap();
    append(&mut writer, Phase::Draws, 4);
    assert_refused(writer.commit(b"9"), &["cannot write", "draws-0000000002.tmp"]);
    fs::remove_dir(obstacle).unwrap();
    assert_refused(writer.commit(b"9"), &["an earlier write"]);
    drop(writer);
    assert_extends_from(folder.path(), 5);
}

const VICTIM_FOLDER: &str = "MANYCHAIN_TEST_FOLDER";

#[test]
#[ignore = "the process that `killed_at_any_moment_a_run_resumes` kills"]
fn victim() {
    let Some(folder) = std::env::var_os(VICTIM_FOLDER).map(PathBuf::from) else { return };
    eprintln!("starting");
    let mut writer = ShardWriter::create(&folder, layout(1, 1)).unwrap_or_else(|_| {
        let (writer, state) = reopen(&folder).unwrap();
        let draws = writer.iterations(Phase::Draws).to_string();
        assert_eq!(state.unwrap_or(b"0".into()), draws.as_bytes());
        writer
    });
    for _ in 0..10_000 {
        append(&mut writer, Phase::Warmup, 1);
        append(&mut writer, Phase::Draws, 2);
        commit(&mut writer);
    }
}

#[test]
fn killed_at_any_moment_a_run_resumes() {
    let parent = tempdir().unwrap();
    for run in 0..15 {
        let folder = parent.path().join(run.to_string());
        let mut seen = 0;
        for kill in 0..4 {
            let mut child = Command::new(std::env::current_exe().unwrap())
                .args(["--exact", "recovery::victim", "--ignored", "--nocapture"])
                .env(VICTIM_FOLDER, &folder)
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
            messages.next().unwrap().unwrap();
            // The first kill of each run comes during creation.
            std::thread::sleep(Duration::from_micros(run * 137 + kill * 9_000));
            let live = RunFolder::open(&folder);
            child.kill().unwrap();
            child.wait().unwrap();
            assert_eq!(messages.map(Result::unwrap).collect::<String>(), "");
            let draws = match live {
                Err(StoreError::NoRun { .. }) => 0,
                live => live.unwrap().shards()[0].draws(),
            };
            assert!(draws >= seen, "{seen} draws became {draws}");
            seen = draws;
        }
        if !own(&folder, "layout.json").exists() {
            write_shard(&folder, layout(1, 1), &[]);
        }
        let (writer, _) = reopen(&folder).unwrap();
        let draws = writer.iterations(Phase::Draws);
        assert!(draws >= seen && draws == 2 * writer.iterations(Phase::Warmup));
        drop(writer);
        assert_extends_from(&folder, draws);
    }
}

#[test]
fn a_folder_being_written_always_reads_as_a_table() {
    let folder = run_of(&[]);
    let (mut writer, _) = reopen(folder.path()).unwrap();
    let writing = std::thread::spawn(move || {
        for _ in 0..60 {
            append(&mut writer, Phase::Draws, 2);
            commit(&mut writer);
        }
    });
    while !writing.is_finished() {
        let set = RunFolder::open(folder.path()).unwrap().draw_set();
        assert_eq!(set.read_column(0, 1).unwrap(), column(0, &[1, 2, 3], 0..set.draws()));
    }
    writing.join().unwrap();
    assert_holds(&RunFolder::open(folder.path()).unwrap().draw_set(), 1..4, 120);
}

#[test]
fn a_truncated_or_missing_part_is_named() {
    for number in 1..=3 {
        let folder = run_of(&[2, 2, 2]);
        let path = part(folder.path(), number);
        let (bytes, name) = (fs::read(&path).unwrap(), path.file_name().unwrap().to_str().unwrap());
        for length in [0, bytes.len() - 1] {
            fs::write(&path, &bytes[..length]).unwrap();
            assert_refused(reopen(folder.path()), &[name, "cut short", "restore"]);
            assert_refused(RunFolder::open(folder.path()), &[name, "cut short"]);
        }
        fs::remove_file(&path).unwrap();
        assert_refused(reopen(folder.path()), &[name, "is missing"]);
        assert_refused(RunFolder::open(folder.path()), &[name, "is missing"]);
        fs::write(&path, &bytes).unwrap();
        assert_extends_from(folder.path(), 6);
    }
}

#[test]
fn a_bad_checkpoint_stops_a_resume_but_not_a_reader() {
    let folder = run_of(&[2, 2]);
    let path = own(folder.path(), "checkpoint");
    let bytes = fs::read(&path).unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped, &bytes[..at]] {
            fs::write(&path, damaged).unwrap();
            assert_refused(reopen(folder.path()), &["checkpoint"]);
        }
    }
    let run = RunFolder::open(folder.path()).unwrap();
    assert!(run.notices()[0].contains("checkpoint is corrupt"));
    assert_holds(&run.draw_set(), 1..4, 4);

    fs::copy(own(run_of(&[2]).path(), "checkpoint"), &path).unwrap();
    assert_refused(reopen(folder.path()), &["checkpoint covers 2 iterations", "holds 4"]);
    fs::remove_file(&path).unwrap();
    assert_refused(reopen(folder.path()), &["checkpoint is missing"]);
    assert_holds(&RunFolder::open(folder.path()).unwrap().draw_set(), 1..4, 4);
}

#[test]
fn no_damaged_byte_of_a_part_causes_a_panic() {
    let folder = run_of(&[4]);
    let path = part(folder.path(), 1);
    let bytes = fs::read(&path).unwrap();
    assert_survives_damage(&path, &bytes, || Ok(RunFolder::open(folder.path())?.draw_set()));
}

#[test]
fn a_newer_format_is_refused_by_version() {
    let newer = ["format version 2", "upgrade"];
    for name in ["run.json", "shards/0001-of-0001/layout.json", "shards/0001-of-0001/checkpoint"] {
        let folder = run_of(&[2]);
        let json = r#"{"identity": [], "format_version": 2}"#;
        let contents = if name.ends_with("json") { json } else { "MANYCHKP\x02\0\0\0" };
        fs::write(folder.path().join(name), contents).unwrap();
        assert_refused(RunFolder::open(folder.path()), &newer);
        assert_refused(reopen(folder.path()), &newer);
    }
    let folder = run_of(&[2]);
    let path = part(folder.path(), 1);
    let (mut bytes, key) = (fs::read(&path).unwrap(), br#""format_version":"#);
    let at = bytes.windows(key.len()).position(|window| window == key).unwrap();
    bytes[at + key.len()] = b'2';
    fs::write(&path, bytes).unwrap();
    assert_refused(RunFolder::open(folder.path()), &newer);
    assert_refused(DrawSet::from_file(&path), &newer);
}

/// The fixture was written by the first release, and must never be written again.
#[test]
fn a_folder_of_format_1_opens_and_extends() {
    let folder = tempdir().unwrap();
    copy_into(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"), folder.path());
    assert_eq!(RunFolder::open(folder.path()).unwrap().shards()[0].layout, layout(1, 1));
    assert_extends_from(folder.path(), 9);
}
