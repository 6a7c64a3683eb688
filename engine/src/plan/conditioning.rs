//! The columns that a model is conditional on: a regression's predictors, and the covariates of the weights.

use super::column_plan::{Plan, Role};
use super::rating_codes::detect_reading;
use super::roles::choose_default_columns;
use super::selection::{GIVEN, apply_source_defaults, assign_row_roles, find_listed_columns};
use crate::data::{Dataset, Features, Kind, Predictors, Selection, Table};
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::mixture::ModelSpec;
use crate::note::Note;
use crate::settings::Settings;
use crate::text::quote_text;

/// The exact names of those columns, from the settings or from their start.
pub struct Conditioning<'a> {
    table: &'a Table,
    start: Option<&'a ModelSpec>,
    pub response: Option<String>,
    predictors: Vec<String>,
    degree: usize,
    pub covariates: Vec<String>,
    /// About the default choice of predictors.
    notes: Vec<Note>,
}

impl<'a> Conditioning<'a> {
    pub fn new(
        table: &'a Table,
        settings: &'a Settings,
        excluded: &[String],
        plan: &mut Plan,
    ) -> Result<Self> {
        let find_names = |names: &[String]| -> Result<Vec<String>> {
            let columns = if names.is_empty() { Vec::new() } else { table.named_columns(names)? };
            Ok(columns.into_iter().map(|column| column.name).collect())
        };
        let start = settings.start.as_ref().map(|start| &start.product.spec);
        let mut conditioning = Self {
            table,
            start,
            response: settings
                .response
                .as_deref()
                .map(|name| table.column(name))
                .transpose()?
                .map(|column| column.name),
            predictors: Vec::new(),
            degree: settings.degree.unwrap_or(1),
            covariates: find_names(&settings.covariates)?,
            notes: Vec::new(),
        };
        conditioning.covariates.iter().for_each(|name| plan.set_role(name, Role::Covariate, GIVEN));
        let given_columns = settings
            .selection
            .columns
            .as_deref()
            .filter(|_| conditioning.response.is_some() || start.is_some());
        let given_columns =
            given_columns.map(|names| find_listed_columns(table, names, excluded)).transpose()?;
        let given_columns: Option<Vec<String>> =
            given_columns.map(|columns| columns.into_iter().map(|column| column.name).collect());
        if let Some(start) = start {
            let conflict = |setting, reason| {
                Err(UsageError::conflict(setting, Setting::Start, reason)
                    .with_remedy(remedy!["leave out ", setting]))
            };
            let response = start.groups[0].layout.get_response().map(str::to_owned);
            if conditioning.response.is_some() && conditioning.response != response {
                return conflict(Setting::Response, "the start is no regression of that column");
            }
            conditioning.response = response;
            conditioning.predictors = start.get_predictors().map(Predictors::list_names).unwrap_or_default();
            if conditioning.response.is_some()
                && given_columns.is_some_and(|names| names != conditioning.predictors)
            {
                return conflict(Setting::Columns, "the start has other predictors");
            }
            match start.covariates.as_ref().map(Predictors::list_names) {
                Some(names) if conditioning.covariates.is_empty() || names == conditioning.covariates => {
                    conditioning.covariates = names
                }
                Some(_) => return conflict(Setting::Covariates, "the start has other covariates"),
                None => {}
            }
        } else if let Some(response) = &conditioning.response {
            conditioning.predictors = match given_columns {
                Some(names) => names,
                None => {
                    assign_row_roles(
                        table,
                        &apply_source_defaults(table, &settings.selection, excluded)?,
                        plan,
                    )?;
                    let (masked, _) = detect_reading(table, None, |_| true).apply(table);
                    let excluded = [excluded, std::slice::from_ref(response)].concat();
                    let purpose = (settings.selection.kind, Role::Predictor);
                    let bundled = apply_source_defaults(table, &settings.selection, &excluded)?.columns;
                    let columns = match bundled {
                        Some(names) => table.named_columns(&names)?,
                        None => choose_default_columns(
                            &masked,
                            purpose,
                            &excluded,
                            plan,
                            &mut conditioning.notes,
                        )?,
                    };
                    columns.into_iter().map(|column| column.name).collect()
                }
            };
            if conditioning.predictors.is_empty() || conditioning.predictors.contains(response) {
                let reason = format!("the predictors must be columns other than {}", quote_text(response));
                return Err(UsageError::requires(Setting::Response, Setting::Columns, reason).into());
            }
        }
        Ok(conditioning)
    }

    /// The selection of the columns that have a density, which in a regression is the response alone.
    pub fn restrict_selection(&self, selection: Selection) -> Selection {
        let Some(response) = &self.response else { return selection };
        let kind = if selection.kind == Kind::Measurements { Kind::Auto } else { selection.kind };
        Selection { columns: self.start.is_none().then(|| vec![response.clone()]), kind, ..selection }
    }

    /// Adds the predictors to the response's group and the covariates after all groups, and leaves out the rows
    /// that lack one.
    pub fn attach(self, dataset: &mut Dataset, spec: &mut ModelSpec, plan: &mut Plan) -> Result<()> {
        let roles = [
            (Role::Response, self.response.as_slice()),
            (Role::Predictor, &self.predictors),
            (Role::Covariate, &self.covariates),
        ];
        for (role, name) in
            roles.into_iter().flat_map(|(role, names)| names.iter().map(move |name| (role, name)))
        {
            if plan.get_column(name).is_none_or(|column| column.role != role) {
                plan.set_role(name, role, GIVEN);
            }
        }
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
        let mut select = |names: &[String], degree: usize, known: Option<&Predictors>| {
            let detect = || detect_reading(self.table, None, |name| names.iter().any(|other| other == name));
            (!names.is_empty())
                .then(|| self.table.select_predictors((names, degree), known, detect(), dataset))
                .transpose()
        };
        let predictors =
            select(&self.predictors, self.degree, self.start.and_then(ModelSpec::get_predictors))?;
        let covariates = select(&self.covariates, 1, self.start.and_then(|start| start.covariates.as_ref()))?;
        let sources =
            predictors.iter().chain(&covariates).flat_map(|(source, terms)| source.name_sources(terms));
        dataset.omit_incomplete_rows(
            self.table,
            sources.chain(responses.iter().map(|column| (column.name.as_str(), column))),
        )?;
        if let Some((mut predictors, terms)) = predictors {
            dataset.measure_predictors(&mut predictors, &terms, Setting::Columns)?;
            dataset.groups[0] = Features::Numbers([terms, responses].concat());
            let layout = &mut spec.groups[0].layout;
            (layout.schema, layout.predictors) = (dataset.groups[0].schema(), Some(predictors));
        }
        if let Some((mut covariates, terms)) = covariates {
            dataset.measure_predictors(&mut covariates, &terms, Setting::Covariates)?;
            dataset.push_context(terms);
            spec.covariates = Some(covariates);
        }
        Ok(())
    }
}
