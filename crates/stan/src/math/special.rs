//! The rarer scalar functions, with their derivatives. They run lane by lane, on `libm` alone, so
//! that they round alike everywhere. Formula numbers are those of the DLMF, dlmf.nist.gov.

use std::f64::consts::{E, FRAC_2_SQRT_PI, SQRT_2, TAU};

use libm::{cos, cosh, exp, log, sinh};
use manychain_tape::{Custom, Unary};

use super::dual::Dual;

/// A function of one argument `x`, with its derivative.
macro_rules! plain {
    ($value:path, |$x:ident| $slope:expr) => {
        &Custom {
            arity: 1,
            value: |x| $value(x[0]),
            partials: |x, out| {
                let $x = x[0];
                out[0] = $slope
            },
        }
    };
}

/// A function of a whole number and a real, with its derivative in the latter.
macro_rules! of_order {
    (|$order:ident, $x:ident| $value:expr, $slope:expr) => {
        &Custom {
            arity: 2,
            value: |x| {
                let ($order, $x) = (x[0], x[1]);
                $value
            },
            partials: |x, out| {
                let ($order, $x) = (x[0], x[1]);
                (out[0], out[1]) = (0.0, $slope)
            },
        }
    };
}

/// A function written on [`Dual`]s.
macro_rules! dual {
    ($arity:literal, |$($argument:ident @ $index:literal),+| $body:expr) => {
        &Custom {
            arity: $arity,
            value: |x| {
                $(let $argument = Dual::<0>::argument(x, $index);)+
                $body.value
            },
            partials: |x, out| {
                $(let $argument = Dual::<$arity>::argument(x, $index);)+
                out[..$arity].copy_from_slice(&$body.slopes)
            },
        }
    };
}

pub(crate) static FMOD: Custom = Custom {
    arity: 2,
    value: |x| libm::fmod(x[0], x[1]),
    partials: |x, out| (out[0], out[1]) = (1.0, -(x[0] / x[1]).trunc()),
};

pub(crate) static ASINH: &Custom = plain!(libm::asinh, |x| 1.0 / libm::hypot(x, 1.0));

static FUNCTIONS: &[(&str, &Custom)] = &[
    ("cbrt", plain!(libm::cbrt, |x| 1.0 / (3.0 * libm::cbrt(x) * libm::cbrt(x)))),
    ("tan", plain!(libm::tan, |x| 1.0 / (cos(x) * cos(x)))),
    ("asin", plain!(libm::asin, |x| 1.0 / (1.0 - x * x).sqrt())),
    ("acos", plain!(libm::acos, |x| -1.0 / (1.0 - x * x).sqrt())),
    ("atan", plain!(libm::atan, |x| 1.0 / (1.0 + x * x))),
    ("sinh", plain!(sinh, |x| cosh(x))),
    ("cosh", plain!(cosh, |x| sinh(x))),
    ("asinh", ASINH),
    ("acosh", plain!(acosh, |x| 1.0 / (x * x - 1.0).sqrt())),
    ("atanh", plain!(libm::atanh, |x| 1.0 / (1.0 - x * x))),
    ("erf", plain!(libm::erf, |x| FRAC_2_SQRT_PI * exp(-x * x))),
    ("erfc", plain!(libm::erfc, |x| -FRAC_2_SQRT_PI * exp(-x * x))),
    ("tgamma", plain!(libm::tgamma, |x| libm::tgamma(x) * Unary::Digamma.apply(x))),
    ("inv_Phi", plain!(inv_phi, |p| exp(-log_normal_density(inv_phi(p))))),
    ("lambert_w0", plain!(lambert_w0, |x| lambert_slope(lambert_w0(x)))),
    ("lambert_wm1", plain!(lambert_wm1, |x| lambert_slope(lambert_wm1(x)))),
    ("bessel_first_kind", of_order!(|n, x| bessel(libm::jn, n, x), bessel_slope(libm::jn, n, x))),
    ("bessel_second_kind", of_order!(|n, x| bessel(libm::yn, n, x), bessel_slope(libm::yn, n, x))),
    (
        "log_modified_bessel_second_kind__",
        of_order!(
            |n, x| log_bessel_k(n, x),
            n / x - exp(log_bessel_k(n + 1.0, x) - log_bessel_k(n, x))
        ),
    ),
    (
        "hypot",
        &Custom {
            arity: 2,
            value: |x| libm::hypot(x[0], x[1]),
            partials: |x, out| {
                let length = libm::hypot(x[0], x[1]);
                (out[0], out[1]) = (x[0] / length, x[1] / length);
            },
        },
    ),
    ("fmod", &FMOD),
    (
        "atan2",
        &Custom {
            arity: 2,
            value: |x| libm::atan2(x[0], x[1]),
            partials: |x, out| {
                let square = x[0] * x[0] + x[1] * x[1];
                (out[0], out[1]) = (x[1] / square, -x[0] / square);
            },
        },
    ),
    (
        "owens_t",
        &Custom {
            arity: 2,
            value: |x| {
                if x[0].is_nan() || x[1].is_nan() { f64::NAN } else { owens_t::owens_t(x[0], x[1]) }
            },
            partials: |x, out| {
                let (h, a) = (x[0], x[1]);
                out[0] = -0.5 * exp(log_normal_density(h)) * libm::erf(a * h / SQRT_2);
                out[1] = exp(-0.5 * h * h * (1.0 + a * a)) / (TAU * (1.0 + a * a));
            },
        },
    ),
    ("gamma_p", dual!(2, |a @ 0, x @ 1| log_gamma_tails(a, x).0.exp())),
    ("gamma_q", dual!(2, |a @ 0, x @ 1| log_gamma_tails(a, x).1.exp())),
    ("log_gamma_p__", dual!(2, |a @ 0, x @ 1| log_gamma_tails(a, x).0)),
    ("log_gamma_q__", dual!(2, |a @ 0, x @ 1| log_gamma_tails(a, x).1)),
    ("inc_beta", dual!(3, |a @ 0, b @ 1, x @ 2| log_inc_beta(a, b, x).exp())),
    ("log_inc_beta__", dual!(3, |a @ 0, b @ 1, x @ 2| log_inc_beta(a, b, x))),
    ("log_modified_bessel_first_kind", dual!(2, |v @ 0, x @ 1| log_bessel_i(v, x))),
];

/// The function that the library knows by this name.
pub(crate) fn named(name: &str) -> Option<&'static Custom> {
    FUNCTIONS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// A series that has not converged by now gives NaN. Shapes up to about 10^8 need fewer terms.
const MAX_TERMS: u32 = 100_000;

fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

fn log_normal_density(x: f64) -> f64 {
    -0.5 * (x * x + log(TAU))
}

/// Halley's method on ln Phi, from Abramowitz and Stegun's 26.2.23, which is within 0.0005.
fn inv_phi(p: f64) -> f64 {
    match p {
        0.0 => return f64::NEG_INFINITY,
        0.5 => return 0.0,
        0.5..=1.0 => return -inv_phi(1.0 - p),
        _ => {}
    }
    let target = log(p);
    let t = (-2.0 * target).sqrt();
    let start = (2.515517 + t * (0.802853 + t * 0.010328))
        / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
        - t;
    (0..2).fold(start, |x, _| {
        let log_phi = Unary::LogPhi.apply(x);
        let slope = exp(log_normal_density(x) - log_phi);
        let newton = (log_phi - target) / slope;
        x - newton / (1.0 + 0.5 * newton * (x + slope))
    })
}

/// 1 + r(1) + r(1) r(2) + ...
fn series<const N: usize>(ratio: impl Fn(f64) -> Dual<N>) -> Dual<N> {
    let (mut term, mut sum) = (Dual::from(1.0), Dual::from(1.0));
    for k in 1..MAX_TERMS {
        term = term * ratio(f64::from(k));
        sum = sum + term;
        if term.vanishes_beside(sum) {
            return sum;
        }
    }
    f64::NAN.into()
}

/// b(0) + a(1) / (b(1) + a(2) / (b(2) + ...)), by Steed's algorithm (3.10.19).
fn continued_fraction<const N: usize>(
    first: Dual<N>,
    terms: impl Fn(f64) -> (Dual<N>, Dual<N>),
) -> Dual<N> {
    let one = Dual::from(1.0);
    let (a, b) = terms(1.0);
    let mut d = one / b;
    let mut step = a * d;
    let mut sum = first + step;
    for k in 2..MAX_TERMS {
        let (a, b) = terms(f64::from(k));
        let carried = a * d;
        d = one / (b + carried);
        step = step * carried * d * -1.0;
        sum = sum + step;
        if step.vanishes_beside(sum) {
            return sum;
        }
    }
    f64::NAN.into()
}

/// ln P(a, x) and ln Q(a, x): the smaller by 8.7.1 or 8.9.2, and the other as its complement.
fn log_gamma_tails<const N: usize>(a: Dual<N>, x: Dual<N>) -> (Dual<N>, Dual<N>) {
    let (never, always) = (f64::NEG_INFINITY.into(), 0.0.into());
    if !(a.value > 0.0 && x.value >= 0.0) {
        return (f64::NAN.into(), f64::NAN.into());
    } else if x.value == 0.0 {
        return (never, always);
    } else if x.value == f64::INFINITY {
        return (always, never);
    }
    let front = a * x.ln() - x;
    if x.value < a.value + 1.0 {
        let lower = front - (a + 1.0).lgamma() + series(|k| x / (a + k)).ln();
        (lower, lower.ln_1m_exp())
    } else {
        let base = x - a + 1.0;
        let fraction = continued_fraction(base, |k| ((a - k) * k, base + 2.0 * k));
        let upper = front - a.lgamma() - fraction.ln();
        (upper.ln_1m_exp(), upper)
    }
}

/// ln I_x(a, b), by 8.17.22 on the side where that converges quickly.
fn log_inc_beta<const N: usize>(a: Dual<N>, b: Dual<N>, x: Dual<N>) -> Dual<N> {
    if !(a.value > 0.0 && b.value > 0.0 && (0.0..=1.0).contains(&x.value)) {
        return f64::NAN.into();
    } else if x.value == 0.0 || x.value == 1.0 {
        return log(x.value).into();
    }
    let one = Dual::from(1.0);
    let front = a * x.ln() + b * x.ln_1m() + (a + b).lgamma() - a.lgamma() - b.lgamma();
    let tail = |a: Dual<N>, b: Dual<N>, x: Dual<N>| {
        let fraction = continued_fraction(one, |k| {
            let m = (k / 2.0).floor();
            let above = if k == 2.0 * m { (b - m) * m } else { (a + m) * (a + b + m) * -1.0 };
            (above * x / ((a + (k - 1.0)) * (a + k)), one)
        });
        front - (a * fraction).ln()
    };
    if x.value * (a.value + b.value + 2.0) < a.value + 1.0 {
        tail(a, b, x)
    } else {
        tail(b, a, one - x).ln_1m_exp()
    }
}

/// ln I_v(x): 10.25.2 summed outward from its largest term, or 10.40.1 for a large x.
fn log_bessel_i<const N: usize>(v: Dual<N>, x: Dual<N>) -> Dual<N> {
    if !(v.value > -1.0 && x.value >= 0.0) {
        return f64::NAN.into();
    } else if x.value == 0.0 {
        return if v.value == 0.0 { 0.0 } else { -v.value * f64::INFINITY }.into();
    } else if x.value > 50.0 + v.value * v.value {
        let sum = series(|k| (v * v * -4.0 + (2.0 * k - 1.0) * (2.0 * k - 1.0)) / (x * (8.0 * k)));
        return x - (x * TAU).ln() * 0.5 + sum.ln();
    }
    let peak = (0.5 * (libm::hypot(v.value, x.value) - v.value)).floor();
    let quarter = x * x * 0.25;
    let later = series(|k| quarter / ((v + (peak + k)) * (peak + k)));
    let earlier = series(|k| match peak + 1.0 - k {
        0.0 => 0.0.into(),
        index => (v + index) * index / quarter,
    });
    (v + 2.0 * peak) * (x * 0.5).ln() - libm::lgamma(peak + 1.0) - (v + (peak + 1.0)).lgamma()
        + (later + earlier - 1.0).ln()
}

/// ln K_v(x), by the trapezoidal rule on 10.32.9, which converges geometrically.
fn log_bessel_k(v: f64, x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return -log(x);
    }
    let exponent = |t: f64| v * t - 2.0 * x * sinh(0.5 * t) * sinh(0.5 * t);
    let (peak, step) = (libm::asinh(v / x), 0.2f64.min(0.5 / libm::hypot(v, x).sqrt()));
    let side = |direction: f64| {
        let term = |k| exp(exponent(peak + direction * step * f64::from(k)) - exponent(peak));
        (1..MAX_TERMS).map(term).take_while(|&term| term > 1e-18).sum::<f64>()
    };
    exponent(peak) - x + log(0.5 * step * (1.0 + side(1.0) + side(-1.0)))
}

/// The work grows with the order, so a huge one gives NaN.
fn bessel(function: fn(i32, f64) -> f64, order: f64, x: f64) -> f64 {
    if order.abs() < f64::from(MAX_TERMS) { function(order as i32, x) } else { f64::NAN }
}

/// 10.6.1.
fn bessel_slope(function: fn(i32, f64) -> f64, order: f64, x: f64) -> f64 {
    0.5 * (bessel(function, order - 1.0, x) - bessel(function, order + 1.0, x))
}

fn lambert_w0(x: f64) -> f64 {
    match x {
        0.0 | f64::INFINITY => x,
        ..-0.25 => lambert(x, near_branch_point(x, 1.0)),
        _ => lambert(
            x,
            libm::log1p(x) * (1.0 - libm::log1p(libm::log1p(x)) / (2.0 + libm::log1p(x))),
        ),
    }
}

fn lambert_wm1(x: f64) -> f64 {
    match x {
        0.0 => f64::NEG_INFINITY,
        ..-0.25 => lambert(x, near_branch_point(x, -1.0)),
        _ => lambert(x, log(-x) - log(-log(-x))),
    }
}

/// The first terms of 4.13.6, on the branch of this sign.
fn near_branch_point(x: f64, sign: f64) -> f64 {
    let p = sign * (2.0 * (E * x + 1.0)).sqrt();
    p - p * p / 3.0 - 1.0
}

/// Newton's method on ln(w / x) + w (Iacono and Boyd, 2017).
fn lambert(x: f64, start: f64) -> f64 {
    (0..6).fold(start, |w, _| if w == -1.0 { w } else { w / (1.0 + w) * (1.0 + log(x / w)) })
}

fn lambert_slope(w: f64) -> f64 {
    exp(-w) / (1.0 + w)
}
