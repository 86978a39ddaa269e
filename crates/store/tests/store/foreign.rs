//! Draws that other programs wrote.

use manychain_store::{Cells, TableColumn, write_table};
use tempfile::tempdir;

use super::*;

fn from_csv(text: &str) -> manychain_store::Result<DrawSet> {
    let folder = tempdir().unwrap();
    let path = folder.path().join("draws.csv");
    fs::write(&path, text).unwrap();
    DrawSet::from_file(&path)
}

fn names(set: &DrawSet) -> Vec<&str> {
    set.columns().iter().map(|column| column.name.as_str()).collect()
}

/// Compares as text, so that NaN equals NaN.
#[track_caller]
fn assert_column(set: &DrawSet, index: usize, expected: &[f64]) {
    assert_eq!(format!("{:?}", set.read_column(index, 1).unwrap()), format!("{expected:?}"));
}

#[test]
fn rows_may_come_in_any_order_and_with_any_numbering() {
    let set = from_csv(
        "chain,draw,mu,model,ok\n10,100,4,a,TRUE\n0,20,NA,a,FALSE\n0,100,3,b,TRUE\n\
         10,20,2,b,NA\n10,101,9,b,TRUE\n",
    )
    .unwrap();
    assert_eq!((names(&set), set.chain_numbers()), (vec!["mu", "ok"], &[0, 10][..]));
    assert_column(&set, 0, &[f64::NAN, 2.0, 3.0, 4.0]);
    assert_column(&set, 1, &[0.0, f64::NAN, 1.0, 1.0]);
    let notices = set.notices().join("\n");
    assert!(notices.contains("`model`") && notices.contains("first 2 of each"), "{notices}");
}

#[test]
fn row_labels_are_not_quantities() {
    let r = "\"\",\"mu\",\".chain\",\".iteration\",\".draw\"\n\"1\",0.5,1,1,1\n\"2\",0.7,1,2,2\n";
    let pandas = ",Unnamed: 0,chain,draw,mu\n0,0,0,0,0.5\n1,1,0,1,0.7\n";
    for text in [r, pandas] {
        assert_eq!(names(&from_csv(text).unwrap()), ["mu"]);
    }
}

#[test]
fn an_ambiguous_table_is_refused_with_the_cause() {
    let cases: [(&str, &[&str]); 7] = [
        ("mu,sigma\n1,2\n", &["`.chain` and `.iteration`"]),
        ("chain,draw,mu\n1,1,5\n1,2,6\n1,1,7\n", &["rows 1 and 3", "`chain` 1 and `draw` 1"]),
        ("chain,draw,mu\n1,1,5\n1,1.5,6\n", &["`draw` is 1.5 in row 2"]),
        ("chain,draw,mu\n1,1,5\nNA,2,6\n", &["`chain` is missing in row 2"]),
        ("chain,draw,mu\na,1,5\nb,1,6\n", &["`chain` must hold whole numbers"]),
        ("chain,draw,mu\n1,1,0.5\n1,2,0.6\n1,3,0.7x\n1,4,0.8\n1,5,0.9\n", &["`mu`", "0.7x"]),
        ("chain,draw\n1,1\n", &["no numeric column"]),
    ];
    for (text, phrases) in cases {
        assert_refused(from_csv(text), phrases);
    }
}

#[test]
fn a_folder_of_files_is_matched_by_column_name() {
    let folder = tempdir().unwrap();
    let write = |file: &str, columns: [(&str, i64); 3]| {
        let column = |(name, value)| TableColumn::new(name, Cells::Integer(vec![Some(value)]));
        write_table(&folder.path().join(file), &columns.map(column)).unwrap();
    };
    assert_refused(DrawSet::from_file(folder.path()), &["no `.parquet` file"]);
    write("a.parquet", [("chain", 2), ("draw", 0), ("k", 20)]);
    write("b.parquet", [("k", 10), ("chain", 1), ("draw", 0)]);
    assert_column(&DrawSet::from_file(folder.path()).unwrap(), 0, &[10.0, 20.0]);
    write("c.parquet", [("j", 10), ("chain", 3), ("draw", 0)]);
    assert_refused(DrawSet::from_file(folder.path()), &["c.parquet", "`k`"]);
}

/// `tests/write_types.py` writes this file.
const TYPES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/types.parquet");

#[test]
fn no_damaged_byte_of_a_file_causes_a_panic() {
    let folder = tempdir().unwrap();
    let (bytes, path) = (fs::read(TYPES).unwrap(), folder.path().join("draws.parquet"));
    assert_survives_damage(&path, &bytes, || DrawSet::from_file(&path));
}

#[test]
fn every_numeric_type_that_pyarrow_writes_is_read() {
    let set = DrawSet::from_file(Path::new(TYPES)).unwrap();
    let extremes = [
        ("int8", -128.0),
        ("uint32", 4e9),
        ("uint64", 1e19),
        ("float16", -1.5),
        ("float32", 0.25),
        ("narrow_decimal", -12.34),
        ("wide_decimal", -12.34),
        ("bool", 1.0),
    ];
    assert_eq!(names(&set), extremes.map(|(name, _)| name));
    for (index, (_, extreme)) in extremes.into_iter().enumerate() {
        assert_column(&set, index, &[extreme, 0.0, f64::NAN, 1.0]);
    }
    assert_eq!(set.notices(), ["left out, as not plain numbers: `text`, `time`, `list`"]);
}
