//! The expression graph: its storage, and the sharing of equal nodes.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::callee::Callee;
use crate::{Binary, Unary};

/// The greatest size of a graph: a node counts 4, and each entry of a sum or a dot product 1.
pub const MAX_SIZE: usize = 100_000_000;

/// The most values that a program may hold at once. They take 2 GB on each thread.
pub(crate) const MAX_LIVE: usize = 8_000_000;

/// A graph has outgrown [`MAX_SIZE`], or its program would hold too many values at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the model is too large: one evaluation may take {} million operations on parameters (an entry \
     of a data matrix counts a quarter) and hold {} million values; use fewer rows or a smaller model",
    MAX_SIZE / 4_000_000,
    MAX_LIVE / 1_000_000
)]
pub struct TooLarge;

/// A real value in a [`Graph`]. Equal expressions are the same node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(pub(crate) u32);

impl Node {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A run of entries in a graph's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    start: u32,
    len: u32,
}

/// How a node is computed. Its operands precede it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expr {
    Input(u32),
    /// The bits of a number.
    Constant(u64),
    Unary(Unary, Node),
    Binary(Binary, [Node; 2]),
    Select([Node; 3]),
    /// A sum of nodes with constant coefficients.
    Linear(Span),
    /// A sum of products of neighbours in a list.
    Inner(Span),
    /// One of the graph's callees, at a list of arguments.
    Call(u32, Span),
}

/// Marks `node` as a negative binomial log probability, which its parts alone would not reveal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    pub node: Node,
    pub value: f64,
    pub eta: Node,
    pub log_phi: Node,
}

/// A log density under construction: expressions of the inputs, terms to sum, conditions to meet.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    exprs: Vec<Expr>,
    listed: Vec<Node>,
    coefficients: Vec<f64>,
    /// For each node, the first whose latest operand it is. Most nodes are found or known to be new
    /// from this, which is in cache when the table is not.
    first_users: Vec<Option<Node>>,
    /// Each other node beside its hash, so that growing the table reads nothing else.
    shared: HashTable<(u32, Node)>,
    pub(crate) callees: Vec<Callee>,
    pub(crate) counts: Vec<Count>,
    pub(crate) inputs: usize,
    first_discrete: Option<usize>,
    pub(crate) terms: Vec<Node>,
    pub(crate) conditions: Vec<Node>,
}

impl Graph {
    /// An empty graph of at least `inputs` inputs.
    pub fn new(inputs: usize) -> Self {
        Self { inputs, ..Self::default() }
    }

    /// Row `index` of the points.
    pub fn input(&mut self, index: usize) -> Node {
        self.inputs = self.inputs.max(index + 1);
        self.intern(Expr::Input(index as u32))
    }

    /// Makes the inputs from row `first` on discrete. They have no rows in the gradient.
    pub fn discrete_from(&mut self, first: usize) {
        self.first_discrete = Some(first);
    }

    pub(crate) fn continuous_inputs(&self) -> usize {
        self.first_discrete.map_or(self.inputs, |first| first.min(self.inputs))
    }

    /// The place of a node among the discrete inputs.
    pub(crate) fn discrete_index(&self, node: Node) -> Option<usize> {
        self.row_of(node)?.checked_sub(self.first_discrete?)
    }

    /// A number.
    pub fn constant(&mut self, value: f64) -> Node {
        self.intern(Expr::Constant(value.to_bits()))
    }

    /// The value of a node that depends on no input.
    pub fn value(&self, node: Node) -> Option<f64> {
        match self.expr(node) {
            Expr::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Adds to the log density.
    pub fn add_term(&mut self, term: Node) {
        self.terms.push(term);
    }

    /// Makes the log density -inf wherever `condition` is 0.
    pub fn require(&mut self, condition: Node) {
        if self.conditions.last() != Some(&condition) {
            self.conditions.push(condition);
        }
    }

    /// Fails once the graph is past [`MAX_SIZE`]. Call it regularly while building.
    pub fn check_size(&self) -> Result<(), TooLarge> {
        if self.size() > MAX_SIZE { Err(TooLarge) } else { Ok(()) }
    }

    pub(crate) fn size(&self) -> usize {
        4 * self.exprs.len() + self.listed.len() + self.terms.len() + self.conditions.len()
    }

    pub(crate) fn len(&self) -> usize {
        self.exprs.len()
    }

    /// Every node, operands first.
    pub(crate) fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (0..self.exprs.len() as u32).map(Node)
    }

    pub(crate) fn expr(&self, node: Node) -> Expr {
        self.exprs[node.index()]
    }

    /// The nodes that `node` is computed from.
    pub fn operands(&self, node: Node) -> &[Node] {
        match &self.exprs[node.index()] {
            Expr::Input(_) | Expr::Constant(_) => &[],
            Expr::Unary(_, operand) => std::slice::from_ref(operand),
            Expr::Binary(_, operands) => operands,
            Expr::Select(operands) => operands,
            Expr::Linear(span) | Expr::Inner(span) | Expr::Call(_, span) => {
                &self.listed[span.range()]
            }
        }
    }

    /// The coefficients and nodes of a list.
    pub(crate) fn entries(&self, span: Span) -> impl DoubleEndedIterator<Item = (f64, Node)> {
        let nodes = self.listed[span.range()].iter().copied();
        self.coefficients[span.range()].iter().copied().zip(nodes)
    }

    /// The coefficients of a sum's operands, or none for another kind of node.
    pub(crate) fn coefficients(&self, node: Node) -> &[f64] {
        match self.expr(node) {
            Expr::Linear(span) => &self.coefficients[span.range()],
            _ => &[],
        }
    }

    /// How often each node is used, as one of `roots` or by a node that they need.
    pub(crate) fn uses(&self, roots: impl Iterator<Item = Node>) -> Vec<u32> {
        let mut uses = vec![0; self.len()];
        roots.for_each(|root| uses[root.index()] += 1);
        for node in self.nodes().rev() {
            if uses[node.index()] > 0 {
                self.operands(node).iter().for_each(|operand| uses[operand.index()] += 1);
            }
        }
        uses
    }

    pub(crate) fn intern(&mut self, expr: Expr) -> Node {
        let latest = match expr {
            Expr::Unary(_, x) => Some(x),
            Expr::Binary(_, [x, y]) => Some(x.max(y)),
            Expr::Select([x, y, z]) => Some(x.max(y).max(z)),
            _ => None,
        };
        match latest.map(|latest| (latest, self.first_users[latest.index()])) {
            Some((_, Some(user))) if self.expr(user) == expr => return user,
            Some((latest, None)) => {
                let node = self.push(expr);
                self.first_users[latest.index()] = Some(node);
                return node;
            }
            _ => {}
        }
        let hash = FixedState::default().hash_one(expr) as u32;
        let same = |&(other, node): &(u32, Node)| other == hash && self.expr(node) == expr;
        match self.shared.find(spread(hash), same) {
            Some(&(_, node)) => node,
            None => self.push_shared(hash, expr),
        }
    }

    /// The node that `kind` makes of a list.
    pub(crate) fn intern_list(
        &mut self,
        kind: impl Fn(Span) -> Expr,
        list: &[(f64, Node)],
    ) -> Node {
        let bits = |(coefficient, node): (f64, Node)| (coefficient.to_bits(), node);
        let state = FixedState::default();
        let hash = list.iter().fold(0, |hash, &entry| state.hash_one((hash, bits(entry)))) as u32;
        let same = |&(other, node): &(u32, Node)| {
            other == hash
                && matches!(self.expr(node), expr @ (Expr::Linear(span) | Expr::Inner(span) | Expr::Call(_, span))
                    if expr == kind(span)
                        && self.entries(span).map(bits).eq(list.iter().copied().map(bits)))
        };
        if let Some(&(_, node)) = self.shared.find(spread(hash), same) {
            return node;
        }
        let span = Span { start: self.listed.len() as u32, len: list.len() as u32 };
        self.coefficients.extend(list.iter().map(|entry| entry.0));
        self.listed.extend(list.iter().map(|entry| entry.1));
        self.push_shared(hash, kind(span))
    }

    fn push(&mut self, expr: Expr) -> Node {
        self.exprs.push(expr);
        self.first_users.push(None);
        Node(self.exprs.len() as u32 - 1)
    }

    fn push_shared(&mut self, hash: u32, expr: Expr) -> Node {
        let node = self.push(expr);
        self.shared.insert_unique(spread(hash), (hash, node), |&(hash, _)| spread(hash));
        node
    }
}

impl Span {
    pub fn len(self) -> usize {
        self.len as usize
    }

    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// The table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
