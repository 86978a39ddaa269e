//! Additions, scalings and products, fused into lists of entries.

use super::Product;
use crate::graph::Expr;
use crate::{Binary, Graph, Node, Unary};

pub(super) struct Sums<'a> {
    pub graph: &'a Graph,
    /// For each node, whether it may vanish into its only user.
    pub private: Vec<bool>,
}

impl Sums<'_> {
    pub fn is_sum(&self, node: Node) -> bool {
        matches!(
            self.graph.expr(node),
            Expr::Unary(Unary::Neg | Unary::Square, _)
                | Expr::Binary(Binary::Add | Binary::Sub | Binary::Mul, _)
                | Expr::Linear(_)
                | Expr::Inner(_)
        )
    }

    fn is_absorbed(&self, node: Node) -> bool {
        self.private[node.index()] && self.is_sum(node)
    }

    /// Appends a sum's entries, as nodes. A chain (a + b) + c becomes one list, and keeps its order.
    pub fn list(&self, mut node: Node, parts: &mut Vec<Product>) {
        let start = parts.len();
        // From the last entry to the first.
        loop {
            if let Some(product) = self.as_product(node) {
                let entry = match product.degree() {
                    1 => self.entry(product.k, Node(product.x)),
                    _ => product,
                };
                parts.push(entry);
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
                        parts.push(self.entry(k, x));
                    }
                    // A constant that comes first costs no instruction.
                    if parts[start..].len() == span.len() && parts[start].degree() == 0 {
                        parts[start..].rotate_left(1);
                    }
                    break;
                }
                _ => {
                    let pairs = self.graph.operands(node).chunks_exact(2).rev();
                    parts.extend(pairs.map(|xy| Product { k: 1.0, x: xy[0].0, y: xy[1].0 }));
                    break;
                }
            };
            parts.push(second);
            if !self.is_chain(first) {
                parts.push(self.entry(1.0, first));
                break;
            }
            node = first;
        }
        let entries = &mut parts[start..];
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
