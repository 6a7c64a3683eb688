//! JSON rows to columns. Nested objects become columns such as `size.width`.

use std::borrow::Cow;

use foldhash::HashMap;

use super::value::{Entries, Json, JsonType, get_type, parse_array, parse_object, parse_text};
use crate::data::cell::{Cell, Decimal};
use crate::data::column::Column;
use crate::data::limits;
use crate::data::read::rows::CellMode;
use crate::data::storage::Cells;
use crate::data::table::{Table, unnamed};
use crate::error::{InputError, Result};

/// An object that is nested deeper than this stays JSON text.
const MAX_NESTING_DEPTH: usize = 16;

/// Replaces `cells` with the named cells of `row`. Those of an array, and a scalar, are named by `names`.
pub fn flatten_row<'a>(row: Json<'a>, names: &'a [String], cells: &mut Entries<'a>) -> Result<()> {
    cells.clear();
    let get_name = |index: usize| names.get(index).map_or_else(|| unnamed(index).into(), Cow::from);
    match get_type(row) {
        JsonType::Object => {
            parse_object(row)?.into_iter().try_for_each(|(name, value)| flatten_cell(name, value, 0, cells))
        }
        JsonType::Array => {
            let mut values = parse_array(row)?.into_iter().enumerate();
            values.try_for_each(|(index, value)| flatten_cell(get_name(index), value, 0, cells))
        }
        _ => flatten_cell(get_name(0), row, 0, cells),
    }
}

pub fn flatten_cell<'a>(
    name: Cow<'a, str>,
    value: Json<'a>,
    depth: usize,
    cells: &mut Entries<'a>,
) -> Result<()> {
    if get_type(value) != JsonType::Object || depth == MAX_NESTING_DEPTH {
        cells.push((name, value));
        return Ok(());
    }
    let mut entries = parse_object(value)?.into_iter();
    entries.try_for_each(|(key, value)| flatten_cell(format!("{name}.{key}").into(), value, depth + 1, cells))
}

/// The table so far. A column takes the type of its first value.
pub struct TableBuilder {
    mode: CellMode,
    columns: Vec<ColumnBuilder>,
    positions: HashMap<String, usize>,
    /// The rows since the last [`Self::take_table`].
    row_count: usize,
    /// The rows that have been offered, which tells a repeated key from one of an earlier row.
    offered_count: usize,
    /// The position of each cell of the current row.
    row_positions: Vec<usize>,
}

struct ColumnBuilder {
    name: String,
    cells: Option<Cells>,
    last_offered_row: usize,
}

impl TableBuilder {
    pub fn new(mode: CellMode) -> Self {
        Self {
            mode,
            columns: Vec::new(),
            positions: HashMap::default(),
            row_count: 0,
            offered_count: 0,
            row_positions: Vec::new(),
        }
    }

    pub fn count_rows(&self) -> usize {
        self.row_count
    }

    pub fn count_columns(&self) -> usize {
        self.columns.len()
    }

    /// Adds a whole row, or on an error none of it.
    pub fn push_row(&mut self, cells: &Entries) -> Result<()> {
        self.offered_count += 1;
        self.row_positions.clear();
        let mut texts = Vec::with_capacity(cells.len());
        for (name, value) in cells {
            let position = self.find_column(name);
            if std::mem::replace(&mut self.columns[position].last_offered_row, self.offered_count)
                == self.offered_count
            {
                let reason = format!("has two values in row {}", self.offered_count);
                return Err(InputError::invalid_column(name, reason).with_remedy("give each key once"));
            }
            self.row_positions.push(position);
            texts.push(parse_text(value)?);
        }
        limits::check_columns(self.columns.len())?;
        limits::check_memory(8 * (self.row_count * self.columns.len()) as u64)?;
        for ((&position, text), &(_, value)) in self.row_positions.iter().zip(texts).zip(cells) {
            self.columns[position].push(self.row_count, get_type(value), &text, self.mode);
        }
        self.row_count += 1;
        Ok(())
    }

    fn find_column(&mut self, name: &str) -> usize {
        self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.to_owned(), self.columns.len());
            self.columns.push(ColumnBuilder { name: name.to_owned(), cells: None, last_offered_row: 0 });
            self.columns.len() - 1
        })
    }

    /// The rows so far. Columns keep their positions for later rows, and one with no value yet holds numbers.
    pub fn take_table(&mut self) -> Table {
        let row_count = std::mem::take(&mut self.row_count);
        let take_column = |column: &mut ColumnBuilder| {
            let mut cells = column.cells.take().unwrap_or_else(|| Cells::numbers(Vec::new()));
            pad_cells(&mut cells, row_count);
            Column::new(&column.name, cells, None)
        };
        Table::of(self.columns.iter_mut().map(take_column).collect())
    }
}

impl ColumnBuilder {
    fn push(&mut self, row: usize, json_type: JsonType, text: &str, mode: CellMode) {
        if json_type == JsonType::Null {
            return;
        }
        let is_number = json_type == JsonType::Number;
        let cells = self.cells.get_or_insert_with(|| {
            if is_number && mode != CellMode::Verbatim { Cells::numbers(Vec::new()) } else { Cells::text() }
        });
        pad_cells(cells, row);
        let cell = match cells {
            Cells::Numbers { .. } => Cell::read(text.trim(), is_number.then_some(Decimal::Point)),
            Cells::Text(_) => Cell::Word,
        };
        if mode == CellMode::Values { cells.push(text, cell) } else { cells.push_exact(text, cell, None) }
    }
}

fn pad_cells(cells: &mut Cells, row_count: usize) {
    (cells.len()..row_count).for_each(|_| cells.push("", Cell::Missing));
}
