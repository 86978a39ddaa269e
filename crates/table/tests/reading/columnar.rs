//! Parquet and Arrow IPC.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use manychain_table::{Format, format_of};
use parquet::arrow::ArrowWriter;

use super::*;

fn column(name: &str, array: impl Array + 'static) -> (&str, ArrayRef) {
    (name, Arc::new(array))
}

/// Two copies of the rows, as Parquet, an IPC file and an IPC stream.
fn encodings(columns: Vec<(&str, ArrayRef)>) -> [Vec<u8>; 3] {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut parquet = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    let mut file = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    for _ in 0..2 {
        parquet.write(&batch).unwrap();
        parquet.flush().unwrap();
        file.write(&batch).unwrap();
        stream.write(&batch).unwrap();
    }
    [parquet.into_inner().unwrap(), file.into_inner().unwrap(), stream.into_inner().unwrap()]
}

pub fn every_supported_type() -> [Vec<u8>; 3] {
    let words = [Some("b"), None, Some("a")];
    // Out of order, and with an entry that no row uses.
    let dictionary = DictionaryArray::<Int8Type>::new(
        vec![Some(1), None, Some(2)].into(),
        Arc::new(StringArray::from(vec!["z", "b", "a"])),
    );
    let decimals =
        Decimal128Array::from(vec![Some(11 * 10i128.pow(29)), None, Some(-7 * 10i128.pow(28))]);
    encodings(vec![
        column("small", Int8Array::from(vec![Some(-3), None, Some(7)])),
        column("unsigned", UInt64Array::from(vec![0, 1, 1 << 63])),
        column("single", Float32Array::from(vec![0.5, f32::NAN, f32::INFINITY])),
        column("decimal", decimals.with_precision_and_scale(38, 30).unwrap()),
        column("flag", BooleanArray::from(vec![Some(true), None, Some(false)])),
        column("plain", StringArray::from(words.to_vec())),
        column("large", LargeStringArray::from(words.to_vec())),
        column("view", StringViewArray::from(words.to_vec())),
        column("dictionary", dictionary),
        column("__index_level_0__", Int64Array::from(vec![4, 5, 9])),
    ])
}

#[test]
fn every_supported_type_reads_alike_in_each_format() {
    let mut expected = vec![
        numbers("small", &[-3.0, f64::NAN, 7.0].repeat(2)),
        numbers("unsigned", &[0.0, 1.0, (1u64 << 63) as f64].repeat(2)),
        numbers("single", &[0.5, f64::NAN, f64::INFINITY].repeat(2)),
        numbers("decimal", &[1.1, f64::NAN, -0.07].repeat(2)),
        flags("flag", &[Some(true), None, Some(false)].repeat(2)),
    ];
    expected.extend(
        ["plain", "large", "view", "dictionary"].map(|name| text(name, &["b", "", "a"].repeat(2))),
    );
    for (bytes, format) in
        every_supported_type().iter().zip([Format::Parquet, Format::Arrow, Format::Arrow])
    {
        assert_eq!(format_of(file(bytes).path()).unwrap(), format);
        let table = read(bytes);
        assert_columns(&table, &expected);
        assert_eq!(table.rows(), 6);
        assert_mentions(&table.notices().concat(), &["__index_level_0__"]);
    }
}

#[test]
fn other_types_and_numbers_as_text_spoil_only_their_columns() {
    for bytes in encodings(vec![
        column("y", Int32Array::from(vec![1, 2])),
        column("day", Date32Array::from(vec![0, 31])),
        column("time", TimestampMillisecondArray::from(vec![0, 1])),
        column("stray", StringArray::from(vec!["1.5", "12a"])),
        column("digits", StringArray::from(vec!["4", "6"])),
    ]) {
        let table = read(bytes);
        assert_eq!(table.columns()[0], numbers("y", &[1.0, 2.0, 1.0, 2.0]));
        assert_mentions(reason(&table, "day"), &["1970-01-01", "date"]);
        assert_mentions(reason(&table, "time"), &["Timestamp"]);
        assert_mentions(reason(&table, "stray"), &["`12a`", "data row 2"]);
        assert_mentions(reason(&table, "digits"), &["stored as text", "factor(digits)"]);
    }
}

#[test]
fn a_file_cut_short_is_refused() {
    for bytes in every_supported_type() {
        assert_mentions(&refusal(&bytes[..bytes.len() - 20]), &["cut short"]);
    }
}

#[test]
fn a_footer_that_claims_gigabytes_is_refused_unread() {
    let [_, mut bytes, _] = encodings(vec![column("y", Int32Array::from(vec![1, 2]))]);
    let footer_end = bytes.len() - 10;
    let footer_length =
        arrow_ipc::reader::read_footer_length(bytes[footer_end..].try_into().unwrap()).unwrap();
    let footer = arrow_ipc::root_as_footer(&bytes[footer_end - footer_length..footer_end]).unwrap();
    let block = footer.recordBatches().unwrap().get(0).0;
    // A block ends with its body's length, in eight little-endian bytes.
    let at = bytes.windows(block.len()).rposition(|window| window == block).unwrap();
    bytes[at + block.len() - 5] = 0x7f;
    assert_mentions(&refusal(bytes), &["damaged", "contradict"]);
}

#[test]
fn a_data_frame_keeps_the_order_of_its_levels_across_batches() {
    let batch = |keys: Vec<Option<i8>>, levels: Vec<&str>| {
        let levels = Arc::new(StringArray::from(levels));
        let doses = DictionaryArray::<Int8Type>::new(keys.into(), levels);
        RecordBatch::try_from_iter_with_nullable([("dose", Arc::new(doses) as _, true)])
    };
    let batches = [
        batch(vec![Some(2), None, Some(0)], vec!["5", "unused", "10"]),
        batch(vec![Some(0), Some(1)], vec!["1", "5"]),
    ];
    let schema = batches[0].as_ref().unwrap().schema();
    let batches = arrow_array::RecordBatchIterator::new(batches, schema);
    let expected = Factor {
        levels: ["5", "10", "1"].map(String::from).into(),
        codes: vec![1, Factor::MISSING, 0, 2, 0],
    };
    assert_eq!(Table::from_batches(batches).unwrap().columns()[0].values, Values::Text(expected));
}
