//! Finding the header among the first rows, and with it the shape of the data rows.

use std::collections::HashSet;

use super::sample::{Row, Sample};
use crate::cell::{is_missing, show, truth};
use crate::{names, number};

/// Where a file's table is.
pub(super) struct Layout {
    pub delimiter: u8,
    /// One per cell of the header; empty where it has no name.
    pub names: Vec<String>,
    /// The column of row labels, which is not read.
    pub index: Option<usize>,
    /// The usual number of cells in a row.
    pub width: usize,
    pub header_line: usize,
    /// The offset and line of the first row below the header.
    pub body: (usize, usize),
    /// The cells of the first data rows.
    pub first_rows: Vec<Vec<String>>,
    pub notices: Vec<String>,
}

impl Layout {
    pub fn find(mut sample: Sample) -> Result<Self, String> {
        let shape = Shape::of(&sample);
        let at = shape.header_position(&sample)?;
        let below = sample.rows.split_off(at + 1);
        let header = &sample.rows[at];
        let mut names: Vec<String> = header.cells.iter().map(|cell| names::tidy(cell)).collect();
        if header.is_comment && !names[0].starts_with("# of ") {
            // As NumPy writes a header. Split at spaces, the mark is a cell of its own.
            names[0] = names::tidy(names[0].trim_start_matches('#'));
            if sample.delimiter == b' ' {
                names.remove(0);
            }
        }
        if shape.lacks_row_label_cell(header) {
            names.insert(0, String::new());
        }
        let mut notices = Vec::new();
        if let Some(title) = sample.rows[..at].iter().find(|row| !row.is_comment) {
            notices.push(format!(
                "took line {} for the header, and skipped what is above it, from {}",
                header.line,
                show(title.filled().next().unwrap_or_default())
            ));
        }
        let body = below.first().map_or(sample.end, |row| (row.offset, row.line));
        let first_rows: Vec<_> =
            below.into_iter().filter(|row| !row.is_comment).map(|row| row.cells).collect();
        let index = names
            .first()
            .filter(|name| names::is_index(name) || name.is_empty() && are_row_labels(&first_rows));
        notices.extend(index.map(|name| names::index_notice(name)));
        let index = index.map(|_| 0);
        Ok(Self {
            delimiter: sample.delimiter,
            names,
            index,
            width: sample.width,
            header_line: header.line,
            body,
            first_rows,
            notices,
        })
    }
}

/// Whether the first column could label rows: no cell is empty or a fraction.
fn are_row_labels(rows: &[Vec<String>]) -> bool {
    let is_label = |cell: &str| {
        !cell.is_empty() && number::parse(cell).is_none_or(|(value, _)| value.fract() == 0.0)
    };
    !rows.is_empty() && rows.iter().all(|cells| is_label(&cells[0]))
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn is_all_words(&self) -> bool {
        self.filled().all(|cell| !is_number(cell) && !is_missing(cell) && truth(cell).is_none())
    }
}

fn is_number(cell: &str) -> bool {
    number::parse(cell).is_some_and(|(value, _)| value.is_finite())
}

/// What the data rows look like, judged by the lower half of the sample.
struct Shape {
    width: usize,
    /// The columns that hold anything.
    used: Vec<usize>,
    /// The columns that hold mostly numbers.
    numeric: Vec<usize>,
    /// Whether each row starts with a label of its own, as R's `write.table` gives it.
    labelled: bool,
}

impl Shape {
    fn of(sample: &Sample) -> Self {
        let regular: Vec<&Row> = sample.regular_rows().collect();
        let data = &regular[regular.len() / 2..];
        let count = |column: usize, test: fn(&str) -> bool| {
            data.iter().filter(|row| test(row.cell(column))).count()
        };
        let used: Vec<usize> = (0..sample.width)
            .filter(|&column| count(column, |cell| !cell.is_empty()) > 0)
            .collect();
        let is_numeric = |&column: &usize| {
            2 * count(column, is_number) > count(column, |cell| !is_missing(cell))
        };
        let numeric = used.iter().copied().filter(is_numeric).collect();
        // An unquoted decimal comma also makes rows one cell too long, so then labels need quotes.
        let mut labels = HashSet::new();
        let labelled = used.last().is_some_and(|last| last + 1 == sample.width)
            && regular.iter().all(|row| {
                (sample.delimiter != b',' || row.starts_with_quote) && labels.insert(row.cell(0))
            });
        Self { width: sample.width, used, numeric, labelled }
    }

    fn lacks_row_label_cell(&self, row: &Row) -> bool {
        self.labelled
            && row.cells.len() + 1 == self.width
            && row.filled().count() == row.cells.len()
    }

    /// Whether a row has a cell over every used column, except perhaps a first one of row labels.
    fn is_covered_by(&self, row: &Row) -> bool {
        self.used.iter().all(|&column| !row.cell(column).is_empty() || column == 0)
    }

    /// Whether a row has numbers where the data do. Years are taken for names, as in wide tables.
    fn fits(&self, row: &Row) -> bool {
        let mut cells =
            self.numeric.iter().map(|&column| row.cell(column)).filter(|cell| !is_missing(cell));
        let is_year = |cell: &str| cell.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
        cells.clone().all(is_number) && !cells.all(is_year)
    }

    /// The header is the first row that covers the data; what is above it is a title.
    fn header_position(&self, sample: &Sample) -> Result<usize, String> {
        let rows = &sample.rows;
        let uncommented: Vec<usize> = (0..rows.len()).filter(|&at| !rows[at].is_comment).collect();
        let Some(&first) = uncommented.first() else {
            return Err(
                "it is empty; expected a header row of column names, with the data below it".into(),
            );
        };
        let is_header = |at: usize| self.is_covered_by(&rows[at]) && rows[at].is_all_words();
        // A title with a comma can cover a narrow table, but an empty row sets it off.
        let first_data = uncommented
            .iter()
            .position(|&at| self.is_covered_by(&rows[at]) && self.fits(&rows[at]));
        if let Some(&[.., title, at]) = first_data.map(|end| &uncommented[..end])
            && rows[at].line > rows[title].line + 1
            && is_header(at)
        {
            return Ok(at);
        }
        let covering =
            uncommented.iter().copied().find(|&at| self.is_covered_by(&rows[at])).unwrap_or(first);
        if is_header(covering)
            && !(covering > first
                && self.numeric.is_empty()
                && self.lacks_row_label_cell(&rows[first]))
        {
            return Ok(covering);
        }
        // The covering row may be data, under a header with a gap in it.
        let names_most = |row: &Row| {
            2 * row.filled().count() > self.used.len() || self.lacks_row_label_cell(row)
        };
        let above = uncommented.iter().copied().take_while(|&at| at < covering);
        let gapped = above.filter(|&at| rows[at].is_all_words() && names_most(&rows[at]));
        if let Some(at) = gapped.max_by_key(|&at| rows[at].filled().count()) {
            return Ok(at);
        }
        if !self.fits(&rows[covering]) {
            return Ok(covering);
        }
        let commented_width = self.width + usize::from(sample.delimiter == b' ');
        if covering == first && first > 0 && rows[first - 1].cells.len() == commented_width {
            return Ok(first - 1);
        }
        Err(format!(
            "line {} holds numbers, and no row above it names each of its {} cells; add a header row, \
             with names that are not numbers{}",
            rows[covering].line,
            self.width,
            if covering > first && sample.delimiter == b',' {
                ", and put any cell that holds a comma in quotes"
            } else {
                ""
            }
        ))
    }
}
