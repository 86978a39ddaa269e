//! Metropolis-within-Gibbs: a random walk in some coordinates, with the others held.

use std::collections::HashMap;

use manychain_kernel::Operator;
use manychain_kernel::factor::Factor;
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::{Gaussian, Increment, Move, Proposal, SamplerError, Step, Target, TargetError, Walk};

/// A Gaussian random walk in some continuous coordinates.
#[derive(Clone, Debug)]
pub struct BlockWalk {
    coordinates: Vec<usize>,
    factor: Operator,
}

impl BlockWalk {
    /// Moves these `coordinates`. `factor` is a root of their shape.
    pub fn new(coordinates: Vec<usize>, factor: &Factor) -> Self {
        Self { coordinates, factor: Operator::of(factor) }
    }
}

impl Proposal for BlockWalk {
    fn propose(&self, step: Step<'_>) -> Result<(), TargetError> {
        let [z, jumps, spare] = Step::buffers(step.scratch);
        z.reshape(self.coordinates.len(), step.current.chains());
        jumps.reshape(z.rows(), z.chains());
        jumps.as_mut_slice().fill(0.0);
        step.streams.normal(z.as_mut_slice());
        self.factor.add_to(jumps, step.scale, z, spare);
        for (&coordinate, jumps) in self.coordinates.iter().zip(jumps.iter_rows()) {
            let row = step.candidate.row_mut(coordinate).iter_mut();
            row.zip(jumps).for_each(|(y, jump)| *y += jump);
        }
        Ok(())
    }
}

/// Coordinates that `gibbs` moves together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GibbsBlock {
    /// Its variables, or its one coordinate.
    pub name: String,
    /// In ascending order.
    pub coordinates: Vec<usize>,
    /// Its step size, as a multiple of the run's scale.
    pub scale: f64,
}

impl GibbsBlock {
    /// A block for each list of names, then one for each continuous coordinate that is left.
    pub(crate) fn partition(
        target: &dyn Target,
        named: &[Vec<String>],
    ) -> Result<Vec<Self>, SamplerError> {
        let names = target.coordinate_names();
        let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
        for (coordinate, name) in names.iter().enumerate() {
            let variable = name.split_once('[').map(|(variable, _)| variable);
            for key in variable.into_iter().chain([name.as_str()]) {
                places.entry(key).or_default().push(coordinate);
            }
        }
        let (mut blocks, mut is_taken) = (Vec::new(), vec![false; target.dimension()]);
        for list in named {
            let mut coordinates = Vec::new();
            for name in list {
                let refuse = |reason| SamplerError::BadBlock { name: name.clone(), reason };
                for &coordinate in places.get(&**name).ok_or(refuse(
                    "is no parameter of the model; derived and transformed ones cannot be moved",
                ))? {
                    match is_taken.get_mut(coordinate) {
                        None => {
                            return Err(refuse(
                                "is discrete, so it is drawn in a sweep of its own",
                            ));
                        }
                        Some(true) => return Err(refuse("is named twice")),
                        Some(taken) => *taken = true,
                    }
                    coordinates.push(coordinate);
                }
            }
            coordinates.sort_unstable();
            blocks.push(Self { name: list.join(","), coordinates, scale: 1.0 });
        }
        let left = names.iter().zip(is_taken).enumerate().filter(|(_, (_, taken))| !taken);
        let alone = |(at, (name, _)): (_, (&String, _))| Self {
            name: name.clone(),
            coordinates: vec![at],
            scale: 1.0,
        };
        blocks.extend(left.map(alone));
        Ok(blocks)
    }

    pub(crate) fn ideal_scale(&self) -> f64 {
        Walk::ideal_scale(Increment::Normal, self.coordinates.len())
    }

    /// A walk for each block, shaped by its covariance under `fit` given the other coordinates. The
    /// inverse of that is the block's part of the precision matrix.
    pub(crate) fn moves<'a>(blocks: &[Self], fit: &Gaussian) -> Vec<Move<'a>> {
        let dimension = fit.centre.len();
        let inverse = matches!(fit.factor, Factor::Lower(_)).then(|| {
            fit.basis().solve_lower_triangular_unchecked(&DMatrix::identity(dimension, dimension))
        });
        let walk = |block: &Self| {
            let (coordinates, size) = (block.coordinates.clone(), block.coordinates.len());
            let factor = match &inverse {
                None => Factor::Diagonal(coordinates.iter().map(|&at| fit.sd(at)).collect()),
                Some(inverse) => {
                    // If these columns are QR, the block's precision is R'R.
                    let root = inverse.select_columns(&coordinates).qr().unpack_r();
                    let basis =
                        root.solve_upper_triangular_unchecked(&DMatrix::identity(size, size));
                    Gaussian::from_basis(vec![0.0; size], &basis).factor
                }
            };
            Move::new(&block.name, BlockWalk::new(coordinates, &factor)).with_scale(block.scale)
        };
        blocks.iter().map(walk).collect()
    }
}
