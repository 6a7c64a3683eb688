//! A model put to use: on the rows of a table, or to make new ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::data::{Features, ReadingRecord, Table, Units};
use crate::error::Result;
use crate::family::{FamilyKind, Scale, SupportError};
use crate::mixture::{Decoding, GroupSpec, Model, RowError, Scores};
use crate::note::Note;
use crate::numeric::create_stream;
use crate::plan::check_covariates;
use crate::text::{format_count, quote_text};

/// For each column that has values outside the model, their rows in ascending order.
pub type OutsideRows = BTreeMap<String, Vec<usize>>;

/// The note on `count` values of `column` that the model cannot have produced.
pub fn note_outside_rows(column: &str, count: usize) -> Note {
    let message = format!(
        "Column {} has a value that the model cannot have produced in {}, which the other columns alone assign.",
        quote_text(column),
        format_count(count, "row")
    );
    Note::new("outside-model", message)
}

impl Model {
    /// The responsibilities and the log-density of each row. Columns are found by name, and missing cells
    /// are marginalised. So is a value outside its family, with a note.
    ///
    /// # Errors
    /// If the table lacks one of the model's columns, or one of those holds text in place of numbers.
    pub fn predict(&self, table: &Table) -> Result<Scores> {
        let mut notes = Vec::new();
        let features = self.features_in(table, &mut notes)?;
        let mut scores = self.score(&features, 0..table.rows()).map_err(|error| error.locate(table))?;
        scores.notes = notes;
        Ok(scores)
    }

    /// For a hidden Markov model, the index of each row's state on the likeliest path (Viterbi). For any other, that of
    /// its likeliest component.
    ///
    /// # Errors
    /// As for [`Self::predict`].
    pub fn decode_path(&self, table: &Table) -> Result<Vec<usize>> {
        self.find_path(&self.features_in(table, &mut Vec::new())?).map_err(|error| error.locate(table))
    }

    #[doc(hidden)]
    pub fn find_path(&self, features: &[Features]) -> std::result::Result<Vec<usize>, RowError> {
        let scores = if self.product.spec.unit.is_markov {
            self.decode_rows(features, Decoding::Likeliest)
        } else {
            self.score(features, 0..features[0].rows())
        }?;
        Ok((0..scores.rows()).map(|row| scores.component(row)).collect())
    }

    /// The model's columns in a table.
    #[doc(hidden)]
    pub fn features_in(&self, table: &Table, notes: &mut Vec<Note>) -> Result<Vec<Features>> {
        let (features, outside_rows) = self.read_features(table, notes)?;
        notes.extend(outside_rows.iter().map(|(column, rows)| note_outside_rows(column, rows.len())));
        Ok(features)
    }

    /// [`Self::features_in`], with the values outside the model listed instead of noted. They are missing in the features.
    #[doc(hidden)]
    pub fn read_features(
        &self,
        table: &Table,
        notes: &mut Vec<Note>,
    ) -> Result<(Vec<Features>, OutsideRows)> {
        let table =
            &table.open_infinite_bounds(self.product.spec.groups[0].layout.observation.upper.as_ref());
        let reading = self.reading.clone().unwrap_or_else(|| self.infer_reading_record().into());
        let (masked, mut column_notes) = reading.apply(table);
        let names = table.find_positions(self.columns()).flatten().map(|index| &table.columns()[index].name);
        notes.extend(names.filter_map(|name| column_notes.remove(name)).flatten());
        let binary_groups = self
            .product
            .spec
            .groups
            .iter()
            .filter(|group| group.family == FamilyKind::Bernoulli && self.get_vocabulary().is_none());
        let masked = binary_groups.fold(masked, |table, group| {
            table.encode_binary_columns(group.layout.get_source_schema().columns())
        });
        let read_group = |GroupSpec { layout, .. }: &GroupSpec| match &layout.predictors {
            Some(predictors) => self.read_regression(&masked, predictors, notes),
            None => masked.observe_group(masked.conform(&layout.schema, notes)?, &layout.observation, notes),
        };
        let mut groups: Vec<Features> =
            self.product.spec.list_column_groups().map(read_group).collect::<Result<_>>()?;
        self.product.spec.add_indicators(&mut groups);
        let mut outside_rows = self.mask_unsupported_values(&mut groups);
        for column in masked.find_positions(self.columns()).flatten().map(|index| &masked.columns()[index]) {
            let rows = column.list_infinite_rows();
            if !rows.is_empty() {
                outside_rows.entry(column.name.clone()).or_default().extend(rows);
            }
        }
        outside_rows.values_mut().for_each(|rows| rows.sort_unstable());
        groups.extend(self.read_covariates(&masked, notes)?);
        if let Some(name) = self.subject() {
            let (subjects, mut rows) =
                (table.read_subjects(name, notes)?, Vec::from_iter(0..table.rows() as u32));
            let units = Units::group_rows(&mut rows, Some(&subjects));
            check_covariates(table, &self.product.spec, &groups, &rows, &units)?;
            groups.push(Features::Numbers(vec![subjects]));
        }
        Ok((groups, outside_rows))
    }

    fn mask_unsupported_values(&self, groups: &mut [Features]) -> OutsideRows {
        let mut outside_rows = OutsideRows::new();
        for (group, features) in self.product.groups.iter().zip(groups) {
            // Each round masks all that one check finds in one column.
            while let Err(SupportError { column: name, rows, .. }) = group.family.encode_rows(features)
                && let Features::Numbers(columns) = features
                && let Some(column) = columns.iter_mut().find(|column| column.name == name)
            {
                for values in [&mut column.values]
                    .into_iter()
                    .chain(column.bounds.iter_mut().flatten())
                    .map(Arc::make_mut)
                {
                    rows.iter().for_each(|&row| values[row] = f64::NAN);
                }
                outside_rows.entry(name).or_default().extend(rows);
            }
        }
        outside_rows
    }

    /// Draws a table of the model's columns, then `component`: the number, from 1, of the component behind
    /// each row, or 0 for the noise.
    pub fn sample(&self, rows: usize, seed: u64) -> Table {
        let (mut groups, components) = self.sample_features(rows, &mut create_stream(seed, 0));
        self.censor_samples(&mut groups);
        let mut groups = self.decode_terms(groups);
        self.product.spec.remove_indicators(&mut groups);
        let numbers =
            components.into_iter().map(|index| self.component_number(index as usize) as f64).collect();
        groups.push(Features::from_numbers(&["component".to_owned()], vec![numbers]));
        Table::from_features(&groups)
    }

    /// For a model file that has none: a code such as -999 is missing unless the model reaches that low.
    fn infer_reading_record(&self) -> ReadingRecord {
        let components = self.list_moments();
        let get_lower_bound = |entry: usize| {
            let signed = components.iter().filter(|_| self.product.get_scale(entry) == Scale::Linear);
            signed.map(|own| own.mean[entry] - 3.0 * own.deviation(entry)).fold(0.0, f64::min)
        };
        let groups = self.product.groups.iter().zip(&self.product.spec.groups);
        let numeric =
            groups.filter(|(_, spec)| matches!(spec.layout.schema, crate::data::Schema::Numbers { .. }));
        ReadingRecord::from_lower_bounds(numeric.flat_map(|(group, spec)| {
            spec.layout.schema.columns().iter().cloned().zip(group.entries.clone().map(get_lower_bound))
        }))
    }

    /// The number that outputs give the component at an index: from 1, and 0 for the noise.
    #[doc(hidden)]
    pub fn component_number(&self, index: usize) -> usize {
        if index < self.mixture.k() { index + 1 } else { 0 }
    }
}
