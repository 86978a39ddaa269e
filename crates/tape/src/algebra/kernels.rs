//! Dense Poisson, binomial and negative binomial regressions, handed to the fused kernels.

use std::collections::BTreeMap;
use std::sync::Arc;

use manychain_kernel::likelihood::{Family, Link, Observation};

use super::forms::Forms;
use super::{Term, fit, terms};
use crate::callee::Callee;
use crate::graph::{Count, Expr};
use crate::{Graph, Node, Unary};

/// A call costs more than it saves on fewer distinct rows than this.
const FEWEST_ROWS: usize = 48;

/// With more columns than this, the interpreter's order of work suits the cache better.
const MOST_COLUMNS: usize = 256;

/// Negative binomial counts reach the kernel one by one, so their weights must sum to at most this.
const MOST_COUNTS: f64 = 1e7;

/// The families without a dispersion. Negative binomials form one group for each ln phi.
const PLAIN: [Family; 3] =
    [Family::Poisson, Family::Binomial(Link::Logit), Family::Binomial(Link::Probit)];

/// Terms that could be one regression.
#[derive(Default)]
struct Group {
    terms: Vec<Term>,
    /// Each observation's predictor, value and size.
    observed: Vec<(Node, f64, f64)>,
}

/// Replaces each group of terms that is a dense regression by one call. Also says whether a group
/// is borderline: too sparse for a kernel's gradient, but perhaps not for its density `alone`.
pub(super) fn fuse(graph: &mut Graph, terms: &[Term], alone: bool) -> (Vec<Term>, bool) {
    // The counts of a Poisson model are the weights of its predictors, so those must not be split.
    let mut counts: Vec<Count> = graph.counts.clone();
    counts.sort_by_key(|count| count.node);
    let mut held = vec![false; graph.len()];
    counts.iter().for_each(|count| held[count.node.index()] = true);
    let terms = terms::flatten(graph, terms, |graph, (_, node)| {
        if let Expr::Unary(Unary::Exp, eta) = graph.expr(node) {
            held[eta.index()] = true;
        }
        held[node.index()]
    });

    let mut plain: [Group; 3] = Default::default();
    let mut dispersed: BTreeMap<Node, Group> = BTreeMap::new();
    let mut kept = Vec::new();
    let is_whole = |weight: f64| (1.0..1e15).contains(&weight) && weight.fract() == 0.0;
    let is_sum = |node| graph.linear_parts(node, |_, _| {});
    let mut is_log_mean = vec![false; graph.len()];
    for &term @ (weight, node) in terms.iter().rev() {
        // `sign` multiplies the operand to give the predictor of a success.
        let trials = |sign: f64, size: f64, operand: Node| match graph.expr(operand) {
            Expr::Unary(Unary::Neg, eta) => (eta, if sign < 0.0 { size } else { 0.0 }, size),
            _ => (operand, if sign > 0.0 { size } else { 0.0 }, size),
        };
        let count = counts.binary_search_by_key(&node, |count| count.node).map(|at| counts[at]);
        let (group, observed) = match (count, graph.expr(node)) {
            (Ok(Count { value, eta, log_phi, .. }), _) if is_whole(weight) => {
                (dispersed.entry(log_phi).or_default(), (eta, value, weight))
            }
            (_, Expr::Unary(Unary::Exp, eta)) if (-1e100..-1e-100).contains(&weight) => {
                is_log_mean[eta.index()] = true;
                (&mut plain[0], (eta, 0.0, -weight))
            }
            (_, Expr::Unary(Unary::Log1pExp, x)) if is_whole(-weight) => {
                (&mut plain[1], trials(-1.0, -weight, x))
            }
            (_, Expr::Unary(Unary::LogPhi, x)) if is_whole(weight) => {
                (&mut plain[2], trials(1.0, weight, x))
            }
            _ if is_whole(weight) && is_log_mean[node.index()] => {
                (&mut plain[0], (node, weight, 0.0))
            }
            _ => {
                kept.push(term);
                continue;
            }
        };
        // A bare parameter, as in a prior or a Jacobian, would only add a column.
        if is_sum(observed.0) {
            group.terms.push(term);
            group.observed.push(observed);
        } else {
            kept.push(term);
        }
    }

    let plain = PLAIN.into_iter().zip(plain).map(|(family, group)| (family, None, group));
    let dispersed =
        dispersed.into_iter().map(|(log_phi, it)| (Family::NegativeBinomial, Some(log_phi), it));
    let groups: Vec<_> = plain.chain(dispersed).collect();
    let has_candidate = groups.iter().any(|(.., group)| group.observed.len() >= FEWEST_ROWS);
    let forms = has_candidate.then(|| Forms::new(graph, &terms));
    let mut fuser = forms.map(|forms| Fuser { graph, forms, alone, borderline: false });
    for (family, log_phi, Group { terms, observed }) in groups {
        let call = fuser.as_mut().and_then(|fuser| fuser.call(family, log_phi, observed));
        kept.extend(call.unwrap_or(terms));
    }
    (kept, fuser.is_some_and(|fuser| fuser.borderline))
}

struct Fuser<'a> {
    graph: &'a mut Graph,
    forms: Forms,
    alone: bool,
    borderline: bool,
}

impl Fuser<'_> {
    /// The terms that stand for a group, unless its design is small or sparse.
    fn call(
        &mut self,
        family: Family,
        log_phi: Option<Node>,
        mut observed: Vec<(Node, f64, f64)>,
    ) -> Option<Vec<Term>> {
        let graph = &mut *self.graph;
        observed.sort_by_key(|observation| observation.0);
        let rows = || observed.chunk_by(|a, b| a.0 == b.0);
        let count = rows().count();
        let repeats = || observed.iter().map(|observation| observation.2).sum::<f64>();
        if count < FEWEST_ROWS || (family == Family::NegativeBinomial && repeats() > MOST_COUNTS) {
            return None;
        }
        let matrix = self.forms.matrix(graph, rows().map(|row| (1.0, row[0].0)));
        // The interpreter spends twice as long on an entry as a kernel does, and more on each row.
        let per_row = if family == Family::Binomial(Link::Probit) { 64 } else { 12 };
        let (columns, interpreted) = (matrix.atoms.len(), 2 * matrix.cost + per_row * count);
        if columns > MOST_COLUMNS || !matrix.is_moderate() {
            return None;
        }
        let is_dense = count * columns <= interpreted;
        // From its peak, a kernel's density takes half as long, and has no exponentials.
        let borderline = !is_dense
            && count * columns <= 3 * interpreted
            && fit::seeks_peak(family, count, columns);
        self.borderline |= borderline;
        if !(is_dense || (borderline && self.alone)) {
            return None;
        }
        let mut observations = Vec::with_capacity(count);
        for (row, observed) in rows().enumerate() {
            if family == Family::NegativeBinomial {
                for &(_, value, repeats) in observed {
                    let observation = Observation { row, value, size: 1.0 };
                    observations.extend(std::iter::repeat_n(observation, repeats as usize));
                }
            } else {
                let (value, size) =
                    observed.iter().fold((0.0, 0.0), |sums, it| (sums.0 + it.1, sums.1 + it.2));
                observations.push(Observation { row, value, size });
            }
        }
        let (likelihood, constant) = fit::likelihood(family, &matrix, observations);
        if borderline && likelihood.operations() > (count * columns) as u64 {
            return None;
        }
        let arguments: Vec<_> = matrix.atoms.iter().copied().chain(log_phi).collect();
        graph.callees.push(Callee::Regression(Arc::new(likelihood), arguments.len()));
        let call = graph.call(graph.callees.len() as u32 - 1, &arguments);
        Some(vec![(1.0, call), (1.0, graph.constant(constant))])
    }
}
