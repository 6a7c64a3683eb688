//! A table's rows with what a model says of each: `component`, `p1`..`pK` and `log_density`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use super::{Csv, write_rows};
use crate::analysis::{DensityRanker, OutsideRows, note_outside_rows};
use crate::data::{Features, Table};
use crate::error::Result;
use crate::mixture::{Model, RowError};
use crate::note::Note;

/// Notes repeat from batch to batch; the first few say enough.
const MAX_NOTES: usize = 8;

/// Writes a whole table with its predictions, numbered in the order of the model's components.
pub fn write_predictions(model: &Model, table: &Table, writer: &mut dyn Write) -> io::Result<()> {
    Predictions::new(model, false).write(table, writer)
}

/// Writes one CSV from the batches of a table in turn.
pub struct Predictions<'a> {
    model: &'a Model,
    /// Whether to fill the missing cells of the model's columns with their conditional means.
    impute: bool,
    /// Present if `density_percentile` is to be added.
    ranker: Option<DensityRanker<'a>>,
    has_header: bool,
    notes: Vec<Note>,
    /// For each column, its values outside the model in all the batches.
    outside_counts: BTreeMap<String, usize>,
}

impl<'a> Predictions<'a> {
    pub fn new(model: &'a Model, impute: bool) -> Self {
        Self {
            model,
            impute,
            ranker: None,
            has_header: false,
            notes: Vec::new(),
            outside_counts: BTreeMap::new(),
        }
    }

    pub fn list_notes(&self) -> Vec<Note> {
        let outside = self.outside_counts.iter().map(|(column, &count)| note_outside_rows(column, count));
        self.notes.iter().cloned().chain(outside).collect()
    }

    pub fn with_percentiles(self, is_enabled: bool) -> Self {
        Self { ranker: is_enabled.then(|| DensityRanker::new(self.model)), ..self }
    }

    /// An [`crate::Error`] comes back inside the I/O error, as [`crate::report::output::write_whole`] expects.
    pub fn write(&mut self, table: &Table, writer: &mut dyn Write) -> io::Result<()> {
        let (features, outside_rows) =
            self.model.read_features(table, &mut self.notes).map_err(io::Error::other)?;
        outside_rows
            .iter()
            .for_each(|(column, rows)| *self.outside_counts.entry(column.clone()).or_default() += rows.len());
        self.notes.truncate(MAX_NOTES);
        let header = (!std::mem::replace(&mut self.has_header, true)).then(|| self.header(table));
        let mut sources = vec![None; table.columns().len()];
        for (group, spec) in self.model.product.spec.list_column_groups().enumerate().filter(|_| self.impute)
        {
            for (feature, name) in spec.layout.schema.columns().iter().enumerate() {
                table.position(name).into_iter().for_each(|column| sources[column] = Some((group, feature)));
            }
        }
        let size = (table.rows(), table.columns().len() + self.model.mixture.k());
        let rank_rows = |ranker: &DensityRanker| ranker.compute_percentiles(&features);
        let percentiles = self
            .ranker
            .as_ref()
            .map(rank_rows)
            .transpose()
            .map_err(|error| io::Error::other(error.locate(table)))?;
        let path = self
            .model
            .chain()
            .map(|_| self.model.find_path(&features))
            .transpose()
            .map_err(|error| io::Error::other(error.locate(table)))?;
        write_rows(writer, header, size, |rows| {
            self.render(
                table,
                (&features, &outside_rows),
                &sources,
                (percentiles.as_deref(), path.as_deref()),
                rows,
            )
        })
    }

    /// The new columns keep their names. One of the table's that clashes gets `input_` before its own.
    fn header(&self, table: &Table) -> Csv {
        let mut added = vec!["component".to_owned()];
        added.extend((1..=self.model.mixture.k()).map(|number| format!("p{number}")));
        added.extend(self.model.mixture.noise.as_ref().map(|_| "p_noise".to_owned()));
        added.push("log_density".to_owned());
        added.extend(self.ranker.as_ref().map(|_| "density_percentile".to_owned()));
        added.extend(self.model.labels.first().map(|_| "predicted_label".to_owned()));
        if let Some(response) = self.model.response() {
            added.extend((1..=self.model.mixture.k()).map(|number| format!("predicted_{response}_{number}")));
            added.push(format!("predicted_{response}"));
        }
        added.extend(self.model.chain().map(|_| "viterbi".to_owned()));
        added.extend(self.model.clusters().map(|_| "cluster".to_owned()));
        let kept = table.columns().iter().map(|column| {
            let mut name = column.source_name().to_owned();
            while added.contains(&name) || (name != column.source_name() && table.position(&name).is_some()) {
                name.insert_str(0, "input_");
            }
            name
        });
        Csv::header(kept.chain(added.iter().cloned()))
    }

    /// `sources` gives, for each column of the table that is to be filled, its group and its index in that.
    fn render(
        &self,
        table: &Table,
        (features, outside_rows): (&[Features], &OutsideRows),
        sources: &[Option<(usize, usize)>],
        (percentiles, path): (Option<&[f64]>, Option<&[usize]>),
        rows: Range<usize>,
    ) -> Result<Csv> {
        let refuse = |error: RowError| error.locate(table);
        let scores = self.model.score(features, rows.clone()).map_err(refuse)?;
        let has_row = |rows: &Vec<usize>, row: usize| rows.binary_search(&row).is_ok();
        let lacks = |row: usize, source: &Option<(usize, usize)>| {
            source.filter(|&(group, feature)| {
                let spec = &self.model.product.spec;
                spec.is_missing(features, (group, feature), row)
                    && !outside_rows
                        .get(&spec.groups[group].layout.schema.columns()[feature])
                        .is_some_and(|rows| has_row(rows, row))
            })
        };
        let gaps: Vec<usize> =
            rows.clone().filter(|&row| sources.iter().any(|source| lacks(row, source).is_some())).collect();
        let expected =
            if gaps.is_empty() { Vec::new() } else { self.model.impute(features, &gaps).map_err(refuse)? };
        let entry_ranges: Vec<_> = self
            .model
            .product
            .spec
            .groups
            .iter()
            .map(|spec| spec.layout.schema.list_entry_ranges())
            .collect();

        let predict_rows =
            |_| self.model.predict_rows(features, &Vec::from_iter(rows.start as u32..rows.end as u32));
        let predictions = self.model.response().map(predict_rows).transpose().map_err(refuse)?;

        let mut csv = Csv::with_capacity(rows.len() * (sources.len() + self.model.mixture.k() + 2));
        for (index, row) in rows.enumerate() {
            let expected = gaps.binary_search(&row).ok().map(|gap| &expected[gap]);
            for (column, source) in table.columns().iter().zip(sources) {
                let Some((expected, (group, feature))) = expected.zip(lacks(row, source)) else {
                    csv.cell(column, row);
                    continue;
                };
                let expected = &expected[self.model.product.groups[group].entries.clone()];
                if let Features::Categories(columns) = &features[group] {
                    let levels =
                        expected[entry_ranges[group][feature].clone()].iter().zip(&columns[feature].levels);
                    csv.text(levels.max_by(|a, b| a.0.total_cmp(b.0)).map_or("", |(_, level)| level));
                } else {
                    csv.number(expected[feature]);
                }
            }
            let component = scores.component(index);
            csv.number(self.model.component_number(component) as f64);
            scores.responsibilities(index).iter().for_each(|&share| csv.number(share));
            // The density of an impossible row is 0, whose logarithm is no number.
            let is_outside = outside_rows.values().any(|rows| has_row(rows, row));
            csv.number(if is_outside { f64::NAN } else { scores.log_density(index) });
            if let Some(percentiles) = percentiles {
                csv.number(if is_outside { 0.0 } else { percentiles[row] });
            }
            if !self.model.labels.is_empty() {
                csv.text(self.model.predict_label(&scores, index).unwrap_or_default());
            }
            match predictions.as_ref().map(|predictions| &predictions[index]) {
                Some(Some(values)) => values.iter().for_each(|&value| csv.number(value)),
                Some(None) => (0..=self.model.mixture.k()).for_each(|_| csv.text("")),
                None => {}
            }
            path.into_iter().for_each(|path| csv.number(self.model.component_number(path[row]) as f64));
            if let Some(clusters) = self.model.clusters() {
                // The noise, which follows the last cluster, is 0.
                csv.number(((self.model.predict_cluster(&scores, index) + 1) % (clusters.len() + 1)) as f64);
            }
            csv.end_line();
        }
        Ok(csv)
    }
}
