//! How many steps to make between looks at the clock. No draw depends on it.

use std::time::{Duration, Instant};

/// Long enough that threads rarely meet, and short enough to answer Ctrl-C at once.
const STRETCH: Duration = Duration::from_millis(100);

pub(crate) struct Pace {
    steps: u64,
    most: u64,
}

impl Pace {
    /// Stretches start at one step, and never exceed `most`.
    pub fn new(most: u64) -> Self {
        Self { steps: 1, most }
    }

    /// Calls `work` with a number of steps, and sizes the next stretch by how long it took.
    pub fn time<T>(&mut self, work: impl FnOnce(u64) -> T) -> T {
        let began = Instant::now();
        let result = work(self.steps);
        let growth = STRETCH.div_duration_f64(began.elapsed()).min(8.0);
        self.steps = ((self.steps as f64 * growth) as u64).clamp(1, self.most);
        result
    }
}
