//! A univariate distribution, cut to an interval.

use std::f64::consts::{LN_2, TAU};

use manychain_stan_syntax::{Base, library};
use manychain_tape::{Binary, Unary};

use super::law::{Law, at};
use crate::eval::Evaluator;
use crate::fault::{Fault, Result};
use crate::math::Math;
use crate::transform::{NO_LOWER, NO_UPPER, bounded};
use crate::value::{Scalar, Value};

/// A cut that is known to take less than this share of the mass is left to fail its few draws.
const NEGLIGIBLE: f64 = 1e-4;
/// The search runs over asinh of the unconstrained coordinate, as far as e^x is finite.
const REACH: f64 = 7.2;
const HALVINGS: usize = 52;

pub(super) struct Cut<'a> {
    name: &'a str,
    arguments: Vec<Value>,
    base: Base,
    lower: Scalar,
    upper: Scalar,
    method: Method,
}

enum Method {
    /// A draw outside the interval fails, so the density is not divided by the mass inside.
    Plain,
    /// The interval is one half of a symmetric distribution.
    Fold,
    /// The interval is at most one turn of a periodic density.
    Wrap,
    /// Finds where the log of one tail takes a uniform share of the way between its values at the ends.
    Invert { is_upper_tail: bool, least: Scalar, greatest: Scalar },
}

impl<'a> Cut<'a> {
    /// `bounds` holds pairs of a lower and an upper one.
    pub fn new(law: &'a Law, bounds: &[Scalar], library: &mut Evaluator<'_>) -> Result<Self> {
        let (name, math) = (law.name.as_str(), &mut library.math);
        let (edge_low, edge_high) = support(name, &law.arguments);
        let pairs = || bounds.chunks_exact(2);
        let lower = pairs().fold(edge_low, |x, pair| tighter(math, Binary::Fmax, x, pair[0]));
        let upper = pairs().fold(edge_high, |x, pair| tighter(math, Binary::Fmin, x, pair[1]));
        let (arguments, base) = (law.arguments.clone(), law.variate.ty().base);
        let mut cut = Self { name, arguments, base, lower, upper, method: Method::Plain };
        let is_half = |centre| [(centre, NO_UPPER), (NO_LOWER, centre)].contains(&(lower, upper));
        match name {
            "uniform" | "discrete_range" => {
                cut.arguments = [lower, upper].map(|end| Value::scalar(base, end)).to_vec();
            }
            "von_mises" if math.sub(upper, lower).known().is_some_and(|x| x <= TAU + 1e-9) => {
                cut.method = Method::Wrap;
            }
            "von_mises" => return Err(Fault::fatal("it needs fixed bounds at most 2 pi apart")),
            _ if centre(name, &law.arguments).is_some_and(is_half) => cut.method = Method::Fold,
            _ if (lower, upper) != (edge_low, edge_high) && has_closed_tails(name) => {
                cut.method = cut.inversion(library, lower != edge_low, upper != edge_high)?;
            }
            _ => {}
        }
        Ok(cut)
    }

    /// Works in the tail that is the smaller, whose logarithm is accurate.
    fn inversion(
        &self,
        library: &mut Evaluator<'_>,
        cuts_low: bool,
        cuts_high: bool,
    ) -> Result<Method> {
        let outside = self.below(&mut library.math);
        let is_upper_tail = !cuts_high
            || (cuts_low && self.tail(library, false, outside)?.known().is_some_and(|x| x > -LN_2));
        let mut ends = [(cuts_low, outside), (cuts_high, self.upper)];
        ends.rotate_left(usize::from(is_upper_tail));
        let mut tail = |(is_cut, end), otherwise| match is_cut {
            true => self.tail(library, is_upper_tail, end),
            false => Ok(otherwise),
        };
        let (least, greatest) = (tail(ends[0], NO_LOWER)?, tail(ends[1], Scalar::ZERO)?);
        Ok(match log_mass(library, least, greatest)?.known() {
            Some(mass) if mass > -NEGLIGIBLE => Method::Plain,
            Some(mass) if !mass.is_finite() => {
                return Err(Fault::fatal("it has no mass between the bounds"));
            }
            _ => Method::Invert { is_upper_tail, least, greatest },
        })
    }

    /// The greatest value that is below the interval, or on its edge if that has no mass.
    fn below(&self, math: &mut Math) -> Scalar {
        math.sub(self.lower, f64::from(self.base == Base::Int))
    }

    fn tail(&self, library: &mut Evaluator<'_>, is_upper: bool, x: Scalar) -> Result<Scalar> {
        let function = format!("{}_{}", self.name, if is_upper { "lccdf" } else { "lcdf" });
        at(library, &function, &Value::scalar(self.base, x), &self.arguments)
    }

    pub fn draw(&self, library: &mut Evaluator<'_>) -> Result<Scalar> {
        let x = match self.method {
            Method::Plain => self.uncut(library)?,
            Method::Fold => {
                let (x, math) = (self.uncut(library)?, &mut library.math);
                let is_above = self.upper == NO_UPPER;
                let centre = if is_above { self.lower } else { self.upper };
                let offset = math.sub(x, centre);
                let distance = math.abs(offset);
                math.binary(if is_above { Binary::Add } else { Binary::Sub }, centre, distance)
            }
            Method::Wrap => {
                let (x, math) = (self.uncut(library)?, &mut library.math);
                let offset = math.sub(x, self.lower);
                let turns = math.div(offset, TAU);
                let turns = math.unary(Unary::Floor, turns);
                math.dot(&[Scalar::ONE, (-TAU).into()], &[x, turns])
            }
            Method::Invert { is_upper_tail, least, greatest } => {
                let math = &mut library.math;
                let share = math.uniform();
                let rest = math.sub(1.0, share);
                let parts = [(least, rest), (greatest, share)].map(|(tail, share)| {
                    let log_share = math.log(share);
                    math.add(tail, log_share)
                });
                let (goal, has_mass) = (math.log_sum_exp(&parts), math.less(least, greatest));
                math.require(has_mass, || "it has no mass between the bounds".into())?;
                self.search(library, is_upper_tail, goal)?
            }
        };
        self.require_inside(&mut library.math, x)?;
        Ok(x)
    }

    fn uncut(&self, library: &mut Evaluator<'_>) -> Result<Scalar> {
        let ("gamma" | "inv_gamma", [shape, scale]) = (self.name, &self.arguments[..]) else {
            return Ok(library
                .call_by_name(&format!("{}_rng", self.name), &self.arguments)?
                .single());
        };
        // Half of the draws of gamma(0.001, 0.001) underflow, but their logarithms do not.
        let standard =
            library.call_by_name("log_gamma_rng__", std::slice::from_ref(shape))?.single();
        let math = &mut library.math;
        let log_scale = math.log(scale.single());
        let sign = if self.name == "gamma" { 1.0 } else { -1.0 };
        let log = math.dot(&[sign, -sign].map(Scalar::from), &[standard, log_scale]);
        Ok(math.exp(log))
    }

    /// The least value at which the log of a tail has reached `goal`, by bisection.
    fn search(
        &self,
        library: &mut Evaluator<'_>,
        is_upper_tail: bool,
        goal: Scalar,
    ) -> Result<Scalar> {
        let is_int = self.base == Base::Int;
        let (mut low, mut high, mut halvings) = ((-REACH).into(), REACH.into(), HALVINGS);
        if is_int {
            (low, high) = (self.below(&mut library.math), self.upper);
            let count = library.math.sub(high, low).known();
            halvings = count.map_or(32, |count| libm::log2(count).ceil() as usize);
        }
        for _ in 0..halvings {
            let math = &mut library.math;
            let middle = math.dot(&[0.5.into(); 2], &[low, high]);
            let middle = if is_int { math.unary(Unary::Floor, middle) } else { middle };
            let x = self.value_at(math, middle)?;
            let (tail, math) = (self.tail(library, is_upper_tail, x)?, &mut library.math);
            let is_short =
                if is_upper_tail { math.less(goal, tail) } else { math.less(tail, goal) };
            (low, high) = (math.select(is_short, middle, low), math.select(is_short, high, middle));
        }
        let math = &mut library.math;
        if !is_int {
            let (left, right) = (math.less(-REACH, low), math.less(high, REACH));
            let is_found = math.and(left, right);
            math.require(is_found, || "its draws are too near a bound".into())?;
        }
        self.value_at(math, high)
    }

    /// The value at a position of the search. It rises with the position.
    fn value_at(&self, math: &mut Math, position: Scalar) -> Result<Scalar> {
        if self.base == Base::Int {
            return Ok(position);
        }
        let growth = math.exp(position);
        let decay = math.div(1.0, growth);
        let half = if self.lower == NO_LOWER { -0.5 } else { 0.5 };
        let coordinate = math.dot(&[half, -half].map(Scalar::from), &[growth, decay]);
        bounded(math, coordinate, self.lower, self.upper, &mut Vec::new())
    }

    fn require_inside(&self, math: &mut Math, x: Scalar) -> Result<()> {
        for (low, high) in [(self.lower, x), (x, self.upper)] {
            if low != NO_LOWER && high != NO_UPPER {
                let holds = math.at_most(low, high);
                math.require(holds, || "it has no mass between the bounds".into())?;
            }
        }
        Ok(())
    }

    /// The sum over the elements of `variate`.
    pub fn log_density(&self, variate: &Value, library: &mut Evaluator<'_>) -> Result<Scalar> {
        variate.elements().iter().try_for_each(|&x| self.require_inside(&mut library.math, x))?;
        let function = format!("{}_{}", self.name, if variate.is_int() { "lpmf" } else { "lpdf" });
        let uncut = at(library, &function, variate, &self.arguments)?;
        let Method::Invert { least, greatest, .. } = self.method else { return Ok(uncut) };
        let mass = log_mass(library, least, greatest)?;
        let lost = library.math.mul(variate.elements().len(), mass);
        Ok(library.math.sub(uncut, lost))
    }
}

fn log_mass(library: &mut Evaluator<'_>, least: Scalar, greatest: Scalar) -> Result<Scalar> {
    Ok(library.call_by_name("log_diff_exp", &[greatest, least].map(Value::Real))?.single())
}

/// The `Fmax` of two lower bounds, or the `Fmin` of two upper ones.
fn tighter(math: &mut Math, op: Binary, x: Scalar, y: Scalar) -> Scalar {
    let none = if op == Binary::Fmax { NO_LOWER } else { NO_UPPER };
    match (x, y) {
        _ if y == none || x == y => x,
        _ if x == none => y,
        _ => math.binary(op, x, y),
    }
}

/// The tails of the others are sums, with as many terms as the variate says.
fn has_closed_tails(name: &str) -> bool {
    !library(&format!("{name}_lcdf")).is_empty()
        && !matches!(name, "beta_binomial" | "beta_neg_binomial")
}

/// The point about which a distribution is symmetric.
fn centre(name: &str, arguments: &[Value]) -> Option<Scalar> {
    match name {
        "std_normal" => Some(Scalar::ZERO),
        "normal" | "cauchy" | "double_exponential" | "logistic" => Some(arguments[0].single()),
        "student_t" => Some(arguments[1].single()),
        _ => None,
    }
}

/// The ends of the support, for the distributions that have tails.
fn support(name: &str, arguments: &[Value]) -> (Scalar, Scalar) {
    match name {
        "uniform" | "discrete_range" => (arguments[0].single(), arguments[1].single()),
        "beta" | "beta_proportion" | "bernoulli" => (Scalar::ZERO, Scalar::ONE),
        "binomial" => (Scalar::ZERO, arguments[0].single()),
        "pareto" | "pareto_type_2" => (arguments[0].single(), NO_UPPER),
        "yule_simon" => (Scalar::ONE, NO_UPPER),
        "lognormal"
        | "exponential"
        | "gamma"
        | "inv_gamma"
        | "chi_square"
        | "inv_chi_square"
        | "scaled_inv_chi_square"
        | "weibull"
        | "frechet"
        | "rayleigh"
        | "loglogistic"
        | "poisson"
        | "neg_binomial"
        | "neg_binomial_2" => (Scalar::ZERO, NO_UPPER),
        _ => (NO_LOWER, NO_UPPER),
    }
}
