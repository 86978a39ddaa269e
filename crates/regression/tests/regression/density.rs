//! The log density and its gradient.

use std::f64::consts::{PI, TAU};

use libm::{erfc, exp, lgamma, log};
use manychain_kernel::{DrawSeeds, Lanes};
use manychain_regression::{Data, Family, Link, Prior, Regression};
use manychain_sampler::Target;

use crate::{FAMILIES, Random, data, densities, gradients, with_prior};

const PRIORS: [Prior; 3] = [
    Prior::Flat,
    Prior::Normal { location: 0.5, scale: 2.0 },
    Prior::StudentT { df: 3.0, location: -1.0, scale: 0.5 },
];

/// The posterior under [`PRIORS`], from the rows as they are.
fn plain(data: &Data, family: Family, point: &[f64]) -> f64 {
    let ln_normal = |x: f64, sd: f64| -0.5 * (x / sd) * (x / sd) - log(sd * TAU.sqrt());
    let phi = exp(point[point.len() - 1]);
    let term = |row: usize| {
        let products = data.columns.iter().zip(point).map(|(column, b)| column[row] * b);
        let eta = data.offset.as_ref().unwrap()[row] + products.sum::<f64>();
        let (y, mean) = (data.response[row], exp(eta));
        match family {
            Family::Gaussian => ln_normal(y - eta, phi),
            Family::Poisson => y * eta - mean - lgamma(y + 1.0),
            Family::NegativeBinomial => {
                let ways = lgamma(y + phi) - lgamma(phi) - lgamma(y + 1.0);
                ways + y * log(mean / (mean + phi)) + phi * log(phi / (mean + phi))
            }
            Family::Binomial(link) => {
                let n = data.trials.as_ref().unwrap()[row];
                let p = if link == Link::Logit {
                    mean / (1.0 + mean)
                } else {
                    0.5 * erfc(-eta / 2f64.sqrt())
                };
                let ways = lgamma(n + 1.0) - lgamma(y + 1.0) - lgamma(n - y + 1.0);
                ways + y * log(p) + (n - y) * log(1.0 - p)
            }
        }
    };
    let t = (point[2] + 1.0) / 0.5;
    let ln_student = log(6.0 * 3f64.sqrt() / (PI * (3.0 + t * t) * (3.0 + t * t)) / 0.5);
    let ln_dispersion =
        if family == Family::NegativeBinomial { -1.0 / phi - log(phi) } else { 0.0 };
    (0..data.response.len()).map(term).sum::<f64>()
        + ln_normal(point[1] - 0.5, 2.0)
        + ln_student
        + ln_dispersion
}

#[test]
fn merging_and_reducing_keep_the_density_and_its_gradient() {
    for family in FAMILIES {
        let mut random = Random::new(1);
        let mut data = random.data(family, 2500, 3);
        // Coarse columns make most rows repeat.
        data.columns.iter_mut().flatten().for_each(|value| *value = (*value * 2.0).round() / 2.0);
        data.offset = Some((0..2500).map(|row| 0.1 * f64::from(row % 2)).collect());
        if let Family::Binomial(_) = family {
            data.trials = Some((0..2500).map(|row| f64::from(1 + row % 3 / 2)).collect());
        }
        let model = Regression::new(data.clone(), family, PRIORS.to_vec());
        let guess = &model.mode_guesses()[0];
        let points = [0.0, 1.0, 10.0].map(|spread| random.near(guess, spread));
        let (values, slopes) = gradients(&model, &points);
        for (lane, point) in points.iter().enumerate() {
            let truth = plain(&data, family, point);
            assert!(
                (values[lane] - truth).abs() < 1e-9,
                "{family:?}: {} for {truth}",
                values[lane]
            );
            assert!((densities(&model, &[point])[0] - truth).abs() < 1e-6, "{family:?}");
            for (coordinate, slope) in slopes.lane(lane).enumerate() {
                let moved = |step: f64| {
                    let mut point = point.clone();
                    point[coordinate] += step;
                    plain(&data, family, &point)
                };
                let difference = (moved(1e-5) - moved(-1e-5)) / 2e-5;
                assert!((slope - difference).abs() < 1e-4, "{family:?}: {slope} for {difference}");
            }
        }
    }
}

/// The log density at one point and its rise to another, from mpmath.
struct Case {
    family: Family,
    noise: f64,
    points: [&'static [f64]; 2],
    log_density: f64,
    difference: f64,
}

const CASES: [Case; 6] = [
    Case {
        family: Family::Poisson,
        noise: 1e3,
        points: [
            &[-1688.0247552588407, 1.0051458927935576e-06, 7.656138011329081e-17],
            &[-1691.6845842020325, 1.0072987256099946e-06, -1.8897802667109013e-15],
        ],
        log_density: -468.77665589470195,
        difference: -6.919552611469327,
    },
    Case {
        family: Family::NegativeBinomial,
        noise: 1e3,
        points: [
            &[
                -1688.0330887909795,
                1.0051507948695748e-06,
                7.644055802333073e-17,
                22.247684718552904,
            ],
            &[-1652.7120317291706, 9.84373741865781e-07, -1.0274402622620673e-14, 27.7],
        ],
        log_density: -491.82791140715653,
        difference: -26.07069732849972,
    },
    Case {
        family: Family::NegativeBinomial,
        noise: 1e7,
        points: [
            &[-102450.2487219228, 6.027702138819776e-05, 6.984242160671444e-13, 2.3054605869882225],
            &[
                213224.69509984826,
                -0.00012541376469196242,
                -9.384782646656959e-11,
                2.8119231346404385,
            ],
        ],
        log_density: -839.6733152865319,
        difference: -28.627545043768034,
    },
    Case {
        family: Family::Binomial(Link::Logit),
        noise: 1e3,
        points: [
            &[-2564.440215294132, 1.5080865076679936e-06, 1.1455813882469396e-16],
            &[-2568.9231964000014, 1.5107235458987127e-06, -2.2940022847440235e-15],
        ],
        log_density: -469.43449915206503,
        difference: -6.91991817683265,
    },
    Case {
        family: Family::Binomial(Link::Probit),
        noise: 1e3,
        points: [
            &[-1567.403815170407, 9.217488733881692e-07, 6.996837844717146e-17],
            &[-1570.1438532441996, 9.233606546970543e-07, -1.402153279219877e-15],
        ],
        log_density: -469.4332597540741,
        difference: -6.920087262544174,
    },
    Case {
        family: Family::Gaussian,
        noise: 10.0,
        points: [
            &[-1699095811265.7505, 1000.0563595479491, 7.618342338332497e-10, 5.690954813108259],
            &[-1698795974443.8872, 999.8799852811924, -8.710686420348316e-08, 5.943471164808974],
        ],
        log_density: -284.39573385251725,
        difference: -12.794328808988594,
    },
];

fn billions(family: Family, noise: f64) -> Regression {
    let column = |entry: &dyn Fn(u32) -> f64| (0..40).map(entry).collect();
    let seconds = |row| f64::from(row * 379 % 1000);
    let columns = vec![
        column(&|_| 1.0),
        column(&|row| 1.7e9 + seconds(row)),
        column(&|row| 1e9 * f64::from(row * 13 % 7)),
    ];
    let response =
        column(&|row| 1e9 + 1e3 * seconds(row) + noise * (f64::from(row * 7919 % 101) - 50.0));
    let trials = matches!(family, Family::Binomial(_)).then(|| vec![3e9; 40]);
    with_prior(Data { trials, ..data(columns, response) }, family, Prior::Flat)
}

#[test]
fn billions_in_the_counts_and_the_columns_cost_no_accuracy() {
    for Case { family, noise, points, log_density, difference } in CASES {
        let values = densities(&billions(family, noise), &points);
        assert!((values[1] - values[0] - difference).abs() < 1e-6, "{family:?}: {values:?}");
        // The constant holds the logarithms of 40 factorials of 1e9, each rounded by 4e-6.
        assert!((values[0] - log_density).abs() < 1e-3, "{family:?}: {values:?}");
    }
}

#[test]
fn a_hopeless_fit_leaves_out_its_constant_and_keeps_its_differences() {
    let model = with_prior(data(vec![vec![1.0; 2]], vec![0.0, 2e15]), Family::Poisson, Prior::Flat);
    let (mode, step) = (log(1e15), libm::exp2(-25.0));
    let values = densities(&model, &[[mode - step], [mode], [mode + step]]);
    let bend = 2.0 * values[1] - values[0] - values[2];
    assert!((bend - 2e15 * step * step).abs() < 1e-6, "{values:?}");
}

#[test]
fn the_dispersion_is_stored_and_assigned_on_its_own_scale() {
    for (family, name) in [(Family::Gaussian, "sigma"), (Family::NegativeBinomial, "phi")] {
        let model = with_prior(Random::new(1).data(family, 30, 1), family, Prior::Flat);
        assert!(model.columns().iter().map(|column| &column.name).eq(["b0", name]));
        let mut point = [0.0; 2];
        model.assign(&mut point, &[(0, -3.0)]).unwrap();
        model.assign(&mut point, &[(1, 2.0)]).unwrap();
        assert_eq!(point, [-3.0, log(2.0)]);
        assert!(model.assign(&mut point, &[(1, 0.0)]).is_err());
        let mut stored = Lanes::zeros(2, 1);
        model
            .record(&Lanes::from_points(&[point]), DrawSeeds { keys: &[0], step: 0 }, &mut stored)
            .unwrap();
        assert!(stored.lane(0).eq([-3.0, 2.0]));
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    for family in FAMILIES {
        let run = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                let mut random = Random::new(1);
                let model = with_prior(random.data(family, 12_000, 12), family, Prior::Flat);
                let guess = model.mode_guesses().remove(0);
                let points: Vec<_> = (0..32).map(|_| random.near(&guess, 1.5)).collect();
                (densities(&model, &points), gradients(&model, &points), guess.basis)
            })
        };
        assert!(run(1) == run(7), "{family:?}");
    }
}

#[test]
fn the_levels_of_crossed_factors_cost_little_and_change_nothing() {
    let (rows, levels) = (6000, [60, 7]);
    for family in FAMILIES {
        let mut random = Random::new(2);
        let mut data = random.data(family, rows, 3);
        data.columns.iter_mut().flatten().for_each(|value| *value = value.round());
        data.offset = Some(vec![0.1; rows]);
        data.trials = matches!(family, Family::Binomial(_)).then(|| vec![1.0; rows]);
        for count in levels {
            let codes = random.normals(rows).into_iter().map(|z| (1e6 * z.abs()) as usize % count);
            let codes: Vec<_> = codes.collect();
            let column = |level| codes.iter().map(|&code| f64::from(code == level)).collect();
            data.columns.extend((1..count).map(column));
        }
        let columns = data.columns.len();
        data.names.resize(columns, String::new());
        let mut priors = PRIORS.to_vec();
        priors.resize(columns, Prior::Flat);
        let model = Regression::new(data.clone(), family, priors);
        if family == Family::Poisson {
            assert!(model.operations() < (rows * columns * 2 / 3) as u64);
        }
        // The basis whitens the curvature: along each vector, the slope falls from 0 to about -1.
        let guess = &model.mode_guesses()[0];
        for direction in [0, 2, 10, columns - 1].map(|at| guess.basis.column(at)) {
            let along = |length: f64| {
                Vec::from_iter(guess.point.iter().zip(&direction).map(|(at, x)| at + length * x))
            };
            let (values, slopes) = gradients(&model, &[0.0, 0.1].map(along));
            assert!((values[1] - plain(&data, family, &along(0.1))).abs() < 1e-8, "{family:?}");
            let [start, end] = [0, 1]
                .map(|lane| slopes.lane(lane).zip(&direction).map(|(g, x)| g * x).sum::<f64>());
            let bend = (start - end) / 0.1;
            assert!(start.abs() < 0.02 && (bend - 1.0).abs() < 0.1, "{family:?}: {start}, {bend}");
        }
    }
}
