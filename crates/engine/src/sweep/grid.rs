//! Which cells a sweep runs.

use clap::Args;
use manychain_kernel::factor::Factor;
use manychain_sampler::{
    Gaussian, Length, ProposalKind, SamplerError, Shape, Tails, Tuning, laplace,
};

use super::{Cell, Start};
use crate::error::refuse;
use crate::options::choice;
use crate::settings::check_scale;
use crate::{Model, Result, Settings};

const MOST_SCALES: usize = 1000;

/// An automatic grid has this many scales on each side of the theoretical optimum. It then moves
/// out while the best is at its edge, and halves the gaps around the best twice.
const SIDE: i32 = 4;
const MOST_EXTENSIONS: u32 = 8;
const REFINEMENTS: u32 = 2;

/// The proposals, shapes and scales to compare. Every combination is a cell.
#[derive(Clone, Debug, Default, Args)]
#[command(about = None, long_about = None, next_help_heading = "Grid")]
pub struct Grid {
    /// The scales [default: log-spaced around the theoretical optimum, refined near the best]
    #[arg(long, value_name = "S,...", value_delimiter = ',', allow_hyphen_values = true)]
    pub scales: Vec<f64>,

    /// The proposals: walk, uniform, laplace, mala or hmc [default: walk]
    #[arg(long = "proposal", value_name = "P,...", value_delimiter = ',')]
    #[arg(value_parser = choice::<ProposalKind>(), hide_possible_values = true)]
    pub proposals: Vec<ProposalKind>,

    /// The shapes [default: as for `sample`, so identity if scales are given]
    #[arg(long = "shape", value_name = "S,...", value_delimiter = ',')]
    #[arg(value_parser = choice::<Shape>())]
    pub shapes: Vec<Shape>,

    /// Keep each cell's draws, as a run folder under --out
    #[arg(long)]
    pub save_draws: bool,
}

impl Grid {
    pub(super) fn check(&self, model: &Model) -> Result<()> {
        self.scales.iter().try_for_each(|&scale| check_scale("--scales", scale))?;
        if self.scales.len() > MOST_SCALES {
            refuse!("`--scales` has {} scales, but may have {MOST_SCALES}", self.scales.len());
        }
        let unscaled = [ProposalKind::Auto, ProposalKind::Prior, ProposalKind::Gibbs];
        if let Some(proposal) = self.proposals.iter().find(|proposal| unscaled.contains(proposal)) {
            refuse!(
                "`{proposal}` has no one scale to sweep; compare `walk`, `uniform`, `laplace`, `mala` or `hmc`"
            );
        }
        if !model.target().discrete().is_empty() {
            refuse!(
                "a sweep compares steps in continuous parameters, but this model has discrete ones"
            );
        }
        let needs_gradient = self.proposals.iter().find(|proposal| proposal.uses_gradient());
        if let Some(&proposal) = needs_gradient.filter(|_| !model.target().has_gradient()) {
            return Err(SamplerError::NoGradient(proposal).into());
        }
        if model.proposal().is_some() && !(self.proposals.is_empty() && self.shapes.is_empty()) {
            refuse!("a model with its own proposal can sweep only the scale");
        }
        Ok(())
    }

    /// One series for each proposal and shape.
    pub(super) fn series(
        &self,
        model: &Model,
        settings: &Settings,
        start: &Start,
    ) -> Result<Vec<Series>> {
        let target = model.target();
        let proposals =
            if self.proposals.is_empty() { &[ProposalKind::Walk] } else { &self.proposals[..] };
        let has_scales = !self.scales.is_empty() || model.proposal().is_some();
        let (mut all, mut laplace_fit) = (Vec::<Series>::new(), None);
        for &proposal in proposals {
            let default = [proposal.default_shape(has_scales)];
            for &shape in if self.shapes.is_empty() { &default } else { &self.shapes[..] } {
                if all.iter().any(|series| {
                    (series.tuning.proposal, series.tuning.shape) == (proposal, shape)
                }) {
                    continue;
                }
                let fit = match shape {
                    Shape::Identity => Gaussian {
                        factor: Factor::identity(target.dimension()),
                        ..start.fit.clone()
                    },
                    Shape::Diagonal => start.fit.diagonal(),
                    Shape::Dense => start.fit.clone(),
                    Shape::LowRank => {
                        refuse!("a sweep has no `low-rank` shape; use `dense` or `diagonal`")
                    }
                    Shape::Laplace => match &laplace_fit {
                        Some(fit) => Gaussian::clone(fit),
                        None => laplace_fit
                            .insert(laplace::approximate(target, settings.plan())?)
                            .clone(),
                    },
                };
                let freedom = match (proposal, settings.options().df) {
                    (ProposalKind::Laplace, None) => Some(Tails::probe(target, &fit)?.freedom(1.0)),
                    (ProposalKind::Laplace, given) => given,
                    _ => None,
                };
                // The optimum for a Gaussian target, shrunk by how much wider the shape is than it.
                let scale =
                    proposal.ideal_scale(target.dimension()) / start.fit.relative_size(&fit);
                let name = model.proposal().map_or(proposal.to_string(), |_| "custom".into());
                let length = (proposal == ProposalKind::Hmc)
                    .then(|| Length::for_spread(fit.widest_spread(&start.fit)));
                let tuning =
                    Tuning { scale, freedom, length, ..Tuning::ideal(proposal, shape, fit) };
                all.push(Series {
                    name,
                    tuning,
                    cells: Vec::new(),
                    given: self.scales.clone(),
                    extensions: 0,
                    refinements: 0,
                });
            }
        }
        Ok(all)
    }
}

/// The cells of one proposal and shape.
pub(super) struct Series {
    pub name: String,
    /// With the theoretical optimum as its scale.
    pub tuning: Tuning,
    /// By ascending scale.
    pub cells: Vec<Cell>,
    given: Vec<f64>,
    extensions: u32,
    refinements: u32,
}

impl Series {
    pub fn insert(&mut self, cell: Cell) {
        self.cells.insert(self.cells.partition_point(|other| other.scale < cell.scale), cell);
    }

    /// The position of the most efficient cell, preferring one whose ESS could be estimated.
    pub fn leader(&self) -> Option<usize> {
        let rank = |index: usize| {
            (self.cells[index].ess_per_step.is_some(), self.cells[index].efficiency())
        };
        let moving = (0..self.cells.len()).filter(|&index| self.cells[index].efficiency() > 0.0);
        moving.reduce(|best, index| if rank(index) > rank(best) { index } else { best })
    }

    /// The scales to measure next, given the cells so far.
    pub fn next_scales(&mut self) -> Vec<f64> {
        // The other proposals fail much sooner than a walk does, away from their optimum.
        let is_walk = matches!(self.tuning.proposal, ProposalKind::Walk | ProposalKind::Uniform);
        let ratio = if is_walk { 2.0 } else { 1.25 };
        let mut scales = match (self.cells.is_empty(), self.given.is_empty(), self.leader()) {
            (true, false, _) => self.given.clone(),
            (true, true, _) => (-SIDE..=SIDE)
                .map(|k| round(self.tuning.scale * libm::pow(ratio, k.into())))
                .collect(),
            (false, true, Some(leader)) => self.around(leader, ratio),
            _ => Vec::new(),
        };
        scales.sort_by(f64::total_cmp);
        scales.dedup();
        scales.retain(|&scale| {
            scale.is_finite() && self.cells.iter().all(|cell| cell.scale != scale)
        });
        scales
    }

    fn around(&mut self, leader: usize, ratio: f64) -> Vec<f64> {
        let best = self.cells[leader].scale;
        let neighbours =
            [leader.checked_sub(1), Some(leader + 1).filter(|&i| i < self.cells.len())];
        match neighbours.map(|index| index.map(|index| self.cells[index].scale)) {
            [Some(below), Some(above)] if self.refinements < REFINEMENTS => {
                self.refinements += 1;
                vec![round((below * best).sqrt()), round((best * above).sqrt())]
            }
            [below @ None, _] | [below, None] if self.extensions < MOST_EXTENSIONS => {
                self.extensions += 1;
                vec![round(if below.is_none() { best / ratio } else { best * ratio })]
            }
            _ => Vec::new(),
        }
    }
}

/// Three significant digits, so that the scale that is printed is the scale that ran.
fn round(scale: f64) -> f64 {
    format!("{scale:.2e}").parse().unwrap_or(scale)
}
