//! The accept rule, replayed by hand.

use manychain_kernel::{Lanes, Row};
use manychain_sampler::accept::{Position, Tally, accept};

fn at(point: f64, log_density: f64) -> Position {
    Position::new(Lanes::from_points(&[[point]]), Row::filled(8, log_density))
}

/// Returns the acceptance probability.
fn decide(current: &mut Position, candidate: &Position, log_hastings: f64, uniform: f64) -> f64 {
    let mut tally = Tally { probability: Row::filled(8, 0.0), accepted: Row::filled(8, 0.0) };
    accept(current, candidate, &[log_hastings; 8], &mut [uniform; 8], &mut tally);
    tally.probability[0]
}

fn binomial(hits: f64, misses: f64, p: f64) -> Position {
    let inside = (0.0..=1.0).contains(&p);
    at(
        p,
        if inside { hits * libm::log(p) + misses * libm::log(1.0 - p) } else { f64::NEG_INFINITY },
    )
}

#[test]
fn five_steps_on_a_beta_give_the_record_worked_by_hand() {
    // Where the worked example needs no u, the least favourable one is used.
    let steps = [(0.62, 0.999_999), (0.90, 0.52), (0.55, 0.31), (1.06, 1e-16), (0.71, 0.999_999)];
    let mut current = binomial(4.0, 2.0, 0.5);
    let mut record = vec![0.5];
    let probabilities = steps.map(|(candidate, uniform)| {
        let probability = decide(&mut current, &binomial(4.0, 2.0, candidate), 0.0, uniform);
        record.push(current.points.row(0)[0]);
        (probability * 1000.0).round()
    });
    assert_eq!(record, [0.50, 0.62, 0.62, 0.55, 0.55, 0.71]);
    assert_eq!(probabilities, [1000.0, 307.0, 868.0, 0.0, 1000.0]);
}

#[test]
fn densities_far_below_the_smallest_float_still_give_the_right_ratio() {
    let (mut current, candidate) =
        (binomial(7500.0, 2500.0, 0.75), binomial(7500.0, 2500.0, 0.755));
    assert_eq!(libm::exp(current.log_density[0]), 0.0);
    let exact = libm::pow(0.755 / 0.75, 7500.0) * libm::pow(0.245 / 0.25, 2500.0);
    assert!((decide(&mut current, &candidate, 0.0, exact + 1e-9) - exact).abs() < 1e-10);
    assert_eq!(current.points.row(0)[0], 0.75);
    decide(&mut current, &candidate, 0.0, exact - 1e-9);
    assert_eq!(current.points.row(0)[0], 0.755);
}

#[test]
fn the_hastings_term_multiplies_the_ratio() {
    let probability = decide(&mut at(0.0, 0.0), &at(1.0, libm::log(2.0)), libm::log(0.125), 0.5);
    assert!((probability - 0.25).abs() < 1e-15);
}

#[test]
fn what_is_not_a_number_or_impossible_is_rejected_without_a_trace() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    for (log_density, log_hastings) in
        [(nan, 0.0), (-inf, 0.0), (5.0, nan), (5.0, -inf), (-inf, inf)]
    {
        let mut current = at(1.0, -2.0);
        assert_eq!(decide(&mut current, &at(nan, log_density), log_hastings, 1e-16), 0.0);
        assert_eq!((current.points.row(0)[0], current.log_density[0]), (1.0, -2.0));
    }
}
