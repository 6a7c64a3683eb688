//! Whether a fit accounts for the artefacts of its columns, and what it tells the user about them.

use super::settings::{Artefacts, Settings, WeightType};
use crate::data::{
    Dataset, Features, NumberColumn, PointMassTreatment, Schema, Table, classify_point_masses,
    find_redundant_columns,
};
use crate::em::Algorithm;
use crate::family::{FamilyKind, GroupLayout};
use crate::mixture::{GroupSpec, ModelSpec};
use crate::note::Note;
use crate::text::{format_list, quote_text};

const POINT_MASSES_NOTE: &str = "point-masses";
const REDUNDANT_COLUMNS_NOTE: &str = "redundant-columns";

/// By default, a setting that prescribes the model gets exactly that model.
pub fn models_artefacts(table: &Table, settings: &Settings) -> bool {
    let is_prescribed = settings.family.is_some()
        || !settings.family_groups.is_empty()
        || settings.covariance.is_some()
        || settings.means.is_some()
        || settings.noise
        || !settings.fixed.is_empty()
        || settings.algorithm.is_some_and(Algorithm::needs_gaussian)
        || table.picture.is_some()
        || table.sample.is_some();
    let is_conditional = settings.response.is_some() || !settings.covariates.is_empty();
    !is_conditional && settings.artefacts.map_or(!is_prescribed, |artefacts| artefacts == Artefacts::Model)
}

/// Whether the rows or the model would differ if artefacts were ignored.
pub fn has_artefacts(dataset: &Dataset) -> bool {
    dataset.notes.iter().any(|note| [POINT_MASSES_NOTE, REDUNDANT_COLUMNS_NOTE].contains(&note.kind.as_str()))
}

/// Leaves out each column that is a function of the others.
pub fn remove_redundant_columns(columns: &mut Vec<NumberColumn>, notes: &mut Vec<Note>) {
    let exact: Vec<&NumberColumn> = columns.iter().filter(|column| column.bounds.is_none()).collect();
    let (names, descriptions): (Vec<String>, Vec<String>) = (find_redundant_columns(&exact).into_iter())
        .map(|(index, sources)| {
            let sources = format_list(sources.into_iter().map(|source| quote_text(&exact[source].name)), 4);
            (
                exact[index].name.clone(),
                format!("{} is a function of {sources}", quote_text(&exact[index].name)),
            )
        })
        .unzip();
    if !names.is_empty() {
        columns.retain(|column| !names.contains(&column.name));
        let more = if names.len() > 4 { format!("; and {} more", names.len() - 4) } else { String::new() };
        let message = format!(
            "Left out as redundant: {}{more}. To keep every column, name them with -c.",
            descriptions[..names.len().min(4)].join("; ")
        );
        notes.push(Note::new(REDUNDANT_COLUMNS_NOTE, message));
    }
}

/// Adds to `spec` what the repeated values of its completely observed measurements call for.
pub fn add_point_masses(dataset: &mut Dataset, spec: &mut ModelSpec, settings: &Settings) {
    let is_eligible = |group: &GroupSpec, features: &Features| {
        group.family.is_continuous()
            && group.layout.observation == Default::default()
            && features.number_columns().iter().all(|column| column.bounds.is_none())
    };
    let eligible: Vec<usize> = (0..spec.groups.len())
        .filter(|&index| is_eligible(&spec.groups[index], &dataset.groups[index]))
        .collect();
    let columns: Vec<&NumberColumn> =
        eligible.iter().flat_map(|&index| dataset.groups[index].number_columns()).collect();
    let counts = dataset
        .weights
        .as_deref()
        .map(Vec::as_slice)
        .filter(|weights| WeightType::resolve(settings.weight_type, weights) == WeightType::Frequency);
    let message = match classify_point_masses(&columns, counts) {
        PointMassTreatment::None => return,
        // A censored column has no conjugate prior.
        PointMassTreatment::Censoring(_) if settings.prior > Some(0.0) => return,
        PointMassTreatment::Censoring(limits) => {
            spec.groups[eligible[0]].layout.observation.censoring = Some(limits);
            let ends =
                format_list(limits.low.into_iter().chain(limits.high).map(|limit| limit.to_string()), 2);
            format!(
                "{} piles up at {ends}, at the end of its range, so those rows are taken as censored there.",
                quote_text(&columns[0].name)
            )
        }
        PointMassTreatment::Indicators(schema) => {
            let message = format!(
                "Repeated far more than their neighbours: {}. Each has a probability in each component, whose mean and spread are of the other rows.",
                list_point_masses(&schema)
            );
            spec.groups.push(GroupSpec {
                family: FamilyKind::Categorical,
                layout: GroupLayout { has_point_masses: true, ..GroupLayout::new(schema) },
            });
            message
        }
    };
    dataset.notes.push(Note::new(
        POINT_MASSES_NOTE,
        format!("{message} To fit them as they are, pass --artefacts ignore."),
    ));
}

fn list_point_masses(schema: &Schema) -> String {
    let entries = schema.list_entry_ranges().into_iter().flat_map(|range| range.start..range.end - 1);
    format_list(entries.map(|entry| schema.get_entry_name(entry)).collect::<Vec<_>>(), 6)
}
