//! From settings and a table to the groups of columns and the family of each.

use std::sync::Arc;

use super::artefacts::{add_point_masses, models_artefacts, remove_redundant_columns};
use super::conditioning::Conditioning;
use super::settings::{Settings, WeightType};
use crate::data::{
    ColumnLimits, ColumnRoles, Dataset, Features, Kind, NumberColumn, Observation, Selection, Table, UNKNOWN,
};
use crate::em::Algorithm;
use crate::error::{InputError, Result, Setting, UsageError, remedy};
use crate::family::{FamilyKind, GroupLayout};
use crate::mixture::{GroupSpec, Model, ModelSpec};
use crate::note::Note;
use crate::numeric::sample_evenly;
use crate::text::{format_count, format_list, quote_text};

/// A table of counts has some rare rows, and one of survey weights has none.
const MIN_SURVEY_WEIGHT: f64 = 10.0;

/// The rows to fit, and the model's groups in the same order as the dataset's.
pub fn select_dataset(table: &Table, settings: &Settings) -> Result<(Dataset, ModelSpec)> {
    let conditioning = Conditioning::new(table, settings)?;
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
    let companions = [find_name(&settings.event)?, find_name(&settings.upper)?.or(bundled_upper)];
    let mut builder = GroupBuilder {
        table,
        settings,
        family,
        named_groups: Vec::new(),
        companions,
        covariates: &conditioning.covariates,
    };
    let (mut dataset, mut spec) = match &settings.start {
        Some(start) => builder.select_for_start(&selection, start)?,
        None => builder.select_groups(&selection)?,
    };
    let groups = std::mem::take(&mut dataset.groups).into_iter().zip(&mut spec.groups);
    for (features, group) in groups {
        let features = table.observe_group(features, &group.layout.observation, &mut dataset.notes)?;
        group.layout.has_intervals = features.number_columns().iter().any(|column| column.bounds.is_some());
        dataset.groups.push(features);
    }
    spec.add_indicators(&mut dataset.groups);
    dataset.notes.extend(table.unobserved_rows(&dataset.groups)?);
    conditioning.attach(&mut dataset, &mut spec)?;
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
            .into());
        }
    }
    Ok((dataset, spec))
}

struct GroupBuilder<'a> {
    table: &'a Table,
    settings: &'a Settings,
    /// Of the columns that no group names.
    family: Option<FamilyKind>,
    /// The settings' groups, with the exact names of their columns.
    named_groups: Vec<(FamilyKind, Vec<String>)>,
    /// The exact names of the columns of events and of upper bounds.
    companions: [Option<String>; 2],
    covariates: &'a [String],
}

impl GroupBuilder<'_> {
    fn select_groups(&mut self, selection: &Selection) -> Result<(Dataset, ModelSpec)> {
        let mut roles = ColumnRoles {
            reserved: self.companions.iter().flatten().chain(self.covariates).cloned().collect(),
            has_binary_categories: self.family.is_none()
                && self.settings.response.is_none()
                && !self.needs_gaussian(),
            ..ColumnRoles::default()
        };
        for group in &self.settings.family_groups {
            let names: Vec<String> =
                self.table.named_columns(&group.columns)?.into_iter().map(|column| column.name).collect();
            if let Some(name) =
                names.iter().find(|name| roles.numbers.contains(name) || roles.categories.contains(name))
            {
                return Err(UsageError::unsupported(
                    Setting::Family,
                    format!("column {} has two families", quote_text(name)),
                )
                .into());
            }
            let is_categorical = group.family.get_column_kind() == Kind::Categories;
            if is_categorical { &mut roles.categories } else { &mut roles.numbers }
                .extend(names.iter().cloned());
            self.named_groups.push((group.family, names));
        }
        let mut dataset = self.table.select_groups(selection, &roles, None)?;
        let mut groups: Vec<(GroupSpec, Features)> = Vec::new();
        let has_artefacts = models_artefacts(self.table, self.settings);
        for mut features in std::mem::take(&mut dataset.groups) {
            let family = match &mut features {
                Features::Numbers(columns) => {
                    let names_limits = self
                        .settings
                        .censor
                        .iter()
                        .chain(&self.settings.truncate)
                        .any(|own| own.column.is_some());
                    if has_artefacts
                        && selection.columns.is_none()
                        && self.named_groups.is_empty()
                        && !names_limits
                    {
                        remove_redundant_columns(columns, &mut dataset.notes);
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
        let (mut dataset, mut spec) =
            (Dataset { groups, ..dataset }, ModelSpec { groups: specs, covariates: None });
        if has_artefacts {
            add_point_masses(&mut dataset, &mut spec, self.settings);
        }
        Ok((dataset, spec))
    }

    /// A group for each family, and one for each incomplete column, which must be independent of the rest.
    fn group_numbers(
        &self,
        columns: &[NumberColumn],
        notes: &mut Vec<Note>,
    ) -> Result<Vec<(GroupSpec, Features)>> {
        let (mut complete, mut incomplete): (Vec<(_, Vec<NumberColumn>)>, Vec<_>) = (Vec::new(), Vec::new());
        for (index, column) in columns.iter().enumerate() {
            let named_group = self.named_groups.iter().position(|(_, names)| names.contains(&column.name));
            let family = named_group
                .map(|group| self.named_groups[group].0)
                .or(self.family)
                .unwrap_or_else(|| self.infer_family(column));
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

    fn infer_family(&self, column: &NumberColumn) -> FamilyKind {
        let is_binary = column.bounds.is_none()
            && column.values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan());
        if is_binary && !self.needs_gaussian() { FamilyKind::Bernoulli } else { FamilyKind::Gaussian }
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
            for own in list {
                if own
                    .column
                    .as_deref()
                    .map(|column| self.table.column(column))
                    .transpose()?
                    .is_none_or(|column| column.name == name)
                {
                    found = Some(own.limits);
                }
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
            .flat_map(|(setting, list)| list.iter().map(move |own| (setting, own.column.as_deref())));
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
    fn select_for_start(&self, selection: &Selection, start: &Model) -> Result<(Dataset, ModelSpec)> {
        let (table, settings, roles) = (self.table, self.settings, &ColumnRoles::default());
        let conflict = |setting: Setting, own: String| {
            Err(UsageError::conflict(setting, Setting::Start, format!("the start has {own}"))
                .with_remedy(remedy!["leave out ", setting]))
        };
        if settings.family.is_some_and(|family| family != start.family) {
            return conflict(Setting::Family, format!("the {} family", start.family));
        }
        if settings.k.as_ref().is_some_and(|k| *k != start.mixture.k().into()) {
            return conflict(Setting::K, format_count(start.mixture.k(), "component"));
        }
        let mut dataset = table.select_groups(selection, roles, Some(&start.product.spec.list_schemas()))?;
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
            match observations.into_iter().find(|own| *own != Observation::default()) {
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
    let rows = sample_evenly(features.rows(), 2048);
    let total: f64 = rows.clone().map(|row| dataset.get_weight(row) * features.sum_counts(row)).sum();
    ((total / rows.map(|row| dataset.get_weight(row)).sum::<f64>()).round() as u64).max(1)
}

/// Makes sampling weights add up to the number of rows used, so that their scale changes nothing.
fn rescale_weights(dataset: &mut Dataset, weight_type: Option<WeightType>) -> Result<()> {
    let Some(weights) = dataset.weights.clone() else {
        return weight_type.map_or(Ok(()), |_| {
            Err(UsageError::requires(Setting::WeightType, Setting::Weights, "there are no weights").into())
        });
    };
    let used = (0..weights.len()).filter(|&row| weights[row] > 0.0 && dataset.observes(row));
    let (row_count, total) = used.fold((0.0, 0.0), |(count, total), row| (count + 1.0, total + weights[row]));
    if WeightType::resolve(weight_type, &weights) == WeightType::Frequency {
        // Shares or densities would make BIC think that there were hardly any rows.
        if total > 0.0 && total < f64::max(1.0, row_count / 10.0) {
            let reason = format!("the weights add up to {total:.3}, but each must be a count of rows");
            return Err(InputError::unusable_data(reason)
                .with_remedy(remedy!["try ", (Setting::WeightType, WeightType::Sampling)]));
        }
        if weight_type.is_none()
            && weights.iter().all(|&weight| weight == 0.0 || weight >= MIN_SURVEY_WEIGHT)
            && row_count >= 100.0
        {
            let message = "The weights are whole numbers, so each counts that many equal rows. For survey weights, pass --weight-type sampling.";
            dataset.notes.push(Note::new("frequency-weights", message));
        }
        return Ok(());
    }
    dataset.weights = Some(Arc::new(weights.iter().map(|weight| weight * row_count / total).collect()));
    if weight_type.is_none() {
        let message = "The weights are not whole numbers, so they are sampling weights, rescaled to a mean of 1. For counts, pass --weight-type frequency.";
        dataset.notes.push(Note::new("sampling-weights", message));
    }
    Ok(())
}
