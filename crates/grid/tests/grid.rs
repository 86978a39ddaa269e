//! Small chains whose properties can be seen by eye, and files as people type them.

use manychain_grid::{Exact, Ratio, StateSpace};

fn file(weights: &str, proposal: &str) -> String {
    format!("states = [1, 2, 3]\nweights = {weights}\nproposal = {proposal}")
}

fn solve(weights: &str, proposal: &str, corrected: bool) -> Exact {
    StateSpace::parse(&file(weights, proposal)).unwrap().exact(corrected).unwrap()
}

fn texts(ratios: &[Ratio]) -> Vec<String> {
    ratios.iter().map(Ratio::to_string).collect()
}

const ROTATION: &str = "[[0, 1, 0], [0, 0, 1], [1, 0, 0]]";
const PATH: &str = "[[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]]";

#[test]
fn a_rotation_never_moves_with_the_correction_and_circles_without() {
    let stuck = solve("[1, 1, 1]", ROTATION, true);
    assert_eq!((stuck.detailed_balance, stuck.irreducible, stuck.aperiodic), (true, false, true));
    assert_eq!((texts(&stuck.transition[0]).concat(), stuck.mean), ("100".into(), None));
    let round = solve("[1, 1, 1]", ROTATION, false);
    assert_eq!((round.detailed_balance, round.irreducible, round.aperiodic), (false, true, false));
    assert_eq!(texts(&round.stationary.unwrap()), ["1/3"; 3]);
    let space = StateSpace::parse(&file("[1, 1, 1]", ROTATION)).unwrap();
    assert!(
        space.require_irreducible(true).unwrap_err().to_string().contains("state 1 to state 2")
    );
}

#[test]
fn a_chain_that_never_rejects_can_be_periodic() {
    assert!(!solve("[1, 2, 1]", PATH, true).aperiodic);
    assert!(solve("[1, 3, 1]", PATH, true).aperiodic);
}

#[test]
fn a_state_of_no_weight_is_left_out_and_can_cut_the_chain() {
    let end = solve("[1, 3, 0]", PATH, false);
    assert!(end.irreducible);
    assert_eq!(texts(&end.stationary.unwrap()), ["1/7", "6/7", "0"]);
    assert_eq!(solve("[1, 0, 1]", PATH, false).stationary, None);
}

#[test]
fn every_way_to_write_a_number_is_exact() {
    let exact = solve(
        r#"[0.1, " 2 / 10", "7e-1"]"#,
        r#"[["0.1", 0.2, 0.7], [1, 0, 0], ["1/3", "1/3", "1/3"]]"#,
        true,
    );
    assert_eq!(texts(&exact.stationary.unwrap()), ["1/10", "1/5", "7/10"]);
}

#[test]
fn each_fault_is_named() {
    let cases = [
        (
            file("[1, 1, 1]", "[[0, 1, 0], [0.333, 0.333, 0.333], [0, 1, 0]]"),
            "row 2 of `proposal` sums to 999/1000",
        ),
        (file("[1, 1, 1]", "[[0, 1, 0], [0, 1], [0, 1, 0]]"), "row 2 of `proposal` has 2 entries"),
        (file("[1, 1, 1]", "[[0, 1, 0]]"), "has 1 rows"),
        (file("[1, -1, 1]", PATH), "entry 2 of `weights` is negative"),
        (file("[0, 0, 0]", PATH), "every weight is 0"),
        (file("[1, nan, 1]", PATH), "entry 2 of `weights`"),
        (file("[1, '1/0', 1]", PATH), "entry 2 of `weights`"),
        (file("[1, '0,5', 1]", PATH), "entry 2 of `weights`"),
        (file("[1, '1e999999999', 1]", PATH), "entry 2 of `weights`"),
        (file("[1, 1, 1]", PATH).replace("2, 3", "2, '4/2'"), "states 2 and 3"),
        (file("[1, 1, 1]", PATH).replace("weights", "weight"), "unknown field `weight`"),
    ];
    for (text, expected) in cases {
        let error = StateSpace::parse(&text).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
