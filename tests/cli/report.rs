//! The HTML pages.

#[cfg(unix)]
mod browser;

use std::fmt::Write;
use std::fs;

use manychain::{Density, Grid, Model, Options, Resume, Settings, report};

use crate::support::{SMALL, Sandbox, assert_mentions};

const FREE_THROWS: &str = "@free_throws.stan --data @free_throws.json --seed 1";
type Point = (f64, f64);

const BARS: &str = "#0072B2";
const EXACT: &str = "#D55E00";

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.path(file)).unwrap()
}

/// The page that `report` writes for `path`.
fn page(sandbox: &Sandbox, path: &str) -> String {
    read(sandbox, sandbox.json(&format!("report {path}"), 0)["out"].as_str().unwrap())
}

/// The first plot whose caption starts so.
fn plot<'a>(page: &'a str, caption: &str) -> &'a str {
    let start = page.find(&format!("<figcaption>{caption}")).expect(caption);
    page[start..].split("</svg>").next().unwrap()
}

/// The corners of each `polygon` or `polyline` of one colour.
fn shapes(plot: &str, tag: &str, colour: &str) -> Vec<Vec<Point>> {
    let point =
        |pair: &str| pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()));
    let lines =
        plot.lines().filter(|line| line.starts_with(&format!("<{tag}")) && line.contains(colour));
    lines.map(|line| line.split(['"', ' ']).filter_map(point).collect()).collect()
}

/// The names over the plots, in order.
fn panels(page: &str) -> Vec<&str> {
    page.split("<h3>").skip(1).map(|rest| rest.split(" <small>").next().unwrap()).collect()
}

/// A file of 4 chains, with a value for each column, chain and draw.
fn draws_file(
    names: &[String],
    draws: usize,
    value: impl Fn(usize, usize, usize) -> f64,
) -> String {
    let mut text = format!("chain,draw,{}\n", names.join(","));
    for (chain, draw) in (0..4).flat_map(|chain| (0..draws).map(move |draw| (chain, draw))) {
        write!(text, "{chain},{draw}").unwrap();
        (0..names.len())
            .for_each(|column| write!(text, ",{:e}", value(column, chain, draw)).unwrap());
        text.push('\n');
    }
    text
}

/// Uniform, and independent for each argument.
fn noise(column: usize, chain: usize, draw: usize) -> f64 {
    let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mix(mix(mix((column << 40 | chain << 20 | draw) as u64 + 1))) >> 11) as f64
        / (1u64 << 53) as f64
}

/// The largest gap between the drawn histogram and the drawn density, over the density's height.
fn miss(page: &str) -> f64 {
    let plot = plot(page, "Histogram");
    let (bars, curve) = (&shapes(plot, "polygon", BARS)[0], &shapes(plot, "polyline", EXACT)[0]);
    let floor = bars.last().unwrap().1;
    let peak = curve.iter().map(|point| floor - point.1).fold(0.0, f64::max);
    let gap = |(bar, over): (&[Point], &[Point])| {
        (bar[0].1 - over.iter().map(|point| point.1).sum::<f64>() / 4.0).abs()
    };
    bars.chunks(2).zip(curve.chunks(4)).map(gap).fold(0.0, f64::max) / peak
}

#[test]
fn the_exact_density_fits_a_right_run_and_shows_up_a_wrong_one() {
    let sandbox = Sandbox::new();
    for proposal in ["laplace", "prior"] {
        let line = format!("sample {FREE_THROWS} --proposal {proposal} --draws 2000 --report");
        sandbox.json(&format!("{line} --out {proposal}"), 0);
        sandbox.json(&format!("{line} --out wrong-{proposal} --no-hastings"), 3);
        let [right, wrong] =
            ["", "wrong-"].map(|kind| read(&sandbox, &format!("{kind}{proposal}/report.html")));
        // The quantiles of Beta(5, 3), whatever the draws are.
        let quantiles = "median 0.636, 95% interval 0.290 to 0.901";
        assert_mentions(&right, &["Converged.", quantiles]);
        assert_mentions(&wrong, &["Invalid.", quantiles]);
        // The tallest bar has a standard error of about 1%.
        assert!(miss(&right) < 0.05 && miss(&wrong) > 0.12, "{} {}", miss(&right), miss(&wrong));
    }
}

#[test]
fn the_exact_density_follows_a_falling_transform_and_is_dropped_when_the_model_changes() {
    let sandbox = Sandbox::new();
    let program = "parameters { real<upper=0> x; } model { target += x; }";
    sandbox.write("m.stan", program);
    sandbox.json("sample m.stan --draws 2000 --seed 1 --out run", 0);
    let drawn = page(&sandbox, "run");
    assert_mentions(&drawn, &["median -0.69, 95% interval -3.69 to -0.03"]);
    assert!(miss(&drawn) < 0.05);

    sandbox.write("m.stan", program.replace("+= x", "+= 2 * x"));
    assert_mentions(&page(&sandbox, "run"), &["exact density is not drawn", "have changed"]);
    fs::remove_file(sandbox.path("m.stan")).unwrap();
    assert_mentions(&page(&sandbox, "run"), &["exact density is not drawn", "m.stan", "Trace"]);
}

#[test]
fn discrete_quantities_get_a_bar_for_each_value() {
    let sandbox = Sandbox::new();
    let heights = |page: &str| -> Vec<f64> {
        let bars = shapes(plot(page, "Histogram"), "polygon", BARS);
        let heights: Vec<_> = bars.iter().map(|bar| bar[0].1 - bar[2].1).collect();
        heights.iter().map(|height| height / heights.iter().sum::<f64>()).collect()
    };
    let assert_near = |found: Vec<f64>, expected: [f64; 3]| {
        assert_eq!(found.len(), 3);
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01), "{found:?}");
    };
    sandbox.json("sample @grid.toml --draws 2000 --seed 1 --out grid", 0);
    let grid = page(&sandbox, "grid");
    assert_near(heights(&grid), [9.0, 64.0, 81.0].map(|weight| weight / 154.0));
    assert_eq!(
        plot(&grid, "Histogram")
            .lines()
            .filter(|line| line.starts_with("<circle") && line.contains(EXACT))
            .count(),
        3
    );

    sandbox.write(
        "k.csv",
        draws_file(&["k".into()], 100, |_, _, draw| [-1.0, 2.0, 2.0, 3.0][draw % 4]),
    );
    assert_near(heights(&page(&sandbox, "k.csv")), [0.25, 0.5, 0.25]);
}

#[test]
fn the_printed_command_repeats_the_run_and_saved_warm_up_is_shaded() {
    let sandbox = Sandbox::new();
    let flags = "--chains 8 --draws 50 --save-warmup --derive '-x > 0' --interval 0.9 --hdi";
    sandbox.sampled(&format!("sample {SMALL} {flags} --out run"));
    let page = page(&sandbox, "run/draws");
    assert_mentions(&page, &["warm-up shaded", "x against (Intercept)", "by chain"]);
    assert_mentions(&page, &["<td>-x &gt; 0</td>", "90% HDI from", "median and 90% HDI"]);
    let command = page.split("<pre>manychain ").nth(1).unwrap().split("</pre>").next().unwrap();
    let command = command.replace("&gt;", ">");
    sandbox.sampled(&format!("{command} --out again"));
    assert_eq!(sandbox.draws("run"), sandbox.draws("again"));
}

#[test]
fn a_page_keeps_up_with_its_run() {
    let sandbox = Sandbox::new();
    let fact = |label: &str, value: u32| format!("<dt>{label}</dt><dd>{value}</dd>");
    let line = format!("sample {SMALL} --chains 8 --draws 50 --seed 1");
    sandbox.sampled(&format!("{line} --no-summary --out run --report"));
    assert_mentions(&read(&sandbox, "run/report.html"), &[&fact("Draws of each", 50), "Bulk ESS"]);
    sandbox.sampled("resume run --draws 70");
    assert_mentions(&read(&sandbox, "run/report.html"), &[&fact("Draws of each", 70)]);
    let longer = Resume { draws: Some(80), ..Resume::default() };
    manychain::resume(&sandbox.path("run"), &longer, None, &()).unwrap();
    assert!(!sandbox.path("run/report.html").exists());

    sandbox.sampled(&format!("{line} --out shards --shard 1/2 --report"));
    assert_mentions(&read(&sandbox, "shards/report.html"), &[&fact("Chains", 4), "2/2 is missing"]);
    sandbox.sampled(&format!("{line} --out shards --shard 2/2"));
    assert_mentions(&read(&sandbox, "shards/report.html"), &[&fact("Chains", 8)]);
}

#[test]
fn of_many_quantities_the_worst_come_first_and_the_rest_are_counted() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..600).map(|column| format!("x{column}")).collect();
    let shift = |column, chain| {
        if chain == 2 {
            [(590, 3.0), (7, 0.4)].iter().find(|s| s.0 == column).map_or(0.0, |s| s.1)
        } else {
            0.0
        }
    };
    sandbox.write("d.csv", draws_file(&names, 100, |j, c, i| noise(j, c, i) + shift(j, c)));
    let page = page(&sandbox, "d.csv");
    assert_eq!((&panels(&page)[..2], panels(&page).len()), (&["x590", "x7"][..], 60));
    assert_mentions(&page, &["540 are left out", "100 are left out"]);
    assert_mentions(&plot(&page, "Ranks"), &["chain 2 is"]);
}

#[test]
fn autocorrelation_and_pairs_show_what_the_draws_have() {
    let sandbox = Sandbox::new();
    let value = |column, chain, draw: usize| match column {
        // A moving sum of four, whose correlation falls by a quarter at each lag.
        0 | 2 => (0..4).map(|k| noise(0, chain, draw + k)).sum::<f64>() * (1.0 - column as f64),
        1 => noise(1, chain, draw),
        _ => f64::from(draw == 5),
    };
    sandbox
        .write("d.csv", draws_file(&["a", "b", "c", "divergent__"].map(String::from), 5000, value));
    let page = page(&sandbox, "d.csv");
    let line = &shapes(plot(&page, "Autocorrelation"), "polyline", BARS)[0];
    // Read off the axis, as a user would.
    let height_of = |label: &str| -> f64 {
        let texts =
            plot(&page, "Autocorrelation").split("<text").filter(|text| text.contains("\"end\""));
        let text =
            texts.into_iter().find(|text| text.contains(&format!("\n{label}\n"))).expect(label);
        text.split('"').nth(3).unwrap().parse().unwrap()
    };
    let (zero, one) = (height_of("0"), height_of("1.0"));
    for (point, exact) in line.iter().zip([1.0, 0.75, 0.5, 0.25, 0.0, 0.0]) {
        // Bartlett's standard error is at most sqrt(2.75 / 20,000) = 0.012.
        assert!(((zero - point.1) / (zero - one) - exact).abs() < 0.053, "{line:?}");
    }
    assert_eq!(plot(&page, "c against a; correlation -1.00").matches(EXACT).count(), 4);
}

#[test]
fn extreme_draws_give_plots_within_their_frames() {
    let sandbox = Sandbox::new();
    let value = |column, chain, draw| match (column, noise(column, chain, draw)) {
        (0, _) => 2.5,
        (1, _) => f64::NAN,
        (2, u) => (u - 0.5) * 2.0 * f64::MAX,
        (3, u) => u * 1e-310,
        (4, u) => 1e15 + u,
        (5, u) => 1.0 / (u - 0.5),
        (6, u) if u < 0.3 => f64::INFINITY,
        (7, _) => chain as f64 / 3.0,
        (_, u) => u,
    };
    let names: Vec<_> = (0..9).map(|column| format!("x{column}")).collect();
    for draws in [1, 2, 300] {
        sandbox.write("d.csv", draws_file(&names, draws, value));
        let page = page(&sandbox, "d.csv");
        assert_eq!(panels(&page).len(), 9);
        let points = ["polygon", "polyline"].map(|tag| shapes(&page, tag, "")).concat().concat();
        assert!(points.len() > 50);
        assert!(points.iter().all(|(x, y)| (0.0..=900.0).contains(x) && (0.0..=500.0).contains(y)));
    }
}

#[test]
fn cmdstan_files_are_the_chains_of_one_page() {
    let sandbox = Sandbox::new();
    for chain in 0..2 {
        let rows = (0..50)
            .map(|draw| format!("{},0.9,{}\n", noise(0, chain, draw), noise(1, chain, draw)));
        let header = "# model = m\n# method = sample (Default)\nlp__,accept_stat__,theta.1\n";
        sandbox.write(&format!("fit-{chain}.csv"), header.to_owned() + &String::from_iter(rows));
    }
    let page = page(&sandbox, "fit-0.csv fit-1.csv");
    assert_eq!(panels(&page), ["theta[1]", "lp__"]);
    assert_mentions(&page, &["<dt>Chains</dt><dd>2</dd>", "From 90.0%"]);
}

#[test]
fn a_page_replaces_no_other_kind_of_file() {
    let sandbox = Sandbox::new();
    sandbox.sampled(&format!("sample {SMALL} --chains 8 --draws 20 --out run"));
    sandbox.refused("report run --out small.csv", &["small.csv", ".html"]);
    sandbox.refused("report run --out run/draws/page.html", &["only draws"]);
    sandbox.refused("report nowhere", &["nowhere"]);
    sandbox.refused(&format!("sweep {SMALL} --report"), &["--out"]);
    assert_eq!(read(&sandbox, "small.csv"), crate::support::SMALL_CSV);
}

#[test]
fn a_sweep_has_the_same_page_from_memory_and_from_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.json("sweep @quartic.stan --scales 0.01,1,2,10,1e200 --seed 1 --out s --report", 0);
    let written = read(&sandbox, "s/report.html");
    assert_eq!(written, page(&sandbox, "s"));
    assert_mentions(&written, &["Best at scale 2.", "theory", "frozen"]);
    assert!(!written.contains("&lt; 0<"), "a frozen cell has no bound on its ESS");
    let moves = |caption| {
        let trace = &shapes(plot(&written, caption), "polyline", BARS)[0];
        trace.windows(2).filter(|pair| (pair[0].1 - pair[1].1).abs() > 20.0).count()
    };
    assert!(moves("Scale 0.01:") == 0 && moves("Scale 2:") > 80 && moves("Scale 1e200:") == 0);
}

const JOBS: &str = "
    defaults = { data = 'small.csv', formula = 'y ~ x', family = 'poisson', seed = 1 }
    job = [{ name = 'NA' }, { name = '<script>', draws = 5 }, { name = '007', formula = 'y ~ z' }]";

#[test]
fn a_batch_lists_its_jobs_worst_first() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.toml", JOBS);
    assert_eq!(sandbox.run("batch jobs.toml --out b --report").status, Some(1));
    let page = read(&sandbox, "b/report.html");
    let names: Vec<_> =
        page.split("<tr><td>").skip(1).map(|row| row.split('<').next().unwrap()).collect();
    assert_eq!(names, ["007", "&lt;script&gt;", "NA"]);
    assert_mentions(&page, &["2 of 3 jobs did not pass", "<code>z</code>", "too short"]);
}

#[test]
fn a_fit_and_a_sweep_in_memory_have_pages() {
    let model = Model::new(Density::new(1, |x| -x[0] * x[0] / 2.0));
    let settings = Settings::new(Options { seed: Some(1), ..Options::default() }).unwrap();
    let fit = manychain::sample(&model, &settings, &()).unwrap();
    let page = report::fit_page(&fit, Some(&model), Some(&settings)).unwrap();
    assert_mentions(&page, &["95% interval -1.96 to 1.96", "<dt>seed</dt>"]);
    assert!(!page.contains("<pre>"), "no command can repeat a model written in Rust");
    assert_eq!(panels(&report::fit_page(&fit, None, None).unwrap()), ["x", "lp__"]);
    let sweep = manychain::sweep(&model, &settings, &Grid::default(), &()).unwrap();
    assert_eq!(panels(&report::sweep_page(&sweep)), ["x"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium"]
fn pages_open_in_chromium_with_no_error_and_no_request() {
    let sandbox = Sandbox::new();
    let names = ["<script>", "</title></svg><img src=missing.png>", &"long".repeat(60)];
    // One chain lies apart, so that the warnings have the names too.
    let value = |column, chain, draw| noise(column, chain, draw) + f64::from(chain == 0);
    sandbox.write("<b>.csv", draws_file(&names.map(String::from), 100, value));
    sandbox.json("report '<b>.csv' --out file.html", 0);
    sandbox.write("t.csv", crate::support::SMALL_CSV.replace("y,x", "y,<script>"));
    let model = "--data t.csv --formula 'y ~ `<script>`' --family poisson --seed 1 --report";
    sandbox.json(&format!("sample {model} --save-warmup --out run"), 0);
    sandbox.json(&format!("sweep {model} --out sweep"), 0);
    sandbox.write("jobs.toml", JOBS);
    sandbox.run("batch jobs.toml --out batch --report");

    let mut browser = browser::Browser::start();
    for file in ["file.html", "run/report.html", "sweep/report.html", "batch/report.html"] {
        for width in [1366, 360] {
            let visit = browser.visit(&sandbox.path(file), width);
            assert!(visit.messages.is_empty() && visit.requests.is_empty(), "{file}: {visit:?}");
            assert_eq!((visit.scripts, visit.overflow), (0, 0), "{file} at {width}");
            assert_mentions(&visit.text, &["<script>"]);
        }
    }

    // Each of those checks fails on a page that deserves it.
    let unescaped = "<script>1</script><img src=missing.png><hr width=2000></main>";
    sandbox.write("bad.html", read(&sandbox, "file.html").replace("</main>", unescaped));
    let visit = browser.visit(&sandbox.path("bad.html"), 360);
    assert_mentions(&visit.requests.concat(), &["missing.png"]);
    assert!(!visit.messages.is_empty() && visit.scripts == 1 && visit.overflow > 0, "{visit:?}");
}
