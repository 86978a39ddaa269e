//! The rows of a block, as the CSV reader splits them.

use csv::{ByteRecord, Reader, ReaderBuilder};

use super::blocks::is_line_end;
use crate::cell::unpad;

/// A cursor over the rows of some text. Rows without a value are passed over.
pub(super) struct Records<'a> {
    text: &'a [u8],
    reader: Reader<&'a [u8]>,
    record: ByteRecord,
    delimiter: u8,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let text = text.as_bytes();
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(text);
        Self { text, reader, record: ByteRecord::new(), delimiter }
    }

    /// Moves to the next row, if there is one.
    pub fn advance(&mut self) -> bool {
        // A flexible reader of bytes in memory has no way to fail.
        while matches!(self.reader.read_byte_record(&mut self.record), Ok(true)) {
            if self.delimiter == b' ' && self.record.iter().any(<[u8]>::is_empty) {
                // Columns lined up with spaces.
                let mut squeezed: ByteRecord =
                    self.record.iter().filter(|field| !field.is_empty()).collect();
                squeezed.set_position(self.record.position().cloned());
                self.record = squeezed;
            }
            if self.record.as_slice().first().is_some_and(u8::is_ascii_alphanumeric)
                || self.cells().any(|cell| !cell.is_empty())
            {
                return true;
            }
        }
        false
    }

    /// The row's fields, untrimmed.
    pub fn fields(&self) -> &ByteRecord {
        &self.record
    }

    /// The row's cells, trimmed.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(cell)
    }

    /// The offset of the row's first byte.
    pub fn start(&self) -> usize {
        let after_previous = self.record.position().map_or(0, |position| position.byte() as usize);
        after_previous
            + self.text[after_previous..].iter().take_while(|&&byte| is_line_end(byte)).count()
    }

    /// Whether the row starts with `#` and a space. `#N/A` and `#3` are values.
    pub fn is_comment(&self) -> bool {
        let line = &self.text[self.start()..];
        line.starts_with(b"#")
            && line.get(1).is_none_or(|&byte| matches!(byte, b' ' | b'#') || is_line_end(byte))
    }
}

/// A field as trimmed text. Text split at ASCII bytes stays valid UTF-8.
pub(super) fn cell(field: &[u8]) -> &str {
    unpad(std::str::from_utf8(field).unwrap_or_default())
}
