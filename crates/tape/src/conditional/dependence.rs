//! Which discrete inputs each node depends on, and groups of them that share no term.

use foldhash::HashMap;

use crate::{Graph, Node};

/// Sets are listed up to this size, which keeps the work in proportion to the graph.
const MAX_LISTED: usize = 256;

/// A set of discrete inputs, which are counted from 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Set(u32);

impl Set {
    pub const EMPTY: Self = Self(0);
    /// Too many to list.
    pub const WIDE: Self = Self(1);
}

pub(super) struct Dependence {
    of_node: Vec<Set>,
    members: Vec<Vec<u32>>,
    known: HashMap<Vec<u32>, Set>,
}

impl Dependence {
    pub fn new(graph: &Graph) -> Self {
        let members = vec![Vec::new(); 2];
        let mut dependence = Self { of_node: Vec::new(), members, known: HashMap::default() };
        dependence.update(graph);
        dependence
    }

    /// Takes in the nodes that are new.
    pub fn update(&mut self, graph: &Graph) {
        let mut sets = Vec::new();
        for node in (self.of_node.len() as u32..graph.len() as u32).map(Node) {
            sets.clear();
            sets.extend(graph.discrete_index(node).map(|index| self.intern(vec![index as u32])));
            sets.extend(graph.operands(node).iter().map(|&operand| self.of(operand)));
            sets.retain(|&set| set != Set::EMPTY);
            sets.sort_unstable();
            sets.dedup();
            let union = match sets[..] {
                [] => Set::EMPTY,
                [set] | [set @ Set::WIDE, ..] => set,
                _ => self.intern(sets.iter().flat_map(|&set| self.members(set)).copied().collect()),
            };
            self.of_node.push(union);
        }
    }

    fn intern(&mut self, mut members: Vec<u32>) -> Set {
        members.sort_unstable();
        members.dedup();
        if members.len() > MAX_LISTED {
            return Set::WIDE;
        }
        *self.known.entry(members).or_insert_with_key(|members| {
            self.members.push(members.clone());
            Set(self.members.len() as u32 - 1)
        })
    }

    pub fn of(&self, node: Node) -> Set {
        self.of_node[node.index()]
    }

    /// None are listed for a wide set.
    pub fn members(&self, set: Set) -> &[u32] {
        &self.members[set.0 as usize]
    }

    pub fn has_several(&self, node: Node) -> bool {
        self.of(node) == Set::WIDE || self.members(self.of(node)).len() > 1
    }

    /// For each of `count` inputs, those of `nodes` that list it.
    pub fn users(&self, nodes: impl Iterator<Item = Node>, count: usize) -> Vec<Vec<Node>> {
        let mut users = vec![Vec::new(); count];
        for node in nodes {
            self.members(self.of(node)).iter().for_each(|&input| users[input as usize].push(node));
        }
        users
    }

    /// Puts each of `inputs`, in order, in the first group that holds none with which it shares
    /// one of its `users`.
    pub fn colour(&self, inputs: &[usize], users: &[Vec<Node>]) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut group_of = vec![None; users.len()];
        // For each group, the last input that was barred from it.
        let mut barred = Vec::new();
        for &input in inputs {
            let mut sets: Vec<_> = users[input].iter().map(|&user| self.of(user)).collect();
            sets.sort_unstable();
            sets.dedup();
            let neighbours = sets.iter().flat_map(|&set| self.members(set));
            for group in neighbours.filter_map(|&other| group_of[other as usize]) {
                barred[group] = Some(input);
            }
            let group = barred.iter().position(|&last| last != Some(input)).unwrap_or_else(|| {
                groups.push(Vec::new());
                barred.push(None);
                groups.len() - 1
            });
            groups[group].push(input);
            group_of[input] = Some(group);
        }
        groups
    }
}
