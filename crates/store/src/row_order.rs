//! Places the rows of anybody's table of draws by their chain and iteration numbers.

/// Where each row of a table belongs.
#[derive(Debug)]
pub(crate) struct RowOrder {
    /// For each row, the rank of its chain, and its rank within that chain.
    pub places: Vec<(u32, u32)>,
    /// Ascending.
    pub chain_numbers: Vec<usize>,
    /// The number of rows of each chain.
    lengths: Vec<usize>,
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
        let mut order =
            Self { places: vec![(0, 0); sorted.len()], chain_numbers: vec![], lengths: vec![] };
        for (rank, rows) in (0..).zip(sorted.chunk_by(|a, b| key(a).0 == key(b).0)) {
            order.chain_numbers.push(key(&rows[0]).0);
            order.lengths.push(rows.len());
            for (within, &row) in (0..).zip(rows) {
                order.places[row as usize] = (rank, within);
            }
        }
        Ok(order)
    }

    /// The length of the shortest chain, and a notice if some are longer.
    pub fn common_length(&self) -> (usize, Option<String>) {
        let chains = self.lengths.iter().zip(&self.chain_numbers);
        let (&shortest, number) = chains.min().expect("there is a row");
        let notice = self.lengths.iter().max().filter(|&&longest| longest > shortest).map(|longest| {
            format!(
                "the chains differ in length, up to {longest} draws; only the first {shortest} of \
                 each are used, as many as chain {number} has"
            )
        });
        (shortest, notice)
    }
}

/// Beyond 2^53, different integers become one `f64`.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

fn check_whole((name, values): IndexColumn<'_>, least: f64) -> Result<(), String> {
    let is_valid = |value: &f64| (least..=MAX_EXACT).contains(value) && value.fract() == 0.0;
    let Some(row) = values.iter().position(|value| !is_valid(value)) else { return Ok(()) };
    let found = if values[row].is_nan() { "missing".into() } else { values[row].to_string() };
    Err(format!("`{name}` is {found} in row {}; it must count in whole numbers", row + 1))
}
