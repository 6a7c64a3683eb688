//! A model put to use: on the rows of a table, or to make new ones.

use std::sync::Arc;

use crate::data::{Features, NumberColumn, ReadingRecord, Table};
use crate::error::Result;
use crate::family::Scale;
use crate::mixture::{GroupSpec, Model, Scores};
use crate::note::Note;
use crate::numeric::create_stream;
use crate::text::{format_count, quote_text};

/// Takes the values that have no logarithm as missing, so that the other columns still score their rows.
fn mask_nonpositive_values(column: &mut NumberColumn) -> Option<Note> {
    let count = column.values.iter().filter(|&&value| value <= 0.0).count();
    (count > 0).then(|| {
        Arc::make_mut(&mut column.values)
            .iter_mut()
            .filter(|value| **value <= 0.0)
            .for_each(|value| *value = f64::NAN);
        let (name, rows) = (quote_text(&column.name), format_count(count, "row"));
        let message = format!(
            "The model describes the logarithm of {name}, which is not positive in {rows}; taken as missing."
        );
        Note::new("outside-model", message)
    })
}

impl Model {
    /// The responsibilities and the log-density of each row. Columns are found by name, and missing cells
    /// are marginalised.
    ///
    /// # Errors
    /// If the table lacks one of the model's columns, or has a value outside its family.
    pub fn predict(&self, table: &Table) -> Result<Scores> {
        let mut notes = Vec::new();
        let features = self.features_in(table, &mut notes)?;
        let mut scores = self.score(&features, 0..table.rows()).map_err(|error| error.locate(table))?;
        scores.notes = notes;
        Ok(scores)
    }

    /// The model's columns in a table.
    #[doc(hidden)]
    pub fn features_in(&self, table: &Table, notes: &mut Vec<Note>) -> Result<Vec<Features>> {
        let reading = self.reading.clone().unwrap_or_else(|| self.infer_reading_record().into());
        let (masked, mut column_notes) = reading.apply(table);
        let names = table.find_positions(self.columns()).flatten().map(|index| &table.columns()[index].name);
        notes.extend(names.filter_map(|name| column_notes.remove(name)).flatten());
        let read_group = |GroupSpec { layout, .. }: &GroupSpec| match &layout.predictors {
            Some(predictors) => self.read_regression(&masked, predictors, notes),
            None => masked.observe_group(masked.conform(&layout.schema, notes)?, &layout.observation, notes),
        };
        let mut groups: Vec<Features> =
            self.product.spec.list_column_groups().map(read_group).collect::<Result<_>>()?;
        self.product.spec.add_indicators(&mut groups);
        for (spec, features) in self.product.spec.groups.iter().zip(&mut groups) {
            if let Features::Numbers(columns) = features {
                notes.extend(
                    spec.layout
                        .log_columns
                        .iter()
                        .filter_map(|&index| mask_nonpositive_values(&mut columns[index])),
                );
            }
        }
        groups.extend(self.read_covariates(&masked, notes)?);
        Ok(groups)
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
