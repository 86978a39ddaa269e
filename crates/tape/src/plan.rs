//! The live nodes of a graph as a list of steps, in the order in which they run.
//!
//! A value is computed just before its first use, and terms that share a value run together, so
//! a vector made for one statement never exists in full.

use std::ops::Range;

use crate::callee::Callee;
use crate::graph::Expr;
use crate::{Binary, Graph, Node, Unary};

/// What a program must compute.
#[derive(Default)]
pub(crate) struct Goal {
    /// The log density is the sum of these nodes, with their weights.
    pub terms: Vec<(f64, Node)>,
    /// It is -inf unless each of these nodes is in its interval.
    pub bounds: Vec<(Interval, Node)>,
    pub outputs: Vec<Node>,
}

/// The numbers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

/// Marks an absent factor in a [`Product`].
pub(crate) const NONE: u32 = u32::MAX;

/// A constant times up to two values: one entry of a sum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product {
    pub k: f64,
    pub x: u32,
    pub y: u32,
}

impl Product {
    pub fn constant(k: f64) -> Self {
        Self { k, x: NONE, y: NONE }
    }

    pub fn scaled(k: f64, x: u32) -> Self {
        Self { k, x, y: NONE }
    }

    pub fn factors(self) -> impl DoubleEndedIterator<Item = u32> {
        [self.x, self.y].into_iter().filter(|&factor| factor != NONE)
    }

    pub fn degree(self) -> u8 {
        u8::from(self.x != NONE) + u8::from(self.y != NONE)
    }

    /// The same product of other values.
    pub fn map(self, mut rename: impl FnMut(u32) -> u32) -> Self {
        let mut factor = |x| if x == NONE { NONE } else { rename(x) };
        Self { k: self.k, x: factor(self.x), y: factor(self.y) }
    }
}

/// One step. Its operands are the positions of earlier steps.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Input(u32),
    Constant(f64),
    Unary(Unary, u32),
    Binary(Binary, u32, u32),
    Select(u32, u32, u32),
    /// Entries summed from first to last.
    Sum(Range<u32>),
    /// A callee, with one entry for each argument.
    Call(u32, Range<u32>),
    /// Adds to the log density. `alone` says that nothing else uses the value.
    Term {
        weight: f64,
        value: u32,
        alone: bool,
    },
    /// Checks a value against one of the plan's intervals.
    Bound {
        interval: u32,
        value: u32,
    },
    Output {
        row: u32,
        value: u32,
    },
}

pub(crate) struct Plan {
    pub steps: Vec<Step>,
    entries: Vec<Product>,
    pub intervals: Vec<Interval>,
    pub callees: Vec<Callee>,
    pub inputs: usize,
}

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
            intervals: goal.bounds.iter().map(|bound| bound.0).collect(),
            callees: graph.callees.clone(),
            inputs: graph.inputs,
        };
        let placed = vec![NONE; graph.len()];
        let (stack, parts) = Default::default();
        let mut planner = Planner { graph, uses, depths, fusion, placed, stack, parts, plan };
        for (root, node) in order {
            let value = planner.place(node);
            let step = match root.checked_sub(goal.terms.len()) {
                None => {
                    let alone = planner.uses[node.index()] == 1;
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

    pub fn entries(&self, range: &Range<u32>) -> &[Product] {
        &self.entries[range.start as usize..range.end as usize]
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
    uses: Vec<u32>,
    depths: Vec<u32>,
    fusion: bool,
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
        if self.is_sum(node) {
            self.list_sum(node);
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
        let is_sum = self.is_sum(node);
        let at = |operand: Node| self.placed[operand.index()];
        let mut list = || {
            let entries = &mut self.plan.entries;
            let first = entries.len() as u32;
            entries.extend(self.parts[start..].iter().map(|part| part.map(|x| at(Node(x)))));
            first..entries.len() as u32
        };
        let step = match self.graph.expr(node) {
            Expr::Input(row) => Step::Input(row),
            Expr::Constant(bits) => Step::Constant(f64::from_bits(bits)),
            Expr::Unary(op, x) if !is_sum => Step::Unary(op, at(x)),
            Expr::Binary(op, [x, y]) if !is_sum => Step::Binary(op, at(x), at(y)),
            Expr::Select([x, y, z]) => Step::Select(at(x), at(y), at(z)),
            Expr::Call(callee, _) => Step::Call(callee, list()),
            _ => Step::Sum(list()),
        };
        self.parts.truncate(start);
        self.placed[node.index()] = self.plan.steps.len() as u32;
        self.plan.steps.push(step);
    }

    fn is_sum(&self, node: Node) -> bool {
        matches!(
            self.graph.expr(node),
            Expr::Unary(Unary::Neg | Unary::Square, _)
                | Expr::Binary(Binary::Add | Binary::Sub | Binary::Mul, _)
                | Expr::Linear(_)
                | Expr::Inner(_)
        )
    }

    /// Whether a node may vanish into its only user.
    fn is_absorbed(&self, node: Node) -> bool {
        self.fusion && self.uses[node.index()] == 1 && self.is_sum(node)
    }

    /// Lists a sum's entries. A chain (a + b) + c becomes one list, and keeps its order.
    fn list_sum(&mut self, mut node: Node) {
        let start = self.parts.len();
        // From the last entry to the first.
        loop {
            if let Some(product) = self.as_product(node) {
                let entry = match product.degree() {
                    1 => self.entry(product.k, Node(product.x)),
                    _ => product,
                };
                self.parts.push(entry);
                break;
            }
            let (first, second) = match self.graph.expr(node) {
                Expr::Binary(Binary::Add, [x, y]) if self.is_chain(y) && !self.is_chain(x) => {
                    (y, self.entry(1.0, x))
                }
                Expr::Binary(op, [x, y]) => {
                    (x, self.entry(if op == Binary::Add { 1.0 } else { -1.0 }, y))
                }
                Expr::Linear(span) => {
                    for (k, x) in self.graph.entries(span).rev() {
                        self.parts.push(self.entry(k, x));
                    }
                    // A constant that comes first costs no instruction.
                    if self.parts[start..].len() == span.len() && self.parts[start].degree() == 0 {
                        self.parts[start..].rotate_left(1);
                    }
                    break;
                }
                _ => {
                    let pairs = self.graph.operands(node).chunks_exact(2).rev();
                    self.parts.extend(pairs.map(|xy| Product { k: 1.0, x: xy[0].0, y: xy[1].0 }));
                    break;
                }
            };
            self.parts.push(second);
            if !self.is_chain(first) {
                self.parts.push(self.entry(1.0, first));
                break;
            }
            node = first;
        }
        let entries = &mut self.parts[start..];
        entries.reverse();
        if entries.len() > 1 && entries[0].degree() > entries[1].degree() {
            entries.swap(0, 1);
        }
    }

    fn is_chain(&self, node: Node) -> bool {
        self.is_absorbed(node) && self.as_product(node).is_none()
    }

    /// `k` times a node, with any scalings and one product that only it uses drawn in.
    fn entry(&self, mut k: f64, mut node: Node) -> Product {
        loop {
            if let Some(value) = self.graph.value(node) {
                return Product::constant(k * value);
            }
            match self.as_product(node).filter(|_| self.is_absorbed(node)) {
                Some(inner) if (k * inner.k).is_normal() => {
                    k *= inner.k;
                    if inner.degree() == 2 {
                        return Product { k, ..inner };
                    }
                    node = Node(inner.x);
                }
                _ => return Product::scaled(k, node.0),
            }
        }
    }

    fn as_product(&self, node: Node) -> Option<Product> {
        Some(match self.graph.expr(node) {
            Expr::Unary(Unary::Neg, x) => Product::scaled(-1.0, x.0),
            Expr::Unary(Unary::Square, x) => Product { k: 1.0, x: x.0, y: x.0 },
            Expr::Binary(Binary::Mul, [x, y]) => match self.graph.value(y) {
                Some(k) => Product::scaled(k, x.0),
                None => Product { k: 1.0, x: x.0, y: y.0 },
            },
            Expr::Linear(span) if span.len() == 1 => {
                let (k, x) = self.graph.entries(span).next()?;
                Product::scaled(k, x.0)
            }
            _ => return None,
        })
    }
}
