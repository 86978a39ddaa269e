//! Seeded properties of the parser.

use crate::load_with;
use manychain_stan_syntax::ast::{Expr, ExprKind, Printable, Stmt, StmtKind, UnaryOp};
use manychain_stan_syntax::{Sources, parse};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

/// The operators of the Reference Manual's table, with its precedences: lower binds more tightly.
const INFIX: [(&[&str], u8); 8] = [
    (&["||"], 9),
    (&["&&"], 8),
    (&["==", "!="], 7),
    (&["<", "<=", ">", ">="], 6),
    (&["+", "-"], 5),
    (&["*", ".*", "/", "./", "%"], 4),
    (&["\\", "%/%"], 3),
    (&["^", ".^"], 1),
];

/// An expression written twice: with the brackets that it needs, and with all of them.
#[derive(Clone, Debug)]
struct Written {
    sparse: String,
    full: String,
    precedence: u8,
}

impl Written {
    fn within(&self, loosest: u8) -> String {
        if self.precedence > loosest { format!("({})", self.sparse) } else { self.sparse.clone() }
    }
}

fn expressions() -> impl Strategy<Value = Written> {
    let written = |sparse, full, precedence| Written { sparse, full, precedence };
    let leaf = (0..100).prop_map(move |n| written(format!("{n}"), format!("{n}"), 0));
    leaf.prop_recursive(6, 40, 3, move |inner| {
        let operator = select(&INFIX[..]).prop_flat_map(|(ops, level)| (select(ops), Just(level)));
        prop_oneof![
            6 => (inner.clone(), operator, inner.clone()).prop_map(move |(a, (op, level), b)| {
                let (left, right) = if level == 1 { (0, 1) } else { (level, level - 1) };
                let sparse = format!("{} {op} {}", a.within(left), b.within(right));
                written(sparse, format!("({} {op} {})", a.full, b.full), level)
            }),
            1 => (select(&["-", "+", "!"][..]), inner.clone()).prop_map(move |(op, a)| {
                written(format!("{op}{}", a.within(2)), format!("({op}{})", a.full), 2)
            }),
            1 => inner.clone().prop_map(move |a| {
                written(format!("{}'", a.within(0)), format!("({}')", a.full), 0)
            }),
            1 => [inner.clone(), inner.clone(), inner].prop_map(move |[a, b, c]| {
                let sparse = format!("{} ? {} : {}", a.within(9), b.sparse, c.sparse);
                written(sparse, format!("({} ? {} : {})", a.full, b.full, c.full), 10)
            }),
        ]
    })
}

fn bracketed(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Int(n) => n.to_string(),
        ExprKind::Unary(UnaryOp::Transpose, a) => format!("({}')", bracketed(a)),
        ExprKind::Unary(op, a) => format!("({op}{})", bracketed(a)),
        ExprKind::Binary(first, rest) => rest.iter().fold(bracketed(first), |left, (op, right)| {
            format!("({left} {op} {})", bracketed(right))
        }),
        ExprKind::Conditional(parts) => {
            let [a, b, c] = parts.each_ref().map(bracketed);
            format!("({a} ? {b} : {c})")
        }
        other => format!("{other:?}"),
    }
}

/// The expression in `print(...);`.
pub fn printed(statement: &Stmt) -> &Expr {
    match &statement.kind {
        StmtKind::Print(parts) if matches!(parts[..], [_]) => match &parts[0] {
            Printable::Value(expr) => expr,
            Printable::Text(text) => panic!("{text} is not an expression"),
        },
        other => panic!("{other:?} prints nothing"),
    }
}

fn parsed(expression: &str) -> String {
    let mut sources = Sources::new("", format!("model {{ print({expression}); }}"));
    let program = parse(&mut sources, &|_| unreachable!()).unwrap();
    bracketed(printed(&program.model[0]))
}

/// A program is accepted, or refused with a place in its text.
fn is_judged(text: &str) -> bool {
    let (sources, loaded) = load_with(text, &[]);
    loaded.err().is_none_or(|error| sources.render(&error).contains("--> dir/model.stan:"))
}

fn config() -> Config {
    let rng_seed = RngSeed::Fixed(1);
    Config { cases: 1000, failure_persistence: None, rng_seed, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn operators_group_as_the_manual_says(written in expressions()) {
        prop_assert_eq!(parsed(&written.sparse), written.full.as_str());
        prop_assert_eq!(parsed(&written.sparse.replace(' ', " /* * */ // /*\n")), written.full);
    }

    #[test]
    fn real_literals_keep_every_bit(x in proptest::num::f64::POSITIVE) {
        for text in [format!("{x:e}"), format!("{x:?}"), format!("{x:E}")] {
            prop_assert_eq!(parsed(&text), format!("{:?}", ExprKind::Real(x)));
        }
    }

    #[test]
    fn any_text_is_judged(text in "(model \\{)?\\PC{0,40}") {
        prop_assert!(is_judged(&text));
    }

    #[test]
    fn a_program_with_words_swapped_or_lost_is_judged(
        edits in prop::collection::vec(any::<(Index, Option<Index>)>(), 1..4)
    ) {
        let mut words: Vec<_> =
            include_str!("everything.stan").split_inclusive([' ', '(', '[', ';', ',']).collect();
        for (at, from) in edits {
            let replacement = from.map_or("", |from| *from.get(&words));
            *at.get_mut(&mut words) = replacement;
        }
        prop_assert!(is_judged(&words.concat()));
    }
}
