//! Paths: which lanes reach a statement when branches depend on parameters.
//!
//! Both arms of such a branch are run, each under its own path, and what an arm assigns is blended
//! with the old value.

use super::Math;
use crate::fault::Result;
use crate::value::Scalar::{self, Known, Varying};
use crate::value::Value;

impl Math {
    /// Whether no lane is left on the current path.
    #[inline]
    pub fn is_dead(&self) -> bool {
        self.path == Scalar::ZERO
    }

    /// The lanes of `path` where `condition` holds.
    pub fn narrow(&mut self, path: Scalar, condition: Scalar) -> Scalar {
        let narrowed = self.and(path, condition);
        self.note_within(narrowed, path);
        narrowed
    }

    /// The lanes of either path, both of which lie within `whole`.
    #[inline]
    pub fn join(&mut self, first: Scalar, second: Scalar, whole: Scalar) -> Scalar {
        match (first, second) {
            (Known(0.0), only) | (only, Known(0.0)) => only,
            _ => {
                let joined = self.or(first, second);
                self.note_within(joined, whole);
                joined
            }
        }
    }

    fn note_within(&mut self, inner: Scalar, outer: Scalar) {
        // A wider path is always the older node, so following them ends.
        if let (Varying(inner), Varying(outer)) = (inner, outer)
            && outer < inner
        {
            self.wider.insert(inner, outer);
        }
    }

    /// `new` on the lanes of `path`, and `old` on the others.
    pub fn blend(&mut self, path: Scalar, new: Scalar, old: Scalar, is_int: bool) -> Scalar {
        let blended = self.select(path, new, old);
        if is_int
            && let (Varying(path), Varying(node)) = (path, blended)
            && blended != old
            && blended != new
        {
            self.assigned.insert(node, (path, new));
        }
        blended
    }

    /// [`blend`](Self::blend) for whole values, which must agree in shape.
    pub fn blend_values(&mut self, path: Scalar, new: &Value, mut old: Value) -> Result<Value> {
        if new.dims() != old.dims() {
            return Err(crate::fault::Fault::varying("a size"));
        }
        let is_int = old.is_int();
        for (old, &new) in old.elements_mut().iter_mut().zip(new.elements()) {
            *old = self.blend(path, new, *old, is_int);
        }
        Ok(old)
    }

    /// An `int` as the current path sees it. A counter that is advanced under a branch is then
    /// still a plain number within that branch, fit for a size or a loop bound.
    #[inline]
    pub fn on_path(&self, value: Scalar) -> Scalar {
        let value = self.in_case(value);
        let (Varying(node), Varying(mut path)) = (value, self.path) else { return value };
        let Some(&(assigned_on, assigned)) = self.assigned.get(&node) else { return value };
        while path > assigned_on {
            let Some(&wider) = self.wider.get(&path) else { break };
            path = wider;
        }
        if path == assigned_on { self.in_case(assigned) } else { value }
    }
}
