//! ESS per step, with a standard error, for chains that are stationary from their first step.
//!
//! The verdict's ESS allows for chains that have not met, and so reads low when many chains are
//! only some tens of autocorrelation times long. Here they share a mean, which removes that bias.

/// Autocovariances are summed out to this many autocorrelation times (Sokal's window). For a
/// geometric decay, what lies beyond is e^-8 of the sum.
const WINDOW_TIMES: f64 = 4.0;

/// The mean of independent values, and its standard error.
pub fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    (mean, (squares / (count * (count - 1.0))).sqrt())
}

/// A coordinate's ESS per step. Without an `error` the run was too short, and it is an upper bound.
#[derive(Clone, Copy, Debug)]
pub struct Efficiency {
    pub ess_per_step: f64,
    pub error: Option<f64>,
}

impl Efficiency {
    /// Per evaluation of the target, if a step takes `cost` of them.
    pub fn per(self, cost: f64) -> Self {
        Self { ess_per_step: self.ess_per_step / cost, error: self.error.map(|error| error / cost) }
    }

    /// The least of several, which is only a bound if any of them is.
    pub fn least(all: impl Iterator<Item = Self>) -> Self {
        let lesser = |a: Self, b: Self| {
            let least = if b.ess_per_step < a.ess_per_step { b } else { a };
            Self { error: a.error.and(b.error).and(least.error), ..least }
        };
        all.reduce(lesser).unwrap_or(Self { ess_per_step: 0.0, error: None })
    }
}

/// One coordinate of some chains, in batches of steps, as `[batch * chains + chain]`.
#[derive(Default)]
pub struct Path {
    chains: usize,
    /// Subtracted from every value, so that sums keep their digits.
    origin: f64,
    /// The mean over each batch, which keeps all that the chain's own mean depends on.
    means: Vec<f64>,
    /// The value at the end of each batch.
    pub ends: Vec<f64>,
    last: Vec<f64>,
    sums: Vec<f64>,
    steps_in_batch: u64,
}

impl Path {
    pub fn new(starts: Vec<f64>, origin: f64) -> Self {
        let chains = starts.len();
        Self { chains, origin, last: starts, sums: vec![0.0; chains], ..Self::default() }
    }

    /// Takes consecutive steps, and writes each one's change to `jumps`.
    pub fn extend(&mut self, values: &[f64], stride: u64, jumps: &mut [f64]) {
        for (step, jumps) in
            values.chunks_exact(self.chains).zip(jumps.chunks_exact_mut(self.chains))
        {
            for (((value, jump), last), sum) in
                step.iter().zip(jumps).zip(&mut self.last).zip(&mut self.sums)
            {
                (*jump, *last) = (value - *last, *value);
                *sum += value - self.origin;
            }
            self.steps_in_batch += 1;
            if self.steps_in_batch == stride {
                self.means
                    .extend(self.sums.iter_mut().map(|sum| std::mem::take(sum) / stride as f64));
                self.ends.extend(step.iter().map(|value| value - self.origin));
                self.steps_in_batch = 0;
            }
        }
    }

    /// The chains of several paths as one, centred on their common mean.
    pub fn side_by_side<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let chains = parts.clone().map(|part| part.chains).sum();
        let count: usize = parts.clone().map(|part| part.means.len()).sum();
        let mean = parts.clone().flat_map(|part| &part.means).sum::<f64>() / count as f64;
        let join = |series: fn(&Self) -> &[f64]| {
            let mut joined = Vec::with_capacity(count);
            for batch in 0..count / chains {
                for part in parts.clone() {
                    joined.extend(
                        series(part)[batch * part.chains..][..part.chains].iter().map(|x| x - mean),
                    );
                }
            }
            joined
        };
        Self {
            chains,
            means: join(|part| &part.means),
            ends: join(|part| &part.ends),
            ..Self::default()
        }
    }

    /// ESS per step is Var(x) over the asymptotic variance of its mean, and that is the batch
    /// length times the sum of the batch means' autocovariances.
    pub fn efficiency(&self, stride: u64) -> Efficiency {
        let (widest, stride) = (self.means.len() / self.chains / 2, stride as f64);
        let mut window = widest.min(2);
        loop {
            let (covariances, variances) = self.sums_by_chain(window);
            let (covariance, variance): (f64, f64) =
                (covariances.iter().sum(), variances.iter().sum());
            // In batches. Centring on an estimated mean takes that mean's variance off every lag.
            let time =
                covariance / variance * (1.0 + (2 * window + 1) as f64 / self.means.len() as f64);
            if time > 0.0 && window as f64 >= WINDOW_TIMES * time {
                // The delta method for a ratio of means over independent chains.
                let share =
                    |(c, v): (&f64, &f64)| (c / covariance - v / variance) * self.chains as f64;
                let shares: Vec<_> = covariances.iter().zip(&variances).map(share).collect();
                let ess_per_step = 1.0 / (time * stride);
                return Efficiency {
                    ess_per_step,
                    error: Some(ess_per_step * mean_and_error(&shares).1),
                };
            }
            if window == widest {
                let bound = 1.0 / (stride * (time + self.least_tail(window)));
                return Efficiency {
                    ess_per_step: if bound > 0.0 { bound.min(1.0) } else { 0.0 },
                    error: None,
                };
            }
            window = ((1.1 * WINDOW_TIMES * time) as usize).max(window + window / 2).min(widest);
        }
    }

    /// For each chain, sums over t of m_t (m_t + 2 m_{t+1} + ... + 2 m_{t+window}) and of x_t^2.
    fn sums_by_chain(&self, window: usize) -> (Vec<f64>, Vec<f64>) {
        let rows = || self.means.chunks_exact(self.chains);
        let [mut ahead, mut covariances, mut variances] = [(); 3].map(|()| vec![0.0; self.chains]);
        for row in rows().take(window) {
            ahead.iter_mut().zip(row).for_each(|(sum, mean)| *sum += mean);
        }
        for ((row, entering), ends) in
            rows().zip(rows().skip(window)).zip(self.ends.chunks_exact(self.chains))
        {
            for chain in 0..self.chains {
                ahead[chain] += entering[chain] - row[chain];
                covariances[chain] += row[chain] * (row[chain] + 2.0 * ahead[chain]);
                variances[chain] += ends[chain] * ends[chain];
            }
        }
        (covariances, variances)
    }

    /// The least that the lags beyond `lag` add to the autocorrelation time. A reversible chain's
    /// autocorrelations are a mixture of geometric decays, so they fall no faster than they have.
    fn least_tail(&self, lag: usize) -> f64 {
        let later = &self.ends[lag * self.chains..];
        let change: f64 = self.ends.iter().zip(later).map(|(a, b)| (a - b) * (a - b)).sum();
        let size: f64 = self.ends.iter().zip(later).map(|(a, b)| a * a + b * b).sum();
        let correlation = (1.0 - change / size).max(0.0);
        2.0 * correlation * lag as f64 / libm::log(correlation).abs()
    }
}
