//! The vector maths against double-double arithmetic and recorded values, at every level.

use std::f64::consts::FRAC_PI_4;

use manychain_kernel::special::{ln_normal_tails, stirling_error};
use manychain_kernel::{
    Purpose, StreamState, Streams, dispatch, load, math, store, supported_levels, vector_starts,
};

const SAMPLES: usize = 16_384;
const INFINITY: f64 = f64::INFINITY;

/// Applies a function at every level, and checks that those with a fused multiply-add agree.
macro_rules! at_each_level {
    ($inputs:expr, |$simd:ident, $x:ident| $body:expr) => {{
        let mut inputs: Vec<f64> = $inputs.to_vec();
        let count = inputs.len();
        inputs.resize(count.next_multiple_of(8), 1.0);
        let mut results: Vec<(&str, Vec<f64>)> = Vec::new();
        for (name, level) in supported_levels() {
            let mut outputs = inputs.clone();
            dispatch!(level, $simd => for at in vector_starts($simd, inputs.len()) {
                let $x = load($simd, &inputs, at);
                store($simd, $body, &mut outputs, at);
            });
            outputs.truncate(count);
            if let Some((_, fused)) = results.iter().find(|(name, _)| !name.starts_with("sse")) {
                assert!(fused.iter().zip(&outputs).all(|(&a, &b)| same(a, b)), "{name} differs");
            }
            results.push((name, outputs));
        }
        results
    }};
}

type Results = Vec<(&'static str, Vec<f64>)>;

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// A number as an unevaluated sum, good to about 100 bits.
#[derive(Clone, Copy)]
struct Wide(f64, f64);

impl Wide {
    fn of(value: f64) -> Self {
        Self(value, 0.0)
    }

    fn sum(a: f64, b: f64) -> Self {
        let (sum, taken) = (a + b, (a + b) - a);
        Self(sum, (a - (sum - taken)) + (b - taken))
    }

    fn plus(self, other: Self) -> Self {
        let Self(high, low) = Self::sum(self.0, other.0);
        Self::sum(high, low + self.1 + other.1)
    }

    fn times(self, other: Self) -> Self {
        let high = self.0 * other.0;
        Self::sum(high, self.0.mul_add(other.0, -high) + self.0 * other.1 + self.1 * other.0)
    }

    fn over(self, divisor: f64) -> Self {
        let high = self.0 / divisor;
        Self::sum(high, (high.mul_add(-divisor, self.0) + self.1) / divisor)
    }

    fn scaled(self, exponent: i32) -> Self {
        Self(libm::scalbn(self.0, exponent), libm::scalbn(self.1, exponent))
    }

    /// The sum of sign(k) x^k / k! from k = 1, for |x| < 1.
    fn series(self, sign: impl Fn(u8) -> f64) -> Self {
        let (mut term, mut sum) = (Self::of(1.0), Self::of(0.0));
        for k in 1..24 {
            term = term.times(self).over(k.into());
            sum = sum.plus(term.times(Self::of(sign(k))));
        }
        sum
    }

    /// How far off `value` is, in units of the last place.
    fn ulps(self, value: f64) -> f64 {
        ((value - self.0) - self.1).abs() / (self.0.abs().next_up() - self.0.abs())
    }
}

/// The m and n for which e^x = 2^n (1 + m).
fn exp_parts(x: f64) -> (Wide, i32) {
    let n = (x * std::f64::consts::LOG2_E).round();
    let ln_2 = Wide(std::f64::consts::LN_2, 2.3190468138462996e-17);
    (Wide::of(x).plus(ln_2.times(Wide::of(-n))).series(|_| 1.0), n as i32)
}

fn exp(x: f64) -> Wide {
    let (excess, n) = exp_parts(x);
    excess.plus(Wide::of(1.0)).scaled(n)
}

fn exp_m1(x: f64) -> Wide {
    if x.abs() < 0.3 { exp_parts(x).0 } else { exp(x).plus(Wide::of(-1.0)) }
}

/// One step of Newton's method from a good `estimate` of ln(x).
fn ln(x: Wide, estimate: f64) -> Wide {
    let (excess, n) = exp_parts(-estimate);
    let x = x.scaled(n);
    Wide::of(estimate).plus(x.plus(Wide::of(-1.0)).plus(x.times(excess)))
}

/// Uniform variates on each of the ranges.
fn spread(ranges: &[(f64, f64)]) -> Vec<f64> {
    let mut values = vec![0.0; SAMPLES * ranges.len()];
    Streams::new(&StreamState::seeded(1, Purpose::Chains, 0..8)).uniform(&mut values);
    for (values, (low, high)) in values.chunks_mut(SAMPLES).zip(ranges) {
        values.iter_mut().for_each(|value| *value = low + (high - low) * *value);
    }
    values
}

/// Positive numbers whose logarithms are uniform on the range.
fn magnitudes(low: f64, high: f64) -> Vec<f64> {
    // The factor keeps the logarithms from lying close to representable numbers.
    spread(&[(low, high)]).into_iter().map(|x| 0.9 * libm::exp(x)).collect()
}

fn assert_ulps(inputs: &[f64], results: Results, truth: impl Fn(f64) -> Wide, bound: f64) {
    let truths: Vec<_> = inputs.iter().map(|&x| truth(x)).collect();
    for (level, outputs) in results {
        let errors = truths.iter().zip(outputs).map(|(truth, value)| truth.ulps(value).abs());
        let (error, x) = errors.zip(inputs).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        assert!(error <= bound, "{error} ulps at {x:e} on {level}");
    }
}

fn assert_same(inputs: &[f64], results: Results, truth: impl Fn(f64) -> f64) {
    for (level, outputs) in results {
        for (&x, value) in inputs.iter().zip(outputs) {
            assert!(same(value, truth(x)), "{value:e} at {x:e} on {level}, not {:e}", truth(x));
        }
    }
}

#[test]
fn exp_is_accurate_down_to_the_subnormals() {
    let xs = spread(&[(-1.0, 1.0), (-708.0, 709.78), (-745.2, -708.0)]);
    assert_ulps(&xs, at_each_level!(xs, |simd, x| math::exp(simd, x)), exp, 1.5);
    let xs = spread(&[(-708.0, 708.0)]);
    let difference = at_each_level!(xs, |simd, x| math::exp(simd, x) - math::exp_in_range(simd, x));
    assert_same(&xs, difference, |_| 0.0);
}

#[test]
fn exp_m1_is_accurate() {
    let xs = [spread(&[(-1.1, 1.1), (-50.0, 709.78)]), magnitudes(-700.0, 0.0)].concat();
    assert_ulps(&xs, at_each_level!(xs, |simd, x| math::exp_m1(simd, x)), exp_m1, 2.5);
}

#[test]
fn ln_is_accurate_down_to_the_subnormals() {
    let xs = [spread(&[(0.5, 2.1), (0.999, 1.001)]), magnitudes(-744.0, 709.0)].concat();
    let truth = |x| ln(Wide::of(x), libm::log(x));
    assert_ulps(&xs, at_each_level!(xs, |simd, x| math::ln(simd, x)), truth, 1.0);
    let xs = magnitudes(-708.0, 709.0);
    let difference = at_each_level!(xs, |simd, x| math::ln(simd, x) - math::ln_in_range(simd, x));
    assert_same(&xs, difference, |_| 0.0);
}

#[test]
fn ln_1p_is_accurate() {
    let xs = [spread(&[(-1.0, 1.5), (-1e-15, 1e-15)]), magnitudes(-50.0, 700.0)].concat();
    let truth = |x| ln(Wide::sum(1.0, x), libm::log1p(x));
    assert_ulps(&xs, at_each_level!(xs, |simd, x| math::ln_1p(simd, x)), truth, 2.0);
    assert_ulps(&xs, at_each_level!(xs, |simd, x| math::ln_1p_in_range(simd, x)), truth, 2.0);
}

#[test]
fn sine_and_cosine_are_accurate() {
    let xs = spread(&[(-FRAC_PI_4, FRAC_PI_4)]);
    let sin = |x| Wide::of(x).series(|k| [0.0, 1.0, 0.0, -1.0][usize::from(k % 4)]);
    let cos =
        |x| Wide::of(x).series(|k| [1.0, 0.0, -1.0, 0.0][usize::from(k % 4)]).plus(Wide::of(1.0));
    assert_ulps(&xs, at_each_level!(xs, |simd, x| math::sin_cos_in_range(simd, x).0), sin, 1.0);
    assert_ulps(&xs, at_each_level!(xs, |simd, x| math::sin_cos_in_range(simd, x).1), cos, 1.5);
}

#[test]
fn special_arguments_give_the_standard_results() {
    let xs = [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 746.0, 1e300, f64::MAX, INFINITY, f64::NAN];
    let xs = [xs, xs.map(|x| -x)].concat();
    assert_same(&xs, at_each_level!(xs, |simd, x| math::exp(simd, x)), libm::exp);
    assert_same(&xs, at_each_level!(xs, |simd, x| math::exp_m1(simd, x)), libm::expm1);
    let xs = [&xs[..], &[1.0, -1.0]].concat();
    assert_same(&xs, at_each_level!(xs, |simd, x| math::ln(simd, x)), libm::log);
    assert_same(&xs, at_each_level!(xs, |simd, x| math::ln_1p(simd, x)), libm::log1p);
}

/// x, ln Phi(-x), ln Phi(x) and phi(x) / Phi(-x), from mpmath.
const NORMAL_TAILS: [[f64; 4]; 12] = [
    [0.0, -std::f64::consts::LN_2, -std::f64::consts::LN_2, 0.7978845608028654],
    [1e-09, -0.6931471813578298, -0.6931471797620608, 0.7978845614394852],
    [0.3, -0.9621028181688507, -0.4814101615884812, 0.9981659688584833],
    [1.0, -1.8410216450092636, -0.17275377902344988, 1.525135276160981],
    [2.5, -5.08164827727869, -0.006229025485860002, 2.822744797663907],
    [5.0, -15.064998393988725, -2.866516129637636e-07, 5.186503967125842],
    [8.25, -37.074589931901535, -7.919726314642478e-17, 8.36788696058359],
    [20.0, -203.91715537109727, -2.7536241186062337e-89, 20.04975306852785],
    [37.0, -689.0305855768906, -5.725571222524577e-300, 37.02698768612699],
    [1000.0, -500007.82669481216, 0.0, 1000.000999998],
    [1e9, -5e+17, 0.0, 1e9],
    [1e+150, -4.9999999999999995e+299, 0.0, 1e+150],
];

/// z, the error of Stirling's formula and its derivative, from mpmath.
const STIRLING: [[f64; 3]; 10] = [
    [1e-300, 344.4688254159022, -4.9999999999999995e+299],
    [1e-08, 8.29140202720616, -49999982.1565349],
    [0.2, 0.32229391549588166, -1.1796019841580878],
    [1.0, 0.08106146679532726, -0.07721566490153287],
    [3.7, 0.022468770580143144, -0.006044145153532239],
    [9.999, 0.008331396020466343, -0.0008326702879270648],
    [10.0, 0.00833056343336287, -0.0008325039273245763],
    [55.5, 0.0015014852543109504, -2.7053202935905178e-05],
    [1e6, 8.333333333333056e-08, -8.3333333333325e-14],
    [1e15, 8.333333333333333e-17, -8.333333333333333e-32],
];

fn recorded<const N: usize>(table: &[[f64; N]], x: f64, column: usize) -> f64 {
    table.iter().find(|row| row[0] == x.abs()).unwrap()[column]
}

#[test]
fn normal_tails_match_recorded_values() {
    let xs: Vec<_> = NORMAL_TAILS.iter().flat_map(|row| [row[0], -row[0]]).collect();
    let ln_cdf = |x: f64| Wide::of(recorded(&NORMAL_TAILS, x, if x < 0.0 { 1 } else { 2 }));
    assert_ulps(&xs, at_each_level!(xs, |simd, x| ln_normal_tails(simd, x)[0].value), ln_cdf, 8.0);
    assert_ulps(&xs, at_each_level!(xs, |simd, x| ln_normal_tails(simd, -x)[1].value), ln_cdf, 8.0);
    let xs = NORMAL_TAILS.map(|row| row[0]);
    let hazard = |x| Wide::of(recorded(&NORMAL_TAILS, x, 3));
    assert_ulps(&xs, at_each_level!(xs, |simd, x| ln_normal_tails(simd, -x)[0].slope), hazard, 8.0);
    assert_ulps(&xs, at_each_level!(xs, |simd, x| -ln_normal_tails(simd, x)[1].slope), hazard, 8.0);
    let xs = [-INFINITY, INFINITY, f64::NAN];
    let limits = at_each_level!(xs, |simd, x| ln_normal_tails(simd, x)[0].value);
    assert_same(&xs, limits, |x| if x > 0.0 { 0.0 } else { x });
}

#[test]
fn normal_tails_match_erfc_between_the_recorded_values() {
    let xs = spread(&[(-3.0, 3.0), (-37.0, 37.0)]);
    for (level, outputs) in at_each_level!(xs, |simd, x| ln_normal_tails(simd, x)[0].value) {
        for (&x, value) in xs.iter().zip(outputs) {
            let tail = 0.5 * libm::erfc(x.abs() / 2f64.sqrt());
            // Rounding erfc's argument costs the reference up to 2 x^2 ulps of its own.
            let (truth, bound) = if x < 0.0 {
                (libm::log(tail), 8.0)
            } else {
                (libm::log1p(-tail), 8.0 + 3.0 * x * x)
            };
            assert!(Wide::of(truth).ulps(value) <= bound, "{value} at {x} on {level}");
        }
    }
}

#[test]
fn stirlings_error_matches_recorded_values() {
    let zs = STIRLING.map(|row| row[0]);
    let values = at_each_level!(zs, |simd, z| stirling_error(simd, z).value);
    let slopes = at_each_level!(zs, |simd, z| stirling_error(simd, z).slope);
    for (column, results) in [(1, values), (2, slopes)] {
        for (level, outputs) in results {
            for (row, value) in STIRLING.iter().zip(outputs) {
                let error = (value - row[column]).abs() / row[column].abs().max(1.0);
                assert!(error < 2e-14, "{error:e} at {} on {level}", row[0]);
            }
        }
    }
}
