//! The operations of a graph, and what each means for plain numbers.
//!
//! Conditions are reals: 1 for true and 0 for false. As an operand, anything but 0 is true.
//! Outside its domain a function is NaN. Names parse from snake case, as Stan spells them.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use strum::{EnumIter, EnumString};

use crate::special;

/// A function of one real.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Unary {
    /// -x.
    Neg,
    /// |x|, of slope 0 at 0.
    Abs,
    /// -1, 0 or 1.
    Sign,
    /// x^2.
    Square,
    /// The square root.
    Sqrt,
    /// 1 / x.
    Inv,
    /// e^x.
    Exp,
    /// e^x - 1.
    Expm1,
    /// The natural logarithm.
    Log,
    /// ln(1 + x).
    Log1p,
    /// 1 / (1 + e^-x).
    InvLogit,
    /// ln(1 + e^x).
    Log1pExp,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The hyperbolic tangent.
    Tanh,
    /// The standard normal distribution function.
    #[strum(serialize = "Phi")]
    Phi,
    /// ln Phi(x), accurate in both tails.
    #[strum(serialize = "log_Phi")]
    LogPhi,
    /// ln |Gamma(x)|.
    Lgamma,
    /// The derivative of ln Gamma.
    Digamma,
    /// The derivative of digamma.
    Trigamma,
    /// ln Gamma(x) less Stirling's formula, (x - 1/2) ln x - x + ln sqrt(2 pi), for x > 0.
    StirlingError,
    /// x if it is finite and else 0, with no derivative: a shift that cancels from the result.
    Pivot,
    /// Rounds down.
    Floor,
    /// Rounds up.
    Ceil,
    /// Rounds to the nearest integer, and halves away from zero.
    Round,
    /// Rounds toward zero.
    Trunc,
    /// Whether x is 0.
    Not,
    /// Whether x is NaN.
    IsNan,
    /// Whether x is infinite.
    IsInf,
    /// Whether x is neither infinite nor NaN.
    IsFinite,
}

/// A function of two reals, x and y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Binary {
    /// x + y.
    Add,
    /// x - y.
    Sub,
    /// x y.
    Mul,
    /// x / y.
    Div,
    /// x^y.
    Pow,
    /// The lesser, ignoring a NaN.
    Fmin,
    /// The greater, ignoring a NaN.
    Fmax,
    /// x ln y, and 0 if both are 0.
    MultiplyLog,
    /// ln(e^x + e^y).
    LogSumExp,
    /// x < y.
    Less,
    /// x <= y.
    LessEqual,
    /// x = y.
    Equal,
    /// The negation of x = y.
    NotEqual,
    /// Whether both are true.
    And,
    /// Whether either is true.
    Or,
}

/// A caller's own function, which runs lane by lane. Declare it `static`: its address names it.
///
/// It must return for any arguments, since it also runs in lanes that do not take its branch.
#[derive(Debug)]
pub struct Custom {
    /// The number of arguments.
    pub arity: usize,
    /// The value at the arguments.
    pub value: fn(&[f64]) -> f64,
    /// Writes the derivative in each argument.
    pub partials: fn(&[f64], &mut [f64]),
}

impl Unary {
    /// The value at a number.
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Neg => -x,
            Self::Abs => x.abs(),
            Self::Sign if x == 0.0 => 0.0,
            Self::Sign => x.signum(),
            Self::Square => x * x,
            Self::Sqrt => x.sqrt(),
            Self::Inv => 1.0 / x,
            Self::Exp => libm::exp(x),
            Self::Expm1 => libm::expm1(x),
            Self::Log => libm::log(x),
            Self::Log1p => libm::log1p(x),
            Self::InvLogit if x < 0.0 => libm::exp(x) / (1.0 + libm::exp(x)),
            Self::InvLogit => 1.0 / (1.0 + libm::exp(-x)),
            Self::Log1pExp => x.max(0.0) + libm::log1p(libm::exp(-x.abs())),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tanh => libm::tanh(x),
            Self::Phi => 0.5 * libm::erfc(-x * FRAC_1_SQRT_2),
            Self::LogPhi => special::log_phi(x),
            Self::Lgamma => libm::lgamma(x),
            Self::Digamma => special::polygamma(0, x),
            Self::Trigamma => special::polygamma(1, x),
            Self::StirlingError => special::stirling_error(x),
            Self::Pivot if x.is_finite() => x,
            Self::Pivot => 0.0,
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Round => x.round(),
            Self::Trunc => x.trunc(),
            Self::Not => f64::from(x == 0.0),
            Self::IsNan => f64::from(x.is_nan()),
            Self::IsInf => f64::from(x.is_infinite()),
            Self::IsFinite => f64::from(x.is_finite()),
        }
    }

    /// Whether the value is a condition.
    pub(crate) fn is_test(self) -> bool {
        matches!(self, Self::Not | Self::IsNan | Self::IsInf | Self::IsFinite)
    }

    /// Whether the derivative is 0 wherever there is one.
    pub(crate) fn is_flat(self) -> bool {
        self.is_test()
            || self == Self::Pivot
            || matches!(self, Self::Sign | Self::Floor | Self::Ceil | Self::Round | Self::Trunc)
    }
}

impl Binary {
    /// The value at two numbers.
    pub fn apply(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Add => x + y,
            Self::Sub => x - y,
            Self::Mul => x * y,
            Self::Div => x / y,
            Self::Pow => libm::pow(x, y),
            Self::Fmin if y < x || x.is_nan() => y,
            Self::Fmax if y > x || x.is_nan() => y,
            Self::Fmin | Self::Fmax => x,
            Self::MultiplyLog if x == 0.0 && y == 0.0 => 0.0,
            Self::MultiplyLog => x * libm::log(y),
            Self::LogSumExp if x == y => x + LN_2,
            Self::LogSumExp => x.max(y) + Unary::Log1pExp.apply(-(x - y).abs()),
            Self::Less => f64::from(x < y),
            Self::LessEqual => f64::from(x <= y),
            Self::Equal => f64::from(x == y),
            Self::NotEqual => f64::from(x != y),
            Self::And => f64::from(x != 0.0 && y != 0.0),
            Self::Or => f64::from(x != 0.0 || y != 0.0),
        }
    }

    /// Whether the value is a condition.
    pub(crate) fn is_test(self) -> bool {
        use Binary::*;
        matches!(self, Less | LessEqual | Equal | NotEqual | And | Or)
    }
}
