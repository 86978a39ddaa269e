//! What one step of a chain consists of: a proposal, or several in a cycle or a mixture.

use crate::Proposal;

/// A proposal, as one of several [`Moves`].
pub struct Move<'a> {
    pub(crate) proposal: Box<dyn Proposal + Send + 'a>,
    /// What its acceptance rate is reported under.
    pub name: String,
    /// Its step size, as a multiple of the run's scale.
    pub scale: f64,
    /// Whether it enters the run's acceptance rate.
    pub(crate) counted: bool,
    /// Whether `scale` is the step size itself.
    pub(crate) has_own_scale: bool,
    /// How many times in a row it is made. A move that is counted is made once.
    pub(crate) repeats: u32,
}

impl<'a> Move<'a> {
    /// At the run's scale.
    pub fn new(name: impl Into<String>, proposal: impl Proposal + Send + 'a) -> Self {
        Self {
            proposal: Box::new(proposal),
            name: name.into(),
            scale: 1.0,
            counted: true,
            has_own_scale: false,
            repeats: 1,
        }
    }

    /// At this multiple of the run's scale.
    pub fn with_scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }
}

/// The moves of a step. Each is accepted or rejected by itself, so each leaves the target
/// invariant, and so does any order of them that does not depend on the chain.
pub struct Moves<'a> {
    moves: Vec<Move<'a>>,
    /// For a mixture, the running sum of the moves' chances.
    thresholds: Vec<f64>,
    uses_gradient: bool,
}

impl<'a, P: Proposal + Send + 'a> From<P> for Moves<'a> {
    fn from(proposal: P) -> Self {
        Self::cycle([Move::new("", proposal)])
    }
}

impl<'a> Moves<'a> {
    /// Every step makes all of them, in order.
    ///
    /// # Panics
    /// If there is none.
    pub fn cycle(moves: impl IntoIterator<Item = Move<'a>>) -> Self {
        let moves = Vec::from_iter(moves);
        assert!(!moves.is_empty(), "a step needs a move");
        let uses_gradient = moves.iter().any(|each| each.proposal.uses_gradient());
        Self { moves, thresholds: Vec::new(), uses_gradient }
    }

    /// Every step makes one of them, with a chance in proportion to its weight.
    ///
    /// # Panics
    /// If there is none, or a weight is not positive and finite.
    pub fn mixture(moves: impl IntoIterator<Item = (f64, Move<'a>)>) -> Self {
        let (mut thresholds, moves): (Vec<f64>, Vec<_>) = moves.into_iter().unzip();
        assert!(thresholds.iter().all(|w| w.is_finite() && *w > 0.0), "weights must be positive");
        let (total, mut sum) = (thresholds.iter().sum::<f64>(), 0.0);
        for threshold in &mut thresholds {
            sum += *threshold;
            *threshold = sum / total;
        }
        Self { thresholds, ..Self::cycle(moves) }
    }

    /// All of them, in order.
    pub fn all(&self) -> &[Move<'a>] {
        &self.moves
    }

    pub(crate) fn scales_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        self.moves.iter_mut().map(|each| &mut each.scale)
    }

    pub(crate) fn uses_gradient(&self) -> bool {
        self.uses_gradient
    }

    /// How many of each step's decisions enter the acceptance rate.
    pub fn counted_per_step(&self) -> u64 {
        match self.thresholds.is_empty() {
            true => self.moves.iter().filter(|each| each.counted).count() as u64,
            false => 1,
        }
    }

    /// The positions of the moves that step `index` makes. Chains step in lock-step, so all make the
    /// same choice. Multiples of the golden ratio give each move its share evenly, with no period.
    pub(crate) fn of_step(&self, index: u64) -> std::ops::Range<usize> {
        if self.thresholds.is_empty() {
            return 0..self.moves.len();
        }
        let uniform =
            (index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11) as f64 / (1u64 << 53) as f64;
        let chosen = self.thresholds.partition_point(|&threshold| threshold <= uniform);
        chosen..chosen + 1
    }
}
