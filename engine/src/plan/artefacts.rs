//! Whether a fit accounts for the artefacts of its columns, and how each changes the dataset and the model.

use std::sync::Arc;

use super::column_plan::{ArtefactKind, Plan, Role};
use super::point_masses::{PointMassTreatment, classify_point_masses};
use super::redundancy::find_redundant_columns;
use super::thresholds::MAX_SUBSTITUTED_FRACTION;
use crate::data::{Dataset, Kind, NumberColumn, Observation, Schema, Table, list_indicator_levels};
use crate::em::Algorithm;
use crate::error::Result;
use crate::family::{FamilyKind, GroupLayout};
use crate::mixture::{GroupSpec, ModelSpec};
use crate::note::Note;
use crate::settings::{Artefacts, Covariance, K, Settings, WeightType};
use crate::text::{format_count, format_list, format_percent, quote_text};

pub fn find_reason_to_ignore(table: &Table, settings: &Settings) -> Option<&'static str> {
    let is_named_in_full = settings.k.as_ref().is_some_and(|K(ks)| ks.start() == ks.end())
        && (settings.family.is_some() || !settings.family_groups.is_empty() || settings.covariance.is_some());
    match settings.artefacts {
        _ if settings.start.is_some() => Some("the start gives the model"),
        _ if settings.response.is_some() => Some("a regression takes every value as it is"),
        Some(Artefacts::Model) => None,
        Some(Artefacts::Ignore) => Some("the settings say so"),
        None if settings.means.is_some() => Some("the start gives the model"),
        None if table.picture.is_some() || table.sample.is_some() => {
            Some("this is an image or a bundled set")
        }
        None => is_named_in_full.then_some("the model is named in full"),
    }
}

/// Leaves out each column that is a function of the others.
pub fn remove_redundant_columns(columns: &mut Vec<NumberColumn>, notes: &mut Vec<Note>, plan: &mut Plan) {
    let exact: Vec<&NumberColumn> = columns.iter().filter(|column| column.bounds.is_none()).collect();
    let mut descriptions = Vec::new();
    for redundancy in find_redundant_columns(&exact) {
        let name = &exact[redundancy.index].name;
        let sources =
            format_list(redundancy.sources.iter().map(|&source| quote_text(&exact[source].name)), 4);
        descriptions.push(format!("{} (of {sources})", quote_text(name)));
        plan.set_role(name, Role::Unused, "redundant");
        plan.add_artefact(name, ArtefactKind::Redundant, format!("A function of {sources} in every row."));
    }
    if !descriptions.is_empty() {
        columns.retain(|column| {
            plan.get_column(&column.name).is_some_and(|planned| planned.role == Role::Fitted)
        });

        let message = format!(
            "Left out as functions of other columns: {}. -c keeps them.",
            format_list(descriptions, 4)
        );
        notes.push(Note::new("redundant-columns", message));
    }
}

/// Reads the censored cells of `column` as their limits if they are few, since exact censoring would make the column
/// independent of the others.
pub fn substitute_limits(
    table: &Table,
    column: &mut NumberColumn,
    dataset: &mut Dataset,
    plan: &mut Plan,
) -> Result<()> {
    if column.bounds.is_none() {
        return Ok(());
    }
    let source = table.column(&column.name)?;
    let cells: Vec<_> =
        source.censored_cells().iter().filter(|cell| column.get_interval(cell.row).is_some()).collect();
    let value_count = column.values.iter().filter(|value| !value.is_nan()).count();
    if cells.is_empty() || cells.len() as f64 > MAX_SUBSTITUTED_FRACTION * value_count as f64 {
        return Ok(());
    }
    let values = Arc::make_mut(&mut column.values);
    cells.iter().for_each(|cell| values[cell.row] = cell.limit);
    column.bounds = None;
    let finding = format!(
        "{}, such as {} on {}. Each is read as its limit, so that the column keeps its correlations.",
        format_count(cells.len(), "censored cell"),
        quote_text(&source.cell(cells[0].row)),
        table.place(cells[0].row)
    );
    let message = format!(
        "Column {} has {finding} For exact censoring, pass --artefacts ignore.",
        quote_text(&column.name)
    );
    dataset.notes.push(Note::new("substituted-limits", message));
    dataset.reading.substituted.insert(column.name.clone());
    plan.add_artefact(&column.name, ArtefactKind::CensoredCells, finding);
    Ok(())
}

/// Adds to `spec` what the repeated values of its completely observed measurements and counts call for.
pub fn add_point_masses(dataset: &mut Dataset, spec: &mut ModelSpec, settings: &Settings, plan: &mut Plan) {
    // These have no form with point masses.
    if settings.noise || settings.algorithm.is_some_and(Algorithm::needs_gaussian) {
        return;
    }
    let groups = spec.groups.iter().zip(&dataset.groups).filter(|(group, _)| {
        matches!(group.family.get_column_kind(), Kind::Measurements | Kind::Counts)
            && group.family != FamilyKind::Multinomial
            && group.layout.observation == Observation::default()
    });
    let columns: Vec<(&NumberColumn, FamilyKind)> = groups
        .flat_map(|(group, features)| features.number_columns().iter().map(|column| (column, group.family)))
        .filter(|(column, _)| column.bounds.is_none())
        .collect();
    let frequencies = (dataset.weights.as_deref().map(Vec::as_slice))
        .filter(|weights| WeightType::resolve(settings.weight_type, weights) == WeightType::Frequency);
    let message = match classify_point_masses(&columns, frequencies) {
        PointMassTreatment::None => return,
        PointMassTreatment::Censoring(limits) => {
            let name = &columns[0].0.name;
            let group = spec.groups.iter_mut().find(|group| group.layout.schema.columns().contains(name));
            let Some(group) = group.filter(|group| supports_censoring(group, settings)) else { return };
            group.layout.observation.censoring = Some(limits);
            let ends =
                format_list(limits.low.into_iter().chain(limits.high).map(|limit| limit.to_string()), 2);
            let finding =
                format!("at {ends}, at the end of its range, so those rows are taken as censored there.");
            plan.add_artefact(name, ArtefactKind::Limit, format!("It piles up {finding}"));
            format!("{} piles up {finding}", quote_text(name))
        }
        PointMassTreatment::Indicators(masses) => {
            let (mut names, mut levels, mut entries) = (Vec::new(), Vec::new(), Vec::new());
            for ((column, _), masses) in columns.iter().zip(masses).filter(|(_, masses)| !masses.is_empty()) {
                let column_levels = list_indicator_levels(&masses);
                for (mass, level) in masses.iter().zip(&column_levels) {
                    let rows = || (0..column.values.len()).filter(|&row| column.values[row] == *mass);
                    let observed = (0..column.values.len()).filter(|&row| !column.values[row].is_nan());
                    let fraction = rows().map(|row| dataset.get_weight(row)).sum::<f64>()
                        / observed.map(|row| dataset.get_weight(row)).sum::<f64>();
                    let rows = format_count(rows().count(), "row");
                    let reason = format!("{level} in {rows}, which has a probability in each component.");
                    plan.add_artefact(&column.name, ArtefactKind::PointMass, reason);
                    entries.push(format!("{} of {} is {level}", format_percent(fraction), column.name));
                }
                names.push(column.name.clone());
                levels.push(column_levels);
            }
            let layout = GroupLayout::new(Schema::Categories { columns: names, levels });
            spec.groups.push(GroupSpec {
                family: FamilyKind::Categorical,
                layout: GroupLayout { has_point_masses: true, ..layout },
            });
            format!("{}; the model's means are of the rest.", format_list(entries, 6))
        }
    };
    let message = format!("{message} --artefacts ignore fits the values as they are.");
    dataset.notes.push(Note::new("point-masses", message));
}

/// Whether the censored form of a group's family exists, and has what the settings ask of it.
fn supports_censoring(group: &GroupSpec, settings: &Settings) -> bool {
    let family = group.family.create_family(&GroupLayout { has_intervals: true, ..group.layout.clone() });
    family.map(|family| family.get_properties()).is_ok_and(|properties| {
        (properties.has_prior || settings.prior.is_none_or(|strength| strength == 0.0))
            && (properties.has_covariance_type || !matches!(settings.covariance, Some(Covariance::Shape(_))))
    })
}
