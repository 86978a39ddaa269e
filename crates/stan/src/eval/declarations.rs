//! Declarations: their sizes, their first values and their constraints.

use manychain_stan_syntax::Base;
use manychain_stan_syntax::ast::{Constraint, Declaration, Expr, Stmt};

use super::{Evaluator, declarations};
use crate::fault::{Fault, Result};
use crate::index::expect_fit;
use crate::limits::{check_elements, element_count};
use crate::math::Limit;
use crate::transform::{Transform, parts};
use crate::value::{Scalar, Value, subscript};

/// A variable with this many elements is worth weighing together with all the others.
const LARGE: usize = 1 << 16;

impl<'a> Evaluator<'a> {
    /// The declared extents.
    pub fn dims(&mut self, declaration: &'a Declaration) -> Result<Vec<usize>> {
        let sizes = declaration.array_sizes.iter().chain(&declaration.element_sizes);
        let size = |size: &'a Expr| self.eval(size)?.size().map_err(|fault| fault.at(size.span));
        let dims = sizes.map(size).collect::<Result<Vec<_>>>()?;
        let count = element_count(&dims)?;
        if count >= LARGE {
            let others: usize = self.values.iter().map(|value| value.elements().len()).sum();
            check_elements(others + count)?;
        }
        self.math.spend_in_bulk(count)?;
        Ok(dims)
    }

    /// Without a value, reals start as NaN and ints as the smallest int, on every pass.
    pub(super) fn declare(&mut self, declaration: &'a Declaration) -> Result<()> {
        let Declaration { slot, ty, ref name, .. } = *declaration;
        let unset = Scalar::Known(if ty.base == Base::Int { i32::MIN.into() } else { f64::NAN });
        if ty.is_scalar() {
            self.define(slot, Value::scalar(ty.base, unset));
        } else {
            let dims = self.dims(declaration)?;
            let elements = vec![unset; dims.iter().product()];
            self.define(slot, Value::new(ty, dims, elements));
        }
        let Some(expr) = &declaration.value else { return Ok(()) };
        let whole = self.math.path;
        self.by_cases(&|this| {
            let value = this.eval(expr)?;
            expect_fit(this.variable(slot).dims(), &value)
                .map_err(|fault| fault.about(&name.text))?;
            match this.math.path {
                path if path == whole => this.define(slot, value.retyped(ty)),
                case => {
                    this.math.write(&mut this.values[this.frame.base + slot], &[], &value, case)?
                }
            }
            this.note_assignment(slot, expr);
            Ok(())
        })
    }

    /// The declared constraint, with its bounds evaluated.
    pub fn transform(&mut self, declaration: &'a Declaration, dims: &[usize]) -> Result<Transform> {
        let mut bound = |expr: &'a Option<Expr>, otherwise: f64| {
            let Some(expr) = expr else { return Ok(Value::Real(otherwise.into())) };
            let value = self.eval(expr)?;
            if !value.is_scalar() {
                value.expect_shape(dims).map_err(|fault| fault.at(expr.span))?;
            }
            Ok::<_, Fault>(value)
        };
        Ok(match &declaration.constraint {
            Constraint::None => Transform::Identity,
            Constraint::Bounds { lower, upper } => Transform::Bounds {
                lower: bound(lower, f64::NEG_INFINITY)?,
                upper: bound(upper, f64::INFINITY)?,
            },
            Constraint::Affine { offset, multiplier } => Transform::Affine {
                offset: bound(offset, 0.0)?,
                multiplier: bound(multiplier, 1.0)?,
            },
            &Constraint::Structured(structure) => Transform::Structured(structure),
        })
    }

    /// Tests the variables that a block declares.
    pub fn validate_block(&mut self, block: &'a [Stmt]) -> Result<()> {
        declarations(block).try_for_each(|declaration| {
            self.validate(declaration)?;
            if self.math.is_generating() {
                self.math.settle();
            }
            Ok(())
        })
    }

    /// Tests a variable against its declared constraint.
    pub fn validate(&mut self, declaration: &'a Declaration) -> Result<()> {
        self.math.site = declaration.name.span;
        let value = self.variable(declaration.slot).clone();
        self.validate_value(declaration, &value)
            .map_err(|fault| fault.about(&declaration.name.text).at(declaration.name.span))
    }

    pub fn validate_value(&mut self, declaration: &'a Declaration, value: &Value) -> Result<()> {
        match (self.transform(declaration, value.dims())?, &declaration.constraint) {
            (
                Transform::Bounds { lower, upper },
                Constraint::Bounds { lower: low, upper: high },
            ) => {
                if low.is_some() {
                    self.math.require_bound(value, Limit::AtLeast, &lower)?;
                }
                if high.is_some() {
                    self.math.require_bound(value, Limit::AtMost, &upper)?;
                }
            }
            (Transform::Structured(structure), _) => {
                for (at, part) in parts(value).enumerate() {
                    self.math.require_structure(structure, &part).map_err(|fault| {
                        let place = subscript(&value.dims()[..value.ty().dims], at);
                        fault.about(format_args!("{}{place}", declaration.name.text))
                    })?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
