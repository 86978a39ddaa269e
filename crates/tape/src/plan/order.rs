//! The order of the steps.
//!
//! A value is computed just before its first use, and terms that share a value run together, so
//! a vector made for one statement never exists in full.

use super::batches::Batches;
use super::sums::Sums;
use super::{Goal, NONE, Plan, Product, Step};
use crate::graph::Expr;
use crate::{Graph, Node};

impl Plan {
    pub fn new(graph: &Graph, goal: &Goal, fusion: bool) -> Self {
        let roots = || {
            let terms = goal.terms.iter().map(|term| term.1);
            terms.chain(goal.bounds.iter().map(|bound| bound.1)).chain(goal.outputs.iter().copied())
        };
        let uses = graph.uses(roots());
        let (depths, anchors) = depths_and_anchors(graph, &uses);
        let mut order: Vec<(usize, Node)> = roots().enumerate().collect();
        if fusion {
            order.sort_by_key(|&(_, node)| (anchors[node.index()], node));
        }
        let plan = Self {
            steps: Vec::new(),
            entries: Vec::new(),
            matrices: Vec::new(),
            intervals: goal.bounds.iter().map(|bound| bound.0).collect(),
            callees: graph.callees.clone(),
            inputs: graph.continuous_inputs(),
        };
        let placed = vec![NONE; graph.len()];
        let (stack, parts) = Default::default();
        let batches = if fusion { Batches::find(graph, &uses) } else { Batches::default() };
        let mut private = Vec::from_iter(uses.iter().map(|&count| fusion && count == 1));
        batches.rows().for_each(|row| private[row.index()] = false);
        let sums = Sums { graph, private };
        let mut planner = Planner { graph, sums, batches, depths, placed, stack, parts, plan };
        for (root, node) in order {
            let value = planner.place(node);
            let step = match root.checked_sub(goal.terms.len()) {
                None => {
                    let alone = uses[node.index()] == 1;
                    Step::Term { weight: goal.terms[root].0, value, alone }
                }
                Some(bound) if bound < goal.bounds.len() => {
                    Step::Bound { interval: bound as u32, value }
                }
                Some(later) => Step::Output { row: (later - goal.bounds.len()) as u32, value },
            };
            planner.plan.steps.push(step);
        }
        planner.plan
    }
}

/// For each live node, its longest path from an input, and its anchor: the latest node, itself or
/// below it, that has a few uses. Terms with one anchor run together, which frees it at once.
fn depths_and_anchors(graph: &Graph, uses: &[u32]) -> (Vec<u32>, Vec<u32>) {
    const FEW: u32 = 8;
    let (mut depths, mut anchors) = (vec![0; graph.len()], vec![0; graph.len()]);
    for node in graph.nodes().filter(|node| uses[node.index()] > 0) {
        let (mut depth, mut anchor) = (0, 0);
        for operand in graph.operands(node) {
            depth = depth.max(depths[operand.index()] + 1);
            anchor = anchor.max(anchors[operand.index()]);
        }
        depths[node.index()] = depth;
        anchors[node.index()] = match uses[node.index()] {
            2..=FEW if graph.value(node).is_none() => node.0,
            _ => anchor,
        };
    }
    (depths, anchors)
}

struct Planner<'a> {
    graph: &'a Graph,
    sums: Sums<'a>,
    batches: Batches,
    depths: Vec<u32>,
    /// The step of each node so far.
    placed: Vec<u32>,
    /// Nodes to place, with where their parts start once these are listed.
    stack: Vec<(Node, Option<usize>)>,
    /// The entries or operands, as nodes, of the nodes on the stack.
    parts: Vec<Product>,
    plan: Plan,
}

impl Planner<'_> {
    /// Adds the steps that compute a node, and returns the last.
    fn place(&mut self, root: Node) -> u32 {
        self.stack.push((root, None));
        while let Some((node, start)) = self.stack.pop() {
            match start {
                Some(start) => self.finish(node, start),
                None if self.placed[node.index()] == NONE => self.open(node),
                None => {}
            }
        }
        self.placed[root.index()]
    }

    fn open(&mut self, node: Node) {
        let start = self.parts.len();
        if self.sums.is_sum(node) && self.batches.of(node).is_none() {
            self.sums.list(node, &mut self.parts);
        } else {
            self.parts.extend(self.graph.operands(node).iter().map(|x| Product::scaled(1.0, x.0)));
        }
        self.stack.push((node, Some(start)));
        let waiting = self.stack.len();
        let operands = self.parts[start..].iter().flat_map(|part| part.factors()).rev();
        self.stack
            .extend(operands.filter(|&x| self.placed[x as usize] == NONE).map(|x| (Node(x), None)));
        // The deepest goes first, so that nothing waits in a register while a recursion runs.
        let depth = |&at: &usize| self.depths[self.stack[at].0.index()];
        if let Some(deepest) = (waiting..self.stack.len()).max_by_key(depth) {
            self.stack[deepest..].rotate_left(1);
        }
    }

    fn finish(&mut self, node: Node, start: usize) {
        let is_sum = self.sums.is_sum(node);
        let at = |operand: Node| self.placed[operand.index()];
        let mut list = || {
            let entries = &mut self.plan.entries;
            let first = entries.len() as u32;
            entries.extend(self.parts[start..].iter().map(|part| part.map(|x| at(Node(x)))));
            first..entries.len() as u32
        };
        let batch = self.batches.of(node);
        let step = match self.graph.expr(node) {
            _ if batch.is_some() => Step::Matrix(self.plan.matrices.len() as u32, list()),
            Expr::Input(row) => Step::Input(row),
            Expr::Constant(bits) => Step::Constant(f64::from_bits(bits)),
            Expr::Unary(op, x) if !is_sum => Step::Unary(op, at(x)),
            Expr::Binary(op, [x, y]) if !is_sum => Step::Binary(op, at(x), at(y)),
            Expr::Select([x, y, z]) => Step::Select(at(x), at(y), at(z)),
            Expr::Call(callee, _) => Step::Call(callee, list()),
            _ => Step::Sum(list()),
        };
        self.parts.truncate(start);
        let position = self.plan.steps.len() as u32;
        self.placed[node.index()] = position;
        self.plan.steps.push(step);
        if let Some(rows) = batch {
            for row in rows {
                self.placed[row.index()] = self.plan.steps.len() as u32;
                self.plan.steps.push(Step::Row(position));
            }
            let coefficients = rows.iter().flat_map(|&row| self.graph.coefficients(row));
            self.plan.matrices.push(coefficients.copied().collect());
        }
    }
}
