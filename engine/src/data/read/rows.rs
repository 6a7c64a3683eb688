//! Records to columns under a known layout. A line that parses as a row is one; any other is counted in a note.

use super::layout::Layout;
use super::record::Record;
use super::summary::{Totals, parse_summary_label};
use crate::data::cell::Cell;
use crate::data::column::Column;
use crate::data::storage::Cells;
use crate::data::table::{Lines, Table};
use crate::error::{InputError, Result, Setting, remedy};
use crate::note::Note;
use crate::text::format_count;

/// How the cells of a column of numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CellMode {
    /// As numbers.
    Values,
    /// As numbers, with their spellings.
    Exact,
    /// As text, which is the fastest to copy to an output.
    Verbatim,
}

/// How many lines were of some kind, and the first of them.
#[derive(Debug, Clone, Default)]
struct LineTally {
    count: usize,
    first: String,
}

impl LineTally {
    fn add(&mut self, record: &Record) {
        if self.count == 0 {
            self.first = record.cited();
        }
        self.count += 1;
    }

    fn merge(&mut self, later: Self) {
        if self.count == 0 {
            self.first = later.first;
        }
        self.count += later.count;
    }

    fn create_note(&self, kind: &str, remark: &str) -> Option<Note> {
        let which = if self.count > 1 { "the first is " } else { "" };
        (self.count > 0).then(|| {
            Note::new(
                kind,
                format!("{remark} ({}): {which}{}.", format_count(self.count, "line"), self.first),
            )
        })
    }
}

/// What was seen in the lines besides their cells.
#[derive(Debug, Clone, Default)]
pub struct LineStatistics {
    comments: LineTally,
    skipped: LineTally,
    short: LineTally,
    annotated: LineTally,
    /// The totals of each column, which only [`CellMode::Verbatim`] keeps.
    pub totals: Vec<Totals>,
}

impl LineStatistics {
    pub fn merge(&mut self, later: Self) {
        self.comments.merge(later.comments);
        self.skipped.merge(later.skipped);
        self.short.merge(later.short);
        self.annotated.merge(later.annotated);
        self.totals.resize(later.totals.len(), Totals::default());
        self.totals.iter_mut().zip(later.totals).for_each(|(totals, later)| totals.merge(later));
    }

    pub fn list_notes(&self) -> Vec<Note> {
        let notes = [
            self.comments.create_note("comments-skipped", "Passed over comments among the rows"),
            self.skipped.create_note("lines-skipped", "Passed over titles, totals or footers"),
            self.short.create_note("short-rows", "Took the last cells of short rows as missing"),
            self.annotated.create_note("remarks-ignored", "Ignored words after the last column"),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// Gathers the rows of one chunk or one sheet.
pub struct RowBuilder<'a> {
    layout: &'a Layout,
    mode: CellMode,
    /// Whether each column holds numbers.
    numeric: Vec<bool>,
    columns: Vec<Cells>,
    row_count: usize,
    lines: Lines,
    statistics: LineStatistics,
    /// What each cell of the current record means.
    meanings: Vec<Cell>,
}

impl<'a> RowBuilder<'a> {
    pub fn new(layout: &'a Layout, mode: CellMode, expected_rows: usize) -> Self {
        let (numeric, is_verbatim) = (layout.list_numeric(), mode == CellMode::Verbatim);
        let capacity = expected_rows.min((1 << 18) / numeric.len().max(1));
        let create_cells = |&is_numeric: &bool| {
            if is_numeric && !is_verbatim {
                Cells::numbers(Vec::with_capacity(capacity))
            } else {
                Cells::text()
            }
        };
        let totals = vec![Totals::default(); if is_verbatim { numeric.len() } else { 0 }];
        Self {
            layout,
            mode,
            columns: numeric.iter().map(create_cells).collect(),
            numeric,
            row_count: 0,
            lines: Lines::default(),
            statistics: LineStatistics { totals, ..LineStatistics::default() },
            meanings: Vec::new(),
        }
    }

    /// Adds a row with a plain number in each column of numbers. `record` has the cells of the other columns
    /// in [`CellMode::Values`], and otherwise all cells.
    #[inline]
    pub fn push_plain(&mut self, numbers: &[f64], record: &Record) {
        let mut texts = record.cells.iter().map(|cell| &**cell);
        for ((column, &number), &is_numeric) in self.columns.iter_mut().zip(numbers).zip(&self.numeric) {
            match column {
                Cells::Text(cells) if is_numeric => {
                    cells.push_number(texts.next().unwrap_or_default(), number)
                }
                Cells::Numbers { values, .. } if self.mode == CellMode::Values => values.push(number),
                column => column.push_exact(texts.next().unwrap_or_default(), Cell::Number(number), None),
            }
        }
        let totals = self.statistics.totals.iter_mut().zip(numbers).zip(&self.numeric);
        totals.filter(|&(_, &is_numeric)| is_numeric).for_each(|((totals, &number), _)| totals.add(number));
        self.end_row(record.line);
    }

    pub fn push(&mut self, record: &mut Record) -> Result<()> {
        if record.cells.is_empty() {
            return Ok(());
        }
        let (number_count, word_count) = self.interpret(record);
        if record.is_comment(&self.numeric) {
            self.statistics.comments.add(record);
        } else if self.is_title(record, number_count, word_count) {
            self.statistics.skipped.add(record);
        } else {
            self.fit_to_width(record)?;
            self.push_cells(record);
        }
        Ok(())
    }

    pub fn finish(self) -> (Table, LineStatistics) {
        let columns = self.layout.fields.iter().zip(self.columns).map(|(field, cells)| {
            let mut column = Column::new(&field.name, cells, field.decimal);
            column.metadata.header.clone_from(&field.header);
            column.metadata.padded_width = field.padded_width;
            column
        });
        (Table { lines: self.lines.into(), ..Table::of(columns.collect()) }, self.statistics)
    }

    fn push_cells(&mut self, record: &Record) {
        for (index, (column, &meaning)) in self.columns.iter_mut().zip(&self.meanings).enumerate() {
            let text = record.cells.get(index).map_or("", |cell| cell);
            match self.mode {
                CellMode::Exact => column.push_exact(text, meaning, self.layout.fields[index].decimal),
                CellMode::Values | CellMode::Verbatim => column.push(text, meaning),
            }
            if let (Some(totals), Cell::Number(number)) = (self.statistics.totals.get_mut(index), meaning) {
                totals.add(number);
            }
        }
        self.end_row(record.line);
    }

    #[inline]
    fn end_row(&mut self, line: usize) {
        self.lines.record(self.row_count, line);
        self.row_count += 1;
    }

    /// Fills `meanings`, and counts the numbers and the words in the columns of numbers.
    fn interpret(&mut self, record: &Record) -> (usize, usize) {
        let (mut number_count, mut word_count) = (0, 0);
        self.meanings.clear();
        for (index, field) in self.layout.fields.iter().enumerate() {
            let meaning =
                if field.numeric { Cell::read(record.cell(index), field.decimal) } else { Cell::Missing };
            number_count += usize::from(meaning.is_numeric());
            word_count += usize::from(meaning == Cell::Word);
            self.meanings.push(meaning);
        }
        (number_count, word_count)
    }

    /// Whether a line among the rows is a title, a footer, a rule, a labelled total or the header again.
    fn is_title(&self, record: &Record, number_count: usize, word_count: usize) -> bool {
        let width = self.numeric.len();
        if number_count > 0 && self.meanings[0] == Cell::Word && parse_summary_label(record.cell(0)).is_some()
        {
            return true;
        }
        if number_count > word_count || record.extent() == 0 {
            return false;
        }
        let is_ragged = record.cells.len() < width || record.extent() > width;
        let is_lone = record.extent() == 1 && width > 1;
        let has_numbers = self.numeric.contains(&true);
        let names =
            self.layout.fields.iter().map(|field| field.name.as_str()).filter(|name| !name.is_empty());
        (record.filled().eq(names) && (has_numbers || width > 1))
            || (is_ragged && (record.is_rule() || has_numbers && is_lone))
            || (word_count > 0 && (is_lone || is_ragged && !self.has_split_cell(record)))
    }

    /// Whether a line is a row with an unquoted delimiter in a text cell, such as `Smith, John,34`: it has
    /// too many cells, and those after the last text column are numbers.
    fn has_split_cell(&self, record: &Record) -> bool {
        let mut closing =
            self.numeric.iter().rev().zip((0..record.extent()).rev()).take_while(|pair| *pair.0).peekable();
        !self.layout.aligned
            && record.extent() > self.numeric.len()
            && self.numeric.contains(&false)
            && if closing.peek().is_some() {
                closing.all(|(_, index)| Cell::read(record.cell(index), None) != Cell::Word)
            } else {
                record.has_number()
            }
    }

    /// Deals with a row that has too few or too many cells.
    fn fit_to_width(&mut self, record: &mut Record) -> Result<()> {
        let (width, aligned) = (self.numeric.len(), self.layout.aligned);
        if record.cells.len() < width && !aligned {
            if record.extent() > 0 {
                self.statistics.short.add(record);
            }
        } else if record.cells.len() < width || record.extent() > width {
            let extra = record.cell(width);
            if extra.starts_with('#')
                || (aligned && Cell::read(extra, None) == Cell::Word && !self.meanings.contains(&Cell::Word))
            {
                self.statistics.annotated.add(record);
            } else if record.filled().count() == width {
                // Extra tabs that only line the cells up.
                record.cells.retain(|cell| !cell.trim().is_empty());
                self.interpret(record);
            } else {
                let advice = if aligned {
                    "write NA in an empty cell"
                } else {
                    "put a cell that holds the delimiter in quotes"
                };
                let reason =
                    format!("has {} where the table has {width}", format_count(record.extent(), "cell"));
                let remedy = remedy![advice, ", or set ", Setting::Delimiter, " or ", Setting::Skip];
                return Err(InputError::invalid_line(record.line, reason).with_remedy(remedy));
            }
        }
        Ok(())
    }
}
