//! The page of a sweep.

use manychain_engine::{Cell, Curve, Gait, Sweep};

use crate::chart::{Axis, Chart, Colour, INK, Point, SERIES, extent};
use crate::html::{self, Html, Tone, html};
use crate::number::{MISSING, count, ess_per_step, or_missing, percent, significant, with_error};

const THEORY: Colour = INK.faded(0.45);

/// The page of a sweep.
pub fn sweep_page(sweep: &Sweep) -> String {
    let remarks = [&sweep.warnings[..], &sweep.findings].concat();
    let banner = match sweep.winner() {
        Some(best) => {
            let tone = if sweep.warnings.is_empty() { Tone::Good } else { Tone::Doubtful };
            let (scale, rate) = (best.scale_text(), percent(best.acceptance_rate));
            let Cell { proposal, shape, .. } = best;
            let advice =
                format!("`{proposal}` with shape `{shape}` accepts {rate} of steps there.");
            html::banner(tone, &format!("Best at scale {scale}."), &advice, &remarks)
        }
        None => html::banner(Tone::Bad, "No cell is usable.", "", &remarks),
    };
    let facts = html::facts(&[
        ("Cells", Some(count(sweep.rows.len()))),
        ("Chains in each", Some(count(sweep.chains))),
        ("Steps of each", Some(count(sweep.draws as usize))),
        ("Dimensions", (sweep.dimension > 0).then(|| count(sweep.dimension))),
        ("Seed", Some(sweep.seed.to_string())),
        ("Time", Some(format!("{} s", significant(sweep.seconds, 2)))),
    ]);
    let traces: Html = sweep.curves.iter().map(|curve| traces(sweep, curve)).collect();
    let traces_note =
        "The first steps of one chain, at the smallest, the best and the largest scale.";
    let command = |command: &String| {
        html::section("Next", "This command samples with the best cell.", &html! { pre : command; })
    };
    let sections = [
        Some(banner),
        Some(facts),
        Some(efficiency(sweep)),
        (!sweep.curves.is_empty()).then(|| html::section("Traces", traces_note, &traces)),
        Some(html::section("Cells", "Each ± is a standard error.", &table(sweep))),
        sweep.command.as_ref().map(command),
    ];
    html::document("sweep", "Proposal scalings", sections.into_iter().flatten())
}

fn label(cell: &Cell) -> String {
    format!("{}, shape {}", cell.proposal, cell.shape)
}

/// The acceptance rate and the ESS per step of a Gaussian walk on a standard normal target.
///
/// A step of length r is accepted with probability 2 Phi(-r / 2), which is averaged over the chi
/// distribution. The ESS is that of a geometric decay from the lag-one correlation.
fn gaussian_walk(dimension: usize, scale: f64) -> Point {
    let (freedom, nodes) = (dimension as f64 - 1.0, 400);
    // A long step is accepted only if its normal variates are small.
    let mode = freedom.sqrt();
    let (from, to) = ((mode - 7.0).max(0.0), (mode + 7.0).min(16.0 / scale));
    let (width, half) = ((to - from).max(0.0) / f64::from(nodes), dimension as f64 / 2.0);
    let constant = (half - 1.0) * std::f64::consts::LN_2 + libm::lgamma(half);
    let [mut acceptance, mut jump] = [0.0; 2];
    for node in 0..nodes * i32::from(width > 0.0) {
        let r = from + (f64::from(node) + 0.5) * width;
        let mass = libm::exp(freedom * libm::log(r) - r * r / 2.0 - constant) * width;
        let accepted = mass * libm::erfc(scale * r / 8f64.sqrt());
        acceptance += accepted;
        jump += accepted * scale * scale * r * r / dimension as f64;
    }
    (acceptance, jump / (4.0 - jump))
}

fn efficiency(sweep: &Sweep) -> Html {
    let series =
        || sweep.rows.chunk_by(|a, b| label(a) == label(b)).zip(SERIES.into_iter().cycle());
    let x = Axis::around(sweep.rows.iter().map(|cell| libm::log10(cell.scale))).of_logarithms();
    let grid = |low: f64, high: f64| (0..=120).map(move |k| low + (high - low) * k as f64 / 120.0);
    let walk = |scale: f64| gaussian_walk(sweep.dimension, scale);
    let walks = sweep.curves.iter().filter(|curve| curve.proposal == "walk");
    let by_scale = |curve: &Curve| {
        let point = |at: f64| (at, walk(libm::exp10(at) * curve.relative_size).1);
        Vec::from_iter(grid(x.low, x.high).map(point))
    };
    let by_scale: Vec<_> = walks.map(by_scale).collect();
    let by_rate = grid(-2.0, 2.5).map(|at| walk(libm::exp10(at) / (sweep.dimension as f64).sqrt()));
    let by_rate: Vec<_> = by_rate.filter(|_| !by_scale.is_empty()).collect();

    let error = |cell: &Cell| 2.0 * cell.ess_per_step_se.unwrap_or(0.0);
    let tops = sweep.rows.iter().map(|cell| cell.efficiency() + error(cell));
    let y = Axis::from_zero(tops.chain(by_rate.iter().map(|point| point.1)));
    let plot = |x: Axis, theory: &[Vec<Point>], place: fn(&Cell) -> Point| {
        let mut chart = Chart::new(x, y);
        theory.iter().for_each(|curve| chart.line(THEORY, 3, curve.iter().copied()));
        for (cells, colour) in series() {
            let point = |cell: &Cell| (place(cell).0, cell.efficiency());
            chart.line(colour.faded(0.45), 2, cells.iter().map(point));
            for cell in cells {
                let ((x, y), across, up) = (point(cell), 2.0 * place(cell).1, error(cell));
                chart.line(
                    colour,
                    3,
                    [(x, y - up), (x, y + up), (x, y), (x - across, y), (x + across, y)],
                );
                chart.dots(colour.faded(0.25), 15, cell.best.then_some((x, y)));
                let is_bound = cell.ess_per_step.is_none();
                chart.dots(colour, if is_bound { 7 } else { 5 }, [(x, y)]);
                chart.dots(Colour(255, 255, 255, 1.0), 4, is_bound.then_some((x, y)));
            }
        }
        chart
    };
    let against_scale = plot(x, &by_scale, |cell| (libm::log10(cell.scale), 0.0));
    let against_rate = plot(Axis::new(0.0, 1.0), &[by_rate], |cell| {
        (cell.acceptance_rate, cell.acceptance_rate_se)
    });
    let body = html! {
        p(class = "note") {
            @ for (cells, colour) in series() { : &colour.key(&label(&cells[0])); }
            @ if !by_scale.is_empty() { : &THEORY.key("theory: a walk on a Gaussian"); }
        }
        div(class = "plots two") {
            : &against_scale.figure("ESS per step, against the scale");
            : &against_rate.figure("ESS per step, against the acceptance rate");
        }
    };
    let note = "Bars reach two standard errors either way. A halo marks each proposal's best cell, \
        and a hollow dot is only an upper bound.";
    html::section("Efficiency", note, &body)
}

fn traces(sweep: &Sweep, curve: &Curve) -> Html {
    let (low, high) = extent(curve.traces.iter().flat_map(|trace| &trace.values).copied());
    let cells = sweep.rows.iter();
    let cells = cells.filter(|cell| cell.proposal == curve.proposal && cell.shape == curve.shape);
    let place = sweep.curves.iter().position(|other| other == curve).unwrap_or(0);
    let figures = curve.traces.iter().filter_map(|trace| {
        let cell = cells.clone().find(|cell| cell.scale == trace.scale)?;
        let x = Axis::new(0.0, trace.values.len() as f64).whole(true);
        let mut chart = Chart::new(x, Axis::around([low, high]));
        let points = (1..).map(f64::from).zip(trace.values.iter().copied());
        chart.line(SERIES[place % SERIES.len()], 3, points);
        let (scale, rate) = (cell.scale_text(), percent(cell.acceptance_rate));
        Some(chart.figure(&format!("Scale {scale}: {rate} accepted")))
    });
    html! {
        article {
            h3 { : &curve.column; : " "; small : cells.clone().next().map(label); }
            div(class = "plots three") { @ for figure in figures { : &figure; } }
        }
    }
}

fn table(sweep: &Sweep) -> Html {
    let row = |cell: &Cell| {
        html! {
            td : label(cell);
            td : cell.scale_text();
            td : with_error(cell.acceptance_rate, cell.acceptance_rate_se);
            td : with_error(cell.esjd, cell.esjd_se);
            td : ess_per_step(cell).unwrap_or(MISSING.into());
            td : or_missing(cell.ess_per_second, |speed| count(speed.round() as usize));
            td : or_missing(cell.rhat.filter(|rhat| rhat.is_finite()), |rhat| significant(rhat, 4));
            td {
                @ if cell.best {
                    span(class = "badge good") : "best";
                } else if cell.gait != Gait::Moves {
                    span(class = "badge doubtful") : cell.gait.to_string();
                }
            }
        }
    };
    let titles = ["", "Scale", "Accepted", "ESJD", "ESS per step", "ESS per second", "R-hat", ""];
    html::table(&titles, sweep.rows.iter().map(row))
}

#[cfg(test)]
mod tests {
    use super::gaussian_walk;

    #[test]
    fn the_theoretical_curve_has_the_exact_optima() {
        // The dimension, the scale with the largest ESJD, and that ESJD.
        for (dimension, scale, esjd) in [(1, 2.4264, 0.744_204), (10, 0.7564, 1.228_264)] {
            let jump = esjd / dimension as f64;
            assert!((gaussian_walk(dimension, scale).1 * (4.0 - jump) / jump - 1.0).abs() < 1e-4);
        }
        for scale in [0.1, 2.0, 100.0] {
            let exact = std::f64::consts::FRAC_2_PI * libm::atan(2.0 / scale);
            assert!((gaussian_walk(1, scale).0 / exact - 1.0).abs() < 1e-3, "{scale}");
        }
        assert!((gaussian_walk(10_000, 0.0238).0 - 0.234).abs() < 1e-3);
    }
}
