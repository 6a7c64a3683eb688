//! A conditional model put to use: a regression's predictors, and the covariates of the weights.

use crate::data::{Features, NumberColumn, Predictors, Table};
use crate::error::{Result, UsageError};
use crate::mixture::Model;
use crate::note::Note;

impl Model {
    /// For each row of a table, each component's predicted response and then their mean under the mixing weights.
    /// The table need not have the response. A row that lacks a predictor gets `None`.
    ///
    /// # Errors
    /// If this is no mixture of regressions, or the table lacks one of its predictors or covariates.
    pub fn predict_response(&self, table: &Table) -> Result<Vec<Option<Vec<f64>>>> {
        if self.response().is_none() {
            return Err(UsageError::invalid_request("the model is no mixture of regressions").into());
        }
        let (features, rows) =
            (self.features_in(table, &mut Vec::new())?, Vec::from_iter(0..table.rows() as u32));
        self.predict_rows(&features, &rows).map_err(|error| error.locate(table))
    }

    /// A regression's group in a table whose missing-value codes are masked. The response may be absent.
    pub(super) fn read_regression(
        &self,
        table: &Table,
        predictors: &Predictors,
        notes: &mut Vec<Note>,
    ) -> Result<Features> {
        let (layout, mut columns) =
            (&self.product.spec.groups[0].layout, table.read_terms(predictors, notes)?);
        if let Some((_, rows)) = table.find_incomplete_rows(predictors.name_sources(&columns)) {
            notes.push(Note::new("missing-predictors", format!("There is no prediction for {rows}.")));
        }
        let response = self.response().unwrap_or_default();
        match table.position(response) {
            Some(_) => {
                columns.extend_from_slice(table.conform(&layout.get_source_schema(), notes)?.number_columns())
            }
            None => columns.push(NumberColumn::new(response, vec![f64::NAN; table.rows()].into())),
        }
        Ok(Features::Numbers(columns))
    }

    /// The terms of any covariates in such a table.
    pub(super) fn read_covariates(&self, table: &Table, notes: &mut Vec<Note>) -> Result<Option<Features>> {
        let Some(covariates) = &self.product.spec.covariates else { return Ok(None) };
        let terms = table.read_terms(covariates, notes)?;
        if let Some((_, rows)) = table.find_incomplete_rows(covariates.name_sources(&terms)) {
            notes.push(Note::new(
                "missing-covariates",
                format!("The mean mixing weights are used for {rows}."),
            ));
        }
        Ok(Some(Features::Numbers(terms)))
    }
}
