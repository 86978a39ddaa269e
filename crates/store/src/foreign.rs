//! Anybody's draws, in Parquet, CSV or Arrow, with rows in any order.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use manychain_table::{Format, Table, Values, format_of};

use crate::cmdstan::{Chain, LOG_DENSITY};
use crate::draw_set::Source;
use crate::files::names_in;
use crate::layout::{CHAIN, DRAW, ITERATION};
use crate::parquet_file::ParquetFile;
use crate::part::Footer;
use crate::row_order::{Places, RowOrder, common_length};
use crate::thinned::Thinned;
use crate::{ColumnKind, ColumnSpec, DrawSet, Result, StoreError};

/// The pairs of columns that may index draws: R's `posterior`'s, then ArviZ's.
const INDEX_NAMES: [[&str; 2]; 2] = [[CHAIN, ITERATION], ["chain", "draw"]];

#[derive(Debug)]
pub(crate) struct ForeignDraws {
    rows: Rows,
    /// The position in `rows` of each quantity.
    positions: Vec<usize>,
    order: RowOrder,
}

impl ForeignDraws {
    pub fn read(&self, index: usize, column: &mut Thinned) -> Result<()> {
        let (chains, length) = (self.order.chain_numbers.len(), self.order.lengths[0]);
        let mut pending = Vec::new();
        self.rows.read(self.positions[index], |first_row, values| match &self.order.places {
            Places::ByIteration => column.copy_rows(&(0..chains), first_row, values),
            Places::ByChain => column.copy_chains(length, first_row, values, &mut pending),
            Places::Listed(places) => {
                for (&(chain, iteration), &value) in places[first_row..].iter().zip(values) {
                    column.set(chain as usize, iteration as usize, value);
                }
            }
        })
    }
}

impl DrawSet {
    /// Reads a table of draws indexed by `.chain` and `.iteration`, or by `chain` and `draw`: a
    /// Parquet file or a folder of them, which stay on the disk, or a CSV or Arrow file. Without
    /// an index, a CSV file is one chain of CmdStan's.
    ///
    /// Chains and iterations are put in numeric order, and longer chains are cut to the shortest.
    /// Row numbers and columns that are not numeric are left out.
    pub fn from_file(path: &Path) -> Result<Self> {
        let refuse = |problem: String| StoreError::not_draws(path, problem);
        let (rows, mut notices) = Rows::open(path)?;
        let fields = rows.fields();
        let find = |name| fields.iter().position(|field| field.name == name);
        let index = INDEX_NAMES.iter().find_map(|&[a, b]| Some([find(a)?, find(b)?]));
        if index.is_none()
            && find(LOG_DENSITY).is_some()
            && format_of(path).ok() == Some(Format::Delimited)
        {
            let Rows::Memory(table) = rows else { unreachable!("text is read into memory") };
            return Self::from_chains(&[Chain::new(path, table)?]);
        }
        let index = index.ok_or_else(|| {
            refuse(format!(
                "it needs columns named `{CHAIN}` and `{ITERATION}`, or `chain` and `draw`, to \
                 say which draw each row is, or `{LOG_DENSITY}` as in one chain of CmdStan's"
            ))
        })?;

        let read_index = |position: usize| {
            let Field { name, content } = &fields[position];
            match content {
                Content::Numeric(_) => rows.read_all(position).map(|values| (*name, values)),
                Content::Unusable(reason) => Err(refuse((*reason).to_owned())),
                Content::Other => Err(refuse(format!("`{name}` must hold whole numbers"))),
            }
        };
        let (chain, iteration) = rayon::join(|| read_index(index[0]), || read_index(index[1]));
        let (chain, iteration) = (chain?, iteration?);
        let order =
            RowOrder::new((chain.0, &chain.1), (iteration.0, &iteration.1)).map_err(refuse)?;

        let (mut columns, mut positions, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (position, Field { name, content }) in fields.iter().enumerate() {
            match content {
                _ if index.contains(&position) || is_row_label(name) => {}
                Content::Numeric(kind) => {
                    columns.push(ColumnSpec::new(*name, *kind));
                    positions.push(position);
                }
                Content::Other => skipped.push(*name),
                Content::Unusable(reason) => return Err(refuse((*reason).to_owned())),
            }
        }
        if columns.is_empty() {
            return Err(refuse("it has no numeric column besides the index".into()));
        }
        // The leaves of a nested column share its name.
        skipped.dedup();
        notices.extend(skipped_notice(&skipped));
        let (draws, cut) = common_length(&order.lengths, &order.chain_numbers);
        notices.extend(cut);
        let chain_numbers = order.chain_numbers.clone();
        let source = Source::Foreign(ForeignDraws { rows, positions, order });
        Ok(Self { columns, chain_numbers, draws, notices, source })
    }
}

pub(crate) fn skipped_notice(names: &[impl Borrow<str>]) -> Option<String> {
    (!names.is_empty()).then(|| format!("left out, as not plain numbers: `{}`", names.join("`, `")))
}

/// Whether R or pandas adds a column of this name to label the rows.
fn is_row_label(name: &str) -> bool {
    ["", DRAW, "...1"].contains(&name)
        || ["Unnamed: 0", "__index_level_"].iter().any(|prefix| name.starts_with(prefix))
}

struct Field<'a> {
    name: &'a str,
    content: Content<'a>,
}

enum Content<'a> {
    Numeric(ColumnKind),
    /// Text, dates, lists and the like.
    Other,
    /// Cannot be read without guessing, for this reason.
    Unusable(&'a str),
}

/// A table in its own order of rows.
#[derive(Debug)]
enum Rows {
    Memory(Table),
    /// Each file with its leaf for each leaf of the first, if their order differs.
    Parquet(Vec<(ParquetFile, Option<Vec<usize>>)>),
}

impl Rows {
    /// Also returns the notices of the table reader.
    fn open(path: &Path) -> Result<(Self, Vec<String>)> {
        let files = if path.is_dir() {
            parquet_files_in(path)?
        } else if format_of(path)? == Format::Parquet {
            vec![path.to_owned()]
        } else {
            let table = Table::read(path)?;
            let notices = table.notices().to_vec();
            return Ok((Self::Memory(table), notices));
        };
        Ok((Self::Parquet(open_parquet(&files)?), Vec::new()))
    }

    fn fields(&self) -> Vec<Field<'_>> {
        match self {
            Self::Memory(table) => {
                let fields = table.columns().iter().map(|column| Field {
                    name: &column.name,
                    content: match &column.values {
                        Values::Number(_) => Content::Numeric(ColumnKind::Float),
                        Values::Boolean(_) => Content::Numeric(ColumnKind::Boolean),
                        Values::Text(_) => Content::Other,
                        Values::Unusable { reason, .. } => Content::Unusable(reason),
                    },
                });
                fields.collect()
            }
            Self::Parquet(files) => {
                let first = &files[0].0;
                let content = |leaf| first.kind(leaf).map_or(Content::Other, Content::Numeric);
                let field = |(leaf, name)| Field { name, content: content(leaf) };
                first.names().enumerate().map(field).collect()
            }
        }
    }

    /// Hands `take` a numeric column in batches, each with the index of its first row.
    fn read(&self, position: usize, mut take: impl FnMut(usize, &[f64])) -> Result<()> {
        match self {
            Self::Memory(table) => match &table.columns()[position].values {
                Values::Number(numbers) => take(0, numbers),
                Values::Boolean(flags) => {
                    let number = |flag: &Option<bool>| flag.map_or(f64::NAN, f64::from);
                    take(0, &flags.iter().map(number).collect::<Vec<_>>());
                }
                _ => unreachable!("only numeric columns are read"),
            },
            Self::Parquet(files) => {
                let mut first_row = 0;
                for (file, leaves) in files {
                    let leaf = leaves.as_ref().map_or(position, |leaves| leaves[position]);
                    file.read(leaf, |_| true, |row, values| take(first_row + row, values))?;
                    first_row += file.rows();
                }
            }
        }
        Ok(())
    }

    fn read_all(&self, position: usize) -> Result<Vec<f64>> {
        let mut column = Vec::new();
        self.read(position, |_, values| column.extend_from_slice(values))?;
        Ok(column)
    }
}

fn parquet_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut names = names_in(folder)?;
    // By Hadoop's convention, names that start so are not data.
    names.retain(|name| {
        !name.starts_with(['.', '_']) && name.to_ascii_lowercase().ends_with(".parquet")
    });
    if names.is_empty() {
        return Err(StoreError::not_draws(folder, "the folder holds no `.parquet` file"));
    }
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

fn open_parquet(paths: &[PathBuf]) -> Result<Vec<(ParquetFile, Option<Vec<usize>>)>> {
    let mut files: Vec<(ParquetFile, _)> = Vec::new();
    let mut first_footer = None;
    for path in paths {
        let (mut file, pairs) = ParquetFile::open(path)?;
        if let Some(footer) = Footer::find(path, &pairs)? {
            let (first, layout) = first_footer.get_or_insert_with(|| (path, footer.layout.clone()));
            if !layout.same_run(&footer.layout) {
                return Err(StoreError::MixedRuns {
                    first: (*first).clone(),
                    second: path.clone(),
                });
            }
        }
        let mut seen = HashSet::new();
        if let Some((name, _)) = numeric_leaves(&file).find(|&(name, _)| !seen.insert(name)) {
            let problem = format!("two columns are named `{name}`; rename one");
            return Err(StoreError::not_draws(path, problem));
        }
        let mut leaves = None;
        if let Some((first, _)) = files.first() {
            file.share_schema(first);
            leaves = match_leaves(first, &file)?;
        }
        files.push((file, leaves));
    }
    Ok(files)
}

fn numeric_leaves(file: &ParquetFile) -> impl Iterator<Item = (&str, usize)> {
    file.names().zip(0..).filter(|&(_, leaf)| file.kind(leaf).is_some())
}

/// Finds each numeric column of `first` in `file`; `None` if all are in the same places.
fn match_leaves(first: &ParquetFile, file: &ParquetFile) -> Result<Option<Vec<usize>>> {
    if numeric_leaves(first).eq(numeric_leaves(file)) {
        return Ok(None);
    }
    let lacks = |without: &ParquetFile, name: &str, with: &ParquetFile| {
        let problem = format!(
            "it has no numeric column `{name}`, which {} has; keep each table in its own folder",
            with.path().display()
        );
        StoreError::not_draws(without.path(), problem)
    };
    let mut unmatched: HashMap<&str, usize> = numeric_leaves(file).collect();
    let mut leaves = vec![0; first.names().count()];
    for (name, leaf) in numeric_leaves(first) {
        leaves[leaf] = unmatched.remove(name).ok_or_else(|| lacks(file, name, first))?;
    }
    unmatched.keys().min().map_or(Ok(Some(leaves)), |name| Err(lacks(first, name, file)))
}
