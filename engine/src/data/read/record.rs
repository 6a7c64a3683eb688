//! One line of cells, from a text file or a sheet, before it is known to be a title, a header or a row.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::data::cell::{Cell, has_comment_marker};
use crate::text::quote_text;

/// How many records are looked at to tell the form of a table.
pub const HEAD_RECORDS: usize = 2000;

#[derive(Debug, Clone, Default)]
pub struct Record<'a> {
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// The line starts with a quote, so it is no comment.
    pub is_quoted: bool,
}

impl Record<'_> {
    /// A cell without its padding; empty past the end.
    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", |cell| cell.trim())
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is not empty.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
    }

    pub fn has_number(&self) -> bool {
        self.filled().any(|cell| Cell::read(cell, None).is_numeric())
    }

    /// Whether it starts like a comment. A colour or a hashtag does too.
    pub fn is_remark(&self) -> bool {
        let first = self.cell(0);
        !self.is_quoted && has_comment_marker(first) && Cell::read(first, None) == Cell::Word
    }

    /// Whether it starts like a comment and does not parse as a row, given which columns hold numbers.
    pub fn is_comment(&self, numeric: &[bool]) -> bool {
        let parses_as_row = || {
            let cells = (0..numeric.len())
                .filter(|&column| numeric[column])
                .map(|column| Cell::read(self.cell(column), None));
            (self.cells.len() == numeric.len() || self.extent() == numeric.len())
                && numeric.first() == Some(&false)
                && (cells.clone().any(Cell::is_numeric) || cells.clone().all(|cell| cell == Cell::Missing))
        };
        self.is_remark() && !parses_as_row()
    }

    /// Whether it is a line drawn under a header, such as `----+----`.
    pub fn is_rule(&self) -> bool {
        let is_drawn = |cell: &str| cell.len() >= 3 && cell.bytes().all(|byte| b"-=+:_| ".contains(&byte));
        self.filled().all(is_drawn) && self.filled().next().is_some()
    }

    /// Its line and its start, for a message.
    pub fn cited(&self) -> String {
        format!("line {}, {}", self.line, quote_text(&self.filled().collect::<Vec<_>>().join(" ")))
    }

    pub fn to_owned(&self) -> Record<'static> {
        let cells = self.cells.iter().map(|cell| cell.to_string().into()).collect();
        Record { line: self.line, cells, is_quoted: self.is_quoted }
    }
}

/// The records that certainly are no comments, or all of them if every one starts like a comment.
pub fn without_remarks<'a, 'text>(records: &'a [Record<'text>]) -> Vec<&'a Record<'text>> {
    let has_others = records.iter().any(|record| !record.is_remark());
    records.iter().filter(|record| !(has_others && record.is_remark())).collect()
}

/// The commonest number of cells. Lines with numbers count for more than the titles above them.
pub fn usual_width<'a>(records: impl IntoIterator<Item = &'a Record<'a>>) -> usize {
    let mut votes = BTreeMap::new();
    for record in records {
        *votes.entry(record.cells.len()).or_insert(0) += if record.has_number() { 4 } else { 1 };
    }
    votes.into_iter().max_by_key(|&(_, votes)| votes).map_or(0, |(width, _)| width)
}
