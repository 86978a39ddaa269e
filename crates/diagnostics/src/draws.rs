//! A borrowed table of one quantity's draws.

/// The draws of one quantity, iteration-major: `values[iteration * chains + chain]`.
#[derive(Clone, Copy, Debug)]
pub struct Draws<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) chains: usize,
}

impl<'a> Draws<'a> {
    /// Views `values` as whole iterations of `chains` chains. An unfinished last iteration is
    /// left out.
    pub fn new(values: &'a [f64], chains: usize) -> Self {
        let iterations = values.len().checked_div(chains).unwrap_or(0);
        Self { values: &values[..iterations * chains], chains: chains.max(1) }
    }

    pub(crate) fn iterations(self) -> usize {
        self.values.len() / self.chains
    }

    /// The first and the second half of the iterations.
    pub(crate) fn halves(self) -> [&'a [f64]; 2] {
        let half = self.iterations() / 2 * self.chains;
        [&self.values[..half], &self.values[self.values.len() - half..]]
    }

    /// The iteration that belongs to neither half; empty when their number is even.
    pub(crate) fn middle(self) -> &'a [f64] {
        let half = self.halves()[0].len();
        &self.values[half..self.values.len() - half]
    }

    /// The largest absolute value, which is NaN if any draw is.
    pub(crate) fn magnitude(self) -> f64 {
        // Without the sign, bit patterns order as numbers do, with NaN above infinity.
        f64::from_bits(crate::vectorized(
            #[inline(always)]
            || self.values.iter().fold(0, |largest, x| largest.max(x.abs().to_bits())),
        ))
    }
}
