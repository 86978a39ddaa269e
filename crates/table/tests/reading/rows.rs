//! Building tables, and picking rows from them.

use super::*;

fn table() -> Table {
    let columns = vec![
        numbers("x", &[10.0, -0.0, f64::NAN, 2.5, 0.0]),
        text("g", &["b", "a", "c", "", "b"]),
        flags("f", &[Some(true), None, Some(false), Some(true), Some(true)]),
    ];
    Table::new(columns).unwrap()
}

#[test]
fn selection_keeps_row_numbers_and_drops_unused_levels() {
    let picked = table().select(&[4, 3, 2]).select(&[2, 1]).without("f");
    assert_columns(&picked, &[numbers("x", &[f64::NAN, 2.5]), text("g", &["c", ""])]);
    assert_eq!((picked.rows(), picked.row_number(0), picked.row_number(1)), (2, 3, 4));
}

#[test]
fn groups_are_sorted_and_leave_out_missing_values() {
    let groups = |column| format!("{:?}", table().groups(column).unwrap());
    assert_eq!(groups("x"), r#"[("0", [1, 4]), ("2.5", [3]), ("10", [0])]"#);
    assert_eq!(groups("g"), r#"[("a", [1]), ("b", [0, 4]), ("c", [2])]"#);
    assert_eq!(groups("f"), r#"[("FALSE", [2]), ("TRUE", [0, 3, 4])]"#);
    assert_mentions(&table().groups("G").unwrap_err().to_string(), &["no column `G`", "`g`"]);
}

#[test]
fn dates_can_group_but_identifiers_beyond_a_double_cannot() {
    let table = read("day,id\n2024-02-01,9007199254740992\n2024-01-31,9007199254740993\n");
    assert_eq!(
        table.groups("day").unwrap(),
        [("2024-01-31".into(), vec![1]), ("2024-02-01".into(), vec![0])]
    );
    assert_mentions(&table.groups("id").unwrap_err().to_string(), &["`id`", "row 1", "too long"]);
}

#[test]
fn columns_must_fit_together() {
    let error = |columns| Table::new(columns).unwrap_err().to_string();
    assert_mentions(
        &error(vec![numbers("x", &[1.0]), numbers("x", &[2.0])]),
        &["two columns", "`x`"],
    );
    assert_mentions(
        &error(vec![numbers("x", &[1.0]), text("g", &["a", "b"])]),
        &["`g` has 2", "have 1"],
    );
}
