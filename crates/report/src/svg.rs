//! Drawing a chart with `plotters`.

use std::error::Error;
use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::prelude::*;

use crate::chart::{Axis, Chart, Colour, INK, Layer, Mark};
use crate::html::Html;

/// Coordinates are whole numbers, so a plot is drawn at thrice the size at which it is seen.
const SIZE: (u32, u32) = (900, 500);
const FONT_SIZE: f64 = 43.4;
const CHARACTER: u32 = 21;

/// An axis with its own ticks, since the library's fail on a very narrow range.
struct Scale<'a>(Axis, &'a [(f64, String)]);

impl Ranged for Scale<'_> {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let share = (value - self.0.low) / (self.0.high - self.0.low);
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.1.iter().map(|tick| tick.0).filter(|_| !hint.weight().allow_light_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        self.0.low..self.0.high
    }
}

fn rgba(Colour(red, green, blue, opacity): Colour) -> RGBAColor {
    RGBAColor(red, green, blue, opacity)
}

pub fn draw(chart: &Chart) -> Html {
    let mut text = String::new();
    draw_into(&mut text, chart).expect("drawing into a string cannot fail");
    Html(text)
}

fn draw_into(text: &mut String, chart: &Chart) -> Result<(), Box<dyn Error>> {
    let longest = |ticks: &[(f64, String)]| {
        CHARACTER * ticks.iter().map(|(_, label)| label.len() as u32).max().unwrap_or(0)
    };
    let (y_ticks, x_label) = (chart.y.ticks(5), longest(&chart.x.ticks(6)));
    let (left, right) = ((longest(&y_ticks) + 20).max(x_label / 2), x_label / 2 + 4);
    let x_ticks = chart.x.ticks(((SIZE.0 - left - right) / (x_label + 30)).clamp(2, 6) as usize);
    let label = |ticks: &[(f64, String)], at: f64| {
        ticks.iter().find(|tick| tick.0 == at).map_or(String::new(), |tick| tick.1.clone())
    };

    let area = SVGBackend::with_string(text, SIZE).into_drawing_area();
    let mut plot = ChartBuilder::on(&area)
        .margin_top(20)
        .margin_right(right)
        .x_label_area_size(54)
        .y_label_area_size(left)
        .build_cartesian_2d(Scale(chart.x, &x_ticks), Scale(chart.y, &y_ticks))?;
    plot.configure_mesh()
        .disable_x_mesh()
        .x_label_formatter(&|&at| label(&x_ticks, at))
        .y_label_formatter(&|&at| label(&y_ticks, at))
        .label_style(("sans-serif", FONT_SIZE, &rgba(INK.faded(0.7))))
        .bold_line_style(rgba(INK.faded(0.1)).stroke_width(2))
        .axis_style(rgba(INK.faded(0.45)).stroke_width(2))
        .set_all_tick_mark_size(8)
        .draw()?;
    for Layer { mark, colour, points } in &chart.layers {
        let colour = rgba(*colour);
        match *mark {
            Mark::Line { width } => {
                plot.draw_series([PathElement::new(&points[..], colour.stroke_width(width))])?
            }
            Mark::Area => plot.draw_series([Polygon::new(&points[..], colour)])?,
            Mark::Dots { radius } => {
                plot.draw_series(points.iter().map(|&at| Circle::new(at, radius, colour.filled())))?
            }
        };
    }
    Ok(area.present()?)
}
