//! Parameters that the rows do not determine.

use std::collections::BTreeSet;

use super::classification::MAX_CLASSIFIED_ROWS;
use crate::data::{Dataset, NumberColumn, Schema};
use crate::family::FamilyKind;
use crate::mixture::Model;
use crate::note::Note;
use crate::numeric::sample_evenly;
use crate::numeric::simd::has_nan;
use crate::search::SearchConfig;
use crate::text::{format_list, quote_text};

/// Each column of numbers that has a density, with its entry.
fn list_number_columns<'a>(
    model: &'a Model,
    dataset: &'a Dataset,
) -> impl Iterator<Item = (usize, &'a NumberColumn)> {
    let groups = model.product.groups.iter().zip(&dataset.groups).filter(|_| model.response().is_none());
    groups.flat_map(|(group, features)| group.entries.clone().zip(features.number_columns()))
}

/// Pairs of a component and an entry in which nearly all of its rows are missing or at a point mass. Its mean and
/// variance there are what the start left.
pub fn find_uninformed_entries(model: &Model, dataset: &Dataset) -> BTreeSet<[usize; 2]> {
    let k = model.mixture.k();
    let columns: Vec<_> =
        list_number_columns(model, dataset).filter(|(_, column)| k > 1 && has_nan(&column.values)).collect();
    let rows: Vec<usize> =
        sample_evenly(dataset.rows(), if columns.is_empty() { 0 } else { MAX_CLASSIFIED_ROWS }).collect();
    // For each component, the expected rows that observe each column, and then all of its rows.
    let width = columns.len() + 1;
    let chunks = model.map_chunks(rows.len(), |range| {
        let mut counts = vec![0.0; k * width];
        let scores = model.score(&dataset.groups, rows[range.clone()].iter().copied()).unwrap_or_default();
        for (index, &row) in
            rows[range].iter().enumerate().take(scores.rows()).filter(|&(_, &row)| dataset.is_fitted(row))
        {
            for (counts, responsibility) in counts
                .chunks_mut(width)
                .zip(scores.responsibilities(index))
                .filter(|(_, value)| **value > 1e-6)
            {
                let is_observed =
                    columns.iter().map(|(_, column)| !column.values[row].is_nan()).chain([true]);
                counts.iter_mut().zip(is_observed).for_each(|(count, flag)| {
                    *count += f64::from(flag) * responsibility * dataset.get_weight(row)
                });
            }
        }
        counts
    });
    let add =
        |sums: Vec<f64>, counts: Vec<f64>| sums.iter().zip(counts).map(|(sum, count)| sum + count).collect();
    let counts = chunks.reduce(add).unwrap_or_default();
    let mut uninformed = BTreeSet::new();
    for (component, counts) in counts.chunks(width).enumerate() {
        let min_count = SearchConfig::get().min_component_rows.min(counts[width - 1] / 2.0);
        uninformed.extend(
            columns
                .iter()
                .zip(counts)
                .filter(|(_, count)| **count < min_count)
                .map(|((entry, _), _)| [component, *entry]),
        );
    }
    uninformed
}

pub fn note_uninformed_entries(model: &Model, entries: &BTreeSet<[usize; 2]>) -> Option<Note> {
    let format_entry = |&[component, entry]: &[usize; 2]| {
        format!(
            "{} in component {}",
            quote_text(&model.get_entry_name(entry)),
            model.format_component_number(component)
        )
    };
    let message = format!(
        "Almost every row is missing or at a point mass for {}, so the model's mean and variance there are arbitrary.",
        format_list(entries.iter().map(format_entry), 4)
    );
    (!entries.is_empty()).then(|| Note::new("uninformed", message))
}

/// A latent class model cannot have more free parameters than its table of response patterns has free cells.
pub fn note_unidentified_classes(model: &Model, dataset: &Dataset, parameter_count: usize) -> Option<Note> {
    let mut pattern_count = 1.0;
    for group in &model.product.spec.groups {
        pattern_count *= match (group.family, &group.layout.schema) {
            (FamilyKind::Bernoulli, Schema::Numbers { columns }) => 2f64.powi(columns.len() as i32),
            (_, Schema::Categories { levels, .. }) => {
                levels.iter().map(|levels| levels.len() as f64).product()
            }
            _ => return None,
        };
    }
    let is_plain = model.product.spec.unit.is_row()
        && model.response().is_none()
        && model.product.gating.is_none()
        && dataset.labels.is_none();
    let message = format!(
        "The model is not identified: it has {parameter_count} parameters, and {pattern_count} response patterns give {} degrees of freedom. Other classes fit equally well. Try a smaller K or more columns.",
        pattern_count - 1.0
    );
    (is_plain && parameter_count as f64 >= pattern_count).then(|| Note::new("unidentified", message))
}

/// A note for each right-censored column in which a component's mean lies beyond every recorded value.
pub fn list_extrapolation_notes(model: &Model, dataset: &Dataset) -> Vec<Note> {
    let note_column = |(entry, column): (usize, &NumberColumn)| {
        column.bounds.as_ref().filter(|[_, upper]| upper.contains(&f64::INFINITY))?;
        let last = column.values.iter().copied().fold(f64::MIN, f64::max);
        let centers =
            model.list_moments().into_iter().map(|moments| model.summarize_entry(&moments, entry).0);
        let numbers: Vec<String> = centers
            .enumerate()
            .filter(|&(_, center)| center > last)
            .map(|(index, _)| model.format_component_number(index))
            .collect();
        let message = format!(
            "The mean of component {} lies beyond the follow-up, which ends at {} = {}. It is an extrapolation that rests on the family's shape.",
            format_list(&numbers, 6),
            quote_text(&column.name),
            last as f32
        );
        (!numbers.is_empty()).then(|| Note::new("extrapolated", message))
    };
    list_number_columns(model, dataset).filter_map(note_column).collect()
}
