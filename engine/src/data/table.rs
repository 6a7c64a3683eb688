//! Named columns of equal length, and where in the file each row came from.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::cell::Cell;
use super::column::Column;
use super::dataset::{CategoryColumn, Documents, Features};
use super::escape::escape_cell;
use super::samples::Sample;
use super::storage::Cells;
use crate::error::{InputError, Result, UsageError};
use crate::note::Note;
use crate::numeric::map_parallel;

/// The column that holds the text of a folder's files.
pub const FOLDER_TEXT: &str = "text";

/// The line of each row in a file, kept only where rows and lines stop advancing together.
#[derive(Debug, Clone, Default)]
pub(super) struct Lines {
    /// Pairs of a row and its line, by rising row.
    jumps: Vec<(usize, usize)>,
}

impl Lines {
    #[inline]
    pub fn record(&mut self, row: usize, line: usize) {
        if self.jumps.last().is_none_or(|&(from_row, from_line)| from_line + (row - from_row) != line) {
            self.jumps.push((row, line));
        }
    }

    pub fn line(&self, row: usize) -> Option<usize> {
        let (from_row, from_line) = self.jumps[..self.jumps.partition_point(|jump| jump.0 <= row)].last()?;
        Some(from_line + (row - from_row))
    }
}

/// A table of numbers and text. Clones share the cells.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// What to call it on screen: the file's name, `stdin` or `@name`.
    pub name: String,
    /// The width and height, if the rows are the pixels of a picture, line by line from the top left.
    pub picture: Option<(usize, usize)>,
    /// What reading left out or assumed. A fit passes these on.
    pub notes: Vec<Note>,
    /// The bundled set that this is, with its defaults.
    pub sample: Option<&'static Sample>,
    pub(super) columns: Vec<Column>,
    /// Whether the rows are the files of a folder, whose text is fitted by default.
    pub(crate) is_folder: bool,
    pub(super) lines: Arc<Lines>,
    /// The rows of the source that came in earlier batches, where rows have no lines.
    pub(super) rows_before: usize,
    /// In a selection of the rows, the index of each in the table that was read.
    pub(super) source_rows: Option<Arc<Vec<u32>>>,
    /// The missing-value codes that it was read with.
    pub(super) na: Option<Vec<String>>,
}

impl Table {
    /// A table of named columns of equal length, with NaN for a missing value.
    pub fn from_columns<Name: Into<String>>(
        columns: impl IntoIterator<Item = (Name, Vec<f64>)>,
    ) -> Result<Self> {
        let mut made: Vec<Column> = Vec::new();
        for (name, values) in columns {
            let name = name.into();
            if made.first().is_some_and(|first| first.rows() != values.len()) {
                return Err(InputError::invalid_column(&name, "is not as long as the first").into());
            }
            if let Some(row) = values.iter().position(|value| value.is_infinite()) {
                return Err(InputError::invalid_column(&name, format!("is infinite in row {}", row + 1))
                    .with_remedy("use NaN if it is missing"));
            }
            made.push(Column::new(name, Cells::numbers(values), None));
        }
        Ok(Self { name: "data".to_owned(), ..Self::of(made) })
    }

    /// A table of text cells, typed as those of a CSV file are. Every row must have a cell for each name.
    #[doc(hidden)]
    pub fn from_cells(names: &[String], rows: &[Vec<String>]) -> Self {
        let create_column = |(index, name): (usize, &String)| {
            let mut cells = Cells::text();
            rows.iter().for_each(|row| cells.push_text(&row[index], None));
            Column::new(name, cells, None).infer_type(true)
        };
        Self::of(names.iter().enumerate().map(create_column).collect())
    }

    /// Features side by side, as the cells that they could have been read from.
    #[doc(hidden)]
    pub fn from_features(parts: &[Features]) -> Self {
        let text = |name: &str, rows: usize, cell: &dyn Fn(usize) -> String| {
            let mut cells = Cells::text();
            (0..rows).for_each(|row| cells.push(&cell(row), Cell::Word));
            Column::new(name, cells, None)
        };
        let columns = parts.iter().flat_map(|features| match features {
            Features::Numbers(columns) => columns
                .iter()
                .map(|column| Column::new(&column.name, Cells::numbers(column.values.to_vec()), None))
                .collect(),
            Features::Categories(columns) => {
                let level = |column: &CategoryColumn, row: usize| {
                    column.levels.get(column.codes[row] as usize).cloned()
                };
                columns
                    .iter()
                    .map(|column| {
                        text(&column.name, features.rows(), &|row| level(column, row).unwrap_or_default())
                    })
                    .collect()
            }
            Features::Documents(Documents { name, vocabulary, counts }) => {
                let repeat = |&(word, count): &(u32, f32)| {
                    std::iter::repeat_n(vocabulary[word as usize].as_str(), count as usize)
                };
                vec![text(name, counts.rows(), &|row| {
                    counts.row(row).iter().flat_map(repeat).collect::<Vec<_>>().join(" ")
                })]
            }
        });
        Self { name: "data".to_owned(), ..Self::of(columns.collect()) }
    }

    /// A table of these columns, with every name made present and distinct.
    pub(super) fn of(mut columns: Vec<Column>) -> Self {
        make_distinct(columns.iter_mut().map(|column| &mut column.name));
        Self { columns, ..Self::default() }
    }

    /// The same rows in other columns.
    pub(crate) fn with_columns(&self, columns: Vec<Column>) -> Self {
        Self { columns, ..self.clone() }
    }

    /// A copy of the ascending `rows`, which messages still locate in the source. An image loses its dimensions.
    pub(crate) fn select_rows(&self, rows: &[u32]) -> Self {
        let source_rows = rows.iter().map(|&row| self.get_source_row(row as usize) as u32).collect();
        let columns = map_parallel(&self.columns, |column| column.select_rows(rows));
        Self { columns, source_rows: Some(Arc::new(source_rows)), picture: None, ..self.clone() }
    }

    /// The index of a row in the table that was read, before any rows were filtered out.
    #[doc(hidden)]
    pub fn get_source_row(&self, row: usize) -> usize {
        self.source_rows.as_ref().map_or(row, |rows| rows[row] as usize)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::rows)
    }

    /// What a picture's values are divided by to give colours from 0 to 255.
    #[doc(hidden)]
    pub fn get_color_scale(&self) -> f64 {
        self.columns.first().and_then(|column| column.metadata.unit_scale).unwrap_or(1.0)
    }

    /// The columns, in the file's order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Where a row is, for a message: `line 12` in a text file or a sheet, and otherwise `row 12`.
    pub fn place(&self, row: usize) -> String {
        let row = self.get_source_row(row);
        self.lines
            .line(row)
            .map_or_else(|| format!("row {}", self.rows_before + row + 1), |line| format!("line {line}"))
    }

    /// Adds the rows of a later batch from the same source. Cells are copied only if a clone shares them.
    pub fn append(&mut self, batch: &Self) {
        if self.columns.is_empty() {
            *self = batch.clone();
            return;
        }
        if !batch.notes.is_empty() {
            self.notes.clone_from(&batch.notes);
        }
        let rows = self.rows();
        let lines = Arc::make_mut(&mut self.lines);
        batch.lines.jumps.iter().for_each(|&(row, line)| lines.record(rows + row, line));
        self.map_columns(|index, column| column.update_cells(|cells| batch.columns[index].append_to(cells)));
    }

    /// Makes room for `row_count` rows in all. Many columns that grow by doubling leave holes as large as the table.
    pub(super) fn reserve(&mut self, row_count: usize) {
        self.map_columns(|_, column| column.update_cells(|cells| cells.reserve(row_count)));
    }

    fn map_columns(&mut self, map_column: impl Fn(usize, Column) -> Column) {
        let columns = std::mem::take(&mut self.columns).into_iter().enumerate();
        self.columns = columns.map(|(index, column)| map_column(index, column)).collect();
    }

    /// The column with this name, whatever its letter case and punctuation, or at this position from 1.
    pub fn column(&self, requested: &str) -> Result<Column> {
        let by_position =
            || self.columns.get(requested.trim().parse::<usize>().ok()?.checked_sub(1)?).cloned();
        self.named(requested).or_else(by_position).ok_or_else(|| {
            UsageError::UnknownColumn {
                table: self.name.clone(),
                column: requested.to_owned(),
                choices: self.list_column_names(),
            }
            .into()
        })
    }

    pub(super) fn named(&self, requested: &str) -> Option<Column> {
        self.position(requested)
            .map(|index| self.columns[index].clone())
            .or_else(|| self.pixel_position(requested))
    }

    /// The index of the column with this name, or of the only one whose name differs just in case or spacing.
    #[doc(hidden)]
    pub fn position(&self, requested: &str) -> Option<usize> {
        let only_match = |simplify: fn(&str) -> String| {
            let requested = simplify(requested);
            let mut matches =
                (0..self.columns.len()).filter(|&index| simplify(&self.columns[index].name) == requested);
            matches.next().filter(|_| matches.next().is_none())
        };
        let exact = self.columns.iter().position(|column| column.name == requested);
        exact
            .or_else(|| only_match(|name| name.trim().to_lowercase()))
            .or_else(|| {
                only_match(|name| {
                    name.to_lowercase().replace(|c: char| c.is_whitespace() || "_.".contains(c), "")
                })
            })
            .or_else(|| only_match(|name| escape_cell(name).split_whitespace().collect()))
    }

    /// [`Self::position`] of each name, in linear time when they match exactly.
    pub(crate) fn find_positions<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> impl Iterator<Item = Option<usize>> {
        let positions: HashMap<&str, usize> =
            self.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
        names
            .into_iter()
            .map(move |name| positions.get(name.as_str()).copied().or_else(|| self.position(name)))
    }

    /// A picture's `x` or `y`, which take memory only when asked for.
    fn pixel_position(&self, name: &str) -> Option<Column> {
        let (width, _) = self.picture?;
        let coordinate: fn(usize, usize) -> usize = match name {
            "x" => |pixel, width| pixel % width,
            "y" => |pixel, width| pixel / width,
            _ => return None,
        };
        let values = (0..self.rows()).map(|pixel| coordinate(pixel, width) as f64).collect();
        Some(Column::new(name, Cells::numbers(values), None))
    }

    pub(super) fn list_column_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }
}

/// Names the columns that have no name, and adds its position to a name that is taken.
pub(super) fn make_distinct<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let mut taken = HashSet::new();
    for (index, name) in names.into_iter().enumerate() {
        if name.is_empty() {
            *name = unnamed(index);
        }
        while !taken.insert(name.clone()) {
            *name = format!("{name}_{}", index + 1);
        }
    }
}

/// The name of a column that the file leaves without one.
pub fn unnamed(index: usize) -> String {
    format!("column{}", index + 1)
}
