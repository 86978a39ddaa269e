//! Cutting a stream of text into blocks of whole rows, which cores can parse side by side.

use std::io::{self, Read};
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memrchr2};

use crate::source::damaged;

/// Whole rows of a file.
pub(super) struct Block {
    pub bytes: Vec<u8>,
    /// The line of the file on which `bytes` start, from 1.
    pub first_line: usize,
}

impl Block {
    /// The line of the file that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> usize {
        self.first_line + line_ends(&self.bytes[..offset])
    }

    /// The offset at which a line of the file starts, clamped to the block.
    pub fn offset_of(&self, line: usize) -> usize {
        let ends = memchr2_iter(b'\n', b'\r', &self.bytes)
            .filter(|&at| !self.bytes[at..].starts_with(b"\r\n"));
        let mut starts = std::iter::once(0).chain(ends.map(|at| at + 1));
        starts.nth(line.saturating_sub(self.first_line)).unwrap_or(self.bytes.len())
    }

    /// The bytes as text, if they are UTF-8.
    pub fn text(&self) -> Result<&str, String> {
        let offset = match (std::str::from_utf8(&self.bytes), memchr(0, &self.bytes)) {
            (Ok(text), None) => return Ok(text),
            (_, Some(offset)) => {
                return Err(format!(
                    "line {} has a zero byte, so the file is binary, damaged, or UTF-16 without a byte-order mark; \
                     save it as \"CSV UTF-8\" or Parquet",
                    self.line_at(offset)
                ));
            }
            (Err(error), None) => error.valid_up_to(),
        };
        Err(format!(
            "line {} is not UTF-8 (it has the byte 0x{:02X}); save the file as \"CSV UTF-8\", or convert it with iconv",
            self.line_at(offset),
            self.bytes[offset]
        ))
    }
}

pub(super) fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Counts LF, CRLF and lone CR.
pub(super) fn line_ends(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

/// The offset after the last line end in `range`. A final CR is passed over, as its LF may follow.
pub(super) fn after_last_line(bytes: &[u8], range: Range<usize>) -> Option<usize> {
    let end = range.end.min(bytes.len() - usize::from(bytes.ends_with(b"\r")));
    memrchr2(b'\n', b'\r', bytes.get(range.start..end)?).map(|at| range.start + at + 1)
}

/// Reads on until `bytes` is `size` longer or twice as long, and says whether the stream ended.
/// Doubling keeps the cost linear for a caller that looks at all the bytes again.
pub(super) fn read_more(
    stream: &mut dyn Read,
    bytes: &mut Vec<u8>,
    size: usize,
) -> Result<bool, String> {
    let wanted = size.max(bytes.len());
    bytes.reserve(wanted);
    Ok(stream.take(wanted as u64).read_to_end(bytes).map_err(damaged)? < wanted)
}

/// Yields a stream's blocks in order.
pub(super) struct Blocks {
    stream: Box<dyn Read>,
    pending: Block,
    delimiter: u8,
    size: usize,
}

impl Blocks {
    /// Blocks of about `size` bytes, from the byte at `offset`, which is on line `line`.
    pub fn new(
        mut stream: Box<dyn Read>,
        offset: usize,
        line: usize,
        delimiter: u8,
        size: usize,
    ) -> io::Result<Self> {
        io::copy(&mut stream.by_ref().take(offset as u64), &mut io::sink())?;
        Ok(Self { stream, pending: Block { bytes: Vec::new(), first_line: line }, delimiter, size })
    }

    fn next_block(&mut self) -> Result<Option<Block>, String> {
        loop {
            let ended = read_more(&mut self.stream, &mut self.pending.bytes, self.size)?;
            let length = whole_rows(&self.pending.bytes, self.delimiter, ended).map_err(|quote| {
                format!(
                    "line {} has a quotation mark that does not close within its cell, and would swallow the rows \
                     below it; delete the mark, or double it and put the whole cell in quotes",
                    self.pending.line_at(quote)
                )
            })?;
            if length > 0 {
                let rest = Block {
                    first_line: self.pending.line_at(length),
                    bytes: self.pending.bytes.split_off(length),
                };
                return Ok(Some(std::mem::replace(&mut self.pending, rest)));
            }
            if ended {
                return Ok(None);
            }
        }
    }
}

impl Iterator for Blocks {
    type Item = Result<Block, String>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_block().transpose()
    }
}

/// The length of the whole rows at the start of `bytes`, or the offset of a stray quote.
///
/// Follows the CSV reader: a quote opens only at the start of a cell. The reader accepts anything,
/// so a stray quote that joins rows has to be caught here.
fn whole_rows(bytes: &[u8], delimiter: u8, ended: bool) -> Result<usize, usize> {
    let ends_cell = |byte: u8| byte == delimiter || is_line_end(byte);
    let (mut length, mut from) = (0, 0);
    while let Some(open) = next_quote(bytes, from) {
        length = after_last_line(bytes, from..open).unwrap_or(length);
        from = open + 1;
        if open > 0 && !ends_cell(bytes[open - 1]) {
            continue;
        }
        let close = match closing_quote(bytes, from) {
            Some(close) if ended || close + 1 < bytes.len() => close,
            _ if ended => return Err(open),
            _ => return Ok(length),
        };
        if memchr2(b'\n', b'\r', &bytes[from..close]).is_some() {
            let closes_mid_cell =
                bytes.get(close + 1).is_some_and(|&byte| !ends_cell(byte) && byte != b' ');
            let (first, last) = (bytes[from], bytes[close - 1]);
            let are_ditto_marks =
                ends_cell(first) && ends_cell(last) && [first, last].contains(&delimiter);
            if closes_mid_cell || are_ditto_marks {
                return Err(open);
            }
        }
        from = close + 1;
    }
    Ok(if ended {
        bytes.len()
    } else {
        after_last_line(bytes, from..bytes.len()).unwrap_or(length)
    })
}

fn next_quote(bytes: &[u8], from: usize) -> Option<usize> {
    memchr(b'"', &bytes[from..]).map(|at| from + at)
}

/// The next quote that is not doubled.
fn closing_quote(bytes: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let quote = next_quote(bytes, from)?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_of_any_size_end_between_rows_and_count_lines() {
        let rows =
            ["1,\"a\nb\"\r\n", "2,5\" nail\n", "\"x\"\"\r\n\"\"y\",3\r", "4,\"\"\n", "5,\"z\""];
        let starts = [(0, 1), (9, 3), (19, 4), (32, 6), (37, 7)];
        let text = rows.concat();
        for size in 1..=text.len() {
            let blocks =
                Blocks::new(Box::new(io::Cursor::new(text.clone())), 0, 1, b',', size).unwrap();
            let mut joined = Vec::new();
            for block in blocks.map(Result::unwrap) {
                assert!(starts.contains(&(joined.len(), block.first_line)), "size {size}");
                joined.extend(block.bytes);
            }
            assert_eq!(joined, text.as_bytes());
        }
    }
}
