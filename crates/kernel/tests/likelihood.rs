//! The fused likelihoods against textbook formulas, one row and one chain at a time.

use libm::{erfc, exp, lgamma, log, log1p};
use manychain_kernel::factor::Factor;
use manychain_kernel::likelihood::{Design, Family, Likelihood, Link, Observation, Responses};
use manychain_kernel::special::LN_SQRT_TAU;
use manychain_kernel::{Lanes, Level, Purpose, StreamState, Streams, level_name, supported_levels};

const FAMILIES: [Family; 5] = [
    Family::Poisson,
    Family::Binomial(Link::Logit),
    Family::Binomial(Link::Probit),
    Family::Gaussian,
    Family::NegativeBinomial,
];

fn ln_cdf(link: Link, x: f64) -> f64 {
    match link {
        Link::Logit => x.min(0.0) - log1p(exp(-x.abs())),
        Link::Probit if x < -35.0 => {
            let r = 1.0 / (x * x);
            -0.5 * x * x - log(-x) - LN_SQRT_TAU + log1p(r * (-1.0 + r * (3.0 - 15.0 * r)))
        }
        Link::Probit => log(0.5 * erfc(-x / 2f64.sqrt())),
    }
}

/// The scalar twin of every term.
fn log_probability(family: Family, observation: Observation, eta: f64, log_dispersion: f64) -> f64 {
    let (Observation { value: y, size: n, .. }, phi) = (observation, exp(log_dispersion));
    match family {
        Family::Poisson => y * eta - exp(eta) - lgamma(y + 1.0),
        Family::Binomial(link) => {
            let ways = lgamma(n + 1.0) - lgamma(y + 1.0) - lgamma(n - y + 1.0);
            let share =
                |count: f64, eta| if count == 0.0 { 0.0 } else { count * ln_cdf(link, eta) };
            ways + share(y, eta) + share(n - y, -eta)
        }
        Family::Gaussian => {
            -0.5 * (y - eta) * (y - eta) / (phi * phi) - log_dispersion - LN_SQRT_TAU
        }
        Family::NegativeBinomial => {
            let (ways, odds) =
                (lgamma(y + phi) - lgamma(phi) - lgamma(y + 1.0), eta - log_dispersion);
            ways + y * ln_cdf(Link::Logit, odds) + phi * ln_cdf(Link::Logit, -odds)
        }
    }
}

/// `count` lists of `length` standard normal variates.
fn normals(seed: u64, count: usize, length: usize) -> Vec<Vec<f64>> {
    let mut streams = Streams::new(&StreamState::seeded(seed, Purpose::Chains, 0..8));
    let list = |_| {
        let mut values = vec![0.0; length.next_multiple_of(8)];
        streams.normal(&mut values);
        values[..length].to_vec()
    };
    (0..count).map(list).collect()
}

struct Model {
    family: Family,
    columns: Vec<Vec<f64>>,
    reference: Vec<f64>,
    predictors: Vec<f64>,
    observations: Vec<Observation>,
}

impl Model {
    /// Every third row has two observations, where the family allows it.
    fn new(family: Family, rows: usize, columns: usize) -> Self {
        let noise = normals(1, 2, 2 * rows);
        let repeats = (0..rows).step_by(3).filter(|_| family != Family::Gaussian);
        let observe = |(at, row): (usize, usize)| {
            let count = exp(1.5 * noise[0][at]).floor();
            let (value, size) = match family {
                Family::Gaussian => (noise[0][at], 1.0),
                Family::Poisson | Family::NegativeBinomial => (count, 1.0),
                Family::Binomial(_) => {
                    let size = [1.0, 1.0, 7.0, 1.0, 0.0][at % 5];
                    (count.min(size), size)
                }
            };
            Observation { row, value, size }
        };
        Self {
            family,
            columns: normals(2, columns, rows),
            reference: normals(3, 1, columns).remove(0),
            predictors: noise[1][..rows].to_vec(),
            observations: (0..rows).chain(repeats).enumerate().map(observe).collect(),
        }
    }

    fn likelihood(&self) -> Likelihood {
        let Self { family, columns, reference, predictors, observations } = self;
        let responses = Responses::new(*family, predictors.len(), observations.iter().copied());
        Likelihood::new(Design { columns, reference, predictors }, &responses)
    }

    /// Points around the reference, some very close to it.
    fn points(&self, count: usize) -> Vec<Vec<f64>> {
        let dimension = self.columns.len() + usize::from(self.family.dispersion().is_some());
        let mut points = normals(4, count, dimension);
        for (at, point) in points.iter_mut().enumerate() {
            let scale = if at % 3 == 2 { 1e-3 } else { 0.4 };
            point.iter_mut().zip(&self.reference).for_each(|(z, centre)| *z = centre + scale * *z);
        }
        points
    }

    fn twin(&self, point: &[f64]) -> f64 {
        let term = |&observation: &Observation| {
            let shifts = point.iter().zip(&self.reference).map(|(value, centre)| value - centre);
            let shift: f64 = shifts.zip(&self.columns).map(|(b, x)| b * x[observation.row]).sum();
            let eta = self.predictors[observation.row] + shift;
            log_probability(self.family, observation, eta, point.last().copied().unwrap_or(0.0))
        };
        self.observations.iter().map(term).sum()
    }
}

/// For each point: its density alone, its density with the gradient, and the gradient.
fn evaluate(likelihood: &Likelihood, points: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let lanes = Lanes::from_points(points);
    let (mut alone, mut values, mut gradient) =
        (vec![0.0; points.len()], vec![0.0; lanes.width()], lanes.clone());
    likelihood.density(&lanes, &mut alone);
    likelihood.gradient(&lanes, &mut values, &mut gradient);
    let results = |lane: usize| {
        let densities = [alone[lane], values[lane]].map(|value| value + likelihood.constant());
        densities.into_iter().chain(gradient.lane(lane)).collect()
    };
    (0..points.len()).map(results).collect()
}

/// The levels with a fused multiply-add, if the one in use has it too.
fn levels_that_round_alike() -> Vec<(&'static str, Level)> {
    let is_fused = |name: &str| !name.starts_with("sse");
    let mut levels = supported_levels();
    levels.retain(|(name, _)| is_fused(name) && is_fused(level_name().unwrap()));
    levels
}

fn is_close(value: f64, truth: f64, tolerance: f64) -> bool {
    (value - truth).abs() <= tolerance * (1.0 + truth.abs())
}

#[test]
fn densities_and_gradients_match_the_twin() {
    // The shapes end in ragged tiles, runs and segments.
    let shapes = [(0, 2), (1, 1), (7, 0), (8, 3), (67, 5), (1501, 30)];
    for (family, (rows, columns)) in FAMILIES.into_iter().flat_map(|f| shapes.map(|s| (f, s))) {
        let model = Model::new(family, rows, columns);
        let points = model.points(11);
        for (name, level) in supported_levels() {
            let results = evaluate(&model.likelihood().with_level(level), &points);
            let case = format!("{family:?}, {rows} x {columns}, on {name}");
            for (point, result) in points.iter().zip(&results) {
                assert!(is_close(result[0], model.twin(point), 1e-12), "density of {case}");
                assert_eq!(result[0], result[1], "{case}");
            }
            for (point, result) in points.iter().zip(&results).skip(1).take(2) {
                for (coordinate, &slope) in result[2..].iter().enumerate() {
                    let moved = |step: f64| {
                        let mut point = point.clone();
                        point[coordinate] += step;
                        model.twin(&point)
                    };
                    let difference =
                        8.0 * (moved(1e-3) - moved(-1e-3)) - (moved(2e-3) - moved(-2e-3));
                    assert!(
                        is_close(slope, difference / 12e-3, 1e-6),
                        "slope {coordinate} of {case}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_lane_depends_on_nothing_but_itself() {
    for family in FAMILIES {
        let model = Model::new(family, 9001, 12);
        let mut points = model.points(40);
        points[1].fill(f64::NAN);
        points[3].fill(1e200);
        let expected = evaluate(&model.likelihood(), &points);
        let assert_same = |results: Vec<Vec<f64>>, first: usize, change: &str| {
            let bits = |value: &f64| (!value.is_nan()).then(|| value.to_bits());
            let pairs = results.iter().flatten().zip(expected[first..].iter().flatten());
            assert!(
                pairs.into_iter().all(|(a, b)| bits(a) == bits(b)),
                "{family:?} changed with {change}"
            );
        };
        for lanes in [0..1, 2..3, 4..13, 17..40] {
            assert_same(
                evaluate(&model.likelihood(), &points[lanes.clone()]),
                lanes.start,
                "the block",
            );
        }
        for threads in [1, 7] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert_same(pool.install(|| evaluate(&model.likelihood(), &points)), 0, "the threads");
        }
        for (name, level) in levels_that_round_alike() {
            assert_same(evaluate(&model.likelihood().with_level(level), &points), 0, name);
        }
    }
}

#[test]
fn a_series_has_the_same_bits_in_any_block_on_any_threads_and_levels() {
    // Few columns are summed by moments, and many by rows.
    for (family, columns) in FAMILIES[..3].iter().flat_map(|&f| [3, 24].map(|c| (f, c))) {
        let mut model = Model::new(family, 9001, columns);
        model.columns[0].fill(1.0);
        let Model { columns: matrix, reference, predictors, observations, .. } = &model;
        let responses = Responses::new(family, predictors.len(), observations.iter().copied());
        let weight = |row| responses.information(row, predictors[row], 1.0);
        let root = (0..predictors.len()).map(weight).sum::<f64>().sqrt();
        let expanded = || {
            let design = Design { columns: matrix, reference, predictors };
            let root = Factor::Diagonal(vec![root; columns]);
            Likelihood::expanded(design, &responses, root, &vec![0.0; columns])
        };
        assert!(expanded().operations() < model.likelihood().operations() / 2);
        let mut points = normals(5, 56, columns);
        for (at, point) in points.iter_mut().enumerate() {
            let scale = if at % 9 == 0 { 30.0 } else { 1.0 } / root;
            point.iter_mut().zip(reference).for_each(|(z, centre)| *z = centre + scale * *z);
        }
        let expected = evaluate(&expanded(), &points);
        for lanes in [1..2, 4..13, 17..40] {
            assert_eq!(evaluate(&expanded(), &points[lanes.clone()]), expected[lanes]);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(7).build().unwrap();
        assert_eq!(pool.install(|| evaluate(&expanded(), &points)), expected);
        for (name, level) in levels_that_round_alike() {
            assert_eq!(evaluate(&expanded().with_level(level), &points), expected, "{name}");
        }
    }
}

#[test]
fn extreme_predictors_give_the_right_value_or_none() {
    let etas = [0.0, 30.0, 100.0, 400.0, 705.0, 709.6, 1e3, 1e8, 1e300, f64::INFINITY, f64::NAN];
    let etas = [etas, etas.map(|eta| -eta)].concat();
    let responses = [(0.0, 1.0), (1.0, 1.0), (0.0, 5.0), (2.0, 5.0), (5.0, 5.0)];
    for (family, (value, size)) in FAMILIES.into_iter().flat_map(|f| responses.map(|r| (f, r))) {
        let size = if matches!(family, Family::Binomial(_)) { size } else { 1.0 };
        for reference in [0.0, 0.7, -3.0, 1e3, -1e3] {
            let observation = Observation { row: 0, value, size };
            let model = Model {
                family,
                columns: vec![vec![1.0]],
                reference: vec![reference],
                predictors: vec![reference],
                observations: vec![observation],
            };
            let point =
                |&eta: &f64| [eta].into_iter().chain(family.dispersion().map(|_| 0.5)).collect();
            let points: Vec<_> = etas.iter().map(point).collect();
            for (name, level) in supported_levels() {
                for (&eta, result) in
                    etas.iter().zip(evaluate(&model.likelihood().with_level(level), &points))
                {
                    let truth = log_probability(family, observation, eta, 0.5);
                    let is_right = is_close(result[0], truth, 1e-10) && result[2].is_finite();
                    let is_none = result[0].is_nan() || result[0] == f64::NEG_INFINITY;
                    let may_give_up = !(eta.abs() < 1e100 && truth > -1e100);
                    assert!(
                        is_right || (is_none && may_give_up),
                        "{family:?} {value}/{size} at {eta:e} from {reference} on {name}: {result:?}, not {truth:e}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_negative_binomial_tends_to_the_poisson() {
    let model = Model::new(Family::NegativeBinomial, 200, 3);
    let truth = Model::new(Family::Poisson, 200, 3).twin(&model.reference);
    let at = |log_phi: f64| [&model.reference[..], &[log_phi]].concat();
    let results = evaluate(&model.likelihood(), &[40.0, 400.0, 1e3, -1e3, f64::NAN].map(at));
    for result in &results[..2] {
        assert!(is_close(result[0], truth, 1e-12) && result[5].abs() < 1e-9, "{result:?}");
    }
    assert!(results[2..].iter().all(|result| result[0].is_nan()));
}
