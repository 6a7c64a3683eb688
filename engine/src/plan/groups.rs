//! From settings and a table to the groups of columns and the family of each.

use std::sync::Arc;

use super::artefacts::{
    add_point_masses, find_reason_to_ignore, remove_redundant_columns, substitute_limits,
};
use super::column_plan::{Plan, Role};
use super::conditioning::Conditioning;
use super::selection::{ColumnRequest, GIVEN, select_features};
use super::thresholds::FREQUENCY_SAMPLE_ROWS;
use super::units::{attach_unit, find_subject_column, list_clock_columns};
use super::weights::rescale_weights;
use crate::data::{
    ColumnLimits, Dataset, Features, Kind, NumberColumn, Observation, Selection, Table, UNKNOWN,
};
use crate::em::Algorithm;
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::family::{FamilyKind, GroupLayout};
use crate::mixture::{GroupSpec, Model, ModelSpec};
use crate::note::Note;
use crate::numeric::sample_evenly;
use crate::settings::Settings;
use crate::text::{format_count, format_list, quote_text};

/// The rows to fit, the model's groups in the same order as the dataset's, and the decisions behind both.
pub fn select_dataset(table: &Table, settings: &Settings) -> Result<(Dataset, ModelSpec, Plan)> {
    let mut plan = Plan::from_table(table);
    plan.artefacts_ignored_reason = find_reason_to_ignore(table, settings);
    let excluded =
        if settings.exclude.is_empty() { Vec::new() } else { table.named_columns(&settings.exclude)? };
    let mut excluded: Vec<String> = excluded.into_iter().map(|column| column.name).collect();
    excluded.iter().for_each(|name| plan.set_role(name, Role::Unused, "excluded"));
    for name in list_clock_columns(table, settings) {
        plan.set_role(&name, Role::Unused, "only rises, as a clock does");
        excluded.push(name);
    }
    if let Some(name) = find_subject_column(table, settings)? {
        plan.set_role(&name, Role::Subject, GIVEN);
        excluded.push(name);
    }
    let conditioning = Conditioning::new(table, settings, &excluded, &mut plan)?;
    let is_as_bundled = settings.selection.columns.is_none()
        && conditioning.response.is_none()
        && settings.selection.text.is_none()
        && settings.family_groups.is_empty();
    let bundled =
        table.sample.and_then(|sample| sample.family).filter(|_| is_as_bundled && !settings.auto_family);
    let family = settings.family.or(bundled.map(str::parse).transpose()?);
    let selection = Selection {
        kind: family.map_or(Kind::Auto, FamilyKind::get_column_kind),
        ..settings.selection.clone()
    };
    let selection = conditioning.restrict_selection(selection);
    let find_name = |name: &Option<String>| {
        name.as_deref().map(|name| table.column(name).map(|column| column.name)).transpose()
    };
    let bundled_upper =
        table.sample.and_then(|sample| sample.upper).filter(|_| is_as_bundled).map(str::to_owned);
    let (event, event_value) = settings.event.as_deref().map(|event| table.split_event(event)).unzip();
    let (event, upper) =
        (find_name(&event.map(str::to_owned))?, find_name(&settings.upper)?.or(bundled_upper));
    if let Some((name, value)) = event.as_ref().zip(event_value.flatten()) {
        table.check_event_code(&table.column(name)?, value)?;
    }
    event.iter().chain(&upper).for_each(|name| plan.set_role(name, Role::Bounds, GIVEN));
    let start_upper = settings
        .start
        .as_ref()
        .and_then(|start| start.product.spec.groups[0].layout.observation.upper.as_ref());
    let table = &table.open_infinite_bounds(upper.as_ref().or(start_upper));
    let event =
        event.map(|name| event_value.flatten().map_or(name.clone(), |value| format!("{name}={value}")));
    let companions = [event, upper];
    let mut builder = GroupBuilder { table, settings, family, named_groups: Vec::new(), companions };
    let request = ColumnRequest { excluded: &excluded, start: settings.start.as_ref(), ..Default::default() };
    let (mut dataset, mut spec) = match &settings.start {
        Some(start) => builder.select_for_start(&selection, &request, start, &mut plan)?,
        None => builder.select_groups(&selection, request, &mut plan)?,
    };
    builder.record_families(&spec, &mut plan);
    let groups = std::mem::take(&mut dataset.groups).into_iter().zip(&mut spec.groups);
    for (features, group) in groups {
        let features = table.observe_group(features, &group.layout.observation, &mut dataset.notes)?;
        group.layout.has_intervals = features.number_columns().iter().any(|column| column.bounds.is_some());
        dataset.groups.push(features);
    }
    spec.add_indicators(&mut dataset.groups);
    // A regression counts the rows with no response among those that lack a predictor.
    // An empty row of a sequence is not left out.
    let is_markov = settings.markov || spec.unit.is_markov;
    dataset.notes.extend(
        table.unobserved_rows(&dataset.groups)?.filter(|_| conditioning.response.is_none() && !is_markov),
    );
    conditioning.attach(&mut dataset, &mut spec, &mut plan)?;
    attach_unit(table, settings, &mut dataset, &mut spec)?;
    rescale_weights(&mut dataset, settings.weight_type)?;
    for (setting, is_given, family) in [
        (Setting::Df, settings.df.is_some(), FamilyKind::StudentT),
        (Setting::Period, settings.period.is_some(), FamilyKind::VonMises),
    ] {
        if is_given && spec.groups.iter().all(|group| group.family != family) {
            return Err(UsageError::requires(
                setting,
                Setting::Family,
                format!("only the {family} family has it"),
            )
            .with_remedy(remedy!["leave it out, or try ", (Setting::Family, family)]));
        }
    }
    if settings.period.is_none() && settings.start.is_none() {
        check_degrees(&dataset, &spec)?;
    }
    Ok((dataset, spec, plan))
}

/// Refuses to take angles as degrees if they all lie within one turn of radians or of hours.
fn check_degrees(dataset: &Dataset, spec: &ModelSpec) -> Result<()> {
    let groups =
        spec.groups.iter().zip(&dataset.groups).filter(|(group, _)| group.family == FamilyKind::VonMises);
    let mut columns = groups.flat_map(|(_, features)| features.number_columns());
    let ambiguous =
        columns.find(|column| column.values.iter().all(|value| value.is_nan() || value.abs() <= 24.0));
    ambiguous.map_or(Ok(()), |column| {
        Err(InputError::invalid_column(&column.name, "has no angle over 24, so its unit is ambiguous")
            .with_remedy(remedy![
                "pass ",
                (Setting::Period, "6.2831853"),
                " for radians, ",
                (Setting::Period, 24),
                " for hours or ",
                (Setting::Period, 360),
                " for degrees"
            ]))
    })
}

struct GroupBuilder<'a> {
    table: &'a Table,
    settings: &'a Settings,
    /// Of the columns that no group names.
    family: Option<FamilyKind>,
    /// The settings' groups, with the exact names of their columns.
    named_groups: Vec<(FamilyKind, Vec<String>)>,
    /// The exact names of the columns of events, with any `=VALUE`, and of upper bounds.
    companions: [Option<String>; 2],
}

impl GroupBuilder<'_> {
    fn select_groups(
        &mut self,
        selection: &Selection,
        mut request: ColumnRequest,
        plan: &mut Plan,
    ) -> Result<(Dataset, ModelSpec)> {
        request.has_binary_categories =
            self.family.is_none() && self.settings.response.is_none() && !self.needs_gaussian();
        for group in &self.settings.family_groups {
            let names: Vec<String> =
                self.table.named_columns(&group.columns)?.into_iter().map(|column| column.name).collect();
            if let Some(name) =
                names.iter().find(|name| request.numbers.contains(name) || request.categories.contains(name))
            {
                return Err(UsageError::unsupported(
                    Setting::Family,
                    format!("column {} has two families", quote_text(name)),
                )
                .into());
            }
            let is_categorical = group.family.get_column_kind() == Kind::Categories;
            if is_categorical { &mut request.categories } else { &mut request.numbers }
                .extend(names.iter().cloned());
            self.named_groups.push((group.family, names));
        }
        let mut dataset = select_features(self.table, selection, &request, plan)?;
        let mut groups: Vec<(GroupSpec, Features)> = Vec::new();
        let models_artefacts = plan.artefacts_ignored_reason.is_none();
        for mut features in std::mem::take(&mut dataset.groups) {
            let family = match &mut features {
                Features::Numbers(columns) => {
                    if models_artefacts {
                        self.simplify_columns(columns, selection, &mut dataset, plan)?;
                    }
                    groups.extend(self.group_numbers(columns, &mut dataset.notes)?);
                    continue;
                }
                Features::Categories(_) => FamilyKind::Categorical,
                Features::Documents(_) => self.family.unwrap_or(FamilyKind::Multinomial),
            };
            groups.push((self.create_spec(family, &features, Observation::default()), features));
        }
        self.check_observations_used(&groups)?;
        for (spec, features) in groups.iter_mut().filter(|(spec, _)| spec.family == FamilyKind::Multinomial) {
            spec.layout.trials = Some(compute_mean_total(features, &dataset));
        }
        // Groups with an axis come first, so that a plot's columns are the first entries of a mean.
        groups.sort_by_key(|(spec, _)| {
            matches!(spec.family.get_column_kind(), Kind::Binary | Kind::Categories)
                || spec.layout.trials.is_some()
        });
        let (specs, groups) = groups.into_iter().unzip();
        let (mut dataset, mut spec) = (
            Dataset { groups, ..dataset },
            ModelSpec { groups: specs, covariates: None, unit: Default::default() },
        );
        if models_artefacts {
            add_point_masses(&mut dataset, &mut spec, self.settings, plan);
        }
        Ok((dataset, spec))
    }

    /// Substitutes the limits of a few censored cells, and removes redundant columns that no setting names.
    fn simplify_columns(
        &self,
        columns: &mut Vec<NumberColumn>,
        selection: &Selection,
        dataset: &mut Dataset,
        plan: &mut Plan,
    ) -> Result<()> {
        let mut correlated = Vec::new();
        for (index, column) in columns.iter_mut().enumerate() {
            let has_covariance = matches!(
                self.choose_family(column).1,
                FamilyKind::Gaussian | FamilyKind::Lognormal | FamilyKind::StudentT
            );
            if has_covariance && self.get_observation(&column.name, index == 0)? == Observation::default() {
                correlated.push(column);
            }
        }
        if correlated.len() > 1 {
            correlated
                .into_iter()
                .try_for_each(|column| substitute_limits(self.table, column, dataset, plan))?;
        }
        let mut limits = self.settings.censor.iter().chain(&self.settings.truncate);
        // The columns of a multinomial are meant to add up to a total.
        if selection.columns.is_none()
            && self.named_groups.is_empty()
            && limits.all(|limits| limits.column.is_none())
            && self.family != Some(FamilyKind::Multinomial)
        {
            remove_redundant_columns(columns, &mut dataset.notes, plan);
        }
        Ok(())
    }

    fn record_families(&self, spec: &ModelSpec, plan: &mut Plan) {
        for GroupSpec { family, layout } in spec.list_column_groups() {
            for name in layout.get_source_schema().columns() {
                let is_given = self.settings.start.is_some()
                    || self.family == Some(*family)
                    || self.named_groups.iter().any(|(_, names)| names.contains(name));
                let reason = match family {
                    _ if is_given => GIVEN,
                    FamilyKind::Bernoulli => "0 or 1",
                    FamilyKind::Categorical => "levels",
                    FamilyKind::Multinomial => "words",
                    _ => "default",
                };
                plan.set_family(name, *family, reason);
            }
        }
    }

    /// A group for each family, and one for each incomplete column, which must be independent of the rest.
    fn group_numbers(
        &self,
        columns: &[NumberColumn],
        notes: &mut Vec<Note>,
    ) -> Result<Vec<(GroupSpec, Features)>> {
        let (mut complete, mut incomplete): (Vec<(_, Vec<NumberColumn>)>, Vec<_>) = (Vec::new(), Vec::new());
        for (index, column) in columns.iter().enumerate() {
            let (named_group, family) = self.choose_family(column);
            let observation = self.get_observation(&column.name, index == 0)?;
            if column.bounds.is_some() || observation != Observation::default() {
                let features = Features::Numbers(vec![column.clone()]);
                incomplete.push((self.create_spec(family, &features, observation), features));
            } else if let Some((_, members)) =
                complete.iter_mut().find(|(key, _)| *key == (named_group, family))
            {
                members.push(column.clone());
            } else {
                complete.push(((named_group, family), vec![column.clone()]));
            }
        }
        if !incomplete.is_empty() && columns.len() > 1 {
            let names = format_list(incomplete.iter().map(|(spec, _)| &spec.layout.schema.columns()[0]), 6);
            let message = format!(
                "Censored or truncated, and so independent of the other columns within a component: {names}."
            );
            notes.push(Note::new("independent-columns", message));
        }
        let complete = complete.into_iter().map(|((_, family), members)| {
            let features = Features::Numbers(members);
            (self.create_spec(family, &features, Observation::default()), features)
        });
        Ok(incomplete.into_iter().chain(complete).collect())
    }

    /// Whether a setting asks for what only Gaussians have.
    fn needs_gaussian(&self) -> bool {
        let Settings { covariance, noise, algorithm, means, .. } = self.settings;
        covariance.is_some()
            || *noise
            || means.is_some()
            || algorithm.is_some_and(Algorithm::needs_gaussian)
            || self.table.picture.is_some()
    }

    /// The index of the settings' group that names a column, and the column's family.
    fn choose_family(&self, column: &NumberColumn) -> (Option<usize>, FamilyKind) {
        let named_group = self.named_groups.iter().position(|(_, names)| names.contains(&column.name));
        let infer_family = || {
            let is_binary = column.bounds.is_none()
                && column.values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
            if is_binary && !self.needs_gaussian() { FamilyKind::Bernoulli } else { FamilyKind::Gaussian }
        };
        (
            named_group,
            named_group.map(|index| self.named_groups[index].0).or(self.family).unwrap_or_else(infer_family),
        )
    }

    fn create_spec(&self, family: FamilyKind, features: &Features, observation: Observation) -> GroupSpec {
        let layout = GroupLayout {
            df: self.settings.df.filter(|_| family == FamilyKind::StudentT),
            period: (family == FamilyKind::VonMises).then(|| self.settings.period.unwrap_or(360.0)),
            observation,
            ..GroupLayout::new(features.schema())
        };
        GroupSpec { family, layout }
    }

    fn get_observation(&self, name: &str, is_first: bool) -> Result<Observation> {
        let find_limits = |list: &[ColumnLimits]| {
            let mut found = None;
            for entry in list {
                let column = entry.column.as_deref().map(|column| self.table.column(column)).transpose()?;
                found = column.is_none_or(|column| column.name == name).then_some(entry.limits).or(found);
            }
            Result::Ok(found)
        };
        let [event, upper] = self.companions.clone().map(|companion| companion.filter(|_| is_first));
        Ok(Observation {
            censoring: find_limits(&self.settings.censor)?,
            event,
            upper,
            truncation: find_limits(&self.settings.truncate)?
                .or(self.table.sample.and_then(|sample| sample.truncate)),
        })
    }

    /// Refuses a setting for incomplete observations that no fitted column of numbers takes.
    fn check_observations_used(&self, groups: &[(GroupSpec, Features)]) -> Result<()> {
        let numbers: Vec<&str> = groups
            .iter()
            .flat_map(|(_, features)| features.number_columns())
            .map(|column| column.name.as_str())
            .collect();
        let limits = [(Setting::Censor, &self.settings.censor), (Setting::Truncate, &self.settings.truncate)];
        let companions = [Setting::Event, Setting::Upper]
            .into_iter()
            .zip(&self.companions)
            .filter(|(_, name)| name.is_some());
        let uses = limits
            .into_iter()
            .flat_map(|(setting, list)| list.iter().map(move |entry| (setting, entry.column.as_deref())));
        for (setting, column) in uses.chain(companions.map(|(setting, _)| (setting, None))) {
            let name = column.map(|column| self.table.column(column)).transpose()?.map(|column| column.name);
            if numbers.is_empty() || name.is_some_and(|name| !numbers.contains(&name.as_str())) {
                return Err(UsageError::unsupported(
                    setting,
                    "it applies only to a fitted column of numbers",
                )
                .into());
            }
        }
        Ok(())
    }

    /// The rows as a start describes them, with the classes in its components' order.
    fn select_for_start(
        &self,
        selection: &Selection,
        request: &ColumnRequest,
        start: &Model,
        plan: &mut Plan,
    ) -> Result<(Dataset, ModelSpec)> {
        let Self { table, settings, .. } = *self;
        let conflict = |setting: Setting, feature: String| {
            Err(UsageError::conflict(setting, Setting::Start, format!("the start has {feature}"))
                .with_remedy(remedy!["leave out ", setting]))
        };
        if settings.family.is_some_and(|family| family != start.family) {
            return conflict(Setting::Family, format!("the {} family", start.family));
        }
        if settings.k.as_ref().is_some_and(|k| *k != start.mixture.k().into()) {
            return conflict(Setting::K, format_count(start.mixture.k(), "component"));
        }
        let mut dataset = select_features(table, selection, request, plan)?;
        if let Some(names) = &selection.columns {
            let columns = table.named_columns(names)?;
            if columns.len() != start.columns().len()
                || !columns.iter().all(|column| start.columns().contains(&column.name))
            {
                return conflict(Setting::Columns, "other columns".to_owned());
            }
        }
        let mut spec = start.product.spec.clone();
        for (index, group) in spec.groups.iter_mut().enumerate() {
            let (columns, layout) = (group.layout.schema.columns().to_vec(), &mut group.layout);
            layout.df = settings.df.filter(|_| group.family == FamilyKind::StudentT).or(layout.df);
            let observations = columns
                .iter()
                .map(|name| self.get_observation(name, index == 0))
                .collect::<Result<Vec<_>>>()?;
            match observations.into_iter().find(|observation| *observation != Observation::default()) {
                Some(observation) if columns.len() == 1 => layout.observation = observation,
                Some(_) => {
                    return Err(UsageError::unsupported(
                        Setting::Start,
                        "a censored or truncated column needs a group of its own in it",
                    )
                    .into());
                }
                None => {}
            }
        }
        if let Some(labels) = dataset.labels.as_mut().filter(|_| !start.labels.is_empty()) {
            let mut levels = start.labels.clone();
            levels.extend(labels.levels.iter().filter(|level| !start.labels.contains(level)).cloned());
            let new_codes: Vec<u32> = labels
                .levels
                .iter()
                .map(|level| levels.iter().take_while(|other| *other != level).count() as u32)
                .collect();
            labels.codes = Arc::new(
                labels
                    .codes
                    .iter()
                    .map(|&code| new_codes.get(code as usize).copied().unwrap_or(UNKNOWN))
                    .collect(),
            );
            labels.levels = levels;
        }
        Ok((dataset, spec))
    }
}

/// The mean total of a row's counts, from a few thousand rows.
fn compute_mean_total(features: &Features, dataset: &Dataset) -> u64 {
    let rows = sample_evenly(features.rows(), FREQUENCY_SAMPLE_ROWS);
    let total: f64 = rows.clone().map(|row| dataset.get_weight(row) * features.sum_counts(row)).sum();
    ((total / rows.map(|row| dataset.get_weight(row)).sum::<f64>()).round() as u64).max(1)
}
