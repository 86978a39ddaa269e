//! Starting points given as values of the declared parameters.

use manychain_stan_syntax::ast::Declaration;

use crate::Program;
use crate::eval::{Evaluator, declarations};
use crate::fault::{Fault, Result};
use crate::parameters::is_discrete;
use crate::record::Stored;
use crate::transform::Transform;
use crate::value::{Scalar, Value};

impl Program {
    /// Changes the coordinates of each parameter that has a column in `given`. The other parameters
    /// keep their coordinates, so they move with any bound that depends on one that is given.
    pub(crate) fn place(&self, point: &mut [f64], given: &[(usize, f64)]) -> Result<()> {
        let mut given = given.to_vec();
        given.sort_by_key(|&(column, _)| column);
        let mut given = &given[..];
        let (mut continuous, mut discrete) = point.split_at_mut(self.compiled.layout.dimension);
        let mut evaluator = self.evaluator();
        for (declaration, stored) in
            declarations(&self.tree.parameters).zip(&self.compiled.recorder.stored)
        {
            if given.is_empty() {
                break;
            }
            let own;
            (own, given) =
                given.split_at(given.partition_point(|&(column, _)| column < stored.rows.end));
            let point = if is_discrete(declaration) { &mut discrete } else { &mut continuous };
            *point = place_one(&mut evaluator, declaration, stored, std::mem::take(point), own)
                .map_err(|fault| fault.about(&declaration.name.text))?;
        }
        let Some(&(column, _)) = given.first() else { return Ok(()) };
        let name = &manychain_sampler::Target::columns(self)[column].name;
        Err(Fault::fatal(format!("`{name}` is not a parameter, but follows from them")))
    }
}

/// Defines one parameter from the first coordinates of `point`, and gives the rest of them.
fn place_one<'a, 'p>(
    evaluator: &mut Evaluator<'a>,
    declaration: &'a Declaration,
    stored: &Stored,
    point: &'p mut [f64],
    given: &[(usize, f64)],
) -> Result<&'p mut [f64]> {
    let dims = evaluator.dims(declaration)?;
    let transform = match is_discrete(declaration) {
        true => Transform::Identity,
        false => evaluator.transform(declaration, &dims)?,
    };
    let (own, rest) = point.split_at_mut(transform.coordinates(declaration.ty, &dims)?);
    let mut value = if given.len() == stored.rows.len() {
        Value::new(declaration.ty, dims, vec![Scalar::ZERO; given.len()])
    } else {
        let coordinates: Vec<_> = own.iter().map(|&u| u.into()).collect();
        transform.constrain(
            &mut evaluator.math,
            (declaration.ty, &dims),
            &coordinates,
            &mut Vec::new(),
        )?
    };
    if !given.is_empty() {
        let offsets: Vec<_> = stored.places().map(|(_, offset)| offset).collect();
        for &(column, x) in given {
            if is_discrete(declaration) && x.fract() != 0.0 {
                return Err(Fault::fatal(format!(" is an int, so it cannot be {x}")).unnamed());
            }
            value.elements_mut()[offsets[column - stored.rows.start]] = x.into();
        }
        let is_partial =
            given.len() < offsets.len() && matches!(transform, Transform::Structured(_));
        evaluator.validate_value(declaration, &value).map_err(|fault| match is_partial {
            true => {
                Fault::fatal(" has elements that constrain one another; give them all").unnamed()
            }
            false => fault,
        })?;
        for (to, from) in own.iter_mut().zip(transform.unconstrain(&mut evaluator.math, &value)?) {
            *to = from.known().unwrap_or(f64::NAN);
        }
        if !own.iter().all(|u| u.is_finite()) {
            return Err(
                Fault::fatal(" must start strictly inside its range, not on the edge").unnamed()
            );
        }
    }
    evaluator.define(declaration.slot, value);
    Ok(rest)
}
