//! Valid programs, and the types of their expressions.

use crate::load;
use manychain_stan_syntax::ast::StmtKind;
use manychain_stan_syntax::{Functions, type_of};

const EVERYTHING: &str = include_str!("everything.stan");

#[test]
fn every_construct_is_accepted_however_the_file_was_saved() {
    let variants = [
        EVERYTHING.to_owned(),
        format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n")),
        format!("// \u{3c3}\r{}// no line end", EVERYTHING.replace('\n', "\r")),
        EVERYTHING.replace("  ", "\t\u{a0}"),
    ];
    for text in variants {
        let program = load(&text).unwrap();
        assert_eq!((program.functions.len(), program.data.len(), program.model.len()), (16, 6, 6));
    }
}

#[test]
fn a_users_function_may_be_named_like_a_solver() {
    let functions = "functions { real integrate_1d_by_hand(real x) { return x; } }";
    assert_eq!(
        load(&format!("{functions} model {{ target += integrate_1d_by_hand(1); }}")).err(),
        None
    );
}

#[test]
fn an_empty_file_is_an_empty_program() {
    assert_eq!(load(" // nothing\n"), Ok(Default::default()));
}

#[test]
fn expressions_have_stans_types() {
    let data = "int i; real x; vector[2] v; row_vector[2] r; matrix[2, 2] m; array[2] int is;
        array[2] real xs; array[2] vector[2] vs; array[2, 2] matrix[2, 2] mss;";
    let cases = [
        ("int", "i / i; i ./ i; -i; x < i; !i; abs(i); max(is); sum(is); is[i]; choose(i, i)"),
        (
            "real",
            "i ^ i; i / x; i ? i : x; r * v; m[i, i]; m[i][i]; square(i); max(i, x); mean(is)",
        ),
        ("real", "normal_lpdf(v | xs, i); poisson_cdf(is | r); multi_normal_lpdf(vs | r, m)"),
        (
            "vector",
            "m * v; m \\ v; r'; m[, i]; m[is, i]; v[2:]; vs[i]; x ./ v; pow(v, i); head(v, i)",
        ),
        (
            "vector",
            "ldexp(v, is); i / v; v ^ x; log_sum_exp(v, v); multi_normal_rng(r, m); append_row(i, v)",
        ),
        ("row_vector", "r * m; r / m; m[i]; m[i, is]; [i, x]; []; x - r; mss[i, i, i]; 2 .^ r"),
        ("matrix", "v * r; m / m; m[is]; m[:, is]; [r, r]; mss[i][i]; exp(m); append_col(v, v)"),
        ("array[] int", "{i}; is[is]; abs(is); dims(m); poisson_rng(v); to_int(xs); reverse(is)"),
        ("array[] real", "{i, x}; exp(is); vs[:, i]; normal_rng(i, r); append_array(is, xs)"),
        ("array[] vector", "{v, v}; vs[, is]; mss[i, :, :, i]; log(vs); multi_normal_rng(vs, m)"),
        ("array[,] real", "{is, xs}; mss[, , i, i]; rep_array(x, i, i); rep_array(xs, i)"),
    ];
    for (expected, expressions) in cases {
        for text in expressions.split(';') {
            let program = load(&format!("data {{ {data} }} transformed data {{ print({text}); }}"));
            let program = program.unwrap_or_else(|error| panic!("{text}: {error}"));
            let variable = |slot: usize| match &program.data[slot].kind {
                StmtKind::Declare(declaration) => declaration.ty,
                other => panic!("{other:?} is not a declaration"),
            };
            let expr = crate::properties::printed(&program.transformed_data[0]);
            let found = type_of(expr, &variable, &Functions::default()).unwrap();
            assert_eq!(found.to_string(), expected, "{text}");
        }
    }
}
