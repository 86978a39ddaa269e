//! Forward differentiation, for special functions that are sums of a varying number of terms.

use std::ops::{Add, Div, Mul, Sub};

use manychain_tape::Unary;

/// A value and its derivatives along `N` directions. With none, it costs what a number does.
#[derive(Clone, Copy)]
pub(super) struct Dual<const N: usize> {
    pub value: f64,
    pub slopes: [f64; N],
}

impl<const N: usize> Dual<N> {
    /// Argument `index` of a function.
    pub fn argument(arguments: &[f64], index: usize) -> Self {
        Self { value: arguments[index], slopes: std::array::from_fn(|i| f64::from(i == index)) }
    }

    fn chain(self, value: f64, slope: impl Fn() -> f64) -> Self {
        Self { value, slopes: self.slopes.map(|inner| inner * slope()) }
    }

    fn combine(self, other: Self, value: f64, by_self: f64, by_other: f64) -> Self {
        let slopes = std::array::from_fn(|i| by_self * self.slopes[i] + by_other * other.slopes[i]);
        Self { value, slopes }
    }

    pub fn ln(self) -> Self {
        self.chain(libm::log(self.value), || 1.0 / self.value)
    }

    /// ln(1 - x).
    pub fn ln_1m(self) -> Self {
        self.chain(libm::log1p(-self.value), || 1.0 / (self.value - 1.0))
    }

    pub fn exp(self) -> Self {
        let value = libm::exp(self.value);
        self.chain(value, || value)
    }

    /// ln(1 - e^x).
    pub fn ln_1m_exp(self) -> Self {
        let near_zero = self.value > -std::f64::consts::LN_2;
        if !near_zero {
            return self.exp().ln_1m();
        }
        self.chain(libm::log(-libm::expm1(self.value)), || -1.0 / libm::expm1(-self.value))
    }

    pub fn lgamma(self) -> Self {
        self.chain(libm::lgamma(self.value), || Unary::Digamma.apply(self.value))
    }

    /// Whether the value and every derivative are too small to change `total`'s, or are NaN.
    pub fn vanishes_beside(self, total: Self) -> bool {
        let scale = total.value.abs();
        let matters = |part: f64, whole: f64| part.abs() > 2.0 * f64::EPSILON * whole;
        !matters(self.value, scale)
            && !(0..N).any(|i| matters(self.slopes[i], 16.0 * (scale + total.slopes[i].abs())))
    }
}

impl<const N: usize> From<f64> for Dual<N> {
    fn from(value: f64) -> Self {
        Self { value, slopes: [0.0; N] }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: |$x:ident, $y:ident| $value:expr, $by_x:expr, $by_y:expr;)*) => {$(
        impl<const N: usize, T: Into<Self>> $trait<T> for Dual<N> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let other = other.into();
                let ($x, $y) = (self.value, other.value);
                self.combine(other, $value, $by_x, $by_y)
            }
        }
    )*};
}

operators! {
    Add add: |x, y| x + y, 1.0, 1.0;
    Sub sub: |x, y| x - y, 1.0, -1.0;
    Mul mul: |x, y| x * y, y, x;
    Div div: |x, y| x / y, 1.0 / y, -x / y / y;
}
