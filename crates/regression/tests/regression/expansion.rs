//! The series that Poisson and binomial densities take near the mode.

use manychain_regression::{Family, Prior};
use manychain_sampler::Target;

use crate::{LOGIT, PROBIT, Random, densities, gradients, normal, with_prior};

#[test]
fn it_stays_within_its_bound_on_many_designs() {
    let mut expanded = 0;
    for (seed, binomial) in
        (0..96).map(|seed| (seed, LOGIT)).chain((1..96).step_by(2).map(|seed| (seed, PROBIT)))
    {
        let mut random = Random::new(seed as u64);
        let family = [Family::Poisson, binomial][seed % 2];
        let (rows, columns) = ([150, 700, 4000][seed / 2 % 3], [1, 2, 5, 14][seed / 6 % 4]);
        let mut data = random.data(family, rows, columns);
        // Offsets keep the rows distinct even under an intercept alone.
        data.offset = Some(random.normals(rows).iter().map(|z| 0.3 * z).collect());
        let mut prior = Prior::Flat;
        match seed / 24 {
            1 => data.columns[columns - 1].iter_mut().for_each(|x| *x = libm::exp(*x)),
            2 if family == binomial => {
                data.trials = Some(vec![1e4; rows]);
                data.response.iter_mut().for_each(|y| *y = 20.0 + 300.0 * *y);
            }
            2 => data.response.iter_mut().for_each(|y| *y *= 1e4),
            3 => {
                data.columns[columns - 1] = data.columns[0].clone();
                prior = normal(0.3);
            }
            _ => {}
        }
        let model = with_prior(data, family, prior);
        let guess = &model.mode_guesses()[0];
        let points: Vec<_> = (0..256).map(|at| random.near(guess, f64::from(at) / 64.0)).collect();
        let (exact, _) = gradients(&model, &points);
        for (value, exact) in densities(&model, &points).into_iter().zip(exact) {
            assert!((value - exact).abs() < 1e-6, "seed {seed}: {value} for {exact}");
            expanded += usize::from(value != exact);
        }
    }
    assert!(expanded > 144 * 256 / 4, "only {expanded} points tested the expansion");
}

#[test]
fn tall_data_cost_less_than_an_operation_a_row_and_stay_within_the_bound() {
    let (rows, mut largest_error) = (40_000, 0.0_f64);
    for seed in 0..45 {
        let mut random = Random::new(seed as u64);
        let (family, columns) =
            ([Family::Poisson, LOGIT, PROBIT][seed % 3], [2, 4, 6][seed / 3 % 3]);
        let mut data = random.data(family, rows, columns);
        let last = &mut data.columns[columns - 1];
        match seed / 9 {
            1 => last.iter_mut().for_each(|x| *x = 1.7e9 + 1e4 * *x),
            2 => last.iter_mut().for_each(|x| *x = f64::from(*x > 2.0)),
            3 => data.columns[0] = random.normals(rows),
            4 => data.columns[0].fill(-3.0),
            _ => {}
        }
        let prior = if seed / 9 == 4 { normal(0.01) } else { Prior::Flat };
        let model = with_prior(data, family, prior);
        assert!(model.operations() < rows as u64, "seed {seed}: {}", model.operations());
        let guess = &model.mode_guesses()[0];
        let spread = |at| 0.5 * libm::exp(f64::from(at) / 48.0);
        let points: Vec<_> = (0..192).map(|at| random.near(guess, spread(at))).collect();
        let (exact, _) = gradients(&model, &points);
        for (value, exact) in densities(&model, &points).into_iter().zip(exact) {
            assert!((value - exact).abs() < 1e-6, "seed {seed}: {value} for {exact}");
            largest_error = largest_error.max((value - exact).abs());
        }
    }
    assert!(largest_error > 1e-7, "no point came near the guard's limit: {largest_error}");
}

#[test]
fn a_few_rows_of_great_leverage_do_not_spoil_it() {
    for family in [Family::Poisson, LOGIT, PROBIT] {
        for (rows, columns, operations_per_row) in [(40_000, 4, 1), (20_000, 24, 22)] {
            let mut random = Random::new(3);
            let mut data = random.data(family, rows, columns);
            // A level with four rows, two of which are events.
            data.columns[columns - 1] = (0..rows).map(|row| f64::from(row < 4)).collect();
            data.response[..4].copy_from_slice(&[0.0, 1.0, 1.0, 0.0]);
            let model = with_prior(data, family, normal(5.0));
            assert!(model.operations() < (rows * operations_per_row) as u64, "{family:?}");
            let guess = &model.mode_guesses()[0];
            let points: Vec<_> = (0..64).map(|_| random.near(guess, 1.1)).collect();
            let (values, (exact, _)) = (densities(&model, &points), gradients(&model, &points));
            let errors = values.iter().zip(exact).map(|(value, exact)| (value - exact).abs());
            assert!(errors.clone().all(|error| error < 1e-6), "{family:?}, {columns} columns");
            assert!(errors.filter(|&error| error > 0.0).count() > 32, "{family:?}, {columns}");
            assert_eq!(densities(&model, &points[5..14]), values[5..14]);
        }
    }
}

#[test]
fn it_serves_a_random_walk_and_a_lane_does_not_depend_on_its_block() {
    for (family, rows, columns) in
        [(Family::Poisson, 1000, 8), (LOGIT, 10_000, 25), (PROBIT, 10_000, 25)]
    {
        let mut random = Random::new(1);
        let model = with_prior(random.data(family, rows, columns), family, normal(2.5));
        let guess = &model.mode_guesses()[0];
        let spread = (1.0 + 2.38 * 2.38 / columns as f64).sqrt();
        let mut points: Vec<_> = (0..200).map(|_| random.near(guess, spread)).collect();
        (points[3], points[40]) = (random.near(guess, 50.0), random.near(guess, 1e300));
        points[5][1] = f64::NAN;
        let (values, (exact, _)) = (densities(&model, &points), gradients(&model, &points));
        let fallbacks = values.iter().zip(&exact).filter(|(value, exact)| value == exact).count();
        assert!(fallbacks < 10, "{fallbacks} of 200 points were too far for {family:?}");
        assert!(values[3] == exact[3] && values[5].is_nan() && !values[40].is_finite());
        for lanes in [3..4, 6..7, 6..22, 8..32, 41..97] {
            assert_eq!(densities(&model, &points[lanes.clone()]), values[lanes]);
        }
    }
}
