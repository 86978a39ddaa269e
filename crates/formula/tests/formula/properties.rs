//! What must hold for any text, any formula and any numbers.

use std::sync::LazyLock;

use manychain_regression::Family;
use manychain_table::Table;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::*;

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let numeric =
        ["x", "z", "w"].into_iter().zip(1..).map(|(name, s)| numbers(name, uniforms(s, 6)));
    let others =
        [numbers("y", [1, 0, 3, 2, 5, 1]), words("a", "p q p q p q"), words("b", "u u v v t t")];
    table(numeric.chain(others))
});

const FAMILIES: &[Family] = &[Family::Poisson, Family::Gaussian, LOGIT];

/// The coefficients of `y ~ right`, in order.
fn names(right: &str) -> Vec<String> {
    fit(&TABLE, &format!("y ~ {right}"), Family::Poisson, &["normal(0, 1)"]).unwrap().data.names
}

/// The same in no order, either of terms or within them.
fn term_set(right: &str) -> std::collections::BTreeSet<Vec<String>> {
    let variables = |name: &String| {
        let mut variables: Vec<String> = name.split(':').map(str::to_owned).collect();
        variables.sort();
        variables
    };
    names(right).iter().map(variables).collect()
}

fn expression(
    leaves: &'static [&'static str],
    forms: &'static [&'static str],
) -> impl Strategy<Value = String> {
    select(leaves).prop_map(str::to_owned).prop_recursive(3, 8, 2, move |inner| {
        (select(forms), inner.clone(), inner)
            .prop_map(|(form, left, right)| form.replace('L', &left).replace('R', &right))
    })
}

fn numeric_terms() -> impl Strategy<Value = String> {
    expression(&["x", "z", "w", "log(x)"], &["(L + R)", "(L:R)", "(L * R)", "(L/R)", "((L + R)^2)"])
}

/// Well-formed R, whether or not it is a meaningful formula.
fn any_expression() -> impl Strategy<Value = String> {
    expression(
        &["x", "y", "a", "b", ".", "0", "1", "2", "'p'", "1e308"],
        &[
            "L + R",
            "L - R",
            "L:R",
            "L * R",
            "L/R",
            "L^R",
            "(L)",
            "-L",
            "!L",
            "L == R",
            "L | R",
            "I(L)",
            "log(L, base = R)",
            "factor(L)",
            "scale(L)",
            "offset(L)",
            "cbind(L, R)",
        ],
    )
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn arbitrary_text_does_not_panic(
        formula in r#"\PC{0,12}|(y ~)?([-+*/:^(),.`"'\\=~<!&|01e xé–]|log\(|I\(|flat){0,12}"#,
    ) {
        // What fails without data fails with it.
        for (formula, priors) in [(&*formula, &[][..]), ("y ~ x", &[&*formula])] {
            let checked = specify(formula, Family::Poisson, priors).check();
            let outcome = fit(&TABLE, formula, Family::Poisson, priors);
            prop_assert!(checked.is_ok() || outcome.is_err());
        }
    }

    #[test]
    fn any_accepted_formula_gives_a_finite_rectangle(
        left in prop_oneof![Just("y".to_owned()), any_expression()],
        right in any_expression(),
        family in select(FAMILIES),
        prior in select(&["flat", "cauchy(0, 1)"][..]),
    ) {
        if let Ok(prepared) = fit(&TABLE, &format!("{left} ~ {right}"), family, &[prior]) {
            let data = prepared.data;
            prop_assert_eq!(data.names.len(), data.columns.len());
            for column in data.columns.iter().chain([&data.response]).chain(&data.offset) {
                prop_assert!(column.len() == 6 && column.iter().all(|x| x.is_finite()));
            }
        }
    }

    #[test]
    fn extreme_numbers_do_not_panic_or_hang(
        rows in prop::collection::vec(
            (0..2, prop::array::uniform2(select(
                &[0.0, 1.0, -1.0, 5e-324, 1e-200, -1e-100, 1e149, -1e75, NA, 1.0 + 1e-13][..]))),
            1..8,
        ),
        family in select(FAMILIES),
        prior in select(&["flat", "x=cauchy(0, 1)"][..]),
    ) {
        let column = |name, j: usize| numbers(name, rows.iter().map(|(_, cells)| cells[j]));
        let data = table([numbers("y", rows.iter().map(|row| row.0)), column("x", 0), column("z", 1)]);
        if let Ok(prepared) = fit(&data, "y ~ .", family, &[prior]) {
            let complete = rows.iter().filter(|(_, cells)| !cells.iter().any(|x| x.is_nan()));
            prop_assert_eq!(prepared.data.response.len(), complete.count());
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_algebra_holds(a in numeric_terms(), b in numeric_terms(), c in numeric_terms()) {
        let written = |form: &str| form.replace('A', &a).replace('B', &b).replace('C', &c);
        for (left, right) in [("A * B", "A + B + A:B"), ("A + A", "A"), ("A - 1", "0 + A")] {
            prop_assert_eq!(names(&written(left)), names(&written(right)));
        }
        for (left, right) in [
            ("A:B", "B:A"),
            ("A:(B + C)", "A:B + A:C"),
            ("(A:B):C", "A:(B:C)"),
            ("(A + B)^2", "(A + B) * (A + B)"),
            ("A + B - B", "A - B"),
            ("A - (B + C)", "A - B - C"),
        ] {
            prop_assert_eq!(term_set(&written(left)), term_set(&written(right)));
        }
    }

    #[test]
    fn a_coefficients_name_is_a_formula_for_its_column(
        inner in expression(&["x", "`z`", "2.50", "1e5"], &["L+R", "L-R", "L*R", "(L)", "-L", "L/w", "w**-x*R"]),
    ) {
        let run = |right: &str| {
            fit(&TABLE, &format!("y ~ 0 + {right}"), Family::Poisson, &["normal(0, 1)"]).unwrap().data
        };
        let first = run(&format!("I({inner})"));
        prop_assert_eq!(run(&first.names[0]), first);
    }
}
