//! The columns that a model is conditional on: a regression's predictors, and the covariates of the weights.

use super::settings::Settings;
use crate::data::{ColumnRoles, Dataset, Features, Kind, NumberColumn, Predictors, Selection, Table};
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::family::FamilyKind;
use crate::family::design::list_separating_terms;
use crate::mixture::{Model, ModelSpec};
use crate::note::Note;
use crate::text::{format_list, quote_text};

/// The exact names of those columns, from the settings or from their start.
pub struct Conditioning<'a> {
    table: &'a Table,
    start: Option<&'a ModelSpec>,
    pub response: Option<String>,
    predictors: Vec<String>,
    pub covariates: Vec<String>,
    /// About the default choice of predictors.
    notes: Vec<Note>,
}

impl<'a> Conditioning<'a> {
    pub fn new(table: &'a Table, settings: &'a Settings) -> Result<Self> {
        let find_names = |names: &[String]| -> Result<Vec<String>> {
            let columns = if names.is_empty() { Vec::new() } else { table.named_columns(names)? };
            Ok(columns.into_iter().map(|column| column.name).collect())
        };
        let start = settings.start.as_ref().map(|start| &start.product.spec);
        let mut own = Self {
            table,
            start,
            response: settings
                .response
                .as_deref()
                .map(|name| table.column(name))
                .transpose()?
                .map(|column| column.name),
            predictors: Vec::new(),
            covariates: find_names(&settings.covariates)?,
            notes: Vec::new(),
        };
        let given_columns = settings.selection.columns.as_deref().map(find_names).transpose()?;
        if let Some(start) = start {
            let conflict = |setting, reason| {
                Err(UsageError::conflict(setting, Setting::Start, reason)
                    .with_remedy(remedy!["leave out ", setting]))
            };
            let response = start.groups[0].layout.get_response().map(str::to_owned);
            if own.response.is_some() && own.response != response {
                return conflict(Setting::Response, "the start is no regression of that column");
            }
            own.response = response;
            own.predictors = start.get_predictors().map(Predictors::list_names).unwrap_or_default();
            if own.response.is_some() && given_columns.is_some_and(|names| names != own.predictors) {
                return conflict(Setting::Columns, "the start has other predictors");
            }
            match start.covariates.as_ref().map(Predictors::list_names) {
                Some(names) if own.covariates.is_empty() || names == own.covariates => own.covariates = names,
                Some(_) => return conflict(Setting::Covariates, "the start has other covariates"),
                None => {}
            }
        } else if let Some(response) = &own.response {
            own.predictors = match given_columns {
                Some(names) => names,
                None => {
                    let roles = ColumnRoles {
                        reserved: [&own.covariates[..], std::slice::from_ref(response)].concat(),
                        are_predictors: true,
                        ..ColumnRoles::default()
                    };
                    let dataset = table.select_groups(&settings.selection, &roles, None)?;
                    own.notes
                        .extend(dataset.notes.iter().filter(|note| note.kind == "columns-left-out").cloned());
                    dataset.list_columns().into_iter().filter(|name| name != response).collect()
                }
            };
            if own.predictors.is_empty() || own.predictors.contains(response) {
                let reason = format!("the predictors must be columns other than {}", quote_text(response));
                return Err(UsageError::requires(Setting::Response, Setting::Columns, reason).into());
            }
        }
        Ok(own)
    }

    /// The selection of the columns that have a density, which in a regression is the response alone.
    pub fn restrict_selection(&self, selection: Selection) -> Selection {
        let Some(response) = &self.response else { return selection };
        let kind = if selection.kind == Kind::Measurements { Kind::Auto } else { selection.kind };
        Selection { columns: self.start.is_none().then(|| vec![response.clone()]), kind, ..selection }
    }

    /// Adds the predictors to the response's group and the covariates after all groups, and leaves out the rows
    /// that lack one.
    pub fn attach(self, dataset: &mut Dataset, spec: &mut ModelSpec) -> Result<()> {
        if let Some(name) = dataset.list_columns().into_iter().find(|name| self.covariates.contains(name)) {
            let reason =
                format!("column {} is fitted, so it cannot be a covariate as well", quote_text(&name));
            return Err(UsageError::unsupported(Setting::Covariates, reason)
                .with_remedy(remedy!["choose other columns with ", Setting::Columns]));
        }
        let responses =
            self.response.as_ref().map_or(Vec::new(), |_| dataset.groups[0].number_columns().to_vec());
        if let Some(name) = self.response.as_ref().filter(|_| responses.is_empty()) {
            return Err(InputError::invalid_column(
                name,
                "is text, and a response needs numbers, or yes and no",
            )
            .into());
        }
        dataset.notes.extend(self.notes);
        let mut select = |names: &[String], known: Option<&Predictors>| {
            (!names.is_empty()).then(|| self.table.select_predictors(names, known, dataset)).transpose()
        };
        let predictors = select(&self.predictors, self.start.and_then(ModelSpec::get_predictors))?;
        let covariates = select(&self.covariates, self.start.and_then(|start| start.covariates.as_ref()))?;
        let sources = predictors.iter().chain(&covariates).flat_map(|(own, terms)| own.name_sources(terms));
        // The note below counts the rows with no response too.
        dataset.notes.retain(|note| responses.is_empty() || note.kind != "rows-left-out");
        dataset.omit_incomplete_rows(
            self.table,
            sources.chain(responses.iter().map(|own| (own.name.as_str(), own))),
        )?;
        if let Some((mut predictors, terms)) = predictors {
            dataset.measure_predictors(&mut predictors, &terms, Setting::Columns)?;
            dataset.groups[0] = Features::Numbers([terms, responses].concat());
            let layout = &mut spec.groups[0].layout;
            (layout.schema, layout.predictors) = (dataset.groups[0].schema(), Some(predictors));
        }
        if let Some((mut covariates, terms)) = covariates {
            dataset.measure_predictors(&mut covariates, &terms, Setting::Covariates)?;
            dataset.push_covariates(terms);
            spec.covariates = Some(covariates);
        }
        Ok(())
    }
}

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

    /// A note for each logit with a coefficient that grows without bound.
    pub(super) fn list_separation_notes(&self) -> Vec<Note> {
        let (product, parameters, mut notes) = (&self.product, self.get_parameters(), Vec::new());
        let mut add_note = |names: Vec<&str>, subject: String| {
            let message = format!(
                "Separation by {}: the log odds of {subject} have no finite estimate. Leave the column out, merge its rare levels, or try a smaller K.",
                format_list(names.iter().map(|name| quote_text(name)), 6)
            );
            notes.extend((!names.is_empty()).then(|| Note::new("separation", message)));
        };
        for index in (0..parameters.k()).filter(|&index| parameters.weights[index] > 1e-6) {
            if let Some(predictors) =
                product.spec.get_predictors().filter(|_| self.family == FamilyKind::Bernoulli)
            {
                let (terms, coefficients) =
                    (predictors.list_terms(), product.list_coefficients(&parameters, index));
                add_note(
                    list_separating_terms(&terms, &coefficients[1..]),
                    format!("the response in component {}", index + 1),
                );
            }
            if let Some(gating) = &product.gating {
                let names = list_separating_terms(
                    &gating.terms,
                    &gating.compute_contrast(&parameters, index, 0)[1..],
                );
                add_note(names, format!("component {} against component 1", index + 1));
            }
        }
        notes
    }
}
