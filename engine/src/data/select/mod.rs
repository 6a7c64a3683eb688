//! A table to the dataset that a fit uses, or to the features that a model expects.

mod convert;
mod defaults;
mod design;
mod frequency_table;
mod intervals;
mod profile;
mod selection;
mod unfitted;

pub use selection::{ColumnRoles, Kind, Selection};
pub use unfitted::UnfittedColumn;

use std::collections::{HashMap, HashSet};

use super::column::Column;
use super::dataset::{Dataset, Features, Schema};
use super::reading_record::ReadingRecord;
use super::table::{FOLDER_TEXT, Table};
use super::words;
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::note::Note;
use crate::numeric::map_parallel;
use crate::text::{format_count, format_list, quote_text};

impl Table {
    /// The features, weights and classes that `selection` names or implies.
    pub fn select(&self, selection: &Selection) -> Result<Dataset> {
        let mut dataset = self.select_groups(selection, &ColumnRoles::default(), None)?;
        dataset.notes.extend(self.unobserved_rows(&dataset.groups)?);
        Ok(dataset)
    }

    /// Selects from the table with its missing-value codes taken as missing: a model's features if `schemas` are
    /// given, and otherwise a group of numbers, then one of categories, or else documents. Rows with nothing
    /// observed are not yet checked, since bounds may still be added.
    pub(crate) fn select_groups(
        &self,
        selection: &Selection,
        roles: &ColumnRoles,
        schemas: Option<&[Schema]>,
    ) -> Result<Dataset> {
        let weights = selection.weights.as_deref().and_then(|name| self.column(name).ok());
        let reading = ReadingRecord::detect(self, weights.as_ref());
        let (table, mut notes) = reading.apply(self);
        let mut dataset = table.dataset(selection, roles, schemas)?;
        let columns = dataset.list_columns();
        dataset.notes.extend(columns.iter().filter_map(|name| notes.remove(name)).flatten());
        Ok(Dataset { reading: reading.restrict_to(&columns), ..dataset })
    }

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

    fn dataset(
        &self,
        selection: &Selection,
        roles: &ColumnRoles,
        schemas: Option<&[Schema]>,
    ) -> Result<Dataset> {
        let selection = self.with_defaults(selection)?;
        let find = |name: &Option<String>| name.as_deref().map(|name| self.column(name)).transpose();
        let (weights, labels, truth) =
            (find(&selection.weights)?, find(&selection.labels)?, find(&selection.truth)?);
        let mut notes = self.notes.clone();
        let groups = match (schemas, find(&selection.text)?) {
            (Some(schemas), _) => {
                schemas.iter().map(|schema| self.conform(schema, &mut notes)).collect::<Result<_>>()?
            }
            (None, Some(text)) => vec![Features::Documents(words::documents(&text, None))],
            (None, None) => {
                let taken: Vec<&str> = [&weights, &labels, &truth]
                    .into_iter()
                    .flatten()
                    .map(|column| column.name.as_str())
                    .chain(roles.reserved.iter().map(String::as_str))
                    .collect();
                let mut columns = match &selection.columns {
                    Some(names) => self.named_columns(names)?,
                    None if selection.kind == Kind::Auto
                        && roles.numbers.len() + roles.categories.len() > 0 =>
                    {
                        Vec::new()
                    }
                    None if self.picture.is_some() => self.columns.clone(),
                    None => {
                        self.default_columns(selection.kind, roles, &taken, weights.is_some(), &mut notes)?
                    }
                };
                for name in roles.numbers.iter().chain(&roles.categories) {
                    if columns.iter().all(|column| column.name != *name) {
                        columns.push(self.column(name)?);
                    }
                }
                self.features(&columns, selection.kind, roles, &mut notes)?
            }
        };
        Ok(Dataset {
            weights: weights
                .map(|column| {
                    self.as_weights(&column, |row| groups.iter().any(|features| features.observes(row)))
                })
                .transpose()?,
            labels: labels.map(|column| self.as_categories(&column)).transpose()?,
            truth: truth.map(|column| self.as_categories(&column)).transpose()?,
            notes,
            ..Dataset::new(groups)
        })
    }

    /// Fills what the user left open from what a bundled set or a folder brings.
    fn with_defaults(&self, given: &Selection) -> Result<Selection> {
        if given.columns.is_some() && given.text.is_some() {
            return Err(UsageError::conflict(
                Setting::Text,
                Setting::Columns,
                "it fits one column of documents",
            )
            .with_remedy("leave one out"));
        }
        let mut selection = given.clone();
        let features_are_open = given.columns.is_none() && given.text.is_none();
        if self.is_folder && features_are_open {
            selection.text = Some(FOLDER_TEXT.to_owned());
        }
        let Some(sample) = self.sample else { return Ok(selection) };
        let named =
            given.columns.iter().flatten().chain(&given.weights).chain(&given.labels).chain(&given.truth);
        let named: Vec<String> = named.filter_map(|name| Some(self.column(name).ok()?.name)).collect();
        let unclaimed = |name: &&str| !named.iter().any(|other| other == name);
        selection.weights = selection.weights.or(sample.weights.filter(unclaimed).map(str::to_owned));
        selection.truth = selection.truth.or(sample.truth.filter(unclaimed).map(str::to_owned));
        if features_are_open {
            selection.text = sample.text.map(str::to_owned);
            let columns: Vec<String> =
                sample.columns.iter().copied().filter(unclaimed).map(str::to_owned).collect();
            selection.columns =
                Some(columns).filter(|columns| !columns.is_empty() && given.kind != Kind::Categories);
        }
        Ok(selection)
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

    fn features(
        &self,
        columns: &[Column],
        kind: Kind,
        roles: &ColumnRoles,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Features>> {
        if let Some(empty) =
            columns.iter().find(|column| (0..column.rows()).all(|row| column.cell(row).is_empty()))
        {
            return Err(InputError::invalid_column(&empty.name, "is empty")
                .with_remedy(remedy!["leave it out of ", Setting::Columns]));
        }
        let is_category = |column: &Column| {
            let is_text =
                column.numbers().is_none() && (kind == Kind::Measurements || !convert::is_yes_or_no(column));
            let is_text = is_text
                || (roles.has_binary_categories
                    && columns.len() > 1
                    && profile::has_two_other_values(column));
            roles.categories.contains(&column.name)
                || (!roles.numbers.contains(&column.name) && (kind == Kind::Categories || is_text))
        };
        let (categories, numbers): (Vec<Column>, Vec<Column>) =
            columns.iter().cloned().partition(is_category);
        let categories =
            categories.iter().map(|column| self.as_categories(column)).collect::<Result<Vec<_>>>()?;
        let numbers = (!numbers.is_empty()).then(|| self.number_features(&numbers, notes)).transpose()?;
        Ok(numbers
            .into_iter()
            .chain((!categories.is_empty()).then_some(Features::Categories(categories)))
            .collect())
    }

    fn number_features(&self, columns: &[Column], notes: &mut Vec<Note>) -> Result<Features> {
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
