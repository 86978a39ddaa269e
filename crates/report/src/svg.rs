//! Drawing a chart with `plotters`.

use plotters_backend::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontFamily,
};
use plotters_svg::SVGBackend;

use crate::chart::{Axis, Chart, Colour, INK, Layer, Mark};
use crate::html::Html;

/// Coordinates are whole numbers, so a plot is drawn at thrice the size at which it is seen.
const WIDTH: i32 = 900;
const HEIGHT: i32 = 500;
const CHARACTER: i32 = 21;

struct Pen(Colour, u32);

impl BackendStyle for Pen {
    fn color(&self) -> BackendColor {
        let Colour(red, green, blue, alpha) = self.0;
        BackendColor { rgb: (red, green, blue), alpha }
    }

    fn stroke_width(&self) -> u32 {
        self.1
    }
}

struct Label(HPos, VPos);

impl BackendTextStyle for Label {
    type FontError = std::fmt::Error;

    fn color(&self) -> BackendColor {
        Pen(INK.faded(0.7), 0).color()
    }

    fn size(&self) -> f64 {
        43.4
    }

    fn anchor(&self) -> Pos {
        Pos::new(self.0, self.1)
    }

    fn family(&self) -> FontFamily<'_> {
        FontFamily::SansSerif
    }

    fn layout_box(&self, _: &str) -> Result<(BackendCoord, BackendCoord), Self::FontError> {
        Ok(Default::default())
    }

    fn draw<E, F>(&self, _: &str, _: BackendCoord, _: F) -> Result<Result<(), E>, Self::FontError> {
        Ok(Ok(()))
    }
}

pub fn draw(chart: &Chart) -> Html {
    let mut text = String::new();
    draw_on(SVGBackend::with_string(&mut text, (WIDTH as u32, HEIGHT as u32)), chart)
        .expect("drawing into a string cannot fail");
    Html(text)
}

fn draw_on(mut svg: SVGBackend, chart: &Chart) -> Result<(), DrawingErrorKind<std::io::Error>> {
    let longest = |ticks: &[(f64, String)]| {
        CHARACTER * ticks.iter().map(|(_, label)| label.len() as i32).max().unwrap_or(0)
    };
    let (y_ticks, x_label) = (chart.y.ticks(5), longest(&chart.x.ticks(6)));
    let (left, right) = ((longest(&y_ticks) + 16).max(x_label / 2), WIDTH - x_label / 2 - 4);
    let x_ticks = chart.x.ticks(((right - left) / (x_label + 30)).clamp(2, 6) as usize);
    let (top, bottom) = (20, HEIGHT - 54);
    let place = |axis: Axis, value: f64, from: i32, to: i32| {
        from + ((value - axis.low) / (axis.high - axis.low) * f64::from(to - from)).round() as i32
    };
    let (x, y) = (|x| place(chart.x, x, left, right), |y| place(chart.y, y, bottom, top));

    let (grid, rule) = (Pen(INK.faded(0.1), 2), Pen(INK.faded(0.45), 2));
    for (at, label) in y_ticks {
        svg.draw_line((left, y(at)), (right, y(at)), &grid)?;
        svg.draw_text(&label, &Label(HPos::Right, VPos::Center), (left - 12, y(at)))?;
    }
    for (at, label) in x_ticks {
        svg.draw_line((x(at), bottom), (x(at), bottom + 9), &rule)?;
        svg.draw_text(&label, &Label(HPos::Center, VPos::Top), (x(at), bottom + 18))?;
    }
    svg.draw_line((left, bottom), (right, bottom), &rule)?;
    for &Layer { mark, colour, ref points } in &chart.layers {
        let mut points = points.iter().map(|point| (x(point.0), y(point.1)));
        match mark {
            Mark::Line { width } => svg.draw_path(points, &Pen(colour, width))?,
            Mark::Area => svg.fill_polygon(points, &Pen(colour, 0))?,
            Mark::Dots { radius } => {
                points.try_for_each(|at| svg.draw_circle(at, radius, &Pen(colour, 0), true))?
            }
        }
    }
    svg.present()
}
