//! The targets that every proposal must get right. A new proposal is tested by being in
//! `ProposalKind`.

use manychain_kernel::{Lanes, Streams};
use manychain_sampler::{
    Gaussian, Independence, Moves, Plan, Prior, Proposal, ProposalKind, Shape, Step, Target,
    TargetError,
};
use strum::VariantNames;

use crate::{TOLERANCE, all_columns, estimate, start_with};

type Statistic = (fn(&[f64]) -> f64, f64);

pub struct Case {
    name: &'static str,
    dimension: usize,
    /// Returns the log density and writes the gradient.
    density: fn(&[f64], &mut [f64]) -> f64,
    /// Functions of a point, with their exact means. Each has an sd of about 1 or less.
    statistics: &'static [Statistic],
}

impl Target for Case {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn log_density(&self, points: &Lanes, out: &mut [f64]) -> Result<(), TargetError> {
        self.gradient(points, out, &mut points.clone())
    }

    fn has_gradient(&self) -> bool {
        true
    }

    fn gradient(
        &self,
        points: &Lanes,
        out: &mut [f64],
        gradient: &mut Lanes,
    ) -> Result<(), TargetError> {
        let (mut point, mut slope) = ([0.0; 8], [0.0; 8]);
        for (lane, out) in out.iter_mut().enumerate() {
            point.iter_mut().zip(points.lane(lane)).for_each(|(slot, x)| *slot = x);
            *out = (self.density)(&point[..self.dimension], &mut slope[..self.dimension]);
            gradient.set_lane(lane, &slope);
        }
        Ok(())
    }

    fn prior(&self) -> Result<Box<dyn Prior + '_>, TargetError> {
        Ok(Box::new(WideNormal))
    }
}

/// Any density is a prior times a likelihood. This prior is normal(0.3, 1.8) in each coordinate.
struct WideNormal;

impl Prior for WideNormal {
    fn draw(&self, streams: &mut Streams, points: &mut Lanes) -> Result<(), TargetError> {
        streams.normal(points.as_mut_slice());
        points.as_mut_slice().iter_mut().for_each(|x| *x = 0.3 + 1.8 * *x);
        Ok(())
    }

    fn log_density(&self, points: &Lanes, rows: &mut Lanes) -> Result<(), TargetError> {
        for lane in 0..points.width() {
            let squares: f64 = points.lane(lane).map(|x| (x - 0.3) * (x - 0.3)).sum();
            rows.set_lane(lane, &[-squares / (2.0 * 1.8 * 1.8), 0.0]);
        }
        Ok(())
    }
}

const SCALES: [f64; 5] = [1.0, 2.0, 0.5, 1.5, 1.0];
const EULER: f64 = 0.577_215_664_901_532_9;

pub const CASES: [Case; 3] = [
    // An AR(1) series with correlation 0.8, on unequal scales.
    Case {
        name: "correlated",
        dimension: 5,
        density: |x, gradient| {
            let mut total = -x[0] * x[0] / 2.0;
            gradient[0] = -x[0];
            for i in 1..5 {
                let error = x[i] / SCALES[i] - 0.8 * x[i - 1] / SCALES[i - 1];
                total -= error * error / 0.72;
                gradient[i] = -error / 0.36 / SCALES[i];
                gradient[i - 1] += 0.8 * error / 0.36 / SCALES[i - 1];
            }
            total
        },
        statistics: &[
            (|x| x[4], 0.0),
            (|x| x[0] * x[0], 1.0),
            (|x| x[1] * x[2], 0.8),
            (|x| x[0] * x[4], 0.4096),
            (|x| f64::from(x[1] > 2.0), 0.158_655_253_931_457),
        ],
    },
    // The logarithms of Gamma(2) variables are x0, x1 - x0 and x2.
    Case {
        name: "skewed",
        dimension: 3,
        density: |x, gradient| {
            let logs = [x[0], x[1] - x[0], x[2]];
            let gammas = logs.map(libm::exp);
            gradient.copy_from_slice(&[gammas[1] - gammas[0], 2.0 - gammas[1], 2.0 - gammas[2]]);
            (0..3).map(|i| 2.0 * logs[i] - gammas[i]).sum()
        },
        statistics: &[
            (|x| x[0], 1.0 - EULER),
            (|x| x[1], 2.0 - 2.0 * EULER),
            (|x| libm::exp(x[2]), 2.0),
            (|x| f64::from(x[2] < 0.0), 1.0 - 2.0 / std::f64::consts::E),
        ],
    },
    // Twice the first two shares of a Dirichlet(3, 4, 3), in a triangle.
    Case {
        name: "bounded",
        dimension: 2,
        density: |x, gradient| {
            let rest = 2.0 - x[0] - x[1];
            gradient.copy_from_slice(&[2.0 / x[0] - 2.0 / rest, 3.0 / x[1] - 2.0 / rest]);
            2.0 * libm::log(x[0]) + 3.0 * libm::log(x[1]) + 2.0 * libm::log(rest)
        },
        statistics: &[
            (|x| 3.0 * x[0], 1.8),
            (|x| 3.0 * x[1], 2.4),
            (|x| 3.0 * x[0] * x[0], 144.0 / 110.0),
            (|x| 5.0 * x[0] * x[1], 240.0 / 110.0),
        ],
    },
];

/// The first statistic that is wrong or imprecise.
pub fn fault(case: &Case, plan: Plan, proposal: Option<Moves>) -> Option<String> {
    let mut sampler = start_with(case, proposal.as_ref(), Plan { seed: 1, ..plan }, 256);
    let draws = sampler.sample(3000, 6, all_columns(case)[..].into()).unwrap();
    case.statistics.iter().enumerate().find_map(|(index, &(statistic, exact))| {
        let (mean, error) = estimate(&draws, statistic);
        let is_right = error < 0.03 && (mean - exact).abs() < TOLERANCE * error;
        (!is_right)
            .then(|| format!("{} statistic {index} is {mean} +- {error}, not {exact}", case.name))
    })
}

#[test]
fn every_proposal_with_every_shape_passes() {
    for proposal in ProposalKind::VARIANTS.iter().map(|name| name.parse::<ProposalKind>().unwrap())
    {
        let shapes: Vec<Option<Shape>> = match proposal {
            ProposalKind::Auto | ProposalKind::Prior => vec![None],
            // A centre and a scale matrix that are not the target's make no usable proposal.
            ProposalKind::Laplace => vec![Some(Shape::Laplace), Some(Shape::Dense)],
            _ => {
                let all = Shape::VARIANTS.iter().map(|name| name.parse().ok());
                all.filter(|&shape| proposal.uses_gradient() || shape != Some(Shape::LowRank))
                    .collect()
            }
        };
        for (shape, case) in
            shapes.into_iter().flat_map(|shape| CASES.iter().map(move |case| (shape, case)))
        {
            assert_eq!(
                fault(case, Plan { proposal, shape, ..Plan::default() }, None),
                None,
                "{proposal}, {shape:?}"
            );
        }
    }
}

/// A Langevin-like step that drifts towards 1, y = x + (1 - x) / 10 + scale Z.
struct Drifting {
    /// What the true Hastings term is multiplied by.
    honesty: f64,
}

impl Proposal for Drifting {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        step.streams.normal(step.candidate.as_mut_slice());
        for (ys, xs) in step.candidate.iter_rows_mut().zip(step.current.iter_rows()) {
            for (lane, (y, x)) in ys.iter_mut().zip(xs).enumerate() {
                let forward = *y;
                *y = 0.9 * x + 0.1 + step.scale[lane] * forward;
                let back = (x - 0.9 * *y - 0.1) / step.scale[lane];
                step.log_hastings[lane] += self.honesty * (forward * forward - back * back) / 2.0;
            }
        }
        Ok(())
    }
}

#[test]
fn a_users_asymmetric_proposal_passes_only_with_its_true_hastings_term() {
    for case in &CASES {
        let plan = || Plan { scale: Some(0.5), warmup: Some(2000), ..Plan::default() };
        assert_eq!(fault(case, plan(), Some(Drifting { honesty: 1.0 }.into())), None);
        assert!(
            fault(case, plan(), Some(Drifting { honesty: 0.0 }.into())).is_some(),
            "dropped, {}",
            case.name
        );
        assert!(
            fault(case, plan(), Some(Drifting { honesty: -1.0 }.into())).is_some(),
            "inverted, {}",
            case.name
        );
    }
}

#[test]
fn the_independence_proposal_fails_without_its_hastings_term() {
    for case in &CASES {
        let plan = Plan { proposal: ProposalKind::Laplace, no_hastings: true, ..Plan::default() };
        assert!(fault(case, plan, None).is_some(), "{}", case.name);
    }
    let wide = Independence::new(Gaussian::standard(3), 3.0);
    let plan = || Plan { scale: Some(1.5), ..Plan::default() };
    assert_eq!(fault(&CASES[1], plan(), Some(wide.clone().into())), None);
    assert!(fault(&CASES[1], Plan { no_hastings: true, ..plan() }, Some(wide.into())).is_some());
}
