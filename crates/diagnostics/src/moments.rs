//! Means and variances of chains, and the R-hat that follows from them.

/// The mean of some values and the sum of their squared distances from it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    pub count: f64,
    pub mean: f64,
    pub squares: f64,
}

impl Moments {
    pub fn single(value: f64) -> Self {
        Self { count: 1.0, mean: value, squares: 0.0 }
    }

    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        Self::pooled(values.map(Self::single))
    }

    /// The moments of all the parts' values together. Equal values leave `squares` exactly 0.
    pub fn pooled(parts: impl Iterator<Item = Self>) -> Self {
        let merge = |a: Self, b: Self| {
            let (count, gap) = (a.count + b.count, b.mean - a.mean);
            let shift = gap * (b.count / count);
            let squares = a.squares + b.squares + gap * shift * a.count;
            Self { count, mean: a.mean + shift, squares }
        };
        parts.filter(|part| part.count > 0.0).reduce(merge).unwrap_or_default()
    }

    /// The variance with divisor `count - 1`, or 0 for a single value.
    pub fn variance(self) -> f64 {
        self.squares / (self.count - 1.0).max(1.0)
    }
}

/// The moments of every half-chain: all first halves, then all second halves.
pub(crate) struct Halves {
    parts: Vec<Moments>,
    /// `W`, the mean of the half-chains' variances.
    pub within: f64,
    /// `var+ = W (n - 1) / n + B / n`, where `B / n` is the variance of the half-chains' means.
    pub total: f64,
}

impl Halves {
    pub fn new(parts: Vec<Moments>) -> Self {
        let length = parts[0].count.max(1.0);
        let within = parts.iter().map(|part| part.variance()).sum::<f64>() / parts.len() as f64;
        let between = Moments::of(parts.iter().map(|part| part.mean)).variance();
        Self { parts, within, total: within * (length - 1.0) / length + between }
    }

    /// The draws in a half-chain.
    pub fn length(&self) -> usize {
        self.parts[0].count as usize
    }

    /// The draws in all of them.
    pub fn count(&self) -> usize {
        self.length() * self.parts.len()
    }

    /// Split R-hat, `sqrt(var+ / W)`: infinite if the half-chains differ and none moves, `None`
    /// for a constant or for fewer than two draws in a half.
    pub fn rhat(&self) -> Option<f64> {
        (self.parts[0].count >= 2.0 && self.total > 0.0).then(|| (self.total / self.within).sqrt())
    }

    /// The moments of each chain: its two halves and its value in `middle`, if that yields any.
    pub fn chains(&self, middle: impl IntoIterator<Item = f64>) -> Vec<Moments> {
        let (first, second) = self.parts.split_at(self.parts.len() / 2);
        let mut middle = middle.into_iter().map(Moments::single);
        let whole = |(&a, &b)| Moments::pooled([a, b].into_iter().chain(middle.next()));
        first.iter().zip(second).map(whole).collect()
    }
}
