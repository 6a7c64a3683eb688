//! Columns that are functions of others. They add no information, and make every covariance singular or curved.

use nalgebra::DVector;

use super::{count_values, find_min_step};
use crate::data::dataset::NumberColumn;
use crate::numeric::sample_evenly;

const SAMPLED_ROWS: usize = 1024;

/// Wider tables are not checked, since the cost grows with the square of the width.
const MAX_COLUMNS: usize = 256;

/// A residual variance within this multiple of that of the rounding errors is rounding alone...
const ROUNDING_MULTIPLE: f64 = 2.0;
/// ...if it is also under this fraction of the column's variance, which correlated ratings never are.
const MAX_RESIDUAL_FRACTION: f64 = 0.01;
/// The fraction of a variance that floating-point arithmetic leaves.
const ARITHMETIC_FRACTION: f64 = 1e-26;

/// Columns with fewer distinct values can be in the same order by chance, or because both follow the groups.
const MIN_MONOTONE_VALUES: usize = 20;

/// The index of each redundant column, with the indices of the retained columns that determine it.
pub fn find_redundant_columns(columns: &[&NumberColumn]) -> Vec<(usize, Vec<usize>)> {
    if !(2..=MAX_COLUMNS).contains(&columns.len()) {
        return Vec::new();
    }
    let is_complete = |&row: &usize| columns.iter().all(|column| !column.values[row].is_nan());
    let rows: Vec<usize> = sample_evenly(columns[0].values.len(), SAMPLED_ROWS).filter(is_complete).collect();
    if rows.len() < 2 * columns.len() + 10 {
        return Vec::new();
    }
    let samples: Vec<ColumnSample> = columns.iter().map(|column| ColumnSample::new(column, &rows)).collect();
    let mut redundant = find_linear_functions(samples.iter().map(Some).collect());
    // Products, ratios and powers are linear in the logarithms.
    let logarithms: Vec<Option<ColumnSample>> = (samples.iter().enumerate())
        .map(|(index, sample)| sample.to_logarithms().filter(|_| redundant.iter().all(|own| own.0 != index)))
        .collect();
    redundant.extend(find_linear_functions(logarithms.iter().map(Option::as_ref).collect()));
    for index in (0..samples.len()).rev() {
        let is_retained = |other: usize| redundant.iter().all(|own| own.0 != other);
        let source = (0..samples.len()).find(|&other| {
            other != index
                && is_retained(index)
                && is_retained(other)
                && samples[other].determines(&samples[index])
        });
        redundant.extend(source.map(|other| (index, vec![other])));
    }
    // A column is left out only if no row has it without its sources.
    redundant.retain(|(index, sources)| {
        let has_value = |column: usize, row: usize| !columns[column].values[row].is_nan();
        (0..columns[0].values.len())
            .all(|row| !has_value(*index, row) || sources.iter().all(|&source| has_value(source, row)))
    });
    redundant.sort();
    redundant
}

struct ColumnSample {
    values: DVector<f64>,
    /// The rows by ascending value.
    order: Vec<usize>,
    distinct_count: usize,
    rounding_variance: f64,
}

impl ColumnSample {
    fn new(column: &NumberColumn, rows: &[usize]) -> Self {
        let values = DVector::from_iterator(rows.len(), rows.iter().map(|&row| column.values[row]));
        let counts = count_values(values.iter().map(|&value| (value, 1.0)));
        let mut order: Vec<usize> = (0..rows.len()).collect();
        order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
        let step = find_min_step(counts.iter().map(|own| own.0));
        Self { values, order, distinct_count: counts.len(), rounding_variance: step * step / 12.0 }
    }

    /// `None` unless all the values are positive.
    fn to_logarithms(&self) -> Option<Self> {
        (self.values.min() > 0.0).then(|| Self {
            values: self.values.map(f64::ln),
            order: Vec::new(),
            distinct_count: self.distinct_count,
            rounding_variance: self.rounding_variance * self.values.map(|value| value.powi(-2)).mean(),
        })
    }

    /// Whether `other` is a monotone function of this column, up to rounding, and is no finer.
    fn determines(&self, other: &Self) -> bool {
        let is_monotone = |sign: f64| {
            let mut previous_max = f64::NEG_INFINITY;
            self.order.chunk_by(|&a, &b| self.values[a] == self.values[b]).all(|tied| {
                let values = tied.iter().map(|&row| sign * other.values[row]);
                let is_ordered = values.clone().all(|value| value >= previous_max);
                previous_max = values.fold(previous_max, f64::max);
                is_ordered
            })
        };
        (MIN_MONOTONE_VALUES..=self.distinct_count).contains(&other.distinct_count)
            && (is_monotone(1.0) || is_monotone(-1.0))
    }
}

/// Regresses each column on the retained ones before it, by modified Gram-Schmidt.
fn find_linear_functions(samples: Vec<Option<&ColumnSample>>) -> Vec<(usize, Vec<usize>)> {
    // Each unit vector comes with its coefficients over the columns.
    let mut basis: Vec<(DVector<f64>, DVector<f64>)> = Vec::new();
    let mut redundant = Vec::new();
    let compute_variance = |sample: &ColumnSample| sample.values.add_scalar(-sample.values.mean()).variance();
    let variances: Vec<f64> = samples.iter().map(|sample| sample.map_or(0.0, compute_variance)).collect();
    for (index, sample) in samples.iter().enumerate() {
        // A column of two values is a linear function of any other that splits the rows in the same way.
        let Some(sample) = sample.filter(|sample| sample.distinct_count > 2 && variances[index].is_normal())
        else {
            continue;
        };
        let mut residual = sample.values.add_scalar(-sample.values.mean());
        let mut coefficients = DVector::from_fn(samples.len(), |other, _| f64::from(other == index));
        for (unit, unit_coefficients) in &basis {
            let projection = unit.dot(&residual);
            residual.axpy(-projection, unit, 1.0);
            coefficients.axpy(-projection, unit_coefficients, 1.0);
        }
        // The gaps between the few levels of a source, such as doses, are no rounding.
        let is_rounded = |(other, own): &(usize, &ColumnSample)| {
            coefficients[*other] != 0.0 && (*other == index || own.distinct_count >= MIN_MONOTONE_VALUES)
        };
        let terms =
            samples.iter().enumerate().filter_map(|(other, own)| Some((other, (*own)?))).filter(is_rounded);
        let rounding: f64 =
            terms.map(|(other, own)| coefficients[other].powi(2) * own.rounding_variance).sum();
        let residual_variance = residual.norm_squared() / (residual.len() - basis.len() - 1) as f64;
        let tolerance = (ROUNDING_MULTIPLE * rounding)
            .clamp(ARITHMETIC_FRACTION * variances[index], MAX_RESIDUAL_FRACTION * variances[index]);
        if residual_variance <= tolerance {
            let is_source =
                |&other: &usize| other != index && coefficients[other].powi(2) * variances[other] > tolerance;
            redundant.push((index, (0..samples.len()).filter(is_source).collect()));
        } else {
            let norm = residual.norm();
            basis.push((residual / norm, coefficients / norm));
        }
    }
    redundant
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn find_among(get_third: impl Fn(f64, f64, f64) -> f64) -> Vec<(usize, Vec<usize>)> {
        let round = |value: f64| (10.0 * value).round() / 10.0;
        let draw = |speed: f64, row: i32| 30.0 + 20.0 * (speed * f64::from(row * row)).sin();
        let rows: Vec<[f64; 3]> = (0..300)
            .map(|row| {
                [draw(1.0, row), draw(1.7, row), get_third(draw(1.0, row), draw(1.7, row), draw(2.9, row))]
                    .map(round)
            })
            .collect();
        let columns = [0, 1, 2]
            .map(|index| NumberColumn::new("x", Arc::new(rows.iter().map(|row| row[index]).collect())));
        find_redundant_columns(&columns.each_ref())
    }

    #[test]
    fn rounded_functions_are_redundant_and_strong_correlations_are_not() {
        assert_eq!(find_among(|a, b, _| 100.0 - a - b), [(2, vec![0, 1])]);
        assert_eq!(find_among(|_, b, _| 1.8 * b + 32.0), [(2, vec![1])]);
        assert_eq!(find_among(|a, _, _| (4.0 - a / 10.0).exp()), [(2, vec![0])]);
        assert_eq!(find_among(|a, b, _| a * b / 30.0), [(2, vec![0, 1])]);
        assert_eq!(find_among(|a, b, noise| a + b + noise / 50.0), []);
    }
}
