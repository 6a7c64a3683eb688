//! The columns of a table as the features of a fit or of a model.

mod convert;
mod design;
mod intervals;
mod selection;

pub use convert::{distinct, is_yes_or_no};
pub use selection::{Kind, Selection};

use std::collections::{HashMap, HashSet};

use super::column::Column;
use super::dataset::{Features, Schema};
use super::table::{FOLDER_TEXT, Table};
use super::words;
use crate::error::{InputError, Result, Setting, UsageError};
use crate::note::Note;
use crate::numeric::map_parallel;
use crate::text::{format_count, format_list, quote_text};

impl Table {
    /// A model's columns, found by name and coded with its levels or vocabulary, with a note for each that has
    /// cells which had to be taken as missing.
    #[doc(hidden)]
    pub fn conform(&self, schema: &Schema, notes: &mut Vec<Note>) -> Result<Features> {
        let positions: HashMap<&str, usize> =
            self.columns.iter().map(|column| column.name.as_str()).zip(0..).collect();
        let find = |name: &String| {
            let of_folder = || {
                self.named(FOLDER_TEXT)
                    .filter(|_| self.is_folder && matches!(schema, Schema::Documents { .. }))
            };
            let exact = positions.get(name.as_str()).map(|&position| self.columns[position].clone());
            let column = exact.or_else(|| self.named(name)).or_else(of_folder);
            let column = column.ok_or_else(|| InputError::MissingColumn {
                table: self.name.clone(),
                column: name.clone(),
                choices: self.list_column_names(),
            })?;
            Ok(column.with_name(name))
        };
        let columns = schema.columns().iter().map(find).collect::<Result<Vec<_>>>()?;
        Ok(match schema {
            Schema::Numbers { .. } => self.number_features(&columns, notes)?,
            Schema::Categories { levels, .. } => Features::Categories(
                columns
                    .iter()
                    .zip(levels)
                    .map(|(column, levels)| self.as_levels(column, levels, notes))
                    .collect(),
            ),
            Schema::Documents { vocabulary, .. } => {
                Features::Documents(words::documents(&columns[0], Some(vocabulary)))
            }
        })
    }

    /// The columns that `-c` names. A range of positions such as `2-5` stands for each of them.
    pub(crate) fn named_columns(&self, names: &[String]) -> Result<Vec<Column>> {
        // A name with commas in it arrives in pieces.
        if let Some(column) = self.named(&names.join(",")) {
            return Ok(vec![column]);
        }
        let mut columns: Vec<Column> = Vec::new();
        for name in names {
            let range = name.split_once('-').and_then(|(from, to)| {
                let positions = [from, to].map(|end| end.parse::<usize>().ok());
                match (positions, self.position(from), self.position(to)) {
                    // A number that is a name is taken as one, as it is outside a range.
                    ([Some(_), Some(_)], Some(first), Some(last)) => self.columns.get(first..=last),
                    ([first, last], None, None) => self.columns.get(first?.checked_sub(1)?..last?),
                    _ => None,
                }
            });
            match (self.column(name), range) {
                (Err(_), Some(range @ [_, ..])) => columns.extend_from_slice(range),
                (column, _) => columns.push(column?),
            }
        }
        let mut seen = HashSet::new();
        match columns.iter().find(|column| !seen.insert(&column.name)) {
            Some(twice) => {
                let reason = format!("it names column {} twice", quote_text(&twice.name));
                Err(UsageError::unsupported(Setting::Columns, reason).with_remedy("name it once"))
            }
            None if columns.is_empty() => {
                Err(UsageError::unsupported(Setting::Columns, "it names no column")
                    .with_remedy("give names or positions"))
            }
            None => Ok(columns),
        }
    }

    pub(crate) fn number_features(&self, columns: &[Column], notes: &mut Vec<Note>) -> Result<Features> {
        let convert = |column| {
            let mut notes = Vec::new();
            (self.as_numbers(column, &mut notes), notes)
        };
        let (columns, own_notes): (Vec<_>, Vec<_>) = map_parallel(columns, convert).into_iter().unzip();
        notes.extend(own_notes.concat());
        Ok(Features::Numbers(columns.into_iter().collect::<Result<_>>()?))
    }

    /// The note on rows that have nothing to fit, or an error if all are so.
    pub(crate) fn unobserved_rows(&self, groups: &[Features]) -> Result<Option<Note>> {
        let is_complete = |values: &[f64]| !values.iter().fold(false, |any, value| any | value.is_nan());
        if self.rows() > 0
            && groups.iter().flat_map(Features::number_columns).any(|column| is_complete(&column.values))
        {
            return Ok(None);
        }
        let rows = || (0..self.rows()).filter(|&row| !groups.iter().any(|features| features.observes(row)));
        let lack = if matches!(groups[0], Features::Documents(_)) {
            "no word of the vocabulary"
        } else {
            "no value in the fitted columns"
        };
        match rows().count() {
            count if count == self.rows() => {
                Err(InputError::unusable_data(format!("every row of {} has {lack}", self.name))
                    .with_remedy("choose other columns"))
            }
            0 => Ok(None),
            count => {
                let locations = format_list(
                    rows()
                        .take(3)
                        .map(|row| self.place(row))
                        .chain(std::iter::repeat_n(String::new(), count.saturating_sub(3))),
                    3,
                );
                Ok(Some(Note::new(
                    "rows-left-out",
                    format!("Left out {} with {lack}: {locations}.", format_count(count, "row")),
                )))
            }
        }
    }
}
