//! A normal sample's mean from its full conditional, and its log sd by a random walk.

use manychain::kernel::factor::Factor;
use manychain::sampler::BlockWalk;
use manychain::{Density, Model, Move, Moves, Options, Proposal, Settings, Step, TargetError};

const DATA: [f64; 8] = [4.1, 5.3, 3.8, 6.0, 4.9, 5.5, 4.4, 5.2];
const COUNT: f64 = DATA.len() as f64;

/// Under a flat prior, the mean given the sd is normal around the data's.
struct MeanGivenSd;

impl Proposal for MeanGivenSd {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let centre = DATA.iter().sum::<f64>() / COUNT;
        let means = step.candidate.row_mut(0);
        step.streams.normal(means);
        for (lane, mean) in means.iter_mut().enumerate() {
            let error = step.current.row(1)[lane].exp() / COUNT.sqrt();
            let (new, old) = (*mean, (step.current.row(0)[lane] - centre) / error);
            step.log_hastings[lane] = (new * new - old * old) / 2.0;
            *mean = centre + error * new;
        }
        Ok(())
    }
}

fn main() -> Result<(), manychain::Error> {
    let target = Density::new(2, |x| {
        let squares: f64 = DATA.iter().map(|y| (y - x[0]).powi(2)).sum();
        -COUNT * x[1] - squares * (-2.0 * x[1]).exp() / 2.0
    });
    let walk = BlockWalk::new(vec![1], &Factor::identity(1));
    let moves = [Move::new("mean", MeanGivenSd), Move::new("log sd", walk).with_scale(0.6)];
    let model = Model::new(target).with_proposal(Moves::cycle(moves));
    let settings = Settings::new(Options { seed: Some(1), ..Options::default() })?;
    let report = manychain::sample(&model, &settings, &())?.report;
    println!("{:?}", report.verdict);
    for block in report.blocks {
        println!("{}: {:.3} accepted", block.name, block.acceptance_rate.unwrap_or(f64::NAN));
    }
    Ok(())
}
