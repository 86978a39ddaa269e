//! Data from JSON and from tables.

use manychain_stan::{Data, Program};

use crate::support::*;

/// A program that stores the variable `d`, of type `ty`.
fn echo(ty: &str, json: &str) -> Result<Vec<f64>, String> {
    let text = format!(
        "data {{ {ty} d; }} parameters {{ real u; }} generated quantities {{ {ty} copy = d; }}"
    );
    try_load(&text, json).map(|program| stored(&program, &[0.0]).split_off(1))
}

#[test]
fn cmdstans_numbers_are_read() {
    let json = r#"{"d": [1, -2.5e1, NaN, "NaN", Infinity, -Infinity, "Inf", "-Inf", "+inf", "-Infinity"]}"#;
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    assert_close(
        &echo("vector[10]", json).unwrap(),
        &[1.0, -25.0, nan, nan, inf, -inf, inf, -inf, inf, -inf],
        0.0,
    );
}

#[test]
fn files_typed_by_hand_are_read() {
    for json in [
        "\u{feff}{\"d\": [0.5, 2]}\r\n",
        "{d: [.5, +2.,],}",
        "// counts\n{'d': [0.5 /* first */, 2]}",
        r#"{"note": "text", "more": {"a": [null, true]}, "ragged": [[1], 2], "d": [0.5, 2]}"#,
    ] {
        assert_eq!(echo("vector[2]", json).unwrap(), [0.5, 2.0], "{json}");
    }
}

#[test]
fn an_empty_list_takes_the_declared_type() {
    for (ty, json) in [
        ("array[0] int", r#"{"d": []}"#),
        ("array[0, 3] vector[2]", r#"{"d": []}"#),
        ("matrix[2, 0]", r#"{"d": [[], []]}"#),
        ("matrix[2, 0]", r#"{"d": []}"#),
        ("vector[0]", "{}"),
    ] {
        assert_eq!(echo(ty, json).unwrap(), [0.0; 0], "{ty}");
    }
}

#[test]
fn a_bad_value_names_the_variable_the_declaration_and_what_was_found() {
    for (ty, value, phrases) in [
        ("int", "1.0", &["`d` is declared as int", "written as a real"][..]),
        ("array[2] int", "[1, 2.5]", &["array[2] int", "d[2] is 2.5"]),
        ("int", "3000000000", &["32 bits"]),
        ("vector[3]", "[1, 2]", &["vector[3]", "data.json gives a list of 2"]),
        ("real", "[1]", &["without brackets"]),
        ("vector[1]", "1", &["a single number", "in brackets"]),
        (
            "matrix[2, 3]",
            "[[1, 2], [3, 4], [5, 6]]",
            &["matrix[2, 3]", "3 x 2", "list of its rows"],
        ),
        ("matrix[2, 2]", "[[1, 2], [3]]", &["d[2] has 1 entries"]),
        ("matrix[2, 1]", "[[1], 2]", &["d[2] is a number"]),
        ("vector[2]", "[1, [2]]", &["d[2] is a list"]),
        ("vector[2]", "[1, null]", &["d[2] is null"]),
        ("vector[2]", r#"[1, "NA"]"#, &[r#"d[2] is the text "NA""#]),
        ("real", r#""1.5""#, &["without quotes"]),
        ("int", "true", &["write it as 1"]),
        ("real", r#"{"1": 2}"#, &["d is an object"]),
        ("matrix<lower=0>[1, 2]", "[[1, -1]]", &["d[1,2] is -1", "at least 0"]),
        ("real<upper=1>", "NaN", &["d is NaN", "at most 1"]),
        ("array[2] simplex[2]", "[[1, 0], [0.5, 0.4]]", &["d[2] sums to 0.9"]),
        ("ordered[2]", "[1, 1]", &["d[2] is 1"]),
        ("cov_matrix[2]", "[[1, 2], [2, 1]]", &["d is not positive definite"]),
        ("corr_matrix[2]", "[[1, 0.1], [0.2, 1]]", &["d is not symmetric"]),
        ("cholesky_factor_cov[2]", "[[1, 1], [0, 1]]", &["d[1,2] is 1, but must be 0"]),
    ] {
        let result = echo(ty, &format!("{{\"d\": {value}}}"));
        assert_fails(result.clone(), &["invalid data", "model.stan:1"]);
        assert_fails(result, phrases);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_place() {
    assert_fails(
        echo("real", "{\"a\": 1\n\"d\": 2}"),
        &["data.json is not valid JSON", "line 2", "near `\"d\": 2}`"],
    );
    assert_fails(echo("real", "[1, 2]"), &["one object in braces"]);
    assert_fails(echo("real", " "), &["is empty"]);
    assert_fails(echo("real", r#"{"d": 1, "d": 2}"#), &["`d` is given twice"]);
    assert_fails(echo("real", r#"{"D": 1}"#), &["is not in data.json", "did you mean `D`?"]);
    assert_fails(
        echo("real", &format!("{{\"d\": {}", "[".repeat(100_000))),
        &["more than 64 deep"],
    );
    assert_fails(
        try_load_with("data { int N; }", &Data::default()),
        &["no data were given", "--data"],
    );
}

fn with_table(declarations: &str, json: &str) -> Result<Program, String> {
    let columns = vec![
        ("k".into(), Ok(vec![1.0, 2.0, 4.0])),
        ("x".into(), Ok(vec![0.5, 1.5, 2.0])),
        ("name".into(), Err("column `name` holds text".into())),
    ];
    let mut data = Data::default();
    data.add_table("table.csv", columns);
    data.add_json("data.json", json).unwrap();
    let text = format!(
        "data {{ int N; {declarations} }} parameters {{ real u; }} model {{ target += N + sum(k); }}"
    );
    try_load_with(&text, &data)
}

#[test]
fn columns_fill_variables_and_rows_fill_their_size() {
    for json in [r#"{"s": 1}"#, r#"{"s": 1, "N": 3}"#] {
        let program = with_table("real s; vector[N] x; array[N] int k;", json).unwrap();
        assert_eq!(density(&program, &[0.0]), 10.0);
    }
    assert_fails(
        with_table("vector[N] k;", r#"{"N": 2}"#),
        &["vector[2]", "table.csv gives a column of 3 rows"],
    );
    assert_fails(
        with_table("vector[N] k;", r#"{"k": [1]}"#),
        &["twice: in table.csv, and again in data.json"],
    );
    assert_fails(with_table("vector[N] k; array[N] int x;", "{}"), &["x[1] is 0.5"]);
    assert_fails(with_table("vector[N] name; vector[N] k;", "{}"), &["column `name` holds text"]);
    assert_fails(with_table("vector[3] k;", "{}"), &["`N` is declared as int"]);
}

#[test]
fn transformed_data_draw_from_the_seed() {
    let text = "transformed data { real z = normal_rng(0, 1); } parameters { real u; } model { target += z; }";
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let mut data = Data::default();
        data.set_seed(seed);
        density(&try_load_with(text, &data).unwrap(), &[0.0])
    });
    assert!(first == again && first != other);
}
