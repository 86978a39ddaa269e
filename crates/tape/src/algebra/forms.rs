//! Nodes as linear forms in atoms, an atom being any node that is not expanded further.

use super::Term;
use crate::graph::Expr;
use crate::plan::NONE;
use crate::{Binary, Graph, Node};

/// A shared sum is copied into each form that uses it only if it has at most this many parts, or
/// has few users and parts mostly of its own. So a cumulative sum does not take quadratic time.
const SMALL: u32 = 64;
const FEW_USERS: u32 = 4;

/// A sparse matrix with one column for each atom, and a constant for each row.
#[derive(Default)]
pub(super) struct Matrix {
    pub atoms: Vec<Node>,
    pub constants: Vec<f64>,
    /// Each row's nonzero coefficients, with their columns.
    pub entries: Vec<(f64, u32)>,
    ends: Vec<usize>,
    /// How many multiply-adds the graph itself spends on these forms.
    pub cost: usize,
}

impl Matrix {
    pub fn rows(&self) -> impl Iterator<Item = &[(f64, u32)]> + Clone {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.entries[start..end])
    }

    /// How many rows have each atom.
    pub fn column_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.atoms.len()];
        self.entries.iter().for_each(|entry| counts[entry.1 as usize] += 1);
        counts
    }

    /// Whether every number can be squared and summed without overflow or underflow.
    pub fn is_moderate(&self) -> bool {
        self.entries.iter().all(|entry| (1e-100..1e100).contains(&entry.0.abs()))
            && self.constants.iter().all(|constant| constant.abs() < 1e100)
    }

    /// Terms of weight 0 for the atoms in no row, which must still spoil the sum if not finite.
    pub fn vanished(&self) -> impl Iterator<Item = Term> {
        let counts = self.column_counts().into_iter();
        counts.zip(&self.atoms).filter(|(count, _)| *count == 0).map(|(_, &atom)| (0.0, atom))
    }
}

pub(super) struct Forms {
    uses: Vec<u32>,
    expands: Vec<bool>,
    counted: Vec<bool>,
    /// Each atom's column in the matrix being made.
    columns: Vec<u32>,
}

impl Forms {
    pub fn new(graph: &Graph, terms: &[Term]) -> Self {
        let uses = graph.uses(terms.iter().map(|term| term.1));
        let mut expands = vec![false; graph.len()];
        // The parts of each node once expanded: all of them, and those reached through no sharing.
        let mut sizes = vec![(1_u32, 1_u32); graph.len()];
        for node in graph.nodes().filter(|node| uses[node.index()] > 0) {
            let (mut all, mut own) = (0_u32, 0_u32);
            let is_sum = graph.linear_parts(node, |_, part| {
                let size = sizes[part.index()];
                all = all.saturating_add(size.0);
                own += if uses[part.index()] == 1 { size.1 } else { 1 };
            });
            let worthwhile = match uses[node.index()] {
                1 => true,
                2..=FEW_USERS => all <= SMALL + 2 * own,
                _ => all <= SMALL,
            };
            if is_sum && worthwhile {
                (expands[node.index()], sizes[node.index()]) = (true, (all + 1, own + 1));
            }
        }
        Self { uses, expands, counted: vec![false; graph.len()], columns: Vec::new() }
    }

    /// Whether only one term or node uses this one.
    pub fn is_private(&self, node: Node) -> bool {
        self.uses[node.index()] == 1
    }

    /// One row for each node, times its factor.
    pub fn matrix(&mut self, graph: &mut Graph, rows: impl Iterator<Item = Term>) -> Matrix {
        let mut matrix = Matrix::default();
        let (mut stack, mut row) = (Vec::new(), Vec::new());
        // For each column, its place in the current row.
        let mut places: Vec<u32> = Vec::new();
        for root in rows {
            let mut constant = 0.0;
            stack.push(root);
            while let Some((factor, node)) = stack.pop() {
                if let Some(value) = graph.value(node) {
                    constant += factor * value;
                } else if self.expands[node.index()] {
                    let before = stack.len();
                    graph.linear_parts(node, |k, part| stack.push((factor * k, part)));
                    if !std::mem::replace(&mut self.counted[node.index()], true) {
                        matrix.cost += (stack.len() - before).max(2) - 1;
                    }
                } else {
                    let (k, atom) = without_constants(graph, node);
                    let column = self.column(atom, &mut matrix.atoms);
                    places.resize(matrix.atoms.len(), NONE);
                    let place = &mut places[column as usize];
                    if *place == NONE {
                        *place = row.len() as u32;
                        row.push((0.0, column));
                    }
                    row[*place as usize].0 += factor * k;
                }
            }
            row.iter().for_each(|entry| places[entry.1 as usize] = NONE);
            matrix.entries.extend(row.drain(..).filter(|entry| entry.0 != 0.0));
            matrix.ends.push(matrix.entries.len());
            matrix.constants.push(constant);
        }
        matrix.atoms.iter().for_each(|atom| self.columns[atom.index()] = NONE);
        matrix
    }

    fn column(&mut self, atom: Node, atoms: &mut Vec<Node>) -> u32 {
        if atom.index() >= self.columns.len() {
            self.columns.resize(atom.index() + 1, NONE);
        }
        if self.columns[atom.index()] == NONE {
            self.columns[atom.index()] = atoms.len() as u32;
            atoms.push(atom);
        }
        self.columns[atom.index()]
    }
}

/// (c a) b as c (a b), so that rows with different data have an atom in common.
fn without_constants(graph: &mut Graph, node: Node) -> Term {
    if let Expr::Binary(Binary::Mul, factors) = graph.expr(node) {
        let [(j, x), (k, y)] = factors.map(|factor| graph.unscaled(factor));
        if [x, y] != factors && graph.value(y).is_none() {
            return (j * k, graph.binary(Binary::Mul, x, y));
        }
    }
    (1.0, node)
}
