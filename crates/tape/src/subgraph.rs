//! Parts of a graph: what some nodes are computed from, and copies of that in another graph.

use foldhash::{HashMap, HashSet};

use crate::callee::Callee;
use crate::graph::Expr;
use crate::{Graph, Node};

/// What stands for each node of one graph in another.
pub type Copies = HashMap<Node, Node>;

impl Graph {
    /// The row of the points that a node reads, if it is an input.
    pub fn row_of(&self, node: Node) -> Option<usize> {
        match self.expr(node) {
            Expr::Input(row) => Some(row as usize),
            _ => None,
        }
    }

    /// `roots` and all that they need, operands first, without passing a node that `is_known`.
    pub fn ancestry(&self, roots: &[Node], is_known: impl Fn(Node) -> bool) -> Vec<Node> {
        let (mut pending, mut seen) = (roots.to_vec(), HashSet::default());
        let mut found = Vec::new();
        while let Some(node) = pending.pop() {
            if !is_known(node) && seen.insert(node) {
                found.push(node);
                pending.extend(self.operands(node));
            }
        }
        found.sort_unstable();
        found
    }

    /// Copies `roots` from `source`. A node already in `copies` is replaced by what is given there.
    pub fn import(&mut self, source: &Self, roots: &[Node], copies: &mut Copies) -> Vec<Node> {
        let mut operands = Vec::new();
        for node in source.ancestry(roots, |node| copies.contains_key(&node)) {
            operands.clear();
            operands.extend(source.operands(node).iter().map(|operand| copies[operand]));
            let copy = match source.expr(node) {
                Expr::Input(row) => self.input(row as usize),
                constant @ Expr::Constant(_) => self.intern(constant),
                Expr::Unary(op, _) => self.unary(op, operands[0]),
                Expr::Binary(op, _) => self.binary(op, operands[0], operands[1]),
                Expr::Select(_) => self.select(operands[0], operands[1], operands[2]),
                Expr::Linear(_) => self.dot(source.coefficients(node), &operands),
                Expr::Inner(_) => {
                    let pairs = operands.chunks_exact(2).map(|pair| (pair[0], pair[1]));
                    let (left, right): (Vec<_>, Vec<_>) = pairs.unzip();
                    self.inner(&left, &right)
                }
                Expr::Call(callee, _) => match source.callees[callee as usize] {
                    Callee::Custom(function) => self.custom(function, &operands),
                    Callee::Regression(..) => unreachable!("kernels exist only while compiling"),
                },
            };
            copies.insert(node, copy);
        }
        roots.iter().map(|root| copies[root]).collect()
    }

    /// The value of `node`, if the `given` values of other nodes decide it.
    pub fn value_given(&self, node: Node, given: &[(Node, f64)]) -> Option<f64> {
        let mut folded = Self::default();
        let mut copies = given.iter().map(|&(node, x)| (node, folded.constant(x))).collect();
        let copy = folded.import(self, &[node], &mut copies)[0];
        folded.value(copy)
    }
}
