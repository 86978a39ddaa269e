//! Seeded random files: right values where they are valid, and no panic where they are not.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Clone, Debug)]
struct Dialect {
    delimiter: &'static str,
    line_end: &'static str,
    padding: &'static str,
    title: &'static str,
    missing: &'static str,
    decimal_comma: bool,
    quote_all: bool,
    row_labels: bool,
    empty_column: bool,
    encode: fn(&str) -> Vec<u8>,
}

prop_compose! {
    fn dialect()(
        delimiter in select(&[",", ";", "\t", "|"][..]),
        line_end in select(&["\n", "\r\n", "\r", "\n\n"][..]),
        padding in select(&["", " "][..]),
        title in select(&["", "Survey of 2024", "# a, b; c"][..]),
        missing in select(&["", "NA", "#N/A"][..]),
        [decimal_comma, quote_all, row_labels, empty_column] in any::<[bool; 4]>(),
        encode in select(&ENCODERS[..]),
    ) -> Dialect {
        Dialect { delimiter, line_end, padding, title, missing, decimal_comma, quote_all, row_labels, empty_column, encode }
    }
}

static ENCODERS: [fn(&str) -> Vec<u8>; 4] = [
    |text| text.into(),
    |text| format!("\u{feff}{text}").into(),
    |text| utf16(text, u16::to_le_bytes),
    |text| gzip(text.as_bytes()),
];

impl Dialect {
    fn line(&self, label: String, cells: [String; 4]) -> String {
        let field = |cell: String| match cell.as_str() {
            _ if self.quote_all || cell.contains(['"', '\n']) || cell.contains(self.delimiter) => {
                format!("\"{}\"", cell.replace('"', "\"\""))
            }
            _ => format!("{0}{cell}{0}", self.padding),
        };
        let cells = self
            .row_labels
            .then_some(label)
            .into_iter()
            .chain(cells)
            .chain(self.empty_column.then(String::new));
        cells.map(field).collect::<Vec<_>>().join(self.delimiter) + self.line_end
    }

    fn write(&self, rows: &[Row]) -> Vec<u8> {
        let mut file = format!("{}{}", self.title, self.line_end)
            + &self.line(String::new(), ["n", "x", "g", "f"].map(String::from));
        for (index, (count, real, word, flag)) in rows.iter().enumerate() {
            let real = if real.is_nan() { self.missing.into() } else { format!("{real:?}") };
            let real = if self.decimal_comma { real.replace('.', ",") } else { real };
            let word = if word.is_empty() { self.missing } else { word };
            file += &self
                .line(index.to_string(), [count.to_string(), real, word.into(), flag.to_string()]);
        }
        (self.encode)(&file)
    }
}

type Row = (i32, f64, &'static str, bool);

fn row() -> impl Strategy<Value = Row> {
    const WORDS: [&str; 8] =
        ["", "north", "São Paulo", "a,b", "c;d", "say \"hi\"", "two\nlines", "None"];
    let real = prop_oneof![
        any::<f64>(),
        (-99_999..99_999).prop_map(|n| f64::from(n) / 1000.0),
        Just(f64::NAN)
    ];
    (any::<i32>(), real, select(&WORDS[..]), any::<bool>())
}

/// Whatever is read has columns of the table's length; anything else is a message.
fn assert_sound(bytes: &[u8]) {
    match try_read(bytes) {
        Ok(table) => {
            let every_row: Vec<usize> = (0..table.rows()).collect();
            assert_columns(&table.select(&every_row), table.columns());
        }
        Err(error) => assert_mentions(&error.to_string(), &["cannot read", "; "]),
    }
}

static COLUMNAR: LazyLock<[Vec<u8>; 3]> = LazyLock::new(columnar::every_supported_type);

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_table_survives_any_dialect(mut rows in vec(row(), 0..12), dialect in dialect()) {
        // One row leaves no doubt about the decimal mark or the kind of each column.
        rows.push((1, 0.5, "north", true));
        let expected = [
            numbers("n", &rows.iter().map(|row| f64::from(row.0)).collect::<Vec<_>>()),
            numbers("x", &rows.iter().map(|row| row.1).collect::<Vec<_>>()),
            text("g", &rows.iter().map(|row| row.2).collect::<Vec<_>>()),
            flags("f", &rows.iter().map(|row| Some(row.3)).collect::<Vec<_>>()),
        ];
        assert_columns(&read(dialect.write(&rows)), &expected);
    }

    #[test]
    fn arbitrary_bytes_never_panic(
        magic in select(vec![&b""[..], b"PAR1", b"ARROW1\0\0", b"\xff\xff\xff\xff", b"\x1f\x8b", b"\xff\xfe"]),
        bytes in vec(any::<u8>(), 0..80),
    ) {
        assert_sound(&[magic, &bytes].concat());
    }

    #[test]
    fn arbitrary_text_never_panics(text in "(sep=|Total|NA|# |1|234|x|é|\u{feff}|[-.,,,;\t \"\r\n\n\n]){0,40}") {
        assert_sound(text.as_bytes());
    }

    #[test]
    fn damaged_columnar_files_never_panic(format in 0..3usize, damage in vec(any::<(Index, u8)>(), 1..4)) {
        let mut bytes = COLUMNAR[format].clone();
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        assert_sound(&bytes);
    }
}
