//! Values that a column repeats far more often than their neighbours: zeros, limits, saturation, imputed means.
//!
//! Each component gives such a value a probability, and describes the column's other values by its density. That
//! is a categorical *indicator* column beside a measurement that is missing in those rows.

use std::sync::Arc;

use super::{SAMPLED_ROWS, count_values, find_min_step};
use crate::data::dataset::{CategoryColumn, Features, NumberColumn, Schema, UNKNOWN};
use crate::data::number_text::format_shortest;
use crate::data::observation::Limits;
use crate::numeric::{map_parallel, sample_evenly};

/// The last level of an indicator, for the values that follow the density.
const OTHER_LEVEL: &str = "other";

/// A point mass has this many times the rows of each of its `NEIGHBOUR_COUNT` neighbours on either side. A heap on
/// a round number has about twice the rows of the next heap, which lies within that window.
const MIN_DOMINANCE: f64 = 4.0;
const NEIGHBOUR_COUNT: usize = 10;

/// Fewer rows, or a smaller fraction of them, cannot pay for a component.
const MIN_ROWS: f64 = 10.0;
const MIN_FRACTION: f64 = 0.025;

/// This many dominant values inside the range are a habit of rounding, and their rows keep their values.
const MIN_HEAP_COUNT: usize = 3;

/// A column with fewer distinct values has no density for a value to stand out from.
const MIN_DISTINCT_VALUES: usize = 8;

/// How the model accounts for the repeated values of a table.
#[derive(Debug, PartialEq)]
pub enum PointMassTreatment {
    /// There are none, or they are groups of equal rows, which components describe.
    None,
    /// The only column piles up at an end of its range.
    Censoring(Limits),
    /// The schema of the indicators.
    Indicators(Schema),
}

pub fn classify_point_masses(columns: &[&NumberColumn], weights: Option<&[f64]>) -> PointMassTreatment {
    let Some(first) = columns.first() else { return PointMassTreatment::None };
    let rows = sample_evenly(first.values.len(), SAMPLED_ROWS);
    let count_column = |column: &NumberColumn| {
        count_values(
            rows.clone().map(|row| (column.values[row], weights.map_or(1.0, |weights| weights[row]))),
        )
    };
    let mut masses: Vec<Vec<f64>> = map_parallel(columns, |column| find_point_masses(&count_column(column)));
    if let [only] = columns {
        let counts = count_column(only);
        let is_artefact = |value: f64| is_central(&counts, value) || (value == 0.0 && is_hurdle(&counts));
        if !masses[0].iter().any(|&value| is_artefact(value)) {
            let is_limit = |value: &f64| masses[0].contains(value) && !is_isolated(&counts, *value);
            let [low, high] =
                [counts.first(), counts.last()].map(|end| end.map(|end| end.0).filter(is_limit));
            return low
                .or(high)
                .map_or(PointMassTreatment::None, |_| PointMassTreatment::Censoring(Limits { low, high }));
        }
        masses[0].retain(|&value| is_artefact(value) || !is_isolated(&counts, value));
    } else {
        let is_mass = |row: usize, index: usize| masses[index].contains(&columns[index].values[row]);
        let whole_row_count =
            rows.clone().filter(|&row| (0..columns.len()).all(|index| is_mass(row, index))).count();
        if 2 * whole_row_count
            > rows.clone().filter(|&row| (0..columns.len()).any(|index| is_mass(row, index))).count()
        {
            return PointMassTreatment::None;
        }
    }
    let list_levels = |values: &[f64]| {
        values.iter().map(|&value| format_shortest(value)).chain([OTHER_LEVEL.to_owned()]).collect()
    };
    let affected = columns.iter().zip(&masses).filter(|(_, values)| !values.is_empty());
    let (columns, levels): (Vec<String>, _) =
        affected.map(|(column, values)| (column.name.clone(), list_levels(values))).unzip();
    if columns.is_empty() {
        PointMassTreatment::None
    } else {
        PointMassTreatment::Indicators(Schema::Categories { columns, levels })
    }
}

fn find_point_masses(counts: &[(f64, f64)]) -> Vec<f64> {
    let total: f64 = counts.iter().map(|own| own.1).sum();
    let mean = counts.iter().map(|(value, count)| value * count).sum::<f64>() / total;
    let is_dominant = |index: usize| {
        let window = index.saturating_sub(NEIGHBOUR_COUNT)..counts.len().min(index + NEIGHBOUR_COUNT + 1);
        counts.len() >= MIN_DISTINCT_VALUES
            && counts[index].1 >= MIN_ROWS
            && window
                .filter(|&other| other != index)
                .all(|other| counts[index].1 >= MIN_DOMINANCE * counts[other].1)
    };
    // Imputing the mean leaves the mean unchanged, and gives a value between the steps of a rating scale.
    let is_imputed_mean = |index: usize| {
        let (value, count) = counts[index];
        if count < 2.0
            || index == 0
            || counts.len() < 4
            || (value - mean).abs() > 0.02 * (counts[counts.len() - 1].0 - counts[0].0)
        {
            return false;
        }
        let step = find_min_step(counts.iter().map(|own| own.0).filter(|&other| other != value));
        let measure_offset =
            |other: f64| ((other - counts[0].0) / step - ((other - counts[0].0) / step).round()).abs();
        (value - mean).abs() < 0.1 * step
            && counts.iter().all(|own| (measure_offset(own.0) > 1e-6) == (own.0 == value))
    };
    let inner = 1..counts.len().saturating_sub(1);
    let has_heaps = inner.clone().filter(|&index| is_dominant(index)).count() >= MIN_HEAP_COUNT;
    let is_mass = |&index: &usize| {
        let is_heap = has_heaps && inner.contains(&index);
        (counts[index].1 >= MIN_FRACTION * total && !is_heap && is_dominant(index)) || is_imputed_mean(index)
    };
    (0..counts.len()).filter(is_mass).map(|index| counts[index].0).collect()
}

/// Whether `value` is the mean or the median of the other values, as one that was imputed is.
fn is_central(counts: &[(f64, f64)], value: f64) -> bool {
    let sum_others = |get_term: &dyn Fn(f64) -> f64| {
        counts.iter().filter(|own| own.0 != value).map(|own| own.1 * get_term(own.0 - value)).sum::<f64>()
    };
    sum_others(&|offset| offset).abs() < 0.02 * sum_others(&f64::abs)
        || sum_others(&f64::signum).abs() < 0.02 * sum_others(&|_| 1.0)
}

/// Whether zeros stand apart from amounts of widely different sizes, such as spending. Those need a family of
/// positive values, which a component at zero would rule out.
fn is_hurdle(counts: &[(f64, f64)]) -> bool {
    let get_decile = |decile: usize| counts[1 + (counts.len() - 2) * decile / 10].0;
    counts[0].0 == 0.0 && is_isolated(counts, 0.0) && get_decile(9) > 4.0 * get_decile(1)
}

/// Whether a gap separates `value` from the rest: one that is wider than the nearest few values on each side span.
fn is_isolated(counts: &[(f64, f64)], value: f64) -> bool {
    let index = counts.partition_point(|own| own.0 < value);
    let below = counts[..index].iter().rev().take(NEIGHBOUR_COUNT).map(|own| value - own.0).collect();
    let above = counts[index + 1..].iter().take(NEIGHBOUR_COUNT).map(|own| own.0 - value).collect();
    [below, above]
        .into_iter()
        .all(|distances: Vec<f64>| distances.last().is_none_or(|farthest| distances[0] > farthest / 2.0))
}

/// Makes the point masses of `schema` missing in `groups`, and returns their indicators.
pub fn split_point_masses(groups: &mut [Features], schema: &Schema) -> Features {
    let Schema::Categories { columns, levels } = schema else { return Features::Categories(Vec::new()) };
    let row_count = groups.first().map_or(0, Features::rows);
    let split_column = |(name, levels): (&String, &Vec<String>)| {
        let masses = parse_point_masses(levels);
        let mut codes = vec![UNKNOWN; row_count];
        for (value, code) in find_values(groups, name)
            .into_iter()
            .flatten()
            .zip(&mut codes)
            .filter(|(value, _)| !value.is_nan())
        {
            let position = masses.iter().position(|mass| *mass == *value);
            *code = position.unwrap_or(levels.len() - 1) as u32;
            *value = position.map_or(*value, |_| f64::NAN);
        }
        CategoryColumn { name: name.clone(), levels: levels.clone(), codes: Arc::new(codes) }
    };
    Features::Categories(columns.iter().zip(levels).map(split_column).collect())
}

/// The inverse of [`split_point_masses`], for sampled rows.
pub fn join_point_masses(groups: &mut [Features], indicators: &Features) {
    let Features::Categories(indicators) = indicators else { return };
    for indicator in indicators {
        let masses = parse_point_masses(&indicator.levels);
        for (value, &code) in
            find_values(groups, &indicator.name).into_iter().flatten().zip(indicator.codes.iter())
        {
            *value = masses.get(code as usize).copied().unwrap_or(*value);
        }
    }
}

/// The values that the levels of an indicator stand for.
pub fn parse_point_masses(levels: &[String]) -> Vec<f64> {
    levels.iter().map_while(|level| level.parse().ok()).collect()
}

fn find_values<'a>(groups: &'a mut [Features], name: &str) -> Option<&'a mut Vec<f64>> {
    groups.iter_mut().find_map(|features| match features {
        Features::Numbers(columns) => columns
            .iter_mut()
            .find(|column| column.name == name)
            .map(|column| Arc::make_mut(&mut column.values)),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_column(name: &str, get_value: impl Fn(f64) -> f64) -> NumberColumn {
        NumberColumn::new(name, Arc::new((0..400).map(|row| get_value(f64::from(row))).collect()))
    }

    #[test]
    fn a_single_column_is_censored_at_a_limit_and_keeps_an_isolated_mass() {
        let clipped = create_column("x", |row| (row * row).sin().max(-0.5));
        assert_eq!(
            classify_point_masses(&[&clipped], None),
            PointMassTreatment::Censoring(Limits { low: Some(-0.5), high: None })
        );
        let isolated = create_column("x", |row| if row < 40.0 { 10.0 } else { (row * row).sin() });
        assert_eq!(classify_point_masses(&[&isolated], None), PointMassTreatment::None);
    }

    #[test]
    fn a_single_column_has_an_indicator_only_for_its_imputed_mean() {
        let classify = |value: f64| {
            classify_point_masses(
                &[&create_column("x", |row| if row < 40.0 { value } else { row + 1000.0 * (row % 2.0) })],
                None,
            )
        };
        assert!(matches!(classify(719.5), PointMassTreatment::Indicators(_)));
        assert_eq!(classify(100.5), PointMassTreatment::None);
    }

    #[test]
    fn rounding_is_no_point_mass_and_an_imputed_mean_is_one() {
        let rating = |row: f64| row % 5.0 + 1.0 + f64::from(row % 5.0 == 0.0);
        let (plain, imputed) = (
            create_column("a", rating),
            create_column("b", |row| if row < 10.0 { 3.2 } else { rating(row) }),
        );
        let expected = Schema::Categories {
            columns: vec!["b".into()],
            levels: vec![vec!["3.2".into(), "other".into()]],
        };
        assert_eq!(
            classify_point_masses(&[&plain, &imputed], None),
            PointMassTreatment::Indicators(expected)
        );
    }

    #[test]
    fn joining_undoes_splitting() {
        let columns = [
            create_column("a", |row| if row % 4.0 == 0.0 { 0.0 } else { row.sqrt() }),
            create_column("b", f64::sin),
        ];
        let PointMassTreatment::Indicators(schema) = classify_point_masses(&[&columns[0], &columns[1]], None)
        else {
            panic!("expected indicators")
        };
        let mut groups = [Features::Numbers(columns.to_vec())];
        let indicators = split_point_masses(&mut groups, &schema);
        assert_eq!(groups[0].number_columns()[0].values.iter().filter(|value| value.is_nan()).count(), 100);
        join_point_masses(&mut groups, &indicators);
        assert_eq!(groups[0].number_columns()[0].values, columns[0].values);
    }
}
