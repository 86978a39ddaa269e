//! Dot products with the same vector, grouped into products of a matrix and that vector.

use foldhash::{HashMap, HashMapExt};

use crate::graph::Expr;
use crate::{Graph, Node};

/// Shorter dot products, and fewer of them, gain nothing from being grouped.
const SHORTEST: usize = 8;
const FEWEST: usize = 4;

#[derive(Default)]
pub(super) struct Batches {
    batches: Vec<Vec<Node>>,
    numbers: HashMap<Node, usize>,
}

impl Batches {
    pub fn find(graph: &Graph, uses: &[u32]) -> Self {
        let mut batches: Vec<Vec<Node>> = Vec::new();
        let mut latest = HashMap::new();
        for node in graph.nodes().filter(|node| uses[node.index()] > 0) {
            let vector = graph.operands(node);
            if !matches!(graph.expr(node), Expr::Linear(_))
                || vector.len() < SHORTEST
                || !graph.coefficients(node).iter().all(|k| k.is_finite())
            {
                continue;
            }
            // A long vector is read from memory once for each batch, so its batches are larger.
            let most = if vector.len() > 128 { 128 } else { 16 };
            let number = latest.entry(vector).or_insert(usize::MAX);
            if batches.get(*number).is_none_or(|batch| batch.len() == most) {
                *number = batches.len();
                batches.push(Vec::new());
            }
            batches[*number].push(node);
        }
        batches.retain(|batch| batch.len() >= FEWEST);
        let numbered = batches.iter().enumerate();
        let numbers =
            numbered.flat_map(|(at, rows)| rows.iter().map(move |&row| (row, at))).collect();
        Self { batches, numbers }
    }

    pub fn rows(&self) -> impl Iterator<Item = Node> {
        self.batches.iter().flatten().copied()
    }

    /// The batch that a node is a row of.
    pub fn of(&self, node: Node) -> Option<&[Node]> {
        self.numbers.get(&node).map(|&number| &self.batches[number][..])
    }
}
