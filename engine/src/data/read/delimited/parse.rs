//! One chunk of delimited text to a table.

use super::dialect::{self, LAYOUT_CELLS};
use super::split::{Delimiter, Splitter};
use crate::data::cell::Cell;
use crate::data::read::layout::Layout;
use crate::data::read::lines::{count_lines, decode_utf8, find_line_start};
use crate::data::read::record::Record;
use crate::data::read::rows::{CellMode, LineStatistics, RowBuilder};
use crate::data::table::Table;
use crate::error::{Error, InputError, Result};

pub type ParsedChunk = Result<(Table, LineStatistics)>;

pub struct ChunkParser {
    pub delimiter: Delimiter,
    pub layout: Layout,
    pub mode: CellMode,
}

impl ChunkParser {
    pub fn parse(&self, bytes: &[u8], first_line: usize) -> ParsedChunk {
        let mut splitter = Splitter::new(decode_utf8(bytes, first_line)?, self.delimiter, first_line);
        let mut rows = RowBuilder::new(&self.layout, self.mode, count_lines(bytes) + 1);
        let (numeric, has_plain_numbers) = (self.layout.list_numeric(), self.layout.has_plain_numbers());
        let (mut numbers, mut record) = (vec![0.0; numeric.len()], Record::default());
        while !splitter.is_done() {
            let start = splitter;
            record.line = splitter.line;
            let is_plain = has_plain_numbers
                && match self.mode {
                    CellMode::Values => {
                        splitter.next_plain::<false>(&numeric, &mut numbers, &mut record.cells)
                    }
                    CellMode::Exact | CellMode::Verbatim => {
                        splitter.next_plain::<true>(&numeric, &mut numbers, &mut record.cells)
                    }
                };
            if is_plain {
                rows.push_plain(&numbers, &record);
            } else {
                splitter = start;
                splitter.next_record(&mut record);
                rows.push(&mut record)?;
            }
            if splitter.line > record.line + 2
                && record.cells.iter().any(|cell| holds_rows(cell, self.delimiter, &numeric))
            {
                let reason = format!("has a quote that takes in the rows down to line {}", splitter.line - 1);
                return Err(InputError::invalid_line(record.line, reason)
                    .with_remedy("remove it, or double it inside quotes"));
            }
        }
        Ok(rows.finish())
    }

    /// The rows between the bad lines, and the error of each bad line, in the file's order.
    pub fn parse_around_errors(&self, bytes: &[u8], first_line: usize) -> Vec<ParsedChunk> {
        let (mut outcomes, mut pending) = (Vec::new(), vec![Ok((bytes, first_line))]);
        while let Some(piece) = pending.pop() {
            let outcome = piece.clone().and_then(|(bytes, first_line)| self.parse(bytes, first_line));
            if let (Ok((bytes, first_line)), Err(error @ Error::Input(cause))) = (piece, &outcome)
                && let &InputError::InvalidLine { line, .. } = cause.root_cause()
            {
                let [start, end] = [line, line + 1].map(|line| find_line_start(bytes, line - first_line));
                pending.extend([
                    Ok((&bytes[end..], line + 1)),
                    Err(error.clone()),
                    Ok((&bytes[..start], first_line)),
                ]);
            } else {
                outcomes.push(outcome);
            }
        }
        outcomes
    }
}

/// Whether the inner lines of a quoted cell are rows of the table, caught between two stray quotes.
pub fn holds_rows(cell: &str, delimiter: Delimiter, numeric: &[bool]) -> bool {
    let inner =
        cell.split_once('\n').and_then(|(_, rest)| rest.rsplit_once('\n')).map_or("", |(inner, _)| inner);
    let lines = dialect::records(inner, delimiter, 1, LAYOUT_CELLS);
    let is_row = |line: &Record| {
        let fits = |(column, &numeric): (usize, &bool)| {
            !numeric || Cell::read(line.cell(column), None) != Cell::Word
        };
        line.cells.len() == numeric.len() && line.has_number() && numeric.iter().enumerate().all(fits)
    };
    numeric.contains(&true) && !lines.is_empty() && lines.iter().all(is_row)
}
