//! One column of a table, as numbers or as text.

use std::borrow::Cow;
use std::sync::Arc;

use super::cell::{Cell, Decimal, is_unit, with_decimal_point};
use super::dataset::Numbers;
use super::storage::{Cells, CensoredCell, NumberDetails};
use super::texts::{SparseTexts, Texts};

#[derive(Debug, Clone)]
enum Store {
    Numbers { values: Numbers, details: Arc<NumberDetails> },
    Text(Arc<Texts>),
}

impl From<Cells> for Store {
    fn from(cells: Cells) -> Self {
        match cells {
            Cells::Numbers { values, details } => {
                Self::Numbers { values: values.into(), details: details.into() }
            }
            Cells::Text(texts) => Self::Text(texts.into()),
        }
    }
}

/// What the source says about a column, apart from its cells.
#[derive(Debug, Clone, Default)]
pub(super) struct ColumnMetadata {
    /// How to read its text as numbers, if the file shows it.
    pub decimal: Option<Decimal>,
    /// The header cell, where its line breaks or spacing differ from the column's name.
    pub header: Option<Arc<str>>,
    /// The source declares that it names or groups rows, as a pandas index or a partition key does.
    pub is_row_label: bool,
    /// The digits in each cell, if the source pads integers with leading zeros, and otherwise 0.
    pub padded_width: usize,
    /// The values are this many times a fraction (100, for a sheet's percentages) or 8-bit colour (257, for
    /// 16-bit colour).
    pub unit_scale: Option<f64>,
}

/// A named column. Clones share the cells.
#[derive(Debug, Clone)]
pub struct Column {
    /// Its name, which no other column of the table has.
    pub name: String,
    store: Store,
    pub(super) metadata: ColumnMetadata,
}

impl Column {
    pub(super) fn new(name: impl Into<String>, cells: Cells, decimal: Option<Decimal>) -> Self {
        Self {
            name: name.into(),
            store: cells.into(),
            metadata: ColumnMetadata { decimal, ..Default::default() },
        }
    }

    /// The same cells under another name.
    pub(super) fn with_name(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// A column with this one's name and metadata, and other cells.
    pub(super) fn with_cells(&self, cells: Cells) -> Self {
        Self { name: self.name.clone(), store: cells.into(), metadata: self.metadata.clone() }
    }

    /// A copy of the ascending `rows`.
    pub(super) fn select_rows(&self, rows: &[u32]) -> Self {
        self.with_cells(match &self.store {
            Store::Numbers { values, details } => Cells::Numbers {
                values: rows.iter().map(|&row| values[row as usize]).collect(),
                details: details.select_rows(rows).into(),
            },
            Store::Text(texts) => Cells::Text(texts.select_rows(rows)),
        })
    }

    /// The column after a change to its cells, which are copied first only if a clone shares them.
    pub(super) fn update_cells(self, update: impl FnOnce(&mut Cells)) -> Self {
        let mut cells = match self.store {
            Store::Numbers { values, details } => Cells::Numbers {
                values: Arc::unwrap_or_clone(values),
                details: Arc::unwrap_or_clone(details).into(),
            },
            Store::Text(texts) => Cells::Text(Arc::unwrap_or_clone(texts)),
        };
        update(&mut cells);
        Self { store: cells.into(), ..self }
    }

    /// Adds this column's cells to `cells`, which keep their type.
    pub(super) fn append_to(&self, cells: &mut Cells) {
        match (cells, &self.store) {
            (Cells::Numbers { values, details }, Store::Numbers { values: more, details: more_details }) => {
                details.append(more_details, values.len(), more.len());
                values.extend_from_slice(more);
            }
            (Cells::Text(texts), Store::Text(more)) => texts.append(more),
            (cells, _) => (0..self.rows())
                .for_each(|row| cells.push_exact(&self.source_cell(row), self.read_cell(row), None)),
        }
    }

    /// The column as the type that most of its cells have, which may not be that of its first rows.
    /// With `is_exact`, text that becomes numbers keeps its spelling.
    pub(super) fn infer_type(self, is_exact: bool) -> Self {
        let is_word = |&row: &usize| self.read_cell(row) == Cell::Word;
        let is_numeric = |rows: &mut dyn Iterator<Item = usize>, word_count: usize| {
            let values = rows.map(|row| self.read_cell(row)).filter(|cell| cell.is_numeric());
            let (count, has_exact_value) = values.fold((0, false), |(count, any), cell| {
                (count + 1, any || !matches!(cell, Cell::Censored { .. } | Cell::Infinite { .. }))
            });
            // Limits and words with no exact value between them are categories: `<30`, `>30`, `never`.
            count > 0 && count >= word_count && (has_exact_value || word_count == 0)
        };
        match &self.store {
            Store::Numbers { details, .. } => {
                let word_count = details.invalid.iter().map(|(row, _)| row).filter(is_word).count();
                if word_count == 0 || is_numeric(&mut (0..self.rows()), word_count) {
                    return self;
                }
                let mut cells = Cells::text();
                self.append_to(&mut cells);
                let mut column = self.with_cells(cells);
                // Its numbers are now written with points.
                column.metadata.decimal = None;
                column
            }
            Store::Text(texts) => {
                let sample = (0..texts.len()).step_by(texts.len() / 1000 + 1);
                let word_count = sample.clone().filter(is_word).count();
                let has_numbers = is_numeric(&mut sample.clone(), word_count + usize::from(word_count > 0));
                if has_numbers || self.find_unit().is_some() { self.parse_numbers(is_exact) } else { self }
            }
        }
    }

    /// The cells read as numbers, without the unit that they share.
    pub(super) fn parsed(&self) -> Self {
        self.parse_numbers(false)
    }

    fn parse_numbers(&self, is_exact: bool) -> Self {
        let Store::Text(texts) = &self.store else { return self.clone() };
        if let Some(numbers) = texts.get_numbers().filter(|_| !is_exact) {
            return self.with_cells(Cells::numbers(numbers.to_vec()));
        }
        let (unit, decimal) = (self.find_unit(), self.metadata.decimal);
        let mut cells = Cells::numbers(Vec::with_capacity(texts.len()));
        for text in texts.iter() {
            let amount = unit.and_then(|unit| text.trim_end().strip_suffix(unit)).unwrap_or(text);
            match Cell::read(amount.trim(), decimal) {
                Cell::Ambiguous => cells.push(amount, Cell::Ambiguous),
                cell if is_exact => cells.push_exact(text, cell, decimal),
                cell => cells.push(text, cell),
            }
        }
        self.with_cells(cells)
    }

    /// The unit after every number in a column such as `39.1 mm`. Mixed units leave a column as text.
    fn find_unit(&self) -> Option<&str> {
        let read = |text: &str| Cell::read(text.trim(), self.metadata.decimal);
        let mut cells =
            self.texts()?.iter().map(str::trim).filter(|text| read(text) != Cell::Missing).peekable();
        let unit = cells.peek()?.trim_start_matches(|c: char| c.is_ascii_digit() || "+-., <>=≤≥".contains(c));
        let is_amount = |text: &str| text.strip_suffix(unit).is_some_and(|number| read(number).is_numeric());
        // One letter straight after a number is more often a name: seat 12C, the 1990s.
        let is_apart = unit.len() > 1 || unit == "g" || unit == "m" || cells.peek()?.contains(' ');
        (is_unit(unit) && is_apart && cells.all(is_amount)).then_some(unit)
    }

    /// The number of cells.
    pub fn rows(&self) -> usize {
        match &self.store {
            Store::Numbers { values, .. } => values.len(),
            Store::Text(texts) => texts.len(),
        }
    }

    /// The values, with NaN for a missing or censored cell, if this is a column of numbers.
    pub fn numbers(&self) -> Option<&Numbers> {
        if let Store::Numbers { values, .. } = &self.store { Some(values) } else { None }
    }

    /// The cells, if this is a column of text.
    pub(super) fn texts(&self) -> Option<&Texts> {
        if let Store::Text(texts) = &self.store { Some(texts) } else { None }
    }

    /// The cells such as `<0.15` in a column of numbers, by rising row.
    pub fn censored_cells(&self) -> &[CensoredCell] {
        if let Store::Numbers { details, .. } = &self.store { &details.censored } else { &[] }
    }

    /// The row and the text of each cell in a column of numbers that is no number, limit or missing value.
    pub(crate) fn invalid_cells(&self) -> impl ExactSizeIterator<Item = (usize, &str)> + Clone {
        static NONE: SparseTexts = SparseTexts::EMPTY;
        if let Store::Numbers { details, .. } = &self.store { details.invalid.iter() } else { NONE.iter() }
    }

    /// The rows of a column of numbers that hold `Inf` or `-Inf`.
    pub(crate) fn list_infinite_rows(&self) -> Vec<usize> {
        self.invalid_cells()
            .map(|(row, _)| row)
            .filter(|&row| matches!(self.read_cell(row), Cell::Infinite { .. }))
            .collect()
    }

    /// Whether the source declares that the column names or groups rows, and so measures nothing.
    pub(crate) fn is_row_label(&self) -> bool {
        self.metadata.is_row_label
    }

    pub(crate) fn get_padded_width(&self) -> usize {
        self.metadata.padded_width
    }

    /// What the cell at `row` means as a number.
    pub(super) fn read_cell(&self, row: usize) -> Cell {
        match &self.store {
            Store::Numbers { values, .. } if !values[row].is_nan() => Cell::Number(values[row]),
            Store::Numbers { details, .. } => match details.invalid.get(row) {
                Some(text) => Cell::read(text.trim(), self.metadata.decimal),
                None => Cell::read(&self.cell(row), Some(Decimal::Point)),
            },
            Store::Text(texts) => Cell::read(texts.get(row).trim(), self.metadata.decimal),
        }
    }

    /// A cell as text, which may hold control characters. A number is in its shortest form, and a missing
    /// one is empty.
    pub fn cell(&self, row: usize) -> Cow<'_, str> {
        match &self.store {
            Store::Numbers { values, details } => details.format_cell(row, values[row]),
            Store::Text(texts) => texts.get(row).into(),
        }
    }

    /// A cell as its source wrote it, but with a point for a decimal comma. The numbers of delimited text
    /// keep their spelling only in a table from [`super::Table::read_exact`] or [`super::Batches`].
    pub fn source_cell(&self, row: usize) -> Cow<'_, str> {
        match &self.store {
            Store::Numbers { values, details } => details.format_source_cell(row, values[row]),
            Store::Text(texts) => with_decimal_point(texts.get(row), self.metadata.decimal),
        }
    }

    /// [`Self::source_cell`], if the column is known to hold only plain numbers, which need no escaping.
    #[inline]
    #[doc(hidden)]
    pub fn get_number_text(&self, row: usize) -> Option<&str> {
        self.texts().filter(|texts| texts.get_numbers().is_some()).map(|texts| texts.get(row))
    }

    /// The name as the source wrote it, with any line breaks.
    pub fn source_name(&self) -> &str {
        self.metadata.header.as_deref().unwrap_or(&self.name)
    }

    /// The memory that the cells take.
    pub(super) fn bytes(&self) -> usize {
        match &self.store {
            Store::Numbers { values, details } => size_of_val(values.as_slice()) + details.count_bytes(),
            Store::Text(texts) => texts.count_bytes(),
        }
    }
}
