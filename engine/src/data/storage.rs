//! The storage of a column while it is being read.

use std::borrow::Cow;

use super::cell::{Cell, CensoredSide, Decimal, with_decimal_point};
use super::number_text::format_shortest;
use super::spelling::{Notation, Spellings};
use super::texts::{SparseTexts, Texts};

/// A cell such as `<0.15`, which gives a limit in place of the value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CensoredCell {
    /// The row's index.
    pub row: usize,
    /// The side of `limit` that the value is on.
    pub side: CensoredSide,
    /// The limit.
    pub limit: f64,
    /// Whether the value may equal `limit`, as in `<=2`.
    pub is_inclusive: bool,
}

impl CensoredCell {
    fn format(&self) -> String {
        let operator = if self.side == CensoredSide::Below { "<" } else { ">" };
        format!("{operator}{}{}", if self.is_inclusive { "=" } else { "" }, format_shortest(self.limit))
    }
}

/// What a column of numbers holds beside its values, in which an invalid or censored cell is NaN.
#[derive(Debug, Clone, Default)]
pub struct NumberDetails {
    /// The cells that are neither numbers, censored nor missing.
    pub invalid: SparseTexts,
    pub censored: Vec<CensoredCell>,
    pub spellings: Spellings,
}

impl NumberDetails {
    /// The text of the cell at `row`, with a number in its shortest form.
    pub fn format_cell(&self, row: usize, value: f64) -> Cow<'_, str> {
        match self.censored.binary_search_by_key(&row, |cell| cell.row) {
            Ok(index) => self.censored[index].format().into(),
            Err(_) => self.invalid.get(row).map_or_else(|| format_shortest(value).into(), Cow::Borrowed),
        }
    }

    /// The text of the cell at `row` as the source spelled it, where that was recorded.
    pub fn format_source_cell(&self, row: usize, value: f64) -> Cow<'_, str> {
        self.spellings.get_text(row, value).unwrap_or_else(|| self.format_cell(row, value))
    }

    pub fn count_bytes(&self) -> usize {
        self.invalid.count_bytes() + size_of_val(self.censored.as_slice()) + self.spellings.count_bytes()
    }

    /// The details of the ascending `rows`.
    pub fn select_rows(&self, rows: &[u32]) -> Self {
        let move_cell = |cell: &CensoredCell| {
            Some(CensoredCell { row: rows.binary_search(&(cell.row as u32)).ok()?, ..*cell })
        };
        let censored = self.censored.iter().filter_map(move_cell).collect();
        Self {
            invalid: self.invalid.select_rows(rows),
            censored,
            spellings: self.spellings.select_rows(rows),
        }
    }

    /// Adds the `row_count` rows of `other`, whose row 0 is `row_offset` here.
    pub fn append(&mut self, other: &Self, row_offset: usize, row_count: usize) {
        self.invalid.append(&other.invalid, row_offset);
        let shift = |cell: &CensoredCell| CensoredCell { row: cell.row + row_offset, ..*cell };
        self.censored.extend(other.censored.iter().map(shift));
        self.spellings.append(&other.spellings, row_offset, row_count);
    }
}

/// The cells of a column while it is being read.
#[derive(Debug, Clone)]
pub enum Cells {
    Numbers { values: Vec<f64>, details: Box<NumberDetails> },
    Text(Texts),
}

impl Cells {
    pub fn numbers(values: Vec<f64>) -> Self {
        Self::Numbers { values, details: Box::default() }
    }

    pub fn text() -> Self {
        Self::Text(Texts::default())
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Numbers { values, .. } => values.len(),
            Self::Text(texts) => texts.len(),
        }
    }

    /// Adds a cell whose `text` has been read as `cell`.
    #[inline]
    pub fn push(&mut self, text: &str, cell: Cell) {
        match self {
            Self::Text(texts) => texts.push(text),
            Self::Numbers { values, details } => {
                let row = values.len();
                values.push(if let Cell::Number(number) = cell { number } else { f64::NAN });
                match cell {
                    Cell::Number(_) | Cell::Missing => {}
                    Cell::Censored { side, limit, is_inclusive } => {
                        details.censored.push(CensoredCell { row, side, limit, is_inclusive });
                    }
                    Cell::Word | Cell::Ambiguous | Cell::Infinite { .. } => details.invalid.push(row, text),
                }
            }
        }
    }

    /// As [`Self::push`], and records the spelling.
    pub fn push_exact(&mut self, text: &str, cell: Cell, decimal: Option<Decimal>) {
        self.push(text, cell);
        if let Self::Numbers { values, details } = self
            && !matches!(cell, Cell::Word | Cell::Ambiguous | Cell::Infinite { .. })
        {
            let row = values.len() - 1;
            details.spellings.set_text(row, &with_decimal_point(text, decimal), values[row]);
        }
    }

    pub fn push_text(&mut self, text: &str, decimal: Option<Decimal>) {
        self.push_exact(text, Cell::read(text.trim(), decimal), decimal);
    }

    /// Adds a number from a binary format, which outputs write in `notation`.
    #[inline]
    pub fn push_float(&mut self, number: f64, notation: Notation) {
        match self {
            Self::Numbers { values, details } if !number.is_infinite() => {
                details.spellings.set_notation(values.len(), notation);
                values.push(number);
            }
            _ => self.push(&format_shortest(number), Cell::Word),
        }
    }

    /// Adds a whole number. One too long for a float, such as an identifier, keeps its digits as its spelling.
    #[inline]
    pub fn push_integer(&mut self, integer: i128) {
        if integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
            self.push_float(integer as i64 as f64, Notation::Shortest);
        } else {
            self.push_exact(&integer.to_string(), Cell::Number(integer as f64), None);
        }
    }

    /// Makes room for `row_count` numbers in all.
    pub fn reserve(&mut self, row_count: usize) {
        if let Self::Numbers { values, .. } = self {
            values.reserve_exact(row_count.saturating_sub(values.len()));
        }
    }

    /// The memory that the cells take.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Numbers { values, details } => size_of_val(values.as_slice()) + details.count_bytes(),
            Self::Text(texts) => texts.count_bytes(),
        }
    }

    pub fn truncate(&mut self, row_count: usize) {
        match self {
            Self::Numbers { values, details } => {
                values.truncate(row_count);
                details.invalid.truncate(row_count);
                details.censored.retain(|cell| cell.row < row_count);
                details.spellings.truncate(row_count);
            }
            Self::Text(texts) => texts.truncate(row_count),
        }
    }
}
