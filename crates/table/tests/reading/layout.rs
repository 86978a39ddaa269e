//! Delimiters, encodings, headers and rows that are not data.

use manychain_table::{Format, format_of, read_text};

use super::*;

const CLEAN: &str = "y,x,g\n3,1.5,b\n0,-2.25,a\n7,10,b\n";

fn clean() -> [Column; 3] {
    [numbers("y", &[3.0, 0.0, 7.0]), numbers("x", &[1.5, -2.25, 10.0]), text("g", &["b", "a", "b"])]
}

#[test]
fn dialects_read_as_the_clean_file_without_notices() {
    let dialects = [
        CLEAN.to_owned(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " ,\u{a0}"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        format!("\u{feff}{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("# model = a, b, c\n#\n{CLEAN}# Elapsed: 1 s\n"),
        format!("# {CLEAN}"),
        format!("# {}", CLEAN.replace(',', " ")),
        "y,x,g\n3,1.5,b,\n0,-2.25,a,\n7,10,b,\n".into(),
        "y,x,g,\n3,1.5,b\n0,-2.25,a,\n7,10,b\n".into(),
        ",y,x,g\n,3,1.5,b\n,0,-2.25,a\n,7,10,b\n".into(),
        "\"y\", \"x\", \"g\"\n\"3\", \"1.5\", \"b\"\n0, -2.25, a\n7, 1e1, b\n".into(),
    ];
    for dialect in dialects {
        let table = read(&dialect);
        assert_eq!((table.columns(), table.notices()), (&clean()[..], &[][..]), "{dialect:?}");
    }
}

#[test]
fn encodings_and_gzip_read_as_the_clean_file() {
    let (top, bottom) = CLEAN.as_bytes().split_at(9);
    let tabs = utf16(&CLEAN.replace(',', "\t"), u16::to_le_bytes);
    for bytes in
        [gzip(&tabs), tabs, utf16(CLEAN, u16::to_be_bytes), [gzip(top), gzip(bottom)].concat()]
    {
        assert_columns(&read(bytes), &clean());
    }
}

#[test]
fn what_is_skipped_is_reported() {
    let cases = [
        (format!("Field survey\n{CLEAN}"), "Field survey"),
        (format!("Field survey,,\n,,\n{CLEAN}"), "line 3"),
        (format!("Survey, north, 2024\n\n{CLEAN}"), "line 3"),
        (format!("Exported,2024-01-31,\nRows,3,\n{CLEAN}"), "Exported"),
        (format!("Outcome,Predictors,\n{CLEAN}"), "Outcome"),
        (format!("{CLEAN}Total,9.25,\n"), "line 5 (`Total`)"),
        (
            "\"\",\"y\",\"x\",\"g\"\n\"1\",3,1.5,\"b\"\n\"2\",0,-2.25,\"a\"\n\"5\",7,10,\"b\"\n"
                .into(),
            "unnamed first",
        ),
        ("Unnamed: 0,y,x,g\n0,3,1.5,b\n1,0,-2.25,a\n2,7,10,b\n".into(), "Unnamed: 0"),
        (
            "\"y\" \"x\" \"g\"\n\"1\" 3 1.5 \"b\"\n\"2\" 0 -2.25 \"a\"\n\"3\" 7 10 \"b\"\n".into(),
            "unnamed first",
        ),
        ("y\tx\tg\nAnn\t3\t1.5\tb\nBo\t0\t-2.25\ta\nCy\t7\t10\tb\n".into(), "unnamed first"),
        (
            "\"y\",\"x\",\"g\"\n\"1\",3,1.5,\"b\"\n\"2\",0,-2.25,\"a\"\n\"3\",7,10,\"b\"\n".into(),
            "unnamed first",
        ),
    ];
    for (contents, notice) in cases {
        let table = read(&contents);
        assert_eq!(table.columns(), clean(), "{contents:?}");
        assert_mentions(&table.notices().concat(), &[notice]);
    }
}

#[test]
fn files_that_cannot_be_read_name_the_cause() {
    let cases: [(&[u8], &[&str]); 19] = [
        (b"", &["empty"]),
        (b"\n , \n", &["empty"]),
        (b"1,2.5\n3,4.5\n", &["line 1", "add a header"]),
        (b"y,x\n1,2\n3\n4,5\n", &["line 3", "1 cell,", "has 2"]),
        (b"y,x\r\n\r\n1,2\r\n3,4,5\r\n6,7\r\n", &["line 4", "3 cells"]),
        (b"y,x\r1,2\r6,7\r3,4,\r", &["line 4", "3 cells"]),
        // Decimal commas without quotes, which R would take for row labels.
        (b"y,x\n1,2,5\n2,4,5\n3,1,5\n", &["line 2", "3 cells", "quotes"]),
        (b"y,g\n1,a\n2,\"b\n3,a\n", &["line 3", "quotation mark"]),
        (b"y,g\n1,\"a\n2,\"b\"\n3,a\n", &["line 2", "quotation mark"]),
        (b"y,g,x\n1,a,4\n2,\",5\n3,\",6\n", &["line 3", "quotation mark"]),
        (b"y,g\n1,a\n2,caf\xe9\n", &["line 3", "not UTF-8", "0xE9"]),
        (b"\xef\xbb\xbfy,g\n1,caf\xe9\n", &["line 2", "not UTF-8"]),
        (b"y\0,\0x\0\n\0", &["UTF-16 without"]),
        (b"PK\x03\x04\x14\0", &[".xlsx", "CSV UTF-8"]),
        (b"g,y\na,1\nb,5\nAverage,3\n", &["line 4", "summary"]),
        (b"y,g\n1,a\n5,b\n3,Average\n", &["data row 3", "`Average`", "summary"]),
        (b"g,y,x\na,1,2\nb,5,4\nTotal,6,6\nSource: us,,\n", &["data row 3", "`Total`", "sum"]),
        (b"y,x\n1,2\n5,4\n2,2\n3,1\n11,9\n", &["data row 5", "sum"]),
        (&gzip(CLEAN.as_bytes())[..30], &["cut short"]),
    ];
    for (bytes, parts) in cases {
        assert_mentions(&refusal(bytes), parts);
    }
    let folder = tempfile::tempdir().unwrap();
    assert_mentions(&Table::read(folder.path()).unwrap_err().to_string(), &["folder"]);
    assert_mentions(
        &Table::read(&folder.path().join("gone.csv")).unwrap_err().to_string(),
        &["gone.csv"],
    );
}

#[test]
fn rows_that_only_resemble_totals_are_data() {
    for contents in [
        "kind,y\ntotal,1\npartial,2\ntotal,3\n",
        "firm,y\nShell,4\nEni,2\nTotal Energies,3\n",
        "y,x\n1,1\n2,2\n3,3\n",
    ] {
        assert_eq!(read(contents).rows(), 3, "{contents:?}");
    }
}

#[test]
fn a_header_alone_is_a_table_without_rows() {
    for contents in ["y,x\n", "y;x", "y\tx\r\n\r\n"] {
        let table = read(contents);
        assert_eq!(
            (table.rows(), table.columns()),
            (0, &[numbers("y", &[]), numbers("x", &[])][..])
        );
    }
}

#[test]
fn a_lone_column_is_not_split() {
    assert_columns(&read("body weight\n1,5\n2,25\n"), &[numbers("body weight", &[1.5, 2.25])]);
    assert_columns(&read("name\nAnn Lee\nBo Ray\n"), &[text("name", &["Ann Lee", "Bo Ray"])]);
}

#[test]
fn repeated_and_missing_names_spoil_only_their_columns() {
    let table = read("y,x,,x\n1,2,3,4\n5,6,7,8\n");
    assert_eq!(table.columns()[0], numbers("y", &[1.0, 5.0]));
    assert_mentions(reason(&table, "x"), &["more than one", "`x`"]);
    assert_mentions(reason(&table, "column 3"), &["no name"]);
    assert_mentions(reason(&read(",x\n1.5,2\n2.5,3\n"), "column 1"), &["no name"]);
}

#[test]
fn names_may_be_years_wrapped_or_odd() {
    let names = |contents: &str| {
        read(contents).columns().iter().map(|column| column.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(names("land,2019,2020\na,1.5,2\nb,3,4\n"), ["land", "2019", "2020"]);
    assert_eq!(names("\"body\r\nweight\",x\n1,2\n"), ["body weight", "x"]);
    assert_eq!(names("# of visits,x\n1,2\n"), ["# of visits", "x"]);
    assert_eq!(names("#,x\n1,2\n"), ["#", "x"]);
    assert_eq!(names("weight, kg;height, m\n61,5;1,7\n"), ["weight, kg", "height, m"]);
    assert_eq!(format_of(file("PAR1,PAR2\n1,2\n").path()).unwrap(), Format::Delimited);
}

#[test]
fn draws_keep_their_names_and_non_finite_values() {
    let table = read(
        "# seed = 1\n.chain,\"S[2,1]\"\n# Adaptation terminated\n1,NaN\n1,inf\n2,-inf\n2,Inf\n",
    );
    let values = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY];
    assert_columns(&table, &[numbers(".chain", &[1.0, 1.0, 2.0, 2.0]), numbers("S[2,1]", &values)]);
}

#[test]
fn text_files_lose_their_byte_order_mark() {
    for bytes in [
        "é = 1".into(),
        "\u{feff}é = 1".into(),
        utf16("é = 1", u16::to_le_bytes),
        utf16("é = 1", u16::to_be_bytes),
    ] {
        assert_eq!(read_text(file(bytes).path()).unwrap(), "é = 1");
    }
    assert!(read_text(file(b"\xef\xbb\xbf\xe9").path()).is_err());
}
