//! Values that a column repeats so often that a component would collapse on them: zeros, limits, imputed means.

use super::thresholds::*;
use super::value_counts::ValueCounts;
use crate::data::{Limits, NumberColumn};
use crate::family::FamilyKind;
use crate::numeric::{map_parallel, sample_evenly};

/// How the model accounts for the repeated values of a table.
#[derive(Debug, PartialEq)]
pub enum PointMassTreatment {
    /// There are none, or they are groups of equal rows, which components describe.
    None,
    /// The only column piles up at an end of its range.
    Censoring(Limits),
    /// The masses of each column get a probability in each component.
    Indicators(Vec<Vec<f64>>),
}

pub fn classify_point_masses(
    columns: &[(&NumberColumn, FamilyKind)],
    weights: Option<&[f64]>,
) -> PointMassTreatment {
    let rows =
        sample_evenly(columns.first().map_or(0, |column| column.0.values.len()), FREQUENCY_SAMPLE_ROWS);
    let count_values = |column: &NumberColumn| {
        let get_cell = |row: usize| (column.values[row], weights.map_or(1.0, |weights| weights[row]));
        ValueCounts::from_weighted(rows.clone().map(get_cell))
    };
    if let [(column, family)] = *columns {
        return classify_single_column(&count_values(column), family);
    }
    let masses: Vec<Vec<f64>> = map_parallel(columns, |&(column, family)| {
        let counts = count_values(column);
        find_point_masses(&counts, family, columns.len()).into_iter().map(|index| counts.0[index].0).collect()
    });
    let count_masses = |row: usize| {
        columns.iter().zip(&masses).filter(|(column, masses)| masses.contains(&column.0.values[row])).count()
    };
    let affected_rows: Vec<usize> = rows.clone().map(count_masses).filter(|&count| count > 0).collect();
    let whole_row_count = affected_rows.iter().filter(|&&count| count == columns.len()).count();
    if affected_rows.is_empty() || 2 * whole_row_count > affected_rows.len() {
        PointMassTreatment::None
    } else {
        PointMassTreatment::Indicators(masses)
    }
}

/// In one column a mass is a group of equal rows, unless its position shows how it arose.
fn classify_single_column(counts: &ValueCounts, family: FamilyKind) -> PointMassTreatment {
    let (indices, values) = (find_point_masses(counts, family, 1), &counts.0);
    let get_decile = |decile: usize| values[1 + (values.len() - 2) * decile / 10].0;
    // A component at zero, or censoring there, would rule out the families of positive values.
    let is_hurdle = |index: usize| {
        let has_amounts =
            || is_isolated(counts, 0) && get_decile(9) > MIN_AMOUNT_DECILE_RATIO * get_decile(1);
        index == 0
            && values[0].0 == 0.0
            && (!matches!(family, FamilyKind::Gaussian | FamilyKind::StudentT) || has_amounts())
    };
    let is_artefact = |index: usize| is_hurdle(index) || is_central(counts, index);
    if indices.iter().any(|&index| is_artefact(index)) {
        let masses = indices.into_iter().filter(|&index| is_artefact(index) || !is_isolated(counts, index));
        return PointMassTreatment::Indicators(vec![masses.map(|index| values[index].0).collect()]);
    }
    let [low, high] = [0, values.len().saturating_sub(1)]
        .map(|end| (indices.contains(&end) && !is_isolated(counts, end)).then(|| values[end].0));
    low.or(high).map_or(PointMassTreatment::None, |_| PointMassTreatment::Censoring(Limits { low, high }))
}

/// The indices in `counts` of the masses of one column, in a table of `column_count`.
fn find_point_masses(counts: &ValueCounts, family: FamilyKind, column_count: usize) -> Vec<usize> {
    let (values, total) = (&counts.0, counts.sum_weights());
    let is_boundary = |index: usize| index == 0 || index + 1 == values.len() || values[index].0 == 0.0;
    // Counts are not heaped, so a drop to the very next value is evidence enough.
    let radius = if family.is_continuous() { NEIGHBOUR_COUNT } else { 1 };
    // A limit or a zero is compared with its neighbours. Any other value is compared with the whole column, in
    // which a heap on a round number has rivals.
    let is_dominant = |index: usize| {
        let is_rival = |other: usize| {
            if is_boundary(index) { other.abs_diff(index) <= radius } else { !is_boundary(other) }
        };
        let mut rivals = (0..values.len()).filter(|&other| other != index && is_rival(other));
        rivals.all(|other| values[index].1 >= MIN_MASS_DOMINANCE * values[other].1)
    };
    let min_fraction = MIN_MASS_FRACTION * column_count as f64;
    let distorts_fit = |index: usize| {
        let ((value, count), (mean, deviation)) = (values[index], counts.without(index).compute_moments());
        let is_far = (value - mean).abs() > MIN_MASS_DISTANCE * deviation;
        (count >= min_fraction * total || (is_far && min_fraction < 1.0))
            && (family.is_continuous() || mean >= MIN_INFLATED_COUNT_MEAN)
    };
    // With fewer distinct values than a neighbourhood there is no density to stand out from.
    let is_frequent = |index: usize| {
        values.len() > NEIGHBOUR_COUNT && values[index].1 >= (MIN_MASS_FRACTION * total).max(MIN_MASS_ROWS)
    };
    let imputed = find_imputed_rating(counts);
    let is_mass = |index: usize| is_frequent(index) && is_dominant(index) && distorts_fit(index);
    (0..values.len()).filter(|&index| imputed == Some(index) || is_mass(index)).collect()
}

/// The index of a repeated value that is the column's mean, and the only one between the steps of its scale.
fn find_imputed_rating(counts: &ValueCounts) -> Option<usize> {
    let (values, (mean, deviation)) = (&counts.0, counts.compute_moments());
    let measure_offset = |index: usize| (values[index].0 - mean).abs();
    let index = (1..values.len().saturating_sub(1))
        .min_by(|&a, &b| measure_offset(a).total_cmp(&measure_offset(b)))?;
    let step = counts.without(index).find_resolution();
    let is_between_steps = |value: f64| {
        let position = (value - values[0].0) / step;
        (position - position.round()).powi(2) > ARITHMETIC_TOLERANCE
    };
    let is_imputed = values.len() > 3
        && values[index].1 > 1.0
        && measure_offset(index) < MAX_IMPUTATION_OFFSET * deviation.max(step)
        && values.iter().all(|&(value, _)| is_between_steps(value) == (value == values[index].0));
    is_imputed.then_some(index)
}

/// Whether a value is the mean or the median of the others, as one that was imputed is.
fn is_central(counts: &ValueCounts, index: usize) -> bool {
    let (value, others) = (counts.0[index].0, counts.without(index));
    let (mean, deviation) = others.compute_moments();
    let imbalance: f64 = others.0.iter().map(|&(other, weight)| weight * (other - value).signum()).sum();
    (value - mean).abs() < MAX_IMPUTATION_OFFSET * deviation
        || imbalance.abs() < MAX_IMPUTATION_OFFSET * others.sum_weights()
}

/// Whether the gap on each side of a value is wider than the span of the neighbourhood beyond it.
fn is_isolated(ValueCounts(values): &ValueCounts, index: usize) -> bool {
    let last = values.len() - 1;
    let measure_distance = |other: usize| (values[other].0 - values[index].0).abs();
    let has_gap = |nearest, farthest| measure_distance(nearest) > measure_distance(farthest) / 2.0;
    (index == 0 || has_gap(index - 1, index.saturating_sub(NEIGHBOUR_COUNT)))
        && (index == last || has_gap(index + 1, last.min(index + NEIGHBOUR_COUNT)))
}
