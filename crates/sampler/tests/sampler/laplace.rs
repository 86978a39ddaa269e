//! Newton's method, without a gradient and from poor starts.

use manychain_sampler::laplace::approximate;
use manychain_sampler::{Density, Plan, SamplerError};

#[test]
fn it_finds_the_mode_and_curvature_on_scales_a_million_apart() {
    // u = x0 / 1000 and v = 1000 x1 - u are independent, with modes log 3 and 5.
    let target = Density::new(2, |x| {
        let (u, v) = (x[0] / 1e3, 1e3 * x[1] - x[0] / 1e3);
        3.0 * u - libm::exp(u) - (v - 5.0) * (v - 5.0) / 2.0
    });
    let fit = approximate(&target, &Plan::default()).unwrap();
    let (mode, variance) = (libm::log(3.0), 1.0f64 / 3.0);
    let exact =
        [1e3 * mode, (mode + 5.0) / 1e3, 1e3 * variance.sqrt(), (1.0 + variance).sqrt() / 1e3];
    for (found, exact) in
        [fit.centre[0], fit.centre[1], fit.sd(0), fit.sd(1)].into_iter().zip(exact)
    {
        assert!((found / exact - 1.0).abs() < 2e-3, "{found}, not {exact}");
    }
}

#[test]
fn it_climbs_where_the_density_is_not_concave() {
    let cauchy = Density::new(1, |x| -libm::log1p((x[0] - 40.0) * (x[0] - 40.0)));
    let fit = approximate(&cauchy, &Plan::default()).unwrap();
    assert!(
        (fit.centre[0] - 40.0).abs() < 1e-3 && (fit.sd(0) - 0.5f64.sqrt()).abs() < 1e-3,
        "{fit:?}"
    );
}

#[test]
fn it_says_when_there_is_no_mode() {
    let densities: [fn(&[f64]) -> f64; 3] =
        [|x| -libm::log1p(libm::exp(-x[0])) - x[1] * x[1], |x| -x[0] * x[0], |x| x[0] + x[1]];
    for density in densities {
        let result = approximate(&Density::new(2, density), &Plan::default());
        assert!(matches!(result, Err(SamplerError::NoMode(_))), "{result:?}");
    }
}
