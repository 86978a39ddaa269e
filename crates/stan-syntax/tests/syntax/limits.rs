//! Deep and long programs.

use crate::load;
use manychain_stan_syntax::{ErrorKind, MAX_NESTING, MAX_SOURCE_BYTES};

/// Each way to nest, as the text before, inside and after.
const NESTINGS: [[&str; 5]; 14] = [
    ["target += ", "(", "1", ")", ";"],
    ["target += ", "-", "1", "", ";"],
    ["target += ", "2 ^ ", "1", "", ";"],
    ["target += ", "exp(", "1", ")", ";"],
    ["target += ", "1 ? 2 : ", "1", "", ";"],
    ["target += ", "1 ? ", "1", " : 2", ";"],
    ["target += ", "", "[1]", "'", ";"],
    ["target += ", "", "[1]", "[:]", ";"],
    ["target += ", "(", "[1]", "'''''''')", ";"],
    ["target += ", "{1}[", "1", "]", ";"],
    ["target += ", "1 || 1 && 1 == 1 < 1 + 1 * (", "1", ")", ";"],
    ["", "{", "", "}", ""],
    ["", "if (1) ", ";", "", ""],
    ["", "while (0) ", ";", "", ""],
];

#[test]
fn nesting_fits_a_small_stack_up_to_the_limit_and_is_refused_beyond() {
    let test = || {
        for [start, open, inside, close, end] in NESTINGS {
            let refusal = |depth: usize| {
                let (open, close) = (open.repeat(depth), close.repeat(depth));
                load(&format!("model {{ {start}{open}{inside}{close}{end} }}")).err()
            };
            let (depth, first) = (1..).find_map(|depth| Some((depth, refusal(depth)?))).unwrap();
            assert!(
                (MAX_NESTING / 10..=MAX_NESTING + 1).contains(&depth),
                "{open}{close}: {depth}"
            );
            assert_eq!([first.kind, refusal(20_000).unwrap().kind], [ErrorKind::Limit; 2]);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn long_runs_do_not_count_as_nesting() {
    let declarations: String = (0..30_000).map(|i| format!("real x{i};")).collect();
    let bodies = [
        format!("target += 1{};", " + 2 * 3".repeat(50_000)),
        format!("{};", "if (0) ; else ".repeat(50_000)),
        format!("target += [1{}];", ", 2".repeat(50_000)),
        declarations,
    ];
    for body in bodies {
        assert_eq!(load(&format!("model {{ {body} }}")).err(), None);
    }
}

#[test]
fn what_would_be_too_large_is_refused() {
    let names: String = (0..2000).map(|i| format!(", x{i}")).collect();
    let overloads: String = (0..70).map(|n| format!("void f(real x{}) {{ }}", reals(n))).collect();
    let programs = [
        " ".repeat(MAX_SOURCE_BYTES + 1),
        format!("data {{ vector[1{}] x{names}; }}", "+1".repeat(2000)),
        format!("data {{ array[1{}] real x; }}", ", 1".repeat(40)),
        format!("functions {{ {overloads} }}"),
    ];
    for program in programs {
        assert_eq!(load(&program).unwrap_err().kind, ErrorKind::Limit);
    }
}

#[test]
fn a_very_long_misspelt_name_is_refused_without_a_search() {
    let name = "x".repeat(500_000);
    let error = load(&format!("model {{ real {name}a; {name}b = 1; }}")).unwrap_err();
    assert!(!error.hint.unwrap().contains("did you mean"));
}

fn reals(count: usize) -> String {
    (0..count).map(|i| format!(", real y{i}")).collect()
}
