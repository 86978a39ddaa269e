//! Calls: finding the function, and running its body.

use manychain_stan_syntax::ast::{Call, Expr, ExprKind, Function, Truncation};
use manychain_stan_syntax::{Callee, Functions, Mapping, Type};

use super::{Evaluator, Frame, Note};
use crate::fault::{Cause, Fault, Result};
use crate::index::item;
use crate::intrinsics::Intrinsic;
use crate::limits::{MAX_RECURSION, check_elements};
use crate::value::{Scalar, Value};

/// More stack than the most deeply nested function body takes, and how much to add when short of it.
const STACK_NEEDED: usize = 1 << 20;
const STACK_ADDED: usize = 8 << 20;

/// What a call means. Stan is typed statically, so that is the same each time it is made.
#[derive(Clone, Copy)]
pub(super) enum Plan<'a> {
    Intrinsic(Intrinsic),
    Defined {
        callee: Callee<'a>,
        /// It drops constants if its caller does.
        unnormalised: bool,
    },
    ReduceSum(&'a str),
    MapRect(&'a str),
}

impl<'a> Plan<'a> {
    fn function(self) -> Option<&'a Function> {
        if let Self::Defined { callee, .. } = self { Some(callee.function) } else { None }
    }
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub(super) fn call(&mut self, call: &'a Call) -> Result<Value> {
        self.with_arguments(call, |this, start| {
            let plan = this.plan(call, start, false)?;
            this.noting_density(plan.function(), (start, [None; 2]), |this| {
                this.apply(call, plan, start)
            })
        })
    }

    /// `y ~ distribution(...)`.
    pub(super) fn tilde(
        &mut self,
        call: &'a Call,
        truncation: Option<&'a Truncation>,
    ) -> Result<()> {
        self.with_arguments(call, |this, start| {
            let plan = this.plan(call, start, true)?;
            let mut bounds = [None; 2];
            if let (Some(truncation), Plan::Defined { callee, .. }) = (truncation, plan) {
                let arguments = this.values[start..].to_vec();
                bounds = this.truncate(&call.name.text, callee, &arguments, truncation)?;
            }
            let apply = |this: &mut Self| this.apply(call, plan, start);
            let density = this.noting_density(plan.function(), (start, bounds), apply)?;
            this.add_term(density.single());
            Ok(())
        })
    }

    /// Calls the function that `name` means in the user's program.
    pub fn call_by_name(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let start = self.values.len();
        self.values.extend_from_slice(arguments);
        let value = match self.resolve(name, start, false) {
            Ok(Plan::Defined { callee, .. }) => self.map_call(callee, start, false),
            Ok(Plan::Intrinsic(intrinsic)) => intrinsic.call(&mut self.math, arguments),
            _ => Err(unknown(name)),
        };
        self.values.truncate(start);
        value
    }

    /// Puts the arguments on the stack, from `start` on, while `then` runs.
    #[inline]
    fn with_arguments<T>(
        &mut self,
        call: &'a Call,
        then: impl FnOnce(&mut Self, usize) -> Result<T>,
    ) -> Result<T> {
        let start = self.values.len();
        let pushed = call.arguments.iter().try_for_each(|argument| {
            let value = self.eval(argument)?;
            self.values.push(value);
            Ok(())
        });
        let result = pushed.and_then(|()| then(self, start));
        self.values.truncate(start);
        result
    }

    #[inline]
    fn plan(&mut self, call: &'a Call, start: usize, is_tilde: bool) -> Result<Plan<'a>> {
        let address = std::ptr::from_ref(call).addr();
        if let Some(&plan) = self.plans.get(&address) {
            return Ok(plan);
        }
        let plan = match (call.name.text.as_str(), call.arguments.first().map(|first| &first.kind))
        {
            ("map_rect", Some(ExprKind::FunctionName(name))) => Plan::MapRect(name),
            (_, Some(ExprKind::FunctionName(name))) => Plan::ReduceSum(name),
            (name, _) => self.resolve(name, start, is_tilde)?,
        };
        self.plans.insert(address, plan);
        Ok(plan)
    }

    fn resolve(&self, name: &str, start: usize, is_tilde: bool) -> Result<Plan<'a>> {
        let types: Vec<_> = self.values[start..].iter().map(Value::ty).collect();
        let library = Functions::default();
        let functions = if self.frame.in_library() { &library } else { &self.functions };
        let callee = if is_tilde {
            functions.resolve_density(name, &types)
        } else {
            functions.resolve(name, &types)
        };
        let inherits = ["_lupdf", "_lupmf", "_lp"].iter().any(|suffix| name.ends_with(suffix));
        match callee.filter(|callee| callee.function.body.is_some()) {
            Some(callee) => Ok(Plan::Defined { callee, unnormalised: is_tilde || inherits }),
            None => Intrinsic::named(name).map(Plan::Intrinsic).ok_or_else(|| unknown(name)),
        }
    }

    #[inline]
    fn apply(&mut self, call: &'a Call, plan: Plan<'a>, start: usize) -> Result<Value> {
        match plan {
            Plan::Intrinsic(intrinsic) => {
                let value = intrinsic.call(&mut self.math, &self.values[start..]);
                let value = value.map_err(|fault| self.blame(fault, call))?;
                if !value.is_scalar() {
                    self.math.spend_in_bulk(value.elements().len())?;
                }
                Ok(value)
            }
            Plan::Defined { callee, unnormalised } => {
                let drops_constants = unnormalised && self.frame.drops_constants;
                if drops_constants {
                    self.check_dropping(callee.function)?;
                    self.note_arguments(call.arguments.iter().map(Some), start);
                }
                self.map_call(callee, start, drops_constants)
            }
            Plan::ReduceSum(name) => self.reduce_sum(name, &call.arguments, start),
            Plan::MapRect(name) => self.map_rect(name, start),
        }
    }

    /// Notes which of the arguments on the stack Stan's types make parameters.
    fn note_arguments(&mut self, arguments: impl Iterator<Item = Option<&'a Expr>>, start: usize) {
        let path = self.math.path;
        self.notes.resize(self.values.len(), Note::new(path, false));
        for (at, argument) in (start..).zip(arguments) {
            let is_parameter = argument.is_some_and(|argument| self.mentions_parameter(argument));
            self.notes[at] = Note::new(path, is_parameter);
        }
    }

    /// Names the intrinsic that failed, and the argument that it objects to.
    #[cold]
    fn blame(&self, fault: Fault, call: &Call) -> Fault {
        let subject = match (call.arguments.first().map(|first| &first.kind), self.frame.function) {
            (Some(&ExprKind::Variable(slot)), Some(function)) => function.arguments.get(slot),
            _ => None,
        };
        fault
            .about(subject.map_or("an argument", |argument| &argument.name.text))
            .within(&call.name.text)
    }

    /// Runs a function on the arguments from `start` on, and takes them off the stack.
    pub(super) fn run(
        &mut self,
        function: &'a Function,
        start: usize,
        drops_constants: bool,
    ) -> Result<Value> {
        self.math.spend(4)?;
        for (value, argument) in self.values[start..].iter_mut().zip(&function.arguments) {
            if value.ty() != argument.ty {
                *value = std::mem::replace(value, Value::NOTHING).retyped(argument.ty);
            }
        }
        let (path, is_library) = (self.math.path, function.name.span.in_library());
        let (end, first_return) = (self.values.len(), self.returned.len());
        let has_parameter =
            drops_constants && self.notes[start..end].iter().any(|note| note.is_parameter);
        self.values.resize(start + function.slots, Value::NOTHING);
        self.notes.resize(self.values.len(), Note::new(path, false));
        let frame = Frame {
            function: Some(function),
            base: start,
            drops_constants,
            locals_are_parameters: has_parameter && !is_library,
            broken: Scalar::ZERO,
            continued: Scalar::ZERO,
        };
        let (caller, site) = (std::mem::replace(&mut self.frame, frame), self.math.site);
        let ran = self.body(function, is_library);
        let result = ran.and_then(|()| self.result(function, first_return));
        (self.frame, self.math.site, self.math.path) = (caller, site, path);
        self.values.truncate(start);
        self.returned.truncate(first_return);
        result.map_err(|fault| if is_library { fault.within(&function.name.text) } else { fault })
    }

    fn body(&mut self, function: &'a Function, is_library: bool) -> Result<()> {
        let body = function.body.as_deref().unwrap_or_default();
        if is_library {
            return match self.frame.drops_constants {
                true => self.unnormalised_body(body),
                false => self.sequence(body),
            };
        }
        if self.recursion >= MAX_RECURSION {
            return Err(too_deep(function, self.math.path));
        }
        self.recursion += 1;
        let ran = stacker::maybe_grow(STACK_NEEDED, STACK_ADDED, || self.sequence(body));
        self.recursion -= 1;
        ran
    }

    /// What each lane returned.
    fn result(&mut self, function: &Function, first_return: usize) -> Result<Value> {
        let has_returned = self.returned.len() > first_return;
        let ty = match function.returns {
            _ if self.math.is_dead() && !has_returned => return Err(Fault::dead_path()),
            None => return Ok(Value::NOTHING),
            Some(ty) => ty,
        };
        if !self.math.is_dead() {
            let message = format!("`{}` ended without returning a value", function.name.text);
            let failed = self.math.check(Cause::Fatal, Scalar::ZERO, || Fault::fatal(message));
            if !has_returned {
                failed?;
            }
        }
        let mut result = None;
        for (path, value) in self.returned.drain(first_return..).rev() {
            let value = value.retyped(ty);
            result = Some(match result {
                Some(later) => self.math.blend_values(path, &value, later)?,
                None => value,
            });
        }
        result.ok_or_else(Fault::dead_path)
    }

    /// `reduce_sum(f, x, grain, ...)` is `f(x, 1, size(x), ...)`: the chains are the parallelism.
    fn reduce_sum(&mut self, name: &str, arguments: &'a [Expr], start: usize) -> Result<Value> {
        let count = self.values[start + 1].dims()[0];
        let grain = self.values[start + 2].single();
        let is_positive = self.math.less(0.0, grain);
        self.math
            .require(is_positive, || format!("the grain size is {grain}, but must be positive"))?;
        if count == 0 {
            return Ok(Value::Real(Scalar::ZERO));
        }
        self.values.swap(start, start + 1);
        self.values[start + 1] = Value::Int(Scalar::ONE);
        self.values[start + 2] = Value::Int(count.into());
        let Plan::Defined { callee, unnormalised } = self.resolve(name, start, false)? else {
            return Err(unknown(name));
        };
        let shared = arguments[3..].iter().map(Some);
        self.note_arguments([Some(&arguments[1]), None, None].into_iter().chain(shared), start);
        debug_assert_eq!(callee.mapping, Mapping::Direct);
        self.run(callee.function, start, unnormalised && self.frame.drops_constants)
    }

    /// `map_rect(f, shared, parameters, reals, ints)` joins the results of each job.
    fn map_rect(&mut self, name: &str, start: usize) -> Result<Value> {
        let (shared, by_job) = (self.values[start + 1].clone(), self.values[start + 2..].to_vec());
        let jobs = by_job[0].dims()[0];
        if let Some(other) = by_job.iter().map(|array| array.dims()[0]).find(|&other| other != jobs)
        {
            return Err(Fault::fatal(format!("the numbers of jobs differ: {jobs} and {other}")));
        }
        let mut results = Vec::new();
        for job in 0..jobs {
            let mut arguments = vec![shared.clone()];
            arguments.extend(by_job.iter().map(|array| item(array, job)));
            results.extend(self.call_by_name(name, &arguments)?.elements());
            check_elements(results.len())?;
        }
        Ok(Value::list(Type::VECTOR, results))
    }
}

fn unknown(name: &str) -> Fault {
    Fault::new(Cause::Unsupported, format!("manychain does not run `{name}` on these arguments"))
}

#[cold]
fn too_deep(function: &Function, path: Scalar) -> Fault {
    let name = &function.name.text;
    if path.known().is_none() {
        return Fault::varying(format_args!("a recursion of `{name}` to a depth"));
    }
    Fault::new(Cause::Limit, format!("`{name}` is called more than {MAX_RECURSION} calls deep"))
        .with_hint("check that the recursion ends, or write it as a loop")
}
