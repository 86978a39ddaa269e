//! Random programs and files.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

fn real() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&["x", "y", "a", "v[1]", "v[k]", "0.75", "k", "n"][..])
        .prop_map(String::from);
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            (inner.clone(), "[-+*]", inner.clone())
                .prop_map(|(a, op, b)| format!("({a} {op} {b})")),
            [inner.clone(), inner.clone(), inner]
                .prop_map(|[a, b, c]| format!("({a} > 0.3 ? {b} : {c})")),
        ]
    })
}

fn condition() -> impl Strategy<Value = String> {
    let simple = || (real(), "[<>]", real()).prop_map(|(a, op, b)| format!("{a} {op} {b} + 0.1"));
    prop_oneof![
        simple(),
        (simple(), "&&|\\|\\|", simple()).prop_map(|(a, op, b)| format!("{a} {op} {b}"))
    ]
}

/// A statement within a loop. `@` stands for the name of a new variable.
fn statement() -> impl Strategy<Value = String> {
    let jump =
        prop::sample::select(&["break;", "continue;", "return a + n;", "reject(\"no\");"][..]);
    let leaf = prop_oneof![
        ("a|v\\[2\\]|v\\[k\\]", "\\+?=", real())
            .prop_map(|(place, op, value)| format!("{place} {op} sin({value});")),
        Just("k = 3 - k;".to_owned()),
        Just("n += 1;".to_owned()),
        (condition(), jump).prop_map(|(condition, jump)| format!("{{ if ({condition}) {jump} }}")),
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let block =
            prop::collection::vec(inner, 1..4).prop_map(|body| format!("{{ {} }}", body.join(" ")));
        prop_oneof![
            (condition(), block.clone(), block.clone())
                .prop_map(|(c, a, b)| format!("if ({c}) {a} else {b}")),
            (condition(), block.clone()).prop_map(|(c, a)| format!("if ({c}) {a}")),
            block.prop_map(|body| format!("for (@ in 1:2) {body}")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// On data every branch is simply taken, so that is an oracle for the blending of paths.
    #[test]
    fn lanes_agree_with_plain_evaluation(body in prop::collection::vec(statement(), 1..5), x in -2.0..2.0, y in -2.0..2.0) {
        let body: String = body.join("\n").split('@').enumerate().map(|(i, part)| if i == 0 { part.into() } else { format!("i{i}{part}") }).collect();
        let function = format!(
            "real f(real x, real y) {{ real a = 0.5; vector[2] v = [y, x]'; int k = 1; int n = 0;
               for (pass in 1:3) {{ {body} }} return a + v[1] + 2 * v[2] + k + 3 * n; }}"
        );
        let [plain, lanes] = [format!("{x:?}, {y:?}"), "x, y".into()].map(|arguments| {
            match try_load(&of_two(&function, &format!("target += f({arguments});")), "{}") {
                Ok(program) => density(&program, &[x, y]),
                Err(message) if message.contains("every draw") => REJECTED,
                Err(message) => panic!("{message}"),
            }
        });
        assert_close(&[lanes], &[plain], 1e-9);
    }

    #[test]
    fn any_json_is_read_or_refused(value in r#"(\[|\]|,|1|-2\.5|"Inf"|null|\{"a":|\}|\[\]|\[1,2\]){0,12}"#) {
        match try_load("data { matrix[2, 2] d; }", &format!("{{\"d\": [{value}]}}")) {
            Ok(_) => prop_assert_eq!(value.matches('[').count(), 2),
            Err(message) => prop_assert!(message.starts_with("invalid data"), "{}", message),
        }
    }
}
