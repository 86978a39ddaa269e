//! The Laplace approximation: a normal at the mode, with the inverse negative Hessian.

mod derivatives;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

pub(crate) use derivatives::log_densities;

use crate::start::Landscape;
use crate::{Gaussian, Guess, Plan, SamplerError, Shape, Target};

const MAX_ITERATIONS: usize = 200;

/// The multiples of the Newton step that a line search tries, all in one evaluation.
const STEP_LENGTHS: [f64; 8] = [1.0, 2.0, 0.5, 0.25, 0.05, 5e-3, 1e-4, 1e-7];

/// A mode counts if it could change a variance by this share.
const NEGLIGIBLE_MODE: f64 = 1e-4;

/// A local maximum of the density.
#[derive(Clone, Debug)]
pub struct Mode {
    /// The Laplace approximation there.
    pub fit: Gaussian,
    /// The log density there.
    pub log_density: f64,
}

impl Mode {
    pub(crate) fn log_mass(&self) -> f64 {
        self.log_density + self.fit.log_volume()
    }
}

/// Newton's method with a line search, for at most so many `iterations`.
///
/// It works in coordinates z with x = point + Bz, and after each iteration rescales B so that the
/// curvature in z is the identity. So an ill-conditioned Hessian is never formed, and at the mode
/// BB' is its inverse. Where the density is not concave, it climbs by the eigenvalues' sizes.
pub fn find_mode(
    target: &dyn Target,
    guess: &Guess,
    iterations: usize,
) -> Result<Mode, SamplerError> {
    let mut point = DVector::from_column_slice(&guess.point);
    let mut basis = guess.basis.clone();
    let mut log_density = log_densities(target, 1, |_| guess.point.clone())?[0];
    for _ in 0..iterations {
        let derivatives = derivatives::differentiate(target, &point, &basis)?;
        if !derivatives.is_finite() {
            basis *= 0.01;
            continue;
        }
        let (whitening, concave) = whitening(&derivatives.curvature);
        // The differences are trusted only if the basis was already about the right size.
        let settled = derivatives.curvature.diagonal().iter().all(|c| (0.8..1.25).contains(c));
        basis *= &whitening;
        let gradient = whitening.tr_mul(&derivatives.gradient);
        let (step, decrement) = (&basis * &gradient, gradient.norm_squared());

        let trial = |index: usize| &point + &step * STEP_LENGTHS[index];
        let values = log_densities(target, STEP_LENGTHS.len(), |index| trial(index).data.into())?;
        let better = |best, index: usize| if values[index] > values[best] { index } else { best };
        let best = (0..values.len()).filter(|&index| values[index].is_finite()).reduce(better);
        let climbed = best.filter(|&best| values[best] > log_density);
        if let Some(best) = climbed {
            (point, log_density) = (trial(best), values[best]);
        }

        // The decrement is the squared distance to the mode, in standard deviations.
        if concave && settled && decrement < if climbed.is_some() { 1e-5 } else { 1e-2 } {
            return Ok(Mode { fit: Gaussian::from_basis(point.data.into(), &basis), log_density });
        }
        if !basis.iter().all(|entry| entry.abs() < 1e150) {
            return Err(SamplerError::NoMode("the log density is flat in some direction"));
        }
    }
    Err(SamplerError::NoMode("Newton's method reached no mode"))
}

/// A matrix W with W'CW = I, and whether C is positive definite. If it is not, its eigenvalues
/// are replaced by their sizes. No direction grows more than a hundredfold at once.
fn whitening(curvature: &DMatrix<f64>) -> (DMatrix<f64>, bool) {
    const LEAST_ROOT: f64 = 0.01;
    let mut identity = DMatrix::identity(curvature.nrows(), curvature.ncols());
    if let Some(lower) = curvature.clone().cholesky().map(|cholesky| cholesky.unpack())
        && lower.diagonal().min() > LEAST_ROOT
    {
        lower.tr_solve_lower_triangular_unchecked_mut(&mut identity);
        return (identity, true);
    }
    let Some(mut eigen) = curvature.clone().try_symmetric_eigen(f64::EPSILON, 100 * identity.len())
    else {
        return (identity * LEAST_ROOT, false);
    };
    for (mut vector, value) in eigen.eigenvectors.column_iter_mut().zip(eigen.eigenvalues.iter()) {
        vector /= value.abs().sqrt().max(LEAST_ROOT);
    }
    (eigen.eigenvectors, false)
}

/// The Laplace approximation at the heaviest mode that a run with this plan's seed and starts finds.
pub fn approximate(target: &dyn Target, plan: &Plan) -> Result<Gaussian, SamplerError> {
    let plan = Plan { shape: Some(Shape::Laplace), ..plan.clone() };
    Ok(Landscape::survey(target, &plan)?.modes.swap_remove(0))
}

/// The distinct modes reached from the guesses, heaviest first, without the negligible ones.
/// Fails only if no guess reaches one.
pub(crate) fn find_modes(
    target: &dyn Target,
    guesses: &[Guess],
) -> Result<Vec<Mode>, SamplerError> {
    let searches: Vec<_> =
        guesses.par_iter().map(|guess| find_mode(target, guess, MAX_ITERATIONS)).collect();
    let (mut found, mut failure) = (Vec::new(), SamplerError::NoMode("there is no starting point"));
    for search in searches {
        match search {
            Ok(mode) => found.push(mode),
            Err(error @ SamplerError::NoMode(_)) => failure = error,
            Err(error) => return Err(error),
        }
    }
    found.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
    let mut modes: Vec<Mode> = Vec::new();
    for mode in found {
        let is_new = modes.iter().all(|known| known.fit.squared_distance(&mode.fit.centre) > 0.1);
        let matters = modes.first().is_none_or(|main| {
            let leverage = 1.0 + main.fit.squared_distance(&mode.fit.centre);
            libm::exp(mode.log_mass() - main.log_mass()) * leverage > NEGLIGIBLE_MODE
        });
        if is_new && matters {
            modes.push(mode);
        }
    }
    if modes.is_empty() { Err(failure) } else { Ok(modes) }
}
