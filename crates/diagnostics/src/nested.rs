//! Nested R-hat: do groups of chains that started together still remember their start?
//!
//! Margossian et al. (2024), *Bayesian Analysis*, doi:10.1214/24-BA1453.

use std::collections::BTreeMap;

use crate::{MAX_RHAT, moments::Moments};

/// The chains' spread between and within start groups (superchains).
pub(crate) struct Nested {
    /// The moments of the groups' means. Groups count equally, whatever their size.
    groups: Moments,
    /// `W`: the mean over groups of the variance of their chains' means plus the chains' variance.
    within: f64,
    /// The variance that chance alone would give the groups' means.
    by_chance: f64,
    /// Chains less groups: the degrees of freedom of `by_chance`.
    freedom: f64,
}

impl Nested {
    /// `None` unless `groups` puts each chain in one of two or more groups.
    pub fn new(chains: &[Moments], groups: Option<&[u32]>) -> Option<Self> {
        let groups = groups.filter(|groups| groups.len() == chains.len())?;
        let mut members = BTreeMap::<u32, Vec<Moments>>::new();
        for (&group, &chain) in groups.iter().zip(chains) {
            members.entry(group).or_default().push(chain);
        }
        let mut means = Vec::with_capacity(members.len());
        let (mut within, mut squares, mut inverse_sizes) = (0.0, 0.0, 0.0);
        for chains in members.values() {
            let group = Moments::of(chains.iter().map(|chain| chain.mean));
            let variances: f64 = chains.iter().map(|chain| chain.variance()).sum();
            means.push(group.mean);
            within += group.variance() + variances / group.count;
            squares += group.squares;
            inverse_sizes += 1.0 / group.count;
        }
        let groups = Moments::of(means.into_iter());
        let freedom = chains.len() as f64 - groups.count;
        let by_chance = squares / freedom * inverse_sizes / groups.count;
        (groups.count >= 2.0).then_some(Self {
            groups,
            within: within / groups.count,
            by_chance,
            freedom,
        })
    }

    /// `sqrt(1 + B / W)`, where `B` is the variance of the groups' means; `None` for a constant.
    pub fn rhat(&self) -> Option<f64> {
        Some((1.0 + self.groups.variance() / self.within).sqrt()).filter(|rhat| !rhat.is_nan())
    }

    /// Whether the groups differ by more than short chains explain; `None` if every chain is a
    /// group of its own.
    ///
    /// Small groups of short chains exceed 1.01 by chance, so this also asks for a large and
    /// significant F ratio, by Paulson's normal approximation.
    pub fn disagree(&self) -> Option<bool> {
        if self.freedom == 0.0 {
            return None;
        }
        let ratio = self.groups.variance() / self.by_chance;
        let [a, b] = [self.groups.count - 1.0, self.freedom].map(|freedom| 2.0 / (9.0 * freedom));
        let root = libm::cbrt(ratio);
        let z = ((1.0 - b) * root - (1.0 - a)) / (b * root * root + a).sqrt();
        // With very few chains the approximation never reaches 4.
        let significant = (ratio > 4.0 && z > 4.0) || ratio > 1000.0;
        Some(significant && self.rhat()? > MAX_RHAT)
    }
}
