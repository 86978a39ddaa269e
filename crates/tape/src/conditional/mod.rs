//! The full conditionals of discrete inputs, for many inputs at once.
//!
//! Inputs that share no term and no condition are independent given all else, so one program can
//! give each of them its own part of the log density.

mod dependence;
mod split;

use dependence::{Dependence, Set};

use crate::{Binary, Copies, Graph, MAX_SIZE, Node, Outputs, Passes, TooLarge, algebra};

/// A lone input whose terms need one part in this many of the graph uses the whole density.
const WHOLE_SHARE: usize = 4;

/// Discrete inputs that are independent given all else.
#[derive(Debug)]
pub struct Group {
    /// Their rows in the points.
    pub members: Vec<usize>,
    /// For each member, the sum of the terms that depend on it, or -inf where a condition on it
    /// fails. With none there is one member, for which the whole density serves as well.
    pub rows: Option<Outputs>,
}

impl Graph {
    /// Compiles the conditionals of the [discrete inputs](Self::discrete_from).
    pub fn compile_conditionals(&self, passes: Passes) -> Result<Vec<Group>, TooLarge> {
        let first = self.continuous_inputs();
        let count = self.inputs - first;
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut graph = self.clone();
        if passes.identities {
            algebra::identities::apply(&mut graph);
        }
        let mut dependence = Dependence::new(&graph);
        let conditions = split::conditions(&graph, &dependence);
        let terms = split::terms(&mut graph, &mut dependence);
        dependence.update(&graph);
        let both = || terms.iter().chain(&conditions).copied();

        let wide: Vec<_> = both().filter(|&node| dependence.of(node) == Set::WIDE).collect();
        let mut is_alone = vec![false; count];
        let entangled = graph.ancestry(&wide, |node| dependence.of(node) == Set::EMPTY);
        for input in entangled.into_iter().filter_map(|node| graph.discrete_index(node)) {
            is_alone[input] = true;
        }
        let (mut alone, others): (Vec<_>, Vec<_>) = (0..count).partition(|&input| is_alone[input]);
        let coloured = dependence.colour(&others, &dependence.users(both(), count));
        let [terms, conditions] =
            [terms, conditions].map(|nodes| dependence.users(nodes.into_iter(), count));

        let (mut groups, mut room) = (Vec::new(), MAX_SIZE);
        for inputs in coloured {
            let (mut own, mut copies) = (Self::default(), Copies::default());
            let mut row = |&input: &usize| {
                let terms = own.import(&graph, &terms[input], &mut copies);
                let conditions = own.import(&graph, &conditions[input], &mut copies);
                own.guarded_sum(&terms, &conditions)
            };
            let rows: Vec<_> = inputs.iter().take_while(|_| room > 0).map(&mut row).collect();
            if room == 0 || (inputs.len() == 1 && own.size() * WHOLE_SHARE > self.size()) {
                alone.extend(inputs);
                continue;
            }
            room = room.saturating_sub(own.size());
            let members = inputs.into_iter().map(|input| first + input).collect();
            groups.push(Group { members, rows: Some(own.outputs(&rows, passes.fusion)?) });
        }
        let lone = |input| Group { members: vec![first + input], rows: None };
        groups.extend(alone.into_iter().map(lone));
        Ok(groups)
    }

    fn guarded_sum(&mut self, terms: &[Node], conditions: &[Node]) -> Node {
        let (always, impossible) = (self.constant(1.0), self.constant(f64::NEG_INFINITY));
        let holds = conditions.iter().fold(always, |all, &one| self.binary(Binary::And, all, one));
        let sum = self.sum(terms);
        self.select(holds, sum, impossible)
    }
}
