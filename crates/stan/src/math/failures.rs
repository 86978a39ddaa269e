//! Checks whose outcome may differ between lanes.

use foldhash::HashSet;
use manychain_tape::{Binary, Node};

use super::Math;
use crate::fault::{Cause, Fault, Result};
use crate::value::Scalar::{self, Known, Varying};

/// The checks that can only be made once the parameters are known.
pub(crate) struct Failures {
    seen: HashSet<(Node, bool)>,
    /// Every condition without which a lane is rejected.
    required: Vec<Scalar>,
    /// Every condition without which a lane stops the run.
    vital: Vec<Scalar>,
    /// How many of the required `code` covers.
    settled: usize,
    /// 0 in a lane that has not failed, and otherwise the place of its first fault, from 1.
    pub code: Scalar,
    pub faults: Vec<Fault>,
}

impl Default for Failures {
    fn default() -> Self {
        let seen = HashSet::default();
        Self {
            seen,
            required: Vec::new(),
            vital: Vec::new(),
            settled: 0,
            code: Scalar::ZERO,
            faults: Vec::new(),
        }
    }
}

impl Failures {
    /// All that a lane must meet.
    pub fn conditions(&self) -> Vec<Scalar> {
        self.required
            .iter()
            .chain(&self.vital)
            .copied()
            .filter(|&holds| holds != Scalar::ONE)
            .collect()
    }

    /// A place to go back to. All is settled there.
    pub fn mark(&self) -> (Scalar, usize) {
        (self.code, self.faults.len())
    }

    /// Forgets the checks since `mark`. No more may be made.
    pub fn go_back(&mut self, mark: (Scalar, usize)) {
        self.code = mark.0;
        self.faults.truncate(mark.1);
    }
}

impl Math {
    /// Hands the terms and the conditions to the graph, and gives the failures so far.
    pub fn finish_density(&mut self, terms: &[Scalar]) -> Failures {
        let failures = std::mem::take(&mut self.failures);
        for term in self.nodes(terms) {
            self.graph.add_term(term);
        }
        for condition in self.nodes(&failures.conditions()) {
            self.graph.require(condition);
        }
        failures
    }

    /// Rejects the lanes of the current path where `condition` is 0.
    #[inline]
    pub fn require(&mut self, condition: Scalar, message: impl FnOnce() -> String) -> Result<()> {
        self.check(Cause::Rejected, condition, || Fault::new(Cause::Rejected, message()))
    }

    /// Fails the lanes of the current path where `condition` is 0, with a `fault` of that `cause`.
    #[inline]
    pub fn check(
        &mut self,
        cause: Cause,
        condition: Scalar,
        fault: impl FnOnce() -> Fault,
    ) -> Result<()> {
        match (condition, self.path) {
            (Known(holds), _) if holds != 0.0 => return Ok(()),
            (Known(_), Known(_)) => return Err(fault()),
            _ => {}
        }
        if let Some(passed) = self.unless_seen(condition, cause) {
            if cause == Cause::Rejected {
                self.failures.required.push(passed);
            } else {
                self.settle();
                self.failures.vital.push(passed);
                self.fail_unless(passed, fault());
            }
        }
        match condition {
            Known(_) => Err(Fault::dead_path()),
            Varying(_) => Ok(()),
        }
    }

    /// Whether a lane passes, being off the path or meeting `condition`, if that is a new question.
    fn unless_seen(&mut self, condition: Scalar, cause: Cause) -> Option<Scalar> {
        let passed = match self.path {
            Known(_) => condition,
            path => {
                let elsewhere = self.not(path);
                self.or(elsewhere, condition)
            }
        };
        let node = self.node(passed);
        self.failures.seen.insert((node, cause == Cause::Rejected)).then_some(passed)
    }

    /// Brings the failure code up to date with the rejections so far.
    pub fn settle(&mut self) {
        let pending = self.failures.required[self.failures.settled..].to_vec();
        self.failures.settled = self.failures.required.len();
        if !pending.is_empty() {
            let passed = self.reduce(Binary::And, &pending, 1.0);
            let message = "`reject` was reached, or a value was outside its allowed range";
            self.fail_unless(passed, Fault::new(Cause::Rejected, message));
        }
    }

    fn fail_unless(&mut self, passed: Scalar, fault: Fault) {
        self.failures.faults.push(fault.at(self.site));
        let Failures { code, ref faults, .. } = self.failures;
        let number = faults.len().into();
        let first = self.select(passed, Scalar::ZERO, number);
        self.failures.code = self.select(code, code, first);
    }
}
