//! What was written is what is read.

use manychain_store::{Cells, RunFolder, TableColumn, bytes_per_row};
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::json;
use tempfile::tempdir;

use super::*;

#[test]
fn appends_of_any_size_come_back_in_order() {
    let folder = tempdir().unwrap();
    let mut writer = ShardWriter::create(folder.path(), layout(1, 1)).unwrap();
    // A row group holds 21,845 iterations: these are buffered, split and written directly.
    for count in [1, 0, 20_000, 35_000, 5] {
        append(&mut writer, Phase::Draws, count);
    }
    append(&mut writer, Phase::Warmup, 9);
    assert!(entries(&folder.path().join("draws")).is_empty());
    commit(&mut writer);
    commit(&mut writer);
    append(&mut writer, Phase::Draws, 4);
    commit(&mut writer);
    append(&mut writer, Phase::Draws, 12_000);

    assert_eq!(entries(&folder.path().join("draws")), [1, 2].map(|n| part(folder.path(), n)));
    assert_holds(&RunFolder::open(folder.path()).unwrap().draw_set(), 1..4, 55_010);
    // This way goes by the stored `.chain` and `.iteration`.
    assert_holds(&DrawSet::from_file(&folder.path().join("draws")).unwrap(), 1..4, 55_010);
    assert_holds(&DrawSet::from_file(&folder.path().join("warmup")).unwrap(), 1..4, 9);
}

#[test]
fn every_bit_of_a_float_is_kept() {
    let folder = tempdir().unwrap();
    let values = [f64::NAN, -0.0, f64::NEG_INFINITY, 5e-324, f64::MAX, 0.1];
    let mut writer = ShardWriter::create(folder.path(), layout(1, 1)).unwrap();
    writer.append(Phase::Draws, &[&values, &[0.0; 6], &[0.0; 6]]).unwrap();
    commit(&mut writer);
    let read = RunFolder::open(folder.path()).unwrap().draw_set().read_column(0, 1).unwrap();
    assert!(read.into_iter().map(f64::to_bits).eq(values.map(f64::to_bits)));
}

#[test]
fn a_very_wide_table_rolls_over_into_more_parts_within_one_commit() {
    let folder = tempdir().unwrap();
    let spec = |index| ColumnSpec::new(format!("x[{index}]"), ColumnKind::Float);
    let wide = Layout { columns: (0..17_000).map(spec).collect(), ..layout(1, 1) };
    let mut writer = ShardWriter::create(folder.path(), wide).unwrap();
    // Two row groups, of 164 and 82 iterations, fill a part.
    append(&mut writer, Phase::Draws, 246);
    append(&mut writer, Phase::Draws, 1);
    commit(&mut writer);
    assert_eq!(entries(&folder.path().join("draws")).len(), 2);
    let set = RunFolder::open(folder.path()).unwrap().draw_set();
    assert_eq!(set.read_column(16_999, 1).unwrap(), column(16_999, &[1, 2, 3], 0..247));
}

#[test]
fn the_disk_estimate_is_close() {
    let folder = tempdir().unwrap();
    let many = Layout { chains: 1..257, total_chains: 256, ..layout(1, 1) };
    let estimate = bytes_per_row(&many.columns) * 256 * 300;
    write_shard(folder.path(), many, &[300]);
    let size = fs::metadata(part(folder.path(), 1)).unwrap().len();
    assert!(size <= estimate && size > estimate * 8 / 10, "{size} bytes, {estimate} estimated");
}

#[test]
fn shards_copied_together_are_read_over_their_common_iterations() {
    let [first, third] = [tempdir().unwrap(), tempdir().unwrap()];
    write_shard(first.path(), layout(1, 3), &[4, 4, 4]);
    write_shard(third.path(), layout(3, 3), &[10]);
    copy_into(third.path(), first.path());
    let run = RunFolder::open(first.path()).unwrap();
    assert_eq!(run.missing(), [Shard { index: 2, count: 3 }]);
    let chains = [1, 2, 3, 7, 8, 9];
    assert_eq!(run.draw_set().chain_numbers(), chains);
    assert_eq!(run.draw_set().read_column(0, 1).unwrap(), column(0, &chains, 0..10));

    write_shard(first.path(), layout(2, 3), &[3, 6]);
    let run = RunFolder::open(first.path()).unwrap();
    assert_holds(&run.draw_set(), 1..10, 9);
    assert_holds(&run.shards()[0].draw_set(), 1..4, 12);
}

#[test]
fn a_mix_of_runs_is_refused() {
    // The last overwrites all but the second part of the first run.
    for intruder in [other_run(2, 2), layout(2, 3), other_run(1, 2)] {
        let [ours, theirs] = [tempdir().unwrap(), tempdir().unwrap()];
        write_shard(ours.path(), layout(1, 2), &[2, 2]);
        write_shard(theirs.path(), intruder, &[2]);
        copy_into(theirs.path(), ours.path());
        assert_refused(RunFolder::open(ours.path()), &["different runs"]);
        assert_refused(DrawSet::from_file(&ours.path().join("draws")), &["different runs"]);
    }
}

#[test]
fn metadata_and_summary_are_kept_per_shard() {
    for (layout, results) in [(layout(1, 1), "."), (layout(2, 2), "shards/0002-of-0002")] {
        let folder = tempdir().unwrap();
        let writer = ShardWriter::create(folder.path(), layout.clone()).unwrap();
        writer.write_metadata(&json!({ "verdict": "converged" })).unwrap();
        let table = [
            TableColumn::new("name", Cells::Text(vec![Some("σ".into()), None])),
            TableColumn::new("rhat", Cells::Float(vec![None, Some(1.5)])),
            TableColumn::new("rows", Cells::Integer(vec![Some(1 << 40), None])),
            TableColumn::new("best", Cells::Boolean(vec![None, Some(true)])),
        ];
        writer.write_summary(Some(&table)).unwrap();

        let run = RunFolder::open(folder.path()).unwrap();
        let shard = &run.shards()[0];
        assert_eq!(shard.layout, layout);
        assert_eq!(shard.metadata, Some(json!({ "format_version": 1, "verdict": "converged" })));
        let results = folder.path().join(results);
        assert!(results.join("run.json").exists());
        let file = fs::File::open(results.join("summary.parquet")).unwrap();
        let reader = SerializedFileReader::new(file).unwrap();
        let rows = reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string());
        let expected = [
            r#"{name: "σ", rhat: null, rows: 1099511627776, best: null}"#,
            "{name: null, rhat: 1.5, rows: null, best: true}",
        ];
        assert_eq!(rows.collect::<Vec<_>>(), expected);
    }
}

#[test]
fn draws_in_memory_read_like_stored_ones() {
    let values = (0..3).map(|index| column(index, &[1, 2], 0..20)).collect();
    assert_holds(
        &DrawSet::from_columns(layout(1, 1).columns, vec![1, 2], values).unwrap(),
        1..3,
        20,
    );
}
