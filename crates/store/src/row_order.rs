//! Places the rows of anybody's table of draws by their chain and iteration numbers.

/// Where each row of a table belongs.
#[derive(Debug)]
pub(crate) struct RowOrder {
    pub places: Places,
    /// Ascending.
    pub chain_numbers: Vec<usize>,
    /// The number of rows of each chain.
    pub lengths: Vec<usize>,
}

/// The order of the rows.
#[derive(Debug)]
pub(crate) enum Places {
    /// Ascending chains of one length, one after another.
    ByChain,
    /// Whole iterations, one after another.
    ByIteration,
    /// For each row, the rank of its chain, and its rank within that chain.
    Listed(Vec<(u32, u32)>),
}

/// The name and the values of a column that indexes the draws.
pub(crate) type IndexColumn<'a> = (&'a str, &'a [f64]);

impl RowOrder {
    /// The error is the problem, with its remedy.
    pub fn new(chain: IndexColumn<'_>, iteration: IndexColumn<'_>) -> Result<Self, String> {
        let rows = match u32::try_from(chain.1.len()) {
            Ok(0) => return Err("it has no rows".into()),
            Ok(rows) => rows,
            Err(_) => return Err(format!("it has more than {} rows; thin it first", u32::MAX)),
        };
        if let Some((numbers, steps)) = grid(chain.1, iteration.1)
            && let Some(order) = Self::regular(Places::ByChain, &numbers, steps)
        {
            return Ok(order);
        }
        if let Some((steps, numbers)) = grid(iteration.1, chain.1)
            && let Some(order) = Self::regular(Places::ByIteration, numbers, &steps)
        {
            return Ok(order);
        }
        // Some samplers give warm-up negative iterations.
        check_whole(chain, 0.0)?;
        check_whole(iteration, -MAX_EXACT)?;
        let key = |&row: &u32| (chain.1[row as usize] as usize, iteration.1[row as usize] as i64);
        let mut sorted: Vec<u32> = (0..rows).collect();
        sorted.sort_by_key(key);

        if let Some(pair) = sorted.windows(2).find(|pair| key(&pair[0]) == key(&pair[1])) {
            let (chain_number, iteration_number) = key(&pair[0]);
            return Err(format!(
                "rows {} and {} both have `{}` {chain_number} and `{}` {iteration_number}; give \
                 each draw one row and each quantity one column, and number the chains of \
                 different runs apart",
                pair[0] + 1,
                pair[1] + 1,
                chain.0,
                iteration.0
            ));
        }
        let (mut places, mut chain_numbers, mut lengths) =
            (vec![(0, 0); sorted.len()], vec![], vec![]);
        for (rank, rows) in (0..).zip(sorted.chunk_by(|a, b| key(a).0 == key(b).0)) {
            chain_numbers.push(key(&rows[0]).0);
            lengths.push(rows.len());
            for (within, &row) in (0..).zip(rows) {
                places[row as usize] = (rank, within);
            }
        }
        Ok(Self { places: Places::Listed(places), chain_numbers, lengths })
    }

    /// The order of a full grid, if its numbers are valid and ascend.
    fn regular(places: Places, chains: &[f64], iterations: &[f64]) -> Option<Self> {
        let is_valid = |numbers: &[f64], least| {
            check_whole(("", numbers), least).is_ok() && numbers.is_sorted_by(|a, b| a < b)
        };
        (is_valid(chains, 0.0) && is_valid(iterations, -MAX_EXACT)).then(|| Self {
            places,
            chain_numbers: chains.iter().map(|&number| number as usize).collect(),
            lengths: vec![iterations.len(); chains.len()],
        })
    }
}

/// The values of two columns, if `fast` runs through the same ones for each value of `slow`.
fn grid<'a>(slow: &[f64], fast: &'a [f64]) -> Option<(Vec<f64>, &'a [f64])> {
    let first = &fast[..slow.iter().take_while(|&&value| value == slow[0]).count().max(1)];
    let is_regular = |(slow, fast): (&[f64], &[f64])| {
        fast == first && slow.iter().all(|&value| value == slow[0])
    };
    let mut blocks = slow.chunks(first.len()).zip(fast.chunks(first.len()));
    blocks.all(is_regular).then(|| (slow.iter().step_by(first.len()).copied().collect(), first))
}

/// The length of the shortest chain, and a notice if some are longer.
pub(crate) fn common_length(lengths: &[usize], numbers: &[usize]) -> (usize, Option<String>) {
    let chains = lengths.iter().zip(numbers);
    let (&shortest, number) = chains.min().expect("there is a row");
    let notice = lengths.iter().max().filter(|&&longest| longest > shortest).map(|longest| {
        format!(
            "the chains differ in length, up to {longest} draws; only the first {shortest} of \
                 each are used, as many as chain {number} has"
        )
    });
    (shortest, notice)
}

/// Beyond 2^53, different integers become one `f64`.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

fn check_whole((name, values): IndexColumn<'_>, least: f64) -> Result<(), String> {
    let is_valid = |value: &f64| (least..=MAX_EXACT).contains(value) && value.fract() == 0.0;
    let Some(row) = values.iter().position(|value| !is_valid(value)) else { return Ok(()) };
    let found = if values[row].is_nan() { "missing".into() } else { values[row].to_string() };
    Err(format!("`{name}` is {found} in row {}; it must count in whole numbers", row + 1))
}
