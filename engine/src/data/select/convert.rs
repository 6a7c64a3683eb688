//! One column as what a fit needs of it: numbers, weights or categories.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use crate::data::cell::{Cell, is_missing, yes_or_no};
use crate::data::column::Column;
use crate::data::dataset::{CategoryColumn, NumberColumn, Numbers, UNKNOWN};
use crate::data::escape::find_level;
use crate::data::limits;
use crate::data::number_text::format_shortest;
use crate::data::storage::Cells;
use crate::data::table::Table;
use crate::error::{InputError, Result, Setting, remedy};
use crate::note::Note;
use crate::text::{format_count, format_integer, format_list, quote_text};

/// Whether a column of text holds only answers such as `yes` and `no`.
pub fn is_yes_or_no(column: &Column) -> bool {
    let Some(texts) = column.texts() else { return false };
    let mut answers = texts.iter().map(str::trim).filter(|text| !is_missing(text)).peekable();
    answers.peek().is_some() && answers.all(|text| yes_or_no(text).is_some())
}

impl Table {
    /// A few stray words count as missing, with a note. Many are refused: leaving them all out
    /// would bias the fit.
    pub(super) fn as_numbers(&self, column: &Column, notes: &mut Vec<Note>) -> Result<NumberColumn> {
        let name = column.name.clone();
        let Some(values) = column.numbers() else {
            if !is_yes_or_no(column) {
                return self.as_numbers(&column.parsed(), notes);
            }
            let values = (0..column.rows()).map(|row| yes_or_no(column.cell(row).trim()).unwrap_or(f64::NAN));
            return Ok(NumberColumn::new(&name, Arc::new(values.collect())));
        };
        let strays: Vec<(usize, &str)> = column.invalid_cells().collect();
        let describe =
            |index: usize| format!("has {} on {}", quote_text(strays[index].1), self.place(strays[index].0));
        if let Some(index) = strays.iter().position(|&(row, _)| column.read_cell(row) == Cell::Ambiguous) {
            let reason = format!("{}, which can be read two ways", describe(index));
            return Err(InputError::invalid_column(&name, reason).with_remedy(remedy![
                "pass ",
                (Setting::Decimal, ","),
                " if its comma marks a fraction, or ",
                (Setting::Decimal, "."),
                " if it groups thousands"
            ]));
        }
        match strays.len() {
            0 => {}
            count if count <= (values.len() / 100).max(2) && 2 * count < values.len() => {
                let others = strays[1..].iter().map(|&(row, _)| self.place(row));
                let others = if count > 1 {
                    format!(", like the words on {}", format_list(others, 3))
                } else {
                    String::new()
                };
                notes.push(Note::new(
                    "stray-words",
                    format!(
                        "Column {} {}, which is taken as missing{others}.",
                        quote_text(&name),
                        describe(0)
                    ),
                ));
            }
            count => {
                let reason = format!("{} and is not numeric in {}", describe(0), format_count(count, "row"));
                return Err(InputError::invalid_column(&name, reason).with_remedy(remedy![
                    "correct them or write NA, or choose other columns with ",
                    Setting::Columns
                ]));
            }
        }
        NumberColumn::new(&name, values.clone()).with_censored_cells(column)
    }

    /// The table with each of the named columns as numbers: 1 for yes, 0 for no, and −1 for any other word, which
    /// no binary family supports.
    pub(crate) fn encode_binary_columns(self, names: &[String]) -> Self {
        let mut columns = self.columns.clone();
        for index in self.find_positions(names).flatten() {
            let column = &columns[index];
            if column.numbers().is_none() || column.invalid_cells().len() > 0 {
                let encode_cell = |row: usize| match column.read_cell(row) {
                    Cell::Number(number) => number,
                    Cell::Missing => f64::NAN,
                    _ => yes_or_no(column.cell(row).trim()).unwrap_or(-1.0),
                };
                columns[index] =
                    column.with_cells(Cells::numbers((0..column.rows()).map(encode_cell).collect()));
            }
        }
        self.with_columns(columns)
    }

    /// [`Self::as_numbers`] for a column that has no use for a censored cell, such as one of weights.
    pub(crate) fn as_exact_numbers(&self, column: &Column, notes: &mut Vec<Note>) -> Result<NumberColumn> {
        if let [first, ..] = column.censored_cells() {
            let reason = format!(
                "has {} on {}, and needs exact values",
                quote_text(&column.cell(first.row)),
                self.place(first.row)
            );
            return Err(InputError::invalid_column(&column.name, reason).into());
        }
        self.as_numbers(column, notes)
    }

    /// Every row needs a count of at least zero, unless it has nothing to count.
    pub(crate) fn as_weights(&self, column: &Column, is_observed: impl Fn(usize) -> bool) -> Result<Numbers> {
        let mut values = self.as_exact_numbers(column, &mut Vec::new())?.values;
        let refuse = |problem: String| {
            Err(InputError::invalid_column(&column.name, problem)
                .with_remedy(remedy![Setting::Weights, " needs a count of zero or more in each row"]))
        };
        if let Some(row) =
            (0..values.len()).find(|&row| values[row] < 0.0 || (values[row].is_nan() && is_observed(row)))
        {
            return refuse(format!("has {} on {}", quote_text(&column.cell(row)), self.place(row)));
        }
        if values.iter().any(|value| value.is_nan()) {
            values = Arc::new(values.iter().map(|value| value.max(0.0)).collect());
        }
        match values.iter().sum::<f64>() {
            0.0 => refuse("is zero in every row".to_owned()),
            total if total > 1e15 => refuse("adds up to more than 1e15".to_owned()),
            _ => Ok(values),
        }
    }

    /// The column's own levels, sorted: by value if all are numbers, and otherwise as text.
    pub(crate) fn as_categories(&self, column: &Column) -> Result<CategoryColumn> {
        let (found, mut codes) = distinct(column, limits::LEVELS).ok_or_else(|| {
            let reason = format!(
                "has more than {} distinct values, too many for classes",
                format_integer(limits::LEVELS)
            );
            InputError::invalid_column(&column.name, reason).with_remedy("choose another column")
        })?;
        let mut levels = found.clone();
        let value = |level: &String| level.parse::<f64>().unwrap_or(f64::INFINITY);
        levels.sort_by(|a, b| value(a).total_cmp(&value(b)).then_with(|| a.cmp(b)));
        recode(&mut codes, &found.iter().map(|level| position(&levels, level)).collect::<Vec<_>>());
        Ok(CategoryColumn { name: column.name.clone(), levels, codes: codes.into() })
    }

    /// The column in a model's levels. A value that the model has not seen is missing, with a note.
    pub(super) fn as_levels(
        &self,
        column: &Column,
        levels: &[String],
        notes: &mut Vec<Note>,
    ) -> CategoryColumn {
        let (found, mut codes) = distinct(column, usize::MAX).unwrap_or_default();
        let code = |text: &String| match (position(levels, text), Cell::read(text, column.metadata.decimal)) {
            (UNKNOWN, Cell::Number(number)) => position(levels, &format_shortest(number)),
            (code, _) => code,
        };
        let new_codes: Vec<u32> = found.iter().map(code).collect();
        if let Some(row) = codes.iter().position(|&code| new_codes.get(code as usize) == Some(&UNKNOWN)) {
            let (name, value) = (quote_text(&column.name), quote_text(&column.cell(row)));
            let message = format!(
                "Column {name} has values that the model has not seen, taken as missing: {value} on {}.",
                self.place(row)
            );
            notes.push(Note::new("unseen-levels", message));
        }
        recode(&mut codes, &new_codes);
        CategoryColumn { name: column.name.clone(), levels: levels.to_vec(), codes: codes.into() }
    }
}

fn position(levels: &[String], level: &str) -> u32 {
    find_level(levels, level).map_or(UNKNOWN, |index| index as u32)
}

fn recode(codes: &mut [u32], new_codes: &[u32]) {
    codes.iter_mut().for_each(|code| *code = new_codes.get(*code as usize).copied().unwrap_or(UNKNOWN));
}

/// The distinct values in order of appearance and each row's position among them, unless there are more
/// than `most`.
pub fn distinct(column: &Column, most: usize) -> Option<(Vec<String>, Vec<u32>)> {
    #[derive(PartialEq, Eq, Hash)]
    enum Key<'a> {
        Number(u64),
        Word(std::borrow::Cow<'a, str>),
    }
    let key = |row: usize| match (column.numbers(), column.texts()) {
        (Some(values), _) if !values[row].is_nan() => Some(Key::Number((values[row] + 0.0).to_bits())),
        (_, None) => Some(column.cell(row)).filter(|text| !text.is_empty()).map(Key::Word),
        (_, Some(texts)) => {
            Some(texts.get(row).trim()).filter(|text| !is_missing(text)).map(|text| Key::Word(text.into()))
        }
    };
    let (mut levels, mut codes, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
    for row in 0..column.rows() {
        codes.push(key(row).map_or(UNKNOWN, |key| {
            *seen.entry(key).or_insert_with(|| {
                levels.push(column.cell(row).trim().to_owned());
                levels.len() as u32 - 1
            })
        }));
        if levels.len() > most {
            return None;
        }
    }
    Some((levels, codes))
}
