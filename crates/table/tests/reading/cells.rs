//! What a column's cells make it.

use super::*;

const NAN: f64 = f64::NAN;

/// A file whose column `x` has these cells.
fn with_cells(cells: &[&str], delimiter: char) -> Table {
    let rows = cells.iter().map(|cell| format!("a{delimiter}\"{cell}\"\n"));
    read(format!("g{delimiter}x\n{}", rows.collect::<String>())).without("g")
}

#[test]
fn numbers_are_read_however_they_are_spelt() {
    let cases: [(char, &[&str], &[f64]); 11] = [
        (',', &["+1", "1.", ".5", "1E3", "\u{2212}2.5", "007"], &[1.0, 1.0, 0.5, 1e3, -2.5, 7.0]),
        (
            ',',
            &["0.30000000000000004", "9007199254740993", "5e-324"],
            &[0.1 + 0.2, 9007199254740992.0, 5e-324],
        ),
        (
            ',',
            &["", "NA", "N/A", "#N/A", "nan", "NULL", "None", ".", "1"],
            &[NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 1.0],
        ),
        (',', &["1.234", "12"], &[1.234, 12.0]),
        (',', &["1,5", "2"], &[1.5, 2.0]),
        (',', &["1,234.5", "1,500", "NA", "2.5"], &[1234.5, 1500.0, NAN, 2.5]),
        (';', &["1,234", "0,5", "1,5e3"], &[1.234, 0.5, 1500.0]),
        (';', &["1.234", "2.5"], &[1.234, 2.5]),
        (';', &["1.234,5", "1.500", "-2,5"], &[1234.5, 1500.0, -2.5]),
        (';', &["1\u{202f}234,5", "1 500"], &[1234.5, 1500.0]),
        ('\t', &["1.234", "2.500"], &[1.234, 2.5]),
    ];
    for (delimiter, cells, values) in cases {
        assert_columns(&with_cells(cells, delimiter), &[numbers("x", values)]);
    }
}

#[test]
fn other_columns_settle_a_mark_or_put_it_in_doubt() {
    assert_eq!(read("a;x\n0,5;1,234\n").columns()[1], numbers("x", &[1.234]));
    assert_eq!(read("a;x\n0.5;1.234\n").columns()[1], numbers("x", &[1.234]));
    assert_mentions(reason(&read("a\tx\n0,5\t1.234\n"), "x"), &["`1.234`", "thousands"]);
    assert_mentions(reason(&read("a\tx\n1.234,5\t1.500\n"), "x"), &["`1.500`", "thousands"]);
    assert_mentions(reason(&read("a,x\n0.5,\"1,2\"\n"), "x"), &["`1,2`", "other columns"]);
}

#[test]
fn a_mark_that_could_be_either_is_not_guessed() {
    for (delimiter, cell) in
        [(',', "1,234"), (';', "1,234"), (';', "1.234"), ('\t', "1,234"), ('\t', "1.234")]
    {
        assert_mentions(
            reason(&with_cells(&["850", cell], delimiter), "x"),
            &[cell, "data row 2", "thousands"],
        );
    }
}

#[test]
fn a_stray_cell_never_makes_a_factor() {
    for stray in [
        "12a", "<5", "1,234", "1,5", "5%", "$3", "#DIV/0!", "?", "-", "none", "(4)", "4-", "１２",
        "about 3", "TRUE", "1,23,4",
    ] {
        let table = with_cells(&["1.5", "2", stray, "4"], ',');
        assert_mentions(
            reason(&table, "x"),
            &["`x`", &format!("`{stray}`"), "data row 3", "factor(x)"],
        );
    }
}

#[test]
fn quantities_and_dates_never_make_a_factor() {
    let columns: [[&str; 3]; 5] = [
        ["5%", "7%", "9%"],
        ["$3", "$4", "$5"],
        ["1.5 kg", "2.5 kg", "3 kg"],
        ["ND", "ND", "0.4"],
        ["kg", "1", "2"],
    ];
    for cells in columns {
        assert_mentions(
            reason(&with_cells(&cells, ','), "x"),
            &["looks numeric", cells[0], "data row 1"],
        );
    }
    for date in [
        "2024-01-31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31 Jan 2024",
        "March 3, 2024",
        "2024-01",
        "2024-01-31T09:30:00Z",
        "9:30",
    ] {
        assert_mentions(reason(&with_cells(&[date, "NA"], ','), "x"), &[date, "date"]);
    }
}

#[test]
fn categories_that_look_numeric_keep_their_text() {
    let Values::Unusable { as_text, .. } =
        with_cells(&["2", "3+", "1", "NA"], ',').columns()[0].values.clone()
    else {
        panic!("`3+` was not noticed");
    };
    assert_eq!(
        as_text,
        Some(Factor {
            levels: vec!["1".into(), "2".into(), "3+".into()],
            codes: vec![1, 2, 0, Factor::MISSING]
        })
    );
}

#[test]
fn real_categories_are_factors() {
    let columns: [&[&str]; 8] = [
        &["F0", "F1", "F2"],
        &["1st", "2nd", "Crew"],
        &["<18", "18-24", "25-64", "65+"],
        &["10mg", "20mg", "placebo"],
        &["None", "Some", "null"],
        &["F", "F"],
        &["May", "June"],
        &["a,b", "one\ntwo", ""],
    ];
    for cells in columns {
        assert_columns(&with_cells(cells, ','), &[text("x", cells)]);
    }
    assert_columns(
        &with_cells(&["é a", " e\u{301}\u{a0}a ", "NA"], ','),
        &[text("x", &["é a", "é a", ""])],
    );
}

#[test]
fn assumptions_about_missing_values_are_reported() {
    for (cells, part) in [
        (["None", "Some"], "for a category"),
        (["None", "2"], "for missing"),
        (["NA", "EU"], "rename"),
    ] {
        assert_mentions(&with_cells(&cells, ',').notices().concat(), &["`x`", part]);
    }
}

#[test]
fn one_category_spelt_two_ways_is_not_two_levels() {
    for respelt in ["New york", "New York.", "New  York", "Ｎew York"] {
        let table = with_cells(&["New York", "Ohio", respelt], ',');
        assert_mentions(
            reason(&table, "x"),
            &[respelt, "data row 1", "data row 3", "one category"],
        );
    }
}

#[test]
fn truth_values_are_read_in_any_case() {
    let table = with_cells(&["TRUE", "false", "True", "NA", "None"], ',');
    assert_columns(&table, &[flags("x", &[Some(true), Some(false), Some(true), None, None])]);
    assert_columns(&with_cells(&["T", "F"], ','), &[flags("x", &[Some(true), Some(false)])]);
    assert_mentions(
        reason(&with_cells(&["TRUE", "FALSE", "ture"], ','), "x"),
        &["`ture`", "data row 3"],
    );
}

#[test]
fn faults_far_down_a_file_are_located() {
    let rows: String = (0..30_000).map(|row| format!("{row},g{},0.5\r\n", row % 3)).collect();
    let table = read(format!("y,g,x\r\n{rows}12a,new,0.25\r\n"));
    assert_mentions(reason(&table, "y"), &["`12a`", "data row 30001"]);
    let sizes: Vec<_> = table
        .groups("g")
        .unwrap()
        .into_iter()
        .map(|(level, rows)| (level, rows[0], rows.len()))
        .collect();
    assert_eq!(
        sizes,
        [
            ("g0".into(), 0, 10_000),
            ("g1".into(), 1, 10_000),
            ("g2".into(), 2, 10_000),
            ("new".into(), 30_000, 1)
        ]
    );
    assert_mentions(&refusal(format!("y,g,x\r\n{rows}1,g0\r\n")), &["line 30002"]);
    assert_eq!(read(format!("y,g,x\r\n{rows}Total,,15000\r\n")).rows(), 30_000);
}
