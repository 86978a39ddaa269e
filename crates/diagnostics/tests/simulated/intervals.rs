//! Intervals, their standard errors, and histograms.

use manychain_diagnostics::*;

use crate::processes::{Process, Random};

#[test]
fn the_ends_of_an_interval_stray_by_their_standard_errors() {
    const RUNS: usize = 200;
    const EXACT: f64 = 1.6448536269514722;
    let (mut random, mut workspace) = (Random::new(11), Workspace::default());
    for (chains, draws, shortest) in [(4, 1000, false), (4, 1000, true), (64, 200, true)] {
        let mut squares = 0.0;
        for _ in 0..RUNS {
            let values = Process::Autoregressive(0.5).run(&mut random, chains, draws);
            let interval = Interval { probability: 0.9, shortest };
            let row = workspace.summarize_with(Draws::new(&values, chains), None, interval);
            let z = (row.upper.unwrap() - EXACT) / row.mcse_upper.unwrap();
            squares += z * z;
        }
        // A root mean square of 200 normals has a standard error of 0.05. Standard errors that are
        // estimated, as from 16 batches, raise it by up to 0.07.
        let spread = (squares / RUNS as f64).sqrt();
        assert!((0.775..1.3).contains(&spread), "{chains} x {draws}, {shortest}: {spread}");
    }
}

#[test]
fn a_histogram_has_whole_bins_for_whole_numbers() {
    let bars = |values: Vec<f64>| summarize(Draws::new(&values, 1), None).histogram;
    assert_eq!(bars(vec![3.0, 1.0, 3.0, 4.0, 3.0]), [1, 0, 3, 1]);
    assert_eq!(bars((0..1000).map(|i| f64::from(i == 7)).collect()), [999, 1]);
    assert_eq!(bars((0..30).map(f64::from).collect()), [3; 10]);
    assert_eq!(bars((0..120).map(|i| 0.25 + f64::from(i)).collect()), [10; 12]);
    assert_eq!(bars(vec![0.5; 20]), [0; 0]);
}
