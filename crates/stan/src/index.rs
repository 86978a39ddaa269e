//! Reading and writing parts of containers.

use manychain_stan_syntax::{Base, Type};

use crate::fault::{Cause, Fault, Result};
use crate::limits::element_count;
use crate::math::Math;
use crate::value::{Scalar, Value, shape};

/// An evaluated index, counted from 1.
#[derive(Clone)]
pub(crate) enum Pick {
    /// Drops its dimension.
    One(Scalar),
    /// An array of ints.
    Many(Value),
    /// Inclusive, and to the end if no end is given.
    Range(i64, Option<i64>),
}

/// In generated quantities, a choice among more elements than this is quicker one draw at a time.
const MAX_GENERATED_CHOICES: usize = 256;

/// The condition under which some indices that vary take these values.
type Choice = (Scalar, Vec<Pick>);

/// The elements that some indices select.
struct Selection {
    ty: Type,
    dims: Vec<usize>,
    offsets: Vec<usize>,
}

#[inline]
fn position(index: f64, extent: usize) -> Result<usize> {
    if index >= 1.0 && index <= extent as f64 {
        return Ok(index as usize - 1);
    }
    Err(if index == f64::from(i32::MIN) {
        Fault::fatal(" is indexed by an int that was never given a value").unnamed()
    } else {
        Fault::fatal(format!(" has no index {index}: its size there is {extent}")).unnamed()
    })
}

/// The offset of the one element that `picks` name, in the usual case that they are plain numbers.
#[inline]
fn element_offset(dims: &[usize], picks: &[Pick]) -> Result<Option<usize>> {
    if picks.len() != dims.len() {
        return Ok(None);
    }
    let mut offset = 0;
    for (pick, &extent) in picks.iter().zip(dims) {
        let &Pick::One(Scalar::Known(index)) = pick else { return Ok(None) };
        offset = offset * extent + position(index, extent)?;
    }
    Ok(Some(offset))
}

fn positions(pick: &Pick, extent: usize) -> Result<Vec<usize>> {
    let fixed = |index: &Scalar| {
        let refusal = || Fault::varying("an assignment through an array of indices");
        position(index.known().ok_or_else(refusal)?, extent)
    };
    match pick {
        Pick::One(index) => Ok(vec![fixed(index)?]),
        Pick::Many(indices) => indices.elements().iter().map(fixed).collect(),
        &Pick::Range(from, to) => match to.unwrap_or(extent as i64) {
            to if to < from => Ok(Vec::new()),
            to => Ok((position(from as f64, extent)?..=position(to as f64, extent)?).collect()),
        },
    }
}

/// Several arrays of indices select every combination.
fn select(ty: Type, dims: &[usize], picks: &[Pick]) -> Result<Selection> {
    let kept = |axis: usize| !matches!(picks.get(axis), Some(Pick::One(_)));
    let mut selection = Selection {
        ty: Type::new(ty.base, (0..ty.dims).filter(|&axis| kept(axis)).count()),
        dims: Vec::new(),
        offsets: vec![0],
    };
    selection.ty.base = match (ty.base, kept(ty.dims), kept(ty.dims + 1)) {
        (Base::Vector | Base::RowVector, false, _) | (Base::Matrix, false, false) => Base::Real,
        (Base::Matrix, false, true) => Base::RowVector,
        (Base::Matrix, true, false) => Base::Vector,
        (base, ..) => base,
    };
    for (axis, &extent) in dims.iter().enumerate() {
        let positions = positions(picks.get(axis).unwrap_or(&Pick::Range(1, None)), extent)?;
        let mut offsets =
            Vec::with_capacity(element_count(&[selection.offsets.len(), positions.len()])?);
        for outer in &selection.offsets {
            offsets.extend(positions.iter().map(|inner| outer * extent + inner));
        }
        selection.offsets = offsets;
        selection.dims.extend(kept(axis).then_some(positions.len()));
    }
    Ok(selection)
}

impl Math {
    /// `value[picks]`.
    #[inline]
    pub fn read(&mut self, value: &Value, picks: &[Pick]) -> Result<Value> {
        match element_offset(value.dims(), picks)? {
            Some(offset) if value.is_int() => {
                Ok(Value::Int(self.on_path(value.elements()[offset])))
            }
            Some(offset) => Ok(Value::Real(value.elements()[offset])),
            None => self.read_several(value, picks),
        }
    }

    fn read_several(&mut self, value: &Value, picks: &[Pick]) -> Result<Value> {
        if let Some(gathered) = self.gather(value, picks)? {
            return Ok(gathered);
        }
        if let Some(choices) = self.choices(value.dims(), picks)? {
            let mut chosen = None;
            for (condition, picks) in choices {
                let candidate = self.read(value, &picks)?;
                chosen = Some(match chosen {
                    Some(other) => self.blend_values(condition, &candidate, other)?,
                    None => candidate,
                });
            }
            return chosen.ok_or_else(|| Fault::fatal(" is empty, and has no index").unnamed());
        }
        let Selection { ty, dims, offsets } = select(value.ty(), value.dims(), picks)?;
        self.spend_in_bulk(offsets.len())?;
        let elements = value.elements();
        Ok(Value::new(ty, dims, offsets.iter().map(|&offset| elements[offset]).collect()))
    }

    /// If an array of indices varies: what each of them selects, joined along its axis.
    fn gather(&mut self, value: &Value, picks: &[Pick]) -> Result<Option<Value>> {
        let varying = picks.iter().enumerate().find_map(|(axis, pick)| match pick {
            Pick::Many(all) if all.elements().iter().any(|x| x.known().is_none()) => {
                Some((axis, all.elements()))
            }
            _ => None,
        });
        let Some((axis, indices)) = varying else { return Ok(None) };
        let first = |pick: &Pick| match pick {
            Pick::One(_) => Pick::One(Scalar::ONE),
            Pick::Many(all) => {
                Pick::Many(Value::list(all.ty(), vec![Scalar::ONE; all.elements().len()]))
            }
            range => range.clone(),
        };
        let Selection { ty, dims, offsets } =
            select(value.ty(), value.dims(), &Vec::from_iter(picks.iter().map(first)))?;
        let kept = picks[..axis].iter().filter(|pick| !matches!(pick, Pick::One(_))).count();
        let run: usize = dims[kept + 1..].iter().product();
        let (mut picks, mut elements) = (picks.to_vec(), vec![Scalar::ZERO; offsets.len()]);
        for (place, &index) in indices.iter().enumerate() {
            picks[axis] = Pick::One(index);
            for (at, &x) in self.read(value, &picks)?.elements().iter().enumerate() {
                elements[(at / run * indices.len() + place) * run + at % run] = x;
            }
        }
        Ok(Some(Value::new(ty, dims, elements)))
    }

    /// If an index varies: each value that it may take, with the condition that it does.
    fn choices(&mut self, dims: &[usize], picks: &[Pick]) -> Result<Option<Vec<Choice>>> {
        let varying = picks.iter().enumerate().find_map(|(axis, pick)| match *pick {
            Pick::One(index @ Scalar::Varying(_)) => Some((axis, index)),
            _ => None,
        });
        let Some((axis, index)) = varying else { return Ok(None) };
        let extent = dims[axis];
        let (low, high) = self.range(index).unwrap_or((1.0, extent as f64));
        let candidates = (low as usize).max(1)..(high as usize).min(extent) + 1;
        if self.is_generating() && candidates.len() > MAX_GENERATED_CHOICES {
            return Err(Fault::varying("an index"));
        }
        self.spend(candidates.len())?;
        let (above, below) = (self.at_most(1.0, index), self.at_most(index, extent));
        let inside = self.and(above, below);
        self.check(Cause::Fatal, inside, || {
            Fault::fatal(format!("an index was outside its range, 1 to {extent}"))
        })?;
        let choice = |candidate: usize| {
            let mut picks = picks.to_vec();
            picks[axis] = Pick::One(candidate.into());
            (self.equal(index, candidate), picks)
        };
        Ok(Some(candidates.map(choice).collect()))
    }

    /// `target[picks] = value`, on the lanes of `path`.
    pub fn write(
        &mut self,
        target: &mut Value,
        picks: &[Pick],

        value: &Value,
        path: Scalar,
    ) -> Result<()> {
        let is_int = target.is_int();
        if let Some(offset) = element_offset(target.dims(), picks)? {
            let element = &mut target.elements_mut()[offset];
            *element = self.blend(path, value.single(), *element, is_int);
            return Ok(());
        }
        if let Some(choices) = self.choices(target.dims(), picks)? {
            return choices.into_iter().try_for_each(|(condition, picks)| {
                let path = self.and(path, condition);
                self.write(target, &picks, value, path)
            });
        }
        let selection = select(target.ty(), target.dims(), picks)?;
        expect_fit(&selection.dims, value)?;
        self.spend_in_bulk(selection.offsets.len())?;
        let elements = target.elements_mut();
        for (offset, &new) in selection.offsets.into_iter().zip(value.elements()) {
            elements[offset] = self.blend(path, new, elements[offset], is_int);
        }
        Ok(())
    }
}

/// Refuses to assign `value` to a place of other extents.
pub(crate) fn expect_fit(dims: &[usize], value: &Value) -> Result<()> {
    if value.dims() == dims || (dims.contains(&0) && value.elements().is_empty()) {
        return Ok(());
    }
    let (room, found) = (shape(dims), shape(value.dims()));
    Err(Fault::fatal(format!(" has size {room} here, but is given a value of size {found}"))
        .unnamed())
}

/// The elements of an array along its first index, or the scalars of a vector or row vector.
pub(crate) fn item(value: &Value, index: usize) -> Value {
    let (ty, dims) = (value.ty(), &value.dims()[1..]);
    if dims.is_empty() {
        return Value::scalar(ty.base, value.elements()[index]);
    }
    let length: usize = dims.iter().product();
    let elements = value.elements()[index * length..][..length].to_vec();
    Value::new(Type::new(ty.base, ty.dims - 1), dims.to_vec(), elements)
}
