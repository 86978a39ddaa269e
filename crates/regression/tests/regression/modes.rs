//! The guesses at modes, and the cautions about priors.

use manychain_regression::{Data, Family, Prior, Regression};
use manychain_sampler::Target;
use manychain_sampler::laplace::find_mode;
use nalgebra::DMatrix;

use crate::{FAMILIES, LOGIT, Random, cauchy, data, densities, normal, with_prior};

/// The modes that Newton's method reaches from the guesses. Like the sampler, it skips a guess that
/// reaches none: in an exactly symmetric model, one lies on a saddle.
fn modes(model: &Regression) -> Vec<Vec<f64>> {
    model
        .mode_guesses()
        .iter()
        .filter_map(|guess| Some(find_mode(model, guess, 200).ok()?.fit.centre))
        .collect()
}

fn cautions(model: &Regression) -> Vec<String> {
    model.cautions(&find_mode(model, &model.mode_guesses()[0], 200).unwrap().fit)
}

fn assert_one_guess_at_the_mode(model: &Regression, case: &str) {
    let guesses = model.mode_guesses();
    assert_eq!(guesses.len(), 1, "{case}");
    let values = densities(model, &[&guesses[0].point, &modes(model)[0]]);
    assert!(values[1] - values[0] < 0.01, "{case}: {values:?}");
}

/// Ten values of the given mean and a standard deviation of 0.1.
fn tight_sample(mean: f64) -> Data {
    data(vec![vec![1.0; 10]], [mean - 0.1, mean + 0.1].repeat(5))
}

#[test]
fn an_ordinary_model_has_one_guess_and_no_caution() {
    for family in FAMILIES {
        for prior in [Prior::Flat, normal(2.5), cauchy(2.5), normal(1e6)] {
            for (rows, columns) in [(40, 2), (500, 20)] {
                let model = with_prior(Random::new(1).data(family, rows, columns), family, prior);
                let case = format!("{family:?} with {prior:?} on {rows} rows");
                assert_one_guess_at_the_mode(&model, &case);
                assert_eq!(cautions(&model), [""; 0], "{case}");
            }
        }
    }
}

#[test]
fn degenerate_designs_have_a_guess_at_the_mode() {
    for family in FAMILIES {
        let mut deficient = Random::new(1).data(family, 50, 4);
        (deficient.columns[2], deficient.columns[3]) =
            (deficient.columns[1].clone(), vec![0.0; 50]);
        let model = with_prior(deficient, family, normal(1.0));
        assert_one_guess_at_the_mode(&model, &format!("deficient {family:?}"));
        assert_eq!(cautions(&model), [""; 0]);
        if family != Family::Gaussian {
            let wide = with_prior(Random::new(1).data(family, 10, 30), family, normal(1.0));
            assert_one_guess_at_the_mode(&wide, &format!("wide {family:?}"));
        }
        if family.dispersion().is_some() {
            let empty = with_prior(Random::new(1).data(family, 50, 0), family, Prior::Flat);
            assert_one_guess_at_the_mode(&empty, &format!("empty {family:?}"));
        }
    }
}

#[test]
fn a_row_of_great_leverage_does_not_derail_the_climb() {
    for outlier in [1e4, -1e6] {
        let mut data = Random::new(1).data(Family::Poisson, 200, 2);
        (data.columns[1][0], data.response[0]) = (outlier, 0.0);
        assert_one_guess_at_the_mode(&with_prior(data, Family::Poisson, Prior::Flat), "leverage");
    }
}

#[test]
fn the_gaussian_basis_is_exact() {
    let data = Random::new(1).data(Family::Gaussian, 5000, 4);
    let design = DMatrix::from_fn(5000, 4, |row, column| data.columns[column][row]);
    let guess = with_prior(data, Family::Gaussian, Prior::Flat).mode_guesses().remove(0);
    let whitened = design * guess.basis.view((0, 0), (4, 4)) / libm::exp(guess.point[4]);
    assert!((whitened.tr_mul(&whitened) - DMatrix::identity(4, 4)).amax() < 1e-12);
    // The difference that gives the last entry is one-sided, over 1e-4.
    assert!((guess.basis[(4, 4)] * 100.0 - 1.0).abs() < 1e-4);
}

#[test]
fn a_dispersion_can_give_way_to_a_normal_prior() {
    // The profile's stationary points solve b (0.01 + (10 - b)^2) = 10 (10 - b).
    let found = modes(&with_prior(tight_sample(10.0), Family::Gaussian, normal(1.0)));
    assert_eq!(found.len(), 2);
    assert!((found[0][0] - 1.127).abs() < 0.01 && (found[1][0] - 9.99).abs() < 0.01, "{found:?}");

    let counts = data(vec![vec![1.0; 10]], [8500.0, 11500.0].repeat(5));
    let guesses = with_prior(counts, Family::NegativeBinomial, normal(0.6)).mode_guesses();
    assert!(guesses.len() == 2 && guesses[0].point[1] < -1.0 && guesses[1].point[1] > 2.0);
}

#[test]
fn heavy_tails_give_each_combination_of_held_and_free_coefficients() {
    let columns = (0..3).map(|at| (0..3).map(|row| f64::from(row == at)).collect()).collect();
    let data = Data { trials: Some(vec![40.0; 3]), ..data(columns, vec![32.0; 3]) };
    let found = modes(&with_prior(data, LOGIT, cauchy(1e-3)));
    let mut patterns: Vec<Vec<_>> =
        found.iter().map(|mode| mode.iter().map(|&b| b > 0.5).collect()).collect();
    patterns.sort();
    patterns.dedup();
    assert_eq!(patterns.len(), 8, "{found:?}");
}

#[test]
fn heavy_tails_let_either_of_two_equal_columns_carry_the_effect() {
    let mut random = Random::new(1);
    let x = random.normals(200);
    let response = x.iter().zip(random.normals(200)).map(|(x, noise)| 10.0 * x + noise).collect();
    let found =
        modes(&with_prior(data(vec![x.clone(), x], response), Family::Gaussian, cauchy(0.1)));
    for carrier in 0..2 {
        assert!(found.iter().any(|mode| mode[carrier] > 9.0), "{found:?}");
    }
}

#[test]
fn a_prior_in_conflict_is_named() {
    let data = Random::new(1).data(LOGIT, 2000, 3);
    let priors = vec![Prior::Flat, Prior::Normal { location: -1.0, scale: 0.1 }, normal(1.0)];
    let messages = cautions(&Regression::new(data, LOGIT, priors));
    assert!(messages.len() == 1 && messages[0].contains("`b1`") && messages[0].contains("widen"));
}

#[test]
fn a_conflict_that_sigma_absorbs_is_named() {
    let messages = cautions(&with_prior(tight_sample(1e5), Family::Gaussian, normal(2.5)));
    assert!(messages.len() == 1 && messages[0].contains("near 100000"), "{messages:?}");
    // A Cauchy prior gives way instead.
    assert_eq!(cautions(&with_prior(tight_sample(1e5), Family::Gaussian, cauchy(2.5))), [""; 0]);

    // With two intercepts, the data say nothing of either alone.
    let twice = data(vec![vec![1.0; 10]; 2], tight_sample(1e5).response);
    let messages = cautions(&with_prior(twice, Family::Gaussian, normal(2.5)));
    assert!(messages.len() == 1 && messages[0].contains("`b"), "{messages:?}");
}
