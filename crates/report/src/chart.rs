//! A plot, as marks between two axes.

use crate::html::{Html, html};
use crate::{number, svg};

pub type Point = (f64, f64);

/// Red, green, blue and opacity.
#[derive(Clone, Copy, PartialEq)]
pub struct Colour(pub u8, pub u8, pub u8, pub f64);

impl Colour {
    pub const fn faded(self, opacity: f64) -> Self {
        Self(self.0, self.1, self.2, opacity)
    }

    /// An entry of a legend.
    pub fn key(self, label: &str) -> Html {
        let style = format!("color:rgb({},{},{},{})", self.0, self.1, self.2, self.3);
        html! { span(class = "key") { b(style = style) : "●"; : label; } : " "; }
    }
}

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
pub const SERIES: [Colour; 6] = [
    Colour(0, 114, 178, 1.0),
    Colour(0, 158, 115, 1.0),
    Colour(230, 159, 0, 1.0),
    Colour(204, 121, 167, 1.0),
    Colour(86, 180, 233, 1.0),
    ALERT,
];
pub const MAIN: Colour = SERIES[0];
pub const ALERT: Colour = Colour(213, 94, 0, 1.0);
pub const INK: Colour = Colour(27, 36, 48, 1.0);
pub const BAND: Colour = Colour(203, 213, 225, 1.0);

/// Sizes are in 900ths of the plot's width.
#[derive(Clone, Copy)]
pub enum Mark {
    Line { width: u32 },
    Area,
    Dots { radius: u32 },
}

pub struct Layer {
    pub mark: Mark,
    pub colour: Colour,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ticks {
    Any,
    Whole,
    /// The axis holds logarithms to base ten.
    Powers,
    None,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub low: f64,
    pub high: f64,
    ticks: Ticks,
}

impl Axis {
    /// An axis of some width, even if the bounds are equal.
    pub fn new(low: f64, high: f64) -> Self {
        let [low, high] = [low, high].map(|bound| bound.clamp(-1e300, 1e300));
        let least = (1e-14 * low.abs()).max(1e-290);
        let (low, high) = match high - low {
            width if width >= least => (low, high),
            0.0 => (low - 0.5f64.max(least), high + 0.5f64.max(least)),
            0.0.. => (low - least, high + least),
            _ => (0.0, 1.0),
        };
        Self { low, high, ticks: Ticks::Any }
    }

    /// One that holds the finite ones of these values, with a little room.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let Self { low, high, .. } = Self::new(low, high);
        Self::new(low - 0.04 * (high - low), high + 0.04 * (high - low))
    }

    pub fn from_zero(values: impl IntoIterator<Item = f64>) -> Self {
        let high = extent(values).1;
        Self::new(0.0, if high > 0.0 { 1.06 * high } else { 1.0 })
    }

    pub fn holds(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn whole(self, is_whole: bool) -> Self {
        if is_whole { Self { ticks: Ticks::Whole, ..self } } else { self }
    }

    pub fn of_logarithms(self) -> Self {
        Self { ticks: Ticks::Powers, ..self }
    }

    pub fn unlabelled(self) -> Self {
        Self { ticks: Ticks::None, ..self }
    }

    /// Round values on the axis, about `most` at most, with their labels.
    pub fn ticks(self, most: usize) -> Vec<(f64, String)> {
        let width = self.high - self.low;
        match self.ticks {
            Ticks::None => return Vec::new(),
            Ticks::Powers if width < 1.5 => {
                let plain = Self::new(libm::exp10(self.low), libm::exp10(self.high)).ticks(most);
                return plain.into_iter().map(|(at, label)| (libm::log10(at), label)).collect();
            }
            _ => {}
        }
        let least = (width / most as f64).max(if self.ticks == Ticks::Any { 0.0 } else { 1.0 });
        let steps = [1.0, 2.0, 5.0, 10.0].map(|m| m * libm::exp10(number::exponent(least).into()));
        let step = steps.into_iter().find(|&step| step >= least).unwrap_or(least);
        let label = |at: f64| match self.ticks {
            Ticks::Powers => number::down_to(libm::exp10(at), at as i32),
            _ => number::down_to(at, number::exponent(1.5 * step)),
        };
        let places = (0..=most).map(|k| ((self.low / step).ceil() + k as f64) * step);
        places.filter(|&at| at <= self.high).map(|at| (at, label(at))).collect()
    }
}

/// The least and the greatest finite value.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub layers: Vec<Layer>,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, layers: Vec::new() }
    }

    /// Points that are not finite are left out, and the others are kept within the axes.
    pub fn add(&mut self, mark: Mark, colour: Colour, points: impl IntoIterator<Item = Point>) {
        let Self { x: across, y: up, .. } = *self;
        let finite = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite());
        let within = |(x, y): Point| (x.clamp(across.low, across.high), y.clamp(up.low, up.high));
        self.layers.push(Layer { mark, colour, points: finite.map(within).collect() });
    }

    pub fn line(&mut self, colour: Colour, width: u32, points: impl IntoIterator<Item = Point>) {
        self.add(Mark::Line { width }, colour, points);
    }

    pub fn dots(&mut self, colour: Colour, radius: u32, points: impl IntoIterator<Item = Point>) {
        self.add(Mark::Dots { radius }, colour, points);
    }

    /// The area between a lower and an upper value at each x.
    pub fn band(&mut self, colour: Colour, spans: &[(f64, f64, f64)]) {
        let lower = spans.iter().map(|&(x, low, _)| (x, low));
        self.add(Mark::Area, colour, lower.chain(spans.iter().rev().map(|&(x, _, up)| (x, up))));
    }

    pub fn rectangle(&mut self, colour: Colour, [left, right]: [f64; 2], [low, high]: [f64; 2]) {
        self.band(colour, &[(left, low, high), (right, low, high)]);
    }

    /// A thin line across the plot.
    pub fn level(&mut self, y: f64) {
        self.line(INK.faded(0.6), 2, [(self.x.low, y), (self.x.high, y)]);
    }

    pub fn figure(&self, caption: &str) -> Html {
        html! { figure { figcaption : caption; : &svg::draw(self); } }
    }
}
