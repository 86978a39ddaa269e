//! `#include`.

use crate::{load_with, rendered_error};

#[test]
fn files_are_found_beside_the_program_and_beside_their_includer() {
    let files = [
        ("dir/parts/outer.stan", "#include inner.stan // beside this\n#include \"shared.stan\""),
        ("dir/parts/inner.stan", "real a;"),
        ("dir/shared.stan", "real b;"),
        ("dir/with space.stan", "a + b"),
    ];
    let text =
        "data {\n  #include parts/outer.stan\n} model { target +=\n#include <with space.stan>\n; }";
    assert_eq!(load_with(text, &files).1.unwrap().data.len(), 2);
}

#[test]
fn an_error_names_the_included_file_and_its_own_line() {
    let shown =
        rendered_error("model {\n#include a.stan\n}", &[("dir/a.stan", "\n\nint n = 0.5;")]);
    assert!(shown.contains("dir/a.stan:3:9\n3 | int n = 0.5;"), "{shown}");
}

#[test]
fn a_missing_file_is_named() {
    let shown = rendered_error("#include gone.stan", &[]);
    assert!(shown.contains("cannot include `gone.stan`") && shown.contains("at dir/gone.stan"));
}

#[test]
fn cycles_and_explosions_meet_a_limit() {
    let fan = |name: &str| format!("#include {name}\n").repeat(50);
    let (a, b) = (fan("b"), fan("c"));
    let files = [("dir/self", "#include self"), ("dir/a", &a), ("dir/b", &b), ("dir/c", "")];
    for text in ["#include self", "#include a"] {
        assert!(rendered_error(text, &files).starts_with("over a limit"));
    }
}
