//! The Metropolis-Hastings chain on a state space, in exact fractions.

use std::collections::VecDeque;

use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use serde::{Serialize, Serializer};

use crate::{Fraction, GridError, StateSpace};

/// Elimination takes the cube of this many operations, on fractions that grow with it.
const MOST_TO_ELIMINATE: usize = 60;

/// What the chain does in the long run. Fractions serialise as strings, such as `"9/64"`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Exact {
    /// The states, in the file's order.
    pub states: Vec<Ratio>,
    /// `transition[x][y]` is the chance that a step from x ends at y.
    pub transition: Vec<Vec<Ratio>>,
    /// With the correction, the normalised weights. `None` if the chain is reducible.
    pub stationary: Option<Vec<Ratio>>,
    /// The mean state under that distribution.
    pub mean: Option<Ratio>,
    /// The long-run share of candidates accepted. A state that proposes itself accepts.
    pub acceptance_rate: Option<Ratio>,
    /// Whether the flows each way between any two states are equal, under the weights.
    pub detailed_balance: bool,
    /// Whether every state of positive weight can reach every other.
    pub irreducible: bool,
    /// Whether the lengths of the loops through each such state have no common factor.
    pub aperiodic: bool,
}

/// An exact fraction.
#[derive(Clone, Debug, PartialEq)]
pub struct Ratio(Fraction);

impl std::fmt::Display for Ratio {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Serialize for Ratio {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl StateSpace {
    /// The chain with the Hastings correction, or without it.
    pub fn exact(&self, corrected: bool) -> Result<Exact, GridError> {
        let all = 0..self.states.len();
        if !corrected && all.len() > MOST_TO_ELIMINATE {
            return Err(GridError(format!(
                "without the correction, at most {MOST_TO_ELIMINATE} states can be solved exactly; \
                 simulate more with `sample --no-hastings`"
            )));
        }
        let row = |x| Vec::from_iter(all.clone().map(|y| self.accepted(x, y, corrected)));
        let mut transition: Vec<_> = all.clone().map(row).collect();
        let acceptances: Vec<Fraction> = transition.iter().map(|row| sum(row.iter())).collect();
        for (x, acceptance) in acceptances.iter().enumerate() {
            transition[x][x] += Fraction::one() - acceptance;
        }

        let graph = self.graph(corrected);
        let irreducible = graph.unreachable().is_none();
        let masses = irreducible.then(|| match corrected {
            true => self.weights.clone(),
            false => eliminate(transition.clone(), &graph.support),
        });
        let stationary = masses.map(|masses| {
            let total = sum(masses.iter());
            Vec::from_iter(masses.into_iter().map(|mass| mass / &total))
        });
        let expected = |values: &[Fraction]| {
            Some(Ratio(stationary.as_ref()?.iter().zip(values).map(|(p, value)| p * value).sum()))
        };
        let flow = |x: usize, y: usize| &self.weights[x] * &transition[x][y];
        let ratios = |row: &Vec<Fraction>| row.iter().cloned().map(Ratio).collect();
        Ok(Exact {
            states: ratios(&self.states),
            mean: expected(&self.states),
            acceptance_rate: expected(&acceptances),
            detailed_balance: graph.edges().all(|(x, y)| flow(x, y) == flow(y, x)),
            irreducible,
            aperiodic: graph.is_aperiodic(|x| transition[x][x].is_positive()),
            stationary: stationary.as_ref().map(ratios),
            transition: transition.iter().map(ratios).collect(),
        })
    }

    /// Refuses a chain that has nowhere to go, or whose draws would depend for ever on where it starts.
    pub fn require_irreducible(&self, corrected: bool) -> Result<(), GridError> {
        let graph = self.graph(corrected);
        if let [only] = graph.support[..] {
            let state = &self.states[only];
            return Err(GridError(format!(
                "only state {state} has any weight, so there is nothing to sample"
            )));
        }
        let Some((from, to)) = graph.unreachable() else { return Ok(()) };
        let (from, to) = (&self.states[from], &self.states[to]);
        Err(GridError(format!(
            "the chain can never get from state {from} to state {to}, so no run can find their \
             shares; a move is accepted only if the move back can be proposed too"
        )))
    }

    /// The chance that x proposes y and accepts it. A state of no weight accepts any candidate.
    fn accepted(&self, x: usize, y: usize, corrected: bool) -> Fraction {
        let chance = &self.proposal[x][y];
        if chance.is_zero() || self.weights[x].is_zero() {
            return chance.clone();
        }
        let back = if corrected { &self.proposal[y][x] } else { chance };
        (back * &self.weights[y] / &self.weights[x]).min(chance.clone())
    }

    fn graph(&self, corrected: bool) -> Graph {
        let all = 0..self.states.len();
        let support = Vec::from_iter(all.clone().filter(|&x| self.weights[x].is_positive()));
        let proposes = |x: usize, y: usize| self.proposal[x][y].is_positive();
        let moves = |x: usize, y: usize| x != y && proposes(x, y) && (proposes(y, x) || !corrected);
        let lists = |linked: &dyn Fn(usize, usize) -> bool| {
            let list = |x| support.iter().copied().filter(|&y| linked(x, y)).collect();
            all.clone().map(list).collect()
        };
        Graph { forward: lists(&moves), backward: lists(&|x, y| moves(y, x)), support }
    }
}

fn sum<'a>(terms: impl Iterator<Item = &'a Fraction>) -> Fraction {
    terms.filter(|term| !term.is_zero()).sum()
}

/// The stationary masses of a chain that is irreducible on `support`. Each state in turn is cut out,
/// and the paths through it are added to the others (Grassmann, Taksar and Heyman, 1985).
fn eliminate(mut chances: Vec<Vec<Fraction>>, support: &[usize]) -> Vec<Fraction> {
    for (rank, &last) in support.iter().enumerate().skip(1).rev() {
        let leaving = sum(support[..rank].iter().map(|&y| &chances[last][y]));
        for &x in &support[..rank] {
            chances[x][last] /= &leaving;
            for &y in &support[..rank] {
                let through = &chances[x][last] * &chances[last][y];
                chances[x][y] += through;
            }
        }
    }
    let mut masses = vec![Fraction::zero(); chances.len()];
    masses[support[0]] = Fraction::one();
    for (rank, &y) in support.iter().enumerate().skip(1) {
        masses[y] = support[..rank].iter().map(|&x| &masses[x] * &chances[x][y]).sum();
    }
    masses
}

/// The moves that can be accepted between different states of positive weight.
struct Graph {
    support: Vec<usize>,
    forward: Vec<Vec<usize>>,
    backward: Vec<Vec<usize>>,
}

impl Graph {
    fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.support.iter().flat_map(|&x| self.forward[x].iter().map(move |&y| (x, y)))
    }

    /// Two states of which the first cannot reach the second.
    fn unreachable(&self) -> Option<(usize, usize)> {
        let first = self.support[0];
        let missed = |lists| {
            let distances = distances(lists, first);
            self.support.iter().copied().find(|&x| distances[x].is_none())
        };
        missed(&self.forward).map(|x| (first, x)).or(missed(&self.backward).map(|x| (x, first)))
    }

    /// Within a class of states that reach one another, the period is the greatest common divisor of
    /// distance(x) + 1 - distance(y) over its moves. It is 0 for a state that never recurs.
    fn is_aperiodic(&self, can_stay: impl Fn(usize) -> bool) -> bool {
        let mut is_seen = vec![false; self.forward.len()];
        self.support.iter().all(|&root| {
            if is_seen[root] {
                return true;
            }
            let (out, back) = (distances(&self.forward, root), distances(&self.backward, root));
            let depth = |x: usize| back[x].and(out[x]);
            let mut period = 0;
            for (x, own) in self.support.iter().filter_map(|&x| Some((x, depth(x)?))) {
                is_seen[x] = true;
                let depths = self.forward[x].iter().filter_map(|&y| depth(y));
                let depths = depths.chain(can_stay(x).then_some(own));
                period = depths
                    .fold(period, |period: usize, next| period.gcd(&(own + 1).abs_diff(next)));
            }
            period <= 1
        })
    }
}

/// The fewest moves from `root` to each state.
fn distances(lists: &[Vec<usize>], root: usize) -> Vec<Option<usize>> {
    let (mut distances, mut queue) = (vec![None; lists.len()], VecDeque::from([(root, 0)]));
    distances[root] = Some(0);
    while let Some((x, distance)) = queue.pop_front() {
        for &y in &lists[x] {
            if distances[y].is_none() {
                distances[y] = Some(distance + 1);
                queue.push_back((y, distance + 1));
            }
        }
    }
    distances
}
