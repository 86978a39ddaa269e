//! Checks of each chain against the others.
//!
//! R-hat averages over chains, so one frozen chain among 256 leaves it at 1.0006. These checks
//! work on normal scores, where the pooled sd is about 1, and take their yardstick from the other
//! chains, so a sticky sampler or a rare event is judged by its own standard.

use crate::{moments::Moments, series::Series, vectorized};

/// A chain holds while its score stays this close to where the hold began.
const HOLD_RADIUS: f64 = 0.1;
/// A suspect hold is this many times the median chain's longest. If holds have geometric lengths,
/// a healthy chain gets there with a probability under 1e-9.
const HOLD_RATIO: f64 = 8.0;
/// A hold for this share of the run is long, however short the run.
const LONG_SHARE: f64 = 0.45;
/// A suspect mean is this many robust standard deviations from the median chain's.
const DEVIATIONS: f64 = 7.0;
/// A mean score this far beyond chance is in another place altogether.
const FAR: f64 = 1.0;

/// What is wrong with a chain, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Symptom {
    /// It never moved.
    Frozen,
    /// It stayed in a tiny range for this many draws.
    Held(usize),
    /// Its values lie away from the other chains'.
    Apart,
    Narrow,
    Wide,
}

/// A chain, by index, that does not behave like the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Straggler {
    pub chain: usize,
    pub symptom: Symptom,
    /// Whether it kept this up throughout, so that more draws are unlikely to cure it.
    pub lasting: bool,
}

/// The length of each chain's longest hold, from scores that are not yet centred.
pub(crate) fn longest_holds(scores: &Series) -> Vec<f64> {
    let chains = scores.chains;
    let [mut anchors, mut lengths, mut longest] = [(); 3].map(|()| vec![0.0; chains]);
    anchors.fill(f64::INFINITY);
    vectorized(
        #[inline(always)]
        || {
            for row in scores.values().chunks_exact(chains) {
                let states = anchors.iter_mut().zip(&mut lengths).zip(&mut longest);
                for (((anchor, length), longest), &score) in states.zip(row) {
                    let stays = (score - *anchor).abs() <= HOLD_RADIUS;
                    *anchor = if stays { *anchor } else { score };
                    *length = if stays { *length + 1.0 } else { 1.0 };
                    *longest = if *length > *longest { *length } else { *longest };
                }
            }
        },
    );
    longest
}

/// The chains that stand out, each with its worst symptom, from every chain's longest hold and
/// the moments of its bulk and folded scores.
pub(crate) fn find(holds: &[f64], bulk: &[Moments], folded: &[Moments]) -> Vec<Straggler> {
    let draws = bulk[0].count;
    let usual_hold = median(holds.iter().copied());
    let stuck_from = least_stuck_hold(holds, usual_hold, draws);
    let location = Deviations::new(bulk, holds);
    let spread = Deviations::new(folded, holds);
    let usual_variance = median(bulk.iter().map(|chain| chain.variance()));
    // A variance is too noisy to judge unless the usual chain makes dozens of moves.
    let least_variance = if draws >= 24.0 * usual_hold { usual_variance / 9.0 } else { 0.0 };

    let examine = |chain: usize| {
        let hold = holds[chain];
        let (symptom, lasting) = if hold >= stuck_from {
            let frozen = bulk[chain].squares == 0.0;
            (if frozen { Symptom::Frozen } else { Symptom::Held(hold as usize) }, hold == draws)
        } else if location.stands_out(chain) {
            (Symptom::Apart, location.excess[chain] > FAR && location.offsets[chain].abs() > 2.0)
        } else if bulk[chain].variance() < least_variance {
            (Symptom::Narrow, false)
        } else if spread.stands_out(chain) {
            (if spread.offsets[chain] > 0.0 { Symptom::Wide } else { Symptom::Narrow }, false)
        } else {
            return None;
        };
        Some(Straggler { chain, symptom, lasting })
    };
    (0..holds.len()).filter_map(examine).collect()
}

/// The shortest hold that marks a chain as stuck.
fn least_stuck_hold(holds: &[f64], usual_hold: f64, draws: f64) -> f64 {
    // A shorter hold moves its chain's mean by less than `DEVIATIONS` standard errors.
    let harmful = (DEVIATIONS * draws.sqrt()).clamp(draws / 10.0, LONG_SHARE * draws);
    let suspect = harmful.max(HOLD_RATIO * usual_hold);
    gap(holds, suspect, LONG_SHARE * draws).min(0.9 * draws).max(suspect)
}

/// How far each chain's mean score lies from the median chain's.
struct Deviations {
    offsets: Vec<f64>,
    /// What is left of each distance after all that chance could explain.
    excess: Vec<f64>,
    gap: f64,
}

impl Deviations {
    fn new(chains: &[Moments], holds: &[f64]) -> Self {
        let draws = chains[0].count;
        let centre = median(chains.iter().map(|chain| chain.mean));
        let offsets: Vec<f64> = chains.iter().map(|chain| chain.mean - centre).collect();
        let distances: Vec<f64> = offsets.iter().map(|offset| offset.abs()).collect();
        // The median absolute deviation, but no less than independent draws would give.
        let sd = (1.4826 * median(distances.iter().copied())).max(1.0 / draws.sqrt());
        // Few chains give a poor `sd`, and need it less: among them R-hat sees a single outlier.
        let by_chance = (DEVIATIONS * sd).max(0.25 + 0.75 / (chains.len() as f64).sqrt());
        // One hold far out in a tail, at a score of 4, drags the mean. Holds have their own check.
        let by_hold = |hold: f64| 4.0 * (hold / draws).min(LONG_SHARE);
        let excess = distances.iter().zip(holds).map(|(d, &hold)| d - by_chance - by_hold(hold));
        Self { excess: excess.collect(), gap: gap(&distances, by_chance, f64::INFINITY), offsets }
    }

    fn stands_out(&self, chain: usize) -> bool {
        let excess = self.excess[chain];
        excess > FAR || (excess > 0.0 && self.offsets[chain].abs() >= self.gap)
    }
}

/// The least of the `sizes` from `floor` up that a gap parts from the rest, or else infinity.
///
/// Holds and excursions can have a power tail, in which the largest is often several times the
/// second. The logarithm of that ratio is then exponential, with a mean that Hill's estimator
/// takes from the next largest sizes. A gap is a ratio well beyond that, and at least 1.5.
/// For a size of `gross` or more, a ratio of 6 is always a gap.
fn gap(sizes: &[f64], floor: f64, gross: f64) -> f64 {
    const PEERS: usize = 32;
    const MEANS: f64 = 7.0;
    let mut sizes = sizes.to_vec();
    sizes.sort_unstable_by(|a, b| b.total_cmp(a));
    // Only the upper quarter says anything about the tail, or can be an exception.
    let upper = sizes.len().div_ceil(4);
    let parted = |&index: &usize| {
        let (size, below) = (sizes[index], &sizes[index + 1..]);
        if size < floor || below.first().is_none_or(|next| size <= 1.5 * next) {
            return false;
        }
        let peers = &below[..below.len().min(upper).min(PEERS)];
        let least = peers[peers.len() - 1];
        let logs: f64 = peers.iter().map(|peer| libm::log(peer / least)).sum();
        let ratio = size / below[0];
        let beyond_tail = least == 0.0 || libm::log(ratio) > MEANS * logs / peers.len() as f64;
        beyond_tail || (size >= gross && ratio >= 6.0)
    };
    (0..upper).rev().find(parted).map_or(f64::INFINITY, |index| sizes[index])
}

/// The lower median of one or more values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
